//! Building a function in code: its blocks, and which values are in scope.

mod generic;
mod known;

pub use generic::OpBuilder;

use crate::value::Maker;
use crate::{Error, Module, Plumb, Type, Value};
use plumb_ir::{Block, Meaning, Op, Piece, Region};
use plumb_mlir::{Enclosing, Function, quote_if_needed, strings};
use rustc_hash::{FxHashMap, FxHashSet};
use std::fmt::Display;

/// Builds one `func.func`. Each op is verified as it is added, at the end of the current block, and every
/// method that can fail gives [`Error::Build`] and adds nothing. Types are spelled as in MLIR.
#[derive(Debug)]
pub struct FunctionBuilder {
    module: Module,
    name: String,
    attributes: Vec<(String, String)>,
    maker: Maker,
    /// The function's body, and then each region that is being built inside it.
    regions: Vec<OpenRegion>,
    regions_opened: u32,
    /// The blocks that end in an op which is known to be a terminator.
    ended: FxHashSet<BlockId>,
    /// The region of each value that was made here.
    scopes: FxHashMap<plumb_ir::Value, u32>,
    constants: FxHashMap<plumb_ir::Value, plumb_ir::Constant>,
    types: FxHashMap<Box<str>, plumb_ir::Type>,
}

#[derive(Debug)]
struct OpenRegion {
    id: u32,
    blocks: Vec<Block>,
    current: usize,
    is_isolated: bool,
}

/// A block that a [`FunctionBuilder`] is building.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockId {
    maker: Maker,
    region: u32,
    position: usize,
}

fn refuse<T>(why: impl Into<String>) -> Result<T, Error> {
    Err(Error::Build(why.into()))
}

impl Plumb {
    /// Starts a module that holds one `func.func`.
    pub fn function(&self, name: &str) -> FunctionBuilder {
        self.parse("").expect("an empty file is valid").add_function(name)
    }
}

impl Module {
    /// Starts another `func.func`, at the end of this module. [`FunctionBuilder::finish`] gives the module back.
    pub fn add_function(mut self, name: &str) -> FunctionBuilder {
        let maker = self.start_change();
        let (attributes, regions, ended, scopes, constants, types) = Default::default();
        let (module, name) = (self, name.to_owned());
        let mut builder = FunctionBuilder {
            module,
            name,
            attributes,
            maker,
            regions,
            regions_opened: 0,
            ended,
            scopes,
            constants,
            types,
        };
        builder.open_region(true);
        builder
    }

    /// Adds `function` to the file's ops, or to those of the one `builtin.module` that it consists of.
    fn push_function(&mut self, name: &str, function: Op) -> Result<(), Error> {
        let mlir = plumb_mlir::Mlir::new(&self.source, self.plumb.engine.registry());
        let is_wrapped = Enclosing::of_file(&self.inner.body).is_none();
        let mut block = &mut self.inner.body.region.blocks[0];
        if is_wrapped {
            let region = block.ops.iter_mut().find_map(|op| match op {
                Op::Foreign(op) => op.pieces.iter_mut().find_map(|piece| match piece {
                    Piece::Region(region) => Some(region),
                    _ => None,
                }),
                Op::Known(_) => None,
            });
            let Some(region) = region else { return refuse("the module has no region") };
            region.blocks.extend(region.blocks.is_empty().then(Block::default));
            block = &mut region.blocks[0];
        }
        let symbol = |op: &Op| match op {
            Op::Foreign(op) => strings::unescape(mlir.symbol(op)?),
            Op::Known(_) => None,
        };
        let symbols =
            self.symbols.get_or_insert_with(|| block.ops.iter().filter_map(symbol).collect());
        if !symbols.insert(name.to_owned()) {
            return refuse(format!("the module defines @{} already", quote_if_needed(name)));
        }
        block.ops.push(function);
        Ok(())
    }
}

impl FunctionBuilder {
    fn open_region(&mut self, is_isolated: bool) {
        let (id, blocks) = (self.regions_opened, vec![Block::default()]);
        self.regions_opened += 1;
        self.regions.push(OpenRegion { id, blocks, current: 0, is_isolated });
    }

    fn region(&mut self) -> &mut OpenRegion {
        self.regions.last_mut().expect("the body is open until the builder is finished")
    }

    fn block(&mut self) -> &mut Block {
        let region = self.region();
        &mut region.blocks[region.current]
    }

