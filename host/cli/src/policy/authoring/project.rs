//! A policy's folder.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use tempfile::Builder;

/// What `build.rs` gathered, as paths and contents.
pub mod embedded {
    include!(concat!(env!("OUT_DIR"), "/embedded.rs"));
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Language {
    Rust,
    #[value(alias = "py")]
    Python,
    #[value(alias = "js")]
    Javascript,
}

impl Language {
    pub fn name(self) -> &'static str {
        ["rust", "python", "javascript"][self as usize]
    }

    pub fn manifest(self) -> &'static str {
        ["Cargo.toml", "pyproject.toml", "package.json"][self as usize]
    }

    /// What a policy's manifest has that others do not.
    fn mark(self) -> &'static str {
        ["heddle-sdk/", "tool.heddle", "\"heddle\""][self as usize]
    }

    /// The file that declares the policy.
    pub fn source(self) -> &'static str {
        ["src/lib.rs", "policy.py", "policy.js"][self as usize]
    }

    /// The WIT and this language's SDK.
    pub fn sdk(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        [embedded::RUST, embedded::PYTHON, embedded::JAVASCRIPT][self as usize].iter().chain(embedded::WIT).copied()
    }
}

pub struct Project {
    /// As the user wrote it.
    pub folder: PathBuf,
    pub language: Language,
}

impl Project {
    pub fn open(folder: &Path) -> Result<Self> {
        fs::read_dir(folder).with_context(|| folder.display().to_string())?;
        match languages_in(folder)[..] {
            [language] => Ok(Self { folder: folder.into(), language }),
            [] => {
                let pairs = Language::value_variants()
                    .iter()
                    .map(|it| format!("{} and a {} that mentions {}", it.source(), it.manifest(), it.mark()));
                let pairs = pairs.collect::<Vec<_>>().join(", or ");
                bail!("{} is not a policy's folder: it needs {pairs}; `heddle policy new` makes one", folder.display())
            }
            [one, other, ..] => {
                bail!("{} holds two policies, {} and {}: keep one", folder.display(), one.source(), other.source())
            }
        }
    }

    pub fn path(&self, inside: impl AsRef<Path>) -> PathBuf {
        self.folder.join(inside)
    }

    pub fn component(&self) -> PathBuf {
        self.path("build/policy.wasm")
    }
}

pub fn is_project(folder: &Path) -> bool {
    !languages_in(folder).is_empty()
}

fn languages_in(folder: &Path) -> Vec<Language> {
    // A build writes into the folder, so any other package with the same file names must not pass for a policy.
    let is_ours =
        |it: &Language| fs::read_to_string(folder.join(it.manifest())).is_ok_and(|text| text.contains(it.mark()));
    let is_here = |it: &Language| folder.join(it.source()).is_file() && is_ours(it);
    Language::value_variants().iter().copied().filter(is_here).collect()
}

/// Makes the folders on the way, and never leaves half a file.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let attempt = || -> std::io::Result<()> {
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        // Unlike a temporary file's own permissions, these follow the umask.
        let mut draft = Builder::new().make_in(folder, |draft| fs::File::create_new(draft))?;
        draft.write_all(contents.as_ref())?;
        draft.persist(path)?;
        Ok(())
    };
    attempt().with_context(|| format!("writing {}", path.display()))
}

/// For a command that the user may paste into a shell.
pub fn quoted(path: &Path) -> String {
    let path = if path.to_string_lossy().starts_with('-') { Path::new(".").join(path) } else { path.into() };
    shlex::try_quote(&path.to_string_lossy()).unwrap_or_default().into_owned()
}
