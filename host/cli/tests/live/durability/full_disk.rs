use std::fs;
use std::process::Command;

use nix::sched::{CloneFlags, unshare};
use rustix::process::{Pid, Resource, Rlimit, prlimit};

use super::*;

/// Submits until it is refused, and sees that all that was acknowledged ends well.
fn fill_up(host: &mut Host, make_room: impl FnOnce(&Host)) {
    let running = host.submit(&[], &format!("{UNTIL_GO}; echo finished"));
    let mut acknowledged = vec![running.clone()];
    let padding = format!("PADDING={}", "x".repeat(60_000));
    let refusal = loop {
        let answer = host.heddle(&["run", "--detach", "--env", &padding, "true"]);
        if answer.code != Some(0) {
            break answer.refusal();
        }
        acknowledged.push(answer.line());
        assert!(acknowledged.len() < 200, "the disk never filled");
    };
    assert_mentions(&refusal, &["disk is full"]);
    assert_mentions(&host.heddle(&["status"]).stderr, &["disk is full"]);

    host.write("go", "");
    assert_eq!(host.heddle(&["logs", "--follow", &running]).success(), "finished\n");
    make_room(host);
    acknowledged.push(wait_for("work to be taken again", || {
        Some(host.heddle(&["run", "--detach", "true"])).filter(|answer| answer.code == Some(0)).map(Output::line)
    }));
    host.restart();
    assert_eq!(listed(host, "id"), acknowledged);
    host.heddle(&["wait", acknowledged.last().unwrap()]).success();
    wait_until("all to succeed", || listed(host, "state").iter().all(|state| state == "SUCCEEDED"));
}

#[test]
fn at_a_file_size_limit_new_work_is_refused_and_none_is_lost() {
    let limit = |host: &Host, current| {
        let maximum = rustix::process::getrlimit(Resource::Fsize).maximum;
        let process = Pid::from_raw(host.daemon.process.id() as i32);
        prlimit(process, Resource::Fsize, Rlimit { current, maximum }).unwrap();
    };
    let mut host = Host::local(FOUR, &[]);
    limit(&host, Some(2_500_000));
    fill_up(&mut host, |host| limit(host, rustix::process::getrlimit(Resource::Fsize).current));
}

#[test]
fn on_a_full_disk_new_work_is_refused_and_none_is_lost() {
    let succeeds = |command: &mut Command| command.output().is_ok_and(|output| output.status.success());
    let scratch = Scratch::new();
    let disk = scratch.home().join("host");
    fs::create_dir_all(&disk).unwrap();
    // The mount is seen only by this thread and what it starts, and goes when they do.
    let on_a_small_disk = move || {
        if unshare(CloneFlags::CLONE_NEWNS).is_err()
            || !succeeds(Command::new("mount").args(["--make-rprivate", "/"]))
            || !succeeds(Command::new("mount").args(["-t", "tmpfs", "-o", "size=6m,mode=700", "small"]).arg(&disk))
        {
            return eprintln!("skipped: this account may not mount a file system");
        }
        fs::write(disk.join("ballast"), vec![1; 3 << 20]).unwrap();
        let mut host = Host::serve_in(scratch, &["--local", "--node-size", FOUR]);
        let _mounted = Mounted(&disk);
        fill_up(&mut host, |_| fs::remove_file(disk.join("ballast")).unwrap());
    };
    std::thread::spawn(on_a_small_disk).join().unwrap();
}

/// A folder cannot be removed while something is mounted on it.
struct Mounted<'a>(&'a std::path::Path);

impl Drop for Mounted<'_> {
    fn drop(&mut self) {
        _ = Command::new("umount").arg("--lazy").arg(self.0).status();
    }
}
