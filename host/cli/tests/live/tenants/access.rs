//! Every call of the API, made by an administrator, by the tenant that it concerns, by another tenant and by nobody.

use std::collections::BTreeSet;

use heddle_api::{Connection, Token};
use serde_json::{Value, json};
use tonic::{Code, Status};

use super::any_call::{call, methods, path};
use super::{Site, connect, tasks};
use crate::support::{Process, wait_for};

/// Who gets an answer besides administrators. Nobody without a good token ever does.
#[derive(Clone, Copy, PartialEq)]
enum OpenTo {
    NoTenant,
    /// To the other, what it names does not exist.
    TheOwner,
    /// The other's answer has nothing of the owner's.
    Both,
}
use OpenTo::*;

/// Makes a call's messages, and afresh whatever of amber's they name.
type Messages = fn(&mut Fixtures) -> Value;

const CALLS: &[(&str, OpenTo, Messages)] = &[
    ("Apps/Submit", TheOwner, |_| json!({"queue": "root.amber"})),
    ("Apps/Get", TheOwner, |it| json!({"app": it.app()})),
    ("Apps/List", Both, |_| json!({})),
    ("Apps/Watch", TheOwner, |it| json!({"app": it.ended_app()})),
    ("Apps/Output", TheOwner, |it| json!({"container": it.grant()})),
    ("Apps/Kill", TheOwner, |it| json!({"app": it.app()})),
    ("Apps/Move", TheOwner, |it| json!({"app": it.app(), "queue": "root.amber"})),
    ("Apps/SetPriority", TheOwner, |it| json!({"app": it.app()})),
    ("Apps/Resize", TheOwner, |it| json!({"target": it.app(), "resources": "memory=2Gi"})),
    ("Masters/Ask", TheOwner, |it| json!({"app": it.framework(), "resources": "memory=1Gi", "count": 1})),
    ("Masters/Launch", TheOwner, |it| json!({"container": it.grant(), "command": {"arguments": ["true"]}})),
    ("Masters/Release", TheOwner, |it| json!({"container": it.grant()})),
    ("Masters/Checkpoint", TheOwner, |it| json!({"container": it.grant()})),
    ("Masters/Finish", TheOwner, |it| json!({"app": it.framework()})),
    ("Policies/Push", TheOwner, |_| json!({"head": {"name": "fair", "queue": "root.amber"}})),
    ("Policies/Shadow", TheOwner, |it| json!({"revision": it.revision()})),
    ("Policies/Promote", TheOwner, |it| json!({"revision": it.revision()})),
    ("Policies/RollBack", TheOwner, |it| json!({"revision": it.live_revision()})),
    ("Policies/Approve", NoTenant, |it| json!({"revision": it.revision()})),
    ("Policies/Remove", TheOwner, |it| json!({"revision": it.revision()})),
    ("Policies/Status", Both, |_| json!({})),
    ("Policies/Log", TheOwner, |it| json!({"revision": it.revision()})),
    ("Jobs/Run", Both, |_| json!({"command": {"arguments": ["simulate", "--help"]}})),
    ("Jobs/Cancel", TheOwner, |it| json!({"user": "amber", "number": it.job()})),
    ("Jobs/List", Both, |it| (it.job(), json!({})).1),
    ("Insight/Explain", TheOwner, |it| json!({"subject": it.app()})),
    ("Insight/Events", Both, |_| json!({})),
    ("Insight/ExportHistory", TheOwner, |_| json!({"queue": "root.amber"})),
    ("Insight/Snapshot", TheOwner, |_| json!({"queue": "root.amber"})),
    ("Insight/Metrics", Both, |_| json!({})),
    ("Insight/Survey", Both, |_| json!({})),
    ("Cluster/Status", Both, |_| json!({})),
    ("Cluster/ListNodes", Both, |_| json!({})),
    ("Cluster/ListQueues", Both, |_| json!({})),
    ("Cluster/Reload", NoTenant, |_| json!({})),
    ("Agents/Join", NoTenant, |_| json!({"hello": {"name": "spare", "identity": "1", "size": "memory=1Gi,vcores=1"}})),
    ("Agents/DeliverOutput", NoTenant, |_| json!({"ticket": 1})),
    ("Cluster/Drain", NoTenant, |_| json!({"node": "spare"})),
    ("Cluster/RemoveNode", NoTenant, |_| json!({"node": "spare"})),
    ("Users/Add", NoTenant, |_| json!({"name": "carol"})),
    ("Users/List", NoTenant, |_| json!({})),
    ("Users/Remove", NoTenant, |_| json!({"name": "carol"})),
    ("Tenants/List", Both, |_| json!({})),
    ("Tenants/Audit", Both, |_| json!({})),
    ("Tenants/Limit", NoTenant, |_| json!({"name": "amber", "limits": {"jobs": 9}})),
    ("Tenants/Add", NoTenant, |_| json!({"terms": {"name": "cedar"}, "queue": "root.cedar"})),
    ("Tenants/Remove", NoTenant, |_| json!({"name": "cedar"})),
    // Last, since it ends the owner's token.
    ("Tenants/Rotate", NoTenant, |_| json!({"name": "amber"})),
];

