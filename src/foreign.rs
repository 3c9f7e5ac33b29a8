//! Lends the engine the text of the ops that it cannot read.

use plumb_engine::{ForeignOps, Message, Rewriter};
use plumb_ir::{Body, ForeignOp, Type, Value};
use plumb_mlir::{Converted, Enclosing, ForeignText, Mlir, Module, Refusal};

/// The foreign ops of a module.
pub struct Foreign<'a>(ForeignText<'a>);

impl Foreign<'_> {
    /// Calls `rewrite` on the body of `module`.
    pub fn with<T>(
        mlir: Mlir,
        module: &mut Module,
        rewrite: impl FnOnce(&mut Body, &mut Foreign) -> T,
    ) -> T {
        let mut body = std::mem::take(&mut module.body);
        let result = rewrite(&mut body, &mut Foreign(ForeignText::new(mlir, module)));
        module.body = body;
        result
    }

    /// What the last full conversion has put in the place of each value.
    pub(crate) fn take_replaced(&mut self) -> Vec<(Value, Value)> {
        std::mem::take(&mut self.0.replaced)
    }

    /// The errors of a full conversion inside `anchor` that would reach only one of a function and its caller.
    pub fn check_anchor(
        &mut self,
        rewriter: &mut Rewriter,
        body: &mut Body,
        enclosing: &[Enclosing],
        anchor: &[String],
    ) -> Vec<Message> {
        let outer: Vec<_> = enclosing.iter().flat_map(|op| op.target_attributes.clone()).collect();
        let converted = &mut |inner: &[_], ty| rewriter.converted(&[&outer, inner].concat(), ty);
        let names = enclosing.iter().map(|op| op.name);
        self.0.check_anchor(body, names, anchor, converted).into_iter().map(message).collect()
    }
}

fn message(Refusal { origin, message, advice }: Refusal) -> Message {
    Message { origin, text: message, notes: vec![advice.to_owned()] }
}

impl ForeignOps for Foreign<'_> {
    fn types(&mut self, op: &ForeignOp) -> Vec<Type> {
        self.0.types(op)
    }

    fn attribute_names(&mut self, op: &ForeignOp) -> Vec<String> {
        self.0.attribute_names(op)
    }

    fn convert(&mut self, body: &mut Body, converted: &mut Converted) -> Vec<Message> {
        self.0.convert(body, converted).into_iter().map(message).collect()
    }
}
