//! Building blocks, regions and unknown ops.

use crate::walk::{PROGRAM, generic};
use plumb::{Constant, Error, FunctionBuilder, Module, Op, Pass, Plumb, Region, Type, Value};
use std::collections::HashMap;

/// Builds the blocks of `region`, but for the `func.return` that ends the last.
fn copy(
    region: Region,
    f: &mut FunctionBuilder,
    values: &mut HashMap<Value, Value>,
) -> Result<(), Error> {
    let blocks = region.blocks();
    let ids = Vec::from_iter(
        (0..blocks.len()).map(|at| if at == 0 { f.current_block() } else { f.add_block() }),
    );
    for (block, id) in blocks.iter().zip(&ids) {
        f.switch_to(*id)?;
        for argument in block.arguments() {
            values.insert(argument, f.argument(argument.ty().unwrap())?);
        }
        for op in block.ops().into_iter().filter(|op| op.name() != "func.return") {
            let operands = Vec::from_iter(op.operands().iter().map(|it| values[it]));
            let types = Vec::from_iter(op.results().iter().filter_map(|it| it.ty()));
            let mut new = f.create(op.name()).operands(&operands).results(&types);
            new = op.attributes().iter().fold(new, |new, (name, value)| new.attribute(name, value));
            new = op.successors().iter().fold(new, |new, it| new.successor(ids[it.position()]));
            for inner in op.regions() {
                new = new.region(|f| copy(inner, f, values));
            }
            values.extend(op.results().into_iter().zip(new.build()?));
        }
    }
    Ok(())
}

#[test]
fn what_is_walked_can_be_built_again() {
    let (plumb, text) = (Plumb::new(), generic(PROGRAM));
    let original = plumb.parse(&text).unwrap();
    let function = original.lookup("f").unwrap();
    let mut f = plumb.parse("module { func.func private @sink(i32) }").unwrap().add_function("f");
    for name in ["arg_attrs", "my.tag"] {
        f.attribute(name, function.attribute(name).unwrap());
    }
    let mut values = HashMap::new();
    copy(function.regions()[0], &mut f, &mut values).unwrap();
    let returned = function.walk().pop().unwrap().operands()[0];
    let mut built = f.finish(&[values[&returned]]).unwrap();
    assert_eq!(generic(&built.to_string()), text);

    let shape = |module: &Module| {
        let describe =
            |op: Op| (op.name().to_owned(), op.is_known(), op.attributes(), op.successors().len());
        Vec::from_iter(module.lookup("f").unwrap().walk().into_iter().map(describe))
    };
    assert_eq!(shape(&built), shape(&original));
    built.run(&Pass::new("convert-arith-to-llvm")).unwrap();
    assert!(generic(&built.to_string()).contains("llvm.add"));
}

#[test]
fn a_full_conversion_reaches_built_blocks_regions_and_calls() -> Result<(), Error> {
    let mut g = Plumb::new().function("g");
    let x = g.argument("i64")?;
    let mut f = g.finish(&[x])?.add_function("f");
    let (c, y, next) = (f.argument("i1")?, f.argument("i64")?, f.add_block());
    f.create("cf.br").operands(&[y]).successor(next).build()?;
    f.switch_to(next)?;
    let z = f.argument("i64")?;
    let branch = |f: &mut FunctionBuilder| {
        let called = f
            .create("func.call")
            .operands(&[z])
            .results(&["i64"])
            .attribute("callee", "@g")
            .build()?;
        f.create("scf.yield").operands(&called).build().map(drop)
    };
    let chosen = f
        .create("scf.if")
        .operands(&[c])
        .results(&["i64"])
        .region(branch)
        .region(branch)
        .build()?;
    let mut module = f.finish(&chosen)?;
    module.run(&Pass::new("arith-emulate-wide-int"))?;
    let text = generic(&module.to_string());
    assert!(!text.contains("i64") && !text.contains("cast"), "{text}");
    assert_eq!(module.replacement(z).and_then(Value::ty), Some("vector<2xi32>"));
    Ok(())
}

