//! Plays one workload under several contenders at once.

use std::num::NonZeroUsize;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use heddle_core::Scheduler;
use heddle_lab::{Catalog, Observer, Outcome, Pace, Setup, SetupError, Tally, WorkloadError};
use heddle_workload::Trace;

use crate::parting::{Trail, Transcript};
use crate::{Contender, Meter, Parting, Played, Sweep};

/// Sweeps multiply, and past this no table is readable.
pub const MAX_CONTENDERS: usize = 256;
/// As the main thread's, on which `simulate` runs policies.
const STACK_BYTES: usize = 8 << 20;

#[derive(Debug, thiserror::Error)]
pub enum RaceError {
    #[error("contender {0}: {1}")]
    Setup(String, Box<SetupError>),
    #[error("{0}: {1}")]
    Workload(String, Box<WorkloadError>),
    #[error("the sweep of {0:?} would change nothing: it is no key of Hadoop's, and no contender has that policy")]
    IdleSweep(String),
    #[error("there are more contenders than the limit of {MAX_CONTENDERS}")]
    TooMany,
    #[error("a thread could not be started: {0}")]
    Thread(#[from] std::io::Error),
}

pub struct Race<'a> {
    pub trace: &'a Trace,
    /// Names the trace in messages.
    pub origin: &'a str,
    /// What all contenders share.
    pub base: &'a Setup,
    pub catalog: &'a Catalog,
    /// How many simulations run at once.
    pub jobs: NonZeroUsize,
    pub keeps_timelines: bool,
}

impl Race<'_> {
    /// A contender's scheduler, and warnings about what it was given.
    pub fn scheduler(&self, contender: &Contender) -> Result<(Scheduler, Vec<String>), RaceError> {
        let build = || contender.setup(self.base, self.catalog)?.scheduler(self.trace, self.origin, self.catalog);
        build().map_err(|cause| RaceError::Setup(contender.name.clone(), Box::new(cause)))
    }

    /// Gives every contender each value of each sweep. A policy's setting is swept only where that policy is in use.
    pub fn sweep(&self, mut contenders: Vec<Contender>, sweeps: &[Sweep]) -> Result<Vec<Contender>, RaceError> {
        for sweep in sweeps {
            let (mut all, mut is_used) = (Vec::new(), false);
            for contender in contenders {
                let swept = contender.swept(sweep);
                let applies = self.reads(&swept[0], &sweep.key)?;
                all.extend(if applies { swept } else { vec![contender] });
                is_used |= applies;
                if all.len() > MAX_CONTENDERS {
                    return Err(RaceError::TooMany);
                }
            }
            contenders = is_used.then_some(all).ok_or_else(|| RaceError::IdleSweep(sweep.key.clone()))?;
        }
        if contenders.len() > MAX_CONTENDERS { Err(RaceError::TooMany) } else { Ok(contenders) }
    }

    fn reads(&self, contender: &Contender, key: &str) -> Result<bool, RaceError> {
        let mut alone = heddle_lab::files::properties();
        alone.set(key, "", "sweep");
        let is_under = |name: &str| key.strip_prefix(name).is_some_and(|rest| rest.starts_with('.'));
        Ok(alone.unclaimed("sweep").is_empty()
            || self.scheduler(contender)?.0.policies().any(|policy| is_under(&policy.identity().name)))
    }

    /// `watcher` makes one more observer for each run, such as a progress bar.
    pub fn run<O: Observer>(
        &self,
        contenders: &[Contender],
        watcher: impl Fn() -> O + Sync,
    ) -> Result<Vec<Played>, RaceError> {
        let results = self.in_parallel(contenders, |contender| {
            let (mut scheduler, _) = self.scheduler(contender)?;
            let meter = Meter::new(&scheduler, self.keeps_timelines);
            let mut observers = ((Tally::default(), meter), (Trail::default(), watcher()));
            let outcome = self.play(&mut scheduler, &mut observers)?;
            let ((tally, meter), (trail, _)) = observers;
            let summary = tally.finish(&outcome, &self.trace.workload, &scheduler);
            let usage = meter.finish(outcome.ended_at, &scheduler);
            Ok((Played { name: contender.name.clone(), summary, usage, parting: None }, trail))
        })?;
        let (runs, trails): (Vec<_>, Vec<_>) = results.into_iter().unzip();
        let partings = self.find_partings(contenders, &trails)?;
        Ok(runs.into_iter().zip(partings).map(|(run, parting)| Played { parting, ..run }).collect())
    }

    fn find_partings(&self, contenders: &[Contender], trails: &[Trail]) -> Result<Vec<Option<Parting>>, RaceError> {
        let stretches: Vec<_> = trails.iter().map(|trail| trail.first_different_stretch(&trails[0])).collect();
        // The first is replayed once, for all the others.
        let wanted = |index: usize| if index == 0 { &stretches[..] } else { &stretches[index..=index] };
        let transcripts = self.in_parallel(&Vec::from_iter(0..contenders.len()), |&index| {
            let mut transcript = Transcript::of_stretches(wanted(index).iter().flatten().copied());
            if !transcript.has_seen_enough() {
                self.play(&mut self.scheduler(&contenders[index])?.0, &mut transcript)?;
            }
            Ok(transcript)
        })?;
        let parting =
            |(transcript, stretch): (&Transcript, Option<usize>)| transcript.parting_from(&transcripts[0], stretch?);
        Ok(transcripts.iter().zip(stretches).map(parting).collect())
    }

    fn play(&self, scheduler: &mut Scheduler, observer: &mut impl Observer) -> Result<Outcome, RaceError> {
        heddle_lab::simulate(&self.trace.workload, scheduler, Pace::SkipIdleTicks, observer)
            .map_err(|cause| RaceError::Workload(self.origin.into(), Box::new(cause)))
    }

    /// Not on rayon's pool: wasmtime compiles there while the catalog is locked, and a stolen run would wait for that lock.
    fn in_parallel<T: Sync, R: Send + Sync>(
        &self,
        items: &[T],
        each: impl Fn(&T) -> Result<R, RaceError> + Sync,
    ) -> Result<Vec<R>, RaceError> {
        let (next, results) = (AtomicUsize::new(0), Vec::from_iter(items.iter().map(|_| OnceLock::new())));
        let work = || {
            let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            indexes
                .take_while(|&index| index < items.len())
                .for_each(|index| _ = results[index].set(each(&items[index])));
        };
        std::thread::scope(|scope| {
            let spawn = |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).map(drop);
            (0..self.jobs.get().min(items.len())).try_for_each(spawn)
        })?;
        results.into_iter().filter_map(OnceLock::into_inner).collect()
    }
}
