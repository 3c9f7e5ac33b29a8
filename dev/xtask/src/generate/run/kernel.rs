//! What one op may give in one lane, from its definition alone.

use crate::generate::dice::Dice;
use itertools::Itertools;
use plumb_ir::{
    FloatKind, FloatPrim, Meaning, Modes, OpDef, Prim, Routine, Stage, Term, TermKind, Terms, Type,
    Word,
};
use plumb_semantics::{Lane, Machine};

/// The most bits of an op's own choices, and the most choices of operands, that are tried one by one.
const MAX_CHOICE_BITS: u32 = 5;
const MAX_COMBINATIONS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bits {
    Word(Word),
    /// A NaN of this format, with any sign and payload.
    AnyNan(FloatKind),
    Poison,
}

/// All that a lane may hold; `None` if that is too much to list.
pub type Possible = Option<Vec<Bits>>;

/// How an op's freedom is used.
#[derive(Clone, Copy)]
pub enum Choices<'a> {
    /// Every way at once. The answer may hold more than the op can do, and never less.
    All,
    /// One way. The op can certainly do what the answer says.
    One(&'a Dice),
}

pub struct Undefined;

pub struct Kernel {
    terms: Terms,
    routine: Routine,
    stage: Stage,
    modes: Vec<Term>,
    args: Vec<Lane>,
    /// For each param, whether undefined behaviour depends on it.
    can_undefine: Vec<bool>,
    ub: Term,
    /// The variables that stand for the op's freedom: in a NaN's bits, and otherwise.
    payloads: Vec<Term>,
    choices: Vec<Term>,
    results: Vec<(Lane, Option<FloatKind>)>,
}

pub fn is_nan(kind: FloatKind, word: Word) -> bool {
    Prim::Float(FloatPrim::IsNan, kind).eval(kind.bits(), &[word]) != 0
}

impl Kernel {
    /// The modes stay symbolic, so that the op has one meaning whatever a rule knows of them.
    pub fn new(machine: Machine<'_>, def: &OpDef, types: &[Type]) -> Result<Kernel, String> {
        let mut terms = Terms::default();
        let (params, results) = types.split_at(def.params.len());
        let free = |ty: &Type| Lane::free(&mut terms, machine.bits(ty.elem()));
        let args: Vec<_> = params.iter().map(free).collect();
        let (modes, _) = plumb_semantics::symbolic_modes(&mut terms, def, 0, 0);
        let given = terms.vars().len();
        let (ub, lanes) = if let Meaning::Cast = def.meaning {
            let (from, to) = (types[0].elem(), types[1].elem());
            let lane = plumb_semantics::cast_lane(machine, &mut terms, args[0], from, to);
            (terms.bool(false), vec![lane.ok_or(format!("it casts {from} to {to}"))?])
        } else {
            let behaviour =
                plumb_semantics::behaviour(machine, &mut terms, def, types, &modes, &args)
                    .map_err(|refusal| refusal.message)?;
            (behaviour.ub, behaviour.choose(&mut terms))
        };
        let outputs = lanes.iter().flat_map(|lane| [lane.bits, lane.poison]);
        let order = terms.reachable(&Vec::from_iter(outputs.chain([ub])));
        let is_payload = |var: &Term| {
            order.iter().any(|term| {
                matches!(terms.kind(*term),
                    TermKind::Apply(Prim::Float(FloatPrim::AnyNan, _), args) if args[1] == *var)
            })
        };
        let open = terms.vars()[given..].iter().filter(|var| order.contains(var));
        let (payloads, choices) = open.copied().partition(is_payload);
        let read = terms.reachable(&[ub]);
        let can_undefine =
            args.iter().map(|arg| read.contains(&arg.bits) || read.contains(&arg.poison)).collect();
        let mut routine = Routine::new(&terms);
        let stage = routine.add_stage(&terms, &order);
        let results = lanes.into_iter().zip(results.iter().map(|ty| ty.elem().float())).collect();
        Ok(Kernel {
            terms,
            routine,
            stage,
            modes,
            args,
            can_undefine,
            ub,
            payloads,
            choices,
            results,
        })
    }

