//! The lit tests that `plumb export` writes, run on the C++ that it writes.

use crate::PLUMB;
use plumb_testkit::{Folder, Run, plugin, tool};
use std::collections::BTreeSet;
use std::path::Path;

/// A guard, an option that is a constant, known bits that come from the library, and a fold with gaps.
const OWN_RULES: &str = "pass own {
  option limit: i8 = 7
  fold arith.select
  rule halve { arith.divui(x: i8, const c) => arith.shrui(x, log2(c))  if is_pow2(c) && ult(c, limit) }
  rule mask { arith.andi(x: i8, const c) => x  if (known_zeros(x) | c) == -1 }
}";

/// The rules that match or build only what is newer than MLIR 22.
const NEWER_THAN_THE_HOST: [&str; 33] = [
    "canonicalize/borrow_self",
    "canonicalize/borrow_zero",
    "canonicalize/first_result[arith.subui_extended]",
    "canonicalize/flush_twice",
    "convert-arith-to-llvm/convertf",
    "convert-arith-to-llvm/convertf_rounding[downward]",
    "convert-arith-to-llvm/convertf_rounding[to_nearest_away]",
    "convert-arith-to-llvm/convertf_rounding[to_nearest_even]",
    "convert-arith-to-llvm/convertf_rounding[toward_zero]",
    "convert-arith-to-llvm/convertf_rounding[upward]",
    "convert-arith-to-llvm/flush_denormals",
    "convert-arith-to-llvm/rounding_to_nearest[arith.addf]",
    "convert-arith-to-llvm/rounding_to_nearest[arith.divf]",
    "convert-arith-to-llvm/rounding_to_nearest[arith.mulf]",
    "convert-arith-to-llvm/rounding_to_nearest[arith.subf]",
    "convert-arith-to-llvm/with_carry[arith.subui_extended]",
    "convert-arith-to-llvm/with_carry_index[arith.subui_extended]",
    "convert-arith-to-spirv/as_the_device_rounds[arith.addf]",
    "convert-arith-to-spirv/as_the_device_rounds[arith.divf]",
    "convert-arith-to-spirv/as_the_device_rounds[arith.mulf]",
    "convert-arith-to-spirv/as_the_device_rounds[arith.subf]",
    "convert-arith-to-spirv/convertf_directed[downward]",
    "convert-arith-to-spirv/convertf_directed[to_nearest_away]",
    "convert-arith-to-spirv/convertf_directed[to_nearest_even]",
    "convert-arith-to-spirv/convertf_directed[toward_zero]",
    "convert-arith-to-spirv/convertf_directed[upward]",
    "convert-arith-to-spirv/flush_denormals",
    "convert-arith-to-spirv/nearest[arith.convertf]",
    "convert-arith-to-spirv/subtract_booleans",
    "convert-arith-to-spirv/subui_extended",
    "fold[arith.convertf]",
    "fold[arith.flush_denormals]",
    "fold[arith.subui_extended]",
];

fn export(folder: &Folder, args: &[&str]) -> Run {
    folder.run(PLUMB, &[&["export", "--cpp", "out"], args].concat())
}

fn lit(folder: &Folder, plugin: &Path) -> Run {
    let plugin = format!("--param=plugin={}", plugin.display());
    folder.run("/usr/lib/llvm-22/bin/lit", &["--show-all", "out/test", &plugin])
}

/// Exports with no warning, and passes every test. Gives the rules that the host could not see fire.
fn untested_after_passing(folder: &Folder, paths: &[&str]) -> Vec<String> {
    assert_eq!(export(folder, paths).exits(0).stderr, "");
    let run = lit(folder, &plugin::build(&plugin::sources(&folder.path("out"))));
    let faults = run.stdout.lines().filter(|line| line.contains("error: ")).take(40);
    assert_eq!(run.status, 0, "{}\n{}", itertools::join(faults, "\n"), run.stderr);
    let untested = run.stdout.lines().filter_map(|line| line.split_once("no case that fires: "));
    BTreeSet::from_iter(untested.map(|(_, rule)| rule.to_owned())).into_iter().collect()
}

#[test]
fn the_library_passes_its_cases() {
    assert_eq!(untested_after_passing(&Folder::empty(), &[]), NEWER_THAN_THE_HOST);
}

#[test]
fn chains_and_declared_types_pass_their_cases_in_generic_form() {
    let paths = ["comb", "division", "mod-arith"]
        .map(|name| format!("{}/examples/{name}/rules", tool::checkout().display()));
    let paths = paths.each_ref().map(String::as_str);
    assert_eq!(untested_after_passing(&Folder::empty(), &paths), [""; 0]);
}

#[test]
fn the_cases_stay_the_same_and_catch_wrong_code() {
    let folder = Folder::with_rules(OWN_RULES);
    folder.run(PLUMB, &["verify"]).exits(0);
    assert_eq!(untested_after_passing(&folder, &["rules"]), [""; 0]);
    export(&folder, &["rules", "--check"]).exits(0);

    let code = folder.read("out/Own.cpp");
    for (right, wrong) in [("d.ult(", "d.slt("), ("d.knownZeros(", "d.knownOnes(")] {
        assert!(code.contains(right), "{code}");
        folder.write("out/Own.cpp", &code.replace(right, wrong));
        let plugin = plugin::build(&plugin::sources(&folder.path("out")));
        lit(&folder, &plugin).exits(1).says("error: own/");
    }
}
