//! The constants that regrouping the old side's could give, once rounded.
//!
//! `x * 0.1 * 3.0` is not `x * 0.3` over the reals. It is `x * (0.1 * 3.0)`, of which `0.3` is the exact value as floats.

use crate::execute::Run;
use plumb_ir::{FloatKind, FloatPrim, Prim, Rounding, Term, Terms, Word};
use plumb_verify::reals::{Formula, Residue};
use rustc_hash::FxHashMap;

/// How many constants are kept for each value, and how often each may have been rounded.
const MAX_CONSTANTS: usize = 16;
const MAX_ROUNDINGS: usize = 8;

/// For the bits of a positive constant, a formula of literals that evaluates to them.
#[derive(Default)]
pub(super) struct Folded(FxHashMap<(FloatKind, Word), Formula>);

type Constant = (Word, Formula);

fn sign(kind: FloatKind) -> Word {
    Word::ONE << (kind.bits() - 1)
}

fn literal(kind: FloatKind, bits: Word) -> Constant {
    (bits, Formula::Literal(kind.to_f64(bits)))
}

impl Folded {
    pub fn formula(&self, kind: FloatKind, bits: Word) -> Formula {
        match self.0.get(&(kind, bits & !sign(kind))) {
            None | Some(Formula::Literal(_)) => literal(kind, bits).1,
            Some(formula) if bits & sign(kind) == 0 => formula.clone(),
            Some(formula) => Formula::Negation(Box::new(formula.clone())),
        }
    }

    /// The simplest account of a constant stays.
    fn note(&mut self, kind: FloatKind, (bits, formula): &Constant) {
        let known = self.0.entry((kind, *bits)).or_insert_with(|| formula.clone());
        if formula.roundings() < known.roundings() {
            known.clone_from(formula);
        }
    }
}

/// The size of `a` and `b` under `prim`, if it is finite and not zero.
fn combine(kind: FloatKind, prim: FloatPrim, a: &Constant, b: &Constant) -> Option<Constant> {
    let nearest = Word::from(Rounding::NearestEven as u8);
    let bits = Prim::Float(prim, kind).eval(kind.bits(), &[a.0, b.0, nearest]);
    let (size, formula) =
        (bits & !sign(kind), Formula::Rounded(prim, vec![a.1.clone(), b.1.clone()]));
    let value = Residue::of(kind.to_f64(bits)).filter(|_| size != 0)?;
    (formula.roundings() <= MAX_ROUNDINGS).then_some(())?;
    Some(match formula.residue(&[])? == value {
        true => literal(kind, size),
        false if size == bits => (size, formula),
        false => (size, Formula::Negation(Box::new(formula))),
    })
}

/// Each op that may be rewritten combines the constants below one operand with those below another.
pub(super) fn constants(terms: &Terms, before: &Run) -> Folded {
    use FloatPrim::{Add, Div, Mul, Sub};
    let (mut folded, mut below) = (Folded::default(), FxHashMap::<Term, Vec<Constant>>::default());
    for application in &before.applications {
        let template = &application.template;
        let Some((_, arithmetic)) = &template.arithmetic else { continue };
        let Some(kind) = template.elems[0].float() else { continue };
        let one = literal(kind, kind.round_f64(1.0, Rounding::NearestEven));
        let uses = |prim| arithmetic.formula.uses(prim) > 0;
        let prims: &[_] = match () {
            () if !template.licences.may_be_rewritten() => &[],
            () if uses(Add) || uses(Sub) => &[Add, Sub],
            () if uses(Mul) || uses(Div) => &[Mul, Div],
            () => &[Mul, Add, Sub],
        };
        let mut all = Vec::<Constant>::new();
        for arg in &application.args {
            let own = match terms.as_const(arg.bits) {
                Some(bits) => vec![literal(kind, bits & !sign(kind))],
                None => below.get(&arg.bits).cloned().unwrap_or_else(|| vec![one.clone()]),
            };
            let mut made = Vec::new();
            for &prim in prims {
                for (a, b) in all.iter().flat_map(|a| own.iter().map(move |b| (a, b))) {
                    made.extend(combine(kind, prim, a, b));
                    made.extend((prim == Div).then(|| combine(kind, prim, b, a)).flatten());
                }
            }
            made.iter().chain(&own).for_each(|constant| folded.note(kind, constant));
            let earlier = std::mem::take(&mut all);
            for constant in made.into_iter().take(MAX_CONSTANTS / 2).chain(own).chain(earlier) {
                if all.len() < MAX_CONSTANTS && all.iter().all(|it| it.0 != constant.0) {
                    all.push(constant);
                }
            }
        }
        if terms.as_const(application.applied.lanes[0].bits).is_none() {
            below.insert(application.applied.lanes[0].bits, all);
        }
    }
    folded
}
