//! Settings for the whole cluster: resource types, container sizes, allocation and labels.

use heddle_resource::{Calculator, MAX_AMOUNT, MEMORY, Quantity, ResourceTypes, Resources, Unit, VCORES};

use crate::reader::{Keys, Value};

#[derive(Clone, Copy, Debug)]
pub struct Allocation {
    pub continue_looking: bool,
    /// Already 1 when multiple assignments are off; `None` is unlimited.
    pub containers_per_heartbeat: Option<u32>,
    pub off_switch_per_heartbeat: u32,
    pub node_locality_delay: i32,
    /// `None` for -1.
    pub rack_locality_additional_delay: Option<u32>,
    pub rack_locality_full_reset: bool,
}

impl Allocation {
    pub(crate) fn read(scheduler: &Keys) -> Self {
        let heartbeat = scheduler.of("per-node-heartbeat");
        let most: i32 = heartbeat.integer("maximum-container-assignments").unwrap_or(100);
        let most = if heartbeat.flag("multiple-assignments-enabled").unwrap_or(true) { most } else { 1 };
        let off_switch: i32 = heartbeat.integer("maximum-offswitch-assignments").unwrap_or(1);
        let rack_delay: i32 = scheduler.integer("rack-locality-additional-delay").unwrap_or(-1);
        Self {
            continue_looking: scheduler.flag("reservations-continue-look-all-nodes").unwrap_or(true),
            containers_per_heartbeat: (most != -1).then_some(most.max(1).unsigned_abs()),
            off_switch_per_heartbeat: off_switch.max(1).unsigned_abs(),
            node_locality_delay: scheduler.integer("node-locality-delay").unwrap_or(40),
            rack_locality_additional_delay: rack_delay.try_into().ok(),
            rack_locality_full_reset: scheduler.flag("rack-locality-full-reset").unwrap_or(true),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Labels {
    pub enabled: bool,
    pub masters_may_borrow: bool,
    /// `yarn.resourcemanager.node-labels.am.default-node-label-expression`
    pub master_default: Option<String>,
    /// `yarn.node-labels.exclusive-enforced-partitions`
    pub enforced: Vec<String>,
}

impl Labels {
    pub(crate) fn read(all: &Keys) -> Self {
        let masters = all.of("yarn.resourcemanager.node-labels.am");
        let master_default = masters.get("default-node-label-expression").map(Value::trimmed);
        let enforced = all.get("yarn.node-labels.exclusive-enforced-partitions");
        Self {
            enabled: all.is_on("yarn.node-labels.enabled"),
            masters_may_borrow: masters.is_on("allow-non-exclusive-allocation"),
            master_default: master_default.filter(|label| !label.is_empty()).map(Into::into),
            enforced: enforced.into_iter().flat_map(Value::items).map(Into::into).collect(),
        }
    }
}

pub(crate) fn resource_types(all: &Keys) -> ResourceTypes {
    let mut types = ResourceTypes::default();
    let Some(list) = all.get("yarn.resource-types") else { return types };
    for name in list.items() {
        let keys = all.of("yarn.resource-types").of(name);
        let unit = keys.get("units").and_then(|value| match Unit::named(value.text()) {
            Some(unit) if unit == Unit::ONE || !["yarn.io/gpu", "yarn.io/fpga"].contains(&name) => Some(unit),
            Some(_) => value.expected("empty, as the unit of a count must be"),
            None => value.expected("a unit: use one of p n u m k M G T P Ki Mi Gi Ti Pi"),
        });
        keys.get("type").filter(|kind| kind.text() != "COUNTABLE").and_then(|kind| kind.expected::<()>("COUNTABLE"));
        if let Err(cause) = types.declare(name, unit.unwrap_or(Unit::ONE)) {
            list.fault(cause);
        }
    }
    types
}

pub(crate) fn calculator(all: &Keys, types: &ResourceTypes) -> Calculator {
    const PACKAGE: &str = "org.apache.hadoop.yarn.util.resource.";
    let chosen = all.get("yarn.scheduler.capacity.resource-calculator");
    let class = chosen.map_or(Some("DefaultResourceCalculator"), |value| value.trimmed().strip_prefix(PACKAGE));
    if class == Some("DefaultResourceCalculator") {
        if let Some(list) = all.peek("yarn.resource-types").filter(|_| types.count() > 2) {
            let cure = format!("set yarn.scheduler.capacity.resource-calculator={PACKAGE}DominantResourceCalculator");
            list.fault(format!("the default calculator counts only memory: {cure}"));
        }
        return Calculator::MEMORY;
    }
    if let Some(value) = chosen.filter(|_| class != Some("DominantResourceCalculator")) {
        value.expected::<()>(&format!("{PACKAGE}DefaultResourceCalculator or {PACKAGE}DominantResourceCalculator"));
    }
    Calculator::dominant(types.count())
}

/// The smallest and the largest container.
pub(crate) fn container_sizes(all: &Keys, types: &ResourceTypes) -> (Resources, Resources) {
    let (mut smallest, mut largest) = (Resources::ZERO, Resources::ZERO);
    for (index, name) in types.names().enumerate() {
        let amount = |value: Option<Value>| amount(value?, types, index, all.report.emulate_hadoop.get());
        let (mut least, mut most) = (0, MAX_AMOUNT);
        if let Some((suffix, defaults)) = [(MEMORY, "mb", (1024, 8192)), (VCORES, "vcores", (1, 4))]
            .into_iter()
            .find_map(|(mandatory, suffix, defaults)| (mandatory == name).then_some((suffix, defaults)))
        {
            let [low, high] =
                ["minimum", "maximum"].map(|end| all.get(&format!("yarn.scheduler.{end}-allocation-{suffix}")));
            (least, most) = (amount(low).unwrap_or(defaults.0), amount(high).unwrap_or(defaults.1));
            check_sizes(low.or(high), 1, least, most);
        }
        let own = all.of("yarn.resource-types").of(name);
        let [low, high] = ["minimum-allocation", "maximum-allocation"].map(|key| own.get(key));
        smallest[index] = amount(low).filter(|&amount| amount != -1).unwrap_or(least);
        largest[index] = amount(high).filter(|&amount| amount != -1).unwrap_or(most);
        check_sizes(low.or(high), i64::from(index < 2), smallest[index], largest[index]);
    }
    (smallest, largest)
}

fn check_sizes(blamed: Option<Value>, floor: i64, least: i64, most: i64) {
    if let Some(value) = blamed.filter(|_| !(floor..=most).contains(&least)) {
        value.fault(format!("the minimum allocation, {least}, must be from {floor} to the maximum, {most}"));
    }
}

/// An amount of one type. Hadoop takes only a plain number here.
pub(crate) fn amount(value: Value, types: &ResourceTypes, index: usize, emulate_hadoop: bool) -> Option<i64> {
    match value.text().parse::<Quantity>() {
        Ok(quantity) if quantity.unit() != Unit::ONE && !emulate_hadoop => {
            let amount = types.amount(index, quantity).map_err(|cause| value.fault(cause)).ok()?;
            value.warn(format!("Hadoop would refuse the unit: write {amount} for it"));
            Some(amount)
        }
        _ if index < 2 => value.integer::<i32>().map(i64::from),
        _ => value.integer::<i64>().map(|amount| amount.min(MAX_AMOUNT)),
    }
}
