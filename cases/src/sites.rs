//! The types, features and shapes at which a rule is tested. They are taken from its instances and from their
//! neighbours, for as long as one meets or misses some condition in a new way.

use crate::conditions::{Edge, Situation, sort_of};
use crate::cover::pruned;
use crate::draw::plain_word;
use crate::reading::Reading;
use crate::setup::Setup;
use crate::sketch::{Sketch, Slot, ops_of};
use crate::subject::Subject;
use crate::values::{Depth, Search};
use crate::write::write;
use itertools::Itertools;
use plumb_codegen::{Body, Condition, Input, ShapeKind, Value};
use plumb_ir::{
    Dim, Elem, Extent, FloatKind, MAX_OPEN_WIDTH, PatternKind, Scalar, Shape, Signedness, Type,
    TypeClass, signed, symbol,
};
use plumb_semantics::{Instance, complete_types, domain_of, widths_in};
use rustc_hash::FxHashSet;
use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

/// Besides the ends of each run, a rule that computes is tested where a machine word ends.
const CORNER_WIDTHS: [u32; 4] = [1, 64, 65, MAX_OPEN_WIDTH];

/// Stands for the conditions that all clauses have in common.
const COMMON: usize = usize::MAX;

/// What is worth a case. A condition is given by its clause and its place there.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Goal {
    Body(usize),
    Variant(usize, usize),
    Clause(usize),
    /// A body, and the width of a node.
    Corner(usize, usize, u32),
    Meets(usize, usize, Edge),
    /// That condition alone fails, and either no clause holds or one that builds something else.
    Misses(usize, usize, bool, Option<Edge>),
    Sort(Condition, Edge, bool),
    /// A change that is made whatever the conditions are, since one may be missing.
    Tried(String),
}

pub(crate) struct Site {
    /// On which the guard holds, where the rule has one.
    pub witness: Sketch,
    pub reading: Option<Reading>,
    pub depth: Depth,
    pub purpose: String,
}

struct Candidate {
    sketch: Sketch,
    purpose: String,
    /// What it is a case of, if it need meet no condition in a new way.
    tried: Option<String>,
}

struct Chooser<'a, 's> {
    subject: &'a Subject<'a>,
    search: &'s mut Search<'a>,
    met: FxHashSet<Goal>,
    seen: FxHashSet<(Rc<Setup>, Vec<Type>, u64)>,
    chosen: Vec<(Site, Vec<Goal>)>,
    /// The chosen sites whose neighbours are still to be tried.
    pending: VecDeque<Sketch>,
    /// A site at which no values make the rule fire.
    idle: Option<Sketch>,
    /// The features that any plan asked for.
    features: BTreeSet<String>,
}

/// The first is the one at which the rule is easiest to read.
pub(crate) fn sites<'a>(subject: &'a Subject<'a>, search: &mut Search<'a>) -> Vec<Site> {
    let instances = subject.instances();
    let features = instances.iter().flat_map(|it| it.answers.features()).map(|it| it.0).collect();
    let (met, seen, chosen, pending, idle) = Default::default();
    let mut chooser = Chooser { subject, search, met, seen, chosen, pending, idle, features };
    let mut seeds = Vec::from_iter(instances.iter().flat_map(|instance| seeds(subject, instance)));
    seeds.sort_by_cached_key(oddness);
    for sketch in seeds {
        let sketch = chooser
            .chosen
            .first()
            .map_or(sketch.clone(), |(home, _)| carried(subject, &home.witness, sketch));
        chooser
            .consider(Candidate { sketch, purpose: "a proved instance".into(), tried: None }, true);
    }
    let mut is_home = true;
    while let Some(site) = chooser.pending.pop_front() {
        for mut candidate in chooser.neighbours(&site) {
            candidate.tried = candidate.tried.filter(|_| is_home);
            chooser.consider(candidate, false);
        }
        is_home = false;
    }
    let idle = |witness| Site {
        witness,
        reading: None,
        depth: Depth::Witness,
        purpose: "types at which no values will do".into(),
    };
    pruned(chooser.chosen).into_iter().chain(chooser.idle.map(idle)).collect()
}

