//! Lends the engine the text of the ops that it cannot read.

use plumb_engine::{ForeignOps, Message};
use plumb_ir::{Body, ForeignOp, Type};
use plumb_mlir::{Converted, ForeignText, Mlir, Module, Refusal};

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
}

impl ForeignOps for Foreign<'_> {
    fn types(&mut self, op: &ForeignOp) -> Vec<Type> {
        self.0.types(op)
    }

    fn convert(&mut self, body: &mut Body, converted: &mut Converted) -> Vec<Message> {
        let message = |Refusal { origin, message, advice }| Message {
            origin,
            text: message,
            notes: vec![advice.to_owned()],
        };
        self.0.convert(body, converted).into_iter().map(message).collect()
    }
}
