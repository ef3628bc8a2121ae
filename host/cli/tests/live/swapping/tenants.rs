use super::*;

impl Cluster {
    fn tenant(&self, name: &str, queue: &str) -> impl Fn(&[&str]) -> Output {
        let token = self.heddle(&["tenant", "add", name, "--queue", queue]).line();
        move |arguments| self.heddle_as(&token, &[&["policy"], arguments].concat())
    }
}

#[test]
fn a_tenant_swaps_within_its_subtree_and_learns_nothing_of_the_rest() {
    let cluster = Cluster::new(1, &[NO_PREEMPTION]);
    let (ann, bob) = (cluster.tenant("ann", "root.a"), cluster.tenant("bob", "root.b"));
    let (own, clusters) = (ann(&["push", "deadline"]).line(), cluster.deploy(&["utilization"]));
    ann(&["promote", &own]).success();
    assert!(cluster.serves_deadlines_in("a1") && !cluster.serves_deadlines_in("b"));

    for command in ["promote", "shadow", "rollback", "remove", "status", "log"] {
        let absent = bob(&[command, "rev-9"]).refusal();
        [&own, &clusters].iter().for_each(|id| assert_eq!(bob(&[command, id]).refusal(), absent.replace("rev-9", id)));
    }
    for queue in ["root.a", "a1", "root"] {
        let refusal = |queue| bob(&["push", "fifo", "--queue", queue]).refusal();
        assert_eq!(refusal(queue), refusal("elsewhere").replace("elsewhere", queue));
    }
    bob(&["rollback"]).refusal();
    let status = bob(&["status", "--json"]).success();
    assert!(!status.contains("rev-") && !status.contains("root.a"), "{status}");

    // An administrator's bare rollback is about the cluster's own.
    ann(&["promote", &own]).success();
    cluster.policy(&["rollback"]).success();
    assert_eq!(cluster.status().live, [own]);
    ann(&["rollback"]).success();
    assert!(!cluster.serves_deadlines_in("a1"));
}

#[test]
fn an_administrator_can_ask_for_approval_allow_only_shadows_or_keep_a_role() {
    let cluster = Cluster::new(1, &[NO_PREEMPTION]);
    let ann = cluster.tenant("ann", "root.a");
    let set_mode = |mode| cluster.heddle(&["tenant", "limit", "ann", "--mode", mode]).success();
    set_mode("approval");
    let own = ann(&["push", "deadline"]).line();
    assert_mentions(&ann(&["promote", &own]).refusal(), &["heddle policy approve rev-1"]);
    ann(&["approve", &own]).refusal();
    cluster.policy(&["approve", &own]).success();
    assert!(!cluster.serves_deadlines_in("a1"));
    ann(&["promote", &own]).success();
    assert!(cluster.serves_deadlines_in("a1"));

    cluster.deploy(&["fifo", "--queue", "a"]);
    for command in ["promote", "shadow"] {
        assert_mentions(&ann(&[command, &own]).refusal(), &["an administrator's policy"]);
    }
    ann(&["rollback", "--queue", "root.a"]).refusal();
    cluster.policy(&["rollback"]).success();

    set_mode("shadow-only");
    assert!(!cluster.serves_deadlines_in("a1"));
    assert_mentions(&ann(&["promote", &own]).refusal(), &["only shadow"]);
    ann(&["shadow", &own]).success();
    let audit = cluster.heddle(&["audit"]).success();
    assert_mentions(&audit, &["approved rev-1 (deadline", "promoted rev-1", "began to shadow rev-1"]);
}

#[test]
fn a_tenant_that_is_removed_leaves_nothing_in_force_or_for_its_namesake() {
    let cluster = Cluster::new(1, &[NO_PREEMPTION]);
    let ann = cluster.tenant("ann", "root.a");
    ann(&["promote", &ann(&["push", "deadline"]).line()]).success();
    cluster.heddle(&["tenant", "remove", "ann"]).success();
    assert!(!cluster.serves_deadlines_in("a1"));
    assert!(!cluster.tenant("ann", "root.a")(&["status"]).success().contains("rev-"));
}

#[test]
fn a_tenant_chooses_who_is_given_up_and_cannot_keep_borrowed_room() {
    let cluster = Cluster::new(4, &[]);
    let bob = cluster.tenant("bob", "root.b");
    for (policy, victim) in [(component(OLDEST), 1), (component(IDLE), 4), (Guest::named("loop-in-plan").component, 4)]
    {
        let revision = bob(&["push", cluster.guest(&policy)]).line();
        let borrower = cluster.fill("b", 4);
        bob(&["promote", &revision, "--unguarded"]).success();
        let owner = cluster.fill("a1", 1);
        let first = &cluster.preempted(&borrower)[0];
        assert_eq!(first.id, format!("{borrower}.{victim}"));
        assert_eq!(first.reason.contains(&revision), victim == 1, "{}", first.reason);
        assert!(!first.reason.contains(&owner) && !first.reason.contains("root.a"), "{}", first.reason);
        bob(&["rollback", &revision]);
        cluster.heddle(&["kill", &borrower, &owner]).success();
    }
    // Rounds that were planned on several threads are decided the same on one.
    cluster.heddle(&["replay"]).success();
}
