/// For a `Cluster` that wraps another in `$field`: passes on the methods that tell neither of time nor of containers.
#[macro_export]
macro_rules! forward_cluster {
    ($field:tt) => {
        $crate::forward_cluster! { $field:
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
            nodes(partition: PartitionId) -> Vec<Node>;
            reserved_nodes() -> Vec<Node>;
            log(line: &str) -> ();
        }
    };
    ($field:tt: $($method:ident($($name:ident: $type:ty),*) -> $answer:ty;)*) => {$(
        fn $method(&self, $($name: $type),*) -> $answer {
            self.$field.$method($($name),*)
        }
    )*};
}
