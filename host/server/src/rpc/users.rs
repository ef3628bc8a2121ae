//! `heddle.v1.Users`.

use std::sync::PoisonError;

use heddle_api::v1::{self, user::Role as Wanted, users_server::Users};
use nix::unistd::geteuid;
use tonic::Request;

use super::{Answer, Calls};
use crate::access::{Admits::Administrators, Rule, check_name, new_token};
use crate::ledger::{Ledger, Role, RunAs, User};
use crate::{Input, Refusal};

pub const RULES: &[Rule] = &[
    Rule { path: "/heddle.v1.Users/Add", admits: Administrators },
    Rule { path: "/heddle.v1.Users/List", admits: Administrators },
    Rule { path: "/heddle.v1.Users/Remove", admits: Administrators },
];

const MAX_GROUPS: usize = 1024;

#[tonic::async_trait]
impl Users for Calls {
    async fn add(&self, request: Request<v1::User>) -> Answer<v1::NewToken> {
        let own = self.shared.directory.read().unwrap_or_else(PoisonError::into_inner).own.name.clone();
        let role = tokio::task::block_in_place(|| checked_role(request.get_ref(), &own))?;
        let token = new_token(&self.shared.home)?;
        self.change(request, move |host, caller, _, v1::User { name, account, groups, .. }| {
            let ledger = &host.engine.ledger;
            check_free(ledger, &name, &account, &own)?;
            let run_as = if account.is_empty() { ledger.next_anonymous() } else { RunAs::Account(account) };
            let user = User { role, run_as, groups, token_hash: token.hash() };
            host.request(&caller.name, Input::UserAdded { name, user })?;
            Ok(v1::NewToken { token: token.reveal() })
        })
        .await
    }

    async fn list(&self, request: Request<v1::ListUsersRequest>) -> Answer<v1::UserList> {
        let shown = |(name, user): (&String, &User)| {
            let role = match user.role {
                Role::Administrator => Wanted::Administrator,
                Role::Submitter => Wanted::Submitter,
                Role::Agent => Wanted::Agent,
                Role::Tenant(_) => return None,
            };
            let (name, account) = (name.clone(), user.run_as.account().into());
            Some(v1::User { name, role: role.into(), account, groups: user.groups.clone() })
        };
        self.read(request, move |host, _, _| {
            Ok(v1::UserList { users: host.engine.ledger.users.iter().filter_map(shown).collect() })
        })
        .await
    }

    async fn remove(&self, request: Request<v1::UserName>) -> Answer<v1::Done> {
        self.change(request, |host, caller, _, v1::UserName { name }| {
            match host.engine.ledger.users.get(&name).map(|user| &user.role) {
                None => Err(Refusal::no_such("user", format!("{name:?}"))),
                Some(Role::Tenant(_)) => {
                    Err(Refusal::Conflict(format!("{name} is a tenant: use `heddle tenant remove`")))
                }
                Some(_) => host.request(&caller.name, Input::UserRemoved(name)).map(|_| v1::Done {}),
            }
        })
        .await
    }
}

fn checked_role(user: &v1::User, own: &str) -> Result<Role, Refusal> {
    let v1::User { name, role, account, groups } = user;
    if groups.len() > MAX_GROUPS {
        return Err(Refusal::Invalid(format!("a user is given at most {MAX_GROUPS} groups")));
    }
    std::iter::once(name).chain(groups).try_for_each(|name| check_name(name))?;
    let role = match Wanted::try_from(*role).map_err(|_| Refusal::no_such("role", role))? {
        Wanted::Administrator => Role::Administrator,
        Wanted::Submitter => Role::Submitter,
        Wanted::Agent => Role::Agent,
    };
    if role != Role::Administrator && name == own {
        return Err(Refusal::Exists(format!("{name} is the host's own account, which is an administrator")));
    }
    if account.is_empty() {
        return Ok(role);
    }
    let found = nix::unistd::User::from_name(account).ok().flatten();
    let id = found.ok_or_else(|| Refusal::no_such("account", format!("{account:?} on the host's machine")))?.uid;
    // A task under either could read the host's folder, and so make itself one.
    if role != Role::Administrator && (id.is_root() || id == geteuid()) {
        return Err(Refusal::Denied(format!("only an administrator's tasks may run as {account}: add --admin")));
    }
    Ok(role)
}

fn check_free(ledger: &Ledger, name: &str, account: &str, own: &str) -> Result<(), Refusal> {
    if ledger.users.contains_key(name) {
        return Err(Refusal::Exists(format!("{name} is already admitted: for a new token, remove them first")));
    }
    // On the socket an account must stand for one user. The host's own stands for itself.
    let holder = ledger.users.iter().find(|(_, user)| user.run_as.account() == account);
    match holder.filter(|_| !account.is_empty() && account != own) {
        Some((other, _)) => Err(Refusal::Exists(format!("the account {account} is already {other}'s"))),
        None => Ok(()),
    }
}
