use std::sync::Arc;

use heddle_core::{Fault, Identity, Role};
use heddle_sdk::wire::Wire;
use heddle_sdk::{Description, SettingError};
use sha2::{Digest, Sha256};
use wasmtime::component::{Component, InstancePre};

use crate::bindings::roles::{app_order, manifest, preemption, protection, queue_order};
use crate::child::Overrun;
use crate::imports::Guest;
use crate::instance::Instance;
use crate::limits::{MEMORIES, TABLES};
use crate::shape::DEFINITIONS;
use crate::untrusted::keep_in;
use crate::{Limits, Loaded, Quota, Sandbox, direct};

/// The magic number, then a version whose last two bytes tell a module from a component.
const MAGIC: &[u8] = b"\0asm";
const MODULE: &[u8] = b"\0asm\x01\0\0\0";
pub const MAX_NAME_CHARS: usize = 64;
/// Wasmtime's messages quote names that the component chose.
const MAX_CAUSE_CHARS: usize = 400;
/// A Python policy is larger, and each build of one would leave 40 MiB.
const LARGEST_MAPPED_BYTES: usize = 4 << 20;

#[derive(Clone, Debug, thiserror::Error)]
pub enum LoadError {
    #[error("it is larger than the limit of {0} MiB")]
    TooLarge(usize),
    #[error("it is not WebAssembly")]
    NotWasm,
    #[error("it is a core Wasm module, not a component: build it with `heddle policy build`")]
    CoreModule,
    #[error("it is truncated or damaged: {0}")]
    Invalid(String),
    #[error("compiling it {0}")]
    Compiling(#[from] Overrun),
    #[error("it has more than {MEMORIES} memories or {TABLES} tables")]
    TooManyParts,
    #[error("it has more than {DEFINITIONS} functions, globals, imports, segments and table entries")]
    TooManyDefinitions,
    #[error("it starts a module or a component twice, or imports, exports or aliases one")]
    RepeatedCode,
    #[error("it is not a Heddle policy: it does not export heddle:policy/manifest@1")]
    NotAPolicy,
    #[error("it imports something that a policy is not given: {0}")]
    Imports(String),
    #[error("it exports none of the four roles")]
    NoRole,
    #[error("its name and version must each be 1 to {MAX_NAME_CHARS} letters, digits, '.', '+', '_' or '-'")]
    BadName,
    #[error("while starting it {0}")]
    StartUp(#[from] Fault),
    #[error("{policy}.{}: {}", error.setting, error.problem)]
    Setting { policy: String, error: SettingError },
    #[error("the sandbox could not start: {0}")]
    Engine(String),
}

impl LoadError {
    pub(crate) fn engine(error: wasmtime::Error) -> Self {
        Self::Engine(format!("{error:#}"))
    }

    pub(crate) fn invalid(cause: &str) -> Self {
        Self::Invalid(format!("{cause:.MAX_CAUSE_CHARS$}"))
    }
}

/// A policy's code, checked and ready to load with settings. Clones are cheap.
#[derive(Clone)]
pub struct Compiled {
    pub(crate) component: InstancePre<Guest>,
    /// Its core module, if that can be asked for keys directly.
    pub(crate) module: Option<wasmtime::InstancePre<Guest>>,
    pub(crate) takes_shortcuts: bool,
    pub(crate) limits: Limits,
    pub(crate) quota: Option<Quota>,
    pub(crate) identity: Arc<Identity>,
    description: Arc<Description>,
    roles: [bool; 4],
}

impl Sandbox {
    /// In this process, so only for bytes that its owner chose. See [`compile_untrusted`](Self::compile_untrusted).
    pub fn compile(&self, bytes: &[u8]) -> Result<Compiled, LoadError> {
        self.check_header(bytes)?;
        let invalid = |error: wasmtime::Error| LoadError::invalid(&error.root_cause().to_string());
        let code = direct::expose_module(bytes);
        // Wasmtime's cache takes milliseconds to decompress, so a copy that can be mapped lies in it too. Its hourly
        // tidying removes files that it does not know, which keeps these few.
        let copy = self.cache.as_ref().filter(|_| bytes.len() <= LARGEST_MAPPED_BYTES);
        let copy = copy.map(|folder| folder.join(format!("{:x}.cwasm", Sha256::digest(&code))));
        if let Some(component) = copy.as_deref().and_then(|file| self.kept(file)) {
            return self.examine(&component, bytes, None);
        }
        let component = Component::from_binary(self.linker.engine(), &code).map_err(invalid)?;
        copy.and_then(|file| keep_in(&file, &component.serialize().ok()?));
        self.examine(&component, bytes, None)
    }

    pub(crate) fn check_header(&self, bytes: &[u8]) -> Result<(), LoadError> {
        match bytes {
            _ if bytes.len() > self.limits.component_bytes => {
                Err(LoadError::TooLarge(self.limits.component_bytes >> 20))
            }
            _ if bytes.starts_with(MODULE) => Err(LoadError::CoreModule),
            _ if !bytes.starts_with(MAGIC) => Err(LoadError::NotWasm),
            _ => Ok(()),
        }
    }

    /// Checks a component's shape, and starts it once to ask who it is.
    pub(crate) fn examine(
        &self,
        component: &Component,
        bytes: &[u8],
        quota: Option<&Quota>,
    ) -> Result<Compiled, LoadError> {
        component.get_export_index(None, "heddle:policy/manifest@1.0.0").ok_or(LoadError::NotAPolicy)?;
        let parts = component.resources_required();
        if parts.is_some_and(|parts| parts.num_memories as usize > MEMORIES || parts.num_tables as usize > TABLES) {
            return Err(LoadError::TooManyParts);
        }
        let unknown = |error: wasmtime::Error| LoadError::Imports(format!("{:.MAX_CAUSE_CHARS$}", error.to_string()));
        let component = self.linker.instantiate_pre(component).map_err(unknown)?;
        manifest::GuestIndices::new(&component).map_err(|_| LoadError::NotAPolicy)?;
        let roles = [
            queue_order::GuestIndices::new(&component).is_ok(),
            app_order::GuestIndices::new(&component).is_ok(),
            protection::GuestIndices::new(&component).is_ok(),
            preemption::GuestIndices::new(&component).is_ok(),
        ];
        if !roles.contains(&true) {
            return Err(LoadError::NoRole);
        }

        let limits = quota.map_or(self.limits, |quota| quota.allowance().limits());
        let mut instance = Instance::new(&component, limits, quota.cloned());
        let (handle, manifest) = instance.start(&component)?;
        let description =
            Description::from_wire(instance.call(limits.for_start_up(), |store| manifest.call_describe(store))?);
        if !is_plain(&description.name) || !is_plain(&description.version) {
            return Err(LoadError::BadName);
        }
        let digest = Compiled::digest(bytes);
        let identity = Identity::new(&description.name, &description.version, &digest);
        let module = direct::exposed_module(&component, &handle, &mut instance.store, &digest);
        Ok(Compiled {
            component,
            module: module.filter(|_| self.takes_shortcuts),
            takes_shortcuts: self.takes_shortcuts,
            limits: self.limits,
            quota: None,
            identity: Arc::new(identity),
            description: Arc::new(description),
            roles,
        })
    }
}

fn is_plain(name: &str) -> bool {
    (1..=MAX_NAME_CHARS).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || ".+_-".contains(c))
}

impl Compiled {
    pub fn digest(bytes: &[u8]) -> String {
        format!("sha256:{:x}", Sha256::digest(bytes))
    }

    pub fn identity(&self) -> &Arc<Identity> {
        &self.identity
    }

    /// The policy's own words.
    pub fn description(&self) -> &Description {
        &self.description
    }

    pub fn fills(&self, role: Role) -> bool {
        self.roles[role as usize]
    }

    /// Starts the policy, which checks its settings.
    pub fn load(&self, settings: &[(String, String)]) -> Result<Loaded, LoadError> {
        Loaded::new(self.clone(), settings.to_vec())
    }
}
