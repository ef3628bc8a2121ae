use std::fmt;
use std::str::FromStr;

use crate::ResourceError;

/// The largest amount of one type in one node or container. Totals over a million nodes still fit in 63 bits.
pub const MAX_AMOUNT: i64 = 1 << 40;

/// A multiplier, with Hadoop's spellings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Unit {
    name: &'static str,
    numerator: u64,
    denominator: u64,
}

impl Unit {
    pub const ONE: Self = Self::multiple("", 1);
    pub const MI: Self = Self::multiple("Mi", 1 << 20);
    const ALL: [Self; 15] = [
        Self::fraction("p", 1_000_000_000_000),
        Self::fraction("n", 1_000_000_000),
        Self::fraction("u", 1_000_000),
        Self::fraction("m", 1_000),
        Self::ONE,
        Self::multiple("k", 1_000),
        Self::multiple("M", 1_000_000),
        Self::multiple("G", 1_000_000_000),
        Self::multiple("T", 1_000_000_000_000),
        Self::multiple("P", 1_000_000_000_000_000),
        Self::multiple("Ki", 1 << 10),
        Self::MI,
        Self::multiple("Gi", 1 << 30),
        Self::multiple("Ti", 1 << 40),
        Self::multiple("Pi", 1 << 50),
    ];

    const fn multiple(name: &'static str, numerator: u64) -> Self {
        Self { name, numerator, denominator: 1 }
    }

    const fn fraction(name: &'static str, denominator: u64) -> Self {
        Self { name, numerator: 1, denominator }
    }

    /// The unit with exactly this spelling.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|unit| unit.name == name)
    }

    pub fn name(self) -> &'static str {
        self.name
    }

    pub fn is_binary(self) -> bool {
        self.name.ends_with('i')
    }
}

/// A number as it was written, such as `16384`, `16Gi` or `1.5Gi`. Without a unit it is in its resource type's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Quantity {
    digits: u64,
    decimals: u8,
    unit: Unit,
}

impl Quantity {
    pub fn unit(self) -> Unit {
        self.unit
    }

    /// The amount in `unit`, rounded down, and whether that is exact. `None` when it overflows.
    pub fn convert(self, unit: Unit) -> Option<(i64, bool)> {
        let from = if self.unit == Unit::ONE { unit } else { self.unit };
        let above = (u128::from(self.digits) * u128::from(from.numerator)).checked_mul(unit.denominator.into())?;
        let below = u128::from(from.denominator) * u128::from(unit.numerator);
        let below = below.checked_mul(10u128.checked_pow(self.decimals.into())?)?;
        Some((i64::try_from(above / below).ok()?, above % below == 0))
    }
}

impl From<u64> for Quantity {
    fn from(digits: u64) -> Self {
        Self { digits, decimals: 0, unit: Unit::ONE }
    }
}

impl FromStr for Quantity {
    type Err = ResourceError;

    fn from_str(text: &str) -> Result<Self, ResourceError> {
        let text = text.trim();
        let (number, suffix) =
            text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if whole.len() + fraction.len() == 0 || fraction.contains('.') {
            return Err(ResourceError::NotANumber(text.into()));
        }
        let suffix = suffix.trim_start();
        let binary = || Unit::named(suffix.strip_suffix('B')?).filter(|unit| unit.is_binary());
        let unit = Unit::named(suffix).or_else(binary).ok_or_else(|| ResourceError::UnknownUnit(text.into()))?;
        let fraction = fraction.trim_end_matches('0');
        match (format!("0{whole}{fraction}").parse(), u8::try_from(fraction.len())) {
            (Ok(digits), Ok(decimals @ ..=18)) => Ok(Self { digits, decimals, unit }),
            _ => Err(ResourceError::TooLarge(text.into())),
        }
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (width, one) = (usize::from(self.decimals), 10u64.pow(self.decimals.into()));
        match width {
            0 => write!(out, "{}{}", self.digits, self.unit.name),
            _ => write!(out, "{}.{:0width$}{}", self.digits / one, self.digits % one, self.unit.name),
        }
    }
}
