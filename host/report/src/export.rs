//! A comparison for other programs.

use std::io::{self, Write};

use serde_json::{Value, json};

use crate::words::printable;
use crate::{MEASURES, Played, Subject};

/// A row for each run's total, under the queue `all`, and with `by_queue` one for each of its queues.
pub fn write_csv(runs: &[Played], by_queue: bool, out: impl Write) -> io::Result<()> {
    let mut table = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(Vec::new());
    let measures = MEASURES.iter().map(|measure| measure.key);
    table.write_record(["contender", "queue", "apps"].into_iter().chain(measures).chain(["parts_at_seconds"]))?;
    for run in runs {
        let total = ("all", run.total(), run.parting.as_ref().map(|parting| parting.at_seconds));
        let queues = run.queues().filter(|_| by_queue).map(|queue| (queue.figures.queue.as_str(), queue, None));
        for (queue, subject, parts_at) in [total].into_iter().chain(queues) {
            let figures = MEASURES.iter().map(|measure| measure.of(&subject)).chain([parts_at]);
            let names = [as_text(&run.name), as_text(queue), subject.figures.apps.to_string()];
            table.write_record(
                names.into_iter().chain(figures.map(|figure| figure.map_or(String::new(), |it| it.to_string()))),
            )?;
        }
    }
    // The CSV writer would hide the kind of an error, such as a closed pipe.
    { out }.write_all(&table.into_inner().map_err(|failure| failure.into_error())?)
}

/// A spreadsheet takes what starts with a sign, `=` or `@` for a formula, and what starts with a digit for a number or date.
fn as_text(name: &str) -> String {
    let is_plain = name.trim_start_matches(['.', '/']).starts_with(char::is_alphabetic);
    format!("{}{}", if is_plain { "" } else { "'" }, printable(name))
}

/// Each run is a simulation's summary with its name, its parting and the other measures added.
pub fn to_json(runs: &[Played], notes: &[String]) -> Value {
    let with_measures = |subject: Subject, is_total: bool| {
        let mut figures = json!(subject.figures);
        for measure in MEASURES.iter().filter(|measure| is_total || measure.is_by_queue) {
            if figures.get(measure.key).is_none() {
                figures[measure.key] = json!(measure.of(&subject));
            }
        }
        figures
    };
    let contender = |run: &Played| {
        let mut all = json!({ "name": run.name, "parting": run.parting });
        if let (Some(all), Value::Object(summary)) = (all.as_object_mut(), json!(run.summary)) {
            all.extend(summary);
        }
        all["total"] = with_measures(run.total(), true);
        all["queues"] = run.queues().map(|queue| with_measures(queue, false)).collect();
        all
    };
    json!({ "version": 1, "contenders": runs.iter().map(contender).collect::<Value>(), "notes": notes })
}
