//! Rebuilds `policies/built`. It needs Rust's `wasm32-unknown-unknown` target, which nothing else here does.
//!
//! With `--into FOLDER` the components go there instead.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;
use wit_component::ComponentEncoder;

const TARGET: &str = "wasm32-unknown-unknown";
/// Each file in one of these packages' `components` folders is a component.
const PACKAGES: [&str; 2] = ["capacity", "library"];
const STAMP: &str = "sources.sha256";

fn main() -> Result<()> {
    let root = workspace();
    let into = match &env::args().skip(1).collect::<Vec<_>>()[..] {
        [] => root.join("policies/built"),
        [flag, folder] if flag == "--into" => folder.into(),
        _ => bail!("usage: cargo components [--into FOLDER]"),
    };
    let modules = compile(&root)?;
    fs::create_dir_all(&into)?;
    for package in PACKAGES {
        for source in fs::read_dir(root.join("policies").join(package).join("components"))? {
            let name = source?.path().file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let module = fs::read(modules.join(format!("{}.wasm", name.replace('-', "_"))))
                .with_context(|| format!("{name} was not built"))?;
            let component = ComponentEncoder::default().validate(true).module(&module)?.encode()?;
            println!("{name}.wasm: {} KB", component.len() / 1000);
            fs::write(into.join(format!("{name}.wasm")), component)?;
        }
    }
    Ok(fs::write(into.join(STAMP), hash_of_sources(&root)?)?)
}

fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this package is two levels down").into()
}

/// Returns the folder that holds the core modules.
fn compile(root: &Path) -> Result<PathBuf> {
    let target_folder = env::var_os("CARGO_TARGET_DIR").map_or(root.join("target"), PathBuf::from);
    // Panic messages hold source paths, which must not name this machine's folders.
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    let registries = fs::read_dir(cargo_home.unwrap_or_default().join("registry/src")).into_iter().flatten().flatten();
    let flags: Vec<_> =
        registries.map(|registry| format!("--remap-path-prefix={}=crates", registry.path().display())).collect();

    let mut cargo = Command::new("cargo");
    cargo.current_dir(root).args(["build", "--examples", "--profile", "component", "--target", TARGET]);
    cargo
        .args(PACKAGES.map(|package| format!("--package=heddle-{package}")))
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    // The cargo that runs this may belong to another toolchain than the one first on the PATH.
    cargo.env_remove("RUSTC").env_remove("LD_LIBRARY_PATH");
    if let Some(toolchain) = env::var_os("HEDDLE_WASM_RUST") {
        let path = env::var_os("PATH").unwrap_or_default();
        cargo.env(
            "PATH",
            env::join_paths([Path::new(&toolchain).join("bin")].into_iter().chain(env::split_paths(&path)))?,
        );
    }
    ensure!(cargo.status()?.success(), "the build failed; if the target is missing, run: rustup target add {TARGET}");
    Ok(target_folder.join(TARGET).join("component/examples"))
}

/// Of everything that goes into a component. Bytes differ between compilers, so this is what shows them to be current.
fn hash_of_sources(root: &Path) -> Result<String> {
    let packages =
        PACKAGES.into_iter().flat_map(|package| ["src", "components"].map(|part| format!("policies/{package}/{part}")));
    let mut hash = Sha256::new();
    for folder in ["wit", "sdk/src", "sdk/resource/src"].map(String::from).into_iter().chain(packages) {
        for entry in WalkDir::new(root.join(folder)).sort_by_file_name() {
            let path = entry?.into_path();
            if path.extension().is_some_and(|extension| extension == "rs" || extension == "wit") {
                hash.update(fs::read_to_string(path)?.replace('\r', ""));
            }
        }
    }
    Ok(format!("{:x}\n", hash.finalize()))
}

#[test]
fn the_committed_components_were_built_from_the_present_sources() {
    let stamp = fs::read_to_string(workspace().join("policies/built").join(STAMP)).unwrap();
    let current = hash_of_sources(&workspace()).unwrap();
    assert_eq!(stamp.trim(), current.trim(), "rebuild them: cargo components");
}
