//! `heddle.v1.Agents`.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use heddle_api::v1::{self, agents_server::Agents, order, report};
use heddle_resource::Amounts;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Request, Response, Streaming};

use super::{Answer, Answers, Calls};
use crate::access::{Admits, Caller, Rule, check_name};
use crate::engine::Engine;
use crate::host::{Handle, Link, LinkId};
use crate::ledger::{NodeFacts, NodeName, Size};
use crate::lock::lock;
use crate::{Host, Refusal, orders};

pub const RULES: &[Rule] = &[
    Rule { path: "/heddle.v1.Agents/Join", admits: Admits::Agents },
    Rule { path: "/heddle.v1.Agents/DeliverOutput", admits: Admits::Agents },
];

const TIME_TO_SAY_HELLO: Duration = Duration::from_secs(15);
const MAX_UNHEARD_REPORTS: usize = 65_536;
const MAX_FACT_BYTES: usize = 1024;

#[tonic::async_trait]
impl Agents for Calls {
    type JoinStream = Answers<v1::Order>;

    async fn join(&self, request: Request<Streaming<v1::Report>>) -> Answer<Self::JoinStream> {
        let (caller, mut reports) = Caller::of(request);
        let Ok(Ok(Some(v1::Report { of: Some(report::Of::Hello(hello)) }))) =
            timeout(TIME_TO_SAY_HELLO, reports.message()).await
        else {
            return Err(Refusal::Unavailable("an agent's first report must be a Hello".into()).into());
        };
        let ((orders, given), (welcome, welcomed)) = (mpsc::unbounded_channel(), oneshot::channel());
        let link = Link { orders, hang_up: caller.revoked.child_token() };
        let hung_up = link.hang_up.clone().cancelled_owned();
        // Not in this future, which is dropped if the agent goes: a node that was admitted must also be unlinked.
        tokio::spawn(attend(self.shared.handle.clone(), hello, reports, link, welcome));
        let welcome = welcomed.await.map_err(|_| Refusal::Unavailable("the host is stopping".into()))??;
        let orders = stream::iter([welcome]).chain(UnboundedReceiverStream::new(given).flat_map(stream::iter));
        Ok(Response::new(orders.map(|of| Ok(v1::Order { of: Some(of) })).take_until(hung_up).boxed()))
    }

    async fn deliver_output(&self, request: Request<Streaming<v1::Delivery>>) -> Answer<v1::Done> {
        self.tickets.redeem(request.into_inner()).await.map(|()| Response::new(v1::Done {}))
    }
}

async fn attend(
    handle: Handle,
    hello: v1::Hello,
    reports: Streaming<v1::Report>,
    link: Link,
    answer: oneshot::Sender<Result<order::Of, Refusal>>,
) {
    let (name, theirs) = (NodeName::from(&*hello.name), link.clone());
    let (id, welcome, silence) = match handle.change(move |host| admit(host, hello, theirs)).await {
        Ok(admitted) => admitted,
        Err(refusal) => return drop(answer.send(Err(refusal))),
    };
    answer.send(Ok(welcome)).ok();
    let _hang_up = link.hang_up.drop_guard_ref();
    tokio::select! {
        _ = listen(&handle, &name, id, reports, &link, silence) => {}
        () = link.orders.closed() => {}
        () = link.hang_up.cancelled() => {}
    }
    tokio::task::spawn_blocking(move || handle.post(move |host| host.unlink(&name, id)));
}

fn admit(host: &mut Host, hello: v1::Hello, link: Link) -> Result<(LinkId, order::Of, Duration), Refusal> {
    host.check_own_cluster()?;
    let facts = facts(&host.engine, &hello)?;
    let id = host.admit_node(&hello.name.into(), facts, hello.containers, link)?;
    Ok((id, orders::welcome(&host.engine), host.engine.settings.silence()))
}

fn facts(engine: &Engine, hello: &v1::Hello) -> Result<NodeFacts, Refusal> {
    let v1::Hello { name, identity, size, rack, label, enforcement, only_account, containers, cluster } = hello;
    if *cluster != engine.ledger.cluster && !cluster.is_empty() && !containers.is_empty() {
        let remedy = "join that one until they have ended or, if it is gone, give the agent a new HEDDLE_HOME";
        return Err(Refusal::Conflict(format!("{name:.200} still holds the containers of another cluster: {remedy}")));
    }
    [name, label].into_iter().filter(|word| *word == name || !word.is_empty()).try_for_each(|word| check_name(word))?;
    if [identity, size, rack, enforcement, only_account].iter().any(|fact| fact.len() > MAX_FACT_BYTES) {
        return Err(Refusal::Invalid(format!(
            "each thing that a node says of itself has at most {MAX_FACT_BYTES} bytes"
        )));
    }
    let types = &engine.scheduler.config().resource_types;
    let mut amounts: Amounts = size.parse().map_err(Refusal::invalid)?;
    amounts.0.retain(|(kind, _)| {
        types
            .index_of(kind)
            .inspect_err(|_| tracing::warn!("{name} offers {kind:?}, which yarn.resource-types leaves out"))
            .is_ok()
    });
    Ok(NodeFacts {
        identity: identity.clone(),
        size: Size(types.resolve(&amounts).map_err(Refusal::invalid)?),
        rack: if rack.is_empty() { heddle_workload::DEFAULT_RACK.into() } else { rack.clone() },
        label: label.clone(),
        exclusive: !engine.settings.shared_labels.contains(label),
        enforcement: enforcement.clone(),
        only_account: Some(only_account.clone()).filter(|account| !account.is_empty()),
        lease: engine.settings.lease,
    })
}

/// Until the agent falls silent. Pings are answered here, so that leases do not depend on the journal's disk.
async fn listen(
    handle: &Handle,
    name: &NodeName,
    id: LinkId,
    mut reports: Streaming<v1::Report>,
    link: &Link,
    silence: Duration,
) -> Option<()> {
    // A node has one place in the scheduling thread's line, and its reports gather here until that comes up.
    let unheard = Arc::new(Mutex::new(Vec::new()));
    loop {
        match timeout(silence, reports.message()).await.ok()?.ok()??.of {
            Some(report::Of::Ping(ping)) => link.orders.send(vec![order::Of::Pong(ping)]).ok()?,
            Some(report::Of::Container(report)) => {
                let mut gathered = lock(&unheard);
                gathered.push(report);
                // If the host is too busy to hear, the agent joins again and reports it all.
                match gathered.len() {
                    1 => {
                        let (name, unheard) = (name.clone(), unheard.clone());
                        let take = move || std::mem::take(&mut *lock(&unheard));
                        handle.try_post(move |host| host.hear(&name, id, take())).ok()?;
                    }
                    MAX_UNHEARD_REPORTS.. => return None,
                    _ => {}
                }
            }
            _ => {}
        }
    }
}
