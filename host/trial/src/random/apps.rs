use heddle_resource::ResourceTypes;
use heddle_workload::{App, NodeGroup, TaskGroup};
use rand::RngExt;

use super::{LABEL, LENGTH, Maker, amounts};

const SECOND: u64 = 1000;
/// In GiB and vcores. The first four are lopsided, which is what troubles a dominant resource calculator.
const SHAPES: &[(u64, u64)] = &[(4, 1), (1, 4), (3, 1), (1, 2), (1, 1), (1, 1), (2, 1), (2, 2), (4, 4), (8, 2)];
const TAGS: &[&str] = &["preemptible", "non-preemptible", "production", "batch"];

impl Maker {
    pub(super) fn apps(&mut self, nodes: &[NodeGroup], leaves: &[String]) -> Vec<App> {
        let (gib, vcores) = nodes.iter().filter(|group| group.label.is_none()).fold((0, 0), |(gib, vcores), group| {
            let memory_and_vcores = heddle_resource::Amounts(group.resources.0[..2].to_vec());
            let size =
                ResourceTypes::default().resolve(&memory_and_vcores).unwrap_or_default().times(group.count.into());
            (gib + size.memory() as u64 / 1024, vcores + size.vcores() as u64)
        });
        let node_count = nodes.iter().map(|group| group.count).sum();
        let (count, load) = if self.is_calm {
            (self.dice.random_range(2..=4), self.dice.random_range(80..=130))
        } else {
            (self.dice.random_range(3..=8), self.dice.random_range(200..=500))
        };
        let app = |number| {
            let percent = self.dice.random_range(load / 2..=load * 3 / 2) / count;
            let groups = if self.is_calm { 1 } else { self.pick(&[1, 1, 2]) };
            let part = (gib * percent / 100 / groups, vcores * percent / 100 / groups);
            let tasks = (0..groups).map(|_| self.tasks(part, node_count)).collect();
            self.app(App::new(format!("app{number}"), tasks), leaves)
        };
        (1..=count).map(app).collect()
    }

    fn app(&mut self, plain: App, leaves: &[String]) -> App {
        App {
            queue: leaves[self.dice.random_range(0..leaves.len() as u32) as usize].as_str().into(),
            user: self.pick(&["u1", "u2", "u3"]).into(),
            submit: self.pick(&[0, 0, 30, 60, 61, 120, 180]) * SECOND,
            priority: self.chance(30).then(|| self.dice.random_range(1..=5)),
            label: (self.has_label && self.chance(35)).then(|| LABEL.into()),
            master: self.chance(50).then(|| amounts(self.pick(&[1, 2]), 1, 0).into()),
            tags: self.chance(40).then(|| self.pick(TAGS).into()).into_iter().collect(),
            deadline: self.chance(30).then(|| self.dice.random_range(60..=3600) * SECOND),
            ..plain
        }
    }

    /// As many as fill `gib` or `vcores`.
    fn tasks(&mut self, (gib, vcores): (u64, u64), nodes: u32) -> TaskGroup {
        let (shape, gpus) =
            (self.pick(if self.is_calm { &SHAPES[..4] } else { SHAPES }), u64::from(self.has_gpus && self.chance(30)));
        let count = (gib / shape.0).min(vcores / shape.1).max(1) as u32;
        // Most outlast the run: room that comes free by itself would hide a policy's faults.
        let duration = if self.chance(75) { 3 * LENGTH } else { self.dice.random_range(20..=400) * SECOND };
        let prefers_a_node = self.features.locality && self.chance(15);
        TaskGroup {
            priority: self.pick(&[1, 1, 2]),
            hosts: prefers_a_node.then(|| format!("n{}", self.dice.random_range(1..=nodes))).into_iter().collect(),
            stage: i32::from(self.chance(10)),
            checkpoint_interval: self.chance(30).then(|| self.pick(&[10, 60, 300]) * SECOND),
            time_limit: self.chance(30).then(|| duration * self.pick(&[1, 2, 3, 10]) / 2),
            ..TaskGroup::new(count, amounts(shape.0, shape.1, gpus), duration)
        }
    }
}
