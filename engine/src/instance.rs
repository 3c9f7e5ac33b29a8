//! Rules at the types that were met, each elaborated once, and the evaluation of their terms.

use crate::engine::RuleId;
use crate::graph::HeadId;
use crate::interpret::Match;
use crate::{Id, Rewriter};
use plumb_ir::{
    Attributes, Constant, Immediate, Input, Machine, PatternKind, Plan, Rule, Scalar, Setting,
    Step, StepKind, Term, Type, Word, low_mask, signed,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;
use std::sync::Arc;

/// A rule, and the head of each node that it matched. A head gives a value's type, and an op's modes.
pub(crate) type InstanceKey = (RuleId, SmallVec<[u64; 8]>);

/// A value for each lane, or one for all.
pub(crate) type Column = SmallVec<[Word; 1]>;

/// What depends on the target's features.
pub(crate) struct Context {
    pub setting: Setting,
    pub instances: FxHashMap<InstanceKey, Result<Rc<Instance>, Rc<str>>>,
    pub folders: FxHashMap<(HeadId, SmallVec<[Type; 4]>), Option<Rc<crate::fold::Folder>>>,
}

/// A plan at one width of `index`, ready to evaluate.
pub(crate) struct Variant {
    pub plan: Plan,
    pub index_bits: u32,
    /// The terms that the guard needs, then the others that `outputs` need.
    order: Vec<Term>,
    guard_terms: usize,
    /// The inputs among them, and for each the `attr` that it is.
    reads: Vec<(Input, Term, Option<usize>)>,
    /// The modes and `attr`s of each step that is not fixed, or a transfer function's masks.
    outputs: Vec<(Term, bool)>,
}

/// The heads and attributes of a step that are the same for every match.
pub(crate) type FixedStep = (SmallVec<[HeadId; 2]>, Option<Arc<Attributes>>);

pub(crate) struct Instance {
    pub main: Variant,
    /// Where the width of `index` is open and matters, the plan at 32 bits, which must agree.
    pub narrow: Option<Variant>,
    pub fixed: Vec<Option<FixedStep>>,
    /// For each pattern node: the `attr` of its op that it is, and the type that its container is held in.
    pub attrs: Vec<Option<usize>>,
    pub containers: Vec<Option<Type>>,
    /// Whether the root's shape is the shape of the steps.
    pub is_whole: bool,
    /// Whether the proof that the rule is an equivalence would cover these types.
    pub is_in_proved_sets: bool,
}

/// Whether a step's modes and `attr`s are the same for every match.
fn is_fixed(plan: &Plan, step: &Step) -> bool {
    let StepKind::Op { modes, attrs, .. } = &step.kind else { return false };
    let is_const = |term: &Term| plan.terms.as_const(*term).is_some();
    modes.iter().all(is_const)
        && attrs.iter().all(|attr| matches!(attr, Immediate::Computed(term) if is_const(term)))
}

/// Whether two plans build the same ops, whatever their constants.
fn same_ops(one: &Plan, other: &Plan) -> bool {
    let outline = |step: &Step| match &step.kind {
        StepKind::Op { op, attrs, .. } => {
            let matched = attrs
                .iter()
                .map(|attr| if let Immediate::Matched(node) = attr { Some(*node) } else { None });
            Some((*op, matched.collect::<Vec<_>>()))
        }
        _ => None,
    };
    let same = |(one, other): (&Step, &Step)| {
        (outline(one), &one.operands, &one.types) == (outline(other), &other.operands, &other.types)
    };
    one.results == other.results
        && one.steps.len() == other.steps.len()
        && one.steps.iter().zip(&other.steps).all(same)
}

impl Variant {
    fn new(
        plan: Plan,
        index_bits: u32,
        attrs: &[Option<usize>],
        fixes_steps: bool,
    ) -> Result<Variant, Rc<str>> {
        let mut outputs: Vec<_> = plan.facts.iter().map(|(_, mask)| (*mask, false)).collect();
        for step in plan.steps.iter().filter(|step| !(fixes_steps && is_fixed(&plan, step))) {
            if let StepKind::Op { modes, attrs, .. } = &step.kind {
                outputs.extend(modes.iter().map(|mode| (*mode, false)));
                let is_index = step.types.iter().any(|ty| ty.elem() == Scalar::Index);
                let computed = attrs.iter().filter_map(|attr| {
                    if let Immediate::Computed(term) = attr { Some(*term) } else { None }
                });
                outputs.extend(
                    computed.map(|term| (term, is_index && plan.terms.width(term) == index_bits)),
                );
            }
        }
        let mut order = plan.terms.reachable(&[plan.guard]);
        let guard_terms = order.len();
        let others =
            plan.terms.reachable(&outputs.iter().map(|(term, _)| *term).collect::<Vec<_>>());
        order.extend(
            others
                .into_iter()
                .filter(|term| order[..guard_terms].binary_search(term).is_err())
                .collect::<Vec<_>>(),
        );
        if !plan.terms.are_exact(&order) {
            return Err(
                "it computes a function whose value differs from one library to another".into()
            );
        }
        let read = plan.inputs.iter().filter(|(_, term)| order.contains(term));
        let reads = read
            .map(|&(input, term)| {
                (input, term, if let Input::Bits(node) = input { attrs[node] } else { None })
            })
            .collect();
        Ok(Variant { plan, index_bits, order, guard_terms, reads, outputs })
    }
}

/// An `index` is stored in 64 bits, whatever its width.
pub(crate) fn stored(word: Word, elem: Scalar, index_bits: u32) -> Word {
    if elem == Scalar::Index { signed(word, index_bits).as_u256() & low_mask(64) } else { word }
}

impl<'e> Rewriter<'e> {
    pub(crate) fn machine<'a>(&'a self, target: &str, setting: &'a Setting) -> Machine<'a> {
        let registry = self.engine.registry();
        Machine { registry, target: registry.target(target), environment: setting }
    }

    /// The rule at the types and modes of a match, or why it does not apply there.
    pub(crate) fn instance(&mut self, found: &Match) -> Result<Rc<Instance>, Rc<str>> {
        let rule = self.engine.rule(found.rule);
        let part = |(node, id): (&plumb_ir::PatternNode, &Id)| match node.kind {
            PatternKind::Op(_) => self.graph.node(*id).head.0.into(),
            _ => self.graph.ty(*id).identity(),
        };
        let mut key =
            (found.rule, rule.pattern.iter().zip(&found.bound).map(part).collect::<SmallVec<_>>());
        for (node, id) in found
            .bound
            .iter()
            .enumerate()
            .filter(|(node, _)| matches!(rule.pattern[*node].kind, PatternKind::Op(_)))
        {
            let attrs =
                self.graph.node(*id).attrs.filter(|_| node > 0 || !self.graph.is_constant(*id));
            key.1.extend(
                attrs
                    .iter()
                    .flat_map(|attrs| &self.graph.attrs(*attrs).constants)
                    .map(|constant| constant.ty.identity()),
            );
        }
        if let Some(known) = self.contexts[self.context].instances.get(&key) {
            return known.clone();
        }
        let instance = self.elaborate(rule, &found.bound).map(Rc::new);
        self.contexts[self.context].instances.insert(key, instance.clone());
        instance
    }

    /// The constant at a pattern node.
    pub(crate) fn matched_constant(&self, id: Id, attr: Option<usize>) -> Option<&Constant> {
        match attr {
            Some(attr) => self.graph.attrs(self.graph.node(id).attrs?).constants.get(attr),
            None => self.graph.constant(id),
        }
    }

    fn elaborate(&mut self, rule: &Rule, bound: &[Id]) -> Result<Instance, Rc<str>> {
        let attrs: Vec<_> =
            (0..bound.len()).map(|node| rule.attr_at(self.engine.registry(), node)).collect();
        let type_at =
            |(id, attr): (&Id, &Option<usize>)| match (attr, self.graph.head(*id).meaning()) {
                (Some(_), Some(plumb_ir::Meaning::Lanewise(_))) => self
                    .matched_constant(*id, *attr)
                    .map_or(self.graph.ty(*id), |constant| constant.ty),
                _ => self.graph.ty(*id),
            };
        let mut types: Vec<_> = bound.iter().zip(&attrs).map(type_at).collect();
        let modes: Vec<_> = bound.iter().map(|id| self.graph.head(*id).modes).collect();
        if rule.root().result.is_none() {
            types[0] = self.result_types(bound[0])[0];
        }
        let plan_at = |setting: &Setting| {
            let asked = Asked { setting, index: false.into() };
            let machine = Machine { environment: &asked, ..self.machine(&rule.target, setting) };
            let plan = plumb_ir::proved_plan(machine, rule, &types, &modes)
                .map_err(|refusal| Rc::from(refusal.message))?;
            Ok::<_, Rc<str>>((asked.index.get() || plan.mentions_index(), plan))
        };
        let setting = &self.contexts[self.context].setting;
        let (uses_index, plan) = plan_at(setting)?;
        let mut narrow = None;
        if uses_index && self.pass.index_bits.is_none() {
            let (_, other) = plan_at(&Setting { index_bits: 32, ..setting.clone() })?;
            if !same_ops(&plan, &other) {
                return Err("its result depends on the width of index".into());
            }
            narrow = Some(Variant::new(other, 32, &attrs, false)?);
        }
        let main = Variant::new(plan, setting.index_bits, &attrs, narrow.is_none())?;
        let plan = &main.plan;
        let fixed = plan
            .steps
            .iter()
            .map(|step| {
                (narrow.is_none() && is_fixed(plan, step)).then(|| self.fixed_step(&main, step))
            })
            .collect();
        let mut containers = vec![None; bound.len()];
        for node in &rule.pattern {
            if let PatternKind::Narrow(inner) = node.kind {
                let ty = plan.types[inner];
                containers[inner] = Some(if ty.shape() == plan.types[0].shape() {
                    ty.with_shape(&plan.layout.held)
                } else {
                    ty
                });
            }
        }
        let is_whole = plan.layout.piece == *plan.types[0].shape();
        let is_in_proved_sets =
            rule.type_vars.iter().zip(&plan.vars).all(|(var, scalar)| var.proved.contains(*scalar));
        Ok(Instance { main, narrow, fixed, attrs, containers, is_whole, is_in_proved_sets })
    }

    fn fixed_step(&mut self, variant: &Variant, step: &Step) -> FixedStep {
        let StepKind::Op { op, modes, attrs } = &step.kind else {
            unreachable!("only an op is fixed")
        };
        let (def, word) = (self.engine.registry().op(*op), |term: &Term| {
            variant.plan.terms.as_const(*term).unwrap_or_default()
        });
        let modes = def
            .fields
            .iter()
            .zip(modes)
            .fold(0, |modes, (field, term)| field.set(modes, word(term).as_u32()));
        let types = def.params.iter().zip(&step.types).filter(|(param, _)| param.is_attr);
        let constants = attrs.iter().zip(types).filter_map(|(attr, (_, ty))| match attr {
            Immediate::Computed(term) => {
                Some(Constant::splat(*ty, stored(word(term), ty.elem(), variant.index_bits)))
            }
            Immediate::Matched(_) => None,
        });
        let attrs = (!attrs.is_empty()).then(|| {
            Arc::new(Attributes { constants: constants.collect(), ..Attributes::default() })
        });
        (self.step_heads(*op, modes, &step.types[def.params.len()..]), attrs)
    }

    pub(crate) fn step_heads(
        &mut self,
        op: plumb_ir::OpKey,
        modes: plumb_ir::Modes,
        results: &[Type],
    ) -> SmallVec<[HeadId; 2]> {
        results
            .iter()
            .enumerate()
            .map(|(result, ty)| self.head(op, modes, result as u32, *ty))
            .collect()
    }

    /// The value at a pattern node: for a container, this is when it is found or made.
    pub(crate) fn matched_value(&mut self, instance: &Instance, bound: &[Id], node: usize) -> Id {
        instance.containers[node].map_or(bound[node], |held| self.cast_to(bound[node], held))
    }

    /// The outputs in each lane, if the guard holds in all of them at every width that `index` may have.
    pub(crate) fn evaluate(&mut self, instance: &Instance, bound: &[Id]) -> Option<Vec<Column>> {
        let mut columns =
            self.evaluate_variant(instance, &instance.main, bound, instance.main.index_bits, 0)?;
        // Even a value that is no `index` may be computed from one, and have other known bits at 32.
        let asks_facts = self.graph.has_index
            && instance.main.reads.iter().any(|(input, ..)| matches!(input, Input::Fact(..)));
        let same_plan = (asks_facts && self.pass.index_bits.is_none()).then_some(&instance.main);
        if let Some(narrow) = instance.narrow.as_ref().or(same_plan) {
            let outputs = self
                .evaluate_variant(instance, narrow, bound, 32, 0)?
                .into_iter()
                .zip(&narrow.outputs);
            for (wide, (narrow, (_, is_index))) in columns.iter().zip(outputs) {
                let mask = if *is_index { low_mask(32) } else { Word::MAX };
                wide.iter().zip(narrow).all(|(wide, narrow)| wide & mask == narrow).then_some(())?;
            }
        }
        for column in
            columns.iter_mut().filter(|column| column.iter().all(|word| *word == column[0]))
        {
            column.truncate(1);
        }
        Some(columns)
    }

    /// `depth` is how many transfer functions are already waiting for this one.
    pub(crate) fn evaluate_variant(
        &mut self,
        instance: &Instance,
        variant: &Variant,
        bound: &[Id],
        index_bits: u32,
        depth: u32,
    ) -> Option<Vec<Column>> {
        let (terms, guard) = (&variant.plan.terms, variant.plan.guard);
        if variant.reads.is_empty() && variant.outputs.is_empty() {
            return terms.as_bool(guard)?.then(Vec::new);
        }
        let mut masks = SmallVec::<[Word; 6]>::new();
        for (input, ..) in &variant.reads {
            if let Input::Fact(node, fact) = *input {
                let value = self.matched_value(instance, bound, node);
                masks.push(self.facts(value, index_bits, depth)[fact as usize]);
            }
        }
        let mut values = std::mem::take(&mut self.scratch);
        values.resize(terms.len().max(values.len()), Word::ZERO);
        let columns = (|| {
            let (mut masks, mut varying) =
                (masks.into_iter(), SmallVec::<[(Term, &[Word]); 4]>::new());
            for &(input, term, attr) in &variant.reads {
                let Input::Bits(node) = input else {
                    values[term.index()] = masks.next()?;
                    continue;
                };
                match self.matched_constant(bound[node], attr)?.words()? {
                    [word] => values[term.index()] = *word,
                    words
                        if !words.is_empty()
                            && variant.plan.types[node].shape()
                                == variant.plan.types[0].shape() =>
                    {
                        varying.push((term, words))
                    }
                    _ => return None,
                }
            }
            let mut columns = Vec::new();
            for lane in 0..varying.first().map_or(1, |(_, words)| words.len()) {
                varying.iter().for_each(|(term, words)| values[term.index()] = words[lane]);
                let (for_guard, for_outputs) = variant.order.split_at(variant.guard_terms);
                terms.eval(for_guard, &mut values);
                (values[guard.index()] != 0).then_some(())?;
                terms.eval(for_outputs, &mut values);
                columns.resize_with(variant.outputs.len(), Column::new);
                columns
                    .iter_mut()
                    .zip(&variant.outputs)
                    .for_each(|(column, (term, _))| column.push(values[term.index()]));
            }
            Some(columns)
        })();
        self.scratch = values;
        columns
    }
}

/// A setting that notes whether the width of `index` was asked for.
struct Asked<'a> {
    setting: &'a Setting,
    index: std::cell::Cell<bool>,
}

impl plumb_ir::Environment for Asked<'_> {
    fn has(&self, feature: &str) -> bool {
        self.setting.has(feature)
    }

    fn index_bits(&self) -> u32 {
        self.index.set(true);
        self.setting.index_bits
    }
}
