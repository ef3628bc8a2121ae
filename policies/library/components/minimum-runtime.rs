use heddle_sdk::*;

policy! {
    /// Lets every container run for a while, and lets no task be preempted again and again.
    "minimum-runtime" => pub struct MinimumRuntime: Protection {
        /// How long after its start a container cannot be preempted.
        runtime: Period = Period::minutes(5) => ..=Period::days(365),
        /// How many times one task may be preempted. After that it runs to its end.
        max_preemptions: u32 = 3 => 1..,
    }
}

impl Protection for MinimumRuntime {
    fn protects(&self, container: &Container, cluster: &dyn Cluster) -> bool {
        container.times_preempted >= self.max_preemptions || cluster.now() < container.started + self.runtime.millis()
    }
}
