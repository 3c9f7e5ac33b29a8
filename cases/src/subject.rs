//! The rule that is tested, and what its proved plans say of a sketch.

use crate::Tested;
use crate::choice::Choice;
use crate::reading::Reading;
use crate::setup::{Platform, Setup, Setups};
use crate::sketch::{Flaw, Sketch, ops_of};
use plumb_codegen::Compiled;
use plumb_ir::{
    Elem, Library, Meaning, OpDef, OpKey, OptionKind, Reach, Registry, Rule, Scalar, Type,
    TypeClass,
};
use plumb_semantics::{
    APPROXIMATE_FUNCTIONS, Fit, Instance, Instances, LanePlan, Machine, MatchedTypes, Source,
    constant_op, granting_value, may_swap, proved_lane_plan, proved_plan, walks,
};
use plumb_verify::{Limits, MissingSolver, Prover};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::hash::Hash;
use std::rc::Rc;

/// Most faults that no draw shows change nothing, and Z3 need not find out which.
const HASTY_BUDGET: u32 = 50_000;

/// What all the subjects of a library have in common.
pub(crate) struct Shared<'a> {
    pub registry: &'a Registry,
    pub library: &'a Library,
    /// One for the values that make a rule fire, and one that gives up soon.
    pub prover: Prover,
    pub hasty_prover: Prover,
    pub ops: Vec<&'a OpDef>,
    pub constant_ops: Vec<OpKey>,
}

struct Memo<K, V>(RefCell<FxHashMap<K, V>>);

/// A plan for one lane, and whether it asked the width of `index`.
type Lane = Option<Rc<(LanePlan, bool)>>;

pub(crate) struct Subject<'a> {
    pub shared: &'a Shared<'a>,
    pub registry: &'a Registry,
    pub tested: Tested,
    pub rule: &'a Rule,
    pub setups: Setups<'a>,
    pub compiled: Compiled,
    reach: Reach,
    platforms: Memo<Rc<Setup>, Rc<Platform>>,
    choices: Memo<Scalar, Option<Choice>>,
    lanes: Memo<(Rc<Setup>, Vec<Scalar>, u32), Lane>,
    readings: Memo<Typed, Option<Rc<Readings>>>,
}

type Typed = (Rc<Setup>, Vec<Type>);

/// What a rule computes at some types.
pub(crate) struct Readings {
    pub main: Reading,
    /// Where the width of `index` is open and matters, what it computes at 32 bits, if it applies there.
    pub narrow: Option<Option<Reading>>,
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    fn new() -> Self {
        Memo(RefCell::default())
    }

    fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        let known = self.0.borrow().get(&key).cloned();
        known.unwrap_or_else(|| {
            let made = make();
            self.0.borrow_mut().entry(key).or_insert(made).clone()
        })
    }
}

impl<'a> Shared<'a> {
    pub fn new(registry: &'a Registry, library: &'a Library) -> Result<Self, MissingSolver> {
        let ops = Vec::from_iter(registry.ops());
        let constants = ops.iter().filter(|def| matches!(def.meaning, Meaning::Constant));
        let constant_ops = constants.map(|def| def.key()).collect();
        let prover = Prover::new(Limits::default())?;
        let hasty_prover = Prover::new(Limits { budget: HASTY_BUDGET, ..Limits::default() })?;
        Ok(Shared { registry, library, prover, hasty_prover, ops, constant_ops })
    }
}

impl<'a> Subject<'a> {
    pub fn new(
        shared: &'a Shared<'a>,
        tested: Tested,
        (rule, reach): (&'a Rule, Reach),
        setups: Setups<'a>,
        compiled: Compiled,
    ) -> Self {
        Subject {
            shared,
            registry: shared.registry,
            tested,
            rule,
            setups,
            compiled,
            reach,
            platforms: Memo::new(),
            choices: Memo::new(),
            lanes: Memo::new(),
            readings: Memo::new(),
        }
    }

    pub fn is_fold(&self) -> bool {
        matches!(self.tested, Tested::Fold(_))
    }

    pub fn root(&self) -> &'a OpDef {
        self.registry.op(self.rule.root().op)
    }

    pub fn platform(&self, setup: &Rc<Setup>) -> Rc<Platform> {
        self.platforms.get(setup.clone(), || self.setups.platform(setup).into())
    }

