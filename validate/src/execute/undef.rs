//! Undef: any bits, which may differ at each use, of the value and of those computed from it.
//!
//! The new side must be right whatever each use sees, so a later use gets new variables. The old side
//! keeps one choice in a computed value. That is among its behaviours, so a proof holds, but a difference
//! may not.

use super::{Executor, Side, Stop, Symbolic};
use crate::graph;
use plumb_ir::{Scalar, Term, Terms, Type, Value};
use plumb_semantics::Lane;
use rustc_hash::FxHashMap;

/// Each use of a computed value may double the variables.
const MAX_RENEWED: usize = 1 << 14;

#[derive(Default)]
pub(crate) struct Undefs {
    /// The variables that may differ at each use, each with the lane whose next use need not renew it.
    holders: FxHashMap<Term, Option<Lane>>,
    /// Whether each term met so far has had such a variable in it.
    is_tainted: FxHashMap<Term, bool>,
    /// The results of undef ops, and whether each has been used.
    values: FxHashMap<Value, bool>,
    renewed: usize,
}

impl Undefs {
    pub fn is_empty(&self) -> bool {
        self.holders.is_empty()
    }

    pub fn contains(&self, variable: Term) -> bool {
        self.holders.contains_key(&variable)
    }

    /// The variables under `roots` that may differ at each use.
    pub fn under(&mut self, terms: &Terms, roots: &[Term]) -> Vec<Term> {
        if self.is_empty() {
            return Vec::new();
        }
        for term in graph::walk(terms, roots, |term| self.is_tainted.contains_key(&term)) {
            if !self.is_tainted.contains_key(&term) {
                let mut parts = graph::operands(terms, term).iter();
                let is_tainted = self.contains(term) || parts.any(|part| self.is_tainted[part]);
                self.is_tainted.insert(term, is_tainted);
            }
        }
        let mut found = graph::walk(terms, roots, |term| !self.is_tainted[&term]);
        found.retain(|term| self.contains(*term));
        found
    }

    /// Makes `variables` differ at each use of `lane` but the first.
    pub(super) fn hand_to(&mut self, lane: Lane, variables: impl IntoIterator<Item = Term>) {
        self.holders.extend(variables.into_iter().map(|variable| (variable, Some(lane))));
    }

    pub(super) fn add_value(&mut self, value: Value) {
        self.values.insert(value, false);
    }

    /// Notes a use of `value`, and says whether it is an undef that has been used before.
    pub(super) fn is_reused(&mut self, value: Value) -> bool {
        self.values.get_mut(&value).is_some_and(|is_used| std::mem::replace(is_used, true))
    }
}

impl Executor<'_, '_> {
    pub(super) fn any_bits(&mut self, elem: Scalar, is_undef: bool) -> Result<Lane, Stop> {
        let template = self.validator.any(&self.workspace.setting, elem);
        let (always, count) = (self.terms().bool(true), self.terms().len());
        let lane = self.apply(&template.map_err(Stop::unsupported)?, Vec::new(), always)?.lanes[0];
        // Under a witness, the choice is an earlier term.
        if is_undef && lane.bits.index() >= count && graph::is_variable(self.terms(), lane.bits) {
            self.run.undefs.hand_to(lane, [lane.bits]);
        }
        Ok(lane)
    }

    pub(super) fn undef(&mut self, ty: Type) -> Result<Symbolic, Stop> {
        if super::sizes::count(ty) > 0 {
            return Err(Stop::unsupported("the size of its result is not known"));
        }
        let leaves = self.workspace.layout.leaves(ty)?.into_iter();
        let lanes: Result<Vec<_>, _> = leaves.map(|elem| self.any_bits(elem, true)).collect();
        Ok(Symbolic::new(ty, lanes?))
    }

    pub fn has_undef(&mut self, lane: Lane) -> bool {
        !self.run.undefs.under(&self.workspace.terms, &[lane.bits, lane.poison]).is_empty()
    }

    /// What one use of `lane` sees. If the user `freezes` it, that is the same at each use of its result.
    pub fn used(&mut self, lane: Lane, freezes: bool) -> Result<Lane, Stop> {
        let undefs = &mut self.run.undefs;
        let mut stale = undefs.under(&self.workspace.terms, &[lane.bits, lane.poison]);
        if freezes && self.side == Side::Before {
            let is_stale = |variable: &Term| undefs.holders.remove(variable) != Some(Some(lane));
            stale.retain(is_stale);
        } else if !freezes {
            stale.retain(|variable| undefs.holders.insert(*variable, None) != Some(Some(lane)));
        }
        if stale.is_empty() || self.is_untouched && !freezes {
            return Ok(lane);
        } else if self.side == Side::Before {
            self.doubt("it uses a value that is computed from undef, and was used before");
            return Ok(lane);
        }
        undefs.renewed += stale.len();
        if undefs.renewed > MAX_RENEWED {
            let message = format!("undef is seen in more ways than the limit of {MAX_RENEWED}");
            return Err(Stop::unsupported(message));
        }
        let mut pairs = Vec::new();
        for variable in stale {
            let elem = Scalar::int(self.terms().width(variable));
            pairs.push((variable, self.any_bits(elem, !freezes)?.bits));
        }
        let [bits, poison] = [lane.bits, lane.poison].map(|it| self.terms().substitute(it, &pairs));
        Ok(Lane { bits, poison })
    }

    /// What a branch sees of `lane`. It is poison if two uses could differ.
    pub fn branched_on(&mut self, lane: Lane) -> Result<Lane, Stop> {
        if self.side == Side::Before && self.has_undef(lane) {
            self.doubt("it chooses by a value that is computed from undef");
        }
        let (one, other) = (self.used(lane, false)?, self.used(lane, false)?);
        let terms = self.terms();
        let is_same = terms.eq(one.bits, other.bits);
        let differs = terms.not(is_same);
        Ok(Lane { poison: terms.or(one.poison, differs), ..one })
    }
}
