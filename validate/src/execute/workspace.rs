//! What the two sides have in common: their terms and their free inputs.

use super::layout::Layout;
use super::sizes;
use super::stop::Stop;
use super::value::{Code, Symbolic};
use crate::validator::width_of;
use plumb_ir::{Constant, Modes, OpKey, Registry, Scalar, Term, Terms, Text, Type, Value};
use plumb_mlir::Dictionary;
use plumb_semantics::{Lane, Machine, Setting};
use rustc_hash::FxHashMap;

/// All that an op is, but for its operands.
#[derive(PartialEq)]
pub(crate) struct Identity {
    pub op: OpKey,
    pub modes: Modes,
    pub constants: Vec<Constant>,
    pub position: Vec<i64>,
    pub discardable: Dictionary,
    pub types: Vec<Option<Type>>,
    pub features: Vec<bool>,
}

/// An op of the original whose meaning is not known, so that the new side must keep it.
pub(crate) struct Pinned {
    pub identity: Identity,
    pub results: Vec<Value>,
    /// What to say if the new side lacks it.
    pub missing: Stop,
}

pub(crate) struct Workspace {
    pub terms: Terms,
    pub setting: Setting,
    pub layout: Layout,
    /// Each free input and its name, in the order first used.
    pub inputs: Vec<(String, Symbolic)>,
    /// The original's ops whose meaning is not known, in order.
    pub pinned: Vec<Pinned>,
    values: FxHashMap<Value, Symbolic>,
    /// The constants that are not computed with, by their text.
    pub(super) opaque: FxHashMap<(Type, String), Symbolic>,
    conditions: FxHashMap<(Text, usize), Term>,
}

impl Workspace {
    pub fn new(setting: Setting, layout: Layout) -> Workspace {
        let (terms, inputs, pinned, values, opaque, conditions) = Default::default();
        Workspace { terms, setting, layout, inputs, pinned, values, opaque, conditions }
    }

    /// The free input that stands for `value` of the code before the rewrite.
    pub fn input(
        &mut self,
        before: Code,
        value: Value,
        ty: Type,
        may_be_poison: bool,
    ) -> Result<Symbolic, Stop> {
        if let Some(known) = self.values.get(&value) {
            return Ok(known.clone());
        }
        let input = self.new_input(before.mlir.registry, before.name(value), ty, may_be_poison)?;
        Ok(self.values.entry(value).or_insert(input).clone())
    }

    pub(super) fn new_input(
        &mut self,
        registry: &Registry,
        name: String,
        ty: Type,
        may_be_poison: bool,
    ) -> Result<Symbolic, Stop> {
        let leaves = self.layout.leaves(ty)?.into_iter();
        let mut free = |elem, may_be_poison: bool| {
            let width = width_of(elem, self.setting.index_bits).map_err(Stop::unsupported)?;
            let lane = Lane::free(&mut self.terms, width);
            let lane = if may_be_poison { lane } else { Lane::defined(&mut self.terms, lane.bits) };
            self.of_type(registry, lane, elem)
        };
        let lanes = leaves.map(|elem| free(elem, may_be_poison)).collect::<Result<_, Stop>>()?;
        let sizes = (0..sizes::count(ty)).map(|_| free(sizes::SIZE, false));
        let input = Symbolic { ty, lanes, sizes: sizes.collect::<Result<_, Stop>>()? };
        self.inputs.push((name.clone(), input.clone()));
        for (axis, size) in sizes::axes(ty).into_iter().zip(&input.sizes) {
            let size = Symbolic::new(Type::scalar(sizes::SIZE), [*size]);
            self.inputs.push((format!("{name} (size {axis})"), size));
        }
        Ok(input)
    }

    pub(super) fn of_type(
        &mut self,
        registry: &Registry,
        lane: Lane,
        elem: Scalar,
    ) -> Result<Lane, Stop> {
        if elem.declared().is_none() {
            return Ok(lane);
        }
        let lane = lane.of_type(Machine::plain(registry, &self.setting), &mut self.terms, elem);
        lane.map_err(|refusal| Stop::unsupported(refusal.message))
    }

    /// Something unknown about the op written at `origin`, such as whether it returns.
    pub fn condition(&mut self, origin: Text, number: usize) -> Term {
        *self.conditions.entry((origin, number)).or_insert_with(|| self.terms.var(1))
    }
}
