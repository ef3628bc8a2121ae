use heddle_workload::transform::{
    By, MAX_MADE_QUEUES, Rule, compress_time, make_queue_tree, map_queues, spread_over_queues,
};
use heddle_workload::{App, TaskGroup, Workload};

use crate::fixture;

/// An app for each name, which is its user, its queue and its second group, with that many seconds of work.
fn workload(work: &[(&str, u64)]) -> Workload {
    let app = |(index, &(name, seconds)): (usize, &(&str, u64))| App {
        user: name.into(),
        queue: name.into(),
        groups: vec!["staff".into(), name.into()],
        ..App::new(format!("app{index}"), vec![TaskGroup::new(1, heddle_resource::Amounts::default(), seconds * 1000)])
    };
    Workload { apps: work.iter().enumerate().map(app).collect(), ..Workload::default() }
}

fn queues(workload: &Workload) -> Vec<&str> {
    workload.apps.iter().map(|app| &*app.queue).collect()
}

fn setting<'a>(workload: &'a Workload, key: &str) -> &'a str {
    &workload.settings[&format!("yarn.scheduler.capacity.root.{key}")]
}

#[test]
fn compression_moves_only_submit_times() {
    let mut expected = fixture("jobs.swf").workload;
    let mut compressed = expected.clone();
    compress_time(&mut compressed, 3.0).unwrap();
    (expected.apps[1].submit, expected.apps[2].submit) = (6667, 10_000);
    for factor in [0.0, -1.0, f64::NAN, f64::INFINITY, 1e-20] {
        assert!(compress_time(&mut compressed, factor).is_err(), "{factor}");
    }
    assert_eq!(compressed, expected);
}

#[test]
fn the_first_rule_that_names_an_app_wins_and_the_star_takes_the_rest() {
    let rules = |texts: &[&str]| texts.iter().map(|text| text.parse().unwrap()).collect::<Vec<Rule>>();
    let mut apps = workload(&[("ada", 1), ("Ym9i==", 1), ("cy", 1)]);
    let by_user = rules(&["*=rest", "ada=a", "ada=late", "Ym9i===b", "nobody=c"]);
    assert_eq!(map_queues(&mut apps, By::User, &by_user), [&by_user[2], &by_user[4]]);
    assert_eq!(queues(&apps), ["a", "b", "rest"]);
    map_queues(&mut apps, By::Queue, &rules(&["root.b=c"]));
    assert_eq!(queues(&apps), ["a", "c", "rest"]);
    map_queues(&mut apps, By::Group, &rules(&["cy=own", "staff=shared"]));
    assert_eq!(queues(&apps), ["shared", "shared", "own"]);
    assert!("ada".parse::<Rule>().is_err() && "ada=".parse::<Rule>().is_err());
}

#[test]
fn spreading_balances_work_and_keeps_a_user_together() {
    let mut apps = workload(&[("ada", 30), ("bob", 40), ("cy", 25), ("ada", 30), ("di", 10)]);
    spread_over_queues(&mut apps, By::User, &["x", "y"]).unwrap();
    assert_eq!(queues(&apps), ["x", "y", "y", "x", "x"]);
    assert!(spread_over_queues(&mut apps, By::User, &[""; 0]).is_err());
}

#[test]
fn a_made_tree_has_safe_names_and_capacities_by_work() {
    let mut apps = workload(&[("a.b", 25), ("a,b", 25), ("root", 20), ("a.b", 30)]);
    make_queue_tree(&mut apps, By::User);
    assert_eq!(queues(&apps), ["root.a_b", "root.a_b_2", "root.root_2", "root.a_b"]);
    assert_eq!(setting(&apps, "queues"), "a_b,a_b_2,root_2");
    for (queue, percent) in [("a_b", 55.0), ("a_b_2", 25.0), ("root_2", 20.0)] {
        assert!((setting(&apps, &format!("{queue}.capacity")).parse::<f64>().unwrap() - percent).abs() < 0.003);
    }
    assert_eq!((setting(&apps, "a_b.user-limit-factor"), setting(&apps, "a_b.maximum-applications")), ("1000000", "2"));

    apps.apps[0].master = Some(Default::default());
    make_queue_tree(&mut apps, By::User);
    assert_eq!(setting(&apps, "a_b.user-limit-factor"), "-1");
}

#[test]
fn a_tree_by_queue_keeps_the_traces_paths() {
    let mut apps = workload(&[("root.eng.ci", 30), ("eng", 10), ("web", 5), ("root.web", 5)]);
    make_queue_tree(&mut apps, By::Queue);
    assert_eq!(queues(&apps), ["root.eng.ci", "root.eng.default", "root.web", "root.web"]);
    assert_eq!((setting(&apps, "queues"), setting(&apps, "eng.queues")), ("eng,web", "ci,default"));
}

#[test]
fn many_small_users_share_a_queue_and_capacities_add_up() {
    let names: Vec<_> = (0..1500).map(|number| format!("u{number}")).collect();
    let mut apps =
        workload(&names.iter().zip(0..).map(|(name, rank)| (name.as_str(), rank * rank * rank)).collect::<Vec<_>>());
    make_queue_tree(&mut apps, By::User);
    let thousandths =
        |queue| (setting(&apps, &format!("{queue}.capacity")).parse::<f64>().unwrap() * 1000.0).round() as u64;
    let parts: Vec<_> = setting(&apps, "queues").split(',').map(thousandths).collect();
    assert_eq!((parts.len(), parts.iter().sum::<u64>(), parts.contains(&0)), (MAX_MADE_QUEUES, 100_000, false));
    assert_eq!((&*apps.apps[0].queue, &*apps.apps[1499].queue), ("root.other", "root.u1499"));
}
