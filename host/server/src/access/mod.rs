//! Who is calling, and what they may do.

mod caller;
mod directory;
mod rights;

use heddle_api::Token;

pub use caller::Caller;
pub(crate) use directory::{Credentials, Directory};

use crate::Refusal;
use crate::home::Home;
use crate::ledger::Role;

const MAX_NAME_BYTES: usize = 128;

/// Who may make a call at all. A call that has no rule is refused to everyone.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    pub path: &'static str,
    pub admits: Admits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admits {
    Administrators,
    /// Of a subtree: administrators and tenants.
    Owners,
    /// Those, and submitters.
    Users,
    /// And administrators.
    Agents,
    /// Who can authenticate.
    Everyone,
}

impl Admits {
    pub(crate) fn check(self, caller: &Caller) -> Result<(), Refusal> {
        let for_whom = match (self, &caller.role) {
            (_, Role::Administrator)
            | (Self::Everyone, _)
            | (Self::Owners | Self::Users, Role::Tenant(_))
            | (Self::Users, Role::Submitter)
            | (Self::Agents, Role::Agent) => return Ok(()),
            (Self::Administrators, _) => "administrators",
            (Self::Owners, _) => "administrators and tenants",
            (Self::Users, _) => "users, and this is an agent's token",
            (Self::Agents, _) => "agents: get a token from `heddle user add NAME --agent`",
        };
        Err(Refusal::Denied(format!("{} may not do that: it is for {for_whom}", caller.name)))
    }
}

/// Store only its hash.
pub fn new_token(home: &Home) -> Result<Token, Refusal> {
    Ok(Token::new(random()?, &home.certificate))
}

pub(crate) fn random<const N: usize>() -> Result<[u8; N], Refusal> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| Refusal::Unavailable(format!("no random numbers: {error}")))?;
    Ok(bytes)
}

/// For users, tenants, groups and nodes. Such names go into access lists, queue paths and logs.
pub fn check_name(name: &str) -> Result<(), Refusal> {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "._-@".contains(c));
    if is_plain && (1..=MAX_NAME_BYTES).contains(&name.len()) && !name.starts_with(['-', '.']) {
        return Ok(());
    }
    let name = format!("{name:.MAX_NAME_BYTES$}");
    let advice = format!("use up to {MAX_NAME_BYTES} letters, digits, '.', '_', '-' and '@'");
    Err(Refusal::Invalid(format!("{name:?} cannot be a name: {advice}, and begin with neither '.' nor '-'")))
}

/// An account's name, or its number if it has none. This may wait for a directory service.
pub(crate) fn account_name(id: nix::unistd::Uid) -> String {
    nix::unistd::User::from_uid(id).ok().flatten().map_or(id.to_string(), |account| account.name)
}
