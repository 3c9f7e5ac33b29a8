//! The miscompiles of MLIR 22 in loops, masks and small floats that docs/audit.md lists: each is refuted, and goes
//! wrong when it is run.

use crate::{PLUMB, folder_with};
use plumb_testkit::{Job, runner, tool};

struct Finding {
    pass: &'static str,
    /// It computes `%r : i32` from `%a : i32`.
    body: &'static str,
    input: u32,
    right_and_wrong: [u32; 2],
    /// What to replace in the original before it is run, where its lowering has the same fault.
    reference: Option<[&'static str; 2]>,
}

const fn finding(
    pass: &'static str,
    body: &'static str,
    input: u32,
    right_and_wrong: [u32; 2],
) -> Finding {
    Finding { pass, body, input, right_and_wrong, reference: None }
}

/// Any lowering folds a write of what was read, unless an op stands between them. Each lane is its own square.
const UNFOLDED_TRANSFER: Option<[&str; 2]> = Some([
    "%t = vector.transfer_write %v,",
    "%w = arith.muli %v, %v : vector<2xi32>\n%t = vector.transfer_write %w,",
]);

#[rustfmt::skip]
const FINDINGS: &[Finding] = &[
    finding(
        "--scf-for-loop-peeling=peel-front",
        "%r = scf.for %i = %one to %a step %one iter_args(%s = %zero) -> i32 : i32 { scf.yield %one : i32 }",
        0, [0, 1],
    ),
    finding(
        "--scf-for-loop-peeling",
        "%from = arith.constant 117 : i8
         %to = arith.constant 29 : i8
         %step = arith.constant 122 : i8
         %r = scf.for %i = %from to %to step %step iter_args(%s = %a) -> i32 : i8 {
           %t = arith.addi %s, %one : i32
           scf.yield %t : i32
         }",
        0, [0, 1],
    ),
    finding(
        "--canonicalize",
        "%from = arith.constant -128 : i8
         %to = arith.constant 127 : i8
         %step = arith.constant 1 : i8
         %r = scf.for %i = %from to %to step %step iter_args(%s = %a) -> i32 : i8 { scf.yield %one : i32 }",
        0, [1, 0],
    ),
    finding(
        "--canonicalize",
        "%from = arith.constant 0 : i2
         %to = arith.constant 2 : i2
         %r = scf.for unsigned %i = %from to %to step %to iter_args(%s = %a) -> i32 : i2 { scf.yield %one : i32 }",
        0, [1, 0],
    ),
    finding(
        "--canonicalize",
        "%far = arith.constant -16 : i32
         %step = arith.constant 0x7FFFFFF8 : i32
         %to = arith.addi %a, %far overflow<nuw> : i32
         %r = scf.for unsigned %i = %a to %to step %step iter_args(%s = %zero) -> i32 : i32 { scf.yield %one : i32 }",
        0, [1, 0],
    ),
    finding(
        "--canonicalize",
        "%first = arith.constant 0 : index
         %empty = tensor.empty() : tensor<2xi32>
         %open = tensor.cast %empty : tensor<2xi32> to tensor<?xi32>
         %given = tensor.from_elements %a : tensor<1xi32>
         %ones = tensor.from_elements %one : tensor<1xi32>
         %both:2 = scf.forall (%i) in (2) shared_outs(%p = %open, %q = %open) -> (tensor<?xi32>, tensor<?xi32>) {
           scf.forall.in_parallel {
             tensor.parallel_insert_slice %given into %q[%i] [1] [1] : tensor<1xi32> into tensor<?xi32>
             tensor.parallel_insert_slice %ones into %p[%i] [1] [1] : tensor<1xi32> into tensor<?xi32>
           }
         }
         %x = tensor.extract %both#0[%first] : tensor<?xi32>
         %y = tensor.extract %both#1[%first] : tensor<?xi32>
         %r = arith.subi %x, %y : i32",
        0, [1, u32::MAX],
    ),
    finding(
        "--canonicalize",
        "%wide = arith.extui %a : i32 to i64
         %half = arith.constant 32 : i64
         %least = arith.shli %wide, %half : i64
         %rows = arith.index_cast %least : i64 to index
         %columns = arith.constant 2 : index
         %m = vector.create_mask %rows, %columns : vector<4x2xi1>
         %part = vector.extract_strided_slice %m {offsets = [2, 0], sizes = [2, 2], strides = [1, 1]} : vector<4x2xi1> to vector<2x2xi1>
         %first = vector.extract %part[0, 0] : i1 from vector<2x2xi1>
         %r = arith.extui %first : i1 to i32",
        0x8000_0000, [0, 1],
    ),
    Finding {
        reference: UNFOLDED_TRANSFER,
        ..finding(
            "--canonicalize",
            "%at = arith.constant 0 : index
             %is_set = arith.cmpi ne, %a, %zero : i32
             %m = vector.broadcast %is_set : i1 to vector<2xi1>
             %ones = tensor.from_elements %one, %one : tensor<2xi32>
             %given = tensor.from_elements %a, %a : tensor<2xi32>
             %v = vector.transfer_read %ones[%at], %zero, %m {in_bounds = [true]} : tensor<2xi32>, vector<2xi32>
             %t = vector.transfer_write %v, %given[%at] {in_bounds = [true]} : vector<2xi32>, tensor<2xi32>
             %r = tensor.extract %t[%at] : tensor<2xi32>",
            0, [0, 1],
        )
    },
    Finding {
        reference: UNFOLDED_TRANSFER,
        ..finding(
            "--canonicalize",
            "%at = arith.constant 0 : index
             %is_set = arith.cmpi ne, %a, %zero : i32
             %m = vector.broadcast %is_set : i1 to vector<2xi1>
             %ones = tensor.from_elements %one, %one : tensor<2xi32>
             %given = tensor.from_elements %a, %a : tensor<2xi32>
             %v = vector.transfer_read %ones[%at], %zero {in_bounds = [true]} : tensor<2xi32>, vector<2xi32>
             %t = vector.transfer_write %v, %given[%at], %m {in_bounds = [true]} : vector<2xi32>, tensor<2xi32>
             %r = tensor.extract %t[%at] : tensor<2xi32>",
            0, [0, 1],
        )
    },
    Finding {
        reference: Some([
            "vector.multi_reduction <add>, %v, %a [0] : vector<1xi32> to i32",
            "vector.reduction <add>, %v, %a : vector<1xi32> into i32",
        ]),
        ..finding(
            "--canonicalize",
            "%is_set = arith.cmpi ne, %a, %zero : i32
             %m = vector.broadcast %is_set : i1 to vector<1xi1>
             %v = vector.broadcast %one : i32 to vector<1xi32>
             %r = vector.mask %m { vector.multi_reduction <add>, %v, %a [0] : vector<1xi32> to i32 } : vector<1xi1> -> i32",
            0, [0, 1],
        )
    },
    Finding {
        reference: Some(["%x = arith.constant 0x7F800000 : f32", "%x = arith.bitcast %a : i32 to f32"]),
        ..finding(
            "--canonicalize",
            "%x = arith.constant 0x7F800000 : f32
             %small = arith.truncf %x : f32 to f4E2M1FN
             %bits = arith.bitcast %small : f4E2M1FN to i4
             %r = arith.extui %bits : i4 to i32",
            0x7F80_0000, [7, 0],
        )
    },
    Finding {
        reference: Some([
            "vector.mask %m { vector.reduction <maximumf>, %v : vector<2xf32> into f32 } : vector<2xi1> -> f32",
            "vector.extract %v[0] : f32 from vector<2xf32>",
        ]),
        ..finding(
            "--convert-vector-to-llvm",
            "%x = arith.bitcast %a : i32 to f32
             %v = vector.broadcast %x : f32 to vector<2xf32>
             %is_set = arith.cmpi ne, %a, %zero : i32
             %is_clear = arith.cmpi eq, %a, %zero : i32
             %m = vector.from_elements %is_set, %is_clear : vector<2xi1>
             %most = vector.mask %m { vector.reduction <maximumf>, %v : vector<2xf32> into f32 } : vector<2xi1> -> f32
             %r = arith.bitcast %most : f32 to i32",
            0xC040_0000, [0xC040_0000, 0x8000_0001],
        )
    },
    Finding {
        reference: Some(["vector.create_mask %n : vector<2xi1>", "vector.broadcast %is_positive : i1 to vector<2xi1>"]),
        ..finding(
            "--convert-vector-to-llvm",
            "%n = arith.index_castui %a : i32 to index
             %is_positive = arith.cmpi ne, %a, %zero : i32
             %m = vector.create_mask %n : vector<2xi1>
             %first = vector.reduction <or>, %m : vector<2xi1> into i1
             %r = arith.extui %first : i1 to i32",
            0x8000_0000, [1, 0],
        )
    },
];

#[test]
fn each_finding_goes_wrong_when_it_is_run() {
    let ty = plumb_mlir::parse_type("i32").unwrap();
    for Finding { pass, body, input, right_and_wrong, reference } in FINDINGS {
        let before = format!(
            "func.func @f(%a: i32) -> i32 {{
               %zero = arith.constant 0 : i32
               %one = arith.constant 1 : i32
               {body}
               return %r : i32\n}}\n"
        );
        let after = tool::output_of("mlir-opt-22", &[pass], &before);
        println!("{before}{after}");
        folder_with(&[("a.mlir", &before), ("b.mlir", &after)])
            .run(PLUMB, &["validate", "a.mlir", "b.mlir"])
            .exits(1);
        let reference = reference.map_or(before.clone(), |[old, new]| before.replace(old, new));
        let results = [reference, after].map(|module| {
            let (function, rows) = (before.clone(), vec![vec![(*input).into()]]);
            let job = Job { function, arguments: vec![ty], results: vec![ty], rows };
            runner::run_in(&module, "arith-expand{include-f4e2m1}", &[job])[0][0][0].as_u32()
        });
        assert_eq!(results, *right_and_wrong);
    }
}
