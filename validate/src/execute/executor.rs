//! The state of one side's execution, and what any op does with it: use values, define them, and be undefined.

use super::run::{Application, Chooser, Observed, Run, Source, TraceLine};
use super::sizes;
use super::stop::{Side, Stop};
use super::value::{Code, Symbolic};
use super::workspace::Workspace;
use crate::template::{Applied, Template};
use crate::validator::{Validator, features_of, width_of};
use plumb_ir::{OpDef, Scalar, Term, Terms, Text, Type, Value};
use plumb_semantics::Lane;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Each use of a computed value may double the variables.
const MAX_RENEWED: usize = 1 << 14;

pub(crate) struct Executor<'a, 'r> {
    pub validator: &'a Validator,
    pub side: Side,
    pub code: Code<'a>,
    pub workspace: &'r mut Workspace,
    pub chooser: &'r mut dyn Chooser,
    pub values: FxHashMap<Value, Symbolic>,
    pub run: Run<'a>,
    /// The name and the place of the op that is being executed.
    pub current: (&'a str, Text),
    /// Whether that op is the very same on both sides, and so uses undef alike.
    pub is_untouched: bool,
}

impl<'a> Executor<'a, '_> {
    pub fn terms(&mut self) -> &mut Terms {
        &mut self.workspace.terms
    }

    /// What one use of `value` gets.
    pub fn value(&mut self, value: Value) -> Result<Symbolic, Stop> {
        let name = || self.code.name(value);
        let found = self.values.get(&value).cloned();
        let found = found.ok_or_else(|| Stop::invalid(format!("{} has no value here", name())))?;
        match self.code.body.type_of(value) {
            Some(ty) if ty != found.ty => {
                Err(Stop::invalid(format!("{} is a {}, but is used as a {ty}", name(), found.ty)))
            }
            _ if self.run.undefs.is_reused(value) => self.undef(found.ty),
            _ => Ok(found),
        }
    }

    /// Notes that the current op may do what this run leaves out, so that a difference proves nothing.
    pub fn doubt(&mut self, why: &str) {
        let (name, origin) = self.current;
        let message = || format!("{why}; the sides may differ only because that is not modelled");
        self.run
            .doubt
            .get_or_insert_with(|| Stop::unsupported(message()).at(self.side, name, origin));
    }

    /// Notes that the rest of the program sees a value and its sizes.
    pub fn observe(&mut self, mut observed: Observed) -> Result<(), Stop> {
        let Observed { what, symbolic, .. } = &observed;
        if self.side == Side::Before {
            symbolic.lanes.iter().try_for_each(|lane| self.used(*lane, false).map(drop))?;
        }
        for (axis, size) in sizes::axes(symbolic.ty).into_iter().zip(&symbolic.sizes) {
            let symbolic = Symbolic::new(Type::scalar(sizes::SIZE), [*size]);
            let what = format!("size {axis} of {what}");
            self.run.observed.push(Observed { what, symbolic, ..observed });
        }
        let has_lanes = sizes::has_lanes(self.terms(), &symbolic.sizes);
        observed.path = self.terms().and(observed.path, has_lanes);
        self.run.observed.push(observed);
        Ok(())
    }

    pub fn define(&mut self, value: Value, symbolic: Symbolic, source: Source<'a>, path: Term) {
        self.values.insert(value, symbolic.clone());
        let result = Some((value, symbolic));
        self.run.trace.push(TraceLine { source, result, path, ub: Vec::new() });
    }

    /// Notes that an op is undefined behaviour where `path` and one of `conditions` hold.
    pub fn undefined(&mut self, origin: Text, path: Term, conditions: &[Term]) {
        for condition in conditions {
            let ub = self.terms().and(path, *condition);
            if self.terms().as_bool(ub) != Some(false) {
                self.run.ubs.push((ub, origin));
            }
        }
    }

    pub(super) fn width(&self, elem: Scalar) -> Result<u32, Stop> {
        width_of(elem, self.workspace.setting.index_bits).map_err(Stop::unsupported)
    }

    /// `lane` as an `elem`, which is poison where it breaks that type's invariant.
    pub(super) fn of_type(&mut self, lane: Lane, elem: Scalar) -> Result<Lane, Stop> {
        self.workspace.of_type(&self.validator.registry, lane, elem)
    }

    pub fn poison(&mut self, ty: Type) -> Result<Symbolic, Stop> {
        let leaves = self.workspace.layout.leaves(ty)?;
        let mut lane = |elem| {
            let width = self.width(elem)?;
            Ok(Lane { bits: self.terms().constant(width, 0u8), poison: self.terms().bool(true) })
        };
        let lanes = leaves.into_iter().map(&mut lane).collect::<Result<_, Stop>>()?;
        let sizes = (0..sizes::count(ty)).map(|_| lane(sizes::SIZE));
        Ok(Symbolic { ty, lanes, sizes: sizes.collect::<Result<_, Stop>>()? })
    }

