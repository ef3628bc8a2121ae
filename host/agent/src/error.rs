use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("another agent is using {0}")]
    FolderInUse(PathBuf),
    #[error("the node's size: {0}")]
    Size(#[from] heddle_resource::ResourceError),
    #[error("{key}: {cause}")]
    Setting { key: String, cause: String },
    #[error("cannot enforce limits: {0}")]
    CannotEnforce(String),
    #[error("the host refused this node: {0}")]
    Refused(String),
}

pub(crate) trait At<T> {
    /// Puts the path in the error's message.
    fn at(self, path: &Path) -> io::Result<T>;
}

impl<T, E: Into<io::Error>> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> io::Result<T> {
        self.map_err(Into::into).map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))
    }
}
