use heddle_sdk::*;

policy! {
    /// Serves apps by a priority that rises as they wait, so that a stream of urgent work starves nobody.
    "aging" => pub struct Aging: AppOrder {
        /// The time since submission that is worth one level of priority.
        step: Period = Period::minutes(10) => Period::seconds(1)..=Period::days(365),
    }
}

impl AppOrder for Aging {
    /// Every app ages at the same rate, so two apps never change places and a key need not expire: a level of priority
    /// is just a head start of one step.
    fn app_key(&self, app: &AppFacts, _: &dyn Cluster) -> Key {
        Key::new([app.submitted as f64 - f64::from(app.priority) * self.step.millis() as f64])
    }

    fn needs(&self) -> Needs {
        Needs::NOTHING
    }
}