#[test]
fn every_call_has_a_rule_and_is_tried_here() {
    let all: BTreeSet<_> = methods().map(|method| path(&method)).collect();
    let ruled = heddle_server::rules().map(|rule| rule.path.to_owned()).filter(|path| path.starts_with("/heddle."));
    assert_eq!(ruled.collect::<BTreeSet<_>>(), all);
    assert_eq!(CALLS.iter().map(|(name, ..)| format!("/heddle.v1.{name}")).collect::<BTreeSet<_>>(), all);
}

#[test]
fn each_caller_gets_what_its_place_allows() {
    let site = Site::new(200);
    let third = "amber,birch,cedar\nyarn.scheduler.capacity.root.cedar.capacity: 0";
    site.write("conf.yaml", super::CONFIG.replace("amber,birch", third));
    let stranger = Token::new([0; 24], b"").reveal();
    let [admin, owner, other, nobody] =
        [None, Some(&*site.amber), Some(&site.birch), Some(&stranger)].map(|token| connect(&site, token));
    let mut fixtures = Fixtures { site: &site, owner: owner.clone(), job: None };

    for &(name, open, messages) in CALLS {
        let (for_owner, for_other) = match open {
            NoTenant => (Code::PermissionDenied, Code::PermissionDenied),
            TheOwner => (Code::Ok, Code::NotFound),
            Both => (Code::Ok, Code::Ok),
        };
        let expect = |who: &str, connection: &Connection, message: &Value, expected: Code| {
            let answer = call(connection, name, message);
            assert_eq!(
                answer.as_ref().map_or_else(Status::code, |_| Code::Ok),
                expected,
                "{name} as {who}: {answer:?}"
            );
            answer.map_or_else(|refusal| refusal.message().into(), |answers| Value::from(answers).to_string())
        };
        let message = messages(&mut fixtures);
        expect("nobody", &nobody, &message, Code::Unauthenticated);
        let told = expect("the other tenant", &other, &message, for_other);
        assert!(!told.contains("amber") || message.to_string().contains("amber"), "{name} shows {told}");
        expect("the owner", &owner, &message, for_owner);
        // Only a reader's ticket makes a delivery succeed.
        let for_admin = if name == "Agents/DeliverOutput" { Code::NotFound } else { Code::Ok };
        expect("an administrator", &admin, &messages(&mut fixtures), for_admin);
    }
}

struct Fixtures<'a> {
    site: &'a Site,
    owner: Connection,
    job: Option<Process>,
}

impl Fixtures<'_> {
    fn app(&self) -> String {
        let app = self.site.amber(&tasks(1)).line();
        self.site.wait_for_running(&app, 1).id
    }

    fn ended_app(&self) -> String {
        let app = self.app();
        self.site.amber(&format!("kill {app}")).success();
        app
    }

    fn framework(&self) -> String {
        call(&self.owner, "Apps/Submit", &json!({})).unwrap()[0]["id"].as_str().unwrap().into()
    }

    fn grant(&self) -> String {
        let app = self.framework();
        call(&self.owner, "Masters/Ask", &json!({"app": app, "resources": "memory=1Gi", "count": 1})).unwrap();
        wait_for("a grant", || self.site.app(&app).containers.pop()).id
    }

    fn revision(&self) -> String {
        self.site.amber("policy push fair").line()
    }

    fn live_revision(&self) -> String {
        let revision = self.revision();
        self.site.amber(&format!("policy promote {revision}")).success();
        revision
    }

    /// The number of one that runs until the next is made.
    fn job(&mut self) -> Value {
        let listed = || self.site.amber("job list --json").json()["jobs"][0]["number"].clone();
        self.job = None;
        wait_for("the last job to end", || listed().is_null().then_some(()));
        self.job = Some(self.site.spawn_as(&self.site.amber, "policy check fifo --runs 1000000 --on-host"));
        wait_for("the job", || Some(listed()).filter(|number| !number.is_null()))
    }
}