    fn parse_type(&mut self, text: &str) -> Result<plumb_ir::Type, Error> {
        if let Some(ty) = self.types.get(text) {
            return Ok(*ty);
        }
        let Type(ty) = self.module.plumb.parse_type(text)?;
        self.types.insert(text.into(), ty);
        Ok(ty)
    }

    fn new_value(&mut self, ty: plumb_ir::Type) -> Value {
        let (value, region) = (self.module.inner.body.new_value(ty), self.region().id);
        self.scopes.insert(value, region);
        Value { maker: self.maker, value, ty: Some(ty) }
    }

    /// Checks that `values` can be used here.
    fn own(&self, values: &[Value]) -> Result<Vec<plumb_ir::Value>, Error> {
        let visible =
            &self.regions[self.regions.iter().rposition(|it| it.is_isolated).unwrap_or(0)..];
        let own = |value: &Value| match self
            .scopes
            .get(&value.value)
            .filter(|_| value.maker == self.maker)
        {
            None => refuse("a value belongs to another function"),
            Some(region) if visible.iter().any(|it| it.id == *region) => Ok(value.value),
            Some(_) => refuse(
                "a value is used outside its region, or inside an op that is isolated from it",
            ),
        };
        values.iter().map(own).collect()
    }

    fn own_block(&mut self, block: BlockId) -> Result<usize, Error> {
        match (block.maker, block.region) == (self.maker, self.region().id) {
            true => Ok(block.position),
            false => refuse("a block belongs to another region"),
        }
    }

    fn append(&mut self, op: Op) -> Result<(), Error> {
        if self.ended.contains(&self.current_block()) {
            return refuse("the current block has its terminator already");
        }
        if let Op::Known(op) = &op
            && matches!(self.module.mlir().registry.op(op.op).meaning, Meaning::Constant)
            && let Some(constant) = op.attributes.as_ref().and_then(|it| it.constants.first())
        {
            self.constants.insert(op.results[0], constant.clone());
        }
        self.block().ops.push(op);
        Ok(())
    }

    /// Adds an argument to the current block. Those of the function's first block are the function's.
    pub fn argument(&mut self, ty: &str) -> Result<Value, Error> {
        let ty = self.parse_type(ty)?;
        let argument = self.new_value(ty);
        self.block().args.push(argument.value);
        Ok(argument)
    }

    /// Gives the function an attribute, as [`OpBuilder::attribute`] does an op. It is checked by [`FunctionBuilder::finish`].
    pub fn attribute(&mut self, name: &str, value: impl Display) {
        self.attributes.push((name.to_owned(), value.to_string()));
    }

    /// The block that ops and arguments are added to.
    pub fn current_block(&self) -> BlockId {
        let region = &self.regions[self.regions.len() - 1];
        BlockId { maker: self.maker, region: region.id, position: region.current }
    }

    /// Adds an empty block to the current region. The current block stays as it is.
    pub fn add_block(&mut self) -> BlockId {
        self.region().blocks.push(Block::default());
        BlockId { position: self.region().blocks.len() - 1, ..self.current_block() }
    }

    /// Makes `block`, which must be in the current region, the current block.
    pub fn switch_to(&mut self, block: BlockId) -> Result<(), Error> {
        self.region().current = self.own_block(block)?;
        Ok(())
    }

    /// Ends the current block by returning `results`, and gives the module with the function in it.
    /// Any other block that returns must have a `func.return` of the same types.
    pub fn finish(mut self, results: &[Value]) -> Result<Module, Error> {
        let returned = self.own(results)?;
        let exit = Function::exit(&self.module.inner.body, &returned);
        self.append(exit)?;
        let region = Region { blocks: std::mem::take(&mut self.region().blocks) };
        let (body, name) = (&self.module.inner.body, &self.name);
        let results = &Vec::from_iter(results.iter().filter_map(|value| value.ty));
        for (position, block) in region.blocks.iter().enumerate() {
            let Some(last @ Op::Foreign(terminator)) = block.ops.last() else {
                return refuse(format!("block {position} of @{name} has no terminator"));
            };
            let mut types = Vec::new();
            last.for_each_operand(|value| types.extend(body.type_of(value)));
            if terminator.name.as_str() == "func.return" && types != *results {
                return refuse(format!(
                    "@{name} returns {results:?}, but its block {position} returns {types:?}"
                ));
            }
        }
        let function = Function { name, results, region };
        let function = function
            .build(self.module.mlir(), body, &self.attributes)
            .or_else(|why| refuse(format!("@{name} {why}")))?;
        self.module.push_function(name, function)?;
        Ok(self.module)
    }
}
