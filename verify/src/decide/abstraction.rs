//! Replaces the costly primitives by free variables, of which only the identities are known.
//!
//! Whatever solves the goal also solves its abstraction, so an abstraction with no solution is a proof.

use super::identities::{DOUBLE_ROUNDING, Form, IDENTITIES};
use super::ranks;
use plumb_ir::{Bits, Operands};
use plumb_ir::{FloatPrim, Prim, Term};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// The most other sites that one is compared with.
const MAX_NEIGHBOURS: usize = 24;

/// Up to this many sites are all compared, whether or not they share a variable.
const FEW_SITES: usize = 6;

/// Whether neither diagrams nor a SAT solver cope with this at real widths.
pub(super) fn is_costly(prim: Prim) -> bool {
    use Prim::{Mul, Pow, SDiv, SMulOverflows, SRem, UDiv, UMulOverflows, URem};
    matches!(prim, Mul | UDiv | SDiv | URem | SRem | Pow | UMulOverflows | SMulOverflows)
        || is_float_arithmetic(prim)
}

/// Whether this has no spelling as a bit-vector term.
pub(super) fn is_float_arithmetic(prim: Prim) -> bool {
    use FloatPrim::{Add, Div, Fma, Libm, Mul, Sqrt, Sub};
    matches!(prim, Prim::Float(Add | Sub | Mul | Div | Fma | Sqrt | Libm(_), _))
}

pub(super) fn is_conversion(prim: Prim) -> bool {
    use FloatPrim::{Convert, FromSigned, FromUnsigned, RoundIntegral, ToSigned, ToUnsigned};
    matches!(
        prim,
        Prim::Float(
            Convert(_) | FromSigned | FromUnsigned | ToSigned(_) | ToUnsigned(_) | RoundIntegral,
            _
        )
    )
}

/// Whether integers are converted to floats in two ways or more, and floats are compared.
pub(super) fn orders_conversions(prims: &[Prim]) -> bool {
    use FloatPrim::{FromSigned, FromUnsigned, Lt};
    let converts = |prim: &&Prim| matches!(prim, Prim::Float(FromSigned | FromUnsigned, _));
    prims.iter().filter(converts).count() > 1
        && prims.iter().any(|prim| matches!(prim, Prim::Float(Lt, _)))
}

/// How much an abstraction knows.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    /// Float conversions are replaced too, and only congruence is known.
    Outline,
    /// Float conversions are replaced too, and the identities are known.
    Conversions,
    /// Only the identities that give a site's value.
    Definitions,
    /// Those, and the cases in which its operands alone give it.
    Cases,
    /// Only the other identities, which spares comparing the operands of every two sites.
    Facts,
    Identities,
    /// The identities, and the assumption on double rounding.
    Assumptions,
}

pub(super) struct Abstraction<'a> {
    pub goal: Bits<'a>,
    /// What is known of the new variables, the most useful first.
    pub facts: Vec<Bits<'a>>,
    pub assumes_double_rounding: bool,
}

struct Site<'a> {
    term: Bits<'a>,
    /// One bit for each variable that it depends on, by the variable's index modulo 64.
    support: u64,
}

/// The sites of `roots`, each after those inside it, and wider ones before their narrower equals.
fn sites<'a>(roots: &[Bits<'a>], detail: Detail) -> Vec<Site<'a>> {
    let hides_conversions = matches!(detail, Detail::Outline | Detail::Conversions);
    let is_site = |prim| is_costly(prim) || (hides_conversions && is_conversion(prim));
    let mut below: FxHashMap<Term, (u32, u64, bool)> = FxHashMap::default();
    let mut found = Vec::new();
    for term in roots[0].arena.reachable(roots) {
        let own = u64::from(term.is_var() && term.width() > 1) << (term.term.index() % 64);
        let is_library = matches!(term.prim(), Some(Prim::Float(FloatPrim::Libm(_), _)));
        let (mut depth, mut support, mut has_library) = (0, own, is_library);
        for arg in term.args().iter().map(|arg| below[&arg.term]) {
            (depth, support, has_library) =
                (depth.max(arg.0), support | arg.1, has_library || arg.2);
        }
        // Rounding an unknown value gives another, of which congruence is all that is worth knowing.
        let rounds_unknown = |prim| detail == Detail::Cases && has_library && is_conversion(prim);
        if term.prim().is_some_and(|prim| is_site(prim) || rounds_unknown(prim)) {
            depth += 1;
            // Order relates the conversions of values that share no variable.
            let support = if detail == Detail::Conversions { u64::MAX } else { support };
            found.push((depth, Site { term, support }));
        }
        below.insert(term.term, (depth, support, has_library));
    }
    if found.len() <= FEW_SITES {
        found.iter_mut().for_each(|(_, site)| site.support = u64::MAX);
    }
    found.sort_by_key(|(depth, site)| (*depth, Reverse(site.term.width())));
    found.into_iter().map(|(_, site)| site).collect()
}

