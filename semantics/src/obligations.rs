//! What the engine relies on about an op, whether or not a rule mentions it.

use crate::choices::{MAX_TYPE_CHOICES, choices};
use crate::clauses::ask_what_meaning_asks;
use crate::explorer::{Answers, Explorer};
use crate::{Evaluated, Lane, Machine, Refusal, Result, chain, symbolic_modes, typing, verifier};
use plumb_ir::{
    BinaryOp, DEFAULT_TARGET, Elem, FloatKind, MAX_OPEN_WIDTH, Meaning, OpDef, Registry, Scalar,
    Shape, Term, Terms, Type, TypeClass, TypeVar,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obligation {
    /// Its first two operands may be swapped, as merging equal ops does.
    Commutative,
    /// Its operands may be grouped in any way, as matching a rest and flattening do.
    Associative,
    /// A value in the place of a poison operand refines its results. Every rewrite of an operand needs this.
    Monotone,
    /// It has a result, so that folding can pick one.
    Ensures,
}

/// An op at one choice of types, whose widths may be open, and of features.
#[derive(Clone, Debug)]
pub struct OpInstance {
    /// For [`Obligation::Associative`], these are the types of three operands.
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
            (Obligation::Associative, def.associative),
            (Obligation::Monotone, body.observes_poison),
            (Obligation::Ensures, !body.ensures.is_empty()),
        ];
        all.into_iter().filter_map(|(obligation, applies)| applies.then_some(obligation)).collect()
    }

    pub fn name(self) -> &'static str {
        match self {
            Obligation::Commutative => "commutative",
            Obligation::Associative => "associative",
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
        if self == Obligation::Associative {
            let (runs, broken) = regrouped(machine, terms, def, instance, &modes)?;
            let goal = terms.and(premise, broken);
            return Ok(Breach { terms: arena, goal, modes, runs });
        }
        let operands = |terms: &mut Terms| -> Result<Vec<_>> {
            let lanes = def.params.iter().zip(types).map(|(param, ty)| {
                let bits = terms.var(machine.bits(ty.elem()));
                let poison = if param.is_attr { terms.bool(false) } else { terms.var(1) };
                Lane { bits, poison }.of_type(machine, terms, ty.elem())
            });
            lanes.collect()
        };
        let run = |terms: &mut Terms, args: &[Lane]| {
            Evaluated::op(machine, terms, def, types, &modes, args)
        };
        let args = operands(terms)?;
        let mut runs = vec![run(terms, &args)?];
        let broken = match self {
            Obligation::Associative => unreachable!("it was taken above"),
            Obligation::Ensures => terms.not(runs[0].behaviour.witnessed),
            // The operands are arbitrary, so this covers swapping them back too.
            Obligation::Commutative => {
                runs.push(run(terms, &[&[args[1], args[0]], &args[2..]].concat())?);
                runs[1].strays_from(terms, &runs[0])
            }
            Obligation::Monotone => {
                let refined = args.iter().zip(operands(terms)?).map(|(arg, other)| Lane {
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

/// The types of the inner and the outer op where three operands are grouped from the left, and from the right.
fn groupings(
    machine: Machine<'_>,
    def: &OpDef,
    operands: &[Scalar],
    shape: &Shape,
) -> Option<[[Type; 3]; 4]> {
    let [a, b, c] = [0, 1, 2].map(|at| Type::new(shape.clone(), operands[at]));
    let step = |left, right| chain::steps_on(machine, def, &[left, right]).ok().map(|it| it[0]);
    let (first, last) = (step(a, b)?, step(b, c)?);
    Some([first, step(first[2], c)?, last, step(a, last[2])?])
}

/// The outer op of each grouping of three operands, and that one does something that the other could not.
fn regrouped(
    machine: Machine<'_>,
    terms: &mut Terms,
    def: &OpDef,
    instance: &OpInstance,
    modes: &[Term],
) -> Result<(Vec<Evaluated>, Term)> {
    let types = groupings(machine, def, &instance.vars, instance.types[0].shape())
        .expect("the instance has them");
    let mut operands = Vec::new();
    for elem in &instance.vars {
        operands.push(Lane::free(terms, machine.bits(*elem)).of_type(machine, terms, *elem)?);
    }
    let mut run =
        |at: usize, args: [Lane; 2]| Evaluated::op(machine, terms, def, &types[at], modes, &args);
    let (first, last) = (run(0, [operands[0], operands[1]])?, run(2, [operands[1], operands[2]])?);
    let mut outer =
        vec![run(1, [first.lanes[0], operands[2]])?, run(3, [operands[0], last.lanes[0]])?];
    if types[1][2] != types[3][2] {
        return Ok((outer, terms.bool(true)));
    }
    for (outer, inner) in outer.iter_mut().zip([first, last]) {
        outer.behaviour.ub = terms.or(outer.behaviour.ub, inner.behaviour.ub);
        outer.behaviour.may_be_ub = terms.or(outer.behaviour.may_be_ub, inner.behaviour.may_be_ub);
    }
    let strays = [(0, 1), (1, 0)].map(|(new, old)| outer[new].strays_from(terms, &outer[old]));
    Ok((outer, terms.any_of(strays)))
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
        proved.contains(&scalar.with_open_values(0)) || matches!(scalar, Scalar::Opaque(_))
    };
    let mut vars = typing::variables(def, types);
    for (scalar, _) in vars.iter_mut().zip(&def.type_vars).filter(|(it, var)| var.set.hides(**it)) {
        *scalar = Scalar::Opaque(plumb_ir::symbol(&scalar.to_string()));
    }
    let mut opaque = vars.iter().filter(|scalar| matches!(scalar, Scalar::Opaque(_)));
    // One opaque type stands for all, so no proof covers two that differ.
    opaque.next().is_none_or(|first| opaque.all(|other| other == first))
        && vars.into_iter().zip(proved_types(def)).all(is_among)
}

/// Every instance at which an obligation of an op is proved, narrowest first.
pub fn op_instances(
    registry: &Registry,
    def: &OpDef,
    obligation: Obligation,
) -> Result<Vec<OpInstance>> {
    // The variable of the op that each variable of an instance ranges as.
    let models = match (obligation, &def.params[..]) {
        (Obligation::Associative, [left, right]) if left.elem != right.elem => {
            let var = |elem| if let Elem::Var(var) = elem { Some(var) } else { None };
            [left, right, right].into_iter().filter_map(|param| var(param.elem)).collect()
        }
        _ => Vec::from_iter(0..def.type_vars.len()),
    };
    let proved = proved_types(def);
    let proved = Vec::from_iter(models.iter().map(|model| proved[*model].clone()));
    let is_in_run =
        |var: usize, scalar| !def.type_vars[models[var]].set.0.contains(&TypeClass::One(scalar));
    let choices = choices(&proved, is_in_run).ok_or_else(|| {
        let message =
            format!("this op has more than {MAX_TYPE_CHOICES} choices of types: narrow its sets");
        Refusal::error(def.span, message)
    })?;
    let (target, shapes) = (registry.target(DEFAULT_TARGET), def.shapes.samples());
    let (mut found, Some(shape)) = (Vec::new(), shapes.first()) else { return Ok(Vec::new()) };
    for (vars, widths) in choices {
        let mut explorer = Explorer::new(target, widths);
        loop {
            let machine = Machine { registry, target, environment: &explorer };
            let instance = match obligation {
                Obligation::Associative => associative_instance(machine, def, &vars, shape)?,
                _ => Some(typing::uniform_types(def, &vars, shape))
                    .filter(|types| !verifier::rules_out(machine, def, types))
                    .inspect(|types| ask_what_meaning_asks(machine, def, types))
                    .map(|types| (vars.clone(), types)),
            };
            found.extend(instance.map(|(vars, types)| OpInstance {
                vars,
                types,
                answers: explorer.answers(),
            }));
            if !explorer.advance() {
                break;
            }
        }
    }
    Ok(found)
}

/// The types of three operands, and those of the outer op from the left, if a chain that [`is_proved_at`] each
/// of its steps can have them. It is an error if it can, and they do not group from the right as well.
fn associative_instance(
    machine: Machine<'_>,
    def: &OpDef,
    vars: &[Scalar],
    shape: &Shape,
) -> Result<Option<(Vec<Scalar>, Vec<Type>)>> {
    let is_uniform = def.params[0].elem == def.params[1].elem;
    let operands =
        if is_uniform { vec![def.params[0].elem.resolve(vars); 3] } else { vars.to_vec() };
    let types = Vec::from_iter(operands.iter().map(|elem| Type::new(shape.clone(), *elem)));
    let is_covered = |step: &[Type; 3]| {
        let width = Some(step[2].elem()).filter(|it| it.is_open()).map(|it| it.bits(0));
        width.is_none_or(|width| machine.compare(width, BinaryOp::LessEqual, MAX_OPEN_WIDTH))
    };
    match chain::steps_on(machine, def, &types) {
        Ok(steps) if steps.iter().all(is_covered) => {}
        Err(error) if error.refusal.is_some() || error.index.is_none() => {
            return Err(Refusal::error(
                def.span,
                format!("`associative` cannot be proved at every width: {error}"),
            ));
        }
        _ => return Ok(None),
    }
    let Some(groupings) = groupings(machine, def, &operands, shape) else {
        return Err(Refusal::error(
            def.span,
            "three operands that group from the left do not from the right",
        ));
    };
    groupings.iter().for_each(|types| ask_what_meaning_asks(machine, def, types));
    Ok(Some((operands, groupings[1].to_vec())))
}
