//! The patterns of the built-in passes, in MLIR's own drivers.

use crate::{PLUMB, assert_audit_passes, assert_refines, check, run};
use plumb_testkit::{Folder, plugin};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

fn drivers() -> &'static Path {
    static PLUGIN: LazyLock<PathBuf> = LazyLock::new(|| {
        let (folder, library) = (Folder::empty(), plugin::library_folder(PLUMB));
        let header = library.join("Passes.h");
        folder.write(
            "drivers.cpp",
            &include_str!("drivers.cpp").replace("Passes.h", &header.to_string_lossy()),
        );
        let mut sources = plugin::sources(library);
        sources.retain(|path| !path.ends_with("Plugin.cpp"));
        sources.push(folder.path("drivers.cpp"));
        plugin::build(&sources)
    });
    &PLUGIN
}

#[test]
fn an_audit_refutes_no_pattern_in_a_driver_of_mlir() {
    for (pass, ops) in [
        ("func.func(greedy)", "arith,vector"),
        ("to-llvm", "arith"),
        (
            "to-spirv",
            "arith.addi,arith.shrsi,arith.extui,arith.trunci,arith.cmpi,arith.mului_extended",
        ),
    ] {
        assert_audit_passes(drivers(), pass, ops);
    }
}

#[test]
fn the_conversion_driver_joins_rows_with_no_cast_between_them() {
    let input = "// CHECK: llvm.func @__nv_sinf
// CHECK: cast %arg0 : vector<2x2xf32> to !llvm.array<2 x vector<2xf32>>
// CHECK-NOT: cast
// CHECK-COUNT-2: llvm.fadd
// CHECK-COUNT-4: llvm.call @__nv_sinf
// CHECK: cast {{.*}} to vector<2x2xf32>
func.func @f(%x: vector<2x2xf32>) -> vector<2x2xf32> {
  %0 = arith.addf %x, %x : vector<2x2xf32>
  %1 = math.sin %0 : vector<2x2xf32>
  return %1 : vector<2x2xf32>
}";
    check(drivers(), "to-llvm", input);
}

#[test]
fn a_pattern_does_not_fire_where_the_converter_differs_from_the_target() {
    let input = "// CHECK: arith.addi {{.*}} : index
// CHECK: llvm.add {{.*}} : i8
func.func @f(%x: index, %y: i8) -> (index, i8) {
  %0 = arith.addi %x, %x : index
  %1 = arith.addi %y, %y : i8
  return %0, %1 : index, i8
}";
    check(drivers(), "to-narrow-llvm", input);
}

#[test]
fn the_later_patterns_remove_needless_masks() {
    let input = "func.func @f(%x: i8) -> i8 {
  %one = arith.constant 1 : i8
  %0 = arith.shrui %x, %one : i8
  %1 = arith.shrui %0, %one : i8
  return %1 : i8
}";
    let output = run(drivers(), "to-spirv", input).exits(0).stdout;
    assert_eq!(output.matches("spirv.BitwiseAnd").count(), 1, "{output}");
    assert_refines(input, &output, &[]);
}
