//! When an op is a function of its operands and no more, so that a rule which refines it also equals it.

use crate::verifier::hides;
use crate::{Behaviour, Lane, Machine, behaviour, mode_terms};
use plumb_ir::{FloatKind, FloatPrim, Meaning, Modes, OpDef, Prim, Term, Terms, Type, Word};
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Total {
    /// Modes in which it is total, and gives a value that it could give in those that were asked about.
    pub modes: Modes,
    pub polynomial: Option<Polynomial>,
}

/// An op that is one sum, difference, product or fma of floats, and whose flags do no more than fast-math flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Polynomial {
    pub prim: FloatPrim,
    /// Whether `prim` takes each of the op's params once, and no other number.
    pub is_of_params: bool,
    /// Whether the flags that were asked about act as `nnan`, `ninf` and `nsz`.
    pub freedoms: [bool; 3],
}

/// An op is *total* if it is never undefined, is poison exactly where an operand is, and has one value. A float
/// result may be any NaN in the place of a NaN, and then no operand's payload may matter.
///
/// `constants` has an entry for each param. The op's flags are dropped, unless that changes its value.
pub fn total(
    machine: Machine<'_>,
    def: &OpDef,
    types: &[Type],
    modes: Modes,
    constants: &[Option<Word>],
) -> Option<Total> {
    let (Meaning::Lanewise(body), [result]) = (&def.meaning, &def.results[..]) else { return None };
    let (params, result_type) = (&types[..types.len() - 1], types[types.len() - 1].elem());
    let has_float = |ty: &Type| {
        ty.elem().parts().unwrap_or(vec![ty.elem().storage()]).iter().any(|it| it.float().is_some())
    };
    // One that grants a licence by lacking a flag is more than its value, too.
    let grants = def.fields.iter().any(|field| !field.forbids.is_empty() && field.get(modes) == 0);
    let is_exact_float =
        has_float(&types[params.len()]) && (body.bitwise || hides(def, result, result_type));
    if body.observes_poison || grants || is_exact_float || params.len() != def.params.len() {
        return None;
    }
    let terms = &mut Terms::default();
    let args = params.iter().zip(constants).map(|(ty, constant)| {
        let width = machine.bits(ty.elem());
        let bits = match constant {
            Some(word) => terms.constant(width, *word),
            None => terms.var(width),
        };
        Lane::defined(terms, bits)
    });
    let args = Vec::from_iter(args);
    let mut in_modes = |modes| {
        let fields = mode_terms(terms, def, modes);
        behaviour(machine, terms, def, types, &fields, &args).ok()
    };
    let flags = def.fields.iter().filter(|field| field.is_flag() && field.forbids.is_empty());
    let plain = flags.fold(modes, |modes, field| field.set(modes, 0));
    let (given, without) = (in_modes(modes)?, in_modes(plain)?);
    let (modes, kept) =
        if given.values == without.values { (plain, &without) } else { (modes, &given) };

    let value = kept.values[0];
    let floats =
        Vec::from_iter(args.iter().zip(params).filter(|it| has_float(it.1)).map(|it| it.0.bits));
    let is_total = [kept.may_be_ub, kept.poison].iter().all(|it| terms.as_bool(*it) == Some(false))
        && kept.has_one_value()
        && (result_type.float().is_some() || !floats.contains(&value))
        && !sees_payload(terms, value, &floats);
    is_total.then_some(())?;
    let params = Vec::from_iter(args.iter().map(|it| it.bits));
    Some(Total { modes, polynomial: polynomial(terms, &params, &given, kept) })
}

/// `flagged` and `plain` are one op with its flags and without.
fn polynomial(
    terms: &mut Terms,
    params: &[Term],
    flagged: &Behaviour,
    plain: &Behaviour,
) -> Option<Polynomial> {
    use FloatPrim::{Add, Fma, Mul, Sub};
    let value = plain.values[0];
    let Prim::Float(prim @ (Add | Sub | Mul | Fma), kind) = terms.prim(value)? else { return None };
    let (_rounding, args) = terms.args(value).split_last()?;
    terms.args(value).iter().all(|it| terms.prim(*it).is_none()).then_some(())?;
    let is_of_params = args.len() == params.len() && params.iter().all(|it| args.contains(it));
    (terms.as_bool(flagged.may_be_ub) == Some(false)).then_some(())?;

    // A flag's name is the dialect's own, so it is told by its terms. In any other form it is not understood.
    let mut poisons = alternatives(terms, flagged.poison);
    let [nnan, ninf] = [FloatPrim::IsNan, FloatPrim::IsInf].map(|test| {
        let tests = params.iter().chain([&value]);
        let tests = Vec::from_iter(tests.map(|it| terms.apply(Prim::Float(test, kind), &[*it])));
        let tests = BTreeSet::from_iter(tests.iter().flat_map(|it| alternatives(terms, *it)));
        let has_all = tests.is_subset(&poisons);
        poisons.retain(|it| !(has_all && tests.contains(it)));
        has_all
    });
    let nsz = !flagged.has_one_value();
    let is_understood =
        poisons.is_empty() && (!nsz || frees_only_zero_sign(terms, kind, flagged, plain));
    is_understood.then_some(Polynomial { prim, is_of_params, freedoms: [nnan, ninf, nsz] })
}

/// The conditions of which `condition` is the disjunction.
fn alternatives(terms: &Terms, condition: Term) -> BTreeSet<Term> {
    let is_leaf = |term| terms.prim(term) != Some(Prim::Or);
    let parts = terms.walk(&[condition], is_leaf);
    let operands = parts.iter().filter(|it| !is_leaf(**it)).flat_map(|it| terms.args(*it));
    let leaves = operands.copied().chain([condition]).filter(|it| is_leaf(*it));
    leaves.filter(|it| terms.as_bool(*it) != Some(false)).collect()
}

fn frees_only_zero_sign(
    terms: &mut Terms,
    kind: FloatKind,
    flagged: &Behaviour,
    plain: &Behaviour,
) -> bool {
    let result = terms.var(kind.bits());
    let is_other_zero = terms.build([plain.values[0], result], |[value, result]| {
        (value & !value.sign_mask()).is_zero() & result.equals(value ^ value.sign_mask())
    });
    let is_own = plain.admits(terms, 0, result);
    terms.or(is_own, is_other_zero) == flagged.admits(terms, 0, result)
}

/// Whether anything but a float primitive reads one of `floats`.
fn sees_payload(terms: &Terms, value: Term, floats: &[Term]) -> bool {
    let reads_floats = |term| matches!(terms.prim(term), Some(Prim::Float(prim, _)) if !matches!(prim, FloatPrim::FromSigned | FloatPrim::FromUnsigned | FloatPrim::AnyNan));
    let is_float = |arg: &Term| floats.contains(arg) && terms.is_var(*arg);
    terms
        .reachable(&[value])
        .into_iter()
        .any(|term| !reads_floats(term) && terms.args(term).iter().any(is_float))
}
