//! Sends a trace's apps to the queues of an existing config.

use std::collections::HashMap;
use std::str::FromStr;
use std::sync::Arc;

use indexmap::IndexMap;

use super::refusal;
use super::work::{By, loads, without_root};
use crate::{Error, Workload};

/// `NAME=QUEUE`. The name `*` stands for whatever no other rule names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    pub name: String,
    pub queue: Arc<str>,
}

impl FromStr for Rule {
    type Err = Error;

    /// A name may hold `=`, as the Base64 of anonymised traces does.
    fn from_str(text: &str) -> Result<Self, Error> {
        match text.rsplit_once('=').map(|(name, queue)| (name.trim(), queue.trim())) {
            Some((name, queue)) if !name.is_empty() && !queue.is_empty() => {
                Ok(Self { name: name.into(), queue: queue.into() })
            }
            _ => Err(refusal(format_args!("{text:?} is not NAME=QUEUE, such as u7=research or *=default"))),
        }
    }
}

/// Applies the first rule that names an app's user, its queue or any of its groups. Other apps keep their queues.
/// Returns the rules with a name that matched no app, which are probably mistyped.
pub fn map_queues<'a>(workload: &mut Workload, by: By, rules: &'a [Rule]) -> Vec<&'a Rule> {
    let name = |rule: &'a Rule| if by == By::Queue { without_root(&rule.name) } else { &rule.name };
    let first_naming: HashMap<_, _> = rules.iter().map(name).zip(0..rules.len()).rev().collect();
    let mut used = vec![false; rules.len()];
    for app in &mut workload.apps {
        let groups = app.groups.iter().map(String::as_str).filter(|_| by == By::Group);
        let named = groups.chain([by.key(app)]).filter_map(|name| first_naming.get(name)).min();
        if let Some(&rule) = named.or(first_naming.get("*")) {
            app.queue = rules[rule].queue.clone();
            used[rule] = true;
        }
    }
    rules.iter().zip(used).filter(|(rule, used)| !used && rule.name != "*").map(|(rule, _)| rule).collect()
}

/// Deals users, groups or queues over `queues`, the largest first and each to the queue with the least work so far.
/// Returns where each went.
pub fn spread_over_queues(
    workload: &mut Workload,
    by: By,
    queues: &[impl AsRef<str>],
) -> Result<IndexMap<String, Arc<str>>, Error> {
    let mut dealt: Vec<(Arc<str>, f64)> = queues.iter().map(|queue| (queue.as_ref().into(), 0.0)).collect();
    let mut places = IndexMap::new();
    for (key, load) in loads(workload, by) {
        let lightest = dealt.iter_mut().min_by(|left, right| left.1.total_cmp(&right.1));
        let (queue, work) = lightest.ok_or_else(|| refusal("there is no queue to spread the apps over"))?;
        *work += load.work;
        places.insert(key, queue.clone());
    }
    workload.apps.iter_mut().for_each(|app| app.queue = places[by.key(app)].clone());
    Ok(places)
}
