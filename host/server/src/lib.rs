//! The live host: the core behind a journal and a gRPC API.
//!
//! A call is authenticated ([`access`]) and becomes an [`Input`] (`rpc`). On the one scheduling thread ([`host`]), the
//! [`engine`] turns it into [`Decision`]s, which change the [`ledger`]. Both go to the [`journal`] as an [`Entry`], and
//! only once that is on disk does the caller get an answer, or a node an order.

pub mod access;
pub mod engine;
mod entry;
pub mod home;
pub mod host;
pub mod insight;
pub mod journal;
pub mod ledger;
mod lock;
pub mod mirror;
mod orders;
pub mod policies;
mod refusal;
pub mod replay;
mod rpc;
mod server;
pub mod settings;
mod show;
pub mod tenants;

pub use entry::{Decision, Entry, Input, ResizeWish, Settings};
pub use host::Host;
pub use refusal::Refusal;
pub use rpc::rules;
pub use server::{Options, Server, ServerError, Shared};
