//! The functions that an op names, which must be converted if and as the op is.

use super::text::{ForeignText, Tokens};
use super::walk::Walk;
use super::{Converted, Refusal};
use plumb_ir::{Body, ForeignOp, Op, Region, Symbol, Text, Type};

pub(super) struct Callee {
    /// `@module::@function`.
    pub reference: String,
    /// The name of each op that the reference leads through, and then the function's.
    path: Vec<Symbol>,
    /// The target attributes that the symbol tables on the way add.
    attributes: Vec<(Symbol, Symbol)>,
    origin: Text,
    converts: bool,
}

/// The names of the ops that lead down to where a pass runs. It is empty there, and `None` where no op leads there.
type Anchor<'n> = Option<&'n [String]>;

fn enter(anchor: Anchor<'_>, op: Symbol) -> Anchor<'_> {
    match anchor? {
        [] => anchor,
        [first, rest @ ..] => (first == "any" || first == op.as_str()).then_some(rest),
    }
}

impl ForeignText<'_> {
    /// Refuses each op of `body` that names a function whose type changes, if a conversion inside `anchor` would
    /// reach only one of the two. `body` stands in the ops `enclosing`.
    pub fn check_anchor(
        &mut self,
        body: &mut Body,
        enclosing: impl Iterator<Item = Symbol>,
        anchor: &[String],
        converted: &mut Converted,
    ) -> Vec<Refusal> {
        let anchor = enclosing.fold(Some(anchor), enter);
        self.walk(body, converted, |walk, region| walk.check_anchor(region, anchor, anchor))
    }
}

impl Walk<'_, '_> {
    pub fn callees(&self, op: &ForeignOp, tokens: &Tokens) -> Vec<Callee> {
        if op.structure.function {
            return Vec::new();
        }
        self.text.references(tokens).iter().filter_map(|names| self.find(names)).collect()
    }

    fn find(&self, names: &[String]) -> Option<Callee> {
        let ForeignText { mlir, module, .. } = *self.text;
        let (last, tables) = names.split_last()?;
        let (mut symbols, mut path, mut attributes) =
            (self.table.symbols.clone(), Vec::new(), Vec::new());
        for name in tables {
            let (around, inner) = symbols.inner(mlir, module, name)?;
            path.push(around.name);
            attributes.extend(around.target_attributes);
            symbols = inner;
        }
        let (op, origin) = symbols.find(mlir, last)?;
        path.push(op);
        let (structure, reference) =
            (mlir.registry.structure(&op), format!("@{}", names.join("::@")));
        let converts = structure.converts;
        structure.function.then_some(Callee { reference, path, attributes, origin, converts })
    }

    fn holder_in(&mut self, callee: &Callee, ty: Type) -> Type {
        let attributes = [&self.table.attributes[..], &callee.attributes].concat();
        self.text.holder(ty, &mut |ty| (self.converted)(&attributes, ty))
    }

    fn signature_of(&self, callee: &Callee) -> Vec<Type> {
        let signature =
            self.text.mlir.signature_in(self.text.module, callee.origin).unwrap_or_default();
        [signature.arguments, signature.results].concat()
    }

    /// Whether `callee` is converted to the types of the current table.
    pub fn is_held_alike(&mut self, callee: &Callee) -> bool {
        callee.converts
            && (callee.attributes.is_empty()
                || self
                    .signature_of(callee)
                    .iter()
                    .all(|ty| self.holder(*ty) == self.holder_in(callee, *ty)))
    }

    /// A type of `op` that changes where `callee` is, if the type of `callee` changes too.
    pub fn changed_for(
        &mut self,
        callee: &Callee,
        op: &ForeignOp,
        tokens: &Tokens,
    ) -> Option<Type> {
        let types = callee.converts.then(|| self.types_in(op, tokens))?;
        let ty = types.into_iter().find(|ty| self.holder_in(callee, *ty) != *ty)?;
        self.signature_of(callee).iter().any(|ty| self.holder_in(callee, *ty) != *ty).then_some(ty)
    }

    /// `anchor` is what remains in `region`, and `of_table` what remains in the nearest symbol table.
    fn check_anchor(&mut self, region: &Region, anchor: Anchor, of_table: Anchor) {
        for op in region.blocks.iter().flat_map(|block| &block.ops) {
            let Op::Foreign(op) = op else { continue };
            let (tokens, anchor) = (self.text.tokens(op), enter(anchor, op.name));
            let is_reached = |anchor: Anchor| anchor.is_some_and(<[_]>::is_empty);
            for callee in self.callees(op, &tokens) {
                if is_reached(anchor)
                    != is_reached(callee.path.iter().copied().fold(of_table, enter))
                    && let Some(ty) = self.changed_for(&callee, op, &tokens)
                {
                    let message = format!(
                        "'{}' refers to {}, and the pass would convert only one of them from '{ty}'",
                        op.name, callee.reference
                    );
                    self.refuse(op.origin, message, "run the pass on a module that holds both");
                }
            }
            for inner in op.regions() {
                if op.structure.symbol_table {
                    let table = self.table.inner(inner, &op.target_attributes);
                    let outer = std::mem::replace(&mut self.table, table);
                    self.check_anchor(inner, anchor, anchor);
                    self.table = outer;
                } else {
                    self.check_anchor(inner, anchor, of_table);
                }
            }
        }
    }
}
