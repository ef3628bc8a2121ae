//! `heddle policy build`.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::inspect::About;
use super::project::{Language, Project, write};
use super::{cargo, copies, script};
use crate::{inputs, text};

#[derive(Args)]
pub struct Arguments {
    /// The policy's folder
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// Where to put the component, besides DIR/build/policy.wasm
    #[arg(short, long, value_name = "FILE.wasm")]
    output: Option<PathBuf>,
}

/// Builds the policy project in `folder`, and returns its component's path. The toolchain's own words go to stderr.
pub fn build(folder: &Path) -> Result<PathBuf> {
    let project = Project::open(folder)?;
    if !project.path(copies::FOLDER).exists() {
        copies::refresh(&project)?;
    }
    match project.language {
        Language::Rust => cargo::build(&project)?,
        Language::Python | Language::Javascript => script::build(&project)?,
    }
    Ok(project.component())
}

pub fn run(Arguments { folder, output }: Arguments) -> Result<()> {
    if let Some(output) = &output {
        ensure!(is_replaceable(output), "{} exists and is not a Wasm file, so it is left alone", output.display());
    }
    let built = build(&folder)?;
    let policy = inputs::catalog()?.compile(&built.to_string_lossy())?;
    policy.load(&[]).with_context(|| built.display().to_string())?;

    let bytes = fs::read(&built)?;
    output.iter().try_for_each(|output| write(output, &bytes))?;
    let (About { name, version, roles, .. }, path) = (About::of(&policy), output.unwrap_or(built));
    let (path, kilobytes) = (text::printable(&path.to_string_lossy()), bytes.len().div_ceil(1000));
    Ok(writeln!(io::stdout(), "Built {path}: {name} {version}, {}, {kilobytes} KB", roles.join(", "))?)
}

fn is_replaceable(path: &Path) -> bool {
    let mut start = Vec::new();
    let mut read_start = || File::open(path).and_then(|file| file.take(4).read_to_end(&mut start));
    !path.exists() || (path.is_file() && read_start().is_ok() && b"\0asm".starts_with(&start))
}
