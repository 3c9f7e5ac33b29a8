//! The values of terms on a few inputs. They guide guesses, and prove nothing.

use fastrand::Rng;
use plumb_ir::{FloatKind, FloatPrim, Prim, Rounding, Scalar, Term, Terms, Word, low_mask};
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use std::cell::Cell;
use std::hash::{Hash, Hasher};

/// The type of each input's bits; `None` for the variable that makes an input poison.
pub(super) type Inputs = FxHashMap<Term, Option<Scalar>>;

pub(super) struct Samples<const COUNT: usize> {
    rng: Rng,
    words: FxHashMap<Term, Box<[Word; COUNT]>>,
    /// The terms that are computed from a library function.
    inexact: FxHashSet<Term>,
    /// How many more terms may be computed. Any other is drawn, as if it were a variable.
    fuel: usize,
}

/// A library function as the prover sees it: one that has no identity, and cannot see a NaN's payload.
fn arbitrary(prim: Prim, kind: FloatKind, args: impl Iterator<Item = Word>) -> Word {
    let mut hasher = FxHasher::default();
    prim.hash(&mut hasher);
    args.filter(|arg| !kind.to_f64(*arg).is_nan()).for_each(|arg| arg.hash(&mut hasher));
    kind.round_f64(Rng::with_seed(hasher.finish()).f64() * 3.0, Rounding::NearestEven)
}

impl<const COUNT: usize> Samples<COUNT> {
    pub fn new(fuel: usize) -> Self {
        Samples {
            rng: Rng::with_seed(0),
            words: FxHashMap::default(),
            inexact: FxHashSet::default(),
            fuel,
        }
    }

    /// Makes an input of `term`, whatever it is computed from. `bits` says how many may be set in each sample.
    pub fn cut(
        &mut self,
        terms: &Terms,
        term: Term,
        elem: Option<Scalar>,
        bits: impl Fn(usize) -> u32,
    ) {
        if terms.as_const(term).is_none() && !self.words.contains_key(&term) {
            let words = std::array::from_fn(|sample| {
                self.draw(Some(elem), terms.width(term), sample) & low_mask(bits(sample))
            });
            self.words.insert(term, Box::new(words));
        }
    }

    /// Small numbers make shifts and conversions defined, and large ones tell values apart.
    fn draw(&mut self, input: Option<Option<Scalar>>, width: u32, sample: usize) -> Word {
        let rng = &mut self.rng;
        let word = match (input, sample % 4) {
            (Some(None), _) => Word::ZERO,
            (Some(Some(Scalar::Float(kind))), 1..) if kind.is_modelled() => {
                kind.round_f64(rng.f64() * 24.0 - 8.0, Rounding::NearestEven)
            }
            // An invariant is most often a bound.
            (Some(Some(elem)), 2..) if elem.storage() != elem => {
                (Word::from_words(rng.u128(..), rng.u128(..)) & low_mask(width)) >> rng.u32(..width)
            }
            (_, 1) => rng.u8(..8).into(),
            (_, 2) => Word::from(rng.u8(..24)).wrapping_sub(Word::from(12u8)),
            _ => Word::from_words(rng.u128(..), rng.u128(..)),
        };
        word & low_mask(width)
    }

    pub fn of(&mut self, terms: &Terms, inputs: &Inputs, root: Term) -> &[Word; COUNT] {
        if !self.words.contains_key(&root) {
            let fuel = Cell::new(self.fuel);
            let is_spent = || fuel.replace(fuel.get().saturating_sub(1)) == 0;
            let mut unknown = terms.walk(&[root], |it| self.words.contains_key(&it) || is_spent());
            unknown.retain(|term| !self.words.contains_key(term));
            self.fuel = fuel.get();
            for term in unknown {
                let is_inexact = |arg: &Term| self.inexact.contains(arg);
                if !terms.are_exact(&[term]) || terms.args(term).iter().any(is_inexact) {
                    self.inexact.insert(term);
                }
                let words = self.computed(terms, term).unwrap_or_else(|| {
                    let (input, width) = (inputs.get(&term).copied(), terms.width(term));
                    std::array::from_fn(|sample| self.draw(input, width, sample))
                });
                self.words.insert(term, Box::new(words));
            }
        }
        &self.words[&root]
    }

    /// Whether a term that has been sampled has just the values that the prover gives it.
    pub fn is_exact(&self, term: Term) -> bool {
        !self.inexact.contains(&term)
    }

    /// The values of `term`, if its operands have theirs and it is no variable.
    fn computed(&self, terms: &Terms, term: Term) -> Option<[Word; COUNT]> {
        let args = terms.args(term).iter().map(|arg| Some((*arg, &**self.words.get(arg)?)));
        let args: Vec<_> = args.collect::<Option<_>>().filter(|_| !terms.is_var(term))?;
        Some(std::array::from_fn(|sample| match terms.prim(term) {
            Some(prim @ Prim::Float(FloatPrim::Libm(_), kind)) => {
                arbitrary(prim, kind, args.iter().map(|(_, words)| words[sample]))
            }
            _ => terms.compute(term, |arg| {
                args.iter().find(|(it, _)| *it == arg).map_or(Word::ZERO, |it| it.1[sample])
            }),
        }))
    }
}
