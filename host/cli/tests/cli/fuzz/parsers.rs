//! Whatever is read must also be usable, so each target goes on to use it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use heddle_api::Token;
use heddle_config::{Config, Properties, Submission};
use heddle_lab::{Catalog, CatalogError, Event, Observer, Pace, Scene, Setup};
use heddle_resource::{Amounts, ResourceTypes, Resources};
use heddle_sandbox::LoadError;
use heddle_trial::{Features, Lineup, Scenario, find_scenarios, random_cluster};
use heddle_workload::transform::{By, make_queue_tree};
use heddle_workload::{Workload, read_from, write_json};

use super::fuzz;
use crate::support::{catalog, events, repository};

fn files_in(folder: &str) -> Vec<Vec<u8>> {
    let mut files: Vec<_> = fs::read_dir(repository(folder)).unwrap().map(|file| file.unwrap().path()).collect();
    files.sort();
    let inputs = files.iter().filter(|file| file.extension().is_some_and(|end| end != "err"));
    inputs.map(|file| fs::read(file).unwrap()).collect()
}

fn words(error: impl ToString) -> String {
    error.to_string()
}

fn as_json(workload: &Workload) -> Vec<u8> {
    let mut json = Vec::new();
    write_json(workload, &mut json).map(|()| json).unwrap()
}

/// With mapping rules, access lists and templates.
fn settings_that_place_apps() -> Vec<BTreeMap<String, String>> {
    let recorded = fs::read_to_string(repository("host/config/tests/recorded.jsonl")).unwrap();
    let cases = events(&recorded.replace("\"cs.", "\"yarn.scheduler.capacity."));
    cases.into_iter().map(|mut case| serde_json::from_value(case["settings"].take()).unwrap()).collect()
}

#[test]
fn configs() {
    let mut samples = files_in("host/config/tests/refused");
    let random = (0..12).map(|seed| random_cluster(seed, Features::ALL).settings.into_iter().collect());
    for settings in random.chain(settings_that_place_apps()) {
        let each = |form: fn(&String, &String) -> String| settings.iter().map(|(k, v)| form(k, v)).collect::<String>();
        let xml = each(|key, value| format!("<property><name>{key}</name><value>{value}</value></property>\n"));
        let json = serde_json::to_string_pretty(&settings).unwrap();
        let (lines, yaml) =
            (each(|key, value| format!("{key}={value}\n")), each(|key, value| format!("{key}: '{value}'\n")));
        samples.extend([format!("<configuration>\n{xml}</configuration>"), json, lines, yaml].map(Vec::from));
    }
    fuzz("configs", 1500, samples, |input| {
        let mut properties = Properties::confined();
        properties.load_bytes(Path::new("file"), input).map_err(words)?;
        let mut config = Config::new(&properties).map_err(words)?;
        let (partitions, groups) = ([("", Resources::new(1 << 20, 512))], ["g1", "g2"].map(String::from));
        for (user, queue) in [("u1", "default"), ("u2", "g2"), ("a.b", "root.g1.new"), ("", "root..")] {
            let (groups, tags) = (&groups[..user.len().min(2)], &["workflowid:w1".into()]);
            let app = Submission { name: "job1", queue, user, groups, priority: None, tags, lifetime_ms: Some(1) };
            if let Ok(placement) = config.place(&app, &partitions) {
                assert!(config.queues[placement.queue].is_leaf, "placed in a parent");
            }
        }
        for queue in config.entitlements(&partitions).queues {
            assert!(
                queue.shares.iter().all(|share| Resources::ZERO.is_within(share.guarantee)),
                "a negative guarantee"
            );
        }
        Ok(())
    });
}

