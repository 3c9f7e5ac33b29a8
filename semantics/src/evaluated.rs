//! Ops as terms, and how some could fail to stand for others.

use crate::{Behaviour, Lane, Machine, Result, Violation, behaviour};
use plumb_ir::{OpDef, Term, Terms, Type};

/// One pattern node or step, evaluated.
#[derive(Clone, Debug)]
pub struct Evaluated {
    /// Its results: all of an op's, or the one value of any other node. Each free choice is a variable.
    pub lanes: Vec<Lane>,
    pub behaviour: Behaviour,
    /// An op's params.
    pub args: Vec<Lane>,
}

impl Evaluated {
    pub(crate) fn op(
        machine: Machine<'_>,
        terms: &mut Terms,
        def: &OpDef,
        types: &[Type],
        modes: &[Term],
        args: &[Lane],
    ) -> Result<Evaluated> {
        let behaviour = behaviour(machine, terms, def, types, modes, args)?;
        Ok(Evaluated { lanes: behaviour.choose(terms), behaviour, args: args.to_vec() })
    }

    /// Whether this op does something that `original` could not.
    pub(crate) fn strays_from(&self, terms: &mut Terms, original: &Evaluated) -> Term {
        let [original, replacement] = [original, self].map(|op| {
            let results = (0..op.lanes.len()).map(|index| (op.clone(), index)).collect();
            side(terms, std::slice::from_ref(op), results)
        });
        let always = terms.bool(true);
        let Violation { ub, poison, value } = violation(terms, always, &original, &replacement);
        [poison, value].into_iter().fold(ub, |any, fault| terms.or(any, fault))
    }
}

/// What one side does as a whole.
#[derive(Clone, Debug)]
pub struct Side {
    /// See [`Behaviour::ub`] and [`Behaviour::may_be_ub`].
    pub ub: Term,
    pub may_be_ub: Term,
    /// Each result: what gives it, and which of that one's lanes it is.
    pub results: Vec<(Evaluated, usize)>,
}

pub(crate) fn side(terms: &mut Terms, ops: &[Evaluated], results: Vec<(Evaluated, usize)>) -> Side {
    let never = terms.bool(false);
    let ub = ops.iter().fold(never, |any, op| terms.or(any, op.behaviour.ub));
    let may_be_ub = ops.iter().fold(never, |any, op| terms.or(any, op.behaviour.may_be_ub));
    Side { ub, may_be_ub, results }
}

/// That the sides are the same term, if they are, is left for the solver to say.
pub(crate) fn violation(
    terms: &mut Terms,
    premise: Term,
    original: &Side,
    replacement: &Side,
) -> Violation {
    terms.is_verbatim = true;
    let mut violation = Violation::of_ub(terms, replacement.may_be_ub);
    for ((before, index), (after, after_index)) in original.results.iter().zip(&replacement.results)
    {
        let after = after.lanes[*after_index];
        let is_allowed = before.behaviour.admits(terms, *index, after.bits);
        let in_lane = Violation::of_lane(terms, before.behaviour.poison, after, is_allowed);
        violation = violation.or(terms, in_lane);
    }
    let violation = violation.given(terms, premise, original.ub);
    terms.is_verbatim = false;
    violation
}
