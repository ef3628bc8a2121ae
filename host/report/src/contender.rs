//! What is compared, and how it is spelled.

use std::str::FromStr;

use heddle_core::Role;
use heddle_lab::{Catalog, CatalogError, PolicyChoice, Setup, files};

/// Parts joined by commas. Each is a policy, a config file or folder, `KEY=VALUE`, or `default`.
#[derive(Clone, Debug)]
pub struct Contender {
    pub name: String,
    /// What it adds to the setup that all contenders share.
    pub changes: Setup,
}

/// `KEY=V1,V2,...`
#[derive(Clone, Debug)]
pub struct Sweep {
    pub key: String,
    pub values: Vec<String>,
}

const UNCHANGED: &str = "default";

impl Default for Contender {
    fn default() -> Self {
        Self { name: UNCHANGED.into(), changes: Setup::default() }
    }
}

impl FromStr for Contender {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = if files::exists(text) { vec![text.into()] } else { split_at_commas(text) };
        let mut changes = Setup::default();
        for part in parts.iter().filter(|part| *part != UNCHANGED) {
            let mut add_policy = |queue: &str, source: &str| {
                changes.policies.push(PolicyChoice { queue: queue.into(), source: source.into() })
            };
            let assignment = part.split_once('=').filter(|_| !files::exists(part));
            match assignment.map(|(left, right)| (left.trim(), right.trim())) {
                Some(("", _)) => return Err("a setting has no key"),
                Some((queue, source)) if names_queue(queue) => add_policy(queue, source),
                Some((key, value)) => changes.set.push((key.into(), value.into())),
                None if part.is_empty() => return Err("a part is empty: expected a policy, a config or KEY=VALUE"),
                None if names_policy(part) => add_policy("root", part),
                None => changes.conf.push(part.into()),
            }
        }
        Ok(Self { name: text.trim().into(), changes })
    }
}

/// Every setting's key has a dot, and none is under `root`.
fn names_queue(text: &str) -> bool {
    text.starts_with("root.") || !text.contains('.')
}

/// A bare word that is no file is taken for a policy, so that the refusal lists those that exist.
fn names_policy(text: &str) -> bool {
    let is_unknown_word = !text.contains(['/', '.']) && !files::exists(text);
    let is_component = text.to_ascii_lowercase().ends_with(".wasm") || files::Stored::named(text).is_some();
    Catalog::names().any(|name| name == text) || is_component || is_unknown_word
}

/// `\,` is a comma that does not split.
fn split_at_commas(text: &str) -> Vec<String> {
    // No command-line argument can hold a NUL.
    text.replace("\\,", "\0").split(',').map(|part| part.trim().replace('\0', ",")).collect()
}

impl FromStr for Sweep {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let sweep =
            text.split_once('=').map(|(key, values)| Self { key: key.trim().into(), values: split_at_commas(values) });
        sweep
            .filter(|sweep| !sweep.key.is_empty() && !sweep.values.contains(&String::new()))
            .ok_or("expected KEY=V1,V2,...")
    }
}

impl Contender {
    /// Its changes on top of `base`. A policy of its own replaces one of the base's with the same queue and role.
    pub fn setup(&self, base: &Setup, catalog: &Catalog) -> Result<Setup, CatalogError> {
        let mut policies = Vec::new();
        for shared in &base.policies {
            let mut is_replaced = false;
            for own in self.changes.policies.iter().filter(|own| own.queue == shared.queue) {
                let both = [catalog.compile(&own.source)?, catalog.compile(&shared.source)?];
                let clash = |role| role != Role::Protection && both.iter().all(|policy| policy.fills(role));
                is_replaced |= Role::ALL.into_iter().any(clash);
            }
            policies.extend((!is_replaced).then(|| shared.clone()));
        }
        let mut setup = Setup { policies, ..base.clone() };
        setup.policies.extend_from_slice(&self.changes.policies);
        setup.conf.extend_from_slice(&self.changes.conf);
        setup.set.extend_from_slice(&self.changes.set);
        Ok(setup)
    }

    /// One for each of the sweep's values, named by the key's last word.
    pub fn swept(&self, sweep: &Sweep) -> Vec<Self> {
        let word = sweep.key.rsplit('.').next().unwrap_or_default();
        let stem = if self.name == UNCHANGED { String::new() } else { format!("{} ", self.name) };
        let with = |value: &String| {
            let mut changes = self.changes.clone();
            changes.set.push((sweep.key.clone(), value.clone()));
            Self { name: format!("{stem}{word}={value}"), changes }
        };
        sweep.values.iter().map(with).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn each_part_is_told_by_its_shape() {
        let text = r"fair, mine.wasm,root.a=fifo,b=fifo,conf/new.xml,mine.mode=fair,yarn.queues=a\,b";
        let changes = text.parse::<Contender>().unwrap().changes;
        let policies: Vec<_> = changes.policies.iter().map(|policy| (&*policy.queue, &*policy.source)).collect();
        assert_eq!(policies, [("root", "fair"), ("root", "mine.wasm"), ("root.a", "fifo"), ("b", "fifo")]);
        assert_eq!(changes.conf, [Path::new("conf/new.xml")]);
        assert_eq!(changes.set, [("mine.mode".into(), "fair".into()), ("yarn.queues".into(), "a,b".into())]);
    }

    #[test]
    fn empty_parts_are_refused() {
        assert!(["", "fair,", "=1"].iter().all(|text| text.parse::<Contender>().is_err()));
        assert!(["a.b", "a.b=", "a.b=1,,2", "=1"].iter().all(|text| text.parse::<Sweep>().is_err()));
    }
}
