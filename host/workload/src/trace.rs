use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::recognise::{OWN_FORMAT, recognise};
use crate::{Error, Fault, NodeGroup, Settings, Workload, input};

/// A workload, and what its reader has to say of the file.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub workload: Workload,
    /// The format's name, for people.
    pub format: &'static str,
    /// Rows left out: the reason, and how many.
    pub skipped: Vec<(String, u64)>,
    /// What the reader assumed, a sentence each, for the summary.
    pub notes: Vec<String>,
    /// What the trace needs in place of Hadoop's defaults. Any setting of the user's beats these.
    pub suggested_settings: Settings,
    /// The cluster that the trace says it ran on, for a user who gives none.
    pub suggested_nodes: Vec<NodeGroup>,
}

impl Trace {
    pub fn is_own_format(&self) -> bool {
        self.format == OWN_FORMAT
    }

    /// Runs these jobs on the nodes of another file, such as a topology, with the settings that those nodes need.
    pub fn use_nodes_of(&mut self, cluster: Self) -> Result<(), Fault> {
        let Self { workload, suggested_settings, suggested_nodes, skipped, notes, .. } = cluster;
        self.workload.nodes = if workload.nodes.is_empty() { suggested_nodes } else { workload.nodes };
        if self.workload.nodes.is_empty() {
            return Err(Fault::new("the file lists no nodes"));
        }
        for (key, value) in workload.settings {
            self.workload.settings.entry(key).or_insert(value);
        }
        if workload.apps.is_empty() {
            self.suggested_settings.extend(suggested_settings);
            self.skipped.extend(skipped);
            self.notes.extend(notes);
        }
        self.workload.check()
    }

    /// The workload with the suggestions filled in wherever it has nothing of its own, so that it runs alone.
    pub fn into_standalone(self) -> Workload {
        let Self { mut workload, mut suggested_settings, suggested_nodes, .. } = self;
        suggested_settings.extend(workload.settings);
        workload.settings = suggested_settings;
        if workload.nodes.is_empty() {
            workload.nodes = suggested_nodes;
        }
        workload
    }
}

/// Reads a workload or a trace, plain or gzipped. Recognises the format by content.
pub fn read(path: &Path) -> Result<Trace, Error> {
    read_from(File::open(path).map_err(|cause| Error::Unreadable { path: path.into(), cause })?, path)
}

/// As [`read`], from any stream. `path` names it in messages.
pub fn read_from(source: impl Read, path: &Path) -> Result<Trace, Error> {
    let (head, input) = input::open(source).map_err(|cause| Error::Unreadable { path: path.into(), cause })?;
    let trace = recognise(&String::from_utf8_lossy(&head), path).and_then(|format| {
        let trace = (format.read)(input)?;
        trace.workload.check()?;
        Ok(Trace { format: format.name, ..trace })
    });
    trace.map_err(|fault| fault.in_file(path))
}
