use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use heddle_core::Assignment;
use heddle_lab::{Catalog, Observer, Pace, Setup};
use heddle_sandbox::{Limits, Sandbox};
use heddle_workload::{Trace, Workload};
use serde_json::Value;
use tempfile::TempDir;

/// A path in the repository.
pub fn repository(path: &str) -> String {
    format!("{}/../../{path}", env!("CARGO_MANIFEST_DIR"))
}

/// An empty folder to run `heddle` in.
pub struct Scratch(TempDir);

pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// All tests share one cache of compiled policies, away from the user's own.
    pub fn heddle(&self, arguments: &[&str]) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_heddle"));
        command.args(arguments).current_dir(&self.0).env("XDG_CACHE_HOME", Path::new(env!("CARGO_TARGET_TMPDIR")));
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Output { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Output {
    /// Standard output, after checking that the command succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.success()).unwrap()
    }

    /// Standard error, after checking that the command refused its input.
    #[track_caller]
    pub fn refusal(self) -> String {
        assert_eq!(self.code, Some(2), "{}{}", self.stdout, self.stderr);
        self.stderr
    }
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}

pub fn events(log: &str) -> Vec<Value> {
    log.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// For tests that run in this process. Each policy is compiled once.
pub fn catalog() -> Catalog {
    static CATALOG: LazyLock<Catalog> = LazyLock::new(|| Catalog::new(Sandbox::new(Limits::default(), None).unwrap()));
    CATALOG.clone()
}

pub fn play(
    workload: &Workload,
    catalog: &Catalog,
    policies: Vec<Assignment>,
    pace: Pace,
    observer: &mut impl Observer,
) {
    let trace = Trace { workload: workload.clone(), ..Trace::default() };
    let (mut scheduler, _) = Setup::default().scheduler_with(&trace, "test", catalog, policies).unwrap();
    heddle_lab::simulate(workload, &mut scheduler, pace, observer).unwrap();
}
