//! The forms in which people hold Hadoop's keys.

mod lines;
mod structured;
mod xml;

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use crate::limits::FILE_BYTES;
use crate::properties::Entry;
use crate::{Origin, Refusal};

/// A file's properties, in its order.
type Found = Vec<(Arc<str>, Entry)>;

/// Reads at most one byte more than the limit.
pub(crate) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// UTF-8, or UTF-16 by its byte order mark.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

pub(crate) fn parse(path: &Path, bytes: &[u8], is_confined: bool) -> Result<Found, Refusal> {
    let file = Origin::whole(&path.to_string_lossy());
    let Some(bytes_left) = FILE_BYTES.checked_sub(bytes.len()) else {
        return Err(file.says(format!("is larger than the limit of {} MiB", FILE_BYTES >> 20)).into());
    };
    let text = decode(bytes);
    let Some((_, first)) = lines::meaningful(&text).next() else { return Err(file.says("holds no keys").into()) };
    let found = match (first.as_bytes()[0], first.matches(['=', ':']).next()) {
        (b'<', _) => xml::parse(path, &text, is_confined, bytes_left)?,
        (b'{' | b'[', _) => structured::from_json(&text, &file)?,
        (_, Some("=")) => lines::parse(&text, &file)?,
        _ => structured::from_yaml(&text, &file)?,
    };
    // Bytes in another encoding do no harm in a comment, or in a key that is not ours.
    let is_garbled = |text: &str| text.contains(char::REPLACEMENT_CHARACTER);
    let garbled = found.iter().filter(|(key, entry)| {
        (is_garbled(key) || entry.value.as_deref().is_some_and(is_garbled)) && crate::catalog::may_matter(key)
    });
    let faults = garbled.map(|(key, entry)| entry.origin.says("is not UTF-8: save the file as UTF-8").about(key));
    match faults.collect::<Vec<_>>() {
        faults if faults.is_empty() => Ok(found),
        faults => Err(Refusal(faults)),
    }
}

/// An empty value sets nothing, in every form, because it reaches Hadoop as an empty element.
fn property(key: &str, value: &str, origin: Origin, is_final: bool) -> (Arc<str>, Entry) {
    (key.trim().into(), Entry { value: (!value.is_empty()).then(|| value.into()), origin, is_final })
}
