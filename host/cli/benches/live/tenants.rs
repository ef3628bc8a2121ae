//! What 100 tenants cost a host, and what 10 that misbehave cost the other 90.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use heddle_api::Connection;
use heddle_api::v1::apps_client::AppsClient;
use heddle_api::v1::policies_client::PoliciesClient;
use heddle_api::v1::{self, change, push_head, push_part};
use serde_json::json;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};

use crate::figures::{figure, heading, memory};
use crate::fleet::Fleet;
use crate::guest::Guest;
use crate::support::{Host, Scratch, repository};
use crate::{Scale, cluster};

const TENANTS: usize = 100;
const MISBEHAVING: usize = 10;
/// Quiet and noisy spells alternate, so that a drift in the machine's speed falls on both.
const SPELL: Duration = Duration::from_secs(10);
/// Between the submissions of the 90, and between each misbehaving tenant's.
const PACE: Duration = Duration::from_millis(10);
const PACE_OF_THE_TEN: Duration = Duration::from_millis(100);
/// A guest decides these before the next takes its place, which is long enough for a preemption round.
const TASKS_FOR_A_GUEST: u32 = 12;

struct Site {
    tenants: Vec<Connection>,
    _fleet: Fleet,
    host: Host,
}

impl Site {
    async fn start() -> Result<Self> {
        let key = |name: &str| format!("yarn.scheduler.capacity.{name}");
        let names: Vec<_> = (0..TENANTS).map(|tenant| format!("t{tenant}")).collect();
        let mut settings = json!({
            key("root.queues"): names.join(","),
            key("user-limit-factor"): -1,
            key("maximum-am-resource-percent"): 1,
            "yarn.resourcemanager.scheduler.monitor.enable": true,
            "yarn.resourcemanager.monitor.capacity.preemption.monitoring_interval": 1000,
        });
        names.iter().for_each(|name| settings[key(&format!("root.{name}.capacity"))] = 1.into());
        let scratch = Scratch::new();
        scratch.write("queues.json", settings.to_string());
        let host = Host::serve_in(scratch, &["--conf", "queues.json"]);
        let fleet = Fleet::join(&host.target(None), "node", 20, "memory=200Gi,vcores=200").await?;
        let mut tenants = Vec::new();
        for name in &names {
            // The guest that is slow to compile keeps a processor busy, and must still end within its spell.
            let token = host.heddle(&["tenant", "add", name, "--queue", name, "--compile-seconds", "3"]).line();
            tenants.push(host.target(Some(&token)).connect().await?);
        }
        Ok(Self { tenants, _fleet: fleet, host })
    }
}

pub async fn idle() -> Result<()> {
    idle_memory("fair").await?;
    idle_memory("capacity").await
}

async fn idle_memory(policy: &str) -> Result<()> {
    heading(format_args!("{TENANTS} idle tenants, each with its own copy of `{policy}`, which has decided once"));
    let site = Site::start().await?;
    let resident_after_work = async || {
        all(site.tenants.iter().cloned().map(|tenant| run_task(tenant, 2.0)).collect()).await?;
        sleep(Duration::from_secs(4)).await;
        memory(site.host.daemon.process.id(), "VmRSS")
    };
    let before = resident_after_work().await?;
    give_own_copies(&site.tenants, policy).await?;
    let each = resident_after_work().await?.saturating_sub(before) as f64 / TENANTS as f64;
    figure("the host's resident memory, for each", format_args!("{:.2} MB", each / 1e6));
    Ok(())
}

pub async fn time_to_allocation(scale: Scale) -> Result<()> {
    heading(format_args!("{TENANTS} tenants: from a submission by one of the other 90 to hearing of its container"));
    let site = Site::start().await?;
    let (others, the_ten) = site.tenants.split_at(TENANTS - MISBEHAVING);
    give_own_copies(others, "fair").await?;

    let (mut times, mischief) =
        ([Vec::new(), Vec::new()], Arc::new(Mischief { guests: Guest::all(), ..Mischief::default() }));
    for is_noisy in [false, true].repeat(scale.of(8) as usize) {
        let ten = the_ten.iter().map(|tenant| mischief.clone().keep_busy(tenant.clone(), is_noisy)).collect();
        times[usize::from(is_noisy)].extend(run_on_a_timetable(others).await?);
        all(ten).await?;
    }
    let [pushes, refused, faulted] =
        [&mischief.pushes, &mischief.refused, &mischief.faulted].map(|it| it.load(Relaxed));
    ensure!(faulted > 0 && refused > 0, "the guests did not misbehave");
    figure("guests", format_args!("{pushes} pushed, {refused} refused, {faulted} faulted"));
    let [quiet, noisy] = times.map(percentiles);
    for (case, [median, high]) in [("10 on the default", quiet), ("10 misbehaving", noisy)] {
        figure(case, format_args!("{median:7.2} ms median, {high:7.2} ms at the 99th percentile"));
    }
    let rise = noisy[1] - quiet[1];
    figure("the rise at the 99th percentile", format_args!("{rise:7.2} ms, or {:.0}%", 100.0 * rise / quiet[1]));
    Ok(())
}

