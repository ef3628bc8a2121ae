//! SLS, SYNTH, Rumen, the REST API and a ResourceManager's log.

use crate::{assert_refused, fixture, nodes, outline, outlines, parse, skipped, text_of};

const LEAST: &str = "memory-mb=1024,vcores=1";

#[test]
fn sls_jobs_take_sls_defaults() {
    let trace = fixture("sls-jobs.json");
    let stream = format!("default default at 1000 | master {LEAST} | 1 x {LEAST} for 60000");
    let sort = format!(
        "sort etl ada at 2000 | master memory-mb=2048,vcores=1 | 3 x {LEAST} for 5000 | 1 x memory-mb=12000,vcores=1 for 700"
    );
    assert_eq!(outlines(&trace), [format!("job2 {stream}"), format!("job2#2 {stream}"), sort]);
    let order: Vec<_> =
        trace.workload.apps[2].tasks.iter().map(|tasks| (tasks.stage, tasks.priority, tasks.delay)).collect();
    assert_eq!(order, [(0, 20, 0), (1, 10, 250)]);
    assert_eq!(skipped(&trace), [("a task with no duration", 1)]);
    assert!(trace.notes.contains(&"These fields are ignored: container.colour.".into()));
    assert_eq!(
        nodes(&trace.suggested_nodes),
        ["3 x memory-mb=12288,vcores=10 in /rack0", "2 x memory-mb=12288,vcores=10 in /rack1"]
    );
    assert_refused(
        r#"{"job.start.ms": 0, "job.count": 1e15, "job.tasks": [{"duration.ms": 1}]}"#,
        "would generate more",
    );
}

#[test]
fn a_topology_has_only_nodes() {
    let workload = fixture("sls-nodes.json").workload;
    assert_eq!(nodes(&workload.nodes), ["2 x memory-mb=10240,vcores=10 in /r1", "1 x memory-mb=4096,vcores=2 in /r2"]);
    assert_eq!((workload.nodes[1].label.as_deref(), workload.nodes[1].exclusive), (Some("ssd"), false));
    assert!(workload.apps.is_empty());
    assert_eq!(parse(format!("[{}]", text_of("sls-nodes.json").replacen('\n', ",", 1))).workload, workload);
}

#[test]
fn synth_draws_from_its_distributions() {
    let text = text_of("synth.json").replace("\"num_jobs\": 20", "\"num_jobs\": 2000");
    let trace = parse(&text);
    let (flat, feeds): (Vec<_>, Vec<_>) = trace.workload.apps.iter().partition(|app| &*app.queue == "batch");
    assert!((1420..1580).contains(&flat.len()), "three in four, within four deviations: {}", flat.len());
    let feed = format!("live user at 5000 | master {LEAST} | 2 x memory-mb=1024,vcores=3 for 45000");
    assert!(feeds.iter().all(|app| outline(app).ends_with(&feed) && app.deadline.is_none()));
    assert!(flat.iter().all(|app| (100_000..200_000).contains(&app.submit) && app.deadline == Some(120_000)));
    assert!(flat.iter().all(|app| outline(app).ends_with("1 x memory-mb=2048,vcores=1 for 30000")));
    let maps = flat.iter().flat_map(|app| &app.tasks).filter(|tasks| tasks.stage == 0);
    let seconds: Vec<_> = maps.flat_map(|tasks| vec![tasks.duration as f64 / 1000.0; tasks.count as usize]).collect();
    let mean = seconds.iter().sum::<f64>() / seconds.len() as f64;
    let deviation = (seconds.iter().map(|time| (time - mean).powi(2)).sum::<f64>() / seconds.len() as f64).sqrt();
    assert_eq!(seconds.len(), 4 * flat.len());
    assert!((mean - 100.0).abs() < 1.0 && (deviation - 20.0).abs() < 1.0, "{mean} and {deviation}");
    assert_eq!(trace.suggested_nodes.iter().map(|rack| rack.count).collect::<Vec<_>>(), [3, 3]);
    assert_eq!(parse(&text).workload, trace.workload);
    assert_ne!(parse(text.replace("\"rand_seed\": 7", "\"rand_seed\": 8")).workload, trace.workload);
}

#[test]
fn synth_is_bounded_and_checked() {
    let changed = |from, to| text_of("synth.json").replace(from, to);
    assert_refused(changed("\"num_jobs\": 20", "\"num_jobs\": 2000000000"), "would generate more");
    assert_refused(changed("\"mtasks_avg\": 4", "\"mtasks_avg\": 4e12"), "would generate more");
    assert_refused(changed("\"class_weight\": 1", "\"class_weight\": 0"), "class_weight must be");
}

