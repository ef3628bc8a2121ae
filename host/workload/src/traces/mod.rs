//! Readers of other systems' traces. `docs/traces.md` says what each assumes.

pub(crate) mod alibaba;
mod collector;
mod json;
pub(crate) mod rest;
pub(crate) mod rm_log;
pub(crate) mod rumen;
pub(crate) mod sacct;
pub(crate) mod sls;
pub(crate) mod swf;
pub(crate) mod synth;
mod table;
mod usage;
