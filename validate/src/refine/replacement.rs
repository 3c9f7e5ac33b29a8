//! Proves one op of the old side against the ops of the new side that stand for it, on any operands.
//!
//! A lowering does the same to an op wherever it stands, so each such replacement is proved once and remembered.

use super::fault::violation;
use super::padding::Container;
use super::solver::Solver;
use crate::replacement::{Claim, Decision, Holds, Padding, Replacement, Value};
use crate::template::Template;
use plumb_ir::{FloatKind, FloatPrim, Prim, Scalar, Term, Terms, low_mask};
use plumb_semantics::{Lane, Violation, join_parts, split_parts, where_defined};
use plumb_verify::Effort;

/// How much a proof knows of a float in a container.
#[derive(Clone, Copy, PartialEq)]
enum Containers {
    /// Any NaN holds any other, and ops that round to the float's format are one conversion. That is all
    /// that most proofs need, and is much easier.
    Outlined,
    Exact,
}

/// The values of a replacement, as terms.
#[derive(Default)]
struct Lanes {
    old: Vec<Lane>,
    new: Vec<Lane>,
    ubs: Vec<Term>,
    /// The variables that make an operand poison, and so void what is known of its padding.
    voids: Vec<Term>,
}

impl Replacement {
    pub(super) fn decide(self, solver: Solver) -> Decision {
        solver.validator.replacements.get(self, |it| {
            it.through_unflagged(solver).unwrap_or_else(|| it.decide_as_given(solver))
        })
    }

    /// Whether a search finds nothing against it, which costs far less than a proof.
    pub(super) fn is_plausible(&self, solver: Solver) -> bool {
        let solver = Solver { step_effort: Effort::Search, ..solver };
        solver.validator.plausible.get(self.clone(), |it| it.decide_as_given(solver) != Ok(None))
    }

    /// A lowering that ignores flags is proved once, for the op without them.
    fn through_unflagged(&self, solver: Solver) -> Option<Decision> {
        const HOLDS: Decision = Ok(Some(Holds { is_as_defined: true }));
        // The other parts are those of the plain value, which a flag may change.
        let is_whole = !matches!(self.claim, Claim::HoldsPart(_));
        let unflagged = self.op.unflagged.as_ref().filter(|_| is_whole)?;
        let (args, result): (Vec<_>, _) = ((0..self.args.len()).collect(), self.result);
        let same = |elem: &Scalar| solver.validator.cast(solver.setting, *elem, *elem).ok();
        let operands =
            self.op.params.iter().map(|elem| Some(Value::Linked(same(elem)?, Padding::Any)));
        let mut values: Vec<_> = operands.collect::<Option<_>>()?;
        values.push(Value::Result { op: unflagged.clone(), args: args.clone(), result });
        let (op, held, view) = (self.op.clone(), args.len(), same(&self.op.elems[result])?);
        let dropping =
            Replacement { values, op, args, result, held, view, claim: Claim::HoldsResult };
        let rest = Replacement { op: unflagged.clone(), ..self.clone() };
        let drops = solver.validator.replacements.get(dropping, |it| it.decide_as_given(solver));
        (drops == HOLDS && rest.decide(solver) == HOLDS).then_some(HOLDS)
    }

    fn decide_as_given(&self, solver: Solver) -> Decision {
        let is_held =
            |value: &Value| matches!(value, Value::Linked(view, _) if floats(view).is_some());
        let has_containers = floats(&self.view).is_some() || self.values.iter().any(is_held);
        match self.prove(solver, Containers::Outlined) {
            Ok(None) if has_containers => self.prove(solver, Containers::Exact),
            decision => decision,
        }
    }