/// The 50th and the 99th, in milliseconds.
fn percentiles(mut times: Vec<Duration>) -> [f64; 2] {
    times.sort();
    [50, 99].map(|percent| times[(times.len() - 1) * percent / 100].as_secs_f64() * 1e3)
}

/// A stall thus delays every task that falls in it.
async fn run_on_a_timetable(tenants: &[Connection]) -> Result<Vec<Duration>> {
    let (start, mut tasks) = (Instant::now(), JoinSet::new());
    for (turn, tenant) in (0..SPELL.div_duration_f64(PACE) as u32).zip(tenants.iter().cycle().cloned()) {
        let due = start + PACE * turn;
        sleep_until(due).await;
        tasks.spawn(async move { run_task(tenant, 1.0).await.map(|()| due.elapsed()) });
    }
    all(tasks).await
}

async fn all<T: 'static>(tasks: JoinSet<Result<T>>) -> Result<Vec<T>> {
    tasks.join_all().await.into_iter().collect()
}

#[derive(Default)]
struct Mischief {
    guests: Vec<Guest>,
    pushes: AtomicUsize,
    refused: AtomicUsize,
    faulted: AtomicUsize,
}

impl Mischief {
    /// The same tasks in any spell. In a noisy one, each guest in turn decides them.
    async fn keep_busy(self: Arc<Self>, tenant: Connection, is_noisy: bool) -> Result<()> {
        let end = Instant::now() + SPELL;
        while Instant::now() < end {
            let revision = if is_noisy { self.deploy_next(&tenant).await } else { None };
            for _ in 0..TASKS_FOR_A_GUEST {
                tokio::join!(run_task(tenant.clone(), 1.0), sleep(PACE_OF_THE_TEN)).0?;
            }
            if let Some(revision) = revision {
                self.withdraw(&tenant, revision).await?;
            }
        }
        Ok(())
    }

    async fn deploy_next(&self, tenant: &Connection) -> Option<String> {
        let guest = &self.guests[self.pushes.fetch_add(1, Relaxed) % self.guests.len()];
        let revision = push(tenant, &guest.component).await.ok();
        // Keys are first asked for in the promotion, which may itself be refused.
        if !matches!(&revision, Some(revision) if promote(tenant, revision).await.is_ok()) {
            self.refused.fetch_add(1, Relaxed);
        }
        revision
    }

    async fn withdraw(&self, tenant: &Connection, revision: String) -> Result<()> {
        let mut policies = PoliciesClient::new(tenant.clone());
        // The host may have been first.
        _ = policies.roll_back(v1::RollBackRequest { revision: revision.clone(), ..Default::default() }).await;
        let status = policies.status(v1::PolicyStatusRequest { revision: revision.clone() }).await?.into_inner();
        self.faulted.fetch_add(status.revisions.iter().filter(|it| it.faults > 0).count(), Relaxed);
        Ok(policies.remove(v1::RevisionName { revision }).await.map(drop)?)
    }
}

/// Each with a section that makes it that tenant's own, so that no code is shared.
async fn give_own_copies(tenants: &[Connection], policy: &str) -> Result<()> {
    let component = fs::read(repository(&format!("policies/built/{policy}.wasm")))?;
    for (number, tenant) in (0..).zip(tenants) {
        promote(tenant, &push(tenant, &[&component[..], &[0, 3, 1, b't', number]].concat()).await?).await?;
    }
    Ok(())
}

async fn push(tenant: &Connection, component: &[u8]) -> Result<String> {
    let head = v1::PushHead { source: Some(push_head::Source::Bytes(component.len() as u64)), ..Default::default() };
    let chunks = component.chunks(1 << 19).map(|chunk| push_part::Of::Chunk(chunk.into()));
    let parts = [push_part::Of::Head(head)].into_iter().chain(chunks).map(|of| v1::PushPart { of: Some(of) });
    Ok(PoliciesClient::new(tenant.clone()).push(tokio_stream::iter(Vec::from_iter(parts))).await?.into_inner().id)
}

async fn promote(tenant: &Connection, revision: &str) -> Result<()> {
    let request = v1::PromoteRequest { revision: revision.into(), ..Default::default() };
    Ok(PoliciesClient::new(tenant.clone()).promote(request).await.map(drop)?)
}

/// Returns once it has a container.
async fn run_task(tenant: Connection, seconds: f64) -> Result<()> {
    let tasks = Some(v1::Tasks { resources: "memory=1Gi,vcores=1".into(), ..cluster::sleep(seconds) });
    let mut apps = AppsClient::new(tenant);
    let app = apps.submit(v1::SubmitRequest { tasks, ..Default::default() }).await?.into_inner().id;
    let mut changes = apps.watch(v1::AppName { app }).await?.into_inner();
    while !matches!(changes.message().await?.context("a task got no container")?.of, Some(change::Of::Container(_))) {}
    Ok(())
}
