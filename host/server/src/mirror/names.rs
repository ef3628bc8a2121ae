use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// YARN's ids beside ours. They are kept for as long as the ledger remembers what they name, so that nothing is
/// recorded twice.
#[derive(Clone, Debug, PartialEq)]
pub struct Names<K> {
    names: BTreeMap<K, Arc<str>>,
    keys: HashMap<Arc<str>, K>,
}

impl<K> Default for Names<K> {
    fn default() -> Self {
        Self { names: BTreeMap::new(), keys: HashMap::new() }
    }
}

impl<K: Copy + Ord> Names<K> {
    pub fn key(&self, name: &str) -> Option<K> {
        self.keys.get(name).copied()
    }

    pub fn name(&self, key: K) -> Option<&Arc<str>> {
        self.names.get(&key)
    }

    pub fn add(&mut self, key: K, name: &Arc<str>) {
        self.names.insert(key, name.clone());
        self.keys.insert(name.clone(), key);
    }

    /// Waits until it holds twice the `needed` number, so that the cost is constant for each name.
    pub fn prune(&mut self, needed: usize, is_needed: impl Fn(K) -> bool) {
        if self.names.len() > 2 * needed {
            self.names.retain(|key, _| is_needed(*key));
            self.keys.retain(|_, key| is_needed(*key));
        }
    }
}

impl<K: Serialize> Serialize for Names<K> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.names.serialize(out)
    }
}

impl<'de, K: Copy + Ord + Deserialize<'de>> Deserialize<'de> for Names<K> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let names = BTreeMap::<K, Arc<str>>::deserialize(input)?;
        Ok(Self { keys: names.iter().map(|(key, name)| (name.clone(), *key)).collect(), names })
    }
}
