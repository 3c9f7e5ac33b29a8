//! A program, and what can be read from it.

use crate::foreign::Foreign;
use crate::{Diagnostic, Error, Outcome, Pass, Plumb};
use plumb_engine::{Message, Rewriter};
use plumb_ir::{Constant, KnownOp, OpDef, Region, Scalar, Signedness};
use plumb_mlir::{Lines, Mlir, ParseOptions, PrintOptions, Severity, without_unused_aliases};
use std::fmt;
use std::sync::Arc;

/// A whole MLIR file. It displays as MLIR text.
#[derive(Clone)]
pub struct Module {
    plumb: Plumb,
    source: Arc<str>,
    inner: plumb_mlir::Module,
    /// Whether a full conversion has run, which may leave type aliases without a use.
    is_converted: bool,
}

impl Plumb {
    /// Reads MLIR text.
    ///
    /// # Errors
    ///
    /// [`Error::Parse`] at the first fault in it.
    pub fn parse(&self, text: &str) -> Result<Module, Error> {
        match Mlir::new(text, self.engine.registry()).parse(ParseOptions::default()) {
            Ok(inner) => {
                Ok(Module { plumb: self.clone(), source: text.into(), inner, is_converted: false })
            }
            Err(fault) => {
                Err(Error::Parse(Diagnostic::located(Some(&Lines::of(text)), fault, Vec::new())))
            }
        }
    }
}

impl Module {
    pub(crate) fn built(plumb: Plumb, body: plumb_ir::Body) -> Module {
        Module { plumb, source: "".into(), inner: body.into(), is_converted: false }
    }

    /// Rewrites the module.
    ///
    /// # Errors
    ///
    /// [`Error::Pass`] if there is no such pass or option. [`Error::Rewrite`] if an illegal op is left;
    /// the module is then partly rewritten, and means what it did. A full conversion that fails changes nothing.
    pub fn run(&mut self, pass: &Pass) -> Result<Outcome, Error> {
        let (engine, source) = (&self.plumb.engine, &*self.source);
        let found = engine
            .pass(&pass.name, &pass.options)
            .map_err(|error| Error::Pass(error.to_string()))?;
        if let Some((op, _)) =
            pass.costs.iter().find(|(op, _)| engine.registry().find_op(op).is_none())
        {
            return Err(Error::Pass(format!("a cost is set for '{op}', but there is no such op")));
        }
        let attributes = engine
            .registry()
            .targets()
            .filter_map(|target| target.attribute.as_deref().zip(pass.target.as_deref()));
        let enclosing: Vec<_> = attributes
            .map(|(name, text)| (plumb_ir::symbol(name), plumb_ir::symbol(text)))
            .collect();
        let mlir = Mlir::new(source, engine.registry());
        // Half of a full conversion may not be valid.
        let original = found.converts_fully().then(|| self.inner.body.clone());
        let report = Foreign::with(mlir, &mut self.inner, |body, foreign| {
            Rewriter::new(engine, &found, &pass.settings).run_with(body, &enclosing, Some(foreign))
        });
        match original {
            Some(original) if !report.errors.is_empty() => self.inner.body = original,
            original => self.is_converted |= original.is_some(),
        }
        let undeclared = mlir.declare_externs(&mut self.inner).err().unwrap_or_default();

        let is_quiet =
            report.errors.is_empty() && report.warnings.is_empty() && undeclared.is_empty();
        let lines = (!is_quiet && !source.is_empty()).then(|| Lines::of(source));
        let locate = |message: Message| {
            let on_op = plumb_mlir::Diagnostic::on_op(
                Severity::Error,
                source,
                message.origin,
                message.text,
            );
            Diagnostic::located(lines.as_ref(), on_op, message.notes)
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

    /// Every op in the order written: each comes before those in its regions.
    pub fn ops(&self) -> Vec<Op<'_>> {
        fn collect<'m>(module: &'m Module, region: &'m Region, ops: &mut Vec<Op<'m>>) {
            for op in region.blocks.iter().flat_map(|block| &block.ops) {
                ops.push(Op { module, op });
                if let plumb_ir::Op::Foreign(op) = op {
                    op.regions().for_each(|inner| collect(module, inner, ops));
                }
            }
        }
        let mut ops = Vec::new();
        collect(self, &self.inner.body.region, &mut ops);
        ops
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mlir = Mlir::new(&self.source, self.plumb.engine.registry());
        let text = mlir.print(&self.inner, PrintOptions::default());
        f.write_str(&if self.is_converted { without_unused_aliases(text) } else { text })
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// One op of a [`Module`].
#[derive(Clone, Copy)]
pub struct Op<'m> {
    module: &'m Module,
    op: &'m plumb_ir::Op,
}

impl<'m> Op<'m> {
    fn known(self) -> Option<(&'m KnownOp, &'m OpDef)> {
        let plumb_ir::Op::Known(op) = self.op else { return None };
        Some((op, self.module.plumb.engine.registry().op(op.op)))
    }

