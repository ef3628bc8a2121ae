//! The agent's stream to the host.

use std::convert::Infallible;
use std::time::Duration;

use heddle_api::v1::agents_client::AgentsClient;
use heddle_api::v1::{Order, Ping, Report, SendOutput, Welcome, order, report};
use heddle_api::{ConnectError, MAX_ANSWER_BYTES};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, MissedTickBehavior, interval, sleep, sleep_until, timeout};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Code, Status, Streaming};

use crate::Error;
use crate::clock::{self, Millis};
use crate::delivery::deliver;
use crate::node::Node;
use crate::protocol::Instruction;

const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
const TIME_TO_WELCOME: Duration = Duration::from_secs(15);
const TIDY_INTERVAL: Duration = Duration::from_secs(10);

enum Break {
    ForNow(String),
    ForGood(String),
}

impl From<Status> for Break {
    fn from(status: Status) -> Self {
        use Code::{AlreadyExists, FailedPrecondition, InvalidArgument, PermissionDenied, Unauthenticated};
        match status.code() {
            Unauthenticated | PermissionDenied | AlreadyExists | FailedPrecondition | InvalidArgument => {
                Self::ForGood(status.message().into())
            }
            _ => Self::ForNow(format!("the stream to the host broke: {}", status.message())),
        }
    }
}

/// Returns when the host refuses the node for good.
pub async fn stay_joined(node: &mut Node) -> Error {
    let (mut pause, mut last_cause, mut deliveries) = (FIRST_PAUSE, String::new(), JoinSet::new());
    loop {
        let late = |_| Err(Break::ForNow("the host does not answer".into()));
        let Err(end) = match timeout(TIME_TO_WELCOME, Session::join(node)).await.unwrap_or_else(late) {
            Ok(session) => {
                tracing::info!("joined as {}", node.site.options.name);
                (pause, last_cause) = (FIRST_PAUSE, String::new());
                session.serve(node, &mut deliveries).await
            }
            Err(end) => Err(end),
        };
        match end {
            Break::ForGood(cause) => return Error::Refused(cause),
            Break::ForNow(cause) if cause == last_cause => {}
            Break::ForNow(cause) => {
                tracing::warn!("{cause}; trying again");
                last_cause = cause;
            }
        }
        // Spread out, so that a host that restarts is not met by all its nodes at once.
        sleep(pause.mul_f64(1.0 - f64::from(getrandom::u32().unwrap_or(0)) / f64::from(u32::MAX) / 2.0)).await;
        pause = LONGEST_PAUSE.min(2 * pause);
    }
}

struct Session {
    reports: mpsc::UnboundedSender<Report>,
    orders: Streaming<Order>,
    welcome: Welcome,
}

impl Session {
    async fn join(node: &mut Node) -> Result<Self, Break> {
        // Once the token has worked, a stranger at the host's address must not be able to send the agent away.
        let is_new = node.lease_end.borrow().is_none();
        let connection = node.site.options.target.connect().await.map_err(|error: ConnectError| {
            match is_new && error.cause.contains("token was not issued") {
                true => Break::ForGood(error.cause),
                false => Break::ForNow(error.to_string()),
            }
        })?;
        let (reports, outgoing) = mpsc::unbounded_channel();
        let sent = clock::now();
        let _ = reports.send(Report { of: Some(report::Of::Hello(node.site.hello(node.reports()))) });
        let mut client = AgentsClient::new(connection).max_decoding_message_size(MAX_ANSWER_BYTES);
        let mut orders = client.join(UnboundedReceiverStream::new(outgoing)).await?.into_inner();
        let Some(Order { of: Some(order::Of::Welcome(welcome)) }) = orders.message().await? else {
            return Err(Break::ForNow("the host did not welcome this node".into()));
        };
        node.site.welcome(&welcome);
        let session = Self { reports, orders, welcome };
        session.renew(node, sent);
        Ok(session)
    }

    /// From when the agent asked, so the lease ends here no later than the host believes.
    fn renew(&self, node: &Node, sent: Millis) {
        node.lease_end.send_replace(Some(sent.saturating_add(self.welcome.lease_ms)));
    }

    fn send(&self, report: report::Of) {
        let _ = self.reports.send(Report { of: Some(report) });
    }

    async fn serve(mut self, node: &mut Node, deliveries: &mut JoinSet<()>) -> Result<Infallible, Break> {
        let ping_interval = Duration::from_millis(self.welcome.ping_interval_ms.max(1));
        // After a cut, TCP waits ever longer to resend. A new connection gets through as soon as the network does.
        let patience = Duration::from_millis(self.welcome.lease_ms / 4).max(2 * ping_interval);
        let (mut pings, mut tidying, mut heard) = (interval(ping_interval), interval(TIDY_INTERVAL), Instant::now());
        pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                biased;
                _ = pings.tick() => self.send(report::Of::Ping(Ping { sent: clock::now() })),
                report = node.next_report() => self.send(report::Of::Container(report)),
                order = self.orders.message() => {
                    heard = Instant::now();
                    let order = order?.ok_or_else(|| Break::ForNow("the host closed the stream".into()))?;
                    order.of.into_iter().for_each(|order| self.obey(order, node, deliveries));
                }
                Some(_) = deliveries.join_next() => {}
                _ = tidying.tick() => node.site.tidy(None),
                () = sleep_until(heard + patience) => return Err(Break::ForNow("the host has fallen silent".into())),
            }
        }
    }

    fn obey(&self, order: order::Of, node: &mut Node, deliveries: &mut JoinSet<()>) {
        match order {
            // The host's settings have changed.
            order::Of::Welcome(welcome) => node.site.welcome(&welcome),
            order::Of::Pong(Ping { sent }) => self.renew(node, sent),
            order::Of::Start(start) => node.start(start),
            order::Of::Stop(name) => node.stop(name.container),
            order::Of::Warn(name) => node.instruct(&name.container, Instruction::Warn),
            order::Of::SetSize(order) => node.resize(order),
            order::Of::Forget(name) => node.forget(&name.container),
            order::Of::SendOutput(SendOutput { ticket, request }) => {
                let request = request.unwrap_or_default();
                let source = node.output(&request.container);
                deliveries.spawn(deliver(node.site.options.target.clone(), ticket, request, source));
            }
        }
    }
}
