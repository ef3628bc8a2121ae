//! Bounds on input. Each is far above real use, and keeps a mistaken or hostile file from exhausting the host.

/// Bytes in one file together with what it includes. A tree of 10,000 queues with ten keys each takes about 15 MiB.
pub const FILE_BYTES: usize = 64 << 20;
/// Bytes that one file's XML entities, or one config's `${variables}`, may add.
pub const EXPANSION_BYTES: usize = 64 << 20;
/// Substitutions in one value. This is Hadoop's own limit.
pub const SUBSTITUTIONS: usize = 20;
/// Levels of XInclude. It also ends a file that includes itself.
pub const INCLUDE_DEPTH: usize = 16;
/// Files included by one file, directly or not.
pub const INCLUDES: usize = 10_000;
/// Levels of queues below root.
pub const QUEUE_DEPTH: usize = 64;
/// Queues at one time, whether configured or created.
pub const QUEUES: usize = 100_000;
/// Node labels that capacities are configured for. The tree is divided once for each.
pub const LABELS: usize = 1_000;
