//! Turns what a survey found into clauses.

use crate::form::{Clause, Compiled, Condition};
use crate::shapes::shape_conditions;
use crate::survey::{Finding, Survey};
use crate::table::{self, Row};
use crate::types::{pattern_conditions, type_conditions};
use crate::{ShapeKind, unify};
use fixedbitset::FixedBitSet;
use plumb_ir::{OpDef, Reach, Registry, Rule, Scalar};
use plumb_semantics::Source;
use std::collections::BTreeSet;

/// A rule that is proved as far as `reach`. The error says why it is too large to compile.
pub fn compile(registry: &Registry, rule: &Rule, reach: Reach) -> Result<Compiled, String> {
    Ok(compiled(Survey::of(registry, rule, Source::Rule(reach))?))
}

/// The fold of an op on constants, as a rule, if it has one. That of a reduction is one step, in which the bits of
/// node 0 are the result so far.
pub fn fold(registry: &Registry, def: &OpDef) -> Option<(Rule, Compiled)> {
    let rule = plumb_semantics::fold_rule(def)?;
    let compiled = compiled(Survey::of(registry, &rule, Source::Fold).ok()?);
    (!compiled.clauses.is_empty()).then_some((rule, compiled))
}

/// A question that a clause may ask.
enum Column {
    Type {
        var: usize,
        members: Vec<Scalar>,
    },
    /// This and the next two have the answers no and yes.
    Feature(String),
    HasWideIndex,
    /// By its place among the optional scalars.
    IsScalar(usize),
    Shape,
}

fn columns(survey: &Survey<'_>) -> Vec<Column> {
    let findings = || survey.findings.iter();
    let types = (0..survey.var_nodes.len()).map(|var| {
        let members = BTreeSet::from_iter(findings().flat_map(|it| &it.types[var]).copied());
        Column::Type { var, members: members.into_iter().collect() }
    });
    let features = BTreeSet::from_iter(findings().flat_map(|it| &it.features).map(|it| &it.0));
    let features = features.into_iter().cloned().map(Column::Feature);
    let scalars = (0..survey.optional_scalars.len()).map(Column::IsScalar);
    types
        .chain(features)
        .chain([Column::HasWideIndex])
        .chain(scalars)
        .chain([Column::Shape])
        .collect()
}

fn cell(size: usize, answers: impl IntoIterator<Item = usize>) -> FixedBitSet {
    let mut cell = FixedBitSet::with_capacity(size);
    cell.extend(answers);
    cell
}

impl Column {
    fn size(&self, survey: &Survey<'_>) -> usize {
        match self {
            Column::Type { members, .. } => members.len(),
            Column::Shape => survey.shapes.len(),
            _ => 2,
        }
    }

    fn cell(&self, survey: &Survey<'_>, finding: &Finding) -> FixedBitSet {
        let size = self.size(survey);
        let answer = match self {
            Column::Type { var, members } => {
                return cell(
                    size,
                    finding.types[*var].iter().flat_map(|it| members.binary_search(it)),
                );
            }
            Column::Shape if !finding.shapes.is_empty() => {
                return cell(size, finding.shapes.clone());
            }
            Column::Shape => None,
            Column::Feature(name) => {
                finding.features.iter().find(|it| it.0 == *name).map(|it| it.1)
            }
            Column::HasWideIndex => finding.index_bits.map(|bits| bits == 64),
            Column::IsScalar(at) => finding.scalars.get(*at).copied(),
        };
        cell(size, answer.map_or(0..size, |it| usize::from(it)..usize::from(it) + 1))
    }

    /// The answers that a row may gain where that changes nothing. The survey had every answer to each question
    /// but the types that the rule is not proved for.
    fn widenings(&self, survey: &Survey<'_>) -> Vec<FixedBitSet> {
        let size = self.size(survey);
        match self {
            Column::Type { var, .. } if !survey.rule.type_vars[*var].is_container => Vec::new(),
            Column::Shape => {
                let rows = (0..size).filter(|at| survey.shapes[*at].kind == ShapeKind::Vector1d);
                vec![cell(size, 0..size), cell(size, rows)]
            }
            _ => vec![cell(size, 0..size)],
        }
    }

