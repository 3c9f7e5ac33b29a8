//! The roles of operators that combine elements along an axis or over a window.
//!
//! Floats may be summed in any order, and within an error. They are summed here in one order that is allowed,
//! so a difference counts only where every order gives the same, exact, result.

use super::single;
use crate::execute::{Executor, Side, Stop, Symbolic};
use crate::reading::{Reading, unreadable};
use crate::roles::nest::{Fold, Formula, Output, number};
use crate::roles::tensor::{Tensor, check, constant, either, make, product, require_same};
use plumb_ir::{FloatKind, FloatPrim, Prim, Scalar, Term, Type};
use plumb_semantics::Lane;
use std::rc::Rc;

/// How many terms a float sum of no fixed length may have in a counterexample.
const FEW_TERMS: usize = 8;

/// The factors for which a float sum or product is exact in every order: whole numbers below a limit.
#[derive(Clone, Copy)]
struct Exact {
    limit: Option<i64>,
}

impl Exact {
    /// For `count` terms in `elem`, each a product of so many `factors`. With none, they are multiplied.
    fn new(
        executor: &mut Executor,
        elem: Scalar,
        count: Term,
        factors: Option<u32>,
    ) -> Result<Exact, Stop> {
        let Some(kind) = elem.float() else { return Ok(Exact { limit: None }) };
        executor.take_liberty(super::super::ANY_ORDER, Vec::new());
        if executor.side == Side::After {
            return Ok(Exact { limit: None });
        }
        let most = constant(executor, count).unwrap_or(FEW_TERMS).clamp(1, 1 << 30) as u32;
        let precision = kind.precision().min(24);
        let bits = match factors {
            Some(factors) => precision.saturating_sub((most + 1).ilog2() + 1) / factors,
            None => (precision / most).max(1),
        };
        let is_long = executor.terms().build([count], |[count]| count.like(most).ult(count));
        Exact::doubt(executor, is_long);
        Ok(Exact { limit: Some(1 << bits) })
    }

    fn doubt(executor: &mut Executor, condition: Term) {
        executor.doubt_if(condition, "it may combine floats in another order, or round otherwise");
    }

    fn note_factor(self, executor: &mut Executor, lane: Lane, elem: Scalar) -> Result<(), Stop> {
        let Some((limit, kind)) = self.limit.zip(elem.float()) else { return Ok(()) };
        let limit = number(executor, limit, elem)?.bits;
        let is_inexact = executor.terms().build([lane.bits, limit], |[bits, limit]| {
            let prim = Prim::Float(FloatPrim::RoundIntegral, kind);
            let whole = bits.arena.apply(prim, &[bits, bits.nearest_even()]);
            !(whole.equals(bits) & (bits & !bits.sign_mask()).ult(limit))
        });
        Exact::doubt(executor, is_inexact);
        Ok(())
    }

    /// A result of zero may have either sign.
    fn note_result(self, executor: &mut Executor, lane: Lane) {
        if self.limit.is_some() {
            let is_zero =
                executor.terms().build([lane.bits], |[it]| (it & !it.sign_mask()).is_zero());
            Exact::doubt(executor, is_zero);
        }
    }
}

/// The value that changes nothing when it is combined by `kind`.
fn neutral(
    executor: &mut Executor,
    reading: &Reading,
    kind: &str,
    elem: Scalar,
) -> Result<Lane, Stop> {
    let zero = number(executor, 0, elem)?;
    let ignores_nan =
        reading.attribute("nan_mode").is_some() && reading.case("nan_mode")? == "IGNORE";
    let is_unsigned = matches!(elem, Scalar::Int(_, plumb_ir::Signedness::Unsigned));
    let is_max = match kind {
        "add" | "or" => return Ok(zero),
        "mul" | "and" => return number(executor, 1, elem),
        "max" | "min" => kind == "max",
        _ => return Err(unreadable()),
    };
    let infinity = elem
        .float()
        .map_or(Some(Default::default()), FloatKind::infinity)
        .ok_or_else(unreadable)?;
    let bits = executor.terms().build([zero.bits], |[zero]| {
        let least = if is_unsigned { zero } else { zero.sign_mask() };
        match elem.float() {
            Some(kind) if ignores_nan => zero.like(kind.nan()),
            Some(_) if is_max => zero.like(infinity) | least,
            Some(_) => zero.like(infinity),
            None if is_max => least,
            None => !least,
        }
    });
    Ok(Lane { bits, ..zero })
}

