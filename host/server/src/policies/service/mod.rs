//! The `Policies` service.

mod push;
mod status;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use heddle_api::v1::{self, policies_server};
use tokio::sync::{OwnedMutexGuard, oneshot};
use tonic::service::RoutesBuilder;
use tonic::{Request, Response, Streaming};

pub use status::status;

use super::desk::{Urgency, spawn};
use super::promotions::{Guard, Step};
use super::{Change, RevisionName, swaps};
use crate::access::{Admits, Caller, Rule};
use crate::lock::lock;
use crate::rpc::Answer;
use crate::{Host, Input, Refusal, Shared};

/// A tenant's swaps and new shadows each cost everyone a moment, so they come no closer together than this.
const TENANTS_PAUSE: Duration = Duration::from_millis(100);

pub(crate) const RULES: &[Rule] = &[
    Rule { path: "/heddle.v1.Policies/Push", admits: Admits::Owners },
    Rule { path: "/heddle.v1.Policies/Shadow", admits: Admits::Owners },
    Rule { path: "/heddle.v1.Policies/Promote", admits: Admits::Owners },
    Rule { path: "/heddle.v1.Policies/RollBack", admits: Admits::Owners },
    Rule { path: "/heddle.v1.Policies/Approve", admits: Admits::Administrators },
    Rule { path: "/heddle.v1.Policies/Remove", admits: Admits::Owners },
    Rule { path: "/heddle.v1.Policies/Status", admits: Admits::Owners },
    Rule { path: "/heddle.v1.Policies/Log", admits: Admits::Owners },
];

pub(crate) fn routes(routes: &mut RoutesBuilder, shared: &Arc<Shared>) {
    let service = Service { shared: shared.clone(), pushes: Turns::default(), swaps: Turns::default() };
    routes.add_service(policies_server::PoliciesServer::new(service));
}

struct Service {
    shared: Arc<Shared>,
    pushes: Turns,
    swaps: Turns,
}

#[tonic::async_trait]
impl policies_server::Policies for Service {
    async fn push(&self, request: Request<Streaming<v1::PushPart>>) -> Answer<v1::Revision> {
        let (caller, parts) = Caller::of(request);
        let turn = self.pushes.wait(&caller).await;
        Ok(Response::new(push::receive(&self.shared, caller, parts, turn).await?))
    }

    async fn shadow(&self, request: Request<v1::ShadowRequest>) -> Answer<v1::Revision> {
        let (caller, v1::ShadowRequest { revision, stop }) = Caller::of(request);
        let _turn = self.swaps.wait_and_pause(&caller).await;
        self.change(caller, revision, if stop { Change::ShadowEnded } else { Change::ShadowBegan }).await
    }

    async fn promote(&self, request: Request<v1::PromoteRequest>) -> Answer<v1::Swap> {
        let (caller, v1::PromoteRequest { revision, unguarded, patience_ms }) = Caller::of(request);
        let guard = if unguarded { Guard::Off } else { patience_ms.map_or(Guard::Usual, Guard::Patient) };
        self.swap(caller, move |host, caller| Ok(Step::Promote { revision: named(host, caller, &revision)?, guard }))
            .await
    }

    async fn roll_back(&self, request: Request<v1::RollBackRequest>) -> Answer<v1::Swap> {
        let (caller, v1::RollBackRequest { revision, queue }) = Caller::of(request);
        let choose = move |host: &Host, caller: &Caller| {
            let revision =
                if revision.is_empty() { latest(host, caller, &queue) } else { named(host, caller, &revision) };
            Ok(Step::RollBack { revision: revision?, reason: None })
        };
        self.swap(caller, choose).await
    }

    async fn approve(&self, request: Request<v1::RevisionName>) -> Answer<v1::Revision> {
        let (caller, v1::RevisionName { revision }) = Caller::of(request);
        self.change(caller, revision, Change::Approved).await
    }

    async fn remove(&self, request: Request<v1::RevisionName>) -> Answer<v1::Done> {
        let (caller, v1::RevisionName { revision }) = Caller::of(request);
        let remove = move |host: &mut Host| {
            let revision = named(host, &caller, &revision)?;
            let queue = host.engine.ledger.policies.find(revision)?.queue.clone();
            host.request(&caller.name, Input::Policy(Change::Removed { revision, queue }))
        };
        self.shared.handle.change(remove).await?;
        Ok(Response::new(v1::Done {}))
    }

    async fn status(&self, request: Request<v1::PolicyStatusRequest>) -> Answer<v1::PolicyStatus> {
        let (caller, v1::PolicyStatusRequest { revision }) = Caller::of(request);
        let read = move |host: &mut Host| {
            let only = (!revision.is_empty()).then(|| named(host, &caller, &revision)).transpose()?;
            Ok(status::status_of(host, &caller, only))
        };
        Ok(Response::new(self.shared.handle.read(read).await?))
    }

