//! Prometheus's metrics. Each scrape has a registry of its own, with only what its caller may see.

use std::collections::BTreeMap;
use std::fmt;

use heddle_api::v1;
use heddle_sdk::Resources;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric, NoLabelSet, prometheus_text};
use prometheus_client::metrics::MetricType::{self, Counter, Gauge, Histogram};
use prometheus_client::metrics::{counter::ConstCounter, gauge::ConstGauge};
use prometheus_client::registry::Registry;

use super::census::{Census, Crowds, Holding};
use super::chronicle::{PREEMPTED, PolicyRecord, Totals, WAIT_BOUNDS};
use super::reader::Reader;
use super::seconds;
use super::sight::{Owner, Sight, revision_label};
use crate::policies::Reading;
use crate::{Host, Refusal, show};

pub const CONTENT_TYPE: &str = prometheus_text::CONTENT_TYPE;

struct Scrape {
    census: Census,
    host: HostFacts,
    crowds: Crowds,
    /// Of the leaves.
    totals: BTreeMap<String, Totals>,
    policies: Vec<((String, Option<u64>), PolicyRecord)>,
}

struct HostFacts {
    started: u64,
    /// By state. A tenant gets none of these, nor the journal's.
    nodes: Option<BTreeMap<v1::node::State, u32>>,
    journal_is_writable: Option<bool>,
    /// In mirror mode: whether the ResourceManager is connected, and its plug-in's counters.
    yarn: Option<(bool, BTreeMap<String, u64>)>,
    readings: Vec<Reading>,
    /// Each one's name, number and queue.
    in_force: Vec<(String, Option<u64>, String)>,
}

pub async fn metrics(reader: &Reader, sight: Sight) -> Result<String, Refusal> {
    let theirs = sight.clone();
    let host = reader.turn(move |host| Ok(HostFacts::of(host, &theirs))).await?;
    let top = sight.top.clone();
    let census = reader.turn(move |host| Ok(Census::take(host, &top))).await?;
    let crowds = reader.walk(&sight.top, Crowds::default()).await?;
    tokio::task::block_in_place(|| {
        let book = reader.shared.insight.chronicle.book();
        let totals_of = |path| book.counts.queues.get(path).map(|record| record.totals.clone()).unwrap_or_default();
        let leaves = census.queues.iter().filter(|queue| queue.is_leaf);
        let totals = leaves.map(|queue| (queue.path.clone(), totals_of(&queue.path))).collect();
        let policies = book.counts.policies.iter().filter(|(_, record)| sight.reads(record.owner.as_ref()));
        let policies = policies.map(|(policy, record)| (policy.clone(), record.clone())).collect();
        drop(book);

        let (mut registry, mut text) = (Registry::with_prefix("heddle"), String::new());
        registry.register_collector(Box::new(Scrape { census, host, crowds, totals, policies }));
        prometheus_text::encode(&mut text, &registry).map_err(Refusal::invalid).map(|()| text)
    })
}

impl HostFacts {
    fn of(host: &Host, sight: &Sight) -> Self {
        let ledger = &host.engine.ledger;
        let is_seen = |revision| sight.reads(Owner::of(ledger, revision).as_ref());
        let count_nodes = || {
            let mut counts: BTreeMap<_, _> = (0..).map_while(|state| Some((state.try_into().ok()?, 0))).collect();
            ledger.nodes.values().for_each(|node| *counts.entry(show::node_state(node)).or_default() += 1);
            counts
        };
        let in_force = ledger.policies.in_force().filter(|it| is_seen(it.author.revision));
        Self {
            started: ledger.on_the_clock(host.started),
            nodes: (!sight.is_tenants()).then(count_nodes),
            journal_is_writable: (!sight.is_tenants()).then(|| host.disk_trouble().is_none()),
            yarn: (host.mirror.is_on() && !sight.is_tenants())
                .then(|| (host.mirror.is_connected(), host.mirror.counters.clone())),
            readings: host.engine.policies.meters().into_iter().filter(|it| is_seen(it.revision)).collect(),
            in_force: in_force.map(|it| (it.author.name.clone(), it.author.revision, it.queue.clone())).collect(),
        }
    }
}

impl fmt::Debug for Scrape {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Scrape")
    }
}

