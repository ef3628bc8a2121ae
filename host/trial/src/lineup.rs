//! The policies under test, and a scheduler that runs them.

use std::sync::Arc;

use heddle_config::Properties;
use heddle_core::{Assignment, Policy, Role, Scheduler};
use heddle_lab::{Catalog, CatalogError, PolicyChoice, Setup, SetupError};
use heddle_workload::{Trace, Workload};

use crate::watch::{Audited, Notes};

pub(crate) const MONITOR: &str = "yarn.resourcemanager.scheduler.monitor.enable";

/// Starts an instance with the settings that are addressed to it.
type Load = dyn Fn(&Properties) -> Result<Box<dyn Policy>, CatalogError> + Send + Sync;

/// A policy for a subtree. Every run starts its own instances.
#[derive(Clone)]
pub struct Entrant {
    queue: String,
    load: Arc<Load>,
}

impl Entrant {
    pub fn chosen(PolicyChoice { queue, source }: PolicyChoice, catalog: &Catalog) -> Self {
        let catalog = catalog.clone();
        Self::new(queue, move |all| catalog.load(&source, |name| all.with_prefix(&format!("{name}."))))
    }

    /// For the whole tree, from outside any catalog.
    pub fn made_by(make: impl Fn() -> Box<dyn Policy> + Send + Sync + 'static) -> Self {
        Self::new("root".into(), move |_| Ok(make()))
    }

    pub(crate) fn new(
        queue: String,
        load: impl Fn(&Properties) -> Result<Box<dyn Policy>, CatalogError> + Send + Sync + 'static,
    ) -> Self {
        Self { queue, load: Arc::new(load) }
    }

    fn assign(&self, properties: &Properties) -> Result<Assignment, CatalogError> {
        Ok(Assignment { queue: self.queue.clone(), policy: (self.load)(properties)? })
    }
}

#[derive(Clone)]
pub struct Lineup {
    pub catalog: Catalog,
    pub entrants: Vec<Entrant>,
    /// These beat a workload's own settings.
    pub set: Vec<(String, String)>,
}

impl Lineup {
    /// Preemption is on unless the workload says otherwise. `named` are the workload's own policies, which give way to
    /// the entrants. With `notes`, the entrants' answers are audited.
    pub(crate) fn scheduler(
        &self,
        workload: &Workload,
        origin: &str,
        named: &[PolicyChoice],
        notes: Option<&Notes>,
    ) -> Result<(Scheduler, Vec<String>), SetupError> {
        let cluster =
            Workload { settings: workload.settings.clone(), nodes: workload.nodes.clone(), ..Workload::default() };
        let suggested_settings = [(MONITOR.to_owned(), "true".to_owned())].into();
        let trace = Trace { workload: cluster, suggested_settings, ..Trace::default() };
        let setup = Setup { set: self.set.clone(), ..Setup::default() };
        let properties = Arc::new(setup.properties(&trace, origin)?);

        let audited = |(Assignment { queue, policy }, load): (Assignment, Arc<Load>)| {
            let Some(notes) = notes else { return Assignment { queue, policy } };
            let properties = properties.clone();
            Assignment { queue, policy: Box::new(Audited::new(policy, move || load(&properties).ok(), notes.clone())) }
        };
        let assignments = self.cast(named, &properties)?.into_iter().map(audited).collect();
        setup.scheduler_with(&trace, origin, &self.catalog, assignments)
    }

    fn cast(&self, named: &[PolicyChoice], all: &Properties) -> Result<Vec<(Assignment, Arc<Load>)>, CatalogError> {
        let start = |entrant: &Entrant| Ok((entrant.assign(all)?, entrant.load.clone()));
        let given = self.entrants.iter().map(start).collect::<Result<Vec<_>, CatalogError>>()?;
        let (mut cast, mut is_placed) = (Vec::new(), vec![false; given.len()]);
        for choice in named {
            let namesake = given.iter().position(|(it, _)| it.policy.identity().name == choice.source);
            if let Some(index) = namesake {
                is_placed[index] = true;
                cast.push(start(&Entrant { queue: choice.queue.clone(), ..self.entrants[index].clone() })?);
                continue;
            }
            let own = start(&Entrant::chosen(choice.clone(), &self.catalog))?;
            if !given.iter().any(|(rival, _)| competes(rival, &own.0)) {
                cast.push(own);
            }
        }
        cast.extend(given.into_iter().zip(is_placed).filter(|(_, is_placed)| !is_placed).map(|(given, _)| given));
        Ok(cast)
    }
}

/// Protections add up, so they never compete.
fn competes(one: &Assignment, other: &Assignment) -> bool {
    let both_fill = |role| role != Role::Protection && one.policy.fills(role) && other.policy.fills(role);
    one.queue == other.queue && Role::ALL.into_iter().any(both_fill)
}
