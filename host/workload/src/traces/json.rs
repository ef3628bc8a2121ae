//! Streams the records of a JSON trace, one in memory at a time.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::Fault;
use crate::fields::{Convert, Scalar};
use crate::input::Input;

/// A file holds objects one after another, as Hadoop writes them, or in a list, as `jq --slurp` does.
pub(super) fn each_record<T: for<'de> Deserialize<'de>>(
    input: Input,
    mut each: impl FnMut(T) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let mut parser = serde_json::Deserializer::from_reader(input);
    while parser.end().is_err() {
        Records::new(&mut each).deserialize(&mut parser)?;
    }
    Ok(())
}

/// One record, a list of them, or null.
pub(super) struct Records<'a, T, F>(&'a mut F, PhantomData<T>);

impl<'a, T, F: FnMut(T) -> Result<(), Fault>> Records<'a, T, F> {
    pub fn new(each: &'a mut F) -> Self {
        Self(each, PhantomData)
    }
}

impl<'de, T: Deserialize<'de>, F: FnMut(T) -> Result<(), Fault>> DeserializeSeed<'de> for Records<'_, T, F> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de, T: Deserialize<'de>, F: FnMut(T) -> Result<(), Fault>> Visitor<'de> for Records<'_, T, F> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object, or a list of them")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<(), A::Error> {
        self.0(T::deserialize(MapAccessDeserializer::new(entries))?).map_err(de::Error::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(Records::new(self.0))?.is_some() {}
        Ok(())
    }
}

/// A number that may be quoted. Null, and a negative number, mean "unknown".
#[derive(Clone, Copy, Default)]
pub(super) struct Known(pub Option<u64>);

impl Known {
    pub fn or(self, default: u64) -> u64 {
        self.0.unwrap_or(default)
    }

    pub fn positive(self) -> Option<u64> {
        self.0.filter(|&number| number > 0)
    }
}

impl<'de> Deserialize<'de> for Known {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let known = |written: Scalar| match (written, written.number()) {
            (Scalar::Null, _) => Ok(Self(None)),
            (_, Some(number)) => Ok(Self((number >= 0.0).then_some(number.round() as u64))),
            (_, None) => Err(format!("`{written}` is not a number")),
        };
        Convert("a number", known).deserialize(input)
    }
}

/// A name that may be written as a number.
#[derive(Clone, Default)]
pub(super) struct Name(Option<String>);

impl Name {
    pub fn get(&self) -> Option<&str> {
        self.0.as_deref().map(str::trim).filter(|name| !name.is_empty())
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let name = |written: Scalar| Ok(Self((!matches!(written, Scalar::Null)).then(|| written.to_string())));
        Convert("a name", name).deserialize(input)
    }
}
