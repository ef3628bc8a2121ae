//! A ResourceManager's own log, or its log of application summaries.

mod app;
mod cluster;
mod line;

use std::collections::BTreeMap;

use self::app::Story;
use self::cluster::Cluster;
use self::line::{Event, Summary};
use super::collector::{Collector, NO_SUBMIT_TIME};
use super::usage;
use crate::input::{Input, each_line};
use crate::recognise::Format;
use crate::{App, Fault, Trace};

pub(crate) const FORMAT: Format = Format { name: "ResourceManager log", read };

const REPLAYED: &str = "The log shows when containers were granted, not when they were asked for: each task is asked for \
                        as long after its app's first as it was granted. Preempted and unused containers are left out.";

pub(crate) fn recognises(head: &str) -> bool {
    let is_logged = |line: &str| [" INFO ", " WARN ", " DEBUG "].iter().any(|level| line.contains(level));
    head.lines().any(|text| is_logged(text) && (line::time(text).is_some() || line::event(text).is_some()))
}

#[derive(Default)]
struct Reader {
    found: Collector,
    /// Apps that have had no summary yet, by id.
    open: BTreeMap<String, Story>,
    cluster: Cluster,
    now: u64,
    /// How far the log's clock is ahead of the summaries' times, which are UTC.
    zone: Option<i64>,
}

fn read(input: Input) -> Result<Trace, Fault> {
    let mut reader = Reader::default();
    each_line(input, |number, text| match line::event(text).map(|event| (event, line::time(text))) {
        Some((event, Some(time))) => reader.take(event, time),
        Some((_, None)) => {
            reader.found.skip_damaged("a line that does not start with its time", number);
            Ok(())
        }
        None => Ok(()),
    })?;
    reader.finish()
}

impl Reader {
    fn take(&mut self, event: Event, time: u64) -> Result<(), Fault> {
        self.now = self.now.max(time);
        let is_lost = matches!(event, Event::Lost(_));
        match event {
            Event::Accepted { app, user, queue } => {
                _ = self.story(app).accepted.get_or_insert((time, user.into(), queue.into()))
            }
            Event::Unmanaged { app } => self.story(app).unmanaged = true,
            Event::Allocated(container, size) => {
                self.cluster.see_work();
                self.story(container.app).allocate(&container, size, time);
            }
            Event::Lost(container) | Event::Ended(container) => {
                if let Some(story) = self.open.get_mut(container.app) {
                    story.end(&container, time, is_lost);
                }
            }
            Event::Summary(summary) => self.close(&summary, time)?,
            Event::Registered { node, size } => self.cluster.register(node, size),
            Event::Resized { added, total } => self.cluster.resize(added, total),
        }
        Ok(())
    }

    fn story(&mut self, app: &str) -> &mut Story {
        self.open.entry(app.into()).or_default()
    }

    fn close(&mut self, summary: &Summary, time: u64) -> Result<(), Fault> {
        let story = self.open.remove(summary.app).unwrap_or_default();
        if self.found.skip_if_repeated(summary.app) {
            return Ok(());
        }
        let Some(submit) = summary.number("submitTime").or(summary.number("startTime")) else {
            return self.found.add(Err(NO_SUBMIT_TIME));
        };
        self.zone = match &story.accepted {
            Some((accepted, ..)) => zone(*accepted, submit).or(self.zone),
            None => self.zone.or_else(|| zone(time, summary.number("finishTime")?)),
        };
        let name = format!("application_{}", summary.app);
        let (app, note) = match story.is_whole(summary) {
            true => (story.replay(&name, time), REPLAYED),
            false => (story.estimate(&name, summary), usage::ESTIMATED),
        };
        let app = app.inspect(|_| self.found.note(note)).map(|app| {
            let tags = usage::tags(summary.text("applicationTags").as_deref());
            let label = usage::label(summary.text("applicationNodeLabel").as_deref());
            App { submit, tags, label, ..app }
                .owned_by(summary.text("user").as_deref(), summary.text("queue").as_deref())
        });
        self.found.add(app)
    }

    fn finish(self) -> Result<Trace, Fault> {
        let Self { mut found, open, cluster, now, zone } = self;
        for (id, story) in open {
            let app = story.replay(&format!("application_{id}"), now).inspect(|_| {
                found.note(REPLAYED);
                if story.is_running() {
                    found.note("A container that was still running ends with the log.");
                }
            });
            found.add(app.map(|app| App { submit: app.submit.saturating_add_signed(-zone.unwrap_or(0)), ..app }))?;
        }
        found.trace.suggested_nodes = cluster.nodes();
        found.suggest_minimum();
        found.start_at_zero();
        found.finish()
    }
}

/// From one moment on both clocks. Zones are whole quarters of an hour, and less than a day.
fn zone(logged: u64, utc: u64) -> Option<i64> {
    const QUARTER_HOUR: i64 = 15 * 60 * 1000;
    let quarters = ((logged as f64 - utc as f64) / QUARTER_HOUR as f64).round();
    (quarters.abs() < 96.0).then(|| quarters as i64 * QUARTER_HOUR)
}
