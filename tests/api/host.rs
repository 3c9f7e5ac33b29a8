//! Rewriting a host's own IR.

use plumb::{Constant, Error, Host, HostOp, Pass, Plumb, Rewritten, Type};

/// An op of a host whose values are positions in [`Types`]. A name without a dialect is its own.
#[derive(Clone, Debug, Default, PartialEq)]
struct Op {
    name: String,
    modes: Vec<String>,
    constants: Vec<Constant>,
    position: Vec<i64>,
    operands: Vec<usize>,
    results: Vec<usize>,
    regions: Vec<Vec<Vec<Op>>>,
    /// What only the host knows. A new op has that of its origin, negated.
    tag: i32,
}

struct Types {
    types: Vec<Type>,
    refused: &'static str,
}

impl Host for Types {
    type Value = usize;
    type Op = Op;

    fn type_of(&self, value: usize) -> Type {
        self.types[value]
    }

    fn describe<'a>(&'a self, op: &'a Op) -> Result<HostOp<'a, usize>, Error> {
        let start = match &op.name[..] {
            "clock" => HostOp::pure,
            name if name.contains('.') => HostOp::new,
            _ => HostOp::unknown,
        };
        let described = start(&op.name[..], &op.operands, &op.results).with_position(&op.position);
        let described = op.modes.iter().fold(described, |it, mode| it.with_mode(mode));
        Ok(op.constants.iter().cloned().fold(described, HostOp::with_constant))
    }

    fn new_value(&mut self, ty: Type) -> Result<usize, String> {
        self.types.push(ty);
        Ok(self.types.len() - 1)
    }

    fn create(&mut self, op: &HostOp<'_, usize>, origin: &Op) -> Result<Op, String> {
        if op.name() == self.refused {
            return Err("it has none".into());
        }
        Ok(Op {
            modes: op.modes().iter().map(ToString::to_string).collect(),
            constants: op.constants().to_vec(),
            position: op.position().to_vec(),
            tag: -origin.tag,
            ..new(op.name(), op.operands(), op.results())
        })
    }

    fn set_operands(&mut self, op: &mut Op, operands: &[usize]) {
        op.operands = operands.to_vec();
    }

    fn regions(op: &mut Op) -> Vec<&mut [Vec<Op>]> {
        op.regions.iter_mut().map(|blocks| &mut blocks[..]).collect()
    }
}

fn new(name: &str, operands: &[usize], results: &[usize]) -> Op {
    Op { name: name.into(), operands: operands.into(), results: results.into(), ..Op::default() }
}

fn constant(value: i128, result: usize) -> Op {
    Op {
        constants: vec![Constant::integer(value, Type::integer(32)).unwrap()],
        ..new("arith.constant", &[], &[result])
    }
}

fn integers(count: usize) -> Types {
    Types { types: vec![Type::integer(32); count], refused: "" }
}

fn run(host: &mut Types, blocks: &mut [Vec<Op>], pass: &str) -> Result<Rewritten<usize>, Error> {
    Plumb::new().rewrite(host, blocks, &[Pass::new(pass)])
}

/// A loop: the second block has a `phi` of a value below it, and an op with a region.
fn looping() -> Vec<Vec<Op>> {
    let inner = vec![new("arith.muli", &[4, 1], &[6]), new("store", &[6, 5], &[])];
    let mut blocks = vec![
        vec![
            constant(0, 1),
            new("arith.addi", &[0, 1], &[2]),
            new("clock", &[], &[8]),
            new("jump", &[], &[]),
        ],
        vec![
            new("phi", &[2, 7], &[3]),
            new("arith.ceildivui", &[3, 2], &[4]),
            new("load", &[4], &[5]),
            Op { regions: vec![vec![inner], Vec::new()], ..new("when", &[5], &[]) },
            new("arith.ori", &[4, 1], &[7]),
            new("branch", &[7], &[]),
        ],
    ];
    (1..).zip(blocks.iter_mut().flatten()).for_each(|(tag, op)| op.tag = tag);
    blocks
}

#[test]
fn the_host_gets_its_own_ops_and_values_back() {
    let (mut host, mut blocks) = (integers(9), looping());
    let rewritten = run(&mut host, &mut blocks, "canonicalize").unwrap();
    let tags = Vec::from_iter(blocks.iter().flatten().map(|op| op.tag));
    assert_eq!(tags, [4, 5, 6, 7, 8, 10]);
    let operands = Vec::from_iter(blocks[1].iter().map(|op| &op.operands[..]));
    assert_eq!(operands, [&[0, 4][..], &[3, 0], &[4], &[5], &[4]]);
    assert_eq!(
        blocks[1][3].regions,
        [vec![vec![constant(0, 6), new("store", &[6, 5], &[])]], Vec::new()]
    );
    assert_eq!(
        [0, 1, 2, 4, 6, 7, 8].map(|it| rewritten.replacement(it)),
        [Some(0), None, Some(0), Some(4), Some(6), Some(4), None]
    );
    assert!(!rewritten.outcome.fired.is_empty());

    run(&mut host, &mut blocks, "arith-expand").unwrap();
    let made = Vec::from_iter(blocks[1].iter().filter(|op| op.tag == -6));
    let compare = made.iter().find(|op| op.name == "arith.cmpi").unwrap();
    assert_eq!((&compare.modes[0][..], host.types[compare.results[0]]), ("ne", Type::integer(1)));
    assert_eq!(made.last().unwrap().results, [4]);
}

