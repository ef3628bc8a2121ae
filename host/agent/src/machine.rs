//! How large the node is.

use std::{env, fs, io};

use heddle_resource::{Amounts, MEMORY, ResourceTypes, Unit, VCORES};
use nix::sched::{CpuSet, sched_getaffinity};
use nix::unistd::Pid;

use crate::Error;
use crate::cgroup::Cgroup;

const GPU: &str = "yarn.io/gpu";

pub struct Machine {
    /// As the host is told it.
    pub size: String,
    pub vcores: u64,
    /// The real ones, whatever the size says.
    pub cpus: f32,
    /// As `CUDA_VISIBLE_DEVICES` names them.
    pub gpus: Vec<String>,
}

impl Machine {
    /// Detects what `given` leaves out, within the limits of `cgroup`.
    pub fn measure(given: Option<&str>, cgroup: Option<&Cgroup>) -> Result<Self, Error> {
        let ram = nix::sys::sysinfo::sysinfo().map_err(io::Error::from)?.ram_total();
        let memory = cgroup.and_then(Cgroup::memory_ceiling).map_or(ram, |ceiling| ceiling.min(ram));
        let allowed = sched_getaffinity(Pid::from_raw(0)).map_err(io::Error::from)?;
        let cpus = (0..CpuSet::count()).filter(|&cpu| allowed.is_set(cpu) == Ok(true)).count() as f32;
        let cpus = cgroup.and_then(Cgroup::cpu_ceiling).map_or(cpus, |ceiling| ceiling.min(cpus));
        let visible = env::var("CUDA_VISIBLE_DEVICES").ok().map(|list| devices(&list));
        let installed = || fs::read_dir("/proc/driver/nvidia/gpus").map_or(0, Iterator::count);
        let gpus = visible.as_ref().map_or_else(installed, Vec::len);

        let detected = [memory >> 20, (cpus as u64).max(1), gpus as u64];
        let (size, [_, vcores, gpus]) = complete(given.unwrap_or_default(), detected)?;
        let gpus = match visible.filter(|visible| !visible.is_empty()) {
            Some(visible) if visible.len() < gpus as usize => {
                let cause = format!("it names {} GPUs, and the node's size has {gpus}", visible.len());
                return Err(Error::Setting { key: "CUDA_VISIBLE_DEVICES".into(), cause });
            }
            Some(visible) => visible[..gpus as usize].to_vec(),
            None => (0..gpus.min(u16::MAX.into())).map(|index| index.to_string()).collect(),
        };
        Ok(Self { size, vcores, cpus, gpus })
    }
}

/// CUDA stops at the first entry that is no device, such as -1.
fn devices(list: &str) -> Vec<String> {
    let is_device = |name: &&str| name.parse::<u32>().is_ok() || name.starts_with("GPU-") || name.starts_with("MIG-");
    list.split(',').map(str::trim).take_while(is_device).map(String::from).collect()
}

/// The whole size as text, and its memory, vcores and GPUs. Other resources are for the host to judge.
fn complete(given: &str, mut amounts: [u64; 3]) -> Result<(String, [u64; 3]), Error> {
    let mut types = ResourceTypes::default();
    types.declare(GPU, Unit::ONE)?;
    let (known, others) = given.parse::<Amounts>()?.0.into_iter().partition(|(name, _)| types.index_of(name).is_ok());
    let known = Amounts(known);
    let resolved = types.resolve(&known)?;
    for (name, _) in &known.0 {
        let index = types.index_of(name)?;
        amounts[index] = resolved[index] as u64;
    }
    let named = [MEMORY, VCORES, GPU].into_iter().zip(amounts).map(|(name, amount)| (name.into(), amount.into()));
    let mut size = types.show(types.resolve(&Amounts(named.collect()))?);
    if !others.is_empty() {
        size = format!("{size},{}", Amounts(others));
    }
    Ok((size, amounts))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_size_leaves_out_is_detected() {
        for (given, whole) in [
            ("", "memory=2Gi,vcores=4,yarn.io/gpu=1"),
            ("vcores=64, gpu=0", "memory=2Gi,vcores=64"),
            ("disk=2T,memory-mb=100", "memory=100Mi,vcores=4,yarn.io/gpu=1,disk=2T"),
        ] {
            assert_eq!(complete(given, [2048, 4, 1]).unwrap().0, whole);
        }
        assert!(complete("memory=1Gi,memory=2Gi", [1, 1, 0]).is_err());
    }

    #[test]
    fn visible_devices_end_at_the_first_that_is_none() {
        assert_eq!(devices("2, GPU-8932f937,-1,3"), ["2", "GPU-8932f937"]);
        assert!(devices("").is_empty());
    }
}
