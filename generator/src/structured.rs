//! An op that has a role and no definition, as a node of a program.

use crate::program::Use;
use plumb_ir::{Body, Op, Region, Registry, Symbol, Type, Value};
use plumb_mlir::{Generic, Mlir};

/// Marks the operands, block arguments and results that hand one value on. They can only be removed together.
pub type Thread = u32;

/// A result or a block's argument.
pub type Slot = (Type, Option<Thread>);

pub type Operand = (Use, Option<Thread>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Structured {
    pub op: Symbol,
    /// What tells it from other uses of the op in a report, such as its combining kind; or empty.
    pub detail: String,
    /// Its groups of operands, in the generic form's order.
    pub operands: Vec<Vec<Operand>>,
    pub has_segment_sizes: bool,
    /// Names, each with the text of its attribute.
    pub attributes: Vec<(String, String)>,
    /// It takes this many of the regions that were started before it and that no other op has taken.
    pub regions: usize,
    pub results: Vec<Slot>,
    pub is_terminator: bool,
    /// Whether it, or an op in it, writes memory.
    pub writes: bool,
}

impl Structured {
    /// Its name with its detail, as in `scf.for[unsigned]`.
    pub fn spelled(&self) -> String {
        match &self.detail[..] {
            "" => self.op.to_string(),
            detail => format!("{}[{detail}]", self.op),
        }
    }

    /// The op in generic form.
    pub(crate) fn build(
        &self,
        (registry, body): (&Registry, &Body),
        operands: Vec<Value>,
        results: Vec<Value>,
        regions: Vec<Region>,
    ) -> Op {
        let mut attributes = self.attributes.clone();
        if self.has_segment_sizes {
            let sizes = self.operands.iter().map(Vec::len);
            attributes.push(("operandSegmentSizes".into(), array("i32", sizes)));
        }
        let name = self.op.to_string();
        let op = Generic { name, operands, results, attributes, regions, successors: Vec::new() };
        op.build(Mlir::new("", registry), body).expect("a generated op is well formed")
    }
}

/// The text of a dense array attribute.
pub(crate) fn array(elem: &str, items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    format!("array<{elem}{}{}>", if items.is_empty() { "" } else { ": " }, items.join(", "))
}
