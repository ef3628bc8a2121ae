use heddle_lab::{Event, Observer, Scene, files};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::tenant::sealed;
use crate::text;

/// It is drawn only on a terminal. A job's is followed by its host.
pub fn bar(length: u64, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("our templates are valid");
    let bar = ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear);
    if files::is_sealed() {
        sealed::follow(&bar);
    }
    bar
}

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
        let bar = bar(apps as u64, "{bar:30} {pos}/{len} apps ended, {msg} simulated");
        (!bar.is_hidden() || files::is_sealed()).then_some(Self { bar, ended: 0, steps: 0 })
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
