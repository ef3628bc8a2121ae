use super::*;

const TOP: &str = "root.org.mine";
const TREE: &str = "root.queues=rival,org root.org.queues=mine,secret root.org.mine.queues=x,y
    root.org.disable_preemption=true root.org.secret.user-settings.outsider.weight=0.5 user.outsider.max-parallel-apps=3
    queue-mappings=u:outsider:secret root.org.acl_submit_applications=outsider node-locality-delay=7";

fn stored(keys: &str) -> crate::Settings {
    let pairs = TREE.split_whitespace().chain(keys.split_whitespace()).filter_map(|pair| pair.split_once('='));
    pairs.map(|(key, value)| (format!("{SCHEDULER}{key}"), value.into())).collect()
}

fn size(memory: i64, vcores: i64) -> Resources {
    let mut size = Resources::ZERO;
    (size[0], size[1]) = (memory, vcores);
    size
}

/// Each of the subtree's queues has what it has in the whole tree, and nothing else is named.
#[track_caller]
fn check(keys: &str) {
    let (stored, partitions) = (stored(keys), [("", size(64_000, 64)), ("gpu", size(16_000, 16))]);
    let cut: crate::Settings = portable(&stored, TOP, &partitions).unwrap().into_iter().collect();
    let text = format!("{cut:?}");
    assert!(["rival", "secret", "outsider"].iter().all(|name| !text.contains(name)), "{text}");
    assert!(text.contains("node-locality-delay"), "{text}");

    let [whole, cut] = [&stored, &cut].map(|settings| Config::new(&properties_of(settings)).unwrap());
    for path in [TOP, "root.org.mine.x", "root.org.mine.y"] {
        let [before, after] = [&whole, &cut].map(|config| {
            let queue = config.find_queue(path).unwrap();
            assert!(!config.queues[queue].preemptable);
            let shares = config.entitlements(&partitions).queues.swap_remove(queue).shares;
            shares.iter().flat_map(|it| [it.guarantee.memory(), it.maximum.memory()]).collect::<Vec<_>>()
        });
        assert!(before[0] > 0 && before.iter().zip(&after).all(|(a, b)| a.abs_diff(*b) <= 1), "{before:?} {after:?}");
    }
}

const PERCENTAGES: &str = "root.rival.capacity=60 root.org.capacity=40 root.org.maximum-capacity=80
    root.org.mine.capacity=25 root.org.mine.maximum-capacity=50 root.org.secret.capacity=75
    root.org.mine.x.capacity=30 root.org.mine.y.capacity=70";

#[test]
fn a_subtree_keeps_its_percentages() {
    check(PERCENTAGES);
}

#[test]
fn a_subtree_keeps_its_share_of_a_label() {
    let shares = [("", 100), (".rival", 50), (".org", 50), (".org.mine", 100), (".org.mine.x", 100)];
    let keys = shares.map(|(path, percent)| format!("root{path}.accessible-node-labels.gpu.capacity={percent}"));
    check(&format!("{PERCENTAGES} {}", keys.join(" ")));
}

#[test]
fn a_subtree_keeps_its_weights() {
    check(
        "root.rival.capacity=1w root.org.capacity=3w root.org.mine.capacity=2w root.org.secret.capacity=5w
         root.org.mine.x.capacity=1w root.org.mine.y.capacity=4w",
    );
}

#[test]
fn a_subtree_keeps_its_amounts() {
    check(
        "root.rival.capacity=[memory=32000,vcores=32] root.org.capacity=[memory=32000,vcores=32]
         root.org.mine.capacity=[memory=8000,vcores=8] root.org.mine.maximum-capacity=[memory=20000,vcores=20]
         root.org.secret.capacity=[memory=24000,vcores=24]
         root.org.mine.x.capacity=[memory=2000,vcores=2] root.org.mine.y.capacity=[memory=6000,vcores=6]",
    );
}

#[test]
fn a_subtree_keeps_its_vectors() {
    check(
        "legacy-queue-mode.enabled=false root.rival.capacity=[memory=4000,vcores=50%] root.org.capacity=1w
         root.org.mine.capacity=[memory=25%,vcores=2w] root.org.secret.capacity=1w
         root.org.mine.x.capacity=40 root.org.mine.y.capacity=1w",
    );
}
