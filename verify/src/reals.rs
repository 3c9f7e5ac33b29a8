//! Rewrites that `reassoc`, `arcp` and `contract` license, for rules and for functions alike.
//!
//! Both sides are read as arithmetic on real numbers, as far back as the values that they share. Z3 proves them
//! equal there. The old ops must all grant the licences that this takes, and the new ones may gain no freedom.

mod arithmetic;
mod formula;
mod reading;
mod residue;

pub use arithmetic::{Arithmetic, Flags};
pub use formula::Formula;
pub use residue::Residue;

use crate::solver::Reply;
use crate::{Answer, Effort, Method, Proof, Prover, Undecided};
use plumb_ir::{FloatPrim, Term, Terms, post_order};
use reading::Reading;
use rustc_hash::{FxHashMap, FxHashSet};
use std::fmt::{self, Display};
use std::sync::Arc;

/// The licences that have a meaning over the reals, in the order of [`Flags::grants`].
pub const REWRITING: [&str; 3] = ["reassoc", "arcp", "contract"];

/// The most values on one side of one proof.
const MAX_VALUES: usize = 1024;

/// Through how many layers of shared values a proof may look.
const MAX_DEPTH: usize = 16;

/// A float on either side.
#[derive(Clone, Debug)]
pub struct Node {
    /// Nodes that have the same one are the same number.
    pub identity: usize,
    pub source: Source,
}

#[derive(Clone, Debug)]
pub enum Source {
    /// Anything that is not read as arithmetic.
    Opaque { is_nonzero: bool },
    /// An op, with its flags; or a constant, which has none. The operands are nodes.
    Computed { formula: Arc<Formula>, operands: Vec<usize>, flags: Option<Flags> },
}

impl Source {
    pub const OPAQUE: Source = Source::Opaque { is_nonzero: false };

    pub fn constant(formula: Formula, operands: Vec<usize>) -> Source {
        Source::Computed { formula: Arc::new(formula), operands, flags: None }
    }
}

impl Node {
    pub fn operands(&self) -> &[usize] {
        if let Source::Computed { operands, .. } = &self.source { operands } else { &[] }
    }

    fn formula(&self) -> Option<&Formula> {
        if let Source::Computed { formula, .. } = &self.source { Some(formula) } else { None }
    }

    fn flags(&self) -> Option<Flags> {
        if let Source::Computed { flags, .. } = self.source { flags } else { None }
    }

    fn roundings(&self) -> usize {
        self.formula().map_or(0, Formula::roundings)
    }
}

/// Why a rewrite is not licensed. A later one came nearer to a proof.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Denial {
    NotArithmetic,
    Unequal,
    Unflagged,
    NotFinite,
    OneRounding,
    Lacks(&'static str),
    Divisor,
    RoundingMode,
    Freedom(&'static str),
    Undecided(Undecided),
}

impl Display for Denial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Denial::NotArithmetic => f.write_str(
                "only sums, differences, products, quotients and fmas are read over the reals",
            ),
            Denial::Unequal => f.write_str("they are not shown equal over the reals"),
            Denial::Unflagged => f.write_str(
                "not every op that is replaced has the same one of `reassoc`, `arcp` and `contract`",
            ),
            Denial::NotFinite => f.write_str("a constant or a quotient in them is never finite"),
            Denial::OneRounding => f.write_str("one op alone has nothing to regroup"),
            Denial::Lacks(licence) => {
                write!(f, "the change needs `{licence}` on every op that it replaces")
            }
            Denial::Divisor => f.write_str("the new side divides by what may be zero"),
            Denial::RoundingMode => f.write_str("a new op has a rounding mode that no old one has"),
            Denial::Freedom(freedom) => {
                write!(f, "a new op has `{freedom}`, which not every replaced op has")
            }
            Denial::Undecided(reason) => write!(f, "over the reals, {reason}"),
        }
    }
}

/// Which of [`REWRITING`] every old op grants.
#[derive(Clone, Copy)]
struct Granted {
    reassoc: bool,
    arcp: bool,
    contract: bool,
}

/// The nodes of one side, operands first, and the identities at which they stop.
struct Cone {
    order: Vec<usize>,
    leaves: FxHashSet<usize>,
}