    pub fn with_machine<T>(&self, sketch: &Sketch, work: impl FnOnce(Machine<'_>) -> T) -> T {
        let platform = self.platform(&sketch.setup);
        work(self.machine(&platform.at(platform.main_index_bits())))
    }

    fn machine<'m>(&'m self, environment: &'m dyn plumb_semantics::Environment) -> Machine<'m> {
        let target = self.registry.target(&self.rule.target);
        Machine { registry: self.registry, target, environment }
    }

    /// An approximate rule's range is tested only on constants, so it gets none.
    pub fn choice(&self, elem: Scalar) -> Option<Choice> {
        let is_wanted = elem.is_int() && self.rule.approximate.is_none();
        let find = || Choice::find(self.registry, self.shared.library, elem);
        self.choices.get(elem, || is_wanted.then(find).flatten())
    }

    /// All that is proved.
    pub fn instances(&self) -> Vec<Instance> {
        let (registry, rule) = (self.registry, self.rule);
        let instances = match self.reach {
            _ if self.is_fold() => {
                return self.walk(&Vec::from_iter(
                    rule.type_vars.iter().map(|it| it.proved.members(true)),
                ));
            }
            Reach::DefaultWidths => Instances::at_default_widths(registry, rule, String::new()),
            _ => Instances::of(registry, rule),
        };
        instances.map(|it| it.list).unwrap_or_default()
    }

    /// The instances at these types, each in the first shape that it has.
    fn walk(&self, members: &[Vec<Scalar>]) -> Vec<Instance> {
        let source = if self.is_fold() { Source::Fold } else { Source::Rule(self.reach) };
        let shapes = self.rule.shapes.as_ref().unwrap_or(&self.root().shapes).samples();
        let mut found = Vec::new();
        if !(self.is_fold() && matches!(self.root().meaning, Meaning::Move(_))) {
            walks(self.registry, (self.rule, source), members, |walk| {
                let count = found.len();
                for shape in &shapes {
                    walk.in_shape(shape, &[], |answers, _, fit| {
                        if let Fit::Plan(plan) = fit {
                            found.push(Instance { answers: answers.clone(), plan: *plan });
                        }
                    });
                    if found.len() > count {
                        break;
                    }
                }
                Some(())
            });
        }
        found
    }

    /// The type of each variable, by the first node that has it.
    fn vars(&self, sketch: &Sketch) -> Vec<Scalar> {
        let of_var = |var| {
            let node = self.rule.pattern.iter().position(|it| it.elem == Elem::Var(var));
            node.map_or(Scalar::BOOL, |node| sketch.slots[node].ty.elem())
        };
        (0..self.rule.type_vars.len()).map(of_var).collect()
    }

    /// Whether it is a fold at types that no code is generated for. The engine's own folder takes any.
    pub fn is_beyond_fold(&self, sketch: &Sketch) -> bool {
        let mut vars = self.rule.type_vars.iter().zip(self.vars(sketch));
        self.is_fold() && vars.any(|(var, elem)| !var.proved.contains(elem))
    }

    /// Whether only the engine could fold it, by working out from the definition that something is poison.
    pub fn is_folded_by_poison(&self, sketch: &Sketch) -> bool {
        let Meaning::Lanewise(body) = &self.root().meaning else { return false };
        self.is_fold()
            && if sketch.flaw.is_some() { body.observes_poison } else { !self.holds(sketch) }
    }

    /// The instance of a sketch, in which the value parameters and the options are still variables.
    fn instance(&self, sketch: &Sketch, index_bits: u32) -> Option<Instance> {
        let (platform, vars) = (self.platform(&sketch.setup), self.vars(sketch));
        let mut members =
            vars.iter().zip(&self.rule.type_vars).map(|(elem, var)| match var.is_container {
                true => Some(vec![Scalar::BOOL]),
                false => var.proved.contains(*elem).then(|| vec![*elem]),
            });
        let found =
            self.walk(&members.by_ref().collect::<Option<Vec<_>>>()?).into_iter().find(|it| {
                let is_so = |(feature, is_on): &(String, bool)| {
                    platform.features.contains(feature) == *is_on
                };
                it.answers.features().iter().all(is_so)
                    && (!it.answers.uses_index || it.answers.setting.index_bits == index_bits)
            })?;
        Some(found.at_widths(&found.answers.widths.narrowest()))
    }

    /// The reading at one width of `index`, and whether that width matters.
    fn reading(&self, sketch: &Sketch, index_bits: u32) -> Option<(Reading, bool)> {
        if self.is_fold() {
            let instance = self.instance(sketch, index_bits)?;
            let uses_index = instance.answers.uses_index;
            return Some((Reading::new(self, instance.plan, index_bits), uses_index));
        }
        let (platform, rule) = (self.platform(&sketch.setup), self.rule);
        let asked = platform.at(index_bits);
        let machine = self.machine(&asked);
        let matched = MatchedTypes::new(machine, rule, &sketch.types(), self.reach).ok()?;
        let lane =
            self.lanes.get((sketch.setup.clone(), matched.vars.clone(), index_bits), || {
                let lane = proved_lane_plan(machine, rule, &matched.vars).ok()?;
                Some(Rc::new((lane, asked.is_index_asked.get())))
            })?;
        let plan = lane.0.for_match(machine, rule, matched, &[]).ok()?;
        let uses_index = lane.1 || asked.is_index_asked.get() || plan.mentions_index();
        Some((Reading::new(self, plan, index_bits), uses_index))
    }

    /// `None` where the rule does not apply to the types, shapes and features of `sketch`.
    pub fn readings(&self, sketch: &Sketch) -> Option<Rc<Readings>> {
        // A fold is the same in every shape.
        let key = |ty: Type| if self.is_fold() { Type::scalar(ty.elem()) } else { ty };
        self.readings.get(
            (sketch.setup.clone(), sketch.types().into_iter().map(key).collect()),
            || {
                let platform = self.platform(&sketch.setup);
                let (main, uses_index) = self.reading(sketch, platform.main_index_bits())?;
                let is_open = uses_index && platform.index_bits.is_none();
                let narrow = is_open.then(|| Some(self.reading(sketch, 32)?.0));
                Some(Rc::new(Readings { main, narrow }))
            },
        )
    }

    pub fn has_parameters(&self, sketch: &Sketch) -> bool {
        let has_values =
            |ty: Type| ty.elem().declared().is_some_and(|it| !it.def.values.is_empty());
        sketch.slots.iter().any(|slot| has_values(slot.ty))
            || self.setups.pass.options.iter().any(|it| matches!(it.kind, OptionKind::Value(_)))
    }

    /// The reading whose variables a search may set. Outside the proved types it is what the rule would compute
    /// there, so that a near miss misses by its type alone.
    pub fn open_reading(&self, sketch: &Sketch) -> Option<Reading> {
        let index_bits = self.platform(&sketch.setup).main_index_bits();
        if self.has_parameters(sketch) {
            return Some(Reading::of_instance(
                self,
                self.instance(sketch, index_bits)?,
                index_bits,
            ));
        }
        if let Some(readings) = self.readings(sketch) {
            return Some(readings.main.clone());
        }
        let mut rule = self.rule.clone();
        let mut is_wider = false;
        for (var, elem) in rule.type_vars.iter_mut().zip(self.vars(sketch)) {
            if !var.proved.contains(elem) && !var.is_container {
                var.proved.0.push(TypeClass::One(elem));
                is_wider = true;
            }
        }
        (is_wider && !self.is_fold()).then_some(())?;
        let plan = |machine: Machine<'_>| {
            proved_plan(machine, (&rule, Reach::AllWidths), &sketch.types(), &[])
        };
        Some(Reading::new(self, self.with_machine(sketch, plan).ok()?, index_bits))
    }

