//! A handle on an SSA value.

use plumb_ir::Type;

/// An SSA value of a [`FunctionBuilder`](crate::FunctionBuilder), or of a [`Module`](crate::Module) until its next rewrite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    /// The builder that made it; zero in a module.
    pub(crate) owner: u64,
    pub(crate) value: plumb_ir::Value,
    pub(crate) ty: Option<Type>,
}

impl Value {
    /// Its type as MLIR spells it. That is unknown only if no op that Plumb defines touches the value.
    pub fn ty(self) -> Option<&'static str> {
        self.ty.map(Type::text)
    }
}
