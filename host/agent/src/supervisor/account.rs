//! Who a task runs as.

use std::ffi::CString;
use std::io;
use std::path::PathBuf;

use nix::unistd::{Gid, Group, Uid, User, getegid, geteuid, getgrouplist, setgid, setgroups, setuid};

use crate::protocol::RunAs;

pub struct Account {
    pub name: String,
    pub home: Option<PathBuf>,
    pub user: Uid,
    pub group: Gid,
    /// None when there is no privilege to drop.
    groups: Option<Vec<Gid>>,
}

impl Account {
    /// The one account that this process can run tasks under, unless it is root.
    pub fn only() -> Option<Self> {
        let user = Some(geteuid()).filter(|user| !user.is_root())?;
        let (name, home) = match User::from_uid(user) {
            Ok(Some(found)) => (found.name, Some(found.dir)),
            _ => (user.to_string(), None),
        };
        Some(Self { name, home, user, group: getegid(), groups: None })
    }

    pub fn find(run_as: &RunAs) -> io::Result<Self> {
        let refuse = |cause| Err(io::Error::other(cause));
        match (run_as, Self::only()) {
            (RunAs::Account(name), Some(own)) if *name == own.name => Ok(own),
            (_, Some(own)) => refuse(format!("this node's agent is not root, so it runs only {}'s work", own.name)),
            (RunAs::Account(name), None) => {
                let Some(found) = User::from_name(name)? else {
                    return refuse(format!("this node has no account {name:?}"));
                };
                let groups = Some(getgrouplist(&CString::new(&*found.name)?, found.gid)?);
                Ok(Self { name: found.name, home: Some(found.dir), user: found.uid, group: found.gid, groups })
            }
            (&RunAs::Anonymous(id), None) => {
                let (user, group) = (Uid::from_raw(id), Gid::from_raw(id));
                let is_taken =
                    matches!(User::from_uid(user), Ok(Some(_))) || matches!(Group::from_gid(group), Ok(Some(_)));
                if is_taken || id == 0 || id == u32::MAX {
                    return refuse(format!("the id {id}, for a user without an account, is taken on this node"));
                }
                Ok(Self { name: id.to_string(), home: None, user, group, groups: Some(Vec::new()) })
            }
        }
    }

    /// For good.
    pub fn assume(&self) -> nix::Result<()> {
        let Some(groups) = &self.groups else { return Ok(()) };
        // In a user namespace root may be unable to set groups. A task that stays root gains nothing by that.
        setgroups(groups).or_else(|error| if self.user.is_root() { Ok(()) } else { Err(error) })?;
        setgid(self.group)?;
        setuid(self.user)
    }
}
