//! The rules of each pass, compiled, and the files that hold them.

use crate::Project;
use crate::names::{Names, camel};
use crate::pattern::{Pattern, Stage, built_op};
use crate::symbols::Symbols;
use crate::text::Code;
use itertools::Itertools;
use plumb_codegen::{Input, StepKind, Value};
use plumb_ir::{
    DEFAULT_TARGET, Meaning, OpDef, OpKey, PassDef, PatternKind, Reach, Registry, Rule, TargetDef,
};
use rayon::prelude::*;
use std::collections::BTreeSet;

/// The rules of one `.rules` file get a file of their own from this many lines on. MLIR's headers take a compiler as
/// long as some thousands of lines do.
const LINES_FOR_OWN_FILE: usize = 2500;

const COMMON_OPTIONS: [&str; 4] =
    ["allow-approximate", "disable-patterns", "enable-patterns", "force-optional"];

/// A pass, or the transfer functions.
pub struct Unit<'a> {
    pub pass: Option<&'a PassDef>,
    /// What the names of its functions and files are made from.
    pub stem: String,
    patterns: Vec<Pattern>,
    /// The ops that it folds, and whose definitions give no fold on constants.
    plain_folds: Vec<&'a OpDef>,
    /// Its illegal chains.
    splits: Vec<OpKey>,
}

fn compile(project: Project<'_>, index: usize, pass: Option<&PassDef>) -> Result<Pattern, String> {
    let (program, reach) = (project.program, project.claims[index].reach);
    let (rule, registry) = (program.rule(index), &program.registry);
    let compiled = plumb_dsl::with_deep_stack(|| plumb_codegen::compile(registry, rule, reach))
        .map_err(|why| {
            format!("{}: cannot compile `{}`: {why}", program.sources.place(rule.span), rule.name)
        })?;
    let is_fold = pass.is_some_and(|pass| pass.folds(&registry.op(rule.root().op).name))
        && rule.pattern[1..].iter().all(|node| matches!(node.kind, PatternKind::Constant(_)));
    let file = program.sources.file(rule.span).path.file_stem().unwrap_or_default();
    let row = rule.name.find('[').map(|at| format!("\nThis is its row {}.", &rule.name[at..]));
    Ok(Pattern {
        rule: rule.clone(),
        compiled,
        source: program.source_of(rule).trim_end().to_owned() + &row.unwrap_or_default(),
        file: file.to_string_lossy().into_owned(),
        stage: if is_fold { Stage::WrittenFold } else { Stage::Rewrite },
        is_for_any_value: reach == Reach::AllTypes,
        runs_after_conversion: false,
    })
}

fn compile_fold(registry: &Registry, def: &OpDef, pass: &PassDef) -> Option<Pattern> {
    let (rule, compiled) = plumb_dsl::with_deep_stack(|| plumb_codegen::fold(registry, def))?;
    Some(Pattern {
        rule,
        compiled,
        source: format!("Folds {} on constants, by its definition.", def.name),
        file: "folds".into(),
        stage: Stage::DefinitionFold,
        is_for_any_value: false,
        runs_after_conversion: pass.target != DEFAULT_TARGET,
    })
}

fn dialect(def: &OpDef) -> &str {
    if def.callee().is_some() { "llvm" } else { def.dialect() }
}

/// The ops of its target that a pattern may build besides its own.
fn moves(target: &TargetDef, pattern: &Pattern) -> Vec<OpKey> {
    let lanes = target.lanes.filter(|_| pattern.rule.lanewise);
    let splits =
        [lanes, target.rows].into_iter().flatten().flat_map(|it| [it.extract, it.insert, it.start]);
    let parts =
        target.parts.iter().flat_map(|it| [it.extract, it.construct, it.shuffle, it.reshape]);
    let splat = target.splat.filter(|_| pattern.steps().any(|step| step.kind == StepKind::Splat));
    splits.chain(parts).chain(splat).collect()
}

