//! Writes lists of containers and apps into a guest's memory. Wasmtime's own code looks the memory up afresh for every
//! field, which was half of a preemption round.

use std::mem::MaybeUninit;

use heddle_sdk::wire::Wire;
use heddle_sdk::{App, AppId, Container, NodeId, PartitionId, QueueId, Resources};
use wasmtime::component::__internal::{CanonicalAbiInfo, InstanceType, InterfaceType, LowerContext};
use wasmtime::component::{ComponentType, Linker, Lower};
use wasmtime::{Result, StoreContextMut};

use crate::bindings::wit;
use crate::imports::Guest;

/// Takes the place of the generated bindings of these imports.
pub(crate) fn add_to_linker(linker: &mut Linker<Guest>) -> Result<()> {
    type Call<'a> = StoreContextMut<'a, Guest>;
    let mut cluster = linker.allow_shadowing(true).instance("heddle:policy/cluster@1.0.0")?;
    cluster.func_wrap("containers-of", |mut call: Call, (app,): (u32,)| {
        call.data_mut().look(|cluster| cluster.containers_of(AppId(app)), Vec::len).map(|list| (Packed(list),))
    })?;
    cluster.func_wrap("containers-on", |mut call: Call, (node,): (u32,)| {
        call.data_mut().look(|cluster| cluster.containers_on(NodeId(node)), Vec::len).map(|list| (Packed(list),))
    })?;
    cluster.func_wrap("apps", |mut call: Call, (leaf, partition): (u32, u32)| {
        call.data_mut()
            .look(|cluster| cluster.apps(QueueId(leaf), PartitionId(partition)), Vec::len)
            .map(|list| (Packed(list),))
    })
}

struct Packed<T>(Vec<T>);

/// The canonical ABI's layout: each field in turn, at the next multiple of its alignment.
struct Fields<'a> {
    bytes: &'a mut [u8],
    at: usize,
}

impl Fields<'_> {
    #[inline(always)]
    fn put<const N: usize>(&mut self, value: [u8; N]) -> &mut Self {
        self.at = self.at.next_multiple_of(N) + N;
        self.bytes[self.at - N..self.at].copy_from_slice(&value);
        self
    }

    #[inline(always)]
    fn flag(&mut self, value: bool) -> &mut Self {
        self.put([value.into()])
    }

    #[inline(always)]
    fn word(&mut self, value: u32) -> &mut Self {
        self.put(value.to_le_bytes())
    }

    #[inline(always)]
    fn optional<const N: usize>(&mut self, value: Option<[u8; N]>) -> &mut Self {
        self.at = self.at.next_multiple_of(N);
        self.flag(value.is_some()).put(value.unwrap_or([0; N]))
    }

    #[inline(always)]
    fn time(&mut self, value: Option<u64>) -> &mut Self {
        self.optional(value.map(u64::to_le_bytes))
    }

    #[inline(always)]
    fn amount(&mut self, value: &Resources) -> &mut Self {
        value.0.iter().fold(self, |fields, amount| fields.put(amount.to_le_bytes()))
    }
}

trait Record: Wire<Self::Wit> + Clone + Send + Sync {
    type Wit: Lower;

    /// In the order of the WIT.
    fn write(&self, out: &mut Fields);
}

impl Record for Container {
    type Wit = wit::Container;

    #[inline(always)]
    fn write(&self, out: &mut Fields) {
        let state: wit::ContainerState = self.state.to_wire();
        out.put(self.id.0.to_le_bytes()).word(self.app.0).word(self.queue.0).word(self.node.0).word(self.partition.0);
        out.amount(&self.size).put([state as u8]).optional(self.request.map(u32::to_le_bytes));
        out.put(self.request_priority.to_le_bytes()).flag(self.borrowed).flag(self.protected);
        out.put(self.started.to_le_bytes()).time(self.warned).time(self.last_checkpoint).time(self.time_limit);
        out.put(self.times_preempted.to_le_bytes());
    }
}

impl Record for App {
    type Wit = wit::App;

    #[inline(always)]
    fn write(&self, out: &mut Fields) {
        out.word(self.id.0).word(self.queue.0).word(self.user.0).put(self.priority.to_le_bytes());
        out.put(self.submitted.to_le_bytes()).time(self.deadline).flag(self.active).flag(self.needs_master);
        out.amount(&self.master).amount(&self.used).amount(&self.reserved).amount(&self.pending);
    }
}

// SAFETY: the type's description and its flat form are those of a list of the generated records.
unsafe impl<T: Record> ComponentType for Packed<T> {
    type Lower = <Vec<T::Wit> as ComponentType>::Lower;

    const ABI: CanonicalAbiInfo = Vec::<T::Wit>::ABI;

    fn typecheck(ty: &InterfaceType, types: &InstanceType<'_>) -> Result<()> {
        Vec::<T::Wit>::typecheck(ty, types)
    }
}

// SAFETY: the generated records fill the flat form, and memory is written only through a checked slice.
unsafe impl<T: Record> Lower for Packed<T> {
    fn linear_lower_to_flat<U>(
        &self,
        context: &mut LowerContext<'_, U>,
        ty: InterfaceType,
        flat: &mut MaybeUninit<Self::Lower>,
    ) -> Result<()> {
        self.0.clone().to_wire().linear_lower_to_flat(context, ty, flat)
    }

    fn linear_lower_to_memory<U>(&self, context: &mut LowerContext<'_, U>, _: InterfaceType, at: usize) -> Result<()> {
        // Wasmtime checks that the guest's answer is aligned, and lies in its memory.
        let list = context.realloc(0, 0, T::Wit::ALIGN32, self.0.len() * T::Wit::SIZE32)?;
        let memory = context.as_slice_mut();
        for (record, bytes) in self.0.iter().zip(memory[list..].chunks_exact_mut(T::Wit::SIZE32)) {
            record.write(&mut Fields { bytes, at: 0 });
        }
        Fields { bytes: &mut memory[at..], at: 0 }.word(list as u32).word(self.0.len() as u32);
        Ok(())
    }
}
