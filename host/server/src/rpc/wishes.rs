//! What callers ask for, checked against the stated limits and put in the ledger's terms.

use std::sync::Arc;

use heddle_api::v1;
use heddle_resource::Amounts;
use heddle_sdk::{AppId, Millis};
use heddle_workload::DEFAULT_QUEUE;
use nix::sys::signal::Signal;

use crate::access::Caller;
use crate::engine::Engine;
use crate::ledger::*;
use crate::{Refusal, ResizeWish};

/// Of a name, a tag, a label or a retry key.
const MAX_WORD_BYTES: usize = 256;
const MAX_TEXT_BYTES: usize = 4096;
const MAX_TAGS: usize = 64;
const MAX_COUNT: u32 = 1_000_000;
const MAX_PREFERRED_NODES: usize = 10_000;
/// Of the arguments and the environment together.
const MAX_COMMAND_BYTES: usize = 1 << 20;
const MAX_DURATION: Millis = 100 * 366 * 86_400_000;
const USUAL_MEMORY_MIB: i64 = 1024;

pub fn submission(
    engine: &Engine,
    caller: &Caller,
    groups: Vec<String>,
    request: v1::SubmitRequest,
) -> Result<Submission, Refusal> {
    let v1::SubmitRequest { retry_key, name, queue, priority, tags, deadline_ms, label, tasks } = request;
    at_most("the number of tags", tags.len(), MAX_TAGS)?;
    at_most("the deadline in milliseconds", deadline_ms.unwrap_or(0), MAX_DURATION)?;
    at_most("the length of the queue's name", queue.len(), MAX_TEXT_BYTES)?;
    let longest = [&retry_key, &name].into_iter().chain(&tags).chain(&label).map(String::len).max();
    at_most("the length of a name, tag, label or retry key", longest.unwrap_or(0), MAX_WORD_BYTES)?;

    let tasks = tasks.map(|v1::Tasks { command: given, resources, count, time_limit_ms }| {
        let ask = v1::AskRequest {
            resources,
            count: count.max(1),
            time_limit_ms,
            label: label.clone(),
            ..Default::default()
        };
        Ok::<_, Refusal>(Tasks { command: command(given)?, wish: wish(engine, ask)? })
    });
    let tasks = tasks.transpose()?;
    let program = tasks.as_ref().and_then(|tasks| tasks.command.arguments[0].rsplit('/').next());
    Ok(Submission {
        retry_key,
        name: if name.is_empty() { format!("{:.64}", program.unwrap_or_default()) } else { name },
        user: caller.name.clone(),
        groups,
        run_as: caller.run_as.clone(),
        queue: queue_for(engine, caller, queue.trim())?,
        confined_to: caller.subtree().map(String::from),
        priority,
        tags,
        label,
        deadline: deadline_ms,
        tasks,
    })
}

/// A tenant's names are looked up in its subtree. Anybody else's go to the placement rules as they are.
fn queue_for(engine: &Engine, caller: &Caller, typed: &str) -> Result<String, Refusal> {
    match caller.subtree() {
        Some(top) if typed.is_empty() => Ok(caller.queue(engine, DEFAULT_QUEUE).unwrap_or_else(|_| top.into())),
        None if typed.is_empty() => Ok(DEFAULT_QUEUE.into()),
        Some(top) if !is_within(typed, top) => caller.queue(engine, typed),
        _ => Ok(typed.into()),
    }
}

pub fn wish(engine: &Engine, ask: v1::AskRequest) -> Result<Wish, Refusal> {
    let v1::AskRequest { resources, count, priority, label, preferred_nodes, time_limit_ms, .. } = ask;
    at_most("the count", count, MAX_COUNT)?;
    at_most("the number of preferred nodes", preferred_nodes.len(), MAX_PREFERRED_NODES)?;
    at_most("the time limit in milliseconds", time_limit_ms.unwrap_or(0), MAX_DURATION)?;
    let longest = preferred_nodes.iter().chain(&label).map(String::len).max();
    at_most("the length of a label or a node's name", longest.unwrap_or(0), MAX_WORD_BYTES)?;
    if time_limit_ms == Some(0) {
        return Err(Refusal::invalid("a time limit of zero would kill every task at once: leave it out for no limit"));
    }
    let (mut size, [memory, vcores]) = sized(engine, &resources)?;
    (size.0[0], size.0[1]) = (memory.unwrap_or_else(|| usual_memory(&engine.ledger)), vcores.unwrap_or(1));
    let preferred_nodes = preferred_nodes.into_iter().map(NodeName::from).collect();
    Ok(Wish { size, count, priority, label, preferred_nodes, time_limit: time_limit_ms })
}

