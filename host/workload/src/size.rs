use heddle_resource::{Amounts, MAX_AMOUNT, MEMORY, Unit, VCORES};

pub(crate) const GPU: &str = "yarn.io/gpu";

/// A container or node, in the three resources that traces record. Zero is "not stated".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Size {
    pub memory_mib: u64,
    pub vcores: u64,
    pub gpus: u64,
}

impl Size {
    /// Hadoop's default minimum allocation.
    pub const MINIMUM: Self = Self::new(1024, 1);
    /// Hadoop's default maximum allocation.
    pub const MAXIMUM: Self = Self::new(8192, 4);

    pub const fn new(memory_mib: u64, vcores: u64) -> Self {
        Self { memory_mib, vcores, gpus: 0 }
    }

    pub fn of(amounts: &Amounts) -> Self {
        let amount = |names: &[&str], unit| {
            let found = amounts.0.iter().find(|(name, _)| names.contains(&name.as_str()));
            found
                .map_or(0, |(_, quantity)| quantity.convert(unit).map_or(u64::MAX, |(amount, _)| amount.unsigned_abs()))
        };
        Self {
            memory_mib: amount(&[MEMORY, "memory"], Unit::MI),
            vcores: amount(&[VCORES], Unit::ONE),
            gpus: amount(&[GPU, "gpu"], Unit::ONE),
        }
    }

    pub fn amounts(self) -> Amounts {
        let named = [(MEMORY, self.memory_mib), (VCORES, self.vcores), (GPU, self.gpus)];
        Amounts(named.into_iter().filter(|&(_, amount)| amount > 0).map(|(name, n)| (name.into(), n.into())).collect())
    }

    pub fn each(self, other: Self, combine: fn(u64, u64) -> u64) -> Self {
        Self {
            memory_mib: combine(self.memory_mib, other.memory_mib),
            vcores: combine(self.vcores, other.vcores),
            gpus: combine(self.gpus, other.gpus),
        }
    }

    pub fn each_max(self, other: Self) -> Self {
        self.each(other, u64::max)
    }

    pub fn is_possible(self) -> bool {
        self.memory_mib.max(self.vcores).max(self.gpus) <= MAX_AMOUNT.unsigned_abs()
    }

    /// The memory that Hadoop's default minimum allocation rounds this up to.
    pub fn granted_memory(self) -> u64 {
        self.memory_mib.max(1).div_ceil(Self::MINIMUM.memory_mib).saturating_mul(Self::MINIMUM.memory_mib)
    }
}
