//! Heddle's own format, as JSON or YAML.

use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::ser::Formatter;

use crate::input::Input;
use crate::limits::{MAX_ALIAS_EXPANSION, MAX_NESTING, MAX_YAML_BYTES};
use crate::recognise::is_json;
use crate::{Error, Fault, Trace};

/// Parsing from memory is twice as quick. A longer file is streamed, so that its text is never held whole.
const MOST_BUFFERED_JSON: u64 = 64 << 20;

pub(crate) fn read_json(mut input: Input) -> Result<Trace, Fault> {
    let mut start = Vec::new();
    let workload = match input.by_ref().take(MOST_BUFFERED_JSON).read_to_end(&mut start)? as u64 {
        MOST_BUFFERED_JSON => serde_json::from_reader(io::BufReader::new(start.as_slice().chain(input)))?,
        _ => serde_json::from_slice(&start)?,
    };
    Ok(Trace { workload, ..Trace::default() })
}

pub(crate) fn read_yaml(input: Input) -> Result<Trace, Fault> {
    let mut bytes = Vec::new();
    if input.take(MAX_YAML_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_YAML_BYTES {
        return Err(Fault::new(format_args!("YAML is limited to {} MiB: use JSON", MAX_YAML_BYTES >> 20)));
    }
    let text = str::from_utf8(&bytes).map_err(|error| {
        let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
        Fault::on_line(line as u64, "this is not UTF-8: save the file as UTF-8")
    })?;
    Ok(Trace { workload: from_yaml(text)?, ..Trace::default() })
}

/// Parses JSON or YAML with the limits and messages of workload files, for files that hold this crate's types among
/// their own. `path` names the file in messages.
pub fn from_text<T: DeserializeOwned>(text: &str, path: &Path) -> Result<T, Error> {
    let text = text.trim_start_matches('\u{feff}');
    let parsed = if is_json(text, path) { serde_json::from_str(text).map_err(Fault::from) } else { from_yaml(text) };
    parsed.map_err(|fault| fault.in_file(path))
}

fn from_yaml<T: DeserializeOwned>(text: &str) -> Result<T, Fault> {
    // The library's counts suit a small config. The file's size and the aliases' expansion bound them all.
    let any = usize::MAX;
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: MAX_NESTING,
            max_events: any,
            max_nodes: any,
            max_aliases: any,
            max_merge_keys: any,
            max_total_scalar_bytes: 4 * MAX_YAML_BYTES as usize,
            enforce_alias_anchor_ratio: false,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_ALIAS_EXPANSION },
        // A setting that names the queue `n` or `007` must keep that name.
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        with_snippet: false,
    };
    Ok(serde_saphyr::from_str_with_options(text, options)?)
}

/// Writes a workload that [`read`](crate::read) reads back exactly, leaving out fields that have their defaults.
/// It lays out a scenario as well.
pub fn write_json(workload: &impl Serialize, out: impl Write) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    workload.serialize(&mut serde_json::Serializer::with_formatter(&mut out, LineEach::default()))?;
    writeln!(out)?;
    out.flush()
}

/// Gives each setting, node group and app a line, so that the file suits `grep` and `diff`.
#[derive(Default)]
struct LineEach {
    depth: usize,
}

impl LineEach {
    const DEEPEST_BREAK: usize = 2;

    fn open<W: Write + ?Sized>(&mut self, out: &mut W, bracket: &str) -> io::Result<()> {
        self.depth += 1;
        out.write_all(bracket.as_bytes())
    }

    fn item<W: Write + ?Sized>(&self, out: &mut W, first: bool) -> io::Result<()> {
        out.write_all(if first { b"" } else { b"," })?;
        if self.depth <= Self::DEEPEST_BREAK { self.new_line(out) } else { Ok(()) }
    }

    fn close<W: Write + ?Sized>(&mut self, out: &mut W, bracket: &str) -> io::Result<()> {
        self.depth -= 1;
        if self.depth < Self::DEEPEST_BREAK {
            self.new_line(out)?;
        }
        out.write_all(bracket.as_bytes())
    }

    fn new_line<W: Write + ?Sized>(&self, out: &mut W) -> io::Result<()> {
        write!(out, "\n{:1$}", "", 2 * self.depth)
    }
}

impl Formatter for LineEach {
    fn begin_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, "[")
    }

    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.item(out, first)
    }

    fn end_array<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, "]")
    }

    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, "{")
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.item(out, first)
    }

    fn end_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, "}")
    }
}
