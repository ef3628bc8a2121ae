use std::time::{Instant, SystemTime, UNIX_EPOCH};

use heddle_sdk::Millis;

use crate::ledger::Ledger;

/// Time since the cluster's founding. It follows the wall clock forward, and goes on at its own pace if that is set back.
pub struct Clock {
    founded: u64,
    /// A reading, and when it was taken. `None` for the moment while someone else sets the time.
    last: (Millis, Option<Instant>),
}

pub fn wall_clock() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}

impl Clock {
    pub fn new(ledger: &Ledger) -> Self {
        Self { founded: ledger.founded, last: (ledger.now, Some(Instant::now())) }
    }

    /// From now on the time is what it was last set to.
    pub fn set(&mut self, now: Millis) {
        self.last = (now, None);
    }

    pub fn now(&mut self) -> Millis {
        let (last, Some(read_at)) = self.last else { return self.last.0 };
        let (paced, wall) = (last + read_at.elapsed().as_millis() as u64, wall_clock().saturating_sub(self.founded));
        if wall > paced {
            self.last = (wall, Some(Instant::now()));
        }
        wall.max(paced)
    }
}
