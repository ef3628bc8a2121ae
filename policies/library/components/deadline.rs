use heddle_sdk::*;

policy! {
    /// Serves first the app whose declared deadline is earliest.
    "deadline" => pub struct Deadline: AppOrder {
        /// An app that declares no deadline is due this long after its submission, so that it cannot starve.
        assumed: Period = Period::days(7) => Period::seconds(1)..,
        /// Serve an app that has missed its deadline after those that can still meet theirs.
        late_last: bool = false,
    }
}

impl AppOrder for Deadline {
    fn app_key(&self, app: &AppFacts, cluster: &dyn Cluster) -> Key {
        let due = app.deadline.unwrap_or(app.submitted + self.assumed.millis());
        let key = |late: bool| Key::new([f64::from(late), due as f64, -f64::from(app.priority)]);
        match app.deadline.filter(|_| self.late_last) {
            Some(deadline) if cluster.now() < deadline => key(false).until(deadline),
            Some(_) => key(true),
            None => key(false),
        }
    }

    fn needs(&self) -> Needs {
        Needs::NOTHING
    }
}
