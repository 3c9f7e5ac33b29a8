//! What the results so far say of which programs are worth trying.

use super::program::{Instruction, Program};
use super::trial::Result as Trial;
use crate::without_flags;
use plumb_ir::{Modes, OpKey, Registry, Scalar, Shape, Type};
use rustc_hash::{FxHashMap, FxHashSet};

/// Something about an op that a command may not accept.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Trait {
    Op(OpKey),
    Typed(OpKey, Vec<Scalar>),
    Shaped(OpKey, &'static Shape),
    Moded(OpKey, Modes),
    Exact(OpKey, Vec<Type>, Modes),
    /// These two are of a whole dialect.
    Elem(OpKey, Scalar),
    Shape(OpKey, &'static Shape),
}

impl Trait {
    fn all(registry: &Registry, instruction: &Instruction) -> Vec<Trait> {
        let Instruction { op, modes, ref types, .. } = *instruction;
        let (dialect, shape) =
            (OpKey::of(registry.op(op).dialect()), types[types.len() - 1].shape());
        let elems: Vec<_> = types.iter().map(|ty| ty.elem()).collect();
        let mut traits = vec![Trait::Op(op), Trait::Shaped(op, shape), Trait::Moded(op, modes)];
        traits.extend(elems.chunk_by(Scalar::eq).map(|run| Trait::Elem(dialect, run[0])));
        traits.extend([Trait::Shape(dialect, shape), Trait::Typed(op, elems)]);
        traits.push(Trait::Exact(op, types.clone(), modes));
        traits
    }

    /// How many refusals, with no program accepted, rule it out.
    fn patience(&self) -> u32 {
        match self {
            Trait::Exact(..) => 1,
            Trait::Typed(..) | Trait::Shaped(..) | Trait::Moded(..) => 2,
            Trait::Op(_) => 6,
            Trait::Elem(..) | Trait::Shape(..) => 24,
        }
    }
}

/// After this many hangs, an op is left out in every form, since each costs a timeout.
const MAX_HANGS: u32 = 2;

#[derive(Default)]
pub(super) struct Feedback {
    accepted: FxHashSet<Trait>,
    refusals: FxHashMap<Trait, u32>,
    hangs: FxHashMap<OpKey, u32>,
    /// The ops that are refuted or undecided on their own, and would hide any other fault in a chain.
    wrong: FxHashSet<(OpKey, Vec<Type>, Modes)>,
    interest: FxHashMap<OpKey, u32>,
}

impl Feedback {
    pub fn record(&mut self, registry: &Registry, program: &Program, result: &Trial) {
        for instruction in program.main_ops(registry) {
            let traits = Trait::all(registry, instruction);
            // With constants, an op may be folded away rather than accepted.
            if result.has_output() && program.is_bare() {
                self.accepted.extend(traits);
            } else if !result.has_output() {
                traits.into_iter().for_each(|it| *self.refusals.entry(it).or_default() += 1);
            }
            let interest = match result {
                Trial::Proved { is_changed: false } | Trial::Refused(_) => 1,
                _ if program.is_bare() => 64,
                _ if program.main_ops(registry).iter().all(|other| other.op == instruction.op) => {
                    32
                }
                _ => 2,
            };
            let known = self.interest.entry(instruction.op).or_default();
            *known = interest.max(*known);
            match result {
                Trial::Hung => *self.hangs.entry(instruction.op).or_default() += 1,
                Trial::Refuted { .. } | Trial::Undecided(_) if program.is_bare() => {
                    self.wrong.insert((
                        instruction.op,
                        instruction.types.clone(),
                        instruction.modes,
                    ));
                }
                _ => {}
            }
        }
    }

    /// How often an op should be drawn: most if the command rewrites it on its own.
    pub fn interest(&self, op: OpKey) -> u32 {
        self.interest.get(&op).copied().unwrap_or(1)
    }

    /// Whether the command may well accept the program.
    pub fn may_run(&self, registry: &Registry, program: &Program) -> bool {
        let is_ruled_out = |it: &Trait| {
            self.refusals.get(it).is_some_and(|count| *count >= it.patience())
                && !self.accepted.contains(it)
        };
        program.instructions().all(|instruction| {
            self.hangs.get(&instruction.op).is_none_or(|count| *count < MAX_HANGS)
                && !Trait::all(registry, instruction).iter().any(is_ruled_out)
        })
    }

    /// Whether the program may also show something new.
    pub fn admits(&self, registry: &Registry, program: &Program) -> bool {
        let is_wrong = |Instruction { op, types, modes, .. }: &Instruction| {
            let scalars: Vec<_> = types.iter().map(|ty| Type::scalar(ty.elem())).collect();
            [*modes, without_flags(registry.op(*op), *modes)].into_iter().any(|modes| {
                [types, &scalars]
                    .into_iter()
                    .any(|types| self.wrong.contains(&(*op, types.clone(), modes)))
            })
        };
        self.may_run(registry, program)
            && (self.wrong.is_empty() || !program.instructions().any(is_wrong))
    }
}
