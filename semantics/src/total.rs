//! When an op is a function of its operands and no more, so that a rule which refines it also equals it.

use crate::verifier::hides;
use crate::{Lane, Machine, behaviour, mode_terms};
use plumb_ir::{FloatPrim, Meaning, Modes, OpDef, Prim, Term, Terms, Type, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Total {
    /// Modes in which it is total, and gives a value that it could give in those that were asked about.
    pub modes: Modes,
    /// Whether it is one sum, difference, product or fused product and sum of floats.
    pub is_polynomial: bool,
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
        if given.values == without.values { (plain, without) } else { (modes, given) };

    let value = kept.values[0];
    let floats =
        Vec::from_iter(args.iter().zip(params).filter(|it| has_float(it.1)).map(|it| it.0.bits));
    let is_total = [kept.may_be_ub, kept.poison].iter().all(|it| terms.as_bool(*it) == Some(false))
        && kept.has_one_value()
        && (result_type.float().is_some() || !floats.contains(&value))
        && !sees_payload(terms, value, &floats);
    let is_polynomial = terms.args(value).iter().all(|it| terms.prim(*it).is_none())
        && matches!(
            terms.prim(value),
            Some(Prim::Float(FloatPrim::Add | FloatPrim::Sub | FloatPrim::Mul | FloatPrim::Fma, _))
        );
    is_total.then_some(Total { modes, is_polynomial })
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
