//! The statements of a pass.

use super::{Item, Lowerer, Result};
use crate::syntax::{Kind, Node};
use crate::{DefinitionKind, Diagnostic};
use plumb_ir::{DEFAULT_TARGET, OpFilter, PassDef};

impl<'s> Lowerer<'_, 's> {
    pub(super) fn pass_named(&mut self, name: &str) -> &mut PassDef {
        let index = self
            .defined
            .passes
            .iter()
            .position(|pass| pass.name == name)
            .unwrap_or(self.defined.passes.len());
        if index == self.defined.passes.len() {
            self.defined.passes.push(PassDef {
                name: name.to_owned(),
                target: DEFAULT_TARGET.to_owned(),
                ..PassDef::default()
            });
        }
        &mut self.defined.passes[index]
    }

    /// Lowers the head of a `pass` block, or one of its statements.
    pub(super) fn pass_item(&mut self, item: &Item<'s>) {
        let (node, doc) = (&item.node, self.names.doc(item.node.span));
        let filters = node.names().iter().map(|name| OpFilter(name.text.to_owned()));
        let pass = self.pass_named(item.owner);
        match node.children[0].kind {
            Kind::PASS if pass.summary.is_empty() => pass.summary = doc,
            Kind::ILLEGAL => pass.illegal.extend(filters),
            Kind::LEGAL if node.has(Kind::TYPE) => return pass.legal_types.extend(filters),
            Kind::CONVERSION => pass.converts_fully = true,
            Kind::LEGAL => pass.legal.extend(filters),
            Kind::CLEANUP => pass.cleanup = true,
            Kind::RECONCILE => pass.reconcile = true,
            Kind::SATURATE => (pass.saturates, pass.cleanup) = (true, true),
            Kind::FOLD => {
                pass.fold.extend(filters);
                for name in node.names() {
                    if !self
                        .defined
                        .ops
                        .keys()
                        .any(|op| OpFilter(name.text.to_owned()).contains(op))
                    {
                        let _ = self.op_named(name.text, name.span);
                    }
                }
            }
            Kind::option => {
                let others = pass.options.clone();
                let option = self.option(&node.children[0], &others);
                self.pass_named(item.owner).options.extend(option);
            }
            Kind::TARGET => drop(self.set_target(item.owner, &node.children[1])),
            _ => {}
        }
        if matches!(node.children[0].kind, Kind::ILLEGAL | Kind::LEGAL) {
            node.names().iter().for_each(|name| self.warn_if_misspelt(name));
        }
    }

    /// An op need not be defined to be illegal, so only a name that is one slip from a known one is suspect.
    fn warn_if_misspelt(&mut self, name: &Node<'s>) {
        self.names.find(DefinitionKind::Op, name.text, name.span);
        let known = self.defined.ops.values().flat_map(|def| [&def.name[..], def.dialect()]);
        let nearest =
            known.map(|known| (strsim::damerau_levenshtein(known, name.text), known)).min();
        if let Some((1, nearest)) = nearest {
            let warning = Diagnostic::warning(
                name.span,
                format!("no op or dialect `{}` is defined", name.text),
            );
            self.report(warning.with_help(format!("did you mean `{nearest}`?")));
        }
    }

    fn set_target(&mut self, pass: &str, name: &Node<'s>) -> Result<()> {
        if self.names.find(DefinitionKind::Target, name.text, name.span).is_none() {
            let help = self
                .import_advice(name.text)
                .or_else(|| self.names.advice(DefinitionKind::Target, name.text, []))
                .unwrap_or_else(|| "import the file that defines it".into());
            return Err(self.advise(
                name.span,
                format!("there is no target `{}`", name.text),
                help,
            ));
        }
        match std::mem::replace(&mut self.pass_named(pass).target, name.text.to_owned()) {
            other if other != DEFAULT_TARGET && other != name.text => {
                self.fail(name.span, format!("this pass has the target `{other}` already"))
            }
            _ => Ok(()),
        }
    }
}
