//! Rewrites the old side as its fast-math flags allow, so that it computes what the new side does.
//!
//! Where the prover licenses a value of the new side in the place of an old one, the new ops are run on the old
//! side's operands. All that follows sees their result, and is compared bit for bit as ever.

mod folded;

use super::solver::Solver;
use crate::execute::{Application, Run};
use crate::template::Template;
use plumb_ir::{FloatKind, Term, Terms, Word};
use plumb_semantics::Lane;
use plumb_verify::reals::{Formula, Licensed, Node, Residue, Rewrite, Source};
use rustc_hash::{FxHashMap, FxHashSet};

/// How many values of the new side are tried in the place of one.
const MAX_CANDIDATES: usize = 4;

/// What the prover does not need to know of a [`Node`].
struct Value<'f> {
    lane: Lane,
    residue: Residue,
    /// The op of the new side that gives it.
    application: Option<&'f Application>,
}

pub(super) struct Reals<'f, 'p> {
    solver: Solver<'p>,
    nodes: Vec<Node>,
    values: Vec<Value<'f>>,
    /// The nodes of the new side: by their bits, by their identity, and by their residue.
    new: FxHashMap<(Term, FloatKind), usize>,
    shared: FxHashMap<usize, usize>,
    alike: FxHashMap<(Residue, FloatKind), Vec<usize>>,
    /// Those that have taken an old value's place.
    taken: FxHashSet<usize>,
    /// The nodes of the old side, by their lanes where every choice is open.
    old: FxHashMap<(Lane, FloatKind), usize>,
    /// For each observed lane of that run, the new side's.
    partners: FxHashMap<Lane, Lane>,
}

impl<'f, 'p> Reals<'f, 'p> {
    /// `None` if no op of the old side grants anything, or a value may differ at each use.
    pub fn new(
        solver: Solver<'p>,
        terms: &mut Terms,
        before: &Run,
        after: &'f Run,
    ) -> Option<Self> {
        before.applications.iter().find(|it| it.template.licences.may_be_rewritten())?;
        (before.undefs.is_empty() && after.undefs.is_empty()).then_some(())?;
        let partners = before.observed_lanes().copied().zip(after.observed_lanes().copied());
        let (nodes, values, new, shared, alike, taken, old) = Default::default();
        let partners = partners.collect();
        let mut reals = Reals { solver, nodes, values, new, shared, alike, taken, old, partners };
        let folded = folded::constants(terms, before);
        for application in &after.applications {
            let Application { template, args, applied, .. } = application;
            let params = args.iter().zip(&template.params);
            let floats = params.filter_map(|(arg, elem)| Some((*arg, arithmetic_format(*elem)?)));
            let operands = floats.map(|(arg, kind)| reals.new_value(terms, arg, kind, &folded));
            let operands: Vec<_> = operands.collect();
            if let Some((kind, source)) = reals.read(terms, template, operands)
                && let lane = applied.lanes[0]
                && terms.as_const(lane.bits).is_none()
                && !reals.new.contains_key(&(lane.bits, kind))
            {
                let node = reals.add_new(terms, lane, kind, source);
                reals.values[node].application = Some(application);
            }
        }
        for observed in &after.observed {
            let Some(kind) = arithmetic_format(observed.symbolic.ty.elem()) else { continue };
            for lane in observed.symbolic.lanes.iter() {
                reals.new_value(terms, *lane, kind, &folded);
            }
        }
        Some(reals)
    }

    pub fn has_rewritten(&self) -> bool {
        !self.taken.is_empty()
    }

    /// What `template` computes from `operands`, if it is plain arithmetic.
    fn read(
        &self,
        terms: &mut Terms,
        template: &Template,
        operands: Vec<usize>,
    ) -> Option<(FloatKind, Source)> {
        let (own, arithmetic) = template.arithmetic.as_ref()?;
        let is_plain = self.solver.is_impossible(own, arithmetic.oddity, |_| false) == Ok(true);
        let flags = arithmetic.flags.map(|flag| terms.bool(own.as_bool(flag) == Some(true)));
        let formula = arithmetic.formula.clone();
        let source = Source::Computed { formula, operands, flags: Some(flags) };
        Some((template.elems[0].float()?, source)).filter(|_| is_plain)
    }

    fn add(&mut self, terms: &Terms, lane: Lane, source: Source) -> usize {
        let node = Node { identity: terms.payload_aside(lane.bits).index(), source };
        let residue = match self.shared.get(&node.identity) {
            Some(twin) if terms.as_const(lane.bits).is_none() => self.values[*twin].residue,
            _ => self.residue(&node.source).unwrap_or(Residue::unknown(node.identity)),
        };
        self.nodes.push(node);
        self.values.push(Value { lane, residue, application: None });
        self.nodes.len() - 1
    }

    fn residue(&self, source: &Source) -> Option<Residue> {
        let Source::Computed { formula, operands, .. } = source else { return None };
        formula.residue(&Vec::from_iter(operands.iter().map(|it| self.values[*it].residue)))
    }

    fn add_new(&mut self, terms: &Terms, lane: Lane, kind: FloatKind, source: Source) -> usize {
        let node = self.add(terms, lane, source);
        self.new.insert((lane.bits, kind), node);
        self.shared.entry(self.nodes[node].identity).or_insert(node);
        self.alike.entry((self.values[node].residue, kind)).or_default().push(node);
        node
    }

