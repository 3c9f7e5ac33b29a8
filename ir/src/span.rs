//! Places in `.rules` files.

use serde::{Deserialize, Serialize, Serializer};

/// A byte range in one of the loaded `.rules` files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
pub struct Span {
    pub file: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// From the start of `self` to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end.max(self.end), ..self }
    }
}

impl Serialize for Span {
    /// Fingerprints hash the JSON form, which leaves places out so that layout cannot change them.
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.serialize_unit()
        } else {
            (self.file, self.start, self.end).serialize(serializer)
        }
    }
}
