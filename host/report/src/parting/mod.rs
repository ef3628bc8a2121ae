//! The first decision at which two runs differ.
//!
//! No run keeps its decisions. Each leaves a [`Trail`]: a hash for every stretch of them. Two runs whose trails differ are
//! played again as far as the first stretch that does, and a [`Transcript`] keeps only that stretch.

mod decision;

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use heddle_lab::{Event, Observer, Scene};
use rustc_hash::FxHasher;
use serde::Serialize;

use crate::words::duration;
use decision::{Decision, InOrder, describe};

/// Decisions to a hash. A billion of them leave a trail of 16 MB.
const STRETCH: usize = 512;

#[derive(Clone, Debug, Serialize)]
pub struct Parting {
    /// How many decisions the two runs shared before it.
    pub shared_decisions: u64,
    pub at_seconds: f64,
    /// What the first contender did next, and what this one did.
    pub first: String,
    pub this: String,
}

#[derive(Default)]
pub(crate) struct Trail {
    order: InOrder<()>,
    hashes: Hashes,
}

#[derive(Default)]
struct Hashes {
    decisions: usize,
    by_stretch: Vec<FxHasher>,
}

impl Hashes {
    #[inline]
    fn add(&mut self, decision: Decision) {
        let stretch = self.decisions / STRETCH;
        self.by_stretch.resize_with(stretch + 1, FxHasher::default);
        decision.hash(&mut self.by_stretch[stretch]);
        self.decisions += 1;
    }
}

impl Trail {
    pub fn first_different_stretch(&self, other: &Self) -> Option<usize> {
        let hash = |trail: &Self, stretch: usize| trail.hashes.by_stretch.get(stretch).map(Hasher::finish);
        let stretches = self.hashes.by_stretch.len().max(other.hashes.by_stretch.len());
        (0..stretches).find(|&stretch| hash(self, stretch) != hash(other, stretch))
    }
}

impl Observer for Trail {
    #[inline]
    fn event(&mut self, event: &Event, scene: &Scene) {
        if let Some(decision) = Decision::of(event, scene) {
            self.order.push(decision, (), |decision, ()| self.hashes.add(decision));
        }
    }

    fn tick(&mut self, _: &Scene) {
        self.order.flush(|decision, ()| self.hashes.add(decision));
    }
}

/// Some stretches of a run's decisions, each with its words.
pub(crate) struct Transcript {
    order: InOrder<String>,
    kept: Kept,
}

struct Kept {
    decisions: usize,
    stretches: BTreeMap<usize, Vec<(Decision, String)>>,
}

impl Kept {
    fn add(&mut self, decision: Decision, words: String) {
        if let Some(stretch) = self.stretches.get_mut(&(self.decisions / STRETCH)) {
            stretch.push((decision, words));
        }
        self.decisions += 1;
    }
}

impl Transcript {
    pub fn of_stretches(stretches: impl IntoIterator<Item = usize>) -> Self {
        let stretches = stretches.into_iter().map(|stretch| (stretch, Vec::new())).collect();
        Self { order: InOrder::default(), kept: Kept { decisions: 0, stretches } }
    }

    /// `None` if the replays agree after all, as they can when a policy ran out of real time in one of the runs.
    pub fn parting_from(&self, first: &Self, stretch: usize) -> Option<Parting> {
        let [first, this] = [first, self].map(|transcript| &transcript.kept.stretches[&stretch]);
        let shared = first.iter().zip(this).take_while(|(first, this)| first.0 == this.0).count();
        let [first, this] = [first.get(shared), this.get(shared)];
        let at = first.iter().chain(&this).map(|(decision, _)| decision.at).min()?;
        let words = |next: Option<&(Decision, String)>| match next {
            None => "decided nothing more".into(),
            Some((decision, words)) if decision.at == at => words.clone(),
            Some((decision, words)) => {
                format!("decided nothing until {} later, then {words}", duration((decision.at - at) as f64 / 1000.0))
            }
        };
        let shared_decisions = (stretch * STRETCH + shared) as u64;
        Some(Parting { shared_decisions, at_seconds: at as f64 / 1000.0, first: words(first), this: words(this) })
    }
}

impl Observer for Transcript {
    fn event(&mut self, event: &Event, scene: &Scene) {
        let Some(decision) = Decision::of(event, scene) else { return };
        // A victim's place is not known until its round is over.
        let stretch = (self.kept.decisions + self.order.victims.len()) / STRETCH;
        let may_be_kept = decision.victim().is_some() || self.kept.stretches.contains_key(&stretch);
        let words = if may_be_kept { describe(event, scene.app_name(decision.app), scene) } else { String::new() };
        self.order.push(decision, words, |decision, words| self.kept.add(decision, words));
    }

    fn tick(&mut self, _: &Scene) {
        self.order.flush(|decision, words| self.kept.add(decision, words));
    }

    fn has_seen_enough(&self) -> bool {
        self.kept.stretches.last_key_value().is_none_or(|(last, _)| self.kept.decisions / STRETCH > *last)
    }
}
