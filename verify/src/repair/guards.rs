//! The guards that a repair may add, as text.

use plumb_ir::{Elem, PatternKind, Rule, Scalar};

/// The most guards that are considered for one rule.
const MAX_GUARDS: usize = 96;

pub(super) struct Guard {
    pub text: String,
    pub meaning: String,
    pub reads_known_bits: bool,
}

/// Guards on `$a`, or on `$a` and `$b`, each with its meaning. Of two that do as well, the first is chosen.
type Templates = &'static [(&'static str, &'static str)];

const INTEGER: Templates = &[
    ("$a != 0", "$a is not zero"),
    ("$a != -1", "$a is not -1"),
    ("$a != signed_min($a)", "$a is not the least integer"),
    ("$a != signed_max($a)", "$a is not the greatest integer"),
    ("!is_negative($a)", "$a is not negative"),
    ("sgt($a, 0)", "$a is positive"),
    ("is_negative($a)", "$a is negative"),
    ("ult($a, bits($a))", "$a is less than the width"),
    ("is_pow2($a)", "$a is a power of two"),
    ("is_pow2($a) && sgt($a, 0)", "$a is a positive power of two"),
    ("is_pow2(-$a)", "-$a is a power of two"),
    ("($a & ($a + 1)) == 0", "$a is a mask of low bits"),
    ("is_odd($a)", "$a is odd"),
    ("!is_odd($a)", "$a is even"),
    ("$a == 0", "$a is zero"),
    ("$a == 1", "$a is one"),
    ("$a == -1", "$a has every bit set"),
    ("$a == signed_min($a)", "$a is the least integer"),
    ("$a == signed_max($a)", "$a is the greatest integer"),
];

const FLOAT: Templates = &[
    ("!is_nan($a)", "$a is not NaN"),
    ("is_finite($a)", "$a is finite"),
    ("!is_zero($a)", "$a is not zero"),
    ("!is_negative($a)", "$a has no sign bit"),
    ("is_negative($a)", "$a has its sign bit"),
    ("is_normal($a) && (as_bits($a) & low_bits(precision($a) - 1)) == 0", "$a is a power of two"),
    ("is_nan($a)", "$a is NaN"),
    ("is_zero($a)", "$a is zero"),
    ("$a == 0.0", "$a is +0"),
    ("$a == -0.0", "$a is -0"),
    ("$a == 1.0", "$a is one"),
    ("$a == inf", "$a is +infinity"),
    ("$a == -inf", "$a is -infinity"),
];

const SYMMETRIC: Templates = &[
    ("$a != $b", "$a and $b differ"),
    ("!uadd_overflows($a, $b)", "$a + $b does not overflow, unsigned"),
    ("!sadd_overflows($a, $b)", "$a + $b does not overflow, signed"),
    ("!umul_overflows($a, $b)", "$a * $b does not overflow, unsigned"),
    ("!smul_overflows($a, $b)", "$a * $b does not overflow, signed"),
    ("ult($a + $b, bits($a))", "$a + $b is less than the width"),
    ("($a & $b) == 0", "$a and $b share no bit"),
    ("$a == $b", "$a and $b are equal"),
];

const ORDERED: Templates = &[
    ("ule($a, $b)", "$a is at most $b, unsigned"),
    ("sle($a, $b)", "$a is at most $b, signed"),
    ("ult($a, $b)", "$a is less than $b, unsigned"),
    ("slt($a, $b)", "$a is less than $b, signed"),
    ("!ssub_overflows($a, $b)", "$a - $b does not overflow, signed"),
    ("($a & $b) == $a", "$b has every bit of $a"),
    ("urem($a, $b) == 0", "$b divides $a, unsigned"),
];

const KNOWN_BITS: Templates = &[("is_negative(known_zeros($a))", "$a is known not to be negative")];

const WIDTHS: Templates = &[
    ("bits($a) <= bits($b)", "$a is no wider than $b"),
    ("bits($a) < bits($b)", "$a is narrower than $b"),
];

const PRECISION: Templates = &[("bits($a) <= precision($b)", "$b holds every value of $a")];

fn members(rule: &Rule, node: usize) -> Vec<Scalar> {
    match rule.pattern[node].elem {
        Elem::Var(var) => rule.type_vars[var].default.members(false),
        Elem::Fixed(scalar) => vec![scalar],
    }
}

/// Each guard that makes sense for the names in `rule`.
pub(super) fn guards(rule: &Rule) -> Vec<Guard> {
    let mut guards = Vec::new();
    let mut add = |templates: Templates, a: &str, b: &str| {
        let fill = |text: &str| text.replace("$a", a).replace("$b", b);
        let guard = |(text, meaning): &(&str, &str)| Guard {
            text: fill(text),
            meaning: fill(meaning),
            reads_known_bits: templates == KNOWN_BITS,
        };
        guards.extend(templates.iter().map(guard));
    };
    let nodes = rule.pattern.iter().enumerate();
    let named: Vec<_> = nodes.filter_map(|(at, node)| Some((at, node.name.as_deref()?))).collect();
    let is_constant = |at: usize| matches!(rule.pattern[at].kind, PatternKind::Constant(_));
    let is_float = |at: usize| members(rule, at).iter().any(|scalar| scalar.float().is_some());
    for &(at, a) in &named {
        match (is_constant(at), is_float(at)) {
            (true, false) => add(INTEGER, a, ""),
            (true, true) => add(FLOAT, a, ""),
            (false, false) => add(KNOWN_BITS, a, ""),
            (false, true) => {}
        }
    }
    for &(one, a) in named.iter().filter(|(at, _)| is_constant(*at) && !is_float(*at)) {
        for &(other, b) in named.iter().filter(|(at, _)| is_constant(*at) && *at != one) {
            if rule.pattern[one].elem == rule.pattern[other].elem {
                add(if one < other { SYMMETRIC } else { &[] }, a, b);
                add(ORDERED, a, b);
            }
        }
    }
    // A type goes by its own name, or else by that of a value.
    let typed = rule.type_vars.iter().enumerate().filter_map(|(index, var)| {
        let has_type = |at: usize| rule.pattern[at].elem == Elem::Var(index);
        let value = named.iter().find(|(at, _)| has_type(*at)).map(|(_, name)| *name);
        let name = if var.name.starts_with('_') { value? } else { &var.name };
        Some(((0..rule.pattern.len()).find(|at| has_type(*at))?, name))
    });
    let typed: Vec<_> = typed.collect();
    for &(one, a) in &typed {
        for &(other, b) in typed.iter().filter(|(other, _)| *other != one) {
            add(if is_float(other) && !is_float(one) { PRECISION } else { WIDTHS }, a, b);
        }
    }
    guards.truncate(MAX_GUARDS);
    guards
}
