//! The steps of a round, in the order in which [`Capacity`](crate::Capacity) takes them. Each adds victims to a
//! [`Draft`](crate::Draft).

mod between_queues;
mod fair_share;
mod queue_priority;
mod reserved_nodes;
mod within_queue;

pub use between_queues::{balance_borrowers, pay_debts, restore_guarantees, take_from_leaf};
pub use fair_share::share_fairly;
pub use queue_priority::favour_priority;
pub use reserved_nodes::{clear_reserved_nodes, make_room_to_grow};
pub use within_queue::honour_users_and_priorities;