    /// Each flag that bears on approximate rules: its node, its bit, and the value in which it allows them.
    pub fn licences(&self) -> Vec<(usize, &'a plumb_ir::Field, bool)> {
        let ops = ops_of(self.registry, self.rule).filter(|_| self.rule.approximate.is_some());
        let flags =
            ops.flat_map(|(node, _, def)| def.fields.iter().map(move |field| (node, field)));
        flags
            .filter_map(|(node, it)| Some((node, it, granting_value(it, APPROXIMATE_FUNCTIONS)?)))
            .collect()
    }

    fn is_licensed(&self, sketch: &Sketch) -> bool {
        let licences = self.licences();
        let grants = |node: usize| {
            let mut own = licences.iter().filter(|it| it.0 == node);
            own.any(|(_, field, value)| (field.get(sketch.slots[node].modes) == 1) == *value)
        };
        self.rule.approximate.is_none()
            || sketch.setup.allows_approximate
            || grants(0) && licences.iter().all(|it| grants(it.0))
    }

    /// Whether the guard holds in every lane and at each width of `index`, with results that can be built.
    pub fn holds(&self, sketch: &Sketch) -> bool {
        self.readings(sketch).is_some_and(|readings| {
            let Some(rows) = readings.main.firing_rows(self, sketch) else { return false };
            readings.narrow.as_ref().is_none_or(|narrow| {
                narrow.as_ref().is_some_and(|narrow| {
                    let own = narrow.firing_rows(self, sketch);
                    own.is_some_and(|own| narrow.agrees(&own, &readings.main, &rows))
                })
            })
        })
    }

    /// Whether the rule must fire at the root as it is written, where the plan alone decides that.
    pub fn must_fire(&self, sketch: &Sketch) -> Option<bool> {
        let has_modes = |(node, op, _): (usize, &plumb_ir::OpPattern, _)| {
            sketch.slots[node].modes & op.mask == op.value
        };
        match sketch.flaw {
            Some((_, Flaw::Poison)) if self.is_fold() => return None,
            Some(_) => return Some(false),
            None if self.is_fold() && self.rule.moves_lanes => return None,
            None if !ops_of(self.registry, self.rule).all(has_modes) => return Some(false),
            None if !self.is_licensed(sketch) => return Some(false),
            None => {}
        }
        let Some(readings) = self.readings(sketch) else { return Some(false) };
        let (plan, holds) = (&readings.main.plan, self.holds(sketch));
        if !readings.main.is_sure(self, sketch) {
            return None;
        }
        if self.is_fold() {
            // What is undefined or poison at one width of `index` takes the value that the other gives.

            let has_constant =
                constant_op(self.registry, &self.root().constants, sketch.slots[0].ty).is_some();
            return (holds || readings.narrow.is_none()).then_some(holds && has_constant);
        }
        let fires = holds
            && (sketch.swaps == 0 || may_swap(self.registry, self.rule, &plan.types, &plan.vars));
        // An optional rule must also pay, and a transfer function may have nothing to add.
        let may_decline = self.rule.optional && !sketch.setup.forces_optional
            || matches!(self.tested, Tested::Transfer(_));
        (!(fires && may_decline)).then_some(fires)
    }
}
