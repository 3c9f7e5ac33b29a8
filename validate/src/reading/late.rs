//! Uses of a value that is written below them, by an op with regions in custom form.
//!
//! The parser does not know the op's syntax, so it takes such a name for one that the op binds. The op's role
//! tells the two apart.

use super::{custom, holes};
use crate::execute::Code;
use crate::walk::results;
use plumb_ir::{Body, ForeignOp, Op, Piece, Region, Role, Value};
use rustc_hash::FxHashMap;

/// The value that each mistaken argument stands for.
#[derive(Default)]
pub(crate) struct LateUses(FxHashMap<Value, Value>);

type Scope<'a> = FxHashMap<&'a str, Value>;

fn name(code: Code<'_>, value: Value) -> &str {
    code.body.values[value.0 as usize].name.of(code.mlir.source)
}

/// The names in the text of `op` that the parser took for arguments, and that are operands.
fn mistaken<'a>(code: Code<'a>, op: &'a ForeignOp) -> Option<Vec<Value>> {
    let argument = |piece: &Piece| if let Piece::Argument(it) = piece { Some(*it) } else { None };
    holes(op).find_map(argument).filter(|_| op.structure.captures)?;
    let def = code.mlir.registry.role(&op.name)?;
    match def.role {
        Role::Branch | Role::If | Role::Switch => Some(holes(op).filter_map(argument).collect()),
        _ => Some(custom::read(code, op, def, &code.reader.tokens(op)?.1)?.late),
    }
}

impl LateUses {
    pub fn of(code: Code) -> LateUses {
        let mut uses = LateUses::default();
        // The parser pins whatever is defined later under the name of such an argument.
        if !code.body.pinned.is_empty() {
            uses.find(code, &code.body.region, &mut Vec::new());
        }
        uses
    }

    fn find<'a>(&mut self, code: Code<'a>, region: &'a Region, scopes: &mut Vec<Scope<'a>>) {
        let ops = || region.blocks.iter().flat_map(|block| &block.ops);
        let arguments = region.blocks.iter().flat_map(|block| &block.args);
        // A group's name alone means its first value.
        let defined = arguments.chain(ops().flat_map(results)).rev();
        scopes.push(defined.map(|value| (name(code, *value), *value)).collect());
        for op in ops() {
            let Op::Foreign(op) = op else { continue };
            for late in mistaken(code, op).into_iter().flatten() {
                let real = scopes.iter().rev().find_map(|scope| scope.get(name(code, late)));
                self.0.extend(real.map(|real| (late, *real)));
            }
            let mut own = Vec::new();
            let visible = if op.structure.isolated { &mut own } else { &mut *scopes };
            op.regions().for_each(|region| self.find(code, region, visible));
        }
        scopes.pop();
    }

    pub fn resolve(&self, body: &mut Body) {
        for (late, real) in &self.0 {
            body.values[real.0 as usize].ty = body.type_of(*real).or(body.type_of(*late));
        }
        if !self.0.is_empty() {
            self.replace(&mut body.region);
        }
    }

    fn replace(&self, region: &mut Region) {
        for op in region.blocks.iter_mut().flat_map(|block| &mut block.ops) {
            match op {
                Op::Known(op) => {
                    op.operands.iter_mut().for_each(|it| *it = *self.0.get(it).unwrap_or(it));
                }
                Op::Foreign(op) => op.pieces.iter_mut().for_each(|piece| match piece {
                    Piece::Use(it) | Piece::Argument(it) if self.0.contains_key(it) => {
                        *piece = Piece::Use(self.0[it]);
                    }
                    Piece::Region(region) => self.replace(region),
                    _ => {}
                }),
            }
        }
    }
}
