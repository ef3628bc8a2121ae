//! The API: listeners, the gate that every call passes, and the calls about apps, nodes and users.

mod agents;
mod apps;
mod cluster;
mod gate;
mod listen;
mod masters;
mod output;
mod users;
mod wishes;

use std::sync::Arc;

use futures_util::stream::BoxStream;
use heddle_api::v1::agents_server::AgentsServer;
use heddle_api::v1::apps_server::AppsServer;
use heddle_api::v1::cluster_server::ClusterServer;
use heddle_api::v1::masters_server::MastersServer;
use heddle_api::v1::users_server::UsersServer;
use tonic::service::RoutesBuilder;
use tonic::{Request, Response, Status};

pub use listen::Listeners;

use crate::access::{Admits, Caller, Rule};
use crate::{Host, Refusal, Shared, insight, policies, tenants};

pub(crate) type Answer<T> = Result<Response<T>, Status>;
pub(crate) type Answers<T> = BoxStream<'static, Result<T, Status>>;

const STANDARD: &[Rule] = &[
    Rule { path: "/grpc.health.v1.Health/Check", admits: Admits::Everyone },
    Rule { path: "/grpc.health.v1.Health/Watch", admits: Admits::Everyone },
    Rule { path: "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo", admits: Admits::Everyone },
    Rule { path: "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo", admits: Admits::Everyone },
];

/// One for each call that the host answers.
pub fn rules() -> impl Iterator<Item = &'static Rule> {
    let own = [STANDARD, agents::RULES, apps::RULES, cluster::RULES, masters::RULES, users::RULES];
    own.into_iter().chain([insight::RULES, policies::RULES, tenants::RULES]).flatten()
}

fn router(shared: &Arc<Shared>) -> axum::Router {
    let calls = Calls { shared: shared.clone(), tickets: Arc::default() };
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(heddle_api::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let mut routes = RoutesBuilder::default();
    routes
        .add_service(tonic_health::server::health_reporter().1)
        .add_service(reflection().build_v1().expect("the build script wrote valid descriptors"))
        .add_service(reflection().build_v1alpha().expect("the build script wrote valid descriptors"))
        .add_service(AgentsServer::new(calls.clone()))
        .add_service(AppsServer::new(calls.clone()))
        .add_service(ClusterServer::new(calls.clone()))
        .add_service(MastersServer::new(calls.clone()))
        .add_service(UsersServer::new(calls));
    policies::routes(&mut routes, shared);
    tenants::routes(&mut routes, shared);
    gate::around(insight::routes(routes.routes().into_axum_router(), shared), shared)
}

#[derive(Clone)]
struct Calls {
    shared: Arc<Shared>,
    tickets: Arc<output::Tickets>,
}

impl Calls {
    /// Answers from the scheduling thread, at once.
    async fn read<M: Send + 'static, T: Send + 'static>(
        &self,
        request: Request<M>,
        read: impl FnOnce(&mut Host, &Caller, M) -> Result<T, Refusal> + Send + 'static,
    ) -> Answer<T> {
        let (caller, message) = Caller::of(request);
        Ok(Response::new(self.shared.handle.read(move |host| read(host, &caller, message)).await?))
    }

    /// Answers once the change is on disk. `change` is also given the caller's groups.
    async fn change<M: Send + 'static, T: Send + 'static>(
        &self,
        request: Request<M>,
        change: impl FnOnce(&mut Host, &Caller, Vec<String>, M) -> Result<T, Refusal> + Send + 'static,
    ) -> Answer<T> {
        let (caller, message) = Caller::of(request);
        let groups = caller.groups();
        Ok(Response::new(self.shared.handle.change(move |host| change(host, &caller, groups, message)).await?))
    }
}
