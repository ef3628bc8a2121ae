// What the page reads of the messages in insight.proto, apps.proto and policies.proto.

type Amounts = Record<string, number>;

interface Overview {
  now: number;
  started: number;
  user: string;
  top: string;
  nodes: number;
  total: Amounts;
  windows: number[];
  window_seconds: number;
  step_seconds: number;
  queues: Queue[];
  queues_found: number;
  apps: App[];
  apps_found: number;
  kills: Kill[];
  policies?: { revisions: Revision[]; defaults: string[]; faults_of_defaults: Fault[] };
}

interface Queue {
  queue: string;
  is_leaf: boolean;
  guarantee: Amounts;
  used: Amounts;
  pending: Amounts;
  apps_running: number;
  apps_waiting: number;
  longest_wait_ms: number;
  preemptions: number;
  guarantee_shares: number[];
  used_shares: number[];
  pending_shares: number[];
}

interface App {
  id: string;
  name: string;
  user: string;
  queue: string;
  state: string;
  submitted: number;
  reason: string;
  waiting: number;
  running: number;
  succeeded: number;
  failed: number;
  preempted: number;
  used: Amounts;
}

interface Kill {
  time: number;
  queue: string;
  app: string;
  container: string;
  node: string;
  text: string;
  preemption?: { policy: string; version: string; revision: string; beneficiary: string; reason: string };
}

interface Revision {
  id: string;
  state: string;
  name: string;
  version: string;
  digest: string;
  queue: string;
  roles: string[];
  pushed: number;
  pushed_by: string;
  promoted?: number;
  needs_approval: boolean;
  rollback?: { time: number; by: string; reason: string };
  faults: number;
  recent_faults: Fault[];
  shadow?: Shadow;
}

interface Fault {
  time: number;
  policy: string;
  message: string;
}

interface Shadow {
  rounds: number;
  rounds_disagreed: number;
  would_kill: number;
  would_spare: number;
  lines_reordered: number;
  disagreements: { kind: string; queue: string; subject: string; reason: string; time: number }[];
}

interface Explanation {
  subject: string;
  summary: string;
  chapters: { time: number; text: string; count: number; containers: string[]; preemption?: object }[];
  wait?: { app: string; obstacle: string; remedy: string };
}
