//! How much of the host a tenant may use.

use heddle_api::v1;
use heddle_sandbox::Allowance;
use serde::{Deserialize, Serialize};

use crate::Refusal;

const MIB: u64 = 1 << 20;
const TIB: u64 = 1 << 40;
const DAY: u64 = 86_400;

/// Each limit once, with its default and its range. `tenants.proto` says what each means.
macro_rules! limits {
    ($($name:ident: $default:expr, $range:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(default)]
        pub struct Limits {
            $(pub $name: u64,)*
        }

        impl Default for Limits {
            fn default() -> Self {
                Self { $($name: $default,)* }
            }
        }

        impl Limits {
            /// With those that `changes` gives in place of these.
            pub(super) fn changed(self, changes: &v1::Quotas) -> Result<Self, Refusal> {
                Ok(Self { $($name: within(stringify!($name), changes.$name.unwrap_or(self.$name), $range)?,)* })
            }

            pub(super) fn named(&self) -> impl Iterator<Item = (&'static str, u64)> {
                [$((stringify!($name), self.$name),)*].into_iter()
            }
        }

        impl From<Limits> for v1::Quotas {
            fn from(limits: Limits) -> Self {
                Self { $($name: Some(limits.$name),)* }
            }
        }
    };
}

limits! {
    ordering_fuel: Allowance::default().ordering_fuel, 0..=TIB;
    preemption_fuel: Allowance::default().preemption_fuel, 0..=TIB;
    memory_bytes: Allowance::default().memory_bytes, 0..=TIB;
    log_bytes: Allowance::default().log_bytes, 0..=16 * MIB;
    compile_seconds: Allowance::default().compile_seconds, 1..=DAY;
    revisions: 100, 0..=1_000_000;
    stored_bytes: 256 * MIB, 0..=TIB;
    upload_bytes: 1024 * MIB, 0..=TIB;
    jobs: 2, 0..=1000;
    job_seconds: 600, 1..=DAY;
    job_memory_bytes: 2048 * MIB, 64 * MIB..=TIB;
}

fn within(name: &str, value: u64, range: std::ops::RangeInclusive<u64>) -> Result<u64, Refusal> {
    let wrong = || Refusal::Invalid(format!("{name} must be from {} to {}, not {value}", range.start(), range.end()));
    range.contains(&value).then_some(value).ok_or_else(wrong)
}

impl Limits {
    pub fn allowance(&self) -> Allowance {
        let Self { ordering_fuel, preemption_fuel, memory_bytes, log_bytes, compile_seconds, .. } = *self;
        Allowance { ordering_fuel, preemption_fuel, memory_bytes, log_bytes, compile_seconds }
    }

    /// Given what the tenant would have stored after a push.
    pub fn check_stored(&self, revisions: u64, bytes: u64) -> Result<(), Refusal> {
        let over =
            |limit, what| Err(Refusal::Exhausted(format!("that would pass your quota of {limit} stored {what}")));
        match (revisions > self.revisions, bytes > self.stored_bytes) {
            (true, _) => over(self.revisions, "revisions"),
            (_, true) => over(self.stored_bytes, "bytes"),
            _ => Ok(()),
        }
    }
}