impl<'a> Unit<'a> {
    pub fn of_passes(project: Project<'a>, names: &mut Names) -> Result<Vec<Unit<'a>>, String> {
        let passes = project.program.library.passes.iter().sorted_by_key(|pass| &pass.name);
        passes
            .map(|pass| Unit::of_pass(project, pass, names.fresh(&camel(&pass.name), 32, "")))
            .collect()
    }

    fn of_pass(project: Project<'a>, pass: &'a PassDef, stem: String) -> Result<Unit<'a>, String> {
        let registry = &project.program.registry;
        if pass.name == "expect" {
            return Err(
                "the pass `expect` would be `plumb-expect`, which runs the tests: rename it".into(),
            );
        }
        let mut options = pass.options.iter().chain(&registry.target(&pass.target).options);
        if let Some(option) = options.find(|it| COMMON_OPTIONS.contains(&&it.name[..])) {
            return Err(format!(
                "the pass `{}` has an option `{}`, and so has every exported pass: rename it",
                pass.name, option.name
            ));
        }
        let patterns: Vec<_> =
            pass.rules.par_iter().map(|it| compile(project, *it, Some(pass))).collect();
        let mut patterns: Vec<_> = patterns.into_iter().try_collect()?;

        let root = |rule: &Rule| registry.op(rule.root().op);
        let lowered = BTreeSet::from_iter(patterns.iter().flat_map(|pattern| {
            let built = pattern.steps().filter_map(built_op);
            built.filter(|op| dialect(registry.op(*op)) != dialect(root(&pattern.rule)))
        }));
        for pattern in patterns.iter_mut().filter(|_| pass.target != DEFAULT_TARGET) {
            let (rule, root) = (&pattern.rule, root(&pattern.rule));
            let narrows = rule.pattern.iter().any(|it| matches!(it.kind, PatternKind::Narrow(_)))
                || pattern.steps().any(|step| step.kind == StepKind::Narrow);
            pattern.runs_after_conversion = rule.target != DEFAULT_TARGET
                && lowered.contains(&root.key())
                && !narrows
                && !pass.is_illegal(&root.name);
        }

        let has_fold =
            |def: &&OpDef| def.moves_lanes() || matches!(def.meaning, Meaning::Lanewise(_));
        let folded =
            Vec::from_iter(registry.ops().filter(|def| pass.folds(&def.name)).filter(has_fold));
        let folds: Vec<_> =
            folded.par_iter().map(|def| compile_fold(registry, def, pass)).collect();
        let plain_folds = folded.iter().zip(&folds).filter(|(_, fold)| fold.is_none());
        let plain_folds = plain_folds.map(|(def, _)| *def).collect();
        patterns.extend(folds.into_iter().flatten());
        let splits = registry.ops().filter(|def| def.is_chain() && pass.is_illegal(&def.name));
        Ok(Unit {
            pass: Some(pass),
            stem,
            patterns,
            plain_folds,
            splits: splits.map(OpDef::key).collect(),
        })
    }

    /// The project's transfer functions. If one of `passes` reads known bits, those of the library's that are on
    /// the project's ops follow.
    pub fn of_transfer_functions(
        project: Project<'a>,
        library: Option<Project<'a>>,
        passes: &[Unit<'_>],
        borrowed: &mut Vec<usize>,
    ) -> Result<Unit<'a>, String> {
        let bodies =
            passes.iter().flat_map(|unit| &unit.patterns).flat_map(|it| &it.compiled.bodies);
        let is_read =
            bodies.flat_map(|it| &it.values).any(|it| matches!(it, Value::Input(Input::Fact(..))));
        let own = &project.program.library;
        let mut chosen = Vec::from_iter(own.transfers.iter().map(|index| (project, *index)));
        if let Some(library) = library.filter(|_| is_read) {
            let digest = |of: &plumb_ir::Library, op| {
                of.ops.iter().find(|it| it.key == op).map(|it| it.digest)
            };
            let other = &library.program.library;
            let is_shared = |node: &plumb_ir::PatternNode| match &node.kind {
                PatternKind::Op(op) => digest(own, op.op) == digest(other, op.op),
                _ => true,
            };
            let is_usable = |index: &&usize| {
                library.program.rule(**index).pattern.iter().all(is_shared)
                    && !project
                        .program
                        .fingerprints
                        .contains(&library.program.fingerprints[**index])
            };
            *borrowed = other.transfers.iter().filter(is_usable).copied().collect();
            chosen.extend(borrowed.iter().map(|index| (library, *index)));
        }
        let patterns: Vec<_> =
            chosen.par_iter().map(|(from, index)| compile(*from, *index, None)).collect();
        let (patterns, (plain_folds, splits)) =
            (patterns.into_iter().try_collect()?, Default::default());
        Ok(Unit { pass: None, stem: "KnownBits".into(), patterns, plain_folds, splits })
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let partial = self.patterns.iter().filter(|pattern| pattern.compiled.is_partial);
        partial.map(|it| {
            format!("`{}` fires on fewer types or shapes in C++ than in `plumb opt`", it.rule.name)
        })
    }

    /// Whether one of its written rules matches or builds `op`.
    pub fn has_rule_with(&self, op: OpKey) -> bool {
        self.patterns.iter().filter(|it| it.stage != Stage::DefinitionFold).any(|pattern| {
            let mut nodes = pattern.rule.pattern.iter();
            nodes.any(|node| matches!(&node.kind, PatternKind::Op(it) if it.op == op))
                || pattern.steps().filter_map(built_op).contains(&op)
        })
    }

    pub fn has_later_patterns(&self) -> bool {
        self.patterns.iter().any(|it| it.runs_after_conversion) || !self.plain_folds.is_empty()
    }

