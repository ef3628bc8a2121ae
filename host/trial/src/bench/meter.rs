use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use heddle_core::{Fault, Policy, Role, Wrapper};
use heddle_sandbox::{Loaded, Usage};
use heddle_sdk::Cluster;

/// Notes what each of a sandboxed policy's calls used.
pub(super) struct Metered {
    pub policy: Loaded,
    pub calls: Arc<Mutex<Vec<Call>>>,
}

pub(super) struct Call {
    pub role: Role,
    pub time: Duration,
    pub usage: Usage,
    pub fault: Option<Fault>,
}

impl Wrapper for Metered {
    fn inner(&self) -> &impl Policy {
        &self.policy
    }

    fn around<T>(&self, role: Role, _: &dyn Cluster, call: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
        let began = Instant::now();
        let answer = call();
        let call =
            Call { role, time: began.elapsed(), usage: self.policy.last_call(), fault: answer.as_ref().err().cloned() };
        self.calls.lock().unwrap_or_else(PoisonError::into_inner).push(call);
        answer
    }
}
