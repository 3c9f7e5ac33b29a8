//! An op that is being made, by the names that its role gives its operands and attributes.

use super::operands::Value;
use super::{Composer, Scope};
use crate::program::Node;
use crate::structured::{Operand, Slot, Structured, Thread, array};
use plumb_ir::{FieldKind, RoleDef, Type, symbol};

pub(super) struct Draft<'a> {
    pub def: &'a RoleDef,
    operands: Vec<(&'static str, Operand)>,
    attributes: Vec<(&'static str, String)>,
    results: Vec<Slot>,
    regions: usize,
    detail: String,
    writes: bool,
}

pub(super) fn dialect(def: &RoleDef) -> &str {
    def.op.split('.').next().unwrap_or_default()
}

impl<'a> Draft<'a> {
    pub fn new(def: &'a RoleDef) -> Draft<'a> {
        let (operands, attributes, results, detail) = Default::default();
        Draft { def, operands, attributes, results, regions: 0, detail, writes: false }
    }

    pub fn has(&self, name: &str) -> bool {
        self.def.fields.iter().any(|field| field.name == name)
    }

    pub fn operand(self, name: &'static str, value: &Value) -> Self {
        self.operands(name, [value])
    }

    pub fn operands<'v>(
        mut self,
        name: &'static str,
        values: impl IntoIterator<Item = &'v Value>,
    ) -> Self {
        self.operands.extend(values.into_iter().map(|value| (name, (value.at, None))));
        self
    }

    /// Operands that reducing may remove, each with its thread.
    pub fn threaded(mut self, name: &'static str, values: &[(Value, Thread)]) -> Self {
        self.operands
            .extend(values.iter().map(|(value, thread)| (name, (value.at, Some(*thread)))));
        self
    }

    pub fn attribute(mut self, name: &'static str, text: impl ToString) -> Self {
        self.attributes.push((name, text.to_string()));
        self
    }

    pub fn integers(
        self,
        name: &'static str,
        numbers: impl IntoIterator<Item = impl ToString>,
    ) -> Self {
        self.attribute(name, array("i64", numbers))
    }

    /// An enum's attribute: its number where the structure lists the cases, and else `#dialect.name<word>`.
    pub fn case(self, name: &'static str, word: &str) -> Self {
        let field = self.def.fields.iter().find(|field| field.name == name);
        let text = match field.and_then(|it| it.cases.iter().position(|case| case == word)) {
            Some(number) => format!("{number} : i64"),
            None => format!("#{}.{name}<{word}>", dialect(self.def)),
        };
        self.attribute(name, text).detail(word)
    }

    pub fn detail(self, word: &str) -> Self {
        Draft { detail: word.to_owned(), ..self }
    }

    pub fn result(mut self, ty: Type) -> Self {
        self.results.push((ty, None));
        self
    }

    pub fn results(mut self, slots: &[Slot]) -> Self {
        self.results.extend(slots);
        self
    }

    pub fn result_types(&self) -> Vec<Type> {
        self.results.iter().map(|slot| slot.0).collect()
    }

    pub fn writing(self) -> Self {
        Draft { writes: true, ..self }
    }

    /// `None` if the op lacks something that was given. A role with no fields takes all in order.
    fn finish(self) -> Option<Structured> {
        let Draft { def, operands, attributes, results, regions, detail, writes } = self;
        let field = |name: &str| def.fields.iter().find(|field| field.name == name);
        let groups: Vec<_> = def.fields.iter().filter(|field| field.kind.is_operand()).collect();
        let group = |name: Option<&str>| {
            let members = operands.iter().filter(|it| name.is_none_or(|name| it.0 == name));
            Vec::from_iter(members.map(|it| it.1))
        };
        let grouped: Vec<_> = match def.fields.is_empty() {
            true => vec![group(None)],
            false => groups.iter().map(|field| group(Some(&field.name))).collect(),
        };
        let written = attributes.into_iter().enumerate().map(|(at, (name, text))| {
            let name =
                if def.fields.is_empty() { def.attrs.get(at)? } else { &field(name)?.written };
            Some((name.clone(), text))
        });
        let fixed = def.fields.iter().filter(|field| field.kind == FieldKind::Fixed);
        let fixed = fixed.map(|field| Some((field.written.clone(), field.default.clone()?)));
        (grouped.iter().map(Vec::len).sum::<usize>() == operands.len()).then_some(Structured {
            op: symbol(&def.op),
            detail,
            operands: grouped,
            has_segment_sizes: groups.iter().filter(|it| it.kind != FieldKind::Operand).count() > 1,
            attributes: written.chain(fixed).collect::<Option<_>>()?,
            regions,
            results,
            is_terminator: matches!(&def.name[..], "yield" | "condition"),
            writes,
        })
    }
}

impl<'a> Composer<'a> {
    pub(super) fn thread(&mut self) -> Thread {
        self.threads += 1;
        self.threads
    }

    /// Adds the op, and gives its results, which `describe` may say more of.
    pub(super) fn emit_with(
        &mut self,
        draft: Draft,
        describe: impl Fn(&mut Value),
    ) -> Option<Vec<Value>> {
        let (types, op) = (draft.result_types(), draft.finish()?);
        self.scopes.last_mut()?.writes |= op.writes;
        let (node, _) = self.builder.program.push(Node::Structured(op));
        let result = |(at, ty)| {
            let mut value = Value::new((node, at), ty);
            describe(&mut value);
            self.define(value)
        };
        Some(types.into_iter().enumerate().map(result).collect())
    }

    pub(super) fn emit(&mut self, draft: Draft) -> Option<()> {
        self.emit_with(draft, |_| {}).map(drop)
    }

    /// Gives `draft` a region. `fill` is given its arguments, which it must `define`, and gives its terminator.
    pub(super) fn region(
        &mut self,
        mut draft: Draft<'a>,
        arguments: &[Slot],
        fill: impl FnOnce(&mut Self, Vec<Value>) -> Option<Draft<'a>>,
    ) -> Option<Draft<'a>> {
        let (node, _) = self.builder.program.push(Node::Region(arguments.to_vec()));
        self.scopes.push(Scope::default());
        let values = arguments.iter().enumerate().map(|(at, slot)| Value::new((node, at), slot.0));
        let terminator = fill(self, values.collect())?;
        self.emit(terminator)?;
        draft.writes |= self.scopes.pop()?.writes;
        draft.regions += 1;
        Some(draft)
    }

    /// Gives `draft` a region with no block.
    pub(super) fn empty_region(&mut self, mut draft: Draft<'a>) -> Draft<'a> {
        self.builder.program.push(Node::Region(Vec::new()));
        draft.regions += 1;
        draft
    }

    /// The op of `owner`'s dialect that has `role`: one that is named after `owner`, or else after no op.
    pub(super) fn companion(&self, owner: &RoleDef, role: &str) -> Option<Draft<'a>> {
        let within = |prefix: &str| {
            let is_within =
                |def: &&RoleDef| def.op.rsplit_once('.').is_some_and(|it| it.0 == prefix);
            self.roles.registry.roles().filter(is_within).find(|def| def.name == role)
        };
        within(&owner.op).or_else(|| within(dialect(owner))).map(Draft::new)
    }
}
