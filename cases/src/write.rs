//! A sketch as a function.

use crate::sketch::{Flaw, Sketch, owner_of, written_node};
use crate::subject::Subject;
use plumb_generator::{Instruction, Node, Program, Use, modes};
use plumb_ir::{
    Constant, DEFAULT_TARGET, Elem, Meaning, Move, OpDef, OpPattern, PatternKind, Registry, Scalar,
    Shape, Type, WORD_BITS, Word, low_mask,
};
use plumb_semantics::{complete_types, constant_op};

/// The ops of a sketch, and the values that its function returns: the root's first.
pub(crate) struct Written {
    pub program: Program,
    pub returned: Vec<Use>,
}

struct Writer<'a> {
    subject: &'a Subject<'a>,
    registry: &'a Registry,
    sketch: &'a Sketch,
    program: Program,
    values: Vec<Option<Use>>,
}

/// `None` if an op would not pass its verifier.
pub(crate) fn write(subject: &Subject<'_>, sketch: &Sketch) -> Option<Written> {
    let (registry, root) = (subject.registry, subject.rule.root());
    sketch.slots.iter().all(|slot| exists(slot.ty)).then_some(())?;
    let values = vec![None; sketch.slots.len()];
    let mut writer = Writer { subject, registry, sketch, program: Program::default(), values };
    let (op, result) = writer.value(0, registry.op(root.op))?;
    let results = root.result.map_or(0..root.result_elems.len(), |_| result..result + 1);
    let mut returned = Vec::from_iter(results.map(|result| (op, result)));
    for (slot, value) in sketch.slots.iter().zip(&writer.values) {
        returned.extend((0..slot.extra_uses).filter_map(|_| *value));
    }
    Some(Written { program: writer.program, returned })
}

/// Whether MLIR has this type. Which types of other dialects a vector can hold is for the host to say.
fn exists(ty: Type) -> bool {
    match (ty.shape(), ty.elem()) {
        (_, Scalar::Int(0, _)) => false,
        (_, Scalar::Declared(it))
            if !it.def.types.iter().zip(&it.types).all(|((_, set), ty)| set.contains(*ty)) =>
        {
            false
        }
        (Shape::Scalar, _) => true,
        (_, Scalar::Opaque(_)) => false,
        (Shape::Tensor { .. } | Shape::UnrankedTensor, _) => true,
        (_, Scalar::Declared(declared)) => declared.def.name.contains('.'),
        _ => true,
    }
}

/// Whether a constant of this type has bits to compute with.
pub(crate) fn has_lanes_to_read(ty: Type) -> bool {
    ty.shape().has_constants() && ty.shape().lanes() != Some(0) && ty.elem().bits(64) <= WORD_BITS
}

fn constant(ty: Type, lanes: &[Word]) -> Constant {
    let mask =
        if let Scalar::Number(_) = ty.elem() { Word::ZERO } else { low_mask(ty.elem().bits(64)) };
    Constant::from_words(ty, lanes.iter().map(|word| word & mask).collect())
}

/// How many characters two names start with alike.
fn likeness(one: &str, other: &str) -> usize {
    one.bytes().zip(other.bytes()).take_while(|(one, other)| one == other).count()
}

