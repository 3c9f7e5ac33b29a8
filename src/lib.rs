//! Plumb.
