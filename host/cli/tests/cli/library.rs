//! The policy library: its scenarios, and the hunt for misbehaviour.

use std::fs;

use crate::support::{Scratch, assert_mentions, repository};

/// Runs one folder of `policies/library/scenarios`, from a copy, with the shipped policies that each scenario names.
fn passes_scenarios(folder: &str) {
    let (scratch, mut count) = (Scratch::new(), 0);
    for file in fs::read_dir(repository(&format!("policies/library/scenarios/{folder}"))).unwrap() {
        let file = file.unwrap();
        scratch.write(&format!("{folder}/{}", file.file_name().display()), fs::read(file.path()).unwrap());
        count += 1;
    }
    assert_mentions(&scratch.heddle(&["policy", "test", folder]).success(), &[&format!("{count} passed, 0 failed")]);
}

macro_rules! policies {
    ($($module:ident: $name:literal,)*) => {$(
        mod $module {
            #[test]
            fn passes_its_scenarios() {
                super::passes_scenarios($name);
            }

            #[test]
            fn passes_the_check() {
                super::Scratch::new().heddle(&["policy", "check", $name, "--runs", "100"]).success();
            }
        }
    )*};
}

policies! {
    least_waste: "least-waste",
    minimum_runtime: "minimum-runtime",
    by_tag: "by-tag",
    fair_share: "fair-share",
    drf: "drf",
    aging: "aging",
    deadline: "deadline",
}

#[test]
fn policies_combine() {
    passes_scenarios("together");
}
