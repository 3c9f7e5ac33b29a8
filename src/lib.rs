//! Plumb.

#[doc(hidden)]
pub mod pipeline;
