//! The cases as lit tests. `export/cpp/Expect.cpp` reads them, and describes their form.

use crate::suite::suites_where;
use crate::{Case, Runner, Setup, Suite, Tested};
use itertools::Itertools;
use plumb_dsl::{BUILTIN_DIALECTS, Program};
use plumb_engine::RuleSet;
use plumb_ir::{Claim, Entry, Library, Registry};
use plumb_mlir::{Form, Mlir, ParseOptions, PrintOptions};
use std::collections::BTreeMap;

const HEADER: &str = "\
// RUN: %opt /dev/null --pass-pipeline='builtin.module(plumb-expect{cases={%s}})'
// END.
";

/// Rule files, and what is proved of each of their rules.
pub type Proved<'a> = (&'a Program, &'a [Claim]);

#[derive(Clone, Debug, Default)]
pub struct LitTests {
    /// The text of each, by its name.
    pub files: BTreeMap<String, String>,
    pub warnings: Vec<String>,
}

/// The tests of an export of `own`. It also has the transfer functions of `library` that are `borrowed`.
pub fn lit_tests(
    own: Proved<'_>,
    library: Proved<'_>,
    borrowed: &[usize],
) -> Result<LitTests, String> {
    let (program, set) = (own.0, joined(own, library, borrowed));
    let is_own =
        |tested, _: &str| !matches!(tested, Tested::Transfer(index) if index >= own.1.len());
    let runner = Runner::new(&set, true)?;
    let suites = suites_where(&set, &runner, is_own)?;

    let is_builtin = |dialect: &str| {
        dialect.is_empty() || BUILTIN_DIALECTS.iter().any(|(name, _)| *name == dialect)
    };
    let own_ops =
        program.registry.ops().filter(|def| !is_builtin(def.dialect())).map(|def| &def.name[..]);
    let printer = Printer { registry: runner.registry(), own_ops: own_ops.collect() };
    let mut tests = LitTests::default();
    for suite in suites.iter().filter(|suite| !suite.cases.is_empty()) {
        let file =
            tests.files.entry(file_name(program, suite)).or_insert_with(|| HEADER.to_owned());
        printer.suite(file, suite)?;
    }
    for Suite { name, cases, disagreements, tested, .. } in &suites {
        if let Some(at) = disagreements.first() {
            let (purpose, verb) =
                (&cases[*at].purpose, if cases[*at].fires { "fires" } else { "does not fire" });
            tests.warnings.push(format!(
                "`{name}` {verb} on the case \"{purpose}\", although its plan says otherwise; the test expects what `plumb opt` does"
            ));
        }
        if !matches!(tested, Tested::Fold(_)) && !cases.iter().any(|case| case.fires) {
            tests.warnings.push(format!(
                "no input was found on which `{name}` fires, so its code is not tested"
            ));
        }
    }
    tests.files.insert("lit.cfg.py".into(), include_str!("lit.cfg.py").into());
    Ok(tests)
}

/// The rules of `own`, and after them those that are `borrowed`.
fn joined(
    (own, claims): Proved<'_>,
    (other, other_claims): Proved<'_>,
    borrowed: &[usize],
) -> RuleSet {
    let (mut library, mut claims) =
        (Library::from_static(own.library.to_bytes().leak()), claims.to_vec());
    for &index in borrowed {
        let Entry { key, digest, def } = &other.library.rules[index];
        library.transfers.push(library.rules.len());
        library.rules.push(Entry { key: *key, digest: *digest, def: (**def).clone().into() });
        claims.push(other_claims[index]);
    }
    // A helper is known by the hash of its definition, so none clashes.
    for Entry { key, digest, def } in
        other.library.functions.iter().filter(|_| !borrowed.is_empty())
    {
        library.functions.push(Entry { key: *key, digest: *digest, def: (**def).clone().into() });
    }
    RuleSet {
        library: library.into(),
        claims: claims.into_iter().map(Some).collect(),
        native: None,
    }
}

/// One for each pass and each file of rules.
fn file_name(program: &Program, suite: &Suite) -> String {
    let stem = match suite.tested {
        Tested::Fold(_) => "folds".into(),
        _ => {
            program.sources.file(suite.span).path.file_stem().unwrap_or_default().to_string_lossy()
        }
    };
    let stem = stem.replace(|it: char| !it.is_ascii_alphanumeric() && it != '_', "-");
    [&suite.pass, &stem].into_iter().dedup().join(".") + ".mlir"
}

/// The directive that says what runs.
fn run_line(suite: &Suite, setup: &Setup) -> String {
    if let Tested::Transfer(_) = suite.tested {
        return format!("KNOWN-BITS: {}", setup.options.values().next().map_or("64", |bits| bits));
    }
    let name = suite.name.split_once('/').map_or(&suite.name[..], |(_, name)| name);
    let flags = [
        ("allow-approximate", setup.allows_approximate),
        ("force-optional", setup.forces_optional),
    ];
    let flags =
        flags.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| format!(" {flag}=true"));
    let options = setup.options.iter().map(|(option, value)| format!(" {option}={value}"));
    format!(
        "PASS: plumb-{}{{enable-patterns={name}{}}}",
        suite.pass,
        options.chain(flags).format("")
    )
}

struct Printer<'a> {
    registry: &'a Registry,
    /// Those of dialects that the host may not have, which it can then read only in generic form.
    own_ops: Vec<&'a str>,
}

impl Printer<'_> {
    fn suite(&self, file: &mut String, suite: &Suite) -> Result<(), String> {
        *file += &format!("\n// RULE: {}\n", suite.name);
        let mut in_force = [String::new(), String::new()];
        for case in suite.cases.iter().sorted_by_key(|case| &case.setup) {
            let attributes = case.setup.attributes(self.registry);
            let attributes = attributes.iter().map(|(name, text)| format!(" {name} = {text}"));
            let lines =
                [run_line(suite, &case.setup), format!("MODULE:{}", attributes.format(","))];
            for (line, _) in lines.iter().zip(&in_force).filter(|(new, old)| new != old) {
                *file += &format!("// {line}\n");
            }
            in_force = lines;
            *file += &format!("\n// CASE: {}\n{}", case.purpose, self.function(case, &case.input)?);
            if let Some(output) = &case.output {
                *file += &format!("// GIVES:\n{}", self.function(case, output)?);
            }
        }
        Ok(())
    }

    fn function(&self, case: &Case, text: &str) -> Result<String, String> {
        if !self.own_ops.iter().any(|op| text.contains(op)) {
            return Ok(text.to_owned());
        }
        let mlir = Mlir::new(text, self.registry);
        let module = mlir.parse(ParseOptions { externs: true });
        let module = module.map_err(|error| {
            format!("cannot read back the case \"{}\": {error}\n{text}", case.purpose)
        })?;
        Ok(mlir.print(&module, PrintOptions { form: Form::Generic, ..PrintOptions::default() }))
    }
}
