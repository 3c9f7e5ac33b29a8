//! What the outcomes so far say of which programs are worth trying.

use super::outcome::Outcome;
use super::role_feedback::RoleFeedback;
use crate::without_flags;
use plumb_generator::{Instruction, Program};
use plumb_ir::{Modes, OpKey, Registry, Scalar, Shape, Type};
use plumb_verify::report::Verdict;
use rustc_hash::{FxHashMap, FxHashSet};

/// Something about an op that a command may not accept.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Property {
    Op(OpKey),
    Typed(OpKey, Vec<Scalar>),
    Shaped(OpKey, &'static Shape),
    Moded(OpKey, Modes),
    Exact(OpKey, Vec<Type>, Modes),
    /// These two are of a whole dialect.
    Elem(OpKey, Scalar),
    Shape(OpKey, &'static Shape),
}

impl Property {
    fn all(registry: &Registry, instruction: &Instruction) -> Vec<Property> {
        let Instruction { op, modes, ref types, .. } = *instruction;
        let (dialect, shape) =
            (OpKey::of(registry.op(op).dialect()), types[types.len() - 1].shape());
        let elems: Vec<_> = types.iter().map(|ty| ty.elem()).collect();
        let mut properties =
            vec![Property::Op(op), Property::Shaped(op, shape), Property::Moded(op, modes)];
        properties.extend(elems.chunk_by(Scalar::eq).map(|run| Property::Elem(dialect, run[0])));
        properties.extend([Property::Shape(dialect, shape), Property::Typed(op, elems)]);
        properties.push(Property::Exact(op, types.clone(), modes));
        properties
    }

    /// How many refusals, with no program accepted, rule it out.
    fn max_refusals(&self) -> u32 {
        match self {
            Property::Exact(..) => 1,
            Property::Typed(..) | Property::Shaped(..) | Property::Moded(..) => 2,
            Property::Op(_) => 6,
            Property::Elem(..) | Property::Shape(..) => 24,
        }
    }
}

/// After this many hangs, an op is left out in every form, since each costs a timeout.
const MAX_HANGS: u32 = 2;

#[derive(Default)]
pub(super) struct Feedback {
    accepted: FxHashSet<Property>,
    refusals: FxHashMap<Property, u32>,
    hangs: FxHashMap<OpKey, u32>,
    /// The ops that are refuted or undecided on their own, and would hide any other fault in a chain.
    wrong: FxHashSet<(OpKey, Vec<Type>, Modes)>,
    weights: FxHashMap<OpKey, u32>,
    pub roles: RoleFeedback,
}

impl Feedback {
    pub fn record(&mut self, registry: &Registry, program: &Program, outcome: &Outcome) {
        self.roles.record(program, outcome);
        if program.returned().is_some() {
            return;
        }
        let (ops, verdict) = (program.main_ops(registry), outcome.verdict());
        // With constants, an op may be folded away rather than accepted.
        let is_alone = program.instructions().count() == 1;
        for instruction in &ops {
            let Instruction { op, modes, ref types, .. } = **instruction;
            let properties = Property::all(registry, instruction);
            match verdict {
                Some(_) if is_alone => self.accepted.extend(properties),
                Some(_) => {}
                None => {
                    properties.into_iter().for_each(|it| *self.refusals.entry(it).or_default() += 1)
                }
            }
            let weight = match outcome {
                Outcome::Validated { is_changed: false, .. } if outcome.is_proved() => 1,
                Outcome::Refused(_) => 1,
                _ if is_alone => 64,
                _ if ops.iter().all(|other| other.op == op) => 32,
                _ => 2,
            };
            self.weights.insert(op, weight.max(self.weight(op)));
            if let Outcome::Hung = outcome {
                *self.hangs.entry(op).or_default() += 1;
            } else if is_alone
                && matches!(verdict, Some(Verdict::Refuted(_) | Verdict::Undecided(_)))
            {
                self.wrong.insert((op, types.clone(), modes));
            }
        }
    }

    /// How often an op should be drawn: most if the command rewrites it on its own.
    pub fn weight(&self, op: OpKey) -> u32 {
        self.weights.get(&op).copied().unwrap_or(1)
    }

    /// Whether the command may well accept the program.
    pub fn may_run(&self, registry: &Registry, program: &Program) -> bool {
        let is_ruled_out = |it: &Property| {
            self.refusals.get(it).is_some_and(|count| *count >= it.max_refusals())
                && !self.accepted.contains(it)
        };
        program.instructions().all(|instruction| {
            self.hangs.get(&instruction.op).is_none_or(|count| *count < MAX_HANGS)
                && !Property::all(registry, instruction).iter().any(is_ruled_out)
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
            && self.roles.admits(program)
            && (self.wrong.is_empty() || !program.instructions().any(is_wrong))
    }
}
