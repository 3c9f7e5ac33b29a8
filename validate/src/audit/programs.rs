//! The programs that are tried: first a survey of every op, then random chains, and among both
//! programs with loops and memory.

use super::feedback::Feedback;
use crate::functions::INDEX_BITS;
use crate::validator::Validator;
use fastrand::Rng;
use plumb_generator::{Builder, Form, Forms, Node, Odds, OpForms, Program, Roles, modes, values};
use plumb_ir::{Constant, Meaning, Modes, OpDef, Registry, RoleDef, Scalar, Type, Word, low_mask};
use plumb_semantics::Setting;
use plumb_verify::reals::REWRITING;
use rustc_hash::FxHashSet;

/// The types and shapes where compilers go wrong, the plainest first.
const ELEMS: &str = "i32 f32 i8 i1 index i16 i64 f16 f64 bf16 i4 i13 ui8 f8E5M2 f8E4M3FN f8E8M0FNU";
const SHAPES: &str = "i1 vector<2xi1> tensor<2xi1> vector<1xi1> vector<4xi1> vector<i1> \
    vector<2x2xi1> tensor<2x2xi1> vector<[2]xi1>";

/// The types of the data in a program with loops or memory, each as often as it is drawn.
const DATA_ELEMS: &str = "i32 i8 i32 i8 f32";

/// The most ops in a chain, constants aside.
const MAX_CHAIN: usize = 4;

const ODDS: Odds = Odds {
    chained: 1.0,
    repeated: 1.0 / 4.0,
    duplicated: 1.0 / 12.0,
    flags: 0.5,
    poison: 1.0 / 64.0,
    constant: 0.0,
    argument: 0.5,
    lane: values::for_folds,
};

/// Each chain has one of these as its odds of a constant.
const CONSTANT_ODDS: [f32; 5] = [0.125, 0.375, 0.375, 0.625, 1.0];

/// After this many programs in a row that are old or ruled out, there are taken to be no more.
const MAX_DISCARDED: usize = 20_000;

/// How far a type is from those that people use most.
pub(super) fn rarity(ty: Type) -> usize {
    let elem = ELEMS.split(' ').position(|name| Scalar::from_name(name) == Some(ty.elem()));
    elem.unwrap_or(0) + if ty.is_scalar() { 0 } else { ELEMS.split(' ').count() }
}

/// What programs are made of.
pub(super) struct Stock<'r> {
    forms: Forms<'r>,
    roles: Option<Roles<'r>>,
    /// Whether these are all the ops that there are.
    is_whole: bool,
}

impl<'r> Stock<'r> {
    /// The ops and dialects that are `named`, or all if none is.
    pub fn new(validator: &'r Validator, named: &[String]) -> Result<Stock<'r>, String> {
        let registry = &validator.registry;
        let defined = registry.ops().map(|def| &def.name[..]);
        let all = defined.chain(registry.roles().map(|def| &def.op[..]));
        let known: Vec<_> = all.flat_map(|op| [dialect_of(op), op]).collect();
        if let Some(name) = named.iter().find(|name| !known.contains(&&name[..])) {
            let help = plumb_dsl::did_you_mean(name, known);
            let help = help.map_or(String::new(), |it| format!("; {it}"));
            return Err(format!("there is no dialect or op `{name}`{help}"));
        }
        let is_wanted =
            |op: &str| named.is_empty() || named.iter().any(|it| it == op || it == dialect_of(op));
        let ops = registry.ops().filter(|def| def.callee().is_none() && is_wanted(&def.name));

        let scalars = |names: &str| Vec::from_iter(names.split(' ').filter_map(Scalar::from_name));
        let shape = |text| Some(plumb_mlir::parse_type(text).ok()?.shape().clone());
        let shapes: Vec<_> = SHAPES.split(' ').filter_map(shape).collect();
        let forms =
            Forms::new(registry, ops, &scalars(ELEMS), &shapes, |it| has_meaning(validator, it));
        let roles = Roles::new(registry, &scalars(DATA_ELEMS), |def| is_wanted(&def.op));
        if forms.ops.is_empty() && roles.is_none() {
            return Err("no program can be made of the ops that `--ops` names".into());
        }
        Ok(Stock { forms, roles, is_whole: named.is_empty() })
    }
}

pub(super) fn dialect_of(op: &str) -> &str {
    op.split_once('.').map_or(op, |(dialect, _)| dialect)
}

fn has_meaning(validator: &Validator, Form { def, types, .. }: &Form) -> bool {
    let (setting, elems) = (Setting::plain(INDEX_BITS), types.iter().map(|ty| ty.elem()));
    let elems: Vec<_> = elems.collect();
    match def.meaning {
        Meaning::Lanewise(_) => validator.op(&setting, def, &elems, modes::plain(def)).is_ok(),
        // A cast of `index` would say how wide that is.
        Meaning::Cast => elems.iter().all(|elem| matches!(elem, Scalar::Int(8 | 16 | 32, _))),
        _ => true,
    }
}

pub(super) struct Programs<'f> {
    registry: &'f Registry,
    stock: &'f Stock<'f>,
    rng: Rng,
    /// What is left of the survey, last first.
    survey: Vec<Program>,
    seen: FxHashSet<Program>,
    pub grants_licences: bool,
}

