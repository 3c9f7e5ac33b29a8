//! The conditions that a repair may add, and how each is written into a rule.

use super::Repair;
use plumb_dsl::Program;
use plumb_ir::{Elem, Expr, PatternKind, Rule, Scalar, Span, TypeSet};

/// The most conditions that are considered for one rule.
const MAX_CANDIDATES: usize = 96;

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

pub(super) enum Test {
    Guard {
        text: String,
        meaning: String,
        expr: Expr,
    },
    /// That a field of the op at a pattern node is set, or is absent.
    Mode {
        node: usize,
        field: usize,
        is_set: bool,
    },
}

pub(super) struct Condition {
    pub test: Test,
    pub reads_known_bits: bool,
}

/// Some conditions, by position, and perhaps fewer types for one variable.
#[derive(Clone, PartialEq)]
pub(super) struct Restriction {
    pub conditions: Vec<usize>,
    pub types: Option<(usize, Vec<Scalar>)>,
}

fn members(rule: &Rule, node: usize) -> Vec<Scalar> {
    match rule.pattern[node].elem {
        Elem::Var(var) => rule.type_vars[var].proved.members(false),
        Elem::Fixed(scalar) => vec![scalar],
    }
}

/// Each guard that makes sense for the names in `rule`, with its meaning.
fn guards(rule: &Rule) -> Vec<(String, String)> {
    let mut guards = Vec::new();
    let mut add = |templates: Templates, a: &str, b: &str| {
        let fill = |text: &str| text.replace("$a", a).replace("$b", b);
        guards.extend(templates.iter().map(|(guard, meaning)| (fill(guard), fill(meaning))));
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
    guards.truncate(MAX_CANDIDATES);
    guards
}

fn at(file: u32, offset: u32) -> Span {
    Span { file, start: offset, end: offset }
}

/// The edit that adds a clause to `rule`: after its last one that is no example, on a line of its own if
/// the rule has several.
fn add_clause(program: &Program, rule: &Rule, clause: &str) -> Option<(Span, String)> {
    let whole = program.definitions.iter().find(|found| found.span == rule.span)?.whole;
    let is_inside =
        |span: &Span| span.file == whole.file && (whole.start..whole.end).contains(&span.start);
    let examples = program.examples.iter().map(|example| example.span).filter(is_inside);
    let end = examples.map(|span| span.start).min().unwrap_or(whole.end - 1);
    let head = program.sources.text(Span { end, ..whole });
    let kept = head.trim_end();
    let start = at(whole.file, whole.start + kept.len() as u32);
    if !head[kept.len()..].contains('\n') {
        return Some((start, format!("  {clause}")));
    }
    let indent = " ".repeat(program.sources.line_column(whole).1 + 1);
    let newline = if head.contains('\r') { "\r\n" } else { "\n" };
    Some((start, format!("{newline}{indent}{clause}")))
}

impl Condition {
    /// Flags come first, as they cost a rule least.
    pub fn all(program: &Program, rule: &Rule) -> Option<Vec<Condition>> {
        let mut tests = Vec::new();
        for (node, pattern) in rule.pattern.iter().enumerate() {
            let PatternKind::Op(op) = &pattern.kind else { continue };
            let fields = program.registry.op(op.op).fields.iter().enumerate();
            for (field, def) in fields.filter(|(_, def)| def.optional && op.mask & def.mask() == 0)
            {
                tests.push(Test::Mode { node, field, is_set: false });
                tests.extend(def.is_flag().then_some(Test::Mode { node, field, is_set: true }));
            }
        }
        // The guards are read where the user would write them, so each name means what it would there.
        let guards = guards(rule);
        let clauses: Vec<_> = guards.iter().map(|(guard, _)| format!("if {guard}")).collect();
        let edit = add_clause(program, rule, &clauses.join("  "))?;
        let edited = program.with_edits(std::slice::from_ref(&edit));
        let added = edit.0.start..edit.0.start + edit.1.len() as u32;
        let exprs = super::named(&edited, &rule.name).into_iter().flat_map(|rule| &rule.guards);
        let exprs = exprs.filter(|expr| added.contains(&expr.span.start));
        let is_known = |expr: &Expr| {
            let mut is_known = true;
            expr.walk(&mut |part| {
                if let plumb_ir::ExprKind::Call(key, _) = &part.kind {
                    is_known &= program.library.functions.iter().any(|entry| entry.key == *key);
                }
            });
            is_known
        };
        for ((text, meaning), expr) in guards.into_iter().zip(exprs) {
            tests.extend(is_known(expr).then(|| Test::Guard { text, meaning, expr: expr.clone() }));
        }
        let condition = |test: Test| Condition {
            reads_known_bits: matches!(&test, Test::Guard { text, .. } if text.contains("known_zeros(")),
            test,
        };
        Some(tests.into_iter().map(condition).collect())
    }
}

impl Restriction {
    pub fn to_repair(&self, program: &Program, rule: &Rule, all: &[Condition]) -> Option<Repair> {
        let mut repair = Repair { steps: Vec::new(), edits: Vec::new() };
        let tests = || self.conditions.iter().map(|index| &all[*index].test);
        for (node, pattern) in rule.pattern.iter().enumerate() {
            let PatternKind::Op(op) = &pattern.kind else { continue };
            let def = program.registry.op(op.op);
            let modes = tests().filter_map(|test| match *test {
                Test::Mode { node: own, field, is_set } if own == node => {
                    Some(format!("{}{}", if is_set { "" } else { "!" }, def.fields[field].name))
                }
                _ => None,
            });
            let modes = modes.collect::<Vec<_>>().join(", ");
            if !modes.is_empty() {
                let text = program.sources.text(pattern.span);
                let bracket = text.find(['[', '('])?;
                let (offset, added) = if text[bracket..].starts_with('[') {
                    (bracket + 1, format!("{modes}, "))
                } else {
                    (bracket, format!("[{modes}]"))
                };
                let changed = [&text[..offset], &added, &text[offset..]].concat();
                let changed = changed.split_whitespace().collect::<Vec<_>>().join(" ");
                repair.steps.push(format!("match `{changed}`"));
                repair
                    .edits
                    .push((at(pattern.span.file, pattern.span.start + offset as u32), added));
            }
        }
        if let Some((var, types)) = &self.types {
            let (mut name, mut naming) = (rule.type_vars[*var].name.clone(), String::new());
            if name.starts_with('_') {
                let is_free = |name: &&str| rule.type_vars.iter().all(|var| var.name != **name);
                name = ["T", "U", "V", "W"].into_iter().find(is_free)?.to_owned();
                let is_bare = |span: Span| {
                    !program
                        .sources
                        .text(span)
                        .rsplit(')')
                        .next()
                        .is_some_and(|end| end.contains(':'))
                };
                let mut nodes = rule.pattern.iter().filter(|node| node.elem == Elem::Var(*var));
                let span = nodes.find(|node| is_bare(node.span))?.span;
                naming = format!("put `: {name}` after `{}`, and ", program.sources.text(span));
                repair.edits.push((at(span.file, span.end), format!(": {name}")));
            }
            let clause = format!("for {name}: {}", TypeSet::of(types));
            repair.steps.push(format!("{naming}add `{clause}`"));
            repair.edits.push(add_clause(program, rule, &clause)?);
        }
        for test in tests() {
            if let Test::Guard { text, meaning, .. } = test {
                repair.steps.push(format!("add `if {text}` ({meaning})"));
                repair.edits.push(add_clause(program, rule, &format!("if {text}"))?);
            }
        }
        Some(repair).filter(|repair| !repair.steps.is_empty())
    }
}
