//! SWF, Slurm and Alibaba.

use crate::{assert_refused, fixture, nodes, outlines, parse, skipped, text_of};

#[test]
fn an_swf_job_has_a_task_for_each_processor() {
    let trace = fixture("jobs.swf");
    let expected = [
        "job1 default u7 at 0 | 4 x vcores=1 for 100000",
        "job3 default user at 20000 | 1 x memory-mb=2,vcores=1 for 50000",
        "job2 default u8 at 30000 | 2 x memory-mb=2049,vcores=1 for 0",
    ];
    assert_eq!(outlines(&trace), expected);
    let first = &trace.workload.apps[0];
    assert_eq!((&first.groups[0][..], first.tasks[0].time_limit), ("g3", Some(600_000)));
    let reasons = [
        "no run time",
        "cancelled before it ran",
        "no processors",
        "part of a checkpointed job, which has its own row",
        "fewer than 18 columns (first on line 10)",
    ];
    assert_eq!(skipped(&trace), reasons.map(|reason| (reason, 1)));
    assert!(trace.notes.iter().any(|note| note.contains("no gang scheduling")));
    let machine = ["1 x memory-mb=9216,vcores=3 in /default-rack", "1 x memory-mb=6144,vcores=2 in /default-rack"];
    assert_eq!(nodes(&trace.suggested_nodes), machine);
    assert!(trace.workload.nodes.is_empty() && trace.workload.settings.is_empty());
}

#[test]
fn swf_needs_no_header_and_may_repeat_a_job_number() {
    let trace = parse("1 0 0 5 1 -1 -1 1 -1 -1 1 1 1 -1 -1 -1 -1 -1\n".repeat(3));
    assert_eq!(trace.workload.apps.iter().map(|app| &app.name).collect::<Vec<_>>(), ["job1", "job1#2", "job1#3"]);
    assert_refused("; Version: 2\n1 2 3\n", "no job or node that can be used; 1 skipped: fewer than 18 columns");
}

#[test]
fn a_slurm_job_has_a_task_for_each_node() {
    let trace = fixture("sacct.txt");
    let expected = [
        "10 gpu ada at 0 | 2 x memory-mb=32000,vcores=8,yarn.io/gpu=2 for 90000000",
        "11_[1-5:2,9%2] short bob at 120000 | 4 x memory-mb=3000,vcores=2 for 150000",
        "13 long bob at 86460000 | 1 x memory-mb=2048,vcores=1 for 600000",
    ];
    assert_eq!(outlines(&trace), expected);
    let limits: Vec<_> = trace.workload.apps.iter().map(|app| app.tasks[0].time_limit).collect();
    assert_eq!(limits, [Some(172_800_000), None, None]);
    let damaged = "a time that is not like 2024-01-31T23:59:00 (first on line 7)";
    assert_eq!(skipped(&trace), [("a step of a job", 1), ("never started", 1), (damaged, 1)]);
    assert_eq!(trace.workload.settings["yarn.resource-types"], "yarn.io/gpu");
    assert_eq!(trace.suggested_settings["yarn.scheduler.maximum-allocation-mb"], "32768");
    assert_eq!(trace.suggested_settings["yarn.scheduler.maximum-allocation-vcores"], "8");
}

#[test]
fn slurm_exports_may_end_rows_with_a_pipe_and_overlap() {
    let (text, clean) = (text_of("sacct.txt"), fixture("sacct.txt"));
    assert_eq!(parse(text.replace('\n', "|\n")).workload, clean.workload);
    let joined = parse(text.repeat(2));
    assert_eq!(joined.workload, clean.workload);
    assert!(skipped(&joined).contains(&("a repeat of an earlier row", 3)));
}

#[test]
fn slurm_columns_vary() {
    let raw = parse("JobIDRaw,Submit,ElapsedRaw,TimelimitRaw,AllocCPUS\n7,1700000000,90,2,1.50K\n");
    assert_eq!(outlines(&raw), ["7 default user at 0 | 1536 x vcores=1 for 90000"]);
    assert_eq!(raw.workload.apps[0].tasks[0].time_limit, Some(120_000));
    let time = "2020-01-01T00:00:00";
    for qos in ["|normal", ""] {
        let row = format!(
            "7|7|c|p{qos}|acct|g|1|ada|2|{time}|{time}|{time}|{time}|00:01:00|0:0|COMPLETED|1|4|4|2147484148Mn|||01:00:00|n1|a|b"
        );
        assert_eq!(outlines(&parse(row)), ["7 p ada at 0 | 1 x memory-mb=2000,vcores=4 for 60000"]);
    }
    assert_refused("7|ada|00:01:00|4|x\n", "no header to name their columns");
    assert_refused("JobID|JobName|AllocCPUS|State\n7|a|1|COMPLETED\n", "no column Submit: export with `sacct");
    assert_refused("   JobID    JobName\n-------- ----------\n7        a\n", "--parsable2");
}

#[test]
fn alibaba_pods_run_on_its_nodes() {
    let mut trace = fixture("pods.csv");
    let expected = [
        "pod-a default user at 10000 | 1 x memory-mb=20000,vcores=3,yarn.io/gpu=1 for 60000",
        "pod-b default user at 20000 | 1 x memory-mb=4096,vcores=8 for 480000",
    ];
    assert_eq!(outlines(&trace), expected);
    assert_eq!((&trace.workload.apps[0].tags[0][..], &trace.workload.apps[1].groups[0][..]), ("BE", "LS"));
    assert_eq!(skipped(&trace), [("never scheduled", 1)]);
    assert!(
        trace.workload.settings["yarn.scheduler.capacity.resource-calculator"].ends_with("DominantResourceCalculator")
    );
    trace.use_nodes_of(fixture("machines.csv")).unwrap();
    let machines = [
        "2 x memory-mb=131072,vcores=32 in /default-rack",
        "1 x memory-mb=524288,vcores=96,yarn.io/gpu=8 in /default-rack",
    ];
    assert_eq!(nodes(&trace.workload.nodes), machines);
    assert_refused("name,cpu_milli,memory_mib,num_gpu\np,1,1,1\n", "without times cannot be replayed");
}

#[test]
fn a_table_may_come_from_a_spreadsheet() {
    let quoted: String =
        text_of("pods.csv").lines().map(|line| format!("\"{}\"\n", line.replace(',', "\";\""))).collect();
    assert_eq!(
        parse(format!("Pods of May\n;;;\n{quoted};;;\nTotal;1;1;1;1;;;;1;1;1\n")).workload,
        fixture("pods.csv").workload
    );
    assert_refused("sn;cpu_milli;memory_mib;gpu\nm1;32.000;131.072;0\n", "not a whole number (first on line 2)");
}
