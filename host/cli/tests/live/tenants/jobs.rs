//! Experiments that tenants run on the host.

use std::fs;

use heddle_api::v1::job_event::Event;
use heddle_api::v1::job_input::Part;
use heddle_api::v1::jobs_client::JobsClient;
use heddle_api::v1::{JobCommand, JobFile, JobInput};
use nix::sched::{CpuSet, sched_getaffinity};
use nix::unistd::Pid;
use serde_json::{Value, json};

use super::{Site, connect, tasks, words};
use crate::guest::Guest;
use crate::support::{Process, assert_mentions, block_on, repository, wait_for, wait_until};

/// It would take hours, and its first app ends at once.
const ENDLESS: &str = "simulate endless.yaml --every-tick --native --on-host";

fn site() -> Site {
    let site = Site::new(1);
    site.write("w.yaml", fs::read(repository("examples/two-teams.yaml")).unwrap()).write(
        "endless.yaml",
        "settings: {yarn.scheduler.capacity.maximum-am-resource-percent: 1, yarn.resourcemanager.nodemanagers.heartbeat-interval-ms: 1}
nodes: [{resources: 'memory=4Gi,vcores=4'}]
apps: [{name: a, tasks: [{resources: memory=1Gi, duration: 1}]}, {name: b, tasks: [{resources: memory=1Gi, duration: 3000d}]}]",
    );
    site
}

fn jobs(site: &Site) -> Vec<Value> {
    site.admin("job list --json").json()["jobs"].as_array().unwrap().clone()
}

fn start_endless(site: &Site, token: &str) -> Process {
    let (before, job) = (jobs(site).len(), site.spawn_as(token, ENDLESS));
    wait_until("the job to be queued", || jobs(site).len() > before);
    job
}

/// The ids of the host's children.
fn children(site: &Site) -> Vec<String> {
    let threads = fs::read_dir(format!("/proc/{}/task", site.daemon.process.id())).unwrap().flatten();
    let lists: String = threads.flat_map(|thread| fs::read_to_string(thread.path().join("children"))).collect();
    lists.split_whitespace().map(String::from).collect()
}

#[test]
fn a_job_prints_and_writes_what_a_local_run_does() {
    let site = site();
    site.write("nan.wasm", Guest::named("nan-key").component);
    site.write(
        "conf/yarn-site.xml",
        "<configuration><property><name>a.b</name><value>c</value></property></configuration>",
    );
    site.write("scenarios/one.yaml", fs::read(repository("policies/library/scenarios/aging/overtakes.yaml")).unwrap());
    for (line, files) in [
        ("simulate w.yaml --conf conf --policy nan.wasm --events log --html page", &["log", "page"][..]),
        ("compare w.yaml fifo fair --csv", &[]),
        ("policy test scenarios --policy fifo", &[]),
        ("policy check nan.wasm --runs 2", &["findings/refused-answer.json"]),
        ("policy check nan.wasm --workload w.yaml --out found", &["found/refused-answer.json"]),
    ] {
        let take = |name: &&str| (site.read(name), fs::remove_file(site.path(name)).expect(line));
        let (here, written) = (site.admin(line), Vec::from_iter(files.iter().map(take)));
        let there = site.amber(&format!("{line} --on-host"));
        assert!(matches!(here.code, Some(0 | 1)), "{here:?}");
        assert_eq!((there.code, there.stdout, there.stderr), (here.code, here.stdout, here.stderr));
        assert!(files.iter().map(take).eq(written), "{line}");
    }
}

#[test]
fn a_job_may_name_its_own_revisions_and_no_others() {
    let site = site();
    let revision = site.amber("policy push fair").line();
    let line = format!("simulate w.yaml --policy @{revision}");
    assert_eq!(site.amber(&line).success(), site.admin("simulate w.yaml --policy fair").success());
    assert_mentions(&site.birch(&line).refusal(), &["no revision"]);
}

#[test]
fn a_job_plays_its_tenants_own_history() {
    let site = site();
    for (token, name) in [(&site.amber, "first"), (&site.birch, "foreign"), (&site.amber, "second")] {
        let app =
            site.heddle_as(token, &words(&tasks(1).replace("--detach", &format!("--detach --name {name}")))).line();
        site.agent.finish(&site.wait_for_running(&app, 1).containers[0].id, 0);
    }
    assert_mentions(&site.amber("simulate @history --events log").success(), &["2 of 2 apps finished"]);
    assert_mentions(&site.read("log"), &["first", "second"]);
    assert!(!site.read("log").contains("foreign"));
    assert_mentions(&site.admin("simulate @history").success(), &["3 of 3 apps finished"]);
    assert_mentions(&site.amber("compare @history root.amber=fair").success(), &["default", "fair"]);
    assert_mentions(&site.amber("policy check fair --workload @history").success(), &["0 findings"]);
}

/// As a client of one's own would send it. Returns all that the job printed.
fn run_raw(site: &Site, line: &str, files: &[(&str, &str)]) -> String {
    let command = JobCommand { arguments: words(line).into_iter().map(String::from).collect(), stored: Vec::new() };
    let files = files.iter().map(|&(name, text)| Part::File(JobFile { name: name.into(), data: text.into() }));
    let parts = Vec::from_iter([Part::Command(command)].into_iter().chain(files).map(|it| JobInput { part: Some(it) }));
    let mut client = JobsClient::new(connect(site, Some(&site.amber)));
    let (mut events, mut printed) = match block_on(client.run(tokio_stream::iter(parts))) {
        Ok(events) => (events.into_inner(), Vec::new()),
        Err(refusal) => return refusal.message().into(),
    };
    while let Some(event) = block_on(events.message()).unwrap() {
        if let Some(Event::StandardOutput(bytes) | Event::StandardError(bytes)) = event.event {
            printed.extend(bytes);
        }
    }
    String::from_utf8(printed).unwrap()
}

