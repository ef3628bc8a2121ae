//! Asks for keys without the component model, whose entry costs several times what a key does.
//!
//! Most components are one core module and some glue. Where [`wiring`] finds that this is so, the module is instantiated
//! alone, under the same limits, and this file is the glue. It answers only the imports that deal in numbers. A policy
//! that wants another is started afresh as a component, as the contract allows, and stays one.

use std::borrow::Cow;

use heddle_sdk::{AppFacts, KEY_PARTS, Key, QueueFacts, UserFacts};
use wasmtime::component::InstancePre as ComponentPre;
use wasmtime::error::Context;
use wasmtime::{Caller, InstancePre, Linker, Memory, Module, Result, Store, TypedFunc, bail, ensure};

use crate::bindings::heddle::policy::cluster::Host;
use crate::bindings::roles::{app_order, queue_order};
use crate::bindings::wit;
use crate::imports::Guest;
use crate::{Compiled, wiring};

pub(crate) const ANSWERED: [&str; 2] = ["now", "past-usage"];
pub(crate) const MEMORY: &str = "memory";
pub(crate) const REALLOC: &str = "cabi_realloc";
pub(crate) const LOAD: &str = "heddle:policy/manifest@1.0.0#load";
pub(crate) const QUEUE_KEY: &str = "heddle:policy/queue-order@1.0.0#queue-key";
pub(crate) const APP_KEY: &str = "heddle:policy/app-order@1.0.0#app-key";
pub(crate) const USER_KEY: &str = "heddle:policy/app-order@1.0.0#user-key";
const CLUSTER: &str = "heddle:policy/cluster@1.0.0";

/// A larger one holds an interpreter, whose key costs far more than the way in.
const LARGEST_COMPONENT: usize = 4 << 20;

/// The function that frees another's answer.
pub(crate) fn release_of(function: &str) -> String {
    format!("cabi_post_{function}")
}

/// No component holds its own digest, so none can export a module of its choice under this name.
fn export_name(digest: &str) -> String {
    digest.replace(':', "")
}

/// The component with its first module among its exports, if that can stand alone. One compilation then serves both ways
/// of calling it.
pub(crate) fn expose_module(component: &[u8]) -> Cow<'_, [u8]> {
    if component.len() > LARGEST_COMPONENT || !wiring::first_module_stands_alone(component) {
        return component.into();
    }
    let (export_section, core_module, name) = (11, [0x00, 0x11], export_name(&Compiled::digest(component)));
    let export = [&[1, 0, name.len() as u8], name.as_bytes(), &core_module, &[0, 0]].concat();
    [component, &[export_section, export.len() as u8], &export].concat().into()
}

/// The module that [`expose_module`] exported, ready to start. `instance` is one of `component`, whose digest that is.
pub(crate) fn exposed_module(
    component: &ComponentPre<Guest>,
    instance: &wasmtime::component::Instance,
    store: &mut Store<Guest>,
    digest: &str,
) -> Option<InstancePre<Guest>> {
    let module = instance.get_module(&mut *store, export_name(digest).as_str())?;
    // Only the component says what the numbers mean, so it must have the contract's types.
    let queues = queue_order::GuestIndices::new(component).map(|role| role.load(&mut *store, instance).is_ok());
    let apps = app_order::GuestIndices::new(component).map(|role| role.load(&mut *store, instance).is_ok());
    let is_typed = queues.unwrap_or(true) && apps.unwrap_or(true);
    linker(&module).ok()?.instantiate_pre(&module).ok().filter(|_| is_typed)
}

fn linker(module: &Module) -> Result<Linker<Guest>> {
    let mut linker = Linker::new(module.engine());
    for import in module.imports().filter(|import| !ANSWERED.contains(&import.name())) {
        let signature = import.ty().func().context("it imports something other than a function")?.clone();
        linker.func_new(import.module(), import.name(), signature, |mut caller: Caller<Guest>, _, _| {
            caller.data_mut().needs_component = true;
            bail!("only its component has that import")
        })?;
    }
    linker.func_wrap(CLUSTER, "now", |mut caller: Caller<Guest>| caller.data_mut().now())?;
    linker.func_wrap(CLUSTER, "past-usage", |mut caller: Caller<Guest>, kind: u32, id: u32, half_life: u64| {
        let kinds = [wit::Subject::Queue, wit::Subject::User, wit::Subject::App];
        let Some(subject) = kinds.get(kind as usize) else { bail!("unexpected discriminant: {kind}") };
        caller.data_mut().past_usage(subject(id), half_life)
    })?;
    Ok(linker)
}

