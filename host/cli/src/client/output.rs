//! Copies what one container prints to our own two streams.

use std::mem;
use std::time::{Duration, Instant};

use anyhow::Result;
use heddle_api::Connection;
use heddle_api::v1::container::{Ending, State};
use heddle_api::v1::{App, Container, OutputChunk, OutputRequest};
use tokio::sync::watch;
use tokio_stream::{Stream, StreamExt};
use tonic::{Code, Status};

use super::changes::apps_client;
use super::reach::{is_broken, plain};
use super::retry::{Retry, back_off};
use super::terminal;

/// A line that grows longer is passed on in parts.
const LONGEST_LINE: usize = 1 << 20;
const MOST_READ_AHEAD: usize = 64 << 10;
/// How long an ended container's node may be away: enough for an agent to restart, or to find a restarted host.
const NODE_PATIENCE: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Framing {
    /// Exactly as it was printed.
    Bytes,
    /// In whole lines, so that tasks do not cut into each other's.
    Lines,
}

impl Framing {
    pub fn of(app: &App) -> Self {
        let tasks = app.containers.iter().filter(|it| !matches!(it.ending(), Ending::Preempted | Ending::Lost));
        if tasks.count() + app.waiting as usize > 1 { Self::Lines } else { Self::Bytes }
    }
}

pub struct Copier {
    request: OutputRequest,
    framing: Framing,
    /// The unfinished line of standard output, and that of standard error.
    partial: [Vec<u8>; 2],
    /// All of a short log, if that has been read ahead.
    whole: Option<Vec<OutputChunk>>,
}

impl Copier {
    pub fn new(container: &str, framing: Framing, follow: bool) -> Self {
        let request = OutputRequest { container: container.into(), follow, from: 0, hold: false };
        Self { request, framing, partial: Default::default(), whole: None }
    }

    pub fn holding(self, hold: bool) -> Self {
        Self { request: OutputRequest { hold, ..self.request }, ..self }
    }

    /// Fetches a short log before its turn. A long one must wait, since its unread stream would hold up the connection.
    pub async fn read_ahead(self, connection: Connection) -> Self {
        let read = async {
            let mut stream = apps_client(connection).output(self.request.clone()).await.ok()?.into_inner();
            let (mut chunks, mut room) = (Vec::new(), MOST_READ_AHEAD);
            while let Some(chunk) = stream.message().await.ok()? {
                room = room.checked_sub(chunk.data.len())?;
                chunks.push(chunk);
            }
            Some(chunks)
        };
        Self { whole: read.await, ..self }
    }

    /// Goes on from the same byte after a break. Returns whether it could read to the end, and says so if not.
    pub async fn copy(mut self, connection: Connection, container: &watch::Receiver<Container>) -> Result<bool> {
        if let Some(chunks) = self.whole.take() {
            self.pass_on(tokio_stream::iter(chunks).map(Ok)).await?;
            return self.end_lines().await.map(|()| true);
        }
        let mut client = apps_client(connection);
        let (mut host_away, mut node_away) = (Retry::silent(), None);
        let failure = loop {
            let read_before = self.request.from;
            let failure = match client.output(self.request.clone()).await {
                Ok(chunks) => self.pass_on(chunks.into_inner()).await?,
                Err(failure) => Some(failure),
            };
            let Some(failure) = failure else { break None };
            if is_broken(&failure) {
                if self.request.from != read_before || node_away.take().is_some() {
                    host_away = Retry::silent();
                }
                host_away.pause(failure).await?;
                continue;
            }
            host_away = Retry::silent();
            let waited = node_away.get_or_insert_with(Instant::now).elapsed();
            let may_return = match (container.borrow().state(), container.borrow().ending()) {
                (_, Ending::Lost) => false,
                (State::Ended, _) => waited < NODE_PATIENCE,
                _ => true,
            };
            match failure.code() {
                Code::Unavailable if self.request.follow && may_return => back_off(waited).await,
                Code::ResourceExhausted => back_off(waited).await,
                Code::Unauthenticated | Code::PermissionDenied => return Err(failure.into()),
                _ => break Some(failure),
            }
        };
        self.end_lines().await?;
        if let Some(failure) = &failure {
            let line = format!("the output of {} cannot be read: {}", self.request.container, plain(failure));
            terminal::remark(&line).await;
        }
        Ok(failure.is_none())
    }

    /// Fails if we cannot write. Returns what broke the stream, if anything did.
    async fn pass_on(
        &mut self,
        mut chunks: impl Stream<Item = Result<OutputChunk, Status>> + Unpin,
    ) -> Result<Option<Status>> {
        loop {
            let chunk = match chunks.try_next().await {
                Ok(Some(chunk)) => chunk,
                end => return Ok(end.err()),
            };
            if chunk.dropped > 0 {
                self.end_lines().await?;
                let (bytes, container) = (chunk.dropped, &self.request.container);
                terminal::remark(&format!("about {bytes} bytes of {container} were dropped to bound its log")).await;
            }
            self.request.from = chunk.next;
            let bytes = match self.framing {
                Framing::Bytes => chunk.data,
                Framing::Lines => whole_lines(&mut self.partial[usize::from(chunk.is_stderr)], &chunk.data),
            };
            terminal::write(chunk.is_stderr, bytes).await?;
        }
    }

    async fn end_lines(&mut self) -> Result<()> {
        for (mut line, is_stderr) in mem::take(&mut self.partial).into_iter().zip([false, true]) {
            if !line.is_empty() {
                line.push(b'\n');
                terminal::write(is_stderr, line).await?;
            }
        }
        Ok(())
    }
}

/// Takes out the lines that `more` completes.
fn whole_lines(partial: &mut Vec<u8>, more: &[u8]) -> Vec<u8> {
    let unfinished = more.iter().rev().position(|&byte| byte == b'\n');
    partial.extend_from_slice(more);
    let end = match unfinished {
        Some(unfinished) => partial.len() - unfinished,
        None if partial.len() > LONGEST_LINE => partial.len(),
        None => return Vec::new(),
    };
    let rest = partial.split_off(end);
    mem::replace(partial, rest)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn lines_come_out_whole_however_they_were_cut(chunks in prop::collection::vec("[ab\n]{0,6}", 0..12)) {
            let (mut partial, mut printed) = (Vec::new(), Vec::new());
            for chunk in &chunks {
                printed.extend(whole_lines(&mut partial, chunk.as_bytes()));
                prop_assert!(printed.last().is_none_or(|&byte| byte == b'\n') && !partial.contains(&b'\n'));
            }
            prop_assert_eq!([printed, partial].concat(), chunks.concat().into_bytes());
        }
    }

    #[test]
    fn an_endless_line_is_not_held_for_ever() {
        let mut partial = Vec::new();
        assert!(whole_lines(&mut partial, &vec![b'x'; LONGEST_LINE]).is_empty());
        assert_eq!(whole_lines(&mut partial, b"x").len(), LONGEST_LINE + 1);
    }
}
