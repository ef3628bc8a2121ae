//! Each is wrong in one way.

use std::sync::atomic::{AtomicU32, Ordering};

use heddle_sdk::*;

macro_rules! preemption {
    ($($name:literal => $policy:ident: $plan:expr;)*) => {$(
        declare! {
            /// Misbehaves.
            $name => pub struct $policy: Preemption {}
        }

        impl Preemption for $policy {
            fn plan(&self, round: &Round, cluster: &dyn Cluster) -> Plan {
                let plan: fn(&Round, &dyn Cluster) -> Vec<ContainerId> = $plan;
                Plan { evictions: vec![Eviction::new(plan(round, cluster), "spite")], ..Plan::default() }
            }
        }
    )*};
}

preemption! {
    "idle" => Idle: |_, _| Vec::new();
    "wanton" => Wanton: |_, cluster| tasks(cluster).iter().take(1).map(|task| task.id).collect();
    "inventive" => Inventive: |_, _| vec![ContainerId(u64::MAX)];
    "label-blind" => LabelBlind: |round, cluster| {
        let is_wanted = round.queues[0].shares.iter().any(|share| !share.demand.is_zero());
        tasks(cluster).iter().take(is_wanted.into()).map(|task| task.id).collect()
    };
}

declare! {
    /// Takes a task from the fullest leaf for a less full one, even if that only swaps their places.
    "seesaw" => pub struct Seesaw: Preemption {}
}

impl Preemption for Seesaw {
    fn plan(&self, round: &Round, cluster: &dyn Cluster) -> Plan {
        let mut leaves: Vec<_> = round.queues.iter().filter(|queue| queue.is_leaf).collect();
        leaves.sort_by(|one, other| one.shares[0].used_of_guarantee.total_cmp(&other.shares[0].used_of_guarantee));
        let mut plan = Plan::default();
        let Some((fullest, others)) = leaves.split_last() else { return plan };
        let Some(victim) = tasks(cluster).into_iter().find(|task| task.queue == fullest.id) else { return plan };
        let apps = others.iter().flat_map(|leaf| cluster.apps(leaf.id, victim.partition));
        let mut requests = apps.flat_map(|app| cluster.requests(app.id).into_iter().map(move |it| (app.id, it)));
        if let Some((app, request)) =
            requests.find(|(_, it)| it.partition == victim.partition && it.size.is_within(victim.size))
        {
            plan.evictions.push(Eviction::new([victim.id], "fairness"));
            plan.holds.push(Hold { node: victim.node, app, request: request.id, count: 1 });
        }
        plan
    }
}

fn tasks(cluster: &dyn Cluster) -> Vec<Container> {
    let containers = cluster.nodes(PartitionId::DEFAULT).into_iter().flat_map(|node| cluster.containers_on(node.id));
    containers.filter(|container| container.is_preemptable() && !container.is_master()).collect()
}

macro_rules! app_order {
    ($($name:literal => $policy:ident: $key:expr;)*) => {$(
        declare! {
            /// Misbehaves.
            $name => pub struct $policy: AppOrder {}
        }

        impl AppOrder for $policy {
            fn app_key(&self, app: &AppFacts, cluster: &dyn Cluster) -> Key {
                let key: fn(&AppFacts, &dyn Cluster) -> f64 = $key;
                Key::new([key(app, cluster)])
            }

            fn needs(&self) -> Needs {
                Needs::NOTHING
            }
        }
    )*};
}

static CALLS: AtomicU32 = AtomicU32::new(0);

app_order! {
    "counting" => Counting: |_, _| CALLS.fetch_add(1, Ordering::Relaxed).into();
    "clock-watcher" => ClockWatcher: |app, cluster| (cluster.now() - app.submitted) as f64;
    "secretive" => Secretive: |app, _| app.pending_memory as f64;
    "not-a-number" => NotANumber: |_, _| f64::NAN;
}

/// Its answers repeat on one instance, but depend on which app that instance saw first.
#[derive(Default)]
pub struct Imprinted(std::cell::OnceCell<AppId>);

impl AppOrder for Imprinted {
    fn app_key(&self, app: &AppFacts, _: &dyn Cluster) -> Key {
        Key::new([f64::from(*self.0.get_or_init(|| app.id) != app.id)])
    }
}

impl Policy for Imprinted {
    fn describe() -> Description {
        Description { name: "imprinted".into(), ..Description::default() }
    }

    fn load(_: &[(String, String)]) -> Result<Self, SettingError> {
        Ok(Self::default())
    }

    fn roles(&self) -> Roles<'_> {
        Roles { app_order: Some(self), ..Roles::default() }
    }
}

declare! {
    /// Protects everything, which is within its rights.
    "sanctuary" => pub struct Sanctuary: Protection {}
}

impl Protection for Sanctuary {
    fn protects(&self, _: &Container, _: &dyn Cluster) -> bool {
        true
    }
}
