//! Helpers and lemmas, each lowered when it is first called, and the assumptions that a definition names.

use super::expr::{MAX_DEPTH, Scope, at};
use super::inspect::builds_any;
use super::{Lowerer, Result};
use crate::syntax::{Kind, Node};
use crate::{DefinitionKind, Fingerprint};
use plumb_ir::{BinaryOp, Expr, ExprKind, FnDef, FnKey, UnaryOp};

impl<'s> Lowerer<'_, 's> {
    /// A helper's or a lemma's key and depth.
    pub(super) fn helper(&mut self, node: &Node<'s>) -> Result<(FnKey, usize)> {
        if let Some(Some(done)) = self.helpers.get(&node.span) {
            return *done;
        }
        if self.helpers.values().filter(|state| state.is_none()).count() > MAX_DEPTH {
            return self.fail(
                node.get(Kind::name).span,
                format!("helpers call each other more than {MAX_DEPTH} deep"),
            );
        }
        self.helpers.insert(node.span, None);
        let mut scope = Scope::of(node.names().iter().map(|name| name.text.to_owned()));
        let assumes =
            node.find(Kind::assumes).map_or(Ok(Vec::new()), |assumes| self.assumed(assumes));
        let is_lemma = node.kind == Kind::lemma;
        let body = if is_lemma {
            self.lemma(node, &mut scope)
        } else {
            self.expr(node.get(Kind::expr), &mut scope)
        };
        let done = body.and_then(|body| {
            let (name, arity) = (node.get(Kind::name).text.to_owned(), node.names().len());
            Ok((
                self.add_function(FnDef { name, arity, body, assumes: assumes?, is_lemma }),
                scope.deepest,
            ))
        });
        self.helpers.insert(node.span, Some(done));
        done
    }

    pub(super) fn add_function(&mut self, def: FnDef) -> FnKey {
        let key = FnKey(Fingerprint::of(&def).short());
        self.defined.functions.entry(key).or_insert(def);
        key
    }

    /// The body of a lemma, as [`FnDef::is_lemma`] says, inside its `let`s.
    fn lemma(&mut self, node: &Node<'s>, scope: &mut Scope) -> Result<Expr> {
        let is_allowed =
            |it: &&Node<'s>| matches!(it.children[0].kind, Kind::IF | Kind::binding | Kind::USING);
        if let Some(clause) = node.all(Kind::rule_clause).find(|clause| !is_allowed(clause)) {
            return self.fail(
                clause.span,
                "a lemma has only `if`, `let` and `using`: its types are those of each call",
            );
        }
        let (written, depth) = (node.get(Kind::expr), node.children.len());
        let wrap = |kind| at(written.span, kind);
        let body = self.nested(depth, node.span, scope, |lowerer, scope| {
            let lets = lowerer.each(node.clauses(Kind::binding), |lowerer, clause| {
                lowerer.binding(&clause.children[0], scope)
            });
            let guards = lowerer.each(node.clauses(Kind::IF), |lowerer, clause| {
                lowerer.expr(&clause.children[1], scope)
            });
            let (statement, using) = (lowerer.expr(written, scope), lowerer.using(node, scope));
            let statement = guards?.into_iter().rfold(statement?, |statement, guard| {
                let is_excused = wrap(ExprKind::Unary(UnaryOp::Not, Box::new(guard)));
                wrap(ExprKind::Binary(BinaryOp::Or, Box::new([is_excused, statement])))
            });
            let body = wrap(ExprKind::Tuple([vec![statement], using?].concat()));
            Ok(lets?
                .into_iter()
                .rfold(body, |body, it| wrap(ExprKind::Let(Box::new(it), Box::new(body)))))
        })?;
        if builds_any(&self.defined.functions, &body, &|_| true) {
            return self.fail(
                written.span,
                "a lemma is written with primitives and helpers, not with ops",
            );
        }
        Ok(body)
    }

    /// The calls of lemmas that a rule or a lemma is `using`.
    pub(super) fn using(&mut self, node: &Node<'s>, scope: &mut Scope) -> Result<Vec<Expr>> {
        let calls = node.clauses(Kind::USING).flat_map(|clause| clause.all(Kind::application));
        self.each(calls, |lowerer, call| {
            let (Some(name), Some(arguments)) = (call.find(Kind::name), call.find(Kind::arguments))
            else {
                return lowerer
                    .fail(call.span, "a lemma is called with its arguments, in brackets");
            };
            let Some(lemma) = lowerer.names.find(DefinitionKind::Lemma, name.text, name.span)
            else {
                let help = lowerer.names.advice(DefinitionKind::Lemma, name.text, []);
                let help = help.unwrap_or_else(|| {
                    format!("state it, as in `lemma {}(x) {{ CONDITION }}`", name.text)
                });
                return Err(lowerer.advise(
                    name.span,
                    format!("there is no lemma `{}`", name.text),
                    help,
                ));
            };
            let args = lowerer.each(&arguments.children, |lowerer, it| lowerer.expr(it, scope));
            Ok(at(call.span, lowerer.call(lemma, call, args, scope)?))
        })
    }

    pub(super) fn assumed(&mut self, assumes: &Node<'s>) -> Result<Vec<String>> {
        self.each(assumes.all(Kind::name), |lowerer, name| {
            match lowerer.names.find(DefinitionKind::Assumption, name.text, name.span) {
                Some(_) => Ok(name.text.to_owned()),
                None => {
                    let help = lowerer.names.advice(DefinitionKind::Assumption, name.text, []);
                    let help = help.unwrap_or_else(|| {
                        format!("declare it, as in `assume {} \"the reason\"`", name.text)
                    });
                    Err(lowerer.advise(
                        name.span,
                        format!("there is no assumption `{}`", name.text),
                        help,
                    ))
                }
            }
        })
    }
}
