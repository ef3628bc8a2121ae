//! Fits the chosen victims into the round's cap.

use heddle_capacity::Draft;
use heddle_sdk::*;

/// Victims that are of use only together.
pub struct Clearing {
    pub victims: Vec<Container>,
    pub reason: String,
    pub beneficiary: Option<AppId>,
}

/// What naming a victim in this round does.
#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Kills,
    Warns,
    /// Its warning is running, and goes on whether it is named or not.
    Nothing,
}

/// The cap goes first to kills, and then to new warnings.
pub fn name_victims(draft: &mut Draft, clearings: &[Clearing]) {
    if clearings.is_empty() {
        return;
    }
    let (now, wait) = (draft.cluster.now(), draft.rules.wait_before_kill);
    for wanted in [Effect::Kills, Effect::Warns, Effect::Nothing] {
        for Clearing { victims, reason, beneficiary } in clearings {
            let all_due = victims.iter().all(|victim| victim.warned.is_some_and(|warned| warned + wait <= now));
            let effect = |victim: &Container| match victim.warned {
                None => Some(Effect::Warns),
                Some(warned) if now < warned + wait => Some(Effect::Nothing),
                // A victim runs on until the others are due, unless its warning would lapse.
                Some(warned) => (all_due || warned + 2 * wait <= now).then_some(Effect::Kills),
            };
            for victim in victims.iter().filter(|victim| effect(victim) == Some(wanted)) {
                if draft.scale.calculator.fits(victim.size, draft.budget) {
                    draft.budget -= victim.size;
                    draft.choose(victim);
                }
            }
            if let Some(eviction) = draft.explain(|| reason.clone()) {
                eviction.beneficiary = *beneficiary;
            }
        }
    }
}
