//! The API's values, as people read them.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::{SystemTime, UNIX_EPOCH};

use heddle_api::v1::Container;
use heddle_api::v1::container::{Ending, State};
use heddle_resource::{ResourceTypes, Resources, Unit};

use crate::text;

/// As `--resources` takes them.
pub fn amounts(named: &BTreeMap<String, i64>) -> String {
    let (mut types, mut resources) = (ResourceTypes::default(), Resources::ZERO);
    for (name, &amount) in named {
        if let Ok(index) = types.index_of(name).or_else(|_| types.declare(name, Unit::ONE)) {
            resources[index] = amount;
        }
    }
    types.show(resources)
}

/// Blank where there is nothing.
pub fn amounts_if_any(named: &BTreeMap<String, i64>) -> String {
    if named.values().all(|&amount| amount == 0) { String::new() } else { amounts(named) }
}

/// `OUT_OF_MEMORY` as `out of memory`.
pub fn lower(name: &str) -> String {
    name.to_lowercase().replace('_', " ")
}

/// From one of the API's times to another, or to now.
pub fn span(from: u64, to: Option<u64>) -> String {
    let now = || SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64;
    text::duration(to.unwrap_or_else(now).saturating_sub(from) as f64 / 1000.0)
}

pub fn container_state(container: &Container) -> String {
    match (container.state(), container.ending()) {
        (State::Ended, Ending::Exited) => format!("exited {}", container.exit_code()),
        (State::Ended, ending) => lower(ending.as_str_name()),
        (State::Running, _) if container.kill_after.is_some() => "warned".into(),
        (state, _) => lower(state.as_str_name()),
    }
}

pub fn with_reason(fact: &str, reason: &str) -> String {
    if reason.is_empty() { fact.into() } else { format!("{fact}: {reason}") }
}

/// `app-12` of `app-12.3`.
pub fn app_of(app_or_container: &str) -> &str {
    app_or_container.split_once('.').map_or(app_or_container, |(app, _)| app)
}

/// One line on standard output, which may hold other people's text.
pub fn say(line: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{}", text::printable(line))
}

/// Names and values, in two columns. Blank values are left out.
pub fn say_facts<const N: usize>(facts: [(&str, String); N]) -> io::Result<()> {
    let width = facts.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    let mut given = facts.iter().filter(|(_, value)| !value.is_empty());
    given.try_for_each(|(name, value)| say(&format!("{name:width$}  {value}")))
}

pub fn say_table(header: &[&str], words: usize, rows: impl IntoIterator<Item = Vec<String>>) -> io::Result<()> {
    writeln!(io::stdout(), "{}", text::table(header, words, rows))
}
