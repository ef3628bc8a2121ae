//! From files and flags to a scheduler with its nodes and policies.

use std::iter::repeat_n;
use std::path::PathBuf;

use heddle_config::{Config, Properties, Refusal};
use heddle_core::{Assignment, BuiltIns, NodeError, NodeSpec, Scheduler};
use heddle_resource::ResourceError;
use heddle_workload::{NodeGroup, Trace};

use crate::{Catalog, CatalogError, PolicyChoice, files};

const SET: &str = "--set";

/// What the user gives besides the workload.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    pub conf: Vec<PathBuf>,
    /// These beat the workload's settings, which beat `conf`.
    pub set: Vec<(String, String)>,
    /// In place of the workload's.
    pub nodes: Vec<NodeGroup>,
    pub policies: Vec<PolicyChoice>,
}

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error(transparent)]
    Config(#[from] Refusal),
    #[error(transparent)]
    Catalog(#[from] CatalogError),
    #[error(transparent)]
    Policies(#[from] heddle_core::SetupError),
    #[error("{place}: {cause}")]
    NodeSize { place: String, cause: ResourceError },
    #[error(transparent)]
    Nodes(#[from] NodeError),
}

impl Setup {
    /// `origin` names the trace in messages.
    pub fn properties(&self, trace: &Trace, origin: &str) -> Result<Properties, Refusal> {
        let (mut properties, mut faults) = (files::properties(), Vec::new());
        trace.suggested_settings.iter().for_each(|(key, value)| properties.set(key, value, origin));
        for path in &self.conf {
            faults.extend(files::load(&mut properties, path).err().into_iter().flat_map(|refusal| refusal.0));
        }
        trace.workload.settings.iter().for_each(|(key, value)| properties.set(key, value, origin));
        self.set.iter().for_each(|(key, value)| properties.set(key, value, SET));
        if faults.is_empty() { Ok(properties) } else { Err(Refusal(faults)) }
    }

    /// The scheduler, and warnings about what it was given.
    pub fn scheduler(
        &self,
        trace: &Trace,
        origin: &str,
        catalog: &Catalog,
    ) -> Result<(Scheduler, Vec<String>), SetupError> {
        self.scheduler_with(trace, origin, catalog, Vec::new())
    }

    /// The same, with further policies that are loaded already.
    pub fn scheduler_with(
        &self,
        trace: &Trace,
        origin: &str,
        catalog: &Catalog,
        loaded: Vec<Assignment>,
    ) -> Result<(Scheduler, Vec<String>), SetupError> {
        let properties = self.properties(trace, origin)?;
        let config = Config::new(&properties)?;
        let mut warnings: Vec<_> = config.warnings.iter().map(ToString::to_string).collect();
        let settings_of = |name: &str| properties.with_prefix(&format!("{name}."));
        let assign = |choice: &PolicyChoice| {
            Ok(Assignment { queue: choice.queue.clone(), policy: catalog.load(&choice.source, settings_of)? })
        };
        let assignments =
            self.policies.iter().map(assign).chain(loaded.into_iter().map(Ok)).collect::<Result<_, CatalogError>>()?;

        let mut scheduler = Scheduler::new(config, built_ins(catalog.clone(), &properties), assignments)?;
        self.add_nodes(&mut scheduler, trace, origin)?;
        let is_claimed =
            |key: &str| scheduler.policies().any(|policy| key.starts_with(&format!("{}.", policy.identity().name)));
        let unclaimed = properties.unclaimed(SET).into_iter().filter(|key| !is_claimed(key));
        warnings.extend(unclaimed.map(|key| {
            format!("{SET} {key:?} has no effect: it is no key of Hadoop's, and no setting of a policy in use")
        }));
        Ok((scheduler, warnings))
    }

    fn add_nodes(&self, scheduler: &mut Scheduler, trace: &Trace, origin: &str) -> Result<(), SetupError> {
        let choices = [&self.nodes, &trace.workload.nodes, &trace.suggested_nodes];
        let groups = choices.into_iter().find(|groups| !groups.is_empty()).map_or(&[][..], Vec::as_slice);
        let mut specs = Vec::new();
        for (index, group) in groups.iter().enumerate() {
            let place = || {
                if self.nodes.is_empty() {
                    format!("{origin}: nodes[{index}]")
                } else {
                    "the size of the nodes given".into()
                }
            };
            let size = scheduler.config().resource_types.resolve(&group.resources);
            let size = size.map_err(|cause| SetupError::NodeSize { place: place(), cause })?;
            let spec = NodeSpec { size, rack: &group.rack, label: group.label.as_deref(), exclusive: group.exclusive };
            specs.push(repeat_n(spec, group.count as usize));
        }
        Ok(scheduler.add_nodes(specs.into_iter().flatten())?)
    }
}

/// The config's own policies take `POLICY.SETTING` keys too; what a queue says for itself comes last.
fn built_ins(catalog: Catalog, properties: &Properties) -> BuiltIns {
    let properties = properties.clone();
    Box::new(move |name, own| {
        let settings = |name: &str| [properties.with_prefix(&format!("{name}.")), own.to_vec()].concat();
        catalog.load(name, settings).map_err(|error| error.to_string())
    })
}
