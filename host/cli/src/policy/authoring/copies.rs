//! A project's copy of the SDK, which lets it build with no checkout and no package of ours.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path};

use anyhow::{Context, Result, ensure};
use heddle_sandbox::Compiled;
use serde::{Deserialize, Serialize};

use super::project::{Project, write};

pub const FOLDER: &str = "heddle-sdk";
const RECORD: &str = "copied.json";
const RECORD_VERSION: u32 = 1;

/// What was copied, to tell our files from the user's.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    version: u32,
    digests: BTreeMap<String, String>,
}

/// Makes the copy match this binary's SDK, and returns how many files that changed. If that would lose an edit, it
/// changes nothing.
pub fn refresh(project: &Project) -> Result<usize> {
    let folder = project.path(FOLDER);
    let (before, wanted) = (recorded(&folder.join(RECORD))?.digests, BTreeMap::from_iter(project.language.sdk()));
    let after: BTreeMap<_, _> = wanted.iter().map(|(name, text)| (name.to_string(), digest(text.as_bytes()))).collect();

    let mut stale = Vec::new();
    for name in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let path = folder.join(name);
        let found = read(&path)?.map(|bytes| digest(&bytes));
        if found.as_ref() != after.get(name) {
            ensure!(
                found.is_none() || found.as_ref() == before.get(name),
                "{} has been edited, so nothing was refreshed: move it away or delete it first",
                path.display()
            );
            stale.push((path, wanted.get(name.as_str())));
        }
    }
    for (path, text) in &stale {
        match text {
            Some(text) => write(path, text)?,
            None => fs::remove_file(path).with_context(|| format!("removing {}", path.display()))?,
        }
    }
    let record = Record { version: RECORD_VERSION, digests: after };
    write(&folder.join(RECORD), serde_json::to_string_pretty(&record)? + "\n")?;
    Ok(stale.len())
}

fn recorded(path: &Path) -> Result<Record> {
    let Some(bytes) = read(path)? else { return Ok(Record::default()) };
    let record: Record = serde_json::from_slice(&bytes).with_context(|| path.display().to_string())?;
    ensure!(record.version <= RECORD_VERSION, "{} was written by a later release of Heddle", path.display());
    let is_inside = |name: &String| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
    ensure!(record.digests.keys().all(is_inside), "{} names a file outside its folder", path.display());
    Ok(record)
}

fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some).with_context(|| path.display().to_string()),
    }
}

/// Git's change of line ends is not an edit.
fn digest(bytes: &[u8]) -> String {
    Compiled::digest(&bytes.iter().copied().filter(|&byte| byte != b'\r').collect::<Vec<_>>())
}
