//! The ops that loop: over a range, over several at once, or while a condition holds.

use super::branches::{Results, wrong_count};
use crate::execute::{Accesses, Counter, Executor, Exit, Iteration, Loop, Stop, Symbolic};
use crate::reading::{self, Mixed, ReadRegion, Reading};
use crate::roles::affine;
use plumb_ir::{Op, Prim, Role, Scalar, Term, Value};
use plumb_mlir::AffineExpr;

type Body<'b, 'a, 'r> =
    dyn FnMut(&mut Executor<'a, 'r>, &[Symbolic], Vec<Symbolic>) -> Results + 'b;

fn body_of<'t, 'a>(op: &'t Reading<'a>, at: usize) -> Result<&'t ReadRegion<'a>, Stop> {
    op.regions.get(at).ok_or_else(wrong_count)
}

impl<'a, 'r> Executor<'a, 'r> {
    /// The values that a loop starts with, which have the types of its results.
    fn inits(&mut self, op: &Reading, name: &str) -> Result<Vec<Symbolic>, Stop> {
        let init = |(at, value): (usize, &Value)| match op
            .results
            .get(at)
            .filter(|_| op.def.role != Role::While)
        {
            Some(ty) => self.value_as(*value, *ty),
            None => self.value(*value),
        };
        op.values(name).iter().enumerate().map(init).collect()
    }

    /// A bound or a step. It is undefined behaviour if that is poison.
    fn bound(&mut self, value: Value, elem: Scalar) -> Result<Term, Stop> {
        let lane = self.integer(value, elem)?;
        let lane = self.branched_on(lane)?;
        let is_defined = self.terms().not(lane.poison);
        self.require(is_defined);
        Ok(lane.bits)
    }

    /// A loop for each of `counters`, the first outermost. `body` gets their values, and those that are carried.
    fn nest(
        &mut self,
        (counters, elem): (&[Counter], Scalar),
        (outer, inits): (&[Symbolic], Vec<Symbolic>),
        body: &mut Body<'_, 'a, 'r>,
    ) -> Results {
        let Some(counter) = counters.get(outer.len()) else { return body(self, outer, inits) };
        let (id, captured) = ((self.current.1, outer.len()), self.captured.clone());
        let results =
            self.counted((id, *counter, elem), (inits, captured), |executor, at, carried| {
                executor.nest((counters, elem), (&[outer, &[at]].concat(), carried), body)
            })?;
        if results.is_none() {
            self.end_path();
        }
        Ok(results)
    }

    /// The same, where the iterations may run in any order.
    fn parallel_nest(
        &mut self,
        bounds: [Vec<Term>; 3],
        inits: Vec<Symbolic>,
        body: &mut Body<'_, 'a, 'r>,
    ) -> Results {
        let [lower, upper, step] = bounds;
        (lower.len() == upper.len() && upper.len() == step.len())
            .then_some(())
            .ok_or_else(wrong_count)?;
        let counter = |at: usize| Counter {
            lower: lower[at],
            upper: upper[at],
            step: step[at],
            is_unsigned: false,
            is_parallel: true,
        };
        let (counters, mut earlier) =
            (Vec::from_iter((0..step.len()).map(counter)), Accesses::default());
        self.nest((&counters, Scalar::Index), (&[], inits), &mut |executor, index, carried| {
            executor.in_parallel(&mut earlier, |executor| body(executor, index, carried))
        })
    }

    fn sequential(
        &mut self,
        op: &Reading<'a>,
        counter: Counter,
        elem: Scalar,
        inits: Vec<Symbolic>,
    ) -> Results {
        let body = body_of(op, 0)?;
        self.nest((&[counter], elem), (&[], inits), &mut |executor, index, carried| {
            executor.yielded(op, body, index, carried)
        })
    }

    /// Runs the body of a loop, which must yield a value for each that is carried.
    fn yielded(
        &mut self,
        op: &Reading<'a>,
        body: &ReadRegion<'a>,
        index: &[Symbolic],
        carried: Vec<Symbolic>,
    ) -> Results {
        let count = carried.len();
        let next = self.call_region(op.op, body, [index, &carried].concat())?;
        if next.as_ref().is_some_and(|it| it.len() != count) {
            Err(wrong_count())
        } else {
            Ok(next)
        }
    }