    fn set(&mut self, var: Term, word: Word) {
        self.routine.set(var, self.terms.width(var), word);
    }

    pub fn set_modes(&mut self, def: &OpDef, modes: Modes) {
        for (at, field) in def.fields.iter().enumerate() {
            self.set(self.modes[at], field.get(modes).into());
        }
    }

    /// What each result may be.
    pub fn run(&mut self, args: &[&Possible], how: Choices) -> Result<Vec<Possible>, Undefined> {
        // `ub` tries only some values of a poison operand, so it cannot show that none is undefined.
        let is_open = |arg: &&Possible| arg.as_ref().is_none_or(|it| it.contains(&Bits::Poison));
        let mut risks = args.iter().zip(&self.can_undefine);
        if matches!(how, Choices::All) && risks.any(|(arg, can)| *can && is_open(arg)) {
            return Err(Undefined);
        }
        let unknown = vec![None; self.results.len()];
        let Some(combinations) = combinations(args) else {
            let is_safe = self.terms.as_bool(self.ub) == Some(false);
            return if is_safe { Ok(unknown) } else { Err(Undefined) };
        };
        let choice_bits: u32 = self.choices.iter().map(|var| self.terms.width(*var)).sum();
        let is_listed = choice_bits <= MAX_CHOICE_BITS;
        let picks = match how {
            Choices::All if is_listed => (0..1u32 << choice_bits).map(Word::from).collect(),
            Choices::All => vec![Word::ZERO],
            Choices::One(dice) => vec![dice.bits()],
        };
        let took_any_nan = args
            .iter()
            .flat_map(|arg| arg.iter().flatten())
            .any(|it| matches!(it, Bits::AnyNan(_)));
        let frees_nans = matches!(how, Choices::All) && (took_any_nan || !self.payloads.is_empty());
        let mut found = vec![Vec::new(); self.results.len()];
        for combination in &combinations {
            for pick in &picks {
                self.step(combination, *pick)?;
                for (found, (lane, float)) in found.iter_mut().zip(&self.results) {
                    let word = self.routine.get(lane.bits);
                    let bits = match float {
                        _ if self.routine.get(lane.poison) != 0 => Bits::Poison,
                        Some(kind) if frees_nans && is_nan(*kind, word) => Bits::AnyNan(*kind),
                        _ => Bits::Word(word),
                    };
                    found.extend((!found.contains(&bits)).then_some(bits));
                }
            }
        }
        let is_whole = is_listed || matches!(how, Choices::One(_));
        Ok(if is_whole { found.into_iter().map(Some).collect() } else { unknown })
    }

    /// Runs on `args`, of which `None` is poison, with the op's choices taken from the bits of `pick`.
    fn step(&mut self, args: &[Option<Word>], mut pick: Word) -> Result<(), Undefined> {
        for (at, arg) in args.iter().enumerate() {
            self.set(self.args[at].bits, arg.unwrap_or_default());
            self.set(self.args[at].poison, arg.is_none().into());
        }
        for var in self.choices.iter().chain(&self.payloads) {
            let width = self.terms.width(*var);
            self.routine.set(*var, width, pick);
            pick >>= width;
        }
        self.routine.run(&self.stage);
        if self.routine.get(self.ub) == 0 { Ok(()) } else { Err(Undefined) }
    }
}

/// Each choice of one value for every operand. No generated op reads a NaN's payload, so one of each
/// sign stands for them all.
fn combinations(args: &[&Possible]) -> Option<Vec<Vec<Option<Word>>>> {
    let words = |bits: &Bits| match *bits {
        Bits::Word(word) => vec![Some(word)],
        Bits::AnyNan(kind) => {
            vec![Some(kind.nan()), Some(kind.nan() | Word::ONE << (kind.bits() - 1))]
        }
        Bits::Poison => vec![None],
    };
    let options = |arg: &&Possible| Some(arg.as_ref()?.iter().flat_map(words).collect_vec());
    let options: Vec<_> = args.iter().map(options).collect::<Option<_>>()?;
    let all = options.into_iter().multi_cartesian_product().take(MAX_COMBINATIONS + 1);
    Some(all.collect_vec()).filter(|all| all.len() <= MAX_COMBINATIONS)
}
