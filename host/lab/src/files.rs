//! Where the files that a command names are found: on the disk or, once the process is sealed, among its uploads alone.
//!
//! Sealing is for the whole process, as a `chroot` is, so that a command runs for a stranger unchanged.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use heddle_config::{CONF_FILES, Properties, Refusal};

/// A file that a host supplies to a job.
#[derive(Clone, Copy)]
pub enum Stored {
    /// `@history`
    History,
    /// `@rev-12`
    Revision(u64),
}

impl Stored {
    pub fn named(name: &str) -> Option<Self> {
        match name.strip_prefix('@')? {
            "history" => Some(Self::History),
            id => id.strip_prefix("rev-")?.parse().ok().map(Self::Revision),
        }
    }
}

static UPLOADS: OnceLock<BTreeMap<PathBuf, Vec<u8>>> = OnceLock::new();

pub fn seal(uploads: BTreeMap<PathBuf, Vec<u8>>) {
    assert!(UPLOADS.set(uploads).is_ok(), "a process is sealed once");
}

pub fn is_sealed() -> bool {
    UPLOADS.get().is_some()
}

pub fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    match UPLOADS.get().map(|uploads| uploads.get(path)) {
        None => Ok(Box::new(File::open(path)?)),
        Some(Some(bytes)) => Ok(Box::new(bytes.as_slice())),
        Some(None) => Err(io::Error::new(ErrorKind::NotFound, "no such file was uploaded")),
    }
}

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.read_to_end(&mut bytes).map(|_| bytes)
}

/// `None` unless it is a file.
pub fn size(path: &Path) -> Option<u64> {
    match UPLOADS.get() {
        None => path.metadata().ok().filter(|found| found.is_file()).map(|file| file.len()),
        Some(uploads) => uploads.get(path).map(|bytes| bytes.len() as u64),
    }
}

pub fn is_file(path: impl AsRef<Path>) -> bool {
    size(path.as_ref()).is_some()
}

/// As a file or a folder.
pub fn exists(path: impl AsRef<Path>) -> bool {
    if is_sealed() { uploads_under(path.as_ref()).next().is_some() } else { path.as_ref().exists() }
}

/// In order of name.
pub fn uploads_under(top: &Path) -> impl Iterator<Item = &'static PathBuf> {
    UPLOADS.get().into_iter().flat_map(BTreeMap::keys).filter(move |path| path.starts_with(top))
}

/// With no keys yet. A sealed process's include no file and read no environment variable.
pub fn properties() -> Properties {
    if is_sealed() { Properties::confined() } else { Properties::default() }
}

/// The file, or those of a conf folder's that count.
pub fn conf_files(path: &Path) -> Vec<PathBuf> {
    let present: Vec<_> = CONF_FILES.iter().map(|name| path.join(name)).filter(|file| is_file(file)).collect();
    if present.is_empty() { vec![path.into()] } else { present }
}

/// As [`Properties::load`].
pub fn load(properties: &mut Properties, path: &Path) -> Result<(), Refusal> {
    if !is_sealed() {
        return properties.load(path);
    }
    // One that is missing is refused as holding no keys.
    conf_files(path).iter().try_for_each(|file| properties.load_bytes(file, &read(file).unwrap_or_default()))
}
