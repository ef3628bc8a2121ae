//! `--on-host`: sends a command and its files to the host, and shows what comes back as if it had run here.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, thread};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use heddle_api::Connection;
use heddle_api::v1::job_event::Event;
use heddle_api::v1::job_input::Part;
use heddle_api::v1::jobs_client::JobsClient;
use heddle_api::v1::{Job, JobCommand, JobFile, JobInput};
use heddle_lab::files::{self, Stored};
use heddle_server::tenants::JOB_PIECE_BYTES;
use indicatif::ProgressBar;
use tokio::sync::mpsc::{self, Sender};
use tokio::sync::oneshot;
use tokio_stream::wrappers::ReceiverStream;

use crate::client::HostFlags;
use crate::{output, progress};

#[derive(Args)]
#[command(next_help_heading = "On a host")]
pub struct OnHost {
    /// Run as a job on the host. Naming @history as the workload, or a revision such as @rev-12 as a policy, implies this
    #[arg(long)]
    on_host: bool,
    #[command(flatten)]
    host: HostFlags,
}

/// What a command reads and writes.
#[derive(Default)]
pub struct Exchange {
    /// Names that are no file here, such as a shipped policy's, are left to the host.
    pub reads: Vec<PathBuf>,
    pub writes: Vec<PathBuf>,
    /// A folder in which it makes new files.
    pub fills: Option<PathBuf>,
    /// In place of those that were typed.
    pub arguments: Option<Vec<String>>,
}

impl OnHost {
    pub fn is_wanted(&self, reads: &[PathBuf]) -> bool {
        !files::is_sealed() && (self.on_host || reads.iter().any(|path| stored_name(path).is_some()))
    }

    pub fn run(&self, exchange: Exchange) -> Result<ExitCode> {
        let typed = || env::args_os().skip(1).map(|argument| argument.into_string().ok()).collect();
        let arguments = exchange.arguments.clone().or_else(typed).context("a job's arguments must be UTF-8")?;
        // A file that is sent twice would arrive doubled.
        let reads = BTreeSet::from_iter(exchange.reads.iter().cloned());
        let command = JobCommand { arguments, stored: reads.iter().filter_map(|path| stored_name(path)).collect() };

        let ((parts, input), (failure, failed)) = (mpsc::channel(2), oneshot::channel());
        thread::spawn(move || {
            if let Err(error) = upload(command, &reads, &parts) {
                _ = failure.send(error);
                // Closing the stream would start the job on half of its files.
                std::mem::forget(parts);
            }
        });
        let (code, written) = self.host.call(async |connection| {
            tokio::select! {
                Ok(error) = failed => Err(error),
                ending = follow(connection, input.into(), &exchange) => ending,
            }
        })?;
        written.into_iter().try_for_each(|(path, spool)| exchange.keep(&path, spool))?;
        Ok(code)
    }
}

fn stored_name(path: &Path) -> Option<String> {
    path.to_str().filter(|name| Stored::named(name).is_some() && !path.exists()).map(String::from)
}

/// If the host stops listening, its answer says why.
fn upload(command: JobCommand, reads: &BTreeSet<PathBuf>, parts: &Sender<JobInput>) -> Result<()> {
    let send = |part| parts.blocking_send(JobInput { part: Some(part) }).is_ok();
    send(Part::Command(command));
    for path in reads.iter().filter(|path| path.exists() && !path.is_dir()) {
        let name = path.to_str().with_context(|| format!("{} is not UTF-8", path.display()))?;
        let mut file = File::open(path).context(name.to_owned())?;
        loop {
            let mut data = Vec::new();
            let length = (&mut file).take(JOB_PIECE_BYTES as u64).read_to_end(&mut data).context(name.to_owned())?;
            if !send(Part::File(JobFile { name: name.into(), data })) || length < JOB_PIECE_BYTES {
                break;
            }
        }
    }
    Ok(())
}

/// Files wait in spools, so that a job that is cut off replaces nothing.
async fn follow(
    connection: Connection,
    input: ReceiverStream<JobInput>,
    exchange: &Exchange,
) -> Result<(ExitCode, BTreeMap<PathBuf, File>)> {
    let mut events = JobsClient::new(connection).run(input).await?.into_inner();
    let (bar, mut written) = (progress::bar(0, "{bar:30} {percent}% {msg}"), BTreeMap::new());
    while let Some(event) = events.message().await? {
        match event.event {
            Some(Event::State(job)) => show(&job, &bar),
            Some(Event::StandardOutput(bytes)) => pass_on(&bytes, io::stdout(), &bar)?,
            Some(Event::StandardError(bytes)) => pass_on(&bytes, io::stderr(), &bar)?,
            Some(Event::File(JobFile { name, data })) => {
                ensure!(exchange.expects(Path::new(&name)), "the host sent a file that was not asked for: {name}");
                match written.entry(PathBuf::from(name)) {
                    Entry::Occupied(spool) => spool.into_mut(),
                    Entry::Vacant(place) => place.insert(tempfile::tempfile()?),
                }
                .write_all(&data)?;
            }
            Some(Event::ExitCode(code)) => return Ok((u8::try_from(code).unwrap_or(2).into(), written)),
            None => {}
        }
    }
    bail!("the host ended the job without a result")
}

fn show(job: &Job, bar: &ProgressBar) {
    if !job.running {
        return eprintln!("job {} waits for its turn", job.number);
    }
    bar.set_length(job.total.max(1));
    bar.set_position(job.done);
    bar.set_message(format!("of job {}", job.number));
}

/// After a piece that ends within a line, the bar would overwrite that line.
fn pass_on(bytes: &[u8], mut out: impl Write, bar: &ProgressBar) -> io::Result<()> {
    let is_whole = bytes.ends_with(b"\n");
    if !is_whole {
        bar.finish_and_clear();
    }
    bar.suspend(|| out.write_all(bytes).and_then(|()| out.flush()))
}

impl Exchange {
    fn expects(&self, path: &Path) -> bool {
        let is_in = |folder: &PathBuf| path.file_name().is_some_and(|name| folder.join(name) == path);
        self.writes.iter().any(|named| named == path) || self.fills.as_ref().is_some_and(is_in)
    }

    fn keep(&self, path: &Path, mut spool: File) -> Result<()> {
        spool.rewind()?;
        if self.fills.is_none() {
            return output::write_whole(path, |out| io::copy(&mut spool, out).map(drop));
        }
        let saved = output::create_new(path).and_then(|mut file| io::copy(&mut spool, &mut file));
        saved.map(drop).with_context(|| format!("writing {}", path.display()))
    }
}
