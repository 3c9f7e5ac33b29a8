//! Functions of which nothing is known, such as the contents of memory, as plain variables.
//!
//! Each application is a new variable, unless its arguments equal those of an earlier one. So the prover, the
//! sampler and a counterexample need no theory of arrays.

use plumb_ir::{Prim, Term, Terms, Word, low_mask};
use plumb_semantics::Lane;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::rc::Rc;

/// A sum of more terms than this is not taken apart.
const MAX_SUMMANDS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Function(u32);

/// How many loops and unknown regions had been entered when a value arose. What is chosen before a loop is the
/// same in every iteration, so it must not depend on a later epoch.
pub(crate) type Epoch = u32;

/// That of the index at which arrays and memory are compared, on which no choice of a whole value may depend.
pub(crate) const LAST_EPOCH: Epoch = Epoch::MAX;

/// Multiples of terms, and a constant.
#[derive(Clone, Default)]
struct Sum(BTreeMap<Term, Word>, Word);

#[derive(Default)]
struct Table {
    values: FxHashMap<Vec<Term>, Lane>,
    /// The arguments so far. Those in one group differ by constants alone, and so are never equal.
    groups: BTreeMap<Vec<Term>, Vec<Vec<Term>>>,
}

#[derive(Default)]
pub(crate) struct Unknowns {
    names: FxHashMap<String, Function>,
    tables: Vec<Table>,
    sums: FxHashMap<Term, Rc<Sum>>,
    epochs: FxHashMap<Term, Epoch>,
    /// The variables that say whether a value is poison.
    pub poisons: Vec<Term>,
}

impl Unknowns {
    /// The function of this name. Both sides get the same one.
    pub fn function(&mut self, name: String) -> Function {
        *self.names.entry(name).or_insert_with(|| {
            self.tables.push(Table::default());
            Function(self.tables.len() as u32 - 1)
        })
    }

    /// The value of `function` at `args`, which may be poison. Each function has one width and arity.
    pub fn apply(
        &mut self,
        terms: &mut Terms,
        function: Function,
        args: &[Term],
        (width, epoch): (u32, Epoch),
    ) -> Lane {
        let (group, args): (Vec<_>, Vec<_>) = args.iter().map(|it| self.split(terms, *it)).unzip();
        if let Some(known) = self.tables[function.0 as usize].values.get(&args) {
            return *known;
        }
        let epoch = args.iter().map(|arg| self.epoch_of(terms, *arg)).fold(epoch, Epoch::max);
        let (table, own) = (&mut self.tables[function.0 as usize], Lane::free(terms, width));
        self.poisons.push(own.poison);
        let mut lane = own;
        for earlier in table.groups.iter().filter(|(it, _)| **it != group).flat_map(|(_, it)| it) {
            let equal: Vec<_> = earlier.iter().zip(&args).map(|(a, b)| terms.eq(*a, *b)).collect();
            let is_equal = terms.all_of(equal);
            lane = choose(terms, is_equal, table.values[earlier], lane);
        }
        table.groups.entry(group).or_default().push(args.clone());
        table.values.insert(args, lane);
        for term in [own.bits, own.poison, lane.bits, lane.poison] {
            self.set_epoch(term, epoch);
        }
        lane
    }

    /// The arguments at which `function` has been applied, each with its value.
    pub fn applications(&self, function: Function) -> impl Iterator<Item = (&[Term], Lane)> {
        let table = &self.tables[function.0 as usize];
        table.groups.values().flatten().map(|args| (&args[..], table.values[args]))
    }

    /// Gives a new variable its epoch.
    pub fn set_epoch(&mut self, term: Term, epoch: Epoch) {
        if epoch > 0 || !self.epochs.is_empty() {
            self.epochs.entry(term).or_insert(epoch);
        }
    }

