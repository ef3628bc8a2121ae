//! The supervisor's end of its connection to the agent. It never waits, so an agent that hangs delays no kill.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};

use nix::poll::{PollFd, PollFlags};

use crate::format;
use crate::protocol::{Instruction, Status};

pub struct Line {
    listener: UnixListener,
    call: Option<Call>,
}

struct Call {
    stream: UnixStream,
    received: Vec<u8>,
    unsent: Vec<u8>,
    told: Option<Status>,
}

impl Line {
    pub fn new(listener: UnixListener) -> io::Result<Self> {
        listener.set_nonblocking(true)?;
        Ok(Self { listener, call: None })
    }

    pub fn receive(&mut self) -> Vec<Instruction> {
        if self.call.is_none() {
            let stream = self.listener.accept().and_then(|(stream, _)| stream.set_nonblocking(true).map(|()| stream));
            self.call = stream.ok().map(|stream| Call { stream, received: vec![], unsent: vec![], told: None });
        }
        let Some(call) = &mut self.call else { return Vec::new() };
        let is_open = call.stream.read_to_end(&mut call.received).is_err_and(|end| end.kind() == ErrorKind::WouldBlock);
        // What a newer agent says and we do not understand is passed over.
        let mut instructions: Vec<_> = std::iter::from_fn(|| format::unframe(&mut call.received)).flatten().collect();
        if !is_open {
            self.call = None;
            instructions.push(Instruction::Followed(None));
        }
        instructions
    }

    /// A slow agent misses some statuses, but gets the last.
    pub fn send(&mut self, status: &Status) {
        let Some(call) = &mut self.call else { return };
        loop {
            if call.unsent.is_empty() {
                if call.told.as_ref() == Some(status) {
                    return;
                }
                (call.unsent, call.told) = (format::frame(status), Some(status.clone()));
            }
            let Ok(sent) = call.stream.write(&call.unsent) else { return };
            call.unsent.drain(..sent);
        }
    }

    pub fn awaited(&self) -> PollFd<'_> {
        match &self.call {
            None => PollFd::new(self.listener.as_fd(), PollFlags::POLLIN),
            Some(call) if call.unsent.is_empty() => PollFd::new(call.stream.as_fd(), PollFlags::POLLIN),
            Some(call) => PollFd::new(call.stream.as_fd(), PollFlags::POLLIN | PollFlags::POLLOUT),
        }
    }
}
