use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

pub fn socket_path(home: &Path) -> PathBuf {
    home.join("heddle.sock")
}

/// A socket's address holds 107 bytes at most, so this one goes through a descriptor of the socket's folder.
pub struct ShortPath {
    path: PathBuf,
    _folder: File,
}

impl ShortPath {
    pub fn to(socket: &Path) -> io::Result<Self> {
        let socket = std::path::absolute(socket)?;
        let (folder, name) = socket.parent().zip(socket.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
        let folder = File::options().read(true).custom_flags(nix::libc::O_PATH).open(folder)?;
        Ok(Self { path: Path::new("/proc/self/fd").join(folder.as_raw_fd().to_string()).join(name), _folder: folder })
    }
}

impl AsRef<Path> for ShortPath {
    fn as_ref(&self) -> &Path {
        &self.path
    }
}
