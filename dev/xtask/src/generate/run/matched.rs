//! Builds the ops that a rule's left side matches, in a random shape.

use super::program::{Argument, MatchBuilder};
use super::witness::Witness;
use crate::generate::dice::Dice;
use plumb_generator::Use;
use plumb_ir::{Constant, Dim, Extent, Param, PatternKind, Rule, Scalar, Shape, Type, Word};
use plumb_semantics::Instance;

const OPAQUE_TYPES: [&str; 2] = ["memref<4xf32>", "memref<?xi8>"];

fn random_shape(dice: &Dice) -> Shape {
    let tensor = |dims: &[Dim]| Shape::Tensor { dims: dims.to_vec(), encoding: None };
    match dice.below(16) {
        0..5 => Shape::Scalar,
        5 | 6 => Shape::vector(&[2]),
        7 => Shape::vector(dice.pick(&[&[][..], &[1]])),
        8 => Shape::vector(&[2, 2]),
        9 => Shape::Vector(vec![Dim::Scalable(2)]),
        10 => Shape::tensor(dice.pick(&[&[][..], &[3], &[2, 2]])),
        11 | 12 => Shape::tensor(&[0]),
        13 | 14 => tensor(&[Dim::Dynamic]),
        _ => tensor(&[Dim::Fixed(2), Dim::Dynamic]),
    }
}

/// One use of a rule's pattern.
struct Match<'a> {
    rule: &'a Rule,
    elems: Vec<Scalar>,
    witness: Witness<'a>,
    /// Two sets of constants, for even and odd lanes.
    constants: [Vec<(usize, Word)>; 2],
    values: Vec<Option<Use>>,
    /// Those of the op that was built last, which in the end is the root.
    results: Vec<Use>,
}

impl<'a> MatchBuilder<'a> {
    /// The function's text and the types of its arguments. `retyped` replaces the instance's first type.
    pub fn build(
        mut self,
        rule: &'a Rule,
        instance: &'a Instance,
        retyped: Option<Scalar>,
    ) -> Option<(String, Vec<Type>)> {
        let mut witness = Witness::new(self.dice, instance);
        let even = witness.constants();
        if self.dice.chance(50) {
            witness.draw(false);
        }
        let own = instance.plan.vars.first();
        let elem = |&var: &Scalar| match retyped {
            Some(retyped) if Some(&var) == own => retyped,
            _ if is_opaque(&var) => Scalar::Opaque(plumb_ir::symbol(self.dice.pick(&OPAQUE_TYPES))),
            _ => var,
        };
        let elems: Vec<_> = instance.plan.vars.iter().map(elem).collect();
        let shape =
            if elems.iter().any(is_opaque) { Shape::Scalar } else { random_shape(self.dice) };
        let (constants, values) = ([even, witness.constants()], vec![None; rule.pattern.len()]);
        let mut found = Match { rule, elems, witness, constants, values, results: Vec::new() };
        self.node(&mut found, 0, &shape)?;
        Some(self.finish(found.results))
    }

    fn node(&mut self, found: &mut Match, node: usize, shape: &Shape) -> Option<Use> {
        let pattern = &found.rule.pattern[node];
        let ty = Type::new(shape.clone(), pattern.elem.resolve(&found.elems));
        let value = match &pattern.kind {
            PatternKind::Any => self.leaf(ty),
            PatternKind::Same(first) => found.values[*first]?,
            PatternKind::Narrow(inner) => {
                let value = match found.rule.pattern[*inner].kind {
                    PatternKind::Same(first) => found.values[first]?,
                    _ => self.leaf(ty),
                };
                *found.values[*inner].insert(value)
            }
            PatternKind::Constant(_) => self.constant_op(self.matched_constant(found, node, ty))?,
            PatternKind::Op(op) => {
                let def = self.registry.op(op.op);
                let mut arguments = Vec::new();
                for (param, &child) in def.params.iter().zip(&op.params) {
                    let below = &found.rule.pattern[child];
                    let shape = self.shape_for(
                        param,
                        shape,
                        matches!(below.kind, PatternKind::Constant(_)),
                    );
                    arguments.push(if param.is_attr {
                        let ty = Type::scalar(below.elem.resolve(&found.elems));
                        Argument::Attr(self.matched_constant(found, child, ty))
                    } else {
                        Argument::Value(self.node(found, child, &shape)?)
                    });
                }
                if def.commutative && self.dice.chance(30) {
                    arguments.swap(0, 1);
                }
                let results =
                    op.result_elems.iter().map(|it| ty.with_elem(it.resolve(&found.elems)));
                let modes = self.valid(def, def.pack_modes(found.witness.fields(node)));
                found.results = self.push(def, modes, &arguments, results.collect())?;
                found.results[op.result.unwrap_or(0)]
            }
        };
        Some(*found.values[node].insert(value))
    }

    /// A shape that `param` may have in an op of `shape`.
    fn shape_for(&self, param: &Param, shape: &Shape, is_constant: bool) -> Shape {
        let stretched =
            |dim: &Dim| match is_constant && *dim == Dim::Dynamic || self.dice.chance(15) {
                true => Dim::Fixed(1),
                false => *dim,
            };
        match (param.extent, shape) {
            (Extent::Scalar, _) => Shape::Scalar,
            (Extent::SameOrScalar, _) if self.dice.chance(35) => Shape::Scalar,
            (Extent::Broadcast, Shape::Tensor { dims, .. }) => {
                Shape::Tensor { dims: dims.iter().map(stretched).collect(), encoding: None }
            }
            _ => shape.clone(),
        }
    }

    fn matched_constant(&self, found: &Match, node: usize, ty: Type) -> Constant {
        self.constant(ty, |lane| {
            let read = found.constants[lane % 2].iter().find(|(at, _)| *at == node);
            read.map(|(_, word)| *word)
        })
    }
}

fn is_opaque(elem: &Scalar) -> bool {
    matches!(elem, Scalar::Opaque(_))
}
