//! The names in the text of an op with unknown syntax: which are uses, and which it binds for its regions.
//!
//! MLIR lets a name be defined again only in an op that is isolated from above, and written in custom form.
//! Such an op may bind any name in its text, in any spelling, and may use it as well. So unless the op is
//! known not to be one, the outer value is pinned, and inside the regions the name means a value of its own.

use super::boundary::{self, After, Braces};
use super::names::{Definer, Unbound};
use super::parser::{Head, Parser, Place};
use super::scan::{Mentions, Scan, Unresolved};
use crate::cursor::{Cursor, Parsed, Stop, ValueUse};
use plumb_ir::{Piece, Text, Value, ValueInfo};
use std::mem::take;

/// Holds the place of an [`Unresolved`] name among an op's pieces.
const UNRESOLVED: Value = Value(u32::MAX);

/// The visible values that `pieces` name, each with the piece before it.
fn uses(pieces: &[Piece]) -> impl Iterator<Item = (&Piece, Value)> {
    pieces.windows(2).filter_map(|pair| match pair[1] {
        Piece::Use(value) if value != UNRESOLVED => Some((&pair[0], value)),
        _ => None,
    })
}

/// Where `%a, %b:2 =` or `^bb0(%a: i8):` ends, if that is what stands at `cursor`.
fn end_of_definitions(mut cursor: Cursor) -> Option<usize> {
    let is_header = |cursor: &mut Cursor| {
        cursor.name(b'^').is_some()
            && cursor.peek() == b'('
            && cursor.skip_brackets().is_ok()
            && cursor.eat(b':')
    };
    (cursor.skip_results() || is_header(&mut cursor)).then_some(cursor.last)
}

