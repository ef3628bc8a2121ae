//! What needs no Wasm toolchain. `tests/tutorial` builds and runs the templates.

use std::fs;

use heddle_sandbox::Compiled;
use serde_json::{Value, json};

use crate::support::{Scratch, assert_mentions, repository};

const RECORD: &str = "mine/heddle-sdk/copied.json";
const COPY: &str = "mine/heddle-sdk/wit/types.wit";

fn project(language: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.heddle(&["policy", "new", "mine", "--lang", language]).success();
    scratch
}

/// Makes it look as if an earlier release had copied this file.
fn copy_of_old(scratch: &Scratch, name: &str, text: &str) {
    let mut record: Value = serde_json::from_str(&scratch.read(RECORD)).unwrap();
    record["digests"][name] = json!(Compiled::digest(text.as_bytes()));
    scratch.write(RECORD, record.to_string()).write(&format!("mine/heddle-sdk/{name}"), text);
}

#[test]
fn every_role_starts_in_every_language_with_a_scenario_that_the_default_fails() {
    let scratch = Scratch::new();
    for role in ["preemption", "protection", "app-order", "queue-order"] {
        for (language, source) in [("rust", "src/lib.rs"), ("python", "policy.py"), ("javascript", "policy.js")] {
            let folder = format!("{language} {role}");
            scratch.heddle(&["policy", "new", &folder, "--role", role, "--lang", language]).success();
            let text = scratch.read(&format!("{folder}/{source}")) + &scratch.read(&format!("{folder}/README.md"));
            assert_mentions(&text, &[&format!("{language}-{role}.wasm"), source]);
            assert!(!["{{", "my-policy", "MyPolicy"].iter().any(|blank| text.contains(blank)), "{text}");
        }
        let outcome = scratch.heddle(&["policy", "test", &format!("rust {role}"), "--policy", "capacity"]);
        assert_eq!(outcome.code, Some(1), "{}{}", outcome.stdout, outcome.stderr);
    }
    assert_mentions(&scratch.heddle(&["simulate", "rust preemption/workload.yaml"]).success(), &["8 of 8 apps"]);
}

