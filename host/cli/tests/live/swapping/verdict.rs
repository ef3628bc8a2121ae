//! Reads a stopped host's journal, and checks each decision against the policies that were in force when it was made.

use std::path::Path;
use std::sync::Arc;

use heddle_lab::Catalog;
use heddle_sandbox::{Limits, Sandbox};
use heddle_server::ledger::{App, ContainerKey, Ledger, Stop, is_within};
use heddle_server::policies::{Cause, Change, Orderers, Revision};
use heddle_server::replay::Replay;
use heddle_server::{Decision, Entry, Input};

pub const SLOTS: u32 = 8;
pub const WAIT_MS: u64 = 100;

/// What the run has put to the test.
#[derive(Debug, Default)]
pub struct Seen {
    pub starts: u64,
    pub swaps: u64,
    pub swaps_during_a_warning: u64,
    pub grants: u64,
    /// Grants to an app that was submitted after one which still waited.
    pub overtakings: u64,
    /// Grants out of order, of room that was held.
    pub held: u64,
    pub kills: u64,
}

pub fn judge(home: &Path) -> Seen {
    let journal = heddle_server::home::journal_in(home);
    let (mut ledger, first) = journal.oldest().unwrap();
    let catalog = Arc::new(Catalog::new(Sandbox::new(Limits::default(), None).unwrap()));
    let (mut seen, mut replay) = (Seen::default(), Replay::new(ledger.clone(), catalog, home));
    let each = |entry: Entry| {
        replay.step(&entry).expect("the same input was decided differently");
        replay.engine().unwrap().scheduler.check_invariants().unwrap();
        seen.starts += u64::from(matches!(entry.input, Input::Started(_)));

        if matches!(entry.input, Input::Policy(Change::Swapped(_))) && !entry.refused {
            assert!(entry.by.is_some(), "an honest policy was rolled back: {entry:?}");
            let mut containers = ledger.live_apps().flat_map(|(_, app)| app.containers.values());
            seen.swaps_during_a_warning += u64::from(containers.any(|it| it.is_running() && it.warning.is_some()));
            seen.swaps += 1;
        }
        ledger.recall(&Entry { decisions: Vec::new(), ..entry.clone() })?;
        for decision in entry.decisions {
            match &decision {
                Decision::Granted { container, by, .. } => check_grant(&ledger, *container, by, &mut seen),
                Decision::Stopped { container, why: Stop::Preempted(cause) } => {
                    check_kill(&ledger, *container, cause, &mut seen)
                }
                _ => {}
            }
            ledger.recall(&Entry {
                time: entry.time,
                by: None,
                input: Input::Offer,
                decisions: vec![decision],
                refused: false,
            })?;
            assert!(
                ledger.nodes.values().all(|node| node.used.is_within(node.facts.size.0)),
                "a node is overcommitted"
            );
        }
        Some(())
    };
    journal.read_from(first, each).unwrap();
    seen
}

fn nearest<'a>(ledger: &'a Ledger, queue: &str, role: &str) -> Option<&'a Revision> {
    let fills = |revision: &&Revision| is_within(queue, &revision.queue) && revision.roles.iter().any(|it| it == role);
    ledger.policies.in_force().filter(fills).max_by_key(|revision| revision.queue.len())
}

/// All tasks are alike, so a leaf's next one goes to the first app in its line.
fn check_grant(ledger: &Ledger, container: ContainerKey, by: &Orderers, seen: &mut Seen) {
    let queue = &ledger.app(container.app).unwrap().queue;
    let waits = |app: &App| app.queue == *queue && app.requests.values().any(|request| request.wish.count > 0);
    let waiting: Vec<_> = ledger.live_apps().filter(|(_, app)| waits(app)).collect();
    let orderer = nearest(ledger, queue, "app-order").map(|revision| &revision.author);
    let first = match orderer.map(|author| author.name.as_str()) {
        Some("deadline") => waiting.iter().min_by_key(|(_, app)| app.submitted + app.submission.deadline.unwrap()),
        _ => waiting.first(),
    };
    // `least-waste` holds room for a queue below its guarantee, and that goes to its request whoever has come since.
    let holds_room = nearest(ledger, "root", "preemption").is_some_and(|it| it.author.name == "least-waste");
    let running: u32 = ledger.live_apps().filter(|(_, app)| app.queue == *queue).map(|(_, app)| app.live).sum();
    if first.unwrap().0 != container.app {
        assert!(holds_room && running < SLOTS / 2, "{container} passed {:?} under {orderer:?}", first.unwrap().0);
        seen.held += 1;
    }
    let stamped = by.authors(ledger).into_iter().next();
    assert_eq!(stamped.as_ref().filter(|author| author.revision.is_some()), orderer);
    seen.grants += 1;
    seen.overtakings += u64::from(waiting[0].0 != first.unwrap().0);
}

fn check_kill(ledger: &Ledger, container: ContainerKey, cause: &Cause, seen: &mut Seen) {
    let warning = ledger.container(container).unwrap().warning.as_ref().expect("it was killed without a warning");
    assert!(ledger.now >= warning.given + WAIT_MS, "{container} was killed too soon");
    let chooser = nearest(ledger, "root", "preemption").map(|revision| &revision.author);
    assert_eq!(Some(&cause.policy).filter(|author| author.revision.is_some()), chooser, "{container}");
    assert!(
        cause.policy.name != "guest" && nearest(ledger, "root", "protection").is_none(),
        "{container} was to be spared"
    );
    seen.kills += 1;
}
