//! Shares a parent's amount among its children as water fills vessels: whoever is lowest against their guarantee is
//! topped up, until the water or the demand runs out.

use std::cmp::Reverse;

use heddle_sdk::{Calculator, MAX_TYPES, PartitionId, Resources, Scale};

use super::heap::Heap;
use super::measure::Measure;
use crate::{Aim, Draft};

/// One queue's claim on one partition.
pub(super) struct Claim {
    pub guarantee: Resources,
    pub maximum: Resources,
    pub used: Resources,
    pub untouchable: Resources,
    pub ideal: Resources,
    capacity: f32,
    priority: i32,
    /// Its use and all of its demand.
    could_use: Resources,
    /// Its use and the demand that this sharing-out counts.
    wants: Resources,
    /// A leaf is not given more than its guarantee at others' cost, except to balance.
    modest: bool,
}

impl Claim {
    pub fn new(draft: &Draft, place: usize, partition: PartitionId, aim: Aim) -> Self {
        let (share, whole) = (draft.tree.share(place, partition), &draft.overview.partitions[partition.index()]);
        let or_fraction = |amount: Resources, fraction: f32| {
            if amount.is_zero() { whole.total.scaled(fraction.into()) } else { amount }
        };
        Self {
            guarantee: or_fraction(share.guarantee, share.capacity),
            maximum: or_fraction(share.maximum, if whole.shared { 1.0 } else { share.maximum_capacity }),
            used: share.used,
            untouchable: Resources::ZERO,
            ideal: Resources::ZERO,
            capacity: share.capacity,
            priority: draft.tree.priority(place),
            could_use: share.used + share.demand,
            wants: share.used + if aim.for_reservations { share.demand } else { share.unreserved_demand },
            modest: !aim.beyond_guarantees && draft.tree.children(place).is_empty(),
        }
    }

    /// What it already holds within its guarantee, and what cannot be taken from it.
    fn start(&mut self, measure: &Measure) {
        let borrows = measure.exceeds(self.used, self.guarantee);
        self.ideal = if borrows { self.guarantee.each_min(self.used) + self.untouchable } else { self.used };
    }

    /// Takes what it can use of `offer`.
    #[inline(always)]
    fn accept<const PAIR: bool>(&mut self, offer: Resources, measure: &Measure) -> Resources {
        let (wanted, room) = (cut::<PAIR>(self.wants - self.ideal), cut::<PAIR>(self.maximum - self.ideal));
        let mut accepted = measure.smaller(offer, wanted).each_min(room.at_least_zero());
        if self.modest {
            let most = measure.larger(cut::<PAIR>(self.used), cut::<PAIR>(self.guarantee));
            let allowance = cut::<PAIR>(most - self.ideal);
            accepted = measure.smaller(accepted, measure.larger(allowance, Resources::ZERO));
        }
        accepted = accepted.at_least_zero().each_min(offer);
        self.ideal += accepted;
        accepted
    }

    /// Queues under their guarantee come first, then higher priorities, then the less full.
    #[inline(always)]
    fn level(&self, measure: &Measure) -> Level {
        let fullness = measure.fullness(self.ideal, self.guarantee, self.wants);
        // The bits of a float that is not negative sort as the float does.
        (fullness >= 1.0, Reverse(self.priority), fullness.max(0.0).to_bits())
    }
}

/// Where only memory and vcores exist, and both count, this changes nothing and spares the work on six zeros.
#[inline(always)]
fn cut<const PAIR: bool>(amount: Resources) -> Resources {
    if PAIR { Resources::new(amount.memory(), amount.vcores()) } else { amount }
}

type Level = (bool, Reverse<i32>, u32);

/// Sets the `ideal` of each of `siblings` out of the measure's total, and returns those that wanted more than they started with.
pub(super) fn fill(claims: &mut [Claim], siblings: &[usize], measure: Measure, types: usize) -> Vec<usize> {
    let is_pair = types == 2 && measure.scale.calculator.is_dominant();
    let fill = if is_pair { Filling::fill::<true> } else { Filling::fill::<false> };
    let scale = measure.scale;
    let (guaranteed, others): (Vec<_>, Vec<_>) =
        siblings.iter().partition(|&&place| scale.is_positive(claims[place].guarantee));
    let mut filling = Filling { claims, measure, left: scale.total, wanting: Vec::new() };
    fill(&mut filling, &guaranteed, false);
    if scale.is_positive(filling.left) {
        fill(&mut filling, &others, true);
    }
    filling.wanting
}

struct Filling<'a> {
    claims: &'a mut [Claim],
    measure: Measure,
    left: Resources,
    wanting: Vec<usize>,
}

