//! The counterpart of the plug-in in a YARN ResourceManager: its socket, and the keys that install it.
//!
//! What comes over the socket goes to a host in [mirror mode](heddle_server::mirror).

mod settings;
mod setup;
mod socket;

pub use setup::{Roles, Setup};
pub use socket::{listen, socket_path};
