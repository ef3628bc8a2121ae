//! For `#[serde(with = "amounts")]`: a map of numbers or quantities by name, or one string such as
//! `memory=16Gi,vcores=4`. Memory becomes `memory-mb` in MiB, which is how Hadoop names it.

use std::borrow::Borrow;
use std::fmt;
use std::sync::LazyLock;

use heddle_resource::{Amounts, MAX_TYPES, MEMORY, Quantity, ResourceError, ResourceTypes, VCORES};
use serde::de::{self, MapAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Convert, Scalar};

pub fn serialize<S: Serializer>(amounts: &impl Borrow<Amounts>, out: S) -> Result<S::Ok, S::Error> {
    let Amounts(pairs) = amounts.borrow();
    let mut map = out.serialize_map(Some(pairs.len()))?;
    for pair in pairs {
        let (name, quantity) = canonical(pair.clone()).unwrap_or_else(|_| pair.clone());
        let text = quantity.to_string();
        match text.parse::<u64>() {
            Ok(number) => map.serialize_entry(&name, &number)?,
            Err(_) => map.serialize_entry(&name, &text)?,
        }
    }
    map.end()
}

pub fn deserialize<'de, D: Deserializer<'de>, T: From<Amounts>>(input: D) -> Result<T, D::Error> {
    input.deserialize_any(Pairs).map(T::from)
}

/// The same, for an `Option`.
pub mod optional {
    use super::*;

    #[derive(Serialize, Deserialize)]
    #[serde(transparent, bound(serialize = "T: Borrow<Amounts>", deserialize = "T: From<Amounts>"))]
    struct Given<T>(#[serde(with = "super")] T);

    pub fn serialize<S: Serializer>(amounts: &Option<impl Borrow<Amounts>>, out: S) -> Result<S::Ok, S::Error> {
        amounts.as_ref().map(|amounts| Given::<&Amounts>(amounts.borrow())).serialize(out)
    }

    pub fn deserialize<'de, D: Deserializer<'de>, T: From<Amounts>>(input: D) -> Result<Option<T>, D::Error> {
        Ok(Option::deserialize(input)?.map(|Given(amounts)| amounts))
    }
}

/// Other types wait for the cluster's settings, which declare them and their units.
fn canonical((name, quantity): (String, Quantity)) -> Result<(String, Quantity), ResourceError> {
    static BUILT_IN: LazyLock<ResourceTypes> = LazyLock::new(ResourceTypes::default);
    let (name, index) = match name.as_str() {
        "memory" => (MEMORY.into(), 0),
        MEMORY => (name, 0),
        VCORES => (name, 1),
        _ => return Ok((name, quantity)),
    };
    Ok((name, Quantity::from(BUILT_IN.amount(index, quantity)?.unsigned_abs())))
}

fn add<E: de::Error>(amounts: &mut Amounts, pair: (String, Quantity)) -> Result<(), E> {
    let (name, quantity) = canonical(pair).map_err(E::custom)?;
    if amounts.0.iter().any(|(known, _)| *known == name) {
        return Err(E::custom(ResourceError::Repeated(name)));
    }
    if amounts.0.len() == MAX_TYPES {
        return Err(E::custom(ResourceError::TooManyTypes));
    }
    amounts.0.push((name, quantity));
    Ok(())
}

fn quantity(written: Scalar) -> Result<Quantity, String> {
    match written {
        Scalar::Whole(whole) if let Ok(whole) = u64::try_from(whole) => Ok(whole.into()),
        _ => written.to_string().parse().map_err(|error: ResourceError| error.to_string()),
    }
}

struct Pairs;

impl<'de> Visitor<'de> for Pairs {
    type Value = Amounts;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("resources, such as {\"memory\": \"16Gi\", \"vcores\": 4} or \"memory=16Gi,vcores=4\"")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Amounts, E> {
        let (Amounts(pairs), mut amounts) = (text.parse().map_err(E::custom)?, Amounts::default());
        pairs.into_iter().try_for_each(|pair| add(&mut amounts, pair)).map(|()| amounts)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Amounts, A::Error> {
        let mut amounts = Amounts::default();
        while let Some(name) = entries.next_key()? {
            add(&mut amounts, (name, entries.next_value_seed(Convert("an amount, such as 4 or 16Gi", quantity))?))?;
        }
        Ok(amounts)
    }
}
