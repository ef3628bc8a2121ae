use std::fmt;
use std::str::FromStr;

use crate::{MAX_AMOUNT, MAX_TYPES, Quantity, Resources, Unit};

pub const MEMORY: &str = "memory-mb";
pub const VCORES: &str = "vcores";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ResourceError {
    #[error("{0:?} is not an amount: write a number of zero or more, such as 4, 16384 or 16Gi")]
    NotANumber(String),
    #[error("{0:?} has an unknown unit: use Mi, Gi or Ti for memory, and none for a count")]
    UnknownUnit(String),
    #[error("{0:?} is too large: an amount is at most {MAX_AMOUNT}")]
    TooLarge(String),
    #[error("{name}={quantity} could mean powers of 1000 or of 1024: write the amount in Mi, Gi or Ti")]
    DecimalMemory { name: String, quantity: Quantity },
    #[error("{name}={quantity} has a unit, but {name} is a plain count: leave the unit out")]
    UnitOnCount { name: String, quantity: Quantity },
    #[error("{name}={quantity} is not a whole number of {unit}")]
    Fractional { name: String, quantity: Quantity, unit: String },
    #[error("{0:?} is not NAME=AMOUNT, such as memory=16Gi")]
    NotAPair(String),
    #[error("the resource {name:?} is not declared: use one of {known}, or add it to yarn.resource-types")]
    UnknownName { name: String, known: String },
    #[error("the resource {0:?} is given twice")]
    Repeated(String),
    #[error(
        "{0:?} cannot name a resource: use a letter, then letters, digits, '.', '_' or '-', after an optional domain/"
    )]
    BadName(String),
    #[error("too many resource types: at most {} besides memory and vcores", MAX_TYPES - 2)]
    TooManyTypes,
}

/// Amounts by name as someone wrote them, such as `memory=16Gi,vcores=4`, before the cluster's types are known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Amounts(pub Vec<(String, Quantity)>);

impl FromStr for Amounts {
    type Err = ResourceError;

    fn from_str(text: &str) -> Result<Self, ResourceError> {
        let pair = |pair: &str| {
            let (name, quantity) = pair.split_once('=').ok_or_else(|| ResourceError::NotAPair(pair.trim().into()))?;
            Ok((name.trim().to_owned(), quantity.parse()?))
        };
        text.split(',').filter(|pair| !pair.trim().is_empty()).map(pair).collect::<Result<_, _>>().map(Self)
    }
}

impl fmt::Display for Amounts {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs: Vec<_> = self.0.iter().map(|(name, quantity)| format!("{name}={quantity}")).collect();
        out.write_str(&pairs.join(","))
    }
}

/// A cluster's resource types, in the order that [`Resources`] holds them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResourceTypes(Vec<(String, Unit)>);

impl Default for ResourceTypes {
    fn default() -> Self {
        Self(vec![(MEMORY.into(), Unit::MI), (VCORES.into(), Unit::ONE)])
    }
}

impl ResourceTypes {
    /// Adds a custom type and returns its index.
    pub fn declare(&mut self, name: &str, unit: Unit) -> Result<usize, ResourceError> {
        let plain = |part: &str| part.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        let (domain, local) = name.split_once('/').unwrap_or(("", name));
        if !plain(domain) || !plain(local) || !local.starts_with(|c: char| c.is_ascii_alphabetic()) {
            return Err(ResourceError::BadName(name.into()));
        }
        if name == "memory" || self.names().any(|known| known == name) {
            return Err(ResourceError::Repeated(name.into()));
        }
        if self.count() == MAX_TYPES {
            return Err(ResourceError::TooManyTypes);
        }
        self.0.push((name.into(), unit));
        Ok(self.count() - 1)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }

    pub fn unit(&self, index: usize) -> Unit {
        self.0[index].1
    }

    /// `memory`, `gpu` and `fpga` are short for `memory-mb`, `yarn.io/gpu` and `yarn.io/fpga`.
    pub fn index_of(&self, name: &str) -> Result<usize, ResourceError> {
        let long = match name {
            "memory" => MEMORY,
            "gpu" => "yarn.io/gpu",
            "fpga" => "yarn.io/fpga",
            other => other,
        };
        let find = |wanted| self.names().position(|known| known == wanted);
        let known = || self.names().collect::<Vec<_>>().join(", ");
        find(name)
            .or_else(|| find(long))
            .ok_or_else(|| ResourceError::UnknownName { name: name.into(), known: known() })
    }

