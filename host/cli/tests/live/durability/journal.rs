use std::fs;
use std::path::PathBuf;

use super::*;

/// Oldest first.
fn files(host: &Host, kind: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(host.home().join("host/journal")).unwrap().map(|file| file.unwrap().path());
    let mut paths: Vec<_> = paths.filter(|path| path.extension().is_some_and(|end| end == kind)).collect();
    paths.sort();
    paths
}

/// A killed host whose journal ends with three apps. Returns its segment, and its length before each app.
fn killed_after_three() -> (Host, PathBuf, [usize; 3]) {
    let mut host = Host::serve(&[]);
    let agent = FakeAgent::join(&host, "gone", FOUR);
    host.heddle(&["drain", "gone"]).success();
    let segment = files(&host, "segment").pop().unwrap();
    let places = ["first", "second", "third"].map(|name| {
        let place = segment.metadata().unwrap().len() as usize;
        host.submit(&["--name", name], "true");
        place
    });
    host.kill();
    drop(agent);
    (host, segment, places)
}

fn place_of(bytes: &[u8], text: &str) -> usize {
    bytes.windows(text.len()).position(|window| window == text.as_bytes()).unwrap()
}

#[test]
fn a_torn_tail_is_dropped_and_writing_goes_on() {
    let (mut host, segment, _) = killed_after_three();
    let whole = fs::read(&segment).unwrap();
    fs::write(&segment, &whole[..place_of(&whole, "third")]).unwrap();
    host.restart();
    assert_mentions(&host.log(), &["torn"]);
    host.submit(&["--name", "fourth"], "true");
    host.restart();
    assert_eq!(listed(&host, "name"), ["first", "second", "fourth"]);
}

#[test]
fn damage_anywhere_else_is_refused_with_its_place_and_left_as_it_is() {
    let (mut host, segment, [_, second, _]) = killed_after_three();
    let whole = fs::read(&segment).unwrap();
    let mut damaged = whole.clone();
    let flipped = place_of(&whole, "second");
    damaged[flipped] ^= 1;
    fs::write(&segment, &damaged).unwrap();

    let refusal = host.try_restart().unwrap_err().refusal();
    assert_mentions(&refusal, &[segment.to_str().unwrap(), "checksum"]);
    let place = refusal.split("byte ").nth(1).and_then(|rest| rest.split(' ').next()?.parse().ok()).unwrap();
    assert!((second..flipped).contains(&place), "{refusal}");
    assert_eq!(fs::read(&segment).unwrap(), damaged);

    fs::write(&segment, &whole).unwrap();
    host.restart();
    assert_eq!(listed(&host, "name"), ["first", "second", "third"]);
}

#[test]
fn a_damaged_snapshot_or_a_missing_segment_is_refused() {
    let (mut host, segment, _) = killed_after_three();
    let snapshot = files(&host, "snapshot").pop().unwrap();
    let whole = fs::read(&snapshot).unwrap();
    fs::write(&snapshot, &whole[..whole.len() - 1]).unwrap();
    assert_mentions(&host.try_restart().unwrap_err().refusal(), &[snapshot.to_str().unwrap()]);

    fs::write(&snapshot, &whole).unwrap();
    fs::remove_file(&segment).unwrap();
    assert_mentions(&host.try_restart().unwrap_err().refusal(), &[segment.to_str().unwrap()]);
}

#[test]
fn history_and_the_journal_stay_within_their_bounds_and_running_work_is_kept() {
    let mut host = Host::local(FOUR, &["heddle.host.retained-apps=3", "heddle.host.segment-bytes=4096"]);
    let old = host.submit(&[], UNTIL_GO);
    let oldest_file = files(&host, "segment").swap_remove(0);
    let padding = format!("PADDING={}", "x".repeat(2000));
    wait_until("the first segment to go", || {
        assert_eq!(host.heddle(&["run", "--env", &padding, "echo", "heard"]).line(), "heard");
        !oldest_file.exists()
    });
    let last = host.submit(&[], "true");
    host.heddle(&["wait", &last]).success();
    host.restart();

    let kept = listed(&host, "id");
    assert!(kept.len() == 4 && kept[0] == old && kept[3] == last, "{kept:?}");
    assert_mentions(&host.heddle(&["logs", "app-2"]).refusal(), &["app-2"]);
    assert!(!kept.contains(&host.submit(&[], "true").into()));
    host.write("go", "");
    host.heddle(&["wait", &old]).success();
}

#[test]
fn an_ended_app_is_forgotten_at_its_age() {
    let host = Host::local(FOUR, &["heddle.host.retention-ms=1000"]);
    let running = host.submit(&[], UNTIL_GO);
    host.submit(&[], "true");
    wait_until("the ended app to be forgotten", || listed(&host, "id") == [running.as_str()]);
}
