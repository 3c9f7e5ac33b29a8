//! The roles of ops that stand for a nest of loops over tensors or memrefs, as those of `linalg` do.
//!
//! The iterations run in order, the first loop outermost. Each reads one element of each operand, and replaces
//! one of each output. It is undefined behaviour if two that are parallel race through buffers that overlap.

mod body;
mod fold;
mod formula;
mod indexing;

pub(super) use fold::{Fold, Output};
pub(super) use formula::{Formula, number};

use super::tensor::{Tensor, check, constant, contents, dims, lane_of};
use crate::execute::{Executor, Memref, Side, Stop, Symbolic};
use crate::reading::{Reading, unreadable};
use body::Body;
use plumb_ir::{Scalar, Term, Value};
use plumb_mlir::{AffineExpr, AffineMap};
use plumb_semantics::Lane;
use std::rc::Rc;

/// The results of an op that has one of these roles, or `None` if it has another.
pub(super) fn run<'a>(
    executor: &mut Executor<'a, '_>,
    reading: &Reading<'a>,
) -> Option<Result<Vec<Symbolic>, Stop>> {
    match &reading.def.name[..] {
        "index" => Some(counter(executor, reading)),
        "generic" | "named_loops" | "map" | "linalg_reduce" | "linalg_transpose"
        | "linalg_broadcast" => {
            Some(Nest::of(executor, reading).and_then(|nest| nest.run(executor)))
        }
        _ => None,
    }
}

fn counter(executor: &mut Executor, reading: &Reading) -> Result<Vec<Symbolic>, Stop> {
    let at = usize::try_from(reading.integer("dim")?).ok();
    let counter = *at.and_then(|at| executor.position.get(at)).ok_or_else(unreadable)?;
    let lane = Lane::defined(executor.terms(), counter);
    Ok(vec![executor.scalar(lane, Scalar::Index)])
}

#[derive(Clone)]
enum Operand {
    Scalar(Lane, Scalar),
    Tensor(Tensor),
    Buffer(Symbolic, Memref),
}

impl Operand {
    fn of(executor: &mut Executor, value: Value) -> Result<Operand, Stop> {
        let value = executor.value(value)?;
        executor.needs_indices(value.ty)?;
        if executor.is_memref(value.ty) {
            let memref = executor.memref(&value)?;
            Ok(Operand::Buffer(value, memref))
        } else if dims(value.ty).is_ok() {
            Tensor::new(executor, value).map(Operand::Tensor)
        } else {
            check(!matches!(value.ty.elem(), Scalar::Opaque(_)))?;
            Ok(Operand::Scalar(lane_of(&value, value.ty.elem())?, value.ty.elem()))
        }
    }

    fn shape(&self) -> (Vec<Term>, Scalar) {
        match self {
            Operand::Scalar(_, elem) => (Vec::new(), *elem),
            Operand::Tensor(tensor) => (tensor.extents.clone(), tensor.elem()),
            Operand::Buffer(_, memref) => (memref.sizes.clone(), memref.elem),
        }
    }
}

#[derive(Clone)]
struct Nest<'a> {
    /// The inputs, and then the outputs.
    operands: Vec<Operand>,
    inputs: usize,
    maps: Vec<AffineMap>,
    bounds: Vec<Term>,
    /// The loops whose iterations may run in any order.
    parallel: Vec<usize>,
    body: Rc<Body<'a>>,
}

impl<'a> Nest<'a> {
    fn of(executor: &mut Executor<'a, '_>, reading: &Reading<'a>) -> Result<Self, Stop> {
        let groups =
            ["input", "inputs", "init", "inits", "outputs"].map(|name| reading.values(name));
        let (values, inputs) = (groups.concat(), groups[0].len() + groups[1].len());
        check(values.len() > inputs)?;
        let operands = values.into_iter().map(|value| Operand::of(executor, value));
        let operands: Vec<_> = operands.collect::<Result<_, _>>()?;
        let (shapes, elems): (Vec<_>, Vec<_>) = operands.iter().map(Operand::shape).unzip();
        let maps = indexing::maps(reading, &Vec::from_iter(shapes.iter().map(Vec::len)))?;
        let bounds = indexing::bounds(executor, &maps, &shapes)?;
        let indexes_output = |at: &usize| maps[inputs].results.contains(&AffineExpr::Dim(*at));
        let mut parallel = Vec::from_iter((0..bounds.len()).filter(indexes_output));
        if reading.attribute("iterator_types").is_some() {
            let kinds = reading.cases("iterator_types")?;
            check(kinds.len() == bounds.len())?;
            parallel.retain(|at| kinds[*at] != "reduction");
            for (at, kind) in kinds.into_iter().enumerate() {
                let is_apart = |map: &AffineMap| map.results.contains(&AffineExpr::Dim(at));
                let is_ordered = kind == "reduction" || constant(executor, bounds[at]) == Some(1);
                if !is_ordered && !maps[inputs..].iter().all(is_apart) {
                    return Err(Stop::unsupported(
                        "its parallel iterations may write the same element",
                    ));
                }
            }
        }
        let body = Rc::new(Body::of(executor, reading, elems, inputs)?);
        Ok(Nest { operands, inputs, maps, bounds, parallel, body })
    }

