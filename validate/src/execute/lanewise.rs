//! Executes an op that does the same to each lane, and works out the sizes of its results.

use super::executor::Executor;
use super::layout::{Layout, needs_lanes};
use super::sizes::{axes, count, has_lanes};
use super::stop::Stop;
use super::value::{Results, Symbolic};
use crate::template::Template;
use plumb_ir::{Extent, Meaning, Modes, Move, OpDef, Scalar, Shape, Term, Type};
use plumb_semantics::Lane;
use std::sync::Arc;

/// A lanewise op on its operands and `attr`s, where `path` holds.
#[derive(Clone, Copy)]
pub(super) struct Lanewise<'o> {
    pub def: &'o OpDef,
    pub modes: Modes,
    pub params: &'o [Symbolic],
    pub path: Term,
}

/// What the sizes of a lanewise op's operands make of it.
struct Sizes {
    sizes: Vec<Lane>,
    /// That they do not fit together, which is undefined behaviour.
    misfit: Term,
    has_lanes: Term,
}

impl Executor<'_, '_> {
    pub(super) fn lanewise(&mut self, op: Lanewise, types: &[Type]) -> Result<Results, Stop> {
        let Lanewise { def, params, path, .. } = op;
        self.note_features(def);
        let mut all = params.iter().map(|param| param.ty).chain(types.iter().copied());
        if self.workspace.layout == Layout::Indexed {
            if let Some(ty) = all.clone().find(|ty| *ty.shape() == Shape::UnrankedTensor) {
                return Err(needs_lanes(ty));
            } else if all.any(|ty| self.is_whole(ty)) {
                return self.elementwise(op, types);
            }
        }
        let packed = def.packed.and(types[0].fields());
        let results = packed.map_or(types, |(_, fields)| fields);
        if let Some(ty) = results.iter().find(|ty| ty.fields().is_some()) {
            return self.fieldwise(op, *ty);
        }
        let all = params.iter().map(|param| param.ty).chain(results.iter().copied());
        let elems: Vec<_> = all.map(Type::elem).collect();
        let template = self.template(op, &elems)?;
        let sized = self.sizes(op, results[0])?;
        let path = self.terms().and(path, sized.has_lanes);

        let count = self.workspace.layout.leaves(results[0])?.len();
        let mut columns = Vec::new();
        for (param, declared) in params.iter().zip(&def.params) {
            let stretched = results[0].with_elem(param.ty.elem());
            columns.push(match declared.extent {
                _ if param.ty == stretched => param.lanes.clone(),
                Extent::Broadcast => {
                    let operand = std::slice::from_ref(param);
                    self.moved(Move::Broadcast, &[], operand, stretched)?.0.lanes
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
            array: None,
        };
        Ok((types.iter().zip(lanes).map(symbolic).collect(), ub))
    }

    /// The params of `op`, combined two at a time from the left. `types` has the result of each step.
    pub(super) fn folded(
        &mut self,
        op: Lanewise,
        types: impl Iterator<Item = Type>,
    ) -> Result<Results, Stop> {
        let (mut so_far, mut ubs) = (op.params[0].clone(), Vec::new());
        for (next, ty) in op.params[1..].iter().zip(types) {
            let params = &[so_far, next.clone()];
            let (mut results, ub) = self.lanewise(Lanewise { params, ..op }, &[ty])?;
            ubs.resize(ub.len(), self.terms().bool(false));
            ubs.iter_mut().zip(ub).for_each(|(all, ub)| *all = self.terms().or(*all, ub));
            so_far = results.remove(0);
        }
        Ok((vec![so_far], ubs))
    }

    pub(super) fn template(&self, op: Lanewise, elems: &[Scalar]) -> Result<Arc<Template>, Stop> {
        self.validator
            .op(&self.workspace.setting, op.def, elems, op.modes)
            .map_err(Stop::unsupported)
    }

    /// An op that takes any type, such as a select, works on each leaf of a struct.
    fn fieldwise(&mut self, op: Lanewise, ty: Type) -> Result<Results, Stop> {
        let Lanewise { def, params, path, .. } = op;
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
            let template = self.template(op, &elems)?;
            let applied = self.apply(&template, args, path)?;
            lanes.push(applied.lanes[0]);
            ub.push(applied.ub);
        }
        Ok((vec![Symbolic::new(ty, lanes)], ub))
    }

    fn sizes(&mut self, op: Lanewise, ty: Type) -> Result<Sizes, Stop> {
        let Lanewise { def, params, .. } = op;
        let lazy = if let Meaning::Lanewise(body) = &def.meaning { &body.lazy[..] } else { &[] };
        let never = self.terms().bool(false);
        let is_chosen = |(at, it): (usize, &Symbolic)| match lazy.contains(&at) {
            true => it.ty == ty,
            false => it.ty.is_scalar(),
        };
        if count(ty) > 0 && lazy.len() < params.len() && params.iter().enumerate().all(is_chosen) {
            let sizes = self.chosen_sizes(op, ty)?;
            return Ok(Sizes { has_lanes: has_lanes(self.terms(), &sizes), sizes, misfit: never });
        }

        let mut operands: Vec<_> = params.iter().zip(&def.params).collect();
        operands.retain(|(param, _)| !param.sizes.is_empty());
        operands.sort_by_key(|(_, declared)| declared.extent == Extent::Broadcast);
        let stretches = |at: usize| operands[at].1.extent == Extent::Broadcast;
        let is_apart = |at: usize| stretches(at) && operands[at].0.sizes != operands[0].0.sizes;
        if *ty.shape() == Shape::UnrankedTensor && (0..operands.len()).any(is_apart) {
            return Err(Stop::unsupported("a broadcast of unranked tensors is not modelled"));
        }
        let (terms, mut sizes, mut misfit) = (self.terms(), Vec::new(), never);
        for axis in axes(ty) {
            let mut given = operands.iter().enumerate().filter_map(|(at, (param, _))| {
                Some((at, param.sizes[axes(param.ty).iter().position(|it| *it == axis)?]))
            });
            let unknown = || Stop::unsupported("the size of its result is not known");
            let (first, mut size) = given.next().ok_or_else(unknown)?;
            let mut has_poison = size.poison;
            for (at, other) in given {
                let [yields, other_yields] = [(first, size), (at, other)].map(|(at, size)| {
                    let is_one = if stretches(at) { terms.is(size.bits, 1u8) } else { never };
                    terms.or(size.poison, is_one)
                });
                let is_equal = terms.eq(size.bits, other.bits);
                let fits = terms.any_of([is_equal, yields, other_yields]);
                misfit = terms.implies(fits, misfit);
                let takes_other = terms.and_not(yields, other.poison);
                size.bits = terms.ite(takes_other, other.bits, size.bits);
                size.poison = terms.and(size.poison, other.poison);
                has_poison = terms.or(has_poison, other.poison);
            }
            sizes.push(if lazy.is_empty() { Lane { poison: has_poison, ..size } } else { size });
        }
        let has_lanes = has_lanes(terms, operands.iter().flat_map(|(param, _)| &param.sizes));
        Ok(Sizes { sizes, misfit, has_lanes })
    }

    /// An op that chooses a whole tensor by scalars chooses its sizes likewise.
    fn chosen_sizes(&mut self, op: Lanewise, ty: Type) -> Result<Vec<Lane>, Stop> {
        let Lanewise { params, path, .. } = op;
        let elem = |it: &Symbolic| if it.ty == ty { Scalar::int(2) } else { it.ty.elem() };
        let elems: Vec<_> = params.iter().map(elem).chain([Scalar::int(2)]).collect();
        let template = self.template(op, &elems)?;
        let size = |axis: usize| {
            let lane = |it: &Symbolic| if it.ty == ty { it.sizes[axis] } else { it.lanes[0] };
            Ok(self.apply(&template, params.iter().map(lane).collect(), path)?.lanes[0])
        };
        (0..count(ty)).map(size).collect()
    }

    /// Notes what `results` read of an operand whose one lane may be stretched at run time.
    fn note_stretched(&mut self, operand: Lane, results: &[Term]) {
        let terms = &self.workspace.terms;
        // A float op looks past the choice of a NaN's payload.
        let is_read = terms.walk(results, |term| term <= operand.bits).contains(&operand.bits);
        let inner = terms.args(operand.bits).first().copied();
        self.run.spread.extend(if is_read { Some(operand.bits) } else { inner });
        self.run.spread.push(operand.poison);
    }
}