#[test]
fn resources_and_times() {
    let samples =
        ["memory=4Gi,vcores=2", "memory-mb=512, vcores=1, yarn.io/gpu=2", "memory=1.5G", "1h30m", "2.5s", "7d"];
    fuzz("resources", 20_000, samples.map(Vec::from).into(), |input| {
        let text = String::from_utf8_lossy(input);
        if heddle_workload::time::parse(&text).is_ok() {
            return Ok(());
        }
        let amounts: Amounts = text.parse().map_err(words)?;
        assert_eq!(amounts.to_string().parse::<Amounts>().ok().as_ref(), Some(&amounts), "shown as other amounts");
        let resources = ResourceTypes::default().resolve(&amounts).map_err(words)?;
        assert!(Resources::ZERO.is_within(resources), "negative resources");
        Ok(())
    });
}

#[test]
fn policies_settings() {
    let catalog = catalog().native();
    let sample = |name| {
        let settings = catalog.compile(name).unwrap().description().settings.clone();
        settings.iter().fold(name.to_owned(), |text, it| format!("{text}\n{}={}", it.name, it.default)).into_bytes()
    };
    fuzz("settings", 3000, Catalog::names().map(sample).collect(), |input| {
        let text = String::from_utf8_lossy(input);
        let name = Catalog::names().find(|name| text.lines().next() == Some(name)).ok_or("no such policy")?;
        let pairs = text.lines().filter_map(|line| line.split_once('='));
        match catalog.load(name, |_| pairs.map(|(key, value)| (key.into(), value.into())).collect()) {
            Err(CatalogError::Refused(_, LoadError::StartUp(fault))) => panic!("it {fault}"),
            loaded => loaded.map(drop).map_err(words),
        }
    });
}

#[test]
fn tokens() {
    fuzz("tokens", 5000, vec![Token::new([7; 24], b"certificate").reveal().into()], |input| {
        let text = String::from_utf8_lossy(input);
        let token: Token = text.parse().map_err(words)?;
        assert_eq!(token.reveal(), text.trim().to_lowercase(), "read as another token");
        Ok(())
    });
}

/// Ends a simulation after so many events and ticks.
struct Glimpse(u32);

impl Observer for Glimpse {
    fn event(&mut self, _: &Event, scene: &Scene) {
        self.tick(scene);
    }

    fn tick(&mut self, _: &Scene) {
        self.0 = self.0.saturating_sub(1);
    }

    fn has_seen_enough(&self) -> bool {
        self.0 == 0
    }
}

#[test]
fn workloads_and_traces() {
    let mut samples = files_in("host/workload/tests/workload/fixtures");
    samples.extend((0..4).map(|seed| as_json(&random_cluster(seed, Features::ALL))));
    fuzz("workloads", 1500, samples, |input| {
        let mut trace = read_from(input, Path::new("file")).map_err(words)?;
        if !trace.is_own_format() {
            make_queue_tree(&mut trace.workload, By::Queue);
        }
        let workload = trace.clone().into_standalone();
        let again = read_from(&as_json(&workload)[..], Path::new("file")).map(|trace| trace.workload);
        assert!(again.is_ok_and(|again| again == workload), "written as another workload");
        if workload.nodes.iter().all(|group| group.count <= 1000) {
            let (mut scheduler, _) = Setup::default().scheduler(&trace, "file", &catalog().native()).map_err(words)?;
            heddle_lab::simulate(&trace.workload, &mut scheduler, Pace::SkipIdleTicks, &mut Glimpse(200))
                .map_err(words)?;
        }
        Ok(())
    });
}

#[test]
fn scenarios() {
    let files = ["tests/scenarios", "policies/library/scenarios"].map(|top| find_scenarios(repository(top).as_ref()));
    let samples = files.into_iter().flat_map(Result::unwrap).map(|file| fs::read(file).unwrap()).collect();
    let lineup = Lineup { catalog: catalog().native(), entrants: Vec::new(), set: Vec::new() };
    fuzz("scenarios", 600, samples, |input| {
        let text = String::from_utf8_lossy(input);
        let scenario = Scenario::parse(&text, Path::new("file.yaml")).map_err(words)?;
        // A scenario may ask for a million nodes, or for years. Such a one is only read.
        let is_small = text.split(|c: char| !c.is_ascii_digit()).all(|number| number.len() < 5);
        if is_small { scenario.run(&lineup).map(drop).map_err(words) } else { Ok(()) }
    });
}