/// A result of these `extents`, each of whose elements combines the iterations of loops of these `counts`.
struct Sum {
    ty: Type,
    extents: Vec<Term>,
    counts: Vec<Term>,
    /// The type in which it accumulates.
    elem: Scalar,
    exact: Exact,
}

impl Sum {
    /// `step` gets the element's index followed by the counters. `finish` makes the element of the total.
    fn run<'a>(
        self,
        executor: &mut Executor<'a, '_>,
        start: impl Fn(&mut Executor<'a, '_>, &[Term]) -> Result<Lane, Stop> + 'a,
        step: impl Fn(&mut Executor<'a, '_>, &[Term], Lane) -> Result<Lane, Stop> + 'a,
        finish: impl Fn(&mut Executor<'a, '_>, &[Term], Lane) -> Result<Lane, Stop> + 'a,
    ) -> Result<Symbolic, Stop> {
        let Sum { ty, extents, counts, elem, exact } = self;
        let init = make(executor, (ty.with_elem(elem), elem), &extents, start)?;
        let axes = (0..extents.len()).map(Some).collect();
        let outputs = vec![Output { init: Tensor::new(executor, init)?, axes, is_read: true }];
        let step = move |executor: &mut Executor<'a, '_>, position: &[Term], so_far: Vec<Lane>| {
            Ok(vec![step(executor, position, so_far[0])?])
        };
        let bounds = [&extents[..], &counts].concat();
        let totals = Fold { bounds, outputs, step: Rc::new(step) }.run(executor)?.remove(0);
        executor.tabulate(ty, &extents, move |executor, index| {
            let total = executor.element(&totals, index)?;
            let lane = finish(executor, index, total)?;
            exact.note_result(executor, lane);
            Ok(lane)
        })
    }
}

/// Builds formulas whose results are all of one type.
struct Words<'w, 'a, 'r> {
    executor: &'w Executor<'a, 'r>,
    reading: &'w Reading<'a>,
    elem: Scalar,
}

impl<'a> Words<'_, 'a, '_> {
    fn call(&self, word: &str, operands: Vec<Formula<'a>>) -> Result<Formula<'a>, Stop> {
        Formula::call(self.executor, self.reading, word, operands, self.elem)
    }

    fn cast(&self, operand: usize, from: Scalar) -> Result<Formula<'a>, Stop> {
        self.call("cast", vec![Formula::operand(operand, from)])
    }

    /// Operand 0, which is the total so far, combined with `term`.
    fn combined(&self, kind: &str, term: Formula<'a>) -> Result<Formula<'a>, Stop> {
        self.call(kind, vec![Formula::operand(0, self.elem), term])
    }

    /// Operand `at` less the next, which is its zero point. Only bytes have one.
    fn centered(&self, at: usize, from: Scalar) -> Result<Formula<'a>, Stop> {
        match from == Scalar::int(8) {
            true => self.call("sub", vec![self.cast(at, from)?, self.cast(at + 1, from)?]),
            false => self.cast(at, from),
        }
    }

    /// The total so far, plus the product of operands 1 and 3.
    fn multiply_add(&self, elems: [Scalar; 2]) -> Result<Formula<'a>, Stop> {
        let factors = vec![self.centered(1, elems[0])?, self.centered(3, elems[1])?];
        self.combined("add", self.call("mul", factors)?)
    }
}

/// The zero point of `tensor`. It is undefined behaviour unless that is zero, or the elements are bytes.
fn zero_point(
    executor: &mut Executor,
    reading: &Reading,
    name: &str,
    elem: Scalar,
) -> Result<Lane, Stop> {
    let point = single(executor, reading, name)?;
    check(point.ty.elem() == elem)?;
    if elem == Scalar::int(8) {
        return Ok(point.lanes[0]);
    }
    let Lane { bits, poison } = executor.branched_on(point.lanes[0])?;
    let is_zero = executor.terms().build([bits, poison], |[bits, poison]| {
        !poison & (if elem.is_int() { bits } else { bits & !bits.sign_mask() }).is_zero()
    });
    executor.require(is_zero);
    number(executor, 0, elem)
}

