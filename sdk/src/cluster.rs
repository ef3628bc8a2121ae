use crate::*;

/// All that a policy can see. It is read-only, and does not change during a call.
///
/// Each answer is copied across the sandbox's boundary, so ask only for what you need. An id that names nothing gives
/// an empty answer.
pub trait Cluster {
    /// A round in which no policy asks for the time, or for past usage, is not repeated until something changes.
    fn now(&self) -> Millis;
    fn overview(&self) -> Overview;
    fn rules(&self) -> Rules;
    fn queue(&self, id: QueueId) -> Option<Queue>;

    /// A leaf's active apps in the order in which they are served, then those that wait to become active.
    fn apps(&self, leaf: QueueId, partition: PartitionId) -> Vec<App>;
    fn app(&self, id: AppId, partition: PartitionId) -> Option<App>;
    fn tags(&self, app: AppId) -> Vec<String>;
    /// In the order in which they are served.
    fn requests(&self, app: AppId) -> Vec<Request>;
    fn finished_tasks(&self, app: AppId, request: u32) -> RunTimes;

    fn users(&self, leaf: QueueId, partition: PartitionId) -> Vec<User>;
    fn user_name(&self, id: UserId) -> String;

    /// Reservations included, oldest first.
    fn containers_of(&self, app: AppId) -> Vec<Container>;
    /// Without the node's reservation, oldest first.
    fn containers_on(&self, node: NodeId) -> Vec<Container>;
    fn container(&self, id: ContainerId) -> Option<Container>;

    fn nodes(&self, partition: PartitionId) -> Vec<Node>;
    /// The nodes, of any partition, that have a reservation.
    fn reserved_nodes(&self) -> Vec<Node>;

    /// The mean fraction of the cluster that the subject has held, with the past fading at a half-life that some policy
    /// named in its [`Needs`]. Zero for any other half-life.
    fn past_usage(&self, subject: Subject, half_life: Millis) -> f64;

    /// A line for the policy's author. The host caps how much it keeps.
    fn log(&self, line: &str);
}
