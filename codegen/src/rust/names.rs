//! The names of ops, rules and nodes in Rust.

use plumb_dsl::Program;
use plumb_ir::{OpKey, Rule};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) struct Names<'a> {
    pub program: &'a Program,
    pub ops: FxHashMap<OpKey, String>,
    pub rules: Vec<RuleName>,
}

pub(super) struct RuleName {
    pub module: String,
    pub function: String,
}

/// The ASCII words of `text` in lower case, with `_` between them, as the start of a name.
pub(super) fn snake(text: &str) -> String {
    let words = text.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name = Vec::from_iter(words).join("_").to_lowercase();
    if name.starts_with(|it: char| it.is_ascii_alphabetic()) { name } else { format!("x{name}") }
}

/// Hands out names, each once.
#[derive(Default)]
pub(super) struct Scope(FxHashSet<String>);

impl Scope {
    /// No name from [`snake`] has two `_` in a row.
    pub fn claim(&mut self, name: String) -> String {
        let numbered = (2..).map(|number| format!("{name}__{number}"));
        [name.clone()]
            .into_iter()
            .chain(numbered)
            .find(|it| self.0.insert(it.clone()))
            .unwrap_or(name)
    }
}

impl<'a> Names<'a> {
    pub fn of(program: &'a Program) -> Names<'a> {
        let (mut constants, mut scopes) = (Scope::default(), FxHashMap::<_, Scope>::default());
        let op_name = |name: &str| match name.strip_prefix('@') {
            Some(callee) => format!("call_{}", snake(callee)),
            None => format!("op_{}", snake(name)),
        };
        let ops = program
            .registry
            .ops()
            .map(|def| (def.key(), constants.claim(op_name(&def.name)).to_uppercase()));
        let rules = program.rules().map(|rule| {
            let (pass, own) = rule.name.split_once('/').unwrap_or(("", &rule.name));
            let file = program.sources.file(rule.span).path.file_stem().unwrap_or_default();
            let module = format!("{}__{}", snake(pass), snake(&file.to_string_lossy()));
            let function =
                scopes.entry(module.clone()).or_default().claim(format!("rule_{}", snake(own)));
            RuleName { module, function }
        });
        Names { program, ops: ops.collect(), rules: rules.collect() }
    }
}

/// A name for each node, from the pattern's. Each ends in its number, which no keyword or other variable does after a `_`.
pub(super) fn node_names(rule: &Rule) -> Vec<String> {
    let name = |(node, pattern): (usize, &plumb_ir::PatternNode)| {
        format!("{}_{node}", pattern.name.as_deref().map_or("node".into(), snake))
    };
    rule.pattern.iter().enumerate().map(name).collect()
}
