//! Translation validation and audits of MLIR rewrites.
