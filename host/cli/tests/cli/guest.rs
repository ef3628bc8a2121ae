//! An ordering written in Wasm text, with the given code at its start and in its key.

use wit_component::{ComponentEncoder, StringEncoding};

use crate::support::repository;

pub fn module(start: &str, key: &str) -> Vec<u8> {
    let template = std::fs::read_to_string(repository("tests/guests/policy.wat")).unwrap();
    wat::parse_str(template.replace("(;START;)", start).replace("(;KEY;)", key)).unwrap()
}

pub fn guest(start: &str, key: &str) -> Vec<u8> {
    let (mut module, mut wit) = (module(start, key), wit_parser::Resolve::new());
    let (package, _) = wit.push_dir(repository("wit")).unwrap();
    let world = wit.select_world(&[package], Some("app-order-policy")).unwrap();
    wit_component::embed_component_metadata(&mut module, &wit, world, StringEncoding::UTF8).unwrap();
    ComponentEncoder::default().module(&module).unwrap().encode().unwrap()
}
