//! `heddle policy test`

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Args;
use heddle_lab::{PolicyChoice, files};
use heddle_trial::{Scenario, Verdict, find_scenarios};

use super::{Overrides, whole_tree};
use crate::policy::authoring::{self, is_project};
use crate::tenant::{Exchange, OnHost};
use crate::text::{self, printable};

const SCENARIOS: &str = "scenarios";
/// A long list of waiting apps would bury the failure.
const WAITING_SHOWN: usize = 8;

#[derive(Args)]
pub struct Arguments {
    /// A policy's folder, which is built first; or a folder of scenarios; or one scenario
    #[arg(value_name = "DIR", default_value = ".")]
    path: PathBuf,
    /// Build nothing, and test this policy; repeat it to combine policies
    #[arg(long, value_name = "[QUEUE=]NAME|FILE.wasm")]
    policy: Vec<PolicyChoice>,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    on_host: OnHost,
}

pub fn run(Arguments { path, mut policy, overrides, on_host }: Arguments) -> Result<ExitCode> {
    if files::is_sealed() {
        let is_scenario = |file: &&PathBuf| policy.iter().all(|policy| Path::new(&policy.source) != *file);
        let files: Vec<_> = files::uploads_under(&path).filter(is_scenario).cloned().collect();
        return judge(&files, &read_all(&files)?, policy, overrides);
    }
    let is_project = is_project(&path);
    let top = if is_project { path.join(SCENARIOS) } else { path.clone() };
    let files = find_scenarios(&top)?;
    let scenarios = read_all(&files)?;
    if policy.is_empty()
        && let Some(project) = if is_project { Some(path) } else { enclosing_project(&path) }
    {
        policy.push(whole_tree(authoring::build(&project)?.to_string_lossy().into()));
    }
    let reads: Vec<_> = files.iter().cloned().chain(policy.iter().map(|it| it.source.clone().into())).collect();
    if on_host.is_wanted(&reads) {
        // The host builds nothing, so it is told what was built here.
        let mut arguments = vec!["policy".into(), "test".into()];
        arguments.extend(policy.iter().map(|it| format!("--policy={}={}", it.queue, it.source)));
        arguments.extend(overrides.set.iter().map(|(key, value)| format!("--set={key}={value}")));
        arguments.extend(["--".into(), top.to_string_lossy().into()]);
        return on_host.run(Exchange { reads, arguments: Some(arguments), ..Exchange::default() });
    }
    judge(&files, &scenarios, policy, overrides)
}

fn read_all(files: &[PathBuf]) -> Result<Vec<Scenario>> {
    all_or_every_error(files.iter().map(|file| Scenario::read(file)))
}

fn judge(
    files: &[PathBuf],
    scenarios: &[Scenario],
    policy: Vec<PolicyChoice>,
    overrides: Overrides,
) -> Result<ExitCode> {
    let is_unchosen = policy.is_empty();
    let verdicts = all_or_every_error(Scenario::run_all(scenarios, &overrides.lineup(policy)?))?;

    let mut out = io::stdout().lock();
    for ((file, scenario), verdict) in files.iter().zip(scenarios).zip(&verdicts) {
        text::warn(&verdict.warnings);
        show(&mut out, file, scenario, verdict)?;
    }
    let failed = verdicts.iter().filter(|verdict| !verdict.failures.is_empty()).count();
    let under = if is_unchosen { ", with shipped policies alone" } else { "" };
    writeln!(out, "\n{} passed, {failed} failed{under}", verdicts.len() - failed)?;
    Ok(ExitCode::from(u8::from(failed > 0)))
}

/// One of a project's scenarios is run against that project.
fn enclosing_project(path: &Path) -> Option<PathBuf> {
    let path = path.canonicalize().ok()?;
    let above_scenarios = path.ancestors().filter(|folder| folder.ends_with(SCENARIOS)).filter_map(Path::parent);
    above_scenarios.map(Path::to_path_buf).find(|folder| is_project(folder))
}

fn all_or_every_error<T>(results: impl IntoIterator<Item = Result<T, impl ToString>>) -> Result<Vec<T>> {
    let mut errors = Vec::new();
    let all = results.into_iter().filter_map(|result| result.map_err(|error| errors.push(error.to_string())).ok());
    let all = all.collect();
    if errors.is_empty() { Ok(all) } else { bail!(errors.join("\n")) }
}

fn show(out: &mut impl Write, file: &Path, scenario: &Scenario, verdict: &Verdict) -> io::Result<()> {
    let file = printable(&file.to_string_lossy());
    if verdict.failures.is_empty() {
        return writeln!(out, "ok    {file}");
    }
    writeln!(out, "FAIL  {file}")?;
    let mut section = |title: &str, lines: &[String]| {
        let titles = std::iter::once(title).chain(std::iter::repeat(""));
        let lines = lines.iter().flat_map(|line| line.lines());
        titles.zip(lines).try_for_each(|(title, line)| writeln!(out, "      {title:10}{}", printable(line)))
    };
    section("about:", scenario.description().map(String::from).as_slice())?;
    for failure in &verdict.failures {
        section("expected:", std::slice::from_ref(&failure.expected))?;
        section("actual:", &failure.actual)?;
    }
    section("waiting:", &verdict.waiting[..verdict.waiting.len().min(WAITING_SHOWN)])?;
    section("log:", &verdict.log)
}
