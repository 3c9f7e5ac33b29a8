//! Known ops: copied from the source where they stand unchanged, and otherwise spelled afresh.

use super::syntax::spell;
use super::{Form, Printer};
use crate::Mlir;
use crate::cursor::{Cursor, short};
use plumb_ir::{Body, ForeignOp, KnownOp, Piece, Structure, SyntaxPiece, Text, symbol};

impl Mlir<'_> {
    /// `op` in generic form and without its values, for a [`Reader`](crate::Reader) to take its attributes from.
    pub fn as_foreign(self, body: &Body, op: &KnownOp) -> ForeignOp {
        let values = op.operands.iter().chain(&op.results);
        let types: Vec<_> = values.filter_map(|value| body.type_of(*value)).collect();
        let def = self.registry.op(op.op);
        ForeignOp {
            name: symbol(&def.name),
            structure: Structure::default(),
            origin: Text::default(),
            results: Vec::new(),
            pieces: vec![Piece::Made(spell(def, op, &types, true).text.into_string().into())],
            target_attributes: Vec::new(),
        }
    }
}

impl Printer<'_> {
    pub(super) fn known_op(&mut self, op: &KnownOp) {
        if self.options.form == Form::AsWritten && !op.is_new && self.copy(op) {
            return;
        }
        self.names.write_results(&mut self.out, &op.results);
        let is_generic = self.options.form == Form::Generic;
        let type_of = |value| self.names.type_of(value);
        let spelled = self.memory.spelled(self.mlir.registry, op, type_of, is_generic);
        let mut from = 0;
        for &(at, operand) in &spelled.gaps {
            self.out.append(&spelled.text, from..at);
            self.names.write(&mut self.out, op.operands[operand]);
            from = at;
        }
        self.out.append(&spelled.text, from..spelled.text.len());
        if !op.location.is_empty() {
            self.out.push(' ');
            self.code(op.location.range());
        }
    }

    /// Writes an op that no rewrite made as it was written, but for the names of its operands. That
    /// needs each `%` in its text to start a value's name, and the operands to stand in their order.
    fn copy(&mut self, op: &KnownOp) -> bool {
        let (source, origin) = (self.mlir.source, op.origin.range());
        let is_named = op.results.iter().all(|value| !self.names.is_renamed(*value));
        let Some(mut next) = short::find(source, origin.clone(), *b"=").filter(|_| is_named) else {
            return false;
        };
        if op.operands.len() > 1 && !self.has_operands_in_order(op) {
            return false;
        }
        let (start, mut from, mut operands) = (self.out.len(), origin.start, op.operands.iter());
        let text = &source[..origin.end];
        // A constant has no name to replace, and may be megabytes long.
        let end = if op.operands.is_empty() { next } else { origin.end };
        while let Some(at) = short::find(source, next..end, *b"%") {
            let mut cursor = Cursor { text, at, last: at };
            let (Some(&operand), Ok(written)) = (operands.next(), cursor.value_use()) else {
                self.out.truncate(start);
                return false;
            };
            if !self.names.is_written_as(operand, text, written) {
                self.code(from..at);
                self.names.write(&mut self.out, operand);
                from = cursor.last;
            }
            next = at + 1;
        }
        self.code(from..origin.end);
        true
    }

    fn has_operands_in_order(&mut self, op: &KnownOp) -> bool {
        *self.memory.operands_in_order.entry(op.op).or_insert_with(|| {
            let def = self.mlir.registry.op(op.op);
            let operand = |piece: &SyntaxPiece| match piece {
                SyntaxPiece::Param(index) if !def.params[*index].is_attr => Some(*index),
                _ => None,
            };
            def.syntax.iter().flatten().filter_map(operand).is_sorted()
        })
    }
}
