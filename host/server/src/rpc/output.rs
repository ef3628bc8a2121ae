//! Relays a container's output from its node to a reader. The host keeps none of it.
//!
//! Only agents dial, so the host orders a delivery under a ticket, and joins the call that shows it to the reader's.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use heddle_api::v1::{self, order::Of};
use tokio::sync::oneshot;
use tokio::time::timeout;
use tonic::{Request, Status, Streaming};

use super::{Answers, Calls};
use crate::access::{self, Caller};
use crate::ledger::{ContainerKey, Presence};
use crate::{Host, Refusal};

const TIME_TO_DELIVER: Duration = Duration::from_secs(15);

/// An agent's call, which lasts for as long as this is kept.
struct Delivery {
    messages: Streaming<v1::Delivery>,
    _call: oneshot::Sender<()>,
}

/// The readers who wait for a delivery to begin.
#[derive(Default)]
pub struct Tickets(Mutex<HashMap<u64, oneshot::Sender<Delivery>>>);

impl Tickets {
    fn waiting(&self) -> MutexGuard<'_, HashMap<u64, oneshot::Sender<Delivery>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns when the reader has had all, or has gone.
    pub async fn redeem(&self, mut messages: Streaming<v1::Delivery>) -> Result<(), Status> {
        let ticket = messages.message().await?.unwrap_or_default().ticket;
        let (call, ended) = oneshot::channel();
        let reader = self.waiting().remove(&ticket).ok_or_else(|| Refusal::no_such("ticket", ticket))?;
        reader.send(Delivery { messages, _call: call }).ok();
        ended.await.ok();
        Ok(())
    }
}

struct Ticket<'a>(&'a Tickets, u64);

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        self.0.waiting().remove(&self.1);
    }
}

impl Calls {
    pub(super) async fn relay_output(
        &self,
        request: Request<v1::OutputRequest>,
    ) -> Result<Answers<v1::OutputChunk>, Status> {
        let (number, (reader, delivery)) = (u64::from_le_bytes(access::random()?), oneshot::channel());
        self.tickets.waiting().insert(number, reader);
        let _ticket = Ticket(&self.tickets, number);
        if !self.read(request, move |host, caller, request| order(host, caller, request, number)).await?.into_inner() {
            return Ok(stream::empty().boxed());
        }
        let delivery = timeout(TIME_TO_DELIVER, delivery).await.ok().and_then(Result::ok).ok_or_else(cut_off)?;
        Ok(stream::try_unfold(delivery, next_chunk).boxed())
    }
}

/// False if no command ever ran in the container.
fn order(host: &mut Host, caller: &Caller, request: v1::OutputRequest, ticket: u64) -> Result<bool, Refusal> {
    let (ledger, key) = (&host.engine.ledger, request.container.parse::<ContainerKey>()?);
    caller.own_app(ledger, key.app)?;
    let container = caller.container(ledger, key)?;
    let node = container.node.clone();
    match ledger.nodes.get(&node).map_or(Presence::Lost, |node| node.presence) {
        _ if !container.launched => Ok(false),
        Presence::Lost => Err(Refusal::NotFound(format!("the output of {key} is on {node}, which is gone"))),
        _ if !host.is_linked(&node) => {
            Err(Refusal::Unavailable(format!("the output of {key} is on {node}, which is silent")))
        }
        _ => {
            let request = Some(v1::OutputRequest { container: key.to_string(), ..request });
            host.order(&node, Of::SendOutput(v1::SendOutput { ticket, request }));
            Ok(true)
        }
    }
}

/// gRPC makes a call that is cancelled look like one that has ended, so only the agent's word says that all has come.
async fn next_chunk(mut delivery: Delivery) -> Result<Option<(v1::OutputChunk, Delivery)>, Status> {
    match delivery.messages.message().await {
        Ok(Some(v1::Delivery { chunk: Some(chunk), .. })) => Ok(Some((chunk, delivery))),
        Ok(Some(v1::Delivery { complete: true, .. })) => Ok(None),
        Ok(Some(v1::Delivery { error, .. })) => Err(Refusal::NotFound(error).into()),
        Ok(None) | Err(_) => Err(cut_off()),
    }
}

fn cut_off() -> Status {
    Status::unavailable("the container's node does not answer")
}
