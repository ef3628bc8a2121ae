//! How long each command takes, as a whole process.

use anyhow::{Result, ensure};
use heddle_api::v1::App;

use crate::calls::other_queue;
use crate::cluster::Cluster;
use crate::figures::time;

pub async fn measure(cluster: &Cluster, ended: &str, busy: &App, trials: u32) -> Result<()> {
    let heddle = |arguments: &[&str]| {
        let done = cluster.host.command(arguments).output()?;
        ensure!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
        Ok(String::from_utf8(done.stdout)?.trim().to_owned())
    };
    let (container, queues) = (&*busy.containers[0].id, [other_queue(cluster, busy)?, &busy.queue]);
    for line in ["--version", "status", "apps", "apps --json", "nodes", "nodes --json", "queues", "user list", "reload"]
        .into_iter()
        .chain(["apps APP", "logs APP", "logs CONTAINER", "wait ENDED", "priority APP 0"])
        .chain(["explain APP", "explain root", "events", "metrics", "policy status"])
    {
        let named = line.replace("APP", &busy.id).replace("CONTAINER", container).replace("ENDED", ended);
        let arguments: Vec<_> = named.split(' ').collect();
        time(&format!("heddle {line}"), trials, async |_| heddle(&arguments)).await?;
    }
    let submit = ["run", "--detach", "--queue", &busy.queue, "sleep", "86400"];
    let own = time("heddle run --detach", trials, async |_| heddle(&submit)).await?;
    time("heddle kill", trials, async |n| heddle(&["kill", &own[n]])).await?;
    time("heddle move", trials, async |n| heddle(&["move", &busy.id, queues[n % 2]])).await?;
    time("heddle drain", trials, async |n| heddle(&["drain", "node0", "--undo"][..2 + n % 2])).await?;
    let shrink = async |n: usize| heddle(&["resize", &busy.containers[n].id, "--resources", "memory=1Gi"]);
    time("heddle resize", trials.min(busy.containers.len() as u32), shrink).await.map(drop)
}
