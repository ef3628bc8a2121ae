//! Seeded fuzzing of our parsers, and of the checks on policies' answers.
//!
//! By default each target tries a fixed few cases. `HEDDLE_FUZZ_SECONDS=60 cargo test --test cli fuzz -- --nocapture`
//! runs each for that long, `HEDDLE_FUZZ_SEED` picks other cases, and `HEDDLE_FUZZ_CASE` repeats the one that failed.

mod answers;
mod direct;
mod mutate;
mod parsers;

use std::collections::{BTreeMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::{Duration, Instant};

pub struct Dice(DefaultHasher);

impl Dice {
    fn new(case: impl Hash) -> Self {
        let mut state = DefaultHasher::new();
        (setting("HEDDLE_FUZZ_SEED"), case).hash(&mut state);
        Self(state)
    }

    fn roll(&mut self) -> u64 {
        self.0.write_u8(0);
        self.0.finish()
    }

    fn below(&mut self, bound: usize) -> usize {
        self.roll() as usize % bound.max(1)
    }

    fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }
}

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().expect(name))
}

fn cases(few: u64) -> impl Iterator<Item = u64> {
    let end = setting("HEDDLE_FUZZ_SECONDS").map(|seconds| Instant::now() + Duration::from_secs(seconds));
    let (first, few) = setting("HEDDLE_FUZZ_CASE").map_or((0, few), |case| (case, 1));
    (first..).take_while(move |&case| end.map_or(case < first + few, |end| Instant::now() < end))
}

/// Mutates `samples`, and fails if `read` panics. An input that `read` refuses in new words becomes a sample too, which
/// leads the search deeper.
fn fuzz(target: &str, few: u64, mut samples: Vec<Vec<u8>>, read: impl Fn(&[u8]) -> Result<(), String>) {
    let (mut refusals, mut panics, mut tried, mut accepted) = (HashSet::new(), BTreeMap::new(), 0, 0);
    let real = samples.len();
    for case in cases(few) {
        let mut dice = Dice::new((target, case));
        let among = if dice.one_in(3) { samples.len() } else { real };
        let input = mutate::mutated(&samples[..among], &mut dice);
        tried += 1;
        match catch_unwind(AssertUnwindSafe(|| read(&input))) {
            Ok(Ok(())) => accepted += 1,
            Ok(Err(refusal)) => samples.extend(refusals.insert(gist(&refusal)).then_some(input)),
            Err(panic) => {
                let words = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
                panics.entry(gist(words.unwrap_or_default())).or_insert_with(|| {
                    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("fuzz-{target}-{case}"));
                    std::fs::write(&file, &input).map(|()| file).unwrap()
                });
            }
        }
    }
    println!("{target}: {tried} cases, {accepted} accepted, {} kinds of refusal", refusals.len());
    assert!(panics.is_empty(), "{panics:#?}");
    assert!(accepted > 0 && !refusals.is_empty(), "the mutations are too mild or too wild to tell anything");
}

/// A message's plain words, without what it quotes.
fn gist(message: &str) -> String {
    let unquoted = message.lines().next().unwrap_or_default().split(['"', '`', '\'']).step_by(2);
    let words = unquoted.flat_map(str::split_whitespace).filter(|word| word.chars().all(char::is_alphabetic));
    words.take(10).collect::<Vec<_>>().join(" ")
}
