//! Slightly wrong versions of a plan's terms, which the cases must tell from the right ones.

use crate::reading::{Reading, Row, Source};
use crate::sketch::Sketch;
use crate::subject::Subject;
use plumb_ir::{FloatPrim, Prim, Rounding, Term, TermKind, Terms, Word};
use rustc_hash::FxHashSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fault {
    pub term: Term,
    /// What stands in its place.
    pub wrong: Term,
    /// Whether `term` depends on more than flags and enums.
    pub is_on_values: bool,
}

/// A reading that also evaluates its faults.
pub(crate) struct Faults {
    pub reading: Reading,
    pub list: Vec<Fault>,
    /// How many terms of the reading's order are its own.
    own: usize,
}

/// The primitives that `prim` is easily taken for.
fn lookalikes(prim: Prim) -> Vec<Prim> {
    use Prim::*;
    let families: [&[Prim]; 9] = [
        &[And, Or, Xor],
        &[Add, Sub],
        &[UDiv, SDiv],
        &[URem, SRem],
        &[Shl, LShr, AShr],
        &[Ult, Slt],
        &[UMulOverflows, SMulOverflows],
        &[Clz, Ctz, Popcount],
        &[Mul, Pow],
    ];
    match prim {
        ZExt(width) => vec![SExt(width)],
        SExt(width) => vec![ZExt(width)],
        Float(float, kind) => {
            let other = match float {
                FloatPrim::Add => FloatPrim::Sub,
                FloatPrim::Sub | FloatPrim::Mul => FloatPrim::Add,
                FloatPrim::Div => FloatPrim::Mul,
                FloatPrim::Eq => return vec![Eq, Float(FloatPrim::Lt, kind)],
                FloatPrim::IsNan => FloatPrim::IsInf,
                FloatPrim::IsInf => FloatPrim::IsNan,
                FloatPrim::FromSigned => FloatPrim::FromUnsigned,
                FloatPrim::FromUnsigned => FloatPrim::FromSigned,
                FloatPrim::ToSigned(width) => FloatPrim::ToUnsigned(width),
                FloatPrim::ToUnsigned(width) => FloatPrim::ToSigned(width),
                _ => return Vec::new(),
            };
            vec![Float(other, kind)]
        }
        _ => families.into_iter().find(|it| it.contains(&prim)).unwrap_or_default().to_vec(),
    }
}

fn wrong_applications(terms: &mut Terms, prim: Prim, args: &[Term], width: u32) -> Vec<Term> {
    let mut wrong =
        Vec::from_iter(lookalikes(prim).into_iter().map(|other| terms.apply(other, args)));
    let first = usize::from(prim == Prim::Ite);
    let rounds = matches!(prim, Prim::Float(float, _) if float.rounds());
    let operands = &args[first..args.len() - usize::from(rounds)];
    wrong.extend(operands.iter().filter(|it| terms.width(**it) == width));
    if let [one, other, ..] = *operands
        && terms.width(one) == terms.width(other)
    {
        let mut swapped = args.to_vec();
        swapped.swap(first, first + 1);
        let swapped = *wrong.push_mut(terms.apply(prim, &swapped));
        if matches!(prim, Prim::Ult | Prim::Slt | Prim::Float(FloatPrim::Lt, _)) {
            wrong.push(terms.not(swapped));
        }
    }
    for (at, arg) in args.iter().enumerate() {
        let Some(word) = terms.as_const(*arg) else { continue };
        let is_rounding = rounds && at + 1 == args.len();
        for near in [word.wrapping_add(Word::ONE), word.wrapping_sub(Word::ONE)] {
            if !is_rounding || near < Word::from(Rounding::ALL.len() as u32) {
                let mut changed = args.to_vec();
                changed[at] = terms.constant(terms.width(*arg), near);
                wrong.push(terms.apply(prim, &changed));
            }
        }
    }
    wrong
}

impl Faults {
    pub fn of(mut reading: Reading) -> Faults {
        let (order, mut list, mut on_values) =
            (reading.order.clone(), Vec::new(), FxHashSet::default());
        let vars = Vec::from_iter(reading.read_sources().map(|(var, _)| var));
        for &term in &order {
            let is_input = reading.source(term).is_some_and(|it| !matches!(it, Source::Mode(..)));
            let terms = &mut reading.plan.terms;
            if is_input || terms.args(term).iter().any(|arg| on_values.contains(arg)) {
                on_values.insert(term);
            }
            let width = terms.width(term);
            let mut wrong = match terms.kind(term).clone() {
                TermKind::Const(_) => continue,
                TermKind::Var(_) => {
                    vars.iter().copied().filter(|it| terms.width(*it) == width).collect()
                }
                TermKind::Apply(prim, args) => wrong_applications(terms, prim, &args, width),
            };
            if width == 1 || terms.is_var(term) {
                wrong.extend([0u8, 1].map(|word| terms.constant(width, word)));
            }
            wrong.sort();
            wrong.dedup();
            let is_on_values = on_values.contains(&term);
            list.extend(wrong.into_iter().filter(|it| *it != term).map(|wrong| Fault {
                term,
                wrong,
                is_on_values,
            }));
        }
        reading.extend_order(&Vec::from_iter(list.iter().map(|fault| fault.wrong)));
        Faults { reading, list, own: order.len() }
    }

    /// Whether the rule would do something else on `sketch`, whose rows are `rows`, if it had `fault`.
    pub fn shows(
        &self,
        subject: &Subject<'_>,
        sketch: &Sketch,
        rows: &[Row],
        fault: Fault,
    ) -> bool {
        let (reading, own) = (&self.reading, &self.reading.order[..self.own]);
        if rows.iter().all(|row| row[fault.term.index()] == row[fault.wrong.index()]) {
            return false;
        }
        let (mut still_passes, mut differs) = (true, false);
        for (lane, row) in rows.iter().enumerate() {
            let mut changed = row.clone();
            changed[fault.term.index()] = row[fault.wrong.index()];
            for &term in own.iter().skip_while(|it| **it != fault.term).skip(1) {
                if reading.depends_on(term).iter().any(|it| changed[it.index()] != row[it.index()])
                {
                    changed[term.index()] =
                        reading.compute(subject, sketch, term, (lane, &changed));
                }
            }
            still_passes &= changed[reading.guard.index()] != 0;
            differs |= reading.outputs.iter().any(|(it, _)| changed[it.index()] != row[it.index()]);
        }
        still_passes != reading.passes(rows) || still_passes && differs
    }

    /// The same, as a term.
    pub fn goal(&self, terms: &mut Terms, fault: Fault) -> Term {
        let mut differs = |root: Term| {
            let wrong = terms.substitute(root, &[(fault.term, fault.wrong)]);
            terms.build([root, wrong], |[root, wrong]| !root.equals(wrong))
        };
        let guard_differs = differs(self.reading.guard);
        let outputs = Vec::from_iter(self.reading.outputs.iter().map(|(root, _)| differs(*root)));
        let output_differs = terms.any_of(outputs);
        let is_shown = terms.and(self.reading.guard, output_differs);
        terms.or(guard_differs, is_shown)
    }
}
