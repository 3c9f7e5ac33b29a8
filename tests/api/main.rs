//! The public Rust API, and the macro's code against the interpreter.

mod build;
mod cases;
mod host;
#[cfg(feature = "verify")]
mod prover;
mod walk;

use plumb::{Error, Module, Pass, Plumb};

fn with_examples() -> Plumb {
    let plumb = Plumb::new().with_rules(plumb::rules!("examples/mod-arith/rules")).unwrap();
    plumb.with_rules(plumb::rules!("examples/comb/rules")).unwrap()
}

fn unary(op: &str) -> Module {
    Plumb::new()
        .parse(&format!(
            "func.func @f(%x: f32, %b: i8, %v: vector<4xf32>) {{\n  %0 = {op}\n  return\n}}"
        ))
        .unwrap()
}

fn names(module: &Module) -> Vec<&str> {
    module.ops().into_iter().map(plumb::Op::name).collect()
}

#[test]
fn features_choose_between_native_and_emulated_types() {
    for (features, is_masked) in [(&["Shader"][..], true), (&["Shader", "Int8"], false)] {
        let mut module = unary("arith.uitofp %b : i8 to f32");
        module
            .run(&Pass::new("convert-arith-to-spirv").features(features.iter().copied()))
            .unwrap();
        assert_eq!(names(&module).contains(&"spirv.BitwiseAnd"), is_masked);
    }
}

#[test]
fn a_callee_is_declared_once_however_many_passes_run() {
    let mut module =
        unary("math.isinf %v : vector<4xf32>\n  \"my.use\"(%0) : (vector<4xi1>) -> ()");
    for pass in ["convert-math-to-nvvm", "cse", "convert-math-to-nvvm"] {
        module.run(&Pass::new(pass)).unwrap();
    }
    assert_eq!(module.to_string().matches("llvm.func @__nv_isinff").count(), 1, "{module}");
}

#[test]
fn errors_are_typed_and_placed() {
    let Err(Error::Parse(fault)) =
        Plumb::new().parse("func.func @f(%x: f32) {\n  %0 = arith.addi %x, %x : f32\n}")
    else {
        panic!()
    };
    assert_eq!(fault.position, Some((2, 8)));

    let mut module = unary("arith.extf %x : f32 to f64");
    let Err(Error::Rewrite(faults)) = module.run(&Pass::new("convert-arith-to-spirv")) else {
        panic!()
    };
    assert_eq!(faults[0].position, Some((2, 8)));
    assert!(faults[0].notes.iter().any(|note| note.contains("f64")), "{faults:?}");

    for pass in [
        Pass::new("no-such-pass"),
        Pass::new("cse").option("x", "1"),
        Pass::new("cse").cost("no.op", 1),
    ] {
        assert!(matches!(module.run(&pass), Err(Error::Pass(_))));
    }
    let limited =
        unary("math.isinf %v : vector<4xf32>").run(&Pass::new("convert-math-to-nvvm").max_lanes(3));
    assert!(matches!(limited, Err(Error::Rewrite(_))));
}

#[test]
fn the_builder_verifies_each_op() {
    let plumb = Plumb::new();
    let mut f = plumb.function("a \"quoted\" name");
    let (x, y) = (f.argument("i8").unwrap(), f.argument("f32").unwrap());
    let foreign = plumb.function("g").argument("i8").unwrap();
    let refused = [
        f.op("arith.addi", &[x, y]),
        f.op("arith.addi", &[x]),
        f.op("arith.addi", &[x, foreign]),
        f.op("arith.cmpi", &[x, x]),
        f.op("arith.extui", &[x]),
        f.op("arith.nothing", &[]),
        f.argument("i8, %y: i8"),
        f.integer(256, "i8"),
        f.integer(-129, "i8"),
        f.float(1.0, "i8"),
    ];
    assert!(refused.iter().all(|result| matches!(result, Err(Error::Build(_)))), "{refused:?}");

    let less = f.op_with("arith.cmpi", &["slt"], &[x, x], &[]).unwrap()[0];
    let wide = f.op_with("arith.extui", &[], &[x], &["i32"]).unwrap()[0];
    let half = f.float(0.5, "vector<2xf16>").unwrap();
    let module = f.finish(&[less, wide, half]).unwrap();
    plumb_testkit::tool::output_of("mlir-opt-22", &[], module.to_string());
    let ops = module.ops();
    assert_eq!((ops[1].modes(), ops[1].results()[0].ty()), (vec!["slt"], Some("i1")));
    assert_eq!(ops[3].floats(), Some(vec![0.5]));
    assert_eq!(ops[4].operands(), [1, 2, 3].map(|op| ops[op].results()[0]));
}

#[test]
fn modules_are_rewritten_on_many_threads_at_once() {
    let (module, pass) =
        (unary("arith.sitofp %b : i8 to f32"), Pass::new("convert-arith-to-spirv"));
    let lower = || {
        let mut module = module.clone();
        let outcome = module.run(&pass).unwrap();
        (module.to_string(), outcome.fired)
    };
    let alone = lower();
    assert_eq!(alone.1.len(), 1);
    std::thread::scope(|scope| {
        for thread in [(); 4].map(|()| scope.spawn(lower)) {
            assert_eq!(thread.join().unwrap(), alone);
        }
    });
}

#[test]
fn a_full_conversion_changes_signatures_or_else_nothing() {
    let pass = Pass::new("arith-emulate-wide-int");
    let source = "!wide = i64\nfunc.func @f(%x: !wide) -> !wide {\n  return %x : !wide\n}\n";
    let mut module = Plumb::new().parse(source).unwrap();
    module.run(&pass).unwrap();
    assert_eq!(
        module.to_string(),
        source.replace("!wide = i64\n", "").replace("!wide", "vector<2xi32>")
    );

    let refused = source.replace("return", "llvm.return");
    let mut module = Plumb::new().parse(&refused).unwrap();
    assert!(matches!(module.run(&pass), Err(Error::Rewrite(_))));
    assert_eq!(module.to_string(), refused);

    let mut function = Plumb::new().function("f");
    let x = function.argument("i64").unwrap();
    let mut module = function.finish(&[x]).unwrap();
    module.run(&pass).unwrap();
    let text = module.to_string();
    assert!(text.contains("-> vector<2xi32>") && !text.contains("i64"), "{text}");
}

#[test]
fn every_type_can_be_shared_between_threads() {
    fn shared<T: Send + Sync>() {}
    shared::<(Plumb, Module, Pass, Error, plumb::Rules, plumb::FunctionBuilder, plumb::OpBuilder)>(
    );
    shared::<(plumb::Definition, plumb::Region, plumb::Attribute, plumb::Rewritten<u32>)>();
    #[cfg(feature = "verify")]
    shared::<(plumb::Prover, plumb::Source, plumb::Report)>();
}
