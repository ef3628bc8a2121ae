//! What each queue would hold if the cluster could be shared out afresh, and so what each leaf holds too much.

mod filling;
mod heap;
mod measure;

use heddle_sdk::{PartitionId, Resources, Scale};

use crate::{Draft, Tree};
use filling::Claim;
use measure::Measure;

/// What a sharing-out is for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Aim {
    /// Count demand that holds a reservation, and ask for the whole excess at once.
    pub for_reservations: bool,
    /// Let a leaf claim more than both its guarantee and its present use.
    pub beyond_guarantees: bool,
}

/// Indexed by partition, then by place in the [`Tree`].
pub struct Ideal {
    pub amounts: Vec<Vec<Resources>>,
    /// What each leaf is to give up in this round.
    pub targets: Vec<Vec<Resources>>,
    /// The queues that want more than their starting share, neediest first among siblings.
    pub wanting: Vec<Vec<usize>>,
}

impl Ideal {
    pub fn new(draft: &Draft, aim: Aim) -> Self {
        let mut ideal = Self { amounts: Vec::new(), targets: Vec::new(), wanting: Vec::new() };
        for partition in draft.overview.partition_ids() {
            let mut sharing = Sharing::new(draft, partition, aim);
            sharing.share_out();
            ideal.targets.push(sharing.targets());
            ideal.amounts.push(sharing.claims.iter().map(|claim| claim.ideal).collect());
            ideal.wanting.push(sharing.wanting);
        }
        ideal
    }

    /// Takes the victims that earlier steps chose off their queues' targets. A victim as large as the target is not
    /// counted, as in Hadoop.
    pub fn less_victims(mut self, draft: &Draft) -> Self {
        for victim in &draft.victims {
            let Some(place) = draft.tree.place(victim.queue) else { continue };
            let scale = draft.scale.calculator.against(draft.overview.partitions[victim.partition.index()].total);
            let target = &mut self.targets[victim.partition.index()][place];
            if scale.exceeds(*target, victim.size) {
                *target -= victim.size;
            }
            *target = scale.larger(*target, Resources::ZERO);
        }
        self
    }

    /// These targets, for the queues that were found wanting here or in `earlier`.
    pub fn after(mut self, earlier: Self) -> Self {
        for (wanting, mut all) in self.wanting.iter_mut().zip(earlier.wanting) {
            let mut seen = all.clone();
            seen.sort_unstable();
            all.extend(wanting.iter().filter(|place| seen.binary_search(place).is_err()));
            *wanting = all;
        }
        self
    }

    /// A leaf's targets that are above zero.
    pub fn owed_by(&self, leaf: usize, scale: Scale) -> impl Iterator<Item = (PartitionId, Resources)> {
        let targets = (0..).map(PartitionId).zip(self.targets.iter().map(move |targets| targets[leaf]));
        targets.filter(move |(_, target)| scale.is_positive(*target))
    }
}

/// One partition being shared out, from the top down.
struct Sharing<'a> {
    draft: &'a Draft<'a>,
    partition: PartitionId,
    aim: Aim,
    claims: Vec<Claim>,
    excess: Vec<Resources>,
    wanting: Vec<usize>,
}

impl<'a> Sharing<'a> {
    fn new(draft: &'a Draft<'a>, partition: PartitionId, aim: Aim) -> Self {
        let places = draft.tree.queues.len();
        let claims = (0..places).map(|place| Claim::new(draft, place, partition, aim)).collect();
        Self { draft, partition, aim, claims, excess: vec![Resources::ZERO; places], wanting: Vec::new() }
    }

    fn share_out(&mut self) {
        let tree = &self.draft.tree;
        self.find_untouchable();
        let top = &mut self.claims[Tree::TOP];
        top.ideal =
            if tree.queues[Tree::TOP].parent.is_none() { top.guarantee } else { top.guarantee.each_max(top.used) };
        for parent in (0..tree.queues.len()).filter(|&place| !tree.children(place).is_empty()) {
            let measure = self.measure(self.claims[parent].ideal);
            let types = self.draft.overview.resource_types.len();
            self.wanting.extend(filling::fill(&mut self.claims, tree.children(parent), measure, types));
            self.find_excess(tree.children(parent), measure);
        }
    }

    fn measure(&self, total: Resources) -> Measure {
        Measure { scale: self.draft.scale.calculator.against(total), emulate_hadoop: self.draft.rules.emulate_hadoop }
    }

    /// What a queue holds above its guarantee stays with it wherever preemption is disabled.
    fn find_untouchable(&mut self) {
        let (tree, measure) =
            (&self.draft.tree, self.measure(self.draft.overview.partitions[self.partition.index()].total));
        let mut touchable = vec![Resources::ZERO; self.claims.len()];
        for (place, claim) in self.claims.iter_mut().enumerate().rev() {
            let extra = measure.larger(claim.used - claim.guarantee, Resources::ZERO);
            let below: Resources = tree.children(place).iter().map(|&child| touchable[child]).sum();
            (touchable[place], claim.untouchable) = match tree.children(place) {
                [] if tree.queues[place].preemptable => (extra, Resources::ZERO),
                [] => (Resources::ZERO, extra),
                _ => (measure.smaller(below, extra), measure.above(extra, below)),
            };
        }
    }

    /// What siblings hold above their ideal, scaled down together to the round's budget.
    fn find_excess(&mut self, siblings: &[usize], measure: Measure) {
        let total =
            siblings.iter().map(|&place| measure.above(self.claims[place].used, self.claims[place].ideal)).sum();
        let (scale, budget) = (measure.scale, self.draft.budget);
        let affordable = if scale.exceeds(total, budget) { scale.divide(budget, total) } else { 1.0 };
        for &place in siblings {
            let (claim, share) = (&self.claims[place], self.draft.tree.share(place, self.partition));
            let keeps = measure.larger(measure.smaller(claim.used + share.demand, claim.guarantee), claim.ideal);
            self.excess[place] = measure.above(claim.used - share.killable, keeps).scaled(affordable.into());
        }
    }

    /// Only leaves beyond the dead zone give anything up, and only part of their excess in any one round, since some of
    /// their containers will end by themselves.
    fn targets(&self) -> Vec<Resources> {
        let (rules, scale) = (&self.draft.rules, self.draft.scale);
        let mut targets = vec![Resources::ZERO; self.claims.len()];
        if !rules.emulate_hadoop && self.all_is_well() {
            return targets;
        }
        for (place, queue) in self.draft.tree.leaves() {
            let (claim, excess) = (&self.claims[place], self.excess[place]);
            let tolerated = claim.guarantee.scaled(1.0 + rules.dead_zone);
            let in_one_type =
                !rules.emulate_hadoop && scale.calculator.any_positive(excess.each_min(claim.used - tolerated));
            if queue.preemptable && (in_one_type || scale.exceeds(claim.used, tolerated)) {
                let gradual = !self.aim.for_reservations && scale.is_positive(excess);
                let part = || scale.calculator.scale_up(excess, rules.termination_factor, Resources::ZERO);
                targets[place] = if gradual { part() } else { excess };
            }
        }
        targets
    }

    /// With nothing waiting and nobody over a maximum, an excess could only be an error of rounding.
    fn all_is_well(&self) -> bool {
        let calculator = self.draft.scale.calculator;
        !calculator.any_positive(self.draft.tree.share(Tree::TOP, self.partition).demand)
            && self.claims.iter().all(|claim| calculator.fits(claim.used, claim.maximum))
    }
}