impl Cone {
    fn of(nodes: &[Node], root: usize, mut is_leaf: impl FnMut(usize) -> bool) -> Option<Cone> {
        let (mut inner, mut pending) = (FxHashSet::default(), vec![root]);
        let mut leaves = FxHashSet::default();
        while let Some(at) = pending.pop() {
            if nodes[at].formula().is_none() || is_leaf(at) {
                leaves.insert(at);
            } else if inner.insert(at) {
                pending.extend(nodes[at].operands());
            }
            (inner.len() <= MAX_VALUES).then_some(())?;
        }
        let entered = |at: usize| if inner.contains(&at) { nodes[at].operands() } else { &[] };
        Some(Cone {
            order: post_order([root].into_iter(), |at| entered(at).iter().copied()),
            leaves,
        })
    }

    fn inner(&self) -> impl Iterator<Item = usize> + Clone {
        self.order.iter().copied().filter(|at| !self.leaves.contains(at))
    }
}

/// The values of an old side and a new one.
pub struct Rewrite<'a> {
    pub prover: &'a Prover,
    pub nodes: &'a [Node],
    /// The arena of the nodes' flags, and what is known of them.
    pub terms: &'a mut Terms,
    pub premise: Term,
    /// Whether the new side has the value of this identity too.
    pub is_shared: &'a dyn Fn(usize) -> bool,
    pub label: &'a dyn Display,
}

