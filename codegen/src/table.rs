//! A table from situations to outcomes, and the few rows that say as much.

use crate::form::Condition;
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

/// Widening compares each row with each other, so it is left out above this many.
const MAX_WIDENED_ROWS: usize = 3000;

/// The situations in which each column has one of its cell's answers, and the relations hold.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Row {
    pub cells: Vec<FixedBitSet>,
    /// What no one column can say.
    pub relations: Vec<Condition>,
    /// A body and its variant; `None` where the rule does nothing.
    pub outcome: Option<(usize, usize)>,
}

impl Row {
    /// False only if no situation is in both.
    fn may_meet(&self, other: &Row) -> bool {
        let are_apart = |one: &Condition| {
            other.relations.iter().any(|other| match (one, other) {
                (Condition::Widths(sum, ranges), Condition::Widths(same, others))
                    if sum == same =>
                {
                    let meets = |a: &std::ops::RangeInclusive<i64>| {
                        others.iter().any(|b| a.start() <= b.end() && b.start() <= a.end())
                    };
                    !ranges.iter().any(meets)
                }
                _ => false,
            })
        };
        self.cells.iter().zip(&other.cells).all(|(one, other)| !one.is_disjoint(other))
            && !self.relations.iter().any(are_apart)
    }

    fn contradicts(&self, other: &Row) -> bool {
        self.outcome != other.outcome && self.may_meet(other)
    }

    /// Rows with other relations come from other answers about widths, and so never meet.
    pub fn must_contradict(&self, other: &Row) -> bool {
        let widths = |row: &Row| {
            row.relations
                .iter()
                .filter(|it| **it != Condition::Unswapped)
                .cloned()
                .collect::<Vec<_>>()
        };
        self.contradicts(other) && widths(self) == widths(other)
    }

    fn covers(&self, other: &Row) -> bool {
        self.outcome == other.outcome
            && self.relations.iter().all(|relation| other.relations.contains(relation))
            && self.cells.iter().zip(&other.cells).all(|(wide, narrow)| narrow.is_subset(wide))
    }
}

/// Joins the rows that differ in one cell, until none do.
pub(crate) fn joined(mut rows: Vec<Row>) -> Vec<Row> {
    loop {
        let count = rows.len();
        for column in (0..rows.first().map_or(0, |row| row.cells.len())).rev() {
            let (mut places, mut cells) = (FxHashMap::default(), Vec::<FixedBitSet>::new());
            for mut row in rows {
                let (cell, next) = (std::mem::take(&mut row.cells[column]), cells.len());
                match *places.entry(row).or_insert(next) {
                    known if known < next => cells[known].union_with(&cell),
                    _ => cells.push(cell),
                }
            }
            rows = Vec::with_capacity(cells.len());
            let mut places = Vec::from_iter(places);
            places.sort_unstable_by_key(|(_, place)| *place);
            for ((mut row, _), cell) in places.into_iter().zip(cells) {
                row.cells[column] = cell;
                rows.push(row);
            }
        }
        if rows.len() == count {
            return rows;
        }
    }
}

/// The rows that have an outcome, each widened by as many of `widenings` as keep it from meeting another outcome.
/// A widening is a column, and answers to add to it. So every situation that can arise with those answers must be in `rows`.
pub(crate) fn simplified(rows: Vec<Row>, widenings: &[(usize, FixedBitSet)]) -> Vec<Row> {
    let all = joined(rows);
    let mut rows = Vec::from_iter(all.iter().filter(|row| row.outcome.is_some()).cloned());
    if all.len() > MAX_WIDENED_ROWS {
        return rows;
    }
    for row in &mut rows {
        for (column, answers) in widenings {
            if answers.is_subset(&row.cells[*column]) {
                continue;
            }
            let narrow = row.cells[*column].clone();
            row.cells[*column].union_with(answers);
            if all.iter().any(|other| row.contradicts(other)) {
                row.cells[*column] = narrow;
            }
        }
    }
    let mut kept = Vec::<Row>::new();
    for row in joined(rows) {
        if !kept.iter().any(|wide| wide.covers(&row)) {
            kept.retain(|narrow| !row.covers(narrow));
            kept.push(row);
        }
    }
    kept
}
