//! Typed access to keys. A bad value is noted and treated as unset, so that one pass finds every fault.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::variables::{Expander, Unexpandable, first_variable};
use crate::{Diagnostic, Origin, Properties};

/// One key, with its variables expanded.
#[derive(Debug)]
pub(crate) struct Setting {
    pub key: Arc<str>,
    text: Result<Arc<str>, Unexpandable>,
    origin: Origin,
    was_read: AtomicBool,
}

impl Setting {
    /// The keys that may concern a scheduler, sorted.
    pub fn gather(properties: &Properties) -> Arc<[Self]> {
        let mut expander = Expander::new(properties);
        let entries = properties.starting_with("heddle.").chain(properties.starting_with("yarn."));
        entries
            .map(|(key, value, origin)| Self {
                key: key.clone(),
                text: expander.expand(value),
                origin: origin.clone(),
                was_read: false.into(),
            })
            .collect()
    }
}

/// The faults and warnings of one reading.
#[derive(Default)]
pub(crate) struct Report {
    pub emulate_hadoop: Cell<bool>,
    excuse: Cell<Option<&'static str>>,
    complaints: Cell<usize>,
    faults: RefCell<Vec<Diagnostic>>,
    warnings: RefCell<Vec<Diagnostic>>,
}

impl Report {
    pub fn fault(&self, mut fault: Diagnostic) {
        self.complaints.update(|count| count + 1);
        let Some(excuse) = self.excuse.get() else { return self.faults.borrow_mut().push(fault) };
        fault.cause = format!("{} ({excuse})", fault.cause);
        self.warnings.borrow_mut().push(fault);
    }

    /// Reads keys that Hadoop does not check when it starts. Their faults become warnings that end in `excuse`.
    pub fn excusing<T>(&self, excuse: &'static str, read: impl FnOnce() -> T) -> T {
        let outer = self.excuse.replace(Some(excuse));
        let result = read();
        self.excuse.set(outer);
        result
    }

    /// Also says whether `read` found no fault, so that checks on its result need not report the same one again.
    pub fn watching<T>(&self, read: impl FnOnce() -> T) -> (T, bool) {
        let before = self.complaints.get();
        (read(), self.complaints.get() == before)
    }

    /// Faults and warnings, each once, by file and line.
    pub fn finish(self) -> (Vec<Diagnostic>, Vec<Diagnostic>) {
        let tidy = |mut all: Vec<Diagnostic>| {
            let mut seen = HashSet::new();
            all.retain(|one| seen.insert(one.clone()));
            all.sort_by_key(|one| one.origin.as_ref().map(|origin| (origin.source.clone(), origin.line)));
            all
        };
        (tidy(self.faults.into_inner()), tidy(self.warnings.into_inner()))
    }
}

/// The keys under one prefix, or under several, of which the first to have a key wins.
#[derive(Clone)]
pub(crate) struct Keys<'a> {
    pub report: &'a Report,
    layers: Vec<Layer<'a>>,
}

/// Sorted settings, and the length of the prefix that they share.
type Layer<'a> = (&'a [Setting], usize);

fn narrow<'a>((settings, skip): Layer<'a>, prefix: &str) -> Option<Layer<'a>> {
    let from = &settings[settings.partition_point(|setting| &setting.key[skip..] < prefix)..];
    let length = from.partition_point(|setting| setting.key[skip..].starts_with(prefix));
    (length > 0).then(|| (&from[..length], skip + prefix.len()))
}

impl<'a> Keys<'a> {
    pub fn new(settings: &'a [Setting], report: &'a Report) -> Self {
        Self { report, layers: vec![(settings, 0)] }
    }

    pub fn under(&self, prefix: &str) -> Self {
        Self { report: self.report, layers: self.layers.iter().filter_map(|&layer| narrow(layer, prefix)).collect() }
    }

    /// The keys under `name` and a dot.
    pub fn of(&self, name: &str) -> Self {
        let layers = self.layers.iter().filter_map(|&layer| narrow(narrow(layer, name)?, "."));
        Self { report: self.report, layers: layers.collect() }
    }

    pub fn or(mut self, fallback: Self) -> Self {
        self.layers.extend(fallback.layers);
        self
    }

    /// Every key's name and value, none of which counts as read.
    pub fn all(&self) -> impl Iterator<Item = (&'a str, Value<'a>)> {
        self.layers.iter().flat_map(move |&(settings, skip)| {
            settings.iter().map(move |setting| (&setting.key[skip..], Value { setting, report: self.report }))
        })
    }

