use heddle_config::SCHEDULER;
use rand::RngExt;

use super::{LABEL, Maker};

impl Maker {
    /// Gives `parent` up to `depth` levels of queues, and returns the leaves' paths.
    pub(super) fn queues(&mut self, parent: &str, depth: u32) -> Vec<String> {
        let stem = parent.rsplit_once('.').map_or("", |(_, name)| name);
        let letters = &["a", "b", "c", "d"][..self.pick(&[2, 2, 3, 2 + depth as usize])];
        let names: Vec<_> = letters.iter().map(|letter| format!("{stem}{letter}")).collect();
        self.set(SCHEDULER, &format!("{parent}.queues"), names.join(","));
        if self.has_label && parent == "root" {
            self.set(SCHEDULER, &format!("root.accessible-node-labels.{LABEL}.capacity"), 100);
        }

        let (capacities, labelled) = (self.percentages(names.len()), self.percentages(names.len()));
        let mut leaves = Vec::new();
        for (index, name) in names.iter().enumerate() {
            let path = format!("{parent}.{name}");
            let own = format!("{SCHEDULER}{path}.");
            self.set(&own, "capacity", capacities[index]);
            if self.has_label {
                self.set(&own, &format!("accessible-node-labels.{LABEL}.capacity"), labelled[index]);
            }
            if self.chance(20) {
                let maximum = self.dice.random_range(capacities[index]..=100);
                self.set(&own, "maximum-capacity", maximum);
            }
            self.sometimes(8, &own, "disable_preemption", &["true"]);
            self.sometimes(25, &own, "priority", &["1", "2"]);
            if depth > 1 && self.chance(30) {
                leaves.extend(self.queues(&path, depth - 1));
                continue;
            }
            self.sometimes(90, &own, "user-limit-factor", &["2", "100", "100", "100"]);
            self.sometimes(25, &own, "minimum-user-limit-percent", &["25", "50"]);
            if self.features.fair_queues {
                self.sometimes(30, &own, "ordering-policy", &["fair"]);
            }
            leaves.push(path);
        }
        leaves
    }

    /// At least 10 each, and 100 in all.
    fn percentages(&mut self, count: usize) -> Vec<u32> {
        let (mut shares, step) = (vec![10; count], self.pick(&[5, 20, 40]));
        let mut left = 100 - 10 * count as u32;
        while left > 0 {
            shares[self.dice.random_range(0..count as u32) as usize] += step.min(left);
            left -= step.min(left);
        }
        shares
    }
}
