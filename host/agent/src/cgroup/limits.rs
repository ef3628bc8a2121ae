//! From a container's size to the numbers in its cgroup, by Hadoop's formulas.

use heddle_api::v1::Size;
use serde::{Deserialize, Serialize};

use crate::machine::Machine;
use crate::settings::Settings;

/// The kernel's bounds on a period, in microseconds.
const LONGEST: u32 = 1_000_000;
const SHORTEST: u32 = 1_000;

#[derive(Clone, Serialize, Deserialize)]
pub struct Limits {
    pub shares: u64,
    pub weight: u64,
    pub cap: Option<Cap>,
    pub memory: Option<Memory>,
    pub swappiness: u64,
    pub processes: u64,
}

/// In bytes.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Memory {
    pub hard: u64,
    pub soft: u64,
}

/// So much CPU time in each period, both in microseconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cap {
    pub quota: u32,
    pub period: u32,
}

impl Cap {
    fn of(cpus: f32) -> Result<Option<Self>, String> {
        if cpus < 0.01 {
            return Err(format!("its share is {cpus} of a CPU, and the least that can be capped is 0.01"));
        }
        let cap = match cpus < 1.0 {
            true => Self { quota: (LONGEST as f32 * cpus) as u32, period: LONGEST },
            false => Self { quota: LONGEST, period: (LONGEST as f32 / cpus) as u32 },
        };
        Ok((cap.period >= SHORTEST).then_some(cap))
    }

    /// For all of a node's tasks together.
    pub fn of_node(machine: &Machine, settings: &Settings) -> Result<Option<Self>, String> {
        if settings.cpu_percent < 100 { Self::of(cpus_for_tasks(machine, settings)) } else { Ok(None) }
    }
}

fn cpus_for_tasks(machine: &Machine, settings: &Settings) -> f32 {
    machine.cpus * settings.cpu_percent as f32 / 100.0
}

impl Limits {
    pub fn new(size: Size, machine: &Machine, settings: &Settings) -> Result<Self, String> {
        let vcores = u64::from(size.vcores);
        let is_capped = settings.caps_cpu && vcores < machine.vcores;
        let cpus = vcores as f32 * cpus_for_tasks(machine, settings) / machine.vcores as f32;
        let hard = size.memory_mb.saturating_mul(1 << 20);
        let soft = (hard as f64 * settings.soft_memory_percent / 100.0) as u64;
        Ok(Self {
            shares: (1024 * vcores).max(2),
            weight: (100 * vcores).clamp(1, 10_000),
            cap: if is_capped { Cap::of(cpus)? } else { None },
            memory: settings.limits_memory.then_some(Memory { hard, soft }),
            swappiness: settings.swappiness,
            processes: settings.max_processes,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strict(vcores: u32, node_vcores: u64, cpus: f32) -> Result<Limits, String> {
        let machine = Machine { size: String::new(), vcores: node_vcores, cpus, gpus: vec![] };
        let settings = Settings { caps_cpu: true, cpu_percent: 50, ..Settings::default() };
        Limits::new(Size { memory_mb: 1000, vcores, gpus: 0 }, &machine, &settings)
    }

    #[test]
    fn four_cores_among_eight_vcores_give_hadoops_numbers() {
        for (vcores, shares, weight, cap) in [
            (1, 1024, 100, Some((500_000, 1_000_000))),
            (2, 2048, 200, Some((1_000_000, 1_000_000))),
            (4, 4096, 400, Some((1_000_000, 500_000))),
            (6, 6144, 600, Some((1_000_000, 333_333))),
            (8, 8192, 800, None),
        ] {
            let limits = strict(vcores, 8, 8.0).unwrap();
            let cap = cap.map(|(quota, period)| Cap { quota, period });
            assert_eq!((limits.shares, limits.weight, limits.cap), (shares, weight, cap), "{vcores} vcores");
            assert_eq!(limits.memory.map(|memory| (memory.hard, memory.soft)), Some((1000 << 20, 900 << 20)));
        }
    }

    #[test]
    fn a_tiny_cap_is_refused_and_a_huge_one_is_none() {
        assert!(strict(1, 101, 2.0).is_err());
        let huge = strict(1001, 2000, 4000.0).unwrap();
        assert_eq!((huge.cap, huge.weight), (None, 10_000));
    }
}
