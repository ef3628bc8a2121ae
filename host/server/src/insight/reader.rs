//! Reads the scheduling thread's state in short turns, and keeps each caller to a small part of that thread's time.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use heddle_sdk::AppId;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, sleep_until};

use super::sight::Sight;
use crate::access::Caller;
use crate::engine::Engine;
use crate::ledger::{App, Container, ContainerKey, Ledger, is_within};
use crate::lock::lock;
use crate::{Host, Refusal, Shared};

/// Apps and containers that one turn looks at.
const SLICE: usize = 1000;
/// After a turn, its caller rests this many times as long.
const REST: u32 = 9;
/// Large answers that one caller may have in the making, or unread. Further calls wait.
const LARGE_ANSWERS: usize = 4;

/// By user.
#[derive(Default)]
pub struct Paces(Mutex<HashMap<String, Pace>>);

#[derive(Clone)]
struct Pace {
    rested: Arc<tokio::sync::Mutex<Instant>>,
    answers: Arc<Semaphore>,
}

impl Paces {
    fn of(&self, user: &str) -> Pace {
        let mut paces = lock(&self.0);
        if !paces.contains_key(user) {
            paces.retain(|_, pace| !pace.is_idle());
        }
        let new = || Pace { rested: Arc::new(Instant::now().into()), answers: Semaphore::new(LARGE_ANSWERS).into() };
        paces.entry(user.into()).or_insert_with(new).clone()
    }
}

impl Pace {
    fn is_idle(&self) -> bool {
        Arc::strong_count(&self.answers) == 1 && self.rested.try_lock().is_ok_and(|rested| *rested <= Instant::now())
    }
}

pub struct Reader {
    pub shared: Arc<Shared>,
    pace: Pace,
}

/// Is shown apps in order of submission, each followed by its containers if it asks for them.
pub trait Visitor: Send + 'static {
    fn app(&mut self, engine: &Engine, id: AppId, app: &App) -> Containers;

    fn container(&mut self, _: &Engine, _: ContainerKey, _: &App, _: &Container) {}
}

#[derive(PartialEq, Eq)]
pub enum Containers {
    Visit,
    Skip,
}

/// Where a walk goes on: at an app, or at one of its containers.
type Cursor = (u32, Option<u32>);

impl Reader {
    pub fn new(shared: &Arc<Shared>, user: &str) -> Self {
        Self { shared: shared.clone(), pace: shared.insight.paces.of(user) }
    }

    /// With what `caller` sees of the subtree at the queue that they typed, or of all that they may.
    pub async fn of(shared: &Arc<Shared>, caller: &Arc<Caller>, typed: &str) -> Result<(Self, Sight), Refusal> {
        let (reader, caller, typed) = (Self::new(shared, &caller.name), caller.clone(), typed.to_owned());
        let sight = reader.turn(move |host| Sight::of(&host.engine, &caller, &typed)).await?;
        Ok((reader, sight))
    }

    /// To hold for as long as a large answer takes up memory.
    pub async fn room(&self) -> OwnedSemaphorePermit {
        self.pace.answers.clone().acquire_owned().await.expect("it is never closed")
    }

    pub async fn turn<T: Send + 'static>(
        &self,
        read: impl FnOnce(&mut Host) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let mut rested = self.pace.rested.clone().lock_owned().await;
        if *rested > Instant::now() {
            sleep_until(*rested).await;
        }
        let timed = move |host: &mut Host| {
            let began = Instant::now();
            let answer = read(host);
            *rested = Instant::now() + began.elapsed() * REST;
            answer
        };
        self.shared.handle.read(timed).await
    }

    /// The apps in the subtree at `top`. Scheduling goes on meanwhile, so each is seen as it is when its turn comes.
    pub async fn walk<V: Visitor>(&self, top: &str, visitor: V) -> Result<V, Refusal> {
        let last = self.turn(|host| Ok(host.engine.ledger.apps_submitted)).await?;
        self.walk_between(top, (0, last), visitor).await
    }

    pub async fn walk_between<V: Visitor>(&self, top: &str, apps: (u32, u32), mut visitor: V) -> Result<V, Refusal> {
        let (top, mut cursor) = (Arc::<str>::from(top), Some((apps.0, None)));
        while let Some(from) = cursor {
            let top = top.clone();
            let slice = move |host: &mut Host| Ok((visit(&host.engine, &top, from, apps.1, &mut visitor), visitor));
            (cursor, visitor) = self.turn(slice).await?;
        }
        Ok(visitor)
    }
}

fn visit(engine: &Engine, top: &str, from: Cursor, last: u32, visitor: &mut impl Visitor) -> Option<Cursor> {
    let (Ledger { apps, .. }, mut budget) = (&engine.ledger, 0..SLICE);
    for (&number, app) in apps.range(from.0..=last) {
        let (id, resumed) = (AppId(number), from.1.filter(|_| number == from.0));
        if budget.next().is_none() {
            return Some((number, resumed));
        }
        if !is_within(&app.queue, top) || (resumed.is_none() && visitor.app(engine, id, app) == Containers::Skip) {
            continue;
        }
        for (&number, container) in app.containers.range(resumed.unwrap_or(0)..) {
            if budget.next().is_none() {
                return Some((id.0, Some(number)));
            }
            visitor.container(engine, ContainerKey { app: id, number }, app, container);
        }
    }
    None
}
