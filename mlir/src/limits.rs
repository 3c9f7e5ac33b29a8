//! The limits on input. Each is far above real use, and docs/opt.md states it.

/// The size of a source, so that every offset fits a `u32`.
pub const SOURCE_BYTES: usize = 2 << 30;

/// How deep regions, types and constants may nest.
pub const NESTING: usize = 256;

/// The results of one op.
pub const RESULTS: u32 = 1 << 16;

/// The lanes of a constant that is not a splat. A larger one is kept as text, and is not folded.
pub const CONSTANT_LANES: u64 = 1 << 16;

/// The length of an array or struct type that is taken apart. A longer one is opaque.
pub const TYPE_BYTES: usize = 4096;

/// The length of a target attribute, with its aliases expanded.
pub const TARGET_BYTES: usize = 1 << 20;
