//! The state folder. Others may pass through it to the socket and the certificate; all the rest is private.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use heddle_api::TLS_NAME;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::journal::Journal;

#[derive(Debug, thiserror::Error)]
pub enum HomeError {
    #[error("another host is already running in {}", .0.display())]
    InUse(PathBuf),
    #[error("{} belongs to another account, or others can write to it: they could take over the host", .0.display())]
    NotOurs(PathBuf),
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
}

/// Held for as long as the host runs.
pub struct Home {
    pub folder: PathBuf,
    pub certificate: CertificateDer<'static>,
    pub key: PrivateKeyDer<'static>,
    _lock: File,
}

impl Home {
    pub fn open(folder: &Path) -> Result<Self, HomeError> {
        DirBuilder::new().recursive(true).mode(0o711).create(folder).map_err(at(folder))?;
        let (folder, private) = (folder.to_owned(), folder.join("host"));
        DirBuilder::new().recursive(true).mode(0o700).create(private.join("journal")).map_err(at(&private))?;
        let found = private.symlink_metadata().map_err(at(&private))?;
        if found.uid() != nix::unistd::geteuid().as_raw() || found.mode() & 0o022 != 0 {
            return Err(HomeError::NotOurs(private));
        }

        let lock = private.join("lock");
        let lock = File::options().create(true).append(true).mode(0o600).open(&lock).map_err(at(&lock))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => HomeError::InUse(folder.clone()),
            TryLockError::Error(cause) => HomeError::Io { path: private.join("lock"), cause },
        })?;
        for folder in [&folder, &private, &private.join("journal")] {
            remove_unfinished(folder).and_then(|()| File::open(folder)?.sync_all()).map_err(at(folder))?;
        }
        let identity = private.join("identity.pem");
        let (certificate, key) = tls_identity(&identity, &folder.join("certificate.pem")).map_err(at(&identity))?;
        Ok(Self { folder, certificate, key, _lock: lock })
    }

    /// Where only the host's own account can look.
    pub fn private(&self) -> PathBuf {
        private_folder(&self.folder)
    }
}

pub fn private_folder(home: &Path) -> PathBuf {
    home.join("host")
}

pub fn journal_in(home: &Path) -> Journal {
    Journal::at(private_folder(home).join("journal"))
}

const UNFINISHED: &str = ".heddle-unfinished-";

/// The file, of mode 0600, is there whole and on disk, or not at all.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new().prefix(UNFINISHED).tempfile_in(folder)?;
    write(file.as_file_mut())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    File::open(folder)?.sync_all()
}

/// Clears away what [`write_whole`] was in the middle of when a host was killed.
pub fn remove_unfinished(folder: &Path) -> io::Result<()> {
    for file in fs::read_dir(folder)? {
        let file = file?;
        if file.file_name().as_encoded_bytes().starts_with(UNFINISHED.as_bytes()) {
            fs::remove_file(file.path())?;
        }
    }
    Ok(())
}

/// Made once, and never changed: every token holds the certificate's digest.
fn tls_identity(private: &Path, public: &Path) -> io::Result<(CertificateDer<'static>, PrivateKeyDer<'static>)> {
    if !private.try_exists()? {
        let made = rcgen::generate_simple_self_signed([TLS_NAME.to_owned()]).map_err(io::Error::other)?;
        write_whole(private, |file| write!(file, "{}{}", made.signing_key.serialize_pem(), made.cert.pem()))?;
    }
    let pem = fs::read_to_string(private)?;
    if let Some(start) = pem.find("-----BEGIN CERTIFICATE").filter(|_| !public.exists()) {
        write_whole(public, |file| {
            file.set_permissions(Permissions::from_mode(0o644))?;
            file.write_all(&pem.as_bytes()[start..])
        })?;
    }
    let certificate = CertificateDer::from_pem_slice(pem.as_bytes()).map_err(io::Error::other)?;
    Ok((certificate, PrivateKeyDer::from_pem_slice(pem.as_bytes()).map_err(io::Error::other)?))
}

fn at(path: &Path) -> impl Fn(io::Error) -> HomeError {
    move |cause| HomeError::Io { path: path.into(), cause }
}
