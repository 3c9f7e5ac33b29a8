//! MLIR text to a [`Module`]: the file, its regions and blocks, and the start of each op.

mod aliases;
mod arguments;
mod boundary;
mod call;
pub(crate) mod constant;
mod declared;
mod foreign;
mod known;
mod line_cache;
mod name_map;
mod names;
mod parser;
mod scan;
mod syntax;
mod types;

pub(crate) use aliases::Aliases;
pub(crate) use constant::float_bits;
pub use parser::{ParseOptions, Parser};
pub(crate) use types::{Types, dims, is_type_word, may_be_one_type};
pub use types::{parse_declared_type, parse_type};

use crate::cursor::{Cursor, Parsed, Stop, invalid};
use crate::{Diagnostic, Mlir, Module, NotText, limits};
use line_cache::LineCache;
use names::Definer;
use parser::{Head, OpInfo, Place, ResultNames};
use plumb_ir::{Block, Body, Op, OpKey, Region, Text, symbol};
use smallvec::SmallVec;
use std::mem::take;
use std::sync::Arc;

/// So many ops take whole pages, of which the unused ones cost nothing.
const LONG_BLOCK: usize = 1024;

/// Room for the values of a function, and of the ops that a pass adds, spares growing many times over.
fn likely_values(range: Text) -> usize {
    ((range.end - range.start) as usize / 24).min(1 << 20)
}

impl Mlir<'_> {
    /// Reads and verifies the whole source, up to its first error.
    pub fn parse(self, options: ParseOptions) -> Result<Module, Diagnostic> {
        self.parse_with(Parser::new(self, options))
    }

    /// The same for a file that is only read. The regions of a `sealed` op are entered, if it has a role or is in generic form.
    pub fn parse_unsealed(self, options: ParseOptions) -> Result<Module, Diagnostic> {
        self.parse_with(Parser { is_unsealed: true, ..Parser::new(self, options) })
    }

    fn parse_with(self, mut parser: Parser) -> Result<Module, Diagnostic> {
        if self.source.len() > limits::SOURCE_BYTES {
            return Err(Diagnostic::error(0, NotText::TooLarge.to_string()));
        }
        let start = self.source.len() - self.source.trim_start_matches('\u{FEFF}').len();
        parser.parse(Text { start: start as u32, end: self.source.len() as u32 })
    }
}

impl<'s> Parser<'s> {
    /// Reads `range` as a whole file.
    pub fn parse(&mut self, range: Text) -> Result<Module, Diagnostic> {
        self.start_with(Aliases::of(self.mlir.registry).into());
        self.module(range)
    }

    /// Reads one op of a file that has these aliases.
    pub(crate) fn parse_unit(
        &mut self,
        range: Text,
        aliases: &Arc<Aliases>,
    ) -> Result<Module, Diagnostic> {
        if !Arc::ptr_eq(&self.types.aliases, aliases) {
            self.start_with(aliases.clone());
        }
        self.module(range)
    }

    /// Reads the modules in `range`, and gives each other op no pieces. `None` if they define values.
    pub(crate) fn parse_outline(&mut self, range: Text) -> Option<Module> {
        self.start_with(Aliases::of(self.mlir.registry).into());
        self.is_outline = true;
        let module = self.file(range);
        self.is_outline = false;
        module.ok()
    }

    /// Forgets all that was read under other aliases.
    fn start_with(&mut self, aliases: Arc<Aliases>) {
        (self.types, self.lines) = (Types::with(aliases), LineCache::default());
    }

    fn module(&mut self, range: Text) -> Result<Module, Diagnostic> {
        self.file(range).map_err(|stop| match stop {
            Stop::Invalid(error) => *error,
            Stop::Unsupported => Diagnostic::error(self.cursor.at as u32, "unsupported syntax"),
        })
    }

