//! The keys that a node reads: the host's, with the agent's own on top.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use crate::Error;

const MOST: u64 = 1 << 40;

pub struct Settings {
    pub kill_delay_ms: u64,
    pub cpu_percent: u64,
    pub caps_cpu: bool,
    pub limits_memory: bool,
    pub soft_memory_percent: f64,
    pub swappiness: u64,
    pub max_processes: u64,
    pub task_output_mb: u64,
    pub kept_output_mb: u64,
    pub retention: Duration,
    pub scratch: PathBuf,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            kill_delay_ms: 250,
            cpu_percent: 100,
            caps_cpu: false,
            limits_memory: true,
            soft_memory_percent: 90.0,
            swappiness: 0,
            max_processes: 10_000,
            task_output_mb: 64,
            kept_output_mb: 4096,
            retention: Duration::from_secs(7 * 24 * 3600),
            scratch: "/tmp".into(),
        }
    }
}

impl Settings {
    /// Returns what is wrong with the keys that it had to pass over.
    pub fn apply<'a>(&mut self, pairs: impl IntoIterator<Item = (&'a String, &'a String)>) -> Vec<Error> {
        let set = |(key, value): (&String, &String)| {
            self.set(key, value.trim()).err().map(|cause| Error::Setting { key: key.clone(), cause })
        };
        pairs.into_iter().filter_map(set).collect()
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        match key {
            "yarn.nodemanager.sleep-delay-before-sigkill.ms" => self.kill_delay_ms = whole(value, 0..=MOST)?,
            "yarn.nodemanager.resource.percentage-physical-cpu-limit" => {
                self.cpu_percent = whole(value, 1..=MOST)?.min(100);
            }
            "yarn.nodemanager.linux-container-executor.cgroups.strict-resource-usage" => self.caps_cpu = flag(value)?,
            "yarn.nodemanager.resource.memory.enforced" => self.limits_memory = flag(value)?,
            "yarn.nodemanager.resource.memory.cgroups.soft-limit-percentage" => {
                let percent = value.parse().ok().filter(|percent| (0.0..=100.0).contains(percent));
                self.soft_memory_percent = percent.ok_or_else(|| format!("{value:?} is not a number from 0 to 100"))?;
            }
            "yarn.nodemanager.resource.memory.cgroups.swappiness" => self.swappiness = whole(value, 0..=100)?,
            // The kernel has no more process ids than this.
            "heddle.node.max-processes" => self.max_processes = whole(value, 1..=1 << 22)?,
            "heddle.node.task-output-mb" => self.task_output_mb = whole(value, 1..=MOST)?,
            "heddle.node.kept-output-mb" => self.kept_output_mb = whole(value, 1..=MOST)?,
            "heddle.node.retention-ms" => self.retention = Duration::from_millis(whole(value, 1000..=MOST)?),
            "heddle.node.scratch" if value.starts_with('/') => self.scratch = value.into(),
            "heddle.node.scratch" => return Err(format!("{value:?} is not an absolute path")),
            "yarn.nodemanager.resource.memory-mb" | "yarn.nodemanager.resource.cpu-vcores" => {
                return Err("a node's size is detected, or given by --node-size".into());
            }
            _ => return Err("a node has no such setting".into()),
        }
        Ok(())
    }
}

fn whole(value: &str, range: RangeInclusive<u64>) -> Result<u64, String> {
    let number = value.parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| format!("{value:?} is not a whole number from {} to {}", range.start(), range.end()))
}

fn flag(value: &str) -> Result<bool, String> {
    value.to_ascii_lowercase().parse().map_err(|_| format!("{value:?} is neither true nor false"))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn a_bad_key_is_named_and_does_not_keep_the_others_from_applying() {
        let pairs = BTreeMap::from_iter(
            [
                ("heddle.node.max-processes", "0"),
                ("heddle.node.typo", "1"),
                ("yarn.nodemanager.linux-container-executor.cgroups.strict-resource-usage", " True\r\n"),
                ("yarn.nodemanager.resource.memory.cgroups.soft-limit-percentage", "NaN"),
                ("yarn.nodemanager.resource.percentage-physical-cpu-limit", "150"),
            ]
            .map(|(key, value)| (key.to_owned(), value.to_owned())),
        );
        let mut settings = Settings::default();
        let faults = Vec::from_iter(settings.apply(&pairs).iter().map(Error::to_string));
        assert_eq!(faults.len(), 3, "{faults:?}");
        for (fault, key) in faults.iter().zip(["max-processes: ", "typo: ", "soft-limit-percentage: "]) {
            assert!(fault.contains(key), "{fault}");
        }
        assert_eq!((settings.caps_cpu, settings.cpu_percent, settings.max_processes), (true, 100, 10_000));
    }
}
