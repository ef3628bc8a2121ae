//! What a reader must know to judge a comparison fairly.

use anyhow::Result;
use heddle_lab::files;
use heddle_report::{Contender, Played, Race};
use heddle_workload::Trace;
use indexmap::{IndexMap, IndexSet};

use crate::provenance::{self, Homeless};
use crate::report;
use crate::text::count;

/// Gathering them sets up every contender, so that a mistake in the last is found before the first is run.
pub struct Cautions(Vec<Checked>);

struct Checked {
    name: String,
    warnings: Vec<String>,
    provenance: Vec<String>,
    homeless: Homeless,
    preempts: bool,
    /// Its config alone would leave preemption off.
    policy_turns_it_on: bool,
}

impl Cautions {
    pub fn gather(race: &Race, contenders: &[Contender]) -> Result<Self> {
        let check = |contender: &Contender| {
            let (scheduler, warnings) = race.scheduler(contender)?;
            let mut provenance = Vec::from_iter(overruled_config(race, contender));
            provenance.extend(provenance::describe(race.trace, &contender.setup(race.base, race.catalog)?)?);
            let preempts = scheduler.round_interval().is_some();
            Ok(Checked {
                name: contender.name.clone(),
                warnings,
                provenance,
                homeless: Homeless::find(race.trace, scheduler.config()),
                preempts,
                policy_turns_it_on: preempts && !scheduler.config().preemption.enabled,
            })
        };
        contenders.iter().map(check).collect::<Result<_>>().map(Self)
    }

    pub fn warnings(&self) -> Vec<String> {
        self.said_once(self.0.iter().map(|checked| checked.warnings.clone()))
    }

    pub fn notes(&self, trace: &Trace, runs: &[Played]) -> Vec<String> {
        let mut notes = Vec::from_iter(self.uneven_preemption());
        if runs.iter().any(|run| run.summary.total.apps != runs[0].summary.total.apps) {
            notes.push(
                "The runs accepted different numbers of apps, so their waits are not those of the same work.".into(),
            );
        }
        let outcome = |(checked, run): (&Checked, &Played)| {
            let mut lines = report::mishaps(&run.summary, trace);
            lines.extend(checked.homeless.advice(&run.summary));
            lines
        };
        notes.extend(self.said_once(self.0.iter().zip(runs).map(outcome)));
        notes.extend(self.said_once(self.0.iter().map(|checked| checked.provenance.clone())));
        notes
    }

    fn uneven_preemption(&self) -> Option<String> {
        let names = |is: fn(&Checked) -> bool| {
            let names: Vec<_> =
                self.0.iter().filter(|checked| is(checked)).map(|checked| checked.name.as_str()).collect();
            Some(names.join(" and ")).filter(|names| !names.is_empty())
        };
        let (on, off) = (names(|checked| checked.policy_turns_it_on)?, names(|checked| !checked.preempts)?);
        Some(format!(
            "Preemption is off in {off}, but naming a preemption policy turns it on in {on}. For Hadoop's preemption in all \
             the others, add --policy capacity."
        ))
    }

    /// Each line once, after the names of the contenders that it is true of, unless it is true of all.
    fn said_once(&self, lines_of_each: impl Iterator<Item = Vec<String>>) -> Vec<String> {
        let mut speakers: IndexMap<String, IndexSet<usize>> = IndexMap::new();
        for (index, lines) in lines_of_each.enumerate() {
            lines.into_iter().for_each(|line| _ = speakers.entry(line).or_default().insert(index));
        }
        let attribute = |(line, who): (String, IndexSet<usize>)| {
            let names: Vec<_> = who.iter().map(|&index| self.0[index].name.as_str()).collect();
            if names.len() == self.0.len() { line } else { format!("In {}: {line}", names.join(" and ")) }
        };
        speakers.into_iter().map(attribute).collect()
    }
}

/// A contender's config is beaten by the workload's settings, as `--conf` is, which can leave nothing to compare.
fn overruled_config(race: &Race, contender: &Contender) -> Option<String> {
    let mut own = files::properties();
    contender.changes.conf.iter().try_for_each(|path| files::load(&mut own, path)).ok()?;
    let in_force = |key: &String| {
        let set = race.base.set.iter().rfind(|(other, _)| other == key).map(|(_, value)| value);
        set.or(race.trace.workload.settings.get(key))
    };
    let mut overruled = own.with_prefix("");
    overruled.retain(|(key, value)| in_force(key).is_some_and(|winner| winner != value));
    let (example, keys) = (&overruled.first()?.0, count(overruled.len(), "key"));
    Some(format!("The workload's settings or --set overrule {keys} of the config, such as {example}."))
}
