use std::collections::BTreeMap;

use heddle_config::Properties;
use heddle_server::Settings;
use heddle_server::mirror::OBSERVES;

pub const MONITOR_SWITCH: &str = "yarn.resourcemanager.scheduler.monitor.enable";

/// What the host runs on: the ResourceManager's keys, and on top of them those of `--set`.
pub fn merge(theirs: &BTreeMap<String, String>, ours: &Settings, observes: bool) -> Settings {
    let mut properties = Properties::default();
    theirs.iter().for_each(|(key, value)| properties.set(key, value, "the ResourceManager"));
    ours.iter().for_each(|(key, value)| properties.set(key, value, "--set"));
    // The plug-in is a monitor, so it would not be calling otherwise.
    properties.set(MONITOR_SWITCH, "true", "the plug-in");
    properties.set(OBSERVES, &observes.to_string(), "the plug-in");
    properties.resolved()
}
