//! Decides which ops and blocks convert, and gives them their new values and text.

use super::slots::Slots;
use super::text::{ForeignText, Token, Tokens, edited};
use super::{Converted, Refusal, casts};
use crate::cursor::Cursor;
use crate::parse::may_be_one_type;
use crate::symbols::Symbols;
use plumb_ir::{
    Block, Body, Carried, ForeignOp, KnownOp, Op, Piece, Region, Role, ShortList, Symbol, Text,
    Type, Value,
};
use rustc_hash::FxHashMap;
use std::mem::take;
use std::sync::Arc;

const DECLARE: &str = "if it only hands values on, declare it with `structure NAME(converts)`";

/// What the ops in one symbol table share. A function and its calls must agree, so they take the table's target.
pub(super) struct Table {
    pub symbols: Arc<Symbols>,
    pub attributes: Vec<(Symbol, Symbol)>,
    holders: FxHashMap<Type, Type>,
}

impl Table {
    /// The table that is a `region` of an op in this one, which has these target `attributes`.
    pub fn inner(&self, region: &Region, attributes: &[(Symbol, Symbol)]) -> Table {
        let attributes = [&self.attributes, attributes].concat();
        Table { symbols: Symbols::of(region), attributes, holders: FxHashMap::default() }
    }
}

/// What was decided for the ops around a region.
#[derive(Clone, Copy, Default)]
struct Around {
    /// Whether the op that holds it converts, and whether that changes any of its types.
    converts: bool,
    changes: bool,
    function_converts: bool,
    /// How many of the last arguments of its first block are handed on, if not all are.
    iterated: Option<usize>,
    /// Whether the last op of a block may give its results to a terminator that is not written.
    may_imply_yield: bool,
}

pub(super) struct Walk<'w, 'a> {
    pub text: &'w mut ForeignText<'a>,
    pub converted: &'w mut Converted<'w>,
    /// Without its region.
    pub body: &'w mut Body,
    pub table: Table,
    refusals: Vec<Refusal>,
}

impl ForeignText<'_> {
    /// Converts `body`, which is a part of the module. After a refusal it may be invalid.
    pub fn convert(&mut self, body: &mut Body, converted: &mut Converted) -> Vec<Refusal> {
        self.walk(body, converted, |walk, region| {
            walk.convert_region(region, Around::default(), Vec::new());
            let ForeignText { mlir, module, .. } = walk.text;
            walk.text.replaced =
                casts::cancel(mlir.registry.cast(), region, walk.body, &module.fragile);
        })
    }

    pub(super) fn walk(
        &mut self,
        body: &mut Body,
        converted: &mut Converted,
        visit: impl FnOnce(&mut Walk, &mut Region),
    ) -> Vec<Refusal> {
        let mut region = take(&mut body.region);
        let symbols = self.module.neighbours.clone().unwrap_or_else(|| Symbols::of(&region));
        let table = Table { symbols, attributes: Vec::new(), holders: FxHashMap::default() };
        let converted = &mut |attributes: &[_], ty| converted(attributes, ty);
        let mut walk = Walk { text: self, converted, body, table, refusals: Vec::new() };
        visit(&mut walk, &mut region);
        let refusals = walk.refusals;
        body.region = region;
        refusals
    }
}

pub(super) fn is_stored(ty: Type, held: Type) -> bool {
    held == ty || held == ty.with_elem(ty.elem().storage())
}

/// Whether `held` has the bits of `ty` and no others, in parts along one more dimension.
fn is_split(ty: Type, held: Type) -> bool {
    let (whole, part) = (ty.elem().bits(0), held.elem().bits(0));
    whole > part
        && whole.is_multiple_of(part)
        && ty.shape().with_parts((whole / part) as _).as_ref() == Some(held.shape())
}

impl Walk<'_, '_> {
    /// The type that holds `ty` in the current table.
    pub fn holder(&mut self, ty: Type) -> Type {
        let Table { attributes, holders, .. } = &mut self.table;
        let find = || self.text.holder(ty, &mut |ty| (self.converted)(attributes, ty));
        *holders.entry(ty).or_insert_with(find)
    }

