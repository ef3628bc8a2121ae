//! The host's log of events. It follows the chronicle like any reader, so a slow log holds up no decision.

use std::sync::Arc;

use heddle_api::v1;
use tracing::Level;
use tracing::level_filters::LevelFilter;

use super::sight::Sight;
use crate::Shared;

/// Logged beside each event's line, for programs. They tell a person nothing that the line does not.
pub const EVENT_FIELDS: [&str; 5] = ["kind", "queue", "app", "container", "node"];

/// Such as `app-2.1 in root.batch: It exited with code 0.`
pub fn in_a_line(v1::Event { queue, app, container, node, text, .. }: &v1::Event) -> String {
    let text = text.replace('\n', " ");
    match [container, app, node].into_iter().find(|name| !name.is_empty()) {
        Some(subject) if queue.is_empty() => format!("{subject}: {text}"),
        Some(subject) => format!("{subject} in {queue}: {text}"),
        None => text,
    }
}

pub async fn keep(shared: Arc<Shared>) {
    let (sight, mut after) = (Sight::whole(), 0);
    loop {
        let page = shared.insight.chronicle.next_page(after).await;
        after = page.until;
        if page.follows_gap {
            tracing::warn!("some events are missing here: the log fell behind");
        }
        for event in page.events.iter().filter(|event| event.level() <= LevelFilter::current()) {
            write(event.level(), &event.show(&sight, &page.types));
        }
    }
}

fn write(level: Level, event: &v1::Event) {
    let [kind, queue, app, container, node] = [&event.kind, &event.queue, &event.app, &event.container, &event.node]
        .map(|field| Some(field.as_str()).filter(|field| !field.is_empty()));
    let line = in_a_line(event);
    // `tracing` takes only a constant for a level.
    macro_rules! write_at {
        ($level:expr) => {
            tracing::event!($level, kind, queue, app, container, node, "{line}")
        };
    }
    match level {
        Level::TRACE => write_at!(Level::TRACE),
        Level::DEBUG => write_at!(Level::DEBUG),
        Level::INFO => write_at!(Level::INFO),
        _ => write_at!(Level::WARN),
    }
}
