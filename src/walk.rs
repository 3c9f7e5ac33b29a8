//! Walking a module: its regions and blocks, and from a value to what defines and uses it.

mod index;
mod op;

pub(crate) use index::Index;
pub use op::Op;

use crate::{Module, Value};
use index::{Site, entry_arguments};
use plumb_ir::Piece;
use std::fmt;
use std::sync::Arc;

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition<'m> {
    /// The result of an op, by its position.
    Result(Op<'m>, usize),
    /// The argument of a block, by its position. A function's arguments are those of its first block.
    Argument(Block<'m>, usize),
}

impl Module {
    fn index(&self) -> &Index {
        self.index.get_or_init(|| Arc::new(Index::of(self)))
    }

    fn value(&self, value: plumb_ir::Value) -> Value {
        Value { maker: self.makers.of(value), value, ty: self.index().types[value.0 as usize] }
    }

    /// The number of `value`, if it was made in this module.
    fn number_of(&self, Value { maker, value, .. }: Value) -> Option<usize> {
        let number = value.0 as usize;
        (number < self.inner.body.values.len() && self.makers.of(value) == maker).then_some(number)
    }

    /// The block that holds the ops at the top of the file.
    pub fn body(&self) -> Block<'_> {
        Block(Handle { module: self, id: 0 })
    }

    /// Every op in the order written: each comes before those in its regions.
    pub fn ops(&self) -> Vec<Op<'_>> {
        self.body().walk()
    }

    /// The functions of every dialect, and their declarations, in the order written.
    pub fn functions(&self) -> Vec<Op<'_>> {
        self.ops().into_iter().filter(|op| op.is_function()).collect()
    }

    /// The first op that defines the symbol `name`, which has no `@`.
    pub fn lookup(&self, name: &str) -> Option<Op<'_>> {
        self.index().symbols.get(name).map(|id| Op(Handle { module: self, id: *id }))
    }

    /// What defines `value`. `None` if it is gone or is another module's, or if an op of unknown syntax may have
    /// given its name a new meaning.
    pub fn definition(&self, value: Value) -> Option<Definition<'_>> {
        let at = |id| Handle { module: self, id };
        Some(match self.index().definitions[self.number_of(value)?]? {
            Site::Result(op, position) => Definition::Result(Op(at(op)), position as usize),
            Site::Argument(block, position) => {
                Definition::Argument(Block(at(block)), position as usize)
            }
        })
    }

    /// The op whose result `value` is.
    pub fn defining_op(&self, value: Value) -> Option<Op<'_>> {
        if let Definition::Result(op, _) = self.definition(value)? { Some(op) } else { None }
    }

    /// Each use of `value` in the order written: an op, and which of its operands it is.
    pub fn uses(&self, value: Value) -> Vec<(Op<'_>, usize)> {
        let uses = if self.number_of(value).is_some() { &self.index().uses[..] } else { &[] };
        let rest = uses[uses.partition_point(|it| it.0 < value.value)..].iter();
        let own = rest.take_while(|it| it.0 == value.value);
        own.map(|&(_, id, position)| (Op(Handle { module: self, id }), position as usize)).collect()
    }

    /// The ops that use `value`, each once, in the order written.
    pub fn users(&self, value: Value) -> Vec<Op<'_>> {
        let mut users = Vec::from_iter(self.uses(value).into_iter().map(|(op, _)| op));
        users.dedup();
        users
    }

    /// What `value` has become in all the passes so far: itself, or the value that replaced it or was merged
    /// with it. After a conversion that may be of the type that holds the old one. `None` if nothing computes it
    /// any more, or if it is another module's.
    pub fn replacement(&self, value: Value) -> Option<Value> {
        self.index().replacements[self.number_of(value)?].map(|value| self.value(value))
    }
}

/// An op, a block or a region, by its number in the [`Index`].
#[derive(Clone, Copy)]
struct Handle<'m> {
    module: &'m Module,
    id: u32,
}

impl<'m> Handle<'m> {
    fn index(self) -> &'m Index {
        self.module.index()
    }

    fn at(self, id: u32) -> Handle<'m> {
        Handle { id, ..self }
    }

    fn run(
        self,
        first: u32,
        count: usize,
    ) -> impl DoubleEndedIterator<Item = Handle<'m>> + ExactSizeIterator {
        (first..first + count as u32).map(move |id| self.at(id))
    }
}

impl PartialEq for Handle<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.module, other.module) && self.id == other.id
    }
}

impl Eq for Handle<'_> {}

impl std::hash::Hash for Handle<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl fmt::Debug for Handle<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(f)
    }
}

/// One region of an [`Op`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region<'m>(Handle<'m>);

impl<'m> Region<'m> {
    /// The op that holds it, and which of its pieces it is.
    fn holder(self) -> Option<(&'m plumb_ir::ForeignOp, usize)> {
        Some((self.parent_op()?.foreign()?, self.0.index().regions[self.0.id as usize].1))
    }

    fn inner(self) -> &'m plumb_ir::Region {
        match self.holder().map(|(op, piece)| &op.pieces[piece]) {
            Some(Piece::Region(region)) => region,
            _ => &self.0.module.inner.body.region,
        }
    }

    fn first_block(self) -> u32 {
        self.0.index().regions[self.0.id as usize].0.first_child
    }

    /// Its blocks. The first is the entry.
    pub fn blocks(self) -> Vec<Block<'m>> {
        self.0.run(self.first_block(), self.inner().blocks.len()).map(Block).collect()
    }

    /// The op that holds it. `None` for the region of [`Module::body`].
    pub fn parent_op(self) -> Option<Op<'m>> {
        (self.0.id > 0).then(|| Op(self.0.at(self.0.index().regions[self.0.id as usize].0.parent)))
    }
}

/// One block of a [`Region`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block<'m>(Handle<'m>);

impl<'m> Block<'m> {
    fn inner(self) -> &'m plumb_ir::Block {
        &self.region().inner().blocks[self.position()]
    }

    fn first_op(self) -> u32 {
        self.0.index().blocks[self.0.id as usize].first_child
    }

    /// The region that holds it.
    pub fn region(self) -> Region<'m> {
        Region(self.0.at(self.0.index().blocks[self.0.id as usize].parent))
    }

    /// Which of its region's blocks it is.
    pub fn position(self) -> usize {
        (self.0.id - self.region().first_block()) as usize
    }

    /// Its arguments, with those that a custom form names before the region, as a function or a loop does.
    pub fn arguments(self) -> Vec<Value> {
        let holder = self.region().holder().filter(|_| self.position() == 0);
        let named = holder.into_iter().flat_map(|(op, piece)| entry_arguments(op, piece));
        named.chain(self.inner().args.iter().copied()).map(|it| self.0.module.value(it)).collect()
    }

    /// Its ops, but not those in their regions.
    pub fn ops(self) -> Vec<Op<'m>> {
        self.0.run(self.first_op(), self.inner().ops.len()).map(Op).collect()
    }

    /// Its ops, each before those in its regions.
    pub fn walk(self) -> Vec<Op<'m>> {
        walk(self.ops())
    }
}

/// `ops`, each before those in its regions.
fn walk(mut ops: Vec<Op<'_>>) -> Vec<Op<'_>> {
    let mut all = Vec::new();
    ops.reverse();
    while let Some(op) = ops.pop() {
        all.push(op);
        ops.extend(op.regions().into_iter().flat_map(Region::blocks).flat_map(Block::ops).rev());
    }
    all
}
