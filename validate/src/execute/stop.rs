//! Why a side cannot be executed.

use plumb_ir::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
}

impl Stop {
    pub fn new(kind: StopKind, message: impl Into<String>) -> Stop {
        Stop { kind, message: message.into(), place: None }
    }

    pub fn unsupported(message: impl Into<String>) -> Stop {
        Stop::new(StopKind::Unsupported, message)
    }

    pub fn invalid(message: impl Into<String>) -> Stop {
        Stop::new(StopKind::Invalid, message)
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
