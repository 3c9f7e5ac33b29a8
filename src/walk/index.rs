//! Numbers a module's ops, blocks and regions, and finds what defines and uses each value.
//!
//! The ops of a block have consecutive numbers, and so have the blocks of a region and the regions of an op.

use crate::Module;
use plumb_ir::{Block, ForeignOp, Op, Piece, Region, Type, Value};
use plumb_mlir::{ForeignText, Reader};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Default)]
pub(super) struct Links {
    /// The number of what holds it. The module's own region, which is the first, has none.
    pub parent: u32,
    pub first_child: u32,
}

/// A result of an op or an argument of a block: the number of that, and the value's position.
#[derive(Clone, Copy)]
pub(super) enum Site {
    Result(u32, u32),
    Argument(u32, u32),
}

#[derive(Default)]
pub(crate) struct Index {
    pub(super) ops: Vec<Links>,
    pub(super) blocks: Vec<Links>,
    /// Each with its position among the pieces of its op.
    pub(super) regions: Vec<(Links, usize)>,
    /// Each block after the first of its region, by that region and its label.
    pub(super) labels: FxHashMap<(u32, String), u32>,
    /// The first op that defines each symbol.
    pub(super) symbols: FxHashMap<String, u32>,
    pub(super) types: Vec<Option<Type>>,
    pub(super) definitions: Vec<Option<Site>>,
    /// A value, an op, and which operand it is there; sorted by value, and then as written.
    pub(super) uses: Vec<(Value, u32, u32)>,
    pub(super) replacements: Vec<Option<Value>>,
}

/// The arguments that the text of `op` gives to the region that is its piece number `piece`.
pub(super) fn entry_arguments(op: &ForeignOp, piece: usize) -> impl Iterator<Item = Value> {
    let before = op.pieces[..piece].rsplit(|it| matches!(it, Piece::Region(_))).next();
    let argument = |it: &Piece| if let Piece::Argument(value) = it { Some(*value) } else { None };
    before.into_iter().flatten().filter_map(argument)
}

pub(super) fn results(op: &Op) -> &[Value] {
    match op {
        Op::Known(op) => &op.results,
        Op::Foreign(op) => &op.results,
    }
}

struct Indexer<'m> {
    module: &'m Module,
    text: ForeignText<'m>,
    index: Index,
}

impl Index {
    pub fn of(module: &Module) -> Index {
        let body = &module.inner.body;
        let index = Index {
            regions: vec![Default::default()],
            types: body.values.iter().map(|info| info.ty).collect(),
            definitions: vec![None; body.values.len()],
            ..Index::default()
        };
        let mut indexer =
            Indexer { module, text: ForeignText::new(module.mlir(), &module.inner), index };
        indexer.region(0, &body.region, Vec::new(), true);
        let mut index = indexer.index;
        index.uses.sort_by_key(|(value, ..)| *value);
        let mut is_live = Vec::from_iter(index.definitions.iter().map(Option::is_some));
        index.uses.iter().for_each(|(value, ..)| is_live[value.0 as usize] = true);
        Index { replacements: module.replacements.resolve(&is_live), ..index }
    }
}

impl Indexer<'_> {
    fn region(&mut self, id: u32, region: &Region, mut arguments: Vec<Value>, has_symbols: bool) {
        let first = self.index.blocks.len() as u32;
        self.index.regions[id as usize].0.first_child = first;
        self.index
            .blocks
            .extend(region.blocks.iter().map(|_| Links { parent: id, first_child: 0 }));
        for (number, block) in (first..).zip(&region.blocks) {
            if number > first {
                let label = Reader::bare(&self.module.source).label(block).map(str::to_owned);
                let label = label.unwrap_or_else(|| format!("^bb{}", number - first));
                self.index.labels.insert((id, label), number);
            }
            for (position, value) in
                (0..).zip(arguments.drain(..).chain(block.args.iter().copied()))
            {
                self.index.definitions[value.0 as usize] = Some(Site::Argument(number, position));
            }
            self.block(number, block, has_symbols);
        }
    }

    fn block(&mut self, id: u32, block: &Block, has_symbols: bool) {
        let first = self.index.ops.len() as u32;
        self.index.blocks[id as usize].first_child = first;
        self.index.ops.extend(block.ops.iter().map(|_| Links { parent: id, first_child: 0 }));
        for (number, op) in (first..).zip(&block.ops) {
            let (index, mut operands) = (&mut self.index, 0);
            let mut is_typed =
                results(op).iter().all(|value| index.types[value.0 as usize].is_some());
            op.for_each_operand(|value| {
                index.uses.push((value, number, operands));
                is_typed &= index.types[value.0 as usize].is_some();
                operands += 1;
            });
            for (position, value) in (0..).zip(results(op)) {
                index.definitions[value.0 as usize] = Some(Site::Result(number, position));
            }
            let Op::Foreign(op) = op else { continue };
            if let Some(symbol) = has_symbols.then(|| self.module.mlir().symbol(op)).flatten() {
                let symbol = plumb_mlir::strings::unescape(symbol).unwrap_or(symbol.to_owned());
                index.symbols.entry(symbol).or_insert(number);
            }
            for (value, ty) in if is_typed { Vec::new() } else { self.text.value_types(op) } {
                index.types[value.0 as usize].get_or_insert(ty);
            }
            self.regions_of(number, op);
        }
    }

    fn regions_of(&mut self, id: u32, op: &ForeignOp) {
        let first = self.index.regions.len() as u32;
        self.index.ops[id as usize].first_child = first;
        let pieces = (0..op.pieces.len()).filter(|at| matches!(op.pieces[*at], Piece::Region(_)));
        self.index
            .regions
            .extend(pieces.clone().map(|at| (Links { parent: id, first_child: 0 }, at)));
        for ((number, piece), region) in (first..).zip(pieces).zip(op.regions()) {
            self.region(
                number,
                region,
                entry_arguments(op, piece).collect(),
                op.structure.symbol_table,
            );
        }
    }
}
