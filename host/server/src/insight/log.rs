//! The host's log of events. It follows the chronicle like any reader, so a slow log holds up no decision.

use std::sync::Arc;

use tracing::level_filters::LevelFilter;

use super::chronicle::Level;
use super::sight::Sight;
use crate::Shared;

pub async fn keep(shared: Arc<Shared>) {
    let (sight, mut after) = (Sight::whole(), 0);
    loop {
        let page = shared.insight.chronicle.next_page(after).await;
        after = page.until;
        if page.follows_gap {
            tracing::warn!("some events are missing here: the log fell behind");
        }
        for (event, level) in page.events.iter().filter_map(|event| Some((event, event.level()?))) {
            // Each level needs a call of its own. The fields are worked out only if it is on.
            macro_rules! log {
                ($level:expr) => {
                    if $level <= LevelFilter::current() {
                        let event = event.show(&sight, &page.types);
                        let [queue, app, container, node] = [&event.queue, &event.app, &event.container, &event.node]
                            .map(|field| Some(field.as_str()).filter(|field| !field.is_empty()));
                        tracing::event!($level, queue, app, container, node, text = event.text, "{}", event.kind)
                    }
                };
            }
            match level {
                Level::Cluster => log!(tracing::Level::INFO),
                Level::App => log!(tracing::Level::DEBUG),
                Level::Container => log!(tracing::Level::TRACE),
            }
        }
    }
}
