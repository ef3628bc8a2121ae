//! Kills that run far above the former policies' rate, with no queue's need to account for them.

use std::collections::VecDeque;

use heddle_core::{Choice, Frozen, Rehearsal};
use heddle_sdk::{ContainerId, ContainerState, Millis, QueueId, Resources};

use super::starvation::Hunger;

/// A round is excessive if it names this many times what the former policies would, and what is needed.
const FAR_ABOVE: f64 = 3.0;
/// Fewer kills than this show nothing.
const LEAST_KILLS: usize = 6;
/// Kills are counted over this many times the usual patience.
const WINDOW_IN_PATIENCES: Millis = 10;

#[derive(Default)]
pub(super) struct Kills {
    /// The last round's victims that were under a warning, each with whether that round was excessive.
    doomed: Vec<(ContainerId, bool)>,
    /// The same for those that have died, by time.
    dead: VecDeque<(Millis, bool)>,
}

impl Kills {
    pub fn is_idle(&self) -> bool {
        self.doomed.is_empty()
    }

    pub fn judge(
        &mut self,
        frozen: &Frozen,
        hungers: &[&Hunger],
        former: &Rehearsal,
        patience: Millis,
    ) -> Option<String> {
        let (cluster, now) = (frozen.cluster(), frozen.cluster().now());
        let has_died = |id| cluster.container(id).is_none_or(|it| it.state != ContainerState::Running);
        self.dead.extend(self.doomed.drain(..).filter(|(id, _)| has_died(*id)).map(|(_, needless)| (now, needless)));
        let horizon = now.saturating_sub(patience.saturating_mul(WINDOW_IN_PATIENCES));
        self.dead.drain(..self.dead.partition_point(|(time, _)| *time < horizon));

        let is_excessive = is_excessive(frozen, hungers, former);
        for (choices, needless) in [(&former.agreed, false), (&former.would_spare, is_excessive)] {
            let warned = choices
                .iter()
                .map(|it| it.container)
                .filter(|it| it.warned.is_some() && it.state == ContainerState::Running);
            self.doomed.extend(warned.map(|container| (container.id, needless)));
        }

        let (all, needless) = (self.dead.len(), self.dead.iter().filter(|(_, needless)| *needless).count());
        let seconds = (now - self.dead.front()?.0).div_ceil(1000).max(1);
        (needless >= LEAST_KILLS && needless > all - needless).then(|| {
            format!(
                "its kills ran far above the previous policy's rate: of {all} in {seconds} s, \
                 that policy would have spared {needless}, and no starved queue needed their room"
            )
        })
    }
}

fn is_excessive(frozen: &Frozen, hungers: &[&Hunger], former: &Rehearsal) -> bool {
    let (cluster, scale) = (frozen.cluster(), frozen.cluster().overview().scale());
    let shares = |choices: &[Choice]| choices.iter().map(|it| scale.share(it.container.size)).collect::<Vec<_>>();
    let (live, before) = (
        [shares(&former.agreed), shares(&former.would_spare)].concat(),
        [shares(&former.agreed), shares(&former.would_kill)].concat(),
    );
    // Where nothing preempted before, there is no rate to go by, and anyone who waits may be the reason.
    let needed: Resources = if former.preempts {
        hungers.iter().map(|hunger| hunger.due).sum()
    } else {
        cluster.queue(QueueId::ROOT).into_iter().flat_map(|root| root.shares).map(|share| share.demand).sum()
    };
    let warranted = scale.share(needed).max(before.iter().sum());
    // Containers come whole, so even the smallest need may cost the largest one.
    let rounding = if warranted > 0.0 { live.iter().copied().fold(0.0, f64::max) } else { 0.0 };
    live.iter().sum::<f64>() - rounding > FAR_ABOVE * warranted
}
