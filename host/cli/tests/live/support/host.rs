use std::net::SocketAddr;
use std::ops::Deref;

use heddle_api::v1::apps_client::AppsClient;
use heddle_api::v1::cluster_client::ClusterClient;
use heddle_api::v1::{App, AppName, ListNodesRequest, Node, app, container, node};
use heddle_api::{Connection, Target};

use super::{Daemon, Output, Process, Scratch, block_on, run, wait_for, wait_until};

/// `heddle serve`. It derefs to its [`Scratch`] folder.
pub struct Host {
    pub daemon: Daemon,
    /// On the network, if it was given `--listen 127.0.0.1:0`. It keeps the port through restarts.
    pub address: Option<String>,
    scratch: Scratch,
}

impl Host {
    /// With a local node of `size`, such as `memory=4Gi,vcores=4`, and each `KEY=VALUE` of `settings`.
    #[track_caller]
    pub fn local(size: &str, settings: &[&str]) -> Self {
        let settings = settings.iter().flat_map(|setting| ["--set", setting]);
        Self::serve(&["--local", "--node-size", size].into_iter().chain(settings).collect::<Vec<_>>())
    }

    /// With exactly these flags.
    #[track_caller]
    pub fn serve(flags: &[&str]) -> Self {
        Self::serve_in(Scratch::new(), flags)
    }

    /// In a folder that already has files, such as a config.
    #[track_caller]
    pub fn serve_in(scratch: Scratch, flags: &[&str]) -> Self {
        let serve = |flags: &[&str]| scratch.confine(scratch.command(&[&["serve"], flags].concat()));
        let mut daemon = Daemon::start(serve(flags));
        let ready = daemon.ready().expect("the host did not start");
        let words = ready.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_ascii_digit()));
        let address = words.flat_map(str::parse::<SocketAddr>).next().map(|address| address.to_string());
        if let Some(address) = &address {
            let fixed = flags.iter().map(|&flag| if flag == "127.0.0.1:0" { address.as_str() } else { flag });
            daemon.command = serve(&fixed.collect::<Vec<_>>());
        }
        Self { daemon, address, scratch }
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        self.daemon.kill();
    }

    /// After a `kill -9`, if it still runs.
    #[track_caller]
    pub fn restart(&mut self) {
        self.try_restart().expect("the host did not start again");
    }

    #[track_caller]
    pub fn try_restart(&mut self) -> Result<(), Output> {
        self.daemon.restart();
        self.daemon.ready().map(drop)
    }

    /// Its standard error since it last started.
    pub fn log(&self) -> String {
        self.daemon.process.stderr()
    }

    /// A real agent with a folder of its own, once it has joined. The host must listen on the network.
    #[track_caller]
    pub fn agent(&self, name: &str, size: &str, flags: &[&str]) -> Daemon {
        let address = self.address.as_deref().expect("give the host --listen 127.0.0.1:0");
        let token = self.heddle(&["user", "add", &format!("agent-{name}"), "--agent"]).line();
        let mut command = self.command(&["agent", "--join", address, "--name", name, "--node-size", size]);
        command.arg("--allow-unenforced").args(flags).env("HEDDLE_HOME", self.path(name)).env("HEDDLE_TOKEN", token);
        let mut agent = Daemon::start(self.confine(command));
        wait_until("the agent to join", || {
            assert!(agent.process.ended().is_none(), "the agent ended: {}", agent.process.stderr());
            self.node(name).is_some_and(|node| node.state() == node::State::Ready)
        });
        agent
    }

    #[track_caller]
    pub fn heddle(&self, arguments: &[&str]) -> Output {
        run(&mut self.command(arguments))
    }

    /// On the socket, with a token.
    #[track_caller]
    pub fn heddle_as(&self, token: &str, arguments: &[&str]) -> Output {
        run(self.command(arguments).env("HEDDLE_TOKEN", token))
    }

    /// `heddle`, in the background.
    pub fn spawn(&self, arguments: &[&str]) -> Process {
        Process::start(&mut self.command(arguments))
    }

    /// `heddle run --detach FLAGS -- sh -c SCRIPT`. Returns the app's id.
    #[track_caller]
    pub fn submit(&self, flags: &[&str], script: &str) -> String {
        self.heddle(&[&["run", "--detach"], flags, &["--", "sh", "-c", script]].concat()).line()
    }

    pub fn target(&self, token: Option<&str>) -> Target {
        Target::Socket { path: heddle_api::socket_path(&self.home()), token: token.map(|token| token.parse().unwrap()) }
    }

    /// On the socket, as the host's own account. Call this outside `block_on`.
    #[track_caller]
    pub fn connect(&self) -> Connection {
        block_on(self.target(None).connect()).unwrap()
    }

    /// With its containers.
    #[track_caller]
    pub fn app(&self, app: &str) -> App {
        block_on(AppsClient::new(self.connect()).get(AppName { app: app.into() })).unwrap().into_inner()
    }

    #[track_caller]
    pub fn node(&self, name: &str) -> Option<Node> {
        let nodes = block_on(ClusterClient::new(self.connect()).list_nodes(ListNodesRequest {})).unwrap();
        nodes.into_inner().nodes.into_iter().find(|node| node.name == name)
    }

    #[track_caller]
    pub fn wait_for_app(&self, app: &str, what: &str, holds: impl Fn(&App) -> bool) -> App {
        wait_for(&format!("{app}: {what}"), || Some(self.app(app)).filter(&holds))
    }

    #[track_caller]
    pub fn wait_for_state(&self, app: &str, state: app::State) -> App {
        self.wait_for_app(app, state.as_str_name(), |app| app.state() == state)
    }

    /// Until exactly `count` of its containers run.
    #[track_caller]
    pub fn wait_for_running(&self, app: &str, count: usize) -> App {
        self.wait_for_app(app, &format!("{count} running"), |app| {
            app.containers.iter().filter(|container| container.state() == container::State::Running).count() == count
        })
    }
}

impl Deref for Host {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.scratch
    }
}
