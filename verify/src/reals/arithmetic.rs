//! An op whose definition is plain float arithmetic, and the freedoms that its modes give it.

use super::{Formula, REWRITING};
use plumb_ir::{Arena, Bits, FloatKind, FloatPrim, OpDef, Prim, Rounding, Term, Terms, Type};
use plumb_semantics::{Lane, Machine, behaviour, grants};
use std::sync::Arc;

/// Every rounding but the default.
const DIRECTED: [Rounding; 4] =
    [Rounding::Downward, Rounding::Upward, Rounding::TowardZero, Rounding::NearestAway];

/// Where an op has each licence and each freedom, as conditions on its modes.
#[derive(Clone, Copy, Debug)]
pub struct Flags {
    /// For each of [`REWRITING`].
    pub grants: [Term; REWRITING.len()],
    /// For each of [`Flags::FREEDOMS`].
    pub freedoms: [Term; Flags::FREEDOMS.len()],
    /// For each of [`DIRECTED`], that it rounds in that way.
    pub directions: [Term; DIRECTED.len()],
}

impl Flags {
    pub(super) const FREEDOMS: [&str; 3] = ["nnan", "ninf", "nsz"];

    pub fn map(self, mut convert: impl FnMut(Term) -> Term) -> Flags {
        let [grants, freedoms] = [self.grants, self.freedoms].map(|it| it.map(&mut convert));
        Flags { grants, freedoms, directions: self.directions.map(convert) }
    }
}

pub struct Arithmetic {
    pub formula: Arc<Formula>,
    pub flags: Flags,
    /// That the op does anything more than its formula and its freedoms say. This must be impossible.
    pub oddity: Term,
}

impl Arithmetic {
    /// The op `def`, if its params and its one result have one float type, and its value is a formula.
    pub fn of(
        machine: Machine<'_>,
        terms: &mut Terms,
        def: &OpDef,
        types: &[Type],
        modes: &[Term],
    ) -> Option<Arithmetic> {
        let kind = types.first()?.elem().float().filter(|kind| kind.has_arithmetic())?;
        if def.results.len() != 1 || types.iter().any(|ty| ty.elem().float() != Some(kind)) {
            return None;
        }
        let args: Vec<_> = def.params.iter().map(|_| Lane::free(terms, kind.bits())).collect();
        let op = behaviour(machine, terms, def, types, modes, &args).ok()?;
        let operands: Vec<_> = args.iter().map(|arg| arg.bits).collect();
        let (formula, roundings) = Formula::read(terms, op.values[0], kind, &operands)?;
        let grants = REWRITING.map(|licence| grants(terms, def, modes, licence));
        let chosen = op.choose(terms)[0].bits;
        let negated = terms.build([op.values[0]], |[value]| value ^ value.sign_mask());
        let may_negate = op.admits(terms, 0, negated);

        let arena = Arena::of(std::mem::take(terms));
        let [value, poison, chosen, may_negate] =
            [op.values[0], op.poison, chosen, may_negate].map(|term| arena.get(term));
        let at = |term, [first, rest]: [f64; 2]| {
            at_operands(term, &args, &roundings, kind, [first, rest])
        };
        let is_zero = |bits| is_equal(bits, value.like(0u8), kind);
        // The flags' names are a dialect's own, so they are told by what they do.
        let nnan = at(poison, [f64::NAN, 1.0]);
        let ninf = at(poison, [f64::INFINITY, 1.0]);
        let nsz = arena.any([[0.0, 0.0], [0.0, 1.0]].map(|it| at(is_zero(value) & may_negate, it)));
        let directions = DIRECTED
            .map(|way| arena.any(roundings.iter().map(|it| arena.get(*it).is(way as u8))).term);
        let flags = Flags { grants, freedoms: [nnan, ninf, nsz].map(|it| it.term), directions };

        let floats = || operands.iter().map(|bits| arena.get(*bits)).chain([value]);
        let [has_nan, has_infinity] = [FloatPrim::IsNan, FloatPrim::IsInf]
            .map(|test| arena.any(floats().map(|float| float.float(test, kind))));
        let inherited = arena.any(args.iter().map(|arg| arena.get(arg.poison)));
        let is_oddly_poison = poison ^ (inherited | nnan & has_nan | ninf & has_infinity);
        // Z3 is slow to see that a quotient by zero is not finite.
        let quotient = Prim::Float(FloatPrim::Div, kind);
        let parts = arena.reachable(&[value]).into_iter();
        let divisors = parts.filter(|part| part.prim() == Some(quotient)).map(|part| part.arg(1));
        let is_finite = !has_nan & !has_infinity & !arena.any(divisors.map(is_zero));
        let is_loose = !poison & is_finite & !is_equal(chosen, value, kind);
        let oddity = (arena.get(op.may_be_ub) | is_oddly_poison | is_loose).term;
        *terms = arena.into_terms();
        Some(Arithmetic { formula: Arc::new(formula), flags, oddity })
    }
}

fn is_equal<'a>(one: Bits<'a>, other: Bits<'a>, kind: FloatKind) -> Bits<'a> {
    one.with(Prim::Float(FloatPrim::Eq, kind), other)
}

/// `term`, where it rounds to nearest, no operand is poison, the first is `first`, and the others are `rest`.
fn at_operands<'a>(
    term: Bits<'a>,
    args: &[Lane],
    roundings: &[Term],
    kind: FloatKind,
    [first, rest]: [f64; 2],
) -> Bits<'a> {
    let arena = term.arena;
    arena.rebuild(&[term], |old, parts| match args.iter().position(|arg| arg.bits == old.term) {
        Some(at) => {
            old.like(kind.round_f64(if at == 0 { first } else { rest }, Rounding::NearestEven))
        }
        None if args.iter().any(|arg| arg.poison == old.term) => arena.bool(false),
        None if roundings.contains(&old.term) && old.as_const().is_none() => old.nearest_even(),
        None if parts.is_empty() => old,
        None => old.with_args(parts),
    })[0]
}
