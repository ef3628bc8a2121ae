//! The lines of a ResourceManager's log that tell of apps, containers and nodes. They are known by their messages,
//! since distributions change what stands between the time and the message.

use jiff::civil::DateTime;

use crate::size::{GPU, Size};
use crate::time::since_epoch;

/// A container's id, taken apart.
pub struct Container<'a> {
    /// The app's id after `application_`.
    pub app: &'a str,
    pub attempt: u32,
    pub number: u64,
}

pub enum Event<'a> {
    Accepted {
        app: &'a str,
        user: &'a str,
        queue: &'a str,
    },
    Unmanaged {
        app: &'a str,
    },
    Allocated(Container<'a>, Size),
    /// Preempted, or given back unused.
    Lost(Container<'a>),
    Ended(Container<'a>),
    Summary(Summary<'a>),
    Registered {
        node: &'a str,
        size: Size,
    },
    /// A node came, or went, and left this total.
    Resized {
        added: Option<&'a str>,
        total: Size,
    },
}

/// Milliseconds on the log's own clock, from `2024-01-31 23:59:00,123` or the console's `24/01/31 23:59:00`.
pub fn time(line: &str) -> Option<u64> {
    let line = line.trim_start_matches([' ', '[']);
    let iso = |length| line.get(..length)?.parse::<DateTime>().ok();
    let console = || DateTime::strptime("%y/%m/%d %H:%M:%S", line.get(..17)?).ok();
    since_epoch(iso(23).or_else(|| iso(19)).or_else(console)?)
}

pub fn event(line: &str) -> Option<Event<'_>> {
    // The summary comes first, because it quotes a user's own text.
    if let Some(summary) = Summary::of(line) {
        Some(Event::Summary(summary))
    } else if let Some((before, change)) = line.split_once(" Container Transitioned from ") {
        let container = container(before.rsplit(' ').next()?)?;
        match change.trim_end().split_once(" to ")? {
            ("ALLOCATED" | "ACQUIRED", "RELEASED" | "EXPIRED") => Some(Event::Lost(container)),
            (_, "COMPLETED" | "KILLED" | "RELEASED" | "EXPIRED") => Some(Event::Ended(container)),
            _ => None,
        }
    } else if let Some(id) = word_after(line, "Assigned container ") {
        Some(Event::Allocated(container(id)?, size_after(line, " of capacity <")?))
    } else if line.contains("OPERATION=AM Allocated Container") {
        Some(Event::Allocated(container(word_after(line, "CONTAINERID=")?)?, size_after(line, "RESOURCE=<")?))
    } else if line.contains("OPERATION=AM Released Container") {
        Some(Event::Ended(container(word_after(line, "CONTAINERID=")?)?))
    } else if line.contains("AM container preempted, ") {
        Some(Event::Lost(container(word_after(line, "containerId=")?)?))
    } else if let Some(app) = word_after(line, "Accepted application application_") {
        let queue = word_after(line, "in queue: ").unwrap_or("");
        Some(Event::Accepted { app, user: word_after(line, "from user: ")?, queue })
    } else if line.contains(" to LAUNCHED_UNMANAGED_SAVING") {
        Some(Event::Unmanaged { app: word_after(line, "appattempt_")?.rsplit_once('_')?.0 })
    } else if let Some(size) = size_after(line, "registered with capability: <") {
        Some(Event::Registered { node: word_after(line, "assigned nodeId ")?, size })
    } else {
        let total = size_after(line, " clusterResource: <").or_else(|| size_after(line, " cluster capacity: <"))?;
        let added = word_after(line, "Added node ");
        (added.is_some() || line.contains("Removed node ")).then_some(Event::Resized { added, total })
    }
}

fn word_after<'a>(line: &'a str, mark: &str) -> Option<&'a str> {
    line.split_once(mark)?.1.split([' ', '\t', ',']).next()
}

/// Reads `memory:512, vCores:1, yarn.io/gpu: 2>`.
fn size_after(line: &str, mark: &str) -> Option<Size> {
    let (list, _) = line.split_once(mark)?.1.split_once('>')?;
    let amount = |name| {
        list.split(',').find_map(|entry| entry.trim().strip_prefix(name)?.strip_prefix(':')?.trim().parse().ok())
    };
    Some(Size { memory_mib: amount("memory")?, vcores: amount("vCores")?, gpus: amount(GPU).unwrap_or(0) })
}

/// Reads `container_[eEPOCH_]CLUSTER_APP_ATTEMPT_NUMBER`.
fn container(id: &str) -> Option<Container<'_>> {
    let id = id.strip_prefix("container_")?;
    let id = if id.starts_with('e') { id.split_once('_')?.1 } else { id };
    let (id, number) = id.rsplit_once('_')?;
    let (app, attempt) = id.rsplit_once('_')?;
    Some(Container { app, attempt: attempt.parse().ok()?, number: number.parse().ok()? })
}

/// The line written when an app ends: `key=value` pairs, in which a backslash escapes `,` and `=`.
pub struct Summary<'a> {
    pub app: &'a str,
    pairs: &'a str,
}

impl<'a> Summary<'a> {
    fn of(line: &'a str) -> Option<Self> {
        let pairs = line.split_once("appId=application_")?.1;
        let (app, _) = pairs.split_once(",name=")?;
        Some(Self { app, pairs })
    }

    pub fn text(&self, key: &str) -> Option<String> {
        let (_, rest) = self.pairs.split_once(&format!(",{key}="))?;
        let (mut value, mut letters) = (String::new(), rest.trim_end().chars());
        while let Some(letter) = letters.next().filter(|&letter| letter != ',') {
            value.extend(if letter == '\\' { letters.next() } else { Some(letter) });
        }
        Some(value)
    }

    pub fn number(&self, key: &str) -> Option<u64> {
        self.text(key)?.parse().ok()
    }
}