    fn run(mut self, executor: &mut Executor<'a, '_>) -> Result<Vec<Symbolic>, Stop> {
        // Only its loops tell which elements of a buffer it reads, and so whether it races.
        let has_buffers = self.operands.iter().any(|it| matches!(it, Operand::Buffer(..)));
        let may_race = has_buffers && executor.is_in_parallel();
        let may_fold = self.body.is_pure && !may_race && !executor.workspace.plan.keeps_nests;
        let axes = self.output_axes(executor).filter(|_| may_fold);
        let Some(axes) = axes.filter(|_| self.buffers_are_apart(executor)) else {
            self.require_no_race(executor)?;
            return self.in_order(executor);
        };
        executor.run.has_folded_nest = true;
        let mut buffers = Vec::new();
        for (at, operand) in self.operands.iter_mut().enumerate() {
            if let Operand::Buffer(value, memref) = operand {
                buffers.extend((at >= self.inputs).then(|| memref.clone()));
                *operand = Operand::Tensor(contents(executor, value)?);
            }
        }
        let results = self.folded(executor, axes)?;
        if buffers.is_empty() {
            return Ok(results);
        }
        check(buffers.len() == results.len())?;
        buffers
            .iter()
            .zip(&results)
            .try_for_each(|(memref, result)| executor.fill(memref, result))?;
        Ok(Vec::new())
    }

    fn require_no_race(&self, executor: &mut Executor) -> Result<(), Stop> {
        let ([one, other], are_two) = executor.any_two_iterations(&self.bounds, &self.parallel);
        if executor.terms().as_bool(are_two) == Some(false) {
            return Ok(());
        } else if self.body.may_write {
            let kinds = self.parallel.iter().map(|at| self.bounds[*at]).collect();
            executor.depends_on_order("the order of its body's effects is open", kinds);
        }
        let buffers = self.operands.iter().enumerate().filter_map(|(at, operand)| match operand {
            Operand::Buffer(_, memref) if at >= self.inputs || self.body.reads[at] => {
                Some((at, memref))
            }
            _ => None,
        });
        for (own, output) in buffers.clone().filter(|(at, _)| *at >= self.inputs) {
            for (at, memref) in buffers.clone().filter(|(at, _)| *at != own) {
                let is_elementwise = self.maps[at] == self.maps[own]
                    && self.parallel.len() == self.bounds.len()
                    && self.parallel.len() == output.sizes.len();
                if is_elementwise && executor.require_apart_or_same(output, memref) {
                    continue;
                }
                let (written, index) = executor.under(are_two, |executor| {
                    Ok((self.index(executor, own, &one)?, self.index(executor, at, &other)?))
                })?;
                executor.require_apart(are_two, (output, &written), (memref, &index))?;
            }
        }
        Ok(())
    }

    /// The loop of each axis of each output, if the outputs can be those of a [`Fold`].
    fn output_axes(&self, executor: &mut Executor) -> Option<Vec<Vec<Option<usize>>>> {
        let (one, mut all, mut common) = (executor.number(1), Vec::new(), None);
        for (map, output) in self.maps.iter().zip(&self.operands).skip(self.inputs) {
            let axis = |(expr, extent): (&AffineExpr, Term)| match expr {
                AffineExpr::Dim(at) => Some(Some(*at)),
                AffineExpr::Constant(0) if extent == one => Some(None),
                _ => None,
            };
            let axes: Vec<_> =
                map.results.iter().zip(output.shape().0).map(axis).collect::<Option<_>>()?;
            let mut loops: Vec<_> = axes.iter().flatten().copied().collect();
            loops.sort_unstable();
            let is_once = loops.windows(2).all(|pair| pair[0] != pair[1]);
            (is_once && *common.get_or_insert_with(|| loops.clone()) == loops).then_some(())?;
            all.push(axes);
        }
        Some(all)
    }

    /// Whether no iteration can see a store but through the element of an output that it indexes.
    fn buffers_are_apart(&self, executor: &mut Executor) -> bool {
        let buffers = self.operands.iter().enumerate().filter_map(|(at, operand)| match operand {
            Operand::Buffer(value, memref) => Some((at, value.ty, memref)),
            _ => None,
        });
        let buffers: Vec<_> = buffers.collect();
        buffers.iter().filter(|(at, ..)| *at >= self.inputs).all(|&(own, ty, output)| {
            let is_dense = executor.memref_type(ty).is_ok_and(|it| it.is_identity);
            let is_once = self.maps[own].results.len() == self.bounds.len()
                && self.maps[own].results.iter().all(|it| matches!(it, AffineExpr::Dim(_)));
            let is_apart = |&(at, _, other): &(usize, _, &Memref)| {
                let in_block = executor.same(output.block, other.block);
                let is_in_place = is_once && other == output && self.maps[at] == self.maps[own];
                at == own
                    || at < self.inputs && (is_in_place || !self.body.reads[at])
                    || executor.terms().as_bool(in_block) == Some(false)
            };
            is_dense && buffers.iter().all(is_apart)
        })
    }

