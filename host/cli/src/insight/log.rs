//! The log that a host or an agent writes to standard error.

use std::{fmt, io};

use clap::{Args, ValueEnum};
use heddle_server::insight::EVENT_FIELDS;
use jiff::Timestamp;
use tracing::field::Field;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::{Writer, debug_fn};
use tracing_subscriber::prelude::*;

use crate::text;

#[derive(Args, Clone, Copy)]
pub struct LogFlags {
    /// How the log is written; json is one object a line
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: Format,
    /// error, warn or info; debug adds apps and kills, and trace every container
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: LevelFilter,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

impl LogFlags {
    pub fn start(self) {
        // Libraries tell of frames and headers at their lower levels, and a header may hold a token.
        let levels =
            Targets::new().with_target("heddle", self.log_level).with_default(self.log_level.min(LevelFilter::WARN));
        let now: fn(&mut Writer) -> fmt::Result = |out| write!(out, "{:.3}", Timestamp::now());
        let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).log_internal_errors(false);
        let lines = lines.with_timer(now).with_target(false);
        let lines = match self.log_format {
            Format::Text => lines.fmt_fields(debug_fn(write_for_people)).boxed(),
            Format::Json => lines.json().flatten_event(true).boxed(),
        };
        tracing_subscriber::registry().with(lines).with(levels).init();
    }

    /// A line for whoever started the program. It is bare, unless every line has to be JSON.
    pub fn say(self, line: &str) {
        match self.log_format {
            Format::Text => eprintln!("{line}"),
            Format::Json => tracing::info!("{line}"),
        }
    }

    pub fn warn(self, warnings: impl IntoIterator<Item = impl ToString>) {
        match self.log_format {
            Format::Text => text::warn(warnings),
            Format::Json => warnings.into_iter().for_each(|warning| tracing::warn!("{}", warning.to_string())),
        }
    }
}

/// A name or a reason can neither begin a line of its own nor move the cursor.
fn write_for_people(out: &mut Writer, field: &Field, value: &dyn fmt::Debug) -> fmt::Result {
    let value = || text::printable(&format!("{value:?}"));
    match field.name() {
        "message" => out.write_str(&value()),
        name if EVENT_FIELDS.contains(&name) => Ok(()),
        name => write!(out, " {name}={}", value()),
    }
}
