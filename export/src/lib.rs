//! Proved rules as C++ that needs nothing but MLIR. The code in `cpp/` is written by hand, and is copied beside
//! what is printed here from the forms of `plumb-codegen`.
//!
//! This crate is internal to Plumb; its API may change in any release.

mod body;
mod clauses;
mod files;
mod interface;
mod matcher;
mod names;
mod ops;
mod passes;
mod pattern;
mod signature;
mod support;
mod symbols;
mod tables;
mod text;

pub use files::Export;

use names::Names;
use passes::Unit;
use plumb_dsl::Program;
use plumb_ir::{Claim, OpDef, Registry};
use symbols::Symbols;

/// Whether the C++ tests every `where` clause and computed type of an op.
pub fn tests_every_clause(registry: &Registry, def: &OpDef) -> bool {
    signature::test(registry, def).is_complete
}

/// Rule files, and what is proved of each of their rules.
#[derive(Clone, Copy)]
pub struct Project<'a> {
    pub program: &'a Program,
    pub claims: &'a [Claim],
}

/// The files of an export in the C++ namespace `namespace`. If a guard asks for known bits, the transfer functions of
/// `library` come along with the project's own.
pub fn cpp(
    project: Project<'_>,
    library: Option<Project<'_>>,
    namespace: &str,
) -> Result<Export, String> {
    names::check_namespace(namespace)?;
    let registry = &project.program.registry;
    if project.program.library.passes.is_empty() {
        return Err("these files have no pass to export".into());
    }
    let (mut export, mut symbols) = (Export::default(), Symbols::new(registry));
    // `Pass` would give a second `PassOptions`.
    let taken = ["Pass", "Passes", "Tables", "KnownBits"];
    let mut names = Names::avoiding(support::stems().chain(taken));
    let units = Unit::of_passes(project, &mut names)?;
    let known_bits = Unit::of_transfer_functions(project, library, &units, &mut export.borrowed)?;

    let mut sources = Vec::new();
    for unit in units.iter().chain([&known_bits]) {
        sources.extend(unit.print(&mut symbols, &mut names, namespace)?);
        export.warnings.extend(unit.warnings());
    }
    export.warnings.extend(ops::warnings(registry, &units));
    sources.extend(interface::print(&units, &symbols, namespace));
    sources.extend(tables::print(project.program, &mut symbols, namespace));
    sources.extend(support::files(namespace));
    export.add("CMakeLists.txt", &support::cmake(namespace, sources.iter().map(|(name, _)| name)));
    sources.iter().for_each(|(name, text)| export.add(name, &support::hidden(text, namespace)));
    Ok(export)
}
