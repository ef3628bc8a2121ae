//! The flags that describe a cluster, which several commands share.

use std::fs::DirBuilder;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use heddle_lab::{Catalog, PolicyChoice, Setup};
use heddle_resource::Amounts;
use heddle_sandbox::{Limits, Sandbox};
use heddle_workload::NodeGroup;

#[derive(Args, Clone, Debug)]
pub struct ClusterFlags {
    /// A Hadoop config file or conf folder; later ones win
    #[arg(long, value_name = "PATH")]
    pub conf: Vec<PathBuf>,
    /// A Hadoop key or a POLICY.SETTING; beats the workload's settings, which beat --conf
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    pub set: Vec<(String, String)>,
    /// How many nodes, in place of the workload's
    #[arg(long, value_name = "N", requires = "node_size", value_parser = clap::value_parser!(u32).range(1..=heddle_core::MAX_NODES as i64))]
    pub nodes: Option<u32>,
    /// Each node's resources, such as memory=64Gi,vcores=16
    #[arg(long, value_name = "RESOURCES", requires = "nodes")]
    pub node_size: Option<Amounts>,
}

impl ClusterFlags {
    pub fn setup(&self, policies: Vec<PolicyChoice>) -> Setup {
        let nodes = self.nodes.zip(self.node_size.clone()).map(|(count, size)| NodeGroup::new(count, size));
        Setup { conf: self.conf.clone(), set: self.set.clone(), nodes: nodes.into_iter().collect(), policies }
    }
}

pub fn key_and_value(text: &str) -> Result<(String, String), String> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.trim().is_empty()).ok_or("expected KEY=VALUE")?;
    Ok((key.trim().into(), value.into()))
}

/// Compiled code is cached in the user's cache folder, if there is one that only they can write to.
pub fn catalog() -> Result<Catalog> {
    if heddle_lab::files::is_sealed() {
        return Ok(Catalog::new(Sandbox::confined(Limits::default())?));
    }
    let cache = dirs::cache_dir().map(|cache| cache.join("heddle/compiled")).filter(|folder| make_private(folder));
    Ok(Catalog::new(Sandbox::new(Limits::default(), cache.as_deref())?))
}

#[cfg(unix)]
fn make_private(folder: &Path) -> bool {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};
    let is_ours =
        |found: std::fs::Metadata| found.mode() & 0o077 == 0 && found.uid() == rustix::process::geteuid().as_raw();
    DirBuilder::new().recursive(true).mode(0o700).create(folder).is_ok() && folder.metadata().is_ok_and(is_ours)
}

#[cfg(not(unix))]
fn make_private(folder: &Path) -> bool {
    DirBuilder::new().recursive(true).create(folder).is_ok()
}
