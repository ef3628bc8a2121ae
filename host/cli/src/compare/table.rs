//! A comparison, for a terminal.

use heddle_report::{MEASURES, Measure, Played, Subject, queues_side_by_side};

use crate::text::{self, count, duration, printable};

pub fn render(runs: &[Played], by_queue: bool, notes: &[String]) -> String {
    let totals: Vec<_> = runs.iter().map(|run| Some(run.total())).collect();
    let measures: Vec<_> = MEASURES.iter().collect();
    let mut parts = vec![text::table(&header(&["contender"], &measures), 1, rows(runs, &totals, &measures))];
    if by_queue {
        parts.push(queues(runs));
    }
    let paragraph = |lines: &[String]| lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n");
    parts.extend([
        paragraph(&runs[1..].iter().flat_map(|run| parting(&runs[0], run)).collect::<Vec<_>>()),
        paragraph(notes),
    ]);
    parts.join("\n\n").trim_end().to_owned() + "\n"
}

fn queues(runs: &[Played]) -> String {
    let measures: Vec<_> = MEASURES.iter().filter(|measure| measure.is_by_queue).collect();
    let mut lines = Vec::new();
    for (path, subjects) in queues_side_by_side(runs) {
        let leads = [path].into_iter().chain(std::iter::repeat(""));
        lines.extend(leads.zip(rows(runs, &subjects, &measures)).map(|(lead, row)| [vec![lead.into()], row].concat()));
    }
    text::table(&header(&["queue", "contender"], &measures), 2, lines)
}

fn header<'a>(names: &[&'a str], measures: &[&Measure]) -> Vec<&'a str> {
    names.iter().copied().chain(measures.iter().map(|measure| measure.label)).collect()
}

/// Each run's figures, and under them their change against the first run's.
fn rows(runs: &[Played], subjects: &[Option<Subject>], measures: &[&Measure]) -> Vec<Vec<String>> {
    let row = |name: &str, cell: &dyn Fn(&Measure) -> String| {
        [name.to_owned()].into_iter().chain(measures.iter().map(|measure| cell(measure))).collect::<Vec<_>>()
    };
    let mut rows = Vec::new();
    for (index, (run, subject)) in runs.iter().zip(subjects).enumerate() {
        let Some(subject) = subject else { continue };
        rows.push(row(&run.name, &|measure| measure.show(subject)));
        if let Some(first) = subjects[0].filter(|_| index > 0) {
            rows.push(row("", &|measure| measure.change(&first, subject).map_or(String::new(), |change| change.text)));
        }
    }
    rows
}

fn parting(first: &Played, run: &Played) -> Vec<String> {
    let (first, name) = (&first.name, &run.name);
    let Some(parting) = &run.parting else { return vec![format!("{name} made the same decisions as {first}.")] };
    let (time, shared) = (duration(parting.at_seconds), count(parting.shared_decisions, "shared decision"));
    vec![
        format!("{name} parts from {first} at {time}, after {shared}:"),
        format!("  {first} {}", parting.first),
        format!("  {name} {}", parting.this),
    ]
}
