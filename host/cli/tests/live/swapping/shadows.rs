use heddle_api::v1::ShadowReport;
use heddle_api::v1::disagreement::Kind;

use super::*;

impl Cluster {
    fn shadow(&self, arguments: &[&str]) -> String {
        let revision = self.policy(&[&["push"], arguments].concat()).line();
        self.policy(&["shadow", &revision]).success();
        revision
    }

    #[track_caller]
    fn wait_for_report(&self, revision: &str, holds: impl Fn(&ShadowReport) -> bool) -> ShadowReport {
        wait_for("the shadow's report", || self.revision(revision).shadow.filter(&holds))
    }
}

fn subjects(report: &ShadowReport, kind: Kind) -> Vec<String> {
    report.disagreements.iter().filter(|it| it.kind() == kind).map(|it| it.subject.clone()).collect()
}

#[test]
fn a_shadow_says_whom_it_would_kill_and_kills_nobody() {
    let mut cluster = Cluster::new(4, &[NO_PREEMPTION]);
    let shadow = cluster.shadow(&["capacity"]);
    let borrower = cluster.fill("b", 4);
    cluster.start("a1", 1, None);
    // Twenty rounds are five times the wait before a kill.
    let report = cluster.wait_for_report(&shadow, |report| report.rounds_disagreed >= 20);
    // Hadoop takes the newest container.
    assert_eq!((subjects(&report, Kind::WouldKill), report.would_spare), (vec![format!("{borrower}.4")], 0));
    assert_eq!((cluster.app(&borrower).running, cluster.warned(&borrower)), (4, vec![]));
    assert_mentions(&cluster.policy(&["status"]).success(), &["would kill", "app-1.4", "root.b"]);

    cluster.restart();
    assert!(cluster.revision(&shadow).shadow.unwrap().rounds >= report.rounds - 1);
    cluster.wait_for_report(&shadow, |later| later.rounds_disagreed > report.rounds_disagreed + 5);
    cluster.policy(&["shadow", "--stop", &shadow]).success();
    assert_eq!(cluster.revision(&shadow).state(), State::Stored);
}

#[test]
fn a_shadow_says_whom_it_would_spare_and_the_live_policys_twin_never_disagrees() {
    let cluster = Cluster::new(4, &[&wait_before_kill(2000)]);
    let (shield, twin) = (cluster.shadow(&["minimum-runtime"]), cluster.shadow(&["capacity"]));
    let borrower = cluster.fill("b", 4);
    cluster.wait_for_running(&cluster.start("a1", 1, None), 1);
    let report = cluster.wait_for_report(&shield, |report| report.would_spare > 0);
    assert!(subjects(&report, Kind::WouldSpare).contains(&cluster.preempted(&borrower)[0].id), "{report:?}");
    assert_eq!(report.would_kill, 0);
    assert_eq!(cluster.wait_for_report(&twin, |report| report.agreed > 0).rounds_disagreed, 0);
}

#[test]
fn a_shadow_ordering_says_whom_it_would_serve_sooner() {
    let cluster = Cluster::new(1, &[NO_PREEMPTION]);
    let (shadow, holder) = (cluster.shadow(&["deadline"]), cluster.fill("b", 1));
    let (earlier, urgent) = (cluster.start("b", 1, Some(7_200_000)), cluster.start("b", 1, Some(60_000)));
    cluster.wait_for_report(&shadow, |report| subjects(report, Kind::WouldServeSooner).contains(&urgent));
    cluster.finish_one(&holder);
    cluster.wait_for_running(&earlier, 1);
}

#[test]
fn a_shadow_that_never_answers_holds_up_no_kill() {
    let cluster = Cluster::new(4, &[]);
    let shadow = cluster.shadow(&[cluster.guest(&Guest::named("loop-in-plan").component)]);
    let borrower = cluster.fill("b", 4);
    cluster.wait_for_running(&cluster.start("a1", 1, None), 1);
    assert_eq!(cluster.preempted(&borrower).len(), 1);
    let report = cluster.wait_for_report(&shadow, |report| report.rounds >= 2);
    assert!(report.rounds_skipped > 0 && report.would_spare == 0, "rounds waited for it: {report:?}");
    assert_eq!(cluster.revision(&shadow).recent_faults[0].kind, "out-of-fuel");
}

#[test]
fn what_a_policy_logs_reaches_a_terminal_as_text() {
    let cluster = Cluster::new(1, &[]);
    let noisy =
        r#"(data (i32.const 1024) "a\1b[2Jb") (func $plan (param i32) (call $log (i32.const 1024) (i32.const 6)))"#;
    let shadow = cluster.shadow(&[cluster.guest(&component(noisy))]);
    cluster.fill("b", 1);
    let log = wait_for("a line", || Some(cluster.policy(&["log", &shadow]).success()).filter(|log| !log.is_empty()));
    assert!(log.contains("[2Jb") && !log.contains('\x1b'), "{log:?}");
}
