//! Most ops are spelled like an earlier one but for the names of their values, and are spelled only once.

use super::syntax::{Spelled, spell};
use bytestring::ByteString;
use plumb_ir::{Attributes, KnownOp, Modes, OpKey, Registry, Type, Value};
use rustc_hash::{FxHashMap, FxHasher};
use std::collections::hash_map::Entry;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// How much text is remembered at a time.
const MAX_BYTES: usize = 1 << 18;

/// The text of an op, and all that it depends on.
struct CachedOp {
    op: OpKey,
    modes: Modes,
    attributes: Option<Arc<Attributes>>,
    is_generic: bool,
    /// Those of the operands, then those of the results.
    types: Vec<Type>,
    spelled: Spelled,
}

/// What a thread has printed so far, with one registry. Keeping it from one call to the next saves time.
#[derive(Default)]
pub struct PrintCache {
    /// By hash, so that looking for one builds no key. Of two with the same hash, the later stays.
    ops: FxHashMap<u64, CachedOp>,
    bytes: usize,
    /// Whether an op's custom form has its operands in their order.
    pub(super) operands_in_order: FxHashMap<OpKey, bool>,
}

/// Equal constants are spelled differently if only one was written in hex.
fn hex_digits(attributes: &Option<Arc<Attributes>>) -> impl Iterator<Item = Option<&ByteString>> {
    attributes.iter().flat_map(|it| &it.constants).map(|constant| constant.words()?.as_hex())
}

impl PrintCache {
    #[inline]
    pub(super) fn spelled(
        &mut self,
        registry: &Registry,
        op: &KnownOp,
        type_of: impl Fn(Value) -> Type,
        is_generic: bool,
    ) -> &Spelled {
        if self.bytes > MAX_BYTES {
            *self = PrintCache::default();
        }
        let types = || op.operands.iter().chain(&op.results).map(|value| type_of(*value));
        let mut hasher = FxHasher::default();
        (op.op, op.modes, &op.attributes).hash(&mut hasher);
        types().for_each(|ty| ty.hash(&mut hasher));
        let fits = |known: &CachedOp| {
            let mut expected = known.types.iter();
            (known.op, known.modes, known.is_generic) == (op.op, op.modes, is_generic)
                && known.attributes == op.attributes
                && hex_digits(&known.attributes).eq(hex_digits(&op.attributes))
                && types().all(|ty| expected.next() == Some(&ty))
                && expected.next().is_none()
        };
        match self.ops.entry(hasher.finish()) {
            Entry::Occupied(known) if fits(known.get()) => &known.into_mut().spelled,
            entry => {
                let types: Vec<_> = types().collect();
                let spelled = spell(registry.op(op.op), op, &types, is_generic);
                self.bytes += spelled.text.len();
                let (modes, attributes) = (op.modes, op.attributes.clone());
                let cached = CachedOp { op: op.op, modes, attributes, is_generic, types, spelled };
                &entry.insert_entry(cached).into_mut().spelled
            }
        }
    }
}
