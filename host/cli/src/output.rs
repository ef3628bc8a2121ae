//! Files that a command writes.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use heddle_lab::{Setup, files};
use heddle_report::Played;
use same_file::is_same_file;
use tempfile::NamedTempFile;

use crate::fitting::TraceFlags;
use crate::tenant::Exchange;
use crate::tenant::sealed::Download;

/// The files that a command reads, which it must not overwrite.
pub struct Inputs {
    pub files: Vec<PathBuf>,
    /// A config may include any other file in one of these.
    conf: Vec<PathBuf>,
}

impl Inputs {
    pub fn new<'a>(workload: &Path, flags: &TraceFlags, setups: impl IntoIterator<Item = &'a Setup>) -> Self {
        let mut inputs = Self { files: vec![workload.to_owned()], conf: Vec::new() };
        inputs.files.extend(flags.nodes_from.clone());
        for setup in setups {
            inputs.conf.extend_from_slice(&setup.conf);
            inputs.files.extend(setup.conf.iter().flat_map(|path| files::conf_files(path)));
            inputs.files.extend(setup.policies.iter().map(|policy| policy.source.clone().into()));
        }
        inputs
    }

    pub fn exchange(self, writes: impl IntoIterator<Item = PathBuf>) -> Exchange {
        Exchange { reads: self.files, writes: writes.into_iter().collect(), ..Exchange::default() }
    }

    /// Refuses, before any long work, a path that is an input or cannot be written.
    pub fn check_output(&self, flag: &str, path: &Path) -> Result<()> {
        if files::is_sealed() {
            return Ok(());
        }
        ensure!(!path.is_dir(), "{flag} {} is a folder: name a file", path.display());
        if is_stream(path) {
            return Ok(());
        }
        let beside = self.conf.iter().filter_map(|path| path.read_dir().ok()).flatten().flatten();
        let included = beside.map(|file| file.path()).filter(|path| path.extension().is_some_and(|end| end == "xml"));
        let mut inputs = included.chain(self.files.iter().cloned());
        let is_input = inputs.any(|input| input.is_file() && is_same_file(input, path).unwrap_or(false));
        ensure!(!is_input, "{flag} would overwrite the input {}", path.display());
        draft_beside(&resolved(path)).map(drop).with_context(|| format!("{flag} {} cannot be written", path.display()))
    }
}

/// Replaces the file only once all of it is written.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let fill = |file: &mut dyn Write| {
        let mut out = BufWriter::new(file);
        write(&mut out).and_then(|()| out.flush())
    };
    if files::is_sealed() {
        return Ok(fill(&mut Download::create(path)?)?);
    }
    let replace = |path: PathBuf| {
        if is_stream(&path) {
            return fill(&mut File::create(path)?);
        }
        let draft = draft_beside(&path)?;
        if let Ok(old) = path.metadata() {
            draft.as_file().set_permissions(old.permissions())?;
        }
        fill(&mut draft.as_file())?;
        draft.persist(path).map(drop).map_err(|failure| failure.error)
    };
    replace(resolved(path)).with_context(|| format!("writing {}", path.display()))
}

/// For a file that is written as the work goes on.
pub fn create(path: &Path) -> io::Result<Box<dyn Write>> {
    Ok(if files::is_sealed() { Box::new(Download::create(path)?) } else { Box::new(File::create(path)?) })
}

/// With its folder. It replaces nothing.
pub fn create_new(path: &Path) -> io::Result<Box<dyn Write>> {
    if files::is_sealed() {
        return create(path);
    }
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    Ok(Box::new(File::create_new(path)?))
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
