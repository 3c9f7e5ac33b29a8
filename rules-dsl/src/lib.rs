//! The `.rules` language: text becomes a syntax tree, and that becomes the rule IR.
//!
//! This crate is internal to Plumb; its API may change in any release.

mod check;
mod diagnostic;
mod fingerprint;
mod format;
mod load;
mod lock;
mod lower;
mod program;
mod project;
mod role_syntax;
mod roles;
mod source;
mod stack;
pub mod syntax;
mod unproved;
mod uses;

pub use diagnostic::{Diagnostic, Severity, did_you_mean};
pub use fingerprint::Fingerprint;
pub use format::format;
pub use load::{BUILTIN_DIALECTS, Loader, load, load_text, read_files};
pub use lock::{Lock, LockError, Proof};
pub use program::{Assumption, Definition, DefinitionKind, Example, OpObligation, Program};
pub use project::{group_by_lock, nearest_rules};
pub use role_syntax::{Directive, RolePattern, RolePiece};
pub use roles::{ROLES, RoleRow};
pub use source::{SourceFile, Sources, read_text};
pub use stack::{STACK_BYTES, with_deep_stack};
pub use unproved::Unproved;
pub use uses::Uses;
