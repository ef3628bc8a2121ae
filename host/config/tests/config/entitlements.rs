//! The vector examples come from Hadoop's own tests, with the amounts that Hadoop 3.5.0 gives for them.

use heddle_config::Config;
use heddle_resource::Resources;

use crate::{DOMINANT, config};

/// Memory and vcores of each queue but root, in the config's order.
fn guarantees(config: &Config, memory: i64, vcores: i64) -> Vec<(i64, i64)> {
    let all = config.entitlements(&[("", Resources::new(memory, vcores))]);
    all.queues[1..]
        .iter()
        .map(|queue| queue.shares[0].guarantee)
        .map(|amount| (amount.memory(), amount.vcores()))
        .collect()
}

fn vectors(settings: &str) -> Config {
    config(&format!("legacy-queue-mode.enabled=false; {DOMINANT}; {settings}"))
}

#[test]
fn with_no_queues_there_is_a_default_one_that_takes_its_keys() {
    let config = config("root.default.ordering-policy=fair");
    assert_eq!((config.queues[1].path.as_str(), config.queues[1].ordering.policy), ("root.default", "fair"));
    assert_eq!(guarantees(&config, 8192, 8), [(8192, 8)]);
    assert_eq!(config.warnings, []);
}

#[test]
fn amounts_come_first_then_percentages_then_weights() {
    let config = vectors(
        "root.queues=d,a,b; root.a.queues=x,y,z
         root.d.capacity=[memory=1w,vcores=4]; root.a.capacity=[memory=16Gi,vcores=100%]
         root.b.capacity=[memory=3w,vcores=12]; root.a.x.capacity=[memory=1w,vcores=1w]
         root.a.y.capacity=[memory=50%,vcores=2]; root.a.z.capacity=[memory=12288,vcores=86%]",
    );
    assert_eq!(
        guarantees(&config, 32768, 32),
        [(4096, 4), (16384, 16), (2048, 2), (2048, 2), (12288, 12), (12288, 12)]
    );
    assert_eq!(guarantees(&config, 16384, 16), [(0, 0), (16384, 16), (2048, 2), (2048, 2), (12288, 12), (0, 0)]);
}

#[test]
fn weights_round_to_nearest_and_the_rest_round_down() {
    let config = vectors(
        "root.queues=a,b,c; root.a.queues=a1,a2; root.a.a1.queues=a11,a12; root.b.queues=b1
         root.a.capacity=[memory=30%,vcores=6w]; root.b.capacity=[memory=8095,vcores=30%]
         root.c.capacity=[memory=3w,vcores=4]; root.a.a1.capacity=[memory=1w,vcores=4]
         root.a.a2.capacity=[memory=3w,vcores=100%]; root.a.a1.a11.capacity=[memory=35%,vcores=25%]
         root.a.a1.a12.capacity=[memory=65%,vcores=75%]; root.b.b1.capacity=[memory=5w,vcores=3]",
    );
    let expected = [(2486, 9), (622, 4), (217, 1), (404, 3), (1864, 5), (8095, 3), (8095, 3), (5803, 4)];
    assert_eq!(guarantees(&config, 16384, 16), expected);
}

#[test]
fn each_of_the_six_warnings_names_its_queue() {
    for (settings, queue, warning) in [
        ("root.a.capacity=50; root.b.capacity=25", "root", "BRANCH_UNDERUTILIZED"),
        ("root.a.capacity=[memory=2048,vcores=4]; root.b.capacity=[memory=2048,vcores=4]", "root", "BRANCH_DOWNSCALED"),
        ("root.a.capacity=75; root.b.capacity=50", "root.b", "QUEUE_OVERUTILIZED"),
        ("root.a.capacity=100; root.b.capacity=1w", "root.b", "QUEUE_ZERO_RESOURCE"),
        ("root.a.capacity=75; root.a.maximum-capacity=50; root.b.capacity=1w", "root.a", "QUEUE_EXCEEDS_MAX_RESOURCE"),
        (
            "root.a.capacity=1w; root.a.maximum-capacity=200; root.b.capacity=1w",
            "root.a",
            "QUEUE_MAX_RESOURCE_EXCEEDS_PARENT",
        ),
    ] {
        let warnings =
            vectors(&format!("root.queues=a,b; {settings}")).entitlements(&[("", Resources::new(1024, 8))]).warnings;
        let is_expected = |found: &heddle_config::Diagnostic| {
            found.cause.contains(warning) && found.key.as_ref().unwrap().ends_with(&format!(".{queue}.capacity"))
        };
        assert!(!warnings.is_empty() && warnings.iter().all(is_expected), "{warning}: {warnings:?}");
    }
}

#[test]
fn a_custom_type_is_in_its_declared_unit() {
    let config = vectors(
        "yarn.resource-types=disk; yarn.resource-types.disk.units=G; root.default.capacity=[memory=1Gi,disk=30]",
    );
    let total = config.resource_types.parse("memory=8Gi,vcores=8,disk=1T").unwrap();
    assert_eq!(config.entitlements(&[("", total)]).queues[1].shares[0].guarantee[2], 30);
}

#[test]
fn every_spelling_of_a_maximum_allocation_means_the_same() {
    for size in ["memory-mb=4096,vcores=2", "memory=4096,vcores=2", "memory=4Gi,vcores=2", "memory=4096Mi,vcores=2"] {
        let config = config(&format!("root.default.maximum-allocation={size}"));
        assert_eq!(config.queues[1].maximum_allocation, Resources::new(4096, 2), "{size}");
    }
}

#[test]
fn preemption_flags_are_inherited() {
    let settings = "root.queues=a,b; root.a.queues=x,y,z; heddle.root.a.fair-share-preemption=true
        root.a.capacity=1w; root.b.capacity=1w; root.a.x.capacity=1w; root.a.y.capacity=1w; root.a.z.capacity=1w
        yarn.resourcemanager.monitor.capacity.preemption.intra-queue-preemption.enabled=true
        root.a.disable_preemption=true; root.a.x.disable_preemption=false; root.a.z.disable_preemption=false
        root.a.x.ordering-policy=fair; root.a.y.ordering-policy=fair; root.b.ordering-policy=fair";
    let flags = |config: Config| {
        let leaves = config.queues.into_iter().filter(|queue| queue.is_leaf);
        leaves.map(|leaf| (leaf.preemptable, leaf.preempt_within, leaf.fair_share_preemption)).collect::<Vec<_>>()
    };
    assert_eq!(
        flags(config(settings)),
        [(true, true, true), (false, false, false), (true, true, false), (true, true, false)]
    );
    assert_eq!(flags(config(&format!("{settings}; heddle.emulate-hadoop=true")))[0], (true, true, false));
}