impl Parser<'_> {
    pub(super) fn mentions(&mut self, head: &Head) -> Mentions {
        let (last, next, declared) = take(&mut self.declared);
        let between = Text { start: last as u32, end: self.mlir.source.len() as u32 };
        let may_continue = !declared.is_empty()
            && next == head.start
            && !boundary::starts_op_line(Cursor::over(self.mlir.source, between));
        Mentions {
            first_own: self.names.values.len() as u32,
            unresolved: Vec::new(),
            scope: None,
            arguments: 0..0,
            settled: 0,
            braces: Braces::Data,
            unlisted: if may_continue { declared } else { Vec::new() },
        }
    }

    /// Whether `%name = word` at the cursor, which may be the next op, is rather a part of this one:
    /// an op could not define that name again.
    pub(super) fn is_rebound_here(&self) -> bool {
        let mut ahead = self.cursor;
        if ahead.peek() != b'%' || boundary::starts_op_line(ahead) {
            return false;
        }
        let visible = ahead.value_use().and_then(|used| self.names.find(used));
        matches!(visible, Ok(Some(value)) if self.names.is_within_barrier(value))
    }

    pub(super) fn value_in(&mut self, head: &Head, scan: &mut Scan) -> Parsed<After> {
        if self.is_outline {
            return Err(Stop::Unsupported);
        }
        let start = self.cursor.at;
        if self.cursor.name_at(start).is_none() {
            self.cursor.bump();
            return Ok(After::Other);
        }
        let used = self.cursor.value_use()?;
        let is_function = head.info.structure.function && !head.is_generic;
        let is_bound = used.member.is_none()
            && !head.is_generic
            && (is_function || boundary::is_bound_here(self.cursor));
        let is_own = scan.names.scope.is_some()
            && used.member.is_none()
            && self.names.is_in_this_scope(used.name);
        let mut visible = if is_own || is_function { None } else { self.names.find(used)? };
        // A list before `=` or `in` may hold uses, as in `(%lower) in`, but a lone name does not.
        if head.info.structure.captures && is_bound && self.cursor.peek() == b'=' {
            visible.take().inspect(|hidden| self.names.pin(*hidden));
        }
        scan.push(start, self.cursor.last, Piece::Use(visible.unwrap_or(UNRESOLVED)));
        let mut ahead = self.cursor;
        let is_annotated = ahead.is_glued() && ahead.peek() == b':';
        if visible.is_none() {
            let ty = (is_function && ahead.eat(b':')).then(|| self.types.read(&mut ahead).ok());
            scan.names.unresolved.push(Unresolved {
                piece: scan.pieces.len() - 1,
                used,
                is_argument: is_bound || is_own,
                is_annotated,
                ty: ty.flatten(),
            });
        }
        Ok(After::Other)
    }

    /// Notes the visible values that are named in the brackets from `start` to the cursor.
    pub(super) fn note_bracketed(&mut self, start: usize, scan: &mut Scan) {
        let end = self.cursor.last as u32;
        for at in memchr::memchr_iter(b'%', &self.mlir.source.as_bytes()[start..end as usize]) {
            let used = Cursor::over(self.mlir.source, Text { start: (start + at) as u32, end })
                .value_use();
            let visible = used.and_then(|used| self.names.find(ValueUse { member: None, ..used }));
            scan.names.unlisted.extend(visible.ok().flatten());
        }
    }

    /// Reads the region at the cursor, with the names that the op's text may bind for it.
    pub(super) fn region_of(&mut self, head: &Head, scan: &mut Scan, place: Place) -> Parsed<()> {
        let (start, barrier) = (self.cursor.at, self.names.barrier);
        if !head.is_generic {
            scan.names.scope.get_or_insert_with(|| self.names.open());
            // This region may have the last one's arguments too, or others under their names.
            for argument in take(&mut scan.names.arguments) {
                self.names.doubt(Value(argument))?;
            }
            self.doubt_uses(head, scan)?;
            self.define_arguments(head, scan)?;
            if !head.info.structure.captures {
                self.names.barrier = scan.names.first_own;
            }
        }
        let region = self.region(place.inside(head.info, scan.names.first_own))?;
        self.names.barrier = barrier;
        scan.push(start, self.cursor.last, Piece::Region(region));
        scan.names.settled = scan.pieces.len() - 1;
        Ok(())
    }

    /// Hides each outer value whose name the text since the last region may bind.
    fn doubt_uses(&mut self, head: &Head, scan: &mut Scan) -> Parsed<()> {
        for (before, value) in uses(&scan.pieces[scan.names.settled..]) {
            // Even a loop may bind the name of a value from outside an isolated op. And what follows its
            // first region may be another op, which was not seen to start.
            let is_use = head.info.structure.captures
                && scan.names.settled == 0
                && (self.names.is_within_barrier(value)
                    || matches!(before, Piece::Text(it) if boundary::ends_in_bound(it.of(self.mlir.source))));
            if !is_use {
                self.names.doubt(value)?;
            }
        }
        let unlisted = take(&mut scan.names.unlisted);
        if head.info.structure.captures || head.info.structure.function {
            return Ok(());
        }
        // If the op started earlier than it seems to, then its results are in its text too.
        let results = head.results.iter().filter(|_| scan.names.settled == 0);
        let unlisted = unlisted.iter().map(|it| self.names.values[it.0 as usize].name);
        let names: Vec<_> = results.map(|(name, _)| *name).chain(unlisted).collect();
        for name in names {
            if let Some(value) = self.names.find(ValueUse { name, member: None })? {
                self.names.doubt(value)?;
            }
        }
        Ok(())
    }

    /// Makes each unresolved name an argument that the next region can see.
    fn define_arguments(&mut self, head: &Head, scan: &mut Scan) -> Parsed<()> {
        let structure = head.info.structure;
        let first = self.names.values.len() as u32;
        for name in scan.names.unresolved.extract_if(.., |name| name.used.member.is_none()) {
            let value = if !structure.function {
                self.names.define(name.used.name, 1, Definer::Argument)?
            } else if self.names.is_in_this_scope(name.used.name) {
                self.names.forward(name.used, Unbound::MaybeArgument)
            } else {
                self.names.define(name.used.name, 1, Definer::Header)?
            };
            if let Some(ty) = name.ty {
                self.names.set_type(value, ty);
            }
            scan.pieces[name.piece] = Piece::Argument(value);
            if !(name.is_argument && (structure.function || structure.captures)) {
                self.maybe_arguments.push((head.start, name.used));
            }
        }
        if !structure.function {
            scan.names.arguments = first..self.names.values.len() as u32;
        }
        Ok(())
    }

    /// Keeps a region as text. An outer value that it names is pinned, unless the name can mean nothing else.
    pub(super) fn sealed_region(&mut self, head: &Head, scan: &mut Scan) -> Parsed<()> {
        let mut inside = self.cursor;
        self.cursor.skip_braces()?;
        let settled = if head.is_generic { scan.pieces.len() } else { scan.names.settled };
        // Its own names are recorded too, so that no other value is given one of them.
        let (scope, mut unbound) = (self.names.open(), Vec::new());
        let (mut depth, mut definitions_end) = (0, 0);
        while inside.at < self.cursor.last {
            let start = inside.at;
            match inside.peek() {
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth -= 1,
                b'%' | b'^' if depth == 1 && start >= definitions_end => {
                    definitions_end = end_of_definitions(inside).unwrap_or(0);
                }
                _ => {}
            }
            if inside.peek() != b'%' {
                inside.skip_token()?;
                continue;
            }
            let used = inside.value_use()?;
            if self.names.is_in_this_scope(used.name) {
                continue;
            }
            match self.names.find(used)? {
                Some(value) => scan.push(start, inside.last, Piece::Use(value)),
                None => {
                    self.names.define(used.name, 1, Definer::Other)?;
                    unbound.extend((start >= definitions_end).then_some(used));
                }
            }
        }
        self.names.close(scope)?;
        // A block further down may dominate this one.
        for used in unbound {
            self.names.forward(used, Unbound::MaybeArgument);
        }
        for (_, value) in uses(&scan.pieces[settled..]) {
            if !(head.info.structure.captures && self.names.is_within_barrier(value)) {
                self.names.pin(value);
            }
        }
        scan.names.settled = scan.pieces.len().saturating_sub(1);
        Ok(())
    }

    /// At the op's end, the names that are still unresolved may be defined further on.
    pub(super) fn settle_names(
        &mut self,
        head: &Head,
        scan: &mut Scan,
        place: Place,
    ) -> Parsed<()> {
        let is_pinning = match scan.names.braces {
            Braces::Data => false,
            // Two arguments must not come to have one name.
            Braces::NoValues => uses(&scan.pieces).nth(1).is_some(),
            Braces::Ops => true,
        };
        if is_pinning && !head.info.structure.captures && !head.info.structure.pure {
            uses(&scan.pieces).for_each(|(_, value)| self.names.pin(value));
        }
        // What seems to be the next op may be the rest of this one.
        let mut named = take(&mut scan.names.unlisted);
        named.extend(uses(&scan.pieces[scan.names.settled..]).map(|(_, value)| value));
        if !head.is_generic && !head.info.structure.captures {
            self.declared = (self.cursor.last, self.cursor.at, named);
        }
        let has_regions = scan.names.scope.is_some();
        scan.names.scope.take().map_or(Ok(()), |scope| self.names.close(scope))?;
        while let Some((_, used)) = self.maybe_arguments.pop_if(|(op, _)| *op == head.start) {
            self.names.forward(used, Unbound::MaybeArgument);
        }
        for name in &scan.names.unresolved {
            let is_plain = place.in_function && !scan.has_braces && !name.is_annotated;
            scan.pieces[name.piece] = if head.info.structure.function && !head.is_generic {
                let info =
                    ValueInfo { ty: name.ty, name: name.used.name, member: name.used.member };
                Piece::Argument(self.names.new_value(info))
            } else if let Some(value) = self.names.find(name.used)?.filter(|_| !has_regions) {
                Piece::Use(value)
            } else if head.is_generic || is_plain && !name.is_argument {
                Piece::Use(self.names.forward(name.used, Unbound::Use))
            } else {
                Piece::Use(self.names.forward(name.used, Unbound::MaybeUse))
            };
        }
        Ok(())
    }
}
