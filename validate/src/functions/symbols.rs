//! The functions and globals beside a function.

use super::file::Function;
use crate::attributes::{Attributes, Influence};
use crate::walk::{EMPTY, regions};
use plumb_ir::ForeignOp;
use plumb_mlir::{Owner, Properties};

/// The linkages under which no other definition can take a function's place, the private ones first.
const LINKAGES: [&str; 2] = ["#llvm.linkage < private >", "#llvm.linkage < internal >"];

pub(crate) struct Symbol<'a> {
    pub op: &'a ForeignOp,
    beside: &'a Function<'a>,
}

impl<'a> Function<'a> {
    pub(crate) fn beside(&'a self, name: &str) -> Option<Symbol<'a>> {
        Some(Symbol { op: self.around.symbols.get(name)?, beside: self })
    }

    fn own_attributes(&self) -> Option<Attributes> {
        Some(Attributes::default().with(Properties::of_function(&self.file.reader, self.op)?))
    }

    /// Whether nothing outside its file can call it.
    pub(super) fn is_private(&self) -> bool {
        self.own_attributes().is_some_and(|own| {
            let text = |name| own.get(Owner::Function, name).and_then(|it| it.text());
            text("sym_visibility") == Some("\"private\"")
                || text("linkage").is_some_and(|it| LINKAGES.contains(&it))
        })
    }
}

impl<'a> Symbol<'a> {
    /// The function that it is, if a call means just what its body does, or anything where it has none.
    pub fn plain_function(self) -> Option<Function<'a>> {
        let Function { file, around, .. } = self.beside;
        let name = file.mlir.symbol(self.op).filter(|_| self.op.structure.function)?;
        let region = regions(self.op).find(|region| !region.blocks.is_empty()).unwrap_or(EMPTY);
        let function = Function { name, op: self.op, region, around: around.clone(), file };
        let own = function.own_attributes()?;
        let is_plain = match region.blocks.is_empty() {
            true => own.0.keys().all(|name| name.1 == "sym_visibility"),
            false => {
                let linkage =
                    own.get(Owner::Function, "linkage").map(|it| it.text().unwrap_or_default());
                own.with_influence(file.mlir.registry, Influence::Limits).is_none()
                    && own.0.keys().all(|name| {
                        !["memory_effects", "llvm.readnone", "will_return"].contains(&&name.1[..])
                    })
                    && linkage.is_none_or(|it| LINKAGES.contains(&it))
            }
        };
        is_plain.then_some(function)
    }
}
