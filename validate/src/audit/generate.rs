//! Seeded programs: first a survey of every op, then random chains.

use super::feedback::Feedback;
use super::forms::{Form, Forms, OpForms, plain_modes};
use super::program::{Instruction, Node, Program, Use};
use crate::functions::INDEX_BITS;
use fastrand::Rng;
use plumb_ir::{Attributes, Constant, Field, Modes, OpDef, Rounding, Scalar, Type, Word, low_mask};
use plumb_verify::{float_corners, integer_corners};
use rustc_hash::FxHashSet;

/// The most ops in a chain, constants aside.
const MAX_CHAIN: usize = 4;

/// After this many programs in a row that are old or ruled out, there are taken to be no more.
const PATIENCE: usize = 20_000;

pub(super) struct Generator<'f> {
    forms: &'f Forms<'f>,
    rng: Rng,
    /// What is left of the survey, last first.
    survey: Vec<Program>,
    seen: FxHashSet<Program>,
}

/// The modes that are generated. A flag that grants what no proof can use is left out.
fn fields(def: &OpDef) -> impl Iterator<Item = &Field> {
    def.fields.iter().filter(|it| !plumb_semantics::LICENCES.contains(&&it.name[..]))
}

/// The plain modes, then each flag and each case on its own.
fn single_modes(def: &OpDef) -> Vec<Modes> {
    let plain = plain_modes(def);
    let changed =
        fields(def).flat_map(|it| (1..=it.largest()).map(move |value| it.set(plain, value)));
    [plain].into_iter().chain(changed.filter(|modes| *modes != plain)).collect()
}

