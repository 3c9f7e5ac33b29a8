//! Why a side cannot be executed.

use plumb_ir::{Scalar, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Side {
    Before,
    After,
}

/// Why execution cannot go on.
#[derive(Clone, Debug)]
pub(crate) struct Stop {
    pub kind: StopKind,
    pub message: String,
    /// The op at fault.
    pub place: Option<(Side, Text)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StopKind {
    Unsupported,
    Invalid,
    /// Unsupported in this layout, but perhaps not in one that tells more lanes apart.
    NeedsLanes,
    /// It stores elements of a type that the plan does not list yet.
    Stores(Scalar),
    Undecided,
    /// Undecided, but the sides agree as far as a loop was unrolled.
    Bounded,
}

impl Stop {
    pub fn new(kind: StopKind, message: impl Into<String>) -> Stop {
        Stop { kind, message: message.into(), place: None }
    }

    pub fn unsupported(message: impl Into<String>) -> Stop {
        Stop::new(StopKind::Unsupported, message)
    }

    pub fn undecided(message: impl Into<String>) -> Stop {
        Stop::new(StopKind::Undecided, message)
    }

    pub fn invalid(message: impl Into<String>) -> Stop {
        Stop::new(StopKind::Invalid, message)
    }

    /// Why a difference is no refutation, where an op that was refused so is taken as unknown.
    pub fn in_doubt(self) -> Stop {
        let message =
            format!("{}; the sides may differ only because that is not modelled", self.message);
        Stop { kind: StopKind::Unsupported, message, ..self }
    }

    /// Blames an op, unless one inside it has been blamed.
    pub fn at(self, side: Side, name: &str, origin: Text) -> Stop {
        match self.place {
            Some(_) => self,
            None => Stop {
                kind: self.kind,
                message: format!("`{name}`: {}", self.message),
                place: Some((side, origin)),
            },
        }
    }
}
