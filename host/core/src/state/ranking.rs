//! Siblings kept in their policy's order, so that it is asked only about those that changed.

use std::hint::select_unpredictable;

use heddle_sdk::{Millis, Needs};

use super::Rank;
use crate::policy::PolicyId;

/// From this many newcomers to an empty line, one sort is quicker than finding each a place.
const CROWD: usize = 32;

/// A seat in the line. Its top bit tells searches to pass it by.
#[derive(Clone, Copy)]
struct Entry(u32);

impl Entry {
    const BAR: u32 = 1 << 31;

    #[inline]
    fn seat(self) -> u32 {
        self.0 & !Self::BAR
    }

    #[inline]
    fn is_barred(self) -> bool {
        self.0 & Self::BAR != 0
    }
}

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
    line: Vec<Entry>,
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

    /// If they are much of the line, it is built afresh in its old order, which is quicker than moving them one by one.
    pub fn outdate_each(&mut self, seats: impl ExactSizeIterator<Item = u32>) {
        if seats.len() >= CROWD.max(self.line.len() / 4) {
            while let Some(entry) = self.line.pop() {
                self.seats[entry.seat() as usize].in_line = false;
                self.note(entry.seat());
            }
            self.filling = true;
        }
        seats.for_each(|seat| self.outdate(seat));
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
        keyed.line.retain(|entry| keyed.seats[entry.seat() as usize].in_line);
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

    #[inline(always)]
    pub fn demand_changed(&mut self, index: u32, now_waiting: Option<bool>) {
        if let Some(waiting) = now_waiting {
            self.set_waiting(index, waiting);
        }
        if self.needs.demand {
            self.outdate(index);
        }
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
    #[inline(always)]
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
        self.line.sort_by_key(|entry| &self.seats[entry.seat() as usize].rank);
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

    #[inline(never)]
    fn step_in(&mut self, index: u32) {
        if !std::mem::replace(&mut self.seats[index as usize].in_line, true) {
            let place = if self.filling { self.line.len() } else { self.count_before(index, &self.line) };
            self.line.insert(place, Entry(index));
        }
    }

    #[inline(never)]
    fn step_out(&mut self, index: u32) {
        if std::mem::replace(&mut self.seats[index as usize].in_line, false) {
            self.line.remove(self.find(index));
        }
    }

    /// Moves the seat at `place`, whose key has changed, to where it now belongs. That is often where it is.
    #[inline(always)]
    fn shift(&mut self, place: usize) {
        let (entry, index) = (self.line[place], self.line[place].seat());
        if self.line.get(place + 1).is_some_and(|next| self.precedes(next.seat(), index)) {
            let passed = 1 + self.count_before(index, &self.line[place + 2..]);
            self.line.copy_within(place + 1..=place + passed, place);
            self.line[place + passed] = entry;
        } else if place > 0 && self.precedes(index, self.line[place - 1].seat()) {
            let to = self.count_before(index, &self.line[..place - 1]);
            self.line.copy_within(to..place, to + 1);
            self.line[to] = entry;
        }
    }

    /// Looking through the head of the line reads no keys, and whoever was just served is there.
    #[inline]
    fn find(&self, index: u32) -> usize {
        let near = self.line.iter().take(32).position(|other| other.seat() == index);
        near.unwrap_or_else(|| self.count_before(index, &self.line))
    }

    #[inline(never)]
    fn count_before(&self, index: u32, line: &[Entry]) -> usize {
        let (mut low, mut size, own) = (0, line.len(), self.rank(index));
        while size > 0 {
            let half = size / 2;
            let is_before = self.rank(line[low + half].seat()).precedes(own);
            (low, size) = select_unpredictable(is_before, (low + half + 1, size - half - 1), (low, half));
        }
        low
    }

    /// Searches pass by whoever is at `place`, until the bar is lifted. Returns the seat.
    pub fn bar(&mut self, place: usize) -> u32 {
        self.line[place].0 |= Entry::BAR;
        self.line[place].seat()
    }

    pub fn lift_bar(&mut self, index: u32) {
        if self.seats.get(index as usize).is_some_and(|seat| seat.in_line) {
            let place = self.find(index);
            self.line[place] = Entry(index);
        }
    }

    pub fn lift_bars(&mut self) {
        self.line.iter_mut().for_each(|entry| *entry = Entry(entry.seat()));
    }

    /// The first place from `place` on that is not barred, and who stands there.
    #[inline(always)]
    pub fn unbarred_from(&self, mut place: usize) -> Option<(usize, &Rank)> {
        while self.line.get(place)?.is_barred() {
            let all_barred = |chunk: &&[Entry]| Entry(chunk.iter().fold(!0, |all, entry| all & entry.0)).is_barred();
            place += 1.max(32 * self.line[place..].chunks_exact(32).take_while(all_barred).count());
        }
        Some((place, self.rank(self.line[place].0)))
    }

    #[inline(always)]
    fn precedes(&self, one: u32, other: u32) -> bool {
        self.rank(one).precedes(self.rank(other))
    }

    #[inline]
    pub fn rank(&self, index: u32) -> &Rank {
        &self.seats[index as usize].rank
    }

    /// Who stands at `place` in the line.
    #[inline]
    pub fn in_line(&self, place: usize) -> Option<&Rank> {
        self.line.get(place).map(|entry| self.rank(entry.seat()))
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
