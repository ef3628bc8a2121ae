//! `heddle simulate --explain`.

use serde_json::json;

use crate::simulate::{BORROWING, simulate};
use crate::support::assert_mentions;

/// `second` cannot start until `first` has left the only node, after 100 s.
const IN_TURN: &str = "
settings: {yarn.scheduler.capacity.maximum-am-resource-percent: 1}
apps:
  - {name: first, tasks: [{resources: memory=8Gi, duration: 100}]}
  - {name: second, submit: 10, tasks: [{resources: memory=2Gi, duration: 50}]}
";

#[test]
fn a_story_tells_each_reason_once_from_acceptance_to_the_end() {
    let story = simulate(IN_TURN, &["--explain", "second", "--json"]).json();
    let chapters = story.as_array().unwrap();
    let times: Vec<_> = chapters.iter().map(|chapter| chapter["t"].clone()).collect();
    assert_eq!(times, [10.0, 10.0, 100.0, 151.0].map(|time| json!(time)), "{story}");
    let expected = ["accepted in root.default", "no node has memory=2Gi free", "waits for nothing", "finished"];
    for (chapter, part) in chapters.iter().zip(expected) {
        assert_mentions(chapter["text"].as_str().unwrap(), &[part]);
    }
}

#[test]
fn a_moment_is_explained_as_it_stands() {
    let at = |time| simulate(IN_TURN, &["--explain", "second", "--at", time]).success();
    assert_eq!(at("5s"), "At 5 s:\n  It has not been submitted yet.\n");
    assert_mentions(&at("1m"), &["At 60 s:\n  It waits for 1 container of memory=2Gi", "It can run when"]);
    assert_mentions(&at("2m"), &["At 120 s:\n  It waits for nothing."]);
    assert_mentions(&at("1h"), &["At 151 s:\n  It finished."]);
}

#[test]
fn a_victim_is_told_by_which_policy_and_why() {
    let story = simulate(BORROWING, &["--policy", "capacity", "--explain", "borrower"]).success();
    assert_mentions(&story, &["It was warned by the policy capacity", "It was killed by", "more than its share"]);
}

#[test]
fn an_unknown_app_is_refused() {
    assert_mentions(&simulate(IN_TURN, &["--explain", "third"]).refusal(), &["w.yaml has no app \"third\""]);
}