/// The type of the elements that is least precise, of those that are floats.
fn coarsest(elems: [Scalar; 2]) -> Scalar {
    let precision = |elem: &Scalar| elem.float().map_or(u32::MAX, FloatKind::precision);
    std::cmp::min_by_key(elems[0], elems[1], precision)
}

pub(super) fn along_axis<'a>(
    executor: &mut Executor<'a, '_>,
    reading: &Reading<'a>,
) -> Result<Symbolic, Stop> {
    let (input, ty) = (Tensor::operand(executor, reading, "input")?, reading.result()?);
    let (axis, kind, own) = (input.axis(reading, "axis")?, reading.case("kind")?, input.elem());
    check(ty.elem() == own)?;
    let mut extents = input.extents.clone();
    let count = std::mem::replace(&mut extents[axis], executor.number(1));
    let is_wider = kind == "add" && own.float() == Some(FloatKind::BF16);
    let elem = if is_wider { Scalar::Float(FloatKind::F32) } else { own };
    let exact = match kind {
        "add" | "mul" => Exact::new(executor, own, count, (kind == "add").then_some(1))?,
        _ => Exact { limit: None },
    };
    let is_empty = executor.terms().is(count, 0u8);
    executor.doubt_if(is_empty, "what it gives for an empty axis is not specified");
    let start = neutral(executor, reading, kind, elem)?;
    let words = Words { executor, reading, elem };
    let step = words.combined(kind, words.cast(1, own)?)?;
    let finish = Words { elem: own, ..words }.cast(0, elem)?;
    Sum { ty, extents, counts: vec![count], elem, exact }.run(
        executor,
        move |_, _| Ok(start),
        move |executor, position, so_far| {
            let mut index = position.to_vec();
            index.swap_remove(axis);
            let lane = input.at(executor, &index)?;
            exact.note_factor(executor, lane, own)?;
            step.lane(executor, &[so_far, lane])
        },
        move |executor, _, total| finish.lane(executor, &[total]),
    )
}

/// The two operands of a dot product, and how it adds the product of an element of each.
struct Factors<'a> {
    input: Tensor,
    weight: Tensor,
    zero_points: [Lane; 2],
    formula: Formula<'a>,
}

impl<'a> Factors<'a> {
    fn of(
        executor: &mut Executor<'a, '_>,
        reading: &Reading<'a>,
        elem: Scalar,
    ) -> Result<Self, Stop> {
        let input = Tensor::operand(executor, reading, "input")?;
        let weight = Tensor::operand(executor, reading, "weight")?;
        let zero_points = [
            zero_point(executor, reading, "input_zp", input.elem())?,
            zero_point(executor, reading, "weight_zp", weight.elem())?,
        ];
        let formula =
            Words { executor, reading, elem }.multiply_add([input.elem(), weight.elem()])?;
        Ok(Factors { input, weight, zero_points, formula })
    }

    fn add(
        &self,
        executor: &mut Executor<'a, '_>,
        exact: Exact,
        [so_far, input, weight]: [Lane; 3],
    ) -> Result<Lane, Stop> {
        exact.note_factor(executor, input, self.input.elem())?;
        exact.note_factor(executor, weight, self.weight.elem())?;
        self.formula
            .lane(executor, &[so_far, input, self.zero_points[0], weight, self.zero_points[1]])
    }
}

