//! Which queues and apps a caller may see and change. What a tenant may not see is answered as if it did not exist.

use heddle_core::{Identity, Viewer};
use heddle_sdk::{AppId, QueueId};

use super::Caller;
use crate::Refusal;
use crate::engine::Engine;
use crate::ledger::{App, AppName, Container, ContainerKey, Ledger};

impl Caller {
    /// The path of a queue that was named by its path, or by a last part that is not ambiguous.
    pub fn queue(&self, engine: &Engine, typed: &str) -> Result<String, Refusal> {
        let (config, typed) = (engine.scheduler.config(), typed.trim());
        let named = |path: &&String| *path == typed || path.rsplit('.').next() == Some(typed);
        let found: Vec<_> = match config.find_queue(typed).map(|queue| &config.queues[queue].path) {
            Some(path) if self.sees(path) => vec![path],
            _ => {
                let paths = config.queues.iter().map(|queue| &queue.path).filter(named);
                paths.filter(|path| self.sees(path) && config.find_queue(path).is_some()).take(2).collect()
            }
        };
        match found[..] {
            [path] => Ok(path.clone()),
            [one, other] if one != other => {
                Err(Refusal::Invalid(format!("{typed} may be {one} or {other}: give its path")))
            }
            [path, ..] => Ok(path.clone()),
            [] => Err(Refusal::no_such("queue", format!("{typed:?} in {}", self.top()))),
        }
    }

    pub fn app<'a>(&self, ledger: &'a Ledger, id: AppId) -> Result<&'a App, Refusal> {
        ledger.app(id).filter(|app| self.sees(&app.queue)).ok_or_else(|| Refusal::no_such("app", AppName(id)))
    }

    pub fn container<'a>(&self, ledger: &'a Ledger, key: ContainerKey) -> Result<&'a Container, Refusal> {
        self.app(ledger, key.app)?.containers.get(&key.number).ok_or_else(|| Refusal::no_such("container", key))
    }

    /// For reading its output and running commands in it, which act with the rights of its account.
    pub fn own_app<'a>(&self, ledger: &'a Ledger, id: AppId) -> Result<&'a App, Refusal> {
        let app = self.app(ledger, id)?;
        // A name may be given again after its user is removed. What that user ran as is not.
        let is_theirs = app.submission.user == self.name && app.submission.run_as == self.run_as;
        if is_theirs || self.is_administrator() { Ok(app) } else { Err(not_theirs(id, app)) }
    }

    /// For killing, moving and resizing it. An access list that admits everybody makes nobody an administrator.
    pub fn managed_app<'a>(&self, engine: &'a Engine, id: AppId, groups: &[String]) -> Result<&'a App, Refusal> {
        let (app, config) = (self.app(&engine.ledger, id)?, engine.scheduler.config());
        let is_listed = |queue| config.names_administrator(queue, &self.name, groups);
        match self.subtree().is_some() || config.find_queue(&app.queue).is_some_and(is_listed) {
            true => Ok(app),
            false => self.own_app(&engine.ledger, id),
        }
    }

    /// Lends `explain` a viewer that names things as the API does, and sees only what this caller may.
    pub fn viewing<T>(&self, engine: &Engine, explain: impl FnOnce(&Viewer) -> T) -> Result<T, Refusal> {
        let find = |top| engine.scheduler.config().find_queue(top).ok_or_else(|| Refusal::no_such("queue", top));
        Ok(explain(&Viewer {
            within: self.subtree().map(find).transpose()?.map(|top| QueueId(top as u32)),
            may_read: &|policy: &Identity| {
                self.subtree().is_none() || engine.ledger.policies.is_owned_by(policy.revision, &self.name)
            },
            app_name: &|app| AppName(app).to_string(),
            node_name: &|node| engine.ids.node_name(node).to_string(),
        }))
    }
}

fn not_theirs(id: AppId, app: &App) -> Refusal {
    Refusal::Denied(format!("{} belongs to {}", AppName(id), app.submission.user))
}
