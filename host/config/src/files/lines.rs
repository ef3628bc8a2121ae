//! `key=value` text, as Hadoop's manual and Ambari's editor show it.

use super::{Found, property};
use crate::{Origin, Refusal};

/// The numbered lines that are neither blank nor comments, without their indentation.
pub(super) fn meaningful(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.lines().flat_map(|line| line.split('\r')).map(str::trim_start);
    (1..).zip(lines).filter(|(_, line)| !line.is_empty() && !line.starts_with(['#', '!']))
}

pub(super) fn parse(text: &str, file: &Origin) -> Result<Found, Refusal> {
    let (mut found, mut faults) = (Found::new(), Vec::new());
    let mut lines = meaningful(text);
    while let Some((number, line)) = lines.next() {
        let mut line = line.to_owned();
        while line.ends_with('\\') {
            line.pop();
            line.extend(lines.next().map(|(_, more)| more));
        }
        match line.split_once('=').filter(|(key, _)| key.split_whitespace().count() == 1) {
            Some((key, value)) => found.push(property(key, unpadded(key, value), file.at(number), false)),
            None => faults.push(file.at(number).says(format!("{line:?} is not KEY=VALUE"))),
        }
    }
    if faults.is_empty() { Ok(found) } else { Err(Refusal(faults)) }
}

/// In an access list a space has meaning: alone it means nobody, and groups follow it.
fn unpadded<'a>(key: &str, value: &'a str) -> &'a str {
    let is_aligned = key.ends_with(char::is_whitespace) && !value.trim().is_empty();
    if key.contains(".acl_") && !is_aligned { value } else { value.trim() }
}
