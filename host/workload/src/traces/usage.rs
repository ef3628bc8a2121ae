//! An app rebuilt from its totals, which is all that YARN keeps of it.

use super::collector::saturated;
use crate::size::Size;
use crate::{App, TaskGroup};

pub(super) const ESTIMATED: &str = "Where only an app's totals are known, it holds its average use for its whole run, \
                                    in equal containers, one of them its master.";

pub(super) struct Usage {
    pub run_millis: u64,
    pub memory_seconds: u64,
    pub vcore_seconds: u64,
    /// Vcores in a container, where the trace shows that.
    pub vcores_each: u64,
    pub unmanaged: bool,
}

impl Usage {
    pub fn into_app(self, name: &str) -> App {
        let average_mib = self.memory_seconds as f64 * self.vcores_each as f64 / self.vcore_seconds.max(1) as f64;
        // Whole steps and whole containers, for as long as keeps the memory-seconds: rounding up would add load.
        let step = Size::MINIMUM.memory_mib as f64;
        let memory_mib = (average_mib / step).round().max(1.0) * step;
        let container_millis = self.memory_seconds as f64 * 1000.0 / memory_mib;
        let count = (container_millis / self.run_millis.max(1000) as f64).round().max(1.0);
        let duration = (container_millis / count).round() as u64;
        let size = Size::new(memory_mib as u64, self.vcores_each).amounts();
        let has_master = !self.unmanaged && count > 1.0;
        let tasks = TaskGroup::new(saturated(count as u64 - u64::from(has_master)), size, duration);
        App { master: has_master.then(|| tasks.resources.clone()), ..App::new(name, vec![tasks]) }
    }
}

/// Tags are joined by commas.
pub(super) fn tags(joined: Option<&str>) -> Vec<String> {
    joined.unwrap_or("").split(',').map(str::trim).filter(|tag| !tag.is_empty()).map(String::from).collect()
}

/// YARN writes `<Not set>` or `<DEFAULT_PARTITION>` for none.
pub(super) fn label(expression: Option<&str>) -> Option<String> {
    expression.filter(|label| !label.is_empty() && !label.starts_with('<')).map(String::from)
}
