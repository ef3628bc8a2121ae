//! The `Jobs` service: experiments that run on the host, away from live scheduling.

mod child;
mod queue;
mod run;
mod stored;

use std::sync::Arc;

use heddle_api::v1::job_input::Part;
use heddle_api::v1::{self, jobs_server};
use heddle_sandbox::child::Caps;
use prost::Message;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status, Streaming};

pub use child::{JOB_COMMAND, JOB_PIECE_BYTES};
pub use queue::Queue;

use super::Limits;
use crate::access::Caller;
use crate::host::Host;
use crate::{Refusal, Shared};
use run::Run;

const COMMANDS: [&[&str]; 4] = [&["simulate"], &["compare"], &["policy", "test"], &["policy", "check"]];
const MAX_COMMAND_BYTES: usize = 64 << 10;
const MAX_STORED_FILES: usize = 16;
const ADMINISTRATORS_JOBS: u64 = 100;

pub struct Service {
    pub shared: Arc<Shared>,
    pub queue: Arc<Queue>,
}

#[tonic::async_trait]
impl jobs_server::Jobs for Service {
    type RunStream = ReceiverStream<Result<v1::JobEvent, Status>>;

    async fn run(&self, request: Request<Streaming<v1::JobInput>>) -> Result<Response<Self::RunStream>, Status> {
        let (caller, mut input) = Caller::of(request);
        let Some(Part::Command(command)) = input.message().await?.and_then(|first| first.part) else {
            return Err(Status::invalid_argument("a job begins with its command"));
        };
        check(&command)?;
        let asker = caller.clone();
        let limits = self.shared.handle.read(move |host| limits_of(host, &asker)).await?;
        let ticket = self.queue.join(&caller.name, command.arguments.clone(), limits.jobs)?;
        let caps = Caps { seconds: limits.job_seconds, memory_bytes: limits.job_memory_bytes };
        let (events, stream) = mpsc::channel(4);
        tokio::spawn(Run { shared: self.shared.clone(), caller, ticket, caps, events }.complete(command, input));
        Ok(Response::new(stream.into()))
    }

    async fn list(&self, request: Request<v1::ListJobsRequest>) -> Result<Response<v1::JobList>, Status> {
        let (caller, _) = Caller::of(request);
        let jobs = self.queue.list((!caller.is_administrator()).then_some(&caller.name));
        Ok(Response::new(v1::JobList { jobs }))
    }

    async fn cancel(&self, request: Request<v1::JobName>) -> Result<Response<v1::Done>, Status> {
        let (caller, v1::JobName { number, user }) = Caller::of(request);
        let user = if user.is_empty() { &caller.name } else { &user };
        if (caller.is_administrator() || *user == caller.name) && self.queue.cancel(user, number) {
            return Ok(Response::new(v1::Done {}));
        }
        Err(Refusal::no_such("job", format!("{number} of {user}")).into())
    }
}

fn check(command: &v1::JobCommand) -> Result<(), Refusal> {
    let begins_with = |words: &&[&str]| command.arguments.get(..words.len()).is_some_and(|first| first == *words);
    if !COMMANDS.iter().any(begins_with) {
        return Err(Refusal::invalid("a job is one of simulate, compare, policy test and policy check"));
    }
    if command.encoded_len() > MAX_COMMAND_BYTES || command.stored.len() > MAX_STORED_FILES {
        let limits = format!("{} KiB and {MAX_STORED_FILES} stored files", MAX_COMMAND_BYTES >> 10);
        return Err(Refusal::Invalid(format!("a job's command is limited to {limits}")));
    }
    Ok(())
}

fn limits_of(host: &Host, caller: &Caller) -> Result<Limits, Refusal> {
    match caller.subtree() {
        Some(_) => Ok(host.engine.ledger.tenants.find(&caller.name)?.limits),
        None => Ok(Limits { jobs: ADMINISTRATORS_JOBS, ..Limits::default() }),
    }
}
