//! One use of a pattern, with all that its text depends on.

use crate::setup::Setup;
use plumb_generator::modes;
use plumb_ir::{
    Declared, Elem, Modes, OpDef, OpPattern, Parameters, PatternKind, Registry, Rule, Scalar,
    Shape, Type, Word, low_mask,
};
use plumb_semantics::uniform_types;
use std::rc::Rc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Sketch {
    pub setup: Rc<Setup>,
    /// One for each pattern node.
    pub slots: Vec<Slot>,
    /// A bit for each node whose first two operands are swapped.
    pub swaps: u64,
    /// Whether each rest is two operands, and not one.
    pub has_long_rests: bool,
    pub flaw: Option<(usize, Flaw)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slot {
    /// A container has the type of the value that it holds.
    pub ty: Type,
    pub modes: Modes,
    pub position: Vec<i64>,
    /// A constant's lanes, or one for all.
    pub lanes: Vec<Word>,
    /// Two constants that a free value or a container is one of, which gives it known bits.
    pub either: Option<[Word; 2]>,
    /// Whether that value goes through the [veil](crate::choice::Choice::veil), if there is one.
    pub is_veiled: bool,
    /// How often the value is returned, beside the root.
    pub extra_uses: u32,
}

/// What stands in a node's place, although its pattern wants something else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Flaw {
    Argument,
    Poison,
    OtherOp,
    OtherResult,
    /// Another value of the same kind as the one that it repeats.
    OtherValue,
    ExtraOperand,
}

/// Each op of a pattern, with its node.
pub(crate) fn ops_of<'a>(
    registry: &'a Registry,
    rule: &'a Rule,
) -> impl DoubleEndedIterator<Item = (usize, &'a OpPattern, &'a OpDef)> {
    rule.pattern.iter().enumerate().filter_map(|(node, pattern)| match &pattern.kind {
        PatternKind::Op(op) => Some((node, op, registry.op(op.op))),
        _ => None,
    })
}

/// The node of the op whose modes `node` has. A chain's prefix has those of the whole chain.
pub(crate) fn owner_of(rule: &Rule, node: usize) -> usize {
    let is_parent = |it: &usize| matches!(&rule.pattern[*it].kind, PatternKind::Op(op) if op.params.contains(&node));
    let parent = (0..node).filter(|_| rule.pattern[node].is_group).find(is_parent);
    parent.map_or(node, |parent| owner_of(rule, parent))
}

/// The node that stands for the same MLIR value as `node`, and is written.
pub(crate) fn written_node(rule: &Rule, node: usize) -> usize {
    match rule.pattern[node].kind {
        PatternKind::Narrow(other) | PatternKind::Same(other) => written_node(rule, other),
        _ => node,
    }
}

/// `elem` with `word` for one value parameter, and an ordinary value for any that is still open.
fn with_parameter(elem: Scalar, index: usize, word: Word) -> Scalar {
    let Some(declared) = elem.declared() else { return elem };
    let mut words = match &declared.values {
        Parameters::Known(words) => words.clone(),
        Parameters::Open(var) => {
            let ordinary =
                |at| (low_mask(declared.value_type(at).bits(64)) / (5 + var + at) as u128) | 1;
            (0..declared.def.values.len()).map(ordinary).collect()
        }
    };
    words.iter_mut().skip(index).take(1).for_each(|own| *own = word);
    Declared { values: Parameters::Known(words), ..declared.clone() }.scalar()
}

impl Sketch {
    /// The pattern at these types, with no flag that it can do without.
    pub fn new(
        registry: &Registry,
        rule: &Rule,
        setup: Rc<Setup>,
        types: impl Iterator<Item = Type>,
    ) -> Sketch {
        let slot = |ty: Type| Slot {
            ty: ty.with_elem(with_parameter(ty.elem(), usize::MAX, Word::ZERO)),
            modes: 0,
            position: Vec::new(),
            lanes: vec![Word::ZERO],
            either: None,
            is_veiled: false,
            extra_uses: 0,
        };
        let mut slots = Vec::from_iter(types.map(slot));
        for (node, op, def) in ops_of(registry, rule) {
            slots[node].modes = modes::plain(def) & !op.mask | op.value;
        }
        let mut sketch = Sketch { setup, slots, swaps: 0, has_long_rests: false, flaw: None };
        sketch.fill_containers(rule);
        sketch
    }

    pub fn fill_containers(&mut self, rule: &Rule) {
        for (node, pattern) in rule.pattern.iter().enumerate() {
            if let PatternKind::Narrow(inner) = pattern.kind {
                self.slots[inner].ty = self.slots[node].ty;
            }
        }
    }

    pub fn types(&self) -> Vec<Type> {
        self.slots.iter().map(|slot| slot.ty).collect()
    }

    pub fn shape(&self) -> &'static Shape {
        self.slots[0].ty.shape()
    }

    /// The same with its root in `shape`. The operand at `small`, which need not have that shape, is a scalar.
    pub fn in_shape(
        &self,
        (registry, rule): (&Registry, &Rule),
        shape: &Shape,
        small: Option<usize>,
    ) -> Sketch {
        let mut shaped = self.clone();
        shaped.slots[0].ty = shaped.slots[0].ty.with_shape(shape);
        for (node, op, def) in ops_of(registry, rule) {
            let own = shaped.slots[node].ty.shape();
            let uniform = uniform_types(def, &vec![Scalar::BOOL; def.type_vars.len()], own);
            for (&child, ty) in op.params.iter().zip(uniform) {
                let shape = if small == Some(child) { &Shape::Scalar } else { ty.shape() };
                shaped.slots[child].ty = shaped.slots[child].ty.with_shape(shape);
            }
        }
        shaped.slots.iter_mut().for_each(|slot| slot.lanes.truncate(1));
        shaped.fill_containers(rule);
        shaped
    }

    /// Sets one value parameter of the rule's type variable `var`.
    pub fn set_parameter(&mut self, rule: &Rule, (var, index): (usize, usize), word: Word) {
        for (slot, node) in self.slots.iter_mut().zip(&rule.pattern) {
            if node.elem == Elem::Var(var) {
                slot.ty = slot.ty.with_elem(with_parameter(slot.ty.elem(), index, word));
            }
        }
        self.fill_containers(rule);
    }

    pub fn with_setup(&self, setup: Setup) -> Sketch {
        Sketch { setup: setup.into(), ..self.clone() }
    }
}
