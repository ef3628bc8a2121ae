use std::time::{Duration, Instant};

use heddle_api::{ConnectError, Connection, Target};
use tonic::Status;

use super::reach::is_passing;
use super::terminal;

/// The default lease. A host that is away for longer has lost its tasks anyway.
const PATIENCE: Duration = Duration::from_secs(600);
/// Nobody needs telling about a wait that is shorter.
pub const MOMENT: Duration = Duration::from_secs(2);

/// Waits out a restart of the host. Make a new one after each success.
#[derive(Default)]
pub struct Retry {
    since: Option<Instant>,
    has_told: bool,
}

impl Retry {
    /// For calls that are made alongside another, which does the telling.
    pub fn silent() -> Self {
        Self { since: None, has_told: true }
    }

    /// Returns when it is time to call again, or gives the failure back if that would be of no use.
    pub async fn pause(&mut self, failure: Status) -> Result<(), Status> {
        let waited = self.since.get_or_insert_with(Instant::now).elapsed();
        if !is_passing(&failure) || waited > PATIENCE {
            return Err(failure);
        }
        if waited > MOMENT && !std::mem::replace(&mut self.has_told, true) {
            terminal::remark("the host does not answer; trying again").await;
        }
        back_off(waited).await;
        Ok(())
    }
}

/// Briefly at first, since most waits are short.
pub async fn back_off(waited: Duration) {
    tokio::time::sleep((waited / 4).clamp(Duration::from_millis(20), Duration::from_secs(1))).await;
}

/// In a script, `heddle serve &` may be the line before.
pub async fn connect_patiently(target: &Target) -> Result<Connection, ConnectError> {
    let start = Instant::now();
    loop {
        match target.connect().await {
            Err(_) if start.elapsed() < MOMENT => back_off(start.elapsed()).await,
            outcome => return outcome,
        }
    }
}

/// For a call that does no harm when it is made twice.
pub async fn retrying<T>(mut call: impl AsyncFnMut() -> Result<tonic::Response<T>, Status>) -> Result<T, Status> {
    let mut retry = Retry::default();
    loop {
        match call().await {
            Ok(answer) => return Ok(answer.into_inner()),
            Err(failure) => retry.pause(failure).await?,
        }
    }
}
