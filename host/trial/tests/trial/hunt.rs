use std::path::Path;

use heddle_capacity::Capacity;
use heddle_trial::{Features, Finding, Hunt, Lineup, Misbehaviour, Report, Scenario};

use crate::bad_policies::*;
use crate::{defaults, lineup};

fn hunt(lineup: &Lineup, seed: u32, runs: u32) -> Report {
    Hunt { seed, runs, features: Features::USUAL }.run(lineup).unwrap()
}

/// Also checks that the finding's scenario fails for this policy.
#[track_caller]
fn finding(lineup: &Lineup, runs: u32, misbehaviour: Misbehaviour) -> Finding {
    let found = hunt(lineup, 1, runs).findings.into_iter().find(|it| it.sighting.misbehaviour == misbehaviour);
    let finding = found.unwrap_or_else(|| panic!("no {misbehaviour} was found"));
    let scenario = Scenario::parse(&serde_json::to_string(&finding.scenario).unwrap(), Path::new("found.json"));
    let failures = scenario.unwrap().run(lineup).unwrap().failures;
    assert!(failures.iter().any(|it| it.expected == format!("never {misbehaviour}")), "{failures:?}");
    finding
}

#[test]
fn a_kill_while_nothing_waits_is_shrunk_to_one_app() {
    let scenario = finding(&lineup::<Wanton>(), 30, Misbehaviour::NeedlessKill).scenario;
    assert_eq!(scenario.apps.len(), 1);
    assert_eq!(scenario.apps[0].tasks[0].count, 1);
}

#[test]
fn a_kill_in_the_wrong_partition_is_futile() {
    finding(&lineup::<LabelBlind>(), 100, Misbehaviour::FutileKill);
}

#[test]
fn room_that_goes_back_and_forth_is_a_loop() {
    finding(&lineup::<Seesaw>(), 100, Misbehaviour::KillLoop);
}

#[test]
fn a_policy_that_never_kills_misses_guarantees() {
    finding(&lineup::<Idle>(), 40, Misbehaviour::MissedGuarantee);
}

#[test]
fn a_guarantee_is_not_missed_when_every_borrower_is_protected() {
    let report = hunt(&lineup::<Sanctuary>(), 1, 40);
    assert_eq!((report.findings.len(), report.rates.kills), (0, 0));
    assert!(report.rates.shortfall > 0);
}

#[test]
fn answers_that_the_host_refuses_are_found() {
    assert!(finding(&lineup::<Inventive>(), 2, Misbehaviour::RefusedAnswer).sighting.detail.contains("does not exist"));
    assert!(finding(&lineup::<NotANumber>(), 2, Misbehaviour::RefusedAnswer).sighting.detail.contains("NaN"));
}

#[test]
fn answers_that_vary_are_found_on_one_instance_and_between_two() {
    assert!(finding(&lineup::<Counting>(), 5, Misbehaviour::VaryingAnswer).sighting.detail.contains("twice"));
    assert!(finding(&lineup::<Imprinted>(), 10, Misbehaviour::VaryingAnswer).sighting.detail.contains("fresh"));
}

#[test]
fn keys_that_depend_on_more_than_they_declare_are_stale() {
    assert!(finding(&lineup::<ClockWatcher>(), 5, Misbehaviour::StaleKey).sighting.detail.contains("time"));
    assert!(finding(&lineup::<Secretive>(), 10, Misbehaviour::StaleKey).sighting.detail.contains("demand"));
}

#[test]
fn hadoop_s_needless_preemption_is_found_unaided() {
    let hadoop = Lineup { set: vec![("heddle.emulate-hadoop".into(), "true".into())], ..lineup::<Capacity>() };
    let settings = finding(&hadoop, 400, Misbehaviour::NeedlessKill).scenario.settings;
    assert!(settings["yarn.scheduler.capacity.resource-calculator"].ends_with("DominantResourceCalculator"));
}

#[test]
fn the_default_passes() {
    for seed in 1..=3 {
        let report = hunt(&lineup::<Capacity>(), seed, 400);
        assert!(report.findings.is_empty(), "seed {seed}: {:?}", report.findings);
        assert!(report.rates.kills > report.rates.useless_kills);
    }
}

#[test]
fn a_seed_decides_the_report() {
    let report = |seed| format!("{:?}", hunt(&lineup::<Wanton>(), seed, 10));
    assert_eq!(report(7), report(7));
    assert_ne!(report(7), report(8));
}

#[test]
fn clusters_with_every_feature_are_valid_and_reject_no_app() {
    let report = Hunt { seed: 1, runs: 150, features: Features::ALL }.run(&defaults()).unwrap();
    assert_eq!(report.warnings, [""; 0]);
}
