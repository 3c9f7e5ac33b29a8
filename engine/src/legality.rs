//! Which of the ops that are left are illegal, and what their types have to do with it.

use crate::report::{Message, Report};
use crate::rewriter::ForeignOps;
use crate::run::PassRun;
use plumb_ir::{ForeignOp, KnownOp, Op, OpKey, Region, Scalar, Text, Type, Value, ValueInfo};
use rustc_hash::FxHashMap;

pub(crate) struct Legality<'a, 'e, 't> {
    pub run: PassRun<'e>,
    pub values: &'a [ValueInfo],
    /// Why no rule lowered the illegal op with this first result.
    pub reasons: FxHashMap<Value, Vec<String>>,
    pub foreign: Option<&'a mut (dyn ForeignOps + 't)>,
    pub report: &'a mut Report,
}

/// `'a'`, `'a' and 'b'`, or `'a', 'b' and 'c'`, each type once.
fn listed(types: &[Type]) -> String {
    let mut names = Vec::new();
    for name in types.iter().map(|ty| format!("'{ty}'")) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    match names.split_last() {
        Some((last, rest @ [_, ..])) => format!("the types {} and {last}", rest.join(", ")),
        _ => format!("the type {}", names.concat()),
    }
}

/// The note that follows the reasons why no rule rewrote an op of these types.
pub(crate) fn types_note(types: &[Type]) -> String {
    format!("the op has {}", listed(types))
}

/// `rns.rns` for `!rns.rns<...>`.
fn name_of(ty: &str) -> &str {
    ty.split('<').next().unwrap_or(ty).trim_start_matches('!').trim_end()
}

impl Legality<'_, '_, '_> {
    pub fn check(&mut self, region: &Region) {
        let def = &self.run.pass.def;
        let cast = self.run.registry().cast();
        let has_illegal_casts =
            def.converts_fully && def.is_illegal(&self.run.registry().op(cast).name);
        for op in region.blocks.iter().flat_map(|block| &block.ops) {
            match op {
                Op::Known(op) if has_illegal_casts && op.op == cast => {
                    let reason = "an op that takes or gives this value is not converted";
                    self.known(op, vec![reason.to_owned()]);
                }
                Op::Known(_) if self.reasons.is_empty() => {}
                Op::Known(op) => {
                    if let Some(reasons) = self.reasons.remove(&op.results[0]) {
                        self.known(op, reasons);
                    }
                }
                Op::Foreign(op) => {
                    op.regions().for_each(|inner| self.check(inner));
                    self.foreign(op);
                }
            }
        }
    }

    fn known(&mut self, op: &KnownOp, mut notes: Vec<String>) {
        let values = op.operands.iter().chain(&op.results);
        let types: Vec<_> = values.filter_map(|value| self.values[value.0 as usize].ty).collect();
        notes.push(types_note(&types));
        self.illegal(&self.run.registry().op(op.op).name, op.origin, &types, notes);
    }

    fn foreign(&mut self, op: &ForeignOp) {
        let (run, def) = (self.run, &self.run.pass.def);
        let is_illegal = def.is_illegal(&op.name);
        let is_explained =
            run.settings.explain && (def.folds(&op.name) || run.has_rules(OpKey::of(&op.name)));
        if !is_illegal && !is_explained {
            return;
        }
        let types = self.foreign.as_mut().map_or(Vec::new(), |foreign| foreign.types(op));
        let is_undeclared = |ty: &&Type| matches!(ty.elem(), Scalar::Opaque(_));
        let undeclared = types.iter().filter(is_undeclared).map(|ty| Type::scalar(ty.elem()));
        let undeclared: Vec<_> = undeclared.collect();
        let is_defined = run.registry().find_op(&op.name).is_some();
        let notes = match is_defined {
            true if !undeclared.is_empty() => {
                vec![format!("no rule file declares {}", listed(&undeclared))]
            }
            true if !types.is_empty() => {
                vec!["no rule file defines this form of the op".to_owned(), types_note(&types)]
            }
            _ => vec!["no rule file defines this op, or this form of it".to_owned()],
        };
        if run.settings.explain && is_defined {
            let text = format!("'{}' stays", op.name);
            self.report.explanations.push(Message {
                origin: op.origin,
                text,
                notes: notes.clone(),
            });
        }
        if is_illegal {
            self.illegal(&op.name, op.origin, &types, notes);
        }
    }

    fn illegal(&mut self, name: &str, origin: Text, types: &[Type], notes: Vec<String>) {
        let is_legal = |ty: &Type| {
            self.run.pass.def.legal_types.iter().any(|filter| filter.contains(name_of(ty.text())))
        };
        match types.iter().flat_map(|ty| [Type::scalar(ty.elem()), *ty]).find(is_legal) {
            Some(ty) => {
                let text = format!("'{name}' is left as it is, since the type '{ty}' is legal");
                self.report.warnings.push(Message { origin, text, notes: Vec::new() });
            }
            None => {
                let text = format!(
                    "failed to legalize operation '{name}' that was explicitly marked illegal"
                );
                self.report.errors.push(Message { origin, text, notes });
            }
        }
    }
}
