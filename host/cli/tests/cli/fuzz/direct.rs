//! Our own reading of a module's keys, against wasmtime's reading of the same through its component.

use heddle_core::Policy;
use heddle_sdk::testing::TestCluster;
use heddle_sdk::{AppFacts, AppId, Resources};

use super::{Dice, cases};
use crate::guest::{AS_COMPONENT, component};
use crate::support::catalog;

const MEMORY_BYTES: u32 = 4 << 16;

/// Answers with the app's id as its key's place.
const PUPPET: &str = r#"
(data (i32.const 1024) "text \c3\a9\ff\00\01\00\00\00\00\00\00\00\02\00\00\00\00\00\f8\7f\01\07\00\00\00\00\00\00end")
(func $key (param $app i32) (global.set $key-parts (local.get $app)))"#;

/// Near the guest's data, the end of its memory or the end of all addresses.
fn place(dice: &mut Dice) -> u32 {
    let offset = dice.below(16) * 8 + if dice.one_in(4) { dice.below(8) } else { 0 };
    dice.pick(&[952, 952, MEMORY_BYTES - 112, u32::MAX - 64]).wrapping_add(offset as u32)
}

#[test]
fn direct_calls() {
    let load = |export| catalog().sandbox().compile(&component(&format!("{PUPPET} {export}"))).unwrap().load(&[]);
    let policies = ["", AS_COMPONENT].map(|export| load(export).unwrap());
    let (cluster, mut outcomes) = (TestCluster::new(Resources::new(1024, 1)), [0, 0]);
    for case in cases(1000) {
        let app = AppFacts { id: AppId(place(&mut Dice::new(case))), ..AppFacts::default() };
        let keys = policies.each_ref().map(|policy| policy.app_key(&app, &cluster).ok());
        let [ours, wasmtimes] = keys.map(|key| key.map(|key| (key.parts.map(f64::to_bits), key.expires)));
        assert_eq!(ours, wasmtimes, "case {case}");
        outcomes[usize::from(ours.is_some())] += 1;
    }
    let [refused, accepted] = outcomes;
    println!("direct calls: {accepted} keys accepted, {refused} refused");
    assert!(accepted > 0 && refused > 0 && policies[0].is_direct() && !policies[1].is_direct());
}
