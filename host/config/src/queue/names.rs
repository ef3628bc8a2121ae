use std::collections::HashMap;

/// Queues by full path and by short name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    paths: HashMap<String, usize>,
    /// Root is not among these, so no other queue can take its name.
    short: HashMap<String, Vec<usize>>,
}

impl Names {
    pub fn add(&mut self, path: &str, queue: usize) {
        self.remove(path);
        self.paths.insert(path.into(), queue);
        if let Some((_, name)) = path.rsplit_once('.').filter(|&(_, name)| name != "root") {
            self.short.entry(name.into()).or_default().push(queue);
        }
    }

    pub fn remove(&mut self, path: &str) {
        let Some((queue, (_, name))) = self.paths.remove(path).zip(path.rsplit_once('.')) else { return };
        if let Some(namesakes) = self.short.get_mut(name) {
            namesakes.retain(|&other| other != queue);
        }
    }

    pub fn count(&self) -> usize {
        self.paths.len()
    }

    pub fn by_path(&self, path: &str) -> Option<usize> {
        self.paths.get(path).copied()
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_path(name).or_else(|| match self.short.get(name)?.as_slice() {
            &[only] => Some(only),
            _ => None,
        })
    }

    pub fn is_ambiguous(&self, name: &str) -> bool {
        self.short.get(name).is_some_and(|namesakes| namesakes.len() > 1)
    }
}
