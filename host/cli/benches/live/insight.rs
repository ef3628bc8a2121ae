//! What watching a full cluster costs the watcher, and whoever needs the scheduling thread meanwhile.

use std::time::{Duration, Instant};

use anyhow::Result;
use heddle_api::MAX_ANSWER_BYTES;
use heddle_api::v1::apps_client::AppsClient;
use heddle_api::v1::insight_client::InsightClient;
use heddle_api::v1::{AppName, ExplainRequest, ExportRequest, MetricsRequest, SurveyRequest};
use tokio::time::sleep;

use crate::cluster::Cluster;
use crate::figures::{figure, spread, time};
use crate::support::Host;

pub async fn measure(cluster: &Cluster, app: &str, trials: u32) -> Result<()> {
    let host = &cluster.host;
    let connection = host.target(None).connect().await?;
    let client = InsightClient::new(connection).max_decoding_message_size(MAX_ANSWER_BYTES);
    let explain = async |subject: &str| Ok(client.clone().explain(ExplainRequest { subject: subject.into() }).await?);
    let survey = SurveyRequest { queues: 15, ..SurveyRequest::default() };
    let export = async |is_snapshot| {
        let (mut client, request) = (client.clone(), ExportRequest::default());
        let answer = if is_snapshot { client.snapshot(request).await } else { client.export_history(request).await };
        let mut parts = answer?.into_inner();
        while parts.message().await?.is_some() {}
        Ok(())
    };
    let few = trials.div_ceil(6);
    beside(host, "a pause of 100 ms", trials, async || {
        sleep(Duration::from_millis(100)).await;
        Ok(())
    })
    .await?;
    beside(host, "Insight.Explain, of an app", trials, async || explain(app).await).await?;
    beside(host, "Insight.Explain, of root", trials, async || explain("root").await).await?;
    beside(host, "Insight.Metrics", trials, async || Ok(client.clone().metrics(MetricsRequest {}).await?)).await?;
    beside(host, "Insight.Survey", trials, async || Ok(client.clone().survey(survey.clone()).await?)).await?;
    beside(host, "Insight.ExportHistory", few, async || export(false).await).await?;
    beside(host, "Insight.Snapshot", few, async || export(true).await).await
}

/// Times `call`, and a call that needs the scheduling thread and nothing else, which is made throughout.
pub async fn beside<T>(host: &Host, name: &str, trials: u32, call: impl AsyncFn() -> Result<T>) -> Result<()> {
    let (mut apps, mut delays) = (AppsClient::new(host.target(None).connect().await?), Vec::new());
    let probe = async {
        loop {
            let start = Instant::now();
            apps.get(AppName { app: "app-0".into() }).await.ok();
            delays.push(start.elapsed());
            sleep(Duration::from_millis(1)).await;
        }
    };
    tokio::select! {
        timed = time(name, trials, async |_| call().await.map(drop)) => drop(timed?),
        () = probe => {}
    }
    if !delays.is_empty() {
        spread_and_longest("  a trivial call meanwhile", delays);
    }
    Ok(())
}

pub fn spread_and_longest(name: &str, times: Vec<Duration>) {
    let longest = times.iter().max().copied().unwrap_or_default();
    spread(name, times);
    figure("    the longest", format_args!("{:7.2} ms", longest.as_secs_f64() * 1e3));
}
