//! How single fields of the workload format are read and written.

pub mod amounts;
mod scalar;
pub mod settings;

use std::fmt;

use serde::de::{self, DeserializeSeed, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) use scalar::{Convert, Scalar};

use crate::App;
use crate::limits::MAX_COUNT;
use crate::list::AppList;

/// The format's version. It is written as 1, and no other is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Version;

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_u32(1)
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let check = |version: Scalar| match version.integer(1, i64::from(i32::MAX)) {
            Ok(1) => Ok(Self),
            Ok(later) => {
                Err(format!("this workload is of version {later}, and this Heddle reads version 1: upgrade it"))
            }
            Err(_) => Err(format!("`{version}` is no version of the workload format: write 1")),
        };
        Convert("a version", check).deserialize(input)
    }
}

pub(crate) fn one<T: From<bool>>() -> T {
    true.into()
}

pub(crate) fn is_one<T: From<bool> + PartialEq>(value: &T) -> bool {
    *value == one()
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

pub(crate) fn count<'de, D: Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
    Convert("a count", |count| Ok(count.integer(0, MAX_COUNT.into())? as u32)).deserialize(input)
}

pub(crate) fn integer<'de, D: Deserializer<'de>>(input: D) -> Result<i32, D::Error> {
    Convert("a whole number", |number| Ok(number.integer(i32::MIN.into(), i32::MAX.into())? as i32)).deserialize(input)
}

pub(crate) fn optional_integer<'de, D: Deserializer<'de>>(input: D) -> Result<Option<i32>, D::Error> {
    #[derive(Deserialize)]
    #[serde(transparent)]
    struct Given(#[serde(deserialize_with = "integer")] i32);
    Ok(Option::deserialize(input)?.map(|Given(number)| number))
}

pub(crate) fn apps<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<App>, D::Error> {
    struct Apps;
    impl<'de> Visitor<'de> for Apps {
        type Value = Vec<App>;

        fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
            out.write_str("a list of apps")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Vec<App>, A::Error> {
            let mut list = AppList::default();
            while let Some(app) = items.next_element()? {
                list.push(app).map_err(de::Error::custom)?;
            }
            Ok(list.apps)
        }
    }
    input.deserialize_seq(Apps)
}
