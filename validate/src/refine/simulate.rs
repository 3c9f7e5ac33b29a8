//! Guesses, from a few sample inputs, which value of the new side stands for a value of the old.

use super::links::Link;
use crate::execute::{Run, Workspace};
use crate::validator::Validator;
use fastrand::Rng;
use plumb_ir::{FloatKind, FloatPrim, Prim, Rounding, Scalar, Term, Terms, Word, low_mask};
use plumb_semantics::{Lane, Setting};
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use std::hash::{Hash, Hasher};

const SAMPLES: usize = 24;

/// How many guesses are offered for one value.
const MAX_GUESSES: usize = 32;

/// How many values are looked at for one that is poison in every sample.
const MAX_BLIND: usize = 128;

pub(super) struct Simulation<'p> {
    validator: &'p Validator,
    setting: Setting,
    rng: Rng,
    samples: FxHashMap<Term, Box<[Word; SAMPLES]>>,
    /// The type of each input's bits; `None` for the variable that makes an input poison.
    inputs: FxHashMap<Term, Option<Scalar>>,
    /// The inputs, then the new side's values.
    candidates: Vec<(Lane, Scalar)>,
    /// The position of the first candidate with each lane.
    lanes: FxHashMap<Lane, usize>,
    /// For a sample and a type, the candidates by their value there.
    indexes: FxHashMap<(usize, Scalar), FxHashMap<Word, Vec<usize>>>,
}

/// A library function as the prover sees it: one that has no identity, and cannot see a NaN's payload.
fn arbitrary(prim: Prim, kind: FloatKind, args: impl Iterator<Item = Word>) -> Word {
    let mut hasher = FxHasher::default();
    prim.hash(&mut hasher);
    args.filter(|arg| !kind.to_f64(*arg).is_nan()).for_each(|arg| arg.hash(&mut hasher));
    kind.round_f64(Rng::with_seed(hasher.finish()).f64() * 3.0, Rounding::NearestEven)
}

