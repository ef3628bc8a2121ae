//! Tenants: who holds which subtree and on what terms, what they use, and who changed what.

mod audit;
mod calls;
mod jobs;
mod limits;
mod live;
mod roll;

use std::sync::Arc;

use heddle_api::v1::jobs_server::JobsServer;
use heddle_api::v1::tenants_server::TenantsServer;
use tonic::service::RoutesBuilder;

pub use audit::{AuditLog, audit};
pub use jobs::{JOB_COMMAND, JOB_PIECE_BYTES};
pub use limits::Limits;
pub use live::{Live, after_entry};
pub use roll::{Change, Mode, Tenant, Tenants, check_config, decide, record};

use crate::Shared;
use crate::access::Admits::{Administrators, Owners};
use crate::access::Rule;

pub(crate) const RULES: &[Rule] = &[
    Rule { path: "/heddle.v1.Tenants/Add", admits: Administrators },
    Rule { path: "/heddle.v1.Tenants/List", admits: Owners },
    Rule { path: "/heddle.v1.Tenants/Limit", admits: Administrators },
    Rule { path: "/heddle.v1.Tenants/Rotate", admits: Administrators },
    Rule { path: "/heddle.v1.Tenants/Remove", admits: Administrators },
    Rule { path: "/heddle.v1.Tenants/Audit", admits: Owners },
    Rule { path: "/heddle.v1.Jobs/Run", admits: Owners },
    Rule { path: "/heddle.v1.Jobs/List", admits: Owners },
    Rule { path: "/heddle.v1.Jobs/Cancel", admits: Owners },
];

pub(crate) fn routes(routes: &mut RoutesBuilder, shared: &Arc<Shared>) {
    let queue = jobs::Queue::new(std::thread::available_parallelism().map_or(0, |cores| cores.get() / 2));
    routes
        .add_service(TenantsServer::new(calls::Service { shared: shared.clone(), jobs: queue.clone() }))
        .add_service(JobsServer::new(jobs::Service { shared: shared.clone(), queue }));
}
