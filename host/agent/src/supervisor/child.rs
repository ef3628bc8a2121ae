//! Starts the command.

use std::convert::Infallible;
use std::env::set_current_dir;
use std::fs::{DirBuilder, File};
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{DirBuilderExt, fchown, lchown};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use nix::errno::Errno;
use nix::libc;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::SigSet;
use nix::sys::stat::{Mode, umask};
use nix::unistd::{Pid, setsid};

use super::account::Account;
use super::capture::{Capture, pipe_without_waiting};
use crate::error::At;
use crate::protocol::{Exit, Task};

const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
/// From Linux's headers.
const F_SETSIG: i32 = 10;
const CLONE_INTO_CGROUP: u64 = 1 << 33;

pub struct Child {
    pub id: Pid,
    complaint: PipeReader,
    _lifeline: [OwnedFd; 2],
}

impl Child {
    /// Does not wait for the command to be found, since its directory may be on a file server that hangs.
    pub fn spawn(task: &Task, capture: &mut Capture) -> io::Result<Self> {
        let account = Account::find(&task.run_as)?;
        let (user, group) = (Some(account.user.as_raw()), Some(account.group.as_raw()));
        DirBuilder::new().mode(0o700).create(&task.scratch).at(&task.scratch)?;
        lchown(&task.scratch, user, group).at(&task.scratch)?;
        let outputs = [capture.pipe(false)?, capture.pipe(true)?];
        // Otherwise the task could not open /dev/stdout.
        outputs.iter().try_for_each(|pipe| fchown(pipe, user, group))?;
        if let Some((cgroup, limits)) = &task.cgroup {
            cgroup.create(limits)?;
        }
        let (complaint, mut complain) = pipe_without_waiting()?;
        let lifeline: [OwnedFd; 2] = io::pipe().map(|(reader, writer)| [reader.into(), writer.into()])?;

        let (id, is_in_cgroup) = fork(task.cgroup().and_then(|cgroup| cgroup.descriptor()))?;
        if id.as_raw() != 0 {
            return Ok(Self { id, complaint, _lifeline: lifeline });
        }
        let entered = task.cgroup().filter(|_| !is_in_cgroup).map_or(Ok(()), |cgroup| cgroup.enter());
        let Err(error) = entered.and_then(|()| lead_session(&lifeline)).and_then(|()| execute(task, &account, outputs));
        let _ = write!(complain, "{:.1000}", format!("cannot run {error}"));
        // SAFETY: ends the child without running anything that belongs to the parent.
        unsafe { libc::_exit(if error.kind() == ErrorKind::NotFound { Exit::NOT_FOUND } else { Exit::CANNOT_RUN }) }
    }

    /// Once it has ended: why it never became the command, if it did not.
    pub fn complaint(&mut self) -> Option<String> {
        let mut text = String::new();
        let _ = self.complaint.read_to_string(&mut text);
        Some(text).filter(|text| !text.is_empty())
    }
}

/// Also says whether the child was born in `cgroup`, which saves the many milliseconds that v2 takes to move it.
fn fork(cgroup: Option<File>) -> io::Result<(Pid, bool)> {
    if let Some(cgroup) = cgroup {
        // A `struct clone_args`, with its flags, exit signal and cgroup.
        let arguments = [CLONE_INTO_CGROUP, 0, 0, 0, libc::SIGCHLD as u64, 0, 0, 0, 0, 0, cgroup.as_raw_fd() as u64];
        // SAFETY: with these flags it is a fork, and this process has one thread.
        let id = unsafe { libc::syscall(libc::SYS_clone3, arguments.as_ptr(), size_of_val(&arguments)) };
        if id >= 0 {
            return Ok((Pid::from_raw(id as i32), true));
        }
    }
    // SAFETY: this process has one thread, so the child may do anything.
    Ok((Pid::from_raw(Errno::result(unsafe { libc::fork() })?), false))
}

/// After `exec`, only the supervisor holds the two ends of `lifeline`. However it dies, one end closes first, and the
/// kernel announces that to the other's owner: with KILL, to the command's process group.
fn lead_session(lifeline: &[OwnedFd; 2]) -> io::Result<()> {
    let group = setsid()?.as_raw();
    for end in lifeline {
        for (request, value) in [(libc::F_SETOWN, -group), (F_SETSIG, libc::SIGKILL), (libc::F_SETFL, libc::O_ASYNC)] {
            // SAFETY: each request takes an integer, and the descriptor is open.
            Errno::result(unsafe { libc::fcntl(end.as_raw_fd(), request, value) })?;
        }
    }
    Ok(())
}

fn execute(task: &Task, account: &Account, [stdout, mut stderr]: [PipeWriter; 2]) -> io::Result<Infallible> {
    account.assume().map_err(|error| io::Error::other(format!("as {}: {error}", account.name)))?;
    umask(Mode::from_bits_truncate(0o022));
    setrlimit(Resource::RLIMIT_NOFILE, task.open_files, getrlimit(Resource::RLIMIT_NOFILE)?.1)?;
    set_current_dir(&task.scratch).at(&task.scratch)?;
    if !task.directory.is_empty()
        && let Err(error) = set_current_dir(&task.directory)
    {
        let (wanted, scratch) = (&task.directory, task.scratch.display());
        if !task.or_scratch {
            return Err(io::Error::other(format!("{wanted:?} cannot be entered: {error}")));
        }
        let line = format!("heddle: cannot enter {wanted:?} on this node: {error}; running in {scratch}\n");
        stderr.write_all(line.as_bytes())?;
    }
    let (program, arguments) = task.arguments.split_first().ok_or_else(|| io::Error::other("an empty command"))?;
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::null()).stdout(stdout).stderr(stderr).env_clear();
    command.env("HOME", account.home.as_ref().unwrap_or(&task.scratch)).env("PATH", DEFAULT_PATH);
    command.env("USER", &account.name).env("LOGNAME", &account.name);
    command.envs(&task.environment).env("CUDA_VISIBLE_DEVICES", task.gpus.join(","));
    SigSet::all().thread_unblock()?;
    Err(command.exec()).at(program.as_ref())
}

/// A signal that the agent ignores, as under `nohup`, would stay ignored in the task.
pub fn reset_signals() {
    for signal in 1..=libc::SIGRTMAX() {
        // SAFETY: the default action runs no code of ours.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}
