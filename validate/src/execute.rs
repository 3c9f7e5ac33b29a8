//! Symbolic execution of known ops: values become lists of lanes, and lanes are terms.

mod layout;
mod moves;
mod run;
mod sizes;
mod undef;
mod workspace;

pub(crate) use layout::Layout;
pub(crate) use run::{Application, Chooser, Free, Observed, Run, Source, Step};
pub(crate) use workspace::Workspace;

use crate::template::{Applied, Template};
use crate::validator::{Validator, features_of, width_of};
use plumb_ir::{
    Body, Constant, Extent, KnownOp, Lanes, Meaning, Move, Op, OpDef, Scalar, Term, Terms, Text,
    Type, Value,
};
use plumb_mlir::{Mlir, Reader};
use plumb_semantics::Lane;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Before,
    After,
}

/// Ops, and the text that they were read from.
#[derive(Clone, Copy)]
pub(crate) struct Code<'a> {
    pub mlir: Mlir<'a>,
    pub body: &'a Body,
    pub reader: &'a Reader<'a>,
}

impl Code<'_> {
    /// The name of a value as it was written, or one that no written value can have.
    pub fn name(self, value: Value) -> String {
        let info = self.body.values[value.0 as usize];
        match (info.name.of(self.mlir.source), info.member) {
            ("", _) => format!("%<{}>", value.0),
            (name, None) => name.to_owned(),
            (name, Some(member)) => format!("{name}#{member}"),
        }
    }
}

/// Why execution cannot go on.
#[derive(Clone, Debug)]
pub(crate) struct Stop {
    pub kind: StopKind,
    pub message: String,
    /// The op at fault.
    pub place: Option<(Side, Text)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StopKind {
    Unsupported,
    Invalid,
    /// Unsupported in this [`Layout`], but perhaps not in one that tells more lanes apart.
    NeedsLanes,
}

impl Stop {
    pub fn new(kind: StopKind, message: impl Into<String>) -> Stop {
        Stop { kind, message: message.into(), place: None }
    }

    pub fn unsupported(message: impl Into<String>) -> Stop {
        Stop::new(StopKind::Unsupported, message)
    }

    pub fn invalid(message: impl Into<String>) -> Stop {
        Stop::new(StopKind::Invalid, message)
    }

    /// Blames an op, unless one inside it has been blamed.
    pub fn at(self, side: Side, name: &str, origin: Text) -> Stop {
        match self.place {
            Some(_) => self,
            None => Stop {
                kind: self.kind,
                message: format!("`{name}`: {}", self.message),
                place: Some((side, origin)),
            },
        }
    }
}

/// A value: its type, a lane for each leaf that the [`Layout`] gives it, and its dynamic sizes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Symbolic {
    pub ty: Type,
    pub lanes: Rc<[Lane]>,
    pub sizes: Vec<Lane>,
}