impl Writer<'_> {
    fn flaw_at(&self, node: usize) -> Option<Flaw> {
        self.sketch.flaw.filter(|(at, _)| *at == node).map(|(_, flaw)| flaw)
    }

    fn type_of(&self, value: Use) -> Type {
        self.program.type_of(self.registry, value)
    }

    fn argument(&mut self, ty: Type) -> Use {
        self.program.push(Node::Argument(ty))
    }

    fn push(&mut self, op: Instruction) -> Option<Use> {
        let is_plain = self.registry.op(op.op).packed.is_none();
        (is_plain && op.is_valid(self.registry)).then(|| self.program.push(Node::Op(op)))
    }

    fn constant(&mut self, user: &OpDef, ty: Type, lanes: &[Word]) -> Option<Use> {
        has_lanes_to_read(ty).then_some(())?;
        let op = constant_op(self.registry, &user.constants, ty)
            .or_else(|| constant_op(self.registry, &self.subject.shared.constant_ops, ty))?;
        let mut op = Instruction::new(self.registry.op(op), 0, vec![ty, ty], Vec::new());
        op.attributes.constants.push(constant(ty, lanes));
        self.push(op)
    }

    /// The value at `node`, as an operand of `user`.
    fn value(&mut self, node: usize, user: &OpDef) -> Option<Use> {
        if let Some(known) = self.values[node] {
            return Some(known);
        }
        let (rule, slot) = (self.subject.rule, &self.sketch.slots[node]);
        let value = match (&rule.pattern[node].kind, self.flaw_at(node)) {
            (_, Some(Flaw::Argument)) => self.argument(slot.ty),
            (_, Some(Flaw::Poison)) => {
                let def = self.registry.op(self.registry.target(DEFAULT_TARGET).lanes?.start);
                self.push(Instruction::new(def, 0, vec![slot.ty], Vec::new()))?
            }
            (_, Some(Flaw::OtherValue)) => match rule.pattern[written_node(rule, node)].kind {
                PatternKind::Constant(_) => {
                    let first = self.sketch.slots[written_node(rule, node)].lanes[0];
                    self.constant(user, slot.ty, &[first ^ Word::ONE])?
                }
                _ => self.argument(slot.ty),
            },
            (PatternKind::Same(other) | PatternKind::Narrow(other), _) => {
                self.value(*other, user).filter(|value| self.type_of(*value) == slot.ty)?
            }
            (PatternKind::Any, _) => match slot.either {
                Some(words)
                    if node > 0
                        && matches!(rule.pattern[node - 1].kind, PatternKind::Narrow(_)) =>
                {
                    self.held(user, slot.ty, (words, slot.is_veiled))?
                }
                Some(words) => self.either(user, slot.ty, (words, slot.is_veiled))?,
                None => self.argument(slot.ty),
            },
            (PatternKind::Constant(_), _) => self.constant(user, slot.ty, &slot.lanes)?,
            (PatternKind::Op(op), _) => self.op(node, op)?,
        };
        Some(*self.values[node].insert(value))
    }

    /// A value of `ty` whose container is one of two words.
    fn held(&mut self, user: &OpDef, ty: Type, either: ([Word; 2], bool)) -> Option<Use> {
        let container =
            self.subject.with_machine(self.sketch, |machine| machine.converted(ty)).unwrap_or(ty);
        let (value, cast) =
            (self.either(user, container, either)?, self.registry.op(self.registry.cast()));
        match container == ty {
            true => Some(value),
            false => self.push(Instruction::new(cast, 0, vec![container, ty], vec![value])),
        }
    }

    fn either(
        &mut self,
        user: &OpDef,
        ty: Type,
        (words, is_veiled): ([Word; 2], bool),
    ) -> Option<Use> {
        let Some(choice) = self.subject.choice(ty.elem()) else {
            return self.constant(user, ty, &words[..1]);
        };
        let (def, mut words) = (self.registry.op(choice.op), words.into_iter());
        let operands = (0..def.params.len()).map(|at| match at == choice.selector.0 {
            true => Some(self.argument(ty.with_elem(choice.selector.1))),
            false => self.constant(def, ty, &[words.next()?]),
        });
        let operands: Vec<_> = operands.collect::<Option<_>>()?;
        let types = operands.iter().map(|it| self.type_of(*it)).chain([ty]).collect();
        let chosen = self.push(Instruction::new(def, modes::plain(def), types, operands))?;
        let Some(veil) = choice.veil.filter(|_| is_veiled) else { return Some(chosen) };
        let def = self.registry.op(veil);
        let operands = vec![chosen, self.constant(def, ty, &[Word::ZERO])?];
        self.push(Instruction::new(def, modes::plain(def), vec![ty; 3], operands))
    }

    /// The operands that the pattern at `node` stands for, in an op of `def`.
    fn operands(&mut self, node: usize, def: &OpDef) -> Option<Vec<Use>> {
        let (pattern, slot) = (&self.subject.rule.pattern[node], &self.sketch.slots[node]);
        if matches!(def.meaning, Meaning::Move(Move::Construct)) {
            let ty = Type::scalar(slot.ty.elem());
            let part = |lane: u64| match pattern.kind {
                PatternKind::Constant(_) => {
                    self.constant(def, ty, &[slot.lanes[lane as usize % slot.lanes.len()]])
                }
                _ => Some(self.argument(ty)),
            };
            return (0..slot.ty.shape().lanes()?).map(part).collect();
        }
        if !(pattern.is_group && self.sketch.has_long_rests) {
            return Some(vec![self.value(node, def)?]);
        }
        if def.params[0].elem == def.results[0].elem {
            return Some(vec![self.argument(slot.ty), self.argument(slot.ty)]);
        }
        // The verifier tells whether the widths of its operands do add up.
        let (elem, bits) = (slot.ty.elem(), slot.ty.elem().varying_width().filter(|it| *it > 1)?);
        Some([1, bits - 1].map(|it| self.argument(slot.ty.with_elem(elem.with_width(it)))).into())
    }

    fn op(&mut self, node: usize, pattern: &OpPattern) -> Option<Use> {
        let (rule, slots) = (self.subject.rule, &self.sketch.slots);
        let (def, flaw) = (self.registry.op(pattern.op), self.flaw_at(node));
        let mut op = Instruction::new(def, slots[owner_of(rule, node)].modes, vec![], vec![]);
        op.attributes.position.clone_from(&slots[node].position);
        let params = if def.is_chain() { rule.operands_of(node) } else { pattern.params.clone() };
        let (mut operands, mut attrs) = (Vec::new(), Vec::new());
        for (at, &child) in params.iter().enumerate() {
            if def.params.get(at).is_some_and(|param| param.is_attr) {
                has_lanes_to_read(slots[child].ty).then_some(())?;
                op.attributes.constants.push(constant(slots[child].ty, &slots[child].lanes));
                attrs.push((at, slots[child].ty));
            } else {
                operands.push(self.operands(child, def)?);
            }
        }
        // The values are written first, so that each has one name in every order.
        if self.sketch.swaps >> node & 1 == 1 {
            let other = if def.is_chain() { operands.len() - 1 } else { 1 };
            operands.swap(0, other);
        }
        op.operands = operands.concat();
        op.types = op.operands.iter().map(|operand| self.type_of(*operand)).collect();
        attrs.into_iter().for_each(|(at, ty)| op.types.insert(at, ty));
        if flaw == Some(Flaw::ExtraOperand) {
            let last = *op.types.last()?;
            op.operands.push(self.argument(last));
            op.types.push(last);
        }
        let own = pattern.result.unwrap_or(0);
        let mut types = Vec::from_iter(op.types.iter().copied().map(Some));
        types.extend(pattern.result_elems.iter().enumerate().map(|(at, elem)| match elem {
            _ if at == own => Some(slots[node].ty),
            Elem::Fixed(elem) => Some(slots[node].ty.with_elem(*elem)),
            Elem::Var(_) => None,
        }));
        complete_types(self.registry, def, &op.attributes.position, &mut types);
        op.types = types.into_iter().collect::<Option<_>>()?;
        if flaw == Some(Flaw::OtherOp) {
            op = self.other_op(def, &op)?;
        }
        let (at, _) = self.push(op)?;
        match flaw {
            Some(Flaw::OtherResult) => (0..def.results.len())
                .map(|result| (at, result))
                .find(|it| it.1 != own && (node == 0 || self.type_of(*it) == slots[node].ty)),
            _ => Some((at, own)),
        }
    }

    /// The op that is most like `op` in name, and can stand in its place.
    fn other_op(&self, def: &OpDef, op: &Instruction) -> Option<Instruction> {
        let outline = |def: &OpDef| {
            let attrs = Vec::from_iter(def.params.iter().map(|param| param.is_attr));
            (attrs, def.results.len(), def.variadic, def.position.is_some())
        };
        let is_alike = |other: &&OpDef| {
            other.name != def.name
                && other.dialect() == def.dialect()
                && other.packed.is_none()
                && outline(other) == outline(def)
        };
        let mut others = Vec::from_iter(self.subject.shared.ops.iter().copied().filter(is_alike));
        others.sort_by_key(|other| std::cmp::Reverse(likeness(&other.name, &def.name)));
        let mut ops = others.into_iter().map(|other| {
            // It keeps the modes that it can, so that no other test refuses it.
            let modes = other.fields.iter().fold(modes::plain(other), |modes, field| {
                let value = def.field(&field.name).map(|own| own.get(op.modes));
                value
                    .filter(|it| field.values().contains(it))
                    .map_or(modes, |it| field.set(modes, it))
            });
            Instruction { op: other.key(), modes, ..op.clone() }
        });
        ops.find(|op| op.is_valid(self.registry))
    }
}
