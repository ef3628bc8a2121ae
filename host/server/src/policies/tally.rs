//! What is kept of a revision's conduct: its faults, and where it disagreed as a shadow.

use std::collections::VecDeque;

use heddle_core::{Fault, FaultRecord, Role};
use heddle_sdk::Millis;
use serde::{Deserialize, Serialize};

use super::Author;

const RECENT_FAULTS: usize = 10;
pub const RECENT_DISAGREEMENTS: usize = 50;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FaultNote {
    pub time: Millis,
    pub policy: Author,
    pub role: String,
    /// One of a few fixed names, such as `out-of-fuel`.
    pub kind: String,
    pub message: String,
    /// The scheduler has stopped asking it.
    pub retired: bool,
}

const OVER_QUOTA: &str = "over-quota";
const LATE: &str = "late";

impl From<FaultRecord> for FaultNote {
    fn from(FaultRecord { time, policy, role, fault, retired }: FaultRecord) -> Self {
        let kind = match fault {
            Fault::OutOfFuel => "out-of-fuel",
            Fault::OutOfMemory => "out-of-memory",
            Fault::Deadline => "deadline",
            Fault::TooManyReads => "too-many-reads",
            Fault::OverQuota => OVER_QUOTA,
            Fault::Trap(_) => "crash",
            Fault::Refused(_) => "refused",
        };
        let (role, message) = (role.name().into(), format!("{:.500}", fault.to_string()));
        Self { time, policy: Author::from(&*policy), role, kind: kind.into(), message, retired }
    }
}

impl FaultNote {
    /// A tenant's answer came after its round had ended.
    pub fn late(time: Millis, policy: Author, role: Role) -> Self {
        let message = "did not answer in time, so the cluster's victims stood".into();
        Self { time, policy, role: role.name().into(), kind: LATE.into(), message, retired: false }
    }

    /// Running out of quota passes by itself, and lateness may be the machine's.
    pub fn is_defect(&self) -> bool {
        self.kind != OVER_QUOTA && self.kind != LATE
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Faults {
    pub count: u64,
    /// Oldest first. Of those that are no defect, only the last.
    pub recent: VecDeque<FaultNote>,
}

impl Faults {
    pub fn note(&mut self, fault: &FaultNote) {
        self.count += 1;
        self.recent.retain(|earlier| earlier.is_defect() || fault.is_defect());
        self.recent.push_back(fault.clone());
        self.recent.drain(..self.recent.len().saturating_sub(RECENT_FAULTS));
    }
}

/// A container that is named in several rounds counts in each.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub since: Millis,
    pub rounds: u64,
    pub rounds_disagreed: u64,
    /// Those that came while it was still busy with an earlier one.
    pub rounds_skipped: u64,
    pub agreed: u64,
    pub would_kill: u64,
    pub would_spare: u64,
    pub lines: u64,
    pub lines_reordered: u64,
    /// Oldest first.
    pub recent: VecDeque<Disagreement>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Disagreement {
    pub kind: Difference,
    pub queue: String,
    /// The container, or the app or queue that the shadow would have served sooner.
    pub subject: String,
    /// Of the policy that chose the container, or else whom the subject would have passed.
    pub reason: String,
    /// When it was last seen, and in how many rounds.
    pub time: Millis,
    pub rounds: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Difference {
    Kill,
    Spare,
    Reorder,
}

impl Tally {
    pub fn add(&mut self, more: &Self) {
        self.rounds += more.rounds;
        self.rounds_disagreed += more.rounds_disagreed;
        self.rounds_skipped += more.rounds_skipped;
        self.agreed += more.agreed;
        self.would_kill += more.would_kill;
        self.would_spare += more.would_spare;
        self.lines += more.lines;
        self.lines_reordered += more.lines_reordered;
        for new in &more.recent {
            let same = self.recent.iter().position(|old| (old.kind, &old.subject) == (new.kind, &new.subject));
            let earlier = same.and_then(|place| self.recent.remove(place)).map_or(0, |old| old.rounds);
            self.recent.push_back(Disagreement { rounds: earlier + new.rounds, ..new.clone() });
        }
        self.recent.drain(..self.recent.len().saturating_sub(RECENT_DISAGREEMENTS));
    }
}
