//! The files that the host adds to a job's uploads.

use std::sync::Arc;

use heddle_lab::files::Stored;

use crate::access::Caller;
use crate::{Refusal, Shared, insight, policies};

pub async fn fetch(shared: &Arc<Shared>, caller: &Arc<Caller>, name: &str) -> Result<Vec<u8>, Refusal> {
    let (home, caller) = (shared.home.folder.clone(), caller.clone());
    match Stored::named(name).ok_or_else(|| Refusal::no_such("stored file", name))? {
        Stored::History => insight::history_file(shared, &caller).await,
        Stored::Revision(number) => {
            let file = shared.handle.read(move |host| {
                Ok(policies::bytes_file(&home, host.engine.ledger.policies.seen_by(&caller, number)?))
            });
            let unreadable = |error| Refusal::Conflict(format!("{name} cannot be read: {error}"));
            tokio::fs::read(file.await?).await.map_err(unreadable)
        }
    }
}
