use std::fmt::{self, Write};
use std::sync::Arc;

/// Where a value was written.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    /// A file's path, or a name such as `--set`.
    pub source: Arc<str>,
    pub line: Option<u32>,
}

impl Origin {
    pub(crate) fn whole(source: &str) -> Self {
        Self { source: source.into(), line: None }
    }

    pub(crate) fn at(&self, line: usize) -> Self {
        Self { source: self.source.clone(), line: u32::try_from(line).ok() }
    }

    pub(crate) fn says(&self, cause: impl ToString) -> Diagnostic {
        Diagnostic { origin: Some(self.clone()), key: None, cause: cause.to_string() }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", Escaped(&self.source))?;
        self.line.map_or(Ok(()), |line| write!(out, ":{line}"))
    }
}

/// One fault or warning. It prints on one line, as `file:line: key: cause`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub struct Diagnostic {
    pub origin: Option<Origin>,
    pub key: Option<String>,
    pub cause: String,
}

impl Diagnostic {
    pub(crate) fn about(self, key: &str) -> Self {
        Self { key: Some(key.into()), ..self }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(origin) = &self.origin {
            write!(out, "{origin}: ")?;
        }
        if let Some(key) = &self.key {
            write!(out, "{}: ", Escaped(key))?;
        }
        write!(out, "{}", Escaped(&self.cause))
    }
}

/// All of a config's faults at once, one to a line.
#[derive(Clone, Debug, thiserror::Error)]
pub struct Refusal(pub Vec<Diagnostic>);

impl From<Diagnostic> for Refusal {
    fn from(fault: Diagnostic) -> Self {
        Self(vec![fault])
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))
    }
}

/// Text from a user, cut to a readable length, that cannot steer a terminal.
pub(crate) struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut letters = self.0.chars();
        for letter in letters.by_ref().take(1000) {
            let reorders_text = matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
            if letter.is_control() || reorders_text {
                write!(out, "{}", letter.escape_default())?;
            } else {
                out.write_char(letter)?;
            }
        }
        letters.next().map_or(Ok(()), |_| out.write_str("..."))
    }
}
