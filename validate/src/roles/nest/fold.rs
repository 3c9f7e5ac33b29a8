//! Tensors whose elements each go through the iterations that index them, in the order of the loops.

use crate::execute::{Executor, Stop, Symbolic, indices};
use crate::roles::tensor::{Tensor, constant};
use plumb_ir::Term;
use plumb_semantics::Lane;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

/// An element that takes more iterations is not computed at once, but by loops that carry whole tensors.
const MAX_UNROLLED: usize = 1 << 12;

/// The next element of each output, from the counter of each loop and the elements so far.
type Step<'a> = dyn Fn(&mut Executor<'a, '_>, &[Term], Vec<Lane>) -> Result<Vec<Lane>, Stop> + 'a;

/// Every output is indexed by the same loops, and by each of them once.
#[derive(Clone)]
pub(in crate::roles) struct Fold<'a> {
    pub bounds: Vec<Term>,
    pub outputs: Vec<Output>,
    pub step: Rc<Step<'a>>,
}

#[derive(Clone)]
pub(in crate::roles) struct Output {
    pub init: Tensor,
    /// The loop of each axis. One with none has a single element.
    pub axes: Vec<Option<usize>>,
    /// Whether a step uses the element so far.
    pub is_read: bool,
}

type Body<'b, 'a, 'r> =
    dyn FnMut(&mut Executor<'a, 'r>, &[Term], Vec<Symbolic>) -> Result<Vec<Symbolic>, Stop> + 'b;

/// Runs `body` for each value of the counters of `loops`, the first outermost. `position` has the others.
pub(super) fn nested<'a, 'r>(
    executor: &mut Executor<'a, 'r>,
    (loops, bounds, parallel): (&[usize], &[Term], &[usize]),
    position: &mut [Term],
    carried: Vec<Symbolic>,
    body: &mut Body<'_, 'a, 'r>,
) -> Result<Vec<Symbolic>, Stop> {
    let Some((&outer, inner)) = loops.split_first() else {
        return body(executor, position, carried);
    };
    executor.repeat(
        outer,
        (bounds[outer], parallel.contains(&outer)),
        carried,
        |executor, counter, carried| {
            position[outer] = counter;
            nested(executor, (inner, bounds, parallel), position, carried, body)
        },
    )
}

impl<'a> Fold<'a> {
    pub fn run(self, executor: &mut Executor<'a, '_>) -> Result<Vec<Symbolic>, Stop> {
        let is_kept = |at: &usize| self.outputs.iter().any(|it| it.axes.contains(&Some(*at)));
        let loops: Vec<_> = (0..self.bounds.len()).filter(|at| !is_kept(at)).collect();
        let counts: Option<Vec<_>> =
            loops.iter().map(|at| constant(executor, self.bounds[*at])).collect();
        let total =
            |counts: &Vec<usize>| counts.iter().fold(1usize, |all, it| all.saturating_mul(*it));
        let mut position = vec![executor.number(0); self.bounds.len()];
        let inits = self.outputs.iter().map(|it| it.init.value.clone()).collect();
        match counts.filter(|it| total(it) <= MAX_UNROLLED) {
            Some(counts) if total(&counts) == 0 => Ok(inits),
            Some(counts) => self.advanced(executor, inits, position, (loops, counts)),
            None => nested(
                executor,
                (&loops, &self.bounds, &[]),
                &mut position,
                inits,
                &mut |it, at, so_far| {
                    self.clone().advanced(it, so_far, at.to_vec(), Default::default())
                },
            ),
        }
    }

    /// The outputs after all iterations of `loops`, which have these `counts`, from `so_far`.
    fn advanced(
        self,
        executor: &mut Executor<'a, '_>,
        so_far: Vec<Symbolic>,
        position: Vec<Term>,
        (loops, counts): (Vec<usize>, Vec<usize>),
    ) -> Result<Vec<Symbolic>, Stop> {
        let outputs = self.outputs.clone();
        let elements = Rc::new(move |executor: &mut Executor<'a, '_>, mut position: Vec<Term>| {
            let zero = executor.number(0);
            let start = |(output, tensor): (&Output, &Symbolic)| {
                let index: Vec<_> =
                    output.axes.iter().map(|it| it.map_or(zero, |at| position[at])).collect();
                match output.is_read {
                    true => executor.element(tensor, &index),
                    false => executor.poison_lane(tensor.ty.elem()),
                }
            };
            let mut lanes =
                self.outputs.iter().zip(&so_far).map(start).collect::<Result<_, _>>()?;
            for counters in indices(&counts) {
                for (at, counter) in loops.iter().zip(counters) {
                    position[*at] = executor.number(counter as i64);
                }
                executor.step()?;
                lanes = (self.step)(executor, &position, lanes)?;
            }
            Ok::<Vec<Lane>, Stop>(lanes)
        });
        // The outputs share each run of the body, and so its free choices.
        let known = Rc::new(RefCell::new(FxHashMap::<Vec<Term>, Vec<Lane>>::default()));
        let result = |(number, Output { init, axes, .. }): (usize, Output)| {
            let (elements, known, position) = (elements.clone(), known.clone(), position.clone());
            executor.tabulate(init.value.ty, &init.extents, move |executor, index| {
                let mut position = position.clone();
                for (axis, at) in axes.iter().zip(index) {
                    axis.iter().for_each(|axis| position[*axis] = *at);
                }
                if let Some(lanes) = known.borrow().get(&position) {
                    return Ok(lanes[number]);
                }
                let lanes = elements(executor, position.clone())?;
                Ok(known.borrow_mut().entry(position).or_insert(lanes)[number])
            })
        };
        outputs.into_iter().enumerate().map(result).collect()
    }
}
