//! A real host, real agents and real processes, driven through the binary and the API.

mod durability;
#[path = "../cli/guest.rs"]
mod guest;
mod insight;
mod nodes;
mod running;
mod security;
mod support;
mod swapping;
mod tenants;
mod yarn;
