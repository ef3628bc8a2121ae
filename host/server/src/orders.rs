//! The ledger's containers as orders to a node, and a node's reports as the ledger's exits.

use heddle_api::v1::container::Ending as Reported;
use heddle_api::v1::{self, order::Of, start};
use heddle_sdk::Resources;

use crate::engine::Engine;
use crate::ledger::*;
use crate::settings;

const GPU: &str = "yarn.io/gpu";

pub fn welcome(engine: &Engine) -> Of {
    Of::Welcome(v1::Welcome {
        cluster: engine.ledger.cluster.clone(),
        lease_ms: engine.settings.lease,
        ping_interval_ms: engine.settings.ping_interval().as_millis() as u64,
        settings: settings::for_nodes(&engine.ledger.settings),
    })
}

pub fn start(ledger: &Ledger, key: ContainerKey) -> Option<Of> {
    let (app, container) = (ledger.app(key.app)?, ledger.container(key)?);
    let tasks = app.submission.tasks.as_ref();
    let command = container.command.as_ref().or(tasks.map(|tasks| &tasks.command))?;
    let Command { arguments, environment, directory, warning_signal, or_scratch } = Command::clone(command);
    Some(Of::Start(v1::Start {
        container: key.to_string(),
        command: Some(v1::Command { arguments, environment, directory, warning_signal, or_scratch }),
        size: Some(size(ledger, container.size.0)),
        // A resize that is under way comes as an order of its own.
        version: container.version() - u32::from(container.resizing_to().is_some()),
        run_as: Some(match &app.submission.run_as {
            RunAs::Account(account) => start::RunAs::Account(account.clone()),
            RunAs::Anonymous(id) => start::RunAs::AnonymousId(*id),
        }),
        time_limit_ms: app.requests.get(&container.request)?.wish.time_limit,
        task: container.task.number,
        tasks: tasks.map(|tasks| tasks.wish.count),
    }))
}

pub fn stop(ledger: &Ledger, key: ContainerKey) -> Option<Of> {
    ledger.container(key)?.stop.as_ref().map(|_| Of::Stop(v1::ContainerName { container: key.to_string() }))
}

pub fn warn(ledger: &Ledger, key: ContainerKey) -> Option<Of> {
    ledger.container(key)?.warning.as_ref().map(|_| Of::Warn(v1::ContainerName { container: key.to_string() }))
}

pub fn set_size(ledger: &Ledger, key: ContainerKey) -> Option<Of> {
    let container = ledger.container(key)?;
    let size = Some(size(ledger, container.due_size()?));
    Some(Of::SetSize(v1::SetSize { container: key.to_string(), size, version: container.version() }))
}

/// What a node that has just joined may have missed.
pub fn still_open(ledger: &Ledger, key: ContainerKey, node_knows_it: bool) -> Vec<Of> {
    if !ledger.container(key).is_some_and(|container| container.launched) {
        return Vec::new();
    }
    // A command that has only just started has had no time to catch its warning signal.
    let first = if node_knows_it { warn(ledger, key) } else { start(ledger, key) };
    stop(ledger, key).map_or_else(|| first.into_iter().chain(set_size(ledger, key)).collect(), |stop| vec![stop])
}

fn size(ledger: &Ledger, size: Resources) -> v1::Size {
    let gpus = ledger.resource_types.iter().position(|name| name == GPU).map_or(0, |index| size[index]);
    let count = |amount: i64| u32::try_from(amount).unwrap_or(u32::MAX);
    v1::Size { memory_mb: size.memory().unsigned_abs(), vcores: count(size.vcores()), gpus: count(gpus) }
}

pub fn exit(exit: v1::Exit) -> Exit {
    let ending = match exit.ending() {
        Reported::None | Reported::Exited => Ending::Exited,
        Reported::OutOfMemory => Ending::OutOfMemory,
        Reported::Preempted | Reported::Killed => Ending::Killed,
        Reported::TimeLimit => Ending::TimeLimit,
        Reported::Lost => Ending::Lost,
        Reported::NotStarted => Ending::NotStarted,
    };
    Exit { ending, code: (ending != Ending::Lost).then_some(exit.code), reason: shortened(&exit.reason) }
}

/// Others' words are kept for as long as the container is.
pub fn shortened(reason: &str) -> String {
    format!("{reason:.300}")
}
