use heddle_lab::{Event, Observer, Scene};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::text;

/// A bar of the apps that have ended, shown only on a terminal. Clones add to the same bar.
#[derive(Clone)]
pub struct Progress {
    bar: ProgressBar,
    ended: u64,
    steps: u32,
}

impl Progress {
    /// Drawing on every event would cost more than the scheduling.
    const STEPS_PER_UPDATE: u32 = 4096;

    pub fn new(apps: usize) -> Option<Self> {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} apps ended, {msg} simulated").ok()?;
        let bar = ProgressBar::new(apps as u64).with_style(style).with_finish(ProgressFinish::AndClear);
        (!bar.is_hidden()).then_some(Self { bar, ended: 0, steps: 0 })
    }
}

impl Observer for Progress {
    fn event(&mut self, event: &Event, scene: &Scene) {
        self.ended += u64::from(matches!(
            event,
            Event::Finish { .. } | Event::Fail { .. } | Event::Reject { .. } | Event::Expire { .. }
        ));
        self.tick(scene);
    }

    fn tick(&mut self, scene: &Scene) {
        self.steps = (self.steps + 1) % Self::STEPS_PER_UPDATE;
        if self.steps == 0 {
            self.bar.inc(std::mem::take(&mut self.ended));
            self.bar.set_message(text::duration(scene.now as f64 / 1000.0));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.inc(self.ended);
    }
}
