//! Which of the ops that are left are illegal, and what their types have to do with it.

use crate::report::{Message, Report};
use crate::rewriter::{Attributes, ForeignOps};
use crate::run::PassRun;
use plumb_ir::{
    Body, ForeignOp, KnownOp, Op, OpKey, Piece, Region, Scalar, Text, Type, Value, ValueInfo,
};
use rustc_hash::FxHashMap;

pub(crate) struct Legality<'a, 'e, 't> {
    pub run: PassRun<'e>,
    pub values: &'a [ValueInfo],
    /// Why no rule lowered the illegal op with this first result.
    pub reasons: FxHashMap<Value, Vec<String>>,
    pub casts: Casts,
    pub foreign: Option<&'a mut (dyn ForeignOps + 't)>,
    pub report: &'a mut Report,
}

/// The casts that a full conversion has left.
#[derive(Default)]
pub(crate) struct Casts {
    ops: Vec<KnownOp>,
    /// Each of their values that is still of a type that the target converts, and whether another op has it.
    unconverted: FxHashMap<Value, bool>,
}

impl Casts {
    pub fn collect(
        &mut self,
        cast: OpKey,
        body: &Body,
        region: &Region,
        attributes: &Attributes,
        converted: &mut dyn FnMut(&Attributes, Type) -> Type,
    ) {
        for op in region.blocks.iter().flat_map(|block| &block.ops) {
            match op {
                Op::Known(op) if op.op == cast => {
                    let (from, to) = (op.operands[0], op.results[0]);
                    for value in [from, to] {
                        let Some(ty) = body.type_of(value) else { continue };
                        // The target does not say what holds a memref or a function. The value that was there first is the old one.
                        let is_old = match ty.elem() {
                            Scalar::Opaque(_) => op.is_new && value.0 == from.0.min(to.0),
                            _ => converted(attributes, ty) != ty,
                        };
                        self.unconverted.extend(is_old.then_some((value, false)));
                    }
                    self.ops.push(op.clone());
                }
                Op::Known(_) => {}
                Op::Foreign(op) => {
                    let attributes = [attributes, &op.target_attributes].concat();
                    op.regions()
                        .for_each(|inner| self.collect(cast, body, inner, &attributes, converted));
                }
            }
        }
    }

    /// The type of the first of `values` that needs a cast. The op that has them then answers for those casts.
    fn claim(&mut self, values: impl Iterator<Item = Value>, infos: &[ValueInfo]) -> Option<Type> {
        let mut first = None;
        for value in values.take_while(|_| !self.ops.is_empty()) {
            if let Some(is_claimed) = self.unconverted.get_mut(&value) {
                *is_claimed = true;
                first = first.or(infos[value.0 as usize].ty);
            }
        }
        first
    }
}

