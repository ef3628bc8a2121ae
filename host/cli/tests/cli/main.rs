//! End-to-end tests of the `heddle` binary. They share one test binary, since each would link wasmtime.

mod authoring;
mod compare;
mod explain;
mod fuzz;
mod guest;
mod hadoop;
mod judging;
mod library;
mod plans;
mod properties;
mod resizes;
mod sandbox;
mod simulate;
mod support;
mod traces;
mod upkeep;
