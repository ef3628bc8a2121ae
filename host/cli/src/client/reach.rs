//! How every command finds a running host, and says what it answered.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use clap::Args;
use heddle_api::{Connection, Target, Token};
use tonic::{Code, Status};

#[derive(Args, Clone, Debug)]
pub struct HostFlags {
    /// Reach the host over the network, with the token in HEDDLE_TOKEN, in place of the socket in HEDDLE_HOME
    #[arg(long, value_name = "HOST:PORT", env = "HEDDLE_ADDRESS", hide_env_values = true)]
    address: Option<String>,
}

impl HostFlags {
    pub fn target(&self) -> Result<Target> {
        let token = token()?;
        Ok(match self.address.as_deref().map(str::trim).filter(|address| !address.is_empty()) {
            None => Target::Socket { path: heddle_api::socket_path(&home()?), token },
            Some(address) => {
                let advice = "a host on the network needs a token: set HEDDLE_TOKEN to one from `heddle user add`";
                Target::Network { address: address.into(), token: token.context(advice)? }
            }
        })
    }

    /// Connects, and does `work` on this thread.
    pub fn call<T>(&self, work: impl AsyncFnOnce(Connection) -> Result<T>) -> Result<T> {
        block_on(async { work(self.target()?.connect().await?).await })
    }
}

/// The state folder.
pub fn home() -> Result<PathBuf> {
    let named = env::var_os("HEDDLE_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
    let home = named.or_else(heddle_api::default_home).context("set HEDDLE_HOME to the host's state folder")?;
    Ok(std::path::absolute(home)?)
}

/// An empty one is refused too: it is what a failed `$(...)` leaves, and the caller's account may have more rights.
pub fn token() -> Result<Option<Token>> {
    env::var_os("HEDDLE_TOKEN").map(|text| text.to_string_lossy().parse()).transpose().context("HEDDLE_TOKEN")
}

/// Runs `work` on this thread. A `Status` that it fails with comes out [`plain`].
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(work);
    // Dropping it would wait for a write to a pipe that nobody reads.
    runtime.shutdown_background();
    result.map_err(|error| error.downcast_ref().map(plain).unwrap_or(error))
}

/// One line, without gRPC's codes and metadata.
pub fn plain(status: &Status) -> anyhow::Error {
    let words = status.message().lines().collect::<Vec<_>>().join("; ");
    match status.code() {
        _ if is_broken(status) => anyhow!("the connection to the host broke: {words}"),
        code if words.is_empty() => anyhow!("the host answered: {}", code.description()),
        _ => anyhow!(words),
    }
}

/// The connection failed, so the host may or may not have acted. Only a status made on this side has a source.
pub fn is_broken(status: &Status) -> bool {
    std::error::Error::source(status).is_some()
}

/// The host is away, or is stopping, and the same call may succeed later.
pub fn is_passing(status: &Status) -> bool {
    is_broken(status) || status.code() == Code::Unavailable
}
