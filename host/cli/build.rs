//! Embeds what `heddle policy new` writes: the templates, and copies of the SDKs that build outside this workspace.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

use toml::{Table, Value};
use walkdir::WalkDir;

/// Each crate's name, its folder here, and its folder in a project's copy.
const CRATES: [(&str, &str, &str); 3] = [
    ("heddle-resource", "sdk/resource", "resource"),
    ("heddle-sdk", "sdk", "rust"),
    ("heddle-capacity", "policies/capacity", "capacity"),
];

type Files = BTreeMap<String, String>;

fn main() {
    let (workspace, lock) = (read_toml("Cargo.toml")["workspace"].clone(), read_toml("Cargo.lock"));
    let mut rust = Files::new();
    let mut third_party = BTreeSet::new();
    for (_, folder, copy) in CRATES {
        rust.extend(files(&format!("{folder}/src"), &format!("{copy}/src/"), &["rs"]));
        let manifest = standalone(read_toml(&format!("{folder}/Cargo.toml")), &workspace, &mut third_party);
        rust.insert(format!("{copy}/Cargo.toml"), manifest.to_string());
    }
    let mut templates = files("host/cli/templates", "", &["in", "js", "json", "md", "py", "rs", "yaml"]);
    templates.insert("rust/Cargo.lock".into(), locked(lock, third_party).to_string());

    let groups = [
        ("WIT", files("wit", "wit/", &["wit"])),
        ("RUST", rust),
        ("PYTHON", files("sdk/python", "python/", &["py"])),
        ("JAVASCRIPT", files("sdk/javascript/src", "javascript/", &["js", "ts"])),
        ("TEMPLATES", templates),
    ];
    let constant = |(name, files)| format!("pub const {name}: &[(&str, &str)] = &{:?};\n", Vec::from_iter(files));
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it")).join("embedded.rs");
    fs::write(out, groups.map(constant).concat()).expect("OUT_DIR is writable");
}

fn watched(path: &str) -> PathBuf {
    println!("cargo::rerun-if-changed=../../{path}");
    Path::new("../..").join(path)
}

/// A checkout may have Windows line ends.
fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display())).replace('\r', "")
}

fn read_toml(path: &str) -> Table {
    read(&watched(path)).parse().unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// Hidden files and other extensions are what editors and tools leave behind.
fn files(folder: &str, prefix: &str, extensions: &[&str]) -> Files {
    let folder = watched(folder);
    let visible =
        WalkDir::new(&folder).into_iter().filter_entry(|it| !it.file_name().to_string_lossy().starts_with('.'));
    let paths = visible.map(|entry| entry.expect("the checkout is readable").into_path());
    let name =
        |path: &Path| path.strip_prefix(&folder).expect("it was found there").to_string_lossy().replace('\\', "/");
    paths
        .filter(|path| path.extension().is_some_and(|found| extensions.iter().any(|wanted| found == *wanted)))
        .map(|path| (format!("{prefix}{}", name(&path)), read(&path)))
        .collect()
}

/// The library alone, with what it inherits from the workspace written out.
fn standalone(mut manifest: Table, workspace: &Value, third_party: &mut BTreeSet<String>) -> Table {
    manifest.retain(|section, _| ["package", "dependencies", "target", "features"].contains(&section));
    inherit(&mut manifest, "", &mut |section, key| match CRATES.iter().find(|(name, ..)| *name == key) {
        Some((_, _, copy)) => Table::from_iter([("path".into(), format!("../{copy}").into())]).into(),
        None => {
            third_party.extend((section == "dependencies").then(|| key.to_owned()));
            workspace[section][key].clone()
        }
    });
    manifest
}

fn inherit(table: &mut Table, section: &str, inherited: &mut impl FnMut(&str, &str) -> Value) {
    for (key, value) in table.iter_mut() {
        match value {
            Value::Table(inner) if inner.contains_key("workspace") => *value = inherited(section, key),
            Value::Table(inner) => inherit(inner, key, inherited),
            _ => {}
        }
    }
}

/// Our lock file, cut down to `wanted` and all that they need, so that a project gets the versions that we test.
fn locked(mut lock: Table, wanted: BTreeSet<String>) -> Table {
    let packages = lock["package"].as_array_mut().expect("a lock file lists packages");
    let (mut pending, mut kept) = (Vec::from_iter(wanted), BTreeSet::new());
    while let Some(dependency) = pending.pop() {
        // The name is followed by a version where there are several.
        let is_meant = |package: &Value| {
            dependency.split(' ').zip(["name", "version"]).all(|(word, field)| package[field].as_str() == Some(word))
        };
        let newest = packages.iter().rposition(is_meant).expect("the lock file is complete");
        if kept.insert(newest) {
            let needs = packages[newest].get("dependencies").and_then(Value::as_array).into_iter().flatten();
            pending.extend(needs.filter_map(Value::as_str).map(String::from));
        }
    }
    *packages = kept.into_iter().map(|index| packages[index].clone()).collect();
    lock
}
