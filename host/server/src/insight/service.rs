//! `heddle.v1.Insight`, and `GET /metrics`.

use std::sync::Arc;

use axum::Extension;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use futures_util::{StreamExt, stream};
use heddle_api::v1::insight_server::{Insight, InsightServer};
use heddle_api::v1::{self, events_request::From};
use heddle_sdk::AppId;
use tokio::sync::OwnedSemaphorePermit;
use tonic::{Request, Response};

use super::chronicle::{Event, Page};
use super::reader::Reader;
use super::sight::Sight;
use super::{explain, export, metrics, overview};
use crate::access::Admits::{Owners, Users};
use crate::access::{Caller, Rule};
use crate::host::wall_clock;
use crate::ledger::AppName;
use crate::rpc::{Answer, Answers};
use crate::{Refusal, Shared};

const PART_BYTES: usize = 256 << 10;

pub const RULES: &[Rule] = &[
    Rule { path: "/heddle.v1.Insight/Explain", admits: Users },
    Rule { path: "/heddle.v1.Insight/Events", admits: Users },
    Rule { path: "/heddle.v1.Insight/Metrics", admits: Users },
    Rule { path: "/heddle.v1.Insight/Survey", admits: Users },
    // These hold the config.
    Rule { path: "/heddle.v1.Insight/ExportHistory", admits: Owners },
    Rule { path: "/heddle.v1.Insight/Snapshot", admits: Owners },
    Rule { path: "/metrics", admits: Users },
];

pub fn routes(router: axum::Router, shared: &Arc<Shared>) -> axum::Router {
    let calls = Calls(shared.clone());
    let service = InsightServer::new(calls.clone());
    let scrape = async move |Extension(caller): Extension<Arc<Caller>>| match calls.scrape(&caller).await {
        Ok(text) => ([(CONTENT_TYPE, metrics::CONTENT_TYPE)], text).into_response(),
        Err(refusal) => (StatusCode::SERVICE_UNAVAILABLE, format!("{refusal}\n")).into_response(),
    };
    router.route_service("/heddle.v1.Insight/{*call}", service).route("/metrics", axum::routing::get(scrape))
}

#[derive(Clone)]
struct Calls(Arc<Shared>);

impl Calls {
    async fn scrape(&self, caller: &Arc<Caller>) -> Result<String, Refusal> {
        let (reader, sight) = Reader::of(&self.0, caller, "").await?;
        let _room = reader.room().await;
        metrics::metrics(&reader, sight).await
    }
}

#[tonic::async_trait]
impl Insight for Calls {
    type EventsStream = Answers<v1::EventBatch>;
    type ExportHistoryStream = Answers<v1::FilePart>;
    type SnapshotStream = Answers<v1::FilePart>;

    async fn explain(&self, request: Request<v1::ExplainRequest>) -> Answer<v1::Explanation> {
        let (caller, request) = Caller::of(request);
        Ok(Response::new(explain::explain(&self.0, caller, request.subject).await?))
    }

    async fn events(&self, request: Request<v1::EventsRequest>) -> Answer<Self::EventsStream> {
        let (caller, request) = Caller::of(request);
        let (_, sight) = Reader::of(&self.0, &caller, &request.queue).await?;
        let app = Some(request.app.trim()).filter(|app| !app.is_empty()).map(str::parse).transpose()?;
        let follower = Follower { shared: self.0.clone(), sight, app: app.map(|AppName(id)| id) };
        Ok(Response::new(follower.stream(request.from, request.follow)))
    }

    async fn export_history(&self, request: Request<v1::ExportRequest>) -> Answer<Self::ExportHistoryStream> {
        let (caller, request) = Caller::of(request);
        let (reader, sight) = Reader::of(&self.0, &caller, &request.queue).await?;
        let room = reader.room().await;
        Ok(in_parts(export::history(&reader, sight, request).await?, room))
    }

    async fn snapshot(&self, request: Request<v1::ExportRequest>) -> Answer<Self::SnapshotStream> {
        let (caller, request) = Caller::of(request);
        let (reader, sight) = Reader::of(&self.0, &caller, &request.queue).await?;
        let room = reader.room().await;
        Ok(in_parts(export::snapshot(&reader, sight).await?, room))
    }

    async fn metrics(&self, request: Request<v1::MetricsRequest>) -> Answer<v1::MetricsText> {
        Ok(Response::new(v1::MetricsText { text: self.scrape(&Caller::of(request).0).await? }))
    }

    async fn survey(&self, request: Request<v1::SurveyRequest>) -> Answer<v1::Overview> {
        let (caller, request) = Caller::of(request);
        Ok(Response::new(overview::survey(&self.0, caller, request).await?))
    }
}

fn in_parts(mut file: export::File, room: OwnedSemaphorePermit) -> Response<Answers<v1::FilePart>> {
    let length = file.bytes.len();
    let part = move |start: usize| {
        let _held_until_the_stream_ends = &room;
        let data = file.bytes[start..length.min(start + PART_BYTES)].into();
        Ok(v1::FilePart { data, notes: std::mem::take(&mut file.notes) })
    };
    Response::new(stream::iter((0..length).step_by(PART_BYTES).map(part)).boxed())
}

struct Follower {
    shared: Arc<Shared>,
    sight: Sight,
    app: Option<AppId>,
}

impl Follower {
    fn wants(&self, event: &Event) -> bool {
        event.is_seen(&self.sight) && self.app.is_none_or(|app| event.app() == Some(app))
    }

    /// The first batch is empty, and says where the stream begins.
    fn stream(self, from: Option<From>, follow: bool) -> Answers<v1::EventBatch> {
        let book = self.shared.insight.chronicle.book();
        let after = match from {
            Some(From::After(number)) => number,
            Some(From::Last(count)) => book.before(Some(count), |event| self.wants(event)),
            None => book.before(None, |_| true),
        };
        let end = if follow { u64::MAX } else { book.latest() };
        drop(book);
        let batches = stream::unfold((self, after), move |(follower, mut after)| async move {
            while after < end {
                let batch = follower.batch(follower.shared.insight.chronicle.next_page(after).await);
                after = batch.until;
                if !batch.events.is_empty() {
                    return Some((batch, (follower, after)));
                }
            }
            None
        });
        stream::iter([v1::EventBatch { events: Vec::new(), until: after }]).chain(batches).map(Ok).boxed()
    }

    fn batch(&self, Page { follows_gap, events, until, types }: Page) -> v1::EventBatch {
        let gap = follows_gap.then(|| v1::Event {
            time: events.first().map_or_else(wall_clock, |event| event.time),
            kind: "gap".into(),
            text: "Some events may be missing here: this reader fell behind.".into(),
            ..v1::Event::default()
        });
        let wanted = events.iter().filter(|event| self.wants(event));
        v1::EventBatch { events: gap.into_iter().chain(wanted.map(|it| it.show(&self.sight, &types))).collect(), until }
    }
}