    /// `quantity` in the unit of the type at `index`.
    pub fn amount(&self, index: usize, quantity: Quantity) -> Result<i64, ResourceError> {
        let (name, unit) = &self.0[index];
        if quantity.unit() != Unit::ONE {
            if index == 0 && !quantity.unit().is_binary() {
                return Err(ResourceError::DecimalMemory { name: "memory".into(), quantity });
            }
            if index == 1 || name.starts_with("yarn.io/") {
                return Err(ResourceError::UnitOnCount { name: name.clone(), quantity });
            }
        }
        match quantity.convert(*unit) {
            Some((amount @ ..=MAX_AMOUNT, true)) => Ok(amount),
            Some((..=MAX_AMOUNT, false)) => {
                let unit = if *unit == Unit::ONE { name } else { unit.name() };
                Err(ResourceError::Fractional { name: name.clone(), quantity, unit: unit.into() })
            }
            _ => Err(ResourceError::TooLarge(format!("{name}={quantity}"))),
        }
    }

    /// Types that are not named are zero.
    pub fn resolve(&self, amounts: &Amounts) -> Result<Resources, ResourceError> {
        let (mut resources, mut seen) = (Resources::ZERO, [false; MAX_TYPES]);
        for (name, quantity) in &amounts.0 {
            let index = self.index_of(name)?;
            if std::mem::replace(&mut seen[index], true) {
                return Err(ResourceError::Repeated(name.clone()));
            }
            resources[index] = self.amount(index, *quantity)?;
        }
        Ok(resources)
    }

    /// Reads text such as `memory=16Gi,vcores=4`.
    pub fn parse(&self, text: &str) -> Result<Resources, ResourceError> {
        self.resolve(&text.parse()?)
    }

    /// Each type's name and amount.
    pub fn named(&self, resources: Resources) -> impl Iterator<Item = (&str, i64)> {
        self.names().zip(resources.0)
    }

    /// Text for people, which [`parse`](Self::parse) reads back. Custom types at zero are left out.
    pub fn show(&self, resources: Resources) -> String {
        let memory = match resources.memory() {
            0 => "0".into(),
            mib if mib % 1024 == 0 => format!("{}Gi", mib / 1024),
            mib => format!("{mib}Mi"),
        };
        let others = self.named(resources).skip(1).filter(|&(name, amount)| name == VCORES || amount != 0);
        others.fold(format!("memory={memory}"), |text, (name, amount)| format!("{text},{name}={amount}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_amount_means_the_same() {
        for text in ["memory=16Gi", "memory=16384", "memory-mb=16384Mi", " memory = 16 GiB, ", "memory=0.015625Ti"] {
            assert_eq!(ResourceTypes::default().parse(text), Ok(Resources::new(16384, 0)), "{text}");
        }
    }

    #[test]
    fn a_doubtful_amount_is_refused_with_its_cause() {
        for (text, cause) in [
            ("memory=10G", "powers of 1000 or of 1024"),
            ("memory=10x", "unknown unit"),
            ("memory=-1", "zero or more"),
            ("memory=1Ki", "not a whole number of Mi"),
            ("memory=99999999999999999999", "too large"),
            ("memory=9000000Pi", "too large"),
            ("vcores=2Gi", "plain count"),
            ("vcores=1.5", "not a whole number"),
            ("gpu=1", "not declared"),
            ("memory=1,memory-mb=2", "twice"),
            ("16Gi", "NAME=AMOUNT"),
        ] {
            let message = ResourceTypes::default().parse(text).unwrap_err().to_string();
            assert!(message.contains(cause), "{text}: {message}");
        }
    }

    #[test]
    fn a_custom_type_converts_to_its_declared_unit_and_reads_back() {
        let mut types = ResourceTypes::default();
        let disk = types.declare("disk", Unit::named("G").unwrap()).unwrap();
        let parsed = types.parse("memory=1536,vcores=2,disk=3T").unwrap();
        assert_eq!(parsed[disk], 3000);
        assert_eq!(types.parse(&types.show(parsed)), Ok(parsed));
    }
}
