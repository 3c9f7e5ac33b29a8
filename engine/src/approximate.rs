//! When a rule that is only tested may fire.

use crate::graph::Graph;
use crate::instance::Instance;
use egg::Id;
use plumb_ir::{Constant, PatternKind, Registry, Rule, Scalar, Term, Terms, Type, Word, Words};
use plumb_semantics::{APPROXIMATE_FUNCTIONS, Input, Lane, Machine, Plan, Setting, granting_value};
use rustc_hash::FxHashSet;

/// How many values of its other operands are tried, to find that a constant is in a rule's range.
const MAX_TRIES: usize = 1024;

/// Whether the root grants `afn`, and so does each other matched op that can.
pub(crate) fn is_granted(graph: &Graph<'_>, rule: &Rule, bound: &[Id]) -> bool {
    let flag = |id: Id| {
        let head = graph.head(id);
        let flags = head.def?.fields.iter().filter_map(|field| {
            Some(granting_value(field, APPROXIMATE_FUNCTIONS)? == (field.get(head.modes) == 1))
        });
        flags.reduce(|one, other| one || other)
    };
    let nodes = rule.pattern.iter().zip(bound);
    let mut ops = nodes.filter(|(node, _)| matches!(node.kind, PatternKind::Op(_)));
    flag(bound[0]) == Some(true) && ops.all(|(_, id)| flag(*id) != Some(false))
}

/// A constant that a rule's range reads.
struct Known<'a> {
    var: Term,
    /// The type in which the range reads it, which may be its container.
    elem: Scalar,
    ty: Type,
    words: &'a Words,
}

fn constant_at<'g>(
    graph: &'g Graph<'_>,
    instance: &Instance,
    bound: &[Id],
    node: usize,
) -> Option<&'g Constant> {
    let constant = graph.matched_constant(bound[node], instance.attrs[node]);
    // An earlier lowering may have put it behind a cast.
    constant.or_else(|| graph.constant(graph.cast_source(bound[node])?))
}

/// Whether the rule has a range, and the match a constant that could fail it.
pub(crate) fn may_be_out_of_range(
    graph: &Graph<'_>,
    rule: &Rule,
    instance: &Instance,
    bound: &[Id],
) -> bool {
    rule.approximate.as_ref().is_some_and(|approximation| approximation.range.is_some())
        && (0..bound.len()).any(|node| constant_at(graph, instance, bound, node).is_some())
}

/// Whether the constants of a match, in some lane, put it outside the range that the rule was tested on.
pub(crate) fn is_out_of_range(
    registry: &Registry,
    graph: &Graph<'_>,
    instance: &Instance,
    bound: &[Id],
) -> bool {
    let (plan, setting) = (&instance.main.plan, Setting::plain(instance.main.index_bits));
    let read = plan.terms.reachable(&[plan.range]);
    let constants =
        plan.inputs.iter().filter(|(_, var)| read.contains(var)).filter_map(|&(input, var)| {
            let Input::Bits(node) = input else { return None };
            let constant = constant_at(graph, instance, bound, node)?;
            let words = constant.words().filter(|words| !words.is_empty())?;
            Some(Known { var, elem: plan.types[node].elem(), ty: constant.ty, words })
        });
    // The lanes of a constant that broadcasts do not line up with the others', so it is tried alone.
    let lanes = plan.types[0].shape().lanes();
    let (aligned, broadcast): (Vec<_>, Vec<_>) =
        constants.partition(|known| known.words.len() == 1 || known.ty.shape().lanes() == lanes);
    [&aligned[..]].into_iter().chain(broadcast.chunks(1)).any(|group| {
        let mut tried = FxHashSet::default();
        (0..group.iter().map(|known| known.words.len()).max().unwrap_or(0)).any(|lane| {
            let words: Vec<_> =
                group.iter().map(|known| known.words.at(lane % known.words.len())).collect();
            tried.insert(words.clone())
                && fails(Machine::plain(registry, &setting), plan, group, &words)
        })
    })
}

/// Whether no value that is tried for the other operands is in the range, where `constants` are `words`.
fn fails(machine: Machine<'_>, plan: &Plan, constants: &[Known<'_>], words: &[Word]) -> bool {
    let (mut terms, mut tries) = (Terms::default(), Vec::new());
    let values = plan.terms.vars().iter().map(|var| {
        let known = constants.iter().zip(words).find(|(known, _)| known.var == *var);
        let cast = known.and_then(|(known, word)| {
            let bits = terms.constant(machine.bits(known.ty.elem()), *word);
            let lane = Lane::defined(&mut terms, bits);
            plumb_semantics::cast_lane(machine, &mut terms, lane, known.ty.elem(), known.elem)
        });
        cast.map(|lane| lane.bits).unwrap_or_else(|| {
            let free = terms.var(plan.terms.width(*var));
            let node = plan.inputs.iter().find_map(|(input, read)| match input {
                Input::Bits(node) if read == var => Some(*node),
                _ => None,
            });
            tries.push((free, likely_values(node.map(|node| plan.types[node].elem()), words)));
            free
        })
    });
    let values: Vec<_> = values.collect();
    let range = terms.import(&plan.terms, &[plan.range], &values)[0];
    let (order, mut scratch) = (terms.reachable(&[range]), vec![Word::ZERO; terms.len()]);
    tries.retain(|(var, _)| order.contains(var));
    let count = tries.iter().fold(1, |count, (_, values)| MAX_TRIES.min(count * values.len()));
    (0..count).all(|mut choice| {
        for (var, values) in &tries {
            (scratch[var.index()], choice) = (values[choice % values.len()], choice / values.len());
        }
        terms.eval(&order, &mut scratch);
        scratch[range.index()] == 0
    })
}

fn likely_values(elem: Option<Scalar>, constants: &[Word]) -> Vec<Word> {
    let mut values = [&[Word::ONE, Word::ZERO, Word::MAX], constants].concat();
    if let Some(kind) = elem.and_then(Scalar::float).filter(|kind| kind.is_modelled()) {
        let sizes = ["1", "0.5", "2", "0.01", "10", "1000", "1e30"].into_iter();
        let texts = sizes.flat_map(|size| [size.to_owned(), format!("-{size}")]);
        values
            .splice(..0, texts.filter_map(|text| kind.parse_decimal(&text)).chain(kind.infinity()));
    }
    values
}