    pub(super) fn for_loop(&mut self, op: &Reading<'a>) -> Results {
        let stated =
            op.types("step").first().copied().or(self.code.body.type_of(op.value("step")?));
        let elem = stated.map_or(Scalar::Index, |ty| ty.elem());
        let [lower, upper, step] =
            ["lower_bound", "upper_bound", "step"].map(|it| self.bound(op.value(it)?, elem));
        let (lower, upper, step, is_unsigned) = (lower?, upper?, step?, op.flag("unsigned_cmp"));
        let width = elem.bits(self.workspace.setting.index_bits);
        if [lower, upper, step].iter().any(|it| self.workspace.terms.width(*it) != width) {
            return Err(Stop::invalid("its bounds and its step do not have one type"));
        }
        let inits = self.inits(op, "init_args")?;
        self.sequential(
            op,
            Counter { lower, upper, step, is_unsigned, is_parallel: false },
            elem,
            inits,
        )
    }

    /// The largest of `exprs`, or else the smallest.
    fn affine_bound(
        &mut self,
        exprs: &[AffineExpr],
        (dims, operands): (usize, &[Value]),
        is_largest: bool,
    ) -> Result<Term, Stop> {
        let operands = operands.iter().map(|it| self.integer(*it, Scalar::Index));
        let operands = operands.collect::<Result<Vec<_>, _>>()?;
        let ((dims, symbols), mut bound) =
            (operands.split_at_checked(dims).ok_or_else(wrong_count)?, None);
        for expr in exprs {
            let lane = affine::evaluate(self, expr, dims, symbols)?;
            let is_defined = self.terms().not(lane.poison);
            self.require(is_defined);
            let (terms, other) = (self.terms(), bound.unwrap_or(lane.bits));
            let is_less = terms.apply(
                Prim::Slt,
                &if is_largest { [other, lane.bits] } else { [lane.bits, other] },
            );
            bound = Some(terms.ite(is_less, lane.bits, other));
        }
        bound.ok_or_else(wrong_count)
    }

    pub(super) fn affine_for(&mut self, op: &Reading<'a>) -> Results {
        let [lower, upper] = ["lower", "upper"].map(|end| {
            let (map, operands) =
                (op.map(&format!("{end}_bound_map"))?, op.values(&format!("{end}_bound_operands")));
            self.affine_bound(&map.results, (map.dims, operands), end == "lower")
        });
        let (lower, upper, step) = (lower?, upper?, self.number(op.integer("step")?));
        let (inits, counter) = (
            self.inits(op, "inits")?,
            Counter { lower, upper, step, is_unsigned: false, is_parallel: false },
        );
        self.sequential(op, counter, Scalar::Index, inits)
    }

    pub(super) fn affine_parallel(&mut self, op: &Reading<'a>) -> Results {
        if !op.op.results.is_empty() {
            return Err(Stop::unsupported("its reductions are not modelled"));
        }
        let (mut operands, mut bounds) = (op.values("map_operands"), [const { Vec::new() }; 3]);
        for (bounds, end) in bounds.iter_mut().zip(["lower", "upper"]) {
            let map = op.map(&format!("{end}_bounds_map"))?;
            let (own, others) =
                operands.split_at_checked(map.dims + map.symbols).ok_or_else(wrong_count)?;
            let mut exprs = &map.results[..];
            for count in op.integers(&format!("{end}_bounds_groups"))? {
                let (group, rest) =
                    exprs.split_at_checked(count as usize).ok_or_else(wrong_count)?;
                bounds.push(self.affine_bound(group, (map.dims, own), end == "lower")?);
                exprs = rest;
            }
            operands = others;
        }
        bounds[2] = op.integers("steps")?.into_iter().map(|step| self.number(step)).collect();
        let body = body_of(op, 0)?;
        self.parallel_nest(bounds, Vec::new(), &mut |executor, index, none| {
            executor.yielded(op, body, index, none)
        })
    }