impl Symbolic {
    /// A value with no dynamic size.
    pub fn new(ty: Type, lanes: impl Into<Rc<[Lane]>>) -> Symbolic {
        Symbolic { ty, lanes: lanes.into(), sizes: Vec::new() }
    }
}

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
        self.run.steps.push(Step { source, result: Some((value, symbolic)), path, ub: Vec::new() });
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

    /// Executes `op`, which is `known`, where `path` holds.
    pub fn known(&mut self, op: &'a Op, known: &KnownOp, path: Term) -> Result<(), Stop> {
        let def = self.validator.registry.op(known.op);
        self.current = (&def.name, known.origin);
        let (results, ub) = (self.results(def, known, path))
            .map_err(|stop| stop.at(self.side, &def.name, known.origin))?;
        self.undefined(known.origin, path, &ub);
        for (value, symbolic) in known.results.iter().zip(results) {
            if matches!(def.meaning, Meaning::Undef) {
                self.run.undefs.add_value(*value);
            }
            self.values.insert(*value, symbolic.clone());
            let result = Some((*value, symbolic));
            self.run.steps.push(Step { source: Source::Op(op), result, path, ub: ub.clone() });
        }
        Ok(())
    }

    fn results(
        &mut self,
        def: &OpDef,
        op: &KnownOp,
        path: Term,
    ) -> Result<(Vec<Symbolic>, Vec<Term>), Stop> {
        let params = self.params(def, op)?;
        let type_of = |value: &Value| self.code.body.type_of(*value);
        let types: Vec<Type> = op.results.iter().filter_map(type_of).collect();
        let result = match &def.meaning {
            Meaning::Lanewise(_) => return self.lanewise(def, op, &params, &types, path),
            Meaning::Constant => Symbolic::new(types[0], params[0].lanes.clone()),
            Meaning::Poison => self.poison(types[0])?,
            Meaning::Undef => self.undef(types[0])?,
            Meaning::Cast => self.cast(&params[0], types[0], path)?,
            Meaning::Move(kind) => {
                let position = op.attributes.as_ref().map_or(&[][..], |it| &it.position);
                let (result, misses) = self.moved(*kind, position, &params, types[0])?;
                let lanes = if def.in_bounds { result.lanes.len() } else { 0 };
                return Ok((vec![result], vec![misses; lanes]));
            }
        };
        Ok((vec![result], Vec::new()))
    }

    /// The operands and `attr`s, as declared.
    fn params(&mut self, def: &OpDef, op: &KnownOp) -> Result<Vec<Symbolic>, Stop> {
        let operands = op.operands.iter().map(|operand| self.value(*operand));
        let mut params = operands.collect::<Result<Vec<_>, _>>()?;
        let places = def.params.iter().enumerate().filter(|(_, param)| param.is_attr);
        let constants = op.attributes.iter().flat_map(|attributes| &attributes.constants);
        for ((place, _), constant) in places.zip(constants) {
            params.insert(place, self.constant(constant)?);
        }
        Ok(params)
    }

    pub fn constant(&mut self, constant: &Constant) -> Result<Symbolic, Stop> {
        let (ty, layout) = (constant.ty, self.workspace.layout);
        if let Lanes::Opaque(text) = &constant.lanes {
            return self.opaque_constant(ty, text);
        } else if constant.as_splat().is_none() && layout.merges(ty) {
            return Err(layout::needs_lanes(ty));
        }
        let width = self.width(ty.elem())?;
        let lane = |lane| {
            let bits = self.terms().constant(width, constant.lane(lane).unwrap_or_default());
            Lane::defined(self.terms(), bits)
        };
        Ok(Symbolic::new(ty, (0..layout.leaves(ty)?.len()).map(lane).collect::<Rc<_>>()))
    }

    /// A constant that is not computed with is some value, which is the same wherever its contents are.
    fn opaque_constant(&mut self, ty: Type, text: &str) -> Result<Symbolic, Stop> {
        let missing =
            || Stop::unsupported(format!("the file does not hold the contents of {text:.80}"));
        let key = (ty, self.code.reader.expand(text).ok_or_else(missing)?);
        self.doubt(&format!("the value of {text:.80} is opaque"));
        if let Some(known) = self.workspace.opaque.get(&key) {
            return Ok(known.clone());
        }
        let input = self.workspace.new_input(format!("{text:.80}"), ty, false)?;
        Ok(self.workspace.opaque.entry(key).or_insert(input).clone())
    }

    fn width(&self, elem: Scalar) -> Result<u32, Stop> {
        width_of(elem, self.workspace.setting.index_bits).map_err(Stop::unsupported)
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

    fn apply(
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
        let (applied, wishes) =
            self.chooser.apply(&mut self.workspace.terms, template, &args, path);
        if !undefs.is_empty() {
            // Each use of the result runs the op again, with its own freedom too.
            undefs.extend(wishes.iter().filter(|wish| wish.index() >= terms));
            self.run.undefs.hand_to(applied.lanes[0], undefs);
        }
        let (template, origin) = (template.clone(), self.current.1);
        self.run.applications.push(Application { template, args, path, wishes, applied, origin });
        Ok(&self.run.applications[count].applied)
    }

    /// What a boundary cast makes of `input`.
    pub fn cast(&mut self, input: &Symbolic, ty: Type, path: Term) -> Result<Symbolic, Stop> {
        if input.ty == ty {
            return Ok(input.clone());
        }
        self.workspace.layout.check_same_lanes(input.ty, ty)?;
        let (from, to) = (input.ty.elem(), ty.elem());
        if from == to {
            return Ok(Symbolic { ty, ..input.clone() });
        }
        let template = self.validator.cast(&self.workspace.setting, from, to);
        let template = template.map_err(Stop::unsupported)?;
        let lane = |lane: &Lane| Ok(self.apply(&template, vec![*lane], path)?.lanes[0]);
        let lanes = input.lanes.iter().map(lane).collect::<Result<_, Stop>>()?;
        Ok(Symbolic { ty, lanes, sizes: input.sizes.clone() })
    }

    fn lanewise(
        &mut self,
        def: &OpDef,
        op: &KnownOp,
        params: &[Symbolic],
        types: &[Type],
        path: Term,
    ) -> Result<(Vec<Symbolic>, Vec<Term>), Stop> {
        let packed = def.packed.and(types[0].fields());
        let results = packed.map_or(types, |(_, fields)| fields);
        if let Some(ty) = results.iter().find(|ty| ty.fields().is_some()) {
            return self.fieldwise(def, op, params, *ty, path);
        }
        let all = params.iter().map(|param| param.ty).chain(results.iter().copied());
        let elems: Vec<_> = all.map(Type::elem).collect();
        let template = self.validator.op(&self.workspace.setting, def, &elems, op.modes);
        let template = template.map_err(Stop::unsupported)?;
        self.note_features(def);
        let sized = self.sized((def, op), params, results[0], path)?;
        let path = self.terms().and(path, sized.has_lanes);

        let count = self.workspace.layout.leaves(results[0])?.len();
        let mut columns = Vec::new();
        for (param, declared) in params.iter().zip(&def.params) {
            let stretched = results[0].with_elem(param.ty.elem());
            columns.push(match declared.extent {
                _ if param.ty == stretched => param.lanes.clone(),
                Extent::Broadcast => {
                    self.moved(Move::Broadcast, &[], std::slice::from_ref(param), stretched)?
                        .0
                        .lanes
                }
                _ if param.ty.shape().lanes() == Some(1) && param.lanes.len() == 1 => {
                    self.note_spread(param, stretched);
                    vec![param.lanes[0]; count].into()
                }
                _ => return Err(Stop::unsupported("its operands differ in shape")),
            });
        }
        let (mut lanes, mut ub) = (vec![Vec::new(); results.len()], Vec::new());
        for lane in 0..count {
            let applied =
                self.apply(&template, columns.iter().map(|it| it[lane]).collect(), path)?;
            lanes.iter_mut().zip(&applied.lanes).for_each(|(all, lane)| all.push(*lane));
            ub.push(applied.ub);
            for ((param, declared), column) in params.iter().zip(&def.params).zip(&columns) {
                if declared.extent == Extent::Broadcast && param.sizes != sized.sizes {
                    let read = lanes.iter().flat_map(|all| [all[lane].bits, all[lane].poison]);
                    self.note_stretched(column[lane], &read.chain([ub[lane]]).collect::<Vec<_>>());
                }
            }
        }
        ub.resize(count.max(1), self.terms().bool(false));
        for ub in &mut ub {
            let in_a_lane = self.terms().and(sized.has_lanes, *ub);
            *ub = self.terms().or(sized.misfit, in_a_lane);
        }
        if packed.is_some() {
            lanes = vec![lanes.concat()];
        }
        let symbolic = |(ty, lanes): (&Type, Vec<Lane>)| Symbolic {
            ty: *ty,
            lanes: lanes.into(),
            sizes: sized.sizes.clone(),
        };
        Ok((types.iter().zip(lanes).map(symbolic).collect(), ub))
    }

    /// An op that takes any type, such as a select, works on each leaf of a struct.
    fn fieldwise(
        &mut self,
        def: &OpDef,
        op: &KnownOp,
        params: &[Symbolic],
        ty: Type,
        path: Term,
    ) -> Result<(Vec<Symbolic>, Vec<Term>), Stop> {
        if def.results.len() > 1 || params.iter().any(|it| it.ty != ty && it.lanes.len() != 1) {
            return Err(Stop::unsupported("its operands differ in shape"));
        }
        params.iter().filter(|param| param.ty != ty).for_each(|param| self.note_spread(param, ty));
        let (mut lanes, mut ub) = (Vec::new(), Vec::new());
        for (leaf, elem) in self.workspace.layout.leaves(ty)?.into_iter().enumerate() {
            let part = |param: &Symbolic| match param.ty == ty {
                true => (elem, param.lanes[leaf]),
                false => (param.ty.elem(), param.lanes[0]),
            };
            let (mut elems, args): (Vec<_>, Vec<_>) = params.iter().map(part).unzip();
            elems.push(elem);
            let template = self.validator.op(&self.workspace.setting, def, &elems, op.modes);
            let applied = self.apply(&template.map_err(Stop::unsupported)?, args, path)?;
            lanes.push(applied.lanes[0]);
            ub.push(applied.ub);
        }
        self.note_features(def);
        Ok((vec![Symbolic::new(ty, lanes)], ub))
    }

    pub fn note_features(&mut self, def: &OpDef) {
        let read = features_of(def).iter().map(|it| (it.clone(), def.dialect().to_owned()));
        self.run.features.extend(read);
    }

    fn note_spread(&mut self, part: &Symbolic, whole: Type) {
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
}
