//! When a rule that is only tested may fire.

use crate::graph::Graph;
use crate::instance::Instance;
use egg::Id;
use plumb_ir::{PatternKind, Registry, Rule, Scalar, Term, TermKind, Terms, Type, Word};
use plumb_semantics::{APPROXIMATE_FUNCTIONS, Input, Lane, Machine, Plan, Setting};
use rustc_hash::FxHashSet;

/// Whether the root has `afn`, and so does each other matched op that can.
pub(crate) fn is_granted(graph: &Graph<'_>, rule: &Rule, bound: &[Id]) -> bool {
    let flag = |id: Id| {
        let head = graph.head(id);
        Some(head.def?.field(APPROXIMATE_FUNCTIONS)?.get(head.modes) == 1)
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
    words: &'a [Word],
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
            // An earlier lowering may have put it behind a cast.
            let constant = graph.matched_constant(bound[node], instance.attrs[node]);
            let constant = constant.or_else(|| graph.constant(graph.cast_source(bound[node])?))?;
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
                group.iter().map(|known| known.words[lane % known.words.len()]).collect();
            tried.insert(words.clone())
                && fails(Machine::plain(registry, &setting), plan, group, &words)
        })
    })
}

/// Whether the range is false where `constants` are `words`, whatever else it reads.
fn fails(machine: Machine<'_>, plan: &Plan, constants: &[Known<'_>], words: &[Word]) -> bool {
    let mut terms = Terms::default();
    let values = plan.terms.vars().iter().map(|var| {
        let known = constants.iter().zip(words).find(|(known, _)| known.var == *var);
        let cast = known.and_then(|(known, word)| {
            let bits = terms.constant(machine.bits(known.ty.elem()), *word);
            let lane = Lane::defined(&mut terms, bits);
            plumb_semantics::cast_lane(machine, &mut terms, lane, known.ty.elem(), known.elem)
        });
        cast.map_or_else(|| terms.var(plan.terms.width(*var)), |lane| lane.bits)
    });
    let values: Vec<_> = values.collect();
    let range = terms.import(&plan.terms, &[plan.range], &values)[0];
    // A range may call a library function, which folding leaves alone.
    let (order, mut scratch) = (terms.reachable(&[range]), vec![Word::ZERO; terms.len()]);
    terms.eval(&order, &mut scratch);
    scratch[range.index()] == 0
        && !order.iter().any(|term| matches!(terms.kind(*term), TermKind::Var(_)))
}
