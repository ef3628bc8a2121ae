//! Random configs and submissions, each with what a Hadoop 3.5.0 ResourceManager made of them.

use heddle_config::{Config, Properties, Submission};
use heddle_resource::Resources;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::CS;

#[derive(Deserialize)]
struct Case {
    /// `cs.` stands for the scheduler's prefix.
    settings: Map<String, Value>,
    partitions: Vec<(String, String)>,
    apps: Vec<App>,
    /// After the submissions.
    shares: Vec<Share>,
}

#[derive(Deserialize)]
struct App {
    name: String,
    user: String,
    groups: Vec<String>,
    queue: String,
    priority: Option<i32>,
    lifetime: Option<u64>,
    #[serde(default)]
    tags: Vec<String>,
    /// Queue, priority and lifetime.
    accepted: Option<(String, i32, Option<u64>)>,
}

/// Queue, partition index, guarantee, maximum, the bits of both absolute capacities, and the two limits on apps.
type Share = (String, usize, Vec<i64>, Vec<i64>, [u32; 2], Option<[u32; 2]>);

#[test]
fn amounts_and_placements_are_hadoops() {
    for (line, text) in (1..).zip(include_str!("../recorded.jsonl").lines()) {
        let case: Case = serde_json::from_str(text).unwrap();
        let mut properties = Properties::default();
        properties.set("heddle.emulate-hadoop", "true", "--set");
        for (key, value) in &case.settings {
            properties.set(&key.replacen("cs.", CS, 1), value.as_str().unwrap(), "--set");
        }
        let mut config = Config::new(&properties).unwrap();
        let partitions: Vec<_> = case
            .partitions
            .iter()
            .map(|(label, total)| (label.as_str(), config.resource_types.parse(total).unwrap()))
            .collect();
        for (number, App { name, user, groups, queue, priority, lifetime, tags, accepted }) in
            case.apps.iter().enumerate()
        {
            let lifetime_ms = lifetime.map(|seconds| seconds * 1000);
            let placed = config
                .place(&Submission { name, user, groups, queue, priority: *priority, tags, lifetime_ms }, &partitions);
            let placed = placed
                .ok()
                .map(|to| (config.queues[to.queue].path.clone(), to.priority, to.lifetime_ms.map(|ms| ms / 1000)));
            assert_eq!(&placed, accepted, "line {line}, app {number}");
        }
        let entitlements = config.entitlements(&partitions);
        assert_eq!(case.shares.len(), config.queues.len() * partitions.len(), "line {line}");
        for expected @ (path, partition, ..) in &case.shares {
            let queue = &entitlements.queues[config.find_queue(path).unwrap()];
            let share = queue.shares[*partition];
            let amounts = |all: Resources| all.0[..config.resource_types.count()].to_vec();
            let bits = [share.absolute_capacity, share.absolute_maximum].map(f32::to_bits);
            let limits = (queue.max_apps != u32::MAX).then_some([queue.max_apps, queue.max_apps_per_user]);
            assert_eq!(
                &(path.clone(), *partition, amounts(share.guarantee), amounts(share.maximum), bits, limits),
                expected,
                "line {line}"
            );
        }
    }
}
