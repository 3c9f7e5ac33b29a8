//! `llvm.call` of an extern, read as a known op.

use super::parser::{Head, Parser};
use super::syntax::Draft;
use crate::cursor::{Cursor, Parsed, Stop};
use plumb_ir::OpDef;

/// The properties of a plain call, without their spaces. Any other may change what the call means.
const PLAIN: [&str; 4] = [
    "CConv=#llvm.cconv<ccc>",
    "TailCallKind=#llvm.tailcallkind<none>",
    "fastmathFlags=#llvm.fastmath<none>",
    "op_bundle_sizes=array<i32>",
];

/// The callee that a generic call's properties name, if the call is a plain one.
fn plain_callee<'s>(cursor: &mut Cursor<'s>) -> Option<&'s str> {
    (cursor.eat(b'<') && cursor.eat(b'{')).then_some(())?;
    let mut callee = None;
    while let Some(entry) = cursor.dictionary_entry().ok()? {
        match entry.key {
            "callee" => callee = Some(entry.value.of(cursor.text)),
            "operandSegmentSizes" => {}
            _ if PLAIN.contains(&&entry.whole.of(cursor.text).replace(' ', "")[..]) => {}
            _ => return None,
        }
    }
    callee.filter(|_| cursor.eat(b'>'))
}

impl<'s> Parser<'s> {
    /// The extern that the call at the cursor names.
    pub(super) fn callee(&self, head: &Head) -> Option<&'s OpDef> {
        let mut cursor = self.cursor;
        if head.is_generic {
            (cursor.peek() == b'(').then(|| cursor.skip_brackets().ok())??;
            return self.mlir.registry.find_op(plain_callee(&mut cursor)?);
        }
        cursor.skip_token().ok()?;
        let name = cursor.since(self.cursor.at).of(self.mlir.source);
        self.mlir.registry.find_op(name).filter(|def| def.callee().is_some())
    }

    pub(super) fn call(&mut self, head: &Head, def: &OpDef, draft: &mut Draft) -> Parsed<()> {
        if !head.is_generic {
            self.cursor.skip_token()?;
        }
        let operands = self.operand_list()?;
        if head.is_generic {
            plain_callee(&mut self.cursor).ok_or(Stop::Unsupported)?;
        }
        self.functional_type(def, &operands, draft, head.name_at)
    }
}
