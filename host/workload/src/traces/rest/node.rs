use serde::Deserialize;

use crate::size::{GPU, Size};
use crate::traces::collector::Collector;
use crate::traces::json::{Known, Name};
use crate::{DEFAULT_RACK, Fault, NodeGroup};

/// A NodeManager's default, for answers from before vcores were shown.
const VCORES: u64 = 8;
const OUT_OF_SERVICE: [&str; 6] = ["UNHEALTHY", "DECOMMISSIONING", "DECOMMISSIONED", "LOST", "REBOOTED", "SHUTDOWN"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record {
    id: Name,
    rack: Name,
    state: Name,
    node_labels: Vec<String>,
    #[serde(rename = "usedMemoryMB")]
    used_memory: Known,
    #[serde(rename = "availMemoryMB")]
    available_memory: Option<i64>,
    used_virtual_cores: Known,
    /// Negative where vcores are not counted, and more are used than exist.
    available_virtual_cores: Option<i64>,
    used_resource: Option<Resource>,
    available_resource: Option<Resource>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Resource {
    resource_informations: Amounts,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Amounts {
    resource_information: Vec<Amount>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Amount {
    name: String,
    value: Known,
}

pub fn add(node: Record, found: &mut Collector) -> Result<(), Fault> {
    let size = node.size();
    if node.state.get().is_some_and(|state| OUT_OF_SERVICE.contains(&state)) {
        found.skip("a node out of service");
    } else if size.memory_mib == 0 {
        found.skip("a node with no memory");
    } else if !node.id.get().is_some_and(|id| found.skip_if_repeated(id)) {
        let label = node.node_labels.into_iter().find(|label| !label.is_empty());
        if label.is_some() {
            found.note("Node labels are taken to be exclusive.");
        }
        let rack = node.rack.get().unwrap_or(DEFAULT_RACK).into();
        found.add_nodes(NodeGroup { rack, label, ..NodeGroup::new(1, size.amounts()) })?;
    }
    Ok(())
}

impl Record {
    fn size(&self) -> Size {
        let halves = self.used_resource.iter().chain(&self.available_resource);
        let amounts = halves.flat_map(|half| &half.resource_informations.resource_information);
        Size {
            memory_mib: self
                .used_memory
                .0
                .zip(self.available_memory)
                .map_or(0, |(used, free)| used.saturating_add_signed(free)),
            vcores: self
                .available_virtual_cores
                .map_or(VCORES, |free| self.used_virtual_cores.or(0).saturating_add_signed(free)),
            gpus: amounts
                .filter(|amount| amount.name == GPU)
                .map(|amount| amount.value.or(0))
                .fold(0, u64::saturating_add),
        }
    }
}
