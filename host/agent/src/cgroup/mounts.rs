//! Finds a cgroup's folders.

use std::io;
use std::path::{Path, PathBuf};

use super::{Cgroup, Version, read};

impl Cgroup {
    /// The one with this path in the hierarchy, or else the caller's own.
    pub fn find(path: Option<&Path>) -> io::Result<Self> {
        let text = |file| read(Path::new(file));
        locate(&text("/proc/self/cgroup")?, &text("/proc/self/mountinfo")?, path).map_err(io::Error::other)
    }
}

fn locate(memberships: &str, mounts: &str, given: Option<&Path>) -> Result<Cgroup, String> {
    let lists = |list: &str, name: &str| list.split(',').any(|listed| listed == name);
    // A line is ID:CONTROLLERS:PATH, with no controllers for v2.
    let own = |controller: &str| {
        let mut lines = memberships.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
        lines.find(|(controllers, _)| lists(controllers, controller)).map(|(_, path)| Path::new(path))
    };
    let version = if own("memory").is_some() { Version::V1 } else { Version::V2 };
    let folder = |controller: &str| {
        let within = |mount: &str| -> Option<PathBuf> {
            let (place, kind) = mount.split_once(" - ")?;
            let mut place = place.split(' ').skip(3);
            let (root, mount_point) = (place.next()?, Path::new(place.next()?));
            let listed_as = match version {
                Version::V1 if kind.starts_with("cgroup ") && lists(kind.rsplit(' ').next()?, controller) => controller,
                Version::V2 if kind.starts_with("cgroup2 ") => "",
                _ => return None,
            };
            let path = given.map(|given| Path::new("/").join(given)).or_else(|| own(listed_as).map(PathBuf::from))?;
            Some(mount_point.join(path.strip_prefix(root).ok()?).components().collect())
        };
        mounts
            .lines()
            .rev()
            .find_map(within)
            .ok_or_else(|| format!("no cgroup with the {controller} controller is mounted"))
    };
    Ok(Cgroup { version, cpu: folder("cpu")?, memory: folder("memory")?, pids: folder("pids")? })
}

#[cfg(test)]
mod tests {
    use super::*;

    const UNIFIED: &str = "30 24 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate";

    #[test]
    fn v2_has_one_folder_which_is_the_given_one_or_our_own() {
        for (given, folder) in [(None, "/sys/fs/cgroup/a/b:c"), (Some("jobs"), "/sys/fs/cgroup/jobs")] {
            let found = locate("0::/a/b:c", UNIFIED, given.map(Path::new)).unwrap();
            assert_eq!((found.version, found.folders()), (Version::V2, vec![Path::new(folder)]));
        }
    }

    #[test]
    fn v1_is_found_beside_v2_through_shared_and_partial_mounts() {
        let memberships = "5:cpuset:/\n4:pids:/box\n3:memory:/box/in\n2:cpu,cpuacct:/x\n0::/y";
        let mounts = [
            UNIFIED,
            "31 24 0:27 / /c/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct",
            "32 24 0:28 / /c/cpuset rw - cgroup cgroup rw,cpuset",
            "33 24 0:29 /box /c/memory rw - cgroup cgroup rw,memory",
            "34 24 0:30 /box /c/pids rw - cgroup cgroup rw,pids",
        ];
        let found = locate(memberships, &mounts.join("\n"), None).unwrap();
        assert_eq!(found.folders(), ["/c/cpu,cpuacct/x", "/c/memory/in", "/c/pids"].map(Path::new));
        assert!(locate(memberships, &mounts[..4].join("\n"), None).unwrap_err().contains("pids"));
    }
}
