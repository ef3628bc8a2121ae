use heddle_sdk::*;

policy! {
    /// Takes back borrowed room from the containers that would lose the least work.
    "my-policy" => pub struct MyPolicy: Preemption {
        /// How much work each earlier preemption of a task counts as.
        mercy: Period = Period::minutes(5),
    }
}

impl Preemption for MyPolicy {
    fn plan(&self, round: &Round, cluster: &dyn Cluster) -> Plan {
        // Hadoop's shares say how much each queue gives up. The smallest keys go first.
        heddle_capacity::plan_by(round, cluster, |task| {
            let loss = task.unsaved_work(cluster.now()) + u64::from(task.times_preempted) * self.mercy.millis();
            Key::new([loss as f64])
        })
    }
}

#[test]
fn the_container_that_saved_its_work_goes_first() {
    let mut cluster = testing::TestCluster::new(Resources::new(4096, 4)).at(Period::hours(1).millis());
    let (batch, web) = (cluster.add_queue("batch", 0.5), cluster.add_queue("web", 0.5));
    let (nightly, shop) = (cluster.add_app(batch).id, cluster.add_app(web).id);
    let size = Resources::new(1024, 1);
    let saved = cluster.start(nightly, size);
    saved.last_checkpoint = Some(Period::minutes(59).millis());
    let saved = saved.id;
    for _ in 0..3 {
        cluster.start(nightly, size).started = Period::minutes(30).millis();
    }
    cluster.ask(shop, size, 1);

    let plan = MyPolicy::default().plan(&cluster.round(), &cluster);
    assert_eq!(testing::victims(&plan), [saved]);
}