pub(super) fn matmul<'a>(
    executor: &mut Executor<'a, '_>,
    reading: &Reading<'a>,
) -> Result<Symbolic, Stop> {
    let ty = reading.result()?;
    let factors = Factors::of(executor, reading, ty.elem())?;
    let (&[batches, rows, count], &[own_batches, own_count, columns]) =
        (&factors.input.extents[..], &factors.weight.extents[..])
    else {
        return Err(unreadable());
    };
    require_same(executor, &[batches, count], &[own_batches, own_count])?;
    let (elem, extents) = (ty.elem(), vec![batches, rows, columns]);
    let exact = Exact::new(executor, elem, count, Some(2))?;
    Sum { ty, extents, counts: vec![count], elem, exact }.run(
        executor,
        move |executor, _| number(executor, 0, elem),
        move |executor, at, so_far| {
            let input = factors.input.at(executor, &[at[0], at[1], at[3]])?;
            let weight = factors.weight.at(executor, &[at[0], at[3], at[2]])?;
            factors.add(executor, exact, [so_far, input, weight])
        },
        |_, _, total| Ok(total),
    )
}

/// How a kernel slides over the axes of an input between its first, the batch, and its last, the channel.
struct Window {
    input: Tensor,
    axes: Vec<WindowAxis>,
}

#[derive(Clone, Copy)]
struct WindowAxis {
    pad: [i64; 2],
    stride: i64,
    dilation: i64,
    kernel: Term,
}

impl Window {
    fn of(reading: &Reading, input: &Tensor, kernel: &[Term]) -> Result<Window, Stop> {
        let (pad, strides, rank) =
            (reading.integers("pad")?, reading.integers("stride")?, kernel.len());
        let dilations = reading
            .attribute("dilation")
            .map_or(Ok(vec![1; rank]), |_| reading.integers("dilation"))?;
        check(
            [pad.len(), strides.len(), dilations.len(), input.rank()]
                == [2 * rank, rank, rank, rank + 2],
        )?;
        let are_from = |least, list: &[i64]| list.iter().all(|it| (least..1 << 30).contains(it));
        check(are_from(0, &pad) && are_from(1, &strides) && are_from(1, &dilations))?;
        let axis = |at: usize| WindowAxis {
            pad: [pad[2 * at], pad[2 * at + 1]],
            stride: strides[at],
            dilation: dilations[at],
            kernel: kernel[at],
        };
        Ok(Window { input: input.clone(), axes: (0..rank).map(axis).collect() })
    }

    /// The window of a pool, whose padding must be less than its kernel.
    fn of_pool(executor: &mut Executor, reading: &Reading) -> Result<Window, Stop> {
        let (input, sizes) =
            (Tensor::operand(executor, reading, "input")?, reading.integers("kernel")?);
        let kernel: Vec<_> = sizes.iter().map(|it| executor.number(*it)).collect();
        let window = Window::of(reading, &input, &kernel)?;
        let is_covered = |(axis, size): (&WindowAxis, i64)| axis.pad.iter().all(|it| *it < size);
        check(window.axes.iter().zip(sizes).all(is_covered))?;
        Ok(window)
    }

    fn kernel(&self) -> Vec<Term> {
        self.axes.iter().map(|axis| axis.kernel).collect()
    }

    /// The extents of the result. It is undefined behaviour unless the last window ends where the padding does.
    fn extents(&self, executor: &mut Executor, channels: Term) -> Vec<Term> {
        let mut extents = vec![self.input.extents[0]];
        for (axis, &extent) in self.axes.iter().zip(&self.input.extents[1..]) {
            let WindowAxis { pad, stride, dilation, kernel } = *axis;
            let span = executor.terms().build([extent, kernel], |[extent, kernel]| {
                extent + extent.number(pad[0] + pad[1] + dilation - 1)
                    - kernel * kernel.number(dilation)
            });
            let steps = match stride {
                1 => span,
                _ => executor.terms().build([span], |[span]| span / span.number(stride)),
            };
            let fits = executor.terms().build([span, steps, extent], |[span, steps, extent]| {
                let is_whole =
                    if stride == 1 { span } else { steps * span.number(stride) }.equals(span);
                !span.is_negative() & !extent.is_zero() & is_whole
            });
            executor.require(fits);
            let count = executor.terms().build([steps], |[steps]| steps + steps.like(1u8));
            extents.push(executor.normal(count));
        }
        extents.push(channels);
        extents
    }

