//! `type`: the types that a dialect declares.

use super::expr::Scope;
use super::op::full_name;
use super::op_syntax::token_length;
use super::{Item, Lowerer, Result};
use crate::syntax::{Kind, Node};
use crate::{DefinitionKind, did_you_mean};
use plumb_ir::{
    Elem, FnDef, FnKey, Intern, Scalar, TypeDef, TypePiece, TypeSet, TypeVar, WORD_BITS,
};

/// The most choices of type parameters that a type may have.
const MAX_MEMBERS: usize = 20_000;

/// The types of the builtin dialect go without its name, as in MLIR.
pub(super) fn type_name(item: &Item<'_>) -> String {
    let name = full_name(item);
    name.strip_prefix("builtin.").unwrap_or(&name).to_owned()
}

impl<'s> Lowerer<'_, 's> {
    /// The declared type that `name` stands for, if it stands for one.
    pub(super) fn declared_type(&mut self, name: &Node<'s>) -> Option<Result<Intern<TypeDef>>> {
        self.names.find(DefinitionKind::Type, name.text, name.span)?;
        Some(match self.defined.types.iter().find(|def| def.name == name.text) {
            Some(def) => Ok(*def),
            None if self.faulty_ops.contains(&format!("!{}", name.text)) => Err(super::Reported),
            None => self.fail(name.span, "a type's parameters are builtin integers and floats"),
        })
    }

    pub(super) fn define_type(&mut self, item: &Item<'s>) {
        match self.type_def(item) {
            Ok(def) if self.defined.types.iter().any(|known| known.name == def.name) => {}
            Ok(def) => self.defined.types.push(Intern::new(def)),
            Err(_) => drop(self.faulty_ops.insert(format!("!{}", type_name(item)))),
        }
    }

    fn type_def(&mut self, item: &Item<'s>) -> Result<TypeDef> {
        let (node, span) = (&item.node, item.node.get(Kind::name).span);
        let vars = self.type_variables(node)?;
        let mut types = Vec::new();
        for TypeVar { name, set, .. } in &vars {
            // A proof covers each of these, so no other is read as this type.
            let members = set.up_to_open_widths().members(true);
            if !members.iter().all(|it| is_storable(*it)) {
                return self.fail(span, format!("`{name}` must be integers or floats, not {set}"));
            }
            types.push((name.clone(), TypeSet::of(&members)));
        }
        let counts = types.iter().map(|(_, set)| set.members(true).len());
        if counts.fold(1usize, usize::saturating_mul) > MAX_MEMBERS {
            return self.fail(
                span,
                format!("a type may have up to {MAX_MEMBERS} choices of type parameters"),
            );
        }
        let values = node.find(Kind::params).map_or(&[][..], |params| &params.children);
        let values = self.each(values, |lowerer, value| lowerer.named_type(value, &vars))?;
        let Some(storage) = self.only_clause(node, Kind::STORAGE)? else {
            return self.fail(span, "this type needs a `storage`, as in `storage i32`");
        };
        let storage = match &storage.children[1] {
            parts if parts.kind == Kind::params && parts.children.len() < 2 => {
                return self.fail(parts.span, "write one type with no brackets, or several parts");
            }
            parts if parts.kind == Kind::params => {
                self.each(&parts.children, |lowerer, part| lowerer.named_type(part, &vars))?
            }
            name => vec![(String::new(), self.storable(name, &vars)?)],
        };
        let name = type_name(item);
        let (syntax, conditions, invariant) = Default::default();
        let mut def = TypeDef { name, types, values, storage, syntax, conditions, invariant };
        self.check_parameters(&def, node)?;

        let names = def.types.iter().map(|it| &it.0).chain(def.values.iter().map(|it| &it.0));
        let names = Vec::from_iter(names.cloned());
        def.conditions = self.each(node.clauses(Kind::WHERE), |lowerer, clause| {
            let message = clause.after(Kind::ELSE).map(Node::unquoted);
            Ok((lowerer.type_clause(&def.name, clause, &names)?, message))
        })?;
        if let Some(clause) = self.only_clause(node, Kind::INVARIANT)? {
            let names = [names, vec!["value".to_owned()]].concat();
            def.invariant = Some(self.type_clause(&def.name, clause, &names)?);
        }
        let written = self.only_clause(node, Kind::SYNTAX)?.map(|clause| &clause.children[1]);
        let syntax =
            parse_syntax(&def, &written.map_or_else(|| default_syntax(&def), Node::unquoted));
        def.syntax =
            syntax.or_else(|message| self.fail(written.map_or(span, |it| it.span), message))?;
        Ok(def)
    }

    fn storable(&mut self, name: &Node<'s>, vars: &[TypeVar]) -> Result<Elem> {
        match self.elem(name, vars)? {
            Elem::Fixed(scalar) if !is_storable(scalar) => self.fail(
                name.span,
                format!("expected an integer of 1 to {WORD_BITS} bits, or a float"),
            ),
            elem => Ok(elem),
        }
    }

    /// `name: TYPE`, with nothing else that an operand may have.
    fn named_type(&mut self, node: &Node<'s>, vars: &[TypeVar]) -> Result<(String, Elem)> {
        match (&node.children[..], &node.get(Kind::param_type).children[..]) {
            ([name, _], [ty]) if ty.innermost().kind == Kind::name => {
                Ok((name.text.to_owned(), self.storable(ty.innermost(), vars)?))
            }
            _ => self.fail(node.span, "expected a name and a type, as in `modulus: S`"),
        }
    }

    fn check_parameters(&mut self, def: &TypeDef, node: &Node<'s>) -> Result<()> {
        let span = node.get(Kind::name).span;
        let members = |elem: Elem| match elem {
            Elem::Fixed(scalar) => vec![scalar],
            Elem::Var(var) => def.types[var].1.members(true),
        };
        if let Some((name, _)) =
            def.values.iter().find(|it| !members(it.1).iter().all(|it| it.is_int()))
        {
            return self.fail(span, format!("the value parameter `{name}` must be an integer"));
        }
        let widest = |elem| members(elem).iter().map(|it| it.bits(0)).max().unwrap_or(0);
        if def.storage.iter().map(|(_, elem)| widest(*elem)).sum::<u32>() > WORD_BITS {
            return self.fail(span, format!("its parts may have up to {WORD_BITS} bits together"));
        }
        let others = def.values.iter().chain(&def.storage).map(|it| &it.0);
        let names = Vec::from_iter(def.types.iter().map(|it| &it.0).chain(others));
        if names.iter().any(|name| *name == "value") {
            return self.fail(
                span,
                "`value` is what an invariant calls a value, so no parameter or part has that name",
            );
        }
        if Scalar::from_name(&def.name).is_some() {
            return self.fail(span, format!("`{}` is built in", def.name));
        }
        match (1..names.len()).find(|at| names[..*at].contains(&names[*at])) {
            Some(at) => {
                self.fail(span, format!("two parameters or parts are named `{}`", names[at]))
            }
            None => Ok(()),
        }
    }

    /// A clause, as a helper of `names`.
    fn type_clause(&mut self, owner: &str, clause: &Node<'s>, names: &[String]) -> Result<FnKey> {
        let body = self.expr(clause.get(Kind::expr), &mut Scope::of(names.iter().cloned()))?;
        let is_foreign = |part: &plumb_ir::ExprKind| {
            use plumb_ir::ExprKind::{Construct, Has, Op, Type};
            matches!(part, Has(_) | Op(..) | Construct(..) | Type(Scalar::Index))
        };
        if super::inspect::has_part(&self.defined.functions, &body, is_foreign) {
            return self.fail(
                body.span,
                "a type's clause may depend only on its parameters and its value",
            );
        }
        let (name, arity) = (owner.to_owned(), names.len());
        Ok(self.add_function(FnDef { name, arity, body, assumes: Vec::new(), is_lemma: false }))
    }
}

