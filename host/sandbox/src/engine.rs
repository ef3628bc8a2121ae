use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use wasmtime::component::{HasSelf, Linker};
use wasmtime::{Cache, CacheConfig, Config, Engine};

use crate::bindings::EveryRole;
use crate::imports::Guest;
use crate::{Limits, LoadError};

/// How often running guests are checked against their deadline.
pub(crate) const EPOCH: Duration = Duration::from_millis(100);

/// Shared by all policies of a process. Clones are cheap.
#[derive(Clone)]
pub struct Sandbox {
    pub(crate) linker: Arc<Linker<Guest>>,
    pub(crate) limits: Limits,
}

impl Sandbox {
    /// Compiled code is kept in `cache`. It is run as it is found there, so nobody else may be able to write to it.
    pub fn new(limits: Limits, cache: Option<&Path>) -> Result<Self, LoadError> {
        let mut config = Config::new();
        config.consume_fuel(true).epoch_interruption(true);
        // The same answers on every processor.
        config.cranelift_nan_canonicalization(true).relaxed_simd_deterministic(true);
        config.wasm_backtrace_max_frames(None);
        if let Some(folder) = cache {
            let mut settings = CacheConfig::new();
            settings.with_directory(folder);
            config.cache(Some(Cache::new(settings).map_err(LoadError::engine)?));
        }
        let engine = Engine::new(&config).map_err(LoadError::engine)?;
        let mut linker = Linker::new(&engine);
        EveryRole::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest).map_err(LoadError::engine)?;

        let ticking = engine.weak();
        thread::spawn(move || {
            while ticking.upgrade().map(|engine| engine.increment_epoch()).is_some() {
                thread::sleep(EPOCH);
            }
        });
        Ok(Self { linker: Arc::new(linker), limits })
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
    }
}
