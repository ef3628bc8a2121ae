use heddle_sdk::*;

policy! {
    /// Lets an app's tags say whether it may be preempted, whatever its priority.
    "by-tag" => pub struct ByTag: Protection {
        /// An app with one of these tags is never preempted. Case does not matter.
        protected: Vec<String> = vec!["non-preemptible".into()],
        /// An app with one of these tags may be preempted, unless it has a protected tag too.
        preemptible: Vec<String> = vec!["preemptible".into()],
        /// Whether to protect an app that has neither kind of tag.
        protect_others: bool = false,
    }
}

impl Protection for ByTag {
    fn protects(&self, container: &Container, cluster: &dyn Cluster) -> bool {
        let tags = cluster.tags(container.app);
        let has_any = |names: &[String]| names.iter().any(|name| tags.iter().any(|tag| tag.eq_ignore_ascii_case(name)));
        has_any(&self.protected) || (self.protect_others && !has_any(&self.preemptible))
    }
}
