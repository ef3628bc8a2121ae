//! Writes down where a shadow disagrees with the live policies.

use heddle_core::{Choice, Frozen, Rehearsal, Reordering, Seated};
use heddle_sdk::Millis;

use super::{Hearing, path};
use crate::host::Handle;
use crate::ledger::AppName;
use crate::policies::tally::{Difference, Disagreement, RECENT_DISAGREEMENTS, Tally};
use crate::policies::{Change, FaultNote, Revision, UNREAD};
use crate::{Host, Input};

/// Of each kind in one round, so that none crowds the others out.
const LISTED: usize = RECENT_DISAGREEMENTS / 3;

/// `since` tells this time as a shadow from the revision's others.
pub(super) fn compare(mut hearing: Hearing, (revision, since): (u64, Millis), skipped: u64, handle: &Handle) {
    let (frozen, now) = (hearing.frozen.clone(), hearing.frozen.cluster().now());
    let outcome = hearing.rehearse().map_err(|error| error.to_string());
    let (outcome, mut tally) = match outcome {
        Ok(rehearsal) if rehearsal.faults.is_empty() => {
            let tally = count(&rehearsal);
            (Ok(abridged(rehearsal)), tally)
        }
        // A policy that gave no answer has spared nobody by choice.
        Ok(Rehearsal { faults, .. }) => (Ok(Rehearsal { faults, ..Rehearsal::default() }), Tally::default()),
        Err(problem) => (Err(problem), Tally::default()),
    };
    (tally.rounds, tally.rounds_skipped) = (1, skipped);
    let held = frozen.clone();
    // Waiting keeps the last hold on the frozen copy, which is slow to drop, off the scheduling thread.
    handle.call(move |host| {
        let is_same_trial = |it: &&Revision| it.tally.as_ref().is_some_and(|tally| tally.since == since);
        let Some(stored) = host.engine.ledger.policies.get(revision).filter(is_same_trial) else { return };
        let faults = match outcome {
            Ok(rehearsal) => {
                tally.recent = disagreements(host, &frozen, stored, &rehearsal).into();
                rehearsal.faults.into_iter().map(FaultNote::from).collect()
            }
            Err(message) => {
                let (policy, role, kind) = (stored.author.clone(), stored.roles.join(" and "), "not-loaded".into());
                vec![FaultNote { time: now, policy, role, kind, message, retired: false }]
            }
        };
        host.take(Input::Policy(Change::Compared { revision, tally: Box::new(tally), faults })).ok();
    });
    drop(held);
}

fn count(Rehearsal { agreed, would_kill, would_spare, lines, reordered, .. }: &Rehearsal) -> Tally {
    Tally {
        rounds_disagreed: u64::from(would_kill.len() + would_spare.len() + reordered.len() > 0),
        agreed: agreed.len() as u64,
        would_kill: would_kill.len() as u64,
        would_spare: would_spare.len() as u64,
        lines: *lines as u64,
        lines_reordered: reordered.len() as u64,
        ..Tally::default()
    }
}

fn abridged(mut rehearsal: Rehearsal) -> Rehearsal {
    rehearsal.agreed.clear();
    rehearsal.would_kill.truncate(LISTED);
    rehearsal.would_spare.truncate(LISTED);
    rehearsal.reordered.truncate(LISTED);
    rehearsal
}

fn disagreements(host: &Host, frozen: &Frozen, shadow: &Revision, rehearsal: &Rehearsal) -> Vec<Disagreement> {
    let (engine, time) = (&host.engine, frozen.cluster().now());
    let path = |queue| path(frozen, queue).to_owned();
    let choice = |kind, Choice { container, cause }: &Choice| {
        // One that has ended since is known only by its app.
        let key = engine.ids.key(container.id).filter(|key| key.app == container.app);
        let subject = key.map_or_else(|| AppName(container.app).to_string(), |key| key.to_string());
        let is_readable = |tenant: &String| engine.ledger.policies.is_owned_by(cause.policy.revision, tenant);
        let reason = if shadow.owner.as_ref().is_none_or(is_readable) { &cause.reason } else { UNREAD };
        Disagreement { kind, queue: path(container.queue), subject, reason: reason.into(), time, rounds: 1 }
    };
    let name = |seated| match seated {
        Seated::App(app) => AppName(app).to_string(),
        Seated::Queue(queue) => path(queue),
    };
    let reordering = |&Reordering { queue, place, live, rehearsed }: &Reordering| Disagreement {
        kind: Difference::Reorder,
        queue: path(queue),
        subject: name(rehearsed),
        reason: format!("it would be number {} in line, ahead of {}", place + 1, name(live)),
        time,
        rounds: 1,
    };
    let kills = rehearsal.would_kill.iter().map(|it| choice(Difference::Kill, it));
    let spares = rehearsal.would_spare.iter().map(|it| choice(Difference::Spare, it));
    rehearsal.reordered.iter().map(reordering).chain(spares).chain(kills).collect()
}