impl<'f> Programs<'f> {
    /// The survey takes about half of `count` programs, at most.
    pub fn new(registry: &'f Registry, stock: &'f Stock, seed: u64, count: usize) -> Programs<'f> {
        let (rng, survey, seen) = (Rng::with_seed(seed), Vec::new(), FxHashSet::default());
        let mut programs = Programs { registry, stock, rng, survey, seen, grants_licences: false };
        let mut stages: [Vec<Program>; 4] = Default::default();
        for op in &stock.forms.ops {
            programs.survey(op, &mut stages);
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
            programs.rng.shuffle(&mut stage);
            stage.truncate(share.max(1));
            programs.survey.extend(stage);
        }
        programs
    }

    pub fn next(&mut self, feedback: &Feedback) -> Option<Program> {
        for _ in 0..MAX_DISCARDED + self.survey.len() {
            let Some(mut program) = self.draw(feedback) else { continue };
            if self.grants_licences {
                self.grant_licences(&mut program);
            }
            if feedback.admits(self.registry, &program) && self.seen.insert(program.clone()) {
                return Some(program);
            }
        }
        None
    }

    fn draw(&mut self, feedback: &Feedback) -> Option<Program> {
        let Stock { forms, roles, is_whole } = self.stock;
        let is_its_turn =
            |_: &&Roles| forms.ops.is_empty() || self.rng.u32(..feedback.roles.period()) == 0;
        let Some(roles) = roles.as_ref().filter(is_its_turn) else {
            return Some(self.survey.pop().unwrap_or_else(|| self.chain(feedback)));
        };
        // Unless they are named, the ops of other dialects would only have programs refused.
        let may_mix = |def: &OpDef| {
            !is_whole
                || def.dialect() == roles.arithmetic_dialect()
                || def.moves_lanes()
                    && roles.ops.iter().any(|it| dialect_of(&it.op) == def.dialect())
        };
        let weight = |def: &RoleDef| feedback.roles.weight(self.registry, def);
        roles.compose(&mut self.rng, &weight, Some((forms, &may_mix)))
    }

    /// Gives most ops one set of licences, since a rewrite needs the same on all that it touches.
    fn grant_licences(&mut self, program: &mut Program) {
        let licences: Vec<_> = REWRITING.into_iter().filter(|_| self.rng.u8(..3) > 0).collect();
        for node in &mut program.nodes {
            let (Node::Op(op), 1..) = (node, self.rng.u8(..8)) else { continue };
            let fields = licences.iter().filter_map(|it| self.registry.op(op.op).field(it));
            op.modes = fields.fold(op.modes, |modes, field| field.set(modes, 1));
        }
    }

    fn builder(&mut self, odds: Odds) -> Builder<'_> {
        Builder::new(self.registry, &mut self.rng, odds)
    }

    /// One op at its plainest; in every type and mode; in every shape; and twice over, with constants.
    fn survey(&mut self, op: &OpForms, stages: &mut [Vec<Program>; 4]) {
        let (modes, (plain, shaped)) = (modes::each(op.def, true), op.forms.split_at(op.plain));
        for (at, form) in plain.iter().enumerate() {
            let stage = &mut stages[usize::from(at > 0)];
            stage.extend(modes.iter().map(|modes| self.builder(ODDS).alone(form, *modes)));
        }
        for forms in shaped.chunk_by(|one, other| one.result().shape() == other.result().shape()) {
            for form in [&forms[0], &forms[self.rng.usize(..forms.len())]] {
                let modes = modes[self.rng.usize(..modes.len())];
                stages[2].push(self.builder(ODDS).alone(form, modes));
            }
        }
        let is_binary = |form: &&Form| {
            op.def.packed.is_none()
                && form.operands().count() == 2
                && form.types.iter().all(|ty| *ty == form.result())
        };
        for form in plain.iter().filter(is_binary).take(2) {
            let (elem, width) = (form.result().elem(), form.result().elem().bits(INDEX_BITS));
            let (largest, least) = (low_mask(width - 1), Word::ONE << (width - 1));
            for modes in &modes {
                let random = [(); 2].map(|()| values::for_folds(elem, &mut self.rng));
                let pairs = [[largest, largest], [least, low_mask(width)], random];
                stages[3].extend(pairs.map(|words| self.twice(form, *modes, words)));
            }
        }
    }

    /// `op(op(argument, words[0]), words[1])`
    fn twice(&mut self, form: &Form, modes: Modes, words: [Word; 2]) -> Program {
        let (mut builder, ty) = (self.builder(ODDS), form.result());
        let mut last = builder.argument(ty);
        for word in words {
            let constant = builder.literal(form.def, ty, Some(Constant::splat(ty, word)));
            last = builder.add(form, modes, vec![last, constant]);
        }
        builder.program
    }

    /// A few ops, each of which takes a result of the one before.
    fn chain(&mut self, feedback: &Feedback) -> Program {
        let constant = CONSTANT_ODDS[self.rng.usize(..CONSTANT_ODDS.len())];
        let (forms, length) = (&self.stock.forms, self.rng.usize(1..=MAX_CHAIN));
        let mut builder = self.builder(Odds { constant, ..ODDS });
        builder.grow(forms, length, |def| feedback.weight(def.key()));
        builder.program.pruned()
    }
}
