//! A textbook binary heap. Which of two equally needy queues is served first decides who gets the last whole GPU, and
//! the standard library's heap brings out equal keys in another order than Hadoop's does.

pub(super) struct Heap<K>(Vec<(K, usize)>);

impl<K> Default for Heap<K> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: Ord + Copy> Heap<K> {
    pub fn push(&mut self, key: K, item: usize) {
        let mut at = self.0.len();
        self.0.push((key, item));
        while at > 0 && key < self.0[(at - 1) / 2].0 {
            self.0.swap(at, (at - 1) / 2);
            at = (at - 1) / 2;
        }
    }

    /// Takes the top item if its key is `key`.
    pub fn pop_at(&mut self, key: K) -> Option<usize> {
        self.lowest().filter(|lowest| *lowest == key)?;
        let (mut at, (_, top)) = (0, self.0.swap_remove(0));
        loop {
            let children = 2 * at + 1..self.0.len().min(2 * at + 3);
            let Some(lower) =
                children.min_by_key(|&child| self.0[child].0).filter(|&child| self.0[child].0 < self.0[at].0)
            else {
                return Some(top);
            };
            self.0.swap(at, lower);
            at = lower;
        }
    }

    pub fn lowest(&self) -> Option<K> {
        self.0.first().map(|(key, _)| *key)
    }

    /// In no order.
    pub fn entries(&self) -> &[(K, usize)] {
        &self.0
    }
}
