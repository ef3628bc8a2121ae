mod diagnostics;
mod entitlements;
mod files;
mod fuzz;
mod keys;
mod placement;
mod recorded;

use heddle_config::{Config, Properties, Submission};

const CS: &str = "yarn.scheduler.capacity.";
const DOMINANT: &str = "resource-calculator=org.apache.hadoop.yarn.util.resource.DominantResourceCalculator";

/// `key=value` settings, separated by `;` or line breaks. A key is the scheduler's unless it says otherwise.
fn properties(settings: &str) -> Properties {
    let mut properties = Properties::default();
    for (key, value) in settings.split([';', '\n']).filter_map(|line| line.trim_start().split_once('=')) {
        let prefix = if key.starts_with("yarn.") || key.starts_with("heddle.") { "" } else { CS };
        properties.set(&format!("{prefix}{key}"), value, "--set");
    }
    properties
}

fn config(settings: &str) -> Config {
    Config::new(&properties(settings)).unwrap_or_else(|refusal| panic!("{refusal}"))
}

fn app<'a>(user: &'a str, queue: &'a str) -> Submission<'a> {
    Submission { name: "job", queue, user, groups: &[], priority: None, tags: &[], lifetime_ms: None }
}
