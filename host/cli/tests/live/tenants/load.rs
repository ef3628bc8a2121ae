//! What 100 tenants cost a host, and what 10 that misbehave cost the other 90. These measure, so run them alone:
//! `cargo test --release --test live tenants::load -- --ignored --nocapture --test-threads 1`

use std::fs;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use heddle_api::Connection;
use heddle_api::v1::apps_client::AppsClient;
use heddle_api::v1::policies_client::PoliciesClient;
use heddle_api::v1::{self, change, push_head, push_part};
use tonic::Status;

use super::connect;
use crate::guest::Guest;
use crate::support::{FakeAgent, Host, Scratch, block_on, repository};

const TENANTS: usize = 100;
const MISBEHAVING: usize = 10;
/// Quiet and noisy spells alternate, so that a drift in the machine's speed falls on both.
const SPELLS: usize = 6;
const SPELL: Duration = Duration::from_secs(10);
/// Between the submissions of the 90, and between each misbehaving tenant's.
const PACE: Duration = Duration::from_millis(10);
const PACE_OF_THE_TEN: Duration = Duration::from_millis(100);

fn crowded_host() -> (Host, Vec<FakeAgent>, Vec<Connection>) {
    let names: Vec<_> = (0..TENANTS).map(|tenant| format!("t{tenant}")).collect();
    let shared = super::CONFIG.lines().filter(|line| !line.contains(".root.") && !line.contains("interval"));
    let mut config: Vec<_> = shared.map(String::from).collect();
    config.push(format!("yarn.scheduler.capacity.root.queues: {}", names.join(",")));
    config.extend(names.iter().map(|name| format!("yarn.scheduler.capacity.root.{name}.capacity: 1")));
    let scratch = Scratch::new();
    scratch.write("conf.yaml", config.join("\n"));
    let host = Host::serve_in(scratch, &["--conf", "conf.yaml"]);
    let agents = (0..10).map(|node| FakeAgent::join(&host, &format!("n{node}"), "memory=200Gi,vcores=200")).collect();
    let add = |name: &String| connect(&host, Some(&host.heddle(&["tenant", "add", name, "--queue", name]).line()));
    let tenants = names.iter().map(add).collect();
    (host, agents, tenants)
}

async fn promote(tenant: &Connection, component: &[u8]) -> Result<String, Status> {
    let head = v1::PushHead { source: Some(push_head::Source::Bytes(component.len() as u64)), ..Default::default() };
    let parts = [push_part::Of::Head(head), push_part::Of::Chunk(component.into())].map(|of| v1::PushPart { of: Some(of) });
    let mut policies = PoliciesClient::new(tenant.clone());
    let revision = policies.push(tokio_stream::iter(parts)).await?.into_inner().id;
    _ = policies.promote(v1::PromoteRequest { revision: revision.clone(), ..Default::default() }).await;
    Ok(revision)
}

async fn withdraw(tenant: &Connection, revision: String) {
    let mut policies = PoliciesClient::new(tenant.clone());
    _ = policies.roll_back(v1::RollBackRequest { revision: revision.clone(), ..Default::default() }).await;
    policies.remove(v1::RevisionName { revision }).await.unwrap();
}

/// With a section that makes it this tenant's own, so that no code is shared.
fn own_copy(policy: &str, tenant: usize) -> Vec<u8> {
    [fs::read(repository(&format!("policies/built/{policy}.wasm"))).unwrap(), vec![0, 3, 1, b't', tenant as u8]].concat()
}

/// Submits a task, and kills it once it has a container. Returns when that was heard of.
async fn run_task(tenant: Connection) -> Instant {
    let command = v1::Command { arguments: vec!["true".into()], ..Default::default() };
    let tasks = v1::Tasks { command: Some(command), resources: "memory=1Gi,vcores=1".into(), ..Default::default() };
    let mut apps = AppsClient::new(tenant);
    let app = apps.submit(v1::SubmitRequest { tasks: Some(tasks), ..Default::default() }).await.unwrap().into_inner().id;
    let mut changes = apps.watch(v1::AppName { app: app.clone() }).await.unwrap().into_inner();
    while !matches!(changes.message().await.unwrap().unwrap().of, Some(change::Of::Container(_))) {}
    let allocated = Instant::now();
    apps.kill(v1::AppName { app }).await.unwrap();
    allocated
}