/// The operands and results of `op`, and the arguments of its regions.
fn values_of(op: &ForeignOp) -> impl Iterator<Item = Value> {
    let written = op.pieces.iter().filter_map(|piece| match piece {
        Piece::Use(value) | Piece::Argument(value) => Some(value),
        _ => None,
    });
    let arguments = op.regions().flat_map(|region| &region.blocks).flat_map(|block| &block.args);
    written.chain(&op.results).chain(arguments).copied()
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
        self.check_region(region);
        if !self.has_illegal_casts() {
            return;
        }
        // An op that needs a cast says more than the cast does.
        for op in std::mem::take(&mut self.casts.ops) {
            let mut values = op.operands.iter().chain(&op.results);
            if !values.any(|value| self.casts.unconverted.get(value) == Some(&true)) {
                self.report_known(&op, vec!["no other cast undoes it".to_owned()]);
            }
        }
    }

    fn has_illegal_casts(&self) -> bool {
        let (def, registry) = (&self.run.pass.def, self.run.registry());
        def.converts_fully && def.is_illegal(&registry.op(registry.cast()).name)
    }

    fn check_region(&mut self, region: &Region) {
        let cast = self.run.registry().cast();
        for op in region.blocks.iter().flat_map(|block| &block.ops) {
            match op {
                Op::Known(_) if self.reasons.is_empty() && self.casts.ops.is_empty() => {}
                Op::Known(op) if op.op == cast && self.has_illegal_casts() => {}
                Op::Known(op) => {
                    let values = op.operands.iter().chain(&op.results).copied();
                    let kept = self.casts.claim(values.filter(|_| op.op != cast), self.values);
                    if let Some(reasons) = self.reasons.remove(&op.results[0]) {
                        self.report_known(op, reasons);
                    } else if kept.is_some() && self.has_illegal_casts() {
                        self.report_known(
                            op,
                            vec!["no rule converts it, and no cast may remain".to_owned()],
                        );
                    } else if let Some(kept) = kept {
                        self.report_cast(
                            &self.run.registry().op(op.op).name,
                            op.origin,
                            kept,
                            &self.types(op),
                        );
                    }
                }
                Op::Foreign(op) => {
                    op.regions().for_each(|inner| self.check_region(inner));
                    self.check_foreign(op);
                    if let Some(kept) = self.casts.claim(values_of(op), self.values)
                        && !self.run.pass.def.is_illegal(&op.name)
                    {
                        let types = self.foreign_types(op);
                        self.report_cast(&op.name, op.origin, kept, &types);
                    }
                }
            }
        }
    }

    /// Reports an op of these `types` that needs a cast for a value of the type `kept`.
    fn report_cast(&mut self, name: &str, origin: Text, kept: Type, types: &[Type]) {
        if self.legal_type(types).is_some() {
            return;
        }
        let text = format!("'{name}' keeps a value of the type '{kept}', which needs a cast");
        if self.has_illegal_casts() {
            let notes = vec!["no cast may remain after this pass".to_owned()];
            self.report.errors.push(Message { origin, text, notes });
        } else {
            self.report.warnings.push(Message { origin, text, notes: Vec::new() });
        }
    }

    fn foreign_types(&mut self, op: &ForeignOp) -> Vec<Type> {
        self.foreign.as_mut().map_or(Vec::new(), |foreign| foreign.types(op))
    }

    /// An attribute of `op` that is not in its definition, and is not another dialect's.
    fn undefined_attribute(&mut self, op: &ForeignOp) -> Option<String> {
        let def = self.run.registry().find_op(&op.name)?;
        let spellings = def.modes.iter().map(|mode| &mode.spelling).chain(&def.position);
        let defined: Vec<_> =
            spellings.map(|it| &it.property).chain(def.params.iter().map(|it| &it.name)).collect();
        let mut names = self.foreign.as_mut()?.attribute_names(op).into_iter();
        names.find(|name| !name.contains('.') && !defined.contains(&name))
    }

    fn legal_type(&self, types: &[Type]) -> Option<Type> {
        let is_legal = |ty: &Type| {
            self.run.pass.def.legal_types.iter().any(|filter| filter.contains(name_of(ty.text())))
        };
        types.iter().flat_map(|ty| [Type::scalar(ty.elem()), *ty]).find(is_legal)
    }

    fn types(&self, op: &KnownOp) -> Vec<Type> {
        let values = op.operands.iter().chain(&op.results);
        values.filter_map(|value| self.values[value.0 as usize].ty).collect()
    }

    fn report_known(&mut self, op: &KnownOp, mut notes: Vec<String>) {
        let types = self.types(op);
        notes.push(types_note(&types));
        self.report_illegal(&self.run.registry().op(op.op).name, op.origin, &types, notes);
    }

    fn check_foreign(&mut self, op: &ForeignOp) {
        let (run, def) = (self.run, &self.run.pass.def);
        let is_illegal = def.is_illegal(&op.name);
        let is_explained =
            run.settings.explain && (def.folds(&op.name) || run.has_rules(OpKey::of(&op.name)));
        if !is_illegal && !is_explained {
            return;
        }
        let types = self.foreign_types(op);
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
                let cause = match self.undefined_attribute(op) {
                    Some(name) => format!("its definition has no attribute `{name}`"),
                    None => types_note(&types),
                };
                vec!["no rule file defines this form of the op".to_owned(), cause]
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
            self.report_illegal(&op.name, op.origin, &types, notes);
        }
    }

    fn report_illegal(&mut self, name: &str, origin: Text, types: &[Type], notes: Vec<String>) {
        match self.legal_type(types) {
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
