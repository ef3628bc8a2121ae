use std::collections::HashSet;
use std::hash::Hash;
use std::sync::Arc;

use heddle_resource::Amounts;

use crate::limits::MAX_APPS;
use crate::{App, Fault};

/// Apps as they are read. Equal queues, users and sizes share one allocation.
#[derive(Default)]
pub(crate) struct AppList {
    pub apps: Vec<App>,
    pub sizes: HashSet<Arc<Amounts>>,
    names: HashSet<Arc<str>>,
}

impl AppList {
    pub fn push(&mut self, mut app: App) -> Result<(), Fault> {
        if self.apps.len() == MAX_APPS {
            return Err(Fault::new(format_args!("more than {MAX_APPS} apps, which is the limit")));
        }
        share(&mut self.names, &mut app.queue);
        share(&mut self.names, &mut app.user);
        for size in app.tasks.iter_mut().map(|group| &mut group.resources).chain(&mut app.master) {
            share(&mut self.sizes, size);
        }
        app.tasks.shrink_to_fit();
        self.apps.push(app);
        Ok(())
    }
}

fn share<T: Eq + Hash + ?Sized>(known: &mut HashSet<Arc<T>>, value: &mut Arc<T>) {
    match known.get(value) {
        Some(equal) => *value = equal.clone(),
        None => _ = known.insert(value.clone()),
    }
}