    pub(super) fn apply(
        &mut self,
        template: &Arc<Template>,
        mut args: Vec<Lane>,
        path: Term,
    ) -> Result<&Applied, Stop> {
        let mut undefs = Vec::new();
        if !self.run.undefs.is_empty() {
            for arg in &mut args {
                *arg = self.used(*arg, template.freezes())?;
                undefs
                    .extend(self.run.undefs.under(&self.workspace.terms, &[arg.bits, arg.poison]));
            }
        }
        let (terms, count) = (self.workspace.terms.len(), self.run.applications.len());
        let (applied, choices) =
            self.chooser.apply(&mut self.workspace.terms, template, &args, path);
        if !undefs.is_empty() {
            // Each use of the result runs the op again, with its own freedom too.
            undefs.extend(choices.iter().filter(|choice| choice.index() >= terms));
            self.run.undefs.hand_to(applied.lanes[0], undefs);
        }
        let (template, origin) = (template.clone(), self.current.1);
        self.run.applications.push(Application { template, args, path, choices, applied, origin });
        Ok(&self.run.applications[count].applied)
    }

    pub fn note_features(&mut self, def: &OpDef) {
        let read = features_of(def).iter().map(|it| (it.clone(), def.dialect().to_owned()));
        self.run.features.extend(read);
    }

    pub(super) fn note_spread(&mut self, part: &Symbolic, whole: Type) {
        if self.workspace.layout.merges(whole) {
            self.run.spread.extend(part.lanes.iter().flat_map(|lane| [lane.bits, lane.poison]));
        }
    }

    /// `taken` where `condition` holds, and `other` elsewhere.
    pub fn select(&mut self, condition: Term, taken: &Symbolic, other: &Symbolic) -> Symbolic {
        if self.workspace.layout.merges(taken.ty) {
            self.run.spread.push(condition);
        }
        let terms = self.terms();
        let mut lane = |(taken, other): (&Lane, &Lane)| Lane {
            bits: terms.ite(condition, taken.bits, other.bits),
            poison: terms.ite(condition, taken.poison, other.poison),
        };
        let lanes = taken.lanes.iter().zip(other.lanes.iter()).map(&mut lane).collect();
        Symbolic {
            ty: taken.ty,
            lanes,
            sizes: taken.sizes.iter().zip(&other.sizes).map(lane).collect(),
        }
    }

    pub(super) fn any_bits(&mut self, elem: Scalar, is_undef: bool) -> Result<Lane, Stop> {
        let template = self.validator.any(&self.workspace.setting, elem);
        let (always, count) = (self.terms().bool(true), self.terms().len());
        let lane = self.apply(&template.map_err(Stop::unsupported)?, Vec::new(), always)?.lanes[0];
        // Under a witness, the choice is an earlier term.
        if is_undef && lane.bits.index() >= count && self.terms().is_var(lane.bits) {
            self.run.undefs.hand_to(lane, [lane.bits]);
        }
        self.of_type(lane, elem)
    }

    pub(super) fn undef(&mut self, ty: Type) -> Result<Symbolic, Stop> {
        if sizes::count(ty) > 0 {
            return Err(Stop::unsupported("the size of its result is not known"));
        }
        let leaves = self.workspace.layout.leaves(ty)?.into_iter();
        let lanes: Result<Vec<_>, _> = leaves.map(|elem| self.any_bits(elem, true)).collect();
        Ok(Symbolic::new(ty, lanes?))
    }

    pub fn has_undef(&mut self, lane: Lane) -> bool {
        !self.run.undefs.under(&self.workspace.terms, &[lane.bits, lane.poison]).is_empty()
    }

    /// What one use of `lane` sees. If the user `freezes` it, that is the same at each use of its result.
    pub fn used(&mut self, lane: Lane, freezes: bool) -> Result<Lane, Stop> {
        let undefs = &mut self.run.undefs;
        let mut stale = undefs.under(&self.workspace.terms, &[lane.bits, lane.poison]);
        if freezes && self.side == Side::Before {
            let is_stale = |variable: &Term| undefs.holders.remove(variable) != Some(Some(lane));
            stale.retain(is_stale);
        } else if !freezes {
            stale.retain(|variable| undefs.holders.insert(*variable, None) != Some(Some(lane)));
        }
        if stale.is_empty() || self.is_untouched && !freezes {
            return Ok(lane);
        } else if self.side == Side::Before {
            self.doubt("it uses a value that is computed from undef, and was used before");
            return Ok(lane);
        }
        undefs.renewed += stale.len();
        if undefs.renewed > MAX_RENEWED {
            let message = format!("undef is seen in more ways than the limit of {MAX_RENEWED}");
            return Err(Stop::unsupported(message));
        }
        let mut pairs = Vec::new();
        for variable in stale {
            let elem = Scalar::int(self.terms().width(variable));
            pairs.push((variable, self.any_bits(elem, !freezes)?.bits));
        }
        let [bits, poison] = [lane.bits, lane.poison].map(|it| self.terms().substitute(it, &pairs));
        Ok(Lane { bits, poison })
    }

    /// What a branch sees of `lane`. It is poison if two uses could differ.
    pub fn branched_on(&mut self, lane: Lane) -> Result<Lane, Stop> {
        if self.side == Side::Before && self.has_undef(lane) {
            self.doubt("it chooses by a value that is computed from undef");
        }
        let (one, other) = (self.used(lane, false)?, self.used(lane, false)?);
        let terms = self.terms();
        let is_same = terms.eq(one.bits, other.bits);
        Ok(Lane { poison: terms.implies(is_same, one.poison), ..one })
    }
}
