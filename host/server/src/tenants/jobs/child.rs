//! A job's process. Its standard input is a socket that carries the API's own messages, each after its length: the
//! command and the files one way, and progress and written files the other.

use std::io;
use std::os::fd::OwnedFd;
use std::process::Stdio;

use heddle_api::v1::job_event::Event;
use heddle_api::v1::{JobEvent, JobInput};
use heddle_sandbox::child::{Caps, Overrun, spare_a_processor, this_program};
use prost::Message;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;
use tokio::process::Command;

/// The hidden subcommand that is the other side.
pub const JOB_COMMAND: &str = "job-for-host";
/// Of a file's contents in one message.
pub const JOB_PIECE_BYTES: usize = 1 << 20;

/// It is killed when dropped.
pub struct Child {
    process: tokio::process::Child,
    socket: UnixStream,
    caps: Caps,
}

impl Child {
    pub fn start(caps: Caps) -> io::Result<Self> {
        let (socket, theirs) = std::os::unix::net::UnixStream::pair()?;
        socket.set_nonblocking(true)?;
        let mut command = Command::from(caps.command(&this_program(), JOB_COMMAND));
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let process = command.spawn()?;
        process.id().into_iter().for_each(spare_a_processor);
        Ok(Self { process, socket: UnixStream::from_std(socket)?, caps })
    }

    /// A child that no longer reads has died, and [`run`](Self::run) says why.
    pub async fn feed(&mut self, input: &JobInput) {
        let bytes = input.encode_to_vec();
        _ = self.socket.write_u32(bytes.len() as u32).await;
        _ = self.socket.write_all(&bytes).await;
    }

    /// Ends its input, passes on what it says, and returns its exit code.
    pub async fn run<Told: Future>(mut self, tell: impl Fn(Event) -> Told) -> io::Result<Result<i32, Overrun>> {
        _ = self.socket.shutdown().await;
        let (output, errors) = self.process.stdout.take().zip(self.process.stderr.take()).expect("both are piped");
        let events = async {
            while let Some(event) = next_event(&mut self.socket).await {
                tell(event).await;
            }
        };
        tokio::join!(events, relay(output, Event::StandardOutput, &tell), relay(errors, Event::StandardError, &tell));
        let status = self.process.wait().await?;
        Ok(status.code().ok_or_else(|| self.caps.overrun(status).unwrap_or(Overrun::Crash(status))))
    }
}

async fn next_event(socket: &mut UnixStream) -> Option<Event> {
    let length = socket.read_u32().await.ok().map(|length| length as usize).filter(|&it| it <= 2 * JOB_PIECE_BYTES)?;
    let mut bytes = vec![0; length];
    socket.read_exact(&mut bytes).await.ok()?;
    JobEvent::decode(&*bytes).ok()?.event
}

async fn relay<Told: Future>(
    mut pipe: impl AsyncRead + Unpin,
    kind: fn(Vec<u8>) -> Event,
    tell: impl Fn(Event) -> Told,
) {
    let mut bytes = vec![0; 1 << 16];
    while let Ok(length @ 1..) = pipe.read(&mut bytes).await {
        tell(kind(bytes[..length].to_vec())).await;
    }
}
