//! Adding any op, by the parts of its generic form.

use super::{BlockId, FunctionBuilder, refuse};
use crate::{Error, Value};
use plumb_ir::{Region, Role};
use plumb_mlir::{Generic, limits};
use std::fmt::Display;

/// An op that [`FunctionBuilder::create`] has started. The first fault in it is reported by [`OpBuilder::build`].
#[derive(Debug)]
#[must_use = "the op is added by `build`"]
pub struct OpBuilder<'f> {
    function: &'f mut FunctionBuilder,
    op: Generic,
    types: Vec<plumb_ir::Type>,
    fault: Option<Error>,
}

impl FunctionBuilder {
    /// Starts any op, known or not, with the parts that it has in MLIR's generic form.
    /// Of an unknown op, only the spelling of those is checked.
    pub fn create(&mut self, name: &str) -> OpBuilder<'_> {
        let op = Generic { name: name.to_owned(), ..Generic::default() };
        OpBuilder { function: self, op, types: Vec::new(), fault: None }
    }
}

impl OpBuilder<'_> {
    fn then(mut self, step: impl FnOnce(&mut Self) -> Result<(), Error>) -> Self {
        if self.fault.is_none() {
            self.fault = step(&mut self).err();
        }
        self
    }

    /// Adds operands. Those that the op hands to its successors are among them.
    pub fn operands(self, operands: &[Value]) -> Self {
        self.then(|this| this.function.own(operands).map(|own| this.op.operands.extend(own)))
    }

    /// Adds results of these types.
    pub fn results(self, types: &[&str]) -> Self {
        self.then(|this| {
            types
                .iter()
                .try_for_each(|ty| this.function.parse_type(ty).map(|ty| this.types.push(ty)))
        })
    }

    /// Adds an attribute or a property. `value` displays as MLIR text: an [`Attribute`](crate::Attribute),
    /// a [`Constant`](crate::Constant), a [`Type`](crate::Type), a number, or text such as `"@callee"`.
    pub fn attribute(mut self, name: &str, value: impl Display) -> Self {
        self.op.attributes.push((name.to_owned(), value.to_string()));
        self
    }

    /// Adds a block of the current region that the op may branch to.
    pub fn successor(self, block: BlockId) -> Self {
        self.then(|this| match this.function.own_block(block)? {
            0 => refuse("the first block of a region cannot be a successor"),
            position => {
                this.op.successors.push(position);
                Ok(())
            }
        })
    }

    /// Adds a region. While `fill` runs, the builder adds to that region, which starts with one empty block.
    /// If it stays so, the region has no block.
    pub fn region(self, fill: impl FnOnce(&mut FunctionBuilder) -> Result<(), Error>) -> Self {
        self.then(|OpBuilder { function, op, .. }| {
            let (structure, depth) =
                (function.module.mlir().registry.structure(&op.name), function.regions.len());
            if structure.sealed {
                return refuse(format!(
                    "the regions of '{}' cannot be built, since nothing may rewrite them",
                    op.name
                ));
            } else if depth + 1 >= limits::NESTING {
                return refuse(format!(
                    "regions nest deeper than the limit of {}",
                    limits::NESTING
                ));
            }
            let maker = function.maker;
            function.open_region(structure.isolated);
            let filled = fill(function);
            if (function.maker, function.regions.len()) != (maker, depth + 1) {
                return refuse("the builder was exchanged while a region was open");
            }
            let mut blocks = function.regions.pop().map_or(Vec::new(), |region| region.blocks);
            if matches!(&blocks[..], [only] if only.ops.is_empty() && only.args.is_empty()) {
                blocks.clear();
            }
            op.regions.push(Region { blocks });
            filled
        })
    }

    /// Adds the op, and gives its results.
    pub fn build(self) -> Result<Vec<Value>, Error> {
        let OpBuilder { function, mut op, types, fault } = self;
        fault.map_or(Ok(()), Err)?;
        let role = function.module.mlir().registry.role(&op.name).map(|def| def.role);
        let is_terminator = !op.successors.is_empty()
            || matches!(role, Some(Role::Return | Role::Yield | Role::Unreachable));
        let results = Vec::from_iter(types.into_iter().map(|ty| function.new_value(ty)));
        op.results.extend(results.iter().map(|result| result.value));
        let op = op.build(function.module.mlir(), &function.module.inner.body).or_else(refuse)?;
        function.append(op)?;
        if is_terminator {
            function.ended.insert(function.current_block());
        }
        Ok(results)
    }
}