#[test]
fn rumen_replays_each_tasks_best_attempt() {
    let (trace, master) = (fixture("rumen.json"), "master memory-mb=1536,vcores=1");
    let expected = [
        format!("job_9_1 default bob at 0 | {master} | 1 x {LEAST} for 1000"),
        format!("job_9_2 etl ada at 5000 | {master} | 1 x {LEAST} for 4000 | 1 x memory-mb=3072,vcores=2 for 2500"),
    ];
    assert_eq!(outlines(&trace), expected);
    assert_eq!(trace.workload.apps[1].tasks[1].stage, 1);
    assert_eq!(skipped(&trace), [("a task with no finished attempt", 1), ("no submit time", 1)]);
    assert_eq!(
        nodes(&trace.suggested_nodes),
        ["2 x memory-mb=10240,vcores=10 in /r1", "1 x memory-mb=10240,vcores=10 in /r2"]
    );
}

#[test]
fn rest_apps_keep_their_memory_seconds() {
    let trace = fixture("rest-apps.json");
    let expected = [
        "application_9_0001 web bob at 0 | master memory-mb=4096,vcores=2 | 2 x memory-mb=4096,vcores=2 for 50000",
        "application_9_0002 root.etl ada at 60000 | master memory-mb=2048,vcores=1 | 3 x memory-mb=2048,vcores=1 for 100000",
    ];
    assert_eq!(outlines(&trace), expected);
    let app = &trace.workload.apps[1];
    assert_eq!((app.priority, &app.label, app.tags.join(" ")), (Some(3), &None, "spot night".into()));
    assert_eq!(skipped(&trace), [("never given a container", 1)]);
    assert_eq!(parse(text_of("rest-apps.json").repeat(2)).workload, trace.workload);
}

#[test]
fn rest_nodes_add_what_is_used_to_what_is_free() {
    let trace = fixture("rest-nodes.json");
    let expected = ["1 x memory-mb=8192,vcores=4,yarn.io/gpu=4 in /r1", "1 x memory-mb=4096,vcores=8 in /default-rack"];
    assert_eq!(nodes(&trace.workload.nodes), expected);
    assert_eq!(trace.workload.nodes[0].label.as_deref(), Some("gpu"));
    assert_eq!(skipped(&trace), [("a node out of service", 1)]);
}

#[test]
fn other_rest_answers_are_explained() {
    assert_refused(r#"{"scheduler": {"schedulerInfo": {}}}"#, "save /ws/v1/cluster/apps");
    assert_refused(r#"{"apps": null}"#, "no job or node");
    assert_refused(r#"{"RemoteException": {}}"#, "an error that YARN's REST API answered with");
}

/// The fixture's clock is two hours ahead of UTC.
#[test]
fn a_log_is_replayed_by_container_or_else_by_summary() {
    let (trace, big) = (fixture("resourcemanager.log"), "memory-mb=2048,vcores=2");
    let expected = [
        format!("application_8_0076 root.etl cy at 0 | master {LEAST} | 2 x {LEAST} for 100000"),
        format!(
            "application_9_0001 root.etl ada at 60000 | master memory-mb=512,vcores=1 | 1 x {big} for 10000 | 1 x {big} for 8500"
        ),
        format!("application_9_0002 web bob at 70000 | 1 x {LEAST} for 30000"),
    ];
    assert_eq!(outlines(&trace), expected);
    let app = &trace.workload.apps[1];
    assert_eq!((app.tasks[0].delay, app.tasks[1].delay, app.tags.join(" ")), (0, 3000, "spot night".into()));
    assert_eq!(skipped(&trace), [("submitted before the log starts, with no summary", 1)]);
    let cluster = ["1 x memory-mb=4096,vcores=4 in /default-rack", "1 x memory-mb=8192,vcores=2 in /default-rack"];
    assert_eq!(nodes(&trace.suggested_nodes), cluster);
    assert_eq!(trace.suggested_settings["yarn.scheduler.minimum-allocation-mb"], "512");
}

#[test]
fn a_log_that_starts_in_mid_life_suggests_no_cluster() {
    let text = text_of("resourcemanager.log");
    let lines: Vec<_> = text.lines().collect();
    assert!(parse([&lines[2..], &lines[1..2]].concat().join("\n")).suggested_nodes.is_empty());
}
