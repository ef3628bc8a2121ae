//! `heddle tenant`

use anyhow::Result;
use clap::{Args, Subcommand, ValueEnum};
use heddle_api::to_json;
use heddle_api::v1::tenants_client::TenantsClient;
use heddle_api::v1::{ListTenantsRequest, NewTenant, Tenant, TenantName, TenantTerms, tenant};

use super::quotas::{self, QuotaFlags};
use crate::client::HostFlags;
use crate::client::words::{say, say_facts, say_table};
use crate::text;

#[derive(Subcommand)]
pub enum Command {
    /// Give a tenant a subtree, and print its token, which is shown this once
    Add {
        /// The top of its subtree, such as root.team-a
        #[arg(long)]
        queue: String,
        #[command(flatten)]
        terms: Terms,
    },
    /// List the tenants, or show one with its quotas and its use of them
    List {
        name: Option<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        host: HostFlags,
    },
    /// Change a tenant's mode or quotas
    Limit(Terms),
    /// Print a new token for a tenant, and refuse its old one from now on
    Rotate(Named),
    /// End a tenant's token, jobs and policies; its apps go on
    Remove(Named),
}

#[derive(Args)]
pub struct Named {
    name: String,
    #[command(flatten)]
    host: HostFlags,
}

#[derive(Args)]
pub struct Terms {
    #[command(flatten)]
    tenant: Named,
    /// What it takes for its policies to decide
    #[arg(long)]
    mode: Option<Mode>,
    #[command(flatten)]
    quotas: QuotaFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    /// It promotes them itself; a new tenant's mode
    Free = tenant::Mode::Free as isize,
    /// Each promotion waits for an administrator
    Approval = tenant::Mode::Approval as isize,
    /// They may only shadow
    ShadowOnly = tenant::Mode::ShadowOnly as isize,
}

impl Terms {
    fn split(self) -> (HostFlags, TenantTerms) {
        let Self { tenant: Named { name, host }, mode, quotas } = self;
        (host, TenantTerms { name, mode: mode.map(|mode| mode as i32), limits: Some(quotas.into()) })
    }
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Add { queue, terms } => {
            let (host, terms) = terms.split();
            let tenant = NewTenant { terms: Some(terms), queue };
            host.call(async |to| Ok(say(&TenantsClient::new(to).add(tenant).await?.into_inner().token)?))
        }
        Command::List { name, json, host } => list(name, json, &host),
        Command::Limit(terms) => {
            let (host, terms) = terms.split();
            host.call(async |to| show(&TenantsClient::new(to).limit(terms).await?.into_inner()))
        }
        Command::Rotate(Named { name, host }) => host
            .call(async |to| Ok(say(&TenantsClient::new(to).rotate(TenantName { name }).await?.into_inner().token)?)),
        Command::Remove(Named { name, host }) => host.call(async |to| {
            TenantsClient::new(to).remove(TenantName { name: name.clone() }).await?;
            Ok(say(&format!("{name} is removed"))?)
        }),
    }
}

fn list(name: Option<String>, json: bool, host: &HostFlags) -> Result<()> {
    let request = ListTenantsRequest { name: name.clone().unwrap_or_default() };
    let list = host.call(async |to| Ok(TenantsClient::new(to).list(request).await?.into_inner()))?;
    if json {
        return Ok(text::print_json(&to_json(&list))?);
    }
    if let ([tenant], true) = (&list.tenants[..], name.is_some() || list.tenants.len() == 1) {
        return show(tenant);
    }
    let row = |tenant: &Tenant| {
        let used = tenant.used.unwrap_or_default();
        let counts = [used.revisions(), used.jobs(), tenant.calls_refused].map(|count| count.to_string());
        [tenant.name.clone(), tenant.queue.clone(), mode(tenant), quotas::bytes(used.memory_bytes())]
            .into_iter()
            .chain(counts)
            .collect()
    };
    let header = ["tenant", "queue", "mode", "memory", "revisions", "jobs", "calls refused"];
    Ok(say_table(&header, 3, list.tenants.iter().map(row))?)
}

fn mode(tenant: &Tenant) -> String {
    tenant.mode().as_str_name().to_lowercase().replace('_', "-")
}

fn show(tenant: &Tenant) -> Result<()> {
    let if_any = |count: u64| if count == 0 { String::new() } else { count.to_string() };
    say_facts([
        ("tenant", tenant.name.clone()),
        ("queue", tenant.queue.clone()),
        ("mode", mode(tenant)),
        ("calls refused", if_any(tenant.calls_refused)),
        ("log lines dropped", if_any(tenant.log_lines_dropped)),
    ])?;
    say("")?;
    Ok(say_table(&["quota", "limit", "used"], 3, quotas::rows(tenant))?)
}
