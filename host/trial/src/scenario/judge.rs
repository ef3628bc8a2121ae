//! Holds expectations against what happened.

use heddle_core::Scheduler;

use super::Failure;
use super::expect::{Count, Expectation, Pattern};
use super::names::ANY;
use super::record::{Happening, Kind, seconds};
use crate::Sighting;

/// How many lines of events a failure shows.
const SHOWN: usize = 12;

pub(super) fn failures(
    expectations: &[Expectation],
    happenings: &[Happening],
    sightings: &[Sighting],
    scheduler: &Scheduler,
) -> Vec<Failure> {
    let of_kind = |kind| happenings.iter().filter(move |it| it.kind == kind);
    let first_start = |who: &str| of_kind(Kind::Start).position(|it| it.concerns(who));
    let failure =
        |expected: String, summary: String, kind| Failure { expected, actual: listed(summary, of_kind(kind)) };
    let judge = |expectation: &Expectation| match expectation {
        Expectation::Count(pattern, count) => {
            let found = happenings.iter().filter(|it| pattern.matches(it, scheduler)).count() as u64;
            let actual = Count(found..=found).to_string();
            (!count.0.contains(&found)).then(|| failure(format!("{pattern}, {count}"), actual, pattern.kind))
        }
        Expectation::First(who) => {
            let actual = of_kind(Kind::Start).next().map_or("nothing started".into(), |it| format!("{} did", it.name));
            (first_start(who) != Some(0)).then(|| failure(format!("{who} starts first"), actual, Kind::Start))
        }
        Expectation::Order(whos) => {
            let mut started: Vec<_> = whos.iter().map(|who| (first_start(who), who.as_str())).collect();
            let holds = started[0].0.is_some() && started.is_sorted_by(|one, next| one.0 < next.0);
            started.sort_by_key(|(place, _)| place.unwrap_or(usize::MAX));
            let told = |&(place, who): &(Option<_>, &str)| format!("{who}{}", place.map_or(" never", |_| ""));
            let actual = started.iter().map(told).collect::<Vec<_>>().join(", ");
            (!holds).then(|| failure(format!("starts in the order {}", whos.join(", ")), actual, Kind::Start))
        }
        Expectation::Never(misbehaviour) => sightings
            .iter()
            .find(|it| it.misbehaviour == *misbehaviour)
            .map(|it| Failure { expected: format!("never {misbehaviour}"), actual: vec![it.to_string()] }),
    };

    // These come first, since they tend to be the cause of the rest.
    let unforeseen = [Kind::Fault, Kind::Reject].into_iter().filter_map(|kind| {
        let is_foreseen = |it: &Happening| {
            expectations
                .iter()
                .any(|item| matches!(item, Expectation::Count(pattern, _) if pattern.matches(it, scheduler)))
        };
        let found: Vec<_> = of_kind(kind).filter(|it| !is_foreseen(it)).collect();
        let summary = Count(found.len() as u64..=found.len() as u64).to_string();
        let expected = format!("{} {ANY}, never", kind.name());
        (!found.is_empty()).then(|| Failure { expected, actual: listed(summary, found.into_iter()) })
    });
    unforeseen.chain(expectations.iter().filter_map(judge)).collect()
}

impl Pattern {
    fn matches(&self, it: &Happening, scheduler: &Scheduler) -> bool {
        let config = scheduler.config();
        let is_under = |name: &str| {
            let mut lineage = std::iter::successors(it.queue.map(|id| id.index()), |&at| config.queues[at].parent);
            config.find_queue(name).is_some_and(|top| lineage.any(|queue| queue == top))
        };
        it.kind == self.kind
            && it.concerns(&self.who)
            && self.reason.as_ref().is_none_or(|words| it.reason.as_ref().is_some_and(|reason| reason.contains(words)))
            && self
                .beneficiary
                .as_ref()
                .is_none_or(|app| it.beneficiary.as_ref().is_some_and(|it| app == ANY || app == it))
            && self.queue.as_deref().is_none_or(is_under)
            && (self.node.is_none() || self.node == it.node)
            && self.at.is_none_or(|at| it.time == at)
            && self.after.is_none_or(|after| it.time > after)
            && self.before.is_none_or(|before| it.time < before)
    }
}

impl Happening {
    fn concerns(&self, who: &str) -> bool {
        let group = who.strip_prefix(&self.name).and_then(|rest| rest.strip_prefix('/'));
        who == ANY || who == self.name || (group.is_some() && group == self.group.as_deref())
    }

    fn line(&self, times: usize) -> String {
        let part =
            |lead: &str, value: &Option<String>| value.as_ref().map_or(String::new(), |it| format!("{lead}{it}"));
        let times = if times > 1 { format!(" x{times}") } else { String::new() };
        let (group, node) = (part("/", &self.group), part(" on ", &self.node));
        let (beneficiary, reason) = (part(" for ", &self.beneficiary), part(": ", &self.reason));
        format!("{} {} {}{group}{times}{node}{beneficiary}{reason}", seconds(self.time), self.kind.name(), self.name)
    }
}

/// `summary`, then a line for each run of equal happenings.
fn listed<'a>(summary: String, happenings: impl Iterator<Item = &'a Happening>) -> Vec<String> {
    let happenings: Vec<_> = happenings.collect();
    let mut runs = happenings.chunk_by(|one, next| one == next);
    let mut lines = vec![summary];
    lines.extend(runs.by_ref().take(SHOWN).map(|run| run[0].line(run.len())));
    let rest: usize = runs.map(<[_]>::len).sum();
    lines.extend((rest > 0).then(|| format!("and {rest} more")));
    lines
}
