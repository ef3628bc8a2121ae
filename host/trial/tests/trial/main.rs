mod bad_policies;
mod hunt;
mod scenarios;
mod swapping;

use std::sync::LazyLock;

use heddle_core::Native;
use heddle_lab::Catalog;
use heddle_sandbox::{Limits, Sandbox};
use heddle_trial::{Entrant, Lineup};

fn defaults() -> Lineup {
    static CATALOG: LazyLock<Catalog> = LazyLock::new(|| Catalog::new(Sandbox::new(Limits::default(), None).unwrap()));
    Lineup { catalog: CATALOG.clone().native(), entrants: Vec::new(), set: Vec::new() }
}

fn lineup<P: heddle_sdk::Policy + 'static>() -> Lineup {
    Lineup { entrants: vec![Entrant::made_by(|| Box::new(Native::<P>::load(&[], "").unwrap()))], ..defaults() }
}
