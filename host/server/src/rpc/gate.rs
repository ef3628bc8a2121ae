//! Every call passes here: who makes it, whether a rule admits them, and whether they still may while it lasts.

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll};

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Router};
use http_body::Frame;
use tokio::sync::OwnedSemaphorePermit;
use tokio_util::sync::WaitForCancellationFutureOwned;
use tonic::Status;

use crate::access::{Admits, Caller, Credentials};
use crate::{Refusal, Shared};

/// The other end of one connection.
pub struct Peer {
    account: Option<String>,
    /// Whether it has authenticated, and its place among the connections of its origin or, once it has, of its user.
    place: Mutex<(bool, Option<OwnedSemaphorePermit>)>,
}

impl Peer {
    pub fn new(account: Option<String>, place: Option<OwnedSemaphorePermit>) -> Self {
        Self { account, place: Mutex::new((false, place)) }
    }

    pub fn is_known(&self) -> bool {
        self.place.lock().unwrap_or_else(PoisonError::into_inner).0
    }

    fn count_as(&self, caller: &Caller) -> Result<(), Refusal> {
        let mut place = self.place.lock().unwrap_or_else(PoisonError::into_inner);
        if !place.0 {
            *place = (true, Some(caller.count_connection()?));
        }
        Ok(())
    }
}

struct Gate {
    shared: Arc<Shared>,
    rules: HashMap<&'static str, Admits>,
}

pub fn around(router: Router, shared: &Arc<Shared>) -> Router {
    let rules = super::rules().map(|rule| (rule.path, rule.admits)).collect();
    router.layer(from_fn_with_state(Arc::new(Gate { shared: shared.clone(), rules }), pass))
}

impl Gate {
    fn admit(&self, peer: &Peer, request: &Request) -> Result<Arc<Caller>, Refusal> {
        let authorization = request.headers().get(AUTHORIZATION).map(|header| header.as_bytes());
        let credentials = Credentials { authorization, account: peer.account.as_deref() };
        let caller = self.shared.directory.read().unwrap_or_else(PoisonError::into_inner).identify(credentials)?;
        peer.count_as(&caller)?;
        caller.count_call()?;
        let path = request.uri().path();
        let admits =
            self.rules.get(path).ok_or_else(|| Refusal::Unknown(format!("this host has no call {path:.200}")))?;
        admits.check(&caller).map(|()| caller)
    }
}

async fn pass(gate: State<Arc<Gate>>, peer: Extension<Arc<Peer>>, mut request: Request, next: Next) -> Response {
    let is_grpc = request.headers().get(CONTENT_TYPE).is_some_and(|it| it.as_bytes().starts_with(b"application/grpc"));
    let caller = match gate.admit(&peer, &request) {
        Ok(caller) => caller,
        Err(refusal) => return refuse(refusal, is_grpc),
    };
    let revocation = caller.revoked.clone();
    request.extensions_mut().insert(caller);
    match revocation.run_until_cancelled(next.run(request)).await {
        Some(response) if !is_grpc => response,
        Some(response) if response.body().is_end_stream() => response,
        Some(response) => response
            .map(|body| Body::new(Revocable { body: Some(body), revoked: Box::pin(revocation.cancelled_owned()) })),
        None => refuse(revoked(), is_grpc),
    }
}

fn revoked() -> Refusal {
    Refusal::Unauthenticated("the token has been revoked".into())
}

fn refuse(refusal: Refusal, is_grpc: bool) -> Response {
    let code = match refusal {
        _ if is_grpc => return Status::from(refusal).into_http(),
        Refusal::Unauthenticated(_) => StatusCode::UNAUTHORIZED,
        Refusal::Exhausted(_) => StatusCode::TOO_MANY_REQUESTS,
        Refusal::Unknown(_) => StatusCode::NOT_FOUND,
        _ => StatusCode::FORBIDDEN,
    };
    (code, format!("{refusal}\n")).into_response()
}

/// A stream of answers that ends the moment its caller's token is revoked.
struct Revocable {
    body: Option<Body>,
    revoked: Pin<Box<WaitForCancellationFutureOwned>>,
}

impl HttpBody for Revocable {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        let this = self.get_mut();
        let Some(body) = &mut this.body else { return Poll::Ready(None) };
        if this.revoked.as_mut().poll(context).is_pending() {
            return Pin::new(body).poll_frame(context);
        }
        this.body = None;
        let mut trailers = HeaderMap::new();
        let added = Status::from(revoked()).add_header(&mut trailers).map_err(axum::Error::new);
        Poll::Ready(Some(added.map(|()| Frame::trailers(trailers))))
    }
}
