//! `heddle run`: a task that behaves as a command run here would.

use std::io::{self, ErrorKind};
use std::pin::pin;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::Args;
use heddle_api::Target;
use heddle_api::v1::AppName;
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::apps::warn_if_held_down;
use super::changes::apps_client;
use super::follow::Follower;
use super::output::Framing;
use super::reach::{HostFlags, block_on, plain};
use super::retry::{connect_patiently, retrying};
use super::submission::Submission;
use super::words::say;

/// How long the last words of cancelled tasks are waited for.
const FAREWELL: Duration = Duration::from_secs(15);

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    submission: Submission,
    /// Print only the app's id, and leave it running
    #[arg(long, short)]
    detach: bool,
    #[command(flatten)]
    host: HostFlags,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let framing = if arguments.submission.count() > 1 { Framing::Lines } else { Framing::Bytes };
    let (request, target) = (arguments.submission.request()?, arguments.host.target()?);
    block_on(async {
        let connection = connect_patiently(&target).await?;
        let mut interrupts = Interrupts::listen()?;
        let mut client = apps_client(connection.clone());
        let mut submit = pin!(retrying(async || client.submit(request.clone()).await));
        let app = tokio::select! {
            app = &mut submit => app?,
            code = interrupts.next() => {
                // The host may have it already, and only its answer tells us what to cancel.
                let app = interrupts.unless(submit).await.context("the app may have been submitted: see `heddle apps`")?;
                return cancel(&target, &app?.id, &mut interrupts).await.map(|()| code);
            }
        };
        request.priority.into_iter().for_each(|priority| warn_if_held_down(&app, priority));
        let app = app.id;
        if arguments.detach {
            say(&app)?;
            return Ok(ExitCode::SUCCESS);
        }

        let mut following = pin!(Follower::new(target.clone(), connection, Some(framing)).holding().follow(&app));
        tokio::select! {
            outcome = &mut following => match outcome.map_err(anyhow::Error::downcast::<io::Error>) {
                Ok(outcome) => Ok(outcome.exit_code()),
                Err(Ok(unwritten)) => {
                    cancel(&target, &app, &mut interrupts).await?;
                    match unwritten.kind() {
                        ErrorKind::BrokenPipe => Ok(killed_by(SignalKind::pipe())),
                        _ => bail!("{app} was cancelled, since its output cannot be written: {unwritten}"),
                    }
                }
                Err(Err(error)) => {
                    let cause = error.downcast_ref().map(plain).unwrap_or(error);
                    bail!("{cause}\n{app} may still run: see `heddle logs --follow {app}`")
                }
            },
            code = interrupts.next() => {
                cancel(&target, &app, &mut interrupts).await?;
                interrupts.unless(tokio::time::timeout(FAREWELL, following)).await;
                Ok(code)
            }
        }
    })
}

/// On a connection of its own, since unread output may have filled the other.
async fn cancel(target: &Target, app: &str, interrupts: &mut Interrupts) -> Result<()> {
    let kill = async || {
        let connection = target.connect().await.map_err(|error| tonic::Status::unavailable(error.to_string()))?;
        apps_client(connection).kill(AppName { app: app.into() }).await
    };
    match interrupts.unless(retrying(kill)).await {
        Some(Ok(_)) => Ok(()),
        Some(Err(failure)) => bail!("{app} could not be cancelled: {}", plain(&failure)),
        None => bail!("{app} may still run: end it with `heddle kill {app}`"),
    }
}

struct Interrupts {
    interrupt: Signal,
    terminate: Signal,
}

impl Interrupts {
    fn listen() -> io::Result<Self> {
        Ok(Self { interrupt: signal(SignalKind::interrupt())?, terminate: signal(SignalKind::terminate())? })
    }

    async fn next(&mut self) -> ExitCode {
        tokio::select! {
            _ = self.interrupt.recv() => killed_by(SignalKind::interrupt()),
            _ = self.terminate.recv() => killed_by(SignalKind::terminate()),
        }
    }

    /// `None` if another signal comes first. One that comes at once is an echo: `timeout` sends each twice.
    async fn unless<T>(&mut self, work: impl Future<Output = T>) -> Option<T> {
        let insisting = async {
            _ = tokio::time::timeout(Duration::from_millis(200), async {
                loop {
                    self.next().await;
                }
            })
            .await;
            self.next().await
        };
        tokio::select! {
            done = work => Some(done),
            _ = insisting => None,
        }
    }
}

/// As a shell reports it.
fn killed_by(signal: SignalKind) -> ExitCode {
    ExitCode::from(128 + signal.as_raw_value() as u8)
}
