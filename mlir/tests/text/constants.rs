//! Constants have the bits that MLIR gives them.

use crate::{meaning, parse, reprint, walk};
use plumb_ir::{Constant, FloatKind, Op, Scalar, Shape, Type, Word, low_mask};
use plumb_mlir::{Form, print_constant};

fn file_of(attributes: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let op = |(index, text): (usize, _)| {
        format!("%{index} = arith.constant {}\n", AsRef::<str>::as_ref(&text))
    };
    attributes.into_iter().enumerate().map(op).collect()
}

fn constants_in(source: &str) -> Vec<Constant> {
    let mut constants = Vec::new();
    walk(&mut parse(source).body.region, &mut |op| {
        if let Op::Known(op) = op {
            constants.extend(op.attributes.iter().flat_map(|it| it.constants.clone()));
        }
    });
    constants
}

#[test]
fn every_spelling_has_the_right_bits() {
    let cases: [(&str, &[u128]); 22] = [
        ("42", &[42]),
        ("-1 : i8", &[0xFF]),
        ("255 : i8", &[0xFF]),
        ("-0x80 : i8", &[0x80]),
        ("true", &[1]),
        ("-1 : i1", &[1]),
        ("-2 : index", &[0xFFFF_FFFF_FFFF_FFFE]),
        ("170141183460469231731687303715884105728 : i128", &[1 << 127]),
        ("1.5", &[0x3FF8 << 48]),
        ("-0. : f32", &[0x8000_0000]),
        ("1.0E-45 : f32", &[1]),
        ("1.0e39 : f32", &[0x7F80_0000]),
        // Just above a tie of f16, but a tie once it is an f64.
        ("1.00048828125000000000001 : f16", &[0x3C00]),
        ("0x7FC00001 : f32", &[0x7FC0_0001]),
        ("0x3 : f4E2M1FN", &[3]),
        ("dense<-3> : vector<[4]xi4>", &[13]),
        ("dense<[[1, 2], [3, 4]]> : tensor<2x2xi16>", &[1, 2, 3, 4]),
        ("dense<[true, true]> : vector<2xi1>", &[1]),
        ("dense<[0x7F80, -2.0]> : vector<2xbf16>", &[0x7F80, 0xC000]),
        (r#"dense<"0x0100FEFF"> : tensor<2xi16>"#, &[1, 0xFFFE]),
        (r#"dense<"0x0000803F"> : tensor<1000000xf32>"#, &[0x3F80_0000]),
        (r#"dense<"0x05"> : tensor<3xi1>"#, &[1, 0, 1]),
    ];
    let source = file_of(cases.map(|(text, _)| text));
    assert_eq!(constants_in(&source).len(), cases.len());
    for (constant, (text, bits)) in constants_in(&source).iter().zip(cases) {
        assert_eq!(
            Vec::from_iter(constant.words().unwrap().iter()),
            bits.iter().map(|&it| Word::from(it)).collect::<Vec<_>>(),
            "{text}"
        );
    }
    assert_eq!(meaning(&reprint(&source, Form::Custom)), meaning(&source));
}

#[test]
fn what_cannot_be_computed_with_keeps_its_text() {
    let large = format!(r#"dense<"0x01{}"> : tensor<65537xi8>"#, "00".repeat(65536));
    let source = file_of([
        "dense_resource<blob> : tensor<2xi32>",
        "sparse<[[0]], [1]> : tensor<2xi32>",
        "dense<> : tensor<0xi32>",
        "-1 : i300",
        "0.1 : f128",
        "dense<[0.5, 1.0]> : vector<2xf80>",
        &large,
    ]) + "{-#\n  dialect_resources: { builtin: { blob: \"0x040000000100000002000000\" } }\n#-}\n";
    let constants = constants_in(&source);
    assert!(constants.len() == 7 && constants.iter().all(|constant| constant.words().is_none()));
    assert_eq!(reprint(&source, Form::Custom), source);
}

#[test]
fn random_constants_come_back_from_mlir_with_the_same_bits() {
    let mut random = fastrand::Rng::with_seed(4);
    let floats =
        FloatKind::ALL.iter().filter(|kind| kind.is_modelled()).map(|&kind| Scalar::Float(kind));
    let elems: Vec<_> =
        [1, 3, 8, 33, 64, 128, 256].map(Scalar::int).into_iter().chain(floats).collect();
    let shapes = [Shape::Scalar, Shape::vector(&[]), Shape::vector(&[2, 3]), Shape::tensor(&[101])];
    let constants: Vec<_> = (0..600)
        .map(|_| {
            let (elem, shape) = (*random.choice(&elems).unwrap(), random.choice(&shapes).unwrap());
            let word =
                |_| Word::from_words(random.u128(..), random.u128(..)) & low_mask(elem.bits(64));
            Constant::from_words(
                Type::new(shape.clone(), elem),
                (0..shape.lanes().unwrap()).map(word).collect(),
            )
        })
        .collect();
    let source = file_of(constants.iter().map(print_constant));
    assert_eq!(constants_in(&source), constants);
    let back = constants_in(&meaning(&source));
    assert_eq!(back.len(), constants.len());
    for (back, constant) in back.iter().zip(&constants) {
        // MLIR writes f8E8M0FNU in rounded decimals, which are not computed with.
        if back.words().is_some() || constant.ty.elem() != Scalar::Float(FloatKind::F8E8M0FNU) {
            assert_eq!(back, constant);
        }
    }
}
