//! What passes between the server and its threads.

use lsp_server::Message;
use plumb_dsl::Program;
use plumb_ir::Span;
use plumb_verify::Repair;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// What the server waits for.
pub enum Event {
    Client(Message),
    Disconnected,
    Failure(Failure),
    NoSolver(String),
}

/// One version of a project's text.
pub struct Job {
    pub root: PathBuf,
    pub program: Program,
    /// Set once the text has changed again.
    pub is_stale: AtomicBool,
}

/// A rule that is not proved.
pub struct Failure {
    pub job: Arc<Job>,
    pub span: Span,
    pub is_wrong: bool,
    pub message: String,
    pub repair: Option<Repair>,
}
