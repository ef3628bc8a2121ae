//! Runs policies as WebAssembly components: compiles them, limits them, and turns whatever goes wrong into a fault.

pub mod child;
mod compiled;
mod direct;
mod engine;
mod imports;
mod instance;
mod limits;
mod loaded;
mod metered;
mod packed;
mod quota;
mod shape;
mod untrusted;
mod wiring;

pub use compiled::{Compiled, LoadError, MAX_NAME_CHARS};
pub use engine::{STACK_BYTES, Sandbox};
pub use limits::Limits;
pub use loaded::{Loaded, Usage};
pub use metered::Metered;
pub use quota::{Allowance, Quota, Used};
pub use untrusted::{COMPILE_COMMAND, compile_for_parent};

mod bindings {
    wasmtime::component::bindgen!({ path: "../../wit", world: "every-role", imports: { default: trappable } });

    pub use exports::heddle::policy as roles;
    pub use heddle::policy::types as wit;

    heddle_sdk::wire_types!(wit);
}
