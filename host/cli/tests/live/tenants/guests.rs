//! The misbehaving guests, pushed to a live host by a tenant.

use serde_json::Value;

use super::{Site, tasks};
use crate::guest::Guest;
use crate::support::{assert_mentions, wait_for};

/// The other tenant asks for its half of the node, and gets it.
fn take_back_half(site: &Site) {
    let app = site.birch(&tasks(2)).line();
    site.wait_for_running(&app, 2);
    site.birch(&format!("kill {app}")).success();
}

/// Of each of a revision's faults.
fn messages(status: &Value) -> Vec<String> {
    let faults = status["revisions"][0]["recent_faults"].as_array().unwrap();
    faults.iter().map(|fault| fault["message"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn each_ends_in_words_that_its_owner_can_read_and_keeps_no_borrowed_room() {
    let site = Site::new(6);
    // The cluster's first container, which one guest guesses.
    site.wait_for_running(&site.birch(&tasks(1)).line(), 1);
    // Little enough that the endless ones end before their round does, on a busy machine too.
    site.admin("tenant limit amber --compile-seconds 1 --preemption-fuel 12M").success();
    // The slow guest's keys for these come to more than a second's fuel.
    (0..12).for_each(|_| drop(site.amber(&tasks(1000)).line()));

    for Guest { name, ending, component } in Guest::all() {
        site.write("guest.wasm", component);
        let pushed = site.amber("policy push guest.wasm");
        if pushed.code != Some(0) {
            assert_mentions(&format!("{name}: {}", pushed.refusal()), &[&ending.expect(&name)]);
            continue;
        }
        // Keys are first asked for in the promotion, which may itself be refused.
        let (revision, mut words) = (pushed.line(), Vec::new());
        let promoted = site.amber(&format!("policy promote {revision}"));
        wait_for(&format!("{name} to end in {ending:?}"), || {
            take_back_half(&site);
            words = messages(&site.amber(&format!("policy status {revision} --json")).json());
            let is_told = |part: &String| words.iter().chain([&promoted.stderr]).any(|it| it.contains(part));
            ending.as_ref().is_none_or(is_told).then_some(())
        });
        assert!(ending.is_some() || words.is_empty(), "{name}: {words:?}");
        for line in [format!("policy status {revision}"), format!("policy log {revision}")] {
            assert!(!site.amber(&line).success().contains('\x1b'), "{name}");
        }
        // The host may have been first.
        site.amber(&format!("policy rollback {revision}"));
    }
    assert!(!site.log().contains('\x1b') && !site.admin("audit").success().contains('\x1b'));
    site.admin("replay").success();
}

#[test]
fn a_plan_that_outlasts_its_round_is_not_waited_for_and_its_owner_is_told() {
    let site = Site::new(4);
    site.admin("tenant limit amber --preemption-fuel 100G").success();
    site.write("guest.wasm", Guest::named("loop-in-plan").component);
    site.wait_for_running(&site.amber(&tasks(4)).line(), 4);
    site.amber(&format!("policy promote {}", site.amber("policy push guest.wasm").line())).success();
    take_back_half(&site);
    assert_mentions(&messages(&site.amber("policy status --json").json())[0], &["did not answer in time"]);
}
