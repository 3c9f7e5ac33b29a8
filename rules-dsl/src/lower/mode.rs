//! Flags and enums: as an op declares them, a pattern asks for them, and a result sets them.

use super::expr::{Scope, at};
use super::{Lowerer, Result};
use crate::syntax::{Kind, Node};
use crate::{DefinitionKind, did_you_mean};
use plumb_ir::{
    ExprKind, Field, ModeDef, ModeKind, ModeSetting, Modes, OpDef, OpPattern, Spelling,
};
use plumb_semantics::LICENCES;

impl<'s> Lowerer<'_, 's> {
    /// Gives an op the mode or position that `name` stands for.
    pub(super) fn add_mode(&mut self, def: &mut OpDef, name: &Node<'s>) -> Result<()> {
        let full = if name.text.contains('.') {
            name.text.to_owned()
        } else {
            format!("{}.{}", def.dialect(), name.text)
        };
        let Some(node) = self.names.find(DefinitionKind::Mode, &full, name.span) else {
            let help = self
                .names
                .advice(DefinitionKind::Mode, &full, [])
                .unwrap_or_else(|| "declare it with `flag`, `flags` or `enum`".into());
            return Err(self.advise(name.span, format!("there is no mode `{full}`"), help));
        };
        let seen_as = node.after(Kind::AS).unwrap_or(node.get(Kind::name)).text;
        let given = |keyword| {
            node.all(Kind::spelling)
                .find_map(|spelling| spelling.after(keyword))
                .map(Node::unquoted)
        };
        let spelled = |custom: &str, generic: &str| Spelling {
            property: given(Kind::PROPERTY).unwrap_or_else(|| seen_as.to_owned()),
            custom: given(Kind::CUSTOM).unwrap_or_else(|| custom.to_owned()),
            generic: given(Kind::GENERIC).unwrap_or_else(|| generic.to_owned()),
            each: given(Kind::EACH).unwrap_or_else(|| "#".to_owned()),
        };
        let cases = node.find(Kind::cases).map_or(&[][..], |cases| &cases.children);
        if cases.is_empty() == (node.has(Kind::FLAGS) || node.has(Kind::ENUM)) || cases.len() > 255
        {
            return self.fail(node.get(Kind::name).span, "`flags` and `enum` list up to 255 names in brackets; `flag` and `position` list none");
        }
        let names: Vec<_> = cases.iter().map(|case| case.get(Kind::name).text.to_owned()).collect();
        let stated = self.each(cases, |lowerer, case| {
            case.find(Kind::number).map(|number| lowerer.count(number)).transpose()
        })?;
        let numbers = |default: fn(usize) -> u64| {
            stated
                .iter()
                .enumerate()
                .map(|(index, number)| number.map_or(default(index), u64::from))
                .collect()
        };
        let forbids = self.forbidden(node)?;
        let flag = |name: String| Field {
            name,
            cases: Vec::new(),
            optional: true,
            offset: 0,
            forbids: forbids.clone(),
        };
        let dialect = full.split('.').next().unwrap_or_default();
        let (kind, spelling, fields) = if node.has(Kind::POSITION) {
            def.position = Some(spelled("[#]", "array<i64: #>"));
            return Ok(());
        } else if node.has(Kind::FLAG) {
            (ModeKind::Flag, spelled(seen_as, ""), vec![flag(seen_as.to_owned())])
        } else if node.has(Kind::FLAGS) {
            let kind = ModeKind::Flags {
                masks: numbers(|index| 1 << (index % 64)),
                all: given(Kind::ALL),
            };
            (
                kind,
                spelled(&format!("{seen_as}<$>"), &format!("#{dialect}.{seen_as}<$>")),
                names.into_iter().map(flag).collect(),
            )
        } else {
            let field = Field {
                name: seen_as.to_owned(),
                cases: names,
                optional: node.has(Kind::OPTIONAL),
                offset: 0,
                forbids: Vec::new(),
            };
            (
                ModeKind::Enum { numbers: numbers(|index| index as u64) },
                spelled("$", "# : i64"),
                vec![field],
            )
        };
        let first = def.fields.len();
        for field in fields {
            let offset = def.fields.last().map_or(0, |last| last.offset + last.width());
            if offset + field.width() > Modes::BITS || def.field(&field.name).is_some() {
                return self.fail(
                    name.span,
                    format!(
                        "an op's modes must have different names, and fit in {} bits",
                        Modes::BITS
                    ),
                );
            }
            def.fields.push(Field { offset, ..field });
        }
        def.modes.push(ModeDef {
            name: seen_as.to_owned(),
            kind,
            spelling,
            fields: first..def.fields.len(),
        });
        Ok(())
    }

    /// The licences that a mode `forbids`.
    fn forbidden(&mut self, mode: &Node<'s>) -> Result<Vec<String>> {
        let clauses = mode.all(Kind::spelling).filter(|clause| clause.has(Kind::FORBIDS));
        self.each(clauses.flat_map(Node::names), |lowerer, name| match name.text {
            _ if !mode.has(Kind::FLAG) => lowerer.fail(name.span, "only a lone `flag` can forbid"),
            known if LICENCES.contains(&known) => Ok(known.to_owned()),
            _ => lowerer.fail(name.span, format!("expected one of {}", LICENCES.join(", "))),
        })
    }

    /// The field that a name in an op's brackets belongs to, and its value if the name is a case.
    fn field_named(&mut self, def: &OpDef, name: &Node<'s>) -> Result<(usize, Option<u32>)> {
        let own =
            def.fields.iter().position(|field| field.name == name.text).map(|index| (index, None));
        let case = || {
            def.fields
                .iter()
                .enumerate()
                .find_map(|(index, field)| Some((index, Some(field.case(name.text)?))))
        };
        own.or_else(case).ok_or_else(|| {
            let known: Vec<_> = def
                .fields
                .iter()
                .flat_map(|field| {
                    if field.is_flag() { std::slice::from_ref(&field.name) } else { &field.cases }
                })
                .map(String::as_str)
                .collect();
            let help = did_you_mean(name.text, known.iter().copied())
                .or_else(|| (!known.is_empty()).then(|| format!("it has {}", known.join(", "))));
            self.advise(
                name.span,
                format!("`{}` has no flag or case `{}`", def.name, name.text),
                help,
            )
        })
    }

    pub(super) fn mode_setting(
        &mut self,
        def: &OpDef,
        node: &Node<'s>,
        scope: &mut Scope,
    ) -> Result<ModeSetting> {
        if node.kind == Kind::copied {
            return self
                .each(&node.children, |lowerer, name| lowerer.expr(name, scope))
                .map(ModeSetting::Copy);
        }
        let name = node.get(Kind::name);
        let (index, case) = self.field_named(def, name)?;
        let value = match (node.find(Kind::expr), node.has(Kind::absent), case) {
            (Some(value), false, None) => self.expr(value, scope)?,
            (None, false, Some(_)) => at(name.span, ExprKind::Case(name.text.to_owned())),
            (None, absent, None) if def.fields[index].is_flag() => {
                at(node.span, ExprKind::Bool(!absent))
            }
            _ => return self.fail(node.span, "write a flag, `!flag`, a case, or `mode = VALUE`"),
        };
        Ok(ModeSetting::Set(index, value))
    }

    pub(super) fn mode_pattern(
        &mut self,
        def: &OpDef,
        node: &Node<'s>,
        op: &mut OpPattern,
        name: &mut String,
    ) -> Result<()> {
        if node.kind == Kind::copied {
            if node.children.len() > 1 || !name.is_empty() {
                return self.fail(node.span, "a pattern gives its op's modes one name");
            }
            node.children[0].text.clone_into(name);
            return Ok(());
        }
        let (index, case) = self.field_named(def, node.get(Kind::name))?;
        let field = &def.fields[index];
        let value = match (node.has(Kind::expr), node.has(Kind::absent), case) {
            (false, false, Some(case)) => case,
            (false, false, None) if field.is_flag() => 1,
            (false, true, None) if field.optional => 0,
            _ => return self.fail(node.span, "a pattern takes a flag, `!flag`, a case, or `..NAME`; test anything else in a guard"),
        };
        if op.mask & field.mask() != 0 {
            return self.fail(node.span, format!("`{}` is given twice", field.name));
        }
        (op.mask, op.value) = (op.mask | field.mask(), field.set(op.value, value));
        Ok(())
    }
}
