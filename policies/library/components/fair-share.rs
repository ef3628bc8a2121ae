use heddle_sdk::*;

policy! {
    /// Serves first the queue, the user and the app that have used the least lately, for their share.
    "fair-share" => pub struct FairShare: QueueOrder, AppOrder {
        /// How long it takes for past usage to count half as much.
        half_life: Period = Period::days(7) => Period::seconds(1)..=Period::days(365),
        /// How often the order is brought up to date. It is at most the half-life.
        refresh: Period = Period::minutes(5) => Period::seconds(1)..=Period::days(1),
    }
}

impl FairShare {
    /// All keys expire together. One that is made in between has its decay since the last refresh undone, so that it
    /// compares fairly with those made then.
    fn key(&self, rank: f64, subject: Subject, share: f32, cluster: &dyn Cluster) -> Key {
        let (now, half_life) = (cluster.now(), self.half_life.millis());
        let refresh = self.refresh.millis().min(half_life);
        let usage = cluster.past_usage(subject, half_life) * ((now % refresh) as f64 / half_life as f64).exp2();
        Key::new([rank, usage / f64::from(share.max(f32::MIN_POSITIVE))]).until(now - now % refresh + refresh)
    }
}

impl QueueOrder for FairShare {
    /// Guarantees outrank history. Otherwise room preempted for a queue could go straight back to the borrower.
    fn queue_key(&self, queue: &QueueFacts, cluster: &dyn Cluster) -> Key {
        let rank = match queue {
            QueueFacts { has_access: false, .. } => 3.0,
            QueueFacts { capacity: 0.0, .. } => 2.0,
            _ => f64::from(queue.used_of_guarantee >= 1.0),
        };
        self.key(rank, Subject::Queue(queue.id), queue.capacity, cluster)
    }

    fn needs(&self) -> Needs {
        Needs { usage: true, totals: true, ..Needs::NOTHING }
    }
}

impl AppOrder for FairShare {
    fn user_key(&self, user: &UserFacts, cluster: &dyn Cluster) -> Key {
        self.key(0.0, Subject::User(user.id), user.weight, cluster)
    }

    /// Priority only orders a user's own apps.
    fn app_key(&self, app: &AppFacts, cluster: &dyn Cluster) -> Key {
        self.key(-f64::from(app.priority), Subject::App(app.id), 1.0, cluster)
    }

    fn needs(&self) -> Needs {
        Needs { by_user: true, half_life: Some(self.half_life.millis()), ..Needs::NOTHING }
    }
}
