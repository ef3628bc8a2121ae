//! Tells formats apart by the start of a file.

use std::fmt;
use std::path::Path;

use serde::Deserializer;
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use crate::input::Input;
use crate::traces::{alibaba, rest, rm_log, rumen, sacct, sls, swf, synth};
use crate::{Fault, Trace, document};

#[derive(Clone, Copy)]
pub(crate) struct Format {
    pub name: &'static str,
    pub read: fn(Input) -> Result<Trace, Fault>,
}

pub(crate) const OWN_FORMAT: &str = "Heddle workload";
const JSON: Format = Format { name: OWN_FORMAT, read: document::read_json };
const YAML: Format = Format { name: OWN_FORMAT, read: document::read_yaml };

const UNKNOWN: &str = "this is no workload or trace that Heddle knows: it reads its own JSON and YAML, SWF, SLS, SYNTH, \
                       Rumen, ResourceManager logs, YARN's REST answers, sacct --parsable2 and Alibaba's GPU trace";
const XML: &str = "this is XML, which holds no workload: pass Hadoop's settings with --conf, and ask YARN's REST API \
                   for JSON (Accept: application/json)";
const WRAPPED: &str = "the file starts with a comment or a code fence, which JSON does not allow: remove it";

pub(crate) fn recognise(head: &str, path: &Path) -> Result<Format, Fault> {
    let head = &head.replace("\r\n", "\n").replace('\r', "\n");
    Ok(match head.trim_start() {
        "" => return Err(Fault::new("the file is empty")),
        _ if is_json(head, path) => json_format(head),
        _ if has_workload_field(head) => YAML,
        _ if rm_log::recognises(head) => rm_log::FORMAT,
        _ if alibaba::recognises(head) => alibaba::FORMAT,
        _ if sacct::recognises(head) => sacct::FORMAT,
        _ if swf::recognises(head) => swf::FORMAT,
        start if start.starts_with('<') => return Err(Fault::new(XML)),
        start if start.starts_with(['/', '`']) => return Err(Fault::new(WRAPPED)),
        _ if could_be_yaml(head) => YAML,
        _ => return Err(Fault::new(UNKNOWN)),
    })
}

/// YAML's flow style can start just as JSON does, and only then does the file's name count.
pub(crate) fn is_json(head: &str, path: &Path) -> bool {
    let mut marks = head.chars().filter(|mark| !mark.is_whitespace());
    let named_yaml = path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml");
    !named_yaml
        && matches!((marks.next(), marks.next()), (Some('{'), Some('"' | '}' | '/')) | (Some('['), Some('{' | ']')))
}

fn has_workload_field(head: &str) -> bool {
    head.lines().any(|line| ["apps:", "nodes:", "settings:"].iter().any(|field| line.starts_with(field)))
}

fn could_be_yaml(head: &str) -> bool {
    let first = head.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#')).unwrap_or("");
    let is_key = |key: &str| key.chars().all(|letter| letter.is_ascii_alphabetic() || "_'\"".contains(letter));
    first.starts_with(['{', '-', '%']) || first.split_once(':').is_some_and(|(key, _)| is_key(key.trim()))
}

/// The format that a path of keys gives away. `[]` stands for the items of a list.
fn betrayed_by(path: &str) -> Option<Format> {
    Some(match path.trim_start_matches("[]").trim_start_matches('/') {
        "settings" | "until" | "expect" | "apps[]" | "nodes[]/resources" => JSON,
        "apps/app" | "nodes/node" | "app/id" | "node/id" => rest::FORMAT,
        "scheduler" => rest::SCHEDULER,
        "RemoteException" => rest::EXCEPTION,
        "workloads" | "num_jobs" | "num_nodes" => synth::FORMAT,
        "jobID" | "mapTasks" | "jobProperties" => rumen::FORMAT,
        "rack" | "nodes[]/node" | "num.nodes" => sls::FORMAT,
        key if key.starts_with("job.") => sls::FORMAT,
        _ => return None,
    })
}

fn json_format(head: &str) -> Format {
    let mut found = None;
    // The walk ends in an error when it finds the format, and where the head is cut off.
    _ = Walk { path: String::new(), found: &mut found }.deserialize(&mut serde_json::Deserializer::from_str(head));
    found.unwrap_or(if rest::is_empty_answer(head) { rest::FORMAT } else { JSON })
}

struct Walk<'a> {
    path: String,
    found: &'a mut Option<Format>,
}

impl<'de> DeserializeSeed<'de> for Walk<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        *self.found = betrayed_by(&self.path);
        if self.found.is_some() { Err(de::Error::custom("found")) } else { input.deserialize_any(self) }
    }
}

macro_rules! pass_over {
    ($($visit:ident($($value:ty)?)),*) => {
        $(fn $visit<E>(self $(, _: $value)?) -> Result<(), E> { Ok(()) })*
    };
}

impl<'de> Visitor<'de> for Walk<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("JSON")
    }

    pass_over!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(Walk { path: format!("{:.64}[]", self.path), found: self.found })?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some(key) = entries.next_key::<String>()? {
            entries.next_value_seed(Walk { path: format!("{:.64}/{key}", self.path), found: self.found })?;
        }
        Ok(())
    }
}
