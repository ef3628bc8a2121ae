//! Who is offered a node first. The host breaks ties: queues in the config's order, apps in order of submission.

use heddle_sdk::*;

declare! {
    /// Serves first the queue that uses the least of its guarantee.
    "utilization" => pub struct Utilization: QueueOrder {}
}

impl QueueOrder for Utilization {
    fn queue_key(&self, queue: &QueueFacts, _: &dyn Cluster) -> Key {
        utilization_key(queue, 0)
    }

    fn needs(&self) -> Needs {
        Needs { usage: true, totals: true, ..Needs::NOTHING }
    }
}

declare! {
    /// Serves queues below their guarantee first, by priority, and then those above it, by priority.
    "priority-utilization" => pub struct PriorityUtilization: QueueOrder {}
}

impl QueueOrder for PriorityUtilization {
    fn queue_key(&self, queue: &QueueFacts, _: &dyn Cluster) -> Key {
        utilization_key(queue, queue.priority)
    }

    fn needs(&self) -> Needs {
        Utilization {}.needs()
    }
}

fn utilization_key(queue: &QueueFacts, priority: i32) -> Key {
    let unguaranteed = queue.capacity == 0.0;
    let used = if unguaranteed { queue.used_of_partition } else { queue.used_of_guarantee };
    let is_fixed = queue.fixed_memory != 0 || queue.fixed_vcores != 0;
    Key::new([
        f64::from(!queue.has_access),
        f64::from(unguaranteed),
        f64::from(used >= 1.0),
        -f64::from(priority),
        f64::from(used),
        // Between equally busy queues, the larger goes first.
        -queue.fixed_memory as f64,
        -queue.fixed_vcores as f64,
        if is_fixed { 0.0 } else { -f64::from(queue.capacity) },
    ])
}

declare! {
    /// Serves apps by priority, then in order of submission.
    "fifo" => pub struct Fifo: AppOrder {}
}

impl AppOrder for Fifo {
    fn app_key(&self, app: &AppFacts, _: &dyn Cluster) -> Key {
        Key::new([-f64::from(app.priority)])
    }

    fn needs(&self) -> Needs {
        Needs::NOTHING
    }
}

declare! {
    /// Serves first the app that holds the least memory, whatever its priority.
    "fair" => pub struct Fair: AppOrder {
        /// Discount what an app holds by the logarithm of its size, so that small apps do not crowd out large ones.
        size_based_weight: bool = false,
    }
}

impl AppOrder for Fair {
    fn app_key(&self, app: &AppFacts, _: &dyn Cluster) -> Key {
        let size = app.used_memory + app.pending_memory;
        let mut held = app.used_memory as f64;
        if self.size_based_weight && held > 0.0 {
            held /= libm::log1p(size as f64) / std::f64::consts::LN_2;
        }
        // Of apps that began together and hold the same, one that is known to want something goes first.
        let size_is_known = app.has_started || (self.size_based_weight && !app.needs_master);
        Key::new([held, app.attempt_began as f64, f64::from(!size_is_known || size == 0)])
    }

    fn needs(&self) -> Needs {
        // As in Hadoop, a reservation that starts is noticed only with the app's next container.
        Needs { usage: true, demand: self.size_based_weight, ..Needs::NOTHING }
    }
}
