//! Tenants: who holds which subtree and on what terms, what they use, and who changed what.

mod audit;
mod limits;
mod live;
mod roll;

pub use audit::{AuditLog, audit};
pub use limits::Limits;
pub use live::{Live, after_entry};
pub use roll::{Change, Mode, Tenant, Tenants, check_config, decide, record};
