//! A simulation's summary, for people.

use heddle_lab::{AppReason, Ending, QueueSummary, Summary};
use heddle_workload::Trace;
use indexmap::IndexMap;

use crate::text::{self, count, duration, percent, printable};

/// `--json` lists them all.
const MOST_REASONS: usize = 10;
const MOST_NAMES: usize = 3;

pub fn render(summary: &Summary, notes: &[String]) -> String {
    let mut lines = vec![headline(summary), String::new(), table(summary), String::new()];
    lines.extend(notes.iter().map(|note| printable(note)));
    lines.join("\n").trim_end().to_owned() + "\n"
}

/// Whatever kept apps from finishing, and policies from answering. Each line stands alone.
pub fn mishaps(summary: &Summary, trace: &Trace) -> Vec<String> {
    let mut lines = Vec::new();
    match summary.ending {
        Ending::Complete => {}
        Ending::TimeUp => {
            let to_come = trace.workload.apps.len() - summary.total.apps as usize - summary.rejected.len();
            let to_come = if to_come == 0 { String::new() } else { format!(" and {to_come} not yet submitted") };
            lines.push(format!("Time was up with {} unfinished{to_come}.", count(summary.unfinished.len(), "app")))
        }
        Ending::Stuck => lines.extend(by_reason("can never run", &summary.unfinished)),
        Ending::Livelock => {
            lines.push(
                "Stopped: kills prevent all progress. Preemption ends every task that is left before it can finish."
                    .into(),
            );
            lines.extend(by_reason("did not finish", &summary.unfinished));
        }
    }
    lines.extend(by_reason("rejected", &summary.rejected));
    lines.extend(by_reason("failed", &summary.failed));
    if summary.total.expired > 0 {
        lines.push(format!("{} ran past a lifetime and expired.", count(summary.total.expired, "app")));
    }
    if summary.total.observed > 0 {
        lines.push(format!(
            "Preemption only observed: it would have warned {}.",
            count(summary.total.observed, "container")
        ));
    }
    for fault in &summary.faults {
        let (policy, role, times, at) =
            (&fault.policy, fault.role, count(fault.count, "time"), duration(fault.first_at_seconds));
        let retired = if fault.retired { " It was retired, and the built-in policy took over." } else { "" };
        lines.push(format!("The policy {policy} faulted {times} as {role}. At {at} it {}.{retired}", fault.first));
    }
    lines
}

fn headline(summary: &Summary) -> String {
    let (apps, nodes) =
        (count(summary.total.apps + summary.rejected.len() as u64, "app"), count(summary.nodes, "node"));
    let (time, finished, containers) =
        (duration(summary.simulated_seconds), summary.total.finished, count(summary.allocations, "container"));
    format!(
        "{finished} of {apps} finished in {time} on {nodes}: {containers} started, {} preempted.",
        summary.total.kills
    )
}

fn table(summary: &Summary) -> String {
    let wait = |seconds: Option<f64>| seconds.map_or("-".into(), duration);
    let row = |name: &str, queue: &QueueSummary| {
        vec![
            name.to_owned(),
            queue.apps.to_string(),
            wait(queue.wait_median_seconds),
            wait(queue.wait_p95_seconds),
            percent(queue.used_share),
            percent(queue.guaranteed_share),
            queue.kills.to_string(),
            format!("{:.1} GiB-h", queue.lost_gib_hours),
        ]
    };
    let mut rows: Vec<_> =
        summary.queues.iter().filter(|queue| queue.apps > 0).map(|queue| row(&queue.queue, queue)).collect();
    if rows.len() != 1 {
        rows.push(row("all", &summary.total));
    }
    text::table(&["queue", "apps", "wait median", "wait p95", "used", "guarantee", "kills", "work lost"], 1, rows)
}

fn by_reason(fate: &str, apps: &[AppReason]) -> Vec<String> {
    let mut reasons: IndexMap<&str, Vec<&str>> = IndexMap::new();
    for app in apps {
        reasons.entry(app.reason.as_deref().unwrap_or("it was running")).or_default().push(&app.app);
    }
    let mut lines = Vec::new();
    for (reason, names) in reasons.iter().take(MOST_REASONS) {
        let (shown, rest) = names.split_at(names.len().min(MOST_NAMES));
        let others = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        lines.push(format!("{} {fate} ({}{others}): {reason}", count(names.len(), "app"), shown.join(", ")));
    }
    if reasons.len() > MOST_REASONS {
        let rest = reasons.values().skip(MOST_REASONS).map(Vec::len).sum::<usize>();
        lines.push(format!("{} {fate} for other reasons; --json lists them all.", count(rest, "more app")));
    }
    lines
}
