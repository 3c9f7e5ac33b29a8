//! Writes a restriction into a rule's text.

use super::clause::{add_clause, at};
use super::conditions::{Condition, Restriction, Test};
use super::{MATCH, Repair};
use plumb_dsl::Program;
use plumb_ir::{Elem, PatternKind, Rule, Scalar, Span, TypeSet};

impl Restriction {
    pub fn to_repair(&self, program: &Program, rule: &Rule, all: &[Condition]) -> Option<Repair> {
        let mut repair = Repair { steps: Vec::new(), edits: Vec::new() };
        let tests: Vec<_> = self.conditions.iter().map(|index| &all[*index].test).collect();
        for node in 0..rule.pattern.len() {
            repair.match_modes(program, rule, node, &tests)?;
        }
        if let Some((var, types)) = &self.types {
            repair.narrow_types(program, rule, *var, types)?;
        }
        for test in tests {
            if let Test::Guard { text, meaning, .. } = test {
                repair.steps.push(format!("add `if {text}` ({meaning})"));
                repair.edits.push(add_clause(program, rule, &format!("if {text}"))?);
            }
        }
        Some(repair).filter(|repair| !repair.steps.is_empty())
    }
}

impl Repair {
    /// Puts what `tests` ask of the op at `node` into its brackets.
    fn match_modes(
        &mut self,
        program: &Program,
        rule: &Rule,
        node: usize,
        tests: &[&Test],
    ) -> Option<()> {
        let (PatternKind::Op(op), span) = (&rule.pattern[node].kind, rule.pattern[node].span)
        else {
            return Some(());
        };
        let modes = tests.iter().filter_map(|test| match **test {
            Test::Mode { node: own, field, value } if own == node => {
                let field = &program.registry.op(op.op).fields[field];
                Some(match (value as usize).checked_sub(1) {
                    Some(case) => field.cases.get(case).unwrap_or(&field.name).clone(),
                    None => format!("!{}", field.name),
                })
            }
            _ => None,
        });
        let modes = modes.collect::<Vec<_>>().join(", ");
        if modes.is_empty() {
            return Some(());
        }
        let text = program.sources.text(span);
        let bracket = text.find(['[', '('])?;
        let (offset, added) = if text[bracket..].starts_with('[') {
            (bracket + 1, format!("{modes}, "))
        } else {
            (bracket, format!("[{modes}]"))
        };
        let changed = [&text[..offset], &added, &text[offset..]].concat();
        self.steps.push(format!(
            "{MATCH} `{}`",
            changed.split_whitespace().collect::<Vec<_>>().join(" ")
        ));
        self.edits.push((at(span.file, span.start + offset as u32), added));
        Some(())
    }

    /// Adds a `for` clause, and first names the variable if it has no name.
    fn narrow_types(
        &mut self,
        program: &Program,
        rule: &Rule,
        var: usize,
        types: &[Scalar],
    ) -> Option<()> {
        let (mut name, mut naming) = (&rule.type_vars[var].name[..], String::new());
        if name.starts_with('_') {
            let is_free = |name: &&str| rule.type_vars.iter().all(|var| var.name != *name);
            name = ["T", "U", "V", "W"].into_iter().find(is_free)?;
            let has_type = |span: Span| {
                program.sources.text(span).rsplit(')').next().is_some_and(|end| end.contains(':'))
            };
            let mut nodes = rule.pattern.iter().filter(|node| node.elem == Elem::Var(var));
            let span = nodes.find(|node| !has_type(node.span))?.span;
            naming = format!("put `: {name}` after `{}`, and ", program.sources.text(span));
            self.edits.push((at(span.file, span.end), format!(": {name}")));
        }
        let clause = format!("for {name}: {}", TypeSet::of(types));
        self.steps.push(format!("{naming}add `{clause}`"));
        self.edits.push(add_clause(program, rule, &clause)?);
        Some(())
    }
}
