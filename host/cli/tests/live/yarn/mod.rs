//! `heddle yarn`, with a script in place of the ResourceManager. `tests/yarn-cluster` has a real one.

mod deciding;
mod observing;
mod plug_in;
mod setup;
mod surviving;

use std::ops::Deref;

use serde_json::Value;

use crate::support::{Daemon, Output, Scratch, run};
use plug_in::PlugIn;

/// `heddle yarn serve`.
struct Site {
    daemon: Daemon,
    scratch: Scratch,
}

impl Site {
    fn new() -> Self {
        let scratch = Scratch::new();
        let mut daemon = Daemon::start(scratch.command(&["yarn", "serve"]));
        daemon.ready().unwrap();
        Self { daemon, scratch }
    }

    /// After a `kill -9`.
    fn restart(&mut self) {
        self.daemon.restart();
        self.daemon.ready().unwrap();
    }

    fn heddle(&self, arguments: &[&str]) -> Output {
        run(&mut self.command(arguments))
    }

    fn app(&self, name: &str) -> Value {
        self.heddle(&["apps", name, "--json"]).json()
    }

    fn promote(&self, policy: &[&str]) {
        let revision = self.heddle(&[&["policy", "push"], policy].concat()).line();
        self.heddle(&["policy", "promote", &revision]).success();
    }

    fn connect(&self) -> PlugIn {
        PlugIn::connect(&self.home(), 1, false)
    }
}

impl Deref for Site {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.scratch
    }
}
