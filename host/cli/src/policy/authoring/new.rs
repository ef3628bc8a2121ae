//! `heddle policy new`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use heddle_core::Role;
use heddle_lab::Catalog;
use heddle_sandbox::MAX_NAME_CHARS;

use super::project::{Language, Project, embedded, quoted, write};
use super::{copies, script};
use crate::text;

#[derive(Args)]
pub struct Arguments {
    /// The folder to write; the policy is named after it
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// What the policy decides
    #[arg(long, default_value = "preemption", value_parser = role_parser())]
    role: Role,
    /// The language to write it in
    #[arg(long, default_value = "rust", ignore_case = true)]
    lang: Language,
    /// Only bring an existing project's copy of the SDK up to date with this binary
    #[arg(long, conflicts_with_all = ["role", "lang"])]
    refresh: bool,
}

fn role_parser() -> impl TypedValueParser<Value = Role> {
    PossibleValuesParser::new(Role::ALL.map(Role::name))
        .try_map(|name| Role::ALL.into_iter().find(|role| role.name() == name).ok_or("no such role"))
}

pub fn run(Arguments { folder, role, lang, refresh }: Arguments) -> Result<()> {
    let shown = |path: &Path| text::printable(&quoted(path));
    if refresh {
        let changed = text::count(copies::refresh(&Project::open(&folder)?)?, "file");
        return Ok(writeln!(io::stdout(), "Refreshed {}: {changed} changed.", shown(&folder.join(copies::FOLDER)))?);
    }
    let (name, project) = (name_for(&folder)?, Project { folder, language: lang });
    let files = files(&name, role, lang);
    for path in files.iter().map(|(path, _)| path.as_str()).chain([copies::FOLDER]).map(|path| project.path(path)) {
        ensure!(path.symlink_metadata().is_err(), "{} already exists, so nothing was written", path.display());
    }
    files.iter().try_for_each(|(path, text)| write(&project.path(path), text))?;
    copies::refresh(&project)?;

    let mut out = io::stdout();
    writeln!(out, "Wrote the {role} policy {name} in {}. Next:\n", shown(&project.path(lang.source())))?;
    if let Some(command) = script::install_command(&project) {
        writeln!(out, "  {}", text::printable(&command))?;
    }
    Ok(writeln!(out, "  heddle policy test {}", shown(&project.folder))?)
}

/// One that suits a crate, a Python project, an npm package and the start of a setting's key.
fn name_for(folder: &Path) -> Result<String> {
    let folder = folder.canonicalize().unwrap_or_else(|_| folder.into());
    let given = folder.file_name().context("the folder has no name to give the policy")?.to_string_lossy();
    let words: Vec<_> = given.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name = words.join("-").to_ascii_lowercase();
    ensure!(
        name.is_ascii() && name.starts_with(char::is_alphabetic) && name.len() <= MAX_NAME_CHARS,
        "the policy is named after its folder, and {given:?} will not do: \
         use up to {MAX_NAME_CHARS} ASCII letters, digits and hyphens, starting with a letter"
    );
    let reserved = ["heddle", "heddle-sdk", "heddle-capacity", "heddle-resource", "yarn", "self"];
    ensure!(
        !Catalog::names().chain(reserved).any(|taken| taken == name),
        "the policy is named after its folder, and the name {name} is taken: try my-{name}"
    );
    Ok(name)
}

/// The templates are working code for a policy named `my-policy`.
fn files(name: &str, role: Role, language: Language) -> Vec<(String, String)> {
    let (own, source) = (language.name(), language.source());
    let extension = source.rsplit('.').next().unwrap_or_default();
    let mut plan = vec![
        (source.into(), format!("{own}/{role}.{extension}")),
        (language.manifest().into(), format!("{own}/{}.in", language.manifest())),
        (".gitignore".into(), format!("{own}/gitignore.in")),
        ("README.md".into(), "README.md.in".into()),
        ("workload.yaml".into(), "workload.yaml".into()),
        (format!("scenarios/{role}.yaml"), format!("scenarios/{role}.yaml")),
    ];
    match language {
        Language::Rust => plan.push(("Cargo.lock".into(), "rust/Cargo.lock".into())),
        Language::Python => {}
        Language::Javascript => plan.push(("jsconfig.json".into(), "javascript/jsconfig.json.in".into())),
    }
    let type_name: String = name.split('-').map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect();
    let fill = |text: &str| {
        text.replace("{{setup}}", template(&format!("{own}/setup.md")).trim_end())
            .replace("{{source}}", source)
            .replace("{{role}}", role.name())
            .replace("{{componentize-py}}", script::COMPONENTIZE_PY)
            .replace(
                "MyPolicy",
                &format!(
                    "{}Policy",
                    type_name.strip_suffix("Policy").filter(|it| !it.is_empty()).unwrap_or(&type_name)
                ),
            )
            .replace("my-policy", name)
    };
    plan.into_iter().map(|(path, from)| (path, fill(template(&from)))).collect()
}

fn template(path: &str) -> &'static str {
    embedded::TEMPLATES.iter().find(|(known, _)| *known == path).expect("build.rs embeds every template").1
}
