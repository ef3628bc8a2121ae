//! The answers of a ResourceManager's REST API to `/ws/v1/cluster/apps` and `/ws/v1/cluster/nodes`.

mod app;
mod node;

use std::fmt;

use serde::Deserializer;
use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::collector::Collector;
use super::json::Records;
use crate::input::Input;
use crate::recognise::Format;
use crate::{Fault, Trace};

pub(crate) const FORMAT: Format = Format { name: "YARN REST answer", read };
pub(crate) const SCHEDULER: Format = Format { read: |_| Err(Fault::new(NOT_A_WORKLOAD)), ..FORMAT };
pub(crate) const EXCEPTION: Format = Format {
    read: |_| Err(Fault::new("this is an error that YARN's REST API answered with, and holds no apps")),
    ..FORMAT
};

const NOT_A_WORKLOAD: &str = "this is YARN's answer to /ws/v1/cluster/scheduler, which lists queues and no jobs: save \
                              /ws/v1/cluster/apps for a workload and /ws/v1/cluster/nodes for the nodes, and pass the \
                              queues' capacity-scheduler.xml with --conf";

/// What YARN answers when nothing matches.
pub(crate) fn is_empty_answer(head: &str) -> bool {
    let bare: String = head.chars().filter(|mark| !mark.is_whitespace()).take(20).collect();
    ["{\"apps\":null}", "{\"apps\":{}}", "{\"nodes\":null}", "{\"nodes\":{}}"]
        .iter()
        .any(|empty| bare.starts_with(empty))
}

fn read(input: Input) -> Result<Trace, Fault> {
    let (mut found, mut parser) = (Collector::default(), serde_json::Deserializer::from_reader(input));
    while parser.end().is_err() {
        Answer(&mut found).deserialize(&mut parser)?;
    }
    found.start_at_zero();
    found.finish()
}

/// The wrappers around the records: `{"apps": {"app": [...]}}`, or `{"app": {...}}` for one.
struct Answer<'a>(&'a mut Collector);

impl<'de> DeserializeSeed<'de> for Answer<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Answer<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an answer of YARN's REST API")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut pages: A) -> Result<(), A::Error> {
        while pages.next_element_seed(Answer(self.0))?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some(key) = entries.next_key::<String>()? {
            match key.as_str() {
                "apps" | "nodes" => entries.next_value_seed(Answer(self.0))?,
                "app" => entries.next_value_seed(Records::new(&mut |record| app::add(record, self.0)))?,
                "node" => entries.next_value_seed(Records::new(&mut |record| node::add(record, self.0)))?,
                _ => _ = entries.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}
