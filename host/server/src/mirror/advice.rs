//! What a round decides that only the ResourceManager can do.

use std::sync::Arc;

use heddle_core::Decision as Decided;
use serde::{Deserialize, Serialize};

use crate::Decision;
use crate::engine::Engine;
use crate::ledger::{ContainerKey, Ledger, Misfit, NodeName};
use crate::policies::Cause;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Advice {
    /// Under lazy preemption, once its room is wanted.
    Kill {
        container: ContainerKey,
        cause: Arc<Cause>,
    },
    Unreserve(ContainerKey),
    Move {
        reservation: ContainerKey,
        to: NodeName,
    },
}

/// Returns the decision if the engine is to follow it as any host does.
#[inline]
pub(crate) fn intercept(engine: &mut Engine, decided: Decided) -> Option<Decided> {
    if engine.ledger.mirror.is_on() { advise(engine, decided) } else { Some(decided) }
}

fn advise(engine: &mut Engine, decided: Decided) -> Option<Decided> {
    let key = |id| engine.ids.key(id);
    let is_running = |id| key(id).and_then(|key| engine.ledger.container(key)).is_some_and(|it| it.is_running());
    let advice = match decided {
        Decided::Warn { container, .. } | Decided::Observe { container, .. } | Decided::Reprieve(container) => {
            return is_running(container).then_some(decided);
        }
        Decided::Kill { container, cause, .. } => Advice::Kill { container: key(container)?, cause: Cause::of(&cause) },
        Decided::Condemn(id) => {
            Advice::Kill { container: key(id)?, cause: Cause::of(engine.scheduler.cause_of_condemnation(id)?) }
        }
        Decided::Unreserve(reservation) => Advice::Unreserve(key(reservation)?),
        Decided::MoveReservation { reservation, to } => {
            Advice::Move { reservation: key(reservation)?, to: engine.ids.node_name(to).clone() }
        }
        _ => return None,
    };
    engine.decide(Decision::Advised(advice));
    None
}

pub(crate) fn note_advice(ledger: &mut Ledger, advice: &Advice) -> Misfit {
    if let Advice::Kill { container, cause } = advice {
        ledger.mirror.sentences.insert(*container, cause.clone());
    }
    Some(())
}
