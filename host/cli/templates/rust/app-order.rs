use heddle_sdk::*;

policy! {
    /// Serves apps by priority, then the smallest first.
    "my-policy" => pub struct MyPolicy: AppOrder {
        /// How much the memory that an app waits for counts toward its size.
        pending_weight: f64 = 1.0 => 0.0..=1.0,
    }
}

impl AppOrder for MyPolicy {
    fn app_key(&self, app: &AppFacts, _: &dyn Cluster) -> Key {
        // The smallest key goes first.
        let size = app.used_memory as f64 + self.pending_weight * app.pending_memory as f64;
        Key::new([-f64::from(app.priority), size])
    }
}

#[test]
fn priority_outranks_size() {
    let cluster = testing::TestCluster::new(Resources::new(4096, 4));
    let key = |priority, pending_memory| {
        MyPolicy::default().app_key(&AppFacts { priority, pending_memory, ..AppFacts::default() }, &cluster).parts
    };

    assert!(key(0, 1024) < key(0, 8192));
    assert!(key(1, 8192) < key(0, 1024));
}
