//! The ledger's users, where calls can look them up without waiting for the scheduling thread.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::{Arc, PoisonError, RwLock};

use heddle_api::Token;
use nix::unistd::geteuid;
use tokio_util::sync::CancellationToken;

use super::{Caller, account_name};
use crate::Refusal;
use crate::ledger::{Ledger, Role, RunAs, User};
use crate::settings::HostSettings;

/// What a call comes with.
pub struct Credentials<'a> {
    /// The `authorization` header.
    pub authorization: Option<&'a [u8]>,
    /// On the socket: the peer's Unix account.
    pub account: Option<&'a str>,
}

pub struct Directory {
    /// The account that the host runs under. It is always an administrator.
    pub own: Arc<Caller>,
    /// By the hashes of their tokens.
    admitted: HashMap<String, (User, Arc<Caller>)>,
    by_account: HashMap<String, Arc<Caller>>,
    calls_per_second: NonZeroU32,
}

impl Directory {
    pub fn new() -> Self {
        let name = account_name(geteuid());
        let run_as = RunAs::Account(name.clone());
        let user = User { role: Role::Administrator, run_as, groups: Vec::new(), token_hash: String::new() };
        let own = Arc::new(Caller::new(&name, &user, NonZeroU32::MAX, CancellationToken::new()));
        Self { own, admitted: HashMap::new(), by_account: HashMap::new(), calls_per_second: NonZeroU32::MAX }
    }

    /// Whoever is no longer in the ledger as they were is revoked.
    pub fn update(directory: &RwLock<Self>, ledger: &Ledger, settings: &HostSettings) {
        let directory = &mut *directory.write().unwrap_or_else(PoisonError::into_inner);
        let (rate, mut earlier) = (settings.calls_per_second, std::mem::take(&mut directory.admitted));
        directory.by_account.clear();
        for (name, user) in &ledger.users {
            let is_unchanged = earlier.get(&user.token_hash).is_some_and(|(was, _)| was == user);
            let caller = match is_unchanged.then(|| earlier.remove(&user.token_hash)).flatten() {
                Some((_, caller)) if rate == directory.calls_per_second => caller,
                kept => {
                    Arc::new(Caller::new(name, user, rate, kept.map(|it| it.1.revoked.clone()).unwrap_or_default()))
                }
            };
            if let RunAs::Account(account) = &user.run_as {
                directory.by_account.insert(account.clone(), caller.clone());
            }
            directory.admitted.insert(user.token_hash.clone(), (user.clone(), caller));
        }
        directory.by_account.insert(directory.own.name.clone(), directory.own.clone());
        directory.calls_per_second = rate;
        earlier.into_values().for_each(|(_, caller)| caller.revoked.cancel());
    }

    /// A token decides alone: a wrong one is refused even from an account that would need none.
    pub fn identify(&self, credentials: Credentials) -> Result<Arc<Caller>, Refusal> {
        let (caller, otherwise) = match (credentials.authorization, credentials.account) {
            (Some(header), _) => {
                (self.bearer_of(header), "this host does not know that token, or has revoked it".into())
            }
            (None, Some(account)) => {
                let advice = format!("an administrator can run `heddle user add {account} --account {account}`");
                (self.by_account.get(account), format!("the account {account} is not admitted to this host: {advice}"))
            }
            (None, None) => (None, "a call from the network needs a token from `heddle user add`".into()),
        };
        caller.cloned().ok_or(Refusal::Unauthenticated(otherwise))
    }

    fn bearer_of(&self, header: &[u8]) -> Option<&Arc<Caller>> {
        let (scheme, token) = str::from_utf8(header).ok()?.split_once(' ')?;
        let token: Token = token.parse().ok().filter(|_| scheme.eq_ignore_ascii_case("bearer"))?;
        self.admitted.get(&token.hash()).map(|(_, caller)| caller)
    }
}