#[test]
fn a_rust_project_takes_our_crates_from_its_own_folder_and_locks_the_others() {
    let scratch = project("rust");
    for folder in ["", "heddle-sdk/rust", "heddle-sdk/capacity", "heddle-sdk/resource"] {
        let folder = scratch.path("mine").join(folder);
        let manifest: Value = toml::from_str(&fs::read_to_string(folder.join("Cargo.toml")).unwrap()).unwrap();
        assert!(!manifest.to_string().contains(r#""workspace":true"#));
        for (name, dependency) in manifest["dependencies"].as_object().unwrap() {
            match dependency["path"].as_str() {
                Some(path) => assert!(folder.join(path).join("src/lib.rs").is_file()),
                None => assert_mentions(&scratch.read("mine/Cargo.lock"), &[&format!("name = {name:?}")]),
            }
        }
    }
    assert!(!scratch.read("mine/Cargo.lock").contains("heddle"));
}

#[test]
fn new_writes_nothing_if_one_of_its_files_exists() {
    let scratch = Scratch::new();
    scratch.write("mine/README.md", "my notes");
    assert_mentions(&scratch.heddle(&["policy", "new", "mine"]).refusal(), &["README.md already exists"]);
    assert_eq!(scratch.read("mine/README.md"), "my notes");
    assert_eq!(fs::read_dir(scratch.path("mine")).unwrap().count(), 1);
}

#[test]
fn a_name_that_is_taken_or_unusable_is_refused() {
    let scratch = Scratch::new();
    for (folder, cause) in [("fair", "try my-fair"), ("Heddle", "is taken"), ("2nd", "letter"), ("é", "ASCII")] {
        assert_mentions(&scratch.heddle(&["policy", "new", folder]).refusal(), &[cause]);
        assert!(!scratch.path(folder).exists());
    }
}

#[test]
fn refresh_replaces_and_removes_old_copies_and_keeps_the_users_files() {
    let scratch = project("python");
    let current = scratch.read(COPY);
    copy_of_old(&scratch, "wit/types.wit", "old\n");
    copy_of_old(&scratch, "wit/gone.wit", "old\n");
    scratch.write(COPY, "old\r\n").write("mine/heddle-sdk/notes.txt", "mine").write("mine/policy.py", "mine");

    assert_mentions(&scratch.heddle(&["policy", "new", "mine", "--refresh"]).success(), &["2 files changed"]);
    assert_eq!(scratch.read(COPY), current);
    assert!(!scratch.path("mine/heddle-sdk/wit/gone.wit").exists());
    assert_eq!([scratch.read("mine/heddle-sdk/notes.txt"), scratch.read("mine/policy.py")], ["mine", "mine"]);
}

#[test]
fn refresh_changes_nothing_if_it_would_lose_an_edit() {
    let scratch = project("javascript");
    copy_of_old(&scratch, "wit/cluster.wit", "old");
    scratch.write(COPY, "edited");
    assert_mentions(&scratch.heddle(&["policy", "new", "mine", "--refresh"]).refusal(), &["types.wit has been edited"]);
    assert_eq!([scratch.read(COPY), scratch.read("mine/heddle-sdk/wit/cluster.wit")], ["edited", "old"]);
}

#[test]
fn refresh_stays_inside_the_copy() {
    let scratch = project("python");
    copy_of_old(&scratch, "../notes.txt", "mine");
    assert_mentions(&scratch.heddle(&["policy", "new", "mine", "--refresh"]).refusal(), &["outside its folder"]);
    assert_eq!(scratch.read("mine/notes.txt"), "mine");
}

#[test]
fn a_missing_toolchain_gets_the_command_that_installs_it() {
    let commands = [
        ("rust", "--target wasm32-unknown-unknown"),
        ("python", "python3 -m venv mine/.venv && mine/.venv/bin/pip install componentize-py=="),
        ("javascript", "npm install --prefix mine"),
    ];
    for (language, command) in commands {
        let scratch = project(language);
        let mut heddle = std::process::Command::new(env!("CARGO_BIN_EXE_heddle"));
        heddle.args(["policy", "build", "mine"]).current_dir(scratch.path(""));
        let output = heddle.env("PATH", scratch.path("empty")).env_remove("HEDDLE_WASM_RUST").output().unwrap();
        assert_mentions(&String::from_utf8_lossy(&output.stderr), &["is not installed", command]);
    }
}

#[test]
fn build_names_what_is_wrong_with_a_project() {
    let scratch = project("javascript");
    let refusal = |arguments: &[&str]| scratch.heddle(&[&["policy", "build"], arguments].concat()).refusal();
    assert_mentions(&refusal(&["."]), &["is not a policy's folder"]);
    assert_mentions(&refusal(&["mine", "-o", "mine/policy.js"]), &["policy.js exists and is not a Wasm file"]);
    scratch.write("mine/package.json", scratch.read("mine/package.json").replace("preemption", "premption"));
    assert_mentions(&refusal(&["mine"]), &["package.json: heddle.roles must be a list of one or more of queue-order"]);
}

#[test]
fn inspect_shows_the_same_policy_by_name_and_by_file() {
    let (scratch, file) = (Scratch::new(), repository("policies/built/fair.wasm"));
    let about = scratch.heddle(&["policy", "inspect", "fair", "--json"]).json();
    assert_eq!(about, scratch.heddle(&["policy", "inspect", &file, "--json"]).json());
    assert_eq!(about["roles"], json!(["app-order"]));
    assert_eq!(about["digest"], Compiled::digest(&fs::read(file).unwrap()));
    assert_eq!(about["settings"][0]["default"], "false");
    assert!(scratch.heddle(&["policy", "list", "--json"]).json().as_array().unwrap().contains(&about));
}

#[test]
fn inspect_escapes_a_policys_own_words() {
    let (scratch, mut bytes) = (Scratch::new(), fs::read(repository("policies/built/fair.wasm")).unwrap());
    for words in [b"Serves first", b"Discount wha"] {
        let start = bytes.windows(words.len()).position(|window| window == words).unwrap();
        bytes[start..][..4].copy_from_slice(b"\x1b[2J");
    }
    let shown = scratch.write("loud.wasm", bytes).heddle(&["policy", "inspect", "loud.wasm"]).success();
    assert_eq!(shown.matches(r"\u{1b}[2J").count(), 2, "{shown}");
}
