//! What a SYNTH file says, with its older, flat dialect turned into the newer one.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use super::sample::{Sample, Weighted};
use crate::traces::sls::{MAP_PRIORITY, REDUCE_PRIORITY};

#[derive(Deserialize)]
pub struct Spec {
    pub num_jobs: u64,
    #[serde(default)]
    pub num_nodes: u64,
    #[serde(default)]
    pub nodes_per_rack: u64,
    #[serde(default)]
    pub rand_seed: i64,
    pub workloads: Vec<Mix>,
}

/// What SYNTH calls a workload.
#[derive(Deserialize)]
#[serde(try_from = "WrittenMix")]
pub struct Mix {
    pub weight: f64,
    pub queue: Option<String>,
    pub classes: Weighted<Class>,
    /// The seconds at which periods start. Each lasts until the next.
    pub periods: Weighted<u32>,
}

#[derive(Deserialize)]
struct WrittenMix {
    workload_weight: f64,
    queue_name: Option<String>,
    job_classes: Vec<Class>,
    time_distribution: Vec<Period>,
}

#[derive(Deserialize)]
struct Period {
    time: u32,
    #[serde(default)]
    weight: f64,
}

#[derive(Deserialize)]
pub struct Class {
    pub class_name: Option<String>,
    pub user_name: Option<String>,
    class_weight: f64,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    #[serde(default)]
    pub duration: Sample,
    #[serde(default)]
    pub deadline_factor: Sample,
    /// The chance that a job has a deadline.
    #[serde(default)]
    pub reservation: Sample,
    #[serde(default)]
    pub tasks: Vec<Tasks>,
    #[serde(flatten)]
    flat: HashMap<String, Value>,
}

#[derive(Deserialize)]
pub struct Tasks {
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub count: Sample,
    pub time: Sample,
    #[serde(default)]
    pub max_memory: Sample,
    #[serde(default)]
    pub max_vcores: Sample,
    #[serde(default)]
    pub priority: i32,
}

impl TryFrom<WrittenMix> for Mix {
    type Error = String;

    fn try_from(mut written: WrittenMix) -> Result<Self, String> {
        written.job_classes.iter_mut().filter(|class| class.tasks.is_empty()).try_for_each(Class::unflatten)?;
        let weights: Vec<_> = written.job_classes.iter().map(|class| class.class_weight).collect();
        let periods = written.time_distribution.iter().map(|period| (period.time, period.weight));
        Ok(Self {
            weight: written.workload_weight,
            queue: written.queue_name,
            classes: Weighted::new("class_weight", written.job_classes.into_iter().zip(weights))?,
            periods: Weighted::new("time_distribution's weight", periods)?,
        })
    }
}

impl Class {
    fn unflatten(&mut self) -> Result<(), String> {
        let number = |key: &str| match self.flat.get(key) {
            Some(value) => value.as_f64().ok_or_else(|| format!("{key} is {value}, which is not a number")),
            None => Ok(0.0),
        };
        let sample =
            |stem: &str| Sample::log_normal(number(&format!("{stem}_avg"))?, number(&format!("{stem}_stddev"))?);
        for (kind, initial, priority) in [("map", 'm', MAP_PRIORITY), ("reduce", 'r', REDUCE_PRIORITY)] {
            self.tasks.push(Tasks {
                kind: Some(kind.into()),
                count: sample(&format!("{initial}tasks"))?,
                time: sample(&format!("{initial}time"))?,
                max_memory: sample(&format!("{kind}_max_memory"))?,
                max_vcores: sample(&format!("{kind}_max_vcores"))?,
                priority,
            });
        }
        self.duration = sample("dur")?;
        self.deadline_factor = sample("deadline_factor")?;
        self.reservation = Sample::Constant(number("chance_of_reservation")?);
        Ok(())
    }
}
