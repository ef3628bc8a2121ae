use heddle_sdk::*;

const HOUR: Millis = 3_600_000;

/// A cluster in which nothing has happened but the passing of an hour, and so the fading of past usage.
pub(super) struct Later<'a>(pub &'a dyn Cluster);

macro_rules! as_before {
    ($($method:ident($($name:ident: $type:ty),*) -> $answer:ty;)*) => {$(
        fn $method(&self, $($name: $type),*) -> $answer {
            self.0.$method($($name),*)
        }
    )*};
}

impl Cluster for Later<'_> {
    fn now(&self) -> Millis {
        self.0.now() + HOUR
    }

    fn past_usage(&self, subject: Subject, half_life: Millis) -> f64 {
        self.0.past_usage(subject, half_life) * 0.5_f64.powf(HOUR as f64 / half_life as f64)
    }

    as_before! {
        overview() -> Overview;
        rules() -> Rules;
        queue(id: QueueId) -> Option<Queue>;
        apps(leaf: QueueId, partition: PartitionId) -> Vec<App>;
        app(id: AppId, partition: PartitionId) -> Option<App>;
        tags(app: AppId) -> Vec<String>;
        requests(app: AppId) -> Vec<Request>;
        finished_tasks(app: AppId, request: u32) -> RunTimes;
        users(leaf: QueueId, partition: PartitionId) -> Vec<User>;
        user_name(id: UserId) -> String;
        containers_of(app: AppId) -> Vec<Container>;
        containers_on(node: NodeId) -> Vec<Container>;
        container(id: ContainerId) -> Option<Container>;
        nodes(partition: PartitionId) -> Vec<Node>;
        reserved_nodes() -> Vec<Node>;
        log(line: &str) -> ();
    }
}
