//! The keys that put the plug-in into a ResourceManager, and those that take it out.

use std::fmt::{self, Display, Formatter};
use std::path::Path;

use heddle_config::{Config, Properties, SCHEDULER, plug_in};

use crate::settings::MONITOR_SWITCH;

const MONITORS: &str = "yarn.resourcemanager.scheduler.monitor.policies";
const SCHEDULER_CLASS: &str = "yarn.resourcemanager.scheduler.class";
const HADOOPS_PREEMPTION: &str =
    "org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.ProportionalCapacityPreemptionPolicy";
/// Java's limit, which is a byte below Linux's.
const MAX_SOCKET_BYTES: usize = 106;

/// How much a site leaves to Heddle.
#[derive(Clone, Copy, Debug)]
pub struct Roles {
    /// Otherwise it only reports what it would have done.
    pub preempts: bool,
    pub orders: bool,
}

/// Prints as instructions.
pub struct Setup {
    changes: Vec<Change>,
    /// Leaves whose order the plug-in has no class for.
    unordered: Vec<String>,
}

struct Change {
    key: String,
    now: Option<String>,
    wanted: Option<String>,
    /// Without the plug-in.
    plain: Option<String>,
}

impl Setup {
    /// `properties` may hold an earlier setup.
    pub fn new(properties: &Properties, socket: &Path, roles: Roles) -> anyhow::Result<Self> {
        let get = |key: &str| properties.with_prefix(key).into_iter().find(|(rest, _)| rest.is_empty()).map(|it| it.1);
        if let Some(class) = get(SCHEDULER_CLASS).filter(|class| !class.contains("CapacityScheduler")) {
            anyhow::bail!("{SCHEDULER_CLASS} is {class:?}, and the plug-in needs the Capacity Scheduler");
        }
        anyhow::ensure!(
            socket.as_os_str().len() <= MAX_SOCKET_BYTES,
            "{} is over the {MAX_SOCKET_BYTES} bytes that a socket's path may have: set HEDDLE_HOME to a shorter one",
            socket.display()
        );
        let config = Config::new(properties)?;
        let change = |key: &str, wanted, plain| Change { key: key.into(), now: get(key), wanted, plain };

        let is_on = get(MONITOR_SWITCH).is_some_and(|value| value.trim().eq_ignore_ascii_case("true"));
        let listed = get(MONITORS).unwrap_or(HADOOPS_PREEMPTION.into());
        let listed = listed.split(',').map(str::trim).filter(|class| !class.is_empty() && *class != plug_in::OBSERVER);
        let plain: Vec<_> =
            listed.map(|class| if class == plug_in::PREEMPTION { HADOOPS_PREEMPTION } else { class }).collect();
        // A monitor that is listed but switched off must not start along with ours.
        let kept = plain.iter().copied().filter(|class| is_on && !(roles.preempts && *class == HADOOPS_PREEMPTION));
        let wanted: Vec<_> =
            kept.chain([if roles.preempts { plug_in::PREEMPTION } else { plug_in::OBSERVER }]).collect();
        let mut changes = vec![
            change(MONITOR_SWITCH, Some("true".into()), get(MONITOR_SWITCH).filter(|_| !plain.is_empty())),
            change(
                MONITORS,
                Some(wanted.join(",")),
                get(MONITORS).filter(|_| !plain.is_empty()).map(|_| plain.join(",")),
            ),
            change("heddle.yarn.socket", Some(socket.to_string_lossy().into()), None),
        ];

        let mut unordered = Vec::new();
        for queue in config.queues.iter().filter(|queue| !queue.is_created()) {
            let key = format!("{SCHEDULER}{}.ordering-policy", queue.path);
            let plain = get(&key).map(|value| plug_in::own_order(value.trim()).into());
            let ours = plug_in::class_for(queue.ordering.policy).filter(|_| roles.orders);
            if ours.is_some() && !queue.enforced_partitions.is_empty() {
                unordered.push(queue.path.clone());
            } else {
                changes.push(change(&key, ours.map(String::from).or(plain.clone()), plain));
            }
        }
        Ok(Self { changes, unordered })
    }

    /// Of the keys that `values` gives two different values for, from the first to the second.
    fn write_changes(&self, out: &mut Formatter, values: fn(&Change) -> [&Option<String>; 2]) -> fmt::Result {
        for (file, is_schedulers) in [("yarn-site.xml", false), ("capacity-scheduler.xml", true)] {
            let here = self.changes.iter().filter(|change| change.key.starts_with(SCHEDULER) == is_schedulers);
            let due: Vec<_> =
                here.map(|change| (&change.key, values(change))).filter(|(_, [from, to])| from != to).collect();
            if !due.is_empty() {
                writeln!(out, "\n   In {file}:")?;
            }
            for (key, [from, to]) in due {
                let Some(to) = to else {
                    writeln!(out, "     <!-- remove {} -->", escaped(key))?;
                    continue;
                };
                let note = if from.is_some() { " <!-- in place of the one there -->" } else { "" };
                writeln!(
                    out,
                    "     <property><name>{}</name><value>{}</value></property>{note}",
                    escaped(key),
                    escaped(to)
                )?;
            }
        }
        Ok(())
    }
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

impl Display for Setup {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "To put Heddle in:\n")?;
        writeln!(
            out,
            "1. Copy heddle-yarn-bridge.jar to $HADOOP_YARN_HOME/share/hadoop/yarn/lib on each ResourceManager."
        )?;
        writeln!(
            out,
            "2. Run `heddle yarn serve` there, under the ResourceManager's account and with this HEDDLE_HOME."
        )?;
        if self.changes.iter().all(|change| change.now == change.wanted) {
            writeln!(out, "3. The keys are in place already.")?;
        } else {
            writeln!(out, "3. Set these keys.")?;
            self.write_changes(out, |change| [&change.now, &change.wanted])?;
            writeln!(out)?;
        }
        for leaf in &self.unordered {
            writeln!(out, "   {leaf} keeps fifo-with-partitions, which the plug-in cannot order.\n")?;
        }
        writeln!(
            out,
            "4. Restart the ResourceManager if the jar is new to it, or else run `yarn rmadmin -refreshQueues`."
        )?;
        writeln!(out, "\nTo take it out:\n\n1. Set these keys back.")?;
        self.write_changes(out, |change| [&change.wanted, &change.plain])?;
        writeln!(out, "\n2. Run `yarn rmadmin -refreshQueues`, stop `heddle yarn serve`, and delete the jar.")
    }
}
