//! The socket that the plug-in calls. A frame is a length in four big-endian bytes, and then JSON.
//!
//! The plug-in says hello and hears our version. From then on it sends an update and waits for its answer.

use std::io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, thread};

use heddle_server::home::private_folder;
use heddle_server::mirror::{Answer, Connection, Update};
use heddle_server::{Refusal, Shared};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::settings;

/// These two are also in `Wire.java`.
const VERSION: u32 = 1;
const MAX_UPDATE_BYTES: u32 = 256 << 20;

const HELLO_WAIT: Duration = Duration::from_secs(30);

#[derive(Deserialize)]
struct Hello {
    version: u32,
    /// It carries out nothing, so rounds only report.
    #[serde(default)]
    observes: bool,
}

#[derive(Serialize)]
struct Welcome {
    version: u32,
}

/// In the folder that only the host's own account can enter.
pub fn socket_path(home: &Path) -> PathBuf {
    private_folder(home).join("yarn.sock")
}

/// Serves on threads of its own for as long as the process lives.
pub fn listen(shared: Arc<Shared>) -> io::Result<()> {
    let path = socket_path(&shared.home.folder);
    // The home is locked, so any socket there is a dead host's.
    fs::remove_file(&path).ok();
    let listener = UnixListener::bind(&path)?;
    fs::set_permissions(path, fs::Permissions::from_mode(0o600))?;
    let accept = move || {
        for stream in listener.incoming() {
            let shared = shared.clone();
            let serving = stream.and_then(|stream| thread::Builder::new().spawn(move || serve(stream, &shared)));
            if let Err(error) = serving {
                tracing::error!("cannot take a ResourceManager's call: {error}");
                thread::sleep(Duration::from_secs(1));
            }
        }
    };
    thread::Builder::new().name("yarn".into()).spawn(accept).map(drop)
}

fn serve(mut stream: UnixStream, shared: &Shared) {
    match greet(&mut stream).and_then(|observes| follow(&mut stream, shared, observes)) {
        Err(error) if matches!(error.kind(), UnexpectedEof | BrokenPipe | ConnectionReset) => {
            tracing::warn!("the ResourceManager has hung up")
        }
        Err(error) => tracing::warn!("hung up on the ResourceManager: {error}"),
        Ok(()) => {}
    }
}

fn greet(stream: &mut UnixStream) -> io::Result<bool> {
    stream.set_read_timeout(Some(HELLO_WAIT))?;
    let Hello { version, observes } = read(stream)?;
    stream.set_read_timeout(None)?;
    write(stream, &Welcome { version: VERSION })?;
    if version != VERSION {
        return Err(io::Error::other(format!("its jar speaks version {version}, and this heddle {VERSION}")));
    }
    tracing::info!("a ResourceManager has connected{}", if observes { ", only to observe" } else { "" });
    Ok(observes)
}

fn follow(stream: &mut UnixStream, shared: &Shared, observes: bool) -> io::Result<()> {
    let Some(connection) = shared.handle.call(Connection::open) else { return Ok(()) };
    let outcome = loop {
        let answer =
            read(stream).and_then(|update| exchange(shared, connection, update, observes).map_err(io::Error::other));
        if let Err(error) = answer.and_then(|answer| write(stream, &answer)) {
            break error;
        }
    };
    shared.handle.post(move |host| connection.close(host));
    // So that the cause is in the ResourceManager's log too, if it is still listening.
    write(stream, &Answer { refusal: Some(outcome.to_string()), ..Answer::default() }).ok();
    Err(outcome)
}

fn exchange(shared: &Shared, connection: Connection, mut update: Update, observes: bool) -> Result<Answer, Refusal> {
    let settings = update.settings.take().map(|theirs| settings::merge(&theirs, &shared.options.sources.set, observes));
    let answer = shared.handle.call(move |host| connection.exchange(host, settings, update));
    answer.unwrap_or_else(|| Err(Refusal::Unavailable("heddle is stopping".into())))
}

fn read<T: DeserializeOwned>(stream: &mut UnixStream) -> io::Result<T> {
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    let length = u32::from_be_bytes(length);
    if length > MAX_UPDATE_BYTES {
        return Err(io::Error::other(format!("a message is over the limit of {} MiB", MAX_UPDATE_BYTES >> 20)));
    }
    let mut bytes = vec![0; length as usize];
    stream.read_exact(&mut bytes)?;
    serde_json::from_slice(&bytes).map_err(|error| io::Error::other(format!("a message is malformed: {error}")))
}

fn write(stream: &mut UnixStream, message: &impl Serialize) -> io::Result<()> {
    let json = serde_json::to_vec(message)?;
    stream.write_all(&[&(json.len() as u32).to_be_bytes()[..], &json].concat())
}
