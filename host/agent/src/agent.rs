use std::collections::BTreeMap;
use std::path::PathBuf;

use heddle_api::Target;

use crate::node::Node;
use crate::orphans::{self, Orphan};
use crate::site::Site;
use crate::{Error, session};

#[derive(Clone, Debug)]
pub struct Options {
    pub folder: PathBuf,
    pub target: Target,
    pub name: String,
    /// Such as "memory=64Gi,vcores=16". What it leaves out is detected.
    pub size: Option<String>,
    pub rack: String,
    pub label: String,
    /// These beat the host's.
    pub settings: BTreeMap<String, String>,
    /// The cgroup to work beneath, as a path in the hierarchy, in place of the one that the agent is started in.
    pub cgroup: Option<PathBuf>,
    pub allow_unenforced: bool,
    /// The arguments that make this program call [`supervise`](crate::supervise) on the path that follows them.
    pub supervisor: Vec<String>,
}

pub struct Agent {
    site: Site,
    orphans: Vec<Orphan>,
}

impl Agent {
    /// Locks the folder and makes the cgroup. It needs no runtime, and no host yet.
    pub fn open(options: Options) -> Result<Self, Error> {
        let mut site = Site::open(options)?;
        let orphans = orphans::find(&site)?;
        site.has_tasks = !orphans.is_empty();
        Ok(Self { site, orphans })
    }

    /// "cgroup v2" or "cgroup v1", or why limits are not enforced.
    pub fn enforcement(&self) -> Result<&'static str, &str> {
        self.site.enforcement()
    }

    pub fn size(&self) -> &str {
        &self.site.machine.size
    }

    /// Joins the host, and again after every break. It fails only if the host refuses it for good. Tasks go on after it.
    pub async fn run(self, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
        let mut node = Node::new(self.site, self.orphans).await;
        tokio::select! {
            refusal = session::stay_joined(&mut node) => Err(refusal),
            () = shutdown => Ok(()),
        }
    }
}
