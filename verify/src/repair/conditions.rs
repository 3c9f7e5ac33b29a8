//! The conditions that a repair may add.

use super::clause::add_clause;
use super::guards::{Guard, guards};
use plumb_dsl::Program;
use plumb_ir::{Expr, ExprKind, PatternKind, Rule, Scalar};

pub(super) enum Test {
    Guard {
        text: String,
        meaning: String,
        expr: Expr,
    },
    /// That a field of the op at a pattern node has this value, which is zero where it is absent.
    Mode {
        node: usize,
        field: usize,
        value: u32,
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

impl Condition {
    /// Modes come first, as they cost a rule least.
    pub fn all(program: &Program, rule: &Rule) -> Option<Vec<Condition>> {
        let mut all = Condition::on_modes(program, rule);
        all.extend(Condition::of_guards(program, rule)?);
        Some(all)
    }

    fn on_modes(program: &Program, rule: &Rule) -> Vec<Condition> {
        let mut tests = Vec::new();
        for (node, pattern) in rule.pattern.iter().enumerate() {
            let PatternKind::Op(op) = &pattern.kind else { continue };
            let fields = program.registry.op(op.op).fields.iter().enumerate();
            // A licence changes no op's meaning, so it makes no rule exact.
            let is_licence =
                |def: &plumb_ir::Field| plumb_semantics::LICENCES.contains(&&def.name[..]);
            for (field, def) in
                fields.filter(|(_, def)| op.mask & def.mask() == 0 && !is_licence(def))
            {
                // An enum that may be absent mostly is, so its cases are not worth a rule.
                let is_likely = |value: &u32| *value == 0 || def.is_flag() || !def.optional;
                let values = def.values().filter(is_likely);
                tests.extend(values.map(|value| Test::Mode { node, field, value }));
            }
        }
        tests.into_iter().map(|test| Condition { test, reads_known_bits: false }).collect()
    }

    /// The guards are read where the user would write them, so each name means what it would there.
    fn of_guards(program: &Program, rule: &Rule) -> Option<Vec<Condition>> {
        let guards = guards(rule);
        let clauses: Vec<_> = guards.iter().map(|guard| format!("if {}", guard.text)).collect();
        let edit = add_clause(program, rule, &clauses.join("  "))?;
        let edited = program.with_edits(std::slice::from_ref(&edit));
        let added = edit.0.start..edit.0.start + edit.1.len() as u32;
        let exprs = super::named(&edited, &rule.name).into_iter().flat_map(|rule| &rule.guards);
        let exprs = exprs.filter(|expr| added.contains(&expr.span.start));
        let is_known = |expr: &Expr| {
            let mut is_known = true;
            expr.walk(&mut |part| {
                if let ExprKind::Call(key, _) = &part.kind {
                    is_known &= program.library.functions.iter().any(|entry| entry.key == *key);
                }
            });
            is_known
        };
        let condition = |(Guard { text, meaning, reads_known_bits }, expr): (Guard, &Expr)| {
            Condition { test: Test::Guard { text, meaning, expr: expr.clone() }, reads_known_bits }
        };
        Some(
            guards
                .into_iter()
                .zip(exprs)
                .filter(|(_, expr)| is_known(expr))
                .map(condition)
                .collect(),
        )
    }
}
