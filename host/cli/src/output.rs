//! Files that a command writes.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use heddle_lab::Setup;
use heddle_report::Played;
use same_file::is_same_file;
use tempfile::NamedTempFile;

use crate::fitting::TraceFlags;

/// The files that a command reads, which it must not overwrite.
pub struct Inputs(Vec<PathBuf>);

impl Inputs {
    pub fn new<'a>(workload: &Path, flags: &TraceFlags, setups: impl IntoIterator<Item = &'a Setup>) -> Self {
        let mut paths = vec![workload.to_owned()];
        paths.extend(flags.nodes_from.clone());
        for setup in setups {
            let in_folders = setup.conf.iter().filter_map(|path| path.read_dir().ok()).flatten().flatten();
            paths.extend(
                in_folders.map(|file| file.path()).filter(|path| path.extension().is_some_and(|end| end == "xml")),
            );
            paths.extend(setup.conf.iter().cloned());
            paths.extend(setup.policies.iter().map(|policy| policy.source.clone().into()));
        }
        Self(paths)
    }

    /// Refuses, before any long work, a path that is an input or cannot be written.
    pub fn check_output(&self, flag: &str, path: &Path) -> Result<()> {
        ensure!(!path.is_dir(), "{flag} {} is a folder: name a file", path.display());
        if is_stream(path) {
            return Ok(());
        }
        let is_input = self.0.iter().any(|input| input.is_file() && is_same_file(input, path).unwrap_or(false));
        ensure!(!is_input, "{flag} would overwrite the input {}", path.display());
        draft_beside(&resolved(path)).map(drop).with_context(|| format!("{flag} {} cannot be written", path.display()))
    }
}

/// Replaces the file only once all of it is written.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let fill = |file: &File| {
        let mut out = BufWriter::new(file);
        write(&mut out).and_then(|()| out.flush())
    };
    let replace = |path: PathBuf| {
        if is_stream(&path) {
            return fill(&File::create(path)?);
        }
        let draft = draft_beside(&path)?;
        if let Ok(old) = path.metadata() {
            draft.as_file().set_permissions(old.permissions())?;
        }
        fill(draft.as_file())?;
        draft.persist(path).map(drop).map_err(|failure| failure.error)
    };
    replace(resolved(path)).with_context(|| format!("writing {}", path.display()))
}

/// The page names the workload without its folders, since pages get passed around.
pub fn write_page(path: &Path, workload: &Path, runs: &[Played], notes: &[String]) -> Result<()> {
    let title = workload.file_name().unwrap_or_default().to_string_lossy();
    write_whole(path, |out| heddle_report::write_page(&title, runs, notes, out))
}

/// Such as a pipe or `/dev/stdout`, which is written to and never replaced.
fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| !found.is_file())
}

/// A link stays, and its target is replaced.
fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

fn draft_beside(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    tempfile::Builder::new().prefix(".heddle-").make_in(folder, |draft| File::create_new(draft))
}
