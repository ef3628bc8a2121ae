//! An expectation about something that does not exist could pass without meaning anything, so it is refused.

use heddle_core::Scheduler;
use heddle_workload::Fault;

use super::expect::{Expectation, Pattern};
use super::record::Kind;
use super::{Scenario, fault};

pub(super) const ANY: &str = "any";
pub(super) const MASTER: &str = "master";

pub(super) fn find(noun: &str, name: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> Result<(), String> {
    let likeness = |other: &str| strsim::normalized_damerau_levenshtein(name, other);
    match known.into_iter().max_by(|one, other| likeness(one.as_ref()).total_cmp(&likeness(other.as_ref()))) {
        Some(nearest) if nearest.as_ref() == name => Ok(()),
        Some(nearest) => Err(format!("there is no {noun} {name:?}: the nearest is {:?}", nearest.as_ref())),
        None => Err(format!("there is no {noun} {name:?}")),
    }
}

fn each(expectations: &[Expectation], check: impl Fn(&Expectation) -> Result<(), String>) -> Result<(), Fault> {
    let placed = |(index, item)| check(item).map_err(|cause| fault(format_args!("expect[{index}]"), cause));
    expectations.iter().enumerate().try_for_each(placed)
}

pub(super) fn check_in_file(scenario: &Scenario) -> Result<(), Fault> {
    if scenario.expectations.is_empty() {
        return Err(fault("expect", "the scenario expects nothing: add an item such as {kill: APP, count: 2}"));
    }
    let apps = &scenario.workload.apps;
    if let Some(index) = apps.iter().position(|app| app.name == ANY) {
        return Err(fault(format_args!("apps[{index}]"), "`any` stands for every app: give this one another name"));
    }
    let whole_apps = || apps.iter().map(|app| app.name.clone()).chain([ANY.into()]);
    let groups = || {
        apps.iter().enumerate().flat_map(|(index, app)| {
            let groups = (0..app.tasks.len() as u32).map(Some).chain(app.master.is_some().then_some(None));
            groups.map(move |group| format!("{}/{}", app.name, scenario.group_name(index, group)))
        })
    };
    let app = |name: &str| find("app", name, whole_apps());
    let who = |name: &str| find("app or group", name, whole_apps().chain(groups()));
    let check_pattern = |pattern: &Pattern| {
        match pattern.kind {
            Kind::Fault => {}
            Kind::Finish if scenario.moment.is_some() => return Err("nothing finishes in a moment".into()),
            Kind::Reserve | Kind::Finish | Kind::Reject => app(&pattern.who)?,
            Kind::Kill | Kind::Warn | Kind::Start | Kind::Running => who(&pattern.who)?,
        }
        let nodes = || (1..=scenario.workload.node_count()).map(|number| format!("n{number}"));
        pattern.node.iter().try_for_each(|node| find("node", node, nodes()))?;
        pattern.beneficiary.iter().try_for_each(|name| app(name))
    };
    each(&scenario.expectations, |expectation| match expectation {
        Expectation::Count(pattern, _) => check_pattern(pattern),
        Expectation::First(name) => who(name),
        Expectation::Order(names) => names.iter().try_for_each(|name| who(name)),
        Expectation::Never(_) => Ok(()),
    })
}

/// After the run, since queues may be created on the way.
pub(super) fn check_in_cluster(expectations: &[Expectation], scheduler: &Scheduler) -> Result<(), Fault> {
    let config = scheduler.config();
    each(expectations, |expectation| {
        let Expectation::Count(pattern, _) = expectation else { return Ok(()) };
        if let Some(queue) = pattern.queue.as_deref().filter(|queue| config.find_queue(queue).is_none()) {
            return find("one queue", queue, config.queues.iter().map(|queue| &queue.path));
        }
        let policies = scheduler.policies().map(|policy| policy.identity().name.as_str()).chain([ANY]);
        if pattern.kind == Kind::Fault { find("policy in use", &pattern.who, policies) } else { Ok(()) }
    })
}
