//! A rule and the fast-math flags that license a later change: it may add none, and may rely on them.

use super::{Case, Judgement, explain};
use crate::report::Difference;
use crate::{Answer, Effort, Model, Proof};
use plumb_ir::Term;
use plumb_semantics::LICENCES;

impl Case<'_> {
    /// Proves that the right side grants nothing that the left did not.
    pub(super) fn grants_no_more(&mut self, effort: Effort) -> Result<Proof, Judgement> {
        let mut proof = Proof::default();
        for (licence, added) in LICENCES.into_iter().zip(self.sides.licences.added) {
            let goal = self.sides.terms.and(self.sides.premise, added);
            match self.decide(goal, effort, licence) {
                Answer::Impossible(part) => proof = proof.and(part),
                Answer::Undecided(reason) => return Err(self.undecided(&reason)),
                Answer::Possible(model) => {
                    let summary = format!(
                        "the flags differ: the right side grants `{licence}`, which the left side withholds"
                    );
                    return Err(self.refute(model, Difference::Flags, Some(summary)));
                }
            }
        }
        Ok(proof)
    }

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