    /// The index into the operand `at`. It is undefined behaviour if that is out of bounds.
    fn index(
        &self,
        executor: &mut Executor,
        at: usize,
        position: &[Term],
    ) -> Result<Vec<Term>, Stop> {
        let counters: Vec<_> =
            position.iter().map(|it| Lane::defined(executor.terms(), *it)).collect();
        let mut index = Vec::new();
        for expr in &self.maps[at].results {
            let Lane { bits, poison } = super::affine::evaluate(executor, expr, &counters, &[])?;
            let is_defined = executor.terms().not(poison);
            executor.require(is_defined);
            index.push(bits);
        }
        if !indexing::is_checked(&self.maps[at]) {
            let is_inside = executor.within(&index, &self.operands[at].shape().0);
            executor.require(is_inside);
        }
        Ok(index)
    }

    fn read(
        &self,
        executor: &mut Executor,
        (at, operand): (usize, &Operand),
        position: &[Term],
    ) -> Result<Lane, Stop> {
        let index = self.index(executor, at, position)?;
        match operand {
            _ if !self.body.reads[at] => executor.poison_lane(operand.shape().1),
            Operand::Scalar(lane, _) => Ok(*lane),
            Operand::Tensor(tensor) => tensor.at(executor, &index),
            Operand::Buffer(_, memref) => executor.load(memref, &index),
        }
    }

    fn folded(
        self,
        executor: &mut Executor<'a, '_>,
        axes: Vec<Vec<Option<usize>>>,
    ) -> Result<Vec<Symbolic>, Stop> {
        let output = |(at, axes): (usize, _)| match &self.operands[at] {
            Operand::Tensor(init) => {
                Ok(Output { init: init.clone(), axes, is_read: self.body.reads[at] })
            }
            _ => Err(unreadable()),
        };
        let outputs = (self.inputs..).zip(axes).map(output).collect::<Result<_, _>>()?;
        let bounds = self.bounds.clone();
        let step = move |executor: &mut Executor<'a, '_>, position: &[Term], so_far: Vec<Lane>| {
            let inputs = self.operands[..self.inputs].iter().enumerate();
            let lanes = inputs.map(|input| self.read(executor, input, position));
            let lanes = [lanes.collect::<Result<_, _>>()?, so_far].concat();
            self.body.call(executor, position, &lanes)
        };
        Fold { bounds, outputs, step: Rc::new(step) }.run(executor)
    }

    /// Runs the loops as they are written. They carry the outputs that are tensors.
    fn in_order(self, executor: &mut Executor<'a, '_>) -> Result<Vec<Symbolic>, Stop> {
        let tensor =
            |it: &Operand| if let Operand::Tensor(it) = it { Some(it.value.clone()) } else { None };
        let inits = self.operands[self.inputs..].iter().filter_map(tensor).collect();
        let loops: Vec<_> = (0..self.bounds.len()).collect();
        let mut position = vec![executor.number(0); loops.len()];
        // The loops of the new side have been searched for races, and so need no parallel partner.
        let parallel = if executor.side == Side::Before { &self.parallel[..] } else { &[] };
        fold::nested(
            executor,
            (&loops, &self.bounds, parallel),
            &mut position,
            inits,
            &mut |executor, position, carried| {
                let (mut operands, mut carried) = (self.operands.clone(), carried.into_iter());
                for output in &mut operands[self.inputs..] {
                    if let Operand::Tensor(tensor) = output {
                        tensor.value = carried.next().ok_or_else(unreadable)?;
                    }
                }
                let lanes = operands.iter().enumerate().map(|it| self.read(executor, it, position));
                let lanes: Vec<_> = lanes.collect::<Result<_, _>>()?;
                let (results, mut next) = (self.body.call(executor, position, &lanes)?, Vec::new());
                for ((at, output), lane) in
                    operands.into_iter().enumerate().skip(self.inputs).zip(results)
                {
                    let index = self.index(executor, at, position)?;
                    match output {
                        Operand::Scalar(..) => return Err(unreadable()),
                        Operand::Tensor(tensor) => next.push(tensor.with(executor, index, lane)?),
                        Operand::Buffer(_, memref) => executor.store(&memref, &index, lane)?,
                    }
                }
                Ok(next)
            },
        )
    }
}