    fn file(&mut self, range: Text) -> Parsed<Module> {
        self.cursor = Cursor::over(self.mlir.source, range);
        self.names.reset(if self.is_outline { 0 } else { likely_values(range) });
        self.maybe_arguments.clear();
        self.declared.2.clear();
        let scope = self.names.open();
        let mut module = Module { range, ..Module::default() };
        let mut ops = Vec::new();
        while self.cursor.peek() != 0 {
            let start = self.cursor.at;
            if self.alias()? || self.resources()? {
                module.epilogue.push(self.cursor.since(start));
            } else {
                // Aliases go first, in their order, so that every op can move and still see them.
                module.prologue.append(&mut module.epilogue);
                ops.push(self.op(Place::default())?);
            }
        }
        self.names.close(scope)?;
        let mut region = Region { blocks: vec![Block { ops, ..Block::default() }] };
        self.names.finish(&mut region)?;
        let (values, pinned) = (take(&mut self.names.values), take(&mut self.names.pinned));
        module.body = Body { values, region, pinned };
        module.fragile = take(&mut self.names.fragile);
        module.reused = take(&mut self.names.reused);
        module.aliases = self.types.aliases.clone();
        Ok(module)
    }

    /// Reads `#name = attribute` or `!name = type`, if one stands here.
    fn alias(&mut self) -> Parsed<bool> {
        let Some(name) = self.cursor.name(b'#').or_else(|| self.cursor.name(b'!')) else {
            return Ok(false);
        };
        let (start, name) = (name.start as usize, name.of(self.mlir.source));
        let Aliases { types, attributes, .. } = &*self.types.aliases;
        if types.contains_key(name) || attributes.contains_key(name) {
            let kind = if name.starts_with('!') { "type" } else { "attribute" };
            return invalid(start, format!("redefinition of {kind} alias id '{}'", &name[1..]));
        }
        if !self.cursor.eat(b'=') {
            return self.cursor.expected("'=' in alias definition");
        }
        if name.starts_with('!') {
            let ty = self.types.read(&mut self.cursor)?;
            Arc::make_mut(&mut self.types.aliases).types.insert(name.into(), ty);
        } else {
            let value = self.types.aliases.resolve(self.mlir.source, self.cursor.skip_attribute()?);
            // A file may have a location for each op, and only the printer needs those.
            if !value.of(self.mlir.source).starts_with("loc(") {
                Arc::make_mut(&mut self.types.aliases).attributes.insert(name.into(), value);
            }
        }
        Ok(true)
    }

    /// Skips `{-# ... #-}`, if it stands here.
    fn resources(&mut self) -> Parsed<bool> {
        let found = self.cursor.rest().starts_with(b"{-#");
        if found {
            self.cursor.skip_braces()?;
        }
        Ok(found)
    }

    /// From `{` to `}`.
    fn region(&mut self, place: Place) -> Parsed<Region> {
        if place.depth > limits::NESTING {
            let limit = limits::NESTING;
            return invalid(
                self.cursor.at,
                format!("regions nest deeper than the limit of {limit}"),
            );
        }
        self.cursor.bump();
        let scope = self.names.open();
        let mut blocks = Vec::new();
        while !self.cursor.eat(b'}') {
            let mut block =
                if self.cursor.peek() == b'^' { self.block_header()? } else { Block::default() };
            loop {
                match self.cursor.peek() {
                    b'^' | b'}' => break,
                    0 => return self.cursor.expected("'}' to end the region"),
                    _ => {
                        self.make_room(&mut block.ops);
                        block.ops.push(self.op(place)?)
                    }
                }
            }
            blocks.push(block);
        }
        let mut region = Region { blocks };
        self.names.close_region(scope, &mut region, place.first_own)?;
        Ok(region)
    }

    /// Grows a long block in long steps, since each copies its ops to fresh pages.
    #[inline]
    fn make_room(&self, ops: &mut Vec<Op>) {
        if ops.len() == ops.capacity() && ops.len() >= LONG_BLOCK {
            let rest = Text { start: self.cursor.at as u32, end: self.cursor.text.len() as u32 };
            ops.reserve(likely_values(rest).min(7 * ops.len()));
        }
    }

    fn block_header(&mut self) -> Parsed<Block> {
        let start = self.cursor.at;
        if self.cursor.name(b'^').is_none() {
            return self.cursor.expected("block name");
        }
        let mut args = Vec::new();
        if self.cursor.eat(b'(') {
            while self.cursor.peek() != b')' && (args.is_empty() || self.cursor.eat(b',')) {
                if self.is_outline {
                    return Err(Stop::Unsupported);
                }
                let value = self.names.define(self.cursor.value_use()?.name, 1, Definer::Other)?;
                self.cursor.expect(b':')?;
                self.names.set_type(value, self.types.read(&mut self.cursor)?);
                self.cursor.location()?;
                args.push(value);
            }
            self.cursor.expect(b')')?;
        }
        if !self.cursor.eat(b':') {
            return self.cursor.expected("':' after block name");
        }
        Ok(Block { header: self.cursor.since(start), args, ops: Vec::new() })
    }