    fn new_value(
        &mut self,
        terms: &Terms,
        lane: Lane,
        kind: FloatKind,
        folded: &folded::Folded,
    ) -> usize {
        self.new.get(&(lane.bits, kind)).copied().unwrap_or_else(|| {
            let formula = real_constant(terms, lane, kind).map(|bits| folded.formula(kind, bits));
            let source = formula.map_or(Source::OPAQUE, |it| Source::constant(it, Vec::new()));
            self.add_new(terms, lane, kind, source)
        })
    }

    /// The node of an operand, which is `open` where every choice is, and `lane` in this run.
    fn old_value(&mut self, terms: &Terms, [open, lane]: [Lane; 2], kind: FloatKind) -> usize {
        self.old.get(&(open, kind)).copied().unwrap_or_else(|| {
            let formula =
                real_constant(terms, lane, kind).map(|it| Formula::Literal(kind.to_f64(it)));
            let source = formula.map_or(Source::OPAQUE, |it| Source::constant(it, Vec::new()));
            let node = self.add(terms, lane, source);
            self.old.insert((open, kind), node);
            node
        })
    }

    /// What the op `open` of the old side computes from `args`, if it is arithmetic.
    pub fn reading(
        &mut self,
        terms: &mut Terms,
        open: &Application,
        args: &[Lane],
    ) -> Option<(FloatKind, Source)> {
        let kind = open.template.arithmetic.as_ref().and(open.template.elems[0].float())?;
        let pairs = open.args.iter().zip(args);
        let operands =
            pairs.map(|(open, arg)| self.old_value(terms, [*open, *arg], kind)).collect();
        let (kind, source) = self.read(terms, &open.template, operands)?;
        // A constant result cannot be told from a literal, which it may stand for only if nothing rounded.
        let is_exact = |bits| self.residue(&source) == Residue::of(kind.to_f64(bits));
        let is_itself = terms.as_const(open.applied.lanes[0].bits).is_none_or(is_exact);
        is_itself.then_some((kind, source))
    }

    /// Notes that the old value `open` is `lane` in this run.
    pub fn record(&mut self, terms: &Terms, [open, lane]: [Lane; 2], read: (FloatKind, Source)) {
        let node = self.add(terms, lane, read.1);
        self.old.entry((open, read.0)).or_insert(node);
    }

    /// What may stand for the old value `open`, which is `lane` in this run, if the new side does not have it.
    pub fn rewrite(
        &mut self,
        terms: &mut Terms,
        [open, lane]: [Lane; 2],
        (kind, source): &(FloatKind, Source),
    ) -> Option<Lane> {
        terms.as_const(open.bits).is_none().then_some(())?;
        let (identity, residue) = (terms.payload_aside(lane.bits).index(), self.residue(source)?);
        let partner = self.partners.get(&open).and_then(|it| self.new.get(&(it.bits, *kind)));
        let partner = partner.copied().filter(|it| self.values[*it].residue == residue);
        let mut candidates = Vec::from_iter(partner);
        if partner.is_none() && !self.shared.contains_key(&identity) {
            let alike = self.alike.get(&(residue, *kind))?.iter().copied();
            let fresh = alike.clone().filter(|it| !self.taken.contains(it));
            candidates.extend(fresh.take(MAX_CANDIDATES).chain(alike.take(1)));
            candidates.dedup();
        }
        candidates.retain(|it| self.nodes[*it].identity != identity);

        self.nodes.push(Node { identity, source: source.clone() });
        let (premise, shared) = (terms.bool(true), &self.shared);
        let mut rewrite = Rewrite {
            prover: self.solver.validator.prover(),
            nodes: &self.nodes,
            terms,
            premise,
            is_shared: &|identity| shared.contains_key(&identity),
            label: &self.solver.label,
        };
        let old = self.nodes.len() - 1;
        let found = candidates.into_iter().find_map(|it| Some((it, rewrite.prove(old, it).ok()?)));
        self.nodes.pop();
        let (new, licensed) = found?;
        self.taken.insert(new);
        Some(self.run_again(terms, new, &licensed))
    }

    /// The node `root` of the new side, computed from the old side's values.
    fn run_again(&self, terms: &mut Terms, root: usize, licensed: &Licensed) -> Lane {
        let mut lanes = FxHashMap::<usize, Lane>::default();
        let lane = |lanes: &FxHashMap<usize, Lane>, node: usize| {
            let input = || self.values[licensed.inputs[&self.nodes[node].identity]].lane;
            lanes.get(&node).copied().unwrap_or_else(input)
        };
        for &node in &licensed.made {
            let made = match self.values[node].application {
                Some(Application { template, choices, .. }) => {
                    let args = self.nodes[node].operands().iter().map(|it| lane(&lanes, *it));
                    template.apply(terms, &Vec::from_iter(args), choices).lanes[0]
                }
                None => Lane::defined(terms, self.values[node].lane.bits),
            };
            lanes.insert(node, made);
        }
        lane(&lanes, root)
    }
}

/// An infinity or a NaN is an input like any other, as it is to a rule that does not ask for a constant.
fn real_constant(terms: &Terms, lane: Lane, kind: FloatKind) -> Option<Word> {
    terms.as_const(lane.bits).filter(|bits| kind.to_f64(*bits).is_finite())
}

fn arithmetic_format(elem: plumb_ir::Scalar) -> Option<FloatKind> {
    elem.float().filter(|kind| kind.has_arithmetic())
}
