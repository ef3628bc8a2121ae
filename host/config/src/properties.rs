use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::Path;
use std::sync::Arc;

use crate::variables::Expander;
use crate::{Diagnostic, Origin, Refusal, files};

/// What a ResourceManager reads from its conf folder, in its order.
const FOLDER: [&str; 4] = ["core-site.xml", "yarn-site.xml", "resource-types.xml", "capacity-scheduler.xml"];

/// Keys and values in layers, each value with the place it came from.
#[derive(Clone, Debug, Default)]
pub struct Properties {
    entries: BTreeMap<Arc<str>, Entry>,
    pub(crate) is_confined: bool,
    pub(crate) warnings: Vec<Diagnostic>,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    /// A property without a value sets nothing, but can still be final.
    pub value: Option<Arc<str>>,
    pub origin: Origin,
    pub is_final: bool,
}

impl Properties {
    /// For a stranger's config: it can include no file, name no file of rules and see no environment variable.
    pub fn confined() -> Self {
        Self { is_confined: true, ..Self::default() }
    }

    /// Adds a file, or a whole conf folder, on top of what is there.
    pub fn load(&mut self, path: &Path) -> Result<(), Refusal> {
        let whole = Origin::whole(&path.to_string_lossy());
        if !path.is_dir() {
            return self.load_bytes(path, &files::read(path).map_err(|cause| whole.says(cause))?);
        }
        let present: Vec<_> = FOLDER.iter().map(|name| path.join(name)).filter(|file| file.is_file()).collect();
        if present.is_empty() {
            return Err(whole.says(format!("this folder holds none of {}", FOLDER.join(", "))).into());
        }
        let faults: Vec<_> = present.iter().filter_map(|file| self.load(file).err()).flat_map(|all| all.0).collect();
        if faults.is_empty() { Ok(()) } else { Err(Refusal(faults)) }
    }

    /// Adds a file's contents. `name` is shown in messages, and includes are found beside it.
    pub fn load_bytes(&mut self, name: &Path, bytes: &[u8]) -> Result<(), Refusal> {
        for (key, entry) in files::parse(name, bytes, self.is_confined)? {
            match self.entries.get_mut(&key) {
                Some(old) if old.is_final => {
                    if entry.value.is_some() && entry.value != old.value {
                        let cause = format!("has no effect: it is final at {}", old.origin);
                        self.warnings.push(entry.origin.says(cause).about(&key));
                    }
                }
                Some(old) if entry.value.is_none() => old.is_final = entry.is_final,
                _ => drop(self.entries.insert(key, entry)),
            }
        }
        Ok(())
    }

    /// Overrides even a `final` value. `origin` is shown in messages: `--set`, or a workload's path.
    pub fn set(&mut self, key: &str, value: &str, origin: &str) {
        let entry = Entry { value: Some(value.into()), origin: Origin::whole(origin), is_final: false };
        self.entries.insert(key.trim().into(), entry);
    }

    /// Every key that starts with `prefix`, without it, and its expanded value. Used for `POLICY.SETTING`.
    /// A value that cannot be expanded is given as written.
    pub fn with_prefix(&self, prefix: &str) -> Vec<(String, String)> {
        let mut expander = Expander::new(self);
        let pair = |(key, value, _): (&Arc<str>, &Arc<str>, _)| {
            (key[prefix.len()..].to_owned(), expander.expand(value).as_ref().unwrap_or(value).to_string())
        };
        self.starting_with(prefix).map(pair).collect()
    }

    /// The keys from `origin` that are neither Hadoop's nor `heddle.*`: each is a policy's setting or a typo.
    pub fn unclaimed(&self, origin: &str) -> Vec<String> {
        let is_claimed = |key: &str| ["yarn.", "hadoop.", "heddle."].iter().any(|prefix| key.starts_with(prefix));
        let from_origin = self.starting_with("").filter(|(.., from)| &*from.source == origin);
        from_origin.filter(|(key, ..)| !is_claimed(key)).map(|(key, ..)| key.to_string()).collect()
    }

    pub(crate) fn written(&self, key: &str) -> Option<&str> {
        self.entries.get(key)?.value.as_deref()
    }

    /// In order of key.
    pub(crate) fn starting_with(&self, prefix: &str) -> impl Iterator<Item = (&Arc<str>, &Arc<str>, &Origin)> {
        self.entries
            .range::<str, _>((Bound::Included(prefix), Bound::Unbounded))
            .take_while(move |(key, _)| key.starts_with(prefix))
            .filter_map(|(key, entry)| Some((key, entry.value.as_ref()?, &entry.origin)))
    }
}
