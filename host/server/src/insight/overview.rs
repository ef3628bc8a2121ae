//! What the web page shows. However large the cluster, it is some dozens of queues, apps and kills.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use heddle_api::v1::{self, Overview, QueueView, SurveyRequest, revision::State};
use heddle_sdk::AppId;

use super::census::{Census, Crowds, Standing};
use super::chronicle::{Book, POINTS, STEPS};
use super::reader::{Containers, Reader, Visitor};
use super::sight::Sight;
use crate::access::{Admits, Caller};
use crate::engine::Engine;
use crate::ledger::{App, AppName, Node, lineage};
use crate::{Host, Refusal, Shared, policies, show};

const MOST_QUEUES: usize = 2000;
const APPS: usize = 30;
/// Of those, so many may have ended though there are enough that have not.
const ENDED_APPS: usize = 5;
/// Why an app waits takes a look at every node.
const APPS_IN_A_TURN: usize = 3;
const KILLS: usize = 20;
/// Besides those that are live or shadows.
const IDLE_REVISIONS: usize = 8;

pub async fn survey(shared: &Arc<Shared>, caller: Arc<Caller>, request: SurveyRequest) -> Result<Overview, Refusal> {
    let (reader, sight) = Reader::of(shared, &caller, &request.queue).await?;
    let _room = reader.room().await;
    let (asker, top) = (caller.clone(), sight.top.clone());
    let mut overview = reader.turn(move |host| Ok(heading(host, &asker))).await?;
    let census = reader.turn(move |host| Ok(Census::take(host, &top))).await?;
    let search = reader.walk(&sight.top, Search::new(&request)?).await?;
    for ids in search.chosen().chunks(APPS_IN_A_TURN).map(Vec::from) {
        let caller = caller.clone();
        let show =
            move |host: &mut Host| Ok(Vec::from_iter(ids.into_iter().flat_map(|id| app(&host.engine, &caller, id))));
        overview.apps.extend(reader.turn(show).await?);
    }
    overview.policies.iter_mut().for_each(|status| trim(status, &sight));

    let windows = STEPS.map(|step| (step * POINTS) as u32);
    let asked = windows.iter().position(|&window| window == request.window_seconds);
    let covering = windows.iter().position(|&window| overview.started + u64::from(window) * 1000 > census.now);
    let scale = asked.or(covering).unwrap_or(windows.len() - 1);
    let (rows, queues_found) = choose_queues(&census, &request);
    let (crowds, book) = (search.crowds.summed(&sight.top), shared.insight.chronicle.book());
    let preemptions = preemptions(&book, &sight);
    let view = |queue: &Standing| {
        let (holding, crowd) = (queue.in_all(), crowds.of(&queue.path));
        let mut points = book.counts.queues.get(&queue.path).map_or(Vec::new(), |record| record.series.points(scale));
        // The last point is the present, as in the figures beside it.
        points.pop();
        points.push(census.shares(queue));
        let shares = |part: usize| points.iter().map(|point| (point[part] * 1e6).round() as u32).collect();
        QueueView {
            queue: queue.path.clone(),
            is_leaf: queue.is_leaf,
            guarantee: census.amounts(holding.guarantee),
            used: census.amounts(holding.used),
            pending: census.amounts(holding.pending),
            apps_running: crowd.apps_running,
            apps_waiting: crowd.apps_waiting,
            longest_wait_ms: crowd.longest_wait(census.now),
            preemptions: preemptions.get(&*queue.path).copied().unwrap_or(0),
            guarantee_shares: shares(0),
            used_shares: shares(1),
            pending_shares: shares(2),
        }
    };
    Ok(Overview {
        now: census.now,
        total: census.amounts(census.cluster.total),
        windows: windows.into(),
        window_seconds: windows[scale],
        step_seconds: STEPS[scale] as u32,
        queues: rows.into_iter().map(view).collect(),
        queues_found,
        apps_found: search.found,
        kills: kills(&book, &sight),
        ..overview
    })
}

fn heading(host: &Host, caller: &Caller) -> Overview {
    let ledger = &host.engine.ledger;
    Overview {
        started: ledger.on_the_clock(host.started),
        user: caller.name.clone(),
        top: caller.top().into(),
        nodes: ledger.nodes.values().map(Node::capacity).filter(|size| !size.is_zero()).count() as u32,
        policies: Admits::Owners.check(caller).ok().map(|()| policies::status(host, caller)),
        ..Overview::default()
    }
}

