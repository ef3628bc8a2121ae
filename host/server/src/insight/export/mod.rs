//! Files that the lab plays: the past as a workload, and the present as a scenario.

mod history;
mod scenario;
mod settings;
mod snapshot;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use heddle_api::v1::ExportRequest;
use heddle_sdk::AppId;
use serde::Serialize;

pub use history::history;
pub use snapshot::snapshot;

use super::reader::Reader;
use super::sight::{Owner, Sight};
use crate::access::Caller;
use crate::ledger::{AppName, Ledger, is_within};
use crate::{Refusal, Shared};

pub struct File {
    pub bytes: Vec<u8>,
    pub notes: Vec<String>,
}

impl File {
    fn new(document: &impl Serialize, notes: Vec<String>) -> Result<Self, Refusal> {
        let mut bytes = Vec::new();
        heddle_workload::write_json(document, &mut bytes).map_err(Refusal::invalid)?;
        Ok(Self { bytes, notes })
    }
}

/// All of the history that `caller` may see.
pub async fn history_file(shared: &Arc<Shared>, caller: &Arc<Caller>) -> Result<Vec<u8>, Refusal> {
    let (reader, sight) = Reader::of(shared, caller, "").await?;
    Ok(history(&reader, sight, ExportRequest::default()).await?.bytes)
}

/// Neither kind of file can carry a revision.
fn revisions_in_force(ledger: &Ledger, sight: &Sight) -> Vec<String> {
    let bearing = ledger.policies.in_force().filter(|it| sight.covers(&it.queue) || is_within(&sight.top, &it.queue));
    let seen = bearing.filter(|it| sight.reads(Owner::of(ledger, it.author.revision).as_ref()));
    seen.map(|it| format!("{} is in force on {}, and is not in the file: give it with --policy.", it.author, it.queue))
        .collect()
}

/// A file's apps need names of their own. One whose name is taken, or means something else in a scenario, gets its id too.
fn unique_names<'a>(apps: impl Iterator<Item = (AppId, &'a str)> + Clone) -> Vec<String> {
    let mut uses = HashMap::from([("any", 1), (settings::OTHERS, 1)]);
    apps.clone().for_each(|(_, name)| *uses.entry(name).or_default() += 1);
    let mut taken = HashSet::new();
    let name = |(id, given): (AppId, &str)| {
        let mut name = if given.trim().is_empty() { AppName(id).to_string() } else { given.replace('/', "-") };
        while uses.get(&*name).is_some_and(|&uses| uses > 1 || name != given) || !taken.insert(name.clone()) {
            name = format!("{name}@{}", AppName(id));
        }
        name
    };
    apps.map(name).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn names_are_unique_and_kept_where_they_can_be(
            given in prop::collection::vec("|any|a|b|a/b|a-b|app-[0-3]|a@app-[0-3]", 0..6),
        ) {
            let names = unique_names((0..).map(AppId).zip(given.iter().map(String::as_str)));
            prop_assert_eq!(names.iter().collect::<HashSet<_>>().len(), given.len());
            for (name, own) in names.iter().zip(&given) {
                let is_usable = !own.is_empty() && own != "any" && !own.contains('/');
                prop_assert_eq!(name == own, is_usable && given.iter().filter(|other| *other == own).count() == 1);
            }
        }
    }
}