    async fn log(&self, request: Request<v1::RevisionName>) -> Answer<v1::PolicyLog> {
        let (caller, v1::RevisionName { revision }) = Caller::of(request);
        let read = move |host: &mut Host| Ok(host.engine.policies.shelf.recipe(named(host, &caller, &revision)?));
        let lines = self.shared.handle.read(read).await?.into_iter().flat_map(|recipe| recipe.meter.log());
        Ok(Response::new(v1::PolicyLog {
            lines: lines.map(|(time, text)| v1::policy_log::Line { time, text }).collect(),
        }))
    }
}

impl Service {
    async fn change(&self, caller: Arc<Caller>, revision: String, change: fn(u64) -> Change) -> Answer<v1::Revision> {
        let change = move |host: &mut Host| {
            let number = named(host, &caller, &revision)?;
            host.request(&caller.name, Input::Policy(change(number)))?;
            status::show_numbered(&host.engine.ledger, number)
        };
        Ok(Response::new(self.shared.handle.change(change).await?))
    }

    async fn swap(
        &self,
        caller: Arc<Caller>,
        choose: impl FnOnce(&Host, &Caller) -> Result<Step, Refusal> + Send + 'static,
    ) -> Answer<v1::Swap> {
        let turn = self.swaps.wait_and_pause(&caller).await;
        let (handle, chooser) = (self.shared.handle.clone(), caller.clone());
        let (number, delta) = elsewhere(urgency_of(&caller), move || {
            let _turn = turn;
            swaps::carry_out(&handle, Some(chooser.name.clone()), move |host| choose(host, &chooser))
        })
        .await?;
        let report = move |host: &mut Host| {
            let ledger = &host.engine.ledger;
            let id = |number| ledger.policies.seen_by(&caller, number).ok().map(|_| RevisionName(number).to_string());
            Ok(v1::Swap {
                revision: status::show_numbered(ledger, number).ok(),
                added: delta.add.iter().filter_map(|revision| id(revision.number)).collect(),
                removed: delta.remove.into_iter().filter_map(id).collect(),
            })
        };
        Ok(Response::new(self.shared.handle.change(report).await?))
    }
}

fn named(host: &Host, caller: &Caller, id: &str) -> Result<u64, Refusal> {
    let RevisionName(number) = id.parse()?;
    host.engine.ledger.policies.seen_by(caller, number).map(|_| number)
}

/// An administrator undoes a tenant's promotion only by naming it or its queue.
fn latest(host: &Host, caller: &Caller, queue: &str) -> Result<u64, Refusal> {
    let queue = (!queue.is_empty()).then(|| caller.queue(&host.engine, queue)).transpose()?;
    let registry = &host.engine.ledger.policies;
    let is_meant = |revision: &super::Revision| match &queue {
        Some(queue) => revision.queue == *queue,
        None => revision.owner.is_some() == caller.subtree().is_some(),
    };
    let meant = registry.standing().filter(|it| registry.seen_by(caller, it.revision).is_ok_and(is_meant));
    meant.max_by_key(|promotion| promotion.serial).map(|promotion| promotion.revision).ok_or_else(|| {
        let whose = queue.as_ref().map_or("of yours".into(), |queue| format!("on {queue}"));
        Refusal::Conflict(format!("there is nothing to roll back: no revision {whose} is live"))
    })
}

fn urgency_of(caller: &Caller) -> Urgency {
    if caller.subtree().is_some() { Urgency::Tenant } else { Urgency::Cluster }
}

/// The work goes on to its end, even if the caller hangs up.
async fn elsewhere<T: Send + 'static>(
    urgency: Urgency,
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    let (answer, answered) = oneshot::channel();
    spawn(urgency, move || drop(answer.send(work())));
    answered.await.map_err(|_| Refusal::Unavailable("the host could not finish that: its log says why".into()))?
}

/// Lets each tenant do one thing at a time.
#[derive(Default)]
struct Turns(Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>);

/// Administrators wait for nobody, and have `None`.
type Turn = Option<OwnedMutexGuard<()>>;

impl Turns {
    async fn wait(&self, caller: &Caller) -> Turn {
        caller.subtree()?;
        let line = {
            let mut lines = lock(&self.0);
            lines.retain(|_, line| line.strong_count() > 0);
            let line = lines.get(&caller.name).and_then(Weak::upgrade).unwrap_or_default();
            lines.insert(caller.name.clone(), Arc::downgrade(&line));
            line
        };
        Some(line.lock_owned().await)
    }

    async fn wait_and_pause(&self, caller: &Caller) -> Turn {
        let turn = self.wait(caller).await?;
        tokio::time::sleep(TENANTS_PAUSE).await;
        Some(turn)
    }
}
