//! A small cluster, and what its author expects to happen on it. The format is in `docs/scenarios.md`.

mod expect;
mod file;
mod judge;
pub(crate) mod moment;
mod names;
mod record;

use std::path::{Path, PathBuf};

use heddle_lab::{Pace, PolicyChoice, simulate};
use heddle_workload::{Fault, Workload};
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::Lineup;
use crate::watch::{Notes, Watch};
use expect::Expectation;
use moment::Moment;
use record::Record;

pub struct Scenario {
    path: PathBuf,
    policies: Vec<PolicyChoice>,
    /// For a moment, its apps with a group of tasks for each group of containers.
    workload: Workload,
    moment: Option<Moment>,
    expectations: Vec<Expectation>,
}

#[derive(Debug, thiserror::Error)]
pub enum ScenarioError {
    #[error(transparent)]
    File(#[from] heddle_workload::Error),
    #[error("{}: {cause}", path.display())]
    Cluster { path: PathBuf, cause: Box<dyn std::error::Error + Send + Sync> },
    #[error("there are no scenarios in {}: a scenario is a .yaml, .yml or .json file", .0.display())]
    NoneFound(PathBuf),
}

#[derive(Clone, Debug)]
pub struct Verdict {
    /// Empty if the scenario passed.
    pub failures: Vec<Failure>,
    /// Why each app that still waited at the end did.
    pub waiting: Vec<String>,
    /// The policies' last lines, each with its time.
    pub log: Vec<String>,
    /// About the settings.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub expected: String,
    /// A summary, and then the events that bear on it.
    pub actual: Vec<String>,
}

impl Scenario {
    pub fn description(&self) -> Option<&str> {
        self.workload.description.as_ref()?.as_str()
    }

    /// In parallel.
    pub fn run_all(scenarios: &[Self], lineup: &Lineup) -> Vec<Result<Verdict, ScenarioError>> {
        scenarios.par_iter().map(|scenario| scenario.run(lineup)).collect()
    }

    pub fn run(&self, lineup: &Lineup) -> Result<Verdict, ScenarioError> {
        let unusable = |cause| ScenarioError::Cluster { path: self.path.clone(), cause };
        let notes = self.expectations.iter().any(Expectation::needs_watching).then(Notes::default);
        let origin = self.path.file_name().unwrap_or_default().to_string_lossy();
        let (mut scheduler, warnings) = lineup
            .scheduler(&self.workload, &origin, &self.policies, notes.as_ref())
            .map_err(|cause| unusable(cause.into()))?;

        let mut observers = (Record::new(self), notes.map(Watch::new));
        let ended_at = match &self.moment {
            Some(moment) => {
                moment.play(&self.workload, &mut scheduler, &mut observers).map_err(|it| self.invalid(it))?
            }
            None => {
                let outcome = simulate(&self.workload, &mut scheduler, Pace::SkipIdleTicks, &mut observers);
                outcome.map_err(|cause| unusable(cause.into()))?.ended_at
            }
        };
        let (record, watch) = observers;
        let sightings = watch.map_or(Vec::new(), |watch| watch.finish(&scheduler, ended_at).0);
        let history = record.finish(&scheduler, ended_at);
        names::check_in_cluster(&self.expectations, &scheduler).map_err(|fault| self.invalid(fault))?;
        let failures = judge::failures(&self.expectations, &history.happenings, &sightings, &scheduler);
        Ok(Verdict { failures, waiting: history.waiting, log: history.log, warnings })
    }

    /// What follows `APP/` in an expectation. `None` is the master.
    fn group_name(&self, app: usize, group: Option<u32>) -> String {
        let Some(group) = group else { return names::MASTER.into() };
        let given = self.moment.as_ref().and_then(|moment| moment.group_name(app, group as usize));
        given.map_or_else(|| group.to_string(), String::from)
    }

    fn invalid(&self, fault: Fault) -> ScenarioError {
        heddle_workload::Error::Invalid { path: self.path.clone(), fault }.into()
    }
}

fn fault(place: impl ToString, cause: impl ToString) -> Fault {
    Fault { place: Some(place.to_string()), cause: cause.to_string() }
}

/// `path` itself if it is a file, or else the scenarios at any depth under it, in order of name.
pub fn find_scenarios(path: &Path) -> Result<Vec<PathBuf>, ScenarioError> {
    let is_hidden = |entry: &walkdir::DirEntry| entry.file_name().to_string_lossy().starts_with('.');
    let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let mut found = Vec::new();
    for entry in entries.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry)) {
        let entry = entry.map_err(|error| heddle_workload::Error::Unreadable {
            path: error.path().unwrap_or(path).into(),
            cause: error.into_io_error().unwrap_or_else(|| std::io::Error::other("its links form a loop")),
        })?;
        let extension = entry.path().extension().unwrap_or_default().to_ascii_lowercase();
        let is_scenario = entry.depth() == 0 || ["yaml", "yml", "json"].iter().any(|known| extension == *known);
        if is_scenario && !entry.file_type().is_dir() {
            found.push(entry.into_path());
        }
    }
    if found.is_empty() { Err(ScenarioError::NoneFound(path.into())) } else { Ok(found) }
}
