//! Adding, limiting and removing tenants, their quotas, and the audit log.

use heddle_api::v1::AppName;
use heddle_api::v1::app::State;
use heddle_api::v1::apps_client::AppsClient;
use serde_json::{Value, json};
use walkdir::WalkDir;

use super::{CONFIG, Site, connect, tasks};
use crate::guest::guest;
use crate::support::{assert_mentions, block_on, wait_until};

#[test]
fn a_subtree_has_one_holder_and_a_name_one_meaning() {
    let site = Site::new(1);
    for (line, cause) in [
        ("tenant add cedar --queue root", "below root"),
        ("tenant add cedar --queue root.amber", "belongs to the tenant amber"),
        ("tenant add cedar --queue root.cedar", "no queue"),
        ("tenant add amber --queue root.birch", "already"),
        ("tenant add ../x --queue root.birch", "cannot be a name"),
        ("tenant limit cedar --jobs 1", "no tenant cedar"),
        ("tenant limit amber --job-seconds 0", "from 1 to"),
        ("tenant limit amber --memory lots", "whole number"),
        ("user add amber", "already"),
        ("user remove amber", "is a tenant"),
    ] {
        assert_mentions(&site.admin(line).refusal(), &[cause]);
    }
    site.write("conf.yaml", CONFIG.replace("amber", "cedar"));
    assert_mentions(&site.admin("reload").refusal(), &["root.amber", "remove the tenant first"]);
}

#[test]
fn terms_outlive_a_crash_and_no_token_is_stored() {
    let mut site = Site::new(1);
    site.admin("tenant limit amber --mode approval --memory 64Mi").success();
    site.admin("tenant limit amber --ordering-fuel 2M").success();
    site.host.restart();
    let account = site.ambers_account();
    assert_eq!(account["mode"], "APPROVAL");
    assert_eq!(
        (&account["limits"]["memory_bytes"], &account["limits"]["ordering_fuel"]),
        (&json!(64 << 20), &json!(2_000_000))
    );

    let secret = site.amber.split('_').nth(1).unwrap();
    for file in WalkDir::new(site.home()).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        assert!(!String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).contains(secret), "{file:?}");
    }
}

#[test]
fn a_new_token_cuts_the_old_ones_streams_and_keeps_its_apps() {
    let site = Site::new(1);
    let app = site.amber(&tasks(1)).line();
    let mut watch = block_on(AppsClient::new(connect(&site, Some(&site.amber))).watch(AppName { app: app.clone() }))
        .unwrap()
        .into_inner();
    let token = site.admin("tenant rotate amber").line();
    let ending = std::iter::repeat_with(|| block_on(watch.message())).find_map(Result::err).unwrap();
    assert_eq!(ending.code(), tonic::Code::Unauthenticated);
    assert_mentions(&site.amber("apps").refusal(), &["revoked"]);
    site.heddle_as(&token, &["kill", &app]).success();
}

#[test]
fn a_mode_says_what_a_promotion_takes() {
    let site = Site::new(1);
    let revision = site.amber("policy push fair").line();
    let promote = format!("policy promote {revision}");
    site.admin("tenant limit amber --mode approval").success();
    assert_mentions(&site.amber(&promote).refusal(), &["needs approval"]);
    site.admin(&format!("policy approve {revision}")).success();
    site.amber(&promote).success();

    site.admin("tenant limit amber --mode shadow-only").success();
    assert_eq!(site.amber("policy status --json").json()["live"], json!([]));
    assert_mentions(&site.amber(&promote).refusal(), &["only shadow"]);
    site.amber(&format!("policy shadow {revision}")).success();
}

