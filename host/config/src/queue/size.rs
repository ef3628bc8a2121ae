//! The largest container that a queue allows.

use heddle_resource::{MEMORY, Resources};

use crate::cluster::amount;
use crate::reader::{Keys, Value};
use crate::{Config, Queue};

impl Config {
    pub(super) fn largest_container(&self, keys: &Keys, parent: Option<&Queue>) -> Resources {
        let mut largest = parent.map_or(self.maximum_allocation, |parent| parent.maximum_allocation);
        let check = |value: Value, size: Resources| {
            if !size.is_within(self.maximum_allocation) {
                let limit = self.resource_types.show(size.each_min(self.maximum_allocation));
                value.fault(format!("is above the cluster's maximum allocation: at most {limit} is allowed"));
            }
            size.each_min(self.maximum_allocation).at_least_zero()
        };
        if let Some(value) = keys.get("maximum-allocation").filter(|value| !value.text().is_empty()) {
            return self.container_size(value).map_or(largest, |size| check(value, size));
        }
        for (index, key) in ["maximum-allocation-mb", "maximum-allocation-vcores"].into_iter().enumerate() {
            if let Some(value) = keys.get(key)
                && let Some(amount) = amount(value, &self.resource_types, index, self.emulate_hadoop)
                && amount != -1
            {
                largest[index] = amount;
                largest = check(value, largest);
            }
        }
        largest
    }

    /// Types that are not named are zero.
    fn container_size(&self, value: Value) -> Option<Resources> {
        let types = &self.resource_types;
        let (ours, hadoops) = (types.parse(value.text()), self.size_as_hadoop_reads_it(value.text()));
        match (&ours, hadoops) {
            (Ok(ours), Some(hadoops)) if *ours == hadoops => {}
            (_, Some(hadoops)) => value.warn(format!("Hadoop reads this as {}", types.show(hadoops))),
            (Ok(_), None) if self.emulate_hadoop => {
                return value.expected("what Hadoop takes here: memory-mb=N,vcores=N");
            }
            (Ok(_), None) => value.warn("Hadoop would refuse this: write memory-mb=N,vcores=N for it"),
            (Err(_), None) => {}
        }
        let size = hadoops.filter(|_| self.emulate_hadoop).or_else(|| ours.map_err(|cause| value.fault(cause)).ok())?;
        if size.memory() == 0 || size.vcores() == 0 {
            value.warn("allows no memory or no vcores, so no container fits: give both");
        }
        Some(size)
    }

    /// Hadoop's command-line syntax, in which `G` means `Gi` and a plain `memory` is in bytes.
    fn size_as_hadoop_reads_it(&self, text: &str) -> Option<Resources> {
        let mut size = Resources::ZERO;
        for pair in text.trim().trim_end_matches(',').split(',') {
            let (name, amount) = pair.trim().split_once('=')?;
            let digits = amount.trim_end_matches(['m', 'M', 'g', 'G']);
            let as_written = digits.trim_end().parse::<i64>().ok().filter(|&number| number >= 0)?;
            size[self.resource_types.index_of(name).ok()?] = match (name, &amount[digits.len()..]) {
                ("memory", "") => as_written >> 20,
                ("memory" | MEMORY, "g" | "G") => as_written.checked_mul(1024)?,
                (_, unit) if unit.len() > 1 => return None,
                _ => as_written,
            };
        }
        Some(size)
    }
}
