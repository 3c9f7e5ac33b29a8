//! Guesses, from a few sample inputs, which value of the new side stands for a value of the old.

use super::links::Link;
use super::samples::{Inputs, Samples};
use crate::execute::{Run, Workspace};
use crate::validator::Validator;
use plumb_ir::{Scalar, Term, Terms, Word, low_mask};
use plumb_semantics::{Lane, Setting};
use rustc_hash::{FxHashMap, FxHashSet};

/// How many inputs of the function are sampled.
const SAMPLES: usize = 24;

/// How many values of one op's operands are sampled, and how many terms are computed from them.
const LOCAL_SAMPLES: usize = 20;
const MAX_LOCAL_TERMS: usize = 4096;

/// In so many of those, the last operand is less than its width, as the amount of a shift must be.
const AMOUNT_SAMPLES: usize = 8;

/// How many guesses are offered for one value.
const MAX_GUESSES: usize = 32;

/// How many values are looked at for one that is poison in every sample, and for any other.
const MAX_BLIND: usize = 128;
const MAX_SEEN: usize = 1024;

/// A lane of the new side, with its type.
pub(super) type Candidate = (Lane, Scalar);

/// The ops of the new side around one of the old, on samples of its operands alone. Far down a chain, the
/// function's own samples have all met a division by zero or run into a fixed point, and tell nothing apart.
pub(super) struct Vicinity {
    samples: Samples<LOCAL_SAMPLES>,
    candidates: Vec<Candidate>,
}

impl Vicinity {
    /// `operands` has each lane of the old side that is taken as an input, with one that holds it or a part of it.
    pub fn new(
        terms: &Terms,
        operands: &[(Lane, Candidate)],
        candidates: Vec<Candidate>,
    ) -> Vicinity {
        let mut samples = Samples::new(MAX_LOCAL_TERMS);
        for (at, &(old, (held, elem))) in operands.iter().enumerate() {
            let (width, room) = (terms.width(old.bits), terms.width(held.bits));
            [old.poison, held.poison]
                .into_iter()
                .for_each(|it| samples.cut(terms, it, None, |_| 1));
            // What holds an input is computed from it. Any other lane is a view of what holds it.
            if terms.is_var(old.bits) {
                continue;
            }
            // A value that is not negative has every padding.
            let is_padded = width < room && elem.storage().float().is_none();
            let width = if is_padded { (width - 1).max(1) } else { room };
            let is_upper_part = at > 0 && operands[at - 1].0 == old;
            let may_be_amount = elem.is_int() && old == operands[operands.len() - 1].0;
            let width = |sample: usize| match may_be_amount && sample < AMOUNT_SAMPLES {
                true if is_upper_part => 0,
                true => terms.width(old.bits).ilog2().clamp(1, width),
                false => width,
            };
            samples.cut(terms, terms.payload_aside(held.bits), Some(elem), width);
        }
        Vicinity { samples, candidates }
    }
}

pub(super) struct Simulation<'p> {
    validator: &'p Validator,
    setting: Setting,
    reader: Reader,
    samples: Samples<SAMPLES>,
    /// The inputs, then the new side's values.
    candidates: Vec<Candidate>,
    /// The position of the first candidate with each lane, and with each lane's bits.
    lanes: FxHashMap<Lane, usize>,
    bits: FxHashMap<Term, usize>,
    /// For a sample and a type, the candidates by their value there.
    indexes: FxHashMap<(usize, Scalar), FxHashMap<Word, Vec<usize>>>,
}

/// Reads values off any samples.
struct Reader {
    inputs: Inputs,
    index_bits: u32,
}

/// The samples in which a value is not poison, each with that value.
type Keys = Vec<(usize, Word)>;

