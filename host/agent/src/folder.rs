//! The agent's folder, which only its account can enter.
//!
//! ```text
//! lock, node, token
//! tasks/CONTAINER/order       from before its supervisor exists until the host has its exit
//!                 socket      connects exactly as long as a supervisor lives
//!                 started     made before the command is run, and only once
//!                 output-N    what it printed, from byte N
//!                 exit
//! ```

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use encoding_rs_io::DecodeReaderBytesBuilder;
use heddle_api::{ShortPath, Token};
use serde::{Deserialize, Serialize};

use crate::cgroup::Cgroup;
use crate::error::At;
use crate::{Error, format};

/// Far more than a token with any white space around it.
const TOKEN_FILE_BYTES: u64 = 4096;

/// Whether `name` can safely name a file.
pub fn is_plain_name(name: &str) -> bool {
    name.len() <= 253
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

/// Where an agent keeps the token that the host last accepted.
pub fn token_path(folder: &Path) -> PathBuf {
    folder.join("token")
}

pub fn read_token(path: &Path) -> io::Result<Token> {
    let mut text = String::new();
    let file = File::open(path).at(path)?.take(TOKEN_FILE_BYTES);
    DecodeReaderBytesBuilder::new().strip_bom(true).build(file).read_to_string(&mut text).at(path)?;
    text.parse().map_err(io::Error::other).at(path)
}

pub fn random_name() -> String {
    hex::encode(getrandom::u64().expect("Linux has random numbers").to_le_bytes())
}

#[derive(Serialize, Deserialize)]
pub struct Memory {
    pub identity: String,
    pub cluster: String,
    /// Those made for tasks so far. An agent that is started in another cgroup still has these to remove.
    pub cgroups: Vec<Cgroup>,
}

pub struct Folder {
    path: PathBuf,
    pub memory: Memory,
    _lock: File,
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self, Error> {
        fs::create_dir_all(path.join("tasks")).at(path)?;
        fs::set_permissions(path, Permissions::from_mode(0o700)).at(path)?;
        let path = path.canonicalize()?;
        let lock = lock(&path)?;
        let memory = match format::load(&path.join("node")) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let memory = Memory { identity: random_name(), cluster: String::new(), cgroups: Vec::new() };
                format::store(&path.join("node"), &memory)?.sync_all()?;
                File::open(&path)?.sync_all()?;
                memory
            }
            memory => memory?,
        };
        Ok(Self { path, memory, _lock: lock })
    }

    pub fn save(&self) -> io::Result<()> {
        format::store(&self.path.join("node"), &self.memory)?.sync_all()
    }

    pub fn remember(&self, token: &Token) -> io::Result<()> {
        let (path, text) = (token_path(&self.path), token.reveal() + "\n");
        if fs::read_to_string(&path).is_ok_and(|old| old == text) {
            return Ok(());
        }
        format::replace(&path, text.as_bytes())?.sync_all()
    }

    pub fn task(&self, container: &str) -> Option<TaskFolder> {
        is_plain_name(container).then(|| TaskFolder(self.path.join("tasks").join(container)))
    }

    pub fn tasks(&self) -> io::Result<Vec<(String, TaskFolder)>> {
        let entries = fs::read_dir(self.path.join("tasks")).at(&self.path)?;
        let names = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok());
        Ok(names.filter_map(|name| self.task(&name).map(|folder| (name, folder))).collect())
    }
}

/// An agent that has just been killed may hold the lock for a moment longer.
fn lock(folder: &Path) -> Result<File, Error> {
    let file = File::create(folder.join("lock")).at(folder)?;
    for _ in 0..20 {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(25)),
            outcome => return Ok(outcome.at(folder).map(|()| file)?),
        }
    }
    Err(Error::FolderInUse(folder.into()))
}

#[derive(Clone)]
pub struct TaskFolder(pub PathBuf);

impl TaskFolder {
    pub fn order(&self) -> PathBuf {
        self.0.join("order")
    }

    pub fn started(&self) -> PathBuf {
        self.0.join("started")
    }

    pub fn exit(&self) -> PathBuf {
        self.0.join("exit")
    }

    pub fn create(&self) -> io::Result<()> {
        DirBuilder::new().mode(0o700).create(&self.0).at(&self.0)
    }

    /// Whether a supervisor ever took charge here.
    pub fn was_used(&self) -> bool {
        self.started().exists() || self.exit().exists()
    }

    pub fn with_socket<T>(&self, use_address: impl FnOnce(ShortPath) -> io::Result<T>) -> io::Result<T> {
        ShortPath::to(&self.0.join("socket")).and_then(use_address).at(&self.0)
    }
}

/// Follows no symbolic link that the task has left.
pub fn remove_scratch(path: &Path) {
    // Root needs no permission, so only an agent whose tasks have its own account goes on to change any.
    if fs::remove_dir_all(path).is_err() && !nix::unistd::geteuid().is_root() {
        make_writable(path);
        let _ = fs::remove_dir_all(path);
    }
}

fn make_writable(path: &Path) {
    if path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        let _ = fs::set_permissions(path, Permissions::from_mode(0o700));
        fs::read_dir(path).into_iter().flatten().flatten().for_each(|entry| make_writable(&entry.path()));
    }
}
