//! Ops that no `.rules` file defines: their text is kept, and their values and regions are found.

use super::boundary::{self, After};
use super::names::Definer;
use super::parser::{Head, Parser, Place};
use super::scan::Scan;
use crate::cursor::{Cursor, Parsed, closer_of, invalid};
use plumb_ir::{ForeignOp, Op, Piece, Value, symbol};
use smallvec::SmallVec;

/// The value for `index` in a data layout: `index = 32`, or `#dlti.dl_entry<index, 32>`.
fn index_width(layout: &str) -> Option<&str> {
    let mut cursor = Cursor::new(layout);
    loop {
        let start = cursor.at;
        cursor.skip_token().ok()?;
        let is_entry = match cursor.since(start).of(layout) {
            "index" => cursor.eat(b'='),
            "#dlti.dl_entry" | "dl_entry" => {
                ["<", "index", ","].iter().all(|it| cursor.eat_token(it))
            }
            _ => false,
        };
        if is_entry {
            return Some(cursor.number().unwrap_or("?"));
        }
    }
}

impl Parser<'_> {
    /// Reads the rest of an op, after its name.
    pub(super) fn foreign_op(&mut self, head: &Head, place: Place) -> Parsed<Op> {
        let is_deferred = self.is_outline && !head.info.structure.symbol_table;
        let mut scan = Scan {
            pieces: Vec::new(),
            from: head.start,
            closers: SmallVec::new(),
            depth: 0,
            after: After::OpName,
            names: self.mentions(head),
            has_braces: false,
            target_attributes: Vec::new(),
        };
        if head.is_generic && self.cursor.peek() != b'(' {
            return self.cursor.expected("'(' to start operand list");
        }
        while scan.depth > 0 || !self.is_at_end(head, &scan)? {
            scan.after = match self.cursor.peek() {
                b'%' if is_deferred => self.cursor.skip_token().map(|()| After::Other),
                // What a function's own parentheses hold is read later, and it is often long.
                b'(' if is_deferred && head.info.structure.function && !head.is_generic => {
                    self.cursor.skip_brackets().map(|()| After::Other)
                }
                b'%' => self.value_in(head, &mut scan),
                b'{' => self.brace(head, &mut scan, place, is_deferred),
                _ => self.token_in(head, &mut scan),
            }?;
        }
        let origin = self.cursor.since(head.start);
        if !is_deferred && scan.from < self.cursor.last {
            scan.pieces.push(Piece::Text(self.cursor.since(scan.from)));
        }
        self.settle_names(head, &mut scan, place)?;
        let mut results = Vec::new();
        for &(name, count) in head.results {
            let first = self.names.define(name, count, Definer::Other)?;
            results.extend((first.0..first.0 + count).map(Value));
        }
        Ok(Op::Foreign(Box::new(ForeignOp {
            name: head.info.name,
            structure: head.info.structure,
            origin,
            results,
            pieces: scan.pieces,
            target_attributes: scan.target_attributes,
        })))
    }

    /// Whether the op is over, outside its brackets. The generic form's types end it, and are taken here.
    fn is_at_end(&mut self, head: &Head, scan: &Scan) -> Parsed<bool> {
        if !head.is_generic {
            return Ok(boundary::ends_op(self.cursor, scan.after) && !self.is_rebound_here());
        }
        if matches!(self.cursor.peek(), b'(' | b'[' | b'{' | b'<' | b'>') {
            return Ok(false);
        }
        if !self.cursor.eat(b':') {
            return self.cursor.expected("':' followed by operation type");
        }
        self.cursor.skip_type()?;
        self.cursor.location()?;
        Ok(true)
    }

    fn token_in(&mut self, head: &Head, scan: &mut Scan) -> Parsed<After> {
        let (start, byte) = (self.cursor.at, self.cursor.peek());
        if self.cursor.skip_listed_type() {
            return Ok(After::Joiner);
        }
        match byte {
            b'(' | b'[' => {
                scan.closers.push(closer_of(byte));
                scan.depth += 1;
            }
            b'<' if self.cursor.is_glued() => scan.closers.push(b'>'),
            b'>' if scan.closers.last() == Some(&b'>') => drop(scan.closers.pop()),
            0 | b')' | b']' | b'}' => {
                while scan.closers.last() == Some(&b'>') {
                    scan.closers.pop();
                }
                match scan.closers.pop() {
                    Some(closer) if closer == byte => scan.depth -= 1,
                    Some(closer) => return self.cursor.expected(&format!("'{}'", closer as char)),
                    None => return invalid(start, format!("unbalanced '{}'", byte as char)),
                }
            }
            _ => {}
        }
        self.cursor.skip_token()?;
        // What a dialect's attribute or type holds is its own text, which is kept whole.
        if matches!(byte, b'#' | b'!') && self.cursor.peek() == b'<' && self.cursor.is_glued() {
            self.cursor.skip_brackets()?;
            self.note_bracketed(start, scan);
            return Ok(After::Other);
        }
        // A dictionary inside an attribute, or on an argument, is not the op's.
        let is_own = scan.closers[..] == *b"}" || head.is_generic && scan.closers[..] == *b">}";
        if is_own && self.cursor.peek() == b'=' {
            let token = self.cursor.since(start).of(self.mlir.source);
            self.note_target_attribute(token.trim_matches('"'), scan)?;
        }
        Ok(match &self.mlir.source.as_bytes()[start..self.cursor.last] {
            b"," | b"=" | b":" | b"->" | b"<" => After::Joiner,
            b"attributes" if !head.is_generic => After::Attributes,
            _ => After::Other,
        })
    }

    fn note_target_attribute(&mut self, key: &str, scan: &mut Scan) -> Parsed<()> {
        let text = || {
            let mut value = self.cursor;
            value.bump();
            self.types.aliases.expand(self.mlir.source, value.skip_attribute()?)
        };
        if let Some(&name) = self.target_attributes.iter().find(|name| name.as_str() == key) {
            scan.target_attributes.push((name, symbol(&text()?)));
        }
        if key == "dlti.dl_spec"
            && let Some(width) = index_width(&text()?)
        {
            scan.target_attributes.push((symbol(plumb_ir::INDEX_LAYOUT), symbol(width)));
        }
        Ok(())
    }

    fn brace(
        &mut self,
        head: &Head,
        scan: &mut Scan,
        place: Place,
        is_deferred: bool,
    ) -> Parsed<After> {
        let structure = head.info.structure;
        let is_region = if head.is_generic {
            scan.depth == 1 && scan.closers.last() == Some(&b')')
        } else {
            let has_body = scan.depth == 0 && (structure.function || structure.symbol_table);
            scan.closers.last() != Some(&b'>')
                && boundary::opens_region(self.cursor, scan.after, has_body)
        };
        scan.has_braces = true;
        if !is_region {
            if !head.is_generic && !is_deferred && scan.depth == 0 {
                scan.names.note_braces(boundary::may_hold_ops(self.cursor, scan.after));
            }
            scan.closers.push(b'}');
            scan.depth += 1;
            self.cursor.bump();
            return Ok(After::Joiner);
        }
        if is_deferred {
            return self.cursor.skip_braces().map(|()| After::Region);
        }
        // A role's syntax tells that the braces hold ops.
        let holds_ops = || head.is_generic || self.mlir.registry.role(&head.info.name).is_some();
        if structure.sealed && !(self.is_unsealed && holds_ops()) {
            self.sealed_region(head, scan)?;
        } else {
            self.region_of(head, scan, place)?;
        }
        Ok(After::Region)
    }
}
