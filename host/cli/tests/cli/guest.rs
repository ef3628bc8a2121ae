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

/// A module whose keys must be freed cannot be called directly, so the host asks its component for them.
pub const AS_COMPONENT: &str = r#"(func (export "cabi_post_heddle:policy/app-order@1.0.0#app-key") (param i32))"#;

pub struct Guest {
    pub name: String,
    /// Part of its fault or refusal. `None` if the host tames it without one.
    pub ending: Option<String>,
    pub component: Vec<u8>,
}

impl Guest {
    pub fn named(name: &str) -> Self {
        Self::new(name, &source(name))
    }

    fn new(name: &str, text: &str) -> Self {
        let ending = text.lines().find_map(|line| line.strip_prefix(";; Ends in: ")).expect(name);
        let component = if text.contains("\n(component") { wat::parse_str(text).unwrap() } else { component(text) };
        Self { name: name.into(), ending: (ending != "no fault").then(|| ending.into()), component }
    }

    /// One that gives keys comes twice, once for each way in which the host may ask for them.
    pub fn all() -> Vec<Self> {
        let files = fs::read_dir(repository("tests/guests")).unwrap().map(|file| file.unwrap().path());
        let mut names: Vec<_> = files.map(|file| file.file_stem().unwrap().to_string_lossy().into_owned()).collect();
        names.sort();
        let mut guests = Vec::new();
        for (name, text) in names.iter().filter(|name| *name != "policy").map(|name| (name, source(name))) {
            guests.push(Self::new(name, &text));
            if text.contains("(func $key") {
                guests.push(Self::new(&format!("{name}, as a component"), &(text + AS_COMPONENT)));
            }
        }
        guests
    }
}

fn source(name: &str) -> String {
    fs::read_to_string(repository(&format!("tests/guests/{name}.wat"))).unwrap()
}

pub fn module(guest: &str) -> Vec<u8> {
    let (mut code, mut times) = (String::new(), 1);
    for line in guest.lines() {
        code += &format!("{line}\n").repeat(times);
        let repeat = line.trim().strip_prefix(";; Repeat ").and_then(|rest| rest.strip_suffix(" times:"));
        times = repeat.map_or(1, |times| times.parse().unwrap());
    }
    code.extend(PARTS.iter().filter(|(head, ..)| !guest.contains(head)).flat_map(|(head, rest, _)| [*head, *rest]));
    wat::parse_str(source("policy").replace("(;GUEST;)", &code)).unwrap()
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
