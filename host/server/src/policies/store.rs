//! The revisions' bytes on disk, by digest, and their compiled code.

use std::collections::HashMap;
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use heddle_lab::Catalog;
use heddle_sandbox::{Compiled, Quota};

use super::Revision;
use crate::home::{private_folder, remove_unfinished, write_whole};
use crate::lock::lock;

const BYTES: &str = "wasm";
const MACHINE_CODE: &str = "compiled";

pub struct Store {
    pub catalog: Arc<Catalog>,
    folder: PathBuf,
    held: Mutex<HashMap<String, Weak<Code>>>,
}

/// One component. Its files stay for as long as someone holds this.
pub struct Code {
    digest: String,
    compiled: OnceLock<Compiled>,
}

pub fn bytes_file(home: &Path, revision: &Revision) -> PathBuf {
    file(&folder_in(home), &revision.author.digest, BYTES)
}

fn folder_in(home: &Path) -> PathBuf {
    private_folder(home).join("policies")
}

fn file(folder: &Path, digest: &str, extension: &str) -> PathBuf {
    folder.join(digest.trim_start_matches("sha256:")).with_extension(extension)
}

impl Store {
    pub fn new(catalog: Arc<Catalog>, home: &Path) -> Self {
        Self { catalog, folder: folder_in(home), held: Mutex::default() }
    }

    pub fn hold(&self, digest: &str) -> Arc<Code> {
        let mut held = lock(&self.held);
        held.get(digest).and_then(Weak::upgrade).unwrap_or_else(|| {
            let code = Arc::new(Code { digest: digest.into(), compiled: OnceLock::new() });
            held.insert(digest.into(), Arc::downgrade(&code));
            code
        })
    }

    /// Makes the folder, and clears away what a push was in the middle of when a host was killed.
    pub fn open(&self) -> io::Result<()> {
        std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        self.folder.parent().map_or(Ok(()), |parent| std::fs::File::open(parent)?.sync_all())?;
        remove_unfinished(&self.folder)
    }

    /// Even a shipped policy's bytes are saved, since the next binary may ship others.
    pub fn save(&self, code: &Code, bytes: &[u8]) -> io::Result<()> {
        let path = file(&self.folder, &code.digest, BYTES);
        if std::fs::read(&path).is_ok_and(|saved| saved == bytes) {
            return Ok(());
        }
        write_whole(&path, |file| file.write_all(bytes))
    }

    /// Blocks the first time. Only what this binary ships is compiled in this process.
    pub fn compile(&self, code: &Code, bytes: &[u8], quota: Option<&Quota>) -> Result<Compiled, String> {
        if let Some(compiled) = code.compiled.get() {
            return Ok(compiled.clone());
        }
        let compiled = match Catalog::names().find(|name| Catalog::shipped(name) == Some(bytes)) {
            Some(name) => self.catalog.compile(name).map_err(|error| error.to_string())?,
            None => {
                let keep = file(&self.folder, &code.digest, MACHINE_CODE);
                self.catalog
                    .sandbox()
                    .compile_untrusted(bytes, quota, Some(&keep))
                    .map_err(|error| error.to_string())?
            }
        };
        Ok(code.compiled.get_or_init(|| compiled).clone())
    }

    /// As [`compile`](Self::compile), from the bytes that were saved.
    pub fn compile_saved(&self, code: &Code, quota: Option<&Quota>) -> Result<Compiled, String> {
        if let Some(compiled) = code.compiled.get() {
            return Ok(compiled.clone());
        }
        let bytes = std::fs::read(file(&self.folder, &code.digest, BYTES));
        let bytes = bytes.map_err(|error| format!("its stored bytes cannot be read: {error}"))?;
        if Compiled::digest(&bytes) != code.digest {
            return Err("its stored bytes are damaged".into());
        }
        self.compile(code, &bytes, quota)
    }

    /// Deletes the files that nobody holds.
    pub fn sweep(&self) {
        let paths = std::fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        for path in paths.filter(|path| path.extension().is_some_and(|it| it == BYTES || it == MACHINE_CODE)) {
            let digest = format!("sha256:{}", path.file_stem().unwrap_or_default().display());
            // The lock keeps a push of the same bytes from finding a file that is about to go.
            let held = lock(&self.held);
            if held.get(&digest).is_none_or(|code| code.strong_count() == 0) {
                _ = std::fs::remove_file(path);
            }
        }
        lock(&self.held).retain(|_, code| code.strong_count() > 0);
    }
}