    /// The element at `offsets` in the window of the result's `index`, or `padding`.
    fn at(
        &self,
        executor: &mut Executor,
        (index, offsets): (&[Term], &[Term]),
        channel: Term,
        padding: Lane,
    ) -> Result<Lane, Stop> {
        let (mut own, mut conditions) = (vec![index[0]], Vec::new());
        for (at, axis) in self.axes.iter().enumerate() {
            let place = executor.terms().build([index[at + 1], offsets[at]], |[outer, inner]| {
                outer * outer.number(axis.stride) + inner * inner.number(axis.dilation)
                    - outer.number(axis.pad[0])
            });
            own.push(executor.normal(place));
            if axis.pad != [0, 0] {
                conditions.push(executor.within(&[own[at + 1]], &[self.input.extents[at + 1]]));
            }
        }
        own.push(channel);
        let is_inside = executor.terms().all_of(conditions);
        either(executor, is_inside, |it| self.input.at(it, &own), |_| Ok(padding))
    }

    /// How many elements of the window of the result's `index` are not padding.
    fn count(&self, executor: &mut Executor, index: &[Term]) -> Term {
        let along = |(at, axis): (usize, &WindowAxis)| match axis.pad {
            [0, 0] => axis.kernel,
            [low, _] => {
                let operands = [index[at + 1], axis.kernel, self.input.extents[at + 1]];
                executor.terms().build(operands, |[outer, kernel, extent]| {
                    let start = outer * outer.number(axis.stride) - outer.number(low);
                    (start + kernel).umin(extent)
                        - start.is_negative().select(start.like(0u8), start)
                })
            }
        };
        let counts: Vec<_> = self.axes.iter().enumerate().map(along).collect();
        product(executor, &counts)
    }
}

/// The padding takes part in the products. Floats start from the bias, unless the convolution is depthwise.
pub(super) fn convolution<'a>(
    executor: &mut Executor<'a, '_>,
    reading: &Reading<'a>,
) -> Result<Symbolic, Stop> {
    let (ty, elem) = (reading.result()?, reading.type_attribute("acc_type")?.elem());
    let (factors, bias) =
        (Factors::of(executor, reading, elem)?, Tensor::operand(executor, reading, "bias")?);
    let (is_depthwise, weights) =
        (reading.def.name != "convolution", factors.weight.extents.clone());
    let rank = weights.len();
    check(rank > 2 && bias.rank() == 1 && bias.elem() == ty.elem())?;
    let (kernel, own, multiplier, channels) = match is_depthwise {
        true => (
            &weights[..rank - 2],
            weights[rank - 2],
            weights[rank - 1],
            product(executor, &weights[rank - 2..]),
        ),
        false => (&weights[1..rank - 1], weights[rank - 1], weights[0], weights[0]),
    };
    let window = Window::of(reading, &factors.input, kernel)?;
    require_same(executor, &factors.input.extents[rank - 1..], &[own])?;
    let (is_shared, is_own) =
        (executor.terms().is(bias.extents[0], 1u8), executor.same(bias.extents[0], channels));
    let has_bias = executor.terms().or(is_shared, is_own);
    executor.require(has_bias);
    let counts = [kernel, &[own][..usize::from(!is_depthwise)]].concat();
    let count = product(executor, &counts);
    let exact = Exact::new(executor, coarsest([elem, ty.elem()]), count, Some(2))?;
    let bias_at = Rc::new(move |executor: &mut Executor<'a, '_>, index: &[Term]| {
        let zero = executor.number(0);
        let channel = executor.terms().ite(is_shared, zero, index[rank - 1]);
        let lane = bias.at(executor, &[channel])?;
        exact.note_factor(executor, lane, bias.elem()).map(|()| lane)
    });
    let (first_bias, is_first) = (bias_at.clone(), elem.float().is_some() && !is_depthwise);
    let words = Words { executor, reading, elem };
    let start = is_first.then(|| words.cast(0, ty.elem())).transpose()?;
    let words = Words { elem: ty.elem(), ..words };
    let finish = match words.cast(0, elem)? {
        total if is_first => total,
        total => words.call("add", vec![Formula::operand(1, ty.elem()), total])?,
    };
    Sum { ty, extents: window.extents(executor, channels), counts, elem, exact }.run(
        executor,
        move |executor, index| match &start {
            Some(start) => {
                first_bias(executor, index).and_then(|bias| start.lane(executor, &[bias]))
            }
            None => number(executor, 0, elem),
        },
        move |executor, position, so_far| {
            let ((index, counters), last) = (position.split_at(rank), position[rank - 1]);
            let (channel, weight) = if !is_depthwise {
                (counters[rank - 2], [&[last], counters].concat())
            } else if constant(executor, multiplier) == Some(1) {
                (last, [counters, &[last, executor.number(0)]].concat())
            } else {
                let parts = [Prim::UDiv, Prim::URem]
                    .map(|it| executor.terms().apply(it, &[last, multiplier]));
                (parts[0], [counters, &parts].concat())
            };
            let input = window.at(executor, (index, counters), channel, factors.zero_points[0])?;
            let weight = factors.weight.at(executor, &weight)?;
            factors.add(executor, exact, [so_far, input, weight])
        },
        move |executor, index, total| {
            let bias = bias_at(executor, index)?;
            finish.lane(executor, &[total, bias])
        },
    )
}

