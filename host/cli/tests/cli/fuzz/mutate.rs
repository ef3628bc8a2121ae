use std::ops::Range;

use super::Dice;

const NUMBERS: &str = "0 1 -1 2 100 101 0.0000001 1e308 -1e308 1e-308 NaN inf 2147483647 2147483648 4294967295 \
                       4294967296 9007199254740993 9223372036854775807 -9223372036854775808 18446744073709551615 \
                       340282366920938463463374607431768211456 0x10 8Pi 9999999999Gi 99999999999d 1w 50%";
const MARKS: &str = "\n|\r|\t| |\0|é|\u{feff}|\u{202e}|\"|'|\\|,|.|..|:|;|=|-|*|&a |*a|<<: |!!|#|/|[|]|{|}|[]|{}|null|\
                     <|>|&amp;|<!--|${|${env.|%user";

/// One of the samples after a few edits, most of them to whole words and lines, so that it still nearly parses.
pub fn mutated(samples: &[Vec<u8>], dice: &mut Dice) -> Vec<u8> {
    let (numbers, marks): (Vec<_>, Vec<_>) = (NUMBERS.split(' ').collect(), MARKS.split('|').collect());
    let mut input = dice.pick(samples).clone();
    for _ in 0..=dice.below(3) {
        let other = if dice.one_in(2) { &input } else { dice.pick(samples) };
        let at = dice.below(input.len());
        let (place, new) = match dice.below(16) {
            0..=5 => (run(&input, at, is_digit), dice.pick(&numbers).as_bytes().to_vec()),
            6..=8 => (run(&input, at, is_word), other[run(other, dice.below(other.len()), is_word)].to_vec()),
            9 | 10 => (run(&input, at, is_line), other[run(other, dice.below(other.len()), is_line)].to_vec()),
            11 => (run(&input, at, *dice.pick(&[is_word, is_line])), Vec::new()),
            12 => (at..at, dice.pick(&marks).repeat(*dice.pick(&[1, 1, 1, 2, 300])).into_bytes()),
            13 => (run(&input, at, is_word), dice.pick(&marks).as_bytes().to_vec()),
            14 => (at..input.len().min(at + 1), vec![dice.roll() as u8]),
            _ => (at..input.len(), Vec::new()),
        };
        input.splice(place, new);
    }
    input
}

fn is_digit(byte: &u8) -> bool {
    byte.is_ascii_digit()
}

fn is_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_".contains(byte)
}

fn is_line(byte: &u8) -> bool {
    *byte != b'\n'
}

/// The run of such bytes that holds `at`, or else the next one.
fn run(bytes: &[u8], at: usize, belongs: fn(&u8) -> bool) -> Range<usize> {
    let inside = bytes[at..].iter().position(belongs).map_or(at, |skipped| at + skipped);
    let start = bytes[..inside].iter().rposition(|byte| !belongs(byte)).map_or(0, |before| before + 1);
    start..inside + bytes[inside..].iter().take_while(|byte| belongs(byte)).count()
}
