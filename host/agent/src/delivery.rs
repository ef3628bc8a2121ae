//! Sends one container's output to one reader.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};

use heddle_api::Target;
use heddle_api::v1::agents_client::AgentsClient;
use heddle_api::v1::{Delivery, OutputChunk, OutputRequest};
use tokio::sync::{mpsc, watch};
use tokio_stream::wrappers::ReceiverStream;

use crate::folder::TaskFolder;
use crate::link::{Followers, blocking};
use crate::output::{Chunk, Progress, Reader};
use crate::protocol::Status;
use crate::{archive, format};

pub struct Source {
    pub folder: TaskFolder,
    /// Unless the container has been forgotten.
    pub live: Option<(watch::Receiver<Status>, watch::Sender<Followers>)>,
}

/// Each delivery has its own connection. On a shared one, a reader that stalls would use up the flow-control window, and
/// stop the others and the pings that renew the lease.
pub async fn deliver(target: Target, ticket: u64, request: OutputRequest, source: Option<Source>) {
    let (sender, deliveries) = mpsc::channel(2);
    let call = async {
        let mut client = AgentsClient::new(target.connect().await.ok()?);
        client.deliver_output(ReceiverStream::new(deliveries)).await.ok()
    };
    let send = async move {
        let _ = sender.send(Delivery { ticket, ..Delivery::default() }).await;
        let last = match send_all(&request, source, &sender).await {
            Ok(()) => Delivery { complete: true, ..Delivery::default() },
            Err(error) => Delivery { error: error.to_string(), ..Delivery::default() },
        };
        let _ = sender.send(last).await;
        // The call ends once the host has taken the last of them.
        drop(sender);
        std::future::pending::<()>().await;
    };
    tokio::select! {
        _ = call => {}
        () = send => {}
    }
}

async fn send_all(request: &OutputRequest, source: Option<Source>, sender: &mpsc::Sender<Delivery>) -> io::Result<()> {
    let gone = || io::Error::other(format!("its node keeps no output of {}", request.container));
    let Source { folder, live } = source.ok_or_else(gone)?;
    let (mut status, follower) = match live {
        Some((status, followers)) => {
            (status, (request.follow && request.hold).then(|| Follower::new(followers, request.from)))
        }
        None => {
            let folder = folder.clone();
            (watch::channel(blocking(move || last_status(&folder)).await.ok_or_else(gone)?).1, None)
        }
    };
    let (mut reader, mut pin) = (Reader::new(&folder.0, request.from), None);
    let mut progress = status.borrow_and_update().output.clone();
    loop {
        // A task's folder may not exist until it has printed.
        pin = pin.or_else(|| archive::pin(&folder));
        while reader.position() < progress.end {
            let (mut expected, chunks);
            expected = reader.position();
            (chunks, reader, progress) = blocking(move || (reader.read(&progress), reader, progress)).await;
            for Chunk { at, is_stderr, data } in chunks? {
                let next = at + data.len() as u64;
                let chunk = Some(OutputChunk { data, is_stderr, next, dropped: at - expected });
                sender.send(Delivery { chunk, ..Delivery::default() }).await.map_err(io::Error::other)?;
                expected = next;
            }
            follower.iter().for_each(|follower| follower.reached(expected));
        }
        if progress.is_complete || !request.follow {
            return Ok(());
        }
        status.changed().await.map_err(io::Error::other)?;
        progress = status.borrow_and_update().output.clone();
    }
}

fn last_status(folder: &TaskFolder) -> Option<Status> {
    let measured = || Status { output: Progress::of_finished(&folder.0), ..Status::default() };
    folder.0.exists().then(|| format::load(&folder.exit()).unwrap_or_else(|_| measured()))
}

/// Holds the task back for as long as it exists.
struct Follower {
    id: u64,
    followers: watch::Sender<Followers>,
}

impl Follower {
    fn new(followers: watch::Sender<Followers>, position: u64) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let follower = Self { id: NEXT.fetch_add(1, Ordering::Relaxed), followers };
        follower.reached(position);
        follower
    }

    fn reached(&self, position: u64) {
        self.followers.send_modify(|all| _ = all.insert(self.id, position));
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        self.followers.send_modify(|all| _ = all.remove(&self.id));
    }
}
