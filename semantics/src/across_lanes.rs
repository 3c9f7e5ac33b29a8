//! Both sides of a rule that moves lanes, at any one lane of its result.
//!
//! A value is a row of any number of lanes, in row-major order, and a position is that of its first lane. Each
//! lane of a matched value that is read is a variable, and two reads at equal places are equal.

use crate::evaluated::Evaluated;
use crate::matched::op_types;
use crate::sides::exactly;
use crate::{Immediate, Input, Lane, Machine, Operand, Plan, Refusal, Result, StepKind};
use plumb_ir::{Extent, Meaning, Move, OpDef, PatternKind, Registry, Rule, Term, Terms, Type};
use rustc_hash::FxHashMap;

/// The width of a position, and of a number of lanes.
pub(crate) const INDEX_BITS: u32 = 32;

/// The most lanes that a proof covers in a value, and in one that is reduced.
pub const MAX_MOVED_LANES: u64 = 1 << 20;
pub const MAX_REDUCED_LANES: u64 = 16;

/// The most lanes that may be read, in all, to find one of the result.
const MAX_READS: usize = 400;

/// Refuses a plan with shapes that the proof does not cover.
pub(crate) fn check(registry: &Registry, rule: &Rule, plan: &Plan) -> Result<()> {
    let refuse = |message: String| Err(Refusal::inapplicable(rule.span, message));
    let is_covered = |ty: &&Type| {
        let lanes = ty.shape().lanes().filter(|_| ty.fields().is_none());
        lanes.is_some_and(|lanes| (1..=MAX_MOVED_LANES).contains(&lanes))
    };
    let mut types = plan.types.iter().chain(plan.steps.iter().flat_map(|step| &step.types));
    if let Some(ty) = types.find(|ty| !is_covered(ty)) {
        return refuse(format!("it is proved for 1 to {MAX_MOVED_LANES} lanes, not for {ty}"));
    }
    if plan.layout.piece != *plan.types[0].shape() {
        return refuse(format!("{} is not a native shape", plan.types[0]));
    }
    let matched = rule.pattern.iter().enumerate().filter_map(|(node, it)| match &it.kind {
        PatternKind::Op(op) => Some((op.op, op_types(op, node, &plan.types, &plan.vars))),
        _ => None,
    });
    let built = plan.steps.iter().filter_map(|step| Some((step.kind.op()?, step.types.clone())));
    for (op, types) in matched.chain(built) {
        let (def, shape) = (registry.op(op), types[types.len() - 1].shape());
        let mut params = def.params.iter().zip(&types);
        match def.meaning {
            Meaning::Reduce(_) if types[0].shape().lanes() > Some(MAX_REDUCED_LANES) => {
                return refuse(format!("it is proved to reduce up to {MAX_REDUCED_LANES} lanes"));
            }
            Meaning::Reduce(_) | Meaning::Move(_) => {}
            _ if params.any(|(it, ty)| it.extent != Extent::Scalar && ty.shape() != shape) => {
                return refuse(format!("an operand of `{}` has another shape than it", def.name));
            }
            _ => {}
        }
    }
    check_constants_by_lane(plan)?;
    for step in &plan.steps {
        if let Some(def) =
            step.kind.op().map(|op| registry.op(op)).filter(|it| it.may_be_undefined())
        {
            let message =
                format!("`{}` may be undefined in a lane that is not looked at", def.name);
            return Err(Refusal::error(step.span, message));
        }
    }
    Ok(())
}

/// A constant that is computed from `lane()` is known only at that lane of the result, so no other may be read.
fn check_constants_by_lane(plan: &Plan) -> Result<()> {
    let by_lane = plan.inputs.iter().filter(|it| matches!(it.0, Input::Lane | Input::Entry(..)));
    let by_lane = Vec::from_iter(by_lane.map(|(_, var)| *var));
    let varies = |attr: &Immediate| matches!(attr, Immediate::Computed(bits) if plan.terms.reachable(&[*bits]).iter().any(|it| by_lane.contains(it)));
    let mut depends = Vec::new();
    for step in &plan.steps {
        let is_dependent = matches!(&step.kind, StepKind::Op { attrs, .. } if attrs.iter().any(varies))
            || step.operands.iter().any(|it| matches!(it, Operand::Step(at, _) if depends[*at]));
        let keeps_lanes = matches!(step.kind, StepKind::Op { .. } | StepKind::Spread);
        if is_dependent && !keeps_lanes {
            let message = "a constant that is computed from `lane()` is for the lanes of the result, so no op may move it";
            return Err(Refusal::error(step.span, message));
        }
        if is_dependent && step.types[step.types.len() - 1].shape() != plan.types[0].shape() {
            let message =
                "a constant that is computed from `lane()` must have the shape of the result";
            return Err(Refusal::inapplicable(step.span, message));
        }
        depends.push(is_dependent);
    }
    Ok(())
}

