//! Recognises a rule that holds for every type, with no solver.
//!
//! Such a rule turns one op into another on the same operands. With helpers expanded and types left as symbols,
//! the new op has the same values, and no condition of `ub`, `poison` or `allow` that the old one lacks.

use crate::{LICENCES, granting_value};
use plumb_ir::{
    BinaryOp, Binding, Builtin, Elem, Expr, ExprKind, Field, Meaning, ModeSetting, OpDef, Outcome,
    PatternKind, Registry, Rule, UnaryOp,
};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// How many expressions may be visited for one rule.
const FUEL: u32 = 20_000;

/// A normal form. Equal ones have equal numbers.
type Form = usize;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Shape {
    Bool(bool),
    Case(String),
    Or(BTreeSet<Form>),
    Tuple(Vec<Form>),
    /// The modes of the matched op, by name.
    Modes(Vec<(String, Form)>),
    /// Anything else: a label and its parts.
    Other(String, Vec<Form>),
}

/// What an op does, as normal forms.
struct Summary {
    values: Vec<Form>,
    ensures: Vec<Form>,
    /// Undefined behaviour, poison, and other allowed values.
    freedoms: [BTreeSet<Form>; 3],
    is_bitwise: bool,
    /// Each flag that bears on a fast-math licence: its name, its value, and the value that grants none.
    licences: Vec<(String, Form, Form)>,
}

struct Normaliser<'a> {
    registry: &'a Registry,
    shapes: Vec<Shape>,
    numbers: FxHashMap<Shape, Form>,
    operands: Vec<Form>,
    /// What `is_poison` has been asked of.
    observed: Vec<Form>,
    built: Option<Summary>,
    fuel: u32,
}

pub fn is_parametric(registry: &Registry, rule: &Rule) -> bool {
    let mut normaliser = Normaliser {
        registry,
        shapes: Vec::new(),
        numbers: FxHashMap::default(),
        operands: Vec::new(),
        observed: Vec::new(),
        built: None,
        fuel: FUEL,
    };
    normaliser.compare(rule) == Some(true)
}

