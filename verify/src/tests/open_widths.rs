//! A term of open widths means, in each encoding, what the evaluator makes of it at each real width.

use super::primitives::arity;
use super::*;
use crate::encode::closed;
use plumb_ir::{OpenWidth, Rounding, Term, Terms, width_at};
use plumb_semantics::{Widths, domain_of};
use rayon::prelude::*;

const WIDTHS: [u32; 8] = [1, 2, 3, 7, 33, 77, 127, 128];

/// Each primitive that may have an open width, and the widths of its operands.
fn signatures() -> Vec<(Prim, Vec<u32>)> {
    use {FloatPrim as F, Prim::*};
    let ([first, second], double) = (
        [0, 1].map(OpenWidth::of_var),
        OpenWidth::fixed(0).plus(2, &OpenWidth::var(0)).pack().unwrap(),
    );
    let mut prims = vec![
        Not, And, Or, Xor, Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, Pow, Eq, Ult,
        Slt,
    ];
    prims.extend([UMulOverflows, SMulOverflows, Clz, Ctz, Popcount, ReverseBits]);
    prims.extend([ZExt(second), ZExt(8), ZExt(double), SExt(double), SExt(128), Trunc(1)]);
    let mut all: Vec<_> = prims.into_iter().map(|prim| (prim, vec![first; arity(prim)])).collect();
    all.extend([
        (Ite, vec![1, first, first]),
        (Trunc(first), vec![double]),
        (SExt(first), vec![1]),
        (ZExt(first), vec![8]),
    ]);
    for kind in [FloatKind::F16, FloatKind::F64] {
        all.extend(
            [F::FromSigned, F::FromUnsigned]
                .map(|it| (Float(it, kind), vec![first, Rounding::BITS])),
        );
        all.extend(
            [F::ToSigned(first), F::ToUnsigned(first)]
                .map(|it| (Float(it, kind), vec![kind.bits()])),
        );
    }
    all
}

/// The goal that `prim` gives its last variable of the others. If there is a `constant`, it is the last operand.
fn gives(prim: Prim, operands: &[u32], constant: Option<Word>) -> Query {
    let mut terms = Terms::default();
    let mut args: Vec<Term> = operands.iter().map(|width| terms.var(*width)).collect();
    if let Some(word) = constant {
        args[operands.len() - 1] = terms.constant(operands[operands.len() - 1], word);
    }
    let applied = terms.apply(prim, &args);
    let result = terms.var(terms.width(applied));
    let goal = terms.eq(applied, result);
    Query {
        widths: Widths::new([0, 1].map(|var| (var, domain_of(WIDTHS)))),
        ..Query::within(terms, goal)
    }
}

/// For each primitive, `count` queries of [`gives`], each with real widths and values that solve it.
fn cases(count: usize) -> impl Iterator<Item = (Query, [u32; 2], Vec<Word>)> {
    let mut rng = Rng::with_seed(3);
    let repeated =
        signatures().into_iter().flat_map(move |signature| std::iter::repeat_n(signature, count));
    repeated.map(move |(prim, operands)| {
        let widths = [0; 2].map(|_| rng.choice(WIDTHS).unwrap());
        let real = Vec::from_iter(operands.iter().map(|width| width_at(*width, &widths)));
        let kind =
            if let Prim::Float(FloatPrim::ToSigned(_) | FloatPrim::ToUnsigned(_), kind) = prim {
                Some(kind)
            } else {
                None
            };
        let mut values = Vec::from_iter(real.iter().map(|width| draw(&mut rng, *width, kind)));
        let constant = rng
            .choice([0, 1, 2, 9, 200, -1, -3])
            .filter(|_| rng.bool())
            .map(|it| plumb_ir::signed((it as u64).into(), 64).as_u256());
        if let Some(word) = constant {
            values[real.len() - 1] = word & low_mask(real[real.len() - 1]);
        }
        let to = width_at(prim.result_width(operands[operands.len() - 1]), &widths);
        values.push(prim.with_result_width(to).eval(real[0], &values) & low_mask(to));
        (gives(prim, &operands, constant), widths, values)
    })
}

