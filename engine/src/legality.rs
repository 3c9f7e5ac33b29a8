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

/// The known ops that remain where casts are illegal.
#[derive(Default)]
struct Left<'r> {
    casts: Vec<&'r KnownOp>,
    others: Vec<&'r KnownOp>,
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
    /// `is_converted` says whether the target holds a type in another.
    pub fn check(&mut self, region: &Region, mut is_converted: impl FnMut(Type) -> bool) {
        let mut left = Left::default();
        self.region(region, &mut left);
        if left.casts.is_empty() {
            return;
        }
        // An op that needs a cast says more than the cast does.
        let errors = self.report.errors.len();
        for op in left.others {
            if self.types(op).into_iter().any(&mut is_converted) {
                self.known(op, vec!["no rule converts it, and no cast may remain".to_owned()]);
            }
        }
        if self.report.errors.len() == errors {
            for op in left.casts {
                self.known(
                    op,
                    vec!["an op that takes or gives this value is not converted".to_owned()],
                );
            }
        }
    }

    fn region<'r>(&mut self, region: &'r Region, left: &mut Left<'r>) {
        let def = &self.run.pass.def;
        let cast = self.run.registry().cast();
        let has_illegal_casts =
            def.converts_fully && def.is_illegal(&self.run.registry().op(cast).name);
        for op in region.blocks.iter().flat_map(|block| &block.ops) {
            match op {
                Op::Known(op) if has_illegal_casts && op.op == cast => left.casts.push(op),
                Op::Known(_) if self.reasons.is_empty() && !has_illegal_casts => {}
                Op::Known(op) => match self.reasons.remove(&op.results[0]) {
                    Some(reasons) => self.known(op, reasons),
                    None if has_illegal_casts => left.others.push(op),
                    None => {}
                },
                Op::Foreign(op) => {
                    op.regions().for_each(|inner| self.region(inner, left));
                    self.foreign(op);
                }
            }
        }
    }

    fn types(&self, op: &KnownOp) -> Vec<Type> {
        let values = op.operands.iter().chain(&op.results);
        values.filter_map(|value| self.values[value.0 as usize].ty).collect()
    }

    fn known(&mut self, op: &KnownOp, mut notes: Vec<String>) {
        let types = self.types(op);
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
                let named = |ty: &Type| {
                    let head = ty.text().split('<').next();
                    run.registry().types().find(|def| Some(&def.head()[..]) == head)
                };
                vec![match undeclared.iter().find_map(|ty| Some((ty, named(ty)?))) {
                    Some((ty, def)) => format!(
                        "the type '{ty}' does not fit the declaration of `{}`: a parameter has another form or is out of range",
                        def.name
                    ),
                    None => format!("no rule file declares {}", listed(&undeclared)),
                }]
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
