use heddle_sdk::*;

policy! {
    /// Serves first the queue that lacks the most of its guarantee, as a part of the cluster.
    "my-policy" => pub struct MyPolicy: QueueOrder {
        /// The part of the cluster that one step of queue priority counts as.
        priority_step: f64 = 0.05 => 0.0..=1.0,
    }
}

impl QueueOrder for MyPolicy {
    fn queue_key(&self, queue: &QueueFacts, _: &dyn Cluster) -> Key {
        // The smallest key goes first, and false before true.
        let lacks = f64::from(queue.capacity - queue.used_of_partition);
        let claim = lacks + self.priority_step * f64::from(queue.priority);
        Key::new([f64::from(!queue.has_access), f64::from(lacks <= 0.0), -claim])
    }
}

#[test]
fn a_large_shortfall_goes_before_an_empty_small_queue() {
    let cluster = testing::TestCluster::new(Resources::new(4096, 4));
    let key = |capacity, used_of_partition| {
        let queue = QueueFacts { capacity, used_of_partition, has_access: true, ..QueueFacts::default() };
        MyPolicy::default().queue_key(&queue, &cluster).parts
    };

    assert!(key(0.8, 0.4) < key(0.2, 0.0));
}
