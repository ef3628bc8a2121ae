mod batch;
mod format;
mod hadoop;
mod properties;
mod transform;

use std::path::{Path, PathBuf};

use heddle_workload::{App, Trace, read, read_from};

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/workload/fixtures")
}

fn fixture(name: &str) -> Trace {
    read(&fixtures().join(name)).unwrap()
}

fn text_of(name: &str) -> String {
    std::fs::read_to_string(fixtures().join(name)).unwrap()
}

/// The name says nothing of the format.
fn parse(bytes: impl AsRef<[u8]>) -> Trace {
    read_from(bytes.as_ref(), Path::new("file")).unwrap()
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, expected: &str) {
    let message = read_from(bytes.as_ref(), Path::new("file")).unwrap_err().to_string();
    assert!(message.contains(expected), "{message:?} lacks {expected:?}");
}

/// An app in a line: its name, queue, user and submit time, then its master and each group of tasks.
fn outline(app: &App) -> String {
    let master = app.master.iter().map(|size| format!(" | master {size}"));
    let tasks =
        app.tasks.iter().map(|tasks| format!(" | {} x {} for {}", tasks.count, tasks.resources, tasks.duration));
    format!("{} {} {} at {}{}", app.name, app.queue, app.user, app.submit, master.chain(tasks).collect::<String>())
}

fn outlines(trace: &Trace) -> Vec<String> {
    trace.workload.apps.iter().map(outline).collect()
}

fn skipped(trace: &Trace) -> Vec<(&str, u64)> {
    trace.skipped.iter().map(|(reason, count)| (reason.as_str(), *count)).collect()
}

fn nodes(groups: &[heddle_workload::NodeGroup]) -> Vec<String> {
    groups.iter().map(|group| format!("{} x {} in {}", group.count, group.resources, group.rack)).collect()
}