#[test]
fn pushes_stop_at_each_quota_and_the_tenant_sees_its_use() {
    let (site, component) = (Site::new(1), guest("", ""));
    site.write("guest.wasm", &component);
    let (size, first) = (component.len(), site.amber("policy push guest.wasm").line());
    let used = &site.ambers_account()["used"];
    assert_eq!((&used["revisions"], &used["stored_bytes"]), (&json!(1), &json!(size)));
    for (flag, tight, roomy, cause) in [
        ("revisions", 1, "100", "1 stored revisions"),
        ("storage", 2 * size - 1, "1M", "stored bytes"),
        ("uploads", size, "1M", "uploaded bytes an hour"),
        ("memory", 1 << 16, "256Mi", "ran out of memory"),
    ] {
        site.admin(&format!("tenant limit amber --{flag} {tight}")).success();
        assert_mentions(&site.amber("policy push guest.wasm").refusal(), &[cause]);
        site.birch("policy push guest.wasm").success();
        site.admin(&format!("tenant limit amber --{flag} {roomy}")).success();
    }
    site.admin("tenant limit amber --revisions 1").success();
    site.amber(&format!("policy remove {first}")).success();
    site.amber("policy push guest.wasm").success();
}

#[test]
fn a_tenant_reads_its_own_log_up_to_its_quota() {
    let site = Site::new(8);
    site.write("guest.wasm", guest("", "(call $log (i32.const 16) (i32.const 5))"));
    let revision = site.amber("policy push guest.wasm").line();
    site.amber(&format!("policy promote {revision}")).success();
    site.admin("tenant limit amber --log 1").success();
    (0..8).for_each(|_| drop(site.amber(&tasks(1)).line()));
    wait_until("a line to be dropped", || site.ambers_account()["log_lines_dropped"] != 0);
    assert_mentions(&site.amber(&format!("policy log {revision}")).success(), &["guest"]);
}

#[test]
fn whoever_gets_a_subtree_next_gets_nothing_of_the_last_holders() {
    let site = Site::new(2);
    let (revision, app) = (site.amber("policy push fair").line(), site.amber(&tasks(1)).line());
    site.amber(&format!("policy promote {revision}")).success();
    site.wait_for_running(&app, 1);
    site.admin("tenant remove amber").success();
    assert_mentions(&site.amber("status").refusal(), &["revoked"]);
    assert_eq!(site.admin("policy status --json").json()["revisions"], json!([]));
    assert_eq!(site.app(&app).state(), State::Running);

    let heir = site.admin("tenant add amber --queue amber").line();
    assert_eq!(changes(&site.heddle_as(&heir, &["audit", "--json"]).json()).len(), 1);
    assert_mentions(&site.heddle_as(&heir, &["logs", &app]).refusal(), &[&app]);
}

fn changes(log: &Value) -> Vec<String> {
    let line = |it: &Value| format!("{}: {}", it["user"].as_str().unwrap(), it["change"].as_str().unwrap());
    log["records"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn the_audit_log_says_who_changed_what_and_outlives_a_crash() {
    let mut site = Site::new(2);
    let (revision, app) = (site.amber("policy push fair").line(), site.birch(&tasks(1)).line());
    site.amber(&format!("policy promote {revision}")).success();
    site.amber("policy rollback").success();
    site.amber("tenant limit amber --jobs 9").refusal();
    for line in ["tenant limit birch --jobs 9", &format!("kill {app}"), "drain node", "user add carol"] {
        site.admin(line).success();
    }
    site.host.restart();

    let all = changes(&site.admin("audit --json").json());
    let expected = [
        "added the tenant amber on root.amber",
        "added the tenant birch on root.birch",
        "amber: pushed rev-1",
        "amber: promoted rev-1",
        "amber: rolled back rev-1",
        "gave the tenant birch mode free, jobs 9",
        "ended app-1",
        "drained the node node",
        "added the user carol",
    ];
    assert_eq!(all.len(), expected.len(), "{all:#?}");
    all.iter().zip(expected).for_each(|(line, part)| assert_mentions(line, &[part]));
    assert_eq!(changes(&site.birch("audit --json").json()), [1, 5, 6].map(|at| all[at].clone()));
    assert_eq!(changes(&site.admin("audit --json --user amber --last 2").json()), all[3..5]);
}
