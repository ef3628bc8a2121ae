//! Siblings kept in their policy's order, so that it is asked only about those that changed.

use heddle_sdk::{KEY_PARTS, Key, Millis, Needs};

use crate::policy::PolicyId;

/// A key's parts as integers in the same order, which makes the order total and quick.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct SortKey([i64; KEY_PARTS]);

impl SortKey {
    /// `None` if a part is NaN.
    #[inline(always)]
    pub fn new(key: &Key) -> Option<Self> {
        let ordered = |part: f64| {
            // Adding zero makes -0.0 equal to 0.0.
            let bits = (part + 0.0).to_bits() as i64;
            bits ^ ((bits >> 63) & i64::MAX)
        };
        (!key.parts.iter().fold(false, |any, part| any | part.is_nan())).then(|| Self(key.parts.map(ordered)))
    }
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// Boxed, so that orders without one stay compact.
    pub user: Option<Box<SortKey>>,
    pub own: SortKey,
    /// Of the queue or the app. It breaks ties.
    pub id: u32,
}

impl Rank {
    /// Nothing ranks before this.
    pub const FIRST: Self = Self { user: None, own: SortKey([i64::MIN; KEY_PARTS]), id: 0 };
}

/// From this many newcomers to an empty line, one sort is quicker than finding each a place.
const CROWD: usize = 32;

#[derive(Clone, Default)]
struct Seat {
    rank: Rank,
    expires: Option<Millis>,
    taken: bool,
    waiting: bool,
    in_line: bool,
    outdated: bool,
    noted: bool,
}

#[derive(Clone, Default)]
pub struct Ranking {
    seats: Vec<Seat>,
    vacant: Vec<u32>,
    /// The seats that wait for something, in order.
    line: Vec<u32>,
    /// The seats to look at before the line is next read.
    noted: Vec<u32>,
    /// The line is being filled from empty, and is sorted when the last seat has been looked at.
    filling: bool,
    /// No key expires before this.
    pub next_expiry: Option<Millis>,
    /// Whose keys these are, and what they depend on.
    pub keyed_by: Option<PolicyId>,
    pub needs: Needs,
    /// After a fault, the built-in policy stands in until this time.
    pub stand_in_until: Millis,
}

impl Ranking {
    pub fn join(&mut self, id: u32, waiting: bool) -> u32 {
        let index = self.vacant.pop().unwrap_or_else(|| {
            self.seats.push(Seat::default());
            self.seats.len() as u32 - 1
        });
        let seat = &mut self.seats[index as usize];
        *seat =
            Seat { rank: Rank { id, ..Rank::default() }, taken: true, waiting, noted: seat.noted, ..Seat::default() };
        self.outdate(index);
        index
    }

    pub fn leave(&mut self, index: u32) {
        self.step_out(index);
        let seat = &mut self.seats[index as usize];
        *seat = Seat { noted: seat.noted, ..Seat::default() };
        self.vacant.push(index);
    }

    #[inline]
    pub fn outdate(&mut self, index: u32) {
        self.seats[index as usize].outdated = true;
        self.note(index);
    }

    pub fn outdate_all(&mut self) {
        self.line.clear();
        for index in 0..self.seats.len() {
            self.seats[index].in_line = false;
            if self.seats[index].taken {
                self.outdate(index as u32);
            }
        }
        self.filling = self.noted.len() >= CROWD;
    }

    /// Takes over the keys of an earlier copy of this ranking, but for the seats that have changed hands since, or
    /// that are not `still_right`. Returns what it held before.
    pub fn adopt(&mut self, mut keyed: Self, mut still_right: impl FnMut(u32, u32) -> bool) -> Self {
        keyed.seats.resize_with(self.seats.len(), Seat::default);
        std::mem::swap(&mut keyed.vacant, &mut self.vacant);
        for (index, live) in (0..).zip(&self.seats) {
            let seat = &mut keyed.seats[index as usize];
            if !(live.taken && seat.taken && live.rank.id == seat.rank.id && still_right(index, live.rank.id)) {
                let rank = Rank { id: live.rank.id, ..Rank::default() };
                *seat = Seat { rank, taken: live.taken, waiting: live.waiting, ..Seat::default() };
                if live.taken {
                    keyed.outdate(index);
                }
            } else if seat.waiting != live.waiting {
                keyed.set_waiting(index, live.waiting);
            }
        }
        keyed.line.retain(|&index| keyed.seats[index as usize].in_line);
        std::mem::replace(self, keyed)
    }

    pub fn outdate_expired(&mut self, now: Millis) {
        self.next_expiry = None;
        for index in 0..self.seats.len() {
            match self.seats[index].expires {
                Some(expires) if expires <= now => self.outdate(index as u32),
                Some(expires) => self.expire_by(expires),
                None => {}
            }
        }
    }

    #[inline]
    pub fn set_waiting(&mut self, index: u32, waiting: bool) {
        self.seats[index as usize].waiting = waiting;
        self.note(index);
    }

    pub fn clear_waiting(&mut self) {
        (0..self.seats.len() as u32).for_each(|index| self.set_waiting(index, false));
    }