    /// Its full name, such as `arith.addi` or `func.return`.
    pub fn name(self) -> &'m str {
        match (self.op, self.known()) {
            (plumb_ir::Op::Foreign(op), _) => op.name.as_ref(),
            (_, Some((_, def))) if def.callee().is_none() => &def.name,
            _ => "llvm.call",
        }
    }

    /// The flags that are set and the cases that are chosen, such as `nsw` or `slt`.
    pub fn modes(self) -> Vec<&'m str> {
        let fields = self.known().into_iter().flat_map(|(op, def)| {
            def.fields.iter().map(|field| (field, field.get(op.modes) as usize))
        });
        fields
            .filter(|(_, value)| *value != 0)
            .map(|(field, value)| field.cases.get(value - 1).unwrap_or(&field.name).as_str())
            .collect()
    }

    /// The values that it uses. Those that its regions use are not included.
    pub fn operands(self) -> Vec<crate::Value> {
        let mut operands = Vec::new();
        self.op.for_each_operand(|value| operands.push(self.value(value)));
        operands
    }

    /// The values that it defines.
    pub fn results(self) -> Vec<crate::Value> {
        let results = match self.op {
            plumb_ir::Op::Known(op) => &op.results[..],
            plumb_ir::Op::Foreign(op) => &op.results[..],
        };
        results.iter().map(|value| self.value(*value)).collect()
    }

    fn value(self, value: plumb_ir::Value) -> crate::Value {
        crate::Value { owner: 0, value, ty: self.module.inner.body.type_of(value) }
    }

    fn constant(self) -> Option<&'m Constant> {
        let (op, _) =
            self.known().filter(|(_, def)| matches!(def.meaning, plumb_ir::Meaning::Constant))?;
        op.attributes.as_ref()?.constants.first()
    }

    /// The lanes of an integer constant, if they fit: one for a scalar or a splat. `i1` and unsigned
    /// types are read as unsigned, and the others as signed.
    pub fn integers(self) -> Option<Vec<i128>> {
        let constant = self.constant().filter(|constant| constant.ty.elem().is_int())?;
        let read = |word: &plumb_ir::Word| match constant.ty.elem() {
            Scalar::BOOL | Scalar::Int(_, Signedness::Unsigned) => i128::try_from(*word).ok(),
            elem => i128::try_from(plumb_ir::signed(*word, elem.bits(64))).ok(),
        };
        constant.words()?.iter().map(read).collect()
    }

    /// The lanes of a float constant of up to 64 bits: one for a scalar or a splat.
    pub fn floats(self) -> Option<Vec<f64>> {
        let constant = self.constant()?;
        let kind = constant.ty.elem().float().filter(|kind| kind.is_modelled())?;
        Some(constant.words()?.iter().map(|word| kind.to_f64(*word)).collect())
    }
}

impl fmt::Debug for Op<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
