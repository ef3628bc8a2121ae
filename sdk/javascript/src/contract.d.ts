// Generated from wit/ by sdk/bindings.
/**
 * A time, counted from the cluster's start, or a length of time.
 */
export type Millis = bigint;
export type QueueId = number;
/**
 * Apps are numbered in order of submission.
 */
export type AppId = number;
export type UserId = number;
export type NodeId = number;
/**
 * An index into `overview.partitions`. Nodes without a label are partition 0.
 */
export type PartitionId = number;
/**
 * A container that was reserved or started later has a larger id.
 */
export type ContainerId = bigint;
/**
 * Differences may be negative.
 */
export interface Resources {
  /**
   * In MiB.
   */
  memory: bigint,
  vcores: bigint,
  /**
   * The types after the first two of `overview.resource-types`.
   */
  custom: [bigint, bigint, bigint, bigint, bigint, bigint],
}
/**
 * ---- Loading ----
 */
export interface Setting {
  name: string,
  /**
   * What it accepts, in a word or two.
   */
  kind: string,
  "default": string,
  help: string,
}
export interface Description {
  name: string,
  version: string,
  summary: string,
  settings: Array<Setting>,
}
export interface SettingError {
  setting: string,
  problem: string,
}
/**
 * What a policy's keys depend on. The host keeps a key until one of these changes or the key expires.
 */
export interface Needs {
  /**
   * What the queue, user or app holds.
   */
  usage: boolean,
  /**
   * What it waits for.
   */
  demand: boolean,
  /**
   * That one of an app's reservations has started, which counts as neither of the two above.
   */
  startedReservations: boolean,
  /**
   * Guarantees and the size of the cluster.
   */
  totals: boolean,
  /**
   * Order a leaf's apps by their user's key first.
   */
  byUser: boolean,
  /**
   * Keep decayed usage with this half-life, for `cluster.past-usage`.
   */
  halfLife: Millis | null,
}
/**
 * ---- Ordering ----
 * The smallest key goes first. Equal keys go in the config's order for queues, and in order of submission for apps.
 */
export interface Key {
  /**
   * Compared from the left. NaN is a fault.
   */
  parts: [number, number, number, number, number, number, number, number],
  /**
   * When to ask again although nothing changed. A key lasts at least a second.
   */
  expires: Millis | null,
}
/**
 * A queue, as it stands in the partition of the node on offer.
 */
export interface QueueFacts {
  id: QueueId,
  partition: PartitionId,
  priority: number,
  /**
   * False when the queue may only borrow from this partition.
   */
  hasAccess: boolean,
  /**
   * Its guarantee, as a fraction of the partition.
   */
  capacity: number,
  /**
   * What it holds, as a fraction of its guarantee.
   */
  usedOfGuarantee: number,
  /**
   * What it holds, as a fraction of the partition.
   */
  usedOfPartition: number,
  /**
   * The memory and vcores that the config gives it as absolute amounts, or zero.
   */
  fixedMemory: bigint,
  fixedVcores: bigint,
}
/**
 * An app, over all partitions.
 */
export interface AppFacts {
  id: AppId,
  user: UserId,
  /**
   * Larger is more urgent.
   */
  priority: number,
  submitted: Millis,
  /**
   * When its current attempt began: at submission, or when it last lost its master.
   */
  attemptBegan: Millis,
  /**
   * Whether this attempt has ever been given or promised a container.
   */
  hasStarted: boolean,
  /**
   * Whether it is still waiting for its master container.
   */
  needsMaster: boolean,
  usedMemory: bigint,
  pendingMemory: bigint,
  /**
   * The largest fraction of the cluster that it holds, over all resource types.
   */
  dominantShare: number,
  deadline: Millis | null,
}
/**
 * A user within one leaf queue, over all partitions.
 */
export interface UserFacts {
  id: UserId,
  queue: QueueId,
  weight: number,
  usedMemory: bigint,
  dominantShare: number,
}
/**
 * Whose past usage.
 */
export type Subject = SubjectQueue | SubjectUser | SubjectApp;
export interface SubjectQueue {
  tag: 'queue',
  val: QueueId,
}
/**
 * Over the whole cluster.
 */
export interface SubjectUser {
  tag: 'user',
  val: UserId,
}
export interface SubjectApp {
  tag: 'app',
  val: AppId,
}
/**
 * ---- The cluster ----
 */