    #[inline]
    fn op(&mut self, place: Place) -> Parsed<Op> {
        let (start, mut results) = (self.cursor.at, SmallVec::new());
        if self.cursor.peek() == b'%' {
            self.result_names(&mut results)?;
            if self.is_outline {
                return Err(Stop::Unsupported);
            } else if let Some(op) = self.repeated_op(start, &results)? {
                return Ok(Op::Known(op));
            }
        }
        self.new_op(start, &results, place)
    }

    /// Reads an op that is like no earlier one, from its name on.
    #[inline(never)]
    fn new_op(&mut self, start: usize, results: &ResultNames, place: Place) -> Parsed<Op> {
        let head = self.head(start, results, place)?;
        if self.is_outline && head.info.def.is_some() {
            return Err(Stop::Unsupported);
        }
        match self.known_op(&head)? {
            Some(op) => Ok(Op::Known(op)),
            None => self.foreign_op(&head, place),
        }
    }

    fn head<'r>(
        &mut self,
        start: usize,
        results: &'r ResultNames,
        place: Place,
    ) -> Parsed<Head<'s, 'r>> {
        let (name_at, is_generic) = (self.cursor.at, self.cursor.peek() == b'"');
        let name = match self.cursor.word() {
            Some(word) => word,
            None if is_generic => self.cursor.string()?,
            None if !self.cursor.peek().is_ascii() => return self.cursor.unexpected_character(),
            None => return invalid(name_at, "expected operation name in quotes"),
        };
        let info = match self.ops.get(name) {
            Some(&info) => info,
            None => self.look_up(name, is_generic, place, name_at)?,
        };
        Ok(Head { start, results, name_at, is_generic, has_dialect: name.contains('.'), info })
    }

    #[inline]
    fn result_names(&mut self, results: &mut SmallVec<[(Text, u32); 2]>) -> Parsed<()> {
        let mut total = 0;
        loop {
            let start = self.cursor.at;
            let Some(name) = self.cursor.name(b'%') else {
                return self.cursor.expected("valid ssa identifier");
            };
            let count = match self.cursor.eat(b':').then(|| self.cursor.digits()) {
                None => 1,
                Some(None) => return self.cursor.expected("integer number of results"),
                Some(Some(digits)) => digits.parse().unwrap_or(u32::MAX),
            };
            total = count.saturating_add(total);
            if count == 0 {
                return invalid(start, "expected named operation to have at least 1 result");
            } else if total > limits::RESULTS {
                let limit = limits::RESULTS;
                return invalid(
                    start,
                    format!("this op has more results than the limit of {limit}"),
                );
            }
            results.push((name, count));
            if self.cursor.eat(b'=') {
                return Ok(());
            } else if !self.cursor.eat(b',') {
                return self.cursor.expected("'=' after SSA name");
            }
        }
    }

    fn look_up(
        &mut self,
        name: &'s str,
        is_generic: bool,
        place: Place,
        at: usize,
    ) -> Parsed<OpInfo<'s>> {
        let info = |full: &str| OpInfo {
            name: symbol(full),
            key: OpKey::of(full),
            def: self.mlir.registry.find_op(full).filter(|def| def.callee().is_none()),
            structure: self.mlir.registry.structure(full),
        };
        if name.contains('.') {
            return Ok(*self.ops.entry(name).insert_entry(info(name)).get());
        } else if is_generic {
            return Ok(info(name));
        }
        let parent = place.parent.and_then(|parent| Some(parent.as_ref().split_once('.')?.0));
        let dialect = match (name, parent) {
            ("module" | "unrealized_conversion_cast", _) => "builtin",
            (_, Some(dialect)) if dialect != "builtin" => dialect,
            _ if place.parent.is_some() && parent.is_none() => return Ok(info(name)),
            _ => {
                let message =
                    format!("custom op '{name}' is unknown (tried 'builtin.{name}' as well)");
                return invalid(at, message);
            }
        };
        let short = self.short_ops.entry((dialect, name));
        Ok(*short.or_insert_with(|| info(&format!("{dialect}.{name}"))))
    }
}
