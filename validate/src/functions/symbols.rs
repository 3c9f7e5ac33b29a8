//! The functions and globals beside a function.

use super::file::{File, Function};
use crate::attributes::{Attributes, Influence};
use crate::reading::{self, Reading};
use crate::walk::{EMPTY, each_op, regions};
use plumb_ir::{ForeignOp, Op, Role};
use plumb_mlir::{Attribute, Owner, Properties, Token};
use std::rc::Rc;

const PRIVATE: &str = "\"private\"";

/// The linkages under which no other definition can take a function's place.
const LINKAGES: [&str; 2] = ["#llvm.linkage < private >", "#llvm.linkage < internal >"];

pub(crate) struct Symbol<'a> {
    pub op: &'a ForeignOp,
    beside: &'a Function<'a>,
}

impl File<'_> {
    /// How often the text has the symbol `name`, with an `@` or in quotes. Comments count too.
    fn count_of(&self, name: &str) -> usize {
        let source = self.mlir.source;
        let is_letter = |it: char| it.is_alphanumeric() || "_$.".contains(it);
        let is_whole = |(at, _): &(usize, &str)| {
            source[..*at].ends_with(['@', '"']) && !source[at + name.len()..].starts_with(is_letter)
        };
        source.match_indices(name).filter(is_whole).count()
    }

    /// Whether it may define or use the symbol `name`.
    pub(super) fn mentions(&self, name: &str) -> bool {
        name.is_empty() || name.contains('\\') || self.count_of(name) > 0
    }

    pub(super) fn global<'a>(&'a self, op: &'a ForeignOp) -> Option<Rc<Reading<'a>>> {
        let def = self.mlir.registry.role(&op.name).filter(|def| def.role == Role::Global)?;
        reading::read(self.code(), op, def).ok()
    }

    pub(super) fn is_private_global(&self, op: &ForeignOp) -> bool {
        self.global(op).is_some_and(|global| {
            global.attribute("sym_visibility").and_then(|it| it.text()) == Some(PRIVATE)
        })
    }
}

impl<'a> Function<'a> {
    /// Whether some op in its file names it.
    pub(super) fn is_used(&self) -> bool {
        let (code, mut is_used) = (self.file.code(), false);
        let spellings = [format!("@{}", self.name), format!("@\"{}\"", self.name)];
        let is_it =
            |it: &Attribute| it.text().is_some_and(|it| spellings.contains(&it.replace(' ', "")));
        each_op(&code.body.region, &mut |op| {
            if let Op::Foreign(op) = op
                && !op.structure.function
                && let Some(parts) = code.reader.parts(op)
            {
                is_used |= parts.attributes.values().any(is_it)
                    || parts
                        .tokens
                        .iter()
                        .any(|token| matches!(token, Token::Literal(it) if is_it(it)));
            }
        });
        is_used
    }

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
            text("sym_visibility") == Some(PRIVATE)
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
                        !["memory_effects", "llvm.readnone", "will_return", "CConv"]
                            .contains(&&name.1[..])
                    })
                    && linkage.is_none_or(|it| LINKAGES.contains(&it))
            }
        };
        is_plain.then_some(function)
    }
}
