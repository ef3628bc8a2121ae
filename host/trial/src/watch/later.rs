use heddle_core::forward_cluster;
use heddle_sdk::*;

const HOUR: Millis = 3_600_000;

/// A cluster in which nothing has happened but the passing of an hour, and so the fading of past usage.
pub(super) struct Later<'a>(pub &'a dyn Cluster);

impl Cluster for Later<'_> {
    fn now(&self) -> Millis {
        self.0.now() + HOUR
    }

    fn past_usage(&self, subject: Subject, half_life: Millis) -> f64 {
        self.0.past_usage(subject, half_life) * 0.5_f64.powf(HOUR as f64 / half_life as f64)
    }

    forward_cluster!(0);
    forward_cluster! { 0:
        containers_of(app: AppId) -> Vec<Container>;
        containers_on(node: NodeId) -> Vec<Container>;
        container(id: ContainerId) -> Option<Container>;
    }
}