    /// Like [`get`](Self::get), but the key does not count as read.
    pub fn peek(&self, name: &str) -> Option<Value<'a>> {
        self.layers.iter().find_map(|&(settings, skip)| {
            let index = settings.binary_search_by(|setting| setting.key[skip..].cmp(name)).ok()?;
            Some(Value { setting: &settings[index], report: self.report })
        })
    }

    pub fn get(&self, name: &str) -> Option<Value<'a>> {
        self.peek(name)?.read()
    }

    pub fn integer<T: TryFrom<i64>>(&self, name: &str) -> Option<T> {
        self.get(name)?.integer()
    }

    pub fn decimal<T: FromStr>(&self, name: &str) -> Option<T> {
        self.get(name)?.decimal()
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.get(name)?.flag()
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.flag(name).unwrap_or(false)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Value<'a> {
    setting: &'a Setting,
    report: &'a Report,
}

impl<'a> Value<'a> {
    /// Notes that the key has an effect.
    pub fn read(self) -> Option<Self> {
        let is_first = !self.setting.was_read.swap(true, Relaxed);
        let text = self.setting.text.as_ref().map_err(|cause| self.fault(cause)).ok()?;
        if is_first && let Some(place) = first_variable(text) {
            self.warn(format!("{} has no value, and is left as it is", &text[place]));
        }
        Some(self)
    }

    pub fn was_read(self) -> bool {
        self.setting.was_read.load(Relaxed)
    }

    pub fn text(self) -> &'a str {
        self.setting.text.as_deref().unwrap_or_default()
    }

    pub fn trimmed(self) -> &'a str {
        self.text().trim_ascii()
    }

    /// The text of one of the few keys that Hadoop does not trim.
    pub fn bare(self) -> Option<&'a str> {
        if self.text() == self.trimmed() { Some(self.text()) } else { self.expected("a value with no space around it") }
    }

    /// The items of a list separated by commas or line breaks.
    pub fn items(self) -> impl Iterator<Item = &'a str> {
        split(self.text(), &[',', '\n'])
    }

    pub fn integer<T: TryFrom<i64>>(self) -> Option<T> {
        let text = self.trimmed();
        let number = match text.split_once(['x', 'X']) {
            Some((sign @ ("0" | "-0"), digits)) => i64::from_str_radix(&format!("{sign}{digits}"), 16),
            _ => text.parse(),
        };
        let Ok(number) = number else { return self.expected("a whole number") };
        T::try_from(number).ok().or_else(|| self.expected("within this key's range"))
    }

    pub fn decimal<T: FromStr>(self) -> Option<T> {
        decimal(self.text()).or_else(|| self.expected("a number"))
    }

    pub fn flag(self) -> Option<bool> {
        let flag = self.trimmed().to_ascii_lowercase().parse().ok();
        if flag.is_none() && !self.trimmed().is_empty() {
            self.misread(format!("Hadoop ignores {:?}: write true or false", self.text()));
        }
        flag
    }

    pub fn origin(self) -> Origin {
        self.setting.origin.clone()
    }

    pub fn says(self, cause: impl ToString) -> Diagnostic {
        self.setting.origin.says(cause).about(&self.setting.key)
    }

    /// Something for which Hadoop refuses the config.
    pub fn fault(self, cause: impl ToString) {
        self.report.fault(self.says(cause));
    }

    pub fn expected<T>(self, what: &str) -> Option<T> {
        self.fault(format!("{:?} is not {what}", self.text()));
        None
    }

    /// Something that Hadoop silently misreads or drops: a fault, unless Hadoop is emulated.
    pub fn misread(self, cause: impl ToString) {
        if self.report.emulate_hadoop.get() {
            return self.warn(cause);
        }
        self.report.complaints.update(|count| count + 1);
        self.report.faults.borrow_mut().push(self.says(cause));
    }

    pub fn warn(self, cause: impl ToString) {
        self.report.warnings.borrow_mut().push(self.says(cause));
    }
}

/// The trimmed parts of `text` that are not empty.
pub(crate) fn split<'a>(text: &'a str, separators: &'static [char]) -> impl Iterator<Item = &'a str> {
    text.split(separators).map(str::trim_ascii).filter(|part| !part.is_empty())
}

/// A finite number as Java reads it, which allows a final `f` or `d`.
pub(crate) fn decimal<T: FromStr>(text: &str) -> Option<T> {
    let text = text.trim_ascii();
    let digits = text.strip_suffix(['f', 'F', 'd', 'D']).unwrap_or(text);
    digits.parse::<f32>().ok().filter(|number| number.is_finite()).and_then(|_| digits.parse().ok())
}

/// A limit on a count. A negative one lets nothing through.
pub(crate) fn count(limit: i32) -> u32 {
    limit.try_into().unwrap_or(0)
}
