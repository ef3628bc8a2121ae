//! Two tenants take room from each other, and one then looks everywhere for a trace of the other.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;

use heddle_api::Token;

use super::{Site, tasks};
use crate::support::assert_mentions;

/// All that is amber's has "amber" in its name. Its apps are 2 and 3, birch's are 1 and 4, and each has been preempted.
fn contested() -> Site {
    let site = Site::new(4);
    let revision = site.amber("policy push least-waste").line();
    site.amber(&format!("policy promote {revision}")).success();
    let run = |token: &str, name: &str, count: u32, running: usize| {
        let line = tasks(count).replace("--detach", &format!("--detach --name {name} --tag {name}"));
        site.wait_for_running(&site.heddle_as(token, &super::words(&line)).line(), running);
    };
    run(&site.birch, "first", 4, 4);
    run(&site.amber, "amber-work", 3, 2);
    site.birch("kill app-1").success();
    run(&site.amber, "amber-more", 1, 1);
    run(&site.birch, "second", 4, 2);
    site
}

#[test]
fn no_command_shows_another_tenants_names() {
    let site = contested();
    site.admin("tenant limit amber --jobs 3").success();
    for line in [
        "status",
        "nodes",
        "queues",
        "apps",
        "apps app-1",
        "apps app-4",
        "explain app-1",
        "explain app-1.4",
        "explain app-4",
        "explain birch",
        "events",
        "policy status",
        "tenant list",
        "audit",
        "job list",
    ] {
        for line in [line.into(), format!("{line} --json")] {
            let shown = site.birch(&line).success();
            assert!(
                !["amber", "app-2", "app-3", "rev-1", "least-waste"].iter().any(|it| shown.contains(it)),
                "{line}:\n{shown}"
            );
        }
    }
    assert_mentions(&site.birch("queues").success(), &["\nroot.birch "]);
    assert_mentions(&site.admin("explain app-1.4").success(), &["amber"]);
    for line in ["metrics", "history export", "snapshot", "simulate @history --json"] {
        let shown = site.birch(line).success();
        assert!(shown.contains("birch") && !shown.contains("amber"), "{line}:\n{shown}");
    }
}

#[test]
fn what_is_anothers_is_refused_in_the_words_for_what_does_not_exist() {
    let site = contested();
    let about_apps = ["apps X", "explain X", "kill X", "logs X", "wait X", "priority X 1", "move X birch", "logs X.1"];
    let about_queues = [
        "run --detach --queue X -- true",
        "run --detach --queue root.X -- true",
        "run --detach --queue root.X.inner -- true",
        "apps --queue X",
        "move app-4 root.X",
        "explain root.X",
        "explain X-work",
        "events --queue X",
        "history export --queue root.X",
        "policy push fifo --queue X",
        "policy rollback --queue root.X",
        "tenant list X",
        "job cancel 1 --user X",
    ];
    let about_revisions =
        ["policy status X", "policy log X", "policy shadow X", "policy rollback X", "policy remove X"];
    for (lines, names) in [
        (&about_apps[..], ["app-2", "app-9"]),
        (&about_queues, ["amber", "aspen"]),
        (&about_revisions, ["rev-1", "rev-9"]),
    ] {
        for line in lines {
            let [foreign, absent] = names.map(|name| site.birch(&line.replace('X', name)).refusal().replace(name, "X"));
            assert!(foreign == absent && !foreign.contains("Usage:"), "{line}:\n{foreign}{absent}");
        }
    }
}

#[test]
fn metrics_over_http_need_a_token_and_keep_to_its_subtree() {
    let site = contested();
    let get = |token: &str| {
        let (mut socket, mut answer) =
            (UnixStream::connect(heddle_api::socket_path(&site.home())).unwrap(), String::new());
        write!(socket, "GET /metrics HTTP/1.0\r\nAuthorization: Bearer {token}\r\n\r\n").unwrap();
        socket.read_to_string(&mut answer).map(|_| answer).unwrap()
    };
    assert_mentions(&get(&site.amber), &["200 OK", "root.amber"]);
    let others = get(&site.birch);
    assert!(others.contains("root.birch") && !others.contains("amber") && !others.contains("least-waste"), "{others}");
    assert_mentions(&get(&Token::new([0; 24], b"").reveal()), &["401"]);
}