/// What gives a variable at each place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Table {
    Bits(usize),
    Poison(usize),
    /// Which lane of its operands a shuffle or a broadcast takes.
    Source(Operand),
}

/// An op of either side.
struct Applied<'a> {
    def: &'a OpDef,
    types: Vec<Type>,
    modes: &'a [Term],
    params: Vec<Result<Operand, Term>>,
    position: Option<Term>,
}

pub(crate) struct LaneReader<'a> {
    machine: Machine<'a>,
    rule: &'a Rule,
    plan: &'a Plan,
    pub terms: Terms,
    /// What is so of every match, and of every op that passes its verifier.
    pub facts: Vec<Term>,
    /// The lane of the result that is looked at.
    lane: Term,
    lanes: FxHashMap<Operand, Term>,
    tables: FxHashMap<Table, Vec<(Term, Term)>>,
    read: Vec<(Operand, Term, Evaluated)>,
}

impl<'a> LaneReader<'a> {
    pub fn new(machine: Machine<'a>, rule: &'a Rule, plan: &'a Plan) -> LaneReader<'a> {
        let (mut terms, (facts, lanes, tables, read)) = (plan.terms.clone(), Default::default());
        let lane = plan.input(Input::Lane).unwrap_or_else(|| terms.var(INDEX_BITS));
        let mut reader =
            LaneReader { machine, rule, plan, terms, facts, lane, lanes, tables, read };
        let count = reader.lanes(Operand::Matched(0));
        reader.state([lane, count], |[lane, count]| lane.ult(count));
        for &(input, entry) in &plan.inputs {
            if let Input::Entry(node, place) = input {
                let source = reader.source(Operand::Matched(node), place);
                let count = reader.lanes(Operand::Matched(node));
                reader.state([entry, source, place, count], |[entry, source, place, count]| {
                    entry.equals(place.ult(count).select(source, source.ones()))
                });
            }
        }
        (0..rule.pattern.len()).for_each(|node| reader.describe(node));
        reader
    }

    fn state<const N: usize>(
        &mut self,
        operands: [Term; N],
        fact: impl for<'b> FnOnce([plumb_ir::Bits<'b>; N]) -> plumb_ir::Bits<'b>,
    ) {
        let fact = self.terms.build(operands, fact);
        self.facts.push(fact);
    }

    fn number(&mut self, number: u64) -> Term {
        self.terms.constant(INDEX_BITS, number)
    }

    fn applied(&self, value: Operand) -> Option<Applied<'a>> {
        let (plan, registry) = (self.plan, self.machine.registry);
        match value {
            Operand::Matched(node) => {
                let PatternKind::Op(op) = &self.rule.pattern[node].kind else { return None };
                let param = |node: &usize| Ok(Operand::Matched(self.rule.original(*node)));
                Some(Applied {
                    def: registry.op(op.op),
                    types: op_types(op, node, &plan.types, &plan.vars),
                    modes: &plan.modes[node],
                    params: op.params.iter().map(param).collect(),
                    position: plan.input(Input::Position(node)),
                })
            }
            Operand::Step(step, _) => {
                let step = &plan.steps[step];
                let (op, modes, attrs, position) = match &step.kind {
                    StepKind::Op { op, modes, attrs } => (op, modes, &attrs[..], None),
                    StepKind::Move { op, modes, position } => (op, modes, &[][..], *position),
                    _ => return None,
                };
                let (def, mut operands) = (registry.op(*op), step.operands.iter());
                let mut attrs = attrs.iter().map(|attr| match *attr {
                    Immediate::Matched(node) => Ok(Operand::Matched(node)),
                    Immediate::Computed(bits) => Err(bits),
                });
                let params = def.params.iter().filter_map(|param| match param.is_attr {
                    true => attrs.next(),
                    false => operands.next().copied().map(Ok),
                });
                let (params, types) = (params.collect(), step.types.clone());
                Some(Applied { def, types, modes, params, position })
            }
        }
    }

    /// The number of lanes of a value. That of a step is as `shaping.rs` makes it.
    fn lanes(&mut self, value: Operand) -> Term {
        if let Some(known) = self.lanes.get(&value) {
            return *known;
        }
        let known = match (value, self.applied(value)) {
            (Operand::Matched(node), _) => self.plan.input(Input::Lanes(node)),
            (Operand::Step(step, _), None) => Some(match self.plan.steps[step].kind {
                StepKind::Element(_) => self.number(1),
                _ => self.lanes(self.plan.steps[step].operands[0]),
            }),
            (_, Some(op)) => match op.def.meaning {
                Meaning::Reduce(_) => Some(self.number(1)),
                Meaning::Move(Move::Insert { part }) => Some(self.lanes(op.operand(1 - part))),
                Meaning::Move(_) => Some(self.lanes(Operand::Matched(0))),
                _ => {
                    let mut params = op.def.params.iter().zip(&op.params);
                    let leader = params.find(|(it, _)| it.extent != Extent::Scalar && !it.is_attr);
                    leader.and_then(|(_, it)| it.ok()).map(|leader| self.lanes(leader))
                }
            },
        };
        let count = known.unwrap_or_else(|| self.terms.var(INDEX_BITS));
        self.state([count], |[count]| !count.is_zero() & count.ule(count.like(MAX_MOVED_LANES)));
        self.lanes.insert(value, count);
        count
    }

    /// States how the lanes of a matched op relate to those of its operands.
    fn describe(&mut self, node: usize) {
        let Some(op) = self.applied(Operand::Matched(node)) else { return };
        let counts = Vec::from_iter((0..op.params.len()).map(|at| self.lanes(op.operand(at))));
        let (own, one) = (self.lanes(Operand::Matched(node)), self.number(1));
        let mut fits = |part: Term, whole: Term| {
            let start = op.position.expect("a plan has the position of each extract and insert");
            self.state([start, part, whole], |[at, part, all]| at.ult(all) & (at + part).ule(all));
        };
        let equal = match op.def.meaning {
            Meaning::Move(Move::Extract) => return fits(own, counts[0]),
            Meaning::Move(Move::Insert { part }) => {
                fits(counts[part], own);
                vec![(counts[1 - part], own)]
            }
            Meaning::Move(Move::Broadcast) => {
                return self.state([counts[0], own], |[source, own]| source.ule(own));
            }
            Meaning::Move(Move::Shuffle { .. }) => Vec::new(),
            Meaning::Reduce(_) => vec![(own, one)],
            _ => (op.def.params.iter().zip(counts))
                .map(|(param, count)| {
                    (count, if param.extent == Extent::Scalar { one } else { own })
                })
                .collect(),
        };
        equal.into_iter().for_each(|(a, b)| self.state([a, b], |[a, b]| a.equals(b)));
    }

    /// The variable that `table` has at `place`.
    fn look_up(&mut self, table: Table, place: Term, width: u32) -> Term {
        let earlier = self.tables.get(&table).cloned().unwrap_or_default();
        if let Some((_, var)) = earlier.iter().find(|(other, _)| *other == place) {
            return *var;
        }
        let var = self.terms.var(width);
        for (other, known) in earlier {
            self.state([place, other, var, known], |[a, b, x, y]| a.equals(b).implies(x.equals(y)));
        }
        self.tables.entry(table).or_default().push((place, var));
        var
    }

    /// Which lane of its operands a broadcast or a matched shuffle has at `place`. For a shuffle, -1 is none.
    fn source(&mut self, value: Operand, place: Term) -> Term {
        let (op, own) = (self.applied(value).expect("it is an op"), self.lanes(value));
        let source = self.look_up(Table::Source(value), place, INDEX_BITS);
        let first = self.lanes(op.operand(0));
        if matches!(op.def.meaning, Meaning::Move(Move::Broadcast)) {
            self.state([source, first, own, place], |[source, first, own, place]| {
                source.ult(first)
                    & (first.equals(own) & place.ult(own)).implies(source.equals(place))
            });
        } else {
            let second = self.lanes(op.operand(1));
            self.state([source, first, second], |[it, a, b]| it.equals(it.ones()) | it.ult(a + b));
        }
        source
    }

    fn lane_of(&mut self, value: Operand, place: Term) -> Result<Lane> {
        let (evaluated, result) = self.at(value, place)?;
        Ok(evaluated.lanes[result])
    }

    /// What gives `value` at the lane that is looked at, and which of its results that is.
    pub fn result(&mut self, value: Operand) -> Result<(Evaluated, usize)> {
        self.at(value, self.lane)
    }

    /// The same, of a value that replaces the root. A plan is made only where the two have one shape.
    pub fn replacement(&mut self, value: Operand) -> Result<(Evaluated, usize)> {
        let counts = [self.lanes(value), self.lanes(Operand::Matched(0))];
        self.state(counts, |[own, replaced]| own.equals(replaced));
        self.result(value)
    }

    /// What `value` was at the first place where it was read.
    pub fn first_read(&mut self, value: Operand) -> Result<Evaluated> {
        match self.read.iter().find(|(known, ..)| *known == value) {
            Some((.., evaluated)) => Ok(evaluated.clone()),
            None => Ok(self.result(value)?.0),
        }
    }

    fn at(&mut self, value: Operand, place: Term) -> Result<(Evaluated, usize)> {
        let (value, result) = match value {
            Operand::Step(step, result) => (Operand::Step(step, 0), result),
            Operand::Matched(node) => match &self.rule.pattern[node].kind {
                PatternKind::Op(op) => (value, op.result.unwrap_or(0)),
                PatternKind::Same(first) => return self.at(Operand::Matched(*first), place),
                _ => (value, 0),
            },
        };
        if let Some((.., known)) = self.read.iter().find(|it| (it.0, it.1) == (value, place)) {
            return Ok((known.clone(), result));
        }
        if self.read.len() > MAX_READS {
            let message = format!("a lane of its result depends on more than {MAX_READS} others");
            return Err(Refusal::error(self.rule.span, message));
        }
        let evaluated = match self.applied(value) {
            Some(op) if !op.def.moves_lanes() => self.lanewise(&op, place)?,
            Some(op) if let Meaning::Reduce(step) = &op.def.meaning => self.reduced(step, &op)?,
            op => {
                let lane = match op {
                    Some(op) => self.moved(value, &op, place)?,
                    None => self.plain(value, place)?,
                };
                exactly(&mut self.terms, lane)
            }
        };
        self.read.push((value, place, evaluated.clone()));
        Ok((evaluated, result))
    }

    /// A lane of a value that is no op. The engine matches only a constant that has one value in all lanes.
    fn plain(&mut self, value: Operand, place: Term) -> Result<Lane> {
        let node = match value {
            Operand::Matched(node) => node,
            Operand::Step(step, _) => {
                let step = &self.plan.steps[step];
                let place = if let StepKind::Element(at) = step.kind { at } else { place };
                return self.lane_of(step.operands[0], place);
            }
        };
        let elem = self.plan.types[node].elem();
        let width = self.machine.bits(elem);
        let lane = match self.rule.pattern[node].kind {
            PatternKind::Constant(_) => {
                let (first, read) = (self.number(0), self.plan.input(Input::Bits(node)));
                let bits = read.unwrap_or_else(|| self.look_up(Table::Bits(node), first, width));
                Lane::defined(&mut self.terms, bits)
            }
            _ => Lane {
                bits: self.look_up(Table::Bits(node), place, width),
                poison: self.look_up(Table::Poison(node), place, 1),
            },
        };
        lane.of_type(self.machine, &mut self.terms, elem)
    }

    fn lanewise(&mut self, op: &Applied<'_>, place: Term) -> Result<Evaluated> {
        let mut args = Vec::new();
        for (param, arg) in op.def.params.iter().zip(&op.params) {
            let place = if param.extent == Extent::Scalar { self.number(0) } else { place };
            args.push(match *arg {
                Ok(operand) => self.lane_of(operand, place)?,
                Err(bits) => Lane::defined(&mut self.terms, bits),
            });
        }
        let mut evaluated =
            Evaluated::op(self.machine, &mut self.terms, op.def, &op.types, op.modes, &args)?;
        // A place may be out of range where its lane is not the one taken, and that excuses nothing.
        let never = self.terms.bool(false);
        (evaluated.behaviour.ub, evaluated.behaviour.may_be_ub) = (never, never);
        Ok(evaluated)
    }

    fn moved(&mut self, value: Operand, op: &Applied<'_>, place: Term) -> Result<Lane> {
        let (first, start) = (op.operand(0), op.position.unwrap_or(place));
        match &op.def.meaning {
            Meaning::Move(Move::Extract) => {
                let inside = self.terms.build([start, place], |[start, place]| start + place);
                self.lane_of(first, inside)
            }
            &Meaning::Move(Move::Insert { part }) => {
                let count = self.lanes(op.operand(part));
                let inside = self.terms.build([place, start], |[place, start]| place - start);
                let is_inside = self.terms.build([inside, count], |[at, count]| at.ult(count));
                let new = self.lane_of(op.operand(part), inside)?;
                let old = self.lane_of(op.operand(1 - part), place)?;
                Ok(self.select(is_inside, new, old))
            }
            Meaning::Move(Move::Broadcast) => {
                let source = self.source(value, place);
                self.lane_of(first, source)
            }
            Meaning::Move(Move::Shuffle { .. }) => self.shuffled(value, op, place),
            _ => self.lane_of(first, place),
        }
    }

    fn shuffled(&mut self, value: Operand, op: &Applied<'_>, place: Term) -> Result<Lane> {
        let source = match (value, op.position) {
            (Operand::Step(..), Some(entry)) if place == self.lane => entry,
            (Operand::Step(step, _), _) => {
                let message =
                    "a mask is written for the lanes of the result, so no op may move them again";
                return Err(Refusal::error(self.plan.steps[step].span, message));
            }
            _ => self.source(value, place),
        };
        let count = self.lanes(op.operand(0));
        let is_first = self.terms.build([source, count], |[source, count]| source.ult(count));
        let beyond = self.terms.build([source, count], |[source, count]| source - count);
        let (first, second) =
            (self.lane_of(op.operand(0), source)?, self.lane_of(op.operand(1), beyond)?);
        let lane = self.select(is_first, first, second);
        let poison =
            self.terms.build([source, lane.poison], |[it, was]| it.equals(it.ones()) | was);
        Ok(Lane { poison, ..lane })
    }

    /// Its result may be any that its last step allows. Each earlier step has made its choice.
    fn reduced(&mut self, step: &OpDef, op: &Applied<'_>) -> Result<Evaluated> {
        let (vector, elem, first) = (op.operand(0), op.types[0].elem(), self.number(0));
        let (count, mut so_far) = (self.lanes(vector), self.lane_of(vector, first)?);
        self.state([count], |[count]| count.ule(count.like(MAX_REDUCED_LANES)));
        let (types, mut running) = ([Type::scalar(elem); 3], so_far);
        let (other, mut is_allowed) =
            (self.terms.var(self.machine.bits(elem)), self.terms.bool(false));
        for place in 1..MAX_REDUCED_LANES {
            let (length, place) = (self.number(place + 1), self.number(place));
            let lanes = [running, self.lane_of(vector, place)?];
            let with =
                Evaluated::op(self.machine, &mut self.terms, step, &types, op.modes, &lanes)?;
            let (is_last, admits) =
                (self.terms.eq(count, length), with.behaviour.admits(&mut self.terms, 0, other));
            is_allowed = self.terms.ite(is_last, admits, is_allowed);
            running = with.lanes[0];
            so_far = self.select(is_last, running, so_far);
        }
        let result = exactly(&mut self.terms, so_far);
        Ok(Evaluated { behaviour: result.behaviour.or_any(other, is_allowed), ..result })
    }

    fn select(&mut self, condition: Term, then: Lane, otherwise: Lane) -> Lane {
        Lane {
            bits: self.terms.ite(condition, then.bits, otherwise.bits),
            poison: self.terms.ite(condition, then.poison, otherwise.poison),
        }
    }
}

impl Applied<'_> {
    fn operand(&self, index: usize) -> Operand {
        self.params[index].expect("only an `attr` that is built is no value")
    }
}
