//! The open documents, their projects, and the diagnostics that the client holds.

mod requests;

use crate::event::{Event, Failure, Job};
use crate::proofs::Worker;
use crate::{names, positions};
use lsp::notification::{self as told, Notification as _};
use lsp_server::{Message, Notification, Response};
use lsp_types as lsp;
use plumb_dsl::{Diagnostic, Loader, Lock, Program, Severity};
use plumb_ir::Span;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};

struct Document {
    uri: lsp::Uri,
    text: String,
}

/// The files that are loaded together: a `rules` folder, or one file outside any.
struct Project {
    current: Arc<Job>,
    /// The last version with no error in its names or syntax, for completion while the text is broken.
    last_sound: Arc<Job>,
    diagnostics: Vec<Diagnostic>,
    failures: Vec<Failure>,
    /// The files for which the client holds diagnostics.
    published: BTreeSet<PathBuf>,
}

pub struct Server {
    send: Box<dyn Fn(Message)>,
    worker: Worker,
    documents: BTreeMap<PathBuf, Document>,
    projects: BTreeMap<PathBuf, Project>,
    /// The projects to load again, and whether to prove each.
    changed: BTreeMap<PathBuf, bool>,
    is_shut_down: bool,
}

fn root_of(file: &Path) -> PathBuf {
    let rules = Lock::path_for(file).with_file_name("rules");
    if file.starts_with(&rules) && rules.is_dir() { rules } else { file.to_owned() }
}

fn range_of(program: &Program, span: Span) -> lsp::Range {
    positions::range(&program.sources.file(span).text, span)
}

impl Server {
    pub fn new(send: Box<dyn Fn(Message)>, worker: Worker) -> Server {
        Server {
            send,
            worker,
            documents: BTreeMap::new(),
            projects: BTreeMap::new(),
            changed: BTreeMap::new(),
            is_shut_down: false,
        }
    }

    /// Edits that arrive together are analysed once.
    pub fn run(mut self, inbox: &mpsc::Receiver<Event>) -> bool {
        loop {
            let event = inbox.try_recv().unwrap_or_else(|_| {
                self.analyse();
                inbox.recv().unwrap_or(Event::Disconnected)
            });
            match event {
                Event::Client(Message::Request(request)) => {
                    let id = request.id.clone();
                    let response = match self.answer(request) {
                        Ok(result) => Response::new_ok(id, result),
                        Err((code, message)) => Response::new_err(id, code as i32, message),
                    };
                    (self.send)(response.into());
                }
                Event::Client(Message::Notification(note)) if note.method != told::Exit::METHOD => {
                    self.take(note);
                }
                Event::Client(Message::Response(_)) => {}
                Event::Client(Message::Notification(_)) | Event::Disconnected => {
                    return self.is_shut_down;
                }
                Event::Failure(failure) => self.add_failure(failure),
                Event::NoSolver(message) => {
                    self.tell::<told::ShowMessage>(lsp::ShowMessageParams {
                        typ: lsp::MessageType::WARNING,
                        message: format!("Plumb cannot prove rules: {message}"),
                    })
                }
            }
        }
    }

    fn tell<N: told::Notification>(&self, params: N::Params) {
        (self.send)(Notification::new(N::METHOD.to_owned(), params).into());
    }

    /// A notification has no answer, so one that is malformed is dropped.
    fn take(&mut self, note: Notification) -> Option<()> {
        let uri: lsp::Uri = note.params["textDocument"]["uri"].as_str()?.parse().ok()?;
        let (path, params) = (positions::path_of(&uri), &note.params);
        let (root, method) = (root_of(&path), &note.method[..]);
        let mut hold = |text: &serde_json::Value| {
            let document = Document { uri: uri.clone(), text: text.as_str()?.to_owned() };
            self.documents.insert(path.clone(), document);
            Some(())
        };
        match method {
            told::DidOpenTextDocument::METHOD => hold(&params["textDocument"]["text"])?,
            told::DidChangeTextDocument::METHOD => {
                hold(&params["contentChanges"].as_array()?.last()?["text"])?
            }
            told::DidSaveTextDocument::METHOD => {}
            told::DidCloseTextDocument::METHOD => drop(self.documents.remove(&path)?),
            _ => return None,
        }
        // Loading again drops the counterexamples, so all but typing brings them back.
        *self.changed.entry(root).or_default() |= method != told::DidChangeTextDocument::METHOD;
        Some(())
    }

