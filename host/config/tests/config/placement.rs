use heddle_config::{Config, Rejection, Submission, Upkeep};
use heddle_resource::Resources;

use crate::{app, config};

const CLUSTER: [(&str, Resources); 1] = [("", Resources::new(1024, 16))];
const FLEXIBLE: &str = "root.queues=home; root.home.capacity=100; root.home.auto-queue-creation-v2.enabled=true";
const MANAGED: &str = "root.queues=home; root.home.capacity=100; root.home.auto-create-child-queue.enabled=true
    root.home.leaf-queue-template.capacity=50; queue-mappings=u:%user:home.%user";

fn path(config: &mut Config, submission: &Submission) -> Result<String, Rejection> {
    config.place(submission, &CLUSTER).map(|placement| config.queues[placement.queue].path.clone())
}

fn memory_of_created(config: &Config) -> Vec<i64> {
    config.entitlements(&CLUSTER).queues[2..].iter().map(|queue| queue.shares[0].guarantee.memory()).collect()
}

#[test]
fn a_short_name_must_be_unambiguous() {
    let mut config = config("legacy-queue-mode.enabled=false; root.queues=a,b; root.a.queues=x,y; root.b.queues=x");
    assert_eq!(path(&mut config, &app("ann", "y")).unwrap(), "root.a.y");
    assert_eq!(path(&mut config, &app("ann", "x")), Err(Rejection::AmbiguousQueue("x".into())));
    assert_eq!(path(&mut config, &app("ann", "a")), Err(Rejection::NotALeaf("root.a".into())));
    assert_eq!(path(&mut config, &app("ann", "default")), Err(Rejection::UnknownQueue("default".into())));
}

#[test]
fn a_template_applies_to_every_app_unless_hadoop_is_emulated() {
    let settings = format!(
        "{FLEXIBLE}; yarn.acl.enable=true; root.acl_submit_applications= ; root.acl_administer_queue= ;
         root.home.auto-queue-creation-v2.template.acl_submit_applications=ann; yarn.cluster.max-application-priority=9
         root.home.auto-queue-creation-v2.template.default-application-priority=3"
    );
    let priorities = |mut config: Config| {
        ["bob", "ann", "ann"]
            .map(|user| config.place(&app(user, "root.home.q"), &CLUSTER).ok().map(|placed| placed.priority))
    };
    assert_eq!(priorities(config(&settings)), [None, Some(3), Some(3)]);
    assert_eq!(priorities(config(&format!("{settings}; heddle.emulate-hadoop=true"))), [None, Some(0), None]);
}

#[test]
fn a_queue_named_from_a_short_parent_is_created_once() {
    let mut config = config(FLEXIBLE);
    for _ in 0..2 {
        assert_eq!(path(&mut config, &app("ann", "home.q")).unwrap(), "root.home.q");
    }
    assert_eq!(config.queues.len(), 3);
}

#[test]
fn a_managed_guarantee_passes_from_an_idle_leaf_to_the_oldest_app() {
    let mut config = config(MANAGED);
    let leaves = ["a", "b", "c", "d"].map(|user| config.place(&app(user, "default"), &CLUSTER).unwrap().queue);
    assert_eq!(memory_of_created(&config), [512, 512, 0, 0]);
    assert_eq!(config.entitlements(&CLUSTER).queues[leaves[3]].shares[0].nominal.memory(), 512);
    let oldest_app = |queue| [None, Some(2), Some(9), Some(4)][queue - leaves[0]];
    assert!(config.reassign_guarantees(&oldest_app, &CLUSTER));
    assert_eq!(memory_of_created(&config), [0, 512, 0, 512]);
    assert!(!config.reassign_guarantees(&oldest_app, &CLUSTER));
}

#[test]
fn a_removed_queue_gives_up_its_share_and_its_name() {
    let mut config = config(FLEXIBLE);
    let [leaf, _] =
        ["root.home.p.a", "root.home.b"].map(|queue| config.place(&app("ann", queue), &CLUSTER).unwrap().queue);
    let parent = config.queues[leaf].parent.unwrap();
    assert_eq!([1, parent, leaf].map(|queue| config.may_expire(queue)), [false, false, true]);
    config.remove_queue(leaf);
    config.remove_queue(parent);
    assert_eq!(memory_of_created(&config), [0, 0, 1024]);
    assert_eq!((config.find_queue("a"), config.may_expire(leaf)), (None, false));
    assert!(config.place(&app("ann", "root.home.p.a"), &CLUSTER).unwrap().queue > leaf);
}

#[test]
fn only_the_listed_monitors_run() {
    let on = "yarn.resourcemanager.scheduler.monitor.enable=true";
    assert_eq!((config(on).preemption.enabled, config(on).upkeep()), (true, Upkeep::default()));
    let package = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity";
    let config = config(&format!(
        "{on}; yarn.resourcemanager.scheduler.monitor.policies=\
         {package}.QueueManagementDynamicEditPolicy,{package}.AutoCreatedQueueDeletionPolicy"
    ));
    assert!(!config.preemption.enabled);
    assert_eq!(config.upkeep(), Upkeep { reassign_every_ms: Some(1500), expire_every_ms: Some(300_000) });
}
