//! Asks for keys without the component model, whose entry costs several times what a key does.
//!
//! Most components are one core module and some glue. That module is instantiated alone, under the same limits, and this
//! file is the glue. It has only the imports that answer with a number. A policy whose key wants another is asked again as
//! a component, and stays one.

use std::borrow::Cow;

use heddle_core::Fault;
use heddle_sdk::{AppFacts, KEY_PARTS, Key, QueueFacts, UserFacts};
use wasmparser::{CanonicalFunction, CanonicalOption, Parser, Payload};
use wasmtime::error::Context;
use wasmtime::{Caller, Extern, InstancePre, Linker, Memory, Module, Result, Store, TypedFunc, bail, ensure};

use crate::bindings::heddle::policy::cluster::Host;
use crate::bindings::wit;
use crate::imports::Guest;

/// The name under which a component is made to export its module.
pub(crate) const MODULE: &str = "heddle-core-module";
const CLUSTER: &str = "heddle:policy/cluster@1.0.0";
const IMPORTS: [&str; 3] = ["now", "past-usage", "log"];
const LOAD: &str = "heddle:policy/manifest@1.0.0#load";
const QUEUE_KEY: &str = "heddle:policy/queue-order@1.0.0#queue-key";
const APP_KEY: &str = "heddle:policy/app-order@1.0.0#app-key";
const USER_KEY: &str = "heddle:policy/app-order@1.0.0#user-key";

/// The component with its first module among its exports, if that module may be able to stand alone. One compilation then
/// serves both ways of calling it.
pub(crate) fn expose_module(component: &[u8]) -> Cow<'_, [u8]> {
    if !may_stand_alone(component).unwrap_or(false) {
        return component.into();
    }
    let (export_section, core_module) = (11, [0x00, 0x11]);
    let export = [&[1, 0, MODULE.len() as u8], MODULE.as_bytes(), &core_module, &[0, 0]].concat();
    [component, &[export_section, export.len() as u8], &export].concat().into()
}

fn may_stand_alone(component: &[u8]) -> wasmparser::Result<bool> {
    let (mut modules, mut gives_keys) = (0, false);
    for payload in Parser::new(0).parse_all(component) {
        match payload? {
            Payload::ComponentSection { .. } if modules == 0 => return Ok(false),
            Payload::ModuleSection { .. } => modules += 1,
            Payload::ImportSection(imports) if modules == 1 => {
                for import in imports.into_imports() {
                    if import?.module != CLUSTER {
                        return Ok(false);
                    }
                }
            }
            Payload::ExportSection(exports) if modules == 1 => {
                for export in exports {
                    let name = export?.name;
                    gives_keys |= name == QUEUE_KEY || name == APP_KEY;
                    if name == "_initialize" || (name.starts_with("cabi_post_") && name.ends_with("-key")) {
                        return Ok(false);
                    }
                }
            }
            Payload::ComponentCanonicalSection(functions) => {
                for function in functions {
                    if let CanonicalFunction::Lift { options, .. } | CanonicalFunction::Lower { options, .. } = function?
                        && options.iter().any(|it| matches!(it, CanonicalOption::UTF16 | CanonicalOption::CompactUTF16))
                    {
                        return Ok(false);
                    }
                }
            }
            _ => {}
        }
    }
    Ok(gives_keys)
}

fn linker(module: &Module) -> Result<Linker<Guest>> {
    let mut linker = Linker::new(module.engine());
    for import in module.imports().filter(|import| !IMPORTS.contains(&import.name())) {
        let signature = import.ty().func().context("it imports something other than a function")?.clone();
        linker.func_new(import.module(), import.name(), signature, |mut caller: Caller<Guest>, _, _| {
            caller.data_mut().needs_component = true;
            bail!("it read the cluster while it was starting")
        })?;
    }
    linker.func_wrap(CLUSTER, "now", |mut caller: Caller<Guest>| caller.data_mut().now())?;
    linker.func_wrap(CLUSTER, "past-usage", |mut caller: Caller<Guest>, kind: u32, id: u32, half_life: u64| {
        let kinds = [wit::Subject::Queue, wit::Subject::User, wit::Subject::App];
        caller.data_mut().past_usage(kinds.get(kind as usize).context("invalid subject")?(id), half_life)
    })?;
    linker.func_wrap(CLUSTER, "log", |mut caller: Caller<Guest>, at: u32, length: u32| {
        let Some(Extern::Memory(memory)) = caller.get_export("memory") else { bail!("it exports no memory") };
        let (memory, guest) = memory.data_and_store_mut(&mut caller);
        let line = memory.get(at as usize..).and_then(|rest| rest.get(..length as usize));
        let line = line.context("string pointer/length out of bounds of memory")?;
        if line.len() > guest.limits.answer_bytes {
            return Err(Fault::Refused("it is larger than the limit".into()).into());
        }
        guest.log(str::from_utf8(line)?.into())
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
    /// `None` unless the module has all that its component's `roles` need: of ordering queues, and of ordering apps.
    pub fn prepare(module: &Module, roles: [bool; 2]) -> Option<InstancePre<Guest>> {
        let needed = [("memory", true), ("cabi_realloc", true), (LOAD, true)];
        let keys = [(QUEUE_KEY, roles[0]), (APP_KEY, roles[1]), (USER_KEY, roles[1])];
        let is_whole = needed.iter().chain(&keys).all(|(name, needed)| !needed || module.get_export(name).is_some());
        linker(module).ok()?.instantiate_pre(module).ok().filter(|_| is_whole)
    }

    /// For settings that the component has accepted already.
    pub fn start(module: &InstancePre<Guest>, store: &mut Store<Guest>, settings: &[(String, String)]) -> Result<Self> {
        let instance = module.instantiate(&mut *store)?;
        let memory = instance.get_memory(&mut *store, "memory").context("it exports no memory")?;
        let realloc = instance.get_typed_func::<(u32, u32, u32, u32), u32>(&mut *store, "cabi_realloc")?;
        let mut give = |bytes: &[u8], alignment| -> Result<u32> {
            let at = realloc.call(&mut *store, (0, 0, alignment, bytes.len() as u32))?;
            memory.write(&mut *store, at as usize, bytes)?;
            Ok(at)
        };
        let mut list = Vec::new();
        for text in settings.iter().flat_map(|(name, value)| [name, value]) {
            list.extend([give(text.as_bytes(), 1)?, text.len() as u32].map(u32::to_le_bytes).as_flattened());
        }
        let list = give(&list, 4)?;
        let load = instance.get_typed_func::<(u32, u32), u32>(&mut *store, LOAD)?;
        let answer = load.call(&mut *store, (list, settings.len() as u32))?;
        ensure!(memory.data(&*store).get(answer as usize) == Some(&0), "it refused settings that it had accepted");
        if let Ok(release) = instance.get_typed_func::<u32, ()>(&mut *store, &format!("cabi_post_{LOAD}")) {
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
