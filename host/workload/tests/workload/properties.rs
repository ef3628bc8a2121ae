use std::path::Path;

use heddle_resource::Amounts;
use heddle_workload::limits::{MAX_COUNT, MAX_TIME};
use heddle_workload::transform::{By, make_queue_tree};
use heddle_workload::{App, NodeGroup, TaskGroup, Workload, read_from, write_json};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::{fixtures, parse};

/// What a damaged or hostile file might have in place of a word.
const ODD: &[&str] = &[
    "",
    "0",
    "-1",
    "1e308",
    "1e-308",
    "4294967295",
    "18446744073709551615",
    "9223372036854775807",
    "null",
    "NaN",
    "é",
    "\"",
    "|",
    "\n",
    "[",
    "{}",
];

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn rewritten(workload: &Workload) -> Workload {
    let mut written = Vec::new();
    write_json(workload, &mut written).unwrap();
    parse(written).workload
}

fn text() -> impl Strategy<Value = String> {
    vec(any::<char>(), 0..6).prop_map(String::from_iter)
}

fn time() -> impl Strategy<Value = u64> {
    prop_oneof![1..5000u64, 1..=MAX_TIME]
}

fn amounts() -> impl Strategy<Value = Amounts> {
    (0..1u64 << 40, 0..9u8).prop_map(|(mib, disk)| format!("memory-mb={mib},vcores=2,disk={disk}.5Gi").parse().unwrap())
}

prop_compose! {
    fn tasks()(
        count in 0..=MAX_COUNT, resources in amounts(), (priority, stage) in any::<(i32, i32)>(),
        label in option::of(text()), (duration, delay) in (time(), time()),
        checkpoint_interval in option::of(time()), time_limit in option::of(time()),
    ) -> TaskGroup {
        let plain = TaskGroup::new(count, resources, duration);
        TaskGroup { priority, stage, label, delay, checkpoint_interval, time_limit, ..plain }
    }
}

prop_compose! {
    fn app()(
        (queue, user) in (text(), text()), (groups, tags) in (vec(text(), 0..2), vec(text(), 0..2)),
        priority in any::<Option<i32>>(), submit in time(), master in option::of(amounts()),
        tasks in vec(tasks(), 0..3), deadline in option::of(time()), lifetime in option::of(time()),
    ) -> App {
        let (queue, user, master) = (queue.into(), user.into(), master.map(Into::into));
        App { queue, user, groups, tags, priority, submit, master, deadline, lifetime, ..App::new("", tasks) }
    }
}

fn samples() -> Vec<String> {
    let mut paths: Vec<_> = fixtures().read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_written_workload_reads_back_exactly(
        mut apps in vec(app(), 0..4), settings in vec((text(), text()), 0..3), until in option::of(time()),
        size in amounts(), rack in text(), exclusive: bool,
    ) {
        apps.iter_mut().enumerate().for_each(|(index, app)| app.name = format!("app{index}"));
        let nodes = vec![NodeGroup { rack, exclusive, ..NodeGroup::new(3, size) }];
        let workload = Workload { apps, nodes, until, settings: settings.into_iter().collect(), ..Workload::default() };
        prop_assert_eq!(rewritten(&workload), workload);
    }
}

proptest! {
    #![proptest_config(seeded(6000))]

    #[test]
    fn a_mutated_file_is_refused_or_gives_a_sound_workload(
        sample in select(samples()), edits in vec((any::<Index>(), select(ODD)), 1..4), cut in option::weighted(0.1, any::<Index>()),
    ) {
        let mut pieces: Vec<_> = sample.as_bytes().chunk_by(|left, right| left.is_ascii_alphanumeric() && right.is_ascii_alphanumeric()).collect();
        let words: Vec<_> = (0..pieces.len()).filter(|&index| pieces[index][0].is_ascii_alphanumeric()).collect();
        for (place, odd) in edits {
            pieces[*place.get(&words)] = odd.as_bytes();
        }
        pieces.truncate(cut.map_or(pieces.len(), |cut| cut.index(pieces.len())));
        if let Ok(trace) = read_from(&pieces.concat()[..], Path::new("file")) {
            let mut workload = trace.into_standalone();
            make_queue_tree(&mut workload, By::Queue);
            prop_assert_eq!(rewritten(&workload), workload);
        }
    }
}
