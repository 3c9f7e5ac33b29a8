//! The types, features and shapes at which a rule is tested. They are taken from its instances and from their
//! neighbours, for as long as one meets or misses some condition in a new way.

use crate::conditions::{Edge, Situation, sort_of};
use crate::cover::pruned;
use crate::draw::plain_word;
use crate::moves;
use crate::neighbours::{Candidate, Neighbours, carried};
use crate::reading::Reading;
use crate::seeds::{CORNER_WIDTHS, oddness, seeds};
use crate::setup::Setup;
use crate::sketch::Sketch;
use crate::subject::Subject;
use crate::values::{Depth, Search};
use crate::write::write;
use itertools::Itertools;
use plumb_codegen::{Body, Condition, Input, Value};
use plumb_ir::{Elem, Type};
use rustc_hash::FxHashSet;
use std::collections::VecDeque;
use std::rc::Rc;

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
    /// A body, on more than one lane.
    Shaped(usize),
    /// No other clause holds.
    Alone(usize),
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
}

/// The first is the one at which the rule is easiest to read.
pub(crate) fn sites<'a>(subject: &'a Subject<'a>, search: &mut Search<'a>) -> Vec<Site> {
    let instances = subject.instances();
    let features = instances.iter().flat_map(|it| it.answers.features()).map(|it| it.0).collect();
    let (met, seen, chosen, pending, idle) = Default::default();
    let mut chooser = Chooser { subject, search, met, seen, chosen, pending, idle };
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
    let (neighbours, mut is_home) = (Neighbours { subject, features }, true);
    while let Some(site) = chooser.pending.pop_front() {
        for mut candidate in neighbours.of(&site) {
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

/// Whether a body computes with more than modes, and so could be wrong at one width alone.
fn computes(body: &Body) -> bool {
    body.values.iter().any(|value| match value {
        Value::Input(input) => !matches!(input, Input::Mode(..)),
        Value::Literal(_, widths) => widths.iter().any(|width| !width.factors.is_empty()),
        _ => false,
    })
}

impl Chooser<'_, '_> {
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
                        goals.push(Goal::Alone(clause));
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
            goals.extend((sketch.shape().lanes() > Some(1)).then_some(Goal::Shaped(body)));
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
            let mut draws = (0..100).map(|_| moves::draw(subject, &sketch, &mut self.search.rng));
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
}
