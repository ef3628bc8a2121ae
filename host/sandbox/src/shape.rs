//! Bounds what wasmtime keeps for a running component beside its memories and tables, which its limiter never sees.

use std::collections::HashSet;

use wasmparser::{
    ComponentAlias, ComponentExternalKind as Kind, ComponentInstance, ComponentOuterAliasKind as Outer,
    ComponentTypeRef, ElementItems, Instance, Parser, Payload,
};

/// Each takes some tens of bytes in every instance.
pub(crate) const DEFINITIONS: u64 = 200_000;

pub(crate) enum Excess {
    Definitions,
    /// Code that is started twice would have its definitions twice.
    RepeatedCode,
}

/// A component that is damaged has none, so that the compiler says how.
pub(crate) fn excess(component: &[u8]) -> Option<Excess> {
    survey(component).ok()?
}

fn survey(component: &[u8]) -> wasmparser::Result<Option<Excess>> {
    // For each module or component that is being read: which of its own it has started.
    let (mut definitions, mut nest) = (0, Vec::<HashSet<(bool, u32)>>::new());
    for payload in Parser::new(0).parse_all(component) {
        let payload = payload?;
        match payload {
            Payload::Version { .. } => nest.push(HashSet::new()),
            Payload::End(_) => drop(nest.pop()),
            _ => {}
        }
        definitions += count_definitions(&payload)?;
        if definitions > DEFINITIONS {
            return Ok(Some(Excess::Definitions));
        }
        let mut starts = starts(&payload)?.into_iter();
        let starts_again = nest.last_mut().is_some_and(|started| starts.any(|part| !started.insert(part)));
        if starts_again || renames_code(&payload)? {
            return Ok(Some(Excess::RepeatedCode));
        }
    }
    Ok(None)
}

fn count_definitions(payload: &Payload) -> wasmparser::Result<u64> {
    Ok(match payload {
        Payload::GlobalSection(globals) => globals.count().into(),
        Payload::DataSection(segments) => segments.count().into(),
        Payload::FunctionSection(functions) => functions.count().into(),
        Payload::ComponentCanonicalSection(functions) => functions.count().into(),
        Payload::ElementSection(segments) => {
            let entries = pick(segments.clone(), |segment| match segment.items {
                ElementItems::Functions(entries) => Some(entries.count()),
                ElementItems::Expressions(_, entries) => Some(entries.count()),
            });
            entries?.into_iter().map(|entries| 1 + u64::from(entries)).sum()
        }
        Payload::ImportSection(imports) => imports.clone().into_imports().try_fold(0, |sum, it| it.map(|_| sum + 1))?,
        _ => 0,
    })
}

/// Each is whether it is a module rather than a component, and its index.
fn starts(payload: &Payload) -> wasmparser::Result<Vec<(bool, u32)>> {
    match payload {
        Payload::InstanceSection(instances) => pick(instances.clone(), |instance| match instance {
            Instance::Instantiate { module_index, .. } => Some((true, module_index)),
            Instance::FromExports(_) => None,
        }),
        Payload::ComponentInstanceSection(instances) => pick(instances.clone(), |instance| match instance {
            ComponentInstance::Instantiate { component_index, .. } => Some((false, component_index)),
            ComponentInstance::FromExports(_) => None,
        }),
        _ => Ok(Vec::new()),
    }
}

/// An alias, an import or an export gives a module or a component a second index, under which it could be started again.
fn renames_code(payload: &Payload) -> wasmparser::Result<bool> {
    let is_code = |kind| matches!(kind, Kind::Module | Kind::Component);
    let answers = match payload {
        Payload::ComponentExportSection(exports) => pick(exports.clone(), |export| Some(is_code(export.kind))),
        Payload::ComponentImportSection(imports) => pick(imports.clone(), |import| {
            Some(matches!(import.ty, ComponentTypeRef::Module(_) | ComponentTypeRef::Component(_)))
        }),
        Payload::ComponentAliasSection(aliases) => pick(aliases.clone(), |alias| match alias {
            ComponentAlias::InstanceExport { kind, .. } => Some(is_code(kind)),
            ComponentAlias::Outer { kind, .. } => Some(matches!(kind, Outer::CoreModule | Outer::Component)),
            ComponentAlias::CoreInstanceExport { .. } => None,
        }),
        _ => return Ok(false),
    };
    Ok(answers?.contains(&true))
}

fn pick<T, U>(
    section: impl IntoIterator<Item = wasmparser::Result<T>>,
    pick: impl Fn(T) -> Option<U>,
) -> wasmparser::Result<Vec<U>> {
    section.into_iter().filter_map(|item| item.map(&pick).transpose()).collect()
}
