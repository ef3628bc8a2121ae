//! Times: seconds or text such as `1h30m` in files, and milliseconds in memory. Use it as `#[serde(with = "time")]`.

use jiff::civil::{DateTime, date};
use jiff::{Span, SpanRelativeTo};
use serde::de::DeserializeSeed;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Fault;
use crate::fields::{Convert, Scalar};
use crate::limits::MAX_TIME;

const EXPECTED: &str = "a time: seconds, or text such as 30m, 2h or 1h30m";

/// Milliseconds, from seconds (`90`, `0.5`) or from text with units (`500ms`, `1h30m`, `7d`).
pub fn parse(text: &str) -> Result<u64, Fault> {
    from_scalar(Scalar::Text(text)).map_err(Fault::new)
}

/// Rounds halves up, as Java's `Math.round` does. `None` when negative or past the limit.
pub(crate) fn from_seconds(seconds: f64) -> Option<u64> {
    let millis = (seconds * 1000.0).round();
    (seconds >= 0.0 && millis <= MAX_TIME as f64).then_some(millis as u64)
}

/// Milliseconds since 1970 on the same clock.
pub(crate) fn since_epoch(time: DateTime) -> Option<u64> {
    time.duration_since(date(1970, 1, 1).into()).as_millis().try_into().ok()
}

fn from_scalar(written: Scalar) -> Result<u64, String> {
    let with_units = || match written {
        // `1:30` could be minutes or hours, and `1,500s` a decimal or thousands.
        Scalar::Text(text) if !text.contains([':', ',']) => {
            text.trim().parse::<Span>().ok()?.to_duration(SpanRelativeTo::days_are_24_hours()).ok()
        }
        _ => None,
    };
    let seconds = written.number().or_else(|| Some(with_units()?.as_secs_f64()));
    let seconds = seconds.ok_or_else(|| format!("`{written}` is not {EXPECTED}"))?;
    from_seconds(seconds).ok_or_else(|| match seconds < 0.0 {
        true => format!("a time cannot be negative, and this is {written}"),
        false => format!("the time {written} is past the limit of 1000 years: times are seconds"),
    })
}

pub fn serialize<S: Serializer>(millis: &u64, out: S) -> Result<S::Ok, S::Error> {
    match millis % 1000 {
        0 => out.serialize_u64(millis / 1000),
        _ => out.serialize_f64(*millis as f64 / 1000.0),
    }
}

pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
    Convert(EXPECTED, from_scalar).deserialize(input)
}

/// The same, for an `Option`.
pub mod optional {
    use super::*;

    #[derive(Serialize, Deserialize)]
    #[serde(transparent)]
    struct Given(#[serde(with = "super")] u64);

    pub fn serialize<S: Serializer>(millis: &Option<u64>, out: S) -> Result<S::Ok, S::Error> {
        millis.map(Given).serialize(out)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Option<u64>, D::Error> {
        Ok(Option::deserialize(input)?.map(|Given(millis)| millis))
    }
}
