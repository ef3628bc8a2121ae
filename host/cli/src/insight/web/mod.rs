//! `heddle web`: serves the page on loopback, and calls the host as whoever ran the command.
//!
//! Any local account can reach a loopback port, and so can any site whose name is made to point there. So every path
//! begins with a secret, and a request must name this machine. A cookie would not do: browsers send it to every port.

use std::net::Ipv4Addr;

use anyhow::{Context, Result};
use axum::extract::{Query, Request, State};
use axum::http::header::{self, HeaderName, HeaderValue};
use axum::http::{StatusCode, uri::Authority};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use clap::Args;
use heddle_api::v1::{ExplainRequest, SurveyRequest};
use heddle_api::{Connection, to_json};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;
use tonic::{Code, Status};

use super::client;
use crate::client::words::say;
use crate::client::{HostFlags, is_passing, plain};

const SCRIPT: &str = "text/javascript; charset=utf-8";
const STYLE: &str = "text/css; charset=utf-8";
const FILES: [(&str, &str, &str); 9] = [
    ("", "text/html; charset=utf-8", include_str!("page.html")),
    ("icon.svg", "image/svg+xml", include_str!("icon.svg")),
    ("theme.css", STYLE, heddle_report::THEME),
    ("page.css", STYLE, include_str!("page.css")),
    ("page.js", SCRIPT, include_str!("page.js")),
    ("chart.js", SCRIPT, include_str!("chart.js")),
    ("dom.js", SCRIPT, include_str!("dom.js")),
    ("sections.js", SCRIPT, include_str!("sections.js")),
    ("words.js", SCRIPT, include_str!("words.js")),
];

/// With Trusted Types on and no policy allowed, the browser refuses to make markup of any string.
const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";
const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", CONTENT_POLICY),
    ("cache-control", "no-store"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];

#[derive(Args)]
pub struct Arguments {
    /// The port on 127.0.0.1 [default: any that is free]
    #[arg(long)]
    port: Option<u16>,
    #[command(flatten)]
    host: HostFlags,
}

pub fn run(Arguments { port, host }: Arguments) -> Result<()> {
    let (mut secret, port) = ([0; 16], port.unwrap_or(0));
    getrandom::fill(&mut secret).map_err(anyhow::Error::msg)?;
    let secret = hex::encode(secret);
    host.call(async |to| {
        let overview = client(to.clone()).survey(SurveyRequest::default()).await?.into_inner();
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
        let listener = listener.with_context(|| format!("listening on port {port}"))?;
        say(&format!("http://{}/{secret}/", listener.local_addr()?))?;
        eprintln!("Whoever has this link sees what {} may, until you press Ctrl-C.", overview.user);
        Ok(axum::serve(listener, router(&secret, to)).await?)
    })
}

fn router(secret: &str, host: Connection) -> Router {
    let mut router = Router::new();
    for (name, kind, text) in FILES {
        router = router.route(&format!("/{secret}/{name}"), get(async move || ([(header::CONTENT_TYPE, kind)], text)));
    }
    let router = router.route(&format!("/{secret}/overview"), get(overview));
    let router = router.route(&format!("/{secret}/explain"), get(explain)).with_state(host);
    // From outside, so that no route is compared with a wrong secret.
    Router::new().fallback_service(router).layer(from_fn_with_state(Sha256::digest(secret).into(), guard))
}

async fn guard(State(secret): State<[u8; 32]>, request: Request, next: Next) -> Response {
    // Any port will do, since ssh may forward another.
    let host = request.headers().get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let is_local = host.is_some_and(|host| ["127.0.0.1", "localhost", "[::1]"].contains(&host.host()));
    let given = request.uri().path().split('/').nth(1).unwrap_or_default();
    let mut response = if is_local && Sha256::digest(given)[..] == secret {
        next.run(request).await
    } else {
        (StatusCode::FORBIDDEN, "Use the link that `heddle web` printed.\n").into_response()
    };
    let headers = HEADERS.map(|(name, value)| (HeaderName::from_static(name), HeaderValue::from_static(value)));
    response.headers_mut().extend(headers);
    response
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct View {
    queue: String,
    window: u32,
    find_queue: String,
    find_app: String,
    app_state: String,
    queues: u32,
    explain: String,
}

async fn overview(State(host): State<Connection>, Query(view): Query<View>) -> Response {
    let View { queue, window, find_queue, find_app, app_state, queues, .. } = view;
    let request = SurveyRequest { queue, window_seconds: window, find_queue, find_app, app_state, queues };
    answer(client(host).survey(request).await)
}

async fn explain(State(host): State<Connection>, Query(view): Query<View>) -> Response {
    answer(client(host).explain(ExplainRequest { subject: view.explain }).await)
}

fn answer(answer: Result<tonic::Response<impl prost::Name>, Status>) -> Response {
    let failure = match answer {
        Ok(message) => return Json(to_json(message.get_ref())).into_response(),
        Err(failure) => failure,
    };
    let code = match failure.code() {
        _ if is_passing(&failure) => StatusCode::SERVICE_UNAVAILABLE,
        Code::NotFound => StatusCode::NOT_FOUND,
        Code::Unauthenticated | Code::PermissionDenied => StatusCode::FORBIDDEN,
        _ => StatusCode::BAD_REQUEST,
    };
    (code, plain(&failure).to_string()).into_response()
}