    fn first_changed(&mut self, types: impl IntoIterator<Item = Type>) -> Option<Type> {
        types.into_iter().find(|ty| self.holder(*ty) != *ty)
    }

    /// The types in the text of `op`, and those of its values.
    pub fn types_in(&self, op: &ForeignOp, tokens: &Tokens) -> Vec<Type> {
        let operands = op.pieces.iter().filter_map(|piece| match piece {
            Piece::Use(value) => Some(value),
            _ => None,
        });
        let known = operands.chain(&op.results).filter_map(|value| self.body.type_of(*value));
        tokens.types().chain(known).collect()
    }

    fn changed_in(&mut self, op: &ForeignOp, tokens: &Tokens) -> Option<Type> {
        self.first_changed(self.types_in(op, tokens))
    }

    pub fn refuse(&mut self, origin: Text, message: String, advice: &'static str) {
        self.refusals.push(Refusal { origin, message, advice });
    }

    /// `entry` has the casts of the arguments that the op's own text defines for the region.
    fn convert_region(&mut self, region: &mut Region, around: Around, mut entry: Vec<Op>) {
        // A block's arguments convert only if every branch that may lead there does.
        let branches_convert = region.blocks.len() > 1
            && region.blocks.iter().all(|block| match block.ops.last() {
                Some(Op::Foreign(op)) => {
                    op.structure.converts || !self.text.tokens(op).has_successors()
                }
                _ => true,
            });
        for (index, block) in region.blocks.iter_mut().enumerate() {
            let mut ops = take(&mut entry);
            let count = match index {
                0 if around.converts => around.iterated.unwrap_or(block.args.len()),
                1.. if branches_convert => block.args.len(),
                _ => 0,
            };
            self.convert_arguments(block, count, &mut ops);
            let last = block.ops.len().saturating_sub(1);
            for (at, op) in take(&mut block.ops).into_iter().enumerate() {
                let Op::Foreign(mut op) = op else {
                    ops.push(op);
                    continue;
                };
                let tokens = self.spell_out_signatures(&mut op);
                let may_convert = match self.text.mlir.registry.role(&op.name).map(|it| it.role) {
                    _ if tokens.has_successors() => branches_convert,
                    Some(Role::Return) => around.function_converts,
                    Some(Role::Yield) => around.converts,
                    _ => at < last || op.results.is_empty() || !around.may_imply_yield,
                };
                if at == last && around.changes {
                    self.check_terminator(&op, &tokens);
                }
                let slots = self.slots_to_convert(&op, &tokens, may_convert);
                self.convert_op(op, slots, around, &mut ops);
            }
            block.ops = ops;
        }
    }

    fn convert_arguments(&mut self, block: &mut Block, count: usize, ops: &mut Vec<Op>) {
        let (earlier, header) = (ops.len(), block.header);
        for argument in block.args.iter_mut().rev().take(count).rev() {
            if let Some(ty) = self.body.type_of(*argument) {
                ops.extend(self.redefine(argument, ty, header));
            }
        }
        if ops.len() > earlier {
            block.header = Cursor::over(self.text.mlir.source, header).name(b'^').unwrap_or(header);
        }
    }

    fn check_terminator(&mut self, op: &ForeignOp, tokens: &Tokens) {
        let may_exit = !op.structure.converts && op.results.is_empty() && !tokens.has_successors();
        if let Some(ty) = may_exit.then(|| self.changed_in(op, tokens)).flatten() {
            let message = format!(
                "'{}' cannot be converted from '{ty}', and it ends a block of an op that is",
                op.name
            );
            self.refuse(op.origin, message, DECLARE);
        }
    }

