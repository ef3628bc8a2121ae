//! A host in a temporary folder, and the means to drive it.

mod daemon;
mod fake_agent;
mod host;
mod process;
mod scratch;

use std::sync::LazyLock;
use std::thread;
use std::time::{Duration, Instant};

pub use daemon::Daemon;
pub use fake_agent::FakeAgent;
pub use host::Host;
pub use process::{Output, Process, run};
pub use scratch::Scratch;
use tokio::runtime::{Builder, Runtime};

/// Far longer than anything takes, even on a loaded machine. Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(90);

static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap());

/// For gRPC calls from a test's own thread.
#[track_caller]
pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    RUNTIME.block_on(async { tokio::time::timeout(PATIENCE, work).await }).expect("the call never ended")
}

/// Asks again, less and less often, until there is an answer.
#[track_caller]
pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep((start.elapsed() / 4).clamp(Duration::from_millis(5), Duration::from_millis(200)));
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}

/// From the environment, for a longer or another run of a test.
pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |number| number.parse().unwrap())
}

/// A path in the repository.
pub fn repository(path: &str) -> String {
    format!("{}/../../{path}", env!("CARGO_MANIFEST_DIR"))
}