impl<'f> Generator<'f> {
    /// The survey takes about half of `count` programs, at most.
    pub fn new(forms: &'f Forms<'f>, seed: u64, count: usize) -> Generator<'f> {
        let (rng, survey, seen) = (Rng::with_seed(seed), Vec::new(), FxHashSet::default());
        let mut generator = Generator { forms, rng, survey, seen };
        let mut stages: [Vec<Program>; 4] = Default::default();
        for op in &forms.ops {
            generator.survey(op, &mut stages);
        }
        // The stages share evenly, and what a short one does not need goes to the others.
        let mut sizes = stages.each_ref().map(Vec::len);
        sizes.sort_unstable();
        let (mut left, mut share) = (count.div_ceil(2), 0);
        for (at, size) in sizes.into_iter().enumerate() {
            share = size.min(left.div_ceil(sizes.len() - at));
            left -= share;
        }
        for mut stage in stages.into_iter().rev() {
            generator.rng.shuffle(&mut stage);
            stage.truncate(share.max(1));
            generator.survey.extend(stage);
        }
        generator
    }

    /// One op at its plainest; in every type and mode; in every shape; and twice over, with constants.
    fn survey(&mut self, op: &OpForms, stages: &mut [Vec<Program>; 4]) {
        let (def, modes) = (op.def, single_modes(op.def));
        for (at, form) in op.forms[..op.plain].iter().enumerate() {
            let stage = &mut stages[usize::from(at > 0)];
            stage.extend(modes.iter().map(|modes| self.alone(def, form, *modes)));
        }
        for forms in op.forms[op.plain..].chunk_by(|one, other| one.shape() == other.shape()) {
            for form in [&forms[0], &forms[self.rng.usize(..forms.len())]] {
                let modes = modes[self.rng.usize(..modes.len())];
                stages[2].push(self.alone(def, form, modes));
            }
        }
        let closes = |form: &&Form| {
            def.packed.is_none()
                && form.operands(def).count() == 2
                && form.types.iter().all(|ty| *ty == form.types[0])
        };
        for form in op.forms[..op.plain].iter().filter(closes).take(2) {
            let (ty, width) = (form.types[0], form.types[0].elem().bits(INDEX_BITS));
            let (largest, least) = (low_mask(width - 1), Word::ONE << (width - 1));
            for modes in &modes {
                let words = [self.word(ty.elem()), self.word(ty.elem())];
                for words in [[largest, largest], [least, low_mask(width)], words] {
                    let mut program = Program::default();
                    let mut last = program.push(Node::Argument(ty));
                    for word in words {
                        let constant =
                            self.literal(&mut program, def, ty, Some(Constant::splat(ty, word)));
                        last = self.add(&mut program, def, form, *modes, vec![last, constant]);
                    }
                    stages[3].push(program);
                }
            }
        }
    }

    pub fn next(&mut self, feedback: &Feedback) -> Option<Program> {
        for _ in 0..PATIENCE + self.survey.len() {
            let program = self.survey.pop().unwrap_or_else(|| self.chain(feedback));
            if feedback.admits(self.forms.registry, &program) && self.seen.insert(program.clone()) {
                return Some(program);
            }
        }
        None
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }

    fn word(&mut self, elem: Scalar) -> Word {
        let (width, rng) = (elem.bits(INDEX_BITS), &mut self.rng);
        let random = Word::from_words(rng.u128(..), rng.u128(..));
        let word = match (elem.float().filter(|kind| kind.is_modelled()), rng.u8(..8)) {
            (_, 0) => random,
            (Some(kind), 1) => kind.round_f64(f64::from(rng.i16(..)) / 64.0, Rounding::NearestEven),
            (Some(kind), 2) => kind.round_f64(2f64.powi(rng.i32(-8..=64)), Rounding::NearestEven),
            (Some(kind), _) => rng.choice(float_corners(kind)).unwrap_or(random),
            (None, 1) => Word::from(rng.u8(..40)),
            (None, 2) => (Word::ONE << rng.u32(..width)) - Word::from(rng.bool()),
            (None, _) => rng.choice(integer_corners(width)).unwrap_or(random),
        };
        word & low_mask(width)
    }

    fn constant(&mut self, ty: Type) -> Constant {
        let lanes = ty.shape().lanes().filter(|_| self.one_in(3)).unwrap_or(1);
        Constant::from_words(ty, (0..lanes).map(|_| self.word(ty.elem())).collect())
    }

    /// Adds a constant, or else poison. An argument stands in where no op can make that.
    fn literal(
        &self,
        program: &mut Program,
        user: &OpDef,
        ty: Type,
        value: Option<Constant>,
    ) -> Use {
        program.push(match self.forms.literal(user, ty, value.is_none()) {
            None => Node::Argument(ty),
            Some(def) => Node::Op(Instruction {
                op: def.key(),
                modes: plain_modes(def),
                types: vec![ty; def.params.len() + 1],
                attributes: Attributes {
                    constants: value.into_iter().collect(),
                    ..Attributes::default()
                },
                operands: Vec::new(),
            }),
        })
    }

    fn add(
        &mut self,
        program: &mut Program,
        def: &OpDef,
        form: &Form,
        modes: Modes,
        operands: Vec<Use>,
    ) -> Use {
        let attrs = def.params.iter().zip(&form.types).filter(|(param, _)| param.is_attr);
        let constants = attrs.map(|(_, ty)| self.constant(*ty)).collect();
        let attributes =
            Attributes { constants, position: form.position.clone(), discardable: None };
        let types = form.types.clone();
        program.push(Node::Op(Instruction { op: def.key(), modes, types, attributes, operands }))
    }

    fn alone(&mut self, def: &OpDef, form: &Form, modes: Modes) -> Program {
        let mut program = Program::default();
        let operands = form.operands(def).map(|ty| program.push(Node::Argument(ty))).collect();
        self.add(&mut program, def, form, modes, operands);
        program
    }

    fn modes(&mut self, def: &OpDef) -> Modes {
        let is_flagged = self.rng.bool();
        fields(def).fold(plain_modes(def), |modes, field| match field.is_flag() || field.optional {
            true if !is_flagged || self.rng.bool() => modes,
            _ => field.set(modes, self.rng.u32(1..=field.largest())),
        })
    }

    /// One of `ops`, by the interest that the command has shown in it.
    fn pick<'o, T>(&mut self, ops: &'o [T], interest: impl Fn(&T) -> u32) -> &'o T {
        let mut left = self.rng.u32(..ops.iter().map(&interest).sum::<u32>().max(1));
        let is_picked = |op: &&T| left.checked_sub(interest(op)).map(|rest| left = rest).is_none();
        ops.iter().find(is_picked).unwrap_or(&ops[0])
    }

    /// A form that takes a value of type `ty`, most often of the dialect of `last`.
    fn user(
        &mut self,
        feedback: &Feedback,
        ty: Type,
        last: &OpDef,
        program: &Program,
    ) -> Option<(&'f OpDef, &'f Form)> {
        let (all, stays) = (self.forms, !self.one_in(6));
        let interest = |(op, _): &(usize, Vec<usize>)| match all.ops[*op].def {
            def if stays && def.dialect() != last.dialect() => 1,
            def => feedback.interest(def.key()) * if stays { 64 } else { 1 },
        };
        let (op, numbers) = self.pick(all.users.get(&ty)?, interest);
        let op = &all.ops[*op];
        // Going back to an earlier type makes the round trips that compilers like to remove.
        let forms = [(); 4].map(|()| &op.forms[numbers[self.rng.usize(..numbers.len())]]);
        let has =
            |ty: &Type| program.nodes.iter().any(|node| node.results(all.registry).contains(ty));
        let form = forms.into_iter().find(|form| form.types.last().is_some_and(has));
        Some((op.def, form.unwrap_or(forms[0])))
    }

    fn operand(&mut self, program: &mut Program, user: &OpDef, ty: Type, constants: u8) -> Use {
        let values = program.nodes.iter().enumerate().flat_map(|(at, node)| {
            let types = node.results(self.forms.registry).into_iter().enumerate();
            types.filter(|(_, other)| *other == ty).map(move |(result, _)| (at, result))
        });
        let earlier = self.rng.choice(values.collect::<Vec<_>>());
        match (self.rng.u8(..64), earlier) {
            (0, _) => self.literal(program, user, ty, None),
            (odds, _) if odds <= constants && ty.shape().has_constants() => {
                let constant = self.constant(ty);
                self.literal(program, user, ty, Some(constant))
            }
            (_, Some(earlier)) if self.rng.bool() => earlier,
            _ => program.push(Node::Argument(ty)),
        }
    }

    /// A few ops, each of which takes a result of the one before.
    fn chain(&mut self, feedback: &Feedback) -> Program {
        let (all, mut program) = (self.forms, Program::default());
        let op = self.pick(&all.ops, |op| feedback.interest(op.def.key()));
        let forms = if self.one_in(4) { &op.forms[..] } else { &op.forms[..op.plain] };
        let (mut def, mut form) = (op.def, &forms[self.rng.usize(..forms.len())]);
        let (mut modes, mut last) = (self.modes(def), None::<(Use, Type)>);
        // In 64ths of the operands: few, some or all.
        let constants = [8, 24, 24, 40, 64][self.rng.usize(..5)];
        for _ in 0..self.rng.usize(1..=MAX_CHAIN) {
            let types: Vec<_> = form.operands(def).collect();
            let fits = (0..types.len()).filter(|at| last.is_some_and(|(_, ty)| ty == types[*at]));
            let taken = self.rng.choice(fits.collect::<Vec<_>>()).zip(last);
            let operand = |(at, ty): (usize, &Type)| match taken {
                Some((place, (value, _))) if place == at => value,
                _ => self.operand(&mut program, def, *ty, constants),
            };
            let operands = types.iter().enumerate().map(operand).collect();
            let (mut node, _) = self.add(&mut program, def, form, modes, operands);
            if self.one_in(12) {
                (node, _) = program.push(program.nodes[node].clone());
            }
            let results = program.nodes[node].results(all.registry);
            let result = self.rng.usize(..results.len());
            last = Some(((node, result), results[result]));
            if !types.contains(&results[result]) || !self.one_in(4) {
                let Some(next) = self.user(feedback, results[result], def, &program) else { break };
                (def, form) = next;
            } else if self.rng.bool() {
                continue;
            }
            modes = self.modes(def);
        }
        program.pruned()
    }
}