    /// The latest epoch that the value of `root` may depend on.
    pub fn epoch_of(&mut self, terms: &Terms, root: Term) -> Epoch {
        if self.epochs.is_empty() {
            return 0;
        }
        for term in terms.walk(&[root], |term| self.epochs.contains_key(&term)) {
            if !self.epochs.contains_key(&term) {
                let latest = terms.args(term).iter().map(|arg| self.epochs[arg]).max();
                self.epochs.insert(term, latest.unwrap_or(0));
            }
        }
        self.epochs[&root]
    }

    /// That two indices are equal. It is a constant if they differ by one.
    pub fn same(&mut self, terms: &mut Terms, one: Term, other: Term) -> Term {
        let [one, other] = [one, other].map(|it| self.split(terms, it));
        if one.0 == other.0 { terms.bool(one.1 == other.1) } else { terms.eq(one.1, other.1) }
    }

    /// `term` in a form that does not depend on how a sum was grouped.
    pub fn normal(&mut self, terms: &mut Terms, term: Term) -> Term {
        self.split(terms, term).1
    }

    /// That form without its constant, and with it.
    fn split(&mut self, terms: &mut Terms, term: Term) -> (Term, Term) {
        let (sum, width) = (self.sum(terms, term), terms.width(term));
        let mut varying = terms.constant(width, 0u8);
        for (part, factor) in &sum.0 {
            let factor_term = terms.constant(width, *factor);
            let product =
                if *factor == 1 { *part } else { terms.apply(Prim::Mul, &[*part, factor_term]) };
            varying = terms.apply(Prim::Add, &[varying, product]);
        }
        let constant = terms.constant(width, sum.1);
        (varying, terms.apply(Prim::Add, &[varying, constant]))
    }

    fn sum(&mut self, terms: &Terms, root: Term) -> Rc<Sum> {
        // Each operand that counts, with its factor.
        let summands = |term: Term| {
            let (args, one) = (terms.args(term), Word::ONE);
            let constant = || terms.as_const(args[1]);
            Some(match terms.prim(term)? {
                Prim::Add => vec![(args[0], one), (args[1], one)],
                Prim::Sub => vec![(args[0], one), (args[1], Word::MAX)],
                Prim::Mul => vec![(args[0], constant()?)],
                Prim::Shl => {
                    vec![(args[0], Prim::Shl.eval(terms.width(term), &[one, constant()?]))]
                }
                _ => return None,
            })
        };
        let is_leaf = |term| self.sums.contains_key(&term) || summands(term).is_none();
        for term in terms.walk(&[root], is_leaf) {
            if self.sums.contains_key(&term) {
                continue;
            }
            let mask = low_mask(terms.width(term));
            let added = summands(term).map(|summands| {
                let mut total = Sum::default();
                for (sum, factor) in summands.iter().map(|(arg, it)| (&self.sums[arg], *it)) {
                    let add = |to: &mut Word, word: Word| {
                        *to = to.wrapping_add(word.wrapping_mul(factor)) & mask;
                    };
                    add(&mut total.1, sum.1);
                    sum.0.iter().for_each(|(part, it)| add(total.0.entry(*part).or_default(), *it));
                }
                total.0.retain(|_, factor| *factor != 0);
                total
            });
            let sum = match terms.as_const(term) {
                Some(word) => Sum(BTreeMap::new(), word),
                None => (added.filter(|it| it.0.len() <= MAX_SUMMANDS))
                    .unwrap_or_else(|| Sum([(term, Word::ONE)].into(), Word::ZERO)),
            };
            self.sums.insert(term, Rc::new(sum));
        }
        self.sums[&root].clone()
    }
}

/// `taken` where `condition` holds, and `other` elsewhere.
pub(crate) fn choose(terms: &mut Terms, condition: Term, taken: Lane, other: Lane) -> Lane {
    Lane {
        bits: terms.ite(condition, taken.bits, other.bits),
        poison: terms.ite(condition, taken.poison, other.poison),
    }
}
