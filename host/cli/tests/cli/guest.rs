//! Builds the policies in `tests/guests`, which are written in Wasm text.

use std::fs;

use wit_component::{ComponentEncoder, StringEncoding};

use crate::support::repository;

/// A function of the frame's, what stands for it if a guest has none, and the role that it fills.
const PARTS: [(&str, &str, &str); 5] = [
    ("(func $load", ")", "manifest"),
    ("(func $queue-key", ")", "queue-order"),
    ("(func $key", " (param i32))", "app-order"),
    ("(func $plan", " (param i32))", "preemption"),
    ("(func $protects", " (result i32) (i32.const 0))", "protection"),
];

pub struct Guest {
    pub name: String,
    /// Part of its fault or refusal. `None` if the host tames it without one.
    pub ending: Option<String>,
    pub component: Vec<u8>,
}

impl Guest {
    pub fn named(name: &str) -> Self {
        let text = fs::read_to_string(repository(&format!("tests/guests/{name}.wat"))).unwrap();
        let ending = text.lines().find_map(|line| line.strip_prefix(";; Ends in: ")).expect(name);
        let component = if text.contains("\n(component") { wat::parse_str(&text).unwrap() } else { component(&text) };
        Self { name: name.into(), ending: (ending != "no fault").then(|| ending.into()), component }
    }

    pub fn all() -> Vec<Self> {
        let files = fs::read_dir(repository("tests/guests")).unwrap().map(|file| file.unwrap().path());
        let mut names: Vec<_> = files.map(|file| file.file_stem().unwrap().to_string_lossy().into_owned()).collect();
        names.sort();
        names.iter().filter(|name| *name != "policy").map(|name| Self::named(name)).collect()
    }
}

pub fn module(guest: &str) -> Vec<u8> {
    let (mut code, mut times) = (String::new(), 1);
    for line in guest.lines() {
        code += &format!("{line}\n").repeat(times);
        let repeat = line.trim().strip_prefix(";; Repeat ").and_then(|rest| rest.strip_suffix(" times:"));
        times = repeat.map_or(1, |times| times.parse().unwrap());
    }
    code.extend(PARTS.iter().filter(|(head, ..)| !guest.contains(head)).flat_map(|(head, rest, _)| [*head, *rest]));
    let frame = fs::read_to_string(repository("tests/guests/policy.wat")).unwrap();
    wat::parse_str(frame.replace("(;GUEST;)", &code)).unwrap()
}

pub fn component(guest: &str) -> Vec<u8> {
    let (mut module, mut wit) = (module(guest), wit_parser::Resolve::new());
    wit.push_dir(repository("wit")).unwrap();
    let roles = PARTS[1..].iter().filter(|(head, ..)| guest.contains(head));
    let exports: String = roles.map(|(.., role)| format!("export heddle:policy/{role}@1.0.0;")).collect();
    let world = format!("package tests:guests; world guest {{ include heddle:policy/base@1.0.0; {exports} }}");
    let package = wit.push_str("guest.wit", &world).unwrap();
    let world = wit.select_world(&[package], None).unwrap();
    wit_component::embed_component_metadata(&mut module, &wit, world, StringEncoding::UTF8).unwrap();
    ComponentEncoder::default().module(&module).unwrap().encode().unwrap()
}

/// An ordering of apps with this code where it is loaded, and in its key.
pub fn guest(load: &str, key: &str) -> Vec<u8> {
    component(&format!("(func $load {load}) (func $key (param $app i32) {key})"))
}
