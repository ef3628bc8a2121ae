//! Quotas as they are typed and shown.

use clap::Args;
use heddle_api::v1::{Quotas, Tenant};

/// Each quota once: its field, its flag, how it is shown, and the span of time that it covers.
macro_rules! quotas {
    ($($(#[$help:meta])* $field:ident, $flag:literal, $value:literal, $show:ident, $span:literal;)*) => {
        #[derive(Args)]
        #[command(next_help_heading = "Quotas (numbers may end in k, M, G, Ki, Mi or Gi)")]
        pub struct QuotaFlags {
            $($(#[$help])* #[arg(long = $flag, value_name = $value, value_parser = number)] $field: Option<u64>,)*
        }

        impl From<QuotaFlags> for Quotas {
            fn from(flags: QuotaFlags) -> Self {
                Self { $($field: flags.$field,)* }
            }
        }

        /// The name, the limit and the use of each.
        pub fn rows(tenant: &Tenant) -> Vec<Vec<String>> {
            let (limits, used) = (tenant.limits.unwrap_or_default(), tenant.used.unwrap_or_default());
            vec![$(row($flag, $show, $span, limits.$field(), used.$field),)*]
        }
    };
}

quotas! {
    /// Wasm instructions a second, for ordering queues and apps
    ordering_fuel, "ordering-fuel", "N", plain, " a second";
    /// Wasm instructions a second, for plans and protections
    preemption_fuel, "preemption-fuel", "N", plain, " a second";
    /// For all running instances of its policies
    memory_bytes, "memory", "BYTES", bytes, "";
    /// Its policies' log output, each second
    log_bytes, "log", "BYTES", bytes, " a second";
    /// Processor time for compiling one policy
    compile_seconds, "compile-seconds", "N", plain, "";
    /// How many revisions the host keeps for it
    revisions, "revisions", "N", plain, "";
    /// The size of those revisions together
    stored_bytes, "storage", "BYTES", bytes, "";
    /// Policies and jobs' files, each hour
    upload_bytes, "uploads", "BYTES", bytes, " an hour";
    /// How many jobs may run or wait at once
    jobs, "jobs", "N", plain, "";
    /// Processor time for one job
    job_seconds, "job-seconds", "N", plain, "";
    /// Memory for one job
    job_memory_bytes, "job-memory", "BYTES", bytes, "";
}

const UNITS: [(&str, u64); 6] =
    [("Gi", 1 << 30), ("Mi", 1 << 20), ("Ki", 1 << 10), ("G", 1_000_000_000), ("M", 1_000_000), ("k", 1000)];

fn number(text: &str) -> Result<u64, &'static str> {
    let with_unit = UNITS.iter().find_map(|(unit, size)| Some((text.trim().strip_suffix(unit)?, *size)));
    let (digits, size) = with_unit.unwrap_or((text, 1));
    let number = digits.trim().parse().ok().and_then(|count: u64| count.checked_mul(size));
    number.ok_or("expected a whole number, such as 20, 50M or 256Mi")
}

fn row(flag: &str, show: fn(u64) -> String, span: &str, limit: u64, used: Option<u64>) -> Vec<String> {
    let since = if span == " a second" { " since the host started" } else { "" };
    vec![flag.into(), show(limit) + span, used.map(|used| show(used) + since).unwrap_or_default()]
}

fn plain(number: u64) -> String {
    scaled(number, &UNITS[3..])
}

pub fn bytes(number: u64) -> String {
    scaled(number, &UNITS[..3])
}

fn scaled(number: u64, units: &[(&str, u64)]) -> String {
    match units.iter().find(|(_, size)| number >= *size) {
        Some((unit, size)) if number.is_multiple_of(*size) => format!("{}{unit}", number / size),
        Some((unit, size)) => format!("{:.1}{unit}", number as f64 / *size as f64),
        None => number.to_string(),
    }
}
