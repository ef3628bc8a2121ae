//! Starts the scheduling thread and the listeners, and stops them.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, RwLock};
use std::thread;

use heddle_lab::Catalog;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::sync::oneshot;

use crate::access::{self, Directory};
use crate::engine::Engine;
use crate::home::{Home, HomeError, journal_in};
use crate::host::{Clock, Handle, Job, wall_clock};
use crate::insight::{self, Insight};
use crate::journal::{JournalError, Writer};
use crate::ledger::Ledger;
use crate::policies::Deployment;
use crate::rpc::Listeners;
use crate::settings::Sources;
use crate::{Host, Input, Refusal, Settings};

pub struct Options {
    pub home: PathBuf,
    pub sources: Sources,
    /// `HOST:PORT`, to serve the network as well as the socket.
    pub listen: Option<String>,
    pub catalog: Arc<Catalog>,
    /// Follow a YARN cluster, in place of running one.
    pub mirror: bool,
}

/// What every call has at hand.
pub struct Shared {
    pub options: Options,
    pub home: Home,
    pub handle: Handle,
    pub(crate) directory: RwLock<Directory>,
    pub(crate) insight: Insight,
}

#[derive(Debug, thiserror::Error)]
pub enum ServerError {
    #[error(transparent)]
    Home(#[from] HomeError),
    #[error(transparent)]
    Journal(#[from] JournalError),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("cannot listen on {place}: {cause}")]
    Listen { place: String, cause: io::Error },
    #[error("{} is the folder of `{owner}`: give this another HEDDLE_HOME", home.display())]
    OtherKind { home: PathBuf, owner: &'static str },
    #[error("the scheduling thread has failed")]
    Failed,
}

pub struct Server {
    pub shared: Arc<Shared>,
    /// Where it listens on the network, if it does.
    pub address: Option<SocketAddr>,
    /// About the config.
    pub warnings: Vec<String>,
    listeners: Listeners,
    ended: oneshot::Receiver<Result<(), ServerError>>,
}

impl Server {
    /// Returns once the journal is recovered. Calls wait until [`run`](Self::run).
    pub async fn start(options: Options) -> Result<Self, ServerError> {
        let (settings, warnings) = options.sources.read()?;
        let home = Home::open(&options.home)?;
        // Each agent and each reader of output takes a descriptor.
        getrlimit(Resource::RLIMIT_NOFILE).and_then(|(_, most)| setrlimit(Resource::RLIMIT_NOFILE, most, most)).ok();
        let listeners = Listeners::bind(&home, options.listen.as_deref()).await?;
        let (handle, jobs) = Handle::new();
        let (directory, insight) = (RwLock::new(Directory::new()), Insight::default());
        let shared = Arc::new(Shared { options, home, handle, directory, insight });

        let ((open, opened), (end, ended)) = (oneshot::channel(), oneshot::channel());
        let (theirs, runtime) = (shared.clone(), tokio::runtime::Handle::current());
        let thread = thread::Builder::new().name("scheduler".into()).stack_size(heddle_sandbox::STACK_BYTES);
        let run = move || {
            let _runtime = runtime.enter();
            end.send(schedule(theirs, settings, jobs, open)).ok();
        };
        thread.spawn(run).map_err(|_| ServerError::Failed)?;
        match opened.await {
            Ok(()) => Ok(Self { shared, address: listeners.address(), warnings, listeners, ended }),
            Err(_) => Err(ended.await.ok().and_then(Result::err).unwrap_or(ServerError::Failed)),
        }
    }

    /// Serves until `until` is done, and returns what that gave. All that was acknowledged is then on disk.
    pub async fn run<T>(mut self, until: impl Future<Output = T>) -> Result<T, ServerError> {
        let outcome = tokio::select! {
            outcome = until => outcome,
            never = self.listeners.serve(&self.shared) => match never {},
            never = insight::keep(&self.shared) => match never {},
            ended = &mut self.ended => return Err(ended.ok().and_then(Result::err).unwrap_or(ServerError::Failed)),
        };
        drop(self.listeners);
        tokio::task::block_in_place(|| self.shared.handle.post(Host::stop));
        self.ended.await.unwrap_or(Err(ServerError::Failed)).map(|()| outcome)
    }
}

fn schedule(
    shared: Arc<Shared>,
    settings: Settings,
    jobs: Receiver<Job>,
    opened: oneshot::Sender<()>,
) -> Result<(), ServerError> {
    let (home, is_mirror) = (&shared.home.folder, shared.options.mirror);
    let (journal, cluster) = (journal_in(home), hex::encode(access::random::<16>()?));
    let founding = || if is_mirror { Ledger::for_mirror(cluster) } else { Ledger::new(cluster, wall_clock()) };
    let (ledger, tail) = journal.recover(founding)?;
    if ledger.mirror.is_on() != is_mirror {
        let owner = if is_mirror { "heddle serve" } else { "heddle yarn serve" };
        return Err(ServerError::OtherKind { home: home.clone(), owner });
    }
    // A mirror's settings are the ResourceManager's, and stand until it sends new ones.
    let settings = if is_mirror && !ledger.settings.is_empty() { ledger.settings.clone() } else { settings };
    let mut clock = Clock::new(&ledger);
    let policies = Deployment::new(shared.options.catalog.clone(), home);
    let (engine, opening) = Engine::open(ledger, policies, clock.now(), Input::Started(settings))?;
    let host = Host::new(engine, &opening, clock, Writer::start(journal, tail)?, tail.length, shared);
    opened.send(()).ok();
    Ok(host.run(&jobs)?)
}
