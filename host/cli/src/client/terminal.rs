//! Writing while a task runs. A reader such as `less` may hold a write up for ever, and Ctrl-C must still be heard.

use std::io::{self, Write};

use tokio::sync::Mutex;

use crate::text;

/// Both streams may be one pipe, where a long write is not atomic.
static TURN: Mutex<()> = Mutex::const_new(());

pub async fn write(is_stderr: bool, bytes: Vec<u8>) -> io::Result<()> {
    if bytes.is_empty() {
        return Ok(());
    }
    let all = move |out: &mut dyn Write| out.write_all(&bytes).and_then(|()| out.flush());
    let _turn = TURN.lock().await;
    tokio::task::spawn_blocking(move || if is_stderr { all(&mut io::stderr()) } else { all(&mut io::stdout()) }).await?
}

/// Our own words among a task's. Nothing fails for want of them.
pub async fn remark(line: &str) {
    _ = write(true, format!("heddle: {}\n", text::printable(line)).into()).await;
}
