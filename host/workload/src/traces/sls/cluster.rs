//! The nodes that Hadoop's Scheduler Load Simulator would start for a trace.

use indexmap::{IndexMap, IndexSet};

use crate::limits::MAX_NODES;
use crate::size::Size;
use crate::{DEFAULT_RACK, Fault, NodeGroup};

/// SLS's default node.
pub const NODE: Size = Size::new(10240, 10);

pub fn rack_path(name: &str) -> String {
    format!("/{}", name.trim_start_matches('/'))
}

/// `count` nodes dealt over `racks` racks, each large enough for `largest`.
pub fn generated(count: u64, racks: u64, largest: Size) -> Result<Vec<NodeGroup>, Fault> {
    if count > MAX_NODES {
        return Err(Fault::new(format_args!("{count} nodes are more than the limit of {MAX_NODES}")));
    }
    let racks = racks.max(1).min(count);
    Ok((0..racks).map(|rack| group(format!("/rack{rack}"), (count - rack).div_ceil(racks), largest)).collect())
}

fn group(rack: String, count: u64, largest: Size) -> NodeGroup {
    let size = NODE.each_max(Size { memory_mib: largest.granted_memory(), ..largest });
    NodeGroup { rack, ..NodeGroup::new(count as u32, size.amounts()) }
}

/// The hosts that a trace's tasks ran on, each as `/rack/host`.
#[derive(Default)]
pub struct Hosts(IndexSet<String>);

impl Hosts {
    pub const IGNORED: &str = "The hosts that tasks ran on are not kept as preferences.";

    pub fn see(&mut self, host: Option<&str>) {
        if let Some(host) = host.filter(|&host| !self.0.contains(host) && (self.0.len() as u64) < MAX_NODES) {
            self.0.insert(host.into());
        }
    }

    pub fn nodes(&self, largest: Size) -> Vec<NodeGroup> {
        let mut racks = IndexMap::<_, u64>::new();
        for host in &self.0 {
            let rack = host.rsplit_once('/').map(|(rack, _)| rack).filter(|rack| !rack.is_empty());
            *racks.entry(rack.unwrap_or(DEFAULT_RACK)).or_default() += 1;
        }
        racks.into_iter().map(|(rack, count)| group(rack_path(rack), count, largest)).collect()
    }
}
