//! What runs on a node.
//!
//! The [`Agent`] relays between the host and one [supervisor](supervise) for each task. The supervisor is a process of
//! its own, which owns the task's processes, cgroup, output and exit, so the agent can die at any point and lose nothing.

mod agent;
mod archive;
mod cgroup;
mod clock;
mod delivery;
mod error;
mod folder;
mod format;
mod link;
mod machine;
mod node;
mod orphans;
mod output;
mod processes;
mod protocol;
mod session;
mod settings;
mod site;
mod supervisor;

pub use agent::{Agent, Options};
pub use error::Error;
pub use folder::{is_plain_name, read_token, token_path};
pub use supervisor::supervise;