    /// The tokens of `op`, once each alias of a function type that changes is written out after its colon.
    /// Its inputs and results may then change one by one.
    fn spell_out_signatures(&mut self, op: &mut ForeignOp) -> Tokens {
        let tokens = self.text.tokens(op);
        let aliases = tokens.list.windows(2).filter_map(|pair| match pair {
            [Token::Mark(b':'), Token::Type(it)] if it.ty.text().starts_with('(') => Some(*it),
            _ => None,
        });
        let aliases = aliases.filter(|it| op.structure.converts && self.holder(it.ty) != it.ty);
        let edits: Vec<_> = aliases.map(|it| (it, it.ty)).collect();
        self.text.edit(op, &edits);
        if edits.is_empty() { tokens } else { self.text.tokens(op) }
    }

    /// The slots of `op`, if it is to be converted. It must do as each function does that it names.
    fn slots_to_convert(
        &mut self,
        op: &ForeignOp,
        tokens: &Tokens,
        may_convert: bool,
    ) -> Option<Slots> {
        let callees = self.callees(op, tokens);
        if may_convert && op.structure.converts && callees.iter().all(|it| self.is_held_alike(it)) {
            return self.own_slots(op, tokens);
        }
        for callee in callees {
            if let Some(ty) = self.changed_for(&callee, op, tokens) {
                let message = format!(
                    "'{}' cannot be converted from '{ty}', and it refers to {}, which is",
                    op.name, callee.reference
                );
                self.refuse(op.origin, message, DECLARE);
            }
        }
        None
    }

    fn own_slots(&mut self, op: &ForeignOp, tokens: &Tokens) -> Option<Slots> {
        let slots = self.text.slots(op, tokens).filter(|slots| self.agrees(op, slots));
        let Some(slots) = slots else {
            let ty = self.changed_in(op, tokens)?;
            let message = format!(
                "'{}' cannot be converted from '{ty}', as its text does not show which values have that type",
                op.name
            );
            self.refuse(op.origin, message, "write the op in generic form");
            return None;
        };
        self.check_attributes(op, tokens);
        // What gives something fixed for a whole value reads it, and must see its bits and no others.
        let (takes, gives) = (op.structure.takes, op.structure.gives);
        if gives == Carried::Fixed
            && takes.contains(&Carried::Whole)
            && !slots.values.values().all(|ty| {
                let held = self.holder(*ty);
                is_stored(*ty, held) || is_split(*ty, held)
            })
        {
            return None;
        }
        let mut keeps_shape = |container: Type| {
            let held = self.holder(container);
            let element = self.text.element_of(container).map(|element| self.holder(element));
            held.shape() == container.shape() && self.text.element_of(held) == element
        };
        slots.containers.iter().all(|container| keeps_shape(*container)).then_some(slots)
    }

    /// Whether `slots` gives each value the type that it is known to have.
    fn agrees(&self, op: &ForeignOp, slots: &Slots) -> bool {
        let fits = |value: &Value, ty: &Type| {
            self.body.type_of(*value).is_none_or(|known| may_be_one_type(known, *ty))
        };
        op.results.iter().zip(&slots.results).all(|(value, ty)| fits(value, ty))
            && slots.values.iter().all(|(piece, ty)| {
                matches!(&op.pieces[*piece], Piece::Use(it) | Piece::Argument(it) if fits(it, ty))
            })
    }

