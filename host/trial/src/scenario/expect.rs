//! The items of a scenario's `expect`.

use std::fmt;
use std::ops::RangeInclusive;

use heddle_sdk::Millis;
use heddle_workload::time;
use serde::de::{self, IntoDeserializer, MapAccess, Visitor, value::MapAccessDeserializer};
use serde::{Deserialize, Deserializer};

use super::record::{Kind, seconds};
use crate::Misbehaviour;

#[derive(Deserialize)]
#[serde(try_from = "Written")]
pub(super) enum Expectation {
    Count(Box<Pattern>, Count),
    First(String),
    Order(Vec<String>),
    Never(Misbehaviour),
}

/// Which happenings an expectation counts.
pub(super) struct Pattern {
    pub kind: Kind,
    pub who: String,
    pub reason: Option<String>,
    pub beneficiary: Option<String>,
    pub queue: Option<String>,
    pub node: Option<String>,
    pub at: Option<Millis>,
    pub after: Option<Millis>,
    pub before: Option<Millis>,
}

pub(super) struct Count(pub RangeInclusive<u64>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an expectation, such as {kill: APP, count: 2}")]
struct Written {
    kill: Option<String>,
    warn: Option<String>,
    start: Option<String>,
    reserve: Option<String>,
    finish: Option<String>,
    reject: Option<String>,
    fault: Option<String>,
    running: Option<String>,
    first: Option<String>,
    order: Option<Vec<String>>,
    never: Option<Never>,
    count: Option<Count>,
    reason: Option<String>,
    #[serde(rename = "for")]
    beneficiary: Option<String>,
    queue: Option<String>,
    node: Option<String>,
    #[serde(default, with = "time::optional")]
    at: Option<Millis>,
    #[serde(default, with = "time::optional")]
    after: Option<Millis>,
    #[serde(default, with = "time::optional")]
    before: Option<Millis>,
}

impl Expectation {
    pub fn needs_watching(&self) -> bool {
        matches!(self, Self::Never(_))
    }
}

impl TryFrom<Written> for Expectation {
    type Error = String;

    fn try_from(item: Written) -> Result<Self, String> {
        let Written { count, reason, beneficiary, queue, node, at, after, before, .. } = item;
        let whos = [item.kill, item.warn, item.start, item.reserve, item.finish, item.reject, item.fault, item.running];
        let mut counted: Vec<_> =
            Kind::ALL.into_iter().zip(whos).filter_map(|(kind, who)| Some((kind, who?))).collect();
        let others = [item.first.map(Self::First), item.order.map(Self::Order), item.never.map(|never| never.0)];
        let mut others: Vec<_> = others.into_iter().flatten().collect();
        let is_timed = at.or(after).or(before).is_some();
        let narrowing = [("reason", &reason), ("for", &beneficiary), ("queue", &queue), ("node", &node)];
        let mut narrowing = narrowing.map(|(field, value)| value.is_some().then_some(field)).into_iter().flatten();

        match (counted.pop(), others.pop(), counted.len() + others.len()) {
            (Some((kind, who)), None, 0) => {
                if let Some(field) = narrowing.find(|field| !kind.has(field)) {
                    return Err(format!("`{}` has no `{field}`", kind.name()));
                }
                let earliest = after.map_or(0, |after| after + 1);
                let span = earliest..before.unwrap_or(Millis::MAX);
                if is_timed && kind == Kind::Running {
                    return Err("`running` is counted at the end: set `until` to choose the time".into());
                } else if !span.contains(&at.unwrap_or(earliest)) {
                    return Err("no time fits `at`, `after` and `before` together".into());
                }
                let pattern = Pattern { kind, who, reason, beneficiary, queue, node, at, after, before };
                Ok(Self::Count(Box::new(pattern), count.unwrap_or(Count(1..=u64::MAX))))
            }
            (None, Some(Self::Order(whos)), 0) if whos.len() < 2 => Err("`order` needs at least two names".into()),
            (None, Some(_), 0) if is_timed || count.is_some() || narrowing.next().is_some() => {
                Err("`first`, `order` and `never` stand alone: narrow a `never` inside its braces".into())
            }
            (None, Some(other), 0) => Ok(other),
            _ => Err(format!(
                "an expectation has exactly one of {}, first, order and never",
                Kind::ALL.map(Kind::name).join(", ")
            )),
        }
    }
}

struct Never(Expectation);

impl<'de> Deserialize<'de> for Never {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = Expectation;

            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str("an item such as {kill: APP}, or a misbehaviour such as needless-kill")
            }

            fn visit_str<E: de::Error>(self, name: &str) -> Result<Expectation, E> {
                Misbehaviour::deserialize(name.into_deserializer()).map(Expectation::Never)
            }

            fn visit_map<M: MapAccess<'de>>(self, fields: M) -> Result<Expectation, M::Error> {
                match Expectation::deserialize(MapAccessDeserializer::new(fields))? {
                    Expectation::Count(pattern, Count(count)) if count == (1..=u64::MAX) => {
                        Ok(Expectation::Count(pattern, Count(0..=0)))
                    }
                    _ => Err(de::Error::custom("`never` cannot hold `count`, `first`, `order` or `never`")),
                }
            }
        }
        input.deserialize_any(Either).map(Self)
    }
}

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let written = serde_json::Value::deserialize(input)?;
        let text = written.as_str().map_or_else(|| written.to_string(), String::from);
        let bound = |text: &str, open| if text.trim().is_empty() { open } else { text.trim().parse().ok() };
        let bounds = match text.split_once("..") {
            Some((least, most)) => bound(least, Some(0)).zip(bound(most, Some(u64::MAX))),
            None => bound(&text, None).map(|count| (count, count)),
        };
        match bounds {
            Some((0, u64::MAX)) => Err(de::Error::custom(format_args!("the count {text} allows anything"))),
            Some((least, most)) if least <= most => Ok(Self(least..=most)),
            _ => Err(de::Error::custom(format_args!("`{text}` is not a count, such as 4, 2..6, 2.. or ..6"))),
        }
    }
}

impl fmt::Display for Count {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (*self.0.start(), *self.0.end()) {
            (0, 0) => out.write_str("never"),
            (1, 1) => out.write_str("once"),
            (1, u64::MAX) => out.write_str("at least once"),
            (least, u64::MAX) => write!(out, "at least {least} times"),
            (least, most) if least == most => write!(out, "{least} times"),
            (least, most) => write!(out, "{least} to {most} times"),
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.kind.name(), self.who)?;
        let time = |time: Option<Millis>| time.map(seconds);
        let narrowing = [
            ("in", self.queue.clone()),
            ("on", self.node.clone()),
            ("for", self.beneficiary.clone()),
            ("at", time(self.at)),
            ("after", time(self.after)),
            ("before", time(self.before)),
            ("with a reason that says", self.reason.as_ref().map(|reason| format!("{reason:?}"))),
        ];
        narrowing.iter().try_for_each(|(word, value)| value.iter().try_for_each(|value| write!(out, " {word} {value}")))
    }
}
