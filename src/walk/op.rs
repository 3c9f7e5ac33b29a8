//! What can be read from one op.

use super::index::results;
use super::{Block, Handle, Region, walk};
use crate::{Attribute, Constant, Type, Value, modes};
use plumb_ir::{ForeignOp, KnownOp, Meaning, OpDef};
use plumb_mlir::{Owner, Parts, Properties, Reader, Token};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

/// One op of a [`Module`](crate::Module).
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Op<'m>(pub(super) Handle<'m>);

impl<'m> Op<'m> {
    fn inner(self) -> &'m plumb_ir::Op {
        let block = self.block();
        &block.inner().ops[(self.0.id - block.first_op()) as usize]
    }

    fn known(self) -> Option<(&'m KnownOp, &'m OpDef)> {
        let plumb_ir::Op::Known(op) = self.inner() else { return None };
        Some((op, self.0.module.mlir().registry.op(op.op)))
    }

    pub(super) fn foreign(self) -> Option<&'m ForeignOp> {
        if let plumb_ir::Op::Foreign(op) = self.inner() { Some(op) } else { None }
    }

    fn reader(self) -> Reader<'m> {
        Reader::verbatim(&self.0.module.source, &self.0.module.inner)
    }

    fn parts(self) -> Option<Arc<Parts>> {
        let module = self.0.module;
        match self.inner() {
            plumb_ir::Op::Foreign(op) => self.reader().parts(op),
            plumb_ir::Op::Known(op) => {
                self.reader().parts(&module.mlir().as_foreign(&module.inner.body, op))
            }
        }
    }

    /// Its full name, such as `arith.addi` or `func.return`.
    pub fn name(self) -> &'m str {
        match (self.foreign(), self.known()) {
            (Some(op), _) => op.name.as_ref(),
            (_, Some((_, def))) if def.callee().is_none() => &def.name,
            _ => "llvm.call",
        }
    }

    /// Whether the rules define it. Any other op passes through a pass unchanged.
    pub fn is_known(self) -> bool {
        self.known().is_some()
    }

    /// Whether it is a function, of any dialect.
    pub fn is_function(self) -> bool {
        self.foreign().is_some_and(|op| op.structure.function)
    }

    /// The flags that are set and the cases that are chosen on a known op, such as `nsw` or `slt`.
    pub fn modes(self) -> Vec<&'m str> {
        self.known().into_iter().flat_map(|(op, def)| modes::names(def, op.modes)).collect()
    }

    /// The values that it uses, with those that it hands to its successors. Those that its regions use are not included.
    pub fn operands(self) -> Vec<Value> {
        let mut operands = Vec::new();
        self.inner().for_each_operand(|value| operands.push(self.0.module.value(value)));
        operands
    }

    /// The values that it defines.
    pub fn results(self) -> Vec<Value> {
        results(self.inner()).iter().map(|value| self.0.module.value(*value)).collect()
    }

    /// The block that holds it.
    pub fn block(self) -> Block<'m> {
        Block(self.0.at(self.0.index().ops[self.0.id as usize].parent))
    }

    /// The op in whose region it stands.
    pub fn parent_op(self) -> Option<Op<'m>> {
        self.block().region().parent_op()
    }

    /// Its regions. An op of unknown syntax has none for a `{}`, which could as well be a dictionary.
    pub fn regions(self) -> Vec<Region<'m>> {
        let count = self.foreign().map_or(0, |op| op.regions().count());
        self.0.run(self.0.index().ops[self.0.id as usize].first_child, count).map(Region).collect()
    }

    /// This op, and then all those in its regions, in the order written.
    pub fn walk(self) -> Vec<Op<'m>> {
        walk(vec![self])
    }

    /// The blocks that it may branch to, in the order written.
    pub fn successors(self) -> Vec<Block<'m>> {
        let (region, parts) =
            (self.block().region().0.id, self.foreign().and_then(|_| self.parts()));
        let labels = parts.iter().flat_map(|parts| parts.successors());
        let blocks =
            labels.filter_map(|label| self.0.index().labels.get(&(region, label.to_owned())));
        blocks.map(|id| Block(self.0.at(*id))).collect()
    }

    /// The arguments of the first block of its first region, which for a function are its own.
    pub fn arguments(self) -> Vec<Value> {
        let region = self.regions().into_iter().find(|region| !region.inner().blocks.is_empty());
        region.map_or(Vec::new(), |region| Block(self.0.at(region.first_block())).arguments())
    }

    /// The types that a function takes, and those that it returns.
    pub fn signature(self) -> Option<(Vec<Type>, Vec<Type>)> {
        let (module, op) = (self.0.module, self.foreign().filter(|op| op.structure.function)?);
        let signature = module.mlir().current_signature(&module.inner, op)?;
        let wrap = |types: Vec<_>| types.into_iter().map(Type).collect();
        Some((wrap(signature.arguments), wrap(signature.results)))
    }

    /// The symbol that it defines, without the `@`.
    pub fn symbol(self) -> Option<String> {
        let op = self.foreign()?;
        let is_listed =
            self.parent_op().and_then(Op::foreign).is_none_or(|it| it.structure.symbol_table);
        match self.0.module.mlir().symbol(op).filter(|_| is_listed) {
            Some(symbol) => plumb_mlir::strings::unescape(symbol),
            None => Some(
                Attribute::of(self.parts()?.attributes.get("sym_name")?.clone())
                    .as_str()?
                    .to_owned(),
            ),
        }
    }

    /// Its attributes and properties. Those of a known op or a function are named as in generic form, whichever
    /// form it is written in. Any other op in custom form has only those in its dictionary, and its [`Op::literals`].
    pub fn attributes(self) -> BTreeMap<String, Attribute> {
        let Some(parts) = self.parts() else { return BTreeMap::new() };
        let mut attributes = Attribute::entries(parts.attributes.clone());
        if self.is_function() && !parts.is_generic {
            self.add_spelled_attributes(&mut attributes);
        }
        attributes
    }

    /// Adds the attributes that a function's custom form spells in its own way.
    fn add_spelled_attributes(self, attributes: &mut BTreeMap<String, Attribute>) -> Option<()> {
        attributes.insert("sym_name".into(), Attribute::String(self.symbol()?));
        let (inputs, results) = self.signature()?;
        let list = |types: &[Type]| Vec::from_iter(types.iter().map(|ty| ty.as_str())).join(", ");
        let ty = match &results[..] {
            [one] if !one.as_str().starts_with('(') => format!("({}) -> {one}", list(&inputs)),
            all => format!("({}) -> ({})", list(&inputs), list(all)),
        };
        attributes.insert("function_type".into(), Attribute::Other(ty));
        let mut lists = [inputs, results].map(|types| vec![BTreeMap::new(); types.len()]);
        for (owner, name, value) in Properties::of_function(&self.reader(), self.foreign()?)?.0 {
            let entries = match owner {
                Owner::Argument(position) => lists[0].get_mut(position)?,
                Owner::Result(position) => lists[1].get_mut(position)?,
                _ if attributes.contains_key(&format!("llvm.{name}")) => continue,
                _ => &mut *attributes,
            };
            entries.insert(name, Attribute::of(value));
        }
        for (name, list) in ["arg_attrs", "res_attrs"].into_iter().zip(lists) {
            if list.iter().any(|entries| !entries.is_empty()) {
                let list = list.into_iter().map(Attribute::Dictionary).collect();
                attributes.insert(name.into(), Attribute::Array(list));
            }
        }
        Some(())
    }

    /// One of its [`Op::attributes`].
    pub fn attribute(self, name: &str) -> Option<Attribute> {
        self.attributes().remove(name)
    }

    /// The attributes that the custom form of an unknown op spells in place, with no name, such as a call's callee.
    pub fn literals(self) -> Vec<Attribute> {
        let parts = self.foreign().and_then(|_| self.parts());
        let literal = |token: &Token| {
            if let Token::Literal(it) = token { Some(Attribute::of(it.clone())) } else { None }
        };
        parts.iter().flat_map(|parts| &parts.tokens).filter_map(literal).collect()
    }

    /// The value of a constant op.
    pub fn constant(self) -> Option<Constant> {
        let (op, _) = self.known().filter(|(_, def)| matches!(def.meaning, Meaning::Constant))?;
        op.attributes.as_ref()?.constants.first().cloned().map(Constant)
    }

    /// The lanes of an integer constant, as [`Constant::integers`] gives them.
    pub fn integers(self) -> Option<Vec<i128>> {
        self.constant()?.integers()
    }

    /// The lanes of a float constant, as [`Constant::floats`] gives them.
    pub fn floats(self) -> Option<Vec<f64>> {
        self.constant()?.floats()
    }
}

impl fmt::Debug for Op<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