impl Collector for Scrape {
    fn encode(&self, encoder: DescriptorEncoder) -> fmt::Result {
        let out = &mut Families(encoder);
        self.cluster(out)?;
        self.yarn(out)?;
        self.queues(out)?;
        self.work(out)?;
        self.waits(out)?;
        self.policies(out)
    }
}

struct Families<'a>(DescriptorEncoder<'a>);

impl Families<'_> {
    fn add<const N: usize, L: AsRef<str>>(
        &mut self,
        (kind, name, help): (MetricType, &str, &str),
        labels: [&str; N],
        samples: impl IntoIterator<Item = ([L; N], f64)>,
    ) -> fmt::Result {
        let mut family = self.0.encode_descriptor(name, help, None, kind)?;
        samples.into_iter().try_for_each(|(values, value)| {
            let labels: Vec<_> = labels.into_iter().zip(values.iter().map(L::as_ref)).collect();
            let sample = family.encode_family(&labels)?;
            match kind {
                Counter => ConstCounter::new(value).encode(sample),
                _ => ConstGauge::new(value).encode(sample),
            }
        })
    }
}

impl Scrape {
    fn cluster(&self, out: &mut Families) -> fmt::Result {
        let version = [([env!("CARGO_PKG_VERSION")], 1.0)];
        out.add((Gauge, "build_info", "The host's version."), ["version"], version)?;
        let started = [([""; 0], seconds(self.host.started))];
        out.add((Gauge, "start_time_seconds", "When the host started, since 1970."), [], started)?;
        let writable = self.host.journal_is_writable.map(|is| ([""; 0], f64::from(is)));
        out.add((Gauge, "journal_writable", "0 while new work is refused for want of disk."), [], writable)?;
        let nodes = self.host.nodes.iter().flatten();
        let nodes = nodes.map(|(state, count)| ([state.as_str_name().to_lowercase()], f64::from(*count)));
        out.add((Gauge, "nodes", "Nodes, by state."), ["state"], nodes)?;
        let sizes = self.census.cluster.partitions.iter().flat_map(|partition| {
            self.census.types.named(partition.total).map(|(name, amount)| ([&*partition.name, name], amount as f64))
        });
        out.add((Gauge, "cluster_resources", "What the nodes have in all."), ["partition", "resource"], sizes)
    }

    fn yarn(&self, out: &mut Families) -> fmt::Result {
        let Some((is_connected, counters)) = &self.host.yarn else { return Ok(()) };
        let connected = [([""; 0], f64::from(*is_connected))];
        out.add((Gauge, "yarn_connected", "1 while a ResourceManager is connected."), [], connected)?;
        let counts = counters.iter().map(|(event, count)| ([event], *count as f64));
        out.add((Counter, "yarn_plugin_events", "As the plug-in last reported them."), ["event"], counts)
    }

    fn queues(&self, out: &mut Families) -> fmt::Result {
        let Census { queues, types, cluster, now } = &self.census;
        let amounts = |part: fn(&Holding) -> Resources| {
            let holdings = queues.iter().flat_map(|queue| queue.holdings.iter().map(move |it| (&*queue.path, it)));
            holdings.flat_map(move |(path, (partition, holding))| {
                let partition = &*cluster.partitions[*partition].name;
                types.named(part(holding)).map(move |(name, amount)| ([path, partition, name], amount as f64))
            })
        };
        let by = ["queue", "partition", "resource"];
        out.add((Gauge, "queue_guarantee", "What a queue is guaranteed."), by, amounts(|it| it.guarantee))?;
        out.add((Gauge, "queue_maximum", "What a queue may hold."), by, amounts(|it| it.maximum))?;
        out.add((Gauge, "queue_used", "What a queue's subtree holds."), by, amounts(|it| it.used))?;
        out.add((Gauge, "queue_pending", "What a queue's subtree waits for."), by, amounts(|it| it.pending))?;

        let crowds = || self.totals.keys().map(|path| (path.as_str(), self.crowds.of(path)));
        let by_state = |path, running, waiting| [([path, "running"], running), ([path, "waiting"], waiting)];
        let apps = crowds().flat_map(|(path, it)| by_state(path, it.apps_running.into(), it.apps_waiting.into()));
        out.add((Gauge, "apps", "Apps that have not ended."), ["queue", "state"], apps)?;
        let containers =
            crowds().flat_map(|(path, it)| by_state(path, it.containers_running as f64, it.containers_waiting as f64));
        out.add((Gauge, "containers", "Containers that run, or are asked for."), ["queue", "state"], containers)?;
        let waits = crowds().map(|(path, crowd)| ([path], seconds(crowd.longest_wait(*now))));
        out.add((Gauge, "longest_wait_seconds", "The age of the oldest request that still waits."), ["queue"], waits)
    }

