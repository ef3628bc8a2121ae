//! A value that people write as a number in one file and as a string in the next.

use std::fmt;

use serde::de::{self, Deserializer, Visitor};

#[derive(Clone, Copy)]
pub(crate) enum Scalar<'a> {
    Null,
    Bool(bool),
    Whole(i128),
    Real(f64),
    Text(&'a str),
}

impl Scalar<'_> {
    pub(crate) fn number(self) -> Option<f64> {
        match self {
            Self::Whole(whole) => Some(whole as f64),
            Self::Real(real) => Some(real),
            Self::Text(text) => text.trim().parse().ok(),
            Self::Null | Self::Bool(_) => None,
        }
        .filter(|number: &f64| number.is_finite())
    }

    /// A whole number in the range, however it was written.
    pub(crate) fn integer(self, least: i64, most: i64) -> Result<i64, String> {
        let fits = |number: &f64| number.fract() == 0.0 && (least as f64..=most as f64).contains(number);
        let number = self.number().filter(fits);
        number
            .map(|number| number as i64)
            .ok_or_else(|| format!("`{self}` is not a whole number from {least} to {most}"))
    }
}

impl fmt::Display for Scalar<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => out.write_str("null"),
            Self::Bool(flag) => flag.fmt(out),
            Self::Whole(whole) => whole.fmt(out),
            Self::Real(real) => real.fmt(out),
            Self::Text(text) => out.write_str(text),
        }
    }
}

/// Converts while the parser still stands on the value, so that a refusal has the right line.
pub(crate) struct Convert<T>(pub &'static str, pub fn(Scalar) -> Result<T, String>);

impl<T> Convert<T> {
    fn apply<E: de::Error>(self, scalar: Scalar) -> Result<T, E> {
        self.1(scalar).map_err(E::custom)
    }
}

impl<'de, T> de::DeserializeSeed<'de> for Convert<T> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<T, D::Error> {
        input.deserialize_any(self)
    }
}

impl<T> Visitor<'_> for Convert<T> {
    type Value = T;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.0)
    }

    fn visit_unit<E: de::Error>(self) -> Result<T, E> {
        self.apply(Scalar::Null)
    }

    fn visit_none<E: de::Error>(self) -> Result<T, E> {
        self.apply(Scalar::Null)
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<T, E> {
        self.apply(Scalar::Bool(flag))
    }

    fn visit_i64<E: de::Error>(self, whole: i64) -> Result<T, E> {
        self.apply(Scalar::Whole(whole.into()))
    }

    fn visit_u64<E: de::Error>(self, whole: u64) -> Result<T, E> {
        self.apply(Scalar::Whole(whole.into()))
    }

    fn visit_f64<E: de::Error>(self, real: f64) -> Result<T, E> {
        self.apply(Scalar::Real(real))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        self.apply(Scalar::Text(text))
    }
}
