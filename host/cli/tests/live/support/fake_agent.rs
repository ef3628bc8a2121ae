//! An agent in the test's own process. It obeys every order at once, and runs nothing.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use heddle_api::Target;
use heddle_api::v1::agents_client::AgentsClient;
use heddle_api::v1::container::Ending;
use heddle_api::v1::{ContainerReport, Exit, Hello, Ping, Report, Start, order, report};
use tokio::sync::mpsc::{self, UnboundedSender};
use tokio::task::JoinHandle;
use tokio_stream::wrappers::UnboundedReceiverStream;

use super::{Host, RUNTIME, wait_until};

/// It joins again by itself after a restart of the host, and falls silent when dropped.
pub struct FakeAgent {
    state: Arc<Mutex<State>>,
    task: JoinHandle<()>,
}

#[derive(Default)]
struct State {
    hello: Hello,
    containers: BTreeMap<String, ContainerReport>,
    orders: Vec<order::Of>,
    resize_error: String,
    link: Option<UnboundedSender<Report>>,
}

impl FakeAgent {
    /// Returns once it is welcomed.
    #[track_caller]
    pub fn join(host: &Host, name: &str, size: &str) -> Self {
        let (name, size, enforcement) = (name.to_owned(), size.into(), "cgroup v2".into());
        Self::join_with(
            host.target(None),
            Hello { identity: name.clone(), name, size, enforcement, ..Hello::default() },
        )
    }

    #[track_caller]
    pub fn join_with(target: Target, hello: Hello) -> Self {
        let state = Arc::new(Mutex::new(State { hello, ..State::default() }));
        let shared = state.clone();
        let task = RUNTIME.spawn(async move {
            loop {
                if let Err(error) = serve(&target, &shared).await {
                    eprintln!("fake agent: {error}");
                }
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
        });
        let agent = Self { state, task };
        wait_until("the fake agent's welcome", || !agent.orders().is_empty());
        agent
    }

    /// All that it was ever told, but for pongs.
    pub fn orders(&self) -> Vec<order::Of> {
        self.state.lock().unwrap().orders.clone()
    }

    /// Ids of containers.
    pub fn running(&self) -> Vec<String> {
        let state = self.state.lock().unwrap();
        state.containers.values().filter(|known| known.exit.is_none()).map(|known| known.container.clone()).collect()
    }

    /// The container's command exits.
    pub fn finish(&self, container: &str, code: i32) {
        self.end(container, Ending::Exited, code);
    }

    pub fn end(&self, container: &str, ending: Ending, code: i32) {
        self.state.lock().unwrap().end(container, ending, code);
    }

    /// From now on. An empty reason accepts them again.
    pub fn refuse_resizes(&self, reason: &str) {
        self.state.lock().unwrap().resize_error = reason.into();
    }
}

impl Drop for FakeAgent {
    fn drop(&mut self) {
        self.task.abort();
        self.state.lock().unwrap().link = None;
    }
}

async fn serve(target: &Target, state: &Mutex<State>) -> anyhow::Result<()> {
    let (link, reports) = mpsc::unbounded_channel();
    state.lock().unwrap().greet(link);
    let mut client = AgentsClient::new(target.connect().await?);
    let mut orders = client.join(UnboundedReceiverStream::new(reports)).await?.into_inner();
    let mut pings = tokio::time::interval(Duration::from_secs(1));
    loop {
        tokio::select! {
            _ = pings.tick() => state.lock().unwrap().send(report::Of::Ping(Ping::default())),
            order = orders.message() => {
                let Some(order) = order?.and_then(|order| order.of) else { return Ok(()) };
                if let order::Of::Welcome(welcome) = &order {
                    pings = tokio::time::interval(Duration::from_millis(welcome.ping_interval_ms));
                }
                state.lock().unwrap().obey(order);
            }
        }
    }
}

impl State {
    fn greet(&mut self, link: UnboundedSender<Report>) {
        self.link = Some(link);
        self.send(report::Of::Hello(Hello {
            containers: self.containers.values().cloned().collect(),
            ..self.hello.clone()
        }));
    }

    /// What a broken link loses is in the next `Hello`.
    fn send(&self, report: report::Of) {
        self.link.iter().for_each(|link| _ = link.send(Report { of: Some(report.clone()) }));
    }

    fn known(&mut self, container: &str) -> &mut ContainerReport {
        let new = || ContainerReport { container: container.into(), ..ContainerReport::default() };
        self.containers.entry(container.into()).or_insert_with(new)
    }

    fn report(&self, container: &str) {
        self.send(report::Of::Container(self.containers[container].clone()));
    }

    fn end(&mut self, container: &str, ending: Ending, code: i32) {
        self.known(container).exit.get_or_insert(Exit { ending: ending.into(), code, reason: String::new() });
        self.report(container);
    }

    fn obey(&mut self, order: order::Of) {
        match &order {
            order::Of::Pong(_) => return,
            order::Of::Welcome(welcome) => self.hello.cluster.clone_from(&welcome.cluster),
            order::Of::Start(Start { container, version, .. }) if !self.containers.contains_key(container) => {
                self.known(container).version = *version;
            }
            order::Of::Stop(name) => self.end(&name.container, Ending::Killed, 143),
            order::Of::SetSize(wish) => {
                let error = self.resize_error.clone();
                let known = self.known(&wish.container);
                if known.version < wish.version {
                    (known.version, known.resize_error) = (wish.version, error);
                }
                self.report(&wish.container);
            }
            order::Of::Forget(name) => drop(self.containers.remove(&name.container)),
            _ => {}
        }
        self.orders.push(order);
    }
}
