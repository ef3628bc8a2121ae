//! A job as the host's child runs it: the ordinary command, in a process that has only the files that it was sent.

use std::collections::BTreeMap;
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::os::fd::FromRawFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{self, ExitCode};
use std::sync::{Mutex, OnceLock};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use clap::Parser;
use heddle_api::v1::job_event::Event;
use heddle_api::v1::job_input::Part;
use heddle_api::v1::{Job, JobEvent, JobFile, JobInput};
use heddle_sandbox::child::Caps;
use heddle_server::tenants::JOB_PIECE_BYTES;
use indicatif::ProgressBar;
use prost::Message;

/// The least priority that there is.
const NICENESS: i32 = 19;
const REPORT_INTERVAL: Duration = Duration::from_millis(250);

static HOST: OnceLock<Mutex<UnixStream>> = OnceLock::new();
static PROGRESS: OnceLock<ProgressBar> = OnceLock::new();

pub fn run(caps: Caps) -> Result<ExitCode> {
    caps.confine(NICENESS)?;
    // SAFETY: standard input is open, and nothing else in this process reads or closes it.
    let host = unsafe { UnixStream::from_raw_fd(0) };
    let (mut arguments, mut files) = (vec!["heddle".to_owned()], BTreeMap::<PathBuf, Vec<u8>>::new());
    let mut input = BufReader::new(&host);
    while let Some(part) = receive(&mut input)? {
        match part {
            Part::Command(command) => arguments.extend(command.arguments),
            Part::File(JobFile { name, data }) => files.entry(name.into()).or_default().extend(data),
        }
    }
    heddle_lab::files::seal(files);
    HOST.get_or_init(|| host.into());
    thread::spawn(report_progress);
    crate::run(crate::Arguments::parse_from(arguments).command)
}

fn receive(input: &mut impl Read) -> io::Result<Option<Part>> {
    let mut length = [0; 4];
    match input.read_exact(&mut length) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(None),
        read => read?,
    }
    let mut bytes = vec![0; u32::from_be_bytes(length) as usize];
    input.read_exact(&mut bytes)?;
    Ok(JobInput::decode(&*bytes)?.part)
}

fn send(event: Event) -> io::Result<()> {
    let bytes = JobEvent { event: Some(event) }.encode_to_vec();
    let mut host = HOST.get().and_then(|host| host.lock().ok()).ok_or(ErrorKind::NotConnected)?;
    host.write_all(&(bytes.len() as u32).to_be_bytes()).and_then(|()| host.write_all(&bytes))
}

/// This is also how a job learns that its host is gone.
fn report_progress() {
    loop {
        let (done, total) = PROGRESS.get().map_or((0, 0), |bar| (bar.position(), bar.length().unwrap_or(0)));
        if send(Event::State(Job { done, total, ..Job::default() })).is_err() {
            process::exit(2);
        }
        thread::sleep(REPORT_INTERVAL);
    }
}

/// Has the host hear how far `bar` is.
pub fn follow(bar: &ProgressBar) {
    PROGRESS.get_or_init(|| bar.clone());
}

/// A file that is written on the machine that asked for the job.
pub struct Download(String);

impl Download {
    pub fn create(path: &Path) -> io::Result<Self> {
        let mut file = Self(path.to_string_lossy().into());
        // So that an empty file arrives too.
        file.write(&[]).map(|_| file)
    }
}

impl Write for Download {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let piece = &bytes[..bytes.len().min(JOB_PIECE_BYTES)];
        send(Event::File(JobFile { name: self.0.clone(), data: piece.into() })).map(|()| piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
