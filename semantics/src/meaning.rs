//! What an op does to one lane, as terms.

use crate::clauses::Clauses;
use crate::{Elaborator, Lane, Machine, Refusal, Result, invariant, parts, verifier};
use plumb_ir::{
    FloatKind, FloatPrim, Meaning, Modes, OpBody, OpDef, Prim, Term, TermKind, Terms, Type, Word,
};

/// All that an op may do on given operands.
#[derive(Clone, Debug)]
pub struct Behaviour {
    /// Holds only where the op is undefined. It tries corner values for a poison operand.
    pub ub: Term,
    /// Wherever the op is undefined, some value of this term's own variables makes it hold.
    pub may_be_ub: Term,
    pub poison: Term,
    /// One value that each result may take.
    pub values: Vec<Term>,
    /// That `values` satisfies the op's `ensures`, which a proof that uses the op must show.
    pub witnessed: Term,
    /// For each part of each result: its width, and its format if its NaNs have any sign and payload.
    parts: Vec<Vec<(u32, Option<FloatKind>)>>,
    /// A variable, and the condition under which the only result may be it instead.
    other: Option<(Term, Term)>,
}

impl Behaviour {
    /// Exactly this lane, and never undefined.
    pub fn exactly(terms: &mut Terms, lane: Lane) -> Behaviour {
        let (never, witnessed) = (terms.bool(false), terms.bool(true));
        let (values, parts) = (vec![lane.bits], vec![vec![(terms.width(lane.bits), None)]]);
        Behaviour {
            ub: never,
            may_be_ub: never,
            poison: lane.poison,
            values,
            witnessed,
            parts,
            other: None,
        }
    }

    /// The same, where its only result may also be any value of the variable `other` that `is_allowed`.
    pub(crate) fn or_any(self, other: Term, is_allowed: Term) -> Behaviour {
        Behaviour { other: Some((other, is_allowed)), ..self }
    }

    /// Whether it allows no result but its values, a NaN's payload aside.
    pub(crate) fn has_one_value(&self) -> bool {
        self.other.is_none()
    }

    /// The results, with new variables for whatever the op leaves open.
    pub fn choose(&self, terms: &mut Terms) -> Vec<Lane> {
        let results = self.values.iter().enumerate().map(|(index, &value)| {
            let parts = self.split(terms, index, value).into_iter();
            let parts =
                Vec::from_iter(parts.map(|(part, kind)| with_any_payload(terms, part, kind)));
            let mut bits = parts::join(terms, &parts);
            if let Some((probe, allowed)) = self.other {
                // A bit that picks a named value is far cheaper to reason about than a whole free value.
                let named = named_values(terms, probe, allowed);
                for name in named.map_or(vec![None], |named| named.into_iter().map(Some).collect())
                {
                    let (choice, is_picked) = match name {
                        Some(name) => (name, terms.var(1)),
                        None => (terms.var(terms.width(value)), terms.bool(true)),
                    };
                    let allowed = terms.substitute(allowed, &[(probe, choice)]);
                    let is_chosen = terms.and(is_picked, allowed);
                    bits = terms.ite(is_chosen, choice, bits);
                }
            }
            Lane { bits, poison: self.poison }
        });
        results.collect()
    }

    /// Whether result `index` may be `candidate`, where it is not poison.
    pub fn admits(&self, terms: &mut Terms, index: usize, candidate: Term) -> Term {
        let [values, candidates] =
            [self.values[index], candidate].map(|it| self.split(terms, index, it));
        let mut admitted = terms.bool(true);
        for ((value, free_nan), (candidate, _)) in values.into_iter().zip(candidates) {
            let is_same = is_same_but_for_payload(terms, [value, candidate], free_nan);
            admitted = terms.and(admitted, is_same);
        }
        if let Some((probe, allowed)) = self.other {
            let allowed = terms.substitute(allowed, &[(probe, candidate)]);
            admitted = terms.or(admitted, allowed);
        }
        admitted
    }

    /// The parts of `bits` as those of result `index`, each with its format if its NaNs are free.
    fn split(&self, terms: &mut Terms, index: usize, bits: Term) -> Vec<(Term, Option<FloatKind>)> {
        let (widths, kinds): (Vec<_>, Vec<_>) = self.parts[index].iter().copied().unzip();
        let parts = if widths.len() == 1 { vec![bits] } else { parts::split(terms, bits, &widths) };
        parts.into_iter().zip(kinds).collect()
    }

    /// Makes each result poison where one breaks the invariant of its type, and allows no other that does.
    fn keep_invariants(
        &mut self,
        machine: Machine<'_>,
        terms: &mut Terms,
        results: &[Type],
    ) -> Result<()> {
        for (value, ty) in self.values.iter().zip(results) {
            let holds = invariant(machine, terms, ty.elem(), *value)?;
            self.poison = terms.implies(holds, self.poison);
        }
        if let Some((probe, allowed)) = &mut self.other {
            let holds = invariant(machine, terms, results[0].elem(), *probe)?;
            *allowed = terms.and(*allowed, holds);
        }
        Ok(())
    }
}

