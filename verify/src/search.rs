//! Looks for a solution by evaluation. It proves nothing.

use crate::decide::Solution;
use crate::{Query, Sampler};
use fastrand::Rng;
use plumb_ir::{Word, low_mask};
use plumb_semantics::widths_in;

/// How many inputs are drawn at each choice of open widths.
const DRAWS_AT_ONE_CHOICE: usize = 8;

/// How many inputs near a solution of an encoding are tried.
const NEIGHBOURS: usize = 16;

/// Tries about `count` corner and random inputs: at the narrowest widths first, and then at any.
pub(crate) fn sample(query: &Query, count: usize, seed: u64) -> Option<Solution> {
    let mut rng = Rng::with_seed(seed);
    if !query.widths.is_open() {
        let count = if query.terms.vars().is_empty() { 1 } else { count };
        let values = Sampler::seeded(query, seed).search(query, count)?;
        return Some(Solution { widths: Vec::new(), values });
    }
    let choices = count / DRAWS_AT_ONE_CHOICE;
    let mut random =
        |domain| rng.choice(Vec::from_iter(widths_in(domain))).expect("no domain is empty");
    let random = (0..choices / 2).filter_map(|_| query.widths.pick(&mut random));
    let narrowest = query.widths.members().take(choices / 2);
    narrowest.chain(random).zip(seed << 32..).find_map(|(widths, seed)| {
        let closed = query.at_widths(&widths);
        let values = Sampler::seeded(&closed, seed).search(&closed, DRAWS_AT_ONE_CHOICE)?;
        Some(Solution { widths, values })
    })
}

/// Tries what solves an encoding of `query`, and values near it.
pub(crate) fn near(query: &Query, model: &[(usize, Word)]) -> Option<Solution> {
    let value =
        |number| model.iter().find(|(known, _)| *known == number).map_or(Word::ZERO, |it| it.1);
    let mut numbers = query.terms.vars().len()..;
    let widths = query.widths.pick(|domain| {
        let width = value(numbers.next().expect("the range has no end")).as_u32();

        widths_in(domain).find(|allowed| *allowed == width).unwrap_or(domain.trailing_zeros() + 1)
    })?;
    let closed = if widths.is_empty() { query } else { &query.at_widths(&widths) };
    let start = Vec::from_iter(
        closed.var_widths().enumerate().map(|(at, width)| value(at) & low_mask(width)),
    );
    let values = Sampler::new(closed).search_near(closed, &start, NEIGHBOURS)?;
    Some(Solution { widths, values })
}