impl<'p> Simulation<'p> {
    pub fn new(validator: &'p Validator, workspace: &Workspace, after: &Run) -> Simulation<'p> {
        let mut candidates: Vec<(Lane, Scalar)> = Vec::new();
        for (_, input) in &workspace.inputs {
            let elems = workspace.layout.leaves(input.ty).unwrap_or_default();
            candidates.extend(input.lanes.iter().copied().zip(elems));
        }
        let mut inputs = FxHashMap::default();
        for (lane, elem) in &candidates {
            let poison = workspace.terms.reachable(&[lane.poison]).into_iter();
            inputs.extend(poison.map(|term| (term, None)).chain([(lane.bits, Some(*elem))]));
        }
        // The elements of arrays and of memory are inputs too.
        inputs.extend(workspace.unknowns.poisons.iter().map(|poison| (*poison, None)));
        for application in &after.applications {
            let args =
                application.args.iter().copied().zip(application.template.params.iter().copied());
            for (lane, elem) in args.filter(|(lane, _)| workspace.terms.is_var(lane.bits)) {
                inputs.entry(lane.bits).or_insert(Some(elem));
                candidates.push((lane, elem));
            }
            let elems = application.template.elems.iter().copied();
            candidates.extend(application.applied.lanes.iter().copied().zip(elems));
        }
        let mut seen = FxHashSet::default();
        candidates.retain(|candidate| seen.insert(*candidate));
        let lanes = candidates.iter().enumerate().rev().map(|(at, it)| (it.0, at)).collect();
        let (samples, indexes) = Default::default();
        let (setting, rng) = (workspace.setting.clone(), Rng::with_seed(0));
        Simulation { validator, setting, rng, samples, inputs, candidates, lanes, indexes }
    }

    /// Whether the new side has this very lane.
    pub fn has(&self, lane: Lane) -> bool {
        self.lanes.contains_key(&lane)
    }

    /// Small numbers make shifts and conversions defined, and large ones tell values apart.
    fn draw(&mut self, variable: Term, width: u32, sample: usize) -> Word {
        let rng = &mut self.rng;
        let word = match (self.inputs.get(&variable), sample % 4) {
            (Some(None), _) => Word::ZERO,
            (Some(Some(Scalar::Float(kind))), 1..) if kind.is_modelled() => {
                kind.round_f64(rng.f64() * 24.0 - 8.0, Rounding::NearestEven)
            }
            // An invariant is most often a bound.
            (Some(Some(elem)), 2..) if elem.storage() != *elem => {
                (Word::from_words(rng.u128(..), rng.u128(..)) & low_mask(width)) >> rng.u32(..width)
            }
            (_, 1) => rng.u8(..8).into(),
            (_, 2) => Word::from(rng.u8(..24)).wrapping_sub(Word::from(12u8)),
            _ => Word::from_words(rng.u128(..), rng.u128(..)),
        };
        word & low_mask(width)
    }

    /// The value of `term` in one sample, once its operands have theirs.
    fn value(&mut self, terms: &Terms, term: Term, sample: usize) -> Word {
        let known = |arg: Term| self.samples[&arg][sample];
        match terms.prim(term) {
            _ if terms.is_var(term) => self.draw(term, terms.width(term), sample),
            Some(prim @ Prim::Float(FloatPrim::Libm(_), kind)) => {
                arbitrary(prim, kind, terms.args(term).iter().copied().map(known))
            }
            _ => terms.compute(term, known),
        }
    }

    fn of(&mut self, terms: &Terms, root: Term) -> &[Word; SAMPLES] {
        if !self.samples.contains_key(&root) {
            let mut unknown = terms.walk(&[root], |term| self.samples.contains_key(&term));
            unknown.retain(|term| !self.samples.contains_key(term));
            for term in unknown {
                let words = std::array::from_fn(|sample| self.value(terms, term, sample));
                self.samples.insert(term, Box::new(words));
            }
        }
        &self.samples[&root]
    }

    /// What `lane`, of type `held`, says of a value of type `elem` in one sample. The zeros of a float
    /// count as one value, and so do its NaNs.
    fn key(
        &mut self,
        terms: &Terms,
        (lane, held): (Lane, Scalar),
        elem: Scalar,
        sample: usize,
    ) -> Option<Word> {
        let (width, word) = (elem.bits(self.setting.index_bits), self.of(terms, lane.bits)[sample]);
        match (held.storage(), elem.storage()) {
            _ if terms.width(lane.bits) < width || self.of(terms, lane.poison)[sample] != 0 => None,
            (Scalar::Float(kind), Scalar::Float(_)) if kind.is_modelled() => {
                let value = kind.to_f64(word) + 0.0;
                Some(if value.is_nan() { Word::MAX } else { value.to_bits().into() })
            }
            _ if held == elem || held.storage().is_int() && elem.storage().is_int() => {
                Some(word & low_mask(width))
            }
            _ => None,
        }
    }

    /// The values that agree with `lane` wherever it is not poison. Those that come just after
    /// `operands`, which are lanes of the new side, are the likeliest.
    pub fn like(
        &mut self,
        terms: &mut Terms,
        lane: Lane,
        elem: Scalar,
        operands: &[Lane],
    ) -> Vec<Link> {
        let keyed = |sample| Some((sample, self.key(terms, (lane, elem), elem, sample)?));
        let keys: Vec<(usize, Word)> = (0..SAMPLES).filter_map(keyed).collect();
        let same_bits = self.candidates.iter().find(|(it, _)| it.bits == lane.bits);
        let same_bits = same_bits.filter(|_| terms.as_const(lane.bits).is_none());
        let mut found = Vec::from_iter(same_bits.map(|(it, _)| (*it, elem)));

        let computed = operands.iter().filter(|it| terms.as_const(it.bits).is_none());
        let start = computed.filter_map(|it| self.lanes.get(it).copied()).max().unwrap_or(0);
        let mut places = match keys.first() {
            Some(&(sample, key)) => {
                self.index(terms, sample, elem).get(&key).cloned().unwrap_or_default()
            }
            None => (start..self.candidates.len()).take(MAX_BLIND).collect(),
        };
        let earlier = places.partition_point(|at| *at < start);
        places[..earlier].reverse();
        places.rotate_left(earlier);
        for at in places {
            let candidate = self.candidates[at];
            let is_float = |elem: Scalar| elem.storage().float().is_some();
            let fits = is_float(candidate.1) == is_float(elem)
                && terms.as_const(candidate.0.bits).is_none()
                && terms.width(candidate.0.bits) >= terms.width(lane.bits);
            let agrees = |(sample, key): &(usize, Word)| {
                self.key(terms, candidate, elem, *sample) == Some(*key)
            };
            if fits
                && found.len() < MAX_GUESSES
                && !found.contains(&candidate)
                && keys.iter().all(agrees)
            {
                found.push(candidate);
            }
        }
        if keys.len() == SAMPLES
            && terms.as_const(lane.bits).is_none()
            && keys.iter().all(|(_, key)| *key == keys[0].1)
            && terms.are_exact(&terms.reachable(&[lane.bits]))
        {
            let word = self.of(terms, lane.bits)[0];
            let bits = terms.constant(terms.width(lane.bits), word);
            found.insert(found.len().min(2), (Lane::defined(terms, bits), elem));
        }
        let link = |held| Link::new(self.validator, &self.setting, held, elem);
        found.into_iter().filter_map(link).collect()
    }

    fn index(
        &mut self,
        terms: &Terms,
        sample: usize,
        elem: Scalar,
    ) -> &FxHashMap<Word, Vec<usize>> {
        if !self.indexes.contains_key(&(sample, elem)) {
            let mut index = FxHashMap::<Word, Vec<usize>>::default();
            for at in 0..self.candidates.len() {
                if let Some(key) = self.key(terms, self.candidates[at], elem, sample) {
                    index.entry(key).or_default().push(at);
                }
            }
            self.indexes.insert((sample, elem), index);
        }
        &self.indexes[&(sample, elem)]
    }
}
