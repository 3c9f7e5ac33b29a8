//! Executes a defined op, whatever kind of meaning it has.

use super::executor::Executor;
use super::lanewise::Lanewise;
use super::layout;
use super::run::{Source, TraceLine};
use super::stop::Stop;
use super::value::{Results, Symbolic};
use plumb_ir::{Constant, KnownOp, Lanes, Meaning, Modes, Op, OpDef, Term, Type, Value};
use plumb_semantics::{Lane, chain_steps};
use std::rc::Rc;

impl<'a> Executor<'a, '_> {
    /// Executes `op`, which is `known`, where `path` holds.
    pub fn known(&mut self, op: &'a Op, known: &KnownOp, path: Term) -> Result<(), Stop> {
        let def = self.validator.registry.op(known.op);
        (self.current, self.source, self.state.path) =
            ((&def.name[..], known.origin), Some(op), path);
        let (results, ub) = (self.results(def, known, path))
            .map_err(|stop| stop.at(self.side, &def.name, known.origin))?;
        self.undefined(known.origin, path, &ub);
        for (value, symbolic) in known.results.iter().zip(results) {
            if matches!(def.meaning, Meaning::Undef) {
                self.run.undefs.add_value(*value);
            }
            self.values.insert(*value, symbolic.clone());
            let result = Some((*value, symbolic));
            self.run.trace.push(TraceLine { source: Source::Op(op), result, path, ub: ub.clone() });
        }
        Ok(())
    }

    fn results(&mut self, def: &'a OpDef, op: &KnownOp, path: Term) -> Result<Results, Stop> {
        let params = self.params(def, op)?;
        if let (Meaning::Reduce(step), [source @ Symbolic { array: Some(_), .. }]) =
            (&def.meaning, &params[..])
        {
            let results =
                crate::roles::defined_reduction(self, step, op.modes, source.clone(), None)?;
            return Ok((results, Vec::new()));
        }
        let type_of = |value: &Value| self.code.body.type_of(*value);
        let types: Vec<Type> = op.results.iter().filter_map(type_of).collect();
        let position = op.attributes.as_ref().map_or(&[][..], |it| &it.position);
        self.meaning(Lanewise { def, modes: op.modes, params: &params, path }, position, &types)
    }

    /// What a defined op with one result makes of `operands`, as a part of the current op.
    pub fn compute(
        &mut self,
        def: &OpDef,
        modes: Modes,
        operands: &[Symbolic],
        ty: Type,
    ) -> Result<Symbolic, Stop> {
        if operands.len() != def.params.len() || def.results.len() != 1 {
            return Err(Stop::unsupported(format!("`{}` does not take its operands", def.name)));
        }
        let op = Lanewise { def, modes, params: operands, path: self.state.path };
        let (mut results, ub) = self.meaning(op, &[], &[ty])?;
        let is_undefined = self.terms().any_of(ub);
        let is_defined = self.terms().not(is_undefined);
        self.require(is_defined);
        Ok(results.remove(0))
    }

    fn meaning(&mut self, op: Lanewise, position: &[i64], types: &[Type]) -> Result<Results, Stop> {
        let Lanewise { def, params, path, .. } = op;
        let lanewise = |def| Lanewise { def, ..op };
        let result = match &def.meaning {
            Meaning::Lanewise(_) if def.is_chain() => {
                let operands: Vec<_> = params.iter().map(|param| param.ty).collect();
                let steps = chain_steps(&self.validator.registry, def, &operands);
                let steps = steps.map_err(|error| Stop::unsupported(error.to_string()))?;
                return self.folded(lanewise(def), steps.iter().map(|step| step[2]));
            }
            Meaning::Lanewise(_) => return self.lanewise(op, types),
            Meaning::Reduce(step) => {
                let (vector, ty) = (&params[0], types[0]);
                if self.workspace.layout.merges(vector.ty) {
                    return Err(layout::needs_lanes(vector.ty));
                }
                let lanes = vector.lanes.iter().map(|lane| Symbolic::new(ty, [*lane]));
                let params = &Vec::from_iter(lanes);
                return self.folded(Lanewise { params, ..lanewise(step) }, std::iter::repeat(ty));
            }
            Meaning::Constant if params[0].array.is_some() && params[0].ty == types[0] => {
                params[0].clone()
            }
            Meaning::Constant if params[0].array.is_some() => {
                return Err(layout::needs_lanes(types[0]));
            }
            Meaning::Constant => {
                let lanes = params[0].lanes.iter().map(|lane| self.of_type(*lane, types[0].elem()));
                Symbolic::new(types[0], lanes.collect::<Result<Rc<_>, _>>()?)
            }
            Meaning::Poison => self.poison(types[0])?,
            Meaning::Undef => self.undef(types[0])?,
            Meaning::Cast => self.cast(&params[0], types[0], path)?,
            Meaning::Move(kind) => {
                let (result, misses) = self.moved(*kind, position, params, types[0])?;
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
        } else if layout.is_array(ty) {
            let array = self.constant_array(constant)?;
            let contents = || format!("{:?}", constant.lanes);
            return array
                .map_or_else(|| self.free_constant(ty, contents(), "a large constant"), Ok);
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
        let contents = self.code.reader.expand(text).ok_or_else(missing)?;
        self.free_constant(ty, contents, text)
    }

    fn free_constant(&mut self, ty: Type, contents: String, text: &str) -> Result<Symbolic, Stop> {
        let key = (ty, contents);
        self.doubt(&format!("the value of {text:.80} is opaque"));
        if let Some(known) = self.workspace.opaque.get(&key) {
            return Ok(known.clone());
        }
        let (registry, name) = (&self.validator.registry, format!("{text:.80}"));
        let input = match self.workspace.layout.is_array(ty) {
            true => {
                self.given_array(format!("{name} {}", self.workspace.opaque.len()), ty, false)?
            }
            false => self.workspace.new_input(registry, name, ty, false)?,
        };
        Ok(self.workspace.opaque.entry(key).or_insert(input).clone())
    }

    /// What a boundary cast makes of `input`.
    pub fn cast(&mut self, input: &Symbolic, ty: Type, path: Term) -> Result<Symbolic, Stop> {
        if input.ty == ty {
            return Ok(input.clone());
        }
        if let Some(whole) = [input.ty, ty].into_iter().find(|ty| self.is_whole(*ty)) {
            return Err(layout::needs_lanes(whole));
        }
        if let Some(cast) = self.cast_parts(input, ty, path)? {
            return Ok(cast);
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
        Ok(Symbolic { ty, lanes, sizes: input.sizes.clone(), array: None })
    }
}
