//! For `#[serde(with = "settings")]`: Hadoop's keys, whose values may be strings, numbers or booleans.

use std::fmt;

use serde::de::{self, MapAccess, Visitor};
use serde::{Deserializer, Serializer};

use super::{Convert, Scalar};
use crate::Settings;

pub fn serialize<S: Serializer>(settings: &Settings, out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(settings)
}

pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Settings, D::Error> {
    input.deserialize_map(Entries)
}

struct Entries;

impl<'de> Visitor<'de> for Entries {
    type Value = Settings;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a map of Hadoop's keys to their values")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Settings, A::Error> {
        let text = |value: Scalar| Ok(if matches!(value, Scalar::Null) { String::new() } else { value.to_string() });
        let mut settings = Settings::new();
        while let Some(key) = entries.next_key::<String>()? {
            if settings.contains_key(&key) {
                return Err(de::Error::custom(format_args!("the setting {key:?} is given twice")));
            }
            let expected = "a string, number or boolean (quote a value that has brackets, and join a list with commas)";
            settings.insert(key, entries.next_value_seed(Convert(expected, text))?);
        }
        Ok(settings)
    }
}
