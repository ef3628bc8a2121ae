//! Applies mapping rules.

use std::borrow::Cow;

use super::rules::{Action, Fallback, Rule, Subject};
use super::{Rejection, Submission};
use crate::Config;
use crate::queue::Creation;

/// Longest first, the order in which they are replaced.
const VARIABLES: [&str; 6] = ["%secondary_group", "%primary_group", "%application", "%specified", "%default", "%user"];

struct Variables<'a> {
    config: &'a Config,
    submission: &'a Submission<'a>,
    default: Cow<'a, str>,
}

impl Config {
    /// The full path that the rules choose, if they choose one.
    pub(super) fn apply_rules(&self, submission: &Submission) -> Result<Option<String>, Rejection> {
        if submission.queue != "default" && !self.admission.rules_override {
            return Ok(None);
        }
        let mut variables = Variables { config: self, submission, default: "root.default".into() };
        for (number, rule) in (1..).zip(&self.admission.rules) {
            if !variables.satisfy(rule) {
                continue;
            }
            let rejected = |cause| Rejection::ByRule { number, cause: Some(Box::new(cause)) };
            match &rule.action {
                Action::Reject => return Err(Rejection::ByRule { number, cause: None }),
                Action::SetDefault(path) => variables.default = variables.in_text(path).into_owned().into(),
                Action::Place { path, may_create } => {
                    match (self.target(&variables.in_path(path), *may_create), rule.fallback) {
                        (Ok(path), _) => return Ok(Some(path)),
                        (Err(_), Fallback::Skip) => {}
                        (Err(cause), Fallback::Reject) => return Err(rejected(cause)),
                        (Err(cause), Fallback::PlaceDefault) => {
                            return self.target(&variables.default, false).map(Some).map_err(|_| rejected(cause));
                        }
                    }
                }
            }
        }
        Ok(None)
    }

    /// The full path of a leaf that exists, or that its parent or grandparent could create.
    fn target(&self, name: &str, may_create: bool) -> Result<String, Rejection> {
        let path = self.full_path(name)?;
        if let Some(queue) = self.names.by_path(&path) {
            return if self.queues[queue].is_leaf { Ok(path) } else { Err(Rejection::NotALeaf(path)) };
        }
        let creation = |path: &str| Some(&self.queues[self.names.by_path(path)?].creation);
        let can_create = match creation(parent_of(&path)) {
            Some(creation) => !matches!(creation, Creation::Off),
            None => creation(parent_of(parent_of(&path))).is_some_and(Creation::is_flexible),
        };
        if can_create && may_create { Ok(path) } else { Err(Rejection::UnknownQueue(path)) }
    }

    /// A path may start from any queue whose short name is not ambiguous.
    fn full_path(&self, name: &str) -> Result<String, Rejection> {
        if name.split('.').any(|part| part.trim().is_empty()) {
            return Err(Rejection::UnknownQueue(name.into()));
        }
        let (first, rest) = name.split_at(name.find('.').unwrap_or(name.len()));
        let start = self.find_queue(first).ok_or_else(|| self.missing(first))?;
        Ok([&self.queues[start].path, rest].concat())
    }

    /// Whether a rule's path could ever name a leaf, judging by the part before its first variable.
    pub(super) fn check_target(&self, pattern: &str) -> Result<(), String> {
        let parts: Vec<_> = pattern.split('.').collect();
        let fixed = match parts.iter().position(|part| VARIABLES.contains(part)) {
            None => return self.target(pattern, true).map(drop).map_err(|cause| cause.to_string()),
            Some(0) => return Ok(()),
            Some(length) => self.full_path(&parts[..length].join(".")).map_err(|cause| cause.to_string())?,
        };
        let queue = |path: &str| self.names.by_path(path).map(|queue| &self.queues[queue]);
        match (queue(&fixed), queue(parent_of(&fixed))) {
            (Some(queue), _) if queue.is_leaf => Err(format!("{fixed} is a leaf, so no queue can be under it")),
            (Some(_), _) => Ok(()),
            (None, Some(parent)) if !matches!(parent.creation, Creation::Off) => Ok(()),
            (None, _) => Err(Rejection::UnknownQueue(fixed).to_string()),
        }
    }
}

fn parent_of(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |(parent, _)| parent)
}

/// A name that can stand as one part of a path.
fn undotted(name: &str) -> Cow<'_, str> {
    if name.contains('.') { name.replace('.', "_dot_").into() } else { name.into() }
}

impl Variables<'_> {
    fn satisfy(&self, rule: &Rule) -> bool {
        let Some(wanted) = rule.matches.as_ref().map(|wanted| self.in_text(wanted)) else { return true };
        match rule.subject {
            Subject::User => wanted == self.submission.user,
            Subject::Group => self.submission.groups.iter().any(|group| wanted == *group),
            Subject::Application => wanted == self.submission.name,
        }
    }

    /// A user without groups has no group variables, so their names stay as they are.
    fn get(&self, variable: &str) -> Option<Cow<'_, str>> {
        let Submission { name, queue, user, groups, .. } = *self.submission;
        match variable {
            "%user" => Some(undotted(user)),
            "%application" => Some(name.into()),
            "%specified" => Some(if queue == "default" { "" } else { queue }.into()),
            "%default" => Some(Cow::Borrowed(&self.default)),
            "%primary_group" => groups.first().map(|group| undotted(group)),
            "%secondary_group" if groups.len() == 1 => Some("".into()),
            _ => None,
        }
    }

    fn in_text<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if !text.contains('%') {
            return text.into();
        }
        let replace = |text: String, variable: &&str| {
            self.get(variable).map_or(text.clone(), |value| text.replace(variable, &value))
        };
        VARIABLES.iter().fold(text.to_owned(), replace).into()
    }

    /// Only whole parts are replaced. `%secondary_group` is the first such group that has a queue in that place.
    fn in_path(&self, pattern: &str) -> String {
        let mut path = String::new();
        for part in pattern.split('.') {
            let value = match self.submission.groups {
                [_, secondary @ ..] if part == "%secondary_group" => {
                    let mut groups = secondary.iter().map(|group| undotted(group));
                    groups.find(|group| self.config.find_queue(&format!("{path}{group}")).is_some()).unwrap_or_default()
                }
                _ => self.get(part).unwrap_or(part.into()),
            };
            path.extend([&value, "."]);
        }
        path.pop();
        path
    }
}
