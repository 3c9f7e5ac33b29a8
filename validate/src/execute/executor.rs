//! The state of one side's execution, and what any op does with it: use values, define them, and be undefined.

use super::arrays::{Computed, Place};
use super::choices::Replay;
use super::inputs::untyped;
use super::layout::Layout;
use super::memory::Memory;
use super::races::Access;
use super::run::{Chooser, Run, Source, TraceLine};
use super::sizes;
use super::state::{Paths, State};
use super::stop::{Side, Stop};
use super::unknowns::{Epoch, choose};
use super::value::{Code, Symbolic};
use super::workspace::Workspace;
use crate::flow::Frame;
use crate::validator::{Validator, features_of, width_of};
use plumb_ir::{Op, OpDef, Scalar, Term, Terms, Text, Type, Value};
use plumb_mlir::MemrefType;
use plumb_semantics::Lane;
use rustc_hash::FxHashMap;

/// The most ops on lanes, and steps through memory, that loops, calls and arrays may come to.
const MAX_STEPS: usize = 400_000;

/// Each use of a computed value may double the variables.
const MAX_RENEWED: usize = 1 << 14;

pub(crate) struct Executor<'a, 'r> {
    pub validator: &'a Validator,
    pub side: Side,
    pub code: Code<'a>,
    pub workspace: &'r mut Workspace,
    pub chooser: &'r mut dyn Chooser,
    pub values: FxHashMap<Value, Symbolic>,
    pub run: Run<'a>,
    /// The name and the place of the op that is being executed.
    pub current: (&'a str, Text),
    /// Whether that op is the very same on both sides, and so uses undef alike.
    pub is_untouched: bool,
    pub state: State,
    pub frame: Frame<'a>,
    /// The op with a role that is being executed, as a counterexample shows it.
    pub source: Option<&'a Op>,
    /// The values that this op and its regions use.
    pub captured: Vec<Symbolic>,
    /// The indices of the structured op whose body is being executed.
    pub position: Vec<Term>,
    /// The mask that an enclosing op lays on the current one.
    pub mask: Option<Symbolic>,
    /// In how many loops and calls the current op is.
    pub nesting: usize,
    /// The new side, if this is the original.
    pub(super) new_side: Option<&'r Run<'a>>,
    pub(super) replay: Option<Replay>,
    pub(super) paths: Paths,
    pub(super) memory: Memory,
    pub(super) arrays: Vec<Computed<'a>>,
    pub(super) place: Option<Place>,
    pub epoch: Epoch,
    /// In how many regions the current op is that are run once to stand for many times.
    pub repeats: u32,
    /// How often the loops around the current op are unrolled, if their lengths are known.
    pub(super) unrolled: usize,
    /// How many of them are not unrolled to their end.
    pub(super) open_loops: u32,
    pub(super) is_in_unrolled_parallel: bool,
    pub(super) induction_steps: usize,
    pub(super) steps: usize,
    /// Those of the current iteration, in a parallel loop.
    pub(super) accesses: Option<Vec<Access>>,
    /// The tensors that the innermost parallel loop builds.
    pub shared_outputs: Vec<Value>,
    pub(super) memref_types: FxHashMap<Type, Option<MemrefType>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Mark {
    state: State,
    lengths: [usize; 4],
    lasting: [usize; 4],
}

/// What an execution is of, and the runs that it is held against.
pub(crate) struct Setup<'a, 'r> {
    pub validator: &'a Validator,
    pub code: Code<'a>,
    /// The new side, if this is the original.
    pub new_side: Option<&'r Run<'a>>,
    /// The original with its choices open, if this run makes them.
    pub open: Option<&'r Run<'a>>,
}

impl<'a, 'r> Executor<'a, 'r> {
    pub fn new(
        Setup { validator, code, new_side, open }: Setup<'a, 'r>,
        workspace: &'r mut Workspace,
        chooser: &'r mut dyn Chooser,
    ) -> Self {
        let applications = open.map(|open| open.applications.clone()).unwrap_or_default();
        Executor {
            validator,
            side: if new_side.is_some() { Side::Before } else { Side::After },
            code,
            state: State::start(&mut workspace.terms),
            workspace,
            chooser,
            values: FxHashMap::default(),
            run: Run { applications, ..Run::default() },
            current: Default::default(),
            is_untouched: false,
            frame: Frame::default(),
            source: None,
            captured: Vec::new(),
            position: Vec::new(),
            mask: None,
            nesting: 0,
            new_side,
            replay: open.map(Replay::of),
            paths: Paths::default(),
            memory: Memory::default(),
            arrays: Vec::new(),
            place: None,
            epoch: 0,
            repeats: 0,
            unrolled: 1,
            is_in_unrolled_parallel: false,
            open_loops: 0,
            induction_steps: 0,
            steps: 0,
            accesses: None,
            shared_outputs: Vec::new(),
            memref_types: FxHashMap::default(),
        }
    }

    /// How far execution has come.
    pub fn mark(&self) -> Mark {
        let Run { ubs, trace, doubts, events, unproved, .. } = &self.run;
        let lengths = [ubs.len(), trace.len(), doubts.len(), self.arrays.len()];
        Mark {
            state: self.state,
            lengths,
            lasting: [events.len(), unproved.len(), self.memory.len(), self.buffers()[1]],
        }
    }

    /// Takes back what has been done since `mark`, if that can be.
    pub fn rewind(
        &mut self,
        Mark { state, lengths: [ubs, trace, doubts, arrays], lasting }: Mark,
    ) -> bool {
        if self.mark().lasting != lasting {
            return false;
        }
        self.state = state;
        self.run.ubs.truncate(ubs);
        self.run.trace.truncate(trace);
        self.run.doubts.truncate(doubts);
        // An element that was read since then must say again what it requires.
        self.arrays.iter_mut().enumerate().for_each(|(at, array)| array.forget(at >= arrays));
        true
    }

    /// Counts work that the length of the text does not bound.
    pub fn step(&mut self) -> Result<(), Stop> {
        self.steps += usize::from(self.nesting > 0 || self.workspace.layout == Layout::Indexed);
        let is_large = self.steps > 0 && self.workspace.terms.len() > 20 * MAX_STEPS;
        if self.steps > MAX_STEPS || is_large {
            let message = format!("its execution takes more than the limit of {MAX_STEPS} steps");
            return Err(Stop::undecided(message));
        }
        Ok(())
    }

    pub fn terms(&mut self) -> &mut Terms {
        &mut self.workspace.terms
    }

    /// What one use of `value` gets.
    pub fn value(&mut self, value: Value) -> Result<Symbolic, Stop> {
        let name = || self.code.name(value);
        let found = self.values.get(&value).cloned();
        let found = found.ok_or_else(|| Stop::invalid(format!("{} has no value here", name())))?;
        match self.code.body.type_of(value) {
            Some(ty) if found.ty == untyped() => self.typed(found, ty),
            Some(ty) if ty != found.ty => {
                Err(Stop::invalid(format!("{} is a {}, but is used as a {ty}", name(), found.ty)))
            }
            _ if self.run.undefs.is_reused(value) => self.undef(found.ty),
            _ => Ok(found),
        }
    }

    /// Notes that the current op may do what this run leaves out, so that a difference proves nothing.
    pub fn doubt(&mut self, why: &str) {
        let stop = self.why_unknown(why);
        self.add_doubt(self.state.path, stop);
    }

    pub fn why_unknown(&self, why: &str) -> Stop {
        Stop::unsupported(why).in_doubt().at(self.side, self.current.0, self.current.1)
    }

    /// Notes that a difference is no refutation where the current op is reached and `condition` holds.
    pub fn doubt_if(&mut self, condition: Term, why: &str) {
        let condition = self.workspace.terms.and(self.state.path, condition);
        if self.terms().as_bool(condition) != Some(false) {
            let stop = Stop::undecided(format!("the sides differ, but {why}"));
            self.add_doubt(condition, stop.at(self.side, self.current.0, self.current.1));
        }
    }

    pub fn add_doubt(&mut self, condition: Term, stop: Stop) {
        let is_known = self.run.doubts.last().is_some_and(|(last, _)| *last == condition);
        if !is_known && self.terms().as_bool(condition) != Some(false) {
            self.run.doubts.push((condition, stop));
        }
    }

    /// Notes that the current op is undefined behaviour unless `condition` holds.
    pub fn require(&mut self, condition: Term) {
        let (fails, path) = (self.terms().not(condition), self.state.path);
        if self.terms().as_bool(fails) != Some(false) {
            self.undefined(self.current.1, path, &[fails]);
            let source = self.source.map_or(Source::Label(self.current.0), Source::Op);
            self.run.trace.push(TraceLine { source, result: None, path, ub: vec![fails] });
        }
    }

    pub fn define(&mut self, value: Value, symbolic: Symbolic, source: Source<'a>, path: Term) {
        self.values.insert(value, symbolic.clone());
        let result = Some((value, symbolic));
        self.run.trace.push(TraceLine { source, result, path, ub: Vec::new() });
    }

    /// Notes that an op is undefined behaviour where `path` and one of `conditions` hold.
    pub fn undefined(&mut self, origin: Text, path: Term, conditions: &[Term]) {
        for condition in conditions {
            let ub = self.terms().and(path, *condition);
            if self.terms().as_bool(ub) != Some(false) {
                self.run.ubs.push((ub, origin));
            }
        }
    }

    pub fn width(&self, elem: Scalar) -> Result<u32, Stop> {
        width_of(elem, self.workspace.setting.index_bits).map_err(Stop::unsupported)
    }

    /// `lane` as an `elem`, which is poison where it breaks that type's invariant.
    pub(super) fn of_type(&mut self, lane: Lane, elem: Scalar) -> Result<Lane, Stop> {
        self.workspace.of_type(&self.validator.registry, lane, elem)
    }

    pub fn poison_lane(&mut self, elem: Scalar) -> Result<Lane, Stop> {
        let width = self.width(elem)?;
        Ok(Lane { bits: self.terms().constant(width, 0u8), poison: self.terms().bool(true) })
    }

    pub fn poison(&mut self, ty: Type) -> Result<Symbolic, Stop> {
        if self.is_memref(ty) {
            let count = 3 + 2 * self.memref_type(ty)?.dims.len();
            return Ok(Symbolic::new(ty, vec![self.poison_lane(Scalar::Index)?; count]));
        } else if self.workspace.layout.is_array(ty) {
            let sizes = vec![self.poison_lane(Scalar::Index)?; sizes::count(ty)];
            let lane = self.poison_lane(ty.elem())?;
            return self.array(ty, sizes, move |_, _| Ok(lane));
        }
        let leaves = self.workspace.layout.leaves(ty)?.into_iter();
        let lanes = leaves.map(|elem| self.poison_lane(elem)).collect::<Result<_, Stop>>()?;
        let count = if self.workspace.layout == Layout::Indexed { 0 } else { sizes::count(ty) };
        Ok(Symbolic { ty, lanes, sizes: vec![self.poison_lane(sizes::SIZE)?; count], array: None })
    }

    pub fn note_features(&mut self, def: &OpDef) {
        let read = features_of(def).iter().map(|it| (it.clone(), def.dialect().to_owned()));
        self.run.features.extend(read);
    }

    pub(super) fn note_spread(&mut self, part: &Symbolic, whole: Type) {
        if self.workspace.layout.merges(whole) {
            self.run.spread.extend(part.lanes.iter().flat_map(|lane| [lane.bits, lane.poison]));
        }
    }

    /// `taken` where `condition` holds, and `other` elsewhere.
    pub fn select(
        &mut self,
        condition: Term,
        taken: &Symbolic,
        other: &Symbolic,
    ) -> Result<Symbolic, Stop> {
        let (taken, other) =
            (self.typed(taken.clone(), other.ty)?, self.typed(other.clone(), taken.ty)?);
        match self.terms().as_bool(condition) {
            _ if taken.ty != other.ty => {
                return Err(Stop::invalid("two paths that meet give values of different types"));
            }
            _ if taken == other => return Ok(taken),
            Some(is_taken) => return Ok(if is_taken { taken } else { other }),
            None => {}
        }
        let (ty, terms) = (taken.ty, self.terms());
        let mut lane = |(taken, other): (&Lane, &Lane)| choose(terms, condition, *taken, *other);
        let lanes = taken.lanes.iter().zip(other.lanes.iter()).map(&mut lane).collect();
        let sizes = taken.sizes.iter().zip(&other.sizes).map(lane).collect();
        if taken.array.is_some() {
            return self.array(ty, sizes, move |executor, index| {
                let (taken, other) =
                    (executor.element(&taken, index)?, executor.element(&other, index)?);
                Ok(executor.choose(condition, taken, other))
            });
        } else if self.workspace.layout.merges(ty) {
            self.run.spread.push(condition);
        }
        Ok(Symbolic { ty, lanes, sizes, array: None })
    }

    pub(super) fn any_bits(&mut self, elem: Scalar, is_undef: bool) -> Result<Lane, Stop> {
        let template = self.validator.any(&self.workspace.setting, elem);
        let (always, count) = (self.terms().bool(true), self.terms().len());
        let lane = self.apply(&template.map_err(Stop::unsupported)?, Vec::new(), always)?.lanes[0];
        // Under a witness, the choice is an earlier term.
        if is_undef && lane.bits.index() >= count && self.terms().is_var(lane.bits) {
            self.run.undefs.hand_to(lane, [lane.bits]);
        }
        self.of_type(lane, elem)
    }

    pub(super) fn undef(&mut self, ty: Type) -> Result<Symbolic, Stop> {
        if sizes::count(ty) > 0 || self.is_whole(ty) {
            return Err(Stop::unsupported("the size of its result is not known"));
        }
        let leaves = self.workspace.layout.leaves(ty)?.into_iter();
        let lanes: Result<Vec<_>, _> = leaves.map(|elem| self.any_bits(elem, true)).collect();
        Ok(Symbolic::new(ty, lanes?))
    }

    pub fn has_undef(&mut self, lane: Lane) -> bool {
        !self.run.undefs.under(&self.workspace.terms, &[lane.bits, lane.poison]).is_empty()
    }

    /// What one use of `lane` sees. If the user `freezes` it, that is the same at each use of its result.
    pub fn used(&mut self, lane: Lane, freezes: bool) -> Result<Lane, Stop> {
        let undefs = &mut self.run.undefs;
        let mut stale = undefs.under(&self.workspace.terms, &[lane.bits, lane.poison]);
        if freezes && self.side == Side::Before {
            let is_stale = |variable: &Term| undefs.holders.remove(variable) != Some(Some(lane));
            stale.retain(is_stale);
        } else if !freezes {
            stale.retain(|variable| undefs.holders.insert(*variable, None) != Some(Some(lane)));
        }
        if stale.is_empty() || self.is_untouched && !freezes {
            return Ok(lane);
        } else if self.side == Side::Before {
            self.doubt("it uses a value that is computed from undef, and was used before");
            return Ok(lane);
        }
        undefs.renewed += stale.len();
        if undefs.renewed > MAX_RENEWED {
            let message = format!("undef is seen in more ways than the limit of {MAX_RENEWED}");
            return Err(Stop::unsupported(message));
        }
        let mut pairs = Vec::new();
        for variable in stale {
            let elem = Scalar::int(self.terms().width(variable));
            pairs.push((variable, self.any_bits(elem, !freezes)?.bits));
        }
        let [bits, poison] = [lane.bits, lane.poison].map(|it| self.terms().substitute(it, &pairs));
        Ok(Lane { bits, poison })
    }

    /// What a branch sees of `lane`. It is poison if two uses could differ.
    pub fn branched_on(&mut self, lane: Lane) -> Result<Lane, Stop> {
        if self.side == Side::Before && self.has_undef(lane) {
            self.doubt("it chooses by a value that is computed from undef");
        }
        let (one, other) = (self.used(lane, false)?, self.used(lane, false)?);
        let terms = self.terms();
        let is_same = terms.eq(one.bits, other.bits);
        Ok(Lane { poison: terms.implies(is_same, one.poison), ..one })
    }
}
