//! Planning a preemption round: the cluster's policies first, and then all the tenants' side by side.

use std::collections::BTreeMap;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use heddle_core::{Answer, Brief, Frozen, Planner, RoundPlan};
use serde::{Deserialize, Serialize};

use super::desk::{Desk, Urgency};
use crate::ledger::lineage;

/// How long a round waits for tenants: its interval, within these bounds.
const PATIENCE_MS: (u64, u64) = (250, 1000);

/// By the path of each tenant's subtree.
pub type TenantsDesks = BTreeMap<String, Arc<Desk<Planner>>>;

/// The subtrees whose tenants had no say in a round, so that the cluster's victims stood.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Absent {
    /// Asked, and not heard from in time.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub late: Vec<String>,
    /// Still working on an earlier round.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    busy: Vec<String>,
}

/// A round that has begun.
#[derive(Clone)]
pub struct Sitting {
    pub frozen: Arc<Frozen>,
    pub tenants: Arc<TenantsDesks>,
}

impl Sitting {
    /// Gives each tenant a thread, and waits only so long for them.
    pub fn plan(&self, cluster: &mut Planner) -> (RoundPlan, Absent) {
        let (mut plan, mut absent) = (self.clusters_plan(cluster), Absent::default());
        let (sender, answers) = mpsc::channel();
        for (top, briefs) in self.briefs(&plan) {
            let (frozen, sender, path) = (self.frozen.clone(), sender.clone(), top.clone());
            let job = move |planner: &mut Planner| drop(sender.send((path, answer(planner, &frozen, &briefs))));
            let list = if self.tenants[top].start(Urgency::Tenant, job) { &mut absent.late } else { &mut absent.busy };
            list.push(top.clone());
        }
        drop(sender);
        let patience = self.frozen.config().preemption.interval_ms.clamp(PATIENCE_MS.0, PATIENCE_MS.1);
        let deadline = Instant::now() + Duration::from_millis(patience);
        while let Ok((top, answers)) = answers.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            absent.late.retain(|other| *other != top);
            answers.into_iter().for_each(|answer| plan.accept(answer));
        }
        (plan, absent)
    }

    /// The same calls on this thread, for a round whose absentees are known.
    pub fn plan_here(&self, cluster: &mut Planner, absent: &Absent) -> RoundPlan {
        let mut plan = self.clusters_plan(cluster);
        for (top, briefs) in self.briefs(&plan).into_iter().filter(|(top, _)| !absent.busy.contains(top)) {
            let answers = answer(&mut self.tenants[top].tools(), &self.frozen, &briefs);
            answers.into_iter().filter(|_| !absent.late.contains(top)).for_each(|answer| plan.accept(answer));
        }
        plan
    }

    fn clusters_plan(&self, cluster: &mut Planner) -> RoundPlan {
        cluster.tidy(&self.frozen, &[]);
        cluster.plan(&self.frozen)
    }

    /// A tenant with policies in several parts of its subtree has a brief for each.
    fn briefs(&self, plan: &RoundPlan) -> BTreeMap<&String, Vec<Arc<Brief>>> {
        let mut by_tenant = BTreeMap::<_, Vec<_>>::new();
        for brief in plan.briefs() {
            let path = self.frozen.config().queues[brief.top().index()].path.as_str();
            if let Some((top, _)) = lineage(path).find_map(|path| self.tenants.get_key_value(path)) {
                by_tenant.entry(top).or_default().push(brief.clone());
            }
        }
        by_tenant
    }
}

fn answer(planner: &mut Planner, frozen: &Frozen, briefs: &[Arc<Brief>]) -> Vec<Answer> {
    planner.tidy(frozen, &[]);
    briefs.iter().map(|brief| planner.answer(frozen, brief)).collect()
}
