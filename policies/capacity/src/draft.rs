use std::cmp::Ordering;
use std::collections::{BTreeSet, HashSet};
use std::hash::{BuildHasherDefault, Hasher};

use heddle_sdk::*;

use crate::Tree;

/// Victims may be far larger than the minimum allocation, so room for more than this could go unused.
const MOST_EXPECTED: u64 = 7000;

/// A plan in the making: the victims so far, and what is left of the round's cap.
pub struct Draft<'a> {
    pub round: &'a Round,
    pub cluster: &'a dyn Cluster,
    pub tree: Tree<'a>,
    pub rules: Rules,
    pub overview: Overview,
    /// Compares amounts by their shares of the whole cluster.
    pub scale: Scale,
    pub budget: Resources,
    pub plan: Plan,
    /// Reservations that are dropped to pay a debt are among them.
    pub victims: Vec<Container>,
    chosen: HashSet<ContainerId, BuildHasherDefault<IdHasher>>,
    dropped: BTreeSet<ContainerId>,
    /// Victims that have no reason yet.
    unexplained: Vec<ContainerId>,
    victim_key: Option<&'a dyn Fn(&Container) -> Key>,
}

impl<'a> Draft<'a> {
    pub fn new(round: &'a Round, cluster: &'a dyn Cluster) -> Self {
        let overview = cluster.overview();
        Self {
            round,
            cluster,
            tree: Tree::new(round),
            rules: cluster.rules(),
            scale: overview.scale(),
            overview,
            budget: round.cap,
            plan: Plan::default(),
            victims: Vec::new(),
            chosen: HashSet::default(),
            dropped: BTreeSet::new(),
            unexplained: Vec::new(),
            victim_key: None,
        }
    }

    pub fn with_victim_key(self, victim_key: &'a dyn Fn(&Container) -> Key) -> Self {
        Self { victim_key: Some(victim_key), ..self }
    }

    pub fn has_victim_key(&self) -> bool {
        self.victim_key.is_some()
    }

    pub fn is_chosen(&self, container: &Container) -> bool {
        self.chosen.contains(&container.id)
    }

    pub fn is_dropped(&self, reservation: &Container) -> bool {
        self.dropped.contains(&reservation.id)
    }

    /// An app's containers in the order in which it gives them up: least urgent request first, then newest first.
    pub fn containers_to_give(&self, app: AppId) -> Vec<Container> {
        let mut containers = self.containers_to_keep(app);
        containers.reverse();
        containers
    }

    /// The same in reverse, which is nearly always the host's order: reading it backwards moves nothing.
    pub(crate) fn containers_to_keep(&self, app: AppId) -> Vec<Container> {
        let mut containers = self.cluster.containers_of(app);
        let urgency = |container: &Container| (container.request_priority, container.request);
        if !containers.is_sorted_by_key(urgency) {
            containers.sort_by_key(urgency);
        }
        containers
    }

    /// Applies the policy author's own order, if there is one. Ties keep their order.
    pub fn reorder(&self, containers: &mut Vec<Container>) {
        let Some(key) = self.victim_key else { return };
        let mut keyed: Vec<_> = containers.iter().map(|container| (key(container).parts, *container)).collect();
        keyed.sort_by(|(left, _), (right, _)| {
            left.iter().zip(right).fold(Ordering::Equal, |order, (a, b)| order.then((a + 0.0).total_cmp(&(b + 0.0))))
        });
        *containers = keyed.into_iter().map(|(_, container)| container).collect();
    }

    /// Makes room for as many victims as could pay `amount`, so that the lists need not grow one by one.
    pub(crate) fn expect_victims(&mut self, amount: Resources) {
        let most = self.scale.calculator.how_many_fit(self.overview.minimum_allocation, amount.each_min(self.budget));
        self.victims.reserve(most.min(MOST_EXPECTED) as usize);
        self.chosen.reserve(most.min(MOST_EXPECTED) as usize);
    }

    /// Makes `container` a victim. The caller has charged the budget, and will [`explain`](Self::explain).
    pub fn choose(&mut self, container: &Container) {
        self.chosen.insert(container.id);
        self.victims.push(*container);
        if container.state != ContainerState::Stopping {
            self.unexplained.push(container.id);
        }
    }

    /// Chooses `container` if that pays some of `owed` and fits the budget.
    pub fn choose_toward(&mut self, owed: &mut Owed, container: &Container) -> bool {
        let affordable = self.scale.calculator.fits(container.size, self.budget);
        let chosen =
            affordable && !container.protected && !self.is_chosen(container) && owed.pay(container, self.scale);
        if chosen {
            self.budget -= container.size;
            self.choose(container);
        }
        chosen
    }

    /// Drops a reservation at once, with no warning or wait.
    pub fn drop_reservation(&mut self, reservation: &Container) {
        if self.unexplained.last() == Some(&reservation.id) {
            self.unexplained.pop();
        }
        if !reservation.protected && self.dropped.insert(reservation.id) {
            self.plan.drops.push(reservation.id);
        }
    }

    /// Gives one reason for the victims chosen since the last call, if there are any.
    pub fn explain(&mut self, reason: impl FnOnce() -> String) -> Option<&mut Eviction> {
        if self.unexplained.is_empty() {
            return None;
        }
        self.plan.evictions.push(Eviction::new(std::mem::take(&mut self.unexplained), reason()));
        self.plan.evictions.last_mut()
    }

    pub fn finish(self) -> Plan {
        self.plan
    }
}

/// The host chooses ids, so one multiplication is enough.
#[derive(Default)]
struct IdHasher(u64);

impl Hasher for IdHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    fn write_u64(&mut self, id: u64) {
        self.0 = (self.0 ^ id).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    fn finish(&self) -> u64 {
        self.0.rotate_left(32)
    }
}

/// What a queue has still to give up, by partition.
#[derive(Clone, Debug)]
pub struct Owed {
    amounts: Vec<(PartitionId, Resources)>,
    /// Stop as soon as any one resource type is paid, instead of when all are.
    conservative: bool,
}

impl Owed {
    pub fn new(amounts: impl IntoIterator<Item = (PartitionId, Resources)>, conservative: bool) -> Self {
        Self { amounts: amounts.into_iter().collect(), conservative }
    }

    pub fn is_paid(&self) -> bool {
        self.amounts.is_empty()
    }

    pub fn partitions(&self) -> Vec<PartitionId> {
        self.amounts.iter().map(|(partition, _)| *partition).collect()
    }

    fn pay(&mut self, container: &Container, scale: Scale) -> bool {
        let Some(index) = self.amounts.iter().position(|(partition, _)| *partition == container.partition) else {
            return false;
        };
        let owed = &mut self.amounts[index].1;
        // A type of which nothing is owed must not hold the comparison with zero open.
        *owed = owed.map(|amount| if amount == 0 { -1 } else { amount });
        let helps = if self.conservative {
            scale.calculator.all_positive(*owed)
        } else {
            scale.exceeds(owed.at_least_zero(), (*owed - container.size).at_least_zero())
        };
        if helps {
            *owed -= container.size;
            if !scale.is_positive(*owed) {
                self.amounts.remove(index);
            }
        }
        helps
    }
}
