//! The host's gRPC interface, generated from `proto/`, and how to reach it.

mod connect;
mod json;
mod socket;
mod token;

pub use connect::{ConnectError, Connection, Target, default_home};
pub use json::to_json;
pub use socket::{ShortPath, socket_path};
pub use token::{MalformedToken, Token};

#[allow(clippy::large_enum_variant)]
pub mod v1 {
    tonic::include_proto!("heddle.v1");
}

/// Every `.proto` file with its comments, as a `FileDescriptorSet`.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

/// The name in the host's certificate, whatever address it is reached at.
pub const TLS_NAME: &str = "heddle";

/// Clients take answers up to this size: a list of 50,000 nodes is a few MiB.
pub const MAX_ANSWER_BYTES: usize = 256 << 20;