export interface Partition {
  name: string,
  total: Resources,
  /**
   * Unlabelled requests may borrow it while it is idle.
   */
  shared: boolean,
}
export interface Overview {
  resourceTypes: Array<string>,
  /**
   * How many leading types the resource calculator counts: 1 for memory alone.
   */
  countedTypes: number,
  total: Resources,
  minimumAllocation: Resources,
  partitions: Array<Partition>,
}
/**
 * The operator's preemption settings: Hadoop's keys under `yarn.resourcemanager.monitor.capacity.preemption.`.
 */
export interface Rules {
  /**
   * Between rounds.
   */
  interval: Millis,
  /**
   * Between a warning and its kill.
   */
  waitBeforeKill: Millis,
  /**
   * A queue within this fraction above its guarantee is left alone.
   */
  deadZone: number,
  /**
   * The fraction of a queue's excess to take in one round.
   */
  terminationFactor: number,
  /**
   * Between queues, stop once any one resource type is settled.
   */
  conservativeDrf: boolean,
  /**
   * Clear nodes for the reservations on them.
   */
  forReservations: boolean,
  /**
   * Count demand that already holds a reservation.
   */
  countReservedDemand: boolean,
  /**
   * Even out borrowed room too, with this wait before a kill.
   */
  balanceWait: Millis | null,
  /**
   * Let a reservation this old displace queues of lower priority.
   */
  priorityDelay: Millis | null,
  moveReservations: boolean,
  /**
   * Preempt within a queue only once it uses this fraction of its guarantee.
   */
  withinQueueThreshold: number,
  /**
   * The fraction of a queue's guarantee that one round may move between its apps.
   */
  withinQueueLimit: number,
  /**
   * Within a queue, app priority outranks user limits.
   */
  withinQueuePriorityFirst: boolean,
  withinQueueConservativeDrf: boolean,
  /**
   * Decide as Hadoop does even where Hadoop is wrong.
   */
  emulateHadoop: boolean,
}
/**
 * A queue's standing in one partition.
 */
export interface Share {
  guarantee: Resources,
  maximum: Resources,
  /**
   * Reservations included.
   */
  used: Resources,
  reserved: Resources,
  /**
   * Containers that lazy preemption will kill once their room is wanted.
   */
  killable: Resources,
  /**
   * What its apps wait for, as far as their users' limits allow.
   */
  demand: Resources,
  /**
   * The same, without requests that hold a reservation.
   */
  unreservedDemand: Resources,
  /**
   * The guarantee and the maximum as fractions of the partition.
   */
  capacity: number,
  maximumCapacity: number,
  usedOfGuarantee: number,
}
export interface Queue {
  id: QueueId,
  path: string,
  parent: QueueId | null,
  isLeaf: boolean,
  priority: number,
  /**
   * The name of the policy that orders its children or apps.
   */
  ordering: string,
  /**
   * False under `disable_preemption`.
   */
  preemptable: boolean,
  /**
   * Its apps may displace each other.
   */
  preemptWithin: boolean,
  /**
   * Its apps are due equal shares of what their user is due.
   */
  fairShareWithin: boolean,
  /**
   * The fraction of its guarantee that masters may hold.
   */
  masterShare: number,
  /**
   * By partition.
   */
  shares: Array<Share>,
}
/**
 * A user of one leaf queue, in one partition.
 */
export interface User {
  id: UserId,
  /**
   * Reservations included.
   */
  used: Resources,
  /**
   * The most that the user may hold now.
   */
  limit: Resources,
  /**
   * The limit if every user of the queue were asking.
   */
  contendedLimit: Resources,
}
/**
 * An app, in one partition.
 */
export interface App {
  id: AppId,
  queue: QueueId,
  user: UserId,
  priority: number,
  submitted: Millis,
  deadline: Millis | null,
  /**
   * False while the limit on masters keeps it from being scheduled.
   */
  active: boolean,
  needsMaster: boolean,
  /**
   * What it counts against the limit on masters.
   */
  master: Resources,
  /**
   * Without reservations.
   */
  used: Resources,
  reserved: Resources,
  pending: Resources,
}
/**
 * # Variants
 * 
 * ## `"reserved"`
 * 
 * A promise of room on a node that has none yet.
 * ## `"running"`
 * 
 * ## `"killable"`
 * 
 * Running, until lazy preemption needs its room.
 * ## `"stopping"`
 * 
 * Killed. Its room is free once the node confirms.
 */
