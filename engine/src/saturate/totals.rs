//! Which ops may stand in a graph that is saturated, and in which modes.

use crate::platform::Platform;
use crate::run::PassRun;
use plumb_ir::{FloatPrim, Modes, OpDef, OpKey, Relation, Scalar, Type, Word};
use plumb_semantics::{APPROXIMATE_FUNCTIONS, LICENCES, Machine, Polynomial, Total};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;

/// The flags that every op of a graph has, if they license its rules. Such a graph is of real numbers, and shares
/// nothing with any other.
pub(super) type Licence = Option<Rc<Flags>>;

#[derive(PartialEq, Eq)]
pub(super) struct Flags {
    names: Vec<String>,
    /// [`Polynomial::freedoms`].
    freedoms: [bool; 3],
}

impl Flags {
    fn has(&self, name: &str) -> bool {
        self.names.iter().any(|it| it == name)
    }

    /// `reassoc` may split an fma, but a union would also let it stand for its parts, which takes `contract`.
    fn cover(&self, op: Polynomial) -> bool {
        op.freedoms == self.freedoms && (op.prim != FloatPrim::Fma || self.has("contract"))
    }
}

/// The type of each param, with its value if it has one for all lanes.
pub(super) type Params = SmallVec<[(Type, Option<Word>); 3]>;

const MAX_OPERANDS: usize = 4;

pub(crate) struct Totals<'e> {
    run: PassRun<'e>,
    platform: Rc<Platform>,
    known: FxHashMap<(OpKey, Modes, Type, Params), Option<Total>>,
    has_licensed_rules: Option<bool>,
}

impl<'e> Totals<'e> {
    pub fn new(run: PassRun<'e>, platform: Rc<Platform>) -> Totals<'e> {
        Totals { run, platform, known: FxHashMap::default(), has_licensed_rules: None }
    }

    pub(super) fn total(
        &mut self,
        def: &OpDef,
        modes: Modes,
        result: Type,
        params: &Params,
    ) -> Option<Total> {
        let unknown = params.iter().map(|(ty, _)| (*ty, None)).collect();
        let with_constants = params.iter().any(|(_, word)| word.is_some());
        let general = self.at(def, modes, result, unknown);
        general.or_else(|| self.at(def, modes, result, with_constants.then(|| params.clone())?))
    }

    fn at(&mut self, def: &OpDef, modes: Modes, result: Type, params: Params) -> Option<Total> {
        let (registry, platform) = (self.run.registry(), &self.platform);
        *self.known.entry((def.key(), modes, result, params)).or_insert_with_key(|(.., params)| {
            let (mut types, constants): (Vec<_>, Vec<_>) = params.iter().copied().unzip();
            // With these, every lane of the result is computed from the same lane of each operand.
            let is_aligned = def
                .params
                .iter()
                .zip(&types)
                .all(|(it, ty)| it.is_attr || ty.shape() == result.shape());
            types.push(result);
            let uses_index = def.names_index() || types.iter().any(|ty| ty.elem() == Scalar::Index);
            let fits = is_aligned && result.shape().has_constants() && params.len() <= MAX_OPERANDS;
            (fits && !(uses_index && platform.unproved_index.is_some())).then_some(())?;
            let [narrow, wide] =
                platform.index_bits.map_or([32, 64], |bits| [bits; 2]).map(|bits| {
                    let asked = platform.seen_by(registry.library_of(def.key()), bits);
                    plumb_semantics::total(
                        Machine::plain(registry, &asked),
                        def,
                        &types,
                        modes,
                        &constants,
                    )
                });
            narrow.filter(|_| narrow == wide)
        })
    }

    /// That of an op of the input.
    pub(super) fn licence(&mut self, def: &OpDef, modes: Modes, total: Total) -> Licence {
        let PassRun { engine, pass, .. } = self.run;
        let has_rules = *self.has_licensed_rules.get_or_insert_with(|| {
            pass.parts.iter().any(|&(set, position)| {
                let (set, is_licensed) =
                    (&engine.sets[set], |it: plumb_ir::Claim| is_licensed(it.relation));
                set.library.passes[position]
                    .rules
                    .iter()
                    .any(|rule| set.claims[*rule].is_some_and(is_licensed))
            })
        });
        let set = def.fields.iter().filter(|field| field.is_flag() && field.get(modes) == 1);
        let mut names = Vec::from_iter(set.map(|field| field.name.clone()));
        names.sort();
        let polynomial = total.polynomial.filter(|_| has_rules && total.modes == 0)?;
        let flags = Flags { names, freedoms: polynomial.freedoms };
        let is_licensed = LICENCES.iter().any(|it| *it != APPROXIMATE_FUNCTIONS && flags.has(it));
        (is_licensed && flags.cover(polynomial)).then(|| flags.into())
    }

    /// The modes that an op with `modes` has in a graph of this licence, if it may stand there.
    pub(super) fn modes_under(
        &mut self,
        licence: &Licence,
        def: &OpDef,
        modes: Modes,
        result: Type,
        params: &Params,
    ) -> Option<Modes> {
        let plain = self.total(def, modes, result, params)?.modes;
        let Some(flags) = licence else { return Some(plain) };
        let set = |modes, name: &String| {
            Some(def.field(name).filter(|field| field.is_flag())?.set(modes, 1))
        };
        let modes = flags.names.iter().try_fold(0, set).filter(|_| plain == 0)?;
        // No proof has seen these flags on this op, where the same names may mean something else.
        let flagged = self.total(def, modes, result, params)?;
        (flagged.modes == 0 && flags.cover(flagged.polynomial?)).then_some(modes)
    }
}

pub(super) fn is_licensed(relation: Relation) -> bool {
    relation == Relation::Licensed
}
