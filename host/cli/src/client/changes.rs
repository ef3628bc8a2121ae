use heddle_api::Connection;
use heddle_api::v1::apps_client::AppsClient;
use heddle_api::v1::change::Of;
use heddle_api::v1::{AppName, Change};
use tonic::{Status, Streaming};

use super::retry::Retry;

pub fn apps_client(connection: Connection) -> AppsClient<Connection> {
    AppsClient::new(connection).max_decoding_message_size(heddle_api::MAX_ANSWER_BYTES)
}

/// `Apps.Watch`, through restarts of the host. After each, it begins again with how things are then.
pub struct Changes {
    client: AppsClient<Connection>,
    app: String,
    stream: Option<Streaming<Change>>,
    is_over: bool,
}

impl Changes {
    pub fn of(app: &str, connection: Connection) -> Self {
        Self { client: apps_client(connection), app: app.into(), stream: None, is_over: false }
    }

    /// `None` once the app and all its containers have ended.
    pub async fn next(&mut self) -> Result<Option<Of>, Status> {
        let mut retry = Retry::default();
        loop {
            match self.receive().await {
                Err(failure) => retry.pause(failure).await?,
                change => return change,
            }
        }
    }

    async fn receive(&mut self) -> Result<Option<Of>, Status> {
        let mut stream = match self.stream.take() {
            Some(stream) => stream,
            None => self.client.watch(AppName { app: self.app.clone() }).await?.into_inner(),
        };
        while let Some(change) = stream.message().await? {
            // A newer host may tell of things that we do not know.
            let Some(change) = change.of else { continue };
            self.is_over = matches!(&change, Of::App(app) if app.ended.is_some() && app.running == 0);
            self.stream = Some(stream);
            return Ok(Some(change));
        }
        if self.is_over { Ok(None) } else { Err(Status::unavailable("the host has stopped")) }
    }
}
