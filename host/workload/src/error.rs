use std::fmt::{self, Write};
use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{}: {fault}", path.display())]
    Invalid { path: PathBuf, fault: Fault },
    /// A transformation that makes no sense for its workload.
    #[error("{0}")]
    Transform(Fault),
}

/// What is wrong in a workload, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Fault {
    /// Such as `line 3, column 9` or `apps[2]`.
    pub place: Option<String>,
    pub cause: String,
}

impl Fault {
    pub(crate) fn new(cause: impl ToString) -> Self {
        Self { place: None, cause: cause.to_string() }
    }

    pub(crate) fn at(place: impl ToString, cause: impl ToString) -> Self {
        Self { place: Some(place.to_string()), cause: cause.to_string() }
    }

    pub(crate) fn on_line(line: u64, cause: impl ToString) -> Self {
        Self::at(format_args!("line {line}"), cause)
    }

    /// Rewords a parser's message, which ends in its own spelling of the place.
    fn parsing(message: &str, line: u64, column: u64) -> Self {
        let cause = message.rsplit_once(" at line ").map_or(message, |(cause, _)| cause);
        let place = match (line, column) {
            (0, _) => None,
            // The parser had looked past the value, at the end of its line.
            (2.., 0) => Some(format!("line {}", line - 1)),
            _ => Some(format!("line {line}, column {column}")),
        };
        Self { place, cause: with_nearest_field(cause).unwrap_or_else(|| cause.into()) }
    }

    pub(crate) fn in_file(self, path: &Path) -> Error {
        Error::Invalid { path: path.into(), fault: self }
    }
}

/// Serde lists the fields that it expected. Leads with the likeliest.
fn with_nearest_field(cause: &str) -> Option<String> {
    let (unknown, expected) = cause.strip_prefix("unknown field `")?.rsplit_once("`, expected ")?;
    let expected = expected.trim_start_matches("one of ").replace('`', "").replace(" or ", ", ");
    let typed: String = unknown.chars().take(100).flat_map(char::to_lowercase).collect();
    let likeness = |field: &str| strsim::jaro_winkler(&typed, field);
    let nearest = expected.split(", ").max_by(|left, right| likeness(left).total_cmp(&likeness(right)))?;
    Some(if likeness(nearest) > 0.75 {
        format!("unknown field `{unknown}`: did you mean `{nearest}`?")
    } else {
        format!("unknown field `{unknown}`: the fields here are {expected}")
    })
}

impl fmt::Display for Fault {
    /// A cause may quote the file, so it is cut short and its control characters are escaped.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LONGEST: usize = 600;
        if let Some(place) = &self.place {
            write!(out, "{place}: ")?;
        }
        for (index, letter) in self.cause.chars().enumerate() {
            match letter {
                _ if index == LONGEST => return out.write_str("..."),
                _ if letter.is_control() => write!(out, "{}", letter.escape_default())?,
                _ => out.write_char(letter)?,
            }
        }
        Ok(())
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::new(error)
    }
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        let fault = Self::parsing(&error.to_string(), error.line() as u64, error.column() as u64);
        if error.is_eof() { Self { cause: "the file ends in the middle of its JSON".into(), ..fault } } else { fault }
    }
}

impl From<serde_saphyr::Error> for Fault {
    fn from(error: serde_saphyr::Error) -> Self {
        let (line, column) = error.location().map_or((0, 0), |place| (place.line(), place.column()));
        Self::parsing(&error.render_with_formatter(&serde_saphyr::UserMessageFormatter), line, column)
    }
}
