//! What a policy's calls cost on a crowded cluster of a given size.

mod meter;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use heddle_config::SCHEDULER;
use heddle_core::{Fault, Role};
use heddle_lab::{CatalogError, SetupError};
use heddle_workload::{NodeGroup, Settings, Workload};

use crate::random::amounts;
use crate::scenario::moment::{FrozenApp, Group, Moment};
use crate::watch::Watch;
use crate::{Entrant, Lineup};
use meter::{Call, Metered};

const CONTAINERS_PER_NODE: u32 = 20;
/// Five rounds with Hadoop's timers.
const LENGTH: u64 = 12_000;

#[derive(Clone, Debug)]
pub struct Bench {
    pub nodes: u32,
    pub leaves: u32,
    pub apps: u32,
    pub containers: u32,
    /// For each role that was called.
    pub costs: Vec<Cost>,
    /// About the settings.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Cost {
    pub role: Role,
    pub calls: usize,
    /// The host's work for the policy's reads is included.
    pub median_time: Duration,
    /// Of the call that came closest to its limit.
    pub fuel: u64,
    pub fuel_limit: u64,
    pub memory_bytes: usize,
    pub fault: Option<Fault>,
}

#[derive(Debug, thiserror::Error)]
pub enum BenchError {
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error("the settings leave no room for the bench's cluster: {}", .0.cause)]
    Cluster(heddle_workload::Fault),
}

impl Bench {
    /// Runs `source` in place of the lineup's entrants, on `nodes` nodes. Half of the leaves hold the whole cluster,
    /// and the other half wait for their guarantees.
    pub fn run(source: &str, nodes: u32, lineup: &Lineup) -> Result<Self, BenchError> {
        let (calls, compiled) =
            (Arc::new(Mutex::new(Vec::new())), lineup.catalog.compile(source).map_err(SetupError::from)?);
        let (source, shared) = (source.to_owned(), calls.clone());
        let entrant = Entrant::new("root".into(), move |all| {
            let loaded = compiled.load(&all.with_prefix(&format!("{}.", compiled.identity().name)));
            let policy = loaded.map_err(|error| CatalogError::Refused(source.clone(), error))?;
            Ok(Box::new(Metered { policy, calls: shared.clone() }))
        });

        let parents = nodes.isqrt().div_ceil(2);
        let apps = (0..nodes).flat_map(|number| [borrower(number, parents), claimant(number, parents)]);
        let moment = Moment::new(apps.collect()).map_err(BenchError::Cluster)?;
        let workload = Workload {
            settings: settings(parents),
            until: Some(LENGTH),
            // One more container fits on each, so that orderings are asked too.
            nodes: vec![NodeGroup::new(nodes, amounts(2 * u64::from(CONTAINERS_PER_NODE + 1), 32, 0))],
            apps: moment.apps(),
            ..Workload::default()
        };
        let lineup = Lineup { entrants: vec![entrant], ..lineup.clone() };
        let (mut scheduler, warnings) = lineup.scheduler(&workload, "the bench", &[], None)?;
        moment.play(&workload, &mut scheduler, &mut None::<Watch>).map_err(BenchError::Cluster)?;

        let calls = calls.lock().unwrap_or_else(PoisonError::into_inner);
        let costs = Role::ALL.into_iter().filter_map(|role| cost(role, &calls)).collect();
        Ok(Self {
            nodes,
            leaves: 4 * parents,
            apps: 2 * nodes,
            containers: nodes * CONTAINERS_PER_NODE,
            costs,
            warnings,
        })
    }
}

fn cost(role: Role, calls: &[Call]) -> Option<Cost> {
    let mut calls: Vec<_> = calls.iter().filter(|call| call.role == role).collect();
    let fault = calls.iter().find_map(|call| call.fault.clone());
    calls.sort_by_key(|call| call.time);
    let closeness = |call: &Call| call.usage.fuel as f64 / call.usage.fuel_limit.max(1) as f64;
    let closest = calls.iter().max_by(|one, other| closeness(one).total_cmp(&closeness(other)))?.usage;
    Some(Cost {
        role,
        calls: calls.len(),
        median_time: calls[calls.len() / 2].time,
        fuel: closest.fuel,
        fuel_limit: closest.fuel_limit,
        memory_bytes: calls.iter().map(|call| call.usage.memory_bytes).max()?,
        fault,
    })
}

fn settings(parents: u32) -> Settings {
    let names: Vec<_> = (0..parents).map(|parent| format!("p{parent}")).collect();
    let mut settings = vec![("root.queues".to_owned(), names.join(","))];
    let everywhere =
        [("user-limit-factor", "100"), ("maximum-am-resource-percent", "1"), ("maximum-applications", "10000000")];
    settings.extend(everywhere.map(|(key, value)| (key.into(), value.into())));
    for parent in names {
        settings.push((format!("root.{parent}.queues"), "q0,q1,q2,q3".into()));
        let queues = ["", ".q0", ".q1", ".q2", ".q3"];
        settings.extend(queues.map(|leaf| (format!("root.{parent}{leaf}.capacity"), "1w".into())));
    }
    settings.into_iter().map(|(key, value)| (format!("{SCHEDULER}{key}"), value)).collect()
}

fn app(name: String, number: u32, parents: u32, first_leaf: u32) -> FrozenApp {
    FrozenApp {
        name,
        queue: Some(format!("root.p{}.q{}", number % parents, first_leaf + number / parents % 2).into()),
        user: Some(format!("u{}", number % 7).into()),
        deadline: number.is_multiple_of(3).then_some(3_600_000),
        ..FrozenApp::default()
    }
}

fn group(count: u32, gib: u64, minutes: u32) -> Group {
    Group {
        count: Some(count),
        resources: Some(amounts(gib, 1, 0).into()),
        age: u64::from(minutes) * 60_000,
        ..Group::default()
    }
}

fn borrower(number: u32, parents: u32) -> FrozenApp {
    let saving = Group { checkpoint_interval: Some(420_000), ..group(CONTAINERS_PER_NODE / 2, 2, 20 + number % 100) };
    let running = Some(vec![saving, group(CONTAINERS_PER_NODE / 2, 2, 1 + number % 30)]);
    FrozenApp { running, ..app(format!("borrower{number}"), number, parents, 0) }
}

/// It has waited long enough for a patient policy to act.
fn claimant(number: u32, parents: u32) -> FrozenApp {
    FrozenApp { waiting: vec![group(6, 2, 15)], ..app(format!("claimant{number}"), number, parents, 2) }
}
