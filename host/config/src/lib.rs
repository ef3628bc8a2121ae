//! Hadoop's configuration files, read into checked and typed settings.

mod model;

pub use model::*;