/// The pattern at the ends of each run of widths that an instance has, and in its middle.
fn seeds(subject: &Subject<'_>, instance: &Instance) -> Vec<Sketch> {
    let Some(setup) = subject.setups.answering(&instance.answers) else { return Vec::new() };
    let (widths, setup) = (
        &instance.answers.widths,
        Rc::new(Setup { forces_optional: subject.rule.optional, ..setup }),
    );
    let nearest = |wanted: [u32; 3]| {
        let mut wanted = wanted.into_iter().cycle();
        widths.pick(|domain| {
            let wanted = wanted.next().unwrap_or_default();
            widths_in(domain).min_by_key(|it| it.abs_diff(wanted)).expect("no domain is empty")
        })
    };
    let mut members = Vec::from_iter(
        [[16, 8, 32], [16, 32, 8], [32, 16, 8], [8, 16, 32]].into_iter().filter_map(nearest),
    );
    members.extend([widths.narrowest(), widths.wide_member()]);
    for var in widths.vars() {
        let ends = widths.ranges(var).into_iter().flat_map(|run| [*run.start(), *run.end()]);
        let corners = ends.map(i32::cast_unsigned).chain(CORNER_WIDTHS).unique();
        for within in corners.filter_map(|width| widths.within(var, domain_of([width]))) {
            members.extend([within.narrowest(), within.wide_member()]);
        }
    }
    let sketch = |member: Vec<u32>| {
        let types = instance.plan.types.iter().map(|ty| ty.with_elem(ty.elem().at_widths(&member)));
        let mut sketch = Sketch::new(subject.registry, subject.rule, setup.clone(), types);
        sketch.license(subject);
        if subject.is_fold() && subject.rule.moves_lanes {
            sketch.slots[1].ty = sketch.slots[1].ty.with_shape(&Shape::vector(&[2]));
        }
        sketch
    };
    members.into_iter().unique().map(sketch).collect()
}

/// Least for the types that show most and read best: of middling and different widths.
fn oddness(sketch: &Sketch) -> (u32, usize) {
    let of_elem = |elem: Scalar| match elem.storage() {
        Scalar::Int(width, sign) => {
            let size = width.max(1).ilog2();
            2 * size.abs_diff(size.clamp(3, 5))
                + u32::from(!width.is_power_of_two())
                + 4 * u32::from(sign != Signedness::Signless)
        }
        Scalar::Number(width) => u32::from(width == 1),
        Scalar::Float(FloatKind::F32) => 0,
        Scalar::Float(FloatKind::F16 | FloatKind::F64) => 1,
        _ => 5,
    };
    let elems = Vec::from_iter(sketch.slots.iter().map(|slot| slot.ty.elem()));
    let repeats = elems.len() - elems.iter().unique().count();
    let setup = sketch.setup.options.len() + sketch.setup.features.iter().flatten().count();
    (elems.into_iter().map(of_elem).sum::<u32>() + repeats as u32, setup)
}

/// `sketch` with the values of `from`, as far as its types can hold them.
fn carried(subject: &Subject<'_>, from: &Sketch, mut sketch: Sketch) -> Sketch {
    for (slot, old) in sketch.slots.iter_mut().zip(&from.slots) {
        let (to, from) = (slot.ty.elem(), old.ty.elem());
        let convert = |word| match (from.float(), to.float()) {
            _ if from == to => word,
            (Some(from), Some(to)) if from.is_modelled() && to.is_modelled() => {
                to.round_f64(from.to_f64(word), plumb_ir::Rounding::NearestEven)
            }
            (None, None) => signed(word, from.bits(64)).as_u256(),
            _ => 0u8.into(),
        };
        let ty =
            if subject.rule.moves_lanes { slot.ty.with_shape(old.ty.shape()) } else { slot.ty };
        let either = old.either.filter(|_| to.is_int());
        *slot = Slot {
            ty,
            lanes: old.lanes.iter().copied().map(convert).collect(),
            either,
            ..old.clone()
        };
    }
    sketch
}