    /// The dialects that it builds from ops of others, and so may have to load.
    pub fn built_dialects<'r>(&self, registry: &'r Registry) -> BTreeSet<&'r str> {
        let poison = registry.target(DEFAULT_TARGET).lanes.map(|ops| ops.start);
        let of_patterns = self.patterns.iter().flat_map(|pattern| {
            let own = pattern.steps().filter_map(built_op);
            let all = own.chain(moves(registry.target(&pattern.rule.target), pattern));
            let poison = poison.filter(|_| pattern.stage == Stage::DefinitionFold);
            all.chain(poison).map(|op| (pattern.rule.root().op, op))
        });
        let of_folds = self
            .plain_folds
            .iter()
            .flat_map(|def| def.constants.iter().copied().chain(poison).map(|op| (def.key(), op)));
        let pairs = of_patterns
            .chain(of_folds)
            .map(|(root, op)| [root, op].map(|it| dialect(registry.op(it))));
        pairs.filter(|[root, built]| root != built).map(|[_, built]| built).collect()
    }

    /// The function that lists its rules.
    pub fn function(&self) -> String {
        self.pass.map_or("addTransferFunctions".into(), |_| format!("add{}Rules", self.stem))
    }

    pub fn print(
        &self,
        symbols: &mut Symbols<'_>,
        files: &mut Names,
        namespace: &str,
    ) -> Result<Vec<(String, String)>, String> {
        let (mut sources, mut classes) = (Vec::new(), Names::default());
        let mut main = File::default();
        for (source, patterns) in &self.patterns.iter().chunk_by(|pattern| &pattern.file) {
            let mut file = File::default();
            for pattern in patterns {
                let (suffix, method) = match pattern.is_transfer_function() {
                    true => ("Transfer", "addTransferFunction"),
                    false => ("Pattern", "add"),
                };
                let name = classes.fresh(&camel(pattern.label()), 36, suffix);
                file.classes.push(pattern.print(symbols, &name)?);
                file.calls.push(format!("rules.{method}<{name}>();"));
            }
            let lines: usize = file.classes.iter().map(Code::len).sum();
            if lines < LINES_FOR_OWN_FILE || camel(source) == self.stem {
                main.classes.extend(file.classes);
                main.calls.extend(file.calls);
                continue;
            }
            let stem = files.fresh(&format!("{}{}", self.stem, camel(source)), 44, "");
            let function = format!("add{stem}Rules");
            sources.push((format!("{stem}.cpp"), file.print(self, &function, namespace)));
            main.calls.push(format!("{function}(rules);"));
            main.declared.push(function);
        }
        let is_later = self.pass.is_some_and(|pass| pass.target != DEFAULT_TARGET);
        let folds = self.plain_folds.iter().map(|def| symbols.op(def.key()));
        main.calls.extend(
            folds.map(|op| format!("rules.addFold({op}, /*runsAfterConversion=*/{is_later});")),
        );
        main.calls
            .extend(self.splits.iter().map(|op| format!("rules.addSplit({});", symbols.op(*op))));
        sources.push((format!("{}.cpp", self.stem), main.print(self, &self.function(), namespace)));
        Ok(sources)
    }
}

#[derive(Default)]
struct File {
    classes: Vec<Code>,
    /// The functions of other files that `calls` has.
    declared: Vec<String>,
    calls: Vec<String>,
}

impl File {
    fn print(self, unit: &Unit<'_>, function: &str, namespace: &str) -> String {
        let mut code = Code::default();
        let (about, header) = match unit.pass {
            Some(pass) => (format!("Rules of the pass {}.", pass.name), "Patterns.h"),
            None => ("The transfer functions, which give known bits.".into(), "Draft.h"),
        };
        code.comment("//", &about);
        code.blank();
        code.line(format!("#include \"{header}\""));
        code.line("#include \"Tables.h\"");
        code.blank();
        code.line(format!("namespace {namespace}::support {{"));
        if !self.classes.is_empty() {
            code.line("namespace {");
            for class in self.classes {
                code.blank();
                code.append_guarded(class);
            }
            code.blank();
            code.line("} // namespace");
        }
        code.blank();
        let mut tail = Code::default();
        self.declared.iter().for_each(|it| tail.line(format!("void {it}(RuleList &rules);")));
        if !self.declared.is_empty() {
            tail.blank();
        }
        let mut calls = tail.inner();
        self.calls.iter().for_each(|call| calls.line(call));
        let parameter = if self.calls.is_empty() { "" } else { "rules" };
        tail.function(&format!("void {function}(RuleList &{parameter})"), calls);
        code.append_guarded(tail);
        code.blank();
        code.line(format!("}} // namespace {namespace}::support"));
        code.text()
    }
}
