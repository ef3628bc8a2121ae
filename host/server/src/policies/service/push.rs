//! Receives a policy, checks it away from the scheduling thread, and stores it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use heddle_api::v1::push_head::Source;
use heddle_api::v1::push_part::Of;
use heddle_api::v1::{self, PushPart};
use heddle_core::{Role, SetupError};
use heddle_lab::{Catalog, CatalogError};
use heddle_sandbox::{Compiled, LoadError, Quota};
use tonic::{Status, Streaming};

use super::{Turn, elsewhere, status, urgency_of};
use crate::access::Caller;
use crate::policies::loader::{Loader, Shelf, start};
use crate::policies::store::Code;
use crate::policies::{Author, Change, Revision, rules};
use crate::{Host, Input, Refusal, Settings, Shared};

const MAX_SETTINGS_BYTES: usize = 64 << 10;
/// A tenant's next push waits for this one, so a client that has gone silent is not waited for.
const SILENCE: Duration = Duration::from_secs(60);

/// What the scheduling thread knows that the checks need.
struct Intake {
    shelf: Arc<Shelf>,
    loader: Loader,
    queue: String,
    is_leaf: bool,
    quota: Option<Quota>,
}

pub async fn receive(
    shared: &Shared,
    caller: Arc<Caller>,
    mut parts: Streaming<PushPart>,
    turn: Turn,
) -> Result<v1::Revision, Status> {
    let Some(Of::Head(v1::PushHead { source: Some(source), queue, settings })) = next(&mut parts).await? else {
        return Err(Refusal::invalid("a push begins with a head, which has a policy's name or its size").into());
    };
    if settings.iter().map(|(key, value)| key.len() + value.len()).sum::<usize>() > MAX_SETTINGS_BYTES {
        return Err(Refusal::Invalid(format!("the settings pass the limit of {} KiB", MAX_SETTINGS_BYTES >> 10)).into());
    }
    let (shipped, uploaded) = match source {
        Source::Name(name) => (Catalog::shipped(&name).ok_or_else(|| unknown(&name))?, 0),
        Source::Bytes(size) => (&[][..], size),
    };
    let asker = caller.clone();
    let intake = shared.handle.read(move |host| admit(host, &asker, &queue, shipped.len() as u64, uploaded)).await?;
    let bytes = read_to_end(parts, uploaded).await?;

    let (shelf, checker) = (intake.shelf.clone(), caller.clone());
    let checked = elsewhere(urgency_of(&caller), move || {
        let (_turn, bytes) = (turn, if shipped.is_empty() { &bytes } else { shipped });
        let checked = intake.check(&checker, bytes, settings);
        checked.inspect_err(|_| shelf.store.sweep())
    });
    let (mut revision, code) = checked.await?;
    let store = move |host: &mut Host| {
        if caller.revoked.is_cancelled() {
            return Err(Refusal::Denied("the token has been revoked".into()));
        }
        let number = host.engine.ledger.policies.pushed + 1;
        revision.author.revision = Some(number);
        host.request(&caller.name, Input::Policy(Change::Pushed(Box::new(revision))))?;
        // The registry holds the files from here on.
        drop(code);
        status::show_numbered(&host.engine.ledger, number)
    };
    Ok(shared.handle.change(store).await?)
}

fn unknown(name: &str) -> Refusal {
    Refusal::NotFound(CatalogError::Unknown(format!("{name:.80}")).to_string())
}

fn admit(host: &mut Host, caller: &Caller, queue: &str, shipped: u64, uploaded: u64) -> Result<Intake, Refusal> {
    let queue = if queue.is_empty() { caller.top().into() } else { caller.queue(&host.engine, queue)? };
    let most = host.shared.options.catalog.sandbox().limits().component_bytes;
    if uploaded > most as u64 {
        return Err(refused(LoadError::TooLarge(most >> 20)));
    }
    rules::check_room(&host.engine.ledger, &caller.name, shipped + uploaded)?;
    host.charge_upload(&caller.name, uploaded)?;
    let (config, deployment) = (host.engine.scheduler.config(), &host.engine.policies);
    Ok(Intake {
        shelf: deployment.shelf.clone(),
        loader: deployment.loader.clone(),
        is_leaf: config.find_queue(&queue).is_some_and(|index| config.queues[index].is_leaf),
        quota: host.engine.ledger.tenants.get(&caller.name).map(|tenant| tenant.quota().fork()),
        queue,
    })
}

async fn next(parts: &mut Streaming<PushPart>) -> Result<Option<Of>, Status> {
    let part = tokio::time::timeout(SILENCE, parts.message()).await;
    Ok(part.map_err(|_| Status::deadline_exceeded("the upload has stalled"))??.and_then(|part| part.of))
}

async fn read_to_end(mut parts: Streaming<PushPart>, size: u64) -> Result<Vec<u8>, Status> {
    let mut bytes = Vec::new();
    loop {
        match next(&mut parts).await? {
            Some(Of::Chunk(chunk)) if (bytes.len() + chunk.len()) as u64 <= size => bytes.extend(chunk),
            None if bytes.len() as u64 == size => return Ok(bytes),
            _ => {
                return Err(
                    Refusal::Invalid(format!("the upload is not the {size} bytes that its head announced")).into()
                );
            }
        }
    }
}

fn refused(cause: impl std::fmt::Display) -> Refusal {
    Refusal::Invalid(format!("the policy is refused: {cause}"))
}

impl Intake {
    /// The revision still lacks its number. Its bytes are on disk, and stay there while the code is held.
    fn check(
        self,
        caller: &Caller,
        bytes: &[u8],
        given: BTreeMap<String, String>,
    ) -> Result<(Revision, Arc<Code>), Refusal> {
        let (store, quota) = (&self.shelf.store, self.quota.as_ref());
        let code = store.hold(&Compiled::digest(bytes));
        let compiled = store.compile(&code, bytes, quota).map_err(refused)?;
        let author = Author::from(&**compiled.identity());
        let roles: Vec<_> = Role::ALL.into_iter().filter(|&role| compiled.fills(role)).collect();
        if self.is_leaf && roles == [Role::QueueOrder] {
            return Err(refused(SetupError::NothingToOrder { policy: author.name, queue: self.queue }));
        }
        let settings = self.settings(&author.name, given);
        let half_life = start(&compiled, &settings, quota, Arc::default()).map_err(refused)?.needs().half_life;
        store
            .save(&code, bytes)
            .map_err(|error| Refusal::Exhausted(format!("the policy could not be stored: {error}")))?;
        let revision = Revision {
            author,
            bytes: bytes.len() as u64,
            queue: self.queue,
            settings,
            roles: roles.into_iter().map(|role| role.name().into()).collect(),
            half_life,
            owner: quota.map(|_| caller.name.clone()),
            pushed_by: caller.name.clone(),
            ..Revision::default()
        };
        Ok((revision, code))
    }

    /// An administrator's revision starts from the config's `POLICY.SETTING` keys, which are not a tenant's to see.
    fn settings(&self, policy: &str, given: BTreeMap<String, String>) -> Settings {
        let configured = if self.quota.is_none() { self.loader.configured(policy) } else { Vec::new() };
        let prefix = format!("{policy}.");
        let given = given.into_iter().map(|(key, value)| (key.strip_prefix(&prefix).unwrap_or(&key).into(), value));
        configured.into_iter().chain(given).collect::<BTreeMap<_, _>>().into_iter().collect()
    }
}