    fn prove(&self, solver: Solver, containers: Containers) -> Decision {
        let terms = &mut Terms::default();
        let Lanes { old, new, ubs, voids } = self.lanes(terms, containers, None);
        let formats = floats(&self.view).filter(|_| containers == Containers::Outlined);
        let mut view = match formats.and_then(|it| Some((self.unrounded(solver, it)?, it))) {
            Some((at, formats)) => {
                let payload = terms.var(formats.1.bits());
                Lane { bits: converted(terms, new[at].bits, formats, payload), ..new[at] }
            }
            None => self.view.apply(terms, &[new[self.held]], &[]).lanes[0],
        };
        let mut choices = self.op.open_choices(terms);
        let args: Vec<_> = self.args.iter().map(|at| old[*at]).collect();
        if let Claim::HoldsPart(index) = self.claim {
            let plain = self.op.apply(terms, &args, &choices).plain[self.result];
            view.bits = with_part(terms, plain, index, view.bits);
        }
        if let Some(choice) = self.op.choice_on(self.result) {
            choices[choice] = view.bits;
        }
        let applied = self.op.apply(terms, &args, &choices);
        let result = applied.lanes[self.result];
        if let Claim::HasPadding(padding) = self.claim {
            let (bits, width) = (new[self.held].bits, self.view.width_of_result(0));
            let lacks = Container { bits, width, poison: result.poison }.lacks(terms, padding);
            let goal = where_defined(terms, lacks, applied.ub);
            let holds = is_impossible(solver, terms, goal, &voids)?;
            return Ok(holds.then_some(Holds { is_as_defined: true }));
        } else if !refines(solver, terms, (applied.ub, &voids), result, view)? {
            return Ok(None);
        }
        let is_as_defined = ubs.into_iter().all(|ub| {
            let goal = where_defined(terms, ub, applied.ub);
            is_impossible(solver, terms, goal, &voids) == Ok(true)
        });
        Ok(Some(Holds { is_as_defined }))
    }

    /// With `given`, one value is that lane instead.
    fn lanes(
        &self,
        terms: &mut Terms,
        containers: Containers,
        given: Option<(usize, Lane)>,
    ) -> Lanes {
        let mut lanes = Lanes::default();
        for (at, value) in self.values.iter().enumerate() {
            let [old, new] = match value {
                _ if let Some((_, lane)) = given.filter(|(own, _)| *own == at) => [lane; 2],
                Value::Constant { width, word, is_poison } => {
                    [Lane { bits: terms.constant(*width, *word), poison: terms.bool(*is_poison) };
                        2]
                }
                Value::Linked(view, padding) => {
                    let linked = any_linked(terms, view, *padding, containers);
                    lanes.voids.extend(Some(linked[0].poison).filter(|_| *padding != Padding::Any));
                    linked
                }
                Value::WithPart { whole, index, part } => {
                    let part = lanes.new[*part].bits;
                    [lanes.old[*whole], lanes.new[*whole]]
                        .map(|it| Lane { bits: with_part(terms, it.bits, *index, part), ..it })
                }
                Value::Result { op, args, result } => {
                    let args: Vec<_> = args.iter().map(|at| lanes.new[*at]).collect();
                    let applied = op.apply_freely(terms, &args);
                    lanes.ubs.push(applied.ub);
                    [applied.lanes[*result]; 2]
                }
            };
            lanes.old.push(old);
            lanes.new.push(new);
        }
        lanes
    }

    /// A value that `held` is proved to be the rounding of, whatever that value is.
    fn unrounded(&self, solver: Solver, formats: (FloatKind, FloatKind)) -> Option<usize> {
        let is_wide = |at: &usize| match &self.values[*at] {
            Value::Result { op, result, .. } => op.elems[*result] == Scalar::Float(formats.0),
            _ => false,
        };
        (0..self.held).filter(is_wide).filter(|at| self.is_all_that_held_reads(*at)).find(|at| {
            let terms = &mut Terms::default();
            let bits = terms.var(formats.0.bits());
            let lane = Lane::defined(terms, bits);
            let held = self.lanes(terms, Containers::Exact, Some((*at, lane))).new[self.held];
            let view = self.view.apply(terms, &[held], &[]).lanes[0];
            let rounded = Lane { bits: converted(terms, bits, formats, view.bits), ..lane };
            let never = terms.bool(false);
            refines(solver, terms, (never, &[]), rounded, view) == Ok(true)
        })
    }

