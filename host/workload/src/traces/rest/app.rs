use serde::Deserialize;

use crate::size::Size;
use crate::traces::collector::{Collector, NO_SUBMIT_TIME, Reason};
use crate::traces::json::{Known, Name};
use crate::traces::usage::{self, Usage};
use crate::{App, Fault};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record {
    id: Name,
    user: Name,
    queue: Name,
    priority: Known,
    application_tags: Name,
    app_node_label_expression: Name,
    unmanaged_application: bool,
    am_host_http_address: Name,
    started_time: Known,
    launch_time: Known,
    finished_time: Known,
    elapsed_time: Known,
    memory_seconds: Known,
    vcore_seconds: Known,
    preempted_memory_seconds: Known,
    preempted_vcore_seconds: Known,
    #[serde(rename = "allocatedMB")]
    allocated_memory: Known,
    allocated_v_cores: Known,
    running_containers: Known,
}

pub fn add(record: Record, found: &mut Collector) -> Result<(), Fault> {
    if record.id.get().is_some_and(|id| found.skip_if_repeated(id)) {
        return Ok(());
    }
    let app = record.app(found);
    found.add(app)
}

impl Record {
    fn app(&self, found: &mut Collector) -> Result<App, Reason> {
        let submit = self.started_time.positive().ok_or(NO_SUBMIT_TIME)?;
        let elapsed = self.elapsed_time.positive().or_else(|| self.finished_time.0?.checked_sub(submit));
        let waited = self.launch_time.or(0).saturating_sub(submit);
        let usage = self.usage(elapsed.ok_or("no run time")?.saturating_sub(waited), found)?;
        found.note(usage::ESTIMATED);
        if self.finished_time.positive().is_none() {
            found.note("An app that was still running ends when the answer was saved.");
        }
        let app = App {
            submit,
            priority: self.priority.positive().and_then(|priority| priority.try_into().ok()),
            tags: usage::tags(self.application_tags.get()),
            label: usage::label(self.app_node_label_expression.get()),
            ..usage.into_app(self.id.get().unwrap_or(""))
        };
        Ok(app.owned_by(self.user.get(), self.queue.get()))
    }

    /// What preemption threw away is left out: the simulation makes its own losses.
    fn usage(&self, run_millis: u64, found: &mut Collector) -> Result<Usage, Reason> {
        let vcores_each = self.allocated_v_cores.or(0).checked_div(self.running_containers.or(0)).unwrap_or(1).max(1);
        let (memory_seconds, vcore_seconds) = match self.memory_seconds.0 {
            Some(total @ 1..) => (
                total.saturating_sub(self.preempted_memory_seconds.or(0)),
                self.vcore_seconds.or(0).saturating_sub(self.preempted_vcore_seconds.or(0)),
            ),
            None if self.am_host_http_address.get().is_some() => {
                found.note(
                    "Where the answer has no memorySeconds, an app holds what it held last, or the minimum allocation.",
                );
                let throughout = |held: Known, least| held.or(0).max(least).saturating_mul(run_millis) / 1000;
                (throughout(self.allocated_memory, Size::MINIMUM.memory_mib), throughout(self.allocated_v_cores, 1))
            }
            _ => return Err("never given a container"),
        };
        Ok(Usage { run_millis, memory_seconds, vcore_seconds, vcores_each, unmanaged: self.unmanaged_application })
    }
}
