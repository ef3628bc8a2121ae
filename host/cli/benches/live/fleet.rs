//! Simulated agents. Each has a TLS connection of its own, and pretends to run `sleep SECONDS`.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use heddle_api::v1::agents_client::AgentsClient;
use heddle_api::v1::container::Ending;
use heddle_api::v1::{ContainerReport, Delivery, Exit, Hello, Order, OutputChunk, Ping, Report, order, report};
use heddle_api::{Connection, Target};
use tokio::sync::mpsc::{self, UnboundedSender};
use tokio::task::JoinSet;
use tokio::time::{Instant, interval_at, sleep, sleep_until};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::Streaming;

/// Fewer than the host lets wait unauthenticated.
const JOINING_AT_ONCE: usize = 64;
const PATIENCE: Duration = Duration::from_secs(1200);

pub struct Fleet {
    pub tally: Arc<Tally>,
    agents: JoinSet<Result<()>>,
}

#[derive(Default)]
pub struct Tally {
    pub started: AtomicU64,
    /// Exits that the host has on its disk.
    pub forgotten: AtomicU64,
    pub round_trips: Mutex<Vec<Duration>>,
}

impl Fleet {
    /// Returns once the host has welcomed them all. They are called `PREFIX0` and so on.
    pub async fn join(target: &Target, prefix: &str, count: u32, size: &str) -> Result<Self> {
        let (mut fleet, mut joining) = (Self { tally: Arc::default(), agents: JoinSet::new() }, JoinSet::new());
        let mut hellos = (0..count).map(|number| {
            let (name, size, enforcement) = (format!("{prefix}{number}"), size.into(), "cgroup v2".into());
            Hello { identity: name.clone(), name, size, enforcement, ..Hello::default() }
        });
        loop {
            for hello in hellos.by_ref().take(JOINING_AT_ONCE - joining.len()) {
                joining.spawn(Agent::join(target.clone(), hello, fleet.tally.clone()));
            }
            let Some(joined) = joining.join_next().await else { return Ok(fleet) };
            fleet.agents.spawn(joined??.serve());
        }
    }

    /// Fails if an agent has lost the host.
    pub fn check(&mut self) -> Result<()> {
        self.agents.try_join_next().map_or(Ok(()), |ended| ended?.context("an agent lost the host"))
    }

    pub async fn wait_until(&mut self, holds: impl Fn(&Tally) -> bool) -> Result<()> {
        let start = Instant::now();
        while !holds(&self.tally) {
            self.check()?;
            if start.elapsed() > PATIENCE {
                bail!("gave up after {} tasks had started", self.tally.started.load(Relaxed));
            }
            sleep(Duration::from_millis(5)).await;
        }
        Ok(())
    }
}

struct Agent {
    client: AgentsClient<Connection>,
    orders: Streaming<Order>,
    reports: UnboundedSender<Report>,
    ping_interval: Duration,
    /// Containers, by when their commands end.
    ends: BinaryHeap<Reverse<(Instant, String)>>,
    born: Instant,
    tally: Arc<Tally>,
}

impl Agent {
    async fn join(target: Target, hello: Hello, tally: Arc<Tally>) -> Result<Self> {
        let (mut client, (reports, sent)) = (AgentsClient::new(target.connect().await?), mpsc::unbounded_channel());
        reports.send(Report { of: Some(report::Of::Hello(hello)) })?;
        let mut orders = client.join(UnboundedReceiverStream::new(sent)).await?.into_inner();
        let Some(Order { of: Some(order::Of::Welcome(welcome)) }) = orders.message().await? else {
            bail!("the host's first order was no welcome");
        };
        let ping_interval = Duration::from_millis(welcome.ping_interval_ms);
        Ok(Self { client, orders, reports, ping_interval, ends: BinaryHeap::new(), born: Instant::now(), tally })
    }

    async fn serve(mut self) -> Result<()> {
        let mut pings = interval_at(self.born + self.ping_interval, self.ping_interval);
        let mut next_end = std::pin::pin!(sleep_until(self.born));
        loop {
            if let Some(Reverse((end, _))) = self.ends.peek().filter(|Reverse((end, _))| *end != next_end.deadline()) {
                next_end.as_mut().reset(*end);
            }
            tokio::select! {
                biased;
                order = self.orders.message() => self.obey(order?.and_then(|it| it.of).context("the host hung up")?)?,
                () = &mut next_end, if !self.ends.is_empty() => self.report_ends()?,
                _ = pings.tick() => self.send(report::Of::Ping(Ping { sent: self.born.elapsed().as_micros() as u64 }))?,
            }
        }
    }

    fn obey(&mut self, order: order::Of) -> Result<()> {
        match order {
            order::Of::Start(start) => {
                let seconds = start.command.unwrap_or_default().arguments.pop().unwrap_or_default().parse()?;
                self.ends.push(Reverse((Instant::now() + Duration::from_secs_f64(seconds), start.container)));
                self.tally.started.fetch_add(1, Relaxed);
            }
            order::Of::Forget(_) => drop(self.tally.forgotten.fetch_add(1, Relaxed)),
            order::Of::Stop(name) => {
                self.ends.retain(|Reverse((_, container))| *container != name.container);
                self.report_exit(name.container, Ending::Killed, 143)?;
            }
            order::Of::SetSize(wish) => {
                let done = ContainerReport { container: wish.container, version: wish.version, ..Default::default() };
                self.send(report::Of::Container(done))?;
            }
            order::Of::SendOutput(wish) => self.deliver_output(wish.ticket),
            order::Of::Pong(ping) => {
                self.tally.round_trips.lock().unwrap().push(self.born.elapsed() - Duration::from_micros(ping.sent));
            }
            order::Of::Welcome(_) | order::Of::Warn(_) => {}
        }
        Ok(())
    }

    fn report_ends(&mut self) -> Result<()> {
        let now = Instant::now();
        while self.ends.peek().is_some_and(|Reverse((end, _))| *end <= now) {
            let Some(Reverse((_, container))) = self.ends.pop() else { break };
            self.report_exit(container, Ending::Exited, 0)?;
        }
        Ok(())
    }

    fn report_exit(&self, container: String, ending: Ending, code: i32) -> Result<()> {
        let exit = Some(Exit { ending: ending.into(), code, ..Exit::default() });
        self.send(report::Of::Container(ContainerReport { container, exit, ..Default::default() }))
    }

    fn send(&self, report: report::Of) -> Result<()> {
        Ok(self.reports.send(Report { of: Some(report) })?)
    }

    /// Every task has printed one line.
    fn deliver_output(&self, ticket: u64) {
        let chunk = Some(OutputChunk { data: b"a line\n".into(), next: 7, ..OutputChunk::default() });
        let messages = [
            Delivery { ticket, ..Delivery::default() },
            Delivery { chunk, ..Delivery::default() },
            Delivery { complete: true, ..Delivery::default() },
        ];
        let mut client = self.client.clone();
        tokio::spawn(async move { client.deliver_output(tokio_stream::iter(messages)).await });
    }
}
