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
    /// Why an app was turned away, if one was.
    rejection: Option<String>,
}

impl Hunt {
    /// The report depends on the lineup and the fields here, and not on the number of threads.
    pub fn run(&self, lineup: &Lineup) -> Result<Report, HuntError> {
        self.run_watched(lineup, || {})
    }

    /// Calls `on_run` as each cluster has been played.
    pub fn run_watched(&self, lineup: &Lineup, on_run: impl Fn() + Sync) -> Result<Report, HuntError> {
        let cluster = |run: u32| random_cluster(u64::from(self.seed) * RUNS_PER_SEED + u64::from(run), self.features);
        let play_all_apps = |workload: &Workload| match play(workload, "a random cluster", lineup)? {
            Played { rejection: Some(reason), .. } => Err(HuntError::Rejected(reason)),
            played => Ok(played),
        };
        Self::search(self.runs, cluster, play_all_apps, lineup, on_run)
    }

    /// On the user's own workload, in place of random ones. `origin` names it in messages.
    pub fn on_workload(workload: &Workload, origin: &str, lineup: &Lineup) -> Result<Report, HuntError> {
        Self::search(1, |_| workload.clone(), |workload| play(workload, origin, lineup), lineup, || {})
    }

    fn search(
        count: u32,
        cluster: impl Fn(u32) -> Workload + Sync,
        play: impl Fn(&Workload) -> Result<Played, HuntError> + Sync,
        lineup: &Lineup,
        on_run: impl Fn() + Sync,
    ) -> Result<Report, HuntError> {
        // A wrong setting would fail every run alike.
        let warnings = play(&Workload { until: Some(0), ..cluster(0) })?.warnings;
        let played: Vec<_> = (0..count).into_par_iter().map(|run| play(&cluster(run))).inspect(|_| on_run()).collect();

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
                play(smaller).ok()?.sightings.into_iter().find(|it| it.misbehaviour == misbehaviour)
            };
            let (mut scenario, sighting) = shrink::shrink(cluster(run), sighting, count, shows);
            scenario.settings.extend(lineup.set.iter().cloned());
            scenario.description = Some(json!(sighting.to_string()));
            scenario.expect = Some(json!([{ "never": misbehaviour }]));
            Some(Finding { runs, scenario, sighting })
        };
        Ok(Report { findings: seen.into_par_iter().filter_map(boil_down).collect(), rates, warnings })
    }
}

fn play(workload: &Workload, origin: &str, lineup: &Lineup) -> Result<Played, HuntError> {
    let notes = Notes::default();
    let (mut scheduler, warnings) = lineup.scheduler(workload, origin, &[], Some(&notes))?;
    let mut watch = Watch::new(notes);
    let outcome = simulate(workload, &mut scheduler, Pace::SkipIdleTicks, &mut watch)?;
    let rejection = watch.rejection.take();
    let (sightings, rates) = watch.finish(&scheduler, outcome.ended_at);
    Ok(Played { sightings, rates, warnings, rejection })
}
