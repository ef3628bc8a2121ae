//! Builds a Python or JavaScript policy: its toolchain runs the script's top level, and saves the interpreter's state.

use std::fmt::Write;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use heddle_core::Role;
use heddle_sandbox::Compiled;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use super::copies;
use super::project::{Language, Project, quoted, write};

pub const COMPONENTIZE_PY: &str = "componentize-py==0.25.1";
const PYTHON_PROGRAMS: &str = if cfg!(windows) { ".venv/Scripts" } else { ".venv/bin" };
const JCO: &str = "node_modules/@bytecodealliance/jco/dist/jco.js";
const WORLD: &str = "project";

/// What the project's manifest says of the policy. The roles are needed before its code can run.
#[derive(Deserialize, Serialize)]
struct Declared {
    name: String,
    version: String,
    roles: Vec<String>,
}

pub fn install_command(project: &Project) -> Option<String> {
    let (environment, pip) = (quoted(&project.path(".venv")), quoted(&project.path(PYTHON_PROGRAMS).join("pip")));
    match project.language {
        Language::Rust => None,
        Language::Python => Some(format!("python3 -m venv {environment} && {pip} install {COMPONENTIZE_PY}")),
        Language::Javascript => Some(format!("npm install --prefix {}", quoted(&project.folder))),
    }
}

/// No two builds give the same bytes, and new bytes must be compiled afresh, so an unchanged project is not rebuilt.
pub fn build(project: &Project) -> Result<()> {
    let (stamp, inputs) = (project.path("build/inputs"), fingerprint(project));
    if project.component().is_file() && fs::read_to_string(&stamp).is_ok_and(|built| built == inputs) {
        return Ok(());
    }
    let manifest = project.path(project.language.manifest());
    let declared = declared(project).with_context(|| manifest.display().to_string())?;
    write_world(project, &declared)?;
    let (tool, mut command) = if project.language == Language::Python {
        python(project, &declared)?
    } else {
        javascript(project, &declared)?
    };
    match command.current_dir(&project.folder).stdout(io::stderr()).status() {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!(missing(tool, project)),
        status => ensure!(status.context(tool)?.success(), "{} did not build", project.folder.display()),
    }
    write(&stamp, inputs)
}

fn missing(tool: &str, project: &Project) -> String {
    format!("{tool} is not installed. Install it with:\n  {}", install_command(project).unwrap_or_default())
}

fn python(project: &Project, declared: &Declared) -> Result<(&'static str, Command)> {
    let entry = format!(
        "from heddle.guest import exports\n\nglobals().update(exports(**{}))\n",
        serde_json::to_string(declared)?
    );
    write(&project.path("build/entry/heddle_entry.py"), entry)?;
    let (tool, folder) = ("componentize-py", project.folder.canonicalize()?);
    let mut command = Command::new(tool);
    if folder.join(".venv").is_dir() {
        command.env("VIRTUAL_ENV", folder.join(".venv"));
        let path = std::env::var_os("PATH").unwrap_or_default();
        let programs = [folder.join(PYTHON_PROGRAMS)].into_iter().chain(std::env::split_paths(&path));
        command.env("PATH", std::env::join_paths(programs)?);
    }
    command.args(["--quiet", "--wit-path=build/wit", "--world", WORLD, "componentize", "--stub-wasi", "heddle_entry"]);
    command.args(["-p", ".", "-p", "build/entry", "-p", &format!("{}/python", copies::FOLDER)]);
    command.arg("--output=build/policy.wasm");
    Ok((tool, command))
}

fn javascript(project: &Project, declared: &Declared) -> Result<(&'static str, Command)> {
    let entry = format!(
        "import cluster from \"heddle:policy/cluster@1.0.0\";\n\
         import {{ exportsOf }} from \"../{}/javascript/guest.js\";\n\
         import policy from \"../policy.js\";\n\n\
         export const {{ manifest, queueOrder, appOrder, protection, preemption }} = exportsOf(policy, cluster, {});\n",
        copies::FOLDER,
        serde_json::to_string(declared)?
    );
    write(&project.path("build/entry.js"), entry)?;
    let installed = project.folder.canonicalize()?.ancestors().map(|it| it.join(JCO)).find(|it| it.is_file());
    let jco: PathBuf = installed.with_context(|| missing("jco", project))?;
    let mut command = Command::new("node");
    command.arg(jco).args(["componentize", "build/entry.js", "--cwd=.", "--wit=build/wit", "--world-name", WORLD]);
    command.args(["--backend=quickjs", "--backend-qjs-disable-async", "--backend-qjs-stub-wasi"]);
    command.arg("--out=build/policy.wasm");
    Ok(("Node.js", command))
}

fn declared(project: &Project) -> Result<Declared> {
    let text = fs::read_to_string(project.path(project.language.manifest()))?;
    let text = text.trim_start_matches('\u{feff}');
    let (manifest, fields): (serde_json::Value, _) = match project.language {
        Language::Python => (toml::from_str(text)?, ["project.name", "project.version", "tool.heddle.roles"]),
        _ => (serde_json::from_str(text)?, ["name", "version", "heddle.roles"]),
    };
    let [name, version, roles] = fields.map(|field| (field, field.split('.').fold(&manifest, |it, key| &it[key])));
    let word = |(field, value): (&str, &serde_json::Value)| {
        value.as_str().map(String::from).with_context(|| format!("{field} must be given, as a string"))
    };
    let known = Role::ALL.map(Role::name);
    let mut listed = Vec::<String>::deserialize(roles.1).unwrap_or_default();
    let are_known = !listed.is_empty() && listed.iter().all(|role| known.contains(&role.as_str()));
    ensure!(are_known, "{} must be a list of one or more of {}", roles.0, known.join(", "));
    listed.sort();
    listed.dedup();
    Ok(Declared { name: word(name)?, version: word(version)?, roles: listed })
}

/// The project's copy of the contract, and a world that exports just its roles.
fn write_world(project: &Project, declared: &Declared) -> Result<()> {
    let contract = project.path(copies::FOLDER).join("wit");
    for file in fs::read_dir(&contract).with_context(|| contract.display().to_string())? {
        let file = file?;
        write(&project.path("build/wit").join(file.file_name()), fs::read(file.path())?)?;
    }
    let exports: String = declared.roles.iter().map(|role| format!("    export {role};\n")).collect();
    write(&project.path("build/wit/project.wit"), format!("world {WORLD} {{\n    include base;\n{exports}}}\n"))
}

/// Of every file that the script could import or read, its installed packages included.
fn fingerprint(project: &Project) -> String {
    let is_input = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_beside_the_code = ["build", "scenarios", "workload.yaml", "README.md"].contains(&&*name)
            || [".wasm", ".html", ".jsonl"].iter().any(|output| name.ends_with(output));
        let is_cache = name == "__pycache__" || (name.starts_with('.') && name != ".venv");
        entry.depth() == 0 || !(is_cache || (entry.depth() == 1 && is_beside_the_code))
    };
    let entries = WalkDir::new(&project.folder).follow_links(true).sort_by_file_name().into_iter();
    let mut listing = String::from(env!("CARGO_PKG_VERSION"));
    for entry in entries.filter_entry(is_input).flatten().filter(|entry| entry.file_type().is_file()) {
        let state = entry.metadata().ok().map(|found| (found.len(), found.modified().ok()));
        let _ = writeln!(listing, "{:?} {state:?}", entry.path().strip_prefix(&project.folder));
    }
    Compiled::digest(listing.as_bytes())
}
