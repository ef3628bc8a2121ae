use std::collections::BTreeSet;

use heddle_config::catalog::{SECTIONS, Support};
use heddle_config::{Config, Properties};

#[test]
fn the_manual_lists_exactly_the_known_keys() {
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/hadoop-keys.md")).unwrap();
    let prefixes = [("q.", SECTIONS[0].prefix), ("cs.", SECTIONS[1].prefix), ("p.", SECTIONS[2].prefix), ("", "")];
    let row = |line: &str| {
        let cells: Vec<_> = line.strip_prefix("| `")?.split('|').map(|cell| cell.trim_matches([' ', '`'])).collect();
        let key = prefixes.iter().find_map(|(short, long)| Some(format!("{long}{}", cells[0].strip_prefix(short)?)))?;
        Some((key, cells[1].to_owned()))
    };
    let status = |support| match support {
        Support::Supported(_) | Support::Live => "supported",
        Support::Meaningless => "without meaning here",
        Support::Unsupported(_) => "not supported",
    };
    let known = SECTIONS.iter().flat_map(|section| {
        section.keys().map(|(key, support)| (format!("{}{key}", section.prefix), status(support).to_owned()))
    });
    let (listed, known): (BTreeSet<_>, BTreeSet<_>) = (manual.lines().filter_map(row).collect(), known.collect());
    let unmatched: Vec<_> = listed.symmetric_difference(&known).collect();
    assert!(unmatched.is_empty(), "{unmatched:#?}");
}

#[test]
fn each_key_is_treated_as_the_list_says() {
    for section in SECTIONS {
        for (key, support) in section.keys() {
            let mut properties = Properties::default();
            let key = format!("{}{key}", section.prefix).replace("QUEUE", "root.default").replace('*', "x");
            properties.set(&key, "true", "--set");
            properties.set("yarn.scheduler.capacity.multi-node-sorting.policy.true.class", "Any", "--set");
            let messages = Config::new(&properties).map_or_else(|refusal| refusal.0, |config| config.warnings);
            let says = |words| messages.iter().any(|message| message.cause.contains(words));
            match support {
                Support::Supported("") => assert!(!says("no effect"), "{key}: {messages:?}"),
                Support::Supported(_) => assert!(!says("not supported"), "{key}: {messages:?}"),
                Support::Meaningless | Support::Live => assert_eq!(messages, [], "{key}"),
                Support::Unsupported(_) => assert!(says("is not supported"), "{key}: {messages:?}"),
            }
        }
    }
}