    #[inline]
    fn note(&mut self, index: u32) {
        if !std::mem::replace(&mut self.seats[index as usize].noted, true) {
            self.noted.push(index);
        }
    }

    /// Brings the line up to date as far as the next seat that needs a key, and returns that seat and its id. The caller
    /// answers with [`set_key`](Self::set_key). Seats that wait for nothing get keys only if `all` is set.
    #[inline]
    pub fn next_unkeyed(&mut self, all: bool) -> Option<(u32, u32)> {
        while let Some(index) = self.noted.pop() {
            let seat = &mut self.seats[index as usize];
            seat.noted = false;
            if seat.outdated && (seat.waiting || all) {
                return Some((index, seat.rank.id));
            } else if seat.waiting {
                self.step_in(index);
            } else {
                self.step_out(index);
            }
        }
        if self.filling {
            self.sort_line();
        }
        None
    }

    #[cold]
    fn sort_line(&mut self) {
        self.line.sort_unstable_by_key(|&index| &self.seats[index as usize].rank);
        self.filling = false;
    }

    #[inline(always)]
    pub fn set_key(&mut self, index: u32, rank: Rank, expires: Option<Millis>) {
        let place = self.seats[index as usize].in_line.then(|| self.find(index));
        let seat = &mut self.seats[index as usize];
        (seat.rank, seat.expires, seat.outdated) = (rank, expires, false);
        match place {
            Some(place) if seat.waiting => self.shift(place),
            Some(place) => (_, seat.in_line) = (self.line.remove(place), false),
            None if seat.waiting => self.step_in(index),
            None => {}
        }
        if let Some(expires) = expires {
            self.expire_by(expires);
        }
    }

    fn expire_by(&mut self, time: Millis) {
        self.next_expiry = Some(self.next_expiry.map_or(time, |next| next.min(time)));
    }

    #[inline]
    fn step_in(&mut self, index: u32) {
        if !std::mem::replace(&mut self.seats[index as usize].in_line, true) {
            let place = if self.filling { self.line.len() } else { self.count_before(index, &self.line) };
            self.line.insert(place, index);
        }
    }

    #[inline]
    fn step_out(&mut self, index: u32) {
        if std::mem::replace(&mut self.seats[index as usize].in_line, false) {
            self.line.remove(self.find(index));
        }
    }

    /// Moves the seat at `place`, whose key has changed, to where it now belongs. That is often where it is.
    #[inline]
    fn shift(&mut self, place: usize) {
        let index = self.line[place];
        if self.line.get(place + 1).is_some_and(|&next| self.precedes(next, index)) {
            let passed = 1 + self.count_before(index, &self.line[place + 2..]);
            self.line.copy_within(place + 1..=place + passed, place);
            self.line[place + passed] = index;
        } else if place > 0 && self.precedes(index, self.line[place - 1]) {
            let to = self.count_before(index, &self.line[..place - 1]);
            self.line.copy_within(to..place, to + 1);
            self.line[to] = index;
        }
    }

    /// Looking through the head of the line reads no keys, and whoever was just served is there.
    #[inline]
    fn find(&self, index: u32) -> usize {
        self.line
            .iter()
            .take(32)
            .position(|&other| other == index)
            .unwrap_or_else(|| self.count_before(index, &self.line))
    }

    #[inline]
    fn count_before(&self, index: u32, line: &[u32]) -> usize {
        line.partition_point(|&other| self.precedes(other, index))
    }

    /// The derived order, with the usual case kept short.
    #[inline(always)]
    fn precedes(&self, one: u32, other: u32) -> bool {
        let (one, other) = (self.rank(one), self.rank(other));
        if one.user.is_some() {
            return one < other;
        }
        one.own.0.iter().zip(&other.own.0).find(|(a, b)| a != b).map_or(one.id < other.id, |(a, b)| a < b)
    }

    #[inline]
    pub fn rank(&self, index: u32) -> &Rank {
        &self.seats[index as usize].rank
    }

    /// Who stands at `place` in the line.
    #[inline]
    pub fn in_line(&self, place: usize) -> Option<&Rank> {
        self.line.get(place).map(|&index| self.rank(index))
    }

    /// Everyone, waiting or not, in no order.
    pub fn ranks(&self) -> impl Iterator<Item = &Rank> {
        self.seats.iter().filter(|seat| seat.taken).map(|seat| &seat.rank)
    }

    /// Everyone's seat and id, in no order.
    pub fn seated(&self) -> impl Iterator<Item = (u32, u32)> {
        (0..).zip(&self.seats).filter(|(_, seat)| seat.taken).map(|(index, seat)| (index, seat.rank.id))
    }

    /// Those who wait, in no order, whether or not the line is up to date.
    pub fn waiting(&self) -> impl Iterator<Item = &Rank> {
        self.seats.iter().filter(|seat| seat.waiting).map(|seat| &seat.rank)
    }

    pub fn len(&self) -> usize {
        self.seats.len() - self.vacant.len()
    }
}
