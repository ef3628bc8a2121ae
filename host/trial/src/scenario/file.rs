//! Reads a scenario, and spells out its shorthands as Hadoop's keys.

use std::fmt;
use std::io::Read;
use std::path::Path;

use heddle_config::{PREEMPTION, SCHEDULER};
use heddle_lab::{Catalog, PolicyChoice};
use heddle_workload::{App, Error, Fault, NodeGroup, Settings, Version, Workload, from_text, settings, time};
use indexmap::IndexMap;
use serde::de::{IgnoredAny, MapAccess, Visitor, value::MapAccessDeserializer};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::expect::Expectation;
use super::moment::{FrozenApp, Moment};
use super::{Scenario, ScenarioError, fault, names};

/// Room for a snapshot of half a million containers.
const MAX_BYTES: u64 = 64 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a scenario: a map with `nodes`, `apps` and `expect`")]
struct Document<A> {
    #[serde(default)]
    version: Version,
    description: Option<Value>,
    #[serde(default)]
    policies: Vec<String>,
    #[serde(default)]
    queues: IndexMap<String, QueueKeys>,
    #[serde(default, with = "settings")]
    preemption: Settings,
    #[serde(default, with = "settings")]
    settings: Settings,
    #[serde(default, with = "time::optional")]
    until: Option<u64>,
    nodes: Vec<NodeGroup>,
    apps: Vec<A>,
    #[serde(default)]
    expect: Vec<Expectation>,
}

/// Just enough of a file to tell a workload from a moment.
#[derive(Deserialize)]
struct Outline {
    apps: Vec<IndexMap<String, IgnoredAny>>,
}

impl Scenario {
    pub fn read(path: &Path) -> Result<Self, ScenarioError> {
        let mut bytes = Vec::new();
        let read = heddle_lab::files::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
        let invalid = |cause: String| Error::Invalid { path: path.into(), fault: Fault { place: None, cause } };
        if read.map_err(|cause| Error::Unreadable { path: path.into(), cause })? as u64 > MAX_BYTES {
            return Err(invalid(format!("a scenario is limited to {} MiB", MAX_BYTES >> 20)).into());
        }
        match encoding_rs::UTF_8.decode(&bytes) {
            (text, _, false) => Self::parse(&text, path),
            _ => Err(invalid("this is not UTF-8: save the file as UTF-8".into()).into()),
        }
    }

    /// `path` names it in messages.
    pub fn parse(text: &str, path: &Path) -> Result<Self, ScenarioError> {
        let is_played = |app: &IndexMap<String, IgnoredAny>| app.contains_key("tasks") || app.contains_key("submit");
        let is_workload = match from_text::<Outline>(text, path) {
            Ok(outline) => outline.apps.iter().any(is_played),
            // Either reading will fail too, and this one is the likelier to reach the real fault.
            Err(_) => text.contains("tasks"),
        };
        let scenario = if is_workload {
            from_text::<Document<App>>(text, path)?.into_scenario(path, |apps| Ok((apps, None)))
        } else {
            from_text::<Document<FrozenApp>>(text, path)?.into_scenario(path, |apps| {
                let moment = Moment::new(apps)?;
                Ok((moment.apps(), Some(moment)))
            })
        };
        Ok(scenario.map_err(|fault| Error::Invalid { path: path.into(), fault })?)
    }
}

impl<A> Document<A> {
    fn into_scenario(
        self,
        path: &Path,
        read_apps: impl FnOnce(Vec<A>) -> Result<(Vec<App>, Option<Moment>), Fault>,
    ) -> Result<Scenario, Fault> {
        let Self { version, description, policies, queues, preemption, mut settings, until, nodes, apps, expect } =
            self;
        let preemption = preemption.into_iter().map(|(key, value)| (format!("{PREEMPTION}{key}"), value));
        for (key, value) in queue_settings(queues)?.into_iter().chain(preemption) {
            if settings.insert(key.clone(), value).is_some() {
                return Err(fault("settings", format_args!("{key} is also given by `queues` or `preemption`")));
            }
        }
        let (apps, moment) = read_apps(apps)?;
        let workload = Workload { version, description, settings, until, nodes, apps, expect: None };
        workload.check()?;
        let policies = policies.iter().map(|policy| shipped(policy)).collect::<Result<_, _>>()?;
        let scenario = Scenario { path: path.into(), policies, workload, moment, expectations: expect };
        names::check_in_file(&scenario)?;
        Ok(scenario)
    }
}

fn shipped(text: &str) -> Result<PolicyChoice, Fault> {
    let Ok(choice) = text.parse::<PolicyChoice>();
    let known = names::find("shipped policy", &choice.source, Catalog::names());
    known.map(|()| choice).map_err(|cause| fault("policies", cause))
}

/// A queue's capacity, or a map of its keys.
struct QueueKeys(Settings);

fn queue_settings(queues: IndexMap<String, QueueKeys>) -> Result<Settings, Fault> {
    let full = |path: &str| if path.split('.').next() == Some("root") { path.into() } else { format!("root.{path}") };
    let paths: Vec<String> = queues.keys().map(|path| full(path)).collect();
    let mut settings = Settings::new();
    for (path, QueueKeys(keys)) in paths.iter().zip(queues.into_values()) {
        if let Some((parent, name)) = path.rsplit_once('.') {
            if parent != "root" && !paths.iter().any(|path| path == parent) {
                return Err(fault("queues", format_args!("{path} is listed, but its parent is not")));
            }
            let siblings = settings.entry(format!("{SCHEDULER}{parent}.queues"));
            siblings.and_modify(|names| *names = format!("{names},{name}")).or_insert_with(|| name.into());
        }
        settings.extend(keys.into_iter().map(|(key, value)| (format!("{SCHEDULER}{path}.{key}"), value)));
    }
    Ok(settings)
}

impl<'de> Deserialize<'de> for QueueKeys {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(QueueKeys(Settings::new()))
    }
}

impl<'de> Visitor<'de> for QueueKeys {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a capacity, or a map of the queue's keys")
    }

    fn visit_str<E>(self, capacity: &str) -> Result<Self, E> {
        Ok(Self([("capacity".to_owned(), capacity.to_owned())].into()))
    }

    fn visit_u64<E: serde::de::Error>(self, capacity: u64) -> Result<Self, E> {
        self.visit_str(&capacity.to_string())
    }

    fn visit_f64<E: serde::de::Error>(self, capacity: f64) -> Result<Self, E> {
        self.visit_str(&capacity.to_string())
    }

    fn visit_map<M: MapAccess<'de>>(self, keys: M) -> Result<Self, M::Error> {
        settings::deserialize(MapAccessDeserializer::new(keys)).map(Self)
    }
}
