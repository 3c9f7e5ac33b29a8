//! Proving rules, loading them at run time, and validating one module against another.

mod report;

pub use report::{Binding, Counterexample, Difference, Entry, Lane, Report, Verdict};

use crate::rules::Examples;
use crate::{Diagnostic, Error, Module, Rules};
use plumb_commands::{OwnRules, Proving};
use plumb_dsl::Program;
use plumb_engine::RuleSet;
use plumb_validate::{File, Options, Validator};
use plumb_verify::{Effort, in_pool};
use std::borrow::Cow;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

/// Where rules are read from.
#[derive(Clone, Debug)]
pub struct Source(Origin);

#[derive(Clone, Debug)]
enum Origin {
    Paths(Vec<PathBuf>),
    Text { name: String, text: String },
}

impl Source {
    /// A `.rules` file, or a folder of them, with the `rules.lock` that `plumb verify` would use.
    pub fn path(path: impl Into<PathBuf>) -> Source {
        Source::paths([path])
    }

    /// Several of those.
    pub fn paths(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Source {
        Source(Origin::Paths(paths.into_iter().map(Into::into).collect()))
    }

    /// The text of one file, which has no lock. `name` is its path in messages, and for its own `import`s.
    pub fn text(name: &str, text: &str) -> Source {
        Source(Origin::Text { name: name.to_owned(), text: text.to_owned() })
    }

    fn read(&self) -> Result<OwnRules, Error> {
        let rules = match &self.0 {
            Origin::Paths(paths) if paths.is_empty() => Err("no rule file is named".to_owned()),
            Origin::Paths(paths) => OwnRules::load(paths),
            Origin::Text { name, text } => OwnRules::of_text(name, text),
        };
        let rules = rules.map_err(|message| {
            Error::Rules(vec![Diagnostic { message, ..Diagnostic::default() }])
        })?;
        let errors = Vec::from_iter(rules.programs().flat_map(errors_in));
        if errors.is_empty() { Ok(rules) } else { Err(Error::Rules(errors)) }
    }
}

fn errors_in(program: &Program) -> impl Iterator<Item = Diagnostic> {
    let sources = &program.sources;
    program.diagnostics.iter().filter(|it| it.is_error()).map(move |error| {
        let notes =
            error.notes.iter().map(|(span, note)| format!("{}: {note}", sources.place(*span)));
        Diagnostic {
            message: error.message.clone(),
            file: error.span.map(|span| sources.file(span).path.display().to_string()),
            position: error.span.map(|span| sources.line_column(span)),
            notes: notes.chain(error.help.clone()).collect(),
            op: None,
        }
    })
}

/// Asks Z3 what `plumb verify` and `plumb validate` do, and prints nothing. It needs the `verify` feature.
///
/// Each of its methods gives [`Error::Prover`] if Z3 is needed and cannot be found. Those that take a [`Source`]
/// give [`Error::Rules`] if it cannot be read.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Prover {
    proving: Proving,
    index_bitwidth: Option<u32>,
    no_poison_args: bool,
    no_alias_args: bool,
}

impl Prover {
    /// Has the limits that the commands have by default.
    pub fn new() -> Prover {
        Prover::default()
    }

    /// Limits the work on one query, in Z3's resource units. Verdicts are then the same on every machine.
    pub fn budget(mut self, units: u32) -> Prover {
        // To Z3, zero is no limit.
        self.proving.limits.budget = units.max(1);
        self
    }

    /// Also gives up on a query after this long. Verdicts then depend on the machine.
    pub fn timeout(mut self, limit: Duration) -> Prover {
        self.proving.limits.timeout = Some(limit.min(Duration::from_secs(u32::MAX.into())));
        self
    }

    /// Sets how many threads to use. The default, and 0, is one for each core.
    pub fn threads(mut self, count: usize) -> Prover {
        self.proving.jobs = NonZeroUsize::new(count);
        self
    }

