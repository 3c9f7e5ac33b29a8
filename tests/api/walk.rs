//! Reading a module.

use plumb::{Attribute, Definition, Module, Op, Pass, Plumb, Type, Value};
use plumb_testkit::tool::output_of;

pub const PROGRAM: &str = r#"#tag = [1, "two"]
func.func private @sink(i32)
func.func @f(%n: index, %x: i32 {my.name = "x"}, %c: i1) -> i32 attributes {my.tag = #tag} {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %sum = scf.for %i = %zero to %n step %one iter_args(%acc = %x) -> (i32) {
    %next = arith.addi %acc, %x overflow<nsw> {my.note = "a\0Ab"} : i32
    scf.yield %next : i32
  }
  %pair:2 = "my.split"(%sum) {sizes = array<i32: 1, -2>, to = @sink, kind = #my.kind<a, b>} : (i32) -> (i8, f16)
  cf.cond_br %c, ^done(%sum : i32), ^more
^more:
  func.call @sink(%x) : (i32) -> ()
  %less = arith.cmpi slt, %x, %x : i32
  cf.br ^done(%x : i32)
^done(%r: i32):
  return %r : i32
}"#;

pub fn generic(text: &str) -> String {
    output_of("mlir-opt-22", &["--allow-unregistered-dialect", "--mlir-print-op-generic"], text)
}

fn find<'m>(module: &'m Module, name: &str) -> Op<'m> {
    module.ops().into_iter().find(|op| op.name() == name).unwrap()
}

fn types(values: &[Value]) -> Vec<&'static str> {
    values.iter().map(|value| value.ty().unwrap_or("?")).collect()
}

