//! Compiled and interpreted rules must give the same output.

use plumb::Plumb;
use plumb_engine::{Rewriter, Settings};
use plumb_ir::Shape;
use plumb_mlir::{Mlir, ParseOptions, PrintOptions};
use plumb_testkit::programs::Programs;
use std::collections::BTreeSet;

const MATH: &str = "func.func @math(%x: vector<2xf16>, %n: i16) -> (vector<2xi1>, i16) {
    %0 = math.sqrt %x : vector<2xf16>
    %1 = math.isinf %0 : vector<2xf16>
    %2 = math.ctlz %n : i16
    return %1, %2 : vector<2xi1>, i16
}\n";

const OWN_DIALECTS: &str = "!Z = !mod_arith.int<17 : i32>
func.func @modular(%x: !Z, %y: !mod_arith.int<5 : i8>) -> (!Z, !mod_arith.int<5 : i8>) {
    %one = mod_arith.constant 1 : !Z
    %0 = mod_arith.mul %x, %one : !Z
    %1 = mod_arith.mod_switch %y : !mod_arith.int<5 : i8> to !Z
    %2 = mod_arith.sub %0, %1 : !Z
    %3 = mod_arith.add %y, %y : !mod_arith.int<5 : i8>
    return %2, %3 : !Z, !mod_arith.int<5 : i8>
}
func.func @circuit(%a: i8, %b: i3) -> (i8, i2) {
    %0 = comb.xor %a, %a, %a : i8
    %1 = comb.concat %0, %b, %a : i8, i3, i8
    %2 = comb.extract %1 from 4 : (i19) -> i9
    %3 = comb.extract %2 from 5 : (i9) -> i2
    return %0, %3 : i8, i2
}";

#[test]
fn compiled_and_interpreted_rules_agree_on_declared_types_and_chains() {
    let fired = rules_that_fire_alike(&crate::with_examples(), OWN_DIALECTS);
    for rule in
        ["mod-arith-to-arith/mod_switch", "comb-canonicalize/xor_twice", "comb-to-arith/extract"]
    {
        assert!(fired.iter().any(|it| it.starts_with(rule)), "{rule} is not in {fired:?}");
    }
}

#[test]
fn compiled_and_interpreted_rules_agree_on_random_programs() {
    let mut source = MATH.to_owned();
    // Few types make for deep patterns, and many for many rules.
    for (family, elems) in (0..).zip(["i1 i8 i16 i32 index f16 f32", "i1 i8", "i8 i32", "f32 i32"])
    {
        let shapes = vec![Shape::Scalar, Shape::vector(&[4]), Shape::vector(&[1])];
        let programs = Programs { shapes, length: 25, ..Programs::new(elems) };
        source.extend((0..25).map(|seed| programs.job(family * 100 + seed, 0).function + "\n"));
    }
    let fired = rules_that_fire_alike(&Plumb::new(), &source);
    assert!(fired.len() > 150, "only {} rules were exercised", fired.len());
}

/// Runs every pass on `source` both ways, which must agree.
fn rules_that_fire_alike(plumb: &Plumb, source: &str) -> BTreeSet<String> {
    let engine = &plumb::__private::engine(plumb.clone());
    let mlir = Mlir::new(source, engine.registry());
    let module = mlir.parse(ParseOptions::default()).unwrap();

    let mut fired = BTreeSet::new();
    for name in plumb.passes() {
        let pass = engine.pass(name, &[]).unwrap();
        let [compiled, interpreted] = [false, true].map(|interpret| {
            let (settings, mut module) = (
                Settings { interpret, count_firings: true, ..Settings::default() },
                module.clone(),
            );
            let report = Rewriter::new(engine, &pass, &settings).run(&mut module.body, &[]);
            (mlir.print(&module, PrintOptions::default()), report.fired, report.errors)
        });
        assert!(compiled == interpreted, "they differ in {name}");
        fired.extend(compiled.1.into_keys());
    }
    fired
}
