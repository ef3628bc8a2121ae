//! Explains each key that reading the config left untouched.

use crate::catalog::{HEDDLE, PREEMPTION, QUEUE, SCHEDULER, Section, Support, YARN};
use crate::limits::QUEUE_DEPTH;
use crate::queue::Creation;
use crate::reader::{Keys, Value};
use crate::{Config, Queue};

/// Finding the nearest key is slow, and nobody reads more warnings than this.
const MOST_WARNINGS: usize = 200;

pub(crate) fn warn_of_unread_keys(config: &Config, all: &Keys) {
    let unread = all.all().filter(|(_, value)| !value.was_read() && !value.trimmed().is_empty());
    let mut findings = unread.filter_map(|(key, value)| Some((value, Audit { config, value }.explain(key)?)));
    findings.by_ref().take(MOST_WARNINGS).for_each(|(value, cause)| value.warn(cause));
    if let Some((value, cause)) = findings.next() {
        value.warn(format!("{cause} (further keys were not examined)"));
    }
}

struct Audit<'a> {
    config: &'a Config,
    value: Value<'a>,
}

impl Audit<'_> {
    fn explain(&self, key: &str) -> Option<String> {
        let sections = [SCHEDULER, PREEMPTION, HEDDLE, YARN];
        let (section, rest) =
            sections.into_iter().find_map(|section| Some((section, key.strip_prefix(section.prefix)?)))?;
        if let Some(support) = section.support_of(rest) {
            return self.verdict(support);
        }
        if section.prefix == YARN.prefix {
            // Most of YARN's keys are no concern of a scheduler, so only a near miss of ours is reported.
            let mut ours =
                sections.into_iter().flat_map(|section| section.keys().map(move |(key, _)| [section.prefix, key]));
            let is_close = |[prefix, known]: &[&str; 2]| {
                (prefix.len() + known.len()).abs_diff(key.len()) <= 2
                    && strsim::osa_distance(key, &[*prefix, known].concat()) <= 2
            };
            return ours.find(is_close).map(|[prefix, known]| unknown(prefix, known));
        } else if section.prefix != SCHEDULER.prefix {
            return Some(unknown(section.prefix, nearest_key(section, rest)));
        }
        let names_a_queue = rest.starts_with("root.") || path_and_key(rest).is_some();
        if names_a_queue {
            self.explain_queue_key(rest)
        } else if QUEUE.support_of(rest).is_some() {
            Some(format!("has no effect: it is set for each queue, as in {}root.QUEUE.{rest}", SCHEDULER.prefix))
        } else {
            Some(unknown(SCHEDULER.prefix, nearest_key(SCHEDULER, rest)))
        }
    }

    fn verdict(&self, support: Support) -> Option<String> {
        match support {
            Support::Supported("") => Some("has no effect here".into()),
            Support::Supported(when) => Some(format!("has no effect: it applies only {when}")),
            Support::Unsupported(idle) if !self.value.trimmed().eq_ignore_ascii_case(idle) => {
                Some("is not supported: Heddle schedules without this feature".into())
            }
            Support::Unsupported(_) | Support::Meaningless | Support::Live => None,
        }
    }

    /// `rest` follows the scheduler's prefix.
    fn explain_queue_key(&self, rest: &str) -> Option<String> {
        let Some((path, key)) = path_and_key(rest) else {
            let (queue, key) = self.deepest_queue(rest)?;
            // The mistake may be in the key of a queue that is missing too, or is yet to be created.
            let (middle, key) =
                splits(key).chain([("", key)]).min_by_key(|(_, key)| distance(nearest_key(QUEUE, key), key))?;
            let path = if middle.is_empty() { queue.path.clone() } else { format!("{}.{middle}", queue.path) };
            return Some(unknown(&format!("{}{path}.", SCHEDULER.prefix), nearest_key(QUEUE, key)));
        };
        let queue = self.config.names.by_path(path).map(|queue| &self.config.queues[queue]);
        if let Some((template, inner)) = key.split_once("template.") {
            let support = QUEUE.support_of(inner);
            let creates = |queue: &Queue| match queue.creation {
                Creation::Off => false,
                Creation::Managed(_) => template == "leaf-queue-",
                Creation::Flexible { .. } => template != "leaf-queue-",
            };
            match support {
                None => {
                    return Some(unknown(
                        &format!("{}{path}.{template}template.", SCHEDULER.prefix),
                        nearest_key(QUEUE, inner),
                    ));
                }
                Some(Support::Supported(_)) if queue.is_some_and(creates) => {
                    return Some("has no effect in this template".into());
                }
                Some(support) if queue.is_some_and(creates) => return self.verdict(support),
                Some(_) => {}
            }
        }
        if queue.is_some() {
            return self.verdict(QUEUE.support_of(key)?);
        }
        let is_wild = path.contains('*') && key.contains("template.");
        let may_be_created =
            self.deepest_queue(rest).is_some_and(|(queue, _)| !matches!(queue.creation, Creation::Off));
        if (may_be_created && !path.contains('*'))
            || (is_wild && self.config.queues.iter().any(|queue| queue.creation.is_flexible()))
        {
            return None;
        }
        let paths = self.config.queues.iter().map(|queue| queue.path.as_str());
        let by_name = path.rsplit('.').next().and_then(|name| self.config.find_queue(name));
        let nearest = by_name.map(|queue| self.config.queues[queue].path.as_str()).or_else(|| nearest(paths, path))?;
        Some(format!("has no effect: there is no queue {path}; the nearest is {nearest}"))
    }

    /// The deepest queue whose path starts `rest`, and what follows it.
    fn deepest_queue<'k>(&self, rest: &'k str) -> Option<(&Queue, &'k str)> {
        splits(rest).filter_map(|(path, key)| Some((&self.config.queues[self.config.names.by_path(path)?], key))).last()
    }
}

/// Each way to cut `text` at a dot, from the left.
fn splits(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.match_indices('.').take(QUEUE_DEPTH + 8).map(|(at, _)| (&text[..at], &text[at + 1..]))
}

/// A path and the longest queue key that ends `rest`.
fn path_and_key(rest: &str) -> Option<(&str, &str)> {
    splits(rest).find(|(_, key)| QUEUE.support_of(key).is_some())
}

fn unknown(prefix: &str, nearest: &str) -> String {
    format!("has no effect: it is not a known key; the nearest is {prefix}{}", nearest.replace('*', "NAME"))
}

fn nearest_key(section: Section, key: &str) -> &'static str {
    nearest(section.keys().map(|(known, _)| known), key).unwrap_or_default()
}

fn nearest<'a>(candidates: impl Iterator<Item = &'a str>, text: &str) -> Option<&'a str> {
    candidates.min_by_key(|candidate| distance(candidate, text))
}

/// From 0 to 1000, relative to length, so that a short candidate has no advantage. Only the ends of long texts count.
fn distance(left: &str, right: &str) -> u32 {
    let end = |text: &str| text[text.ceil_char_boundary(text.len().saturating_sub(120))..].to_ascii_lowercase();
    (1000.0 * (1.0 - strsim::normalized_levenshtein(&end(left), &end(right)))) as u32
}
