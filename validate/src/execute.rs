//! Symbolic execution of known ops: values become lists of lanes, and lanes are terms.

mod layout;
mod moves;

pub(crate) use layout::Layout;

use crate::template::{Applied, Template};
use crate::validator::{Validator, features_of, width_of};
use plumb_ir::{
    Body, Constant, Extent, KnownOp, Lane, Meaning, Move, Op, OpDef, Scalar, Setting, Term, Terms,
    Text, Type, Value,
};
use plumb_mlir::Mlir;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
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

/// A value: its type, and a lane for each leaf that the [`Layout`] gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Symbolic {
    pub ty: Type,
    pub lanes: Rc<[Lane]>,
}

/// What the two sides have in common.
pub(crate) struct Workspace {
    pub terms: Terms,
    pub setting: Setting,
    pub layout: Layout,
    /// Each free input and its name, in the order first used.
    pub inputs: Vec<(String, Symbolic)>,
    numbers: FxHashMap<Value, usize>,
    conditions: FxHashMap<(Text, usize), Term>,
}

impl Workspace {
    pub fn new(setting: Setting, layout: Layout) -> Workspace {
        let (terms, inputs, numbers, conditions) = Default::default();
        Workspace { terms, setting, layout, inputs, numbers, conditions }
    }

    /// The free input that stands for `value` of the code before the rewrite.
    pub fn input(
        &mut self,
        before: Code,
        value: Value,
        ty: Type,
        may_be_poison: bool,
    ) -> Result<Symbolic, Stop> {
        if let Some(number) = self.numbers.get(&value) {
            return Ok(self.inputs[*number].1.clone());
        }
        let lane = |elem| {
            let width = width_of(elem, self.setting.index_bits).map_err(Stop::unsupported)?;
            let lane = Lane::free(&mut self.terms, width);
            Ok(if may_be_poison { lane } else { Lane::defined(&mut self.terms, lane.bits) })
        };
        let lanes = self.layout.leaves(ty)?.into_iter().map(lane).collect::<Result<_, Stop>>()?;
        self.numbers.insert(value, self.inputs.len());
        self.inputs.push((before.name(value), Symbolic { ty, lanes }));
        Ok(self.inputs[self.inputs.len() - 1].1.clone())
    }

    /// Something unknown about the op written at `origin`, such as whether it returns.
    pub fn condition(&mut self, origin: Text, number: usize) -> Term {
        *self.conditions.entry((origin, number)).or_insert_with(|| self.terms.var(1))
    }
}

/// Decides how each op uses its freedom.
pub(crate) trait Chooser {
    /// Applies `template` to one lane, where `path` holds. Gives the wishes too.
    fn apply(
        &mut self,
        terms: &mut Terms,
        template: &Arc<Template>,
        args: &[Lane],
        path: Term,
    ) -> (Applied, Vec<Term>);
}

/// Leaves every choice open, as a new variable.
pub(crate) struct Free;

impl Chooser for Free {
    fn apply(
        &mut self,
        terms: &mut Terms,
        template: &Arc<Template>,
        args: &[Lane],
        _: Term,
    ) -> (Applied, Vec<Term>) {
        let wishes = template.open_wishes(terms);
        (template.apply(terms, args, &wishes), wishes)
    }
}

/// One op on one lane. Every run of one side has the same ones, in the same order.
pub(crate) struct Application {
    pub template: Arc<Template>,
    pub args: Vec<Lane>,
    pub path: Term,
    pub wishes: Vec<Term>,
    pub applied: Applied,
}

/// A line of a counterexample.
pub(crate) struct Step<'a> {
    pub source: Source<'a>,
    pub result: Option<(Value, Symbolic)>,
    /// When it is reached.
    pub path: Term,
    /// When it is undefined behaviour, if reached: one term for each lane, or none.
    pub ub: Vec<Term>,
}

#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    Op(&'a Op),
    /// Words that stand in the place of an op.
    Said(&'static str),
}

/// A value that the rest of the program sees, where `path` holds.
pub(crate) struct Observed {
    pub what: String,
    pub origin: Text,
    pub value: Value,
    pub symbolic: Symbolic,
    pub path: Term,
}

/// All that one execution of one side leaves.
#[derive(Default)]
pub(crate) struct Run<'a> {
    pub applications: Vec<Application>,
    pub steps: Vec<Step<'a>>,
    pub observed: Vec<Observed>,
    /// Each way to be undefined, with the op's place.
    pub ubs: Vec<(Term, Text)>,
    /// The terms that are repeated across lanes that the layout does not tell apart.
    pub spread: Vec<Term>,
    /// The results of ops that have the flag `afn`.
    pub approximate: Vec<Term>,
    /// The target features that some op's meaning read.
    pub features: BTreeSet<String>,
}

pub(crate) struct Executor<'a, 'r> {
    pub validator: &'a Validator,
    pub side: Side,
    pub code: Code<'a>,
    pub workspace: &'r mut Workspace,
    pub chooser: &'r mut dyn Chooser,
    pub values: FxHashMap<Value, Symbolic>,
    pub run: Run<'a>,
}

