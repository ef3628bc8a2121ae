//! A policy's typed settings.

use std::fmt::{self, Debug};
use std::ops::RangeBounds;

use crate::Millis;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Description {
    pub name: String,
    pub version: String,
    pub summary: String,
    pub settings: Vec<Setting>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Setting {
    pub name: String,
    /// What it accepts, in a word or two.
    pub kind: String,
    pub default: String,
    pub help: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SettingError {
    pub setting: String,
    pub problem: String,
}

/// A type that a setting can have. Implement it for your own enums.
pub trait SettingValue: Sized {
    /// What it accepts, to complete "expected ...".
    const KIND: &'static str;

    fn parse(text: &str) -> Option<Self>;
    fn show(&self) -> String;
}

macro_rules! plain_values {
    ($($type:ty: $kind:literal $(if $valid:expr)?;)*) => {$(
        impl SettingValue for $type {
            const KIND: &'static str = $kind;

            fn parse(text: &str) -> Option<Self> {
                text.to_ascii_lowercase().parse().ok()$(.filter($valid))?
            }

            fn show(&self) -> String {
                self.to_string()
            }
        }
    )*};
}

plain_values! {
    bool: "true or false";
    u32: "a whole number of zero or more";
    u64: "a whole number of zero or more";
    i32: "a whole number";
    i64: "a whole number";
    f64: "a number" if |number: &f64| number.is_finite();
}

impl SettingValue for String {
    const KIND: &'static str = "text";

    fn parse(text: &str) -> Option<Self> {
        Some(text.into())
    }

    fn show(&self) -> String {
        self.clone()
    }
}

impl SettingValue for Vec<String> {
    const KIND: &'static str = "a list with commas";

    fn parse(text: &str) -> Option<Self> {
        Some(text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(String::from).collect())
    }

    fn show(&self) -> String {
        self.join(",")
    }
}

/// A length of time, written as `90s`, `1.5h` or `1h30m`. A bare number is seconds.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Period(Millis);

impl Period {
    const UNITS: [(&str, Millis); 6] =
        [("w", 604_800_000), ("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1_000), ("ms", 1)];
    /// A thousand years: sums of times cannot overflow.
    const LONGEST: f64 = 1000.0 * 366.0 * 86_400_000.0;

    pub const fn from_millis(millis: Millis) -> Self {
        Self(millis)
    }

    pub const fn seconds(count: u64) -> Self {
        Self(count * 1000)
    }

    pub const fn minutes(count: u64) -> Self {
        Self::seconds(count * 60)
    }

    pub const fn hours(count: u64) -> Self {
        Self::minutes(count * 60)
    }

    pub const fn days(count: u64) -> Self {
        Self::hours(count * 24)
    }

    pub const fn millis(self) -> Millis {
        self.0
    }
}

impl SettingValue for Period {
    const KIND: &'static str = "a time such as 90s, 10m or 2h";

    fn parse(text: &str) -> Option<Self> {
        let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
        let (mut rest, mut total) = (text, 0.0);
        while !rest.is_empty() {
            let (number, tail) = rest.split_at(rest.find(|c| !is_numeric(c)).unwrap_or(rest.len()));
            let (unit, tail) = tail.split_at(tail.find(is_numeric).unwrap_or(tail.len()));
            let unit = if number == text { "s" } else { unit.trim() };
            total += number.parse::<f64>().ok()? * Self::UNITS.iter().find(|(name, _)| *name == unit)?.1 as f64;
            rest = tail;
        }
        (!text.is_empty() && total <= Self::LONGEST).then(|| Self(total.round() as Millis))
    }

    fn show(&self) -> String {
        match Self::UNITS[1..].iter().find(|(_, length)| self.0 >= *length && self.0.is_multiple_of(*length)) {
            Some((unit, length)) => format!("{}{unit}", self.0 / length),
            None => "0s".into(),
        }
    }
}

impl Debug for Period {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.show())
    }
}

/// What [`policy!`](crate::policy) expands to.
#[doc(hidden)]
pub mod expansion {
    use super::*;

    pub fn name(field: &str) -> String {
        field.replace('_', "-")
    }

    pub fn text(doc_lines: &[&str]) -> String {
        doc_lines.iter().map(|line| line.trim()).take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
    }

    pub fn describe<T: SettingValue>(field: &str, default: &T, doc_lines: &[&str]) -> Setting {
        Setting { name: name(field), kind: T::KIND.into(), default: default.show(), help: text(doc_lines) }
    }

    pub fn parse<T: SettingValue>(setting: &str, text: &str) -> Result<T, SettingError> {
        T::parse(text.trim()).ok_or_else(|| refuse(setting, format!("expected {}, found {text:?}", T::KIND)))
    }

    pub fn check<T: SettingValue + PartialOrd>(
        setting: &str,
        value: &T,
        range: impl RangeBounds<T> + Debug,
    ) -> Result<(), SettingError> {
        if range.contains(value) {
            Ok(())
        } else {
            Err(refuse(setting, format!("{} is outside {range:?}", value.show())))
        }
    }

    pub fn unknown(setting: &str, fields: &[&str]) -> SettingError {
        let known: Vec<_> = fields.iter().map(|field| name(field)).collect();
        refuse(
            setting,
            format!(
                "no such setting; the policy has {}",
                if known.is_empty() { "none".into() } else { known.join(", ") }
            ),
        )
    }

    fn refuse(setting: &str, problem: String) -> SettingError {
        SettingError { setting: setting.into(), problem }
    }
}
