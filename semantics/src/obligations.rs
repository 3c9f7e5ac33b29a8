//! What the engine relies on about an op, whether or not a rule mentions it.

use crate::choices::{MAX_TYPE_CHOICES, choices};
use crate::clauses::ask_what_meaning_asks;
use crate::explorer::{Answers, Explorer};
use crate::{Evaluated, Lane, Machine, Refusal, Result, symbolic_modes, typing};
use plumb_ir::{
    DEFAULT_TARGET, FloatKind, MAX_OPEN_WIDTH, Meaning, OpDef, Registry, Scalar, Term, Terms, Type,
    TypeClass, TypeVar,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obligation {
    /// Its first two operands may be swapped, as merging equal ops does.
    Commutative,
    /// A value in the place of a poison operand refines its results. Every rewrite of an operand needs this.
    Monotone,
    /// It has a result, so that folding can pick one.
    Ensures,
}

/// An op at one choice of types, whose widths may be open, and of features.
#[derive(Clone, Debug)]
pub struct OpInstance {
    pub vars: Vec<Scalar>,
    pub types: Vec<Type>,
    pub answers: Answers,
}

impl OpInstance {
    /// The instance at one member of [`Answers::widths`].
    pub fn at_widths(&self, widths: &[u32]) -> OpInstance {
        OpInstance {
            vars: self.vars.iter().map(|scalar| scalar.at_widths(widths)).collect(),
            types: self.types.iter().map(|ty| ty.with_elem(ty.elem().at_widths(widths))).collect(),
            answers: self.answers.closed(),
        }
    }
}

/// How an obligation could fail at one instance.
#[derive(Clone, Debug)]
pub struct Breach {
    pub terms: Terms,
    pub goal: Term,
    pub modes: Vec<Term>,
    /// The op on some operands, and on what may stand for them.
    pub runs: Vec<Evaluated>,
}

impl Obligation {
    /// Those that `def` could fail. An op that never asks about poison is monotone as it is.
    pub fn of(def: &OpDef) -> Vec<Obligation> {
        let Meaning::Lanewise(body) = &def.meaning else { return Vec::new() };
        let all = [
            (Obligation::Commutative, def.commutative),
            (Obligation::Monotone, body.observes_poison),
            (Obligation::Ensures, !body.ensures.is_empty()),
        ];
        all.into_iter().filter_map(|(obligation, applies)| applies.then_some(obligation)).collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Obligation::Commutative => "commutative",
            Obligation::Monotone => "monotone",
            Obligation::Ensures => "ensures",
        }
    }

    /// An error where the op has no meaning, as at a float type that cannot be computed with.
    pub fn breach(self, registry: &Registry, def: &OpDef, instance: &OpInstance) -> Result<Breach> {
        let (machine, types) = (Machine::plain(registry, &instance.answers), &instance.types);
        let mut arena = Terms::default();
        let terms = &mut arena;
        let (modes, mut premise) = symbolic_modes(terms, def, 0, 0);
        let operands = |terms: &mut Terms| -> Vec<_> {
            let lanes = def.params.iter().zip(types).map(|(param, ty)| {
                let bits = terms.var(machine.bits(ty.elem()));
                Lane { bits, poison: if param.is_attr { terms.bool(false) } else { terms.var(1) } }
            });
            lanes.collect()
        };
        let run = |terms: &mut Terms, args: &[Lane]| {
            Evaluated::op(machine, terms, def, types, &modes, args)
        };
        let args = operands(terms);
        let mut runs = vec![run(terms, &args)?];
        let broken = match self {
            Obligation::Ensures => terms.not(runs[0].behaviour.witnessed),
            // The operands are arbitrary, so this covers swapping them back too.
            Obligation::Commutative => {
                runs.push(run(terms, &[&[args[1], args[0]], &args[2..]].concat())?);
                runs[1].strays_from(terms, &runs[0])
            }
            Obligation::Monotone => {
                let refined = args.iter().zip(operands(terms)).map(|(arg, other)| Lane {
                    bits: terms.ite(arg.poison, other.bits, arg.bits),
                    poison: terms.and(arg.poison, other.poison),
                });
                let refined: Vec<_> = refined.collect();
                let mut after = run(terms, &refined)?;
                // The refined bits range over all that a poison operand could be, so they alone need trying.
                after.behaviour.may_be_ub = after.behaviour.ub;
                let as_poison =
                    args.iter().zip(&refined).map(|(arg, it)| Lane { bits: it.bits, ..*arg });
                let was_undefined = run(terms, &as_poison.collect::<Vec<_>>())?.behaviour.ub;
                let was_defined = terms.not(was_undefined);
                premise = terms.and(premise, was_defined);
                runs.push(after);
                runs[1].strays_from(terms, &runs[0])
            }
        };
        let goal = terms.and(premise, broken);
        Ok(Breach { terms: arena, goal, modes, runs })
    }
}

/// The types of each of an op's variables at which its obligations are proved.
fn proved_types(def: &OpDef) -> Vec<Vec<Scalar>> {
    let members = |var: &TypeVar| {
        let classes = var.set.0.iter().flat_map(|class| match *class {
            TypeClass::Ints(sign) => vec![TypeClass::Widths(1, MAX_OPEN_WIDTH, sign)],
            TypeClass::Floats => {
                FloatKind::ALL.iter().map(|kind| TypeClass::One(Scalar::Float(*kind))).collect()
            }
            class => vec![class],
        });
        plumb_ir::TypeSet(classes.collect()).members(false)
    };
    def.type_vars.iter().map(members).collect()
}

/// Whether the obligations of an op with these types are proved, given that it has a meaning there.
pub fn is_proved_at(def: &OpDef, types: &[Type]) -> bool {
    let is_among = |(scalar, proved): (Scalar, Vec<Scalar>)| {
        proved.contains(&scalar) || matches!(scalar, Scalar::Opaque(_))
    };
    let vars = typing::variables(def, types);
    let mut opaque = vars.iter().filter(|scalar| matches!(scalar, Scalar::Opaque(_)));
    // One opaque type stands for all, so no proof covers two that differ.
    opaque.next().is_none_or(|first| opaque.all(|other| other == first))
        && vars.into_iter().zip(proved_types(def)).all(is_among)
}

/// Every instance at which an op's obligations are proved, narrowest first.
pub fn op_instances(registry: &Registry, def: &OpDef) -> Result<Vec<OpInstance>> {
    let proved = proved_types(def);
    let is_in_run =
        |var: usize, scalar| !def.type_vars[var].set.0.contains(&TypeClass::One(scalar));
    let choices = choices(&proved, is_in_run).ok_or_else(|| {
        let message =
            format!("this op has more than {MAX_TYPE_CHOICES} choices of types: narrow its sets");
        Refusal::error(def.span, message)
    })?;
    let (target, shapes) = (registry.target(DEFAULT_TARGET), def.shapes.samples());
    let mut found = Vec::new();
    for (vars, widths) in choices {
        let Some(types) = shapes.first().map(|shape| typing::uniform_types(def, &vars, shape))
        else {
            break;
        };
        let mut explorer = Explorer::new(target, widths);
        loop {
            let machine = Machine { registry, target, environment: &explorer };
            if !typing::rules_out(machine, def, &types) {
                ask_what_meaning_asks(machine, def, &types);
                let (vars, types) = (vars.clone(), types.clone());
                found.push(OpInstance { vars, types, answers: explorer.answers() });
            }
            if !explorer.advance() {
                break;
            }
        }
    }
    Ok(found)
}
