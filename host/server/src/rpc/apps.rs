//! `heddle.v1.Apps`.

use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use heddle_api::v1::{self, apps_server::Apps, change::Of};
use heddle_sdk::AppId;
use tokio::sync::mpsc::Receiver;
use tonic::{Request, Response, Status};

use super::{Answer, Answers, Calls, wishes};
use crate::access::{Admits::Users, Caller, Rule};
use crate::engine::Engine;
use crate::ledger::{AppName, ContainerKey, Outcome, is_within};
use crate::{Input, Refusal, show};

pub const RULES: &[Rule] = &[
    Rule { path: "/heddle.v1.Apps/Submit", admits: Users },
    Rule { path: "/heddle.v1.Apps/Get", admits: Users },
    Rule { path: "/heddle.v1.Apps/List", admits: Users },
    Rule { path: "/heddle.v1.Apps/Watch", admits: Users },
    Rule { path: "/heddle.v1.Apps/Output", admits: Users },
    Rule { path: "/heddle.v1.Apps/Kill", admits: Users },
    Rule { path: "/heddle.v1.Apps/Move", admits: Users },
    Rule { path: "/heddle.v1.Apps/SetPriority", admits: Users },
    Rule { path: "/heddle.v1.Apps/Resize", admits: Users },
];

/// A long list is made a part at a time, so that scheduling goes on between them.
const APPS_AT_A_TIME: usize = 500;

#[tonic::async_trait]
impl Apps for Calls {
    type ListStream = Answers<v1::App>;
    type WatchStream = Answers<v1::Change>;
    type OutputStream = Answers<v1::OutputChunk>;

    async fn submit(&self, request: Request<v1::SubmitRequest>) -> Answer<v1::App> {
        self.change(request, |host, caller, groups, request| {
            let earlier = host.engine.ledger.retried(&caller.name, &request.retry_key);
            let id = earlier.unwrap_or(host.engine.ledger.next_app());
            if earlier.is_none() {
                let submission = wishes::submission(&host.engine, caller, groups, request)?;
                host.request(&caller.name, Input::Submitted(Box::new(submission)))?;
            }
            caller.app(&host.engine.ledger, id).and_then(|_| shown(&host.engine, id))
        })
        .await
    }

    async fn get(&self, request: Request<v1::AppName>) -> Answer<v1::App> {
        self.read(request, |host, caller, name| {
            let (engine, AppName(id)) = (&host.engine, host.engine.ledger.mirror.own_name(&name.app).parse()?);
            let numbers = caller.app(&engine.ledger, id)?.containers.keys().copied();
            let mut app = v1::App { containers: containers(engine, id, numbers), ..shown(engine, id)? };
            let explanation = caller.viewing(engine, |viewer| engine.scheduler.explain_app(id, viewer))?;
            if let Some(obstacle) = explanation.as_ref().and_then(|it| it.obstacles.first()) {
                app.reason = obstacle.blocker.to_string();
            }
            Ok(app)
        })
        .await
    }

    async fn list(&self, request: Request<v1::ListAppsRequest>) -> Answer<Self::ListStream> {
        let (only_active, handle) = (request.get_ref().only_active, self.shared.handle.clone());
        let top = self.read(request, |host, caller, request| match request.queue.trim() {
            "" => Ok(caller.top().to_owned()),
            typed => caller.queue(&host.engine, typed),
        });
        let top: Arc<str> = top.await?.into_inner().into();
        let parts = stream::try_unfold(Some(0), move |from| {
            let (handle, top) = (handle.clone(), top.clone());
            async move {
                let Some(from) = from else { return Ok::<_, Status>(None) };
                Ok(Some(handle.read(move |host| Ok(apps_from(&host.engine, from, &top, only_active))).await?))
            }
        });
        Ok(Response::new(parts.map_ok(|apps| stream::iter(apps).map(Ok)).try_flatten().boxed()))
    }

    async fn watch(&self, request: Request<v1::AppName>) -> Answer<Self::WatchStream> {
        let (caller, name) = Caller::of(request);
        let (AppName(id), watcher) = (name.app.parse()?, caller.clone());
        let watch = self.shared.handle.read(move |host| {
            caller.app(&host.engine.ledger, id)?;
            Ok(host.watch(id))
        });
        let batches = stream::try_unfold(Some(watch.await?), move |batches| next_changes(batches, watcher.clone(), id));
        Ok(Response::new(batches.map_ok(|changes| stream::iter(changes).map(Ok)).try_flatten().boxed()))
    }

