use crate::support::{Scratch, assert_mentions, run};

const HADOOPS: &str =
    "org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.ProportionalCapacityPreemptionPolicy";
const QUEUES: &str = "
yarn.scheduler.capacity.root.queues=a,b
yarn.scheduler.capacity.root.a.capacity=50
yarn.scheduler.capacity.root.b.capacity=50
";
const MONITOR_ON: &str = "yarn.resourcemanager.scheduler.monitor.enable=true\n";

/// How to put the plug-in in, and how to take it out.
fn setup(keys: &str, flags: &[&str]) -> (String, String) {
    let scratch = Scratch::new();
    scratch.write("site.properties", format!("{QUEUES}{keys}"));
    let printed = run(&mut scratch.command(&[&["yarn", "setup", "site.properties"], flags].concat())).success();
    let (putting_in, taking_out) = printed.split_once("To take it out").unwrap();
    (putting_in.into(), taking_out.into())
}

fn sets(key: &str, value: &str) -> String {
    format!("{key}</name><value>{value}</value>")
}

#[test]
fn an_observer_runs_beside_hadoops_preemption_and_does_not_switch_it_on() {
    let beside = sets("monitor.policies", &format!("{HADOOPS},heddle.yarn.Observer"));
    assert_mentions(&setup(MONITOR_ON, &["--observe"]).0, &[&beside, "/home/host/yarn.sock"]);

    let (putting_in, taking_out) = setup("", &["--observe"]);
    assert_mentions(&putting_in, &[&sets("monitor.enable", "true"), &sets("monitor.policies", "heddle.yarn.Observer")]);
    assert_mentions(
        &taking_out,
        &["remove yarn.resourcemanager.scheduler.monitor.enable", "remove heddle.yarn.socket"],
    );
}

#[test]
fn keys_that_would_stop_another_scheduler_from_starting_are_not_printed() {
    let scratch = Scratch::new();
    scratch.write("site.properties", "yarn.resourcemanager.scheduler.class=org.example.FairScheduler");
    let refusal = run(&mut scratch.command(&["yarn", "setup", "site.properties"])).refusal();
    assert_mentions(&refusal, &["FairScheduler", "needs the Capacity Scheduler"]);
}

#[test]
fn a_socket_that_java_could_not_reach_is_not_printed() {
    let scratch = Scratch::new();
    scratch.write("site.properties", QUEUES);
    let mut command = scratch.command(&["yarn", "setup", "site.properties"]);
    assert_mentions(&run(command.env("HEDDLE_HOME", "long/".repeat(20))).refusal(), &["106 bytes", "HEDDLE_HOME"]);
}

#[test]
fn preemption_replaces_only_hadoops_own_monitor() {
    let monitors = format!("{MONITOR_ON}yarn.resourcemanager.scheduler.monitor.policies=com.example.Own, {HADOOPS}");
    let (putting_in, taking_out) = setup(&monitors, &[]);
    assert_mentions(&putting_in, &[&sets("monitor.policies", "com.example.Own,heddle.yarn.Preemption")]);
    assert_mentions(&taking_out, &[&sets("monitor.policies", &format!("com.example.Own,{HADOOPS}"))]);
    assert!(!putting_in.contains("ordering-policy"), "{putting_in}");
}

#[test]
fn each_queue_falls_back_on_the_order_that_it_has_even_in_a_second_setup() {
    for fair in ["fair", "heddle.yarn.FairApps"] {
        let (putting_in, taking_out) =
            setup(&format!("yarn.scheduler.capacity.root.b.ordering-policy={fair}"), &["--ordering"]);
        let (root, leaf) = (
            sets("root.ordering-policy", "heddle.yarn.UtilizationQueues"),
            sets("a.ordering-policy", "heddle.yarn.FifoApps"),
        );
        assert_mentions(&putting_in, &[&root, &leaf]);
        assert_eq!(putting_in.contains(&sets("b.ordering-policy", "heddle.yarn.FairApps")), fair == "fair");
        assert_mentions(
            &taking_out,
            &[&sets("b.ordering-policy", "fair"), "remove yarn.scheduler.capacity.root.a.ordering-policy"],
        );
    }
}
