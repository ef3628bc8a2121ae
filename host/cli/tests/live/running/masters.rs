//! The rules that a framework lives by. `tests/api` runs a whole one.

use heddle_api::Connection;
use heddle_api::v1::apps_client::AppsClient;
use heddle_api::v1::container::Ending;
use heddle_api::v1::masters_client::MastersClient;
use heddle_api::v1::*;
use tonic::{Code, Status, Streaming};

use super::*;

struct Framework {
    masters: MastersClient<Connection>,
    watch: Streaming<Change>,
}

impl Framework {
    /// It is `app-1`.
    fn start(host: &Host) -> Self {
        let mut apps = AppsClient::new(host.connect());
        let app = block_on(apps.submit(SubmitRequest::default())).unwrap().into_inner().id;
        let watch = block_on(apps.watch(AppName { app })).unwrap().into_inner();
        Self { masters: MastersClient::new(host.connect()), watch }
    }

    fn ask(&mut self, request: u32, count: u32) {
        block_on(self.masters.ask(AskRequest { app: "app-1".into(), request, count, ..Default::default() })).unwrap();
    }

    fn launch(&mut self, container: &str, program: &str) -> Result<(), Status> {
        let command = Some(Command { arguments: vec![program.into()], ..Command::default() });
        block_on(self.masters.launch(LaunchRequest { container: container.into(), command })).map(drop)
    }

    fn hear_of(&mut self, id: &str, state: container::State) -> Container {
        loop {
            match block_on(self.watch.message()).unwrap().expect("the app has ended").of {
                Some(change::Of::Container(it)) if it.id == id && it.state() == state => return it,
                _ => {}
            }
        }
    }
}

#[test]
fn an_ask_replaces_the_last_under_its_id_and_a_launch_happens_once() {
    let host = Host::serve(&[]);
    let agent = FakeAgent::join(&host, "far", ONE);
    let mut framework = Framework::start(&host);
    framework.ask(7, 5);
    assert_eq!(framework.hear_of("app-1.1", container::State::Granted).request, 7);
    framework.ask(7, 2);
    framework.ask(8, 1);
    assert_eq!(host.app("app-1").waiting, 3);

    for _ in 0..2 {
        framework.launch("app-1.1", "work").unwrap();
    }
    assert_eq!(framework.launch("app-1.1", "other").unwrap_err().code(), Code::FailedPrecondition);
    block_on(framework.masters.finish(FinishRequest { app: "app-1".into(), ..Default::default() })).unwrap();
    assert_eq!(framework.hear_of("app-1.1", container::State::Ended).ending(), Ending::Killed);
    assert_eq!(agent.orders().iter().filter(|order| matches!(order, order::Of::Start(_))).count(), 1);
    host.heddle(&["wait", "app-1"]).success();
}

#[test]
fn an_unused_grant_and_an_unwatched_app_last_a_lease() {
    let host = Host::serve(&["--set", "heddle.host.lease-ms=4000"]);
    let _agent = FakeAgent::join(&host, "far", ONE);
    let mut framework = Framework::start(&host);
    framework.ask(0, 1);
    let unused = framework.hear_of("app-1.1", container::State::Ended);
    assert!(unused.ended() >= unused.started + 4000 && unused.reason.contains("nothing was launched"), "{unused:?}");
    assert_eq!(host.app("app-1").ended, None);

    drop(framework);
    assert_mentions(&host.wait_for_state("app-1", app::State::Failed).reason, &["did not watch"]);
}

#[test]
fn a_submission_at_each_stated_limit_is_taken_and_one_past_it_is_refused() {
    let host = Host::serve(&[]);
    let mut apps = AppsClient::new(host.connect());
    let tasks = |count: usize, bytes: usize| {
        // Each argument, and the folder, counts with the byte that ends it.
        let command = Some(Command { arguments: vec!["x".repeat(bytes - 2)], ..Command::default() });
        SubmitRequest { tasks: Some(Tasks { command, count: count as u32, ..Tasks::default() }), ..Default::default() }
    };
    let limits: [(usize, &dyn Fn(usize) -> SubmitRequest); 4] = [
        (256, &|n| SubmitRequest { name: "x".repeat(n), ..Default::default() }),
        (64, &|n| SubmitRequest { tags: (0..n).map(|tag| tag.to_string()).collect(), ..Default::default() }),
        (1_000_000, &|n| tasks(n, 10)),
        (1 << 20, &|n| tasks(1, n)),
    ];
    for (limit, request) in limits {
        block_on(apps.submit(request(limit))).unwrap();
        let refusal = block_on(apps.submit(request(limit + 1))).unwrap_err();
        assert!(
            refusal.code() == Code::InvalidArgument && refusal.message().ends_with(&limit.to_string()),
            "{refusal}"
        );
    }
}
