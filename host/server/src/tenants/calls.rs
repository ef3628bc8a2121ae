//! The `Tenants` service.

use std::sync::{Arc, PoisonError};

use heddle_api::v1::{self, tenants_server};
use tonic::{Request, Response, Status};

use super::jobs::Queue;
use super::{Change, Limits, Mode};
use crate::access::{self, Caller};
use crate::host::Host;
use crate::{Input, Refusal, Shared};

pub struct Service {
    pub shared: Arc<Shared>,
    pub jobs: Arc<Queue>,
}

type Answer<T> = Result<Response<T>, Status>;

#[tonic::async_trait]
impl tenants_server::Tenants for Service {
    async fn add(&self, request: Request<v1::NewTenant>) -> Answer<v1::NewToken> {
        let (caller, v1::NewTenant { terms, queue }) = Caller::of(request);
        let terms = terms.unwrap_or_default();
        access::check_name(&terms.name)?;
        if terms.name == self.shared.directory.read().unwrap_or_else(PoisonError::into_inner).own.name {
            return Err(Refusal::Exists(format!("{} is the host's own account", terms.name)).into());
        }
        let (mode, limits) = changed(Mode::default(), Limits::default(), &terms)?;
        let token = access::new_token(&self.shared.home)?;
        let (name, token_hash) = (terms.name, token.hash());
        let add = move |host: &mut Host| {
            let (queue, run_as) = (subtree(host, &caller, &queue)?, host.engine.ledger.next_anonymous());
            host.request(&caller.name, Input::Tenant(Change::Added { name, queue, mode, limits, run_as, token_hash }))
        };
        self.shared.handle.change(add).await?;
        Ok(Response::new(v1::NewToken { token: token.reveal() }))
    }

    async fn list(&self, request: Request<v1::ListTenantsRequest>) -> Answer<v1::TenantList> {
        let ((caller, v1::ListTenantsRequest { name }), jobs) = (Caller::of(request), self.jobs.clone());
        let list = move |host: &mut Host| {
            let visible = host.engine.ledger.tenants.all().filter(|(_, tenant)| caller.sees(&tenant.queue));
            let names = visible.map(|(name, _)| name.to_owned()).filter(|found| name.is_empty() || *found == name);
            let names: Vec<_> = names.collect();
            if names.is_empty() && !name.is_empty() {
                return Err(Refusal::no_such("tenant", name));
            }
            names.iter().map(|name| show(host, &jobs, name)).collect()
        };
        Ok(Response::new(v1::TenantList { tenants: self.shared.handle.read(list).await? }))
    }

    async fn limit(&self, request: Request<v1::TenantTerms>) -> Answer<v1::Tenant> {
        let ((caller, terms), jobs) = (Caller::of(request), self.jobs.clone());
        let limit = move |host: &mut Host| {
            let tenant = host.engine.ledger.tenants.find(&terms.name)?;
            let (mode, limits) = changed(tenant.mode, tenant.limits, &terms)?;
            if (mode, limits) != (tenant.mode, tenant.limits) {
                host.request(&caller.name, Input::Tenant(Change::Limited { name: terms.name.clone(), mode, limits }))?;
            }
            show(host, &jobs, &terms.name)
        };
        Ok(Response::new(self.shared.handle.change(limit).await?))
    }

    async fn rotate(&self, request: Request<v1::TenantName>) -> Answer<v1::NewToken> {
        let ((caller, v1::TenantName { name }), token) = (Caller::of(request), access::new_token(&self.shared.home)?);
        let input = Input::Tenant(Change::Rotated { name, token_hash: token.hash() });
        self.shared.handle.change(move |host| host.request(&caller.name, input)).await?;
        Ok(Response::new(v1::NewToken { token: token.reveal() }))
    }

    async fn remove(&self, request: Request<v1::TenantName>) -> Answer<v1::Done> {
        let (caller, v1::TenantName { name }) = Caller::of(request);
        self.shared.handle.change(move |host| host.request(&caller.name, Input::Tenant(Change::Removed(name)))).await?;
        Ok(Response::new(v1::Done {}))
    }

    async fn audit(&self, request: Request<v1::AuditRequest>) -> Answer<v1::AuditRecords> {
        let (caller, v1::AuditRequest { user, last }) = Caller::of(request);
        let read = move |host: &mut Host| {
            let ledger = &host.engine.ledger;
            let reader = caller.subtree().map(|_| ledger.tenants.find(&caller.name)).transpose()?;
            let records = ledger.tenants.audit.records(|by, record| {
                (user.is_empty() || user == by) && reader.is_none_or(|tenant| record.is_visible_to(tenant))
            });
            let skipped = if last == 0 { 0 } else { records.len().saturating_sub(last as usize) };
            let shown = records.into_iter().skip(skipped).map(|(by, record)| v1::AuditRecord {
                time: ledger.on_the_clock(record.time),
                user: by.into(),
                change: record.what.clone(),
            });
            Ok(shown.collect())
        };
        Ok(Response::new(v1::AuditRecords { records: self.shared.handle.read(read).await? }))
    }
}

/// The path of a queue that can be a tenant's.
fn subtree(host: &Host, caller: &Caller, typed: &str) -> Result<String, Refusal> {
    let path = caller.queue(&host.engine, typed)?;
    let config = host.engine.scheduler.config();
    match config.find_queue(&path).map(|queue| &config.queues[queue]) {
        Some(queue) if queue.parent.is_some() && !queue.is_created() => Ok(path),
        _ => Err(Refusal::Invalid(format!(
            "a tenant needs a queue below root that the config lists, which {path} is not"
        ))),
    }
}

fn changed(mode: Mode, limits: Limits, terms: &v1::TenantTerms) -> Result<(Mode, Limits), Refusal> {
    let mode = match terms.mode.map(v1::tenant::Mode::try_from).transpose().map_err(Refusal::invalid)? {
        None => mode,
        Some(v1::tenant::Mode::Free) => Mode::Free,
        Some(v1::tenant::Mode::Approval) => Mode::Approval,
        Some(v1::tenant::Mode::ShadowOnly) => Mode::ShadowOnly,
    };
    Ok((mode, limits.changed(&terms.limits.unwrap_or_default())?))
}

fn show(host: &mut Host, jobs: &Queue, name: &str) -> Result<v1::Tenant, Refusal> {
    let now = host.clock.now();
    let tenant = host.engine.ledger.tenants.find(name)?;
    let (used, (revisions, stored_bytes)) = (tenant.quota().used(), host.engine.ledger.policies.stored_by(name));
    let mode = match tenant.mode {
        Mode::Free => v1::tenant::Mode::Free,
        Mode::Approval => v1::tenant::Mode::Approval,
        Mode::ShadowOnly => v1::tenant::Mode::ShadowOnly,
    };
    Ok(v1::Tenant {
        name: name.into(),
        queue: tenant.queue.clone(),
        mode: mode.into(),
        limits: Some(tenant.limits.into()),
        used: Some(v1::Quotas {
            ordering_fuel: Some(used.ordering_fuel),
            preemption_fuel: Some(used.preemption_fuel),
            memory_bytes: Some(used.memory_bytes),
            log_bytes: Some(used.log_bytes),
            revisions: Some(revisions),
            stored_bytes: Some(stored_bytes),
            upload_bytes: Some(host.tenants.uploaded(name, tenant.limits.upload_bytes, now)),
            jobs: Some(jobs.list(Some(name)).len() as u64),
            ..v1::Quotas::default()
        }),
        calls_refused: used.calls_refused,
        log_lines_dropped: used.lines_dropped,
    })
}
