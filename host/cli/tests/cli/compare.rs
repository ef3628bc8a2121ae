//! `heddle compare`. The page itself is tested in a browser, by `tests/browser/run`.

use serde_json::Value;

use crate::support::{Output, Scratch, assert_mentions};

const WAIT_BEFORE_KILL: &str = "yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill";

/// `early` fills the cluster for 1000 seconds. Halfway through, `late` wants its queue's half for as long.
const CROWDED: &str = "
settings:
  yarn.scheduler.capacity.root.queues: a,b
  yarn.scheduler.capacity.root.a.capacity: 50
  yarn.scheduler.capacity.root.b.capacity: 50
  yarn.scheduler.capacity.user-limit-factor: -1
nodes: [{count: 10, resources: {memory: 1Gi, vcores: 1}}]
apps:
  - {name: early, queue: a, tasks: [{count: 10, resources: {memory: 1Gi}, duration: 1000}]}
  - {name: late, queue: b, submit: 500, tasks: [{count: 5, resources: {memory: 1Gi}, duration: 500}]}
";

fn compare_in(scratch: &Scratch, arguments: &str) -> Output {
    scratch.heddle(&["compare", "w.yaml"].into_iter().chain(arguments.split(' ')).collect::<Vec<_>>())
}

fn compare(arguments: &str) -> Output {
    compare_in(Scratch::new().write("w.yaml", CROWDED), arguments)
}

