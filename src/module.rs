//! A program: reading it, rewriting it and printing it.

use crate::foreign::Foreign;
use crate::value::{Makers, Replacements};
use crate::walk::Index;
use crate::{Diagnostic, Error, Outcome, Pass, Plumb};
use bytestring::ByteString;
use plumb_engine::Message;
use plumb_mlir::{Lines, Mlir, ParseOptions, PrintOptions, Severity, without_unused_aliases};
use rustc_hash::FxHashSet;
use std::fmt;
use std::sync::{Arc, OnceLock};

/// A whole MLIR file. It displays as MLIR text.
#[derive(Clone)]
pub struct Module {
    pub(crate) plumb: Plumb,
    pub(crate) source: ByteString,
    pub(crate) inner: plumb_mlir::Module,
    /// Whether a full conversion has run, which may leave type aliases without a use.
    is_converted: bool,
    /// Whether it may differ from its source.
    #[cfg_attr(not(feature = "verify"), allow(dead_code))]
    pub(crate) is_changed: bool,
    pub(crate) makers: Makers,
    pub(crate) replacements: Replacements,
    /// Made when the module is first walked after a change.
    pub(crate) index: OnceLock<Arc<Index>>,
    /// The symbols beside which functions are added, once one has been.
    pub(crate) symbols: Option<FxHashSet<String>>,
}

impl Plumb {
    /// Reads MLIR text.
    ///
    /// # Errors
    ///
    /// [`Error::Parse`] at the first fault in it.
    pub fn parse(&self, text: &str) -> Result<Module, Error> {
        let source = ByteString::from(text);
        let inner = Mlir::shared(&source, self.engine.registry()).parse(ParseOptions::default());
        let located = |fault| Diagnostic::located(Some(&Lines::of(text)), fault, Vec::new());
        let (mut makers, replacements, index, symbols): (Makers, _, _, _) = Default::default();
        makers.start(0);
        Ok(Module {
            plumb: self.clone(),
            source,
            inner: inner.map_err(|fault| Error::Parse(located(fault)))?,
            is_converted: false,
            is_changed: false,
            makers,
            replacements,
            index,
            symbols,
        })
    }
}

impl Module {
    pub(crate) fn mlir(&self) -> Mlir<'_> {
        Mlir::shared(&self.source, self.plumb.engine.registry())
    }

    pub(crate) fn start_change(&mut self) -> crate::value::Maker {
        (self.index, self.is_changed) = (OnceLock::new(), true);
        self.makers.start(self.inner.body.values.len())
    }

    /// Rewrites the module.
    ///
    /// # Errors
    ///
    /// [`Error::Pass`] if there is no such pass or option. [`Error::Rewrite`] if an illegal op is left;
    /// the module is then partly rewritten, and means what it did. A full conversion that fails changes nothing.
    pub fn run(&mut self, pass: &Pass) -> Result<Outcome, Error> {
        let (engine, source) = (&self.plumb.engine.clone(), &self.source.clone());
        let (found, mlir) = (pass.find(engine)?, Mlir::shared(source, engine.registry()));
        self.start_change();
        self.symbols = None;
        // Half of a full conversion may not be valid.
        let original = found.pass.converts_fully().then(|| self.inner.body.clone());
        let report = Foreign::with(mlir, &mut self.inner, |body, foreign| {
            let mut report = found.run(body, Some(foreign));
            report.replaced.extend(foreign.take_replaced());
            report
        });
        match original {
            Some(original) if !report.errors.is_empty() => self.inner.body = original,
            original => {
                self.is_converted |= original.is_some();
                self.replacements.note(&report);
            }
        }
        let undeclared = mlir.declare_externs(&mut self.inner).err().unwrap_or_default();

        let is_quiet =
            report.errors.is_empty() && report.warnings.is_empty() && undeclared.is_empty();
        let lines = (!is_quiet && !source.is_empty()).then(|| Lines::of(source));
        let locate = |Message { origin, text, notes }| {
            let on_op = plumb_mlir::Diagnostic::on_op(Severity::Error, source, origin, text);
            Diagnostic::located(lines.as_ref().filter(|_| !origin.is_empty()), on_op, notes)
        };
        let undeclared = undeclared
            .into_iter()
            .map(|fault| Diagnostic::located(lines.as_ref(), fault, Vec::new()));
        let errors: Vec<_> = report.errors.into_iter().map(locate).chain(undeclared).collect();
        if !errors.is_empty() {
            return Err(Error::Rewrite(errors));
        }
        Ok(Outcome {
            fired: report.fired,
            warnings: report.warnings.into_iter().map(locate).collect(),
        })
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.mlir().print_shared(&self.inner, PrintOptions::default());
        if self.is_converted { without_unused_aliases(text) } else { text }.fmt(f)
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