/// Whether a body computes with more than modes, and so could be wrong at one width alone.
fn computes(body: &Body) -> bool {
    body.values.iter().any(|value| match value {
        Value::Input(input) => !matches!(input, Input::Mode(..)),
        Value::Literal(_, widths) => widths.iter().any(|width| !width.factors.is_empty()),
        _ => false,
    })
}

fn shapes() -> Vec<Shape> {
    let (fixed, scalable) = (Dim::Fixed(2), Dim::Scalable(4));
    let vectors = [&[2][..], &[1], &[], &[2, 2], &[1, 1], &[5]].map(Shape::vector);
    let tensors = [&[1][..], &[2], &[1, 1], &[0]].map(Shape::tensor);
    let others = [
        Shape::Vector(vec![scalable]),
        Shape::Vector(vec![fixed, scalable]),
        Shape::Vector(vec![scalable, fixed]),
        Shape::Tensor { dims: vec![Dim::Dynamic], encoding: None },
        Shape::UnrankedTensor,
        Shape::LlvmArray(2, Box::new(Shape::vector(&[3]))),
        Shape::SpirvArray(2),
    ];
    [Shape::Scalar].into_iter().chain(vectors).chain(tensors).chain(others).collect()
}

impl Chooser<'_, '_> {
    fn all_conditions(&self) -> impl Iterator<Item = &Condition> {
        let compiled = &self.subject.compiled;
        compiled.clauses.iter().flat_map(|clause| &clause.conditions).chain(&compiled.common)
    }