    /// Records new proofs in `rules.lock`. By default no file is written.
    pub fn write_lock(mut self, write: bool) -> Prover {
        self.proving.records = write;
        self
    }

    /// Sets the width of `index` for [`Prover::validate`], from 1 to 64. The default is that of the data layout, or else 64.
    pub fn index_bitwidth(mut self, bits: u32) -> Prover {
        self.index_bitwidth = Some(bits);
        self
    }

    /// Lets [`Prover::validate`] assume that no argument is poison.
    pub fn no_poison_args(mut self, assume: bool) -> Prover {
        self.no_poison_args = assume;
        self
    }

    /// Whether [`Prover::validate`] assumes that the memrefs of one element type which a function is given lie apart.
    pub fn no_alias_args(mut self, assume: bool) -> Prover {
        self.no_alias_args = assume;
        self
    }

    /// Proves every rule afresh, whatever the lock says. A rule that is false is no error: the report refutes it.
    pub fn prove(&self, source: &Source) -> Result<Report, Error> {
        let proving = Proving { is_afresh: true, ..self.proving.clone() };
        Ok(Report::of(&source.read()?.prove_all(&proving).map_err(Error::Prover)?.0))
    }

    /// Loads rules to run. Those that the lock has no current proof of are proved now.
    ///
    /// # Errors
    ///
    /// [`Error::Unproved`] unless every rule [holds](Report::holds).
    pub fn load(&self, source: &Source) -> Result<Rules, Error> {
        let rules = source.read()?;
        let examples = rules.programs().flat_map(|program| {
            program.examples.iter().map(|it| (program.sources.place(it.span), it.clone()))
        });
        let examples = Examples::Loaded(examples.collect());
        let (report, proved) = rules.prove_all(&self.proving).map_err(Error::Prover)?;
        let report = Report::of(&report);
        if !report.holds() {
            return Err(Error::Unproved(report));
        }
        let sets =
            proved.into_iter().map(|(library, claims)| RuleSet { library, claims, native: None });
        Ok(Rules { sets: sets.collect(), examples })
    }

    /// Checks that each function of `before` is refined by the one of its name in `after`.
    ///
    /// The report calls their files `before` and `after`. Its positions and names are those of the text that a
    /// module was read from, or that it displays as if it was built or a pass has run on it.
    ///
    /// # Errors
    ///
    /// [`Error::Conflict`] if the two have different definitions of an op.
    pub fn validate(&self, before: &Module, after: &Module) -> Result<Report, Error> {
        let options = Options {
            index_bitwidth: self.index_bitwidth,
            no_poison_args: self.no_poison_args,
            no_alias_args: self.no_alias_args,
        };
        if let Some(bits) = options.index_bitwidth.filter(|bits| !(1..=64).contains(bits)) {
            return Err(Error::Prover(format!("`index` has from 1 to 64 bits, and not {bits}")));
        }
        let mut registry = before.mlir().registry.clone();
        for library in after.mlir().registry.libraries() {
            if !registry.libraries().iter().any(|known| std::sync::Arc::ptr_eq(known, library)) {
                registry.add(library.clone()).map_err(|conflict| Error::Conflict(conflict.0))?;
            }
        }
        let prover = plumb_verify::Prover::new(self.proving.limits.limits());
        let validator = Validator::new(
            registry,
            prover.map_err(|it| Error::Prover(it.to_string()))?,
            Effort::Full,
        );
        let texts = [before, after].map(|module| match module.is_changed {
            true => Cow::Owned(module.to_string()),
            false => Cow::Borrowed(&*module.source),
        });
        let report = in_pool(self.proving.jobs, || {
            let before = File::parse("before", &texts[0], &validator.registry);
            let after = File::parse("after", &texts[1], &validator.registry);
            Ok(before.and_then(|before| Ok(validator.files(&before, &after?, options))))
        });
        let unread = |message| Error::Parse(Diagnostic { message, ..Diagnostic::default() });
        Ok(Report::of(&report.map_err(Error::Prover)?.map_err(unread)?))
    }
}
