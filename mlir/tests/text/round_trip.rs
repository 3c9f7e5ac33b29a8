//! Seeded instances of every defined op are printed, read back, and found to be the same.

use crate::{REGISTRY, mlir, walk};
use fastrand::Rng;
use plumb_ir::{
    Attributes, Block, Body, Constant, KnownOp, Meaning, Op, OpDef, Scalar, Shape, Type, Value,
    Word, low_mask,
};
use plumb_mlir::{Form, Module, ParseOptions, PrintOptions};
use plumb_semantics::{uniform_types, verify_op};
use std::sync::Arc;

/// A function that holds one random instance of `def`, if the types that were drawn fit it.
fn instance(def: &OpDef, random: &mut Rng) -> Option<Module> {
    let vars = def.type_vars.iter().map(|var| random.choice(var.set.members(false)));
    let vars = vars.collect::<Option<Vec<_>>>()?;
    let mut types = uniform_types(def, &vars, &random.choice(def.shapes.samples())?);
    if let Meaning::Reduce(_) = def.meaning {
        types = vec![types[0].with_shape(&Shape::vector(&[3])), Type::scalar(types[0].elem())];
    }
    verify_op(&REGISTRY, def, &[], &types).ok()?;
    let (params, results) = types.split_at(def.params.len());

    let (mut body, mut attributes, mut operands) =
        (Body::default(), Attributes::default(), Vec::new());
    for (param, &ty) in def.params.iter().zip(params) {
        if !param.is_attr {
            operands.push(body.new_value(ty));
        } else if ty.shape().has_constants() && !matches!(ty.elem(), Scalar::Opaque(_)) {
            let word = Word::from(random.u128(..)) & low_mask(ty.elem().bits(64));
            attributes.constants.push(Constant::splat(ty, word));
        } else {
            return None;
        }
    }
    attributes.discardable =
        (def.callee().is_none() && random.bool()).then(|| "my.tag = 1 : i8".into());
    let results: Vec<Value> = match def.packed {
        Some((kind, _)) => vec![body.new_value(Type::aggregate(kind, results.to_vec()))],
        None => results.iter().map(|&ty| body.new_value(ty)).collect(),
    };
    let op = KnownOp {
        op: def.key(),
        modes: def
            .fields
            .iter()
            .fold(0, |modes, field| field.set(modes, random.u32(field.values()))),
        attributes: (attributes != Attributes::default()).then(|| Arc::new(attributes)),
        operands: operands[..].into(),
        results: results[..].into(),
        origin: Default::default(),
        location: Default::default(),
        is_new: true,
    };
    let function = plumb_mlir::function(&body, "f", &operands, vec![Op::Known(op)], &results);
    body.region.blocks.push(Block { ops: vec![function], ..Block::default() });
    Some(Module::from(body))
}

/// All that the known ops of `module` say.
fn contents(module: &mut Module) -> String {
    let (mut text, values) = (String::new(), module.body.values.clone());
    walk(&mut module.body.region, &mut |op| {
        if let Op::Known(op) = op {
            let typed =
                op.operands.iter().chain(&op.results).map(|it| (it.0, values[it.0 as usize].ty));
            text += &format!("{:?}", (op.op, op.modes, &op.attributes, typed.collect::<Vec<_>>()));
        }
    });
    text
}

#[test]
fn every_op_comes_back_from_both_forms() {
    let mut random = Rng::with_seed(2);
    // The types of a lane move depend on its position; known.rs has one of each kind.
    for def in REGISTRY.ops().filter(|def| !matches!(def.meaning, Meaning::Move(_))) {
        let instances: Vec<_> =
            (0..2000).filter_map(|_| instance(def, &mut random)).take(8).collect();
        assert!(!instances.is_empty(), "no types fit {}", def.name);
        for mut module in instances {
            for form in [Form::Custom, Form::Generic] {
                let text =
                    mlir("").print(&module, PrintOptions { form, ..PrintOptions::default() });
                let back = mlir(&text).parse(ParseOptions { externs: true });
                let mut back = back.unwrap_or_else(|error| panic!("{error}\n{text}"));
                assert_eq!(contents(&mut back), contents(&mut module), "{text}");
                assert_eq!(mlir(&text).print(&back, PrintOptions::default()), text);
            }
        }
    }
}