impl Filling<'_> {
    fn fill<const PAIR: bool>(&mut self, group: &[usize], evenly: bool) {
        let Scale { calculator, total } = self.measure.scale;
        let scale = if PAIR { Calculator::dominant(2) } else { calculator }.against(cut::<PAIR>(total));
        let measure = Measure { scale, ..self.measure };
        let mut line = Line::default();
        for &place in group {
            let claim = &mut self.claims[place];
            claim.start(&measure);
            self.left -= claim.ideal;
            if measure.exceeds(claim.could_use, claim.ideal) {
                line.join::<PAIR>(place, claim, &measure);
            }
        }
        let mut wanting = line.heap.entries().to_vec();
        wanting.sort_unstable();
        self.wanting.extend(wanting.iter().map(|(_, place)| place));

        let (mut lowest, mut left_after_first_offer) = (Vec::new(), None);
        while line.heap.lowest().is_some() && scale.is_positive(self.left) {
            let (weights, pot) = (line.weights::<PAIR>(self.claims, evenly), cut::<PAIR>(self.left));
            line.take_lowest::<PAIR>(self.claims, &mut lowest);
            for &place in &lowest {
                if !scale.calculator.any_positive(self.left) {
                    break;
                }
                let claim = &mut self.claims[place];
                let offer = scale.calculator.scale_each_up(pot, &weights.fractions(claim, scale));
                let accepted = claim.accept::<PAIR>(cut::<PAIR>(offer.each_min(self.left)), &measure);
                if scale.is_positive(accepted) {
                    line.join::<PAIR>(place, claim, &measure);
                }
                left_after_first_offer.get_or_insert_with(|| self.left - accepted);
                self.left = cut::<PAIR>(self.left - accepted).at_least_zero();
            }
        }
        // Hadoop loses track of later offers, and then gives queues without a guarantee room that is already spoken for.
        if measure.emulate_hadoop {
            self.left = left_after_first_offer.unwrap_or(self.left);
        }
    }
}

/// The queues that still want more, lowest first.
#[derive(Default)]
struct Line {
    heap: Heap<Level>,
    guarantees: Resources,
    /// For each type, how many of the queues have a capacity too small to guarantee them one unit of it.
    rounded_away: Resources,
    with_capacity: usize,
}

impl Line {
    #[inline(always)]
    fn join<const PAIR: bool>(&mut self, place: usize, claim: &Claim, measure: &Measure) {
        self.heap.push(claim.level(measure), place);
        self.guarantees += cut::<PAIR>(claim.guarantee);
        self.rounded_away += cut::<PAIR>(Self::rounded_away(claim));
        self.with_capacity += usize::from(claim.capacity != 0.0);
    }

    fn take_lowest<const PAIR: bool>(&mut self, claims: &[Claim], lowest: &mut Vec<usize>) {
        lowest.clear();
        let Some(level) = self.heap.lowest() else { return };
        while let Some(place) = self.heap.pop_at(level) {
            self.guarantees -= cut::<PAIR>(claims[place].guarantee);
            self.rounded_away -= cut::<PAIR>(Self::rounded_away(&claims[place]));
            self.with_capacity -= usize::from(claims[place].capacity != 0.0);
            lowest.push(place);
        }
    }

    fn rounded_away(claim: &Claim) -> Resources {
        claim.guarantee.map(|amount| i64::from(amount == 0 && claim.capacity != 0.0))
    }

    #[inline(always)]
    fn weights<const PAIR: bool>(&self, claims: &[Claim], evenly: bool) -> Weights {
        let guarantees = cut::<PAIR>(self.guarantees);
        let by_capacity =
            std::array::from_fn(|index| !evenly && self.rounded_away[index] > 0 && guarantees[index] != 0);
        let capacities = || self.heap.entries().iter().map(|(_, place)| claims[*place].capacity).sum();
        Weights {
            guarantees: if evenly || self.with_capacity == 0 { Resources::ZERO } else { guarantees },
            capacities: if by_capacity.contains(&true) { capacities() } else { 0.0 },
            by_capacity,
            queues: self.heap.entries().len(),
        }
    }
}

/// How an offer is split: by guarantee; by capacity where a guarantee rounded to zero; evenly where there is none.
struct Weights {
    guarantees: Resources,
    capacities: f32,
    by_capacity: [bool; MAX_TYPES],
    queues: usize,
}

impl Weights {
    #[inline(always)]
    fn fractions(&self, claim: &Claim, scale: Scale) -> [f64; MAX_TYPES] {
        let mut fractions = [0.0; MAX_TYPES];
        for (index, fraction) in fractions.iter_mut().enumerate().take(scale.calculator.counted()) {
            *fraction = f64::from(match self.guarantees[index] {
                _ if self.by_capacity[index] => claim.capacity / self.capacities,
                0 => 1.0 / self.queues as f32,
                total => claim.guarantee[index] as f32 / total as f32,
            });
        }
        fractions
    }
}
