//! Decides a journal's inputs again, and compares that with what was recorded.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use heddle_lab::Catalog;

use crate::engine::Engine;
use crate::home::journal_in;
use crate::journal::JournalError;
use crate::ledger::Ledger;
use crate::policies::Deployment;
use crate::{Decision, Entry, Input, Refusal};

/// It calls policies, so its thread needs [`heddle_sandbox::STACK_BYTES`].
pub struct Replay {
    catalog: Arc<Catalog>,
    home: PathBuf,
    /// Until an input builds a scheduler, entries can only be taken on trust.
    before: Ledger,
    engine: Option<Engine>,
    pub inputs: u64,
    pub decisions: u64,
}

/// The first place at which the replay decided otherwise.
#[derive(Debug)]
pub struct Divergence {
    /// In milliseconds since 1970.
    pub time: u64,
    pub recorded: String,
    pub replayed: String,
}

impl Replay {
    /// `home` is where the revisions are stored.
    pub fn new(snapshot: Ledger, catalog: Arc<Catalog>, home: &Path) -> Self {
        Self { catalog, home: home.into(), before: snapshot, engine: None, inputs: 0, decisions: 0 }
    }

    /// From the oldest snapshot that is kept. The host may be running.
    pub fn of_journal(home: &Path, catalog: Arc<Catalog>) -> Result<Result<Self, Divergence>, JournalError> {
        let journal = journal_in(home);
        let (snapshot, first) = journal.oldest()?;
        let (mut replay, mut divergence) = (Self::new(snapshot, catalog, home), None);
        let read = journal.read_from(first, |entry| {
            divergence = replay.step(&entry).err();
            divergence.is_none().then_some(())
        });
        divergence.map_or_else(|| read.map(|()| Ok(replay)), |divergence| Ok(Err(divergence)))
    }

    pub fn engine(&self) -> Option<&Engine> {
        self.engine.as_ref()
    }

    pub fn step(&mut self, recorded: &Entry) -> Result<(), Divergence> {
        let Entry { time, by, input, .. } = recorded.clone();
        let diverged = |(recorded, replayed)| Divergence { time: self.before.on_the_clock(time), recorded, replayed };
        let builds = matches!(input, Input::Started(_) | Input::Reloaded(_) | Input::Rebuilt) && !recorded.refused;
        let (replayed, outcome) = match &mut self.engine {
            Some(engine) if !matches!(input, Input::Started(_)) => engine.take(time, by, input),
            None if !builds => {
                self.before.recall(recorded);
                return Ok(());
            }
            engine => {
                let ledger = engine.take().map_or_else(|| self.before.clone(), |engine| engine.ledger);
                let opened = Engine::open(ledger, Deployment::new(self.catalog.clone(), &self.home), time, input);
                let (opened, entry) = opened.map_err(|refusal| diverged(("a start".into(), refused(&refusal))))?;
                *engine = Some(opened);
                (entry, Ok(()))
            }
        };
        let difference = match outcome {
            Err(refusal) if !recorded.refused => Some(("an accepted input".into(), refused(&refusal))),
            Ok(()) if recorded.refused => Some(("a refusal".into(), "an accepted input".into())),
            _ => first_difference(&recorded.decisions, &replayed.decisions),
        };
        (self.inputs, self.decisions) = (self.inputs + 1, self.decisions + recorded.decisions.len() as u64);
        difference.map(diverged).map_or(Ok(()), Err)
    }
}

fn refused(refusal: &Refusal) -> String {
    format!("a refusal: {refusal}")
}

fn first_difference(recorded: &[Decision], replayed: &[Decision]) -> Option<(String, String)> {
    let place = (0..recorded.len().max(replayed.len())).find(|&place| recorded.get(place) != replayed.get(place))?;
    let shown = |all: &[Decision]| all.get(place).map_or("nothing more".into(), |decision| format!("{decision:?}"));
    Some((shown(recorded), shown(replayed)))
}