fn with_any_payload(terms: &mut Terms, value: Term, free_nan: Option<FloatKind>) -> Term {
    let Some(kind) = free_nan else { return value };
    let is_nan = terms.apply(Prim::Float(FloatPrim::IsNan, kind), &[value]);
    if terms.as_bool(is_nan) == Some(false) {
        return value;
    }
    let payload = terms.var(kind.bits());
    terms.apply(Prim::Float(FloatPrim::AnyNan, kind), &[value, payload])
}

fn is_same_but_for_payload(
    terms: &mut Terms,
    [value, candidate]: [Term; 2],
    free_nan: Option<FloatKind>,
) -> Term {
    let Some(kind) = free_nan else { return terms.eq(value, candidate) };
    let payload_aside = match terms.kind(candidate) {
        TermKind::Apply(Prim::Float(FloatPrim::AnyNan, of), args) if *of == kind => args[0],
        _ => candidate,
    };
    let is_same = terms.eq(value, payload_aside);
    let [value, candidate] =
        [value, candidate].map(|term| terms.apply(Prim::Float(FloatPrim::IsNan, kind), &[term]));
    let both = terms.and(value, candidate);
    terms.or(is_same, both)
}

/// The values that `allowed` compares `probe` with, if it is false of any other.
fn named_values(terms: &mut Terms, probe: Term, allowed: Term) -> Option<Vec<Term>> {
    let never = terms.bool(false);
    let (mut named, mut comparisons) = (Vec::new(), Vec::new());
    for term in terms.reachable(&[allowed]) {
        if let TermKind::Apply(Prim::Eq, args) = terms.kind(term)
            && let Some(at) = args.iter().position(|arg| *arg == probe)
            && !terms.reachable(&[args[1 - at]]).contains(&probe)
        {
            named.push(args[1 - at]);
            comparisons.push((term, never));
        }
    }
    (terms.substitute(allowed, &comparisons) == never).then_some(named)
}

/// A constant for each of an op's fields.
pub fn mode_terms(terms: &mut Terms, def: &OpDef, modes: Modes) -> Vec<Term> {
    def.fields.iter().map(|field| terms.constant(field.width(), field.get(modes))).collect()
}

/// A term for each of an op's fields: a variable, unless `mask` fixes it to `value`.
/// With them comes the condition that each enum holds one of its cases.
pub fn symbolic_modes(
    terms: &mut Terms,
    def: &OpDef,
    mask: Modes,
    value: Modes,
) -> (Vec<Term>, Term) {
    let mut valid = terms.bool(true);
    let fields = def.fields.iter().map(|field| {
        if mask & field.mask() != 0 {
            return terms.constant(field.width(), field.get(value));
        }
        let var = terms.var(field.width());
        if !field.is_flag() {
            let is_case = field.values().fold(terms.bool(false), |any, case| {
                let is = terms.is(var, case);
                terms.or(any, is)
            });
            valid = terms.and(valid, is_case);
        }
        var
    });
    (fields.collect(), valid)
}

/// The behaviour of a lanewise, constant or poison op. `types` are verified, and `args` has a lane for each param.
/// For a chain, those are of one step.
pub fn behaviour(
    machine: Machine<'_>,
    terms: &mut Terms,
    def: &OpDef,
    types: &[Type],
    modes: &[Term],
    args: &[Lane],
) -> Result<Behaviour> {
    let mut behaviour = as_defined(machine, terms, def, types, modes, args)?;
    if types.iter().any(|ty| ty.elem().declared().is_some()) {
        behaviour.keep_invariants(machine, terms, &types[args.len()..])?;
        // No program has an op that fails its verifier, so a rule may do anything with one, and may not make one.
        let is_well_formed = verifier::well_formed(machine, terms, def, types)?;
        behaviour.ub = terms.implies(is_well_formed, behaviour.ub);
        behaviour.may_be_ub = terms.implies(is_well_formed, behaviour.may_be_ub);
        behaviour.witnessed = terms.implies(is_well_formed, behaviour.witnessed);
    }
    Ok(behaviour)
}

