//! Writes lists of large records into a guest's memory. Wasmtime's own code looks the memory up afresh for every
//! field, which was half of a preemption round.

use std::mem::MaybeUninit;

use heddle_sdk::wire::Wire;
use heddle_sdk::{App, AppId, Cluster, Container, Node, NodeId, PartitionId, Queue, QueueId, Resources, Round, Share};
use wasmtime::component::__internal::{CanonicalAbiInfo, InstanceType, InterfaceType, LowerContext};
use wasmtime::component::{ComponentType, Linker, Lower};
use wasmtime::{Result, Store, StoreContextMut};

use crate::bindings::roles::preemption;
use crate::bindings::wit;
use crate::imports::Guest;

/// Takes the place of the generated bindings of these imports.
pub(crate) fn add_to_linker(linker: &mut Linker<Guest>) -> Result<()> {
    type Call<'a> = StoreContextMut<'a, Guest>;
    fn list<T>(mut call: Call, read: impl FnOnce(&dyn Cluster) -> Vec<T>) -> Result<(Packed<T>,)> {
        Ok((Packed(call.data_mut().look(read, Vec::len)?),))
    }
    let mut cluster = linker.allow_shadowing(true).instance("heddle:policy/cluster@1.0.0")?;
    cluster.func_wrap("containers-of", |call: Call, (app,): (u32,)| list(call, |it| it.containers_of(AppId(app))))?;
    cluster
        .func_wrap("containers-on", |call: Call, (node,): (u32,)| list(call, |it| it.containers_on(NodeId(node))))?;
    cluster.func_wrap("nodes", |call: Call, (partition,): (u32,)| list(call, |it| it.nodes(PartitionId(partition))))?;
    cluster.func_wrap("reserved-nodes", |call: Call, (): ()| list(call, |it| it.reserved_nodes()))?;
    cluster.func_wrap("apps", |call: Call, (leaf, partition): (u32, u32)| {
        list(call, |it| it.apps(QueueId(leaf), PartitionId(partition)))
    })
}

/// Takes the place of the generated call. Wasmtime checks these records against the component's own.
pub(crate) fn make_plan(role: &preemption::Guest, store: &mut Store<Guest>, round: &Round) -> Result<wit::Plan> {
    let queue = |queue: &Queue| PackedQueue {
        id: queue.id.0,
        path: queue.path.clone(),
        parent: queue.parent.to_wire(),
        is_leaf: queue.is_leaf,
        priority: queue.priority,
        ordering: queue.ordering.clone(),
        preemptable: queue.preemptable,
        preempt_within: queue.preempt_within,
        fair_share_within: queue.fair_share_within,
        master_share: queue.master_share,
        shares: Packed(queue.shares.clone()),
    };
    let queues = round.queues.iter().map(queue).collect();
    let round = PackedRound { queues, cap: round.cap.to_wire(), owed: round.owed.clone().to_wire() };
    let function = role.func_make_plan().func().typed::<(PackedRound,), (wit::Plan,)>(&*store)?;
    Ok(function.call(store, (round,))?.0)
}

#[derive(ComponentType, Lower)]
#[component(record)]
struct PackedRound {
    queues: Vec<PackedQueue>,
    cap: wit::Resources,
    owed: Vec<wit::Debt>,
}

#[derive(ComponentType, Lower)]
#[component(record)]
struct PackedQueue {
    id: u32,
    path: String,
    parent: Option<u32>,
    #[component(name = "is-leaf")]
    is_leaf: bool,
    priority: i32,
    ordering: String,
    preemptable: bool,
    #[component(name = "preempt-within")]
    preempt_within: bool,
    #[component(name = "fair-share-within")]
    fair_share_within: bool,
    #[component(name = "master-share")]
    master_share: f32,
    shares: Packed<Share>,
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
        self.flag(value.is_some());
        let Some(value) = value else {
            self.at = self.at.next_multiple_of(N) + N;
            return self;
        };
        self.put(value)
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

impl Record for Node {
    type Wit = wit::Node;

    #[inline(always)]
    fn write(&self, out: &mut Fields) {
        out.word(self.id.0).word(self.partition.0).amount(&self.total).amount(&self.free).amount(&self.killable);
        out.flag(self.reservation.is_some());
        self.reservation.iter().for_each(|reservation| reservation.write(out));
    }
}

impl Record for Share {
    type Wit = wit::Share;

    #[inline(always)]
    fn write(&self, out: &mut Fields) {
        out.amount(&self.guarantee).amount(&self.maximum).amount(&self.used).amount(&self.reserved);
        out.amount(&self.killable).amount(&self.demand).amount(&self.unreserved_demand);
        out.put(self.capacity.to_le_bytes()).put(self.maximum_capacity.to_le_bytes());
        out.put(self.used_of_guarantee.to_le_bytes());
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
