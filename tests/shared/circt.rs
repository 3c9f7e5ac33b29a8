//! `examples/comb` on CIRCT's own test of its canonicalizer.

use crate::{PLUMB, shared};
use plumb_testkit::tool::{circt_opt, output_of};

const RULES: &str = concat!("--rules=", env!("CARGO_MANIFEST_DIR"), "/examples/comb/rules");

#[test]
fn nearly_as_few_ops_are_left_as_circt_leaves() {
    let source = std::fs::read_to_string(shared("dialects/circt/canonicalization.mlir")).unwrap();
    let ours = output_of(PLUMB, &["opt", RULES, "--comb-canonicalize", "--validate"], &source);
    let count = |pipeline, text| circt_opt(pipeline, text).matches("= comb.").count();
    assert_eq!((count("", &source), count("canonicalize", &source)), (528, 372));
    let left = count("", &ours);
    assert!(left <= 390, "{left} are left");
}
