//! `examples/mod-arith` on HEIR's own tests.

use crate::{PLUMB, files_in};
use plumb_testkit::functions;
use plumb_testkit::tool::{installed, output_of};

const RULES: &str = concat!("--rules=", env!("CARGO_MANIFEST_DIR"), "/examples/mod-arith/rules");

#[test]
fn nothing_of_mod_arith_is_left_outside_rns() {
    let files = files_in("dialects/heir");
    assert!(!files.is_empty());
    for file in files {
        let args =
            ["opt", RULES, "--mod-arith-to-arith", "--split-input-file", file.to_str().unwrap()];
        let output = output_of(PLUMB, &args, "");
        // The released `heir-opt` does not read this op as these files spell it.
        let is_newer = |function: &String| function.contains("rns.extract_slice");
        let newer = functions(&output).into_iter().filter(is_newer);
        let output = newer.fold(output, |output, function| output.replace(&function, ""));
        // With the second flag, it prints no aliases.
        let flags = ["--split-input-file", "--mlir-print-local-scope"];
        let read_back = output_of(installed("heir/heir/heir-opt"), &flags, &output);
        for function in read_back.split("func.func ").filter(|it| !it.contains("!rns.")) {
            assert!(
                !function.contains("mod_arith") && !function.contains("conversion_cast"),
                "{function}"
            );
        }
        let is_op = |line: &&str| line.contains("= mod_arith.");
        assert_eq!(read_back.lines().filter(is_op).find(|line| !line.contains("!rns.")), None);
        // An alias is left only for the sake of an RNS type.
        for part in output.split("// -----").filter(|it| !it.contains("!rns.")) {
            assert!(!part.contains("mod_arith"), "{part}");
        }
    }
}