/// On a timetable, so that a stall delays every task that falls in it.
async fn times_to_allocation(tenants: &[Connection]) -> Vec<Duration> {
    let (start, mut tasks) = (Instant::now(), tokio::task::JoinSet::new());
    for (turn, tenant) in (0..SPELL.div_duration_f64(PACE) as u32).zip(tenants.iter().cycle().cloned()) {
        let due = start + PACE * turn;
        tokio::time::sleep_until(due.into()).await;
        tasks.spawn(async move { run_task(tenant).await - due });
    }
    tasks.join_all().await
}

/// The same tasks in any spell. With `guests`, each of those in turn decides them, for a second each.
fn keep_busy(tenant: &Connection, guests: &[Guest], turn: &AtomicUsize, is_over: &AtomicBool) {
    while !is_over.load(Relaxed) {
        let guest = guests.get(turn.fetch_add(1, Relaxed) % guests.len().max(1));
        let revision = guest.and_then(|guest| block_on(promote(tenant, &guest.component)).ok());
        for _ in 0..10 {
            block_on(run_task(tenant.clone()));
            thread::sleep(PACE_OF_THE_TEN);
        }
        revision.into_iter().for_each(|revision| block_on(withdraw(tenant, revision)));
    }
}

#[test]
#[ignore = "a measurement"]
fn time_to_allocation() {
    let ((host, _agents, tenants), guests) = (crowded_host(), Guest::all());
    let (others, the_ten) = tenants.split_at(TENANTS - MISBEHAVING);
    (0..).zip(others).for_each(|(number, it)| drop(block_on(promote(it, &own_copy("fair", number))).unwrap()));
    for tenant in others.len()..TENANTS {
        // Enough for the guest that is slow to compile to keep a processor busy, and still end within a spell.
        host.heddle(&["tenant", "limit", &format!("t{tenant}"), "--compile-seconds", "3"]).success();
    }
    let (mut times, turn) = ([Vec::new(), Vec::new()], AtomicUsize::new(0));
    for spell in 0..2 * SPELLS {
        let (guests, is_over) = (if spell % 2 == 1 { &guests[..] } else { &[] }, AtomicBool::new(false));
        thread::scope(|scope| {
            the_ten.iter().for_each(|tenant| drop(scope.spawn(|| keep_busy(tenant, guests, &turn, &is_over))));
            times[spell % 2].extend(block_on(times_to_allocation(others)));
            is_over.store(true, Relaxed);
        });
    }
    for (case, mut times) in ["10 tenants on the default", "10 tenants misbehaving"].into_iter().zip(times) {
        times.sort();
        let [median, p99, most] = [50, 99, 100].map(|percent| times[(times.len() - 1) * percent / 100]);
        println!("{case}: {} tasks of the other 90, median {median:.1?}, p99 {p99:.1?}, most {most:.1?}", times.len());
    }
}

#[test]
#[ignore = "a measurement"]
fn idle_memory() {
    let (host, _agents, tenants) = crowded_host();
    let resident_after_work = || {
        tenants.iter().for_each(|tenant| _ = block_on(run_task(tenant.clone())));
        thread::sleep(Duration::from_secs(4));
        let status = fs::read_to_string(format!("/proc/{}/status", host.daemon.process.id())).unwrap();
        let kib = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.trim().strip_suffix(" kB"));
        kib.unwrap().parse::<f64>().unwrap() * 1024.0
    };
    let mut before = resident_after_work();
    for policy in ["fair", "capacity"] {
        (0..).zip(&tenants).for_each(|(number, it)| drop(block_on(promote(it, &own_copy(policy, number))).unwrap()));
        let (after, status) = (resident_after_work(), host.heddle(&["policy", "status", "--json"]).json());
        assert_eq!(status["live"].as_array().unwrap().len() % TENANTS, 0);
        println!("{policy}: {:.2} MB of resident memory for each tenant", (after - before) / 1e6 / TENANTS as f64);
        before = after;
    }
}
