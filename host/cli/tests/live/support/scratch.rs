//! A folder to run `heddle` in, which takes everything that was started from it along when it goes.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, thread};

use nix::sys::signal::{self, Signal};
use nix::unistd::Pid;
use tempfile::TempDir;
use walkdir::WalkDir;

pub struct Scratch {
    folder: TempDir,
    /// One in each hierarchy where we may make one. Agents make theirs beneath these.
    cgroups: Vec<PathBuf>,
}

impl Scratch {
    pub fn new() -> Self {
        let folder = TempDir::with_prefix("heddle-test-").unwrap();
        // Tasks under other accounts work in it too.
        fs::set_permissions(&folder, Permissions::from_mode(0o1777)).unwrap();
        let cgroups = own_cgroups().into_iter().map(|own| own.join(folder.path().file_name().unwrap()));
        Self { cgroups: cgroups.filter(|cgroup| fs::create_dir(cgroup).is_ok()).collect(), folder }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// `HEDDLE_HOME`. The host makes it.
    pub fn home(&self) -> PathBuf {
        self.path("home")
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    /// Empty if there is no such file yet.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// The variable `HEDDLE` names a binary to test in place of the one just built.
    pub fn binary() -> PathBuf {
        env::var_os("HEDDLE").map_or(env!("CARGO_BIN_EXE_heddle").into(), PathBuf::from)
    }

    /// Any program, in this folder and with this home. All tests share one cache of compiled policies.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.folder).env("HEDDLE_HOME", self.home());
        command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        command.env_remove("HEDDLE_TOKEN").env_remove("HEDDLE_ADDRESS");
        command
    }

    /// `heddle`, not yet started.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(Self::binary());
        command.args(arguments);
        command
    }

    /// For a host or an agent: starts it in our cgroups, so that none that it makes can be left behind.
    pub fn confine(&self, mut command: Command) -> Command {
        let open = |cgroup: &PathBuf| File::options().write(true).open(cgroup.join("cgroup.procs")).ok();
        let members: Vec<File> = self.cgroups.iter().filter_map(open).collect();
        let enter = move || {
            members.iter().for_each(|mut members| drop(members.write(b"0")));
            Ok(())
        };
        // SAFETY: between fork and exec, `enter` only writes to files that are already open.
        unsafe { command.pre_exec(enter) };
        command
    }

    /// Children before their parents.
    fn all_cgroups(&self) -> Vec<PathBuf> {
        let entries = self.cgroups.iter().flat_map(|top| WalkDir::new(top).contents_first(true)).flatten();
        entries.filter(|entry| entry.file_type().is_dir()).map(|entry| entry.into_path()).collect()
    }

    /// What was started from here and still runs: whatever is in our cgroups, works in our folder or was given a path in it.
    pub fn processes(&self) -> Vec<Pid> {
        let lists = self.all_cgroups().into_iter().flat_map(|cgroup| fs::read_to_string(cgroup.join("cgroup.procs")));
        let mut ids: Vec<i32> = lists.collect::<String>().lines().flat_map(str::parse).collect();
        let is_inside = |link: PathBuf| link.read_link().is_ok_and(|path| path.starts_with(&self.folder));
        for process in fs::read_dir("/proc").into_iter().flatten().flatten() {
            let Ok(id) = process.file_name().to_string_lossy().parse() else { continue };
            let names_it = || fs::read_to_string(process.path().join("cmdline")).is_ok_and(|line| self.is_named(&line));
            if is_inside(process.path().join("cwd")) || names_it() {
                ids.push(id);
            }
        }
        ids.sort_unstable();
        ids.dedup();
        // Zero stands for a process in another namespace.
        ids.into_iter().filter(|&id| id > 0).map(Pid::from_raw).collect()
    }

    fn is_named(&self, command_line: &str) -> bool {
        command_line.split('\0').any(|argument| Path::new(argument).starts_with(&self.folder))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let start = Instant::now();
        while start.elapsed() < Duration::from_secs(20) {
            let left = self.processes();
            left.iter().for_each(|&process| _ = signal::kill(process, Signal::SIGKILL));
            for cgroup in self.all_cgroups() {
                // A frozen process does not die.
                _ = fs::write(cgroup.join("freezer.state"), "THAWED");
                _ = fs::remove_dir(cgroup);
            }
            if left.is_empty() && self.all_cgroups().is_empty() {
                return;
            }
            thread::sleep(Duration::from_millis(10));
        }
        assert!(thread::panicking(), "left behind: {:?} {:?}", self.processes(), self.all_cgroups());
    }
}

/// Where this process is, in the hierarchies that an agent uses.
fn own_cgroups() -> Vec<PathBuf> {
    let is_used = |controller| ["", "cpu", "cpuacct", "memory", "pids", "freezer"].contains(&controller);
    let folder = |line: &str| {
        let (controllers, path) = line.split_once(':')?.1.split_once(":/")?;
        let folder = Path::new("/sys/fs/cgroup").join(controllers).join(path);
        (folder.join("cgroup.procs").exists()).then(|| (controllers.to_owned(), folder))
    };
    let listed: Vec<_> =
        fs::read_to_string("/proc/self/cgroup").unwrap_or_default().lines().filter_map(folder).collect();
    listed.iter().filter(|(controllers, _)| controllers.split(',').any(is_used)).map(|(_, own)| own.clone()).collect()
}
