//! The Rust back end. Its code is written against `plumb_engine::prelude`.
//!
//! A user's text enters it only as a sanitised name, a string literal or an escaped comment.

mod body;
mod names;
mod rule;
mod search;
mod values;

use crate::{Matcher, compile};
use names::Names;
use plumb_dsl::Program;
use plumb_ir::{Claim, OpKey, PatternKind, Rule};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

/// Lines of code, indented by their braces.
#[derive(Default)]
struct Code {
    text: String,
    depth: usize,
    /// Those that it names.
    ops: BTreeSet<OpKey>,
}

impl Code {
    fn line(&mut self, line: impl AsRef<str>) {
        let line = line.as_ref();
        self.depth -= usize::from(line.starts_with('}'));
        let indent = if line.is_empty() { 0 } else { 4 * self.depth };
        let _ = writeln!(self.text, "{:indent$}{line}", "");
        self.depth += usize::from(line.ends_with('{') && !line.starts_with("//"));
    }

    fn comment(&mut self, text: &str) {
        for line in text.lines() {
            let escaped = line.chars().map(|it| match it {
                '"' | '\'' | '\\' => it.to_string(),
                _ => it.escape_debug().to_string(),
            });
            self.line(format!("// {}", String::from_iter(escaped)).trim_end());
        }
    }

    fn append(&mut self, other: Code) {
        for line in other.text.lines() {
            let indent = if line.is_empty() { 0 } else { 4 * self.depth };
            let _ = writeln!(self.text, "{:indent$}{line}", "");
        }
        self.ops.extend(other.ops);
    }
}

/// The items of a module whose `NATIVE` runs the rules of `program`, which are proved as `claims` say.
/// The error is a fault of the generator.
pub fn source(program: &Program, claims: &[Claim]) -> Result<String, String> {
    let (registry, names) = (&program.registry, Names::of(program));
    let functions = program.rule_indices().into_par_iter().map(|index| {
        let rule = program.rule(index);
        let mut code = Code::default();
        code.comment(&format!("{}\n{}", rule.name, program.source_of(rule)));
        // A rule that is too large to compile is left to the interpreter.
        let partial = |_| crate::Compiled { is_partial: true, ..Default::default() };
        let compiled = compile(registry, rule, claims[index].reach).unwrap_or_else(partial);
        rule::print(&mut code, (&names, index), rule, &compiled);
        code
    });
    let mut modules = BTreeMap::<_, Vec<_>>::new();
    for (index, function) in functions.collect::<Vec<_>>().into_iter().enumerate() {
        modules.entry(&names.rules[index].module).or_default().push(function);
    }
    let mut code = Code::default();
    code.line("pub const NATIVE: Native = Native { search, plan };");
    code.line("");
    code.line("fn plan(rule: usize, t: &Types, r: &mut Recorder<'_>) -> Option<()> {");
    code.line("match rule {");
    for (index, name) in names.rules.iter().enumerate() {
        code.line(format!("{index} => {}::{}(t, r),", name.module, name.function));
    }
    ["_ => None,", "}", "}"].into_iter().for_each(|line| code.line(line));
    search(&mut code, program, &names)?;
    for (name, functions) in modules {
        code.line("");
        code.line(format!("mod {name} {{"));
        code.line("use super::*;");
        for function in functions {
            code.line("");
            code.append(function);
        }
        code.line("}");
    }
    code.line("");
    for op in std::mem::take(&mut code.ops) {
        let (name, text) = (&names.ops[&op], &registry.op(op).name);
        code.line(format!("const {name}: OpKey = OpKey::of({text:?});"));
    }
    Ok(code.text)
}

/// The function `search`, and one for each op that a pass has rules for.
fn search(code: &mut Code, program: &Program, names: &Names<'_>) -> Result<(), String> {
    let (library, registry) = (&program.library, &program.registry);
    let has_chain = |rule: &Rule| {
        let mut nodes = rule.pattern.iter();
        nodes.any(|node| matches!(&node.kind, PatternKind::Op(op) if registry.op(op.op).is_chain()))
    };
    let groups = library.passes.iter().map(|pass| (&pass.name[..], &pass.rules));
    let (mut arms, mut functions) = (Vec::new(), Code::default());
    for (group, (pass, rules)) in groups.chain([("known", &library.transfers)]).enumerate() {
        let mut by_root = BTreeMap::<_, Vec<_>>::new();
        for rule in rules.iter().map(|index| (*index, program.rule(*index))) {
            by_root.entry(&names.ops[&rule.1.root().op]).or_default().push(rule);
        }
        for (op, rules) in by_root {
            let name = format!("{}_{group}_{op}", names::snake(pass));
            arms.push(format!("({group}, {op}) => search::{name}(graph, node, found),"));
            functions.ops.insert(rules[0].1.root().op);
            functions.line("");
            functions.line(format!(
                "pub fn {name}(graph: &Graph<'_>, node: Id, found: &mut Matches) {{"
            ));
            // A rule with a chain has an allowance of ways to itself, and so a tree.
            let (alone, shared): (Vec<_>, Vec<_>) = rules.iter().partition(|it| has_chain(it.1));
            for (at, rules) in [&shared[..]].into_iter().chain(alone.chunks(1)).enumerate() {
                if at > 0 {
                    functions.line("found.start_rule();");
                }
                let matcher = Matcher::new(registry, rules).map_err(|error| error.to_string())?;
                matcher
                    .branches
                    .iter()
                    .for_each(|(_, below)| search::print(&mut functions, names, below, &[]));
            }
            functions.line("}");
        }
    }
    code.line("");
    code.line("fn search(pass: usize, graph: &Graph<'_>, node: Id, found: &mut Matches) {");
    code.line("match (pass, graph.op(node)) {");
    arms.into_iter().for_each(|arm| code.line(arm));
    ["_ => {}", "}", "}", "", "mod search {", "use super::*;"]
        .into_iter()
        .for_each(|it| code.line(it));
    code.append(functions);
    code.line("}");
    Ok(())
}
