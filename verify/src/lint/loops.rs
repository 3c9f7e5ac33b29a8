//! Has the engine rewrite an example of a rule's left side, to see whether the pass ever stops.

use super::Pass;
use crate::Model;
use plumb_engine::{Rewriter, Settings};
use plumb_ir::{
    Attributes, Block, Body, Constant, KnownOp, Op, OpKey, OptionKind, PatternKind, Registry, Rule,
    Symbol, Text, Type, Value, Word, symbol,
};
use plumb_semantics::{Answers, Input, Plan};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The value of each option of a pass.
type Options = Vec<(String, String)>;

/// An example, and the target attribute that it stands in.
type Trial = (Body, Vec<(Symbol, Symbol)>);

impl Pass<'_> {
    /// The rules that follow each other without end, from each example of `rules` from which any do.
    pub(super) fn cycles(&self, rules: Vec<usize>) -> Vec<Vec<usize>> {
        let mut trials = BTreeMap::<Options, Vec<Trial>>::new();
        let examples: Vec<_> = rules.into_par_iter().filter_map(|at| self.example(at)).collect();
        for (body, answers) in examples {
            let (options, attribute) = self.machine(answers);
            trials.entry(options).or_default().push((body, attribute));
        }
        let settings =
            Settings { allow_approximate: true, count_firings: true, ..Settings::default() };
        let cycles = trials.into_par_iter().flat_map(|(options, mut trials)| {
            let Ok(pass) = self.engine.pass(&self.def.name, &options) else { return Vec::new() };
            // A rewriter elaborates each rule that it meets once, so there should be few of them.
            let share = trials.len().div_ceil(rayon::current_num_threads());
            let cycles = trials.par_chunks_mut(share).flat_map_iter(|trials| {
                let mut rewriter = Rewriter::new(self.engine, &pass, &settings);
                let chains = trials.iter_mut().map(|(body, it)| rewriter.run(body, it).unsettled);
                Vec::from_iter(chains.filter_map(|chain| self.cycle_in(&chain)))
            });
            cycles.collect()
        });
        cycles.collect()
    }

    /// A program on which the rule at `at` fires, and what the machine must answer for that.
    fn example(&self, at: usize) -> Option<(Body, &Answers)> {
        let rule = Some(self.rules[at]).filter(|rule| !rule.optional)?;
        let (number, model) = self.model(at)?;
        let instance = &self.instances(at)[number];
        // An example would need positions, and values of its types' parameters.
        if rule.moves_lanes
            || instance.plan.vars.iter().any(|it| it.with_open_values(usize::MAX) != *it)
        {
            return None;
        }
        let (registry, plan, values) =
            (self.engine.registry(), &instance.plan, vec![None; rule.pattern.len()]);
        let mut example = Example {
            registry,
            rule,
            plan,
            model,
            body: Body::default(),
            block: Block::default(),
            values,
        };
        example.value(0)?;
        example.body.region.blocks.push(example.block);
        Some((example.body, &instance.answers))
    }

    /// The rules that repeat at the end of a chain of rewrites.
    fn cycle_in(&self, chain: &[String]) -> Option<Vec<usize>> {
        let (last, earlier) = chain.split_last()?;
        let cycle = &chain[earlier.iter().rposition(|name| name == last)? + 1..];
        let position =
            |name: &String| self.rules.iter().position(|rule| rule.name == *name && !rule.optional);
        let mut cycle: Vec<_> = cycle.iter().map(position).collect::<Option<_>>()?;
        let first = (0..cycle.len()).min_by_key(|at| cycle[*at])?;
        cycle.rotate_left(first);
        Some(cycle)
    }

    /// The options and the attribute of a machine that gives these answers, as far as its target can say so.
    fn machine(&self, answers: &Answers) -> (Options, Vec<(Symbol, Symbol)>) {
        let (target, features) =
            (self.engine.registry().target(&self.def.target), &answers.setting.features.0);
        let options = self.def.options.iter().chain(&target.options).filter_map(|option| {
            let value = match &option.kind {
                OptionKind::Flag => features.contains(&option.identifier()).to_string(),
                OptionKind::OneOf(cases) => {
                    let is_on = |case: &&String| features.contains(&option.feature(case));
                    cases.iter().find(is_on).or(cases.last())?.clone()
                }
                OptionKind::List(_) | OptionKind::Value(_) => return None,
            };
            Some((option.name.clone(), value))
        });
        let index =
            target.index_option.clone().map(|name| (name, answers.setting.index_bits.to_string()));
        let words = symbol(&Vec::from_iter(features.iter().cloned()).join(", "));
        let attribute =
            Vec::from_iter(target.attribute.as_deref().map(|name| (symbol(name), words)));
        (options.chain(index).collect(), attribute)
    }
}

