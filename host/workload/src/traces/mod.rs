//! Readers of other systems' traces. `docs/traces.md` says what each assumes.

mod collector;
mod size;
pub(crate) mod swf;
