//! One job, from its place in the queue to its exit code.

use std::sync::Arc;
use std::time::Duration;

use heddle_api::v1::job_event::Event;
use heddle_api::v1::job_input::Part;
use heddle_api::v1::{JobCommand, JobEvent, JobFile, JobInput};
use heddle_sandbox::child::{Caps, Overrun};
use tokio::sync::mpsc::Sender;
use tokio::time::timeout;
use tonic::{Status, Streaming};

use super::child::{Child, JOB_PIECE_BYTES};
use super::queue::Ticket;
use super::stored;
use crate::access::Caller;
use crate::{Refusal, Shared};

/// Files are read only when the job has its slot, so the host never holds them. This bounds how long that may take.
const UPLOAD_TIME: Duration = Duration::from_secs(300);
/// What a piece costs beside its bytes, so that empty ones are not free.
const BYTES_PER_PIECE: usize = 256;

pub struct Run {
    pub shared: Arc<Shared>,
    pub caller: Arc<Caller>,
    pub ticket: Ticket,
    pub caps: Caps,
    pub events: Sender<Result<JobEvent, Status>>,
}

impl Run {
    pub async fn complete(self, command: JobCommand, files: Streaming<JobInput>) {
        let ending = tokio::select! {
            ending = self.work(command, files) => ending,
            () = self.ticket.cancelled() => Err(Status::cancelled("the job was cancelled")),
            () = self.caller.revoked.cancelled() => Err(Status::unauthenticated("the token has been revoked")),
            () = self.events.closed() => return,
        };
        // Whoever hears of the end may start the next job at once, and whoever does not listen must not hold a slot.
        drop(self.ticket);
        _ = self.events.send(ending.map(|code| JobEvent { event: Some(Event::ExitCode(code)) })).await;
    }

    async fn work(&self, command: JobCommand, files: Streaming<JobInput>) -> Result<i32, Status> {
        self.tell(Event::State(self.ticket.job())).await;
        self.ticket.turn().await;
        let broken = |error| Status::internal(format!("the job's process: {error}"));
        let mut child = Child::start(self.caps).map_err(broken)?;
        let fed = timeout(UPLOAD_TIME, self.feed(&mut child, command, files)).await;
        fed.map_err(|_| Status::deadline_exceeded(format!("the job's files took over {UPLOAD_TIME:?} to arrive")))??;

        let ending = timeout(self.caps.deadline(), child.run(|event| self.tell(event))).await;
        let ending = ending.unwrap_or(Ok(Err(Overrun::Time(self.caps.deadline())))).map_err(broken)?;
        Ok(ending.map_err(|overrun| Refusal::Exhausted(format!("the job {overrun}")))?)
    }

    async fn feed(&self, child: &mut Child, command: JobCommand, mut files: Streaming<JobInput>) -> Result<(), Status> {
        for name in &command.stored {
            for data in stored::fetch(&self.shared, &self.caller, name).await?.chunks(JOB_PIECE_BYTES) {
                child
                    .feed(&JobInput { part: Some(Part::File(JobFile { name: name.clone(), data: data.into() })) })
                    .await;
            }
        }
        child.feed(&JobInput { part: Some(Part::Command(command)) }).await;
        while let Some(input) = files.message().await? {
            let Some(Part::File(JobFile { name, data })) = &input.part else {
                return Err(Status::invalid_argument("only files may follow a job's command"));
            };
            let (caller, bytes) = (self.caller.clone(), BYTES_PER_PIECE + name.len() + data.len());
            self.shared.handle.read(move |host| host.charge_upload(&caller.name, bytes as u64)).await?;
            child.feed(&input).await;
        }
        Ok(())
    }

    async fn tell(&self, mut event: Event) {
        if let Event::State(job) = &mut event {
            self.ticket.note_progress(job.done, job.total);
            *job = self.ticket.job();
        }
        _ = self.events.send(Ok(JobEvent { event: Some(event) })).await;
    }
}
