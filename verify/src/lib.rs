//! Plumb's prover.