/// So that commands that name no size can use all of a machine's cores.
fn usual_memory(ledger: &Ledger) -> i64 {
    let sizes = ledger.nodes.values().filter(|node| node.takes_work()).map(|node| node.facts.size.0);
    let mut most = None;
    for share in sizes.map(|size| (size.memory() / size.vcores().max(1)).max(1)) {
        if share >= USUAL_MEMORY_MIB {
            return USUAL_MEMORY_MIB;
        }
        most = most.max(Some(share));
    }
    most.unwrap_or(USUAL_MEMORY_MIB)
}

/// The size, and its memory and its vcores if they are named.
fn sized(engine: &Engine, resources: &str) -> Result<(Size, [Option<i64>; 2]), Refusal> {
    at_most("the length of the resources", resources.len(), MAX_TEXT_BYTES)?;
    let types = &engine.scheduler.config().resource_types;
    let amounts: Amounts = resources.parse().map_err(Refusal::invalid)?;
    let size = types.resolve(&amounts).map_err(Refusal::invalid)?;
    let is_named = |index| amounts.0.iter().any(|(name, _)| types.index_of(name).is_ok_and(|named| named == index));
    Ok((Size(size), [0, 1].map(|index| is_named(index).then(|| size[index]))))
}

pub fn resize(
    engine: &Engine,
    app: AppId,
    container: Option<u32>,
    request: &v1::ResizeRequest,
) -> Result<ResizeWish, Refusal> {
    let (Size(size), [memory, vcores]) = sized(engine, &request.resources)?;
    if size.0[2..].iter().any(|&amount| amount != 0) || memory.or(vcores).is_none() {
        return Err(Refusal::invalid("a resize changes memory, vcores or both, and nothing else"));
    }
    if memory == Some(0) || vcores == Some(0) {
        return Err(Refusal::invalid("a running task cannot do with no memory or no vcores"));
    }
    if container.is_none() && request.version.is_some() {
        return Err(Refusal::invalid("a version is a container's, and this names a whole app"));
    }
    Ok(ResizeWish { app, container, memory, vcores, version: request.version })
}

pub fn command(command: Option<v1::Command>) -> Result<Arc<Command>, Refusal> {
    let v1::Command { arguments, environment, directory, warning_signal, or_scratch } = command.unwrap_or_default();
    let texts = || arguments.iter().chain(environment.keys()).chain(environment.values()).chain([&directory]);
    at_most("the command's size in bytes", texts().map(|text| text.len() + 1).sum(), MAX_COMMAND_BYTES)?;
    let signal = warning_signal.trim().to_ascii_uppercase();
    let signal = signal.strip_prefix("SIG").unwrap_or(&signal);
    let fault = if arguments.first().is_none_or(String::is_empty) {
        "the command names no program".into()
    } else if texts().any(|text| text.contains('\0')) {
        "the command holds a NUL, which no process can be given".into()
    } else if environment.keys().any(|name| name.is_empty() || name.contains('=')) {
        "a variable's name cannot be empty, or hold '='".into()
    } else if !directory.is_empty() && !directory.starts_with('/') {
        "the folder to run in must be an absolute path".into()
    } else if !signal.is_empty() && format!("SIG{signal}").parse::<Signal>().is_err() {
        format!("there is no signal {signal:.20}: give a name such as USR1")
    } else {
        return Ok(Arc::new(Command { arguments, environment, directory, warning_signal: signal.into(), or_scratch }));
    };
    Err(Refusal::Invalid(fault))
}

fn at_most<N: Ord + std::fmt::Display>(what: &str, found: N, most: N) -> Result<(), Refusal> {
    if found <= most { Ok(()) } else { Err(Refusal::Invalid(format!("{what} is {found}, and the limit is {most}"))) }
}
