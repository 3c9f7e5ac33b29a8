//! MLIR text in and out, with the built-in dialects.

mod constants;
mod errors;
mod files;
mod foreign;
mod known;
mod layouts;
mod repeats;
mod round_trip;

use plumb_ir::{Op, Piece, Region, Registry};
use plumb_mlir::{Form, Lines, Mlir, Module, ParseOptions, PrintOptions};
use std::sync::LazyLock;

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let imports = plumb_dsl::BUILTIN_DIALECTS.iter().map(|(name, _)| format!("import {name}\n"));
    let program = plumb_dsl::load_text("all.rules", &imports.collect::<String>());
    assert!(!program.has_errors(), "{}", program.render(&program.diagnostics, false));
    program.registry
});

fn mlir(source: &str) -> Mlir<'_> {
    Mlir::new(source, &REGISTRY)
}

#[track_caller]
fn parse(source: &str) -> Module {
    match mlir(source).parse(ParseOptions::default()) {
        Ok(module) => module,
        Err(error) => panic!("{}", error.render("input", &Lines::of(source))),
    }
}

#[track_caller]
fn reprint(source: &str, form: Form) -> String {
    mlir(source).print(&parse(source), PrintOptions { form, ..PrintOptions::default() })
}

/// `line:column: message` of the error in `source`.
#[track_caller]
fn error(source: &str) -> String {
    let error = mlir(source).parse(ParseOptions::default()).expect_err("the source is wrong");
    let (line, column) = Lines::of(source).position(error.at);
    format!("{line}:{column}: {error}")
}

/// Calls `visit` on every op, before the ops in its regions.
fn walk(region: &mut Region, visit: &mut impl FnMut(&mut Op)) {
    for op in region.blocks.iter_mut().flat_map(|block| &mut block.ops) {
        visit(op);
        if let Op::Foreign(op) = op {
            for piece in &mut op.pieces {
                if let Piece::Region(region) = piece {
                    walk(region, visit);
                }
            }
        }
    }
}

/// The ops as they were told apart: a known one is starred, and each region is in braces.
#[track_caller]
fn outline(source: &str) -> String {
    fn of(region: &Region) -> String {
        let op = |op: &Op| match op {
            Op::Known(op) => format!("*{}", REGISTRY.op(op.op).name),
            Op::Foreign(op) => {
                op.pieces.iter().fold(op.name.to_string(), |text, piece| match piece {
                    Piece::Region(region) => format!("{text}{{{}}}", of(region)),
                    _ => text,
                })
            }
        };
        let blocks = region
            .blocks
            .iter()
            .map(|block| block.ops.iter().map(op).collect::<Vec<_>>().join(" "));
        blocks.collect::<Vec<_>>().join(" | ")
    }
    of(&parse(source).body.region)
}

/// What MLIR itself reads in `source`, in generic form.
#[track_caller]
fn meaning(source: &str) -> String {
    let args = ["--allow-unregistered-dialect", "--mlir-print-op-generic"];
    plumb_testkit::tool::output_of("mlir-opt-22", &args, source)
}
