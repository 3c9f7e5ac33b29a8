//! Each op's custom and generic spelling, against `mlir-opt-22`.

use crate::case::{self, Case};
use crate::{complex, moves, vulkan};
use plumb_ir::{Dim, Meaning, Op, Piece, Region, Shape};
use plumb_mlir::{Form, Mlir, ParseOptions, PrintOptions};
use plumb_testkit::{dialects, tool, values};

const DIALECTS: &[&str] =
    &["arith", "builtin", "index", "llvm", "math", "spirv", "tosa", "ub", "vector"];

fn cases() -> Vec<Case> {
    let scalable = Shape::Vector(vec![Dim::Scalable(4)]);
    let shapes = [Shape::Scalar, Shape::vector(&[3]), scalable, Shape::tensor(&[2, 3])];
    let elems = values::scalars("f8E8M0FNU i64 i1 i16 i32 index f16 f32");
    let mut cases =
        [moves::cases(), moves::reductions(), vulkan::moves(), complex::cases(|_| true)].concat();
    for def in case::ops(DIALECTS)
        .into_iter()
        .filter(|def| !matches!(def.meaning, Meaning::Move(_) | Meaning::Reduce(_)))
    {
        let before = cases.len();
        for shape in &shapes {
            let typings = case::typings(def, &elems, shape);
            if let Some(types) = typings.last() {
                for modes in case::modes(def, |_| cases.len() == before) {
                    let of_modes = Case::each(def, types, &[modes]);
                    cases.push(
                        of_modes[if of_modes.len() > 2 { 0 } else { of_modes.len() - 1 }].clone(),
                    );
                }
            }
        }
        assert!(cases.len() > before, "no type here fits {}", def.name);
    }
    cases
}

fn known_ops(region: &Region) -> usize {
    let in_piece =
        |piece: &Piece| if let Piece::Region(inner) = piece { known_ops(inner) } else { 0 };
    let in_op = |op: &Op| match op {
        Op::Known(_) => 1,
        Op::Foreign(foreign) => foreign.pieces.iter().map(in_piece).sum(),
    };
    region.blocks.iter().flat_map(|block| &block.ops).map(in_op).sum()
}

fn reprint(source: &str, form: Form) -> String {
    let mlir = Mlir::new(source, dialects());
    let module =
        mlir.parse(ParseOptions::default()).unwrap_or_else(|error| panic!("{error:?}\n{source}"));
    assert_eq!(known_ops(&module.body.region), 1, "the op is not recognised in\n{source}");
    mlir.print(&module, PrintOptions { form, ..PrintOptions::default() })
}

fn as_mlir_prints(functions: &[String], flags: &[&str]) -> Vec<String> {
    let flags = [flags, &["--split-input-file", "--mlir-disable-threading"]].concat();
    let printed = tool::output_of("mlir-opt-22", &flags, functions.join("// -----\n"));
    printed.split("// -----\n").map(|chunk| chunk.trim_end().to_owned() + "\n").collect()
}

#[test]
fn what_mlir_prints_is_read_and_printed_again_with_the_same_meaning() {
    let written: Vec<String> = cases().iter().map(|case| case.function("f")).collect();
    let custom = as_mlir_prints(&written, &[]);
    let generic = as_mlir_prints(&written, &["--mlir-print-op-generic"]);
    println!("{} functions", written.len());
    for sources in [&custom, &generic] {
        for form in [Form::Custom, Form::Generic] {
            let ours: Vec<String> = sources.iter().map(|source| reprint(source, form)).collect();
            for ((expected, actual), ours) in
                custom.iter().zip(as_mlir_prints(&ours, &[])).zip(&ours)
            {
                assert_eq!(*expected, actual, "Plumb printed\n{ours}");
            }
        }
    }
}
