//! Draws ops, their operands and their constants.

use crate::forms::{Form, Forms};
use crate::program::{Instruction, Node, Program, Use};
use crate::{modes, values};
use fastrand::Rng;
use plumb_ir::{Constant, Meaning, Modes, OpDef, Registry, Scalar, Type, Word};
use rustc_hash::FxHashMap;

/// An operand is one of this many of the latest values of its type.
const RECENT: usize = 12;

/// How many times likelier an op is for being of the same dialect as the op before.
const SAME_DIALECT: u32 = 64;

/// How likely each choice is, from 0 to 1.
#[derive(Clone, Copy)]
pub struct Odds {
    /// That an op takes a result of the op before, and not just any value.
    pub chained: f32,
    /// That an op which could take its own result is applied again.
    pub repeated: f32,
    /// That an op is written twice.
    pub duplicated: f32,
    /// That an op may have flags and optional enums.
    pub flags: f32,
    /// That another operand is poison; or else a constant; or else a new argument.
    pub poison: f32,
    pub constant: f32,
    pub argument: f32,
    /// Draws one lane of a constant.
    pub lane: fn(Scalar, &mut Rng) -> Word,
}

/// Programs with no flags and no poison.
impl Default for Odds {
    fn default() -> Odds {
        Odds {
            chained: 0.5,
            repeated: 0.0,
            duplicated: 0.0,
            flags: 0.0,
            poison: 0.0,
            constant: 1.0 / 3.0,
            argument: 0.25,
            lane: values::mixed,
        }
    }
}

/// One of `items`, with a chance that is in proportion to its weight.
pub(crate) fn weighted<'i, T>(rng: &mut Rng, items: &'i [T], weight: impl Fn(&T) -> u32) -> &'i T {
    let mut left = rng.u32(..items.iter().map(&weight).sum::<u32>().max(1));
    let is_picked = |item: &&T| left.checked_sub(weight(item)).map(|rest| left = rest).is_none();
    items.iter().find(is_picked).unwrap_or(&items[0])
}

/// An attribute has the storage of a declared type.
fn stored(constant: Constant) -> Constant {
    Constant { ty: constant.ty.with_elem(constant.ty.elem().storage()), ..constant }
}

/// Builds one program.
pub struct Builder<'a> {
    registry: &'a Registry,
    pub rng: &'a mut Rng,
    odds: Odds,
    pub program: Program,
    /// The values that later ops may take, by type.
    pools: FxHashMap<Type, Vec<Use>>,
}

