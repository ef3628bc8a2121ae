//! Compiles strangers' bytes in a child process: wasmtime does not promise that compiling ends, or fits in memory.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{ExitCode, Stdio};
use std::sync::mpsc;
use std::thread;

use wasmtime::Engine;
use wasmtime::component::Component;

use crate::child::{Caps, Overrun, spare_a_processor};
use crate::shape::{self, Excess};
use crate::{Compiled, LoadError, Quota, Sandbox, direct, engine};

/// The hidden subcommand that must call [`compile_for_parent`].
pub const COMPILE_COMMAND: &str = "compile-for-host";

const ADMINISTRATORS_SECONDS: u64 = 600;
const MEMORY_BYTES: u64 = 2 << 30;
/// A Python policy's is about 40 MiB.
const MACHINE_CODE_BYTES: u64 = 256 << 20;
/// It is kept on disk, where a tenant's quota counts only the component. So it may be only so many times as large.
const SWELLING: u64 = 16;
const SMALLEST_COUNTED: u64 = 256 << 10;
/// Below scheduling, and above jobs: someone is waiting for a push.
const NICENESS: i32 = 5;
/// The child's exit code when its output is the reason why the component is invalid.
const INVALID: u8 = 3;
const TOO_MANY_DEFINITIONS: u8 = 4;
const REPEATED_CODE: u8 = 5;

/// The child's side: a component comes on standard input, and its machine code leaves on standard output.
pub fn compile_for_parent(caps: Caps) -> io::Result<ExitCode> {
    caps.confine(NICENESS)?;
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    match shape::excess(&bytes) {
        Some(Excess::Definitions) => return Ok(TOO_MANY_DEFINITIONS.into()),
        Some(Excess::RepeatedCode) => return Ok(REPEATED_CODE.into()),
        None => {}
    }
    let engine = Engine::new(&engine::config()).map_err(io::Error::other)?;
    let (output, code) = match engine.precompile_component(&direct::expose_module(&bytes)) {
        Ok(machine_code) => (machine_code, 0),
        Err(error) => (error.root_cause().to_string().into_bytes(), INVALID),
    };
    io::stdout().write_all(&output).and_then(|()| io::stdout().flush()).map(|()| code.into())
}

/// `None` if it could not be written.
pub(crate) fn keep_in(file: &Path, machine_code: &[u8]) -> Option<()> {
    let mut draft = tempfile::NamedTempFile::new_in(file.parent()?).ok()?;
    draft.write_all(machine_code).and_then(|()| draft.as_file().sync_data()).ok()?;
    draft.persist(file).ok().map(drop)
}

impl Sandbox {
    /// Blocks. With a `quota`, its limits apply, and its holder compiles one component at a time.
    ///
    /// The machine code is kept in the file `keep` and found there the next time. It is run as it is found, so that file
    /// must stand for these bytes alone, in a folder that nobody else can write to.
    pub fn compile_untrusted(
        &self,
        bytes: &[u8],
        quota: Option<&Quota>,
        keep: Option<&Path>,
    ) -> Result<Compiled, LoadError> {
        self.check_header(bytes)?;
        let _turn = quota.map(Quota::turn_to_compile);
        let component = match keep.and_then(|file| self.kept(file)) {
            Some(component) => component,
            None => self.adopt(&self.ask_child(bytes, quota)?, keep)?,
        };
        let compiled = self.examine(&component, bytes, quota);
        if let (Err(_), Some(file)) = (&compiled, keep) {
            _ = std::fs::remove_file(file);
        }
        compiled
    }

    /// Wasmtime refuses what another version or configuration compiled.
    pub(crate) fn kept(&self, file: &Path) -> Option<Component> {
        // SAFETY: only `keep_in` writes this file. It never changes one in place, and names one only once it is synced.
        unsafe { Component::deserialize_file(self.linker.engine(), file) }.ok()
    }

    /// Mapped from its file, code that never runs takes no memory. A full disk only forgoes that.
    fn adopt(&self, machine_code: &[u8], keep: Option<&Path>) -> Result<Component, LoadError> {
        let store = |file: &Path| keep_in(file, machine_code).and_then(|()| self.kept(file));
        // SAFETY: this is the whole output of our own compiler, from a child that ended well.
        let from_memory = || unsafe { Component::deserialize(self.linker.engine(), machine_code) };
        keep.and_then(store).map_or_else(from_memory, Ok).map_err(LoadError::engine)
    }

    fn ask_child(&self, bytes: &[u8], quota: Option<&Quota>) -> Result<Vec<u8>, LoadError> {
        let seconds = quota.map_or(ADMINISTRATORS_SECONDS, |quota| quota.allowance().compile_seconds);
        let caps = Caps { seconds, memory_bytes: MEMORY_BYTES };
        let broken = |error: io::Error| LoadError::Engine(format!("its compiler: {error}"));
        let mut command = caps.command(&self.program, COMPILE_COMMAND);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().map_err(broken)?;
        if quota.is_some() {
            spare_a_processor(child.id());
        }
        let (mut input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");

        let most = MACHINE_CODE_BYTES.min(SWELLING * SMALLEST_COUNTED.max(bytes.len() as u64));
        let (sender, answer) = mpsc::channel();
        let answer = thread::scope(|scope| {
            scope.spawn(move || {
                // A child that stops reading has died, and its status says why.
                _ = input.write_all(bytes);
                drop(input);
                let (mut answer, mut output) = (Vec::new(), output.take(most + 1));
                _ = sender.send(output.read_to_end(&mut answer).map(|_| answer));
            });
            let answer = match answer.recv_timeout(caps.deadline()) {
                Ok(Ok(answer)) if answer.len() as u64 <= most => return Ok(answer),
                Ok(Ok(_)) => Overrun::Output(most).into(),
                Ok(Err(error)) => broken(error),
                Err(_) => Overrun::Time(caps.deadline()).into(),
            };
            _ = child.kill();
            Err(answer)
        });
        let (status, answer) = (child.wait().map_err(broken)?, answer?);
        match status.code().and_then(|code| u8::try_from(code).ok()) {
            Some(0) => Ok(answer),
            Some(INVALID) => Err(LoadError::invalid(&String::from_utf8_lossy(&answer))),
            Some(TOO_MANY_DEFINITIONS) => Err(LoadError::TooManyDefinitions),
            Some(REPEATED_CODE) => Err(LoadError::RepeatedCode),
            _ => Err(caps.overrun(status).unwrap_or(Overrun::Crash(status)).into()),
        }
    }
}