#[test]
fn after_an_error_the_blocks_are_as_they_were() {
    let (mut host, mut blocks) = (Types { refused: "arith.select", ..integers(9) }, looping());
    let passes = ["canonicalize", "arith-expand"].map(Pass::new);
    let error = Plumb::new().rewrite(&mut host, &mut blocks, &passes).unwrap_err();
    assert_eq!(error.to_string(), "op 5: the host cannot make 'arith.select': it has none");
    assert_eq!(blocks, looping());

    let mut host = Types { types: vec![Type::f32(), Type::f64()], refused: "" };
    let mut blocks =
        [vec![new("start", &[], &[0]), new("arith.extf", &[0], &[1]), new("end", &[1], &[])]];
    let Err(Error::Rewrite(faults)) = run(&mut host, &mut blocks, "convert-arith-to-spirv") else {
        panic!()
    };
    assert_eq!((faults[0].op, blocks[0].len()), (Some(1), 3));
}

#[test]
fn each_op_is_verified() {
    let with_mode = |mode: &str, op| Op { modes: vec![mode.into()], ..op };
    let wrong = [
        (new("arith.addii", &[0, 0], &[1]), "HostOp::unknown"),
        (new("arith.addi", &[0], &[1]), "number of operands: 1, and not 2"),
        (new("arith.addi", &[0, 0], &[]), "number of results"),
        (new("arith.addi", &[0, 2], &[1]), "same type"),
        (new("arith.addi", &[0, 1], &[1]), "used before"),
        (new("arith.addi", &[1, 1], &[0]), "defines 0 a second time"),
        (new("arith.constant", &[], &[1]), "number of constants"),
        (constant(1, 2), "same type"),
        (new("arith.cmpi", &[0, 0], &[2]), "needs a predicate"),
        (with_mode("fast", new("arith.addi", &[0, 0], &[1])), "no flag or case 'fast'"),
        (Op { position: vec![0], ..new("arith.addi", &[0, 0], &[1]) }, "position"),
        (Op { position: vec![1, 1], ..new("vector.extract", &[3], &[1]) }, "vector.extract"),
        (Op { regions: vec![Vec::new()], ..new("arith.addi", &[0, 0], &[1]) }, "has regions"),
    ];
    for (op, cause) in wrong {
        let mut host = integers(2);
        host.types.extend([Type::integer(1), Type::integer(32).vector(&[2])]);
        let result = run(&mut host, &mut [vec![constant(1, 0), op]], "cse");
        assert!(
            matches!(&result, Err(Error::Host(it)) if it.op == Some(1) && it.message.contains(cause)),
            "{cause}: {result:?}"
        );
    }
    assert!(run(&mut integers(0), &mut [], "cse").is_ok());
}

#[test]
fn declared_types_and_static_numbers_need_no_text() {
    let plumb = crate::with_examples();
    let ty = plumb.parse_type("!mod_arith.int<17 : i32>").unwrap();
    let five = Op {
        constants: vec![Constant::integer(5, ty).unwrap()],
        ..new("mod_arith.constant", &[], &[0])
    };
    let mut blocks = [vec![five, new("mod_arith.mul", &[0, 0], &[1]), new("end", &[1], &[])]];
    let mut host = Types { types: vec![ty; 2], refused: "" };
    plumb.rewrite(&mut host, &mut blocks, &[Pass::new("mod-arith-canonicalize")]).unwrap();
    assert_eq!((blocks[0].len(), blocks[0][0].constants[0].as_integer()), (2, Some(8)));

    let extract = |from, of, result| Op {
        name: "comb.extract".into(),
        operands: vec![of],
        ..constant(from, result)
    };
    let mut blocks = [vec![extract(4, 0, 1), extract(5, 1, 2), new("end", &[2], &[])]];
    let mut host = Types { types: [19, 9, 2].map(Type::integer).into(), refused: "" };
    plumb.rewrite(&mut host, &mut blocks, &[Pass::new("comb-canonicalize")]).unwrap();
    assert_eq!(blocks[0], [extract(9, 0, 2), new("end", &[2], &[])]);
}

#[test]
fn a_cost_function_sees_the_types() {
    let doubled = |width| {
        let ty = Type::integer(width);
        let two = Op { constants: vec![Constant::integer(2, ty).unwrap()], ..constant(0, 1) };
        let mut blocks = [vec![two, new("arith.muli", &[0, 1], &[2]), new("end", &[2], &[])]];
        let cost =
            |op: &str, types: &[Type]| (op == "arith.muli").then(|| types[2].width().unwrap() / 2);
        let pass = Pass::new("saturate-arith").cost_fn(cost).cost("arith.addi", 20);
        Plumb::new()
            .rewrite(&mut Types { types: vec![ty; 3], refused: "" }, &mut blocks, &[pass])
            .unwrap();
        blocks[0][blocks[0].len() - 2].name.clone()
    };
    assert_eq!([8, 64].map(doubled), ["arith.muli", "arith.addi"]);
}
