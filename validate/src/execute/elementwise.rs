//! Defined ops on arrays and memrefs, which have no list of lanes.

use super::executor::Executor;
use super::lanewise::Lanewise;
use super::layout::needs_lanes;
use super::memref::product;
use super::stop::Stop;
use super::value::{Results, Symbolic};
use plumb_ir::{Constant, Extent, Meaning, Move, Prim, Scalar, Term, Type};
use plumb_semantics::Lane;
use std::rc::Rc;

/// The most lanes of a constant that are looked up by an index.
const MAX_CONSTANT: u64 = 1 << 14;

impl<'a> Executor<'a, '_> {
    /// Whether the layout holds a `ty` in some other way than as its lanes.
    pub(super) fn is_whole(&mut self, ty: Type) -> bool {
        self.workspace.layout.is_array(ty) || self.is_memref(ty)
    }

    /// A lanewise op of which an operand or a result is [whole](Self::is_whole).
    pub(super) fn elementwise(&mut self, op: Lanewise, types: &[Type]) -> Result<Results, Stop> {
        let (Lanewise { def, params, .. }, ty) = (op, types[0]);
        let lazy = if let Meaning::Lanewise(body) = &def.meaning { &body.lazy[..] } else { &[] };
        let is_chosen = |(at, it): (usize, &Symbolic)| match lazy.contains(&at) {
            true => it.ty == ty,
            false => it.ty.is_scalar() && !it.ty.text().starts_with("memref"),
        };
        if types.len() == 1
            && (1..params.len().min(5)).contains(&lazy.len())
            && params.iter().enumerate().all(is_chosen)
        {
            return Ok((vec![self.chosen(op, lazy, ty)?], Vec::new()));
        }
        let all = Vec::from_iter(params.iter().map(|it| it.ty).chain(types.iter().copied()));
        if all.iter().any(|ty| self.is_memref(*ty) || ty.fields().is_some()) {
            return Err(Stop::unsupported(format!("what it makes of a {ty} is not modelled")));
        }
        let template = self.template(op, &Vec::from_iter(all.iter().map(|ty| ty.elem())))?;
        let own = params.iter().map(|param| self.extents(param)).collect::<Result<Vec<_>, _>>()?;
        let stretches: Vec<_> =
            def.params.iter().map(|it| it.extent == Extent::Broadcast).collect();
        let is_single = |param: &Symbolic, at: usize| {
            param.ty.is_scalar() || def.params[at].extent == Extent::Scalar
        };
        let is_single: Vec<_> =
            params.iter().enumerate().map(|(at, it)| is_single(it, at)).collect();
        let shaped = (0..params.len()).filter(|at| !is_single[*at]);
        let extents =
            self.common_extents(ty, shaped.map(|at| (&own[at][..], stretches[at])).collect())?;

        let operands = Rc::new((params.to_vec(), own, stretches, is_single));
        let mut results = Vec::new();
        for (result, ty) in types.iter().enumerate() {
            let (operands, template, extents_) =
                (operands.clone(), template.clone(), extents.clone());
            results.push(self.tabulate(*ty, &extents, move |executor, index| {
                let (params, own, stretches, is_single) = &*operands;
                let mut args = Vec::new();
                for (at, param) in params.iter().enumerate() {
                    args.push(match () {
                        _ if is_single[at] => {
                            *param.lanes.first().ok_or_else(|| needs_lanes(param.ty))?
                        }
                        _ if !stretches[at] || own[at] == extents_ => {
                            executor.element(param, index)?
                        }
                        _ => {
                            let index = executor.broadcast_index(param.ty, &own[at], index);
                            executor.element(param, &index)?
                        }
                    });
                }
                let applied = executor.apply(&template, args, executor.state.path)?;
                let is_defined = executor.terms().not(applied.ub);
                executor.require(is_defined);
                Ok(applied.lanes[result])
            })?);
        }
        Ok((results, Vec::new()))
    }

    /// The extents of a `ty` that operands of these extents give. Those that stretch may have 1 instead.
    fn common_extents(
        &mut self,
        ty: Type,
        operands: Vec<(&[Term], bool)>,
    ) -> Result<Vec<Term>, Stop> {
        let unknown = || Stop::unsupported("the size of its result is not known");
        let rank = ty.shape().dims().ok_or_else(unknown)?.len();
        if operands.iter().any(|(extents, _)| extents.len() != rank) {
            return Err(Stop::unsupported("its operands differ in shape"));
        }
        let extent = |axis: usize| {
            let (extents, stretches) = *operands.first().ok_or_else(unknown)?;
            let (mut extent, mut yields) = (extents[axis], stretches);
            for &(extents, stretches) in &operands[1..] {
                let (other, is_same) = (extents[axis], self.same(extent, extents[axis]));
                if yields || stretches {
                    let is_empty =
                        self.terms().build([extent, other], |[a, b]| a.is_zero() | b.is_zero());
                    self.doubt_if(is_empty, "only where it broadcasts a tensor that is empty");
                }
                let terms = self.terms();
                let [is_one, other_is_one] = [(extent, yields), (other, stretches)]
                    .map(|(it, yields)| if yields { terms.is(it, 1u8) } else { terms.bool(false) });
                let fits = terms.any_of([is_same, is_one, other_is_one]);
                (extent, yields) = (terms.ite(is_one, other, extent), yields && stretches);
                self.require(fits);
            }
            Ok(extent)
        };
        (0..rank).map(extent).collect()
    }

    /// An op that chooses among its `lazy` operands by scalars. It is asked which, with a number for each.
    fn chosen(&mut self, op: Lanewise, lazy: &[usize], ty: Type) -> Result<Symbolic, Stop> {
        let (number, mut args, mut elems) = (Scalar::int(2), Vec::new(), Vec::new());
        for (at, param) in op.params.iter().enumerate() {
            let own =
                lazy.iter().position(|it| *it == at).map(|it| self.terms().constant(2, it as u64));
            args.push(own.map_or_else(|| param.lanes[0], |bits| Lane::defined(self.terms(), bits)));
            elems.push(own.map_or(param.ty.elem(), |_| number));
        }
        let template = self.template(op, &[elems, vec![number]].concat())?;
        let applied = self.apply(&template, args, op.path)?;
        let (which, is_defined) = (applied.lanes[0], self.terms().not(applied.ub));
        self.require(is_defined);
        let mut result = op.params[lazy[0]].clone();
        for (own, at) in lazy.iter().enumerate().skip(1) {
            let terms = self.terms();
            let is_it = match *terms.args(which.bits) {
                [condition, taken, _]
                    if terms.prim(which.bits) == Some(Prim::Ite) && lazy.len() == 2 =>
                {
                    let is_taken = terms.is(taken, own as u64);
                    terms.eq(condition, is_taken)
                }
                _ => terms.is(which.bits, own as u64),
            };
            result = self.select(is_it, &op.params[*at], &result)?;
        }
        if self.terms().as_bool(which.poison) == Some(false) {
            return Ok(result);
        }
        if self.is_memref(ty) {
            let mut poisoned =
                |it: &Lane| Lane { poison: self.terms().or(it.poison, which.poison), ..*it };
            return Ok(Symbolic::new(ty, Vec::from_iter(result.lanes.iter().map(&mut poisoned))));
        }
        let poison = self.poison(ty)?;
        self.select(which.poison, &poison, &result)
    }

    /// A lane move of which an operand or the result is an array.
    pub(super) fn moved_array(
        &mut self,
        (kind, position): (Move, &[i64]),
        operands: &[Symbolic],
        ty: Type,
    ) -> Result<Symbolic, Stop> {
        let extents = self.workspace.extents(ty, &[])?;
        let fixed: Vec<_> = position.iter().map(|at| self.number(*at)).collect();
        let is_static = position.iter().all(|at| *at >= 0);
        match (kind, operands.to_vec().as_slice()) {
            (Move::Broadcast, [source]) => {
                let (source, own) = (source.clone(), self.extents(source)?);
                self.tabulate(ty, &extents, move |executor, index| {
                    let index = executor.broadcast_index(source.ty, &own, index);
                    executor.element(&source, &index)
                })
            }
            (Move::Reshape, [source]) => {
                let (source, own, outer) = (source.clone(), self.extents(source)?, extents.clone());
                self.tabulate(ty, &extents, move |executor, index| {
                    let index = executor.reshaped(index, [&outer, &own]);
                    executor.element(&source, &index)
                })
            }
            (Move::Extract, [source]) if is_static => {
                let (source, own) = (source.clone(), self.extents(source)?);
                let is_inside = self.within(&fixed, &own);
                self.tabulate(ty, &extents, move |executor, index| {
                    let lane = executor.element(&source, &[&fixed, index].concat())?;
                    Ok(Lane { poison: executor.terms().implies(is_inside, lane.poison), ..lane })
                })
            }
            (Move::Insert { part }, both @ [_, _]) if is_static => {
                let (whole, part) = (both[1 - part].clone(), both[part].clone());
                let is_inside = self.within(&fixed, &extents);
                self.tabulate(ty, &extents, move |executor, index| {
                    let is_at: Vec<_> =
                        fixed.iter().zip(index).map(|(a, b)| executor.same(*a, *b)).collect();
                    let is_at = executor.terms().all_of(is_at);
                    let (new, old) = (
                        executor.element(&part, &index[fixed.len()..])?,
                        executor.element(&whole, index)?,
                    );
                    let lane = executor.choose(is_at, new, old);
                    Ok(Lane { poison: executor.terms().implies(is_inside, lane.poison), ..lane })
                })
            }
            _ => Err(needs_lanes(ty)),
        }
    }

    /// The index in the second extents of the element that is at `index` in the first, both in row-major order.
    pub fn reshaped(&mut self, index: &[Term], [from, to]: [&[Term]; 2]) -> Vec<Term> {
        let (zero, one) = (self.number(0), self.number(1));
        let terms = self.terms();
        let mut kept =
            index.iter().zip(from).filter(|(_, extent)| **extent != one).map(|(at, _)| *at);
        if from.iter().filter(|it| **it != one).eq(to.iter().filter(|it| **it != one)) {
            return to
                .iter()
                .map(|it| if *it == one { zero } else { kept.next().unwrap_or(zero) })
                .collect();
        }
        let mut flat = index.iter().zip(from).fold(zero, |flat, (at, extent)| {
            let start = product(terms, flat, *extent);
            terms.apply(Prim::Add, &[start, *at])
        });
        let mut index = vec![zero; to.len()];
        for axis in (1..to.len()).rev().filter(|axis| to[*axis] != one) {
            [flat, index[axis]] =
                [Prim::UDiv, Prim::URem].map(|it| terms.apply(it, &[flat, to[axis]]));
        }
        index.iter_mut().take(1).for_each(|first| *first = flat);
        index
    }

    /// A constant of a type that the layout holds as an array. `None` if it is too large to look lanes up in.
    pub(super) fn constant_array(&mut self, constant: &Constant) -> Result<Option<Symbolic>, Stop> {
        let (ty, width) = (constant.ty, self.width(constant.ty.elem())?);
        let count = constant.as_splat().map(|_| 1).or(ty.shape().lanes());
        let Some(count) = count.filter(|count| *count <= MAX_CONSTANT) else { return Ok(None) };
        let lane = |at| {
            let bits = self.terms().constant(width, constant.lane(at).unwrap_or_default());
            let lane = Lane::defined(self.terms(), bits);
            self.of_type(lane, ty.elem())
        };
        let lanes = (0..count as usize).map(lane).collect::<Result<Vec<_>, _>>()?;
        let sizes: Vec<_> =
            ty.shape().dims().into_iter().flatten().filter_map(|it| it.fixed()).collect();
        let element = move |executor: &mut Executor<'a, '_>, index: &[Term]| match lanes[..] {
            [lane] => Ok(lane),
            _ => Ok(executor.listed(&lanes, &sizes, index)),
        };
        self.array(ty, Vec::new(), element).map(Some)
    }
}
