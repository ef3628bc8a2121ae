use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use wasmtime::component::{HasSelf, Linker};
use wasmtime::{Cache, CacheConfig, Config, Engine};

use crate::bindings::EveryRole;
use crate::imports::Guest;
use crate::{Limits, LoadError, child, packed};

/// How often running guests are checked against their deadline.
pub(crate) const EPOCH: Duration = Duration::from_millis(100);

/// A guest's stack lies on its caller's.
const GUEST_STACK_BYTES: usize = 512 << 10;
/// For a thread that calls policies: room for a protection that is asked during a plan, and for the host around both.
pub const STACK_BYTES: usize = 8 * GUEST_STACK_BYTES;

/// Shared by all policies of a process. Clones are cheap.
#[derive(Clone)]
pub struct Sandbox {
    pub(crate) linker: Arc<Linker<Guest>>,
    pub(crate) limits: Limits,
    /// What compiles untrusted bytes.
    pub(crate) program: Arc<Path>,
    pub(crate) cache: Option<Arc<Path>>,
    pub(crate) takes_shortcuts: bool,
}

pub(crate) fn config() -> Config {
    let mut config = Config::new();
    config.consume_fuel(true).epoch_interruption(true).max_wasm_stack(GUEST_STACK_BYTES);
    // The same answers on every processor.
    config.cranelift_nan_canonicalization(true).relaxed_simd_deterministic(true);
    config.wasm_backtrace_max_frames(None);
    // No policy needs them, and guard pages alone cannot bound them.
    config.wasm_memory64(false);
    config
}

fn generated_linker(engine: &Engine) -> Result<Linker<Guest>, LoadError> {
    let mut linker = Linker::new(engine);
    EveryRole::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest).map_err(LoadError::engine)?;
    Ok(linker)
}

impl Sandbox {
    /// Compiled code is kept in `cache`. It is run as it is found there, so nobody else may be able to write to it.
    pub fn new(limits: Limits, cache: Option<&Path>) -> Result<Self, LoadError> {
        let mut config = config();
        if let Some(folder) = cache {
            let mut settings = CacheConfig::new();
            settings.with_directory(folder);
            config.cache(Some(Cache::new(settings).map_err(LoadError::engine)?));
        }
        Ok(Self { cache: cache.map(Arc::from), ..Self::configured(limits, &config)? })
    }

    /// For a process that is [confined](child::Caps::confine), and so cannot open the files that share memory images.
    pub fn confined(limits: Limits) -> Result<Self, LoadError> {
        Self::configured(limits, config().memory_init_cow(false))
    }

    fn configured(limits: Limits, config: &Config) -> Result<Self, LoadError> {
        let engine = Engine::new(config).map_err(LoadError::engine)?;
        let mut linker = generated_linker(&engine)?;
        packed::add_to_linker(&mut linker).map_err(LoadError::engine)?;

        let ticking = engine.weak();
        thread::spawn(move || {
            while ticking.upgrade().map(|engine| engine.increment_epoch()).is_some() {
                thread::sleep(EPOCH);
            }
        });
        Ok(Self {
            linker: Arc::new(linker),
            limits,
            program: child::this_program().into(),
            cache: None,
            takes_shortcuts: true,
        })
    }

    /// Crosses the boundary only by wasmtime's generated bindings: the slow reference that the shortcuts must equal.
    pub fn without_shortcuts(self) -> Result<Self, LoadError> {
        Ok(Self { linker: Arc::new(generated_linker(self.linker.engine())?), takes_shortcuts: false, ..self })
    }

    /// For a program other than `heddle` itself, which has no subcommand to compile with.
    pub fn compiling_with(self, heddle: &Path) -> Self {
        Self { program: heddle.into(), ..self }
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
    }
}
