use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// A log, and each byte that was printed to it with whether that was on stderr.
struct Log {
    folder: tempfile::TempDir,
    writer: Writer,
    printed: Vec<(u8, bool)>,
}

impl Log {
    fn new(bound: u64) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { writer: Writer::new(folder.path(), bound), folder, printed: Vec::new() }
    }

    fn print(&mut self, data: &[u8], is_stderr: bool) {
        self.writer.append(&Chunk { at: self.printed.len() as u64, is_stderr, data: data.into() }).unwrap();
        self.printed.extend(data.iter().map(|&byte| (byte, is_stderr)));
    }

    fn progress(&self) -> Progress {
        Progress { end: self.printed.len() as u64, ..Progress::default() }
    }

    fn reader(&self, position: u64) -> Reader {
        Reader::new(self.folder.path(), position)
    }

    /// Reads to the end, checks each byte against what was printed there, and counts those that were dropped.
    fn catch_up(&self, reader: &mut Reader) -> u64 {
        let (mut expected, mut dropped) = (reader.position(), 0);
        for chunk in read_all(reader, &self.progress()) {
            let read = Vec::from_iter(chunk.data.iter().map(|&byte| (byte, chunk.is_stderr)));
            assert_eq!(read, self.printed[chunk.at as usize..chunk.end() as usize]);
            dropped += chunk.at - expected;
            expected = chunk.end();
        }
        assert_eq!(expected, self.progress().end);
        dropped
    }

    fn bytes_on_disk(&self) -> u64 {
        fs::read_dir(&self.folder).unwrap().map(|file| file.unwrap().metadata().unwrap().len()).sum()
    }
}

fn read_all(reader: &mut Reader, progress: &Progress) -> Vec<Chunk> {
    std::iter::from_fn(|| Some(reader.read(progress).unwrap()).filter(|chunks| !chunks.is_empty())).flatten().collect()
}

fn writes() -> impl Strategy<Value = Vec<(Vec<u8>, bool)>> {
    prop::collection::vec((prop::collection::vec(any::<u8>(), 1..60), any::<bool>()), 1..300)
}

const BOUND: u64 = 4096;

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(4166), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_newest_output_is_kept_within_the_bound_and_read_from_any_byte(writes in writes(), from: prop::sample::Index) {
        let mut log = Log::new(BOUND);
        for (data, is_stderr) in &writes {
            log.print(data, *is_stderr);
            prop_assert!(log.bytes_on_disk() <= BOUND);
        }
        let dropped = log.catch_up(&mut log.reader(0));
        prop_assert!(dropped == 0 || log.bytes_on_disk() > BOUND * 3 / 4);
        let from = from.index(log.printed.len()) as u64;
        prop_assert_eq!(log.catch_up(&mut log.reader(from)), dropped.saturating_sub(from));
        prop_assert_eq!(Progress::of_finished(log.folder.path()).end, log.progress().end);
    }

    #[test]
    fn a_reader_that_the_writer_waits_for_misses_nothing(writes in writes()) {
        let mut log = Log::new(BOUND);
        let mut reader = log.reader(0);
        for (data, is_stderr) in &writes {
            if log.writer.is_far_ahead_of(reader.position()) {
                prop_assert_eq!(log.catch_up(&mut reader), 0);
            }
            log.print(data, *is_stderr);
        }
        prop_assert_eq!(log.catch_up(&mut reader), 0);
    }
}

#[test]
fn a_segment_in_the_first_format_is_read_up_to_its_torn_tail() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("output-10"), b"\x01\x02\0\0\0hi\x01\0\0\x80!\x09\0\0\0torn").unwrap();
    let chunks = read_all(&mut Reader::new(folder.path(), 0), &Progress::of_finished(folder.path()));
    let chunk = |at, is_stderr, data: &str| Chunk { at, is_stderr, data: data.into() };
    assert_eq!(chunks, [chunk(10, false, "hi"), chunk(12, true, "!")]);
}

#[test]
fn what_the_disk_had_no_room_for_still_reaches_a_reader() {
    let mut log = Log::new(BOUND);
    log.print(b"stored", false);
    let unstored = Chunk { at: 6, is_stderr: true, data: "not".into() };
    let progress = Progress { end: 9, unstored: Some(unstored.clone()), is_complete: false };
    assert_eq!(read_all(&mut log.reader(0), &progress)[1..], [unstored]);
}
