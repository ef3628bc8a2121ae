//! Reads mapping rules, in their legacy and JSON forms, into one.

use std::collections::HashSet;
use std::path::Path;

use serde::Deserialize;

use crate::reader::{Keys, Value, split};
use crate::{Config, SCHEDULER, files};

#[derive(Clone, Debug)]
pub(super) struct Rule {
    pub subject: Subject,
    /// `None` matches everything.
    pub matches: Option<String>,
    pub action: Action,
    pub fallback: Fallback,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Subject {
    User,
    Group,
    Application,
}

#[derive(Clone, Debug)]
pub(super) enum Action {
    /// `path` may hold variables, such as `%user`.
    Place {
        path: String,
        may_create: bool,
    },
    SetDefault(String),
    Reject,
}

/// What happens when a rule matches but its queue cannot be used.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Fallback {
    #[default]
    Skip,
    PlaceDefault,
    Reject,
}

pub(super) fn read(config: &Config, all: &Keys, is_confined: bool) -> Vec<Rule> {
    if let Some(list) = all.get("yarn.scheduler.queue-placement-rules") {
        let mut seen = HashSet::new();
        let mut kinds = list.text().split(',').filter(|kind| !kind.is_empty());
        if !kinds.all(|kind| ["user-group", "app-name"].contains(&kind) && seen.insert(kind)) {
            list.expected::<()>("user-group, app-name or both, with no spaces");
        }
    }
    let scheduler = all.under(SCHEDULER);
    let rules = match scheduler.get("mapping-rule-format") {
        Some(format) if format.text() == "json" => json(&scheduler, is_confined).unwrap_or_default(),
        Some(format) if format.text() != "legacy" => format.expected("legacy or json").unwrap_or_default(),
        _ => legacy(all),
    };
    for (rule, value) in &rules {
        if let Action::Place { path, .. } = &rule.action
            && let Err(cause) = config.check_target(path)
        {
            value.fault(format!("the rule for {path:?} cannot work: {cause}"));
        }
    }
    rules.into_iter().map(|(rule, _)| rule).collect()
}

fn legacy<'a>(all: &Keys<'a>) -> Vec<(Rule, Value<'a>)> {
    let mut rules = Vec::new();
    let lists = [("capacity.queue-mappings", false), ("queue-placement-rules.app-name", true)];
    for (list, is_by_name) in
        lists.into_iter().filter_map(|(key, by_name)| Some((all.of("yarn.scheduler").get(key)?, by_name)))
    {
        for mapping in list.items() {
            let (subject, matches, path) = match (is_by_name, &split(mapping, &[':']).collect::<Vec<_>>()[..]) {
                (false, &["u", "%user", path]) => (Subject::User, None, path),
                (false, &["u", user, path]) => (Subject::User, Some(user), path),
                (false, &["g", group, path]) => (Subject::Group, Some(group), path),
                (true, &[name, path]) => (Subject::Application, Some(name), path),
                _ => {
                    let form = if is_by_name { "NAME:QUEUE" } else { "u:USER:QUEUE or g:GROUP:QUEUE" };
                    list.fault(format!("{mapping:?} is not {form}"));
                    continue;
                }
            };
            let action = Action::Place { path: path.into(), may_create: true };
            rules.push((
                Rule { subject, matches: matches.map(Into::into), action, fallback: Fallback::PlaceDefault },
                list,
            ));
        }
    }
    rules
}

#[derive(Deserialize)]
struct JsonRules {
    #[serde(default)]
    rules: Vec<JsonRule>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JsonRule {
    r#type: Subject,
    matches: String,
    policy: Policy,
    parent_queue: Option<String>,
    fallback_result: Option<Fallback>,
    /// Hadoop takes the flag with or without quotes.
    create: Option<serde_json::Value>,
    value: Option<String>,
    custom_placement: Option<String>,
    #[serde(flatten)]
    unknown: serde_json::Map<String, serde_json::Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Policy {
    Specified,
    Reject,
    DefaultQueue,
    User,
    PrimaryGroup,
    SecondaryGroup,
    PrimaryGroupUser,
    SecondaryGroupUser,
    ApplicationName,
    SetDefaultQueue,
    Custom,
}

fn json<'a>(scheduler: &Keys<'a>, is_confined: bool) -> Option<Vec<(Rule, Value<'a>)>> {
    let given = |key| scheduler.get(key).filter(|value| !value.text().is_empty());
    let (value, text) = match given("mapping-rule-json") {
        Some(inline) => (inline, inline.text().to_owned()),
        None => {
            let file = given("mapping-rule-json-file")?;
            if is_confined {
                return file.expected("allowed in an uploaded config: use mapping-rule-json");
            }
            let bytes = files::read(Path::new(file.trimmed()));
            let bytes = bytes.map_err(|cause| file.fault(format!("cannot read {:?}: {cause}", file.trimmed()))).ok()?;
            (file, files::decode(&bytes).into_owned())
        }
    };
    let parsed = serde_json::from_str::<JsonRules>(&text)
        .map_err(|cause| value.fault(format!("the rules are not valid: {cause}")));
    let convert = |(number, rule): (usize, JsonRule)| {
        rule.unknown.keys().for_each(|field| value.warn(format!("rule {number} has an unknown field, {field:?}")));
        Some((rule.convert().map_err(|cause| value.fault(format!("rule {number} {cause}"))).ok()?, value))
    };
    Some((1..).zip(parsed.ok()?.rules).filter_map(convert).collect())
}

impl JsonRule {
    fn convert(self) -> Result<Rule, &'static str> {
        let matches = match (self.r#type, self.matches.as_str()) {
            (_, "") => return Err("matches nothing"),
            (Subject::Group, "*") => return Err("cannot match * for groups: match * for users"),
            (Subject::User, "*") => None,
            _ => Some(self.matches),
        };
        let may_create = match self.create {
            None => true,
            Some(flag) if flag == true || flag == "true" => true,
            Some(flag) if flag == false || flag == "false" => false,
            Some(_) => return Err("must give true or false for create"),
        };
        let place = |path: &str| Action::Place { path: path.into(), may_create };
        let under_parent =
            |rest: &str| self.parent_queue.as_ref().map_or(place(rest), |parent| place(&format!("{parent}.{rest}")));
        let action = match self.policy {
            Policy::Specified => place("%specified"),
            Policy::Reject => Action::Reject,
            Policy::DefaultQueue => Action::Place { path: "%default".into(), may_create: false },
            Policy::User => under_parent("%user"),
            Policy::PrimaryGroup => under_parent("%primary_group"),
            Policy::SecondaryGroup => under_parent("%secondary_group"),
            Policy::PrimaryGroupUser => under_parent("%primary_group.%user"),
            Policy::SecondaryGroupUser => under_parent("%secondary_group.%user"),
            Policy::ApplicationName => under_parent("%application"),
            Policy::SetDefaultQueue => Action::SetDefault(self.value.ok_or("has no value")?),
            Policy::Custom => place(&self.custom_placement.ok_or("has no customPlacement")?),
        };
        Ok(Rule { subject: self.r#type, matches, action, fallback: self.fallback_result.unwrap_or_default() })
    }
}
