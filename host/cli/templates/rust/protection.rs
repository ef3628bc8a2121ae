use heddle_sdk::*;

policy! {
    /// Spares containers that would lose too much work.
    "my-policy" => pub struct MyPolicy: Protection {
        /// The most running time that one kill may destroy.
        most_lost: Period = Period::minutes(30),
    }
}

impl Protection for MyPolicy {
    fn protects(&self, container: &Container, cluster: &dyn Cluster) -> bool {
        container.unsaved_work(cluster.now()) > self.most_lost.millis()
    }
}

#[test]
fn a_checkpoint_ends_the_protection() {
    let cluster = testing::TestCluster::new(Resources::new(4096, 4)).at(Period::hours(1).millis());
    let unsaved = Container::default();
    let saved = Container { last_checkpoint: Some(Period::minutes(50).millis()), ..unsaved };

    assert!(MyPolicy::default().protects(&unsaved, &cluster));
    assert!(!MyPolicy::default().protects(&saved, &cluster));
}
