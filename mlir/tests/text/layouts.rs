//! Memref types, affine maps and integer sets.

use plumb_mlir::AffineExpr::{self, Constant, Dim, Symbol};
use plumb_mlir::{AffineMap, AffineOp, Attribute, IntegerSet, MemrefType, Reader, parse_type};

fn attribute(text: &str) -> Attribute {
    Reader::default().entries(&format!("it = {text}")).unwrap().remove("it").unwrap()
}

fn binary(left: AffineExpr, op: AffineOp, right: AffineExpr) -> AffineExpr {
    AffineExpr::Binary(op, left.into(), right.into())
}

#[test]
fn a_map_has_the_precedence_of_mlir() {
    let map = AffineMap::of(&attribute("affine_map<(i, j)[n] -> (j - n floordiv 2, -i mod 0x10)>"));
    let negated = |it| binary(it, AffineOp::Mul, Constant(-1));
    let half = binary(Symbol(0), AffineOp::FloorDiv, Constant(2));
    let results = vec![
        binary(Dim(1), AffineOp::Add, negated(half)),
        binary(negated(Dim(0)), AffineOp::Mod, Constant(16)),
    ];
    assert_eq!(map, Some(AffineMap { dims: 2, symbols: 1, results }));

    let long = format!("affine_map<(i) -> ({}i)>", "i + ".repeat(100_000));
    for wrong in ["affine_map<(i) -> (k)>", "affine_map<(i) -> (i i)>", "[1]", &long] {
        assert_eq!(AffineMap::of(&attribute(wrong)), None);
    }
}

#[test]
fn a_set_compares_with_zero() {
    let set = IntegerSet::of(&attribute("affine_set<(i)[n] : (i == 0, 3 <= n)>")).unwrap();
    let constraints = [(Dim(0), true), (binary(Symbol(0), AffineOp::Add, Constant(-3)), false)];
    assert_eq!(set.constraints, constraints);
}

#[test]
fn a_memref_has_strides_whichever_way_its_layout_is_written() {
    let source = "#rows = affine_map<(i, j)[s] -> (i * 8 + s + j)>\n!lane = i8\n";
    let reader = Reader::new(source, &crate::parse(source));
    let read = |text| MemrefType::of(&reader, parse_type(text).unwrap());
    let layout = |text| read(text).map(|it| (it.strides, it.offset, it.is_identity));
    assert_eq!(layout("memref<2x?x4xi8>"), Some((vec![None, Some(4), Some(1)], Some(0), true)));
    assert_eq!(layout("memref<i8>"), Some((vec![], Some(0), true)));
    let reversed = Some((vec![Some(-2)], Some(7), false));
    assert_eq!(layout("memref<4xi8, strided<[-2], offset: 7>>"), reversed);
    assert_eq!(layout("memref<2x4xi8, #rows>"), Some((vec![Some(8), Some(1)], None, false)));
    assert_eq!(
        read("memref<2x4x!lane, #rows>"),
        read("memref<2x4xi8, strided<[8, 1], offset: ?>>")
    );
    assert_eq!(read("memref<4xi8, affine_map<(i) -> (i)>, 0>"), read("memref<4xi8>"));
    assert_eq!(read("memref<4xi8, 3>").unwrap().space.as_deref(), Some("3"));
    for other in [
        "memref<*xi8>",
        "tensor<4xi8>",
        "memref<4xi8, affine_map<(i) -> (i mod 2)>>",
        "memref<4x4xi8, affine_map<(i, j) -> (j, i)>>",
        "memref<4x4xi8, affine_map<(i, j)[s] -> (i * s + j * s)>>",
    ] {
        assert_eq!(read(other), None, "{other}");
    }
}
