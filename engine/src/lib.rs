//! Plumb's e-graph rewriter.