/// The facts, flattened as the canonical ABI flattens them.
type QueueKey = TypedFunc<(u32, u32, i32, u32, f32, f32, f32, i64, i64), u32>;
type AppKey = TypedFunc<(u32, u32, i32, u64, u64, u32, u32, i64, i64, f64, u32, u64), u32>;
type UserKey = TypedFunc<(u32, u32, f32, i64, f64), u32>;

/// A module's functions. Each answers with an address in its memory.
pub(crate) struct Direct {
    memory: Memory,
    queue_key: Option<QueueKey>,
    app_key: Option<AppKey>,
    user_key: Option<UserKey>,
}

impl Direct {
    /// For settings that the component has accepted already. It makes the calls that wasmtime would, in the same order.
    pub fn start(module: &InstancePre<Guest>, store: &mut Store<Guest>, settings: &[(String, String)]) -> Result<Self> {
        let instance = module.instantiate(&mut *store)?;
        let memory = instance.get_memory(&mut *store, MEMORY).context("it exports no memory")?;
        let realloc = instance.get_typed_func::<(u32, u32, u32, u32), u32>(&mut *store, REALLOC)?;
        let list = realloc.call(&mut *store, (0, 0, 4, 16 * settings.len() as u32))?;
        let texts = settings.iter().flat_map(|(name, value)| [name, value]);
        for (entry, text) in (list as usize..).step_by(8).zip(texts) {
            let at = realloc.call(&mut *store, (0, 0, 1, text.len() as u32))?;
            memory.write(&mut *store, at as usize, text.as_bytes())?;
            memory.write(&mut *store, entry, [at, text.len() as u32].map(u32::to_le_bytes).as_flattened())?;
        }
        let load = instance.get_typed_func::<(u32, u32), u32>(&mut *store, LOAD)?;
        let answer = load.call(&mut *store, (list, settings.len() as u32))?;
        if let Ok(release) = instance.get_typed_func::<u32, ()>(&mut *store, &release_of(LOAD)) {
            release.call(&mut *store, answer)?;
        }
        Ok(Self {
            memory,
            queue_key: instance.get_typed_func(&mut *store, QUEUE_KEY).ok(),
            app_key: instance.get_typed_func(&mut *store, APP_KEY).ok(),
            user_key: instance.get_typed_func(&mut *store, USER_KEY).ok(),
        })
    }

    #[inline(always)]
    pub fn queue_key(&self, store: &mut Store<Guest>, queue: &QueueFacts) -> Result<Key> {
        let &QueueFacts { id, partition, priority, has_access, capacity, fixed_memory, fixed_vcores, .. } = queue;
        let (used, of_partition) = (queue.used_of_guarantee, queue.used_of_partition);
        let flat =
            (id.0, partition.0, priority, has_access.into(), capacity, used, of_partition, fixed_memory, fixed_vcores);
        self.ask(&self.queue_key, store, flat)
    }

    #[inline(always)]
    pub fn app_key(&self, store: &mut Store<Guest>, app: &AppFacts) -> Result<Key> {
        let flat = (
            app.id.0,
            app.user.0,
            app.priority,
            app.submitted,
            app.attempt_began,
            app.has_started.into(),
            app.needs_master.into(),
            app.used_memory,
            app.pending_memory,
            app.dominant_share,
            app.deadline.is_some().into(),
            app.deadline.unwrap_or(0),
        );
        self.ask(&self.app_key, store, flat)
    }

    #[inline(always)]
    pub fn user_key(&self, store: &mut Store<Guest>, user: &UserFacts) -> Result<Key> {
        self.ask(&self.user_key, store, (user.id.0, user.queue.0, user.weight, user.used_memory, user.dominant_share))
    }

    #[inline(always)]
    fn ask<Flat: wasmtime::WasmParams>(
        &self,
        function: &Option<TypedFunc<Flat, u32>>,
        store: &mut Store<Guest>,
        facts: Flat,
    ) -> Result<Key> {
        let Some(function) = function else { bail!("its module's function has the wrong type") };
        let at = function.call(&mut *store, facts)? as usize;
        ensure!(at.is_multiple_of(8), "return pointer not aligned");
        let words = self.memory.data(&*store).get(at..).and_then(|rest| rest.as_chunks::<8>().0.first_chunk());
        let Some([parts @ .., has_expiry, expiry]): Option<&[_; KEY_PARTS + 2]> = words else {
            bail!("pointer out of bounds of memory")
        };
        ensure!(has_expiry[0] <= 1, "invalid option discriminant");
        let expires = (has_expiry[0] == 1).then_some(u64::from_le_bytes(*expiry));
        Ok(Key { parts: parts.map(f64::from_le_bytes), expires })
    }
}
