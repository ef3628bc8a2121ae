use anyhow::Result;
use clap::Args;
use heddle_api::v1::push_head::Source;
use heddle_api::v1::push_part::Of;
use heddle_api::v1::{PushHead, PushPart};
use heddle_lab::Catalog;
use heddle_sandbox::Limits;

use super::client;
use crate::client::HostFlags;
use crate::client::words::say;
use crate::inputs::key_and_value;

const CHUNK_BYTES: usize = 1 << 20;

#[derive(Args)]
pub struct Arguments {
    /// A shipped policy, or a component from `heddle policy build`
    #[arg(value_name = "NAME|FILE.wasm")]
    policy: String,
    /// The top of the subtree that it is for [default: root, or a tenant's own queue]
    #[arg(long)]
    queue: Option<String>,
    /// One of its settings, as SETTING or POLICY.SETTING; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    set: Vec<(String, String)>,
    #[command(flatten)]
    host: HostFlags,
}

pub fn run(Arguments { policy, queue, set, host }: Arguments) -> Result<()> {
    let (source, bytes) = if Catalog::shipped(&policy).is_some() {
        (Source::Name(policy), Vec::new())
    } else {
        let bytes = Catalog::read(&policy, &Limits::default())?;
        (Source::Bytes(bytes.len() as u64), bytes)
    };
    let head = PushHead { source: Some(source), queue: queue.unwrap_or_default(), settings: set.into_iter().collect() };
    let chunks = bytes.chunks(CHUNK_BYTES).map(|chunk| Of::Chunk(chunk.to_vec()));
    let parts: Vec<_> = [Of::Head(head)].into_iter().chain(chunks).map(|of| PushPart { of: Some(of) }).collect();
    let pushed = host.call(async |connection| Ok(client(connection).push(tokio_stream::iter(parts)).await?))?;
    Ok(say(&pushed.into_inner().id)?)
}
