//! Takes lists of containers as the host laid them out. They are most of what a round reads, and the generated bindings
//! would copy each one twice.

use std::mem::MaybeUninit;

use crate::*;

#[link(wasm_import_module = "heddle:policy/cluster@1.0.0")]
unsafe extern "C" {
    #[link_name = "containers-of"]
    fn containers_of(app: u32, answer: *mut List);
    #[link_name = "containers-on"]
    fn containers_on(node: u32, answer: *mut List);
}

pub fn of(app: AppId) -> Vec<Container> {
    read(containers_of, app.0)
}

pub fn on(node: NodeId) -> Vec<Container> {
    read(containers_on, node.0)
}

fn read(import: unsafe extern "C" fn(u32, *mut List), id: u32) -> Vec<Container> {
    let mut list = List(std::ptr::null_mut(), 0);
    // SAFETY: by the canonical ABI, the host fills an allocation of exactly this many records, and hands it over.
    let records = unsafe {
        import(id, &raw mut list);
        Vec::from_raw_parts(list.0, list.1, list.1)
    };
    records.iter().map(Record::container).collect()
}

#[repr(C)]
struct List(*mut Record, usize);

/// The WIT's `container`, which can never change. The canonical ABI lays a record out as C does.
#[repr(C)]
struct Record {
    id: u64,
    app: u32,
    queue: u32,
    node: u32,
    partition: u32,
    size: [i64; MAX_TYPES],
    state: u8,
    request: Optional<u32>,
    request_priority: i32,
    borrowed: bool,
    protected: bool,
    started: Millis,
    warned: Optional<Millis>,
    last_checkpoint: Optional<Millis>,
    time_limit: Optional<Millis>,
    times_preempted: u32,
}

#[repr(C)]
struct Optional<T>(bool, MaybeUninit<T>);

impl<T: Copy> Optional<T> {
    fn get(&self) -> Option<T> {
        // SAFETY: the host writes the value whenever it sets the flag.
        self.0.then(|| unsafe { self.1.assume_init() })
    }
}

impl Record {
    #[inline]
    fn container(&self) -> Container {
        Container {
            id: ContainerId(self.id),
            app: AppId(self.app),
            queue: QueueId(self.queue),
            node: NodeId(self.node),
            partition: PartitionId(self.partition),
            size: Resources(self.size),
            state: match self.state {
                0 => ContainerState::Reserved,
                1 => ContainerState::Running,
                2 => ContainerState::Killable,
                _ => ContainerState::Stopping,
            },
            request: self.request.get(),
            request_priority: self.request_priority,
            borrowed: self.borrowed,
            protected: self.protected,
            started: self.started,
            warned: self.warned.get(),
            last_checkpoint: self.last_checkpoint.get(),
            time_limit: self.time_limit.get(),
            times_preempted: self.times_preempted,
        }
    }
}
