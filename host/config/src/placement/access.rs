use super::{Rejection, Submission};
use crate::Config;
use crate::reader::{Keys, split};

/// Users, a space, then groups. The default admits nobody.
#[derive(Clone, Debug, Default)]
pub(crate) struct AccessList {
    is_open: bool,
    /// Both are sorted.
    users: Vec<String>,
    groups: Vec<String>,
}

impl AccessList {
    pub fn parse(text: &str) -> Self {
        let (users, groups) = text.split_once(' ').unwrap_or((text, ""));
        let names = |list| {
            let mut names: Vec<String> = split(list, &[',', '\n']).map(Into::into).collect();
            names.sort_unstable();
            names
        };
        Self { is_open: users.trim() == "*" || groups.trim() == "*", users: names(users), groups: names(groups) }
    }

    /// Who may submit and who may administer. Unless told otherwise, root admits everybody.
    pub fn of_queue(keys: &Keys, is_root: bool) -> [Self; 2] {
        let unset = || Self { is_open: is_root, ..Self::default() };
        ["acl_submit_applications", "acl_administer_queue"]
            .map(|key| keys.get(key).map_or_else(unset, |list| Self::parse(list.text())))
    }

    pub fn admits(&self, submission: &Submission) -> bool {
        self.is_open || self.names(submission.user, submission.groups)
    }

    fn names(&self, user: &str, groups: &[String]) -> bool {
        let lists = |names: &[String], name: &str| names.binary_search_by(|listed| listed.as_str().cmp(name)).is_ok();
        lists(&self.users, user) || groups.iter().any(|group| lists(&self.groups, group))
    }
}

impl Config {
    /// Whether an `acl_administer_queue` on the queue or an ancestor lists the user, or one of the groups, by name.
    pub fn names_administrator(&self, queue: usize, user: &str, groups: &[String]) -> bool {
        self.lineage(queue).any(|queue| queue.access[1].names(user, groups))
    }

    /// A grant on the queue or on any ancestor is enough. `planned` holds those of queues still to be created under it.
    pub(super) fn check_access(
        &self,
        submission: &Submission,
        queue: usize,
        planned: &[(String, [AccessList; 2])],
    ) -> Result<(), Rejection> {
        let existing = self.lineage(queue).flat_map(|queue| &queue.access);
        let mut lists = existing.chain(planned.iter().flat_map(|(_, lists)| lists));
        if !self.admission.checks_access || lists.any(|list| list.admits(submission)) {
            return Ok(());
        }
        let path = planned.last().map_or(&self.queues[queue].path, |(path, _)| path);
        Err(Rejection::NoAccess { user: submission.user.into(), queue: path.clone() })
    }
}
