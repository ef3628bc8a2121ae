//! The `cluster` interface, answered from the view that the current call was given.

use std::collections::VecDeque;

use heddle_core::Fault;
use heddle_sdk::Cluster;
use heddle_sdk::wire::Wire;
use scoped_tls_hkt::scoped_thread_local;
use wasmtime::Result;

use crate::bindings::heddle::policy::cluster;
use crate::bindings::wit;
use crate::limits::Footprint;
use crate::{Limits, Quota};

// A store's data cannot borrow, so the view is lent to the thread for the length of a call.
scoped_thread_local!(pub(crate) static CLUSTER: for<'a> &'a (dyn Cluster + 'a));

/// Crossing the boundary costs about as much as copying this many items.
const READS_PER_CALL: u64 = 4;

/// What the host keeps for one instance.
pub(crate) struct Guest {
    pub footprint: Footprint,
    pub reads_left: u64,
    /// The latest lines.
    pub log: VecDeque<String>,
    pub limits: Limits,
    /// It was called directly, and wanted an import that only its component can have.
    pub needs_component: bool,
}

impl Guest {
    pub fn new(limits: Limits, quota: Option<Quota>) -> Self {
        Self {
            footprint: Footprint { bytes: 0, limit: limits.memory_bytes, quota },
            reads_left: 0,
            log: VecDeque::new(),
            limits,
            needs_component: false,
        }
    }

    fn charge(&mut self, items: usize) -> Result<()> {
        let left = self.reads_left.checked_sub(READS_PER_CALL + items as u64);
        self.reads_left = left.unwrap_or(0);
        Ok(left.map(drop).ok_or(Fault::TooManyReads)?)
    }

    fn read<W, T: Wire<W>>(
        &mut self,
        read: impl FnOnce(&dyn Cluster) -> T,
        items: impl FnOnce(&T) -> usize,
    ) -> Result<W> {
        self.look(read, items).map(T::to_wire)
    }

    pub fn look<T>(&mut self, read: impl FnOnce(&dyn Cluster) -> T, items: impl FnOnce(&T) -> usize) -> Result<T> {
        if !CLUSTER.is_set() {
            return Err(Fault::Trap("it read the cluster while it was starting".into()).into());
        }
        let answer = CLUSTER.with(read);
        self.charge(items(&answer))?;
        Ok(answer)
    }
}

macro_rules! reads {
    ($($import:ident($($name:ident: $type:ty),*) -> $answer:ty = $method:ident, $items:expr;)*) => {$(
        fn $import(&mut self, $($name: $type),*) -> Result<$answer> {
            self.read(|cluster| cluster.$method($(Wire::from_wire($name)),*), $items)
        }
    )*};
}

impl wit::Host for Guest {}

impl cluster::Host for Guest {
    reads! {
        now() -> u64 = now, |_| 0;
        get_overview() -> wit::Overview = overview, |overview| overview.partitions.len();
        get_rules() -> wit::Rules = rules, |_| 1;
        get_queue(id: u32) -> Option<wit::Queue> = queue, |_| 10;
        apps(leaf: u32, partition: u32) -> Vec<wit::App> = apps, Vec::len;
        get_app(id: u32, partition: u32) -> Option<wit::App> = app, |_| 1;
        tags(app: u32) -> Vec<String> = tags, Vec::len;
        requests(app: u32) -> Vec<wit::Request> = requests, Vec::len;
        finished_tasks(app: u32, request: u32) -> wit::RunTimes = finished_tasks, |_| 1;
        users(leaf: u32, partition: u32) -> Vec<wit::User> = users, Vec::len;
        user_name(id: u32) -> String = user_name, |_| 1;
        containers_of(app: u32) -> Vec<wit::Container> = containers_of, Vec::len;
        containers_on(node: u32) -> Vec<wit::Container> = containers_on, Vec::len;
        get_container(id: u64) -> Option<wit::Container> = container, |_| 1;
        nodes(partition: u32) -> Vec<wit::Node> = nodes, Vec::len;
        reserved_nodes() -> Vec<wit::Node> = reserved_nodes, Vec::len;
        past_usage(subject: wit::Subject, half_life: u64) -> f64 = past_usage, |_| 1;
    }

    fn log(&mut self, line: String) -> Result<()> {
        self.charge(line.len() / 64)?;
        if self.log.len() >= self.limits.log_lines {
            self.log.pop_front();
        }
        let end = line.char_indices().nth(self.limits.log_line_chars).map_or(line.len(), |(end, _)| end);
        self.log.push_back(line[..end].into());
        Ok(())
    }
}