    fn work(&self, out: &mut Families) -> fmt::Result {
        let all = || self.totals.iter().map(|(path, totals)| (path.as_str(), totals));
        let submitted = all().map(|(path, it)| ([path], it.submitted as f64));
        out.add((Counter, "apps_submitted", "Apps that were accepted."), ["queue"], submitted)?;
        let ended = all().flat_map(|(path, it)| it.ended.iter().map(move |(how, count)| ([path, how], *count as f64)));
        out.add((Counter, "apps_ended", "Apps that have ended."), ["queue", "outcome"], ended)?;
        let warnings = all().map(|(path, it)| ([path], it.warnings as f64));
        out.add((Counter, "warnings", "Warnings that a container may be preempted."), ["queue"], warnings)?;

        // A counter that appears only with its first kill would hide that kill from `increase`.
        let unhurt = all().filter(|(_, it)| it.preemptions() == 0).map(|(path, _)| ([path, PREEMPTED], 0.0));
        let kills = || all().flat_map(|(path, it)| it.kills.iter().map(move |(cause, sums)| (path, *cause, sums)));
        let counts = kills().map(|(path, cause, (count, _))| ([path, cause], *count as f64)).chain(unhurt);
        out.add((Counter, "kills", "Containers that did not end by themselves."), ["queue", "cause"], counts)?;
        let lost = kills().flat_map(|(path, cause, (_, lost))| {
            lost.iter().map(move |(resource, work)| ([path, cause, resource.as_str()], *work))
        });
        let help = "Killed containers' size, times their run since their start or last checkpoint.";
        out.add((Counter, "lost_work_resource_seconds", help), ["queue", "cause", "resource"], lost)
    }

    fn waits(&self, out: &mut Families) -> fmt::Result {
        let help = "How long each container was waited for.";
        let mut family = out.0.encode_descriptor("wait_seconds", help, None, Histogram)?;
        self.totals.iter().try_for_each(|(path, Totals { waits, seconds_waited, .. })| {
            let buckets: Vec<_> = WAIT_BOUNDS.into_iter().zip(*waits).collect();
            let (labels, count) = ([("queue", path)], waits.iter().sum());
            family.encode_family(&labels)?.encode_histogram::<NoLabelSet>(*seconds_waited, count, &buckets, None)
        })
    }

    fn policies(&self, out: &mut Families) -> fmt::Result {
        let in_force = self.host.in_force.iter();
        let in_force =
            in_force.map(|(name, number, queue)| ([name.clone(), revision_label(*number), queue.clone()], 1.0));
        out.add((Gauge, "policy_live", "The revisions in force."), ["policy", "revision", "queue"], in_force)?;

        let readings = |part: fn(&Reading) -> f64| {
            let labels = |it: &Reading| [it.name.clone(), revision_label(it.revision), it.role.name().into()];
            self.host.readings.iter().map(move |reading| (labels(reading), part(reading)))
        };
        let by = ["policy", "revision", "role"];
        out.add((Counter, "policy_calls", "Calls into a policy, a shadow's too."), by, readings(|it| it.calls as f64))?;
        out.add((Counter, "policy_seconds", "Time spent in those calls."), by, readings(|it| it.seconds))?;
        out.add((Counter, "policy_fuel", "Fuel burnt in those calls."), by, readings(|it| it.fuel as f64))?;

        let records = || self.policies.iter().map(|((name, number), it)| (name.clone(), revision_label(*number), it));
        let kills = records().map(|(name, revision, record)| ([name, revision], record.kills as f64));
        out.add((Counter, "policy_kills", "Containers that a policy has preempted."), ["policy", "revision"], kills)?;
        let faults = records().flat_map(|(name, revision, record)| {
            let labels = move |(role, kind): &(String, String)| [&name, &revision, role, kind].map(String::clone);
            record.faults.iter().map(move |(fault, count)| (labels(fault), *count as f64))
        });
        out.add((Counter, "policy_faults", "A policy's faults."), ["policy", "revision", "role", "kind"], faults)
    }
}
