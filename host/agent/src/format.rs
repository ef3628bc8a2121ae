//! Files and messages are a version byte, then MessagePack with named fields. Supervisors outlive upgrades of the agent,
//! so both may only gain fields that have defaults.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::At;

pub const VERSION: u8 = 1;

fn encode(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = vec![VERSION];
    rmp_serde::encode::write_named(&mut bytes, value).expect("our types can be encoded");
    bytes
}

/// Another version's bytes are `Unsupported`. Zeros are what a power cut leaves, and count as damage.
pub fn after_version(bytes: &[u8]) -> io::Result<&[u8]> {
    match bytes {
        [VERSION, rest @ ..] => Ok(rest),
        [] | [0, ..] => Err(io::Error::new(ErrorKind::InvalidData, "it is damaged")),
        [other, ..] => Err(io::Error::new(ErrorKind::Unsupported, format!("its format is {other}, not {VERSION}"))),
    }
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> io::Result<T> {
    let damaged = |error| io::Error::new(ErrorKind::InvalidData, format!("it is damaged: {error}"));
    rmp_serde::from_slice(after_version(bytes)?).map_err(damaged)
}

pub fn load<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    fs::read(path).and_then(|bytes| decode(&bytes)).at(path)
}

/// Returns the file, for callers that need it synced.
pub fn store(path: &Path, value: &impl Serialize) -> io::Result<File> {
    replace(path, &encode(value))
}

/// Readers see all of the new contents or none.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<File> {
    let draft = path.with_extension("new");
    let mut file = File::options().write(true).create(true).truncate(true).mode(0o600).open(&draft).at(path)?;
    file.write_all(bytes).and_then(|()| fs::rename(&draft, path)).at(path)?;
    Ok(file)
}

/// A message for a stream, behind its length.
pub fn frame(message: &impl Serialize) -> Vec<u8> {
    let bytes = encode(message);
    [&(bytes.len() as u32).to_le_bytes()[..], &bytes].concat()
}

/// Takes the first message out of `received`, if all of it is there.
pub fn unframe<T: DeserializeOwned>(received: &mut Vec<u8>) -> Option<io::Result<T>> {
    let (length, rest) = received.split_first_chunk()?;
    let bytes = rest.get(..u32::from_le_bytes(*length) as usize)?;
    let message = decode(bytes);
    received.drain(..length.len() + bytes.len());
    Some(message)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::{Instruction, Status};

    /// Spelled out from MessagePack's specification, with a field that only a later supervisor would know.
    const STATUS: &[u8] = b"\x01\x86\xa7version\x02\xacresize_error\xa0\xa6leader\x07\xa5later\xc3\
        \xa4exit\x83\xa6ending\x01\xa4code\x03\xa6reason\xa0\
        \xa6output\x83\xa3end\x05\xa8unstored\xc0\xabis_complete\xc3";

    #[test]
    fn a_status_in_the_first_format_stays_readable() {
        let status: Status = decode(STATUS).unwrap();
        let report = status.report("app-1.1");
        assert_eq!((report.version, report.exit.unwrap().code, status.output.end), (2, 3, 5));
    }

    #[test]
    fn damage_is_told_from_a_later_format() {
        let kind = |bytes: &[u8]| decode::<Status>(bytes).err().map(|error| error.kind());
        (0..STATUS.len()).for_each(|length| assert_eq!(kind(&STATUS[..length]), Some(ErrorKind::InvalidData)));
        assert_eq!(kind(&[0; 100]), Some(ErrorKind::InvalidData));
        assert_eq!(kind(&[&[2], &STATUS[1..]].concat()), Some(ErrorKind::Unsupported));
    }

    #[test]
    fn messages_arrive_whole_and_an_unknown_one_spoils_no_other() {
        let sent = [frame(&Instruction::LeaseEnds(9)), frame(&"Hibernate"), frame(&Instruction::Stop)].concat();
        let (mut received, mut messages) = (Vec::new(), Vec::new());
        for byte in sent {
            received.push(byte);
            messages.extend(unframe(&mut received));
        }
        assert!(matches!(messages[..], [Ok(Instruction::LeaseEnds(9)), Err(_), Ok(Instruction::Stop)]));
    }
}
