//! What lasts from one window to the next while a body is rewritten.

use crate::available::Available;
use crate::table::ValueTable;
use crate::usage::Survey;
use egg::Id;
use plumb_ir::{Block, KnownOp, Op, Type, Value, ValueInfo};
use rustc_hash::{FxHashMap, FxHashSet};
use std::num::NonZeroU32;

/// What is known of a body's values.
pub(crate) struct Values<'b> {
    pub infos: &'b mut Vec<ValueInfo>,
    pub survey: Survey,
    pub classes: Classes,
    /// What stands for each value whose op is gone, if anything outside its window uses it.
    pub replacements: ValueTable<Value>,
    /// Where the known op that defines each value has been put, if more windows follow in its region.
    pub places: ValueTable<Place>,
    /// For each constant that is used outside its window, an op that makes it.
    pub constants: FxHashMap<Value, KnownOp>,
    /// The values that stay although nothing uses them.
    pub kept: FxHashSet<Value>,
    /// Why no rule lowered the illegal op with this first result.
    pub reasons: FxHashMap<Value, Vec<String>>,
    regions: u32,
}

impl<'b> Values<'b> {
    pub fn new(infos: &'b mut Vec<ValueInfo>, survey: Survey) -> Values<'b> {
        Values {
            infos,
            survey,
            classes: Classes::default(),
            replacements: ValueTable::default(),
            places: ValueTable::default(),
            constants: FxHashMap::default(),
            kept: FxHashSet::default(),
            reasons: FxHashMap::default(),
            regions: 0,
        }
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(next) = self.replacements.get(value) {
            value = next;
        }
        value
    }

    pub fn fresh(&mut self, ty: Type) -> Value {
        self.infos.push(ValueInfo { ty: Some(ty), ..ValueInfo::default() });
        Value(self.infos.len() as u32 - 1)
    }

    pub fn start_region(&mut self) -> Finished {
        let region = NonZeroU32::MIN.saturating_add(self.regions);
        self.regions += 1;
        let available = Available::default();
        Finished { region, blocks: Vec::new(), available, has_more_windows: false }
    }
}

/// The class of each value that the window has met.
#[derive(Default)]
pub(crate) struct Classes {
    /// Each entry has the number of the window that wrote it.
    entries: ValueTable<(NonZeroU32, Id)>,
    earlier_windows: u32,
}

impl Classes {
    fn window(&self) -> NonZeroU32 {
        NonZeroU32::MIN.saturating_add(self.earlier_windows)
    }

    #[inline]
    pub fn get(&self, value: Value) -> Option<Id> {
        let (window, class) = self.entries.get(value)?;
        (window == self.window()).then_some(class)
    }

    #[inline]
    pub fn insert(&mut self, value: Value, class: Id) {
        self.entries.insert(value, (self.window(), class));
    }

    pub fn end_window(&mut self) {
        self.earlier_windows += 1;
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Place {
    region: NonZeroU32,
    block: u32,
    index: u32,
}

/// The finished part of the region that is being rewritten.
pub(crate) struct Finished {
    region: NonZeroU32,
    pub blocks: Vec<Block>,
    pub available: Available,
    pub has_more_windows: bool,
}

impl Finished {
    /// The ops of the block that is being rewritten.
    pub fn ops(&mut self) -> &mut Vec<Op> {
        &mut self.blocks.last_mut().expect("a block has been entered").ops
    }

    /// Where the next op will stand.
    pub fn next_place(&mut self) -> Place {
        let (block, index) = (self.blocks.len() as u32 - 1, self.ops().len() as u32);
        Place { region: self.region, block, index }
    }

    /// No op is seen from another region.
    pub fn op_at(&self, place: Place) -> Option<&KnownOp> {
        let block =
            self.blocks.get(place.block as usize).filter(|_| place.region == self.region)?;
        match &block.ops[place.index as usize] {
            Op::Known(op) => Some(op),
            Op::Foreign(_) => None,
        }
    }
}
