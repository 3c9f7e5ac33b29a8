//! What each name stands for, and where it is visible.

use crate::syntax::{Kind, Node};
use crate::{Definition, DefinitionKind, Diagnostic, Sources, did_you_mean};
use plumb_ir::Span;
use rustc_hash::FxHashMap;

pub(super) struct Names<'t, 's> {
    pub sources: &'t Sources,
    /// For each file: itself, then what it imports, nearest first.
    visible: Vec<Vec<u32>>,
    known: FxHashMap<(DefinitionKind, String), Vec<&'t Node<'s>>>,
    pub definitions: Vec<Definition>,
    pub references: Vec<(Span, Span)>,
}

/// Helpers, lemmas and type sets belong to their file, and may hide those of another. Other names are unique.
fn may_hide(kind: DefinitionKind) -> bool {
    matches!(kind, DefinitionKind::Helper | DefinitionKind::Lemma | DefinitionKind::TypeSet)
}

impl<'t, 's> Names<'t, 's> {
    pub fn new(sources: &'t Sources, imports: &[Vec<u32>]) -> Self {
        let reachable = |file: usize| {
            let (mut found, mut next) = (vec![file as u32], 0);
            while let Some(&importer) = found.get(next) {
                for import in &imports[importer as usize] {
                    if !found.contains(import) {
                        found.push(*import);
                    }
                }
                next += 1;
            }
            found
        };
        let visible = (0..imports.len()).map(reachable).collect();
        Names {
            sources,
            visible,
            known: FxHashMap::default(),
            definitions: Vec::new(),
            references: Vec::new(),
        }
    }

    pub fn define(
        &mut self,
        kind: DefinitionKind,
        name: String,
        node: &'t Node<'s>,
    ) -> Result<(), Diagnostic> {
        let span = node.get(Kind::name).span;
        let others = self.known.entry((kind, name.clone())).or_default();
        if let Some(other) =
            others.iter().find(|other| !may_hide(kind) || other.span.file == span.file)
        {
            let twice = Diagnostic::error(
                span,
                format!("`{}` is defined twice", name.trim_start_matches('@')),
            );
            return Err(twice.with_note(other.get(Kind::name).span, "the other is here"));
        }
        others.push(node);
        self.definitions.push(Definition {
            name,
            kind,
            span,
            whole: node.span,
            doc: self.doc(node.span),
        });
        Ok(())
    }

    /// The `///` lines just above `span`.
    pub fn doc(&self, span: Span) -> String {
        let above = self.sources.file(span).text[..span.start as usize]
            .trim_end_matches([' ', '\t'])
            .lines()
            .rev();
        let mut lines: Vec<_> = above
            .map_while(|line| line.trim_start_matches('\u{FEFF}').trim().strip_prefix("///"))
            .map(str::trim)
            .collect();
        lines.reverse();
        lines.join("\n")
    }

    /// The definition that `name` stands for at `place`.
    pub fn find(&mut self, kind: DefinitionKind, name: &str, place: Span) -> Option<&'t Node<'s>> {
        let candidates = self.known.get(&(kind, name.to_owned()))?;
        let in_file = |file: &u32| candidates.iter().find(|node| node.span.file == *file);
        let node = *self.visible[place.file as usize]
            .iter()
            .find_map(in_file)
            .or(candidates.first().filter(|_| !may_hide(kind)))?;
        self.references.push((place, node.get(Kind::name).span));
        Some(node)
    }

    /// Advice on a name that was not found: the file to import, or a name like it.
    pub fn advice<'a>(
        &'a self,
        kind: DefinitionKind,
        name: &str,
        others: impl IntoIterator<Item = &'a str>,
    ) -> Option<String> {
        if let Some([node, ..]) = self.known.get(&(kind, name.to_owned())).map(Vec::as_slice) {
            return Some(format!(
                "it is defined in {}; import that file",
                self.sources.file(node.span).path.display()
            ));
        }
        let known = self
            .known
            .keys()
            .filter(|(other, _)| *other == kind)
            .map(|(_, name)| name.trim_start_matches('@'));
        did_you_mean(name.trim_start_matches('@'), known.chain(others))
    }
}
