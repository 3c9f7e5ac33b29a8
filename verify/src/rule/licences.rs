//! Differences that the fast-math flags of a rule's left side may license.

use super::{Case, Judgement, explain};
use crate::report::Difference;
use crate::{Answer, Effort, Model};
use plumb_ir::Term;

impl Case<'_> {
    /// What `model`, on which `goal` holds, shows. It refutes nothing if the left side's flags allow the difference.
    pub(super) fn judge(&mut self, goal: Term, model: Model, difference: Difference) -> Judgement {
        let sides = &mut self.sides;
        let may_differ = sides.licences.may_differ;
        if difference == Difference::Ub || model.eval(&sides.terms, &[may_differ])[0] == 0 {
            return self.refute(model, difference, None);
        }
        let is_strict = sides.terms.not(may_differ);
        let is_wrong_anyway =
            sides.licences.explain_nothing(&mut sides.terms, [&sides.left, &sides.right]);
        for (condition, effort) in [(is_strict, Effort::Quick), (is_wrong_anyway, Effort::Search)] {
            let goal = self.sides.terms.and(goal, condition);
            if let Answer::Possible(model) = self.decide(goal, effort, "unlicensed") {
                return self.refute(model, difference, None);
            }
        }
        Judgement::Undecided(format!(
            "its sides differ, in a way that its fast-math flags may license and that Plumb cannot prove, where {}",
            explain::setting(self)
        ))
    }
}