impl Normaliser<'_> {
    fn compare(&mut self, rule: &Rule) -> Option<bool> {
        let (root, Outcome::Rewrite(result)) = (rule.root(), &rule.outcome) else {
            return None;
        };
        let def = self.registry.op(root.op);
        let is_finite = rule.type_vars.iter().all(|var| var.proved == var.admitted);
        if is_finite || rule.approximate.is_some() || root.result.is_some() && def.results.len() > 1
        {
            return None;
        }
        let mut values = vec![self.symbol("root".into()); rule.pattern.len()];
        for &param in &root.params {
            let inner = if let PatternKind::Narrow(inner) = rule.pattern[param].kind {
                inner
            } else {
                param
            };
            matches!(rule.pattern[inner].kind, PatternKind::Any | PatternKind::Constant(None))
                .then_some(())?;
            values[param] = self.symbol(format!("operand {param}"));
            values[inner] = values[param];
            self.operands.push(values[param]);
        }
        let fields = def.fields.iter().map(|field| match root.mask & field.mask() {
            0 => self.symbol(format!("mode {} {:?}", field.name, field.cases)),
            _ => self.fixed(field, field.get(root.value)),
        });
        let fields: Vec<_> = fields.collect();
        let left = self.summarise(def, &self.operands.clone(), &fields)?;

        let mut env: Vec<_> = (0..rule.type_vars.len())
            .map(|var| self.symbol(format!("type {var}")))
            .chain(values)
            .collect();
        let modes = self.intern(Shape::Modes(
            def.fields.iter().map(|field| field.name.clone()).zip(fields).collect(),
        ));
        env.extend(vec![modes; rule.pattern.len()]);
        self.bind(&rule.lets, &mut env)?;
        let is_whole = self.normal(result, &env)? == self.results(def.results.len());
        let right = self.built.take()?;
        let is_tighter =
            right.freedoms.iter().zip(&left.freedoms).all(|(new, old)| new.is_subset(old));
        let grants_no_more =
            right.licences.iter().all(|flag| flag.1 == flag.2 || left.licences.contains(flag));
        Some(
            is_whole
                && grants_no_more
                && is_tighter
                && (&left.values, &left.ensures) == (&right.values, &right.ensures)
                && (right.is_bitwise || !left.is_bitwise),
        )
    }

    fn intern(&mut self, shape: Shape) -> Form {
        *self.numbers.entry(shape).or_insert_with_key(|shape| {
            self.shapes.push(shape.clone());
            self.shapes.len() - 1
        })
    }

    fn symbol(&mut self, label: String) -> Form {
        self.intern(Shape::Other(label, Vec::new()))
    }

    fn result_symbols(&mut self, count: usize) -> Vec<Form> {
        (0..count).map(|index| self.symbol(format!("result {index}"))).collect()
    }

    /// What building an op with `count` results evaluates to.
    fn results(&mut self, count: usize) -> Form {
        match &self.result_symbols(count)[..] {
            [only] => *only,
            several => self.intern(Shape::Tuple(several.to_vec())),
        }
    }

    fn fixed(&mut self, field: &Field, value: u32) -> Form {
        match field.cases.get(value.saturating_sub(1) as usize) {
            Some(case) => self.intern(Shape::Case(case.clone())),
            None => self.intern(Shape::Bool(value != 0)),
        }
    }

    fn disjuncts(&self, forms: impl IntoIterator<Item = Form>) -> BTreeSet<Form> {
        let parts = forms.into_iter().flat_map(|form| match &self.shapes[form] {
            Shape::Bool(false) => Vec::new(),
            Shape::Or(parts) => parts.iter().copied().collect(),
            _ => vec![form],
        });
        parts.collect()
    }

    fn summarise(&mut self, def: &OpDef, args: &[Form], fields: &[Form]) -> Option<Summary> {
        let licences = def.fields.iter().zip(fields).filter_map(|(field, form)| {
            let granting = LICENCES.iter().find_map(|licence| granting_value(field, licence))?;
            Some((field.name.clone(), *form, self.intern(Shape::Bool(!granting))))
        });
        let licences = licences.collect();
        let body = match &def.meaning {
            Meaning::Lanewise(body) => body,
            Meaning::Constant | Meaning::Poison => {
                return Some(Summary {
                    values: args.to_vec(),
                    ensures: Vec::new(),
                    freedoms: Default::default(),
                    is_bitwise: true,
                    licences,
                });
            }
            _ => return None,
        };
        let slots = [args, &self.result_symbols(def.results.len())].concat();
        let mut env = Vec::new();
        for var in 0..def.type_vars.len() {
            let user = def.signature().position(|param| param.elem == Elem::Var(var))?;
            env.push(self.intern(Shape::Other("type_of".into(), vec![slots[user]])));
        }
        env.extend(slots.iter().chain(fields));
        let outer = std::mem::take(&mut self.observed);
        self.bind(&body.lets, &mut env)?;
        let [ub, mut poison, allow, values, ensures] =
            [&body.ub, &body.poison, &body.allow, &body.values, &body.ensures]
                .map(|exprs| self.normal_all(exprs, &env));
        // Whether any other operand is observed depends on the types.
        let is_lazy = |form: &Form| body.lazy.iter().any(|param| args[*param] == *form);
        std::mem::replace(&mut self.observed, outer).iter().all(is_lazy).then_some(())?;
        for (_, arg) in args.iter().enumerate().filter(|(index, _)| !body.lazy.contains(index)) {
            poison
                .as_mut()?
                .push(self.intern(Shape::Other(Builtin::IsPoison.name().into(), vec![*arg])));
        }
        let freedoms = [ub?, poison?, allow?].map(|forms| self.disjuncts(forms));
        Some(Summary {
            values: values?,
            ensures: ensures?,
            freedoms,
            is_bitwise: body.bitwise,
            licences,
        })
    }

    fn bind(&mut self, bindings: &[Binding], env: &mut Vec<Form>) -> Option<()> {
        for binding in bindings {
            let value = self.normal(&binding.value, env)?;
            match (binding.parts, &self.shapes[value]) {
                (None, _) => env.push(value),
                (Some(count), Shape::Tuple(parts)) if parts.len() == count => env.extend(parts),
                _ => return None,
            }
        }
        Some(())
    }

    fn normal_all(&mut self, exprs: &[Expr], env: &[Form]) -> Option<Vec<Form>> {
        exprs.iter().map(|expr| self.normal(expr, env)).collect()
    }

    fn normal(&mut self, expr: &Expr, env: &[Form]) -> Option<Form> {
        self.fuel = self.fuel.checked_sub(1)?;
        let (label, parts) = match &expr.kind {
            ExprKind::Local(slot) => return Some(env[*slot]),
            ExprKind::Bool(value) => return Some(self.intern(Shape::Bool(*value))),
            ExprKind::Case(name) => return Some(self.intern(Shape::Case(name.clone()))),
            ExprKind::Int(_)
            | ExprKind::Real(_)
            | ExprKind::Text(_)
            | ExprKind::Type(_)
            | ExprKind::Has(_) => (format!("{:?}", expr.kind), Vec::new()),
            ExprKind::Let(binding, body) => {
                let mut env = env.to_vec();
                self.bind(std::slice::from_ref(binding), &mut env)?;
                return self.normal(body, &env);
            }
            ExprKind::Call(key, args) => {
                let args = self.normal_all(args, env)?;
                return self.normal(&self.registry.function(*key).body, &args);
            }
            ExprKind::Tuple(parts) => {
                let parts = self.normal_all(parts, env)?;
                return Some(self.intern(Shape::Tuple(parts)));
            }
            ExprKind::Project(tuple, index) => {
                let tuple = self.normal(tuple, env)?;
                return if let Shape::Tuple(parts) = &self.shapes[tuple] {
                    parts.get(*index).copied()
                } else {
                    None
                };
            }
            ExprKind::Mode(modes, name) => {
                let modes = self.normal(modes, env)?;
                return self.mode(modes, name);
            }
            ExprKind::Op(op, settings, args) => {
                return self.build(self.registry.op(*op), settings, args, env);
            }
            ExprKind::Builtin(Builtin::Narrow, args) => return self.normal(&args[0], env),
            ExprKind::Builtin(builtin, args) => {
                let mut parts = self.normal_all(args, env)?;
                self.observed.extend(parts.first().filter(|_| *builtin == Builtin::IsPoison));
                let default_rounding = Shape::Case(plumb_ir::Rounding::NearestEven.name().into());
                parts.pop_if(|last| self.shapes[*last] == default_rounding);
                (builtin.name().into(), parts)
            }
            ExprKind::Ascribe(pair) => ("ascribe".into(), self.normal_all(&pair[..], env)?),
            ExprKind::Unary(op, inner) => (format!("{op:?}"), vec![self.normal(inner, env)?]),
            ExprKind::Binary(op, pair) => (format!("{op:?}"), self.normal_all(&pair[..], env)?),
            ExprKind::If(parts) => ("if".into(), self.normal_all(&parts[..], env)?),
            ExprKind::Match(subject, arms) => {
                let parts = [&**subject]
                    .into_iter()
                    .chain(arms.iter().map(|(_, arm)| arm))
                    .map(|part| self.normal(part, env));
                (
                    format!("match {:?}", arms.iter().map(|(cases, _)| cases).collect::<Vec<_>>()),
                    parts.collect::<Option<_>>()?,
                )
            }
        };
        Some(self.simplify(&expr.kind, label, parts))
    }

    fn simplify(&mut self, kind: &ExprKind, label: String, parts: Vec<Form>) -> Form {
        let first = parts.first().map(|first| self.shapes[*first].clone());
        let shape = match (kind, first) {
            (ExprKind::Unary(UnaryOp::Not, _), Some(Shape::Bool(value))) => Shape::Bool(!value),
            (ExprKind::Binary(BinaryOp::And, _), Some(Shape::Bool(value))) => {
                return parts[usize::from(value)];
            }
            (ExprKind::Binary(BinaryOp::Or, _), _) => match self.disjuncts(parts) {
                parts if parts.is_empty() => Shape::Bool(false),
                parts => Shape::Or(parts),
            },
            (ExprKind::If(_), Some(Shape::Bool(value)))
                if self.is_typed(parts[2 - usize::from(value)]) =>
            {
                return parts[2 - usize::from(value)];
            }
            (ExprKind::Match(_, arms), Some(Shape::Case(name))) => {
                match arms.iter().position(|(cases, _)| cases.is_empty() || cases.contains(&name)) {
                    Some(arm) if self.is_typed(parts[arm + 1]) => return parts[arm + 1],
                    _ => Shape::Other(label, parts),
                }
            }
            _ => Shape::Other(label, parts),
        };
        self.intern(shape)
    }

    /// Whether it surely has a type of its own. A number takes its type from the other branches of a choice,
    /// so the choice is not the same as that number alone.
    fn is_typed(&self, form: Form) -> bool {
        let Shape::Other(label, parts) = &self.shapes[form] else { return true };
        let is_static = [Builtin::Bits, Builtin::Precision, Builtin::MaxExponent];
        match parts.first() {
            None => self.operands.contains(&form),
            Some(_) if is_static.iter().any(|builtin| builtin.name() == label) => false,
            Some(_) if label == "if" || label.starts_with("match") => false,
            Some(first) => self.is_typed(*first),
        }
    }

    fn mode(&self, modes: Form, name: &str) -> Option<Form> {
        let Shape::Modes(fields) = &self.shapes[modes] else { return None };
        fields.iter().find(|(field, _)| field == name).map(|(_, form)| *form)
    }

    fn build(
        &mut self,
        def: &OpDef,
        settings: &[ModeSetting],
        args: &[Expr],
        env: &[Form],
    ) -> Option<Form> {
        let args = self.normal_all(args, env)?;
        (self.built.is_none() && args.iter().all(|arg| self.operands.contains(arg)))
            .then_some(())?;
        let mut fields: Vec<_> = def.fields.iter().map(|field| self.fixed(field, 0)).collect();
        for setting in settings {
            match setting {
                ModeSetting::Set(index, value) => fields[*index] = self.normal(value, env)?,
                ModeSetting::Copy(sources) => {
                    let [source] = self.normal_all(sources, env)?[..] else { return None };
                    for (field, form) in def.fields.iter().zip(&mut fields) {
                        *form = self.mode(source, &field.name).unwrap_or(*form);
                    }
                }
            }
        }
        self.built = Some(self.summarise(def, &args, &fields)?);
        Some(self.results(def.results.len()))
    }
}
