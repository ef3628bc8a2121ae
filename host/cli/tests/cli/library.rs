//! The policy library: its scenarios, and the hunt for misbehaviour.

use std::fs;

use crate::support::{Scratch, assert_mentions, repository};

/// Runs one folder of `policies/library/scenarios`, with the shipped policies that each scenario names.
fn passes_scenarios(folder: &str) {
    let folder = repository(&format!("policies/library/scenarios/{folder}"));
    let passed = format!("{} passed, 0 failed", fs::read_dir(&folder).unwrap().count());
    assert_mentions(&Scratch::new().heddle(&["policy", "test", &folder]).success(), &[&passed]);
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
