use std::path::Path;

use heddle_config::catalog::SECTIONS;
use heddle_config::{Config, Properties};
use heddle_resource::Resources;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::{app, properties};

const TREE: &str = "root.queues=a,b,c; root.a.capacity=1w; root.b.capacity=2w; root.c.capacity=3w
    root.b.auto-queue-creation-v2.enabled=true; root.c.auto-create-child-queue.enabled=true
    queue-mappings=u:%user:c.%user";

fn key() -> impl Strategy<Value = String> {
    let all = SECTIONS.iter().flat_map(|section| section.keys().map(|(key, _)| format!("{}{key}", section.prefix)));
    let capacities = ["capacity", "maximum-capacity"].map(|key| format!("{}{key}", SECTIONS[0].prefix));
    let keys = prop_oneof![select(all.collect::<Vec<_>>()), select(capacities.to_vec())];
    let queues = select(&["root", "root.a", "root.b", "root.c.leaf-queue-template", "root.b.*", "é."][..]);
    (keys, queues, select(&["x", "capacity", "é"][..]))
        .prop_map(|(key, queue, name)| key.replace('*', name).replace("QUEUE", queue))
}

/// Runs of pieces that mean something in some value or file.
fn text(most_pieces: usize) -> impl Strategy<Value = String> {
    let pieces = "0|1|-1|50|1e38|9223372036854775807|.|w|%|Gi|Pi|true|[|]|[memory=|,vcores=|=|,|:| |\n|é|*|a|\
                  ${|}|{|\"|\\|<|>|&|u:|%user|root.|user=|max_priority=|<property name=\"|<!ENTITY |yarn.";
    vec(select(pieces.split('|').collect::<Vec<_>>()), 0..most_pieces).prop_map(|pieces| pieces.concat())
}

fn value() -> impl Strategy<Value = String> {
    prop_oneof![
        text(3),
        text(8),
        (text(3), text(3)).prop_map(|(memory, vcores)| format!("[memory={memory},vcores={vcores}]"))
    ]
}

fn seeded() -> ProptestConfig {
    ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_values_give_a_refusal_or_a_working_config(
        settings in vec((key(), value()), 1..3), is_legacy: bool, emulate: bool, name in text(4),
    ) {
        let modes = format!("legacy-queue-mode.enabled={is_legacy}; heddle.emulate-hadoop={emulate}");
        let mut properties = properties(&format!("{TREE}; {modes}"));
        settings.iter().for_each(|(key, value)| properties.set(key, value, "--set"));
        let mut config = match Config::new(&properties) {
            Ok(config) => config,
            Err(refusal) => {
                prop_assert_eq!(refusal.to_string().lines().count(), refusal.0.len());
                return Ok(());
            }
        };
        let partitions = [("", Resources::new(65536, 64)), ("x", Resources::new(1024, 0))];
        for queue in ["default", &name, &format!("root.b.{name}")] {
            if let Ok(placed) = config.place(&app(&name, queue), &partitions) {
                prop_assert!(config.queues[placed.queue].is_leaf && !config.queues[placed.queue].is_stopped);
            }
        }
        for share in config.entitlements(&partitions).queues.iter().flat_map(|queue| &queue.shares) {
            prop_assert!(Resources::ZERO.is_within(share.guarantee.each_min(share.maximum)));
            prop_assert!(share.absolute_capacity.is_finite());
        }
    }

    #[test]
    fn any_file_is_read_or_refused_with_its_name(text in text(20)) {
        if let Err(refusal) = Properties::confined().load_bytes(Path::new("file"), text.as_bytes()) {
            prop_assert!(refusal.to_string().lines().all(|line| line.starts_with("file:")));
        }
    }
}
