//! When a rule that is only tested may fire.

use crate::apply::Declined;
use crate::context::Asked;
use crate::instance::Instance;
use crate::interpret::Match;
use crate::{Id, Rewriter};
use plumb_ir::{APPROXIMATE_FUNCTIONS, Constant, Input, Lane, Machine, PatternKind, Terms, Word};
use rustc_hash::FxHashSet;

impl Rewriter<'_> {
    pub(crate) fn admit_approximate(
        &self,
        instance: &Instance,
        found: &Match,
    ) -> Result<(), Declined> {
        if !self.settings.allow_approximate && !self.grants_approximation(found) {
            return Err(Declined::Approximate);
        }
        if self.is_out_of_range(instance, found) { Err(Declined::OutOfRange) } else { Ok(()) }
    }

    /// Whether the root has `afn`, and so does each other matched op that can.
    fn grants_approximation(&self, found: &Match) -> bool {
        let flag = |id: Id| {
            let head = self.graph.head(id);
            Some(head.def?.field(APPROXIMATE_FUNCTIONS)?.get(head.modes) == 1)
        };
        let nodes = self.engine.rule(found.rule).pattern.iter().zip(&found.bound);
        let mut ops = nodes.filter(|(node, _)| matches!(node.kind, PatternKind::Op(_)));
        flag(found.bound[0]) == Some(true) && ops.all(|(_, id)| flag(*id) != Some(false))
    }

    /// Whether the constants of a match, in some lane, put it outside the range that the rule was tested on.
    fn is_out_of_range(&self, instance: &Instance, found: &Match) -> bool {
        let (plan, root) = (&instance.main.plan, self.graph.ty(found.bound[0]));
        let read = plan.terms.reachable(&[plan.range]);
        let constants = plan.inputs.iter().filter(|(_, var)| read.contains(var));
        let constants: Vec<_> = constants
            .filter_map(|&(input, var)| {
                let Input::Bits(node) = input else { return None };
                let constant = self.constant_behind(found.bound[node], instance.attrs[node])?;
                Some((var, plan.types[node].elem(), constant.ty, constant.words()?))
            })
            .filter(|(.., words)| !words.is_empty())
            .collect();
        let is_aligned = |(_, _, ty, words): &(_, _, plumb_ir::Type, &[Word])| {
            words.len() == 1 || ty.shape().lanes() == root.shape().lanes()
        };
        let features = &self.contexts[self.context].features[found.rule.set as usize];
        let environment = Asked::new(features, instance.main.index_bits);
        let machine = Machine::plain(self.engine.registry(), &environment);
        let mut tried = FxHashSet::default();
        let mut fails = |group: &[(_, _, plumb_ir::Type, &[Word])]| {
            let lanes = group.iter().map(|(.., words)| words.len()).max().unwrap_or(0);
            (0..lanes).any(|lane| {
                let words = group.iter().map(|(var, .., words)| (*var, words[lane % words.len()]));
                if !tried.insert(words.collect::<Vec<_>>()) {
                    return false;
                }
                let mut terms = Terms::default();
                let values = plan.terms.vars().iter().map(|var| {
                    let known = group.iter().find(|(known, ..)| known == var);
                    let cast = known.and_then(|(_, elem, ty, words)| {
                        let bits =
                            terms.constant(machine.bits(ty.elem()), words[lane % words.len()]);
                        let lane = Lane::defined(&mut terms, bits);
                        plumb_ir::cast_lane(machine, &mut terms, lane, ty.elem(), *elem)
                    });
                    cast.map_or_else(|| terms.var(plan.terms.width(*var)), |lane| lane.bits)
                });
                let values: Vec<_> = values.collect();
                let range = terms.import(&plan.terms, &[plan.range], &values)[0];
                let order = terms.reachable(&[range]);
                let is_known = order.iter().all(|term| !terms.vars().contains(term));
                // A range may call a library function, which folding leaves alone.
                let mut scratch = vec![Word::ZERO; terms.len()];
                terms.eval(&order, &mut scratch);
                is_known && scratch[range.index()] == 0
            })
        };
        // The lanes of a constant that broadcasts do not line up with the others', so it is tried alone.
        let (aligned, broadcast): (Vec<_>, Vec<_>) = constants.into_iter().partition(is_aligned);
        fails(&aligned) || broadcast.chunks(1).any(fails)
    }

    /// The constant at a pattern node, also where an earlier lowering has put it behind a cast.
    fn constant_behind(&self, id: Id, attr: Option<usize>) -> Option<&Constant> {
        self.matched_constant(id, attr).or_else(|| self.graph.constant(self.cast_source(id)?))
    }
}
