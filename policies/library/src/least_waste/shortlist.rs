//! Finds the node where room for one container costs least, without pricing every node each time.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use heddle_sdk::Resources;

use super::cover::Cover;
use super::ledger::Reach;
use super::market::{Market, Site};

/// Once this many promising nodes are priced, the best of them will do.
const MOST_PRICED: usize = 8;
/// Weights that differ by less are equal.
const ROUNDING: f64 = 1e-12;
/// After this many nodes that turn out to have no victims, see whether a queue has run dry.
const MISSES_BEFORE_REVIEW: usize = 32;

struct Shortlist {
    /// Sites by the least that they could cost, as the bits of that float, which sort as it does.
    sites: BinaryHeap<Reverse<(u64, usize)>>,
    donors: Vec<bool>,
}

/// Requests of one size that can take from the same queues share a list.
#[derive(Default)]
pub struct Shortlists(BTreeMap<(Resources, Reach), Shortlist>);

pub struct Choice {
    pub site: usize,
    pub cover: Cover,
    /// A large victim makes room for several containers, which share its price.
    pub serves: u64,
}

impl Choice {
    fn price(&self) -> u64 {
        (self.cover.price / self.serves as f64).to_bits()
    }
}

impl Shortlists {
    /// For one of `wanted` containers. Prices mostly rise as a plan grows, so the last one seen serves as a bound.
    pub fn cheapest(&mut self, market: &mut Market, size: Resources, wanted: u32, reach: &Reach) -> Option<Choice> {
        let list =
            self.0.entry((size, reach.clone())).or_insert_with(|| Shortlist::new(market, size, market.donors(reach)));
        let (mut priced, mut misses) = (Vec::<Choice>::new(), 0);
        while let Some(&Reverse((bound, site))) = list.sites.peek() {
            if priced.len() == MOST_PRICED || priced.iter().any(|choice| choice.price() <= bound) {
                break;
            }
            list.sites.pop();
            let room = market.sites[site].room;
            if let Some(cover) = market.cheapest_cover(site, size - room, reach) {
                let fit = market.ledger.calculator.how_many_fit(size, room + market.size_of(&cover.offers));
                priced.push(Choice { site, cover, serves: fit.clamp(1, wanted.into()) });
                continue;
            }
            misses += 1;
            if misses == MISSES_BEFORE_REVIEW && list.donors != market.donors(reach) {
                (*list, priced) = (Shortlist::new(market, size, market.donors(reach)), Vec::new());
            }
        }
        let best = priced.swap_remove((0..priced.len()).min_by_key(|&index| priced[index].price())?);
        list.sites.extend(priced.iter().map(|choice| Reverse((choice.price(), choice.site))));
        // What its victims leave over may be free room for the next container.
        list.sites.push(Reverse((0, best.site)));
        Some(best)
    }
}

impl Shortlist {
    /// No site can cost less than what it lacks would if victims could be split.
    fn new(market: &Market, size: Resources, donors: Vec<bool>) -> Self {
        let has_donors = donors.contains(&true);
        let bound = |site: &Site| {
            let (mut lack, mut price) = (market.weight(size - site.room), 0.0);
            let mut listings = site.listings.iter().take_while(|_| has_donors).filter(|listing| donors[listing.leaf]);
            while lack > ROUNDING {
                let listing = listings.next()?;
                price += lack.min(listing.weight) * listing.rate as f64;
                lack -= listing.weight;
            }
            Some(f64::to_bits(price))
        };
        let sites = market.sites.iter().enumerate().filter_map(|(index, site)| Some(Reverse((bound(site)?, index))));
        Self { sites: sites.collect(), donors }
    }
}
