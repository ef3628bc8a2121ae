//! Heddle's own format, and what all formats share.

use std::io::Write;

use flate2::write::GzEncoder;
use heddle_workload::{App, TaskGroup, time, write_json};
use serde_json::json;

use crate::{assert_refused, fixture, fixtures, nodes, outlines, parse, text_of};

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

#[test]
fn every_field_is_read() {
    let trace = fixture("workload.yaml");
    let (workload, small) = (&trace.workload, "memory-mb=1024,vcores=1");
    assert_eq!(workload.settings.values().collect::<Vec<_>>(), ["n", "100", "true"]);
    assert_eq!((workload.until, &workload.expect), (Some(7_200_000), &Some(json!([{"never": "preempt"}]))));
    assert_eq!(
        nodes(&workload.nodes),
        ["2 x memory-mb=16384,vcores=4 in /default-rack", "1 x memory-mb=8192,vcores=2,gpu=1 in /r2"]
    );
    assert_eq!((workload.nodes[0].exclusive, workload.nodes[1].exclusive), (true, false));
    assert_eq!(
        outlines(&trace),
        [
            &format!("train n ada at 1500 | master {small} | 3 x {small} for 1800000"),
            "plain default user at 0 | 1 x vcores=1 for 0"
        ]
    );
    let [App { groups, priority, label, tags, deadline, lifetime, tasks, .. }, plain] = &workload.apps[..] else {
        panic!()
    };
    assert_eq!(
        (&groups[0][..], *priority, label.as_deref(), &tags[0][..]),
        ("research", Some(0), Some("fast"), "spot")
    );
    assert_eq!((*deadline, *lifetime), (Some(5_400_000), Some(86_400_000)));
    let TaskGroup { priority, label, hosts, stage, delay, checkpoint_interval, time_limit, .. } = &tasks[0];
    assert_eq!((*priority, label.as_deref(), &hosts[0][..], *stage, *delay), (5, Some(""), "n3", 1, 500));
    assert_eq!((*checkpoint_interval, *time_limit), (Some(60_000), Some(3_600_000)));
    assert_eq!((plain.priority, plain.tasks[0].priority), (None, 1));
}

#[test]
fn times_round_halves_up_and_doubtful_ones_are_refused() {
    for (text, millis) in [("0.0625", 63), ("0.0004", 0), ("1.5h", 5_400_000), ("2m 3s", 123_000), ("1w", 604_800_000)]
    {
        assert_eq!(time::parse(text), Ok(millis), "{text}");
    }
    for text in ["-1", "-2h", "1:30", "1,500s", "1mo", "30M", "NaN", "1e30", ""] {
        assert!(time::parse(text).is_err(), "{text}");
    }
}

#[test]
fn a_fault_is_named_with_its_place_and_cause() {
    let task = |fields: &str| {
        format!("nodes: [{{count: 2, resources: {{}}}}]\napps:\n- name: a\n  tasks:\n  - {{resources: {{}}, {fields}}}")
    };
    assert_refused(task("duraton: 1"), "file: line 5, column 21: unknown field `duraton`: did you mean `duration`?");
    assert_refused(task("zzz: 1"), "the fields here are count, resources, duration");
    assert_refused(task("delay: -1"), "line 5, column 28: a time cannot be negative");
    assert_refused(task("count: 2147483648"), "not a whole number from 0 to 2147483647");
    assert_refused(
        task("hosts: [n3]"),
        "apps[0].tasks[0]: in app \"a\", the host \"n3\" is no node: the nodes are n1 to n2",
    );
    assert_refused(task("checkpoint_interval: 0"), "checkpoint_interval is 0");
    for (text, cause) in [
        ("{\"apps\": [\n{\"name\": \"a\", \"submit\": -1\n}]}", "line 2, column 26: a time cannot be negative"),
        (r#"{"aps": []}"#, "did you mean `apps`?"),
        (r#"{"\u001b[2J": 1}"#, "`\\u{1b}[2J`"),
        (r#"{"apps": [{"name": "a"}, {"name": "a"}]}"#, "apps[1]: the name \"a\" is already that of apps[0]"),
        (r#"{"settings": {"a": 1, "a": 2}}"#, "\"a\" is given twice"),
        (r#"{"apps": [{"name": "a""#, "ends in the middle"),
        ("version: 2", "version 2, and this Heddle reads version 1"),
        ("nodes: [{resources: {memory: 16G}}]", "powers of 1000 or of 1024"),
        ("nodes: [{resources: {memory: 1, memory-mb: 1}}]", "given twice"),
        ("nodes: [{count: 1}]", "missing field `resources`"),
        ("nodes: [{count: 1000001, resources: {}}]", "limit of 1000000"),
        ("nodes: [{resources: {}, label: x}, {resources: {}, label: x, exclusive: false}]", "nodes[1]: the label"),
        (" \n", "the file is empty"),
        ("// mine\n{}", "comment"),
        ("<configuration/>", "--conf"),
        ("Dear reader", "no workload or trace that Heddle knows"),
    ] {
        assert_refused(text, cause);
    }
}

#[test]
fn a_huge_count_is_only_a_number() {
    let trace = parse(r#"{"apps": [{"name": "a", "tasks": [{"count": 2147483647, "resources": "vcores=1"}]}]}"#);
    assert_eq!(outlines(&trace), ["a default user at 0 | 2147483647 x vcores=1 for 0"]);
}

#[test]
fn input_that_would_explode_is_refused() {
    let level = |n: u32| format!("  - &a{n} [{}]\n", vec![format!("*a{}", n - 1); 10].join(", "));
    assert_refused(format!("expect:\n  - &a0 x\n{}", (1..12).map(level).collect::<String>()), "limit");
    assert_refused(format!("{{\"expect\": {}", "[".repeat(1000)), "recursion limit");
    assert_refused(format!("expect: {}", "[".repeat(200) + &"]".repeat(200)), "limit");
    assert_refused(gzipped(format!("{{\"description\": \"{}", "x".repeat(17 << 20)).as_bytes()), "limit of 16 MiB");
}

#[test]
fn every_format_reads_the_same_however_it_was_saved() {
    for entry in fixtures().read_dir().unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let (text, clean) = (text_of(&name), fixture(&name));
        let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let windows = format!("\u{feff}{}\r\n", text.replace('\n', "\r\n")).into_bytes();
        for saved in [gzipped(text.as_bytes()), utf16, windows, text.replace('\n', "\r").into_bytes()].map(parse) {
            assert_eq!((&saved.workload, &saved.skipped), (&clean.workload, &clean.skipped), "{name}");
        }
        let packed = gzipped(text.as_bytes());
        assert_refused(&packed[..packed.len() - 9], "cut short");
    }
}

#[test]
fn written_json_has_a_version_and_no_defaults() {
    let mut written = Vec::new();
    let trace =
        parse("apps: [{name: a, user: user, submit: 1.25, tasks: [{count: 1, resources: memory=1Gi, duration: 1m}]}]");
    write_json(&trace.workload, &mut written).unwrap();
    let app = json!({"name": "a", "submit": 1.25, "tasks": [{"resources": {"memory-mb": 1024}, "duration": 60}]});
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&written).unwrap(), json!({"version": 1, "apps": [app]}));
}
