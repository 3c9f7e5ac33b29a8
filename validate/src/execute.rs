//! Symbolic execution of known ops: values become lists of lanes, and lanes are terms.

mod executor;
mod lanewise;
mod layout;
mod moves;
mod ops;
mod parts;
mod run;
mod sizes;
mod stop;
mod undef;
mod value;
mod workspace;

pub(crate) use executor::Executor;
pub(crate) use layout::Layout;
pub(crate) use moves::indices;
pub(crate) use parts::Split;
pub(crate) use run::{Application, Chooser, Given, Observed, Run, Source, TraceLine};
pub(crate) use stop::{Side, Stop, StopKind};
pub(crate) use value::{Code, Symbolic};
pub(crate) use workspace::{Identity, Pinned, Workspace};