#[test]
fn custom_and_generic_form_are_walked_alike() {
    for text in [PROGRAM, &generic(PROGRAM)] {
        let module = Plumb::new().parse(text).unwrap();
        let symbols = Vec::from_iter(module.functions().iter().filter_map(|it| it.symbol()));
        assert_eq!(symbols, ["sink", "f"]);
        let (f, i32) = (module.lookup("f").unwrap(), Type::integer(32));
        assert_eq!(f.signature(), Some((vec![Type::index(), i32, Type::integer(1)], vec![i32])));
        let spelled = |op: Op| {
            Vec::from_iter(op.attributes().iter().map(|(name, it)| format!("{name} = {it}")))
        };
        assert_eq!(
            spelled(f),
            [
                r#"arg_attrs = [{}, {my.name = "x"}, {}]"#,
                "function_type = (index, i32, i1) -> i32",
                r#"my.tag = [1 : i64, "two"]"#,
                r#"sym_name = "f""#
            ]
        );
        assert_eq!(
            module.lookup("sink").unwrap().attribute("sym_visibility"),
            Some(Attribute::String("private".into()))
        );

        let blocks = f.regions()[0].blocks();
        assert_eq!(find(&module, "cf.cond_br").successors(), [blocks[2], blocks[1]]);
        assert_eq!(find(&module, "cf.br").block(), blocks[1]);
        let returned = find(&module, "func.return").operands()[0];
        assert_eq!(module.definition(returned), Some(Definition::Argument(blocks[2], 0)));

        let (add, repeat, x) =
            (find(&module, "arith.addi"), find(&module, "scf.for"), f.arguments()[1]);
        assert_eq!((add.parent_op(), repeat.parent_op()), (Some(repeat), Some(f)));
        let definitions =
            Vec::from_iter(add.operands().iter().filter_map(|it| module.definition(*it)));
        assert_eq!(
            definitions,
            [Definition::Argument(add.block(), 1), Definition::Argument(blocks[0], 1)]
        );
        assert_eq!(spelled(add), [r#"my.note = "a\0Ab""#, "overflowFlags = #arith.overflow<nsw>"]);
        assert_eq!(add.attribute("my.note").unwrap().as_str(), Some("a\nb"));
        assert_eq!(
            find(&module, "arith.cmpi").attribute("predicate").unwrap().as_integer(),
            Some(2)
        );
        let uses = Vec::from_iter(module.uses(x).iter().map(|(op, at)| format!("{op:?}#{at}")));
        assert_eq!(
            uses,
            ["scf.for#3", "arith.addi#1", "func.call#0", "arith.cmpi#0", "arith.cmpi#1", "cf.br#0"]
        );
        assert_eq!(module.users(x).len(), 5);

        let split = find(&module, "my.split");
        assert!(add.is_known() && !split.is_known());
        assert_eq!(
            (types(&split.results()), types(&repeat.results())),
            (vec!["i8", "f16"], vec!["i32"])
        );
        assert_eq!(module.definition(split.results()[1]), Some(Definition::Result(split, 1)));
        assert_eq!(
            spelled(split),
            ["kind = #my.kind<a, b>", "sizes = array<i32: 1, -2>", "to = @sink"]
        );
        let call = find(&module, "func.call");
        let callee = call.attribute("callee").or(call.literals().pop());
        assert_eq!((callee, call.symbol()), (Some(Attribute::Symbol("sink".into())), None));
    }
}

#[test]
fn a_value_says_what_it_became() {
    let mut f = Plumb::new().function("f");
    let (x, y, zero) =
        (f.argument("i32").unwrap(), f.argument("i32").unwrap(), f.integer(0, "i32").unwrap());
    let same = f.op("arith.addi", &[x, zero]).unwrap();
    let [sum, twin] = [[same, y], [y, x]].map(|operands| f.op("arith.addi", &operands).unwrap());
    let [dead, hidden] = ["arith.divui", "arith.subi"].map(|op| f.op(op, &[twin, y]).unwrap());
    let product = f.op("arith.muli", &[sum, twin]).unwrap();
    let mut module = f.finish(&[product, hidden]).unwrap();
    assert_eq!(module.lookup("f").unwrap().arguments(), [x, y]);
    assert_eq!(module.defining_op(product).unwrap().operands(), [sum, twin]);

    module.run(&Pass::new("canonicalize")).unwrap();
    module.run(&Pass::new("cse")).unwrap();
    let now = [x, zero, same, sum, twin, dead, product].map(|value| module.replacement(value));
    assert_eq!(now, [Some(x), None, Some(x), Some(sum), Some(sum), None, Some(product)]);
    assert_eq!((module.definition(twin), module.users(twin)), (None, Vec::new()));

    module.run(&Pass::new("saturate-arith")).unwrap();
    module.run(&Pass::new("convert-arith-to-llvm")).unwrap();
    assert_eq!(module.replacement(hidden), Some(x));
    assert_eq!(module.defining_op(module.replacement(twin).unwrap()).unwrap().name(), "llvm.add");
}

#[test]
fn a_converted_value_becomes_the_one_that_holds_it() {
    let text = "func.func @f(%x: i64) -> i64 {\n %a = arith.xori %x, %x : i64\n %b = arith.andi %a, %x : i64\n return %b : i64\n}";
    let mut module = Plumb::new().parse(text).unwrap();
    let f = module.functions()[0];
    let (x, b) = (f.arguments()[0], find(&module, "arith.andi").results()[0]);
    module.run(&Pass::new("arith-emulate-wide-int")).unwrap();
    let (f, pair) = (module.functions()[0], Type::integer(32).vector(&[2]));
    assert_eq!(f.signature(), Some((vec![pair], vec![pair])));
    assert_eq!(module.replacement(x), Some(f.arguments()[0]));
    assert_eq!(module.replacement(b), Some(find(&module, "func.return").operands()[0]));

    let mut module = Plumb::new().parse(&text.replace("i64", "i8")).unwrap();
    let a = find(&module, "arith.xori").results()[0];
    module.run(&Pass::new("convert-arith-to-spirv").features(["Shader"])).unwrap();
    let held = module.replacement(a).unwrap();
    assert_eq!(
        (held.ty(), module.defining_op(held).unwrap().name()),
        (Some("i32"), "spirv.BitwiseXor")
    );
}

#[test]
fn a_value_of_another_module_is_nothing_here() {
    let text =
        "func.func @f(%x: i32) -> i32 {\n %a = arith.ceildivui %x, %x : i32\n return %a : i32\n}";
    let [one, other] = [(); 2].map(|()| Plumb::new().parse(text).unwrap());
    let x = one.functions()[0].arguments()[0];
    assert_eq!(
        (other.definition(x), other.replacement(x), other.users(x)),
        (None, None, Vec::new())
    );

    // Clones share the values that they had, and not those made since.
    let [left, right] = [(); 2].map(|()| {
        let mut clone = one.clone();
        clone.run(&Pass::new("arith-expand")).unwrap();
        clone
    });
    let new = find(&left, "arith.cmpi").results()[0];
    assert_eq!((right.replacement(x), left.replacement(new)), (Some(x), Some(new)));
    assert_eq!((right.replacement(new), one.replacement(new)), (None, None));
}

#[test]
fn values_are_followed_through_a_long_function() {
    let mut f = Plumb::new().function("f");
    let (x, zero) = (f.argument("i32").unwrap(), f.integer(0, "i32").unwrap());
    let (mut last, mut pairs) = (x, Vec::new());
    for _ in 0..10_000 {
        let product = f.op("arith.muli", &[last, x]).unwrap();
        last = f.op("arith.ori", &[product, zero]).unwrap();
        pairs.push((last, product));
    }
    let mut module = f.finish(&[last]).unwrap();
    module.run(&Pass::new("canonicalize")).unwrap();
    for (same, product) in pairs {
        assert_eq!(module.replacement(same), Some(product));
        assert_eq!(module.users(product).len(), 1);
    }
}
