//! Whose job runs next.

use std::collections::HashMap;
use std::sync::Arc;

use heddle_api::v1::Job;
use tokio::sync::watch;

use crate::Refusal;

pub struct Queue(watch::Sender<Line>);

#[derive(Default)]
struct Line {
    /// How many may run at once.
    slots: usize,
    /// In order of arrival.
    places: Vec<Place>,
    users: HashMap<String, Past>,
    starts: u64,
}

struct Place {
    job: Job,
    is_cancelled: bool,
}

#[derive(Default)]
struct Past {
    jobs: u64,
    /// The count of everyone's starts, as of this user's latest.
    last_start: u64,
}

/// A place in the queue, which is given up when this is dropped.
pub struct Ticket {
    queue: Arc<Queue>,
    user: String,
    number: u64,
}

impl Queue {
    /// With at least two slots, since nobody may take them all.
    pub fn new(slots: usize) -> Arc<Self> {
        Arc::new(Self(watch::Sender::new(Line { slots: slots.max(2), ..Line::default() })))
    }

    pub fn join(self: &Arc<Self>, user: &str, arguments: Vec<String>, quota: u64) -> Result<Ticket, Refusal> {
        let mut number = None;
        self.0.send_modify(|line| {
            if (line.jobs_of(user).count() as u64) < quota {
                let past = line.users.entry(user.into()).or_default();
                past.jobs += 1;
                let job = Job { number: *number.insert(past.jobs), user: user.into(), arguments, ..Job::default() };
                line.places.push(Place { job, is_cancelled: false });
                line.fill_slots();
            }
        });
        let full = || Refusal::Exhausted(format!("that would pass your quota of jobs at once, which is {quota}"));
        Ok(Ticket { number: number.ok_or_else(full)?, queue: self.clone(), user: user.into() })
    }

    pub fn list(&self, user: Option<&str>) -> Vec<Job> {
        let line = self.0.borrow();
        line.places.iter().map(|it| &it.job).filter(|job| user.is_none_or(|user| job.user == user)).cloned().collect()
    }

    /// False if there is no such job.
    pub fn cancel(&self, user: &str, number: u64) -> bool {
        self.0.send_if_modified(|line| line.find(user, number).map(|at| line.places[at].is_cancelled = true).is_some())
    }
}

impl Line {
    fn find(&self, user: &str, number: u64) -> Option<usize> {
        self.places.iter().position(|place| place.job.user == user && place.job.number == number)
    }

    fn jobs_of(&self, user: &str) -> impl Iterator<Item = &Job> {
        self.places.iter().map(|place| &place.job).filter(move |job| job.user == user)
    }

    /// First whoever has the fewest running, and among those whoever has gone longest without a start.
    fn fill_slots(&mut self) {
        while self.places.iter().filter(|place| place.job.running).count() < self.slots {
            let waiting = self.places.iter().enumerate().filter(|(_, place)| !place.job.running);
            let ranked = waiting.map(|(at, Place { job, .. })| {
                (self.jobs_of(&job.user).filter(|job| job.running).count(), self.users[&job.user].last_start, at)
            });
            let Some((.., at)) = ranked.min().filter(|(running, ..)| running + 1 < self.slots) else { return };
            let job = &mut self.places[at].job;
            (job.running, self.starts) = (true, self.starts + 1);
            self.users.entry(job.user.clone()).or_default().last_start = self.starts;
        }
    }
}

impl Ticket {
    pub fn job(&self) -> Job {
        self.place(&self.queue.0.borrow()).job.clone()
    }

    pub fn note_progress(&self, done: u64, total: u64) {
        // Nobody waits for this, so nobody is woken.
        self.queue.0.send_if_modified(|line| {
            let at = self.position(line);
            (line.places[at].job.done, line.places[at].job.total) = (done, total);
            false
        });
    }

    pub async fn turn(&self) {
        _ = self.queue.0.subscribe().wait_for(|line| self.place(line).job.running).await;
    }

    pub async fn cancelled(&self) {
        _ = self.queue.0.subscribe().wait_for(|line| self.place(line).is_cancelled).await;
    }

    fn position(&self, line: &Line) -> usize {
        line.find(&self.user, self.number).expect("only a ticket gives up its place")
    }

    fn place<'a>(&self, line: &'a Line) -> &'a Place {
        &line.places[self.position(line)]
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.queue.0.send_modify(|line| {
            line.places.remove(self.position(line));
            line.fill_slots();
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter is a user who submits a job. Returns the order in which they start, if the oldest always ends first.
    fn starts(slots: usize, arrivals: &str) -> String {
        let (queue, mut running, mut order) = (Queue::new(slots), Vec::new(), String::new());
        let mut waiting: Vec<_> =
            arrivals.chars().map(|it| queue.join(&it.to_string(), Vec::new(), 9).unwrap()).collect();
        while !waiting.is_empty() {
            running.extend(waiting.extract_if(.., |it| it.job().running).inspect(|it| order += &it.user));
            assert!(running.len() <= slots);
            running.remove(0);
        }
        order
    }

    #[test]
    fn a_backlog_does_not_keep_later_tenants_waiting() {
        assert_eq!(starts(2, "aaaabbc"), "abcabaa");
    }

    #[test]
    fn nobody_takes_the_last_slot_as_well() {
        let queue = Queue::new(3);
        let tickets = ["a", "a", "a", "b"].map(|user| queue.join(user, Vec::new(), 9).unwrap());
        assert_eq!(tickets.each_ref().map(|ticket| ticket.job().running), [true, true, false, true]);
    }

    #[test]
    fn a_job_that_ends_frees_its_quota() {
        let queue = Queue::new(2);
        let first = queue.join("a", Vec::new(), 1).unwrap();
        assert!(queue.join("a", Vec::new(), 1).is_err() && queue.join("b", Vec::new(), 1).is_ok());
        drop(first);
        assert_eq!(queue.join("a", Vec::new(), 1).unwrap().job().number, 2);
    }
}