fn as_defined(
    machine: Machine<'_>,
    terms: &mut Terms,
    def: &OpDef,
    types: &[Type],
    modes: &[Term],
    args: &[Lane],
) -> Result<Behaviour> {
    if types.len() != def.params.len() + def.results.len() && def.is_chain() {
        return Err(Refusal::error(
            def.span,
            format!("`{}` is defined on two operands at a time", def.name),
        ));
    }
    for ty in types {
        Elaborator::new(machine, terms).width(ty.elem(), def.span)?;
    }
    let lane = match &def.meaning {
        Meaning::Lanewise(body) => {
            let clauses = Clauses::new(machine, def, body, types)?;
            return Ok(on_operands(terms, &clauses, (def, body), types, modes, args));
        }
        Meaning::Constant => args[0],
        Meaning::Poison => Lane {
            bits: terms.constant(machine.bits(types[0].elem()), 0u8),
            poison: terms.bool(true),
        },
        Meaning::Undef => {
            let message = format!("`{}` may differ at each use, which no proof covers", def.name);
            return Err(Refusal::error(def.span, message));
        }
        Meaning::Cast | Meaning::Move(_) | Meaning::Reduce(_) => {
            return Err(Refusal::error(
                def.span,
                format!("`{}` does not work lane by lane", def.name),
            ));
        }
    };
    Ok(Behaviour::exactly(terms, lane))
}

/// What an op's clauses come to on these modes and operands.
fn on_operands(
    terms: &mut Terms,
    clauses: &Clauses,
    (def, body): (&OpDef, &OpBody),
    types: &[Type],
    modes: &[Term],
    args: &[Lane],
) -> Behaviour {
    let probe = terms.var(clauses.result_width());
    let roots = [&[clauses.poison, clauses.allow, clauses.ensures], &clauses.values[..]].concat();
    let mut values = clauses.import(terms, &roots, modes, args, probe);
    let [poison, mut allowed, ensures] = [0; 3].map(|_| values.remove(0));
    let (ub, may_be_ub) = match body.ub.is_empty() {
        true => (terms.bool(false), terms.bool(false)),
        false => undefined(terms, args, |terms, args| {
            clauses.import(terms, &[clauses.ub], modes, args, probe)[0]
        }),
    };
    let mut witnessed = terms.bool(true);
    if values.is_empty() {
        let [zero, one] = [0u8, 1].map(|word| terms.constant(terms.width(probe), word));
        let [by_zero, by_one] = [zero, one].map(|word| terms.substitute(ensures, &[(probe, word)]));
        values.push(terms.ite(by_zero, zero, one));
        witnessed = [by_one, ub, poison].into_iter().fold(by_zero, |any, term| terms.or(any, term));
        allowed = terms.or(allowed, ensures);
    }
    let parts = def.results.iter().zip(&types[args.len()..]).map(|(result, ty)| {
        let is_free = !body.bitwise && !verifier::hides(def, result, ty.elem());
        let parts = ty.elem().parts().unwrap_or_else(|| vec![ty.elem().storage()]);
        let free_nan =
            |part: plumb_ir::Scalar| part.float().filter(|kind| is_free && kind.is_modelled());
        parts.into_iter().map(|part| (part.bits(0), free_nan(part))).collect()
    });
    let parts = parts.collect();
    let other = (terms.as_bool(allowed) != Some(false)).then_some((probe, allowed));
    Behaviour { ub, may_be_ub, poison, values, witnessed, parts, other }
}

/// A `ub` condition that could hold for some value of a poison operand holds.
fn undefined(
    terms: &mut Terms,
    args: &[Lane],
    condition: impl FnOnce(&mut Terms, &[Lane]) -> Term,
) -> (Term, Term) {
    let stand_in = |arg: &Lane| match terms.as_bool(arg.poison) {
        Some(false) => *arg,
        _ => Lane { bits: terms.var(terms.width(arg.bits)), ..*arg },
    };
    let stand_ins: Vec<_> = args.iter().map(stand_in).collect();
    let condition = condition(terms, &stand_ins);
    let parts = terms.reachable(&[condition]);
    let (mut ub, mut with_any) = (condition, condition);
    for (arg, stand_in) in args.iter().zip(&stand_ins) {
        if arg == stand_in || parts.binary_search(&stand_in.bits).is_err() {
            continue;
        }
        let width = terms.width(arg.bits);
        let least = terms.build([arg.bits], |[bits]| bits.sign_mask());
        let mut corners = vec![
            terms.constant(width, 0u8),
            terms.constant(width, Word::MAX),
            least,
            terms.not(least),
        ];
        for part in parts.iter().filter(|part| terms.width(**part) == width) {
            if terms.as_const(*part).is_some() && !corners.contains(part) && corners.len() < 8 {
                corners.push(*part);
            }
        }
        let at_a_corner = corners.into_iter().fold(terms.bool(false), |any, corner| {
            let here = terms.substitute(ub, &[(stand_in.bits, corner)]);
            terms.or(any, here)
        });
        let as_given = terms.substitute(ub, &[(stand_in.bits, arg.bits)]);
        let when_poison = terms.and(arg.poison, at_a_corner);
        ub = terms.or(as_given, when_poison);

        let any = terms.var(width);
        let bits = terms.ite(arg.poison, any, arg.bits);
        with_any = terms.substitute(with_any, &[(stand_in.bits, bits)]);
    }
    (ub, terms.or(ub, with_any))
}
