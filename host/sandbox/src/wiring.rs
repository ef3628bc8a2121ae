//! Whether a component's first core module, run alone, gives the keys that the component would.
//!
//! Names prove nothing, so this reads the component as wasmtime's compiler resolves it: which instances it makes, what
//! each is given, and which core function stands behind each export.

use wasmparser::{Parser, Payload, Validator, WasmFeatures};
use wasmtime_environ::component::{
    CanonicalOptionsDataModel, ComponentTranslation, ComponentTypesBuilder, CoreDef, CoreExport, Export, ExportItem,
    GlobalInitializer, InstantiateModule, NameMapNoIntern, RuntimeInstanceIndex, StringEncoding, Trampoline,
    Translator,
};

use wasmtime_environ::{EntityIndex, EntityType, Module, ScopeVec, StaticModuleIndex, Tunables};

use crate::direct::{ANSWERED, APP_KEY, LOAD, MEMORY, QUEUE_KEY, REALLOC, USER_KEY, release_of};

/// False too for a component that is invalid, or uses anything newer than Wasm 2.
pub(crate) fn first_module_stands_alone(component: &[u8]) -> bool {
    if !exports_an_ordering(component) {
        return false;
    }
    let (tunables, scope) = (Tunables::default_host(), ScopeVec::new());
    let mut validator = Validator::new_with_features(WasmFeatures::WASM2 | WasmFeatures::COMPONENT_MODEL);
    let mut types = ComponentTypesBuilder::new(&validator);
    let Ok((resolved, modules)) = Translator::new(&tunables, &mut validator, &mut types, &scope).translate(component)
    else {
        return false;
    };
    let mut instances = Vec::new();
    for initializer in &resolved.component.initializers {
        match initializer {
            GlobalInitializer::InstantiateModule(InstantiateModule::Static(module, given), _) => {
                instances.push((*module, &given[..]));
            }
            GlobalInitializer::InstantiateModule(InstantiateModule::Import(..), _) => return false,
            _ => {}
        }
    }
    let Some(place) = instances.iter().position(|(module, _)| *module == StaticModuleIndex::from_u32(0)) else {
        return false;
    };
    let (module, given) = instances.remove(place);
    let (instance, module) = (RuntimeInstanceIndex::from_u32(place as u32), &modules[module].module);
    let wiring = Wiring { resolved: &resolved, instance, module };

    // The other instances run no code of their own accord, take no memory, and cannot reach into this one.
    let is_inert = |(other, given): &(StaticModuleIndex, &[CoreDef])| {
        let reaches_in = |item: &CoreDef| matches!(item, CoreDef::Export(export) if export.instance == instance);
        modules[*other].start_func.is_none()
            && modules[*other].module.memories.is_empty()
            && !given.iter().any(reaches_in)
    };
    let exported = [LOAD, QUEUE_KEY, APP_KEY, USER_KEY].map(|name| wiring.is_behind_export(name));
    begins_with_a_module(component)
        && instances.iter().all(is_inert)
        && wiring.has_plain_imports(given)
        && !exported.contains(&Some(false))
        && exported[1..].contains(&Some(true))
}

/// A glance at the names, which spares other policies the translation.
fn exports_an_ordering(component: &[u8]) -> bool {
    let mut sections = Parser::new(0).parse_all(component).map_while(Result::ok);
    sections.any(|section| {
        let Payload::ExportSection(exports) = section else { return false };
        exports.into_iter().map_while(Result::ok).any(|export| [QUEUE_KEY, APP_KEY].contains(&export.name))
    })
}

/// Wasmtime numbers the modules of nested components too, but an export counts only those at the top. With nothing
/// nested before it, the first is the same to both: one that is imported instead could never be linked.
fn begins_with_a_module(component: &[u8]) -> bool {
    let mut sections = Parser::new(0).parse_all(component).map_while(Result::ok);
    let first = sections.find(|it| matches!(it, Payload::ModuleSection { .. } | Payload::ComponentSection { .. }));
    matches!(first, Some(Payload::ModuleSection { .. }))
}

/// The instance that is made of the first module.
struct Wiring<'a> {
    resolved: &'a ComponentTranslation,
    instance: RuntimeInstanceIndex,
    module: &'a Module,
}

impl Wiring<'_> {
    /// It imports only functions, and those that are answered directly are the host's of the same name.
    fn has_plain_imports(&self, given: &[CoreDef]) -> bool {
        self.module.imports().zip(given).all(|((_, name, kind), item)| {
            matches!(kind, EntityType::Function(_))
                && (!ANSWERED.contains(&name) || self.host_function(item) == Some(name))
        })
    }

    fn host_function(&self, item: &CoreDef) -> Option<&str> {
        let CoreDef::Trampoline(trampoline) = item else { return None };
        let Trampoline::LowerImport { index: wanted, .. } = self.resolved.trampolines[*trampoline] else { return None };
        let import = self.find(|initializer| match initializer {
            GlobalInitializer::LowerImport { index, import } if *index == wanted => Some(*import),
            _ => None,
        })?;
        self.resolved.component.imports[import].1.last().map(String::as_str)
    }

    /// Whether the component's export is the module's function of that name, called as [`Direct`](crate::direct::Direct)
    /// calls it. `None` if the component does not export its interface.
    fn is_behind_export(&self, name: &str) -> Option<bool> {
        let (component, (interface, function)) = (&self.resolved.component, name.split_once('#')?);
        let (interface, _) = component.exports.get(interface, &NameMapNoIntern)?;
        let Export::Instance { exports, .. } = &component.export_items[*interface] else { return Some(false) };
        let export = exports.get(function, &NameMapNoIntern).map(|(export, _)| &component.export_items[*export]);
        let Some(Export::LiftedFunction { func, options, .. }) = export else { return Some(false) };
        let options = &component.options[*options];
        let CanonicalOptionsDataModel::LinearMemory(model) = options.data_model else { return Some(false) };

        let memory = self.find(|initializer| match initializer {
            GlobalInitializer::ExtractMemory(it) if Some(it.index) == model.memory => Some(it.export.clone().into()),
            _ => None,
        });
        let realloc = self.find(|initializer| match initializer {
            GlobalInitializer::ExtractRealloc(it) if Some(it.index) == model.realloc => Some(it.def.clone()),
            _ => None,
        });
        let release = self.find(|initializer| match initializer {
            GlobalInitializer::ExtractPostReturn(it) if Some(it.index) == options.post_return => Some(it.def.clone()),
            _ => None,
        });
        let handles_memory_alike = match name {
            LOAD => realloc == self.export(REALLOC) && release == self.export(&release_of(LOAD)),
            _ => release.is_none(),
        };
        Some(
            Some(func) == self.export(name).as_ref()
                && memory == self.export(MEMORY)
                && handles_memory_alike
                && options.string_encoding == StringEncoding::Utf8
                && !options.async_,
        )
    }

    fn export(&self, name: &str) -> Option<CoreDef> {
        let index: EntityIndex = *self.module.exports.get(&self.module.strings.get_atom(name)?)?;
        Some(CoreDef::Export(CoreExport { instance: self.instance, item: ExportItem::Index(index) }))
    }

    fn find<T>(&self, pick: impl FnMut(&GlobalInitializer) -> Option<T>) -> Option<T> {
        self.resolved.component.initializers.iter().find_map(pick)
    }
}
