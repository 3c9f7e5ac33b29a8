//! A [`Module`] to MLIR text: one op to a line, foreign ops as they were written.

mod aliases;
mod cache;
mod capture;
mod constant;
mod known;
mod names;
mod printed;
mod syntax;

pub use aliases::without_unused_aliases;
pub use cache::PrintCache;
pub use constant::print_constant;
pub use printed::Printed;

use crate::cursor::{Cursor, code_pieces, comments, short};
use crate::{Mlir, Module};
use names::{Names, write_number};
use plumb_ir::{Block, Body, ForeignOp, Op, Piece, Region, Text};
use std::ops::Range;

/// How known ops are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// As in the source if no rewrite made them, and otherwise as [`Form::Custom`].
    #[default]
    AsWritten,
    /// In custom form, if they have one.
    Custom,
    Generic,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct PrintOptions {
    pub form: Form,
    pub keep_comments: bool,
}

pub(crate) struct Printer<'a> {
    mlir: Mlir<'a>,
    options: PrintOptions,
    pub out: Printed,
    pub memory: PrintCache,
    names: Names<'a>,
    /// Where the search for comments to keep goes on.
    comments_from: u32,
    /// The offsets in `out` where the ops that an outline only skipped belong.
    pub gaps: Vec<usize>,
}

fn origin_of(op: &Op) -> Text {
    match op {
        Op::Known(op) => op.origin,
        Op::Foreign(op) => op.origin,
    }
}

/// Takes the next argument of a block's header, with the mark before it.
fn argument_location(cursor: &mut Cursor) -> Option<Text> {
    (cursor.eat(b'(') || cursor.eat(b',')).then(|| cursor.value_use().ok())??;
    cursor.eat(b':').then(|| cursor.skip_type().ok())??;
    cursor.location().ok()
}