fn names(json: &Value) -> Vec<&str> {
    json["contenders"].as_array().unwrap().iter().map(|run| run["name"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() < 0.01, "{value} is not about {expected}");
}

#[test]
fn fairness_is_jains_index_of_the_guarantees_met() {
    let json = compare("default capacity --json").json();
    let (without, with) = (&json["contenders"][0], &json["contenders"][1]);
    // `b` is due its half for 1000 seconds and holds it for 500. `a` always has its own.
    assert_near(&without["queues"][0]["guarantee_met"], 1.0);
    assert_near(&without["queues"][1]["guarantee_met"], 0.5);
    assert_near(&without["total"]["guarantee_met"], 0.75);
    assert_near(&without["total"]["fairness"], 1.5 * 1.5 / (2.0 * 1.25));
    assert!(with["total"]["fairness"].as_f64() > without["total"]["fairness"].as_f64());
}

#[test]
fn each_run_has_the_figures_that_simulate_gives() {
    let scratch = Scratch::new();
    let alone =
        scratch.write("w.yaml", CROWDED).heddle(&["simulate", "w.yaml", "--policy", "capacity", "--json"]).json();
    let compared = compare_in(&scratch, "capacity --json").json();
    assert_eq!(names(&compared), ["default", "capacity"]);
    for (key, value) in alone["total"].as_object().unwrap() {
        assert_eq!(&compared["contenders"][1]["total"][key], value, "{key}");
    }
}

#[test]
fn the_table_shows_changes_the_parting_and_uneven_preemption() {
    let table = compare("default capacity --by-queue").success();
    // Two apps were accepted and ten tasks started before the first round that sees `late`.
    assert_mentions(&table, &["root.b", " pt", "after 12 shared decisions", "capacity warned container", "of early"]);
    assert_mentions(&table, &["Preemption is off in default"]);
    let even = compare("default capacity --policy capacity").success();
    assert!(even.contains("capacity made the same decisions as default") && !even.contains("is off"), "{even}");
}

#[test]
fn a_late_parting_is_the_first_difference_between_the_event_logs() {
    let scratch = Scratch::new();
    let before = "  - {name: busy, queue: a, tasks: [{count: 3000, resources: {memory: 1Gi}, duration: 1}]}\n";
    let later =
        CROWDED.replace("submit: 500", "submit: 5500").replace("early, queue: a,", "early, queue: a, submit: 5000,");
    scratch.write("w.yaml", later + before);
    let decisions = |wait: u32| {
        let set = format!("{WAIT_BEFORE_KILL}={wait}");
        scratch.heddle(&["simulate", "w.yaml", "--policy", "capacity", "--set", &set, "--events", "log"]).success();
        let events =
            scratch.read("log").lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>();
        events.into_iter().filter(|event| event["event"] != "finish").collect::<Vec<_>>()
    };
    let (slow, quick) = (decisions(60_000), decisions(3000));
    let shared = slow.iter().zip(&quick).take_while(|(slow, quick)| slow == quick).count();
    assert!(shared > 3000);

    let json = compare_in(&scratch, &format!("capacity --sweep {WAIT_BEFORE_KILL}=60000,3000 --json")).json();
    let parting = &json["contenders"][1]["parting"];
    assert_eq!((&parting["shared_decisions"], &parting["at_seconds"]), (&shared.into(), &quick[shared]["t"]));
    assert_mentions(parting["this"].as_str().unwrap(), &["killed container"]);
}

#[test]
fn the_number_of_jobs_changes_nothing() {
    let [one, many] =
        [1, 8].map(|jobs| compare(&format!("default fair capacity capacity,fair --json -j {jobs}")).success());
    assert_eq!(one, many);
}

#[test]
fn a_contender_replaces_the_shared_policy_in_its_role() {
    assert_eq!(names(&compare("default fair --policy fifo --json").json()), ["default", "fair"]);
}

#[test]
fn sweeps_multiply_and_a_policys_setting_skips_contenders_without_it() {
    let json =
        compare(&format!("--sweep {WAIT_BEFORE_KILL}=1,2 --sweep heddle.emulate-hadoop=true,false --json")).json();
    assert_eq!(names(&json).len(), 4);
    assert_eq!(names(&json)[1], "max_wait_before_kill=1 emulate-hadoop=false");
    let json = compare("fifo fair --sweep fair.size-based-weight=true,false --json").json();
    assert_eq!(names(&json), ["fifo", "fair size-based-weight=true", "fair size-based-weight=false"]);
}

#[test]
fn a_config_that_the_workload_overrules_is_pointed_out() {
    let scratch = Scratch::new();
    let property = "<property><name>yarn.scheduler.capacity.root.a.capacity</name><value>90</value></property>";
    scratch.write("w.yaml", CROWDED).write("new.xml", format!("<configuration>{property}</configuration>"));
    assert_mentions(&compare_in(&scratch, "new.xml").success(), &["In new.xml:", "overrule 1 key", "root.a.capacity"]);
}

#[test]
fn names_stay_text_in_a_spreadsheet() {
    let scratch = Scratch::new();
    for name in ["=1+1", "@x.xml", "2024-01"] {
        scratch.write(name, "<configuration/>");
    }
    let csv = compare_in(scratch.write("w.yaml", CROWDED), "=1+1 @x.xml 2024-01 fair --csv").success();
    let names: Vec<_> = csv.lines().map(|line| line.split(',').next().unwrap()).collect();
    assert_eq!(names, [r#""contender""#, r#""'=1+1""#, r#""'@x.xml""#, r#""'2024-01""#, r#""fair""#]);
}

#[test]
fn mistakes_are_refused_by_name() {
    assert_mentions(&compare("default fiar").refusal(), &["contender fiar", "fifo"]);
    assert_mentions(&compare("default absent.xml").refusal(), &["contender absent.xml"]);
    assert_mentions(&compare("fifo --sweep typo.patience=1,2").refusal(), &["typo.patience", "change nothing"]);
    assert_mentions(&compare("fifo fair --html absent/page.html").refusal(), &["--html", "cannot be written"]);
    let values = vec!["1"; 300].join(",");
    assert_mentions(&compare(&format!("--sweep {WAIT_BEFORE_KILL}={values}")).refusal(), &["limit of 256"]);
}

#[test]
fn a_workload_without_apps_still_gets_a_page() {
    let scratch = Scratch::new();
    compare_in(scratch.write("w.yaml", "nodes: [{resources: {memory: 1Gi, vcores: 1}}]"), "fair --html page.html")
        .success();
    assert_mentions(&scratch.read("page.html"), &["No queue was given an app"]);
    assert!(!scratch.read("page.html").contains("NaN"));
}