/// Combines the elements of each window by `kind`, in `elem`.
fn pool<'a>(
    executor: &mut Executor<'a, '_>,
    reading: &Reading<'a>,
    window: Rc<Window>,
    (kind, elem, exact): (&str, Scalar, Exact),
    finish: impl Fn(&mut Executor<'a, '_>, &[Term], Lane) -> Result<Lane, Stop> + 'a,
) -> Result<Symbolic, Stop> {
    let (ty, own, rank) = (reading.result()?, window.input.elem(), window.input.rank());
    check(ty.elem() == own)?;
    let (start, padding) =
        (neutral(executor, reading, kind, elem)?, neutral(executor, reading, kind, own)?);
    let words = Words { executor, reading, elem };
    let step = words.combined(kind, words.cast(1, own)?)?;
    let extents = window.extents(executor, window.input.extents[rank - 1]);
    Sum { ty, extents, counts: window.kernel(), elem, exact }.run(
        executor,
        move |_, _| Ok(start),
        move |executor, position, so_far| {
            let lane = window.at(executor, position.split_at(rank), position[rank - 1], padding)?;
            exact.note_factor(executor, lane, own)?;
            step.lane(executor, &[so_far, lane])
        },
        finish,
    )
}

pub(super) fn max_pool<'a>(
    executor: &mut Executor<'a, '_>,
    reading: &Reading<'a>,
) -> Result<Symbolic, Stop> {
    let window = Window::of_pool(executor, reading)?;
    let how = ("max", window.input.elem(), Exact { limit: None });
    pool(executor, reading, Rc::new(window), how, |_, _, total| Ok(total))
}

pub(super) fn average_pool<'a>(
    executor: &mut Executor<'a, '_>,
    reading: &Reading<'a>,
) -> Result<Symbolic, Stop> {
    let window = Rc::new(Window::of_pool(executor, reading)?);
    let (own, elem) = (window.input.elem(), reading.type_attribute("acc_type")?.elem());
    let words = Words { executor, reading, elem };
    let quotient = words.combined("div", words.cast(1, Scalar::int(32))?)?;
    let quotient = Words { elem: own, ..words }.call("cast", vec![quotient])?;
    for name in ["input_zp", "output_zp"] {
        zero_point(executor, reading, name, own)?;
    }
    let count = product(executor, &window.kernel());
    let exact = Exact::new(executor, coarsest([elem, own]), count, Some(1))?;
    pool(executor, reading, window.clone(), ("add", elem, exact), move |executor, index, total| {
        let count = window.count(executor, index);
        if exact.limit.is_some() {
            let rounds =
                executor.terms().build([count], |[it]| !(it & (it - it.like(1u8))).is_zero());
            Exact::doubt(executor, rounds);
        }
        let count = executor.terms().resize(count, 32);
        let count = Lane::defined(executor.terms(), count);
        quotient.lane(executor, &[total, count])
    })
}
