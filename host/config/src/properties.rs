use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::Path;
use std::sync::Arc;

use crate::variables::Expander;
use crate::{Diagnostic, Origin, Refusal, SCHEDULER, catalog, files};

/// What a ResourceManager reads from its conf folder, in its order.
pub const CONF_FILES: [&str; 4] = ["core-site.xml", "yarn-site.xml", "resource-types.xml", "capacity-scheduler.xml"];

/// Keys and values in layers, each value with the place it came from.
#[derive(Clone, Debug, Default)]
pub struct Properties {
    entries: BTreeMap<Arc<str>, Entry>,
    /// Keys that are not Hadoop's, and are known to be meant for a policy.
    policy_settings: BTreeSet<Arc<str>>,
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
        let present: Vec<_> = CONF_FILES.iter().map(|name| path.join(name)).filter(|file| file.is_file()).collect();
        if present.is_empty() {
            return Err(whole.says(format!("this folder holds none of {}", CONF_FILES.join(", "))).into());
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
        let key: Arc<str> = key.trim().into();
        self.policy_settings.extend((!is_claimed(&key)).then(|| key.clone()));
        self.entries.insert(key, entry);
    }

    /// Makes the `POLICY.SETTING` keys that files gave this policy part of [`resolved`](Self::resolved).
    pub fn keep_settings_of(&mut self, policy: &str) {
        let keys: Vec<_> = self.starting_with(&format!("{policy}.")).map(|(key, ..)| key.clone()).collect();
        self.policy_settings.extend(keys);
    }

    /// The keys that can matter to Heddle, in a form that needs no file and no environment: [`set`](Self::set) them on
    /// [`confined`](Self::confined) for the same config. Other keys are left out, since they may hold passwords.
    pub fn resolved(&self) -> Vec<(String, String)> {
        let is_kept = |key: &str| catalog::may_matter(key) || self.policy_settings.contains(key);
        let mut kept: BTreeMap<_, _> = self.expanded(self.starting_with("").filter(|(key, ..)| is_kept(key))).collect();
        let [format, inline, file] =
            ["format", "json", "json-file"].map(|name| format!("{SCHEDULER}mapping-rule-{name}"));
        let reads_file = !self.is_confined
            && kept.get(&format).is_some_and(|format| format == "json")
            && kept.get(&inline).is_none_or(String::is_empty);
        let path = kept.get(&file).filter(|_| reads_file);
        // A file that cannot be read stays named, so that the config is refused for it.
        if let Some(bytes) = path.and_then(|path| files::read(Path::new(path.trim_ascii())).ok()) {
            kept.remove(&file);
            kept.insert(inline, files::decode(&bytes).into_owned());
        }
        kept.into_iter().collect()
    }

    /// Every key that starts with `prefix`, without it, and its expanded value. Used for `POLICY.SETTING`.
    /// A value that cannot be expanded is given as written.
    pub fn with_prefix(&self, prefix: &str) -> Vec<(String, String)> {
        self.expanded(self.starting_with(prefix)).map(|(key, value)| (key[prefix.len()..].into(), value)).collect()
    }

    fn expanded<'a>(
        &'a self,
        entries: impl Iterator<Item = (&'a Arc<str>, &'a Arc<str>, &'a Origin)>,
    ) -> impl Iterator<Item = (String, String)> {
        let mut expander = Expander::new(self);
        entries
            .map(move |(key, value, _)| (key.to_string(), expander.expand(value).as_ref().unwrap_or(value).to_string()))
    }

    /// The keys from `origin` that are neither Hadoop's nor `heddle.*`: each is a policy's setting or a typo.
    pub fn unclaimed(&self, origin: &str) -> Vec<String> {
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

fn is_claimed(key: &str) -> bool {
    ["yarn.", "hadoop.", "heddle."].iter().any(|prefix| key.starts_with(prefix))
}