    /// Ways to say what `cell` does, one of which must hold.
    fn conditions(&self, survey: &Survey<'_>, cell: &FixedBitSet) -> Vec<Vec<Condition>> {
        let is_needless = match self {
            Column::Type { var, .. } => survey.rule.type_vars[*var].is_container && cell.is_full(),
            _ => cell.is_full(),
        };
        let condition = match self {
            _ if is_needless => return vec![Vec::new()],
            Column::Type { var, members } => {
                let members = Vec::from_iter(cell.ones().map(|at| members[at]));
                return type_conditions(
                    survey.var_nodes[*var],
                    &survey.rule.type_vars[*var],
                    &members,
                );
            }
            Column::Shape => return shape_conditions(&survey.shapes, |at| cell[at]),
            Column::Feature(name) => Condition::Feature(name.clone(), cell[1]),
            Column::HasWideIndex => Condition::IndexBits(if cell[1] { 64 } else { 32 }),
            Column::IsScalar(at) => Condition::IsScalar(survey.optional_scalars[*at], cell[1]),
        };
        vec![vec![condition]]
    }
}

/// The rows of the survey. Where samples that stand for the same situations disagree, the rule is left out.
fn rows(survey: &mut Survey<'_>, columns: &[Column], places: &[(usize, usize)]) -> Vec<Row> {
    let row = |finding: &Finding| {
        let unswapped = (!finding.may_swap).then_some(Condition::Unswapped);
        Row {
            cells: columns.iter().map(|column| column.cell(survey, finding)).collect(),
            relations: finding.relations.iter().cloned().chain(unswapped).collect(),
            outcome: finding.body.map(|body| places[body]),
        }
    };
    let [mut exact, sampled] = [false, true].map(|is_sampled| {
        let findings = survey.findings.iter().filter(|it| it.is_sampled == is_sampled);
        table::joined(findings.map(row).collect())
    });
    let mut is_partial = false;
    for row in &sampled {
        let (mut agreed, mut disputed) = (row.clone(), Row { outcome: None, ..row.clone() });
        let shapes = &mut agreed.cells[columns.len() - 1];
        for other in
            sampled.iter().filter(|other| row.outcome.is_some() && row.must_contradict(other))
        {
            shapes.difference_with(&other.cells[columns.len() - 1]);
            is_partial = true;
        }
        disputed.cells[columns.len() - 1].difference_with(shapes);
        exact.extend(
            [agreed, disputed].into_iter().filter(|it| !it.cells[columns.len() - 1].is_clear()),
        );
    }
    survey.is_partial |= is_partial;
    exact
}

fn compiled(mut survey: Survey<'_>) -> Compiled {
    let (bodies, places) = unify::unify(std::mem::take(&mut survey.bodies));
    let columns = columns(&survey);
    let rows = rows(&mut survey, &columns, &places);
    // A feature says less to a reader than the container that it leads to, so it goes first.
    let mut order = Vec::from_iter(columns.iter().enumerate());
    order.sort_by_key(|(_, column)| matches!(column, Column::Type { .. }));
    let widenings =
        order.iter().flat_map(|(at, it)| it.widenings(&survey).into_iter().map(|it| (*at, it)));

    let mut clauses = Vec::new();
    for row in table::simplified(rows, &Vec::from_iter(widenings)) {
        let Some((body, variant)) = row.outcome else { continue };
        let ways =
            columns.iter().zip(&row.cells).fold(vec![Vec::new()], |so_far, (column, cell)| {
                let ways = column.conditions(&survey, cell);
                so_far
                    .iter()
                    .flat_map(|head| ways.iter().map(move |way| [&head[..], way].concat()))
                    .collect()
            });
        let clause = |way: Vec<_>| Clause {
            conditions: [way, row.relations.clone()].concat(),
            body,
            variant,
        };
        clauses.extend(ways.into_iter().map(clause));
    }
    clauses.sort_by_key(|clause| (clause.body, clause.variant));
    let mut common = pattern_conditions(survey.registry, survey.rule);
    for condition in clauses.first().map_or(Vec::new(), |first| first.conditions.clone()) {
        if clauses.iter().all(|clause| clause.conditions.contains(&condition))
            && !asks_parameter(&condition)
        {
            clauses.iter_mut().for_each(|clause| clause.conditions.retain(|it| *it != condition));
            common.push(condition);
        }
    }
    // A body may have lost all its clauses to a dispute.
    let used = Vec::from_iter(BTreeSet::from_iter(clauses.iter().map(|clause| clause.body)));
    clauses
        .iter_mut()
        .for_each(|clause| clause.body = used.partition_point(|it| *it < clause.body));
    let bodies = bodies.into_iter().enumerate().filter(|(at, _)| used.binary_search(at).is_ok());
    Compiled {
        common,
        clauses,
        bodies: bodies.map(|it| it.1).collect(),
        is_partial: survey.is_partial,
    }
}

/// Such a condition must stay behind the one on its type.
fn asks_parameter(condition: &Condition) -> bool {
    matches!(condition, Condition::Elem(crate::Subject::TypeParameter(..), _))
}
