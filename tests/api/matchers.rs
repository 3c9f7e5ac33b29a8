//! Compiled and interpreted rules must give the same output.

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

#[test]
fn compiled_and_interpreted_rules_agree_on_random_programs() {
    let plumb = plumb::Plumb::new();
    let engine = &plumb::__private::engine(plumb.clone());
    let mut source = MATH.to_owned();
    // Few types make for deep patterns, and many for many rules.
    for (family, elems) in (0..).zip(["i1 i8 i16 i32 index f16 f32", "i1 i8", "i8 i32", "f32 i32"])
    {
        let shapes = vec![Shape::Scalar, Shape::vector(&[4]), Shape::vector(&[1])];
        let programs = Programs { shapes, length: 25, ..Programs::new(elems) };
        source.extend((0..25).map(|seed| programs.job(family * 100 + seed, 0).function + "\n"));
    }
    let mlir = Mlir::new(&source, engine.registry());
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
    assert!(fired.len() > 150, "only {} rules were exercised", fired.len());
}
