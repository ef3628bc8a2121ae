//! Getting a swap ready on another thread, so that scheduling pauses only for the switch.

use heddle_core::{Frozen, Role, Swap};

use super::loader::Loader;
use super::promotions::{Delta, Step};
use super::{Change, RevisionName};
use crate::engine::Engine;
use crate::host::Handle;
use crate::{Host, Input, Refusal};

pub struct Preparation {
    pub delta: Delta,
    stage: Stage,
}

enum Stage {
    /// With a copy of the state, if there are apps to put in a new order.
    Begun(Option<Box<Frozen>>),
    Ready(Result<Swap, Refusal>),
}

impl Preparation {
    pub fn new(engine: &Engine, step: &Step) -> Self {
        let (registry, delta) = (&engine.ledger.policies, engine.ledger.policies.delta(step));
        let mut swapped = delta.remove.iter().copied().chain(delta.add.iter().map(|revision| revision.number));
        let reorders = swapped.any(|number| registry.get(number).is_some_and(|it| it.fills(Role::AppOrder)));
        Self { stage: Stage::Begun(reorders.then(|| Box::new(engine.scheduler.freeze()))), delta }
    }

    /// Does whatever no other thread has done.
    pub fn finish(self, loader: &Loader) -> Result<Swap, Refusal> {
        match self.stage {
            Stage::Begun(Some(frozen)) => {
                let swap = load(loader, &self.delta)?;
                let keys = loader.apart().planner().prepare(&frozen, &self.delta.remove, &self.delta.add);
                Ok(swap.with_keys(keys.map_err(|error| Refusal::Conflict(error.to_string()))?))
            }
            Stage::Begun(None) => load(loader, &self.delta),
            Stage::Ready(swap) => swap,
        }
    }
}

/// Starts the instances that the scheduler itself will hold.
pub fn load(loader: &Loader, delta: &Delta) -> Result<Swap, Refusal> {
    let start = |revision: &heddle_core::Revision| {
        let unloadable = |cause| Refusal::Conflict(format!("{} does not load: {cause}", RevisionName(revision.number)));
        let policy = loader.revision(revision.number).map_err(unloadable)?;
        if policy.fills(Role::Preemption) {
            // It may turn rounds on, and the scheduler must then find its stand-in compiled.
            loader.built_in("capacity", &[]).map_err(unloadable)?;
        }
        Ok((revision.clone(), policy))
    };
    Ok(Swap::new(delta.remove.clone(), delta.add.iter().map(start).collect::<Result<_, Refusal>>()?))
}

/// Blocks until the step that `choose` picks has been taken, and returns its revision and what it changed.
/// `by` is `None` for the host.
pub fn carry_out(
    handle: &Handle,
    by: Option<String>,
    choose: impl FnOnce(&Host) -> Result<Step, Refusal> + Send + 'static,
) -> Result<(u64, Delta), Refusal> {
    let take = move |host: &mut Host, change| match &by {
        Some(user) => host.request(user, Input::Policy(change)),
        None => host.take(Input::Policy(change)),
    };
    let stopping = || Refusal::Unavailable("the host is stopping".into());

    let first = take.clone();
    let begin = move |host: &mut Host| {
        let step = choose(host)?;
        first(host, Change::Preparing(step.clone()))?;
        let deployment = &mut host.engine.policies;
        let left = deployment.preparing.get_mut(&step.revision()).expect("it has just begun");
        let work =
            Preparation { delta: left.delta.clone(), stage: std::mem::replace(&mut left.stage, Stage::Begun(None)) };
        Ok::<_, Refusal>((step, work, deployment.loader.clone()))
    };
    let (step, work, loader) = handle.call(begin).ok_or_else(stopping)??;
    let ready = Preparation { delta: work.delta.clone(), stage: Stage::Ready(work.finish(&loader)) };

    let switch = move |host: &mut Host| {
        let (number, delta) = (step.revision(), host.engine.ledger.policies.delta(&step));
        // If the scheduler has been built afresh meanwhile, what is ready was made for the old one.
        host.engine.policies.preparing.entry(number).and_modify(|preparation| *preparation = ready);
        let taken = take(host, Change::Swapped(step));
        (
            taken.map(|_| (number, delta)),
            host.engine.policies.discarded.take(),
            host.engine.policies.preparing.remove(&number),
        )
    };
    handle.call(switch).ok_or_else(stopping)?.0
}
