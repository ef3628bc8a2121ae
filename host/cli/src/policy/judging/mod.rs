//! Testing policies, hunting their faults, and measuring their cost.

mod bench;
mod check;
mod test;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};
use heddle_lab::PolicyChoice;
use heddle_trial::{Entrant, Lineup};

use crate::inputs;

#[derive(Subcommand)]
pub enum Command {
    /// Run scenarios against a policy
    Test(test::Arguments),
    /// Hunt for misbehaviour on random clusters
    Check(check::Arguments),
    /// Measure the time, fuel and memory of a policy's calls, on growing clusters
    Bench(bench::Arguments),
}

pub fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Test(arguments) => test::run(arguments),
        Command::Check(arguments) => check::run(arguments),
        Command::Bench(arguments) => bench::run(arguments),
    }
}

#[derive(Args)]
struct Overrides {
    /// A Hadoop key or a POLICY.SETTING; beats each cluster's own settings
    #[arg(long, value_name = "KEY=VALUE", value_parser = inputs::key_and_value)]
    set: Vec<(String, String)>,
}

impl Overrides {
    /// A policy that cannot be used is reported here, once, and not by every run.
    fn lineup(self, policies: Vec<PolicyChoice>) -> Result<Lineup> {
        let catalog = inputs::catalog()?;
        policies.iter().try_for_each(|policy| catalog.compile(&policy.source).map(drop))?;
        let entrants = policies.into_iter().map(|policy| Entrant::chosen(policy, &catalog)).collect();
        Ok(Lineup { catalog, entrants, set: self.set })
    }
}

fn whole_tree(source: String) -> PolicyChoice {
    PolicyChoice { queue: "root".into(), source }
}
