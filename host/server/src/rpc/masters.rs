//! `heddle.v1.Masters`.

use heddle_api::v1::{self, masters_server::Masters};
use heddle_sdk::{AppId, FIRST_GROWTH_ID};
use tonic::Request;

use super::{Answer, Calls, apps, wishes};
use crate::access::{Admits::Users, Caller, Rule};
use crate::engine::Engine;
use crate::ledger::{AppName, Container, ContainerKey, Ledger, Outcome};
use crate::{Input, Refusal, orders, show};

pub const RULES: &[Rule] = &[
    Rule { path: "/heddle.v1.Masters/Ask", admits: Users },
    Rule { path: "/heddle.v1.Masters/Launch", admits: Users },
    Rule { path: "/heddle.v1.Masters/Release", admits: Users },
    Rule { path: "/heddle.v1.Masters/Checkpoint", admits: Users },
    Rule { path: "/heddle.v1.Masters/Finish", admits: Users },
];

#[tonic::async_trait]
impl Masters for Calls {
    async fn ask(&self, request: Request<v1::AskRequest>) -> Answer<v1::Done> {
        self.change(request, |host, caller, _, ask| {
            let (AppName(app), request) = (ask.app.parse()?, ask.request);
            check_framework(&host.engine.ledger, caller, app)?;
            if request >= FIRST_GROWTH_ID {
                return Err(Refusal::Invalid(format!("a request's id must be below {FIRST_GROWTH_ID}")));
            }
            let wish = wishes::wish(&host.engine, ask)?;
            host.request(&caller.name, Input::Asked { app, request, wish }).map(|_| v1::Done {})
        })
        .await
    }

    async fn launch(&self, request: Request<v1::LaunchRequest>) -> Answer<v1::Container> {
        self.change(request, |host, caller, _, request| {
            let (container, command) = (request.container.parse()?, wishes::command(request.command)?);
            let held = frameworks_container(&host.engine.ledger, caller, container)?;
            if !held.launched {
                host.request(&caller.name, Input::Launched { container, command })?;
            } else if held.command.as_ref().is_some_and(|running| *running != command) {
                return Err(Refusal::Conflict(format!("{container} already runs another command")));
            }
            shown(&host.engine, container)
        })
        .await
    }

    async fn release(&self, request: Request<v1::ContainerName>) -> Answer<v1::Container> {
        self.change(request, |host, caller, _, name| {
            let container = name.container.parse()?;
            if frameworks_container(&host.engine.ledger, caller, container)?.is_running() {
                host.request(&caller.name, Input::Released { container, reason: "its master released it".into() })?;
            }
            shown(&host.engine, container)
        })
        .await
    }

    async fn checkpoint(&self, request: Request<v1::ContainerName>) -> Answer<v1::Done> {
        self.change(request, |host, caller, _, name| {
            let container: ContainerKey = name.container.parse()?;
            caller.own_app(&host.engine.ledger, container.app)?;
            host.request(&caller.name, Input::Checkpointed(container)).map(|_| v1::Done {})
        })
        .await
    }

    async fn finish(&self, request: Request<v1::FinishRequest>) -> Answer<v1::App> {
        self.change(request, |host, caller, _, request| {
            let AppName(app) = request.app.parse()?;
            check_framework(&host.engine.ledger, caller, app)?;
            if host.engine.live_app(app).is_ok() {
                let outcome = Outcome::ended(request.exit_code, orders::shortened(&request.reason));
                host.request(&caller.name, Input::Finished { app, outcome })?;
            }
            apps::shown(&host.engine, app)
        })
        .await
    }
}

fn check_framework(ledger: &Ledger, caller: &Caller, app: AppId) -> Result<(), Refusal> {
    match caller.own_app(ledger, app)?.submission.tasks {
        Some(_) => {
            Err(Refusal::Conflict(format!("{} was submitted with tasks, so the host is its master", AppName(app))))
        }
        None => Ok(()),
    }
}

fn frameworks_container<'a>(ledger: &'a Ledger, caller: &Caller, key: ContainerKey) -> Result<&'a Container, Refusal> {
    check_framework(ledger, caller, key.app).and_then(|()| caller.container(ledger, key))
}

fn shown(engine: &Engine, key: ContainerKey) -> Result<v1::Container, Refusal> {
    show::container(engine, key).ok_or_else(|| Refusal::no_such("container", key))
}