impl Reader {
    /// What `lane`, of type `held`, says of a value of type `elem` in one sample. The zeros of a float
    /// count as one value, and so do its NaNs.
    fn key<const COUNT: usize>(
        &self,
        (terms, samples): (&Terms, &mut Samples<COUNT>),
        (lane, held): Candidate,
        elem: Scalar,
        sample: usize,
    ) -> Option<Word> {
        let mut of = |term| samples.of(terms, &self.inputs, term)[sample];
        let (width, word) = (elem.bits(self.index_bits), of(lane.bits));
        match (held.storage(), elem.storage()) {
            _ if terms.width(lane.bits) < width || of(lane.poison) != 0 => None,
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

    fn keys<const COUNT: usize>(
        &self,
        (terms, samples): (&Terms, &mut Samples<COUNT>),
        (lane, elem): Candidate,
    ) -> Keys {
        let keyed = |at| Some((at, self.key((terms, samples), (lane, elem), elem, at)?));
        (0..COUNT).filter_map(keyed).collect()
    }

    /// Whether `candidate` could hold `lane`, which has these `keys`.
    fn agrees<const COUNT: usize>(
        &self,
        (terms, samples): (&Terms, &mut Samples<COUNT>),
        candidate: Candidate,
        ((lane, elem), keys): (Candidate, &Keys),
    ) -> bool {
        let is_float = |elem: Scalar| elem.storage().float().is_some();
        is_float(candidate.1) == is_float(elem)
            && terms.as_const(candidate.0.bits).is_none()
            && terms.width(candidate.0.bits) >= terms.width(lane.bits)
            && (keys.iter())
                .all(|(at, key)| self.key((terms, samples), candidate, elem, *at) == Some(*key))
    }
}

impl<'p> Simulation<'p> {
    pub fn new(validator: &'p Validator, workspace: &Workspace, after: &Run) -> Simulation<'p> {
        let mut candidates: Vec<Candidate> = Vec::new();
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
        let last_first = || candidates.iter().enumerate().rev();
        Simulation {
            validator,
            setting: workspace.setting.clone(),
            reader: Reader { inputs, index_bits: workspace.setting.index_bits },
            samples: Samples::new(usize::MAX),
            lanes: last_first().map(|(at, it)| (it.0, at)).collect(),
            bits: last_first().map(|(at, it)| (it.0.bits, at)).collect(),
            candidates,
            indexes: FxHashMap::default(),
        }
    }

    /// Whether the new side has this very lane.
    pub fn has(&self, lane: Lane) -> bool {
        self.lanes.contains_key(&lane)
    }

    /// The first value of the new side with the very bits of `lane`.
    fn with_same_bits(&self, terms: &Terms, (lane, elem): Candidate) -> Vec<Candidate> {
        let at = self.bits.get(&lane.bits).filter(|_| terms.as_const(lane.bits).is_none());
        Vec::from_iter(at.map(|at| (self.candidates[*at].0, elem)))
    }

    fn links(&self, found: Vec<Candidate>, elem: Scalar) -> Vec<Link> {
        let link = |held| Link::new(self.validator, &self.setting, held, elem);
        found.into_iter().filter_map(link).collect()
    }

    /// The values of `vicinity` that agree with `old` wherever it is not poison.
    pub fn near(
        &mut self,
        terms: &mut Terms,
        old: Candidate,
        vicinity: &mut Vicinity,
    ) -> Vec<Link> {
        let (reader, Vicinity { samples, candidates }) = (&self.reader, vicinity);
        let local = reader.keys((terms, samples), old);
        let global = reader.keys((terms, &mut self.samples), old);
        let mut found = self.with_same_bits(terms, old);
        for &candidate in candidates.iter().filter(|_| !local.is_empty()) {
            if found.len() < MAX_GUESSES
                && !found.contains(&candidate)
                && reader.agrees((terms, samples), candidate, (old, &local))
                && reader.agrees((terms, &mut self.samples), candidate, (old, &global))
            {
                found.push(candidate);
            }
        }
        if local.len() == LOCAL_SAMPLES
            && local.iter().all(|(_, key)| Some(*key) == global.first().map(|it| it.1))
        {
            found.extend(self.constant(terms, old, &global));
        }
        self.links(found, old.1)
    }

    /// The values that agree with `old` wherever it is not poison. Those that come just after
    /// `operands`, which are lanes of the new side, are the likeliest.
    pub fn like(&mut self, terms: &mut Terms, old: Candidate, operands: &[Lane]) -> Vec<Link> {
        let (elem, keys) = (old.1, self.reader.keys((terms, &mut self.samples), old));
        let mut found = self.with_same_bits(terms, old);

        let computed = operands.iter().filter(|it| terms.as_const(it.bits).is_none());
        let start = computed.filter_map(|it| self.lanes.get(it).copied()).max().unwrap_or(0);
        let places: Vec<usize> = match keys.first() {
            Some(&(sample, key)) => {
                let all = self.index(terms, sample, elem).get(&key).map_or(&[][..], |it| it);
                let (earlier, later) = all.split_at(all.partition_point(|at| *at < start));
                let earlier = earlier.iter().rev().take(MAX_SEEN);
                later.iter().take(MAX_SEEN).chain(earlier).copied().collect()
            }
            None => (start..self.candidates.len()).take(MAX_BLIND).collect(),
        };
        for candidate in places.into_iter().map(|at| self.candidates[at]) {
            if found.len() < MAX_GUESSES
                && !found.contains(&candidate)
                && self.reader.agrees((terms, &mut self.samples), candidate, (old, &keys))
            {
                found.push(candidate);
            }
        }
        if let Some(constant) = self.constant(terms, old, &keys) {
            found.insert(found.len().min(2), constant);
        }
        self.links(found, elem)
    }

    /// The one value that `lane` has in all its `keys`, if it is not a constant already.
    fn constant(
        &mut self,
        terms: &mut Terms,
        (lane, elem): Candidate,
        keys: &Keys,
    ) -> Option<Candidate> {
        let is_fixed = keys.len() == SAMPLES && keys.iter().all(|(_, key)| *key == keys[0].1);
        if !is_fixed || terms.as_const(lane.bits).is_some() || !self.samples.is_exact(lane.bits) {
            return None;
        }
        let word = self.samples.of(terms, &self.reader.inputs, lane.bits)[0];
        let bits = terms.constant(terms.width(lane.bits), word);
        Some((Lane::defined(terms, bits), elem))
    }

    fn index(
        &mut self,
        terms: &Terms,
        sample: usize,
        elem: Scalar,
    ) -> &FxHashMap<Word, Vec<usize>> {
        self.indexes.entry((sample, elem)).or_insert_with(|| {
            let mut index = FxHashMap::<Word, Vec<usize>>::default();
            for (at, candidate) in self.candidates.iter().enumerate() {
                let key = self.reader.key((terms, &mut self.samples), *candidate, elem, sample);
                key.into_iter().for_each(|key| index.entry(key).or_default().push(at));
            }
            index
        })
    }
}