#[test]
fn misuse_is_an_error_and_adds_nothing() -> Result<(), Error> {
    let plumb = Plumb::new();
    let mut f = plumb.function("f");
    let (x, entry, other) =
        (f.argument("i32")?, f.current_block(), plumb.function("g").add_block());
    let mut leaked = None;
    let mut inner = |f: &mut FunctionBuilder| {
        f.integer(1, "i32").map(|it| leaked = Some((it, f.current_block())))
    };
    f.create("my.scope").region(&mut inner).build()?;
    let (leaked, closed) = leaked.unwrap();
    let square = |f: &mut FunctionBuilder| f.op("arith.muli", &[x, x]).map(drop);
    fn nest(f: &mut FunctionBuilder) -> Result<(), Error> {
        f.create("my.nest").region(nest).build().map(drop)
    }
    let refused = [
        (f.create("my.use").operands(&[leaked]).build(), "outside its region"),
        (f.create("builtin.module").region(square).build(), "isolated"),
        (f.create("cf.br").successor(entry).build(), "first block"),
        (f.create("cf.br").successor(other).build(), "another region"),
        (f.switch_to(closed).map(|()| Vec::new()), "another region"),
        (f.create("no name").build(), "`dialect.op`"),
        (f.create("my.op").results(&["i32 i32"]).build(), "not a type"),
        (f.create("my.op").attribute("a", "1, b = 2").build(), "not an attribute"),
        (f.create("my.op").attribute("a", "[").build(), "not an attribute"),
        (f.create("my.op").attribute("a", 1).attribute("a", 2).build(), "twice"),
        (f.create("arith.addi").operands(&[x, x]).results(&["i8"]).build(), "same type"),
        (f.create("arith.cmpi").operands(&[x, x]).results(&["i1"]).build(), "predicate"),
        (
            f.create("arith.addi").operands(&[x, x]).results(&["i32"]).region(square).build(),
            "no successors or regions",
        ),
        (f.op_with("arith.cmpi", &["slt", "sgt"], &[x, x], &[]), "second"),
        (nest(&mut f).map(|()| Vec::new()), "deeper"),
    ];
    for (result, cause) in refused {
        assert!(
            matches!(&result, Err(Error::Build(why)) if why.contains(cause)),
            "{cause}: {result:?}"
        );
    }
    let module = f.finish(&[x])?;
    assert_eq!(module.ops().len(), 4, "{module}");

    let refusal =
        |f: FunctionBuilder, results: &[Value]| f.finish(results).unwrap_err().to_string();
    assert!(refusal(module.clone().add_function("f"), &[]).contains("already"));
    assert!(refusal(module.clone().add_function("g"), &[x]).contains("another function"));
    let mut g = module.clone().add_function("g");
    g.create("func.return").build()?;
    assert!(g.integer(1, "i8").is_err() && refusal(g, &[]).contains("has its terminator already"));
    let mut g = module.add_function("g");
    g.add_block();
    assert!(refusal(g, &[]).contains("block 1 of @g has no terminator"));
    Ok(())
}

#[test]
fn constants_keep_their_bits() -> Result<(), Error> {
    let (lanes, ty) = ([0x7FA0_0001, 0x8000_0000], Type::f32().vector(&[2]));
    let mut f = Plumb::new().function("f");
    let vector = f.constant(Constant::from_bits(&lanes, ty)?)?;
    let first = f.create("vector.extract").operands(&[vector]).results(&["f32"]);
    let first = first.attribute("static_position", "array<i64: 0>").build()?[0];
    let mut module = f.finish(&[first])?;
    module.run(&Pass::new("canonicalize"))?;
    let folded = module.defining_op(module.replacement(first).unwrap()).unwrap().constant();
    assert_eq!(folded.unwrap().bits(), Some(vec![0x7FA0_0001]));
    for wrong in [&[1, 2, 3][..], &[], &[1 << 32]] {
        assert!(Constant::from_bits(wrong, ty).is_err());
    }
    Ok(())
}