#[test]
fn fixing_the_widths_and_masking_them_both_give_the_evaluators_value_and_no_other() {
    for (query, widths, mut values) in cases(scaled(120)) {
        let forms = [query.at_widths(&widths), closed(&query)];
        let result = values.len() - 1;
        values.extend(widths.map(Word::from));
        for is_right in [true, false] {
            let holds = forms.each_ref().map(|form| form.holds(&values, &mut Vec::new()));
            assert_eq!(
                holds,
                [is_right; 2],
                "{:?} at {widths:?} of {values:x?}",
                Vec::from_iter(query.prims())
            );
            values[result] ^= Word::ONE;
        }
    }
}

#[test]
fn the_integer_encoding_admits_the_evaluators_value() {
    for (query, widths, values) in cases(scaled(8)) {
        let Script { text, tactic } = Script::integers(&query);
        let mut pins = String::new();
        for (number, (value, width)) in values.iter().zip(query.var_widths()).enumerate() {
            let value = if width == 1 { (*value != 0).to_string() } else { value.to_string() };
            if text.contains(&format!("(declare-const v{number} ")) {
                pins += &format!("(assert (= v{number} {value}))");
            }
            if text.contains(&format!("(declare-const h{width} ")) {
                pins += &format!(
                    "(assert (= h{width} {}))",
                    Word::ONE << (width_at(width, &widths) - 1)
                );
            }
        }
        let reply = solve(&Script { text: text.replace("(check-sat)", &pins), tactic });
        assert!(
            matches!(reply, Reply::Sat(_)),
            "{:?} at {widths:?} of {values:x?}",
            Vec::from_iter(query.prims())
        );
    }
}

#[test]
fn algebra_and_positions_admit_the_evaluators_value() {
    let has_no_floats = |query: &Query| !query.prims().any(|prim| matches!(prim, Prim::Float(..)));
    let cases = Vec::from_iter(cases(scaled(4)).filter(|case| has_no_floats(&case.0)));
    let solved = cases.par_iter().filter(|(query, widths, values)| {
        let with_pins = |pin: fn(Bits<'_>, Word) -> Bits<'_>| {
            let arena = query.arena();
            let vars = query.terms.vars().iter().zip(values);
            let pins = arena.all(vars.map(|(var, value)| pin(arena.get(*var), *value)));
            let goal = (pins & arena.get(query.goal)).term;
            Query { widths: query.widths.clone(), ..Query::within(arena.into_terms(), goal) }
        };
        let sizes =
            (values.len()..).zip(widths).map(|(var, it)| format!("(assert (= v{var} {it}))"));
        let sizes = String::from_iter(sizes);
        // The first powers are half of the modulus of each open variable.
        let halves = query
            .open_vars()
            .into_iter()
            .enumerate()
            .map(|(at, var)| format!("(assert (= p{at} {}))", Word::ONE << (widths[var] - 1)));
        let scripts = [
            (algebra(&with_pins(pinned)), sizes.clone() + &String::from_iter(halves)),
            (Script::positions(&with_pins(|var, value| var.is(value))), sizes),
        ];
        let replies = scripts.map(|(Script { text, tactic }, pins)| {
            let script = Script { text: text.replace("(check-sat)", &pins), tactic };
            Solver::get().unwrap().run(&script, 100_000, None).unwrap()
        });
        let prims = Vec::from_iter(query.prims());
        let is_lost = replies.iter().any(|reply| matches!(reply, Reply::Unsat));
        assert!(!is_lost, "{prims:?} at {widths:?} of {values:x?}");
        replies.iter().all(|reply| matches!(reply, Reply::Sat(_)))
    });
    assert!(solved.count() * 10 > cases.len() * 9);
}
