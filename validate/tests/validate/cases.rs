//! Rewrites with known verdicts, in `cases/`.
//!
//! `// ===== TITLE` starts an original, and each `// ----- VERDICT [DIFFERENCE] [FLAGS][: TEXT]` after it
//! a rewrite. The report must hold `TEXT`. `--one-form` marks one that is proved only if both sides are in
//! the same form.

use crate::validator;
use plumb_testkit::tool;
use plumb_validate::{File, Options, Validator};
use plumb_verify::report::Verdict;

/// Lines that start a part, and the text of each part.
fn parts(text: &str) -> Vec<(&str, String)> {
    let mut parts: Vec<(&str, String)> = Vec::new();
    for line in text.lines() {
        match parts
            .last_mut()
            .filter(|_| !line.starts_with("// ===== ") && !line.starts_with("// ----- "))
        {
            Some((_, text)) => text.extend([line, "\n"]),
            None => parts.push((line, String::new())),
        }
    }
    parts
}

/// What is wrong with the verdict on one rewrite, if anything.
pub fn mismatch(
    validator: &Validator,
    before: &str,
    after: &str,
    expected: &str,
) -> Option<String> {
    let (words, text) = expected.split_once(": ").unwrap_or((expected, ""));
    let (flags, words): (Vec<_>, Vec<_>) =
        words.split(' ').partition(|word| word.starts_with("--"));
    let options = Options {
        index_bitwidth: flags
            .iter()
            .find_map(|it| it.strip_prefix("--index-bitwidth=")?.parse().ok()),
        no_poison_args: flags.contains(&"--no-poison-args"),
        no_alias_args: flags.contains(&"--no-alias-args"),
    };
    let registry = &validator.registry;
    let report =
        match (File::parse("before", before, registry), File::parse("after", after, registry)) {
            (Ok(before), Ok(after)) => validator.files(&before, &after, options),
            (Err(error), _) | (_, Err(error)) => return Some(error),
        };
    let mut verdicts = report.entries.iter().map(|entry| &entry.verdict);
    let verdict = verdicts.find(|it| !matches!(it, Verdict::Proved)).unwrap_or(&Verdict::Proved);
    let rendered: String = report.entries.iter().map(|entry| entry.details()).collect();
    let difference = match verdict {
        Verdict::Refuted(found) => format!("{:?}", found.difference).to_lowercase(),
        _ => String::new(),
    };
    let fits = [verdict.word(), &difference].starts_with(&words) && rendered.contains(text);
    (!fits).then_some(rendered)
}

/// Checks each rewrite as it is written, and as MLIR prints it in generic form. One that is proved must be so
/// with a form on each side too.
fn check(text: &str) {
    let written = parts(text);
    let split: Vec<_> = written.iter().map(|(_, text)| &text[..]).collect();
    let flags = ["--split-input-file", "--mlir-print-op-generic", "--allow-unregistered-dialect"];
    let generic = tool::output_of("mlir-opt-22", &flags, split.join("// -----\n"));
    let generic: Vec<_> = generic.split("// -----\n").collect();
    assert_eq!(generic.len(), written.len());

    let (mut original, mut failures) = (0, String::new());
    for (at, (head, _)) in written.iter().enumerate() {
        let Some(expected) = head.strip_prefix("// ----- ") else {
            original = at;
            continue;
        };
        // MLIR renames the values.
        let unnamed =
            expected.split_once(": ").filter(|it| it.1.contains('%')).map_or(expected, |it| it.0);
        let mixed = Some(("mixed", [split[original], generic[at]], unnamed))
            .filter(|_| unnamed == "proved");
        let custom = ("custom", [split[original], split[at]], expected);
        let forms = [custom, ("generic", [generic[original], generic[at]], unnamed)];
        for (form, [before, after], expected) in forms.into_iter().chain(mixed) {
            if let Some(found) = mismatch(validator(), before, after, expected) {
                failures += &format!(
                    "{}\nexpected `{expected}` in {form} form:\n{found}\n",
                    written[original].0
                );
                break;
            }
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

macro_rules! cases {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            check(include_str!(concat!("cases/", stringify!($name), ".mlir")));
        }
    )*};
}

cases!(integers floats transcendentals choices boundaries lanes control steps);
cases!(affine memrefs transfers reductions);
cases!(attributes surroundings undef sizes licences reals);
cases!(formats complex);
cases!(tensors nests operators);
cases!(unknown calls loops memory buffers races);
