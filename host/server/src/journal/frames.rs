//! The layout of the journal's files: a header with the format's version, then checksummed frames.
//!
//! A frame is its payload's length, a check of that length, the CRC-32 of the payload, and the payload. The numbers
//! are 32 bits, little-endian. Each frame is synced before the next is written, so only the last can be torn.

const MAGIC: &[u8; 8] = b"HEDDLEJ\n";
pub const VERSION: u32 = 1;
pub const HEADER_BYTES: usize = MAGIC.len() + 4;
const FRAME_HEAD_BYTES: usize = 12;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Damage {
    #[error("it is not a Heddle journal")]
    NotAJournal,
    #[error("it has format version {0}, and this Heddle reads version {VERSION}")]
    OtherVersion(u32),
    #[error("the frame at byte {0} fails its checksum")]
    Checksum(usize),
    #[error("the frame at byte {0} cannot be read: {1}")]
    Unreadable(usize, String),
    #[error("the frame at byte {0} does not follow from what comes before it")]
    Misfit(usize),
}

pub fn header() -> Vec<u8> {
    [&MAGIC[..], &VERSION.to_le_bytes()].concat()
}

pub fn frame(payload: &[u8]) -> Vec<u8> {
    let length = u32::try_from(payload.len()).expect("payloads are split far below 4 GiB");
    let head = [length, check_of(length), crc32fast::hash(payload)].map(u32::to_le_bytes);
    [head.as_flattened(), payload].concat()
}

/// Salted, since a plain CRC-32 of four bytes of 0xff is four more: a run of them would pass for a torn frame.
fn check_of(length: u32) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(MAGIC);
    hasher.update(&length.to_le_bytes());
    hasher.finalize()
}

/// A file's whole frames.
#[derive(Debug, PartialEq, Eq)]
pub struct Frames<'a> {
    /// Each with the place where its frame begins.
    pub payloads: Vec<(usize, &'a [u8])>,
    /// Where they end. Anything further is a torn write.
    pub end: usize,
}

pub fn read(file: &[u8]) -> Result<Frames<'_>, Damage> {
    match file.strip_prefix(MAGIC).and_then(|rest| number(rest, 0)) {
        None => return Err(Damage::NotAJournal),
        Some(VERSION) => {}
        Some(other) => return Err(Damage::OtherVersion(other)),
    }
    let mut frames = Frames { payloads: Vec::new(), end: HEADER_BYTES };
    while let Some(payload) = payload_at(file, frames.end) {
        frames.payloads.push((frames.end, payload));
        frames.end += FRAME_HEAD_BYTES + payload.len();
    }
    // A payload holds users' text, which may look like a frame, so skip it where its length is known.
    let beyond = end_of_frame(file, frames.end).unwrap_or(frames.end);
    match (beyond..file.len()).any(|place| payload_at(file, place).is_some()) {
        true => Err(Damage::Checksum(frames.end)),
        false => Ok(frames),
    }
}

fn number(bytes: &[u8], place: usize) -> Option<u32> {
    bytes.get(place..)?.first_chunk().copied().map(u32::from_le_bytes)
}

fn end_of_frame(file: &[u8], place: usize) -> Option<usize> {
    let length = number(file, place)?;
    (check_of(length) == number(file, place + 4)?).then(|| place + FRAME_HEAD_BYTES + length as usize)
}

fn payload_at(file: &[u8], place: usize) -> Option<&[u8]> {
    let payload = file.get(place + FRAME_HEAD_BYTES..end_of_frame(file, place)?)?;
    (crc32fast::hash(payload) == number(file, place + 8)?).then_some(payload)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The file, and where each frame begins.
    fn written(payloads: &[Vec<u8>]) -> (Vec<u8>, Vec<usize>) {
        let (mut file, mut places) = (header(), Vec::new());
        for payload in payloads {
            places.push(file.len());
            file.extend(frame(payload));
        }
        (file, places)
    }

    fn payloads() -> impl Strategy<Value = Vec<Vec<u8>>> {
        prop::collection::vec(prop::collection::vec(any::<u8>(), 0..40), 2..6)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn a_torn_last_frame_is_dropped_and_no_other(payloads in payloads(), cut: prop::sample::Index, zeros in 0..99usize) {
            let (mut file, places) = written(&payloads);
            let last = places[places.len() - 1];
            file.truncate(last + cut.index(file.len() - last));
            // A file may have grown before its data was written.
            file.resize(file.len() + zeros, 0);
            let found: Vec<_> = read(&file).unwrap().payloads.iter().map(|(_, payload)| payload.to_vec()).collect();
            prop_assert!(found.len() >= payloads.len() - 1 && payloads.starts_with(&found));
        }

        #[test]
        fn damage_before_the_last_frame_is_refused_with_its_place(payloads in payloads(), at: prop::sample::Index, flip in 1..=255u8) {
            let (mut file, places) = written(&payloads);
            let at = HEADER_BYTES + at.index(places[places.len() - 1] - HEADER_BYTES);
            file[at] ^= flip;
            prop_assert_eq!(read(&file), Err(Damage::Checksum(*places.iter().rfind(|&&place| place <= at).unwrap())));
        }
    }

    #[test]
    fn a_frame_inside_a_torn_payload_is_not_taken_for_a_later_write() {
        let (mut file, _) = written(&[[frame(b"a user's text"), b"and more".to_vec()].concat()]);
        file.pop();
        assert_eq!(read(&file), Ok(Frames { payloads: Vec::new(), end: HEADER_BYTES }));
    }

    #[test]
    fn a_later_version_is_refused() {
        assert_eq!(read(b"HEDDLEJ\n\x02\0\0\0"), Err(Damage::OtherVersion(2)));
    }
}
