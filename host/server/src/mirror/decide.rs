//! Taking an observation: first into the ledger, and from there into the scheduler.

use std::collections::HashSet;

use super::follow::Follower;
use super::{Observation, observation as seen};
use crate::engine::Engine;
use crate::ledger::{Ending, Stop};
use crate::{Decision, Input, Refusal};

pub(crate) fn decide(engine: &mut Engine, seen: &Observation, accept: impl FnOnce(&mut Engine)) -> Result<(), Refusal> {
    if !engine.ledger.mirror.is_on() {
        return Err(Refusal::Conflict("this host does not follow a ResourceManager".into()));
    }
    seen.update.check()?;
    let is_reshaped = seen.is_whole || seen.update.nodes.as_ref().is_some_and(|nodes| reshapes(engine, nodes));
    accept(engine);
    give_causes(engine);
    let Engine { ledger, scheduler, ids, .. } = engine;
    if is_reshaped || (Follower { ledger, scheduler, ids }).follow(&seen.update).is_none() {
        engine.rebuild(&Input::Rebuilt, |_| {})?;
    }
    engine.scheduler.rank_lines();
    // These only echo what the ResourceManager has done.
    engine.scheduler.take_decisions(&mut Vec::new());
    Ok(())
}

/// Whether these nodes need more of the scheduler than to add some, resize some and empty some.
fn reshapes(engine: &Engine, nodes: &[seen::Node]) -> bool {
    let labels: HashSet<_> = engine.scheduler.cluster().overview().partitions.into_iter().map(|it| it.name).collect();
    nodes.iter().any(|node| match engine.ledger.nodes.get(&node.name) {
        None => !labels.contains(&node.label),
        Some(known) => {
            let place = (&known.facts.rack, &known.facts.label, known.facts.exclusive);
            engine.ids.node(&node.name).is_none() || place != (&node.rack, &node.label, node.exclusive)
        }
    })
}

/// A kill is a policy's once the ResourceManager has made it.
fn give_causes(engine: &mut Engine) {
    let ledger = &engine.ledger;
    let was_preempted = |key| ledger.container(key)?.end.as_ref().filter(|(_, exit)| exit.ending == Ending::Preempted);
    let served = ledger.mirror.sentences.iter().filter(|(key, _)| was_preempted(**key).is_some());
    for (container, cause) in served.map(|(key, cause)| (*key, cause.clone())).collect::<Vec<_>>() {
        engine.decide(Decision::Stopped { container, why: Stop::Preempted(cause) });
    }
}
