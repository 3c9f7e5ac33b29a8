//! The result of loading rule files.

use crate::{Diagnostic, Fingerprint, Lock, Proof, Sources, Uses};
use plumb_ir::{Library, OpDef, Registry, Rule, Span};
use plumb_semantics::Obligation;
use std::ops::Range;
use std::sync::Arc;

/// Loaded files with their names resolved. A definition with an error in it is left out.
/// Types are checked apart, by [`Program::check`].
#[derive(Debug)]
pub struct Program {
    pub sources: Sources,
    /// For each file, those that it imports.
    pub(crate) imports: Vec<Vec<u32>>,
    pub diagnostics: Vec<Diagnostic>,
    pub library: Arc<Library>,
    pub registry: Registry,
    /// One for each of the library's rules.
    pub fingerprints: Vec<Fingerprint>,
    pub assumptions: Vec<Assumption>,
    pub examples: Vec<Example>,
    /// The ops that a `structure` declares. The library has only their keys.
    pub structure_names: Vec<String>,
    pub definitions: Vec<Definition>,
    /// Each use of a name, and the [`Definition::span`] of what it names.
    pub references: Vec<(Span, Span)>,
}

/// An obligation of an op, which has a line of its own in the lock.
#[derive(Clone, Debug)]
pub struct OpObligation<'a> {
    /// As in `arith.addi:commutative`.
    pub name: String,
    pub def: &'a OpDef,
    pub obligation: Obligation,
    pub fingerprint: Fingerprint,
}

impl OpObligation<'_> {
    pub fn proof<'a>(&self, lock: &'a Lock) -> Option<&'a Proof> {
        lock.proof(&self.name, self.fingerprint)
    }
}

#[derive(Clone, Debug)]
pub struct Assumption {
    pub name: String,
    pub reason: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Example {
    /// `PASS/RULE`, with no row.
    pub rule: String,
    pub input: String,
    /// `None` if the rule must not fire.
    pub output: Option<String>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    pub kind: DefinitionKind,
    /// Its name.
    pub span: Span,
    pub whole: Span,
    /// The `///` lines above it.
    pub doc: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DefinitionKind {
    Op,
    Helper,
    Lemma,
    Type,
    TypeSet,
    Assumption,
    Mode,
    Target,
    Rule,
}

impl Program {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// The same files with these spans replaced, which must not overlap or touch an import.
    /// Texts for one place go in in order.
    pub fn with_edits(&self, edits: &[(Span, String)]) -> Program {
        let (mut sources, mut edits) = (self.sources.clone(), Vec::from_iter(edits));
        edits.sort_by_key(|(span, _)| *span);
        for (span, text) in edits.into_iter().rev() {
            let file = &mut sources.0[span.file as usize].text;
            file.replace_range(span.start as usize..span.end as usize, text);
        }
        crate::with_deep_stack(|| crate::lower::lower(sources, self.imports.clone(), Vec::new()))
    }

    /// The rules and transfer functions, in the order written.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.library.rules.iter().map(|entry| &*entry.def)
    }

    pub fn rule_indices(&self) -> Range<usize> {
        0..self.library.rules.len()
    }

    pub fn rule(&self, index: usize) -> &Rule {
        &self.library.rules[index].def
    }

    /// The text of a rule, as it is written, less the indentation of its first line.
    pub fn source_of(&self, rule: &Rule) -> String {
        let whole = self
            .definitions
            .iter()
            .find(|it| it.kind == DefinitionKind::Rule && it.span == rule.span);
        let (span, text) =
            (whole.map_or(rule.span, |it| it.whole), &self.sources.file(rule.span).text);
        let line = text[..span.start as usize].rsplit('\n').next().unwrap_or_default();
        let indent = &line[..line.len() - line.trim_start().len()];
        let lines = text[span.start as usize..span.end as usize].lines();
        Vec::from_iter(lines.map(|line| line.strip_prefix(indent).unwrap_or(line))).join("\n")
    }

    /// The current proof of the rule at `index`, if `lock` has one.
    pub fn proof<'a>(&self, index: usize, lock: &'a Lock) -> Option<&'a Proof> {
        lock.proof(&self.rule(index).name, self.fingerprints[index])
    }

    /// The ops of the files that are not embedded.
    pub fn own_ops(&self) -> impl Iterator<Item = &OpDef> {
        self.registry.ops().filter(|def| !self.sources.file(def.span).is_embedded)
    }

    /// The obligations of the ops that these files define. Those of the embedded dialects are in Plumb's own lock.
    pub fn obligations(&self) -> Vec<OpObligation<'_>> {
        let all = self.own_ops().flat_map(|def| {
            Obligation::of(def).into_iter().map(move |obligation| OpObligation {
                name: format!("{}:{}", def.name, obligation.name()),
                def,
                obligation,
                fingerprint: Fingerprint::of_obligations(def),
            })
        });
        all.collect()
    }

    pub fn uses(&self, rule: &Rule) -> Uses {
        Uses::of(&self.registry, rule)
    }

    /// `diagnostics` with their snippets, a blank line after each.
    pub fn render(&self, diagnostics: &[Diagnostic], colour: bool) -> String {
        diagnostics
            .iter()
            .map(|diagnostic| diagnostic.render(&self.sources, colour) + "\n\n")
            .collect()
    }
}
