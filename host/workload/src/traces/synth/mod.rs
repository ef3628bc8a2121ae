//! SYNTH files of Hadoop's Scheduler Load Simulator: distributions to draw jobs from.

mod sample;
mod spec;

use rand::{RngExt, SeedableRng};

use self::sample::{Dice, Weighted};
use self::spec::{Mix, Spec, Tasks};
use super::collector::{Collector, merged};
use super::sls::{REDUCES_WAIT, cluster, is};
use crate::input::Input;
use crate::recognise::Format;
use crate::size::Size;
use crate::{App, Fault, TaskGroup, Trace};

pub(crate) const FORMAT: Format = Format { name: "Hadoop SLS SYNTH", read };

struct Generator {
    dice: Dice,
    jobs: Collector,
}

fn read(input: Input) -> Result<Trace, Fault> {
    let spec: Spec = serde_json::from_reader(input)?;
    let mixes =
        Weighted::new("workload_weight", spec.workloads.iter().map(|mix| (mix, mix.weight))).map_err(Fault::new)?;
    let mut generator =
        Generator { dice: Dice::seed_from_u64(spec.rand_seed.cast_unsigned()), jobs: Collector::default() };
    generator.jobs.generate(spec.num_jobs)?;
    for number in 0..spec.num_jobs {
        let mix = mixes.draw(&mut generator.dice);
        let app = generator.job(mix, number)?;
        generator.jobs.add(Ok(app))?;
    }
    let mut jobs = generator.jobs;
    jobs.note("The file's seed always gives the same jobs, though not the ones that SLS draws.");
    jobs.note("Task times are read as seconds, as SYNTH describes them; SLS itself runs them as milliseconds.");
    let racks = spec.num_nodes / spec.nodes_per_rack.max(1);
    jobs.trace.suggested_nodes = cluster::generated(spec.num_nodes, racks, jobs.largest())?;
    jobs.finish()
}

impl Generator {
    fn job(&mut self, mix: &Mix, number: u64) -> Result<App, Fault> {
        let period = mix.periods.position(&mut self.dice);
        let start = mix.periods.items[period];
        let end = mix.periods.items.get(period + 1).filter(|&&end| end > start);
        let submit = u64::from(end.map_or(start, |&end| self.dice.random_range(start..end))) * 1000;

        let class = mix.classes.draw(&mut self.dice);
        let span = class.duration.whole(&mut self.dice).saturating_mul(1000);
        let has_deadline = self.dice.random::<f64>() < class.reservation.draw(&mut self.dice);
        let deadline = (class.deadline_factor.draw(&mut self.dice) * span as f64).ceil() as u64;
        let stream_span = is(class.kind.as_deref(), "stream").then_some(span);
        let mut tasks = Vec::new();
        for like in &class.tasks {
            tasks.extend(self.tasks(like, stream_span)?);
        }
        let app = App {
            submit,
            master: Some(Size::MINIMUM.amounts().into()),
            deadline: Some(deadline).filter(|&deadline| has_deadline && deadline > 0),
            ..App::new(format!("{}_{number:06}", class.class_name.as_deref().unwrap_or("job")), tasks)
        };
        Ok(app.owned_by(class.user_name.as_deref(), mix.queue.as_deref()))
    }

    /// The size is drawn once for a job, and the time for each task. A stream's tasks last as long as their job.
    fn tasks(&mut self, like: &Tasks, stream_span: Option<u64>) -> Result<Vec<TaskGroup>, Fault> {
        let dice = &mut self.dice;
        let count = like.count.whole(dice);
        self.jobs.generate(count.max(1))?;
        let size = Size::new(like.max_memory.whole(dice), like.max_vcores.whole(dice)).each_max(Size::MINIMUM);
        let is_reduce = is(like.kind.as_deref(), "reduce");
        if is_reduce && count > 0 {
            self.jobs.note(REDUCES_WAIT);
        }
        let one =
            TaskGroup { priority: like.priority, stage: is_reduce.into(), ..TaskGroup::new(1, size.amounts(), 0) };
        let mut duration = || stream_span.unwrap_or_else(|| like.time.whole(dice).saturating_mul(1000));
        Ok(merged((0..count).map(|_| TaskGroup { duration: duration(), ..one.clone() })))
    }
}
