//! Starts instances of the policies, on any thread.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use heddle_config::Properties;
use heddle_core::{Planner, Policy, Source};
use heddle_sandbox::{Compiled, LoadError, Quota};

use super::meter::{Measured, Meter};
use super::store::{Code, Store};
use super::{Reading, Revision, RevisionName};
use crate::Settings;
use crate::ledger::Ledger;
use crate::lock::lock;

/// All that it takes to start a revision.
pub struct Recipe {
    name: String,
    code: Arc<Code>,
    settings: Settings,
    tenant: Option<(String, Quota)>,
    pub meter: Arc<Meter>,
}

/// The registry's revisions, where other threads can reach them.
pub struct Shelf {
    pub store: Store,
    recipes: Mutex<BTreeMap<u64, Arc<Recipe>>>,
    built_in: Mutex<BTreeMap<String, Arc<Meter>>>,
}

impl Shelf {
    pub fn new(store: Store) -> Self {
        Self { store, recipes: Mutex::default(), built_in: Mutex::default() }
    }

    /// Follows the registry. Returns the recipes of the revisions that have been removed.
    pub fn restock(&self, ledger: &Ledger) -> Vec<Arc<Recipe>> {
        let recipe = |revision: &Revision| Recipe {
            name: revision.author.name.clone(),
            code: self.store.hold(&revision.author.digest),
            settings: revision.settings.clone(),
            tenant: revision
                .owner
                .as_ref()
                .and_then(|name| Some((name.clone(), ledger.tenants.get(name)?.quota().clone()))),
            meter: Arc::default(),
        };
        let mut recipes = lock(&self.recipes);
        for revision in ledger.policies.all() {
            recipes.entry(revision.number()).or_insert_with(|| Arc::new(recipe(revision)));
        }
        recipes.extract_if(.., |number, _| ledger.policies.get(*number).is_none()).map(|(_, recipe)| recipe).collect()
    }

    pub fn recipe(&self, number: u64) -> Option<Arc<Recipe>> {
        lock(&self.recipes).get(&number).cloned()
    }

    pub fn readings(&self) -> Vec<Reading> {
        let mut readings: Vec<_> = lock(&self.built_in).iter().flat_map(|(name, it)| it.readings(name, None)).collect();
        readings.extend(lock(&self.recipes).iter().flat_map(|(number, it)| it.meter.readings(&it.name, Some(*number))));
        readings
    }
}

/// Clones draw on the same tanks of tenants' fuel.
#[derive(Clone)]
pub struct Loader {
    shelf: Arc<Shelf>,
    properties: Arc<Properties>,
    tanks: Arc<Mutex<HashMap<String, Quota>>>,
}

impl Loader {
    pub fn new(shelf: Arc<Shelf>, properties: Properties) -> Self {
        Self { shelf, properties: Arc::new(properties), tanks: Arc::default() }
    }

    /// With tanks of its own, so that what it starts cannot leave the live policies short.
    pub fn apart(&self) -> Self {
        Self { tanks: Arc::default(), ..self.clone() }
    }

    pub fn forget_former_tenants(&self, ledger: &Ledger) {
        lock(&self.tanks).retain(|name, _| ledger.tenants.get(name).is_some());
    }

    /// The config's `POLICY.SETTING` keys.
    pub fn configured(&self, policy: &str) -> Settings {
        self.properties.with_prefix(&format!("{policy}."))
    }

    pub fn planner(&self) -> Planner {
        let loader = self.clone();
        Planner::new(Box::new(move |source| match source {
            Source::BuiltIn { name, settings } => loader.built_in(name, settings),
            Source::Revision(number) => loader.revision(*number),
            Source::Assigned(_) => Err("a host has only revisions".into()),
        }))
    }

    pub fn built_in(&self, name: &str, own: &[(String, String)]) -> Result<Box<dyn Policy>, String> {
        let compiled = self.shelf.store.catalog.compile(name).map_err(|error| error.to_string())?;
        let meter = lock(&self.shelf.built_in).entry(name.into()).or_default().clone();
        start(&compiled, &[self.configured(name), own.to_vec()].concat(), None, meter)
            .map_err(|error| error.to_string())
    }

    pub fn revision(&self, number: u64) -> Result<Box<dyn Policy>, String> {
        let recipe = self.shelf.recipe(number).ok_or_else(|| format!("{} has been removed", RevisionName(number)))?;
        let tank = |(name, quota): &(String, Quota)| {
            lock(&self.tanks).entry(name.clone()).or_insert_with(|| quota.fork()).clone()
        };
        let quota = recipe.tenant.as_ref().map(tank);
        let compiled = self.shelf.store.compile_saved(&recipe.code, quota.as_ref())?;
        start(&compiled, &recipe.settings, quota.as_ref(), recipe.meter.clone()).map_err(|error| error.to_string())
    }
}

pub fn start(
    compiled: &Compiled,
    settings: &[(String, String)],
    quota: Option<&Quota>,
    meter: Arc<Meter>,
) -> Result<Box<dyn Policy>, LoadError> {
    Ok(match quota {
        Some(quota) => {
            Box::new(Measured { policy: compiled.load_within(quota, settings)?, fuel: |it| it.last_call().fuel, meter })
        }
        None => Box::new(Measured { policy: compiled.load(settings)?, fuel: |it| it.last_call().fuel, meter }),
    })
}
