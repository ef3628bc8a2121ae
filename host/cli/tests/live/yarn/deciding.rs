use serde_json::json;

use super::plug_in::*;
use super::{PlugIn, Site};
use crate::support::assert_mentions;

const NOTHING: [&str; 0] = [];

#[test]
fn a_kill_follows_a_warning_and_counts_once_the_resource_manager_has_made_it() {
    let (site, newest) = (Site::new(), container_id(1, 4));
    let mut plug_in = site.connect();
    plug_in.tell(starved());
    assert_eq!(plug_in.round_after(0), [format!("WARN {newest}")]);
    assert_eq!(plug_in.round_after(WAIT - 1), NOTHING);
    assert_eq!(plug_in.round_after(1), [format!("KILL {newest}")]);
    assert_eq!(site.app(&app_id(1))["running"], 4);

    plug_in.tell(json!({"containers": [gone(1, 4, plug_in.now, PREEMPTED)]}));
    assert_eq!(site.app(&app_id(1))["preempted"], 1);
    assert_mentions(&site.heddle(&["explain", &newest]).success(), &["capacity", "holds more than its share"]);
    assert_mentions(&site.heddle(&["metrics"]).success(), &["heddle_policy_kills", "heddle_yarn_connected"]);
    site.heddle(&["replay"]).success();
}

#[test]
fn a_promotion_and_its_rollback_need_no_new_connection() {
    let site = Site::new();
    let mut plug_in = site.connect();
    plug_in.tell(starved());
    // Of the tasks, only the oldest has run for this long.
    site.promote(&["minimum-runtime", "--set", "runtime=57500ms"]);
    assert_eq!(plug_in.round_after(0), [format!("WARN {}", container_id(1, 2))]);
    site.heddle(&["policy", "rollback"]).success();
    assert_eq!(plug_in.round_after(0), [format!("WARN {}", container_id(1, 4))]);
}

#[test]
fn an_observer_is_given_nothing_to_do_and_the_log_says_what_would_have_been_done() {
    let site = Site::new();
    let mut plug_in = PlugIn::connect(&site.home(), 1, true);
    plug_in.tell(starved());
    assert_eq!([plug_in.round_after(0), plug_in.round_after(WAIT)].concat(), NOTHING);
    assert_mentions(&site.daemon.process.stderr(), &[&format!("would preempt {}", container_id(1, 4)), "capacity"]);
}

#[test]
fn an_order_is_sent_when_it_changes_and_withdrawn_with_its_policy() {
    let site = Site::new();
    let mut plug_in = site.connect();
    let first = plug_in.tell(whole(&[app(1, "root.a", 1), app(2, "root.a", 1)], &[running(1, 1)]));
    assert_eq!(first["orders"], json!([]), "Hadoop knows the config's own order best");

    site.promote(&["fair"]);
    let order = |apps: [u32; 2]| json!([{"queue": "root.a", "label": "", "line": apps.map(app_id)}]);
    assert_eq!(plug_in.tell(json!({}))["orders"], order([2, 1]));
    assert_eq!(plug_in.tell(json!({}))["orders"], json!([]));
    assert_eq!(plug_in.tell(json!({"containers": [running(2, 1), running(2, 2)]}))["orders"], order([1, 2]));
    site.heddle(&["policy", "rollback"]).success();
    assert_eq!(plug_in.tell(json!({}))["orders"], json!([{"queue": "root.a", "label": "", "line": null}]));
}

#[test]
fn no_round_is_run_while_an_app_is_in_a_queue_that_the_settings_lack() {
    let site = Site::new();
    let mut plug_in = site.connect();
    plug_in.tell(starved());
    plug_in.tell(json!({"apps": [app(3, "root.c", 1)]}));
    assert_mentions(plug_in.offer(json!({"round": true}))["refusal"].as_str().unwrap(), &["root.c"]);
}

#[test]
fn work_is_the_resource_managers_to_start_and_stop() {
    let site = Site::new();
    assert_mentions(&site.heddle(&["status"]).stderr, &["no ResourceManager is connected"]);
    site.connect().tell(starved());
    site.heddle(&["run", "--", "true"]).refusal();
    site.heddle(&["kill", "app-1"]).refusal();
}
