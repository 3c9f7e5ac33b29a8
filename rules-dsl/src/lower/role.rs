//! The `is` of a structure, and the clauses that say how its op is written.

use super::{Lowerer, Result};
use crate::syntax::{Kind, Node};
use crate::{Directive, ROLES, RolePattern, RolePiece, did_you_mean};
use plumb_ir::{FieldKind, Role, RoleDef, RoleField};

/// Whether the role takes its attributes in order, whatever their names, and has a syntax of its own.
fn is_positional(role: Role) -> bool {
    use Role::*;
    matches!(role, Return | Yield | Unreachable | Branch | If | Switch | Loop | Constant | Bitcast)
        || matches!(role, Extract | Insert | ExtractSlice | InsertSlice | Transpose)
        || matches!(role, Interleave | Deinterleave | Elements)
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for (at, letter) in name.chars().enumerate() {
        snake.extend((at > 0 && letter.is_ascii_uppercase()).then_some('_'));
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}

fn text(node: &Node<'_>) -> String {
    node.children[0].unquoted()
}

fn field(node: &Node<'_>, kind: FieldKind) -> RoleField {
    let written = node.get(Kind::name).text;
    RoleField {
        name: node.after(Kind::AS).map_or_else(|| snake_case(written), |it| it.text.to_owned()),
        written: written.to_owned(),
        kind,
        default: node.find(Kind::role_text).map(text),
        cases: node.names().iter().map(|name| name.text.to_owned()).collect(),
    }
}

/// The fields that `clause` declares, each with its node.
fn fields_of<'n, 's>(clause: &'n Node<'s>) -> impl Iterator<Item = (&'n Node<'s>, RoleField)> {
    clause.children.iter().filter_map(|node| {
        let kind = match (clause.kind, node.kind) {
            (Kind::role_attrs, Kind::role_attr) => FieldKind::Attribute,
            (Kind::role_fixed, Kind::role_attr) => FieldKind::Fixed,
            (_, Kind::role_operand) if node.has(Kind::repeats) => FieldKind::Variadic,
            (_, Kind::role_operand) if node.has(Kind::may_lack) => FieldKind::Optional,
            (_, Kind::role_operand) => FieldKind::Operand,
            _ => return None,
        };
        Some((node, field(node, kind)))
    })
}

impl<'s> Lowerer<'_, 's> {
    pub(super) fn role(&mut self, op: String, name: &Node<'s>, node: &Node<'s>) -> Result<()> {
        let word = if name.text == "exit" { "return" } else { name.text };
        let Some(&(_, role, wanted)) = ROLES.iter().find(|(known, ..)| *known == word) else {
            let help = did_you_mean(word, ROLES.iter().map(|(known, ..)| *known));
            return Err(self.advise(name.span, format!("a structure cannot be `{word}`"), help));
        };
        let wanted: Vec<_> = wanted.split_whitespace().collect();
        let ignored = node.all(Kind::ignored).flat_map(Node::names);
        let attrs = node.all(Kind::role_attrs).flat_map(fields_of);
        let mut def = RoleDef {
            op,
            role,
            name: word.to_owned(),
            attrs: attrs.map(|(_, field)| field.written).collect(),
            ignored: ignored.map(|name| name.text.to_owned()).collect(),
            fields: Vec::new(),
            syntax: Vec::new(),
            results: None,
            ops: Vec::new(),
            subscripts: Vec::new(),
            payload: None,
        };
        if is_positional(role) {
            self.positional(name, node, &wanted, &def)?;
        } else {
            self.role_fields(node, &wanted, &mut def)?;
            self.role_syntax(node, &mut def)?;
            self.role_ops(node, &mut def)?;
            self.named_loops(node, &mut def)?;
        }
        let known = self.defined.roles.iter_mut().find(|known| known.op == def.op);
        match known {
            None => self.defined.roles.push(def),
            Some(known) if *known == def => {}
            Some(known) if is_positional(known.role) == is_positional(role) => {
                return self.fail(name.span, "this op already has another `is`");
            }
            // A file may have given an upstream op such a role before Plumb had a fuller one for it.
            Some(known) if is_positional(role) => *known = def,
            Some(_) => {}
        }
        Ok(())
    }

    fn positional(
        &mut self,
        name: &Node<'s>,
        node: &Node<'s>,
        wanted: &[&str],
        def: &RoleDef,
    ) -> Result<()> {
        use Kind::{
            role_attr, role_attrs, role_fixed, role_operands, role_ops, role_results, role_syntax,
        };
        let word = &def.name;
        let is_extra = |it: &&Node| {
            matches!(it.kind, role_operands | role_fixed | role_syntax | role_results | role_ops)
                || matches!(it.kind, Kind::role_indexes | Kind::role_yields)
                || it.kind == role_attr && it.children.len() > 1
        };
        let attrs = node.all(role_attrs).flat_map(|clause| &clause.children);
        if let Some(extra) = node.children.iter().chain(attrs).find(is_extra) {
            return self.fail(extra.span, format!("`is {word}` has no use for this"));
        }
        match wanted {
            _ if def.attrs.len() == wanted.len() => Ok(()),
            [] => self.fail(name.span, format!("`is {word}` reads no attribute")),
            _ => {
                let names = wanted.join(", ");
                self.fail(name.span, format!("`is {word}` needs `attr` and a name for: {names}"))
            }
        }
    }

    fn role_fields(&mut self, node: &Node<'s>, wanted: &[&str], def: &mut RoleDef) -> Result<()> {
        for (node, field) in node.children.iter().flat_map(fields_of) {
            let RoleField { name, kind, written, .. } = &field;
            if def.fields.iter().any(|it| it.name == *name) {
                return self.fail(node.span, format!("`{name}` is given twice"));
            }
            if *kind == FieldKind::Fixed && field.default.is_none() {
                return self.fail(node.span, "`let` needs `=` and the attribute's text");
            }
            if !(wanted.contains(&&name[..])
                || *kind == FieldKind::Fixed
                || def.ignored.contains(written))
            {
                let message = format!("`is {}` does not read `{name}`", def.name);
                let help = (!wanted.is_empty()).then(|| format!("it reads {}", wanted.join(", ")));
                return Err(self.advise(node.span, message, help));
            }
            def.fields.push(field);
        }
        Ok(())
    }

    fn role_syntax(&mut self, node: &Node<'s>, def: &mut RoleDef) -> Result<()> {
        for clause in node.all(Kind::role_syntax).chain(node.all(Kind::role_results)) {
            let node = clause.get(Kind::role_text);
            let text = text(node);
            let pattern = RolePattern::parse(&text, &def.fields);
            let RolePattern(pieces) = pattern.or_else(|why| self.fail(node.span, why))?;
            let is_type = |piece: &RolePiece| match piece {
                RolePiece::Literal(word) => {
                    *word == "," || plumb_ir::Scalar::from_name(word).is_some()
                }
                RolePiece::Directive(it, _) => matches!(it, Directive::Type | Directive::Element),
                _ => false,
            };
            if clause.kind == Kind::role_syntax {
                def.syntax.push(text);
            } else if !pieces.iter().all(is_type) {
                let message = "expected `type($name)`, `element($name)` or a scalar type";
                return self.fail(node.span, message);
            } else if def.results.replace(text).is_some() {
                return self.fail(clause.span, "`results` is given twice");
            }
        }
        Ok(())
    }

    /// The ops need not be imported: one that is not loaded when a file is validated is passed over.
    fn role_ops(&mut self, node: &Node<'s>, def: &mut RoleDef) -> Result<()> {
        for clause in node.all(Kind::role_ops) {
            let mut names = clause.all(Kind::name).map(|name| name.text.to_owned());
            let (word, ops) = (names.next().unwrap_or_default(), Vec::from_iter(names));
            if !ops.is_empty() {
                def.ops.push((word, ops));
                continue;
            }
            match self.defined.roles.iter().find(|other| other.op == word) {
                Some(other) => def.ops.extend(other.ops.iter().cloned()),
                None => self.fail(clause.span, format!("no structure `{word}` comes before"))?,
            }
        }
        Ok(())
    }
}