impl<'a> Executor<'a, '_> {
    pub fn terms(&mut self) -> &mut Terms {
        &mut self.workspace.terms
    }

    pub fn value(&self, value: Value) -> Result<Symbolic, Stop> {
        let name = || self.code.name(value);
        let found = self.values.get(&value).cloned();
        let found = found.ok_or_else(|| Stop::invalid(format!("{} has no value here", name())))?;
        match self.code.body.type_of(value) {
            Some(ty) if ty != found.ty => {
                Err(Stop::invalid(format!("{} is a {}, but is used as a {ty}", name(), found.ty)))
            }
            _ => Ok(found),
        }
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
        let (results, ub) = (self.results(def, known, path))
            .map_err(|stop| stop.at(self.side, &def.name, known.origin))?;
        self.undefined(known.origin, path, &ub);
        let is_approximate = def.field("afn").is_some_and(|flag| flag.get(known.modes) != 0);
        for (value, symbolic) in known.results.iter().zip(results) {
            if is_approximate {
                self.run.approximate.extend(symbolic.lanes.iter().map(|lane| lane.bits));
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
            Meaning::Constant => Symbolic { ty: types[0], lanes: params[0].lanes.clone() },
            Meaning::Poison | Meaning::Undef => self.poison(types[0])?,
            Meaning::Cast => self.cast(&params[0], types[0], path)?,
            Meaning::Move(kind) => {
                let position = op.attributes.as_ref().map_or(&[][..], |it| &it.position);
                self.moved(*kind, position, &params, types[0])?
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
        if constant.words().is_none() {
            return Err(Stop::unsupported("the value of this constant is opaque"));
        } else if constant.as_splat().is_none() && layout.merges(ty) {
            return Err(layout::needs_lanes(ty));
        }
        let width = self.width(ty.elem())?;
        let lane = |lane| {
            let bits = self.terms().constant(width, constant.lane(lane).unwrap_or_default());
            Lane::defined(self.terms(), bits)
        };
        Ok(Symbolic { ty, lanes: (0..layout.leaves(ty)?.len()).map(lane).collect() })
    }

    fn width(&self, elem: Scalar) -> Result<u32, Stop> {
        width_of(elem, self.workspace.setting.index_bits).map_err(Stop::unsupported)
    }

    pub fn poison(&mut self, ty: Type) -> Result<Symbolic, Stop> {
        let leaves = self.workspace.layout.leaves(ty)?;
        let lane = |elem| {
            let width = self.width(elem)?;
            Ok(Lane { bits: self.terms().constant(width, 0u8), poison: self.terms().bool(true) })
        };
        Ok(Symbolic { ty, lanes: leaves.into_iter().map(lane).collect::<Result<_, Stop>>()? })
    }

    fn apply(&mut self, template: &Arc<Template>, args: Vec<Lane>, path: Term) -> &Applied {
        let (applied, wishes) =
            self.chooser.apply(&mut self.workspace.terms, template, &args, path);
        let application = Application { template: template.clone(), args, path, wishes, applied };
        self.run.applications.push(application);
        &self.run.applications[self.run.applications.len() - 1].applied
    }

    /// What a boundary cast makes of `input`.
    pub fn cast(&mut self, input: &Symbolic, ty: Type, path: Term) -> Result<Symbolic, Stop> {
        if input.ty == ty {
            return Ok(input.clone());
        }
        self.workspace.layout.check_same_lanes(input.ty, ty)?;
        let (from, to) = (input.ty.elem(), ty.elem());
        if from == to {
            return Ok(Symbolic { ty, lanes: input.lanes.clone() });
        }
        let template = self.validator.cast(&self.workspace.setting, from, to);
        let template = template.map_err(Stop::unsupported)?;
        let lane = |lane: &Lane| self.apply(&template, vec![*lane], path).lanes[0];
        Ok(Symbolic { ty, lanes: input.lanes.iter().map(lane).collect() })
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
        self.run.features.extend(features_of(def).iter().cloned());

        let count = self.workspace.layout.leaves(results[0])?.len();
        let mut columns = Vec::new();
        for (param, declared) in params.iter().zip(&def.params) {
            let stretched = results[0].with_elem(param.ty.elem());
            columns.push(match declared.extent {
                _ if param.ty == stretched => param.lanes.clone(),
                Extent::Broadcast => {
                    self.moved(Move::Broadcast, &[], std::slice::from_ref(param), stretched)?.lanes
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
            let applied = self.apply(&template, columns.iter().map(|it| it[lane]).collect(), path);
            lanes.iter_mut().zip(&applied.lanes).for_each(|(all, lane)| all.push(*lane));
            ub.push(applied.ub);
        }
        if packed.is_some() {
            lanes = vec![lanes.concat()];
        }
        let symbolic = |(ty, lanes): (&Type, Vec<Lane>)| Symbolic { ty: *ty, lanes: lanes.into() };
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
            let applied = self.apply(&template.map_err(Stop::unsupported)?, args, path);
            lanes.push(applied.lanes[0]);
            ub.push(applied.ub);
        }
        Ok((vec![Symbolic { ty, lanes: lanes.into() }], ub))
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
        let lane = |(taken, other): (&Lane, &Lane)| Lane {
            bits: terms.ite(condition, taken.bits, other.bits),
            poison: terms.ite(condition, taken.poison, other.poison),
        };
        let lanes = taken.lanes.iter().zip(other.lanes.iter()).map(lane).collect();
        Symbolic { ty: taken.ty, lanes }
    }
}
