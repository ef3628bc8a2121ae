//! The commands, as someone at a terminal uses them.

mod managing;
mod masters;
mod preempting;
mod resizing;
mod run;
mod showing;

use crate::support::*;

/// Room for four tasks of the default size.
pub const FOUR: &str = "memory=4Gi,vcores=4";
pub const ONE: &str = "memory=1Gi,vcores=1";
/// Ends once the test has written the file `go`.
pub const UNTIL_GO: &str = "until [ -e go ]; do sleep 0.1; done";

/// With the example's queues, `analytics` and `batch`, in a `queues.yaml` that the test may change.
pub fn two_queues(size: &str, settings: &[&str]) -> Host {
    let scratch = Scratch::new();
    scratch.write("queues.yaml", std::fs::read(repository("examples/two-queues.yaml")).unwrap());
    let settings = settings.iter().flat_map(|setting| ["--set", setting]);
    let flags: Vec<_> = ["--local", "--node-size", size, "--conf", "queues.yaml"].into_iter().chain(settings).collect();
    Host::serve_in(scratch, &flags)
}
