//! `heddle policy inspect` and `list`.

use std::io::{self, Write};

use anyhow::Result;
use heddle_core::Role;
use heddle_lab::Catalog;
use heddle_sandbox::Compiled;
use serde::Serialize;

use crate::{inputs, text};

#[derive(Serialize)]
pub struct About {
    pub name: String,
    pub version: String,
    summary: String,
    pub roles: Vec<&'static str>,
    digest: String,
    settings: Vec<Setting>,
}

#[derive(Serialize)]
struct Setting {
    name: String,
    kind: String,
    default: String,
    help: String,
}

impl About {
    pub fn of(policy: &Compiled) -> Self {
        let heddle_sdk::Description { name, version, summary, settings } = policy.description().clone();
        let setting = |heddle_sdk::Setting { name, kind, default, help }| Setting { name, kind, default, help };
        Self {
            name,
            version,
            summary,
            roles: Role::ALL.into_iter().filter(|&role| policy.fills(role)).map(Role::name).collect(),
            digest: policy.identity().digest.clone(),
            settings: settings.into_iter().map(setting).collect(),
        }
    }
}

pub fn inspect(source: &str, json: bool) -> Result<()> {
    let about = About::of(&inputs::catalog()?.compile(source)?);
    if json {
        return Ok(text::print_json(&about)?);
    }
    let mut out = io::stdout();
    writeln!(out, "{} {}\n{}\n", about.name, about.version, text::printable(&about.summary))?;
    writeln!(out, "Roles     {}\nDigest    {}", about.roles.join(", "), about.digest)?;
    if about.settings.is_empty() {
        return Ok(writeln!(out, "Settings  none")?);
    }
    let row = |it: Setting| vec![format!("{}.{}", about.name, it.name), it.default, it.kind, it.help];
    let rows = about.settings.into_iter().map(row);
    Ok(writeln!(out, "\n{}", text::table(&["Setting", "Default", "Takes", "Meaning"], 4, rows))?)
}

pub fn list(json: bool) -> Result<()> {
    let catalog = inputs::catalog()?;
    let about = |name| Ok(About::of(&catalog.compile(name)?));
    let shipped = Catalog::names().map(about).collect::<Result<Vec<_>>>()?;
    if json {
        return Ok(text::print_json(&shipped)?);
    }
    let rows = shipped.into_iter().map(|about| vec![about.name, about.roles.join(", "), about.summary]);
    Ok(writeln!(io::stdout(), "{}", text::table(&["Policy", "Roles", "What it does"], 3, rows))?)
}