    fn is_all_that_held_reads(&self, source: usize) -> bool {
        let mut follows: Vec<bool> = Vec::new();
        for (at, value) in self.values.iter().enumerate() {
            follows.push(match value {
                Value::Constant { .. } => true,
                Value::Linked(..) | Value::WithPart { .. } => false,
                Value::Result { args, .. } => at == source || args.iter().all(|arg| follows[*arg]),
            });
        }
        follows[self.held]
    }
}

/// Whether `new` refines `old`, whose op is undefined where `ub` holds.
fn refines(
    solver: Solver,
    terms: &mut Terms,
    (ub, voids): (Term, &[Term]),
    old: Lane,
    new: Lane,
) -> Result<bool, String> {
    let always = terms.bool(true);
    let Violation { value, poison, .. } = violation(terms, old, new).given(terms, always, ub);
    Ok(is_impossible(solver, terms, value, voids)? && is_impossible(solver, terms, poison, voids)?)
}

/// Takes apart the cases in which each of `voids` is true, so that where none is, each operand is plainly padded.
fn is_impossible(
    solver: Solver,
    terms: &mut Terms,
    goal: Term,
    voids: &[Term],
) -> Result<bool, String> {
    let Some((void, others)) = voids.split_first() else {
        return solver.is_impossible(terms, goal, |_| false);
    };
    let [without, with] = [false, true].map(|value| {
        let value = terms.bool(value);
        terms.substitute(goal, &[(*void, value)])
    });
    Ok(is_impossible(solver, terms, without, others)? && is_impossible(solver, terms, with, &[])?)
}

fn with_part(terms: &mut Terms, whole: Term, index: u32, part: Term) -> Term {
    let mut parts = equal_parts(terms, whole, terms.width(whole) / terms.width(part));
    parts[index as usize] = part;
    join_parts(terms, &parts)
}

pub(super) fn equal_parts(terms: &mut Terms, whole: Term, count: u32) -> Vec<Term> {
    split_parts(terms, whole, &vec![terms.width(whole) / count; count as usize])
}

/// The formats of a float's container and of the float, if `view` is between two.
fn floats(view: &Template) -> Option<(FloatKind, FloatKind)> {
    view.params[0].float().zip(view.elems[0].float()).filter(|(wide, narrow)| wide != narrow)
}

/// A float in another format, where a NaN takes `payload`.
fn converted(
    terms: &mut Terms,
    bits: Term,
    (from, to): (FloatKind, FloatKind),
    payload: Term,
) -> Term {
    let value = terms.build([bits], |[bits]| bits.convert(from, to));
    terms.apply(Prim::Float(FloatPrim::AnyNan, to), &[value, payload])
}

/// Any lane of the old side, and any lane that holds it.
fn any_linked(
    terms: &mut Terms,
    view: &Template,
    padding: Padding,
    containers: Containers,
) -> [Lane; 2] {
    let width = view.width_of_result(0);
    let (mut old, any) = (Lane::free(terms, width), Lane::free(terms, view.width_of_param(0)));
    if padding == Padding::Both {
        old.bits = terms.build([old.bits, old.poison], |[bits, poison]| {
            poison.select(bits, bits & !bits.sign_mask())
        });
    }
    let bits = match floats(view) {
        // Only the container of poison may have excess precision.
        Some((wide, narrow)) => {
            let payload = terms.var(wide.bits());
            let exact = converted(terms, old.bits, (narrow, wide), payload);
            terms.ite(old.poison, any.bits, exact)
        }
        None => {
            let upper = terms.constant(terms.width(any.bits), !low_mask(width));
            let (garbage, low) =
                (terms.and(any.bits, upper), terms.resize(old.bits, terms.width(upper)));
            let unknown = terms.or(garbage, low);
            let padded = match padding {
                Padding::Any => unknown,
                Padding::Zeros | Padding::Both => low,
                Padding::Signs => terms.apply(Prim::SExt(terms.width(upper)), &[old.bits]),
            };
            terms.ite(old.poison, unknown, padded)
        }
    };
    let held = Lane { bits, poison: terms.and(old.poison, any.poison) };
    match containers {
        Containers::Outlined => [old, held],
        Containers::Exact => {
            [Lane { bits: view.apply(terms, &[held], &[]).lanes[0].bits, ..old }, held]
        }
    }
}
