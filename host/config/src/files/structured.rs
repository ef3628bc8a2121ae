//! JSON and YAML: Ambari's configurations and blueprints, EMR's classifications (also inside a CloudFormation
//! template), a ResourceManager's `scheduler-conf` and `conf` answers, placement rules, and plain maps.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::{Found, property};
use crate::{Diagnostic, Origin, Refusal, SCHEDULER};

/// The sections that end up in a file that a ResourceManager reads.
const SECTIONS: [&str; 4] = ["core-site", "yarn-site", "resource-types", "capacity-scheduler"];

pub(super) fn from_json(text: &str, file: &Origin) -> Result<Found, Refusal> {
    let invalid = |error: serde_json::Error| file.at(error.line()).says(format!("is not valid JSON: {error}"));
    gather(&serde_json::from_str(text).map_err(invalid)?, text, file)
}

pub(super) fn from_yaml(text: &str, file: &Origin) -> Result<Found, Refusal> {
    let options = serde_saphyr::options! {
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::AsString,
        // CloudFormation's `!Ref Name` must not pass for the text "Name".
        local_tags_as_maps: true,
        with_snippet: false,
    };
    let document = serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        let origin = error.location().map_or(file.clone(), |place| file.at(place.line() as usize));
        origin.says(format!("is not XML, JSON, KEY=VALUE text or valid YAML: {error}"))
    })?;
    gather(&document, text, file)
}

fn gather(document: &Value, text: &str, file: &Origin) -> Result<Found, Refusal> {
    if document.get("rules").is_some_and(Value::is_array) {
        let pairs = [("mapping-rule-format", "json".into()), ("mapping-rule-json", document.to_string())];
        return Ok(pairs
            .map(|(key, value)| property(&format!("{SCHEDULER}{key}"), &value, file.clone(), false))
            .into());
    }
    let mut walk = Walk { file, lines: lines_of_keys(text), found: Found::new(), faults: Vec::new() };
    walk.visit(document, None);
    if walk.found.is_empty() && walk.faults.is_empty() {
        walk.faults.push(file.says(format!("holds none of Hadoop's keys, such as {SCHEDULER}root.queues")));
    }
    if walk.faults.is_empty() { Ok(walk.found) } else { Err(Refusal(walk.faults)) }
}

/// The last line on which each dotted word stands, outside comments. Parsed values carry no positions.
fn lines_of_keys(text: &str) -> HashMap<&str, usize> {
    let words = super::lines::meaningful(text)
        .flat_map(|(number, line)| line.split(['"', '\'', ':', ' ', '{', ',']).map(move |word| (word, number)));
    words.filter(|(word, _)| word.contains('.')).collect()
}

struct Walk<'a> {
    file: &'a Origin,
    lines: HashMap<&'a str, usize>,
    found: Found,
    faults: Vec<Diagnostic>,
}

impl Walk<'_> {
    /// `finals` is Ambari's map of the final keys among these properties.
    fn visit(&mut self, node: &Value, finals: Option<&Value>) {
        match node {
            Value::Array(items) => items.iter().for_each(|item| self.visit(item, None)),
            Value::Object(fields) if !is_other_section(fields) => self.fields(fields, finals),
            _ => {}
        }
    }

    fn fields(&mut self, fields: &Map<String, Value>, finals: Option<&Value>) {
        let is_true = |flag: Option<&Value>| flag.is_some_and(|flag| flag == true || flag == "true");
        if let Some(key) = fields.get("name").or(fields.get("key")).and_then(Value::as_str)
            && let Some(value) = fields.get("value").filter(|_| key.contains('.'))
        {
            return self.add(key, value, is_true(fields.get("isFinal").or(fields.get("final"))));
        }
        for (key, value) in fields {
            let is_ours = key.starts_with("yarn.") || key.starts_with("heddle.");
            let is_other_file = key.ends_with("-site") && !SECTIONS.contains(&key.as_str());
            if is_ours || (key.contains('.') && !value.is_object() && !value.is_array()) {
                self.add(key, value, is_true(finals.and_then(|finals| finals.get(key))));
            } else if key != "properties_attributes" && !is_other_file {
                let known = self.found.len();
                self.visit(value, fields.get("properties_attributes").and_then(|attributes| attributes.get("final")));
                if let Some((inner, entry)) = self.found.get(known).filter(|_| key == "If" || key == "Fn::If") {
                    self.faults.push(entry.origin.says("depends on a condition: keep one branch").about(inner));
                }
            }
        }
    }

    fn add(&mut self, key: &str, value: &Value, is_final: bool) {
        let origin = self.lines.get(key).map_or(self.file.clone(), |&line| self.file.at(line));
        match value {
            Value::String(text) => self.found.push(property(key, text, origin, is_final)),
            Value::Null => self.found.push(property(key, "", origin, is_final)),
            Value::Bool(_) | Value::Number(_) => self.found.push(property(key, &value.to_string(), origin, is_final)),
            _ if crate::catalog::may_matter(key) => {
                let cause = "is a list, a map or a template function: write the value itself, in quotes";
                self.faults.push(origin.says(cause).about(key));
            }
            _ => {}
        }
    }
}

/// EMR names a section's file in `Classification`, and Ambari in `type`.
fn is_other_section(fields: &Map<String, Value>) -> bool {
    let ambari = fields.get("type").filter(|_| fields.contains_key("properties"));
    let name = fields.get("Classification").or(fields.get("classification")).or(ambari);
    name.and_then(Value::as_str).is_some_and(|name| !SECTIONS.contains(&name))
}
