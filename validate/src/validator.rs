//! What every check shares: the definitions, the prover, and the ops and replacements met so far.

use crate::execute::Split;
use crate::licences::{UNDECORATED, decorated};
use crate::modes::without_flags;
use crate::replacement::{Decision, Replacement};
use crate::template::Template;
use plumb_ir::{
    Meaning, Modes, OpDef, OpKey, Registry, Scalar, Term, Terms, Text, WORD_BITS, Word,
};
use plumb_semantics::{Machine, Setting};
use plumb_verify::{Answer, Effort, Prover};
use rustc_hash::FxHashMap;
use std::hash::Hash;
use std::sync::{Arc, PoisonError, RwLock};

/// Proves that MLIR refines other MLIR, from any number of threads.
pub struct Validator {
    pub registry: Registry,
    pub(crate) prover: Prover,
    pub(crate) effort: Effort,
    templates: Memo<Key, Elaborated>,
    pub(crate) replacements: Memo<Replacement, Decision>,
    pub(crate) plausible: Memo<Replacement, bool>,
    progress: Box<dyn Fn(Text) + Send + Sync>,
}

/// The results of a function so far.
pub(crate) struct Memo<K, V>(RwLock<FxHashMap<K, V>>);

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    fn new() -> Self {
        Memo(RwLock::default())
    }

    /// If two threads make a value for one key, both get the first.
    pub fn get(&self, key: K, make: impl FnOnce(&K) -> V) -> V {
        if let Some(known) = self.0.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return known.clone();
        }
        let made = make(&key);
        self.0.write().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert(made).clone()
    }
}

type Elaborated = Result<Arc<Template>, String>;

/// What a template is of.
#[derive(PartialEq, Eq, Hash)]
enum Subject {
    Op(OpKey, Modes),
    Cast,
    AnyBits,
    Part(u32),
    Join,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    subject: Subject,
    elems: Vec<Scalar>,
    index_bits: u32,
    /// Whether the target has each feature that the op's meaning or its licences read.
    features: Vec<bool>,
}

/// The target features that the meaning of an op depends on.
pub(crate) fn features_of(def: &OpDef) -> &[String] {
    match &def.meaning {
        Meaning::Lanewise(body) => &body.features,
        Meaning::Reduce(step) => features_of(step),
        _ => &[],
    }
}

impl Validator {
    pub fn new(registry: Registry, prover: Prover, effort: Effort) -> Validator {
        let (templates, replacements, plausible) = (Memo::new(), Memo::new(), Memo::new());
        Validator {
            registry,
            prover,
            effort,
            templates,
            replacements,
            plausible,
            progress: Box::new(drop),
        }
    }

    /// Has it tell `progress` the place of each op of an original that it starts to prove.
    pub fn with_progress(self, progress: impl Fn(Text) + Send + Sync + 'static) -> Validator {
        Validator { progress: Box::new(progress), ..self }
    }

    pub(crate) fn note_progress(&self, origin: Text) {
        (self.progress)(origin);
    }

    pub fn prover(&self) -> &Prover {
        &self.prover
    }

    /// Values of the variables that make `goal` true, `None` if there are none, or why that is not known.
    ///
    /// Every proof ends here. Comparing two identical terms builds the constant false, which needs no query.
    pub(crate) fn solve(
        &self,
        terms: &Terms,
        goal: Term,
        effort: Effort,
        label: &str,
    ) -> Result<Option<Vec<Word>>, String> {
        if terms.as_bool(goal) == Some(false) {
            return Ok(None);
        }
        match self.prover.decide(terms, goal, effort, &label) {
            Answer::Impossible(_) => Ok(None),
            Answer::Possible(model) => Ok(Some(model.0)),
            Answer::Undecided(reason) => Err(reason.to_string()),
        }
    }

    /// One lane of a lanewise op, or why it has no meaning at these types.
    pub(crate) fn op(
        &self,
        setting: &Setting,
        def: &OpDef,
        elems: &[Scalar],
        modes: Modes,
    ) -> Elaborated {
        let has = |feature: &String| setting.features.0.contains(feature);
        let is_decorated = !setting.features.0.contains(UNDECORATED);
        let key = Key {
            subject: Subject::Op(def.key(), modes),
            elems: elems.to_vec(),
            index_bits: setting.index_bits,
            features: features_of(def).iter().map(has).chain([is_decorated]).collect(),
        };
        self.remember(key, || {
            let machine = Machine::plain(&self.registry, setting);
            let own = is_decorated.then(|| decorated(&self.registry, def));
            let mut template = Template::of_op(machine, own.as_ref().unwrap_or(def), elems, modes)?;
            let unflagged = Some(without_flags(def, modes)).filter(|it| *it != modes);
            template.unflagged = unflagged.and_then(|it| self.op(setting, def, elems, it).ok());
            let (terms, goal) = template.contradiction();
            match self.solve(terms, goal, Effort::Full, &def.name) {
                Ok(None) => Ok(template),
                _ => Err("neither 0 nor 1 is sure to satisfy its `ensures`".into()),
            }
        })
    }

    /// One lane of a boundary cast.
    pub(crate) fn cast(&self, setting: &Setting, from: Scalar, to: Scalar) -> Elaborated {
        self.plain(setting, Subject::Cast, vec![from, to], |machine| {
            let is_value = ![from, to].iter().any(|elem| matches!(elem, Scalar::Number(_)));
            (is_value.then(|| Template::of_cast(machine, from, to)).flatten())
                .ok_or_else(|| format!("a cast from {from} to {to} is opaque"))
        })
    }

    /// One lane that may have any bits.
    pub(crate) fn any(&self, setting: &Setting, elem: Scalar) -> Elaborated {
        self.plain(setting, Subject::AnyBits, vec![elem], |machine| {
            Ok(Template::of_any(elem, machine.bits(elem)))
        })
    }

    /// One part of one lane.
    pub(crate) fn part(&self, setting: &Setting, split: Split, index: u32) -> Elaborated {
        self.plain(setting, Subject::Part(index), vec![split.whole, split.part], |machine| {
            Ok(Template::of_part(machine, split, index))
        })
    }

    /// One lane, from its parts.
    pub(crate) fn join(&self, setting: &Setting, split: Split) -> Elaborated {
        self.plain(setting, Subject::Join, vec![split.whole, split.part], |machine| {
            Template::of_join(machine, split)
        })
    }

    /// A template that depends on no feature.
    fn plain(
        &self,
        setting: &Setting,
        subject: Subject,
        elems: Vec<Scalar>,
        make: impl FnOnce(Machine) -> Result<Template, String>,
    ) -> Elaborated {
        let key = Key { subject, elems, index_bits: setting.index_bits, features: Vec::new() };
        self.remember(key, || make(Machine::plain(&self.registry, setting)))
    }

    fn remember(&self, key: Key, make: impl FnOnce() -> Result<Template, String>) -> Elaborated {
        self.templates.get(key, |key| {
            key.elems.iter().try_for_each(|elem| width_of(*elem, key.index_bits).map(drop))?;
            make().map(Arc::new)
        })
    }
}

/// The width of a lane that terms can hold. A static number is all in its type, so its lane is a dummy.
pub(crate) fn width_of(elem: Scalar, index_bits: u32) -> Result<u32, String> {
    Some(if matches!(elem, Scalar::Number(_)) { 1 } else { elem.bits(index_bits) })
        .filter(|bits| (1..=WORD_BITS).contains(bits))
        .ok_or_else(|| format!("{elem} is outside the limit of 1 to {WORD_BITS} bits"))
}