    async fn output(&self, request: Request<v1::OutputRequest>) -> Answer<Self::OutputStream> {
        self.relay_output(request).await.map(Response::new)
    }

    async fn kill(&self, request: Request<v1::AppName>) -> Answer<v1::App> {
        self.change(request, |host, caller, groups, name| {
            let AppName(app) = name.app.parse()?;
            if caller.managed_app(&host.engine, app, &groups)?.end.is_none() {
                let outcome = Outcome::killed(format!("{} asked for it", caller.name));
                host.request(&caller.name, Input::Finished { app, outcome })?;
            }
            shown(&host.engine, app)
        })
        .await
    }

    async fn r#move(&self, request: Request<v1::MoveRequest>) -> Answer<v1::App> {
        self.change(request, |host, caller, groups, request| {
            let AppName(app) = request.app.parse()?;
            caller.managed_app(&host.engine, app, &groups)?;
            let queue = caller.queue(&host.engine, &request.queue)?;
            host.request(&caller.name, Input::Moved { app, queue })?;
            shown(&host.engine, app)
        })
        .await
    }

    async fn set_priority(&self, request: Request<v1::SetPriorityRequest>) -> Answer<v1::App> {
        self.change(request, |host, caller, groups, request| {
            let AppName(app) = request.app.parse()?;
            caller.managed_app(&host.engine, app, &groups)?;
            host.request(&caller.name, Input::Prioritized { app, priority: request.priority })?;
            shown(&host.engine, app)
        })
        .await
    }

    async fn resize(&self, request: Request<v1::ResizeRequest>) -> Answer<v1::Containers> {
        self.change(request, |host, caller, groups, request| {
            let (app, number) = match request.target.contains('.') {
                true => request.target.parse().map(|key: ContainerKey| (key.app, Some(key.number)))?,
                false => (request.target.parse::<AppName>()?.0, None),
            };
            let all = caller.managed_app(&host.engine, app, &groups)?.live_containers();
            let concerned = all.filter(|(its, container)| number.map_or(container.is_running(), |one| one == *its));
            let numbers: Vec<_> = concerned.map(|(number, _)| number).collect();
            let wish = wishes::resize(&host.engine, app, number, &request)?;
            host.request(&caller.name, Input::ResizeAsked(wish))?;
            Ok(v1::Containers { containers: containers(&host.engine, app, numbers) })
        })
        .await
    }
}

pub fn shown(engine: &Engine, id: AppId) -> Result<v1::App, Refusal> {
    show::app(engine, id).ok_or_else(|| Refusal::no_such("app", AppName(id)))
}

fn containers(engine: &Engine, app: AppId, numbers: impl IntoIterator<Item = u32>) -> Vec<v1::Container> {
    numbers.into_iter().filter_map(|number| show::container(engine, ContainerKey { app, number })).collect()
}

/// Some apps, and the number to go on from.
fn apps_from(engine: &Engine, from: u32, top: &str, only_active: bool) -> (Vec<v1::App>, Option<u32>) {
    let later = engine.ledger.apps.range(from..);
    let mut wanted = later.filter(|(_, app)| is_within(&app.queue, top) && !(only_active && app.end.is_some()));
    let apps = wanted.by_ref().take(APPS_AT_A_TIME).filter_map(|(id, _)| show::app(engine, AppId(*id))).collect();
    (apps, wanted.next().map(|(id, _)| *id))
}

type Batches = Option<Receiver<Vec<v1::Change>>>;

/// A watch ends well only with its app's end.
async fn next_changes(
    batches: Batches,
    caller: Arc<Caller>,
    id: AppId,
) -> Result<Option<(Vec<v1::Change>, Batches)>, Status> {
    let Some(mut batches) = batches else { return Ok(None) };
    let changes = batches.recv().await;
    let changes = changes.ok_or_else(|| Status::unavailable("the host is stopping, or this reader fell far behind"))?;
    match changes.last().and_then(|change| change.of.as_ref()) {
        Some(Of::App(app)) if caller.sees(&app.queue) => {
            let goes_on = app.ended.is_none() || app.running > 0;
            Ok(Some((changes, goes_on.then_some(batches))))
        }
        _ => Err(Refusal::no_such("app", AppName(id)).into()),
    }
}
