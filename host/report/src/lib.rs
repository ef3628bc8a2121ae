//! Simulations side by side, and what is shown of them.
//!
//! A [`Race`] plays one workload under several [`Contender`]s and gives a [`Played`] for each. [`MEASURES`] are the
//! figures that are compared, and [`write_csv`], [`to_json`] and [`write_page`] present them.

mod contender;
mod export;
mod measures;
mod page;
mod parting;
mod race;
mod timeline;
mod usage;
pub mod words;

pub use contender::{Contender, Sweep};
pub use export::{to_json, write_csv};
pub use measures::{Change, MEASURES, Measure, Played, Subject, queues_side_by_side};
pub use page::{THEME, write_page};
pub use parting::Parting;
pub use race::{MAX_CONTENDERS, Race, RaceError};
pub use usage::{Meter, Usage};
