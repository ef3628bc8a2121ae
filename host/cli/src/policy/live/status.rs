use std::io;

use anyhow::Result;
use clap::Args;
use heddle_api::to_json;
use heddle_api::v1::revision::State;
use heddle_api::v1::{Disagreement, PolicyFault, PolicyStatusRequest, Revision, ShadowReport};

use super::{client, title};
use crate::client::HostFlags;
use crate::client::words::{lower, say, say_facts, say_table, span};
use crate::text;

/// In the overview, of each revision's disagreements and of the revisions that were rolled back.
const LISTED: usize = 10;

#[derive(Args)]
pub struct Arguments {
    /// Show all that is known of this one
    revision: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    host: HostFlags,
}

pub fn run(Arguments { revision, json, host }: Arguments) -> Result<()> {
    let request = PolicyStatusRequest { revision: revision.clone().unwrap_or_default() };
    let status = host.call(async |connection| Ok(client(connection).status(request).await?))?.into_inner();
    if json {
        return Ok(text::print_json(&to_json(&status))?);
    }
    if let (Some(_), [revision]) = (revision, &status.revisions[..]) {
        return Ok(in_full(revision)?);
    }
    if !status.revisions.is_empty() {
        let header = ["revision", "state", "policy", "queue", "roles", "settings", "digest", "faults"];
        say_table(&header, 7, status.revisions.iter().map(row))?;
        say("")?;
    }
    say(&format!("Where no revision is live, the config's own policies decide: {}.", status.defaults.join(", ")))?;
    status.faults_of_defaults.last().into_iter().try_for_each(say_fault)?;

    let mut rolled_back: Vec<_> = status.revisions.iter().filter(|it| it.rollback.is_some()).collect();
    rolled_back.sort_by_key(|revision| revision.rollback.as_ref().map(|rollback| rollback.time));
    last(&rolled_back, LISTED).iter().try_for_each(|revision| say_rollback(revision))?;
    for revision in status.revisions.iter().filter(|it| matches!(it.state(), State::Live | State::Shadow)) {
        if let Some(report) = revision.shadow.as_ref().filter(|_| revision.state() == State::Shadow) {
            say_report(revision, report, LISTED)?;
        }
        revision.recent_faults.last().into_iter().try_for_each(say_fault)?;
    }
    Ok(())
}

fn row(revision: &Revision) -> Vec<String> {
    vec![
        revision.id.clone(),
        state(revision),
        format!("{} {}", revision.name, revision.version),
        revision.queue.clone(),
        revision.roles.join(","),
        format!("{:.40}", settings(revision)),
        format!("{:.12}", revision.digest.trim_start_matches("sha256:")),
        revision.faults.to_string(),
    ]
}

fn state(revision: &Revision) -> String {
    let note = match revision.state() {
        State::Live if !revision.guarded => ", unguarded",
        _ if revision.needs_approval => ", needs approval",
        _ => "",
    };
    lower(revision.state().as_str_name()) + note
}

fn settings(revision: &Revision) -> String {
    revision.settings.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" ")
}

fn in_full(revision: &Revision) -> io::Result<()> {
    say_facts([
        ("revision", title(revision)),
        ("state", state(revision)),
        ("queue", revision.queue.clone()),
        ("roles", revision.roles.join(", ")),
        ("settings", settings(revision)),
        ("digest", revision.digest.clone()),
        ("tenant", revision.tenant.clone()),
        ("pushed", format!("{} ago, by {}", span(revision.pushed, None), revision.pushed_by)),
        ("approved by", revision.approved_by.clone()),
        ("live for", revision.promoted.map(|since| span(since, None)).unwrap_or_default()),
        ("faults", revision.faults.to_string()),
    ])?;
    revision.recent_faults.iter().try_for_each(say_fault)?;
    say_rollback(revision)?;
    revision.shadow.iter().try_for_each(|report| say_report(revision, report, usize::MAX))
}

fn say_fault(PolicyFault { time, policy, role, message, .. }: &PolicyFault) -> io::Result<()> {
    say(&format!("{policy} faulted {} ago: its {role} {message}", span(*time, None)))
}

fn say_rollback(revision: &Revision) -> io::Result<()> {
    let Some(rollback) = &revision.rollback else { return Ok(()) };
    say(&format!("{} was rolled back {} ago: {}", title(revision), span(rollback.time, None), rollback.reason))
}

fn say_report(revision: &Revision, report: &ShadowReport, most: usize) -> io::Result<()> {
    let ShadowReport { rounds, rounds_disagreed, rounds_skipped, agreed, would_kill, would_spare, .. } = *report;
    let skipped =
        if rounds_skipped > 0 { format!(", and was too slow for {rounds_skipped} more") } else { String::new() };
    say("")?;
    say(&format!("As a shadow, {} disagreed in {rounds_disagreed} of {rounds} rounds{skipped}.", title(revision)))?;
    if agreed + would_kill + would_spare > 0 {
        say(&format!(
            "Victims, round by round: {agreed} the same, {would_kill} its own, {would_spare} that it would spare."
        ))?;
    }
    if report.lines > 0 {
        say(&format!("Lines of apps or queues: {} of {} in another order.", report.lines_reordered, report.lines))?;
    }
    if report.disagreements.is_empty() {
        return Ok(());
    }
    let row = |it: &Disagreement| {
        let seen = format!("{} ago", span(it.time, None));
        vec![
            lower(it.kind().as_str_name()),
            it.subject.clone(),
            it.queue.clone(),
            seen,
            it.rounds.to_string(),
            it.reason.clone(),
        ]
    };
    say_table(
        &["it", "whom", "in", "last seen", "rounds", "reason"],
        6,
        last(&report.disagreements, most).iter().map(row),
    )
}

fn last<T>(all: &[T], count: usize) -> &[T] {
    &all[all.len().saturating_sub(count)..]
}
