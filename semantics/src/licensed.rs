//! What the fast-math flags of a rule's left side license, and what its right side grants in turn.

use crate::{APPROXIMATE_FUNCTIONS, LICENCES, Roundings, grants, is_real_arithmetic, may_grant};
use crate::{Evaluated, Immediate, Operand, Plan, Side, Step, StepKind};
use plumb_ir::{FloatPrim, OpDef, PatternKind, Prim, Registry, Rule, Term, Terms};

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
    roundings: Roundings,
    /// False for a matched op whose result the right side still uses.
    is_replaced: bool,
}

impl<'a> Op<'a> {
    fn new(terms: &Terms, def: &'a OpDef, modes: &'a [Term], op: &Evaluated) -> Op<'a> {
        let operands: Vec<_> = op.args.iter().map(|arg| arg.bits).collect();
        let roundings = Roundings::of(terms, &op.behaviour.values, &operands);
        Op { def, modes, roundings, is_replaced: true }
    }

    /// Whether it rounds, and the other side does that work in another way.
    fn rounds_anew(&self) -> bool {
        self.is_replaced && !self.roundings.is_empty()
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

/// Whether one of `new` grants `licence` where `old` withheld it.
fn is_added(terms: &mut Terms, old: &[Op<'_>], new: &[Op<'_>], licence: &str) -> Term {
    let [by_old, by_new] = [old, new].map(|ops| {
        ops.iter().map(|op| grants(terms, op.def, op.modes, licence)).collect::<Vec<_>>()
    });
    let never = terms.bool(false);
    terms.build([never], |[never]| {
        let granted = |term| never.arena.get(term);
        let originals = by_old.into_iter().map(granted).zip(old.iter().map(Op::rounds_anew));
        let may_grant = may_grant(never, originals);
        let is_added =
            |(term, op): (Term, &Op)| granted(term) & !may_grant(!op.roundings.is_empty());
        never.arena.any(by_new.into_iter().zip(new).map(is_added))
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
                pending.extend(op.params.iter().map(|param| rule.original(*param)));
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
            let op = Op::new(terms, registry.op(op.op), &plan.modes[node], &nodes[node]);
            Some(Op { is_replaced: is_replaced[node], ..op })
        });
        let matched: Vec<_> = matched.collect();
        let built = plan.steps.iter().zip(steps).filter_map(|(step, evaluated)| {
            let (StepKind::Op { op, modes, .. } | StepKind::Move { op, modes, .. }) = &step.kind
            else {
                return None;
            };
            Some(Op::new(terms, registry.op(*op), modes, evaluated))
        });
        let built: Vec<_> = built.collect();
        let added = LICENCES.map(|licence| is_added(terms, &matched, &built, licence));
        let withdrawn = LICENCES.map(|licence| is_added(terms, &built, &matched, licence));
        let withdrawn = terms.any_of(withdrawn);

        let rounding: Vec<_> = matched.iter().filter(|op| op.rounds_anew()).collect();
        let is_lone = matches!(rounding[..], [op] if op.roundings.are_basic());
        let is_split = built.iter().filter(|op| op.rounds_anew()).count() > 1;
        let may_differ = LICENCES.into_iter().fold(terms.bool(false), |any, licence| {
            let is_open = rounding.iter().any(|op| op.roundings.are_open_to(licence));
            if !is_open || is_lone && !(is_split && licence == "reassoc") {
                return any;
            }
            // To fuse or regroup two ops takes the flag on both.
            let joins = matches!(licence, "contract" | "reassoc");
            let count = if joins { rounding.len().min(2) } else { 1 };
            let granted = granted_by(terms, count, &rounding, licence);
            terms.or(any, granted)
        });
        let mut functions = rounding;
        functions.retain(|op| op.roundings.has_quotient() || op.roundings.has_root());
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
        let is_real = is_real_arithmetic(terms, &values, &[]);
        let differ =
            self.results.iter().fold(terms.bool(self.results.is_empty()), |any, (pair, kind)| {
                let is_equal = terms.apply(Prim::Float(FloatPrim::Eq, *kind), pair);
                terms.implies(is_equal, any)
            });
        let is_certain = terms.and_not(is_real, self.is_uncertain);
        terms.and(is_certain, differ)
    }
}
