//! From a file's bytes to a stream of text.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::Fault;
use crate::limits::{MAX_FILE_BYTES, MAX_LINE_BYTES};

pub(crate) type Input<'a> = BufReader<Box<dyn Read + 'a>>;

/// How much of a file its format is recognised from.
const HEAD_BYTES: u64 = 256 << 10;

/// The start of the text, and a stream of all of it. Nothing seeks, so the source may be a pipe.
pub(crate) fn open<'a>(source: impl Read + 'a) -> io::Result<(Vec<u8>, Input<'a>)> {
    let (magic, source) = peek(source, 2)?;
    let unpacked = if magic == [0x1f, 0x8b] { Box::new(Gunzip(MultiGzDecoder::new(source))) } else { source };
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(unpacked);
    let (head, text) = peek(Bounded { text, left: MAX_FILE_BYTES, unbroken: 0 }, HEAD_BYTES)?;
    Ok((head, BufReader::with_capacity(64 << 10, text)))
}

fn peek<'a>(mut source: impl Read + 'a, length: u64) -> io::Result<(Vec<u8>, Box<dyn Read + 'a>)> {
    let mut head = Vec::new();
    source.by_ref().take(length).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(source))))
}

/// Calls `each` with every line that is not blank, and its number.
pub(crate) fn each_line(mut input: Input, mut each: impl FnMut(u64, &str) -> Result<(), Fault>) -> Result<(), Fault> {
    let (mut bytes, mut number) = (Vec::new(), 0);
    while input.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut bytes)? > 0 {
        if bytes.len() > MAX_LINE_BYTES {
            return Err(Fault::on_line(number + 1, too_long()));
        }
        for line in String::from_utf8_lossy(&bytes).trim_end_matches(['\r', '\n']).split('\r') {
            number += 1;
            if !line.trim().is_empty() {
                each(number, line)?;
            }
        }
        bytes.clear();
    }
    Ok(())
}

fn too_long() -> String {
    format!("a line or value is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20)
}

struct Gunzip<R>(MultiGzDecoder<R>);

impl<R: Read> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| io::Error::other(format!("the gzip is damaged or cut short ({error})")))
    }
}

/// Stops a small gzip from unpacking for ever, or into one endless value.
struct Bounded<R> {
    text: R,
    left: u64,
    /// Bytes since the last read that held a line's or a JSON string's end.
    unbroken: usize,
}

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.text.read(buffer)?;
        let too_large =
            || io::Error::other(format!("the text is larger than the limit of {} GiB", MAX_FILE_BYTES >> 30));
        self.left = self.left.checked_sub(length as u64).ok_or_else(too_large)?;
        let broken = buffer[..length].iter().any(|byte| b"\n\"".contains(byte));
        self.unbroken = if broken { 0 } else { self.unbroken + length };
        if self.unbroken > MAX_LINE_BYTES { Err(io::Error::other(too_long())) } else { Ok(length) }
    }
}
