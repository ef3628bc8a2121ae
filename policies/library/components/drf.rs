use heddle_sdk::*;

policy! {
    /// Dominant resource fairness: serves first the app whose largest share of any resource is smallest.
    "drf" => pub struct Drf: AppOrder {
        /// Even out users first, by their weights, so that nobody gains by splitting work into more apps.
        by_user: bool = false,
        /// Serve higher priorities first, and be fair only among equals.
        priority_first: bool = false,
    }
}

impl AppOrder for Drf {
    fn app_key(&self, app: &AppFacts, _: &dyn Cluster) -> Key {
        let priority = if self.priority_first { app.priority } else { 0 };
        Key::new([-f64::from(priority), app.dominant_share])
    }

    fn user_key(&self, user: &UserFacts, _: &dyn Cluster) -> Key {
        Key::new([user.dominant_share / f64::from(user.weight.max(f32::MIN_POSITIVE))])
    }

    fn needs(&self) -> Needs {
        Needs { usage: true, started_reservations: true, totals: true, by_user: self.by_user, ..Needs::NOTHING }
    }
}
