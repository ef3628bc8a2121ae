use heddle_sdk::Resources;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Amounts in the order of [`Ledger::resource_types`](super::Ledger::resource_types), stored without trailing zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size(pub Resources);

impl Size {
    /// For when the list of types changes: `from` gives each new type's old place, if it had one.
    pub(super) fn rearrange(&mut self, from: &[Option<usize>]) {
        let old = std::mem::take(&mut self.0);
        for (place, was) in from.iter().enumerate() {
            self.0[place] = was.map_or(0, |was| old[was]);
        }
    }
}

impl Serialize for Size {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Resources(amounts) = &self.0;
        amounts[..amounts.iter().rposition(|&amount| amount != 0).map_or(0, |last| last + 1)].serialize(out)
    }
}

impl<'de> Deserialize<'de> for Size {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let (stored, mut size) = (Vec::<i64>::deserialize(input)?, Resources::ZERO);
        let places = size.0.get_mut(..stored.len()).ok_or_else(|| de::Error::custom("too many resource types"))?;
        places.copy_from_slice(&stored);
        Ok(Self(size))
    }
}
