//! What the data layout around a function says: the width of `index`, and the order of bytes.

use crate::attributes::Attributes;
use crate::execute::{Code, Stop};
use crate::walk::each_op;
use plumb_ir::{Meaning, Op, Region, Scalar};
use plumb_mlir::{Attribute, Owner};
use std::collections::BTreeSet;

/// The width of `index` where nothing says otherwise.
pub(crate) const INDEX_BITS: u32 = 64;

/// The widths of the integers that `region` casts to or from `index`.
pub(crate) fn index_widths(code: Code, region: &Region) -> BTreeSet<u32> {
    let mut widths = BTreeSet::new();
    each_op(region, &mut |op| {
        if let Op::Known(op) = op
            && matches!(code.mlir.registry.op(op.op).meaning, Meaning::Cast)
            && let [Some(from), Some(to)] =
                [op.operands[0], op.results[0]].map(|it| code.body.type_of(it))
            && let (Scalar::Index, Scalar::Int(width, _)) | (Scalar::Int(width, _), Scalar::Index) =
                (from.elem(), to.elem())
        {
            widths.insert(width);
        }
    });
    widths
}

pub(super) struct DataLayout {
    pub index_bits: Option<u32>,
    /// The width of a pointer in `llvm.data_layout`, which a lowering may or may not give `index`.
    pub pointer_bits: Option<u32>,
    pub is_little_endian: bool,
}

impl DataLayout {
    pub fn of(attributes: &Attributes) -> Result<DataLayout, Stop> {
        let llvm = attributes.get(Owner::Module, "llvm.data_layout").and_then(Attribute::text);
        let entries = || llvm.into_iter().flat_map(|it| it.trim_matches('"').split('-'));
        let pointer = entries().find_map(|it| it.strip_prefix("p:").or(it.strip_prefix("p0:")));
        let pointer_bits = pointer.and_then(|it| it.split(':').next()?.parse().ok());
        // Where nothing is said the order is little-endian, but a triple says it in too many ways.
        let mut is_little_endian = match llvm {
            Some(_) => entries().all(|it| !it.contains(['E', '\\'])),
            None => attributes.get(Owner::Module, "llvm.target_triple").is_none(),
        };

        let mut index_bits = None;
        let specs = attributes.0.iter().filter(|(name, _)| name.0 <= Owner::Function);
        let specs = specs.flat_map(|(name, values)| values.iter().map(move |it| (name, it)));
        for (name, spec) in specs.filter_map(|(name, it)| Some((name, it.text()?))) {
            let words: Vec<_> = spec.split(' ').collect();
            if !words[0].starts_with("#dlti") {
                continue;
            }
            let says = |word: &str| spec.contains(word);
            is_little_endian &= !says("\\") && (!says("endianness") || says("\"little\""));
            for at in (0..words.len()).filter(|at| words[*at] == "index") {
                let bits = words.get(at + 2).and_then(|it| it.parse().ok());
                let bits =
                    bits.filter(|bits| (1..=64).contains(bits) && words[0] == "#dlti.dl_spec");
                let message = || format!("the width of `index` in {name} cannot be read");
                index_bits = Some(bits.ok_or_else(|| Stop::unsupported(message()))?);
            }
        }
        Ok(DataLayout { index_bits, pointer_bits, is_little_endian })
    }
}
