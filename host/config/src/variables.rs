//! `${key}`, `${env.NAME}`, `${env.NAME-default}` and `${env.NAME:-default}`.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use crate::Properties;
use crate::limits::{EXPANSION_BYTES, SUBSTITUTIONS};

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(crate) enum Unexpandable {
    #[error("its variables need {SUBSTITUTIONS} or more substitutions: do they refer to each other?")]
    TooDeep,
    #[error("variables add more than {} MiB to this config", EXPANSION_BYTES >> 20)]
    TooLarge,
}

pub(crate) struct Expander<'a> {
    properties: &'a Properties,
    bytes_left: usize,
}

impl<'a> Expander<'a> {
    pub fn new(properties: &'a Properties) -> Self {
        Self { properties, bytes_left: EXPANSION_BYTES }
    }

    /// As in Hadoop, expansion stops at the first unknown variable, and one that refers to itself cancels it.
    pub fn expand(&mut self, written: &Arc<str>) -> Result<Arc<str>, Unexpandable> {
        if first_variable(written).is_none() {
            return Ok(written.clone());
        }
        let mut text = written.to_string();
        for _ in 0..SUBSTITUTIONS {
            let Some(place) = first_variable(&text) else { return Ok(text.into()) };
            let Some(value) = self.look_up(&text[place.start + 2..place.end - 1]) else { return Ok(text.into()) };
            self.bytes_left = self.bytes_left.checked_sub(value.len()).ok_or(Unexpandable::TooLarge)?;
            if value.contains(&text[place.clone()]) {
                return Ok(written.clone());
            }
            text.replace_range(place, &value);
        }
        Err(Unexpandable::TooDeep)
    }

    fn look_up(&self, name: &str) -> Option<Cow<'a, str>> {
        let from_environment = name.strip_prefix("env.").and_then(|name| self.environment(name));
        from_environment.map(Cow::Owned).or_else(|| self.properties.written(name).map(Cow::Borrowed))
    }

    fn environment(&self, expression: &str) -> Option<String> {
        let variable = |name: &str| std::env::var(name).ok().filter(|_| !self.properties.is_confined);
        let Some((name, default)) = expression.split_once('-') else { return variable(expression) };
        let value = match name.strip_suffix(':') {
            Some(name) => variable(name).filter(|value| !value.is_empty()),
            None => variable(name),
        };
        value.or_else(|| Some(default.into()))
    }
}

/// The first `${name}` whose name holds no space or `$`, so that the innermost of nested ones comes first.
pub(crate) fn first_variable(text: &str) -> Option<Range<usize>> {
    text.match_indices('$').find_map(|(start, _)| {
        let name = text[start..].strip_prefix("${")?;
        let length = name.find(['}', ' ', '$'])?;
        (length > 0 && name[length..].starts_with('}')).then_some(start..start + length + 3)
    })
}