/// A rule's left side as a program, with the modes and constants of `model`.
struct Example<'a> {
    registry: &'a Registry,
    rule: &'a Rule,
    plan: &'a Plan,
    model: Model,
    body: Body,
    block: Block,
    values: Vec<Option<Value>>,
}

impl Example<'_> {
    fn value(&mut self, node: usize) -> Option<Value> {
        let ty = self.plan.types[node];
        let value = match (self.values[node], &self.rule.pattern[node].kind) {
            (Some(value), _) => value,
            (_, PatternKind::Same(first)) => self.value(*first)?,
            (_, PatternKind::Constant(_)) => {
                let constants = &self.registry.op(self.rule.root().op).constants;
                self.push(
                    plumb_semantics::constant_op(self.registry, constants, ty)?,
                    0,
                    &[],
                    &[node],
                    &[ty],
                )[0]
            }
            (_, PatternKind::Op(op)) => {
                let def = self.registry.op(op.op);
                let is_attr = |node: &usize| self.rule.attr_at(self.registry, *node).is_some();
                let (attrs, operands): (Vec<_>, Vec<_>) =
                    op.params.iter().copied().partition(is_attr);
                let operands = operands
                    .into_iter()
                    .map(|node| self.value(node))
                    .collect::<Option<Vec<_>>>()?;
                let modes =
                    def.pack_modes(self.model.eval(&self.plan.terms, &self.plan.modes[node]));
                let types =
                    op.result_elems.iter().map(|elem| ty.with_elem(elem.resolve(&self.plan.vars)));
                self.push(op.op, modes, &operands, &attrs, &types.collect::<Vec<_>>())
                    [op.result.unwrap_or(0)]
            }
            (_, PatternKind::Narrow(inner))
                if let PatternKind::Same(first) = self.rule.pattern[*inner].kind =>
            {
                self.values[first]?
            }
            (_, kind) => {
                let value = self.body.new_value(ty);
                self.block.args.push(value);
                if let PatternKind::Narrow(inner) = kind {
                    self.values[*inner] = Some(value);
                }
                value
            }
        };
        Some(*self.values[node].insert(value))
    }

    /// Adds an op whose `attr`s are the constants at the pattern nodes `attrs`.
    fn push(
        &mut self,
        op: OpKey,
        modes: u32,
        operands: &[Value],
        attrs: &[usize],
        types: &[Type],
    ) -> Vec<Value> {
        let constants = attrs.iter().map(|node| {
            let read = self.plan.inputs.iter().find(|(input, _)| *input == Input::Bits(*node));
            let word =
                read.map_or(Word::ONE, |(_, var)| self.model.eval(&self.plan.terms, &[*var])[0]);
            Constant::splat(self.plan.types[*node], word)
        });
        let attributes = Attributes { constants: constants.collect(), ..Attributes::default() };
        let results: Vec<_> = types.iter().map(|ty| self.body.new_value(*ty)).collect();
        self.block.ops.push(Op::Known(KnownOp {
            op,
            modes,
            attributes: (!attrs.is_empty()).then(|| Arc::new(attributes)),
            operands: operands.into(),
            results: results[..].into(),
            origin: Text::default(),
            location: Text::default(),
            is_new: false,
        }));
        results
    }
}