impl Rewrite<'_> {
    /// Proves that the flags license the node `new` in the place of `old`.
    pub fn prove(&mut self, old: usize, new: usize) -> Result<Licensed, Denial> {
        let (nodes, mut nearest) = (self.nodes, Denial::Unequal);
        nodes[old].formula().ok_or(Denial::NotArithmetic)?;
        for licence in 0..REWRITING.len() {
            let mut opened = FxHashSet::from_iter([old]);
            for _ in 0..MAX_DEPTH {
                let mut shared = Vec::new();
                let is_leaf = |at: usize| match nodes[at].roundings() {
                    0 => false,
                    _ if !self.grants(at, licence) => true,
                    _ if opened.contains(&at) || !(self.is_shared)(nodes[at].identity) => false,
                    _ => {
                        shared.push(at);
                        true
                    }
                };
                let Some(cone) = Cone::of(nodes, old, is_leaf) else { break };
                match self.prove_above(&cone, new) {
                    Ok(licensed) => return Ok(licensed),
                    Err(denial @ Denial::Undecided(_)) => return Err(denial),
                    Err(denial @ Denial::OneRounding) => {
                        nearest = nearest.max(denial);
                        break;
                    }
                    Err(denial) => nearest = nearest.max(denial),
                }
                if shared.is_empty() {
                    break;
                }
                opened.extend(shared);
            }
        }
        Err(if nearest == Denial::Unequal && !self.has_one_licence(old) {
            Denial::Unflagged
        } else {
            nearest
        })
    }

    /// Whether some licence is granted by every op that rounds between `old` and the shared values.
    fn has_one_licence(&mut self, old: usize) -> bool {
        let (nodes, is_shared) = (self.nodes, self.is_shared);
        let cone = Cone::of(nodes, old, |at| at != old && is_shared(nodes[at].identity));
        let rounding = cone.iter().flat_map(Cone::inner).filter(|at| nodes[*at].roundings() > 0);
        (0..REWRITING.len()).any(|licence| rounding.clone().all(|at| self.grants(at, licence)))
    }

    /// Whether the premise rules `condition` out.
    fn is_impossible(&mut self, condition: Term) -> bool {
        if let Some(value) = self.terms.as_bool(condition) {
            return !value;
        }
        let goal = self.terms.and(self.premise, condition);
        let label = format!("{} flags", self.label);
        matches!(self.prover.decide(self.terms, goal, Effort::Quick, &label), Answer::Impossible(_))
    }

    fn grants(&mut self, node: usize, licence: usize) -> bool {
        self.nodes[node].flags().is_some_and(|flags| {
            let withholds = self.terms.not(flags.grants[licence]);
            self.is_impossible(withholds)
        })
    }

    fn prove_above(&mut self, old: &Cone, new: usize) -> Result<Licensed, Denial> {
        let nodes = self.nodes;
        let identity = |at: usize| nodes[at].identity;
        let leaves = old.order.iter().filter(|at| old.leaves.contains(at));
        let inputs: FxHashMap<_, _> = leaves.map(|at| (identity(*at), *at)).collect();
        let new = Cone::of(nodes, new, |at| inputs.contains_key(&identity(at)))
            .filter(|new| new.leaves.iter().all(|at| inputs.contains_key(&identity(*at))))
            .ok_or(Denial::Unequal)?;
        let rounding: Vec<_> = old.inner().filter(|at| nodes[*at].roundings() > 0).collect();
        let [reassoc, arcp, contract] =
            [0, 1, 2].map(|licence| rounding.iter().all(|at| self.grants(*at, licence)));
        let granted = Granted { reassoc, arcp, contract };

        // An op that both sides have is no part of the change.
        let twins: FxHashMap<_, _> = old.inner().map(|at| (identity(at), at)).collect();
        let kept: FxHashSet<_> = new.inner().map(identity).collect();
        let replaced = old.inner().filter(|at| !kept.contains(&identity(*at)));
        let made = new.inner().filter(|at| !twins.contains_key(&identity(*at)));
        let changes = |prim| {
            let mut changed = replaced.clone().chain(made.clone());
            changed.any(|at| nodes[at].formula().is_some_and(|it| it.uses(prim) > 0))
        };

        let script = Reading::compare(nodes, [old, &new], granted)?;
        // A shared op is among these only if the sides are not equal without looking into it.
        let read: usize = rounding.iter().map(|at| nodes[*at].roundings()).sum();
        if read == 0 || read.max(made.clone().map(|at| nodes[at].roundings()).sum()) < 2 {
            return Err(Denial::OneRounding);
        }
        if !(reassoc || arcp && changes(FloatPrim::Div) || contract && changes(FloatPrim::Fma)) {
            return Err(Denial::Lacks("reassoc"));
        }
        for at in new.inner() {
            self.check_freedoms(at, twins.get(&identity(at)).copied(), &rounding)?;
        }
        let label = format!("{} reals", self.label);
        match self.prover.attempt(Effort::Quick, &label).solve(&script, 1) {
            Ok(Reply::Unsat) => Ok(Licensed {
                proof: Proof { methods: [Method::Reals].into(), ..Proof::default() },
                made: new.inner().collect(),
                inputs,
            }),
            // The residues agree, so it is all but certain that a divisor is at fault.
            Ok(Reply::Sat(_)) => Err(Denial::Divisor),
            Ok(Reply::Unknown) => Err(Denial::Undecided(Undecided::Budget)),
            Err(reason) => Err(Denial::Undecided(reason)),
        }
    }

    /// The new op `made` may have a freedom only if its `twin` on the old side has, or each of `rounding`.
    fn check_freedoms(
        &mut self,
        made: usize,
        twin: Option<usize>,
        rounding: &[usize],
    ) -> Result<(), Denial> {
        let nodes = self.nodes;
        let Some(flags) = nodes[made].flags() else { return Ok(()) };
        for (at, name) in Flags::FREEDOMS.into_iter().enumerate() {
            let has = |node: &usize| Some(nodes[*node].flags()?.freedoms[at]);
            let in_each = self.terms.all_of(rounding.iter().filter_map(has));
            let is_allowed = self.terms.any_of(twin.iter().filter_map(has).chain([in_each]));
            let is_gained = self.terms.and_not(flags.freedoms[at], is_allowed);
            self.is_impossible(is_gained).then_some(()).ok_or(Denial::Freedom(name))?;
        }
        for (at, direction) in flags.directions.into_iter().enumerate() {
            let old = rounding.iter().filter_map(|node| Some(nodes[*node].flags()?.directions[at]));
            let in_any = self.terms.any_of(old);
            let is_gained = self.terms.and_not(direction, in_any);
            self.is_impossible(is_gained).then_some(()).ok_or(Denial::RoundingMode)?;
        }
        Ok(())
    }
}

/// A rewrite that the flags allow.
pub struct Licensed {
    pub proof: Proof,
    /// The nodes of the new side, operands first.
    pub made: Vec<usize>,
    /// The old node of each identity that those start from.
    pub inputs: FxHashMap<usize, usize>,
}
