//! What the fast-math flags of a rule's left side license, and what its right side grants in turn.

use crate::matched::original;
use crate::{APPROXIMATE_FUNCTIONS, LICENCES, grants, is_real_arithmetic, rounding_terms};
use crate::{Evaluated, Immediate, Operand, Plan, Side, Step, StepKind};
use plumb_ir::{FloatPrim, OpDef, PatternKind, Prim, Registry, Rule, Term, TermKind, Terms};

#[derive(Clone, Debug)]
pub struct Licences {
    /// For each of [`LICENCES`], that the right side grants it and the left did not.
    pub added: [Term; LICENCES.len()],
    /// That the left side grants something that the right does not. Such sides may not share an e-class.
    pub withdrawn: Term,
    /// That the left side's flags let it give another result than its definition does.
    pub may_differ: Term,
    /// That a difference may be licensed although no term shows a rounding.
    is_uncertain: Term,
    /// The value of each result on either side, where it is a float.
    results: Vec<([Term; 2], plumb_ir::FloatKind)>,
}

/// An op of either side.
struct Op<'a> {
    def: &'a OpDef,
    modes: &'a [Term],
    rounding: Vec<Term>,
}

impl<'a> Op<'a> {
    fn new(terms: &Terms, def: &'a OpDef, modes: &'a [Term], op: &Evaluated) -> Op<'a> {
        let operands: Vec<_> = op.args.iter().map(|arg| arg.bits).collect();
        Op { def, modes, rounding: rounding_terms(terms, &op.behaviour.values, &operands) }
    }

    fn rounds(&self) -> bool {
        !self.rounding.is_empty()
    }
}

