//! Plain files stand in for the kernel's. `tests/cgroups` has the real ones.

use heddle_api::v1::Size;
use tempfile::TempDir;

use super::*;
use crate::machine::Machine;
use crate::settings::Settings;

const V1: &[(&str, &str)] = &[
    ("cpu.shares", "1024"),
    ("cpu.cfs_quota_us", "-1"),
    ("cpu.cfs_period_us", "100000"),
    ("pids.max", "max"),
    ("memory.limit_in_bytes", "9223372036854771712"),
    ("memory.soft_limit_in_bytes", "9223372036854771712"),
    ("memory.swappiness", "60"),
    ("memory.usage_in_bytes", "524288000"),
    ("memory.stat", "total_active_file 104857600\ntotal_inactive_file 104857600"),
];
const V2: &[(&str, &str)] = &[
    ("cpu.weight", "100"),
    ("cpu.max", "max 100000"),
    ("pids.max", "max"),
    ("memory.max", "max"),
    ("memory.high", "max"),
    ("memory.low", "0"),
    ("memory.current", "524288000"),
    ("memory.stat", "active_file 104857600\ninactive_file 104857600"),
];

/// With 500Mi charged to it, of which 200Mi are cached files.
fn created(version: Version, limits: &Limits) -> (TempDir, Cgroup) {
    let folder = TempDir::new().unwrap();
    let files = if version == Version::V1 { V1 } else { V2 };
    files.iter().for_each(|(name, value)| fs::write(folder.path().join(name), value).unwrap());
    let path = || folder.path().to_owned();
    let cgroup = Cgroup { version, cpu: path(), memory: path(), pids: path() };
    cgroup.create(limits).unwrap();
    (folder, cgroup)
}

/// On four CPUs that are offered as eight vcores.
fn limits(memory_mb: u64, vcores: u32) -> Limits {
    let machine = Machine { size: String::new(), vcores: 8, cpus: 4.0, gpus: vec![] };
    Limits::new(Size { memory_mb, vcores, gpus: 0 }, &machine, &Settings { caps_cpu: true, ..Settings::default() })
        .unwrap()
}

fn values<const N: usize>(folder: &TempDir, names: [&str; N]) -> [String; N] {
    names.map(|name| read(&folder.path().join(name)).unwrap())
}

fn contents(folder: &TempDir) -> Vec<(PathBuf, String)> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), read(&path).unwrap())).collect()
}

#[test]
fn each_version_gets_hadoops_values_and_growing_to_the_whole_node_lifts_the_cap() {
    let (folder, cgroup) = created(Version::V1, &limits(1000, 4));
    let cpu = ["cpu.shares", "cpu.cfs_quota_us", "cpu.cfs_period_us"];
    assert_eq!(values(&folder, cpu), ["4096", "1000000", "500000"]);
    let others = ["memory.limit_in_bytes", "memory.soft_limit_in_bytes", "memory.swappiness", "pids.max"];
    assert_eq!(values(&folder, others), ["1048576000", "943718400", "0", "10000"]);
    cgroup.resize(&limits(1000, 8)).unwrap();
    assert_eq!(values(&folder, cpu)[..2], ["8192", "-1"]);

    let (folder, cgroup) = created(Version::V2, &limits(1000, 1));
    let all = ["cpu.weight", "cpu.max", "memory.max", "memory.low"];
    assert_eq!(values(&folder, all), ["100", "500000 1000000", "1048576000", "943718400"]);
    cgroup.resize(&limits(2000, 8)).unwrap();
    assert_eq!(values(&folder, all), ["800", "max 100000", "2097152000", "1887436800"]);
}

#[test]
fn memory_is_cut_into_the_cache_but_never_below_what_is_in_use() {
    for version in [Version::V1, Version::V2] {
        let (folder, cgroup) = created(version, &limits(1000, 1));
        let before = contents(&folder);
        let refusal = cgroup.resize(&limits(299, 2)).unwrap_err().to_string();
        assert_eq!(refusal, "it is using 300Mi of memory, which is more than 299Mi");
        assert_eq!(contents(&folder), before);
        cgroup.resize(&limits(300, 2)).unwrap();
        assert_eq!(values(&folder, [cgroup.hard_limit_file()]), ["314572800"]);
    }
}

#[test]
fn a_failed_write_undoes_those_before_it() {
    for version in [Version::V1, Version::V2] {
        let (folder, cgroup) = created(version, &limits(1000, 1));
        fs::remove_file(folder.path().join(cgroup.hard_limit_file())).unwrap();
        let before = contents(&folder);
        assert!(cgroup.resize(&limits(2000, 4)).unwrap_err().to_string().contains(cgroup.hard_limit_file()));
        assert_eq!(contents(&folder), before);
    }
}
