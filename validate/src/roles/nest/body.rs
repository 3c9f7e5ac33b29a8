//! What one iteration of a nest computes: a region, or the formula of a named op.

use super::formula::Formula;
use crate::execute::{Executor, Stop};
use crate::flow::Closure;
use crate::reading::{ReadRegion, Reading, unreadable};
use crate::roles::tensor::{check, lane_of};
use crate::walk::{each_op, uses};
use plumb_ir::{Payload, Scalar, Term};
use plumb_semantics::Lane;

pub(super) struct Body<'a> {
    code: Code<'a>,
    /// The type of the elements of each operand.
    elems: Vec<Scalar>,
    inputs: usize,
    /// Whether it uses the element of each operand.
    pub reads: Vec<bool>,
    /// Whether it surely has no effect, and reads no memory.
    pub is_pure: bool,
    /// Whether it may do more than read memory.
    pub may_write: bool,
}

enum Code<'a> {
    /// With the number of its arguments.
    Region(Closure<'a>, usize),
    Formula(Formula<'a>),
}

impl<'a> Body<'a> {
    pub fn of(
        executor: &mut Executor<'a, '_>,
        reading: &Reading<'a>,
        elems: Vec<Scalar>,
        inputs: usize,
    ) -> Result<Self, Stop> {
        if let Some(region) = reading.regions.first().filter(|it| !it.region.blocks.is_empty()) {
            return Body::of_region(executor, region, elems, inputs);
        }
        let formula = formula(executor, reading, &elems, inputs)?;
        let reads = (0..elems.len()).map(|at| formula.reads(at)).collect();
        Ok(Body {
            code: Code::Formula(formula),
            elems,
            inputs,
            reads,
            is_pure: true,
            may_write: false,
        })
    }

    fn of_region(
        executor: &mut Executor<'a, '_>,
        region: &ReadRegion<'a>,
        elems: Vec<Scalar>,
        inputs: usize,
    ) -> Result<Self, Stop> {
        let count = region.arguments.len();
        check(count == inputs || count == elems.len())?;
        let mut reads = vec![false; elems.len()];
        each_op(region.region, &mut |op| {
            let used = uses(op);
            reads
                .iter_mut()
                .zip(&region.arguments)
                .for_each(|(reads, it)| *reads |= used.contains(it));
        });
        let closure = Closure::of(executor, region)?;
        let is_pure = closure.is_pure(executor);
        let only_reads = closure.is_pure_but_for(executor, &["index", "load", "affine_load"]);
        Ok(Body {
            code: Code::Region(closure, count),
            elems,
            inputs,
            reads,
            is_pure,
            may_write: !only_reads,
        })
    }

    /// The new element of each output.
    pub fn call(
        &self,
        executor: &mut Executor<'a, '_>,
        position: &[Term],
        lanes: &[Lane],
    ) -> Result<Vec<Lane>, Stop> {
        let results = match &self.code {
            Code::Formula(formula) => vec![formula.compute(executor, lanes)?],
            Code::Region(closure, count) => {
                let arguments = lanes.iter().zip(&self.elems).take(*count);
                let arguments =
                    arguments.map(|(lane, elem)| executor.scalar(*lane, *elem)).collect();
                let outer = std::mem::replace(&mut executor.position, position.to_vec());
                let results = closure.call(executor, arguments);
                executor.position = outer;
                results?
            }
        };
        let elems = &self.elems[self.inputs..];
        check(results.len() == elems.len())?;
        results.iter().zip(elems).map(|(result, elem)| lane_of(result, *elem)).collect()
    }
}

/// What an op with no region computes. One with a `kind` applies that word to its inputs, and the word may
/// stand for another named op.
fn formula<'a>(
    executor: &mut Executor<'a, '_>,
    reading: &Reading<'a>,
    elems: &[Scalar],
    inputs: usize,
) -> Result<Formula<'a>, Stop> {
    let &[result] = &elems[inputs..] else { return Err(unreadable()) };
    let operand = |at: usize| Formula::operand(at, elems[at]);
    if let Some(payload) = &reading.payload {
        // MLIR hands a reduction's op the value so far first.
        let so_far = (reading.def.name == "linalg_reduce").then_some(inputs);
        let operands = so_far.into_iter().chain(0..inputs).map(operand).collect();
        return Formula::shorthand(executor, payload, operands, result);
    }
    let payload = match &reading.def.payload {
        Some(payload) => payload.clone(),
        None if reading.attribute("kind").is_some() => {
            let (word, registry) = (reading.case("kind")?, &executor.validator.registry);
            let named =
                reading.def.ops_for(word).iter().find_map(|it| registry.role(it)?.payload.clone());
            named.unwrap_or_else(|| {
                Payload::Call(word.into(), (0..inputs).map(Payload::Operand).collect())
            })
        }
        None if reading.optional("input").is_some() => Payload::Operand(0),
        None => return Err(unreadable()),
    };
    Formula::of(executor, reading, &payload, (elems, result))
}