    pub(super) fn parallel(&mut self, op: &Reading<'a>) -> Results {
        let values = ["lower_bound", "upper_bound", "step"].map(|name| op.values(name));
        let (mut bounds, mut is_reached) = ([const { Vec::new() }; 3], self.terms().bool(true));
        for at in 0..values[0].len() {
            // As in its lowering, an inner bound counts only if the outer loops run.
            for (bounds, values) in bounds.iter_mut().zip(values) {
                let value = *values.get(at).ok_or_else(wrong_count)?;
                bounds.push(self.under(is_reached, |it| it.bound(value, Scalar::Index))?);
            }
            let parts = [is_reached, bounds[0][at], bounds[1][at]];
            is_reached =
                self.terms().build(parts, |[so_far, lower, upper]| so_far & lower.slt(upper));
        }
        let (inits, body) = (self.inits(op, "init_vals")?, body_of(op, 0)?);
        let last = body.region.blocks.first().and_then(|block| block.ops.last());
        let reduce = match last.filter(|_| !inits.is_empty()) {
            Some(Op::Foreign(last)) => {
                let def =
                    self.code.mlir.registry.role(&last.name).filter(|it| it.role == Role::Reduce);
                Some(reading::read(self.code, last, def.ok_or_else(wrong_count)?)?)
            }
            _ => None,
        };
        let this = self.current;
        self.parallel_nest(bounds, inits, &mut |executor, index, carried| {
            let Some(given) = executor.call_region(op.op, body, index.to_vec())? else {
                return Ok(None);
            };
            (given.len() == carried.len()).then_some(()).ok_or_else(wrong_count)?;
            if !given.is_empty() {
                let combined =
                    given.iter().flat_map(|it| it.lanes.iter().map(|lane| lane.bits)).collect();
                executor.current = this;
                executor.depends_on_order(
                    "the order in which its results are combined is open",
                    combined,
                );
            }
            let mut next = Vec::new();
            for (at, pair) in carried.into_iter().zip(given).enumerate() {
                let reduce = reduce.as_ref().ok_or_else(wrong_count)?;
                let combiner = body_of(reduce, at)?;
                let combined = executor.call_region(reduce.op, combiner, vec![pair.0, pair.1])?;
                next.push(combined.and_then(|mut it| it.pop()).ok_or_else(wrong_count)?);
            }
            Ok(Some(next))
        })
    }

    pub(super) fn forall(&mut self, op: &Reading<'a>) -> Results {
        let [lower, upper, step] = ["lower_bound", "upper_bound", "step"].map(|name| {
            let bound = |it| match it {
                Mixed::Static(number) => Ok(self.number(number)),
                Mixed::Dynamic(value) => self.bound(value, Scalar::Index),
            };
            op.mixed(name)?.into_iter().map(bound).collect::<Result<Vec<_>, _>>()
        });
        let (inits, body) = (self.inits(op, "outputs")?, body_of(op, 0)?);
        let bounds = [lower?, upper?, step?];
        let outputs = body.arguments.get(bounds[0].len()..).unwrap_or_default();
        self.with_outputs(outputs.to_vec(), |executor| {
            executor.parallel_nest(bounds, inits, &mut |executor, index, carried| {
                if executor.call_region(op.op, body, [index, &carried].concat())?.is_none() {
                    return Ok(None);
                } else if outputs.is_empty() {
                    return Ok(Some(carried));
                }
                // What is inserted into a shared output has taken its place.
                outputs.iter().map(|it| executor.value(*it)).collect::<Result<_, _>>().map(Some)
            })
        })
    }

    pub(super) fn while_loop(&mut self, op: &Reading<'a>) -> Results {
        let (test, body, mut exits) = (body_of(op, 0)?, body_of(op, 1)?, Vec::new());
        let (inits, captured) = (self.inits(op, "inits")?, self.captured.clone());
        let it = Loop { id: (op.op.origin, 0), inits, captured, counter: None };
        self.run_loop(it, &mut |executor, carried| {
            let count = carried.len();
            let Some(mut results) = executor.call_region(op.op, test, carried)? else {
                return Ok(Iteration { next: None, may_leave: false });
            };
            let is_condition =
                |first: &&Symbolic| first.ty.is_scalar() && first.ty.elem() == Scalar::BOOL;
            results.first().filter(is_condition).ok_or_else(wrong_count)?;
            let goes_on = results.remove(0).lanes[0].bits;
            let leaves = executor.terms().not(goes_on);
            let state = executor.narrowed(leaves);
            exits.push(Exit { state, results: results.clone() });
            executor.state = executor.narrowed(goes_on);
            let next = executor.call_region(op.op, body, results)?;
            next.iter().all(|next| next.len() == count).then_some(()).ok_or_else(wrong_count)?;
            Ok(Iteration { next, may_leave: !executor.is_dead(state) })
        })?;
        self.resume(exits)
    }
}