    /// What a case at `sketch` would show, and whether a clause holds there.
    fn goals(&self, sketch: &Sketch) -> (Vec<Goal>, bool) {
        let (compiled, mut goals) = (&self.subject.compiled, Vec::new());
        let Some(situation) = Situation::of(self.subject, sketch) else { return (goals, false) };
        let failing = |conditions: &'_ [Condition]| {
            let mut failing = (0..conditions.len()).filter(|at| !situation.meets(&conditions[*at]));
            [failing.next(), failing.next()]
        };
        let clauses = Vec::from_iter(compiled.clauses.iter().map(|it| failing(&it.conditions)));
        let holding = clauses.iter().position(|[first, _]| first.is_none());
        let miss = |goals: &mut Vec<Goal>,
                    (clause, at): (usize, usize),
                    condition: &Condition,
                    is_taken: bool| {
            goals.push(Goal::Misses(clause, at, is_taken, None));
            goals.extend(
                situation.edge(condition).map(|it| Goal::Misses(clause, at, is_taken, Some(it))),
            );
            let sort = situation.sort(condition).filter(|_| !is_taken);
            goals.extend(sort.map(|sort| Goal::Sort(condition.clone(), sort, false)));
        };
        match failing(&compiled.common) {
            [None, _] => {}
            [Some(at), None] if holding.is_some() => {
                miss(&mut goals, (COMMON, at), &compiled.common[at], false);
                return (goals, false);
            }
            _ => return (goals, false),
        }
        let outcome =
            |clause: usize| (compiled.clauses[clause].body, compiled.clauses[clause].variant);
        let meet = |goals: &mut Vec<Goal>, clause: usize, conditions: &[Condition]| {
            for (at, condition) in conditions.iter().enumerate() {
                goals.extend(situation.edge(condition).map(|edge| Goal::Meets(clause, at, edge)));
                goals.extend(
                    situation.sort(condition).map(|it| Goal::Sort(condition.clone(), it, true)),
                );
            }
        };
        let is_alone = clauses.iter().filter(|[first, _]| first.is_none()).count() == 1;
        for (clause, failing) in clauses.iter().enumerate() {
            let conditions = &compiled.clauses[clause].conditions;
            match *failing {
                [None, _] => {
                    goals.push(Goal::Clause(clause));
                    // Where another clause holds too, nothing depends on this one.
                    if is_alone {
                        goals.push(Goal::Meets(clause, COMMON, Edge::Number(0)));
                        meet(&mut goals, clause, conditions);
                    }
                }
                [Some(at), None] if holding.is_none_or(|it| outcome(it) != outcome(clause)) => {
                    miss(&mut goals, (clause, at), &conditions[at], holding.is_some());
                }
                _ => {}
            }
        }
        if let Some((body, variant)) = holding.map(outcome) {
            goals.extend([Goal::Body(body), Goal::Variant(body, variant)]);
            meet(&mut goals, COMMON, &compiled.common);
            for (slot, node) in sketch.slots.iter().zip(&self.subject.rule.pattern) {
                if let (Elem::Var(var), Some(width)) = (node.elem, slot.ty.elem().varying_width())
                    && CORNER_WIDTHS.contains(&width)
                    && computes(&compiled.bodies[body])
                {
                    goals.push(Goal::Corner(body, var, width));
                }
            }
        }
        (goals.into_iter().unique().collect(), holding.is_some())
    }

    /// `is_proved` says that it is a member of an instance.
    fn consider(&mut self, Candidate { mut sketch, purpose, tried }: Candidate, is_proved: bool) {
        let subject = self.subject;
        let is_seen = !self.seen.insert((sketch.setup.clone(), sketch.types(), sketch.swaps));
        if is_seen && tried.is_none() {
            return;
        }
        let (mut goals, has_clause) = self.goals(&sketch);
        if is_proved && !has_clause {
            let sorts = sketch.slots.iter().map(|slot| sort_of(slot.ty.elem()));
            goals.push(Goal::Tried(format!("no clause at {}", sorts.format(" "))));
        }
        goals.extend(tried.map(Goal::Tried));
        if goals.iter().all(|goal| self.met.contains(goal)) {
            return;
        }
        let has_parameters = subject.has_parameters(&sketch);
        let is_unshaped = subject.rule.moves_lanes && self.chosen.is_empty();
        if self.chosen.is_empty() {
            for slot in &mut sketch.slots {
                slot.lanes = vec![plain_word(slot.ty.elem(), &mut self.search.rng)];
            }
        }
        if !has_parameters && !is_unshaped && write(subject, &sketch).is_none() {
            return;
        }
        if is_unshaped && !subject.is_fold() {
            let mut draws =
                (0..100).map(|_| crate::moves::draw(subject, &sketch, &mut self.search.rng));
            let Some(shaped) =
                draws.find(|it| write(subject, it).is_some() && subject.readings(it).is_some())
            else {
                return;
            };
            sketch = shaped;
        }
        let reading = subject.open_reading(&sketch);
        let is_applied = has_parameters || subject.readings(&sketch).is_some();
        let witness = match &reading {
            Some(_) if subject.rule.moves_lanes && !is_applied => sketch,
            Some(reading) => match self.search.witness(reading, &sketch) {
                Some(witness) => witness,
                // It shows no condition, since the rule does nothing here whatever they say.
                None if is_applied && has_clause => {
                    if self.idle.is_none() && write(subject, &sketch).is_some() {
                        self.idle = Some(sketch);
                    }
                    return;
                }
                None => sketch,
            },
            None => sketch,
        };
        // Where the rule is compiled in part, one back end leaves the rest to the interpreter, and one leaves it out.
        let is_left_out = subject.compiled.is_partial && !has_clause && is_applied;
        if is_left_out || write(subject, &witness).is_none() {
            return;
        }
        let depth_of = |goal: &Goal| match goal {
            Goal::Body(_) => Depth::All,
            Goal::Variant(..) => Depth::Values,
            Goal::Corner(..) => Depth::Corner,
            _ => Depth::Witness,
        };
        let new = goals.iter().filter(|goal| !self.met.contains(*goal));
        let depth = new.map(depth_of).max().filter(|_| is_applied).unwrap_or(Depth::Witness);
        self.met.extend(goals.iter().cloned());
        // A site that is searched must stay, and no other stands for it.
        goals.retain(|goal| depth_of(goal) == Depth::Witness);
        goals.extend((depth > Depth::Witness).then(|| Goal::Tried(self.chosen.len().to_string())));
        self.pending.extend(has_clause.then(|| witness.clone()));
        self.chosen.push((
            Site { witness, reading: reading.filter(|_| is_applied), depth, purpose },
            goals,
        ));
    }

    /// The sets of nodes whose element type may change together: those that the ops tie, and those that the rule does.
    fn groups(&self) -> Vec<Vec<usize>> {
        let (rule, count) = (self.subject.rule, self.subject.rule.pattern.len());
        let mut class = Vec::from_iter(0..count);
        let mut join = |one: usize, other: usize| {
            let (kept, dropped) = (class[one], class[other]);
            class.iter_mut().filter(|it| **it == dropped).for_each(|it| *it = kept);
        };
        for (node, pattern) in rule.pattern.iter().enumerate() {
            if let PatternKind::Same(other) | PatternKind::Narrow(other) = pattern.kind {
                join(node, other);
            }
        }
        for (node, op, def) in ops_of(self.subject.registry, rule) {
            let entries = op
                .params
                .iter()
                .zip(&def.params)
                .chain([(&node, &def.results[op.result.unwrap_or(0)])]);
            for ((one, first), (other, second)) in
                Vec::from_iter(entries).into_iter().tuple_combinations()
            {
                if first.elem == second.elem && matches!(first.elem, Elem::Var(_)) {
                    join(*one, *other);
                }
            }
        }
        let with_classes = |nodes: Vec<usize>| {
            Vec::from_iter(
                (0..count).filter(|it| nodes.iter().any(|node| class[*node] == class[*it])),
            )
        };
        let of_rule = (0..count).map(|node| {
            Vec::from_iter(
                (0..count).filter(|it| rule.pattern[*it].elem == rule.pattern[node].elem),
            )
        });
        of_rule.chain((0..count).map(|node| vec![node])).map(with_classes).unique().collect()
    }

    /// The types that are tried in the place of `elem`, and whether each is tried whatever the conditions are.
    fn other_elems(&self, elem: Scalar) -> Vec<(Scalar, bool)> {
        let near = elem.varying_width().into_iter().flat_map(|width| [width - 1, width + 1]);
        let mut others =
            Vec::from_iter(near.filter(|it| *it > 0).map(|it| (elem.with_width(it), false)));
        if matches!(elem, Scalar::Number(_)) {
            return others;
        }
        let signs =
            [Signedness::Signed, Signedness::Unsigned].map(|sign| (Scalar::Int(32, sign), false));
        let ints = [32, 8, 1, 64, 7].map(|width| (Scalar::int(width), false));
        let floats =
            [FloatKind::F32, FloatKind::F16, FloatKind::BF16, FloatKind::F64, FloatKind::F8E5M2];
        others.extend(
            ints.into_iter().chain(signs).chain(floats.map(|it| (Scalar::Float(it), false))),
        );
        others.extend(
            [Scalar::int(MAX_OPEN_WIDTH + 1), Scalar::Index, Scalar::Float(FloatKind::F128)]
                .map(|it| (it, true)),
        );
        others.push((Scalar::Opaque(symbol("memref<2xi8>")), false));
        for condition in self.all_conditions() {
            let Condition::Elem(_, set) = condition else { continue };
            others.extend(set.0.iter().filter_map(|class| match *class {
                TypeClass::One(member) => Some((member, false)),
                TypeClass::Widths(_, Scalar::MAX_WIDTH, sign) => {
                    Some((Scalar::Int(MAX_OPEN_WIDTH + 1, sign), false))
                }
                _ => None,
            }));
        }
        others.into_iter().filter(|it| it.0 != elem).unique_by(|it| it.0).collect()
    }

    /// `site` with another element type at `nodes`, and the types that follow from it.
    fn retyped(&self, site: &Sketch, nodes: &[usize], elem: Scalar) -> Sketch {
        let (subject, mut changed) = (self.subject, site.clone());
        nodes
            .iter()
            .for_each(|node| changed.slots[*node].ty = changed.slots[*node].ty.with_elem(elem));
        for (node, op, def) in ops_of(subject.registry, subject.rule).rev() {
            let own = op.result.unwrap_or(0);
            if matches!(def.results[own].elem, Elem::Var(var) if def.type_vars[var].computed.is_some())
                && !nodes.contains(&node)
            {
                let params = op.params.iter().map(|param| Some(changed.slots[*param].ty));
                let mut types = Vec::from_iter(params.chain(def.results.iter().map(|_| None)));
                complete_types(subject.registry, def, &[], &mut types);
                changed.slots[node].ty =
                    types[op.params.len() + own].unwrap_or(changed.slots[node].ty);
            }
        }
        changed.fill_containers(subject.rule);
        carried(subject, site, changed)
    }

    fn neighbours(&self, site: &Sketch) -> Vec<Candidate> {
        let (subject, mut found) = (self.subject, Vec::new());
        let mut add = |sketch: Sketch, purpose: String, is_tried: bool| {
            found.push(Candidate { sketch, tried: is_tried.then(|| purpose.clone()), purpose });
        };
        for nodes in self.groups() {
            let own = site.slots[nodes[0]].ty.elem();
            for (elem, is_tried) in self.other_elems(own) {
                add(self.retyped(site, &nodes, elem), format!("{elem} for {own}"), is_tried);
            }
        }
        let named = self
            .all_conditions()
            .filter_map(|it| if let Condition::Feature(name, _) = it { Some(name) } else { None });
        for feature in self.features.iter().chain(named).unique() {
            for setup in subject.setups.flipped(&site.setup, feature) {
                add(site.with_setup(setup), format!("another answer to `{feature}`"), false);
            }
        }
        for bits in [32, 64] {
            if let Some(setup) = subject.setups.with_index(&site.setup, bits) {
                add(site.with_setup(setup), format!("an index of {bits} bits"), false);
            }
        }
        for (node, ..) in ops_of(subject.registry, subject.rule).filter(|it| it.1.commutes) {
            add(Sketch { swaps: 1 << node, ..site.clone() }, "swapped operands".into(), false);
        }
        if subject.rule.moves_lanes {
            return found;
        }
        let lengths = self
            .all_conditions()
            .flat_map(|it| if let Condition::Length(lengths, _) = it { &lengths[..] } else { &[] });
        let shapes = shapes().into_iter().chain(lengths.map(|length| Shape::vector(&[*length])));
        let shapes =
            Vec::from_iter(shapes.unique().filter(|it| subject.root().shapes.contains(it)));
        let is_plain = |shape: &Shape| {
            shape.lanes() == Some(2) && ShapeKind::of(shape) != ShapeKind::StaticTensor
        };
        let plain =
            shapes.iter().position(is_plain).or(shapes.iter().position(|it| it.lanes() == Some(2)));
        // Most shapes are the business of the run-time support, so each rule takes its turn at a few.
        let turn = subject.rule.name.bytes().map(usize::from).sum::<usize>();
        let params = ops_of(subject.registry, subject.rule)
            .flat_map(|(_, op, def)| op.params.iter().zip(&def.params));
        let small = Vec::from_iter(
            params
                .filter(|it| matches!(it.1.extent, Extent::SameOrScalar | Extent::Broadcast))
                .map(|it| *it.0),
        );
        for (at, shape) in shapes.iter().enumerate() {
            let is_tried = Some(at) == plain || (at + turn) % 8 == 0;
            let in_shape = |small| site.in_shape((subject.registry, subject.rule), shape, small);
            add(in_shape(None), format!("the shape {}", ShapeName(shape)), is_tried);
            for node in small.iter().filter(|_| *shape != Shape::Scalar) {
                add(
                    in_shape(Some(*node)),
                    format!("a smaller operand {node} in {}", ShapeName(shape)),
                    Some(at) == plain,
                );
            }
        }
        found
    }
}

struct ShapeName<'a>(&'a Shape);

impl std::fmt::Display for ShapeName<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        Type::new(self.0.clone(), Scalar::Opaque(symbol("T"))).fmt(f)
    }
}
