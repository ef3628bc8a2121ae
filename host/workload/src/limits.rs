//! What a reader refuses to go past. Each limit is well above real use.

/// After gunzip. Room for a busy ResourceManager's logs, of which little is kept.
pub const MAX_FILE_BYTES: u64 = 64 << 30;
/// YAML is parsed from memory, and far more slowly than JSON.
pub const MAX_YAML_BYTES: u64 = 64 << 20;
/// Keys and values that YAML aliases may expand to, in all.
pub const MAX_ALIAS_EXPANSION: usize = 10_000_000;
/// The same as `serde_json`'s own limit.
pub const MAX_NESTING: usize = 128;
/// Diagnostics and node lists reach some tens of KiB. This also bounds any one string in JSON.
pub const MAX_LINE_BYTES: usize = 16 << 20;
pub const MAX_NODES: u64 = 1_000_000;
/// Years of a large cluster's jobs, and some 10 GB of memory.
pub const MAX_APPS: usize = 20_000_000;
/// Hadoop counts containers in an `int`.
pub const MAX_COUNT: u32 = i32::MAX as u32;
/// Jobs and tasks that a SYNTH file or SLS's `job.count` may ask for: without it, a few bytes could fill the memory.
pub const MAX_GENERATED: u64 = 5_000_000;
/// A thousand years, in milliseconds.
pub const MAX_TIME: u64 = 1000 * 366 * 24 * 3600 * 1000;
