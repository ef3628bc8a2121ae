use std::io::{Read, Write};
use std::net::TcpStream;

use super::*;

#[test]
fn the_page_answers_only_to_its_secret_and_to_this_machines_names() {
    let cluster = Cluster::new(&[]);
    cluster.fill();
    let web = cluster.spawn(&["web"]);
    web.wait_for_stdout("\n");
    let link = web.stdout();
    let (address, secret) = link.trim().trim_start_matches("http://").trim_end_matches('/').split_once('/').unwrap();
    assert!(address.starts_with("127.0.0.1:") && secret.len() == 32, "{link}");
    let ask = |line: &str, host: &str| {
        let (mut stream, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
        write!(stream, "{line} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").unwrap();
        stream.read_to_string(&mut answer).map(|_| answer).unwrap()
    };

    let overview = format!("GET /{secret}/overview");
    assert_mentions(&ask(&overview, address), &["200 OK", "nightly", "cache-control: no-store"]);
    assert_mentions(
        &ask(&format!("GET /{secret}/"), "localhost:8080"),
        &["200 OK", "default-src 'none'", "no-referrer"],
    );
    for host in ["rebound.example", "localhost.rebound.example", "127.0.0.1.rebound.example:80", ""] {
        assert_mentions(&ask(&overview, host), &["403 Forbidden"]);
    }
    for path in ["/", "/overview", "//overview", &format!("/{}/overview", &secret[1..]), &format!("/x/../{secret}/")] {
        assert_mentions(&ask(&format!("GET {path}"), address), &["403 Forbidden"]);
    }
    assert_mentions(&ask(&format!("POST /{secret}/overview"), address), &["405 Method Not Allowed"]);
    assert_mentions(&ask(&format!("{overview}?queues=many"), address), &["400 Bad Request"]);
    assert_mentions(&ask(&format!("GET /{secret}/explain?explain=%3Cb%3E"), address), &["404 Not Found", "text/plain"]);
}

#[test]
fn the_page_has_the_kills_from_before_a_restart() {
    use heddle_api::v1::{SurveyRequest, insight_client::InsightClient};

    let mut cluster = Cluster::new(&[]);
    let victim = cluster.preempt();
    cluster.host.restart();
    let mut client = InsightClient::new(cluster.connect());
    let kills = wait_for("the kill", || {
        let overview = block_on(client.survey(SurveyRequest::default())).unwrap().into_inner();
        Some(overview.kills).filter(|kills| !kills.is_empty())
    });
    assert_eq!(
        kills.iter().map(|kill| (&kill.container, kill.time)).collect::<Vec<_>>(),
        [(&victim.id, victim.ended())]
    );
}
