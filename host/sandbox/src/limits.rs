use std::time::Duration;

use wasmtime::{ResourceLimiter, Result};

use heddle_core::Fault;

use crate::Quota;

/// Each reserves gigabytes of address space.
pub(crate) const MEMORIES: usize = 4;
pub(crate) const TABLES: usize = 64;
/// Handles to a component's own resources are kept in the host's memory.
pub(crate) const HANDLES: usize = 10_000;

/// What one instance of a policy may use. A unit of fuel is about one Wasm instruction.
///
/// The defaults let Python and JavaScript policies run, which need some hundred times the fuel of Rust ones.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// A component with an interpreter inside is about 20 MB.
    pub component_bytes: usize,
    /// Over all of its memories. It holds every container of a cluster of a million.
    pub memory_bytes: usize,
    /// The same, for an instance that gives keys.
    pub ordering_memory_bytes: usize,
    pub start_up_fuel: u64,
    pub key_fuel: u64,
    /// For a plan or a batch of verdicts, before `fuel_per_item`.
    pub round_fuel: u64,
    /// For each queue, app, node and container that the call could read.
    pub fuel_per_item: u64,
    /// Imports run outside the fuel meter, so the items that they return are counted instead.
    pub reads: u64,
    pub reads_per_item: u64,
    /// Of one answer, or one argument of an import, before `answer_bytes_per_item`.
    pub answer_bytes: usize,
    pub answer_bytes_per_item: usize,
    /// Only a backstop: fuel runs out first, and gives the same verdict on any machine.
    pub deadline: Duration,
    pub log_lines: usize,
    pub log_line_chars: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            component_bytes: 128 << 20,
            memory_bytes: 512 << 20,
            ordering_memory_bytes: 512 << 20,
            start_up_fuel: 2_000_000_000,
            key_fuel: 50_000_000,
            round_fuel: 500_000_000,
            fuel_per_item: 500_000,
            reads: 500_000,
            reads_per_item: 50,
            answer_bytes: 4 << 20,
            answer_bytes_per_item: 512,
            deadline: Duration::from_secs(180),
            log_lines: 200,
            log_line_chars: 2000,
        }
    }
}

/// What one call may use.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub fuel: u64,
    pub reads: u64,
    pub answer_bytes: usize,
}

impl Limits {
    pub(crate) fn for_start_up(&self) -> Budget {
        Budget { fuel: self.start_up_fuel, ..self.for_key() }
    }

    #[inline]
    pub(crate) fn for_key(&self) -> Budget {
        Budget { fuel: self.key_fuel, reads: self.reads, answer_bytes: self.answer_bytes }
    }

    pub(crate) fn for_round(&self, items: u64) -> Budget {
        Budget {
            fuel: self.round_fuel.saturating_add(self.fuel_per_item.saturating_mul(items)),
            reads: self.reads.saturating_add(self.reads_per_item.saturating_mul(items)),
            answer_bytes: self.answer_bytes.saturating_add(self.answer_bytes_per_item.saturating_mul(items as usize)),
        }
    }
}

/// Wasmtime's own limiter caps each memory and table apart. This one caps their sum.
pub(crate) struct Footprint {
    pub bytes: usize,
    pub limit: usize,
    pub quota: Option<Quota>,
}

impl Footprint {
    pub fn lower_limit(&mut self, limit: usize) -> Result<(), Fault> {
        self.limit = self.limit.min(limit);
        if self.bytes > self.limit { Err(Fault::OutOfMemory) } else { Ok(()) }
    }

    /// Growth past the guest's own `maximum` merely fails, and takes nothing.
    fn grow(&mut self, current: usize, desired: usize, maximum: Option<usize>, unit: usize) -> Result<bool> {
        if maximum.is_some_and(|maximum| desired > maximum) {
            return Ok(false);
        }
        let bytes = (desired - current).saturating_mul(unit);
        if self.bytes.saturating_add(bytes) > self.limit {
            return Err(Fault::OutOfMemory.into());
        }
        self.quota.iter().try_for_each(|quota| quota.take_memory(bytes))?;
        self.bytes += bytes;
        Ok(true)
    }
}

impl Drop for Footprint {
    fn drop(&mut self) {
        self.quota.iter().for_each(|quota| quota.return_memory(self.bytes));
    }
}

impl ResourceLimiter for Footprint {
    fn memory_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> Result<bool> {
        self.grow(current, desired, maximum, 1)
    }

    fn table_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> Result<bool> {
        self.grow(current, desired, maximum, size_of::<usize>())
    }

    /// A Python policy links a few dozen modules.
    fn instances(&self) -> usize {
        256
    }

    fn tables(&self) -> usize {
        TABLES
    }

    fn memories(&self) -> usize {
        MEMORIES
    }
}
