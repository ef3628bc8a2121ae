//! `heddle replay`.

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;
use std::thread;

use anyhow::Result;
use heddle_server::replay::{Divergence, Replay};

use crate::{client, inputs, text};

pub fn run() -> Result<ExitCode> {
    let (home, catalog) = (client::home()?, Arc::new(inputs::catalog()?));
    let replay = move || Replay::of_journal(&home, catalog).map(|it| it.map(|done| (done.inputs, done.decisions)));
    let replay = thread::Builder::new().stack_size(heddle_sandbox::STACK_BYTES).spawn(replay)?;
    match replay.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))? {
        Ok((inputs, decisions)) => {
            writeln!(io::stdout(), "{inputs} inputs gave the {decisions} recorded decisions again")?;
            Ok(ExitCode::SUCCESS)
        }
        Err(Divergence { time, recorded, replayed }) => {
            let time = jiff::Timestamp::from_millisecond(time.try_into()?)?;
            let (recorded, replayed) = (text::printable(&recorded), text::printable(&replayed));
            writeln!(io::stdout(), "the replay differs at {time}\nrecorded: {recorded}\nreplayed: {replayed}")?;
            Ok(ExitCode::FAILURE)
        }
    }
}