    /// Appends `op` to `ops`, converted if it has `slots`, with its casts before and after it.
    fn convert_op(
        &mut self,
        mut op: Box<ForeignOp>,
        slots: Option<Slots>,
        outer: Around,
        ops: &mut Vec<Op>,
    ) {
        let (converts, slots, origin) = (slots.is_some(), slots.unwrap_or_default(), op.origin);
        let around = Around {
            converts,
            changes: self.respell(&mut op, &slots),
            function_converts: if op.structure.function {
                converts
            } else {
                outer.function_converts
            },
            iterated: match (op.structure.takes[0], op.structure.gives) {
                (Carried::IterArgs, _) => Some(slots.results.len()),
                // Its region gives the element at some indices.
                (_, Carried::Container) => Some(0),
                _ => None,
            },
            may_imply_yield: !converts && !op.results.is_empty(),
        };
        let mut entry = Vec::new();
        for (at, piece) in op.pieces.iter_mut().enumerate() {
            match (piece, slots.values.get(&at)) {
                (Piece::Use(value), Some(ty)) => ops.extend(self.reuse(value, *ty, origin)),
                (Piece::Argument(value), Some(ty)) => {
                    entry.extend(self.redefine(value, *ty, origin))
                }
                (Piece::Region(region), _) if op.structure.symbol_table => {
                    let inner = self.table.inner(region, &op.target_attributes);
                    let outer = std::mem::replace(&mut self.table, inner);
                    self.convert_region(region, around, take(&mut entry));
                    self.table = outer;
                }
                (Piece::Region(region), _) => self.convert_region(region, around, take(&mut entry)),
                _ => {}
            }
        }
        let results = op.results.iter_mut().zip(&slots.results);
        let casts: Vec<_> = results.filter_map(|(it, ty)| self.redefine(it, *ty, origin)).collect();
        if op.results.iter().any(|result| self.body.values[result.0 as usize].name.is_empty()) {
            self.drop_result_names(&mut op);
        }
        ops.push(Op::Foreign(op));
        ops.extend(casts);
    }

    /// Writes the converted types into the text of `op`, and says whether any differs.
    fn respell(&mut self, op: &mut ForeignOp, slots: &Slots) -> bool {
        let edits = slots.written.iter().map(|written| (*written, self.holder(written.ty)));
        let mut edits: Vec<_> = edits.filter(|(written, held)| written.ty != *held).collect();
        edits.sort_unstable();
        edits.dedup();
        self.text.edit(op, &edits);
        !edits.is_empty()
    }

    /// Leaves it to the printer to name the results of `op`.
    fn drop_result_names(&mut self, op: &mut ForeignOp) {
        if let Some((text, range)) = self.text.text_of(&op.pieces[0]) {
            let mut cursor = Cursor::over(text, range);
            cursor.skip_results();
            let rest = Text { start: cursor.at as u32, ..range };
            op.pieces[0] = Piece::Made(edited(text, rest, &[]).into());
        }
    }

    /// A new value of the type that holds `ty`, if that is another, for `value`, which is a `ty`.
    fn new_converted_value(&mut self, value: Value, ty: Type) -> Option<Value> {
        let held = Some(self.holder(ty)).filter(|held| *held != ty)?;
        self.body.values[value.0 as usize].ty.get_or_insert(ty);
        Some(self.body.new_value(held))
    }

    /// Puts a converted value in the place of an operand, and gives the cast that makes it.
    fn reuse(&mut self, operand: &mut Value, ty: Type, origin: Text) -> Option<Op> {
        let new = self.new_converted_value(*operand, ty)?;
        Some(self.cast(std::mem::replace(operand, new), new, origin))
    }

    /// Puts a converted value in the place of a result or an argument, and gives the cast that makes the old one.
    fn redefine(&mut self, defined: &mut Value, ty: Type, origin: Text) -> Option<Op> {
        let (old, new) = (*defined, self.new_converted_value(*defined, ty)?);
        let [old_info, new_info] =
            self.body.values.get_disjoint_mut([old.0 as usize, new.0 as usize]).ok()?;
        if self.body.pinned.binary_search(&old).is_err() {
            (new_info.name, new_info.member) = (take(&mut old_info.name), old_info.member.take());
        } else if old_info.member.is_some() {
            let name = old_info.name.of(self.text.mlir.source);
            let message = format!(
                "'{name}' cannot be converted from '{ty}', as an unknown op may use that name in its region"
            );
            let advice = "name each result on its own, or declare the unknown op with `structure NAME(captures)`";
            self.refuse(origin, message, advice);
        }
        *defined = new;
        Some(self.cast(new, old, origin))
    }

    fn cast(&self, input: Value, result: Value, origin: Text) -> Op {
        Op::Known(KnownOp {
            op: self.text.mlir.registry.cast(),
            modes: 0,
            attributes: None,
            operands: ShortList::one(input),
            results: ShortList::one(result),
            origin,
            location: Text::default(),
            is_new: true,
        })
    }
}
