//! Plays random clusters, and boils each kind of misbehaviour down to one small scenario.

mod shrink;

use std::collections::BTreeMap;

use heddle_lab::{Pace, SetupError, WorkloadError, simulate};
use heddle_workload::Workload;
use rayon::prelude::*;
use serde_json::json;

use crate::watch::{Notes, Watch};
use crate::{Features, Lineup, Misbehaviour, Rates, Sighting, random_cluster};

/// Keeps the clusters of one seed apart from those of the next.
const RUNS_PER_SEED: u64 = 1 << 32;

#[derive(Clone, Copy, Debug)]
pub struct Hunt {
    pub seed: u32,
    pub runs: u32,
    pub features: Features,
}

#[derive(Clone, Debug)]
pub struct Report {
    /// One for each kind of misbehaviour that was seen.
    pub findings: Vec<Finding>,
    pub rates: Rates,
    /// About the settings.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Finding {
    /// In how many of the runs.
    pub runs: usize,
    /// A small workload that expects the misbehaviour never to happen, and what happens on it.
    pub scenario: Workload,
    pub sighting: Sighting,
}

#[derive(Debug, thiserror::Error)]
pub enum HuntError {
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error(transparent)]
    Workload(#[from] WorkloadError),
    #[error("the settings leave a random cluster unable to run its apps: {0}")]
    Rejected(String),
}

struct Played {
    sightings: Vec<Sighting>,
    rates: Rates,
    warnings: Vec<String>,
}

impl Hunt {
    /// The report depends on the lineup and the fields here, and not on the number of threads.
    pub fn run(&self, lineup: &Lineup) -> Result<Report, HuntError> {
        let cluster = |run: u32| random_cluster(u64::from(self.seed) * RUNS_PER_SEED + u64::from(run), self.features);
        // A wrong setting would fail every run alike.
        let warnings = play(&Workload { until: Some(0), ..cluster(0) }, lineup)?.warnings;
        let played: Vec<_> = (0..self.runs).into_par_iter().map(|run| play(&cluster(run), lineup)).collect();

        let (mut rates, mut seen) = (Rates::default(), BTreeMap::<Misbehaviour, Vec<_>>::new());
        for (run, played) in (0..).zip(played) {
            let played = played?;
            rates += played.rates;
            played.sightings.into_iter().for_each(|it| seen.entry(it.misbehaviour).or_default().push((run, it)));
        }
        let boil_down = |(misbehaviour, cases): (Misbehaviour, Vec<(u32, Sighting)>)| {
            let runs = cases.len();
            // The one that shows soonest is the cheapest to play again and again.
            let (run, sighting) = cases.into_iter().min_by_key(|(_, sighting)| sighting.time)?;
            let shows = |smaller: &Workload| {
                play(smaller, lineup).ok()?.sightings.into_iter().find(|it| it.misbehaviour == misbehaviour)
            };
            let (mut scenario, sighting) = shrink::shrink(cluster(run), sighting, self.runs, shows);
            scenario.settings.extend(lineup.set.iter().cloned());
            scenario.description = Some(json!(sighting.to_string()));
            scenario.expect = Some(json!([{ "never": misbehaviour }]));
            Some(Finding { runs, scenario, sighting })
        };
        Ok(Report { findings: seen.into_par_iter().filter_map(boil_down).collect(), rates, warnings })
    }
}

fn play(workload: &Workload, lineup: &Lineup) -> Result<Played, HuntError> {
    let notes = Notes::default();
    let (mut scheduler, warnings) = lineup.scheduler(workload, "a random cluster", &[], Some(&notes))?;
    let mut watch = Watch::new(notes);
    let outcome = simulate(workload, &mut scheduler, Pace::SkipIdleTicks, &mut watch)?;
    if let Some(reason) = watch.rejection.take() {
        return Err(HuntError::Rejected(reason));
    }
    let (sightings, rates) = watch.finish(&scheduler, outcome.ended_at);
    Ok(Played { sightings, rates, warnings })
}
