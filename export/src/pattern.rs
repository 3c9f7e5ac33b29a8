//! One rule as a class of C++.

use crate::names::{Names, camel};
use crate::symbols::Symbols;
use crate::text::{Code, quoted};
use crate::{body, clauses, matcher};
use itertools::Itertools;
use plumb_codegen::{Clause, Compiled, Step, StepKind};
use plumb_ir::{DEFAULT_TARGET, OpKey, Outcome, PatternKind, Registry, Rule};

/// When a rule is tried on its op. These are the cases of `RuleInfo::Stage`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    WrittenFold,
    DefinitionFold,
    Rewrite,
}

pub struct Pattern {
    pub rule: Rule,
    pub compiled: Compiled,
    /// The text that stands above the class.
    pub source: String,
    /// The name of the file that it is written in, without its folder and extension.
    pub file: String,
    pub stage: Stage,
    pub is_for_any_value: bool,
    pub runs_after_conversion: bool,
}

pub fn built_op(step: &Step) -> Option<OpKey> {
    if let StepKind::Op { op, .. } | StepKind::Move { op, .. } = step.kind {
        Some(op)
    } else {
        None
    }
}

impl Pattern {
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.compiled.bodies.iter().flat_map(|body| &body.steps)
    }

    /// Its name without that of its pass.
    pub fn label(&self) -> &str {
        let name = &self.rule.name;
        name.split_once('/').filter(|_| self.stage != Stage::DefinitionFold).map_or(name, |it| it.1)
    }

    pub fn is_transfer_function(&self) -> bool {
        matches!(self.rule.outcome, Outcome::Facts(_))
    }

    fn node_names(&self) -> Vec<String> {
        let (mut names, pattern) = (Names::default(), &self.rule.pattern);
        let name = |(at, node): (usize, &plumb_ir::PatternNode)| {
            let stem =
                match (node.name.as_deref().map(camel).filter(|it| !it.is_empty()), &node.kind) {
                    (Some(name), _) => name,
                    _ if at == 0 => "Root".to_owned(),
                    (_, PatternKind::Op(_)) => format!("Op{at}"),
                    (_, PatternKind::Narrow(_)) => format!("Narrow{at}"),
                    (_, PatternKind::Constant(_)) => format!("Const{at}"),
                    _ => format!("Node{at}"),
                };
            names.fresh(&format!("k{stem}"), 10, "")
        };
        pattern.iter().enumerate().map(name).collect()
    }

    fn least_cost(&self, registry: &Registry) -> u64 {
        let cost = |step| built_op(step).map_or(0, |op| u64::from(registry.op(op).cost));
        let costs = self.compiled.bodies.iter().map(|body| body.steps.iter().map(cost).sum());
        costs.min().unwrap_or(0).min(u32::MAX.into())
    }

    fn describe(&self, symbols: &Symbols<'_>, mut code: Code) -> Code {
        let (rule, root) = (&self.rule, self.rule.root());
        let mut set = |field: &str, value: String| code.line(format!("info.{field} = {value};"));
        set("name", quoted(self.label()));
        set("root", symbols.op(root.op));
        if rule.target != DEFAULT_TARGET {
            set("target", symbols.target(&rule.target));
        }
        if self.stage != Stage::Rewrite {
            set("stage", format!("RuleInfo::{:?}", self.stage));
        }
        if let cost @ 1.. = self.least_cost(symbols.registry) {
            set("cost", cost.to_string());
        }
        if let Some(result) = root.result.filter(|_| root.result_elems.len() > 1) {
            set("result", result.to_string());
        }
        let flags = [
            ("isOptional", rule.optional),
            ("isApproximate", rule.approximate.is_some()),
            ("isLanewise", rule.lanewise),
            ("movesLanes", rule.moves_lanes),
            ("isForAnyValue", self.is_for_any_value),
            ("runsAfterConversion", self.runs_after_conversion),
        ];
        flags
            .into_iter()
            .filter(|(_, is_set)| *is_set)
            .for_each(|(flag, _)| set(flag, "true".into()));
        code
    }

    /// The class `name`, with the rule's text above it.
    pub fn print(&self, symbols: &mut Symbols<'_>, name: &str) -> Result<Code, String> {
        let (mut code, nodes) = (Code::default(), self.node_names());
        code.comment("///", &self.source);
        if self.is_transfer_function() {
            code.open(format!("struct {name}"));
        } else {
            let converts = self.rule.target != DEFAULT_TARGET && !self.runs_after_conversion;
            let base = if converts { "ConversionRule" } else { "RewriteRule" };
            code.open(format!("struct {name} : {base}"));
            code.line(format!("using {base}::{base};"));
        }
        let line = format!("enum Node {{ {} }};", nodes.iter().join(", "));
        if code.fits(&line) {
            code.line(line);
        } else {
            code.open("enum Node");
            nodes.iter().for_each(|node| code.line(format!("{node},")));
            code.close(";");
        }

        code.blank();
        code.function("static void describe(RuleInfo &info)", self.describe(symbols, code.inner()));
        code.blank();
        let tests = matcher::print(symbols, &self.rule, &nodes, code.inner());
        code.function(
            "static void match(Match &m)",
            tests.map_err(|it| format!("`{}`: {it}", self.rule.name))?,
        );

        let bodies = self.compiled.bodies.iter();
        let bodies = Vec::from_iter(
            bodies.map(|it| body::print(symbols, &self.rule, &nodes, it, code.inner())),
        );
        let function =
            |at: usize| if bodies.len() == 1 { "build".to_owned() } else { format!("build{at}") };
        let call = |clause: &Clause| match bodies[clause.body].1 {
            true => format!("{}(d, {})", function(clause.body), clause.variant),
            false => format!("{}(d)", function(clause.body)),
        };
        let draft = |code: &Code| {
            if code.mentions("d.") || code.mentions("(d") { "Draft &d" } else { "Draft &" }
        };
        let choice = clauses::print(symbols, &self.compiled, &nodes, &call, code.inner());
        code.blank();
        code.function(&format!("static bool choose({})", draft(&choice)), choice);
        for (at, (body, varies)) in bodies.iter().enumerate() {
            let variant = if *varies { ", unsigned variant" } else { "" };
            code.blank();
            code.function(
                &format!("static bool {}({}{variant})", function(at), draft(body)),
                body.clone(),
            );
        }
        code.close(";");
        Ok(code)
    }
}