/// Whether at least `count` of `ops` grant `licence`.
fn granted_by(terms: &mut Terms, count: usize, ops: &[&Op<'_>], licence: &str) -> Term {
    let mut at_least = vec![terms.bool(false); count + 1];
    at_least[0] = terms.bool(true);
    for op in ops {
        let granted = grants(terms, op.def, op.modes, licence);
        for number in (1..=count).rev() {
            let with_this = terms.and(at_least[number - 1], granted);
            at_least[number] = terms.or(at_least[number], with_this);
        }
    }
    at_least[count]
}

/// Whether one of `new` grants `licence` where `old` withheld it. `rounding` are those of `old` that round.
fn is_added(
    terms: &mut Terms,
    old: &[&Op<'_>],
    rounding: &[&Op<'_>],
    new: &[&Op<'_>],
    licence: &str,
) -> Term {
    let by_any = granted_by(terms, 1, old, licence);
    let by_each = granted_by(terms, rounding.len(), rounding, licence);
    let by_both = terms.and(by_any, by_each);
    new.iter().fold(terms.bool(false), |added, op| {
        let is_withheld = terms.not(if op.rounds() { by_both } else { by_any });
        let granted = grants(terms, op.def, op.modes, licence);
        let is_added = terms.and(is_withheld, granted);
        terms.or(added, is_added)
    })
}

/// Whether the right side has a literal that may have been worked out from those of the left.
fn combines_literals(rule: &Rule, plan: &Plan) -> bool {
    let is_literal = |attr: &Immediate| matches!(attr, Immediate::Computed(term) if plan.terms.as_const(*term).is_some());
    let has_literal = |step: &Step| matches!(&step.kind, StepKind::Op { attrs, .. } if attrs.iter().any(is_literal));
    rule.pattern.iter().any(|node| matches!(node.kind, PatternKind::Constant(Some(_))))
        && plan.steps.iter().any(has_literal)
}

/// Whether each pattern node is gone from the right side, so that its work is done again there.
fn replaced_nodes(rule: &Rule, plan: &Plan) -> Vec<bool> {
    let mut is_replaced = vec![false; rule.pattern.len()];
    let mut pending = vec![0];
    while let Some(node) = pending.pop() {
        let mut used = plan.steps.iter().flat_map(|step| &step.operands).chain(&plan.results);
        if !used.any(|operand| *operand == Operand::Matched(node)) {
            is_replaced[node] = true;
            if let PatternKind::Op(op) = &rule.pattern[node].kind {
                pending.extend(op.params.iter().map(|param| original(rule, *param)));
            }
        }
    }
    is_replaced
}

impl Licences {
    pub(crate) fn new(
        terms: &mut Terms,
        registry: &Registry,
        rule: &Rule,
        plan: &Plan,
        [nodes, steps]: [&[Evaluated]; 2],
        [left, right]: [&Side; 2],
    ) -> Licences {
        let is_replaced = replaced_nodes(rule, plan);
        let matched = rule.pattern.iter().enumerate().filter_map(|(node, pattern)| {
            let PatternKind::Op(op) = &pattern.kind else { return None };
            Some((node, Op::new(terms, registry.op(op.op), &plan.modes[node], &nodes[node])))
        });
        let matched: Vec<_> = matched.collect();
        let built = plan.steps.iter().zip(steps).filter_map(|(step, evaluated)| {
            let StepKind::Op { op, modes, .. } = &step.kind else { return None };
            Some(Op::new(terms, registry.op(*op), modes, evaluated))
        });
        let built: Vec<_> = built.collect();
        let all: Vec<_> = matched.iter().map(|(_, op)| op).collect();
        let rounding = matched.iter().filter(|(node, op)| is_replaced[*node] && op.rounds());
        let rounding: Vec<_> = rounding.map(|(_, op)| op).collect();

        let built: Vec<_> = built.iter().collect();
        let added = LICENCES.map(|licence| is_added(terms, &all, &rounding, &built, licence));
        let built_rounding: Vec<_> = built.iter().copied().filter(|op| op.rounds()).collect();
        let withdrawn = LICENCES.iter().fold(terms.bool(false), |any, licence| {
            let withdrawn = is_added(terms, &built, &built_rounding, &all, licence);
            terms.or(any, withdrawn)
        });
        // No flag lets a lone sum, product or conversion give another result. To fuse takes the flag on both ops,
        // but LLVM regroups on the word of the outer one.
        let is_basic = |term: &Term| {
            use FloatPrim::{Add, Convert, Mul, Sub};
            matches!(
                terms.kind(*term),
                TermKind::Apply(Prim::Float(Add | Sub | Mul | Convert(_), _), _)
            )
        };
        let is_lone = matches!(rounding[..], [op] if op.rounding.iter().all(is_basic));
        let (licensed, pair) =
            (if is_lone { &[] } else { &rounding[..] }, rounding.len().clamp(1, 2));
        let may_differ = LICENCES.iter().fold(terms.bool(false), |any, licence| {
            let count = if *licence == "contract" { pair } else { 1 };
            let granted = granted_by(terms, count, licensed, licence);
            terms.or(any, granted)
        });
        let is_function = |term: &Term| {
            use FloatPrim::{Div, Sqrt};
            matches!(terms.kind(*term), TermKind::Apply(Prim::Float(Div | Sqrt, _), _))
        };
        let mut functions = rounding;
        functions.retain(|op| op.rounding.iter().any(is_function));
        // An approximated quotient or root has no certain value, and a literal may be a rounded one.
        let mut is_uncertain = granted_by(terms, 1, &functions, APPROXIMATE_FUNCTIONS);
        if combines_literals(rule, plan) {
            is_uncertain = terms.or(is_uncertain, may_differ);
        }

        let elems = crate::matched::replaced_elems(rule, &plan.vars);
        let results =
            left.results.iter().zip(&right.results).zip(elems).filter_map(|(pair, elem)| {
                let values = <[_; 2]>::from(pair).map(|(op, index)| op.lanes[*index].bits);
                Some((values, elem.float().filter(|kind| kind.is_modelled())?))
            });
        Licences { added, withdrawn, may_differ, is_uncertain, results: results.collect() }
    }

    /// That no licence could explain a difference between `sides`: both are exact, and differ as real numbers.
    pub fn explain_nothing(&self, terms: &mut Terms, sides: [&Side; 2]) -> Term {
        let results = sides.iter().flat_map(|side| &side.results);
        let values: Vec<_> = results.map(|(op, index)| op.lanes[*index].bits).collect();
        let rounding = rounding_terms(terms, &values, &[]);
        let (is_real, is_certain) =
            (is_real_arithmetic(terms, &rounding), terms.not(self.is_uncertain));
        let differ =
            self.results.iter().fold(terms.bool(self.results.is_empty()), |any, (pair, kind)| {
                let is_equal = terms.apply(Prim::Float(FloatPrim::Eq, *kind), pair);
                let differs = terms.not(is_equal);
                terms.or(any, differs)
            });
        [is_certain, differ].into_iter().fold(is_real, |all, term| terms.and(all, term))
    }
}