/// The last few of `among` that share a variable with `site`.
fn neighbours<'a>(site: &Site<'a>, among: &[Site<'a>]) -> Vec<Bits<'a>> {
    let related = among.iter().rev().filter(|other| {
        other.term != site.term && (other.support & site.support != 0 || site.support == 0)
    });
    related.take(MAX_NEIGHBOURS).map(|other| other.term).collect()
}

/// Each fact about the sites of `roots`, with the position of its identity.
fn facts_about<'a>(roots: &[Bits<'a>], detail: Detail) -> Vec<(usize, Bits<'a>)> {
    let (sites, mut facts) = (sites(roots, detail), Vec::new());
    for site in &sites {
        let others = neighbours(site, &sites);
        for (rank, identity) in IDENTITIES.iter().enumerate() {
            let made = match identity.form {
                Form::Cases(make) => (make(site.term).into_iter())
                    .map(|(when, value)| when.implies(site.term.equals(value)))
                    .collect(),
                Form::Bounds(make) => make(site.term),
                Form::Relates(make) => others.iter().flat_map(|x| make(site.term, *x)).collect(),
                _ => Vec::new(),
            };
            facts.extend(made.into_iter().map(|fact| (rank, fact)));
        }
    }
    facts
}

fn replace<'a>(roots: &[Bits<'a>]) -> Vec<Bits<'a>> {
    roots[0].arena.rebuild(roots, |old, args| {
        let term = old.with_args(args);
        let replacement = IDENTITIES.iter().find_map(|identity| match identity.form {
            Form::Replaces(make) => make(term),
            _ => None,
        });
        replacement.unwrap_or(term)
    })
}

impl<'a> Abstraction<'a> {
    pub fn of(goal: Bits<'a>, detail: Detail) -> Self {
        let mut roots = vec![goal];
        if !matches!(detail, Detail::Outline | Detail::Definitions | Detail::Cases) {
            // Signed sites have facts of their own, and then those of the unsigned ones that they become.
            let mut facts = facts_about(&roots, detail);
            facts.extend(facts_about(&replace(&roots), detail));
            facts.sort_by_key(|(rank, fact)| (*rank, fact.term));
            facts.dedup();
            roots.extend(facts.into_iter().map(|(_, fact)| fact));
        }
        let roots = replace(&roots);

        let (sites, mut values) = (sites(&roots, detail), FxHashMap::default());
        let mut assumes_double_rounding = false;
        for (at, site) in sites.iter().enumerate() {
            let mut value = goal.arena.var(site.term.width());
            let earlier = if detail == Detail::Facts { &[] } else { &sites[..at] };
            for other in neighbours(site, earlier) {
                for identity in IDENTITIES {
                    let is_assumed = identity.name == DOUBLE_ROUNDING;
                    if let Form::Defines(make) = identity.form
                        && (!is_assumed || detail == Detail::Assumptions)
                    {
                        for (when, then) in make(site.term, other) {
                            assumes_double_rounding |= is_assumed;
                            value = substitute(when, &mut values)
                                .select(substitute(then, &mut values), value);
                        }
                    }
                }
            }
            for identity in IDENTITIES.iter().filter(|_| detail == Detail::Cases) {
                if let Form::Cases(make) = identity.form {
                    for (when, then) in make(site.term) {
                        value = substitute(when, &mut values)
                            .select(substitute(then, &mut values), value);
                    }
                }
            }
            values.insert(site.term.term, value);
        }
        let roots: Vec<_> = roots.into_iter().map(|root| substitute(root, &mut values)).collect();
        let shrunk = (detail == Detail::Conversions).then(|| ranks::shrunk(&roots));
        let mut facts = shrunk.flatten().unwrap_or(roots);
        Abstraction { goal: facts.remove(0), facts, assumes_double_rounding }
    }
}

/// `root` with the terms of `values` replaced, which is remembered there in turn.
fn substitute<'a>(root: Bits<'a>, values: &mut FxHashMap<Term, Bits<'a>>) -> Bits<'a> {
    let mut pending = vec![root];
    while let Some(&term) = pending.last() {
        if values.contains_key(&term.term) {
            pending.pop();
            continue;
        }
        let (args, before) = (term.args(), pending.len());
        pending.extend(args.iter().filter(|arg| !values.contains_key(&arg.term)));
        if pending.len() == before {
            let args: Operands<Bits> = args.iter().map(|arg| values[&arg.term]).collect();
            values.insert(term.term, term.with_args(&args));
        }
    }
    values[&root.term]
}
