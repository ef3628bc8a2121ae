//! Each file in `refused/` and `warned/` has a sibling `.err` with the messages for it.

use std::fs;
use std::path::Path;

use heddle_config::{Config, Properties, Refusal};

use crate::{config, properties};

fn check_folder(folder: &str, messages: impl Fn(Result<Config, Refusal>) -> Refusal) {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder)).unwrap();
    let files: Vec<_> =
        entries.map(|entry| entry.unwrap().path()).filter(|file| file.extension().unwrap() != "err").collect();
    assert!(!files.is_empty());
    for file in files {
        let mut properties = Properties::default();
        let loaded = properties.load_bytes(file.file_name().unwrap().as_ref(), &fs::read(&file).unwrap());
        let expected = fs::read_to_string(file.with_extension("err")).unwrap();
        assert_eq!(messages(loaded.and_then(|()| Config::new(&properties))).to_string(), expected.trim_end());
    }
}

#[test]
fn a_bad_config_is_refused_with_all_of_its_faults() {
    check_folder("refused", Result::unwrap_err);
}

#[test]
fn a_key_without_effect_is_explained() {
    check_folder("warned", |config| Refusal(config.unwrap().warnings));
}

#[test]
fn what_hadoop_misreads_is_refused_unless_it_is_emulated() {
    for (capacity, memory_in_hadoop) in [
        ("[memory=10G,vcores=1]", 9536),
        ("[memory=1.5Gi,vcores=10%]", 1024),
        ("[memory=4096MB,vcores=1]", 4096),
        ("[memory=16777217,vcores=1]", 16_777_216),
        ("[memory=1024,vcores=1,gpu=1]", 1024),
        ("[vcores=4]", 0),
        ("5e1", 0),
    ] {
        let settings = format!("legacy-queue-mode.enabled=false; root.queues=a; root.a.capacity={capacity}");
        assert!(Config::new(&properties(&settings)).is_err(), "{capacity}");
        let emulated = config(&format!("{settings}; heddle.emulate-hadoop=true"));
        let entitlements = emulated.entitlements(&[("", heddle_resource::Resources::new(1 << 26, 64))]);
        assert_eq!(entitlements.queues[1].shares[0].guarantee.memory(), memory_in_hadoop, "{capacity}");
        assert_eq!(emulated.warnings.len(), 1, "{capacity}");
    }
}

#[test]
fn control_characters_are_escaped() {
    let message =
        Config::new(&properties("root.queues=a\u{1b}[2J; root.a\u{1b}[2J.state=\u{7}")).unwrap_err().to_string();
    assert!(message.contains(r"\u{1b}[2J.state") && !message.contains(['\u{1b}', '\u{7}']), "{message}");
}

#[test]
fn a_tree_beyond_the_limits_is_refused() {
    let chain = |link: &str, depth| {
        (0..depth).map(|level| format!("root{}.queues={link};", ".a".repeat(level))).collect::<String>()
    };
    let refusal = |settings: String| Config::new(&properties(&settings)).unwrap_err().to_string();
    assert_eq!(config(&format!("legacy-queue-mode.enabled=false;{}", chain("a", 64))).queues.len(), 65);
    assert!(refusal(chain("a", 65)).contains("nest more than 64 deep"));
    assert!(refusal(chain("a,a", 40)).contains("more than 100000 queues"));
}
