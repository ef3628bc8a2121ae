//! Finds victims that make up a lack of room.

use heddle_sdk::Resources;

use super::ledger::Reach;
use super::market::{Kinds, Market};

/// Enough to search an ordinary node to the end. Past it, the best set so far stands.
const MOST_STEPS: u32 = 400;

/// Offers that together make up a lack.
#[derive(Clone, Default)]
pub struct Cover {
    pub offers: Vec<usize>,
    pub price: f64,
}

impl Market<'_> {
    /// The cheapest set of victims on one node, by branch and bound. It takes none of them.
    pub fn cheapest_cover(&mut self, site: usize, lack: Resources, reach: &Reach) -> Option<Cover> {
        if !self.ledger.calculator.any_positive(lack) {
            return Some(Cover::default());
        }
        let listed = self.sites[site].listings.iter().map(|listing| listing.offer);
        let open: Vec<_> = listed.filter(|&index| self.helps(index, lack, reach)).collect();
        if self.ledger.calculator.any_positive(lack - self.size_of(&open)) {
            return None;
        }
        let mut search = Search { market: self, reach, partial: Vec::new(), best: None, steps: 0 };
        search.extend(&open, lack, 0.0);
        let mut cover = search.best?;
        for spared in self.spare_the_needless(&mut cover.offers, lack) {
            cover.price -= self.offers[spared].price();
        }
        Some(cover)
    }

    /// Takes victims under `queue` on any nodes, the lowest rate first from `*next`, until `lack` is made up.
    pub fn take_anywhere(&mut self, queue: usize, lack: Resources, reach: &Reach, next: &mut usize) -> Vec<usize> {
        let (mut taken, mut left) = (Vec::new(), lack);
        self.kinds.searches += 1;
        while self.ledger.calculator.any_positive(left) {
            // Lack and borrowing only shrink during the search, so a kind that is refused stays so.
            let Kinds { of_offer, refused_by, searches } = &self.kinds;
            *next += of_offer[*next..].iter().take_while(|&&kind| refused_by[kind] == *searches).count();
            let Some(offer) = self.offers.get(*next) else { break };
            if self.ledger.lineage(offer.leaf).any(|above| above == queue) && self.helps(*next, left, reach) {
                left -= offer.container.size;
                self.take(*next);
                taken.push(*next);
            } else if self.is_open(offer) {
                self.kinds.refused_by[self.kinds.of_offer[*next]] = self.kinds.searches;
            }
            *next += 1;
        }
        self.spare_the_needless(&mut taken, lack).into_iter().for_each(|spared| self.release(spared));
        taken
    }

    /// Removes and returns those without which the lack is still made up, trying the dearest first.
    fn spare_the_needless(&self, offers: &mut Vec<usize>, lack: Resources) -> Vec<usize> {
        let mut surplus = self.size_of(offers) - lack;
        offers.sort_by(|&one, &other| self.offers[other].price().total_cmp(&self.offers[one].price()));
        let is_needless = |index: &mut usize| {
            let size = self.offers[*index].container.size;
            let needless = self.ledger.calculator.has_room(surplus, size);
            if needless {
                surplus -= size;
            }
            needless
        };
        offers.extract_if(.., is_needless).collect()
    }

    pub fn size_of(&self, offers: &[usize]) -> Resources {
        offers.iter().map(|&index| self.offers[index].container.size).sum()
    }
}

struct Search<'s, 'a> {
    market: &'s mut Market<'a>,
    reach: &'s Reach,
    partial: Vec<usize>,
    best: Option<Cover>,
    steps: u32,
}

impl Search<'_, '_> {
    /// Tries each of `open` as the next victim.
    fn extend(&mut self, open: &[usize], lack: Resources, price: f64) {
        if !self.market.ledger.calculator.any_positive(lack) {
            self.best = Some(Cover { offers: self.partial.clone(), price });
            return;
        }
        let (weight, mut tried) = (self.market.weight(lack), Vec::new());
        for (position, &index) in open.iter().enumerate() {
            let (offer, to_beat) = (&self.market.offers[index], self.best.as_ref().map_or(f64::MAX, |best| best.price));
            // Rates only rise from here.
            if price + weight * offer.rate as f64 >= to_beat || self.steps >= MOST_STEPS {
                return;
            }
            // Of one queue's containers of one size, only the cheapest is worth trying.
            let (kind, price) = ((offer.leaf, offer.container.size), price + offer.price());
            if price < to_beat && !tried.contains(&kind) && self.market.helps(index, lack, self.reach) {
                tried.push(kind);
                // The way down to a first set is free, however many containers a node has.
                self.steps += u32::from(tried.len() > 1);
                self.market.take(index);
                self.partial.push(index);
                self.extend(&open[position + 1..], lack - kind.1, price);
                self.partial.pop();
                self.market.release(index);
            }
        }
    }
}