fn trim(status: &mut v1::PolicyStatus, sight: &Sight) {
    let mut idle = 0..IDLE_REVISIONS;
    status.revisions.reverse();
    status.revisions.retain(|revision| {
        let bears = sight.covers(&revision.queue) || lineage(&sight.top).any(|path| path == revision.queue);
        bears && (matches!(revision.state(), State::Live | State::Shadow) || idle.next().is_some())
    });
    status.revisions.reverse();
}

/// The top and the busiest below it, in the tree's order, and how many there were to choose from.
fn choose_queues<'a>(census: &'a Census, request: &SurveyRequest) -> (Vec<&'a Standing>, u32) {
    let wanted = request.find_queue.trim().to_lowercase();
    let is_wanted = |&place: &usize| census.queues[place].path.to_lowercase().contains(&wanted);
    let mut places: Vec<_> = (1..census.queues.len()).filter(is_wanted).collect();
    let found = places.len() as u32;
    // A parent is at least as busy as any of its children, so none is shown without it.
    places.sort_by_cached_key(|&place| {
        let (queue, [_, used, pending]) = (&census.queues[place], census.shares(&census.queues[place]));
        (Reverse((used + pending).to_bits()), lineage(&queue.path).count())
    });
    places.truncate(MOST_QUEUES.min(request.queues as usize));
    places.sort_unstable();
    (census.queues.first().into_iter().chain(places.into_iter().map(|place| &census.queues[place])).collect(), found)
}

fn preemptions<'a>(book: &'a Book, sight: &Sight) -> HashMap<&'a str, u64> {
    let mut sums = HashMap::new();
    for (leaf, record) in book.counts.queues.iter().filter(|(path, _)| sight.covers(path)) {
        lineage(leaf).for_each(|path| *sums.entry(path).or_default() += record.totals.preemptions());
    }
    sums
}

fn kills(book: &Book, sight: &Sight) -> Vec<v1::Event> {
    let records = book.counts.queues.iter().filter(|(path, _)| sight.covers(path));
    let mut kills: Vec<_> = records.flat_map(|(_, record)| record.kills.iter().rev()).collect();
    kills.sort_by_key(|kill| Reverse(kill.time));
    kills.iter().take(KILLS).map(|kill| kill.show(sight, &book.types)).collect()
}

fn app(engine: &Engine, caller: &Caller, id: AppId) -> Option<v1::App> {
    let mut app = caller.app(&engine.ledger, id).ok().and_then(|_| show::app(engine, id))?;
    if app.waiting > 0 {
        let present = caller.viewing(engine, |viewer| engine.scheduler.explain_app(id, viewer)).ok().flatten();
        app.reason = present.and_then(|it| Some(it.obstacles.first()?.to_string())).unwrap_or_default();
    }
    Some(app)
}

struct Search {
    words: String,
    is_in_state: fn(&App) -> bool,
    crowds: Crowds,
    found: u32,
    /// The newest that have not ended, and the newest that have.
    newest: [VecDeque<AppId>; 2],
}

impl Search {
    fn new(request: &SurveyRequest) -> Result<Self, Refusal> {
        let is_in_state: fn(&App) -> bool = match request.app_state.as_str() {
            "" => |_| true,
            "waiting" => |app| app.end.is_none() && (app.live == 0 || app.waiting() > 0),
            "running" => |app| app.end.is_none() && app.live > 0,
            "ended" => |app| app.end.is_some(),
            other => return Err(Refusal::Invalid(format!("{other:.40?} is not waiting, running or ended"))),
        };
        let words = format!("{:.200}", request.find_app.trim()).to_lowercase();
        Ok(Self { words, is_in_state, crowds: Crowds::default(), found: 0, newest: Default::default() })
    }

    fn chosen(&self) -> Vec<AppId> {
        let [live, ended] = &self.newest;
        let live = live.iter().rev().take(APPS - ended.len().min(ENDED_APPS));
        live.chain(ended.iter().rev()).take(APPS).copied().collect()
    }
}

impl Visitor for Search {
    fn app(&mut self, engine: &Engine, id: AppId, app: &App) -> Containers {
        let mentions = |text: &str| text.to_lowercase().contains(&self.words);
        let is_named =
            || [&app.submission.name, &app.submission.user, &AppName(id).to_string()].iter().any(|it| mentions(it));
        if (self.is_in_state)(app) && (self.words.is_empty() || is_named()) {
            let newest = &mut self.newest[usize::from(app.end.is_some())];
            newest.push_back(id);
            newest.drain(..newest.len().saturating_sub(APPS));
            self.found += 1;
        }
        self.crowds.app(engine, id, app)
    }
}
