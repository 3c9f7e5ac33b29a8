//! Drivers for the real tools that Plumb is tested against. A missing tool is a failure.

mod folder;
mod guards;
mod job;
pub mod nvptx;
pub mod page;
pub mod plugin;
pub mod programs;
pub mod ring;
mod run;
pub mod runner;
pub mod sketch;
pub mod tool;
pub mod values;
pub mod vulkan;

pub use folder::Folder;
pub use job::{Job, as_lanes, functions, lanes, numbered, source_of, with_functions_of};
pub use run::Run;

use plumb_ir::{OpDef, Registry};
use std::sync::LazyLock;

/// Everything that `rules/dialects` defines.
pub fn dialects() -> &'static Registry {
    static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
        let program = plumb_dsl::load(&[tool::checkout().join("rules/dialects")]);
        assert!(!program.has_errors(), "{}", program.render(&program.diagnostics, false));
        program.registry
    });
    &REGISTRY
}

/// The ops of these dialects that MLIR 22 has.
pub fn ops_of_mlir_22(names: &[&str]) -> Vec<&'static OpDef> {
    let newer = ["arith.subui_extended", "arith.convertf", "arith.flush_denormals"];
    let is_wanted =
        |def: &&OpDef| names.contains(&def.dialect()) && !newer.contains(&&def.name[..]);
    dialects().ops().filter(is_wanted).collect()
}