#[test]
fn a_job_cannot_tell_the_hosts_files_from_missing_ones() {
    let site = site();
    let (workload, key) = (site.read("w.yaml"), "yarn.scheduler.capacity.mapping-rule");
    site.write("here/x.xml", "<configuration/>");
    for line in [
        "simulate PATH".into(),
        "simulate w --conf PATH".into(),
        "simulate w --policy PATH".into(),
        "simulate w --nodes-from PATH".into(),
        "simulate w --conf includes.xml".into(),
        format!("simulate w --native --set {key}-format=json --set {key}-json-file=PATH"),
        "simulate w --native --events PATH".into(),
        "compare w PATH".into(),
        "policy test PATH".into(),
        "policy check fifo --workload PATH".into(),
    ] {
        for name in ["", "/x.xml"] {
            let [present, missing] = ["here", "gone"].map(|folder| {
                let path = site.path(&format!("{folder}{name}")).display().to_string();
                let includes = format!(
                    r#"<configuration xmlns:xi="http://www.w3.org/2001/XInclude"><xi:include href="{path}"/></configuration>"#
                );
                let files = [("w", workload.as_str()), ("includes.xml", &includes)];
                run_raw(&site, &line.replace("PATH", &path), &files).replace(&path, "PATH")
            });
            assert!(present == missing && !present.is_empty(), "{line}:\n{present}\n{missing}");
        }
    }
    assert!(site.read("here/x.xml") == "<configuration/>" && !site.path("gone").exists());
    for line in ["", "serve", "policy build", "policy", "user add mallory --admin"] {
        assert_mentions(&run_raw(&site, line, &[]), &["a job is one of"]);
    }
}

#[test]
fn a_job_shows_progress_has_no_environment_and_ends_when_cancelled() {
    let site = site();
    let mut job = start_endless(&site, &site.amber);
    wait_until("progress", || jobs(&site).iter().any(|job| job["done"] == 1 && job["total"] == 2));
    let child = wait_for("the child", || children(&site).pop());
    assert_eq!(fs::read(format!("/proc/{child}/environ")).unwrap(), b"");
    assert_eq!(fs::read_dir(format!("/proc/{child}/fd")).unwrap().count(), 3);
    let processors = |process: u32| {
        let allowed = sched_getaffinity(Pid::from_raw(process as i32)).unwrap();
        (0..CpuSet::count()).filter(|&number| allowed.is_set(number).unwrap()).count()
    };
    assert_eq!(processors(child.parse().unwrap()), (processors(site.daemon.process.id()) - 1).max(1));

    assert_mentions(&site.birch("job cancel 1 --user amber").refusal(), &["no job"]);
    site.amber("job cancel 1").success();
    assert_mentions(&job.finish().refusal(), &["cancelled"]);
    wait_until("the child to end", || children(&site).is_empty());
}

#[test]
fn a_job_ends_with_its_client_its_token_or_its_host() {
    let mut site = site();
    start_endless(&site, &site.amber).kill();
    wait_until("the job to end", || jobs(&site).is_empty());

    let mut job = start_endless(&site, &site.amber);
    site.admin("tenant remove amber").success();
    assert_mentions(&job.finish().refusal(), &["revoked"]);
    wait_until("the children to end", || children(&site).is_empty());

    let _job = start_endless(&site, &site.birch);
    wait_until("the job to run", || jobs(&site)[0]["total"] == 2);
    let program = format!("/proc/{}/exe", children(&site)[0]);
    site.host.kill();
    wait_until("the orphan to end", || fs::read_link(&program).is_err());
}

#[test]
fn one_tenants_jobs_stop_at_its_quota_and_leave_room_for_anothers() {
    let site = site();
    let _jobs = [(); 2].map(|()| start_endless(&site, &site.amber));
    assert_mentions(&site.amber(ENDLESS).refusal(), &["quota of jobs at once, which is 2"]);
    assert_eq!(site.ambers_account()["used"]["jobs"], 2);
    assert_eq!(site.birch("job list --json").json()["jobs"], json!([]));
    site.birch("simulate w.yaml --native --on-host").success();
}

#[test]
fn a_job_stops_at_each_limit_and_replaces_no_file() {
    let site = site();
    site.write("log", "earlier").write("large.yaml", vec![b' '; 100 << 20]);
    for (limit, line, cause) in [
        ("--job-seconds 1", ENDLESS, "limit of 1 s of processor time"),
        ("--job-seconds 600 --job-memory 64Mi", "simulate large.yaml --on-host", "limit of 64 MiB of memory"),
        ("--uploads 100", "simulate w.yaml --on-host", "uploaded bytes an hour"),
    ] {
        site.admin(&format!("tenant limit amber {limit}")).success();
        assert_mentions(&site.amber(&format!("{line} --events log")).refusal(), &[cause]);
        assert_eq!(site.read("log"), "earlier");
    }
}
