//! Errors and warnings about `.rules` files.

use crate::Sources;
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use plumb_ir::Span;
use plumb_semantics::Refusal;
use std::collections::BTreeSet;

const MAX_SUGGESTIONS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagnostic {
    /// `None` where a whole file is at fault.
    pub span: Option<Span>,
    pub severity: Severity,
    pub message: String,
    /// Other places that explain it.
    pub notes: Vec<(Span, String)>,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn error(span: impl Into<Option<Span>>, message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            span: span.into(),
            severity: Severity::Error,
            message: message.into(),
            notes: Vec::new(),
            help: None,
        }
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(span, message) }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn with_note(mut self, span: Span, note: impl Into<String>) -> Diagnostic {
        self.notes.push((span, note.into()));
        self
    }

    pub fn with_help(self, help: impl Into<Option<String>>) -> Diagnostic {
        Diagnostic { help: help.into(), ..self }
    }

    /// The message with its snippets.
    pub fn render(&self, sources: &Sources, colour: bool) -> String {
        let level = if self.is_error() { Level::ERROR } else { Level::WARNING };
        let snippet = |span: Span, kind: AnnotationKind, label: Option<&str>| {
            let file = sources.file(span);
            let annotation =
                kind.span(span.start as usize..span.end as usize).label(label.map(str::to_owned));
            Snippet::source(&file.text).path(file.path.display().to_string()).annotation(annotation)
        };
        let group = Group::with_title(level.primary_title(&self.message))
            .elements(self.span.map(|span| snippet(span, AnnotationKind::Primary, None)))
            .elements(
                self.notes
                    .iter()
                    .map(|(span, note)| snippet(*span, AnnotationKind::Context, Some(note))),
            )
            .elements(self.help.as_ref().map(|help| Level::HELP.message(help)));
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

impl From<Refusal> for Diagnostic {
    /// Points at the outermost call, which is in the definition being checked, and then at the fault itself.
    fn from(refusal: Refusal) -> Diagnostic {
        match refusal.callers.last() {
            Some(call) => {
                Diagnostic::error(*call, refusal.message).with_note(refusal.span, "it fails here")
            }
            None => Diagnostic::error(refusal.span, refusal.message),
        }
    }
}

/// Suggests the candidates nearest to `name`, if they are near.
pub fn did_you_mean<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    let measured = |candidate: &'a str| {
        (strsim::damerau_levenshtein(&name.to_lowercase(), &candidate.to_lowercase()), candidate)
    };
    let by_distance: BTreeSet<_> = candidates.into_iter().map(measured).collect();
    let (least, _) = *by_distance.first()?;
    let nearest = by_distance.iter().filter(|(distance, _)| *distance == least);
    let nearest: Vec<_> = nearest.take(MAX_SUGGESTIONS).map(|(_, it)| format!("`{it}`")).collect();
    let stem = name.rsplit('.').next().unwrap_or(name);
    (least <= stem.len().div_ceil(3) && least < name.len())
        .then(|| format!("did you mean {}?", listed(&nearest)))
}

/// As in "a, b or c".
pub(crate) fn listed(options: &[String]) -> String {
    match options {
        [] => "something else".to_owned(),
        [only] => only.clone(),
        [most @ .., last] => format!("{} or {last}", most.join(", ")),
    }
}
