//! Applications of ops, helpers and primitives.

use super::expr::{Scope, at};
use super::{Lowerer, Reported, Result};
use crate::syntax::{Kind, Node};
use crate::{BUILTIN_DIALECTS, DefinitionKind};
use plumb_ir::{Builtin, Expr, ExprKind, Meaning, Move, OpDef, OpKey, Span};

/// Whether a rule writes a position after the operands of this op.
pub(super) fn has_position(def: &OpDef) -> bool {
    matches!(def.meaning, Meaning::Move(Move::Extract | Move::Insert { .. } | Move::Shuffle { .. }))
}

impl<'s> Lowerer<'_, 's> {
    pub(super) fn application(&mut self, node: &Node<'s>, scope: &mut Scope) -> Result<ExprKind> {
        let name = node.get(Kind::name);
        let Some(arguments) = node.find(Kind::arguments).map(|arguments| &arguments.children)
        else {
            return self.fail(node.span, "a call needs its arguments, in brackets");
        };
        if name.text == "has" {
            return match &arguments[..] {
                [feature] if feature.innermost().kind == Kind::name => {
                    Ok(ExprKind::Has(feature.innermost().text.replace('.', "_")))
                }
                _ => self.fail(node.span, "`has` takes the name of one feature"),
            };
        }
        let is_op = node.has(Kind::CALL) || name.text.contains('.');
        let is_helper = self.names.find(DefinitionKind::Helper, name.text, name.span).is_some();
        if !is_helper
            && !self.defined.ops.contains_key(name.text)
            && let Some(def) = self.declared_type(name)
        {
            let (def, args) = (def?, self.each(arguments, |lowerer, it| lowerer.expr(it, scope))?);
            // A proof leaves every value parameter open, so it has no type with one that is given.
            if let Some((value, _)) = def.values.first() {
                let help =
                    format!("write a type variable, and test it as in `where T.{value} == 7`");
                return Err(self.advise(
                    node.span,
                    "a type with a value parameter cannot be written out",
                    help,
                ));
            }
            self.check_arity(node, args.len(), def.types.len()..=def.types.len())?;
            return Ok(ExprKind::Construct(def, args));
        }
        let args = self.each(arguments, |lowerer, argument| match argument.kind {
            Kind::spread if is_op => lowerer.spread(argument, OpKey::of(name.text), scope),
            _ => lowerer.expr(argument, scope),
        });
        if is_op {
            let def = self.op_for_rule(node)?;
            if let Meaning::Move(Move::Construct) = def.meaning {
                return self.fail(
                    name.span,
                    "a rule can match an op that `is construct`, but not build one",
                );
            }
            self.check_operands(&def, node, arguments)?;
            let modes = node.find(Kind::modes).map_or(&[][..], |modes| &modes.children);
            let settings =
                self.each(modes, |lowerer, mode| lowerer.mode_setting(&def, mode, scope))?;
            return Ok(ExprKind::Op(def.key(), settings, args?));
        }
        if let Some(modes) = node.find(Kind::modes) {
            return self.fail(modes.span, "only an op has modes");
        }
        if let Some(function) = self.names.find(DefinitionKind::Helper, name.text, name.span) {
            return self.call(function, node, args, scope);
        }
        let Some(builtin) = Builtin::ALL.iter().find(|builtin| builtin.name() == name.text) else {
            let as_op =
                self.defined.ops.keys().find(|op| op.rsplit(['.', '@']).next() == Some(name.text));
            let as_op = as_op.map(|op| format!("did you mean `{}`?", op.replace('@', "call ")));
            let as_lemma = self.names.find(DefinitionKind::Lemma, name.text, name.span);
            let as_lemma = as_lemma.map(|_| "that is a lemma, which only `using` takes".to_owned());
            let help = as_op.or(as_lemma).or_else(|| {
                self.names.advice(
                    DefinitionKind::Helper,
                    name.text,
                    Builtin::ALL.iter().map(|builtin| builtin.name()),
                )
            });
            return Err(self.advise(
                name.span,
                format!("there is no function `{}`", name.text),
                help,
            ));
        };
        self.check_arity(node, arguments.len(), builtin.arity())?;
        Ok(ExprKind::Builtin(*builtin, args?))
    }

    /// A call of the helper or the lemma that `function` defines.
    pub(super) fn call(
        &mut self,
        function: &Node<'s>,
        call: &Node<'s>,
        args: Result<Vec<Expr>>,
        scope: &mut Scope,
    ) -> Result<ExprKind> {
        let (name, arity) = (call.get(Kind::name).text, function.names().len());
        self.check_arity(call, call.get(Kind::arguments).children.len(), arity..=arity)?;
        if self.helpers.get(&function.span).is_some_and(Option::is_none) {
            let what = if function.kind == Kind::lemma { "lemma" } else { "helper" };
            return self.fail(call.span, format!("`{name}` calls itself, and a {what} may not"));
        }
        let (key, depth) = self.helper(function)?;
        self.nested(depth, call.span, scope, |_, _| Ok(ExprKind::Call(key, args?)))
    }

    /// `..rest`, among the operands of `op`.
    fn spread(&mut self, node: &Node<'s>, op: OpKey, scope: &mut Scope) -> Result<Expr> {
        let name = node.get(Kind::name);
        let rest = self.expr(name, scope)?;
        if !matches!(rest.kind, ExprKind::Local(slot) if scope.rests.contains(&(slot, op))) {
            let help = format!(
                "write `{}` for their value, combined by the op that they were matched in",
                name.text
            );
            return Err(self.advise(
                node.span,
                "only a rest of the same op can be handed on with `..`",
                help,
            ));
        }
        Ok(at(node.span, ExprKind::Spread(Box::new(rest))))
    }

    pub(super) fn check_operands<'n>(
        &mut self,
        def: &OpDef,
        call: &Node<'s>,
        operands: impl IntoIterator<Item = &'n Node<'s>>,
    ) -> Result<()>
    where
        's: 'n,
    {
        let operands = Vec::from_iter(operands);
        let count = def.params.len() + usize::from(has_position(def));
        let is_case = |operand: &&&Node<'s>| {
            def.fields.iter().any(|field| field.case(operand.text).is_some())
        };
        match operands.iter().find(is_case) {
            _ if def.is_chain()
                && !operands.is_empty()
                && !def.fields.iter().any(|it| it.case(operands[0].text).is_some()) =>
            {
                Ok(())
            }
            Some(case) if operands.len() > count => {
                let help =
                    format!("write it in brackets, as in `{}[{}](...)`", def.name, case.text);
                Err(self.advise(
                    case.span,
                    format!("`{}` is a mode, not an operand", case.text),
                    help,
                ))
            }
            _ => self.check_arity(call, operands.len(), count..=count),
        }
    }

    fn check_arity(
        &mut self,
        call: &Node<'s>,
        found: usize,
        wanted: std::ops::RangeInclusive<usize>,
    ) -> Result<()> {
        let count = match (*wanted.start(), *wanted.end()) {
            _ if wanted.contains(&found) => return Ok(()),
            (1, 1) => "1 argument".to_owned(),
            (least, most) if least == most => format!("{most} arguments"),
            (least, most) => format!("{least} to {most} arguments"),
        };
        self.fail(
            call.span,
            format!("`{}` takes {count}, but is given {found}", call.get(Kind::name).text),
        )
    }

    /// The op that `name` stands for.
    pub(super) fn op_named(&mut self, name: &str, span: Span) -> Result<OpDef> {
        self.names.find(DefinitionKind::Op, name, span);
        match self.defined.ops.get(name) {
            _ if self.faulty_ops.contains(name) => return Err(Reported),
            Some(def) => return Ok(def.clone()),
            None => {}
        }
        let dialect = if name.starts_with("@__nv_") {
            "libdevice"
        } else {
            name.split('.').next().unwrap_or_default()
        };
        let help =
            self.import_advice(dialect).or_else(|| self.names.advice(DefinitionKind::Op, name, []));
        let message = name.strip_prefix('@').map_or_else(
            || format!("there is no op `{name}`"),
            |callee| format!("there is no extern `{callee}`"),
        );
        Err(self.advise(span, message, help))
    }

    /// Advice to import a built-in file, if there is one of this name that is not loaded.
    pub(super) fn import_advice(&self, name: &str) -> Option<String> {
        let mut files = self.names.sources.0.iter();
        let is_loaded = files.any(|file| file.path.file_stem().is_some_and(|stem| stem == name));
        let is_built_in = BUILTIN_DIALECTS.iter().any(|(known, _)| *known == name);
        (is_built_in && !is_loaded).then(|| format!("add `import {name}` at the top of the file"))
    }

    /// The op or extern that a pattern or an application names, if rules may use it.
    pub(super) fn op_for_rule(&mut self, node: &Node<'s>) -> Result<OpDef> {
        let name = node.get(Kind::name);
        let def = self.op_named(
            &format!("{}{}", if node.has(Kind::CALL) { "@" } else { "" }, name.text),
            name.span,
        )?;
        match def.meaning {
            Meaning::Cast => self.fail(name.span, "a rule sees a boundary cast as `narrow(...)`"),
            Meaning::Move(Move::Shuffle { undef: true }) => {
                self.fail(name.span, "this op can give undef, which no proof covers")
            }
            Meaning::Move(Move::Extract | Move::Insert { .. } | Move::Shuffle { .. })
                if def.position.is_none() =>
            {
                self.fail(
                    name.span,
                    "a rule moves lanes at a position that is an attribute, not an operand",
                )
            }
            Meaning::Move(Move::Construct) if def.params.len() > 1 || !def.variadic => self.fail(
                name.span,
                "a rule takes an op that `is construct` only if its one operand repeats",
            ),
            _ => Ok(def),
        }
    }

    /// The op that `name` stands for, which must have a certain meaning.
    pub(super) fn op_that(
        &mut self,
        name: &Node<'s>,
        what: &str,
        fits: impl Fn(&Meaning) -> bool,
    ) -> Result<OpKey> {
        match self.op_named(name.text, name.span)? {
            def if fits(&def.meaning) => Ok(def.key()),
            _ => self.fail(name.span, format!("expected an op that `{what}`")),
        }
    }
}
