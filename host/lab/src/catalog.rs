//! Finds policies by name or path, and compiles each once.

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;
use std::str::FromStr;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use heddle_capacity::{Capacity, Fair, Fifo, PriorityUtilization, Utilization};
use heddle_core::{Native, Policy};
use heddle_sandbox::{Compiled, Limits, LoadError, STACK_BYTES, Sandbox};
use heddle_sdk::SettingError;

use crate::files;

macro_rules! shipped {
    ($($name:literal)*) => {
        &[$(($name, include_bytes!(concat!("../../../policies/built/", $name, ".wasm")))),*]
    };
}

const SHIPPED: &[(&str, &[u8])] = shipped! {
    "utilization" "priority-utilization" "fifo" "fair" "capacity"
    "least-waste" "minimum-runtime" "by-tag" "fair-share" "drf" "aging" "deadline"
};

/// `[QUEUE=]NAME` or `[QUEUE=]FILE.wasm`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PolicyChoice {
    pub queue: String,
    pub source: String,
}

impl FromStr for PolicyChoice {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let scoped = text.split_once('=').filter(|_| !files::is_file(text));
        let (queue, source) = scoped.unwrap_or(("root", text));
        Ok(Self { queue: queue.trim().into(), source: source.trim().into() })
    }
}

#[derive(Debug, thiserror::Error)]
pub enum CatalogError {
    #[error("there is no policy named {0:?}: give a .wasm file, or one of {names}", names = Catalog::names().collect::<Vec<_>>().join(", "))]
    Unknown(String),
    #[error("{0}: {1}")]
    Unreadable(String, std::io::Error),
    #[error("{0}: {1}")]
    Refused(String, LoadError),
}

/// Clones share their compiled code.
#[derive(Clone)]
pub struct Catalog {
    sandbox: Sandbox,
    native: bool,
    compiled: Arc<Mutex<HashMap<String, Slot>>>,
}

/// Each has its own lock, so that compiling one policy holds up nobody who wants another.
type Slot = Arc<Mutex<Option<Compiled>>>;

impl Catalog {
    pub fn new(sandbox: Sandbox) -> Self {
        Self { sandbox, native: false, compiled: Arc::default() }
    }

    /// Runs the Capacity Scheduler's policies outside the sandbox, to measure what it costs.
    pub fn native(self) -> Self {
        Self { native: true, ..self }
    }

    /// Of the policies that the binary embeds.
    pub fn names() -> impl Iterator<Item = &'static str> {
        SHIPPED.iter().map(|(name, _)| *name)
    }

    /// The bytes of one of those.
    pub fn shipped(name: &str) -> Option<&'static [u8]> {
        SHIPPED.iter().find(|(known, _)| *known == name).map(|(_, bytes)| *bytes)
    }

    pub fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    /// Gets the orderings that nearly every config names ready on another thread, while the caller reads its input.
    pub fn prepare_orderings(&self) {
        let catalog = self.clone();
        // The reverse of the order in which a scheduler asks, so that the two threads share the work.
        let prepare = move || ["fair", "fifo", "utilization"].map(|name| drop(catalog.compile(name)));
        if !self.native {
            // If it does not start, each is compiled when it is wanted.
            _ = thread::Builder::new().stack_size(STACK_BYTES).spawn(prepare);
        }
    }

    /// `source` is a shipped policy's name, or else a path.
    pub fn compile(&self, source: &str) -> Result<Compiled, CatalogError> {
        let slot =
            self.compiled.lock().unwrap_or_else(PoisonError::into_inner).entry(source.into()).or_default().clone();
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        let compiled = match (slot.take(), Self::shipped(source)) {
            (Some(compiled), _) => Ok(compiled),
            (None, Some(bytes)) => self.sandbox.compile(bytes),
            (None, None) => self.sandbox.compile(&Self::read(source, self.sandbox.limits())?),
        };
        Ok(slot.insert(compiled.map_err(|error| CatalogError::Refused(source.into(), error))?).clone())
    }

    /// `settings` gives the settings of the policy with a given name.
    pub fn load(
        &self,
        source: &str,
        settings: impl FnOnce(&str) -> Vec<(String, String)>,
    ) -> Result<Box<dyn Policy>, CatalogError> {
        let refused = |error| CatalogError::Refused(source.into(), error);
        if let Some((load, bytes)) = native_loader(source).zip(Self::shipped(source)).filter(|_| self.native) {
            let wrong_setting = |error| refused(LoadError::Setting { policy: source.into(), error });
            return load(&settings(source), &Compiled::digest(bytes)).map_err(wrong_setting);
        }
        let compiled = self.compile(source)?;
        Ok(Box::new(compiled.load(&settings(&compiled.identity().name)).map_err(refused)?))
    }

    /// The bytes of a policy that is not shipped.
    pub fn read(source: &str, limits: &Limits) -> Result<Vec<u8>, CatalogError> {
        if !source.contains(['/', '.']) && !files::is_file(source) {
            return Err(CatalogError::Unknown(source.into()));
        }
        // One byte past the limit is enough for the sandbox to refuse it.
        let (mut bytes, most) = (Vec::new(), limits.component_bytes as u64 + 1);
        match files::open(Path::new(source)).and_then(|file| file.take(most).read_to_end(&mut bytes)) {
            Ok(_) => Ok(bytes),
            Err(error) => Err(CatalogError::Unreadable(source.into(), error)),
        }
    }
}

type NativeLoader = fn(&[(String, String)], &str) -> Result<Box<dyn Policy>, SettingError>;

fn native_loader(name: &str) -> Option<NativeLoader> {
    fn load<P: heddle_sdk::Policy + 'static>(
        settings: &[(String, String)],
        digest: &str,
    ) -> Result<Box<dyn Policy>, SettingError> {
        Ok(Box::new(Native::<P>::load(settings, digest)?))
    }
    Some(match name {
        "utilization" => load::<Utilization>,
        "priority-utilization" => load::<PriorityUtilization>,
        "fifo" => load::<Fifo>,
        "fair" => load::<Fair>,
        "capacity" => load::<Capacity>,
        _ => return None,
    })
}