    fn analyse(&mut self) {
        for (root, proves) in std::mem::take(&mut self.changed) {
            let old = self.projects.remove(&root);
            old.iter().for_each(|old| old.current.is_stale.store(true, Ordering::Relaxed));
            let open: Vec<_> =
                self.documents.keys().filter(|path| root_of(path) == root).cloned().collect();
            if open.is_empty() {
                old.iter()
                    .flat_map(|old| &old.published)
                    .for_each(|path| self.publish_file(path, Vec::new()));
                continue;
            }
            let overlay = |loader: Loader, (path, document): (&PathBuf, &Document)| {
                loader.with_text(path, &document.text)
            };
            let loader = self.documents.iter().fold(Loader::default(), overlay);
            let program = loader.load(&[std::slice::from_ref(&root), &open].concat());
            // A proof implies that the rule was checked.
            let lock = Lock::read(&Lock::path_for(&root)).unwrap_or_default();
            let diagnostics = program.check_where(|index| program.proof(index, &lock).is_none());
            let current = Arc::new(Job { root: root.clone(), program, is_stale: false.into() });
            if proves && !current.program.has_errors() {
                self.worker.prove(current.clone());
            }
            let (last_sound, mut published) = match old {
                Some(old) if current.program.has_errors() => (old.last_sound, old.published),
                old => (current.clone(), old.map(|old| old.published).unwrap_or_default()),
            };
            published.extend(open);
            let project =
                Project { current, last_sound, diagnostics, failures: Vec::new(), published };
            self.projects.insert(root.clone(), project);
            self.publish(&root);
        }
    }

    fn add_failure(&mut self, failure: Failure) {
        let root = failure.job.root.clone();
        if let Some(project) = self.projects.get_mut(&root)
            && Arc::ptr_eq(&project.current, &failure.job)
        {
            project.failures.push(failure);
            self.publish(&root);
        }
    }

    fn uri_of(&self, path: &Path) -> Option<lsp::Uri> {
        self.documents.get(path).map(|open| open.uri.clone()).or_else(|| positions::uri_of(path))
    }

    fn location(&self, program: &Program, span: Span) -> Option<lsp::Location> {
        let uri = self.uri_of(&names::file_of(program, span)?)?;
        Some(lsp::Location::new(uri, range_of(program, span)))
    }

    fn publish_file(&self, path: &Path, diagnostics: Vec<lsp::Diagnostic>) {
        if let Some(uri) = self.uri_of(path) {
            self.tell::<told::PublishDiagnostics>(lsp::PublishDiagnosticsParams::new(
                uri,
                diagnostics,
                None,
            ));
        }
    }

    fn publish(&mut self, root: &Path) {
        let project = &self.projects[root];
        let program = &project.current.program;
        let failures = project.failures.iter().map(|failure| {
            let severity = if failure.is_wrong { Severity::Error } else { Severity::Warning };
            Diagnostic { severity, ..Diagnostic::error(failure.span, &failure.message) }
        });
        let mut files: BTreeMap<_, Vec<_>> =
            project.published.iter().map(|path| (path.clone(), Vec::new())).collect();
        for diagnostic in project.diagnostics.iter().cloned().chain(failures) {
            // A fault with no place in the user's files is shown at the top of one of them.
            let mut places =
                diagnostic.span.into_iter().chain(diagnostic.notes.iter().map(|(span, _)| *span));
            let span = places.find(|span| !program.sources.file(*span).is_embedded);
            let path =
                span.map(|span| &program.sources.file(span).path).or(project.published.first());
            let range = span.map(|span| range_of(program, span)).unwrap_or_default();
            let converted = self.convert(program, &diagnostic, range);
            files.entry(path.cloned().unwrap_or_default()).or_default().push(converted);
        }
        let published = files.keys().cloned().collect();
        files.into_iter().for_each(|(path, diagnostics)| self.publish_file(&path, diagnostics));
        self.projects.entry(root.to_owned()).and_modify(|project| project.published = published);
    }

    fn convert(
        &self,
        program: &Program,
        diagnostic: &Diagnostic,
        range: lsp::Range,
    ) -> lsp::Diagnostic {
        let related = diagnostic.notes.iter().filter_map(|(span, message)| {
            let location = self.location(program, *span)?;
            Some(lsp::DiagnosticRelatedInformation { location, message: message.clone() })
        });
        let help = diagnostic.help.as_ref().map_or(String::new(), |help| format!("\nhelp: {help}"));
        lsp::Diagnostic {
            range,
            severity: Some(match diagnostic.severity {
                Severity::Error => lsp::DiagnosticSeverity::ERROR,
                Severity::Warning => lsp::DiagnosticSeverity::WARNING,
            }),
            source: Some("plumb".into()),
            message: format!("{}{help}", diagnostic.message),
            related_information: Some(related.collect()),
            ..Default::default()
        }
    }
}