fn is_storable(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::Int(1..=WORD_BITS, _) | Scalar::Float(_))
}

/// The parameters in order, but for a type that a value shows.
fn default_syntax(def: &TypeDef) -> String {
    let is_shown = |var| def.values.iter().any(|(_, elem)| *elem == Elem::Var(var));
    let types = def.types.iter().enumerate().filter(|(var, _)| !is_shown(*var));
    let names = types.map(|(_, it)| &it.0).chain(def.values.iter().map(|it| &it.0));
    let pieces = Vec::from_iter(names.map(|name| format!("${name}")));
    if pieces.is_empty() { String::new() } else { format!("<{}>", pieces.join(", ")) }
}

fn parse_syntax(def: &TypeDef, whole: &str) -> std::result::Result<Vec<TypePiece>, String> {
    if !(whole.is_empty() || whole.starts_with('<') && whole.ends_with('>')) {
        return Err("a type's syntax is what follows its name, as in \"<$modulus>\"".into());
    }
    let (mut pieces, mut text) = (Vec::new(), whole);
    while !text.is_empty() {
        let (token, rest) = text.split_at(token_length(text));
        pieces.push(match token.strip_prefix('$') {
            Some(name) => variable(def, name)?,
            None if token.trim().is_empty() => TypePiece::Space,
            None => TypePiece::Literal(token.to_owned()),
        });
        text = rest;
    }
    let shows = |piece: TypePiece| pieces.contains(&piece);
    let is_typed = |var| {
        (0..def.values.len())
            .any(|at| def.values[at].1 == Elem::Var(var) && shows(TypePiece::Value(at)))
    };
    let types = def.types.iter().enumerate().filter(|&(var, _)| {
        !(shows(TypePiece::Type(var)) || shows(TypePiece::Width(var)) || is_typed(var))
    });
    let values = def.values.iter().enumerate();
    let values =
        values.filter(|&(at, _)| !shows(TypePiece::Value(at)) && !shows(TypePiece::Bare(at)));
    match types.map(|(_, it)| &it.0).chain(values.map(|(_, it)| &it.0)).next() {
        Some(name) => Err(format!("the syntax must show the parameter `${name}`")),
        None => Ok(pieces),
    }
}

fn variable(def: &TypeDef, written: &str) -> std::result::Result<TypePiece, String> {
    let (name, part) = written.split_once('.').unwrap_or((written, ""));
    let ty = def.types.iter().position(|(known, _)| known == name);
    let value = def.values.iter().position(|(known, _)| known == name);
    let is_of_one_kind = |var: usize| {
        let members = def.types[var].1.members(true);
        members.iter().all(|it| it.is_int() && it.with_width(1) == members[0].with_width(1))
    };
    match (ty, value, part) {
        (Some(var), _, "") => Ok(TypePiece::Type(var)),
        (Some(var), _, "bits") if is_of_one_kind(var) => Ok(TypePiece::Width(var)),
        (Some(_), _, "bits") => {
            Err(format!("`{name}` must be integers of one signedness for `${written}` to tell it"))
        }
        (_, Some(at), "") => Ok(TypePiece::Value(at)),
        (_, Some(at), "bare") => Ok(TypePiece::Bare(at)),
        _ => {
            let names =
                def.types.iter().map(|it| &it.0[..]).chain(def.values.iter().map(|it| &it.0[..]));
            let advice = did_you_mean(name, names).map(|it| format!("; {it}")).unwrap_or_default();
            Err(format!("`${written}` names no parameter of this type{advice}"))
        }
    }
}
