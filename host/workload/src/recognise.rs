//! Tells formats apart by the start of a file.

use std::path::Path;

use crate::input::Input;
use crate::traces::swf;
use crate::{Fault, Trace, document};

#[derive(Clone, Copy)]
pub(crate) struct Format {
    pub name: &'static str,
    pub read: fn(Input) -> Result<Trace, Fault>,
}

const JSON: Format = Format { name: "Heddle workload", read: document::read_json };
const YAML: Format = Format { name: "Heddle workload", read: document::read_yaml };

pub(crate) fn recognise(head: &str, path: &Path) -> Result<Format, Fault> {
    Ok(match head {
        _ if head.trim().is_empty() => return Err(Fault::new("the file is empty")),
        _ if is_json(head, path) => JSON,
        _ if swf::recognises(head) => swf::FORMAT,
        _ => YAML,
    })
}

/// YAML's flow style can start just as JSON does, and only then does the file's name count.
pub(crate) fn is_json(head: &str, path: &Path) -> bool {
    let mut marks = head.chars().filter(|mark| !mark.is_whitespace());
    let named_yaml = path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml");
    !named_yaml && matches!((marks.next(), marks.next()), (Some('{'), Some('"' | '}')) | (Some('['), Some('{' | ']')))
}