impl<'a> Printer<'a> {
    pub fn new(mlir: Mlir<'a>, body: &'a Body, options: PrintOptions) -> Printer<'a> {
        Printer {
            mlir,
            options,
            out: Printed::default(),
            memory: PrintCache::default(),
            names: Names::new(mlir.source, &body.values),
            comments_from: 0,
            gaps: Vec::new(),
        }
    }

    pub fn module(&mut self, module: &Module, depth: usize) {
        let region = &module.body.region;
        if !module.fragile.is_empty() && names::is_rewritten(region) {
            self.names.give_up(&module.fragile);
        }
        if !module.reused.is_empty() {
            self.names.give_up(&capture::capturable(&module.body, &module.reused));
        }
        self.comments_from = module.range.start;
        let first_op = region.blocks.iter().flat_map(|block| &block.ops).map(origin_of);
        let first_op = first_op.map(|origin| origin.start).min().unwrap_or(0);
        for &text in &module.prologue {
            self.comments_before(text.start.min(first_op), 0);
            self.line(text);
        }
        self.blocks(region, depth);
        for &text in &module.epilogue {
            self.comments_before(text.start, 0);
            self.line(text);
        }
        self.comments_before(module.range.end, depth);
    }

    fn line(&mut self, text: Text) {
        self.code(text.range());
        self.out.push('\n');
    }

    /// Appends a part of the source, without its comments.
    #[inline]
    fn code(&mut self, range: Range<usize>) {
        let source = self.mlir.source;
        if range.len() < printed::LONG && short::find(source, range.clone(), *b"/\r").is_none() {
            return short::push(&mut self.out, source, range);
        }
        self.long_code(&source[range]);
    }

    #[cold]
    fn long_code(&mut self, text: &str) {
        code_pieces(text).for_each(|code| self.out.push_shared(code, |it| self.mlir.share(it)));
    }

    #[inline]
    fn indent(&mut self, depth: usize) {
        for _ in 0..depth {
            self.out.push_str("  ");
        }
    }

    fn blocks(&mut self, region: &Region, depth: usize) {
        for (index, block) in region.blocks.iter().enumerate() {
            self.block_header(block, index, depth.saturating_sub(1));
            // A comment stays above the op that it was written above, even if a later op moves up.
            let mut limits = Vec::new();
            if self.options.keep_comments {
                let starts = block.ops.iter().rev().map(origin_of);
                limits.extend(starts.scan(u32::MAX, |least, origin| {
                    *least = if origin.is_empty() { *least } else { origin.start.min(*least) };
                    Some(if *least == u32::MAX { 0 } else { *least })
                }));
            }
            for op in &block.ops {
                if let Some(limit) = limits.pop() {
                    self.comments_before(limit, depth);
                }
                if let Op::Foreign(op) = op
                    && op.pieces.is_empty()
                {
                    self.gaps.push(self.out.len());
                    self.comments_from = op.origin.end;
                    continue;
                }
                self.indent(depth);
                match op {
                    Op::Known(op) => self.known_op(op),
                    Op::Foreign(op) => self.foreign_op(op, depth),
                }
                self.out.push('\n');
            }
        }
    }

    fn block_header(&mut self, block: &Block, index: usize, depth: usize) {
        let source = self.mlir.source;
        if block.header.is_empty() && index == 0 && block.args.is_empty() {
            return;
        }
        self.comments_before(block.header.start, depth + 1);
        self.indent(depth);
        match block.header.of(source) {
            "" => {
                self.out.push_str("^bb");
                write_number(&mut self.out, index as u64);
            }
            whole if whole.ends_with(':') => return self.written_header(block),
            label => self.out.push_str(label),
        }
        // A conversion leaves only the label, and the arguments' locations are read on from there.
        let end = if block.header.is_empty() { 0 } else { source.len() as u32 };
        let mut written = Cursor::over(source, Text { start: block.header.end, end });
        self.out.push('(');
        for (index, &value) in block.args.iter().enumerate() {
            self.out.push_str(if index > 0 { ", " } else { "" });
            self.names.write(&mut self.out, value);
            self.out.extend([": ", self.names.type_of(value).text()]);
            if let Some(location) = argument_location(&mut written).filter(|it| !it.is_empty()) {
                self.out.push(' ');
                self.code(location.range());
            }
        }
        self.out.push_str("):\n");
    }

    fn written_header(&mut self, block: &Block) {
        let mut rest = block.header;
        for &value in &block.args {
            if let Some(name) = self.names.given_up(value) {
                self.code(rest.start as usize..name.start as usize);
                self.names.write(&mut self.out, value);
                rest.start = name.end;
            }
        }
        self.line(rest);
    }

    fn foreign_op(&mut self, op: &ForeignOp, depth: usize) {
        let writes_results = op.results.iter().any(|result| self.names.is_renamed(*result))
            || matches!(op.pieces.first(), Some(Piece::Made(text)) if !text.starts_with('%'));
        if writes_results {
            self.names.write_results(&mut self.out, &op.results);
        }
        let after_results = |mut cursor: Cursor| {
            cursor.skip_results();
            cursor.at
        };
        for (index, piece) in op.pieces.iter().enumerate() {
            match piece {
                Piece::Text(text) if index == 0 && writes_results => {
                    let start = after_results(Cursor::over(self.mlir.source, *text));
                    self.code(start..text.end as usize)
                }
                Piece::Made(text) if index == 0 && writes_results => {
                    self.out.push_str(&text[after_results(Cursor::new(text))..])
                }
                Piece::Text(text) => self.code(text.range()),
                Piece::Made(text) => self.out.push_str(text),
                Piece::Use(value) | Piece::Argument(value) => {
                    let at = match op.pieces[..index].last() {
                        Some(Piece::Text(before)) => before.end,
                        _ => 0,
                    };
                    self.names.write_as_at(&mut self.out, *value, at)
                }
                Piece::Region(region) => {
                    self.out.push_str("{\n");
                    if self.needs_label(op, region) {
                        self.indent(depth);
                        self.out.push_str("^bb0:\n");
                    }
                    self.blocks(region, depth + 1);
                    match op.pieces.get(index + 1) {
                        Some(Piece::Text(next)) => self.comments_before(next.start, depth + 1),
                        None => self.comments_before(op.origin.end, depth + 1),
                        Some(_) => {}
                    }
                    self.indent(depth);
                    self.out.push('}');
                }
            }
        }
    }

    /// In generic form, a block that has lost all its ops would vanish without a label.
    fn needs_label(&self, op: &ForeignOp, region: &Region) -> bool {
        matches!(&region.blocks[..], [only] if only.ops.is_empty() && only.header.is_empty() && only.args.is_empty())
            && {
                let mut cursor = Cursor::over(self.mlir.source, op.origin);
                cursor.skip_results();
                cursor.peek() == b'"'
            }
    }

    /// Under `keep_comments`, writes the comments up to `limit` that have not been written.
    fn comments_before(&mut self, limit: u32, depth: usize) {
        if !self.options.keep_comments || limit <= self.comments_from {
            return;
        }
        let (source, from) = (self.mlir.source, self.comments_from as usize);
        for (index, comment) in comments(&source[from..limit as usize]).enumerate() {
            let (before, text) = source[..from + comment.end].split_at(from + comment.start);
            let is_trailing = !before.trim_end_matches([' ', '\t']).ends_with('\n');
            let can_trail = index == 0 && self.out.len() > self.gaps.last().map_or(0, |gap| *gap);
            if is_trailing && can_trail && self.out.ends_with('\n') {
                self.out.pop();
                self.out.push(' ');
            } else {
                self.indent(depth);
            }
            self.out.extend([text, "\n"]);
        }
        self.comments_from = limit;
    }
}

impl Mlir<'_> {
    pub fn print(self, module: &Module, options: PrintOptions) -> String {
        self.print_shared(module, options).into_string()
    }

    /// The same, with no copy of the source's long hex strings.
    pub fn print_shared(self, module: &Module, options: PrintOptions) -> Printed {
        let mut printer = Printer::new(self, &module.body, options);
        printer.module(module, 0);
        printer.out
    }
}