impl<'a> Builder<'a> {
    pub fn new(registry: &'a Registry, rng: &'a mut Rng, odds: Odds) -> Builder<'a> {
        Builder { registry, rng, odds, program: Program::default(), pools: FxHashMap::default() }
    }

    pub fn argument(&mut self, ty: Type) -> Use {
        self.push(Node::Argument(ty))
    }

    /// One of the latest values of type `ty`.
    pub fn recent(&mut self, ty: Type) -> Option<Use> {
        let pool = self.pools.get(&ty)?;
        Some(pool[self.rng.usize(pool.len().saturating_sub(RECENT)..pool.len())])
    }

    /// Adds a constant, or else poison, for `user` alone: with an op of its own dialect if there is one.
    /// An argument stands in where no op can make it.
    pub fn literal(&mut self, user: &OpDef, ty: Type, value: Option<Constant>) -> Use {
        let registry = self.registry;
        let makes_it = |def: &&OpDef| match def.meaning {
            Meaning::Constant => {
                value.is_some() && !def.type_vars.iter().any(|var| var.set.hides(ty.elem()))
            }
            Meaning::Poison => value.is_none(),
            _ => false,
        };
        let instruction = |def: &OpDef| {
            let types = vec![ty; def.params.len() + 1];
            let mut instruction = Instruction::new(def, modes::plain(def), types, Vec::new());
            instruction.attributes.constants.extend(value.clone().map(stored));
            instruction
        };
        let first = |defs: &mut dyn Iterator<Item = &OpDef>| {
            defs.filter(makes_it).map(instruction).find(|it| it.is_valid(registry))
        };
        let found = first(&mut user.constants.iter().map(|key| registry.op(*key)))
            .or_else(|| first(&mut registry.ops().filter(|def| def.dialect() == user.dialect())))
            .or_else(|| first(&mut registry.ops()));
        self.program.push(found.map_or(Node::Argument(ty), Node::Op))
    }

    /// Adds an op, with random values for its `attr`s.
    pub fn add(&mut self, form: &Form, modes: Modes, operands: Vec<Use>) -> Use {
        let mut instruction = form.instruction(modes, operands);
        let attrs = form.def.params.iter().zip(&form.types).filter(|(param, _)| param.is_attr);
        instruction.attributes.constants =
            attrs.map(|(_, ty)| stored(self.constant(*ty))).collect();
        self.push(Node::Op(instruction))
    }

    /// The program of one op on arguments.
    pub fn alone(mut self, form: &Form, modes: Modes) -> Program {
        let operands = form.operands().map(|ty| self.argument(ty)).collect();
        self.add(form, modes, operands);
        self.program
    }

    /// Adds `length` ops, each on an earlier value if there is one, and stops short at a value that no op takes.
    pub fn grow(&mut self, forms: &Forms, length: usize, weight: impl Fn(&OpDef) -> u32) {
        let mut last: Option<(&Form, Modes, Use)> = None;
        for _ in 0..length {
            let input = match last {
                Some((.., result)) if self.chance(self.odds.chained) => Some(result),
                _ => self.any_value(),
            };
            let ty = input.map(|input| self.program.type_of(self.registry, input));
            let repeated = last.filter(|(form, ..)| {
                form.operands().any(|it| Some(it) == ty) && self.chance(self.odds.repeated)
            });
            let form = match (repeated, ty) {
                (Some((form, ..)), _) => Some(form),
                (None, Some(ty)) => self.user(forms, ty, last.map(|it| it.0.def), &weight),
                (None, None) => Some(self.any_form(forms, &weight)),
            };
            let Some(form) = form else { return };
            let modes = match repeated {
                Some((_, modes, _)) if self.rng.bool() => modes,
                _ => modes::random(form.def, self.chance(self.odds.flags), self.rng),
            };
            last = Some((form, modes, self.apply(form, modes, input.zip(ty))));
        }
    }

    fn chance(&mut self, odds: f32) -> bool {
        self.rng.f32() < odds
    }

    fn push(&mut self, node: Node) -> Use {
        for (result, ty) in node.results(self.registry).into_iter().enumerate() {
            self.pools.entry(ty).or_default().push((self.program.nodes.len(), result));
        }
        self.program.push(node)
    }

    /// An argument, or a result that is no literal.
    fn any_value(&mut self) -> Option<Use> {
        let (nodes, registry) = (&self.program.nodes, self.registry);
        let is_open =
            |it: &Use| nodes[it.0].instruction().is_none_or(|op| !op.is_literal(registry));
        let values = self.program.values(registry).map(|(value, _)| value);
        self.rng.choice(values.filter(is_open).collect::<Vec<_>>())
    }

    /// Most often one in its op's first shape.
    fn any_form<'f>(&mut self, forms: &'f Forms, weight: impl Fn(&OpDef) -> u32) -> &'f Form<'f> {
        let op = weighted(self.rng, &forms.ops, |op| weight(op.def));
        let count = if self.chance(0.25) { op.forms.len() } else { op.plain };
        &op.forms[self.rng.usize(..count)]
    }

    /// A form that takes a value of type `ty`, most often of the dialect of `last`.
    fn user<'f>(
        &mut self,
        forms: &'f Forms,
        ty: Type,
        last: Option<&OpDef>,
        weight: impl Fn(&OpDef) -> u32,
    ) -> Option<&'f Form<'f>> {
        let dialect = last.filter(|_| self.chance(5.0 / 6.0)).map(OpDef::dialect);
        let forms = weighted(self.rng, forms.users.get(&ty)?, |forms| match dialect {
            Some(dialect) if dialect != forms[0].def.dialect() => 1,
            Some(_) => weight(forms[0].def) * SAME_DIALECT,
            None => weight(forms[0].def),
        });
        // Going back to an earlier type makes the round trips that compilers like to remove.
        let drawn = [(); 4].map(|()| &forms[self.rng.usize(..forms.len())]);
        drawn.into_iter().find(|form| self.pools.contains_key(&form.result())).or(Some(drawn[0]))
    }

    /// Adds an op with `input` for one of its operands, and gives one of its results.
    fn apply(&mut self, form: &Form, modes: Modes, input: Option<(Use, Type)>) -> Use {
        let types: Vec<_> = form.operands().collect();
        let places = (0..types.len()).filter(|at| input.is_some_and(|(_, ty)| ty == types[*at]));
        let place = self.rng.choice(places.collect::<Vec<_>>());
        let operand = |(at, ty)| match input {
            Some((value, _)) if place == Some(at) => value,
            _ => self.operand(form.def, ty),
        };
        let operands = types.into_iter().enumerate().map(operand).collect();
        let (mut node, _) = self.add(form, modes, operands);
        if self.chance(self.odds.duplicated) {
            (node, _) = self.push(self.program.nodes[node].clone());
        }
        (node, self.rng.usize(..self.program.nodes[node].results(self.registry).len()))
    }

    fn operand(&mut self, user: &OpDef, ty: Type) -> Use {
        let value = if self.chance(self.odds.poison) {
            None
        } else if self.chance(self.odds.constant) && ty.shape().has_constants() {
            Some(self.constant(ty))
        } else {
            let earlier = self.recent(ty).filter(|_| !self.chance(self.odds.argument));
            return earlier.unwrap_or_else(|| self.argument(ty));
        };
        let literal = self.literal(user, ty, value);
        *self.pools.entry(ty).or_default().push_mut(literal)
    }

    /// A splat, two times in three.
    fn constant(&mut self, ty: Type) -> Constant {
        let lanes = ty.shape().lanes().filter(|_| self.chance(1.0 / 3.0)).unwrap_or(1);
        let parts = ty.elem().parts().unwrap_or(vec![ty.elem().storage()]);
        let mut append = |word: Word, part: &Scalar| match part {
            Scalar::Number(_) => Word::ZERO,
            _ => {
                word.wrapping_shl(part.bits(values::INDEX_BITS)) | (self.odds.lane)(*part, self.rng)
            }
        };
        let lane = |_| parts.iter().rev().fold(Word::ZERO, &mut append);
        Constant::from_words(ty, (0..lanes).map(lane).collect())
    }
}
