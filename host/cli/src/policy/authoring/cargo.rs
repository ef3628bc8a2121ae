//! Builds a Rust policy.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use wit_component::ComponentEncoder;

use super::project::{Project, write};

const TARGET: &str = "wasm32-unknown-unknown";

/// A line of cargo's output that reports a compiled crate.
#[derive(Deserialize)]
struct Artifact {
    filenames: Vec<PathBuf>,
}

pub fn build(project: &Project) -> Result<()> {
    require_target(project)?;
    let mut cargo = tool("cargo", project)?;
    cargo.args(["rustc", "--lib", "--crate-type=cdylib", "--release", "--target", TARGET]);
    // Projects of one name that share a target folder share an output file. A flag that differs makes cargo notice.
    let own_flag = format!("--remap-path-prefix={}=.", project.folder.canonicalize()?.display());
    cargo.args(["--message-format=json-render-diagnostics", "--", &own_flag]);
    let output = cargo.stderr(Stdio::inherit()).output().context("running cargo")?;
    ensure!(output.status.success(), "{} did not compile", project.folder.display());

    let messages = String::from_utf8_lossy(&output.stdout);
    let artifacts = messages.lines().filter_map(|line| serde_json::from_str::<Artifact>(line).ok());
    let module = artifacts.flat_map(|it| it.filenames).rfind(|file| file.extension().is_some_and(|it| it == "wasm"));
    let module = fs::read(module.context("cargo built no Wasm module")?)?;
    let component = ComponentEncoder::default().module(&module).and_then(|mut it| it.encode());
    write(&project.component(), component.context("making a component of the module")?)
}

fn require_target(project: &Project) -> Result<()> {
    let add_target = format!("rustup target add {TARGET}");
    let output = match tool("rustc", project)?.args(["--print=target-libdir", "--target", TARGET]).output() {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!(
            "Rust is not installed. Install it with:\n  \
             curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y --target {TARGET}"
        ),
        other => other.context("running rustc")?,
    };
    ensure!(output.status.success(), "rustc failed: {}", String::from_utf8_lossy(&output.stderr));
    let is_installed = Path::new(String::from_utf8_lossy(&output.stdout).trim()).is_dir();
    ensure!(is_installed, "Rust's Wasm target is not installed. Install it with:\n  {add_target}");
    Ok(())
}

/// From the toolchain that `HEDDLE_WASM_RUST` names, or else from the `PATH`.
fn tool(name: &str, project: &Project) -> Result<Command> {
    let mut command = Command::new(name);
    command.current_dir(&project.folder);
    // It means a folder relative to where the user stands.
    if let Some(folder) = env::var_os("CARGO_TARGET_DIR").filter(|folder| !folder.is_empty()) {
        command.env("CARGO_TARGET_DIR", std::path::absolute(folder)?);
    }
    if let Some(toolchain) = env::var_os("HEDDLE_WASM_RUST").filter(|folder| !folder.is_empty()) {
        let programs = std::path::absolute(toolchain)?.join("bin");
        ensure!(programs.is_dir(), "HEDDLE_WASM_RUST names no toolchain: {} is missing", programs.display());
        let path = env::var_os("PATH").unwrap_or_default();
        command.env("PATH", env::join_paths([programs].into_iter().chain(env::split_paths(&path)))?);
        // Under `cargo run` these name the other toolchain.
        command.env_remove("RUSTC").env_remove("LD_LIBRARY_PATH");
    }
    Ok(command)
}