export type ContainerState = "reserved" | "running" | "killable" | "stopping";
export interface Container {
  id: ContainerId,
  app: AppId,
  queue: QueueId,
  node: NodeId,
  /**
   * Its node's.
   */
  partition: PartitionId,
  size: Resources,
  state: ContainerState,
  /**
   * The app's request that it answers; none for the master.
   */
  request: number | null,
  /**
   * Smaller is more urgent.
   */
  requestPriority: number,
  /**
   * It asked for no label, and runs on a shared partition.
   */
  borrowed: boolean,
  /**
   * No plan may name it.
   */
  "protected": boolean,
  /**
   * When it was reserved, while it is; then when it started.
   */
  started: Millis,
  /**
   * When the warning that it is under was given.
   */
  warned: Millis | null,
  /**
   * The app's own claim, kept between `started` and now.
   */
  lastCheckpoint: Millis | null,
  /**
   * The app's own claim of the longest that it will run.
   */
  timeLimit: Millis | null,
  /**
   * How often this task has been preempted before.
   */
  timesPreempted: number,
}
export interface Node {
  id: NodeId,
  partition: PartitionId,
  total: Resources,
  /**
   * A reservation takes nothing from it.
   */
  free: Resources,
  killable: Resources,
  reservation: Container | null,
}
/**
 * Containers of one size that an app is waiting for.
 */
export interface Request {
  /**
   * None for the master. From 2^31, a growth: what a running container lacks, which only its node can serve.
   */
  id: number | null,
  priority: number,
  partition: PartitionId,
  size: Resources,
  count: number,
  /**
   * How many reservations it holds.
   */
  reserved: number,
  /**
   * Since when it has been waiting without a break.
   */
  since: Millis,
  preferredNodes: Array<number>,
}
/**
 * How long the finished tasks of one request ran.
 */
export interface RunTimes {
  count: number,
  mean: Millis,
  longest: Millis,
}
/**
 * ---- Preemption ----
 * What an enclosing scope's plan takes from this one.
 */
export interface Debt {
  partition: PartitionId,
  /**
   * Set where the room is held on that node.
   */
  node: NodeId | null,
  amount: Resources,
}
export interface Round {
  /**
   * The subtree that this policy governs: its top first, every parent before its children, siblings in the
   * config's order. Queues below the top that have no apps in or under them may be left out.
   */
  queues: Array<Queue>,
  /**
   * The most that this plan's victims may add up to. The host spares those past it.
   */
  cap: Resources,
  /**
   * Victims named here pay these debts. The enclosing plan's victims stand for any shortfall.
   */
  owed: Array<Debt>,
}
/**
 * The host warns each container, and kills it if a plan still names it once the wait is over.
 */
export interface Eviction {
  containers: Array<bigint>,
  /**
   * Shown to the container's owner.
   */
  reason: string,
  beneficiary: AppId | null,
  /**
   * In place of `rules.wait-before-kill`. It cannot be shorter than a wait that the operator configured.
   */
  wait: Millis | null,
}
export interface ReservationMove {
  reservation: ContainerId,
  to: NodeId,
}
/**
 * Room on a node that only one request may take, until the next round.
 */
export interface Hold {
  node: NodeId,
  app: AppId,
  request: number | null,
  count: number,
}
/**
 * A plan that names an unknown, repeated, protected or foreign container is refused whole.
 */
export interface Plan {
  evictions: Array<Eviction>,
  /**
   * Reservations to drop at once.
   */
  drops: Array<bigint>,
  moves: Array<ReservationMove>,
  holds: Array<Hold>,
}
export interface Cluster {
  /**
   * A round in which no policy asks for the time, or for past usage, is not repeated until something changes.
   */
  now(): Millis;
  getOverview(): Overview;
  getRules(): Rules;
  getQueue(id: QueueId): Queue | null;
  /**
   * A leaf's active apps in the order in which they are served, then those that wait to become active.
   */
  apps(leaf: QueueId, partition: PartitionId): Array<App>;
  getApp(id: AppId, partition: PartitionId): App | null;
  tags(app: AppId): Array<string>;
  /**
   * In the order in which they are served.
   */
  requests(app: AppId): Array<Request>;
  finishedTasks(app: AppId, request: number): RunTimes;
  users(leaf: QueueId, partition: PartitionId): Array<User>;
  userName(id: UserId): string;
  /**
   * Reservations included, oldest first.
   */
  containersOf(app: AppId): Array<Container>;
  /**
   * Without the node's reservation, oldest first.
   */
  containersOn(node: NodeId): Array<Container>;
  getContainer(id: ContainerId): Container | null;
  nodes(partition: PartitionId): Array<Node>;
  /**
   * The nodes, of any partition, that have a reservation.
   */
  reservedNodes(): Array<Node>;
  /**
   * The mean fraction of the cluster that the subject has held, with the past fading at a half-life that some
   * policy named in its `needs`. Zero for any other half-life.
   */
  pastUsage(subject: Subject, halfLife: Millis): number;
  /**
   * A line for the policy's author. The host caps how much it keeps.
   */
  log(line: string): void;
}
