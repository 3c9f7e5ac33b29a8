//! `--convert-index-to-llvm`

use crate::{assert_none, lower};
use plumb_ir::{Shape, Word, low_mask, signed};
use plumb_testkit::sketch::{Sketch, assert_computed};
use plumb_testkit::{Job, runner, source_of, with_functions_of};

/// `ops` between casts from and to an integer as wide as `index`, against `reference` on that integer.
fn through_index(ops: &str, reference: &str, bits: u32) -> Sketch {
    let body = format!(
        "%x = index.casts %a0 : $0 to index\n%y = index.castu %a1 : $1 to index\n{ops}\n%r = index.casts %z : index to $r"
    );
    Sketch::new(&body, &format!("i{bits} i{bits}"), &format!("i{bits}")).like(reference)
}

/// arith is the reference, since MLIR's own lowering gets some divisions wrong.
fn sketches(bits: u32) -> Vec<Sketch> {
    let pairs = "add:addi sub:subi mul:muli and:andi or:ori xor:xori mins:minsi maxs:maxsi minu:minui maxu:maxui \
        divu:divui divs:divsi remu:remui rems:remsi ceildivu:ceildivui ceildivs:ceildivsi floordivs:floordivsi \
        shl:shli shru:shrui shrs:shrsi";
    let mut sketches = Vec::new();
    for (op, like) in pairs.split(' ').filter_map(|pair| pair.split_once(':')) {
        let is_defined = |row: &[Word]| {
            let overflows = row == [Word::ONE << (bits - 1), low_mask(bits)];
            if op.starts_with("sh") {
                (0..bits.into()).contains(&signed(row[1], bits))
            } else {
                !(op.contains("div") || op.contains("rem")) || row[1] != 0 && !overflows
            }
        };
        let (ops, like) =
            (format!("%z = index.{op} %x, %y"), format!("%r = arith.{like} %a0, %a1 : $r"));
        sketches.push(through_index(&ops, &like, bits).when(is_defined));
    }
    for predicate in "eq ne slt sle sgt sge ult ule ugt uge".split(' ') {
        let ops = format!("%c = index.cmp {predicate}(%x, %y)\n%z = index.castu %c : i1 to index");
        let like =
            format!("%c = arith.cmpi {predicate}, %a0, %a1 : $0\n%r = arith.extui %c : i1 to $r");
        sketches.push(through_index(&ops, &like, bits));
    }
    for (ops, value) in [
        ("%z = index.sizeof", i64::from(bits)),
        ("%z = index.constant -7", -7),
        ("%z = index.constant 4294967298", if bits == 32 { 2 } else { 4294967298 }),
        ("%t = index.bool.constant true\n%z = index.casts %t : i1 to index", -1),
    ] {
        sketches.push(through_index(ops, &format!("%r = arith.constant {value} : $r"), bits));
    }
    for (cast, extend) in [("casts", "extsi"), ("castu", "extui")] {
        let ops = |via| {
            format!("%v = index.{cast} %x : index to {via}\n%z = index.{cast} %v : {via} to index")
        };
        let like = format!("%v = arith.trunci %a0 : $0 to i8\n%r = arith.{extend} %v : i8 to $r");
        sketches.extend(["i8", "si8", "ui8"].map(|via| through_index(&ops(via), &like, bits)));
        sketches.push(through_index(&ops("i128"), "%r = arith.ori %a0, %a0 : $r", bits));
    }
    sketches
}

#[test]
fn each_op_computes_what_it_documents_at_both_widths() {
    for (options, bits) in [("", 64), ("=index-bitwidth=0", 64), ("=index-bitwidth=32", 32)] {
        let run = |jobs: &[Job]| {
            let pass = format!("--convert-index-to-llvm{options}");
            let lowered = lower(&[&pass], &source_of(jobs));
            assert_none("index.", &lowered);
            runner::run_after(&["--reconcile-unrealized-casts"], &with_functions_of(&lowered, jobs))
        };
        assert_computed(&sketches(bits), &[], &[Shape::Scalar], run);
    }
}
