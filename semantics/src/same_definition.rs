//! The question whether a rule holds for every type, because its sides have the same definition.
//!
//! Such a rule turns one op into another on the same operands. Helpers are expanded, and each type, operand and
//! primitive becomes a symbol that means nothing. What a solver shows of those holds whatever they stand for.

use crate::{LICENCES, granting_value};
use plumb_ir::{
    BinaryOp, Binding, Builtin, Elem, Expr, ExprKind, Field, Meaning, ModeSetting, OpDef, Outcome,
    PatternKind, Registry, Rule, UnaryOp,
};
use rustc_hash::FxHashMap;

/// How many expressions may be visited for one rule.
const FUEL: u32 = 20_000;

/// A position in [`Definitions::forms`].
type Id = usize;

/// A value of the language. Its parts come before it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Bool(bool),
    Not(Id),
    And([Id; 2]),
    Or([Id; 2]),
    Equal([Id; 2]),
    If([Id; 3]),
    /// An unknown function, by its label, of these parts.
    Call(String, Vec<Id>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Expansion {
    Form(Form),
    Case(String),
    Tuple(Vec<Id>),
    /// The modes of the matched op, by name.
    Modes(Vec<(String, Id)>),
}

/// The definitions of both sides of a rule.
pub struct Definitions {
    pub forms: Vec<Form>,
    /// That the right side has another value, or is undefined, poison, free or licensed where the left is not.
    pub differ: Id,
}

/// What an op does.
struct Summary {
    values: Vec<Id>,
    ensures: Vec<Id>,
    /// Undefined behaviour, poison, other allowed values, and each fast-math licence.
    freedoms: Vec<Id>,
    is_bitwise: bool,
}

struct Expander<'a> {
    registry: &'a Registry,
    expansions: Vec<Expansion>,
    numbers: FxHashMap<Expansion, Id>,
    operands: Vec<Id>,
    /// What `is_poison` has been asked of.
    observed: Vec<Id>,
    built: Option<Summary>,
    fuel: u32,
}

impl Definitions {
    /// `None` unless the rule admits more types than it is proved for, and has the form of one op for another.
    pub fn of(registry: &Registry, rule: &Rule) -> Option<Definitions> {
        let (expansions, numbers, operands, observed) = Default::default();
        let mut expander =
            Expander { registry, expansions, numbers, operands, observed, built: None, fuel: FUEL };
        let differ = expander.compare(rule)?;
        let form = |expansion| match expansion {
            Expansion::Form(form) => form,
            Expansion::Case(name) => Form::Call(format!("case {name}"), Vec::new()),
            Expansion::Tuple(parts) => Form::Call("tuple".into(), parts),
            Expansion::Modes(_) => Form::Call("modes".into(), Vec::new()),
        };
        Some(Definitions { forms: expander.expansions.into_iter().map(form).collect(), differ })
    }
}

impl Expander<'_> {
    fn compare(&mut self, rule: &Rule) -> Option<Id> {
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
        let modes = self.intern(Expansion::Modes(
            def.fields.iter().map(|field| field.name.clone()).zip(fields).collect(),
        ));
        env.extend(vec![modes; rule.pattern.len()]);
        self.bind(&rule.lets, &mut env)?;
        let is_whole = self.expand(result, &env)? == self.results(def.results.len());
        let right = self.built.take()?;
        let counts = |op: &Summary| (op.values.len(), op.ensures.len());
        (is_whole && counts(&left) == counts(&right) && (right.is_bitwise || !left.is_bitwise))
            .then_some(())?;
        let mut faults = Vec::new();
        let [old, new] = [&left, &right].map(|op| op.values.iter().chain(&op.ensures));
        for (old, new) in old.zip(new) {
            let same = self.form(Form::Equal([*old, *new]));
            faults.push(self.form(Form::Not(same)));
        }
        for (old, new) in left.freedoms.into_iter().zip(right.freedoms) {
            let was_not = self.form(Form::Not(old));
            faults.push(self.form(Form::And([was_not, new])));
        }
        Some(self.any(faults))
    }

    fn form(&mut self, form: Form) -> Id {
        self.intern(Expansion::Form(form))
    }

    fn call(&mut self, label: impl Into<String>, parts: Vec<Id>) -> Id {
        self.form(Form::Call(label.into(), parts))
    }

    fn any(&mut self, conditions: Vec<Id>) -> Id {
        let never = self.form(Form::Bool(false));
        conditions.into_iter().fold(never, |any, next| self.form(Form::Or([any, next])))
    }

    fn intern(&mut self, expansion: Expansion) -> Id {
        *self.numbers.entry(expansion).or_insert_with_key(|expansion| {
            self.expansions.push(expansion.clone());
            self.expansions.len() - 1
        })
    }

    fn symbol(&mut self, label: String) -> Id {
        self.call(label, Vec::new())
    }

    fn result_symbols(&mut self, count: usize) -> Vec<Id> {
        (0..count).map(|index| self.symbol(format!("result {index}"))).collect()
    }

    /// What building an op with `count` results evaluates to.
    fn results(&mut self, count: usize) -> Id {
        match &self.result_symbols(count)[..] {
            [only] => *only,
            several => self.intern(Expansion::Tuple(several.to_vec())),
        }
    }

    fn fixed(&mut self, field: &Field, value: u32) -> Id {
        match field.cases.get(value.saturating_sub(1) as usize) {
            Some(case) => self.intern(Expansion::Case(case.clone())),
            None => self.form(Form::Bool(value != 0)),
        }
    }

    fn summarise(&mut self, def: &OpDef, args: &[Id], fields: &[Id]) -> Option<Summary> {
        let licences = LICENCES.map(|licence| {
            let granting = def.fields.iter().zip(fields).filter_map(|(field, &is_set)| {
                Some(if granting_value(field, licence)? {
                    is_set
                } else {
                    self.form(Form::Not(is_set))
                })
            });
            let granting = granting.collect();
            self.any(granting)
        });
        let body = match &def.meaning {
            Meaning::Lanewise(body) => body,
            Meaning::Constant | Meaning::Poison => {
                let [never, is_poison] = [false, matches!(def.meaning, Meaning::Poison)]
                    .map(|it| self.form(Form::Bool(it)));
                let freedoms = [&[never, is_poison, never], &licences[..]].concat();
                return Some(Summary {
                    values: args.to_vec(),
                    ensures: Vec::new(),
                    freedoms,
                    is_bitwise: true,
                });
            }
            _ => return None,
        };
        let slots = [args, &self.result_symbols(def.results.len())].concat();
        let mut env = Vec::new();
        for var in 0..def.type_vars.len() {
            let user = def.signature().position(|param| param.elem == Elem::Var(var))?;
            env.push(self.call("type_of", vec![slots[user]]));
        }
        env.extend(slots.iter().chain(fields));
        let outer = std::mem::take(&mut self.observed);
        self.bind(&body.lets, &mut env)?;
        let [ub, mut poison, allow, values, ensures] =
            [&body.ub, &body.poison, &body.allow, &body.values, &body.ensures]
                .map(|exprs| self.expand_all(exprs, &env));
        // Whether any other operand is observed depends on the types.
        let is_lazy = |form: &Id| body.lazy.iter().any(|param| args[*param] == *form);
        std::mem::replace(&mut self.observed, outer).iter().all(is_lazy).then_some(())?;
        for (_, arg) in args.iter().enumerate().filter(|(index, _)| !body.lazy.contains(index)) {
            poison.as_mut()?.push(self.call(Builtin::IsPoison.name(), vec![*arg]));
        }
        let freedoms = [ub?, poison?, allow?].map(|conditions| self.any(conditions));
        let freedoms = [&freedoms[..], &licences].concat();
        Some(Summary { values: values?, ensures: ensures?, freedoms, is_bitwise: body.bitwise })
    }

    fn bind(&mut self, bindings: &[Binding], env: &mut Vec<Id>) -> Option<()> {
        for binding in bindings {
            let value = self.expand(&binding.value, env)?;
            match (binding.parts, &self.expansions[value]) {
                (None, _) => env.push(value),
                (Some(count), Expansion::Tuple(parts)) if parts.len() == count => env.extend(parts),
                _ => return None,
            }
        }
        Some(())
    }

    fn expand_all(&mut self, exprs: &[Expr], env: &[Id]) -> Option<Vec<Id>> {
        exprs.iter().map(|expr| self.expand(expr, env)).collect()
    }

    fn expand(&mut self, expr: &Expr, env: &[Id]) -> Option<Id> {
        self.fuel = self.fuel.checked_sub(1)?;
        let (label, parts) = match &expr.kind {
            ExprKind::Local(slot) => return Some(env[*slot]),
            ExprKind::Bool(value) => return Some(self.form(Form::Bool(*value))),
            ExprKind::Case(name) => return Some(self.intern(Expansion::Case(name.clone()))),
            ExprKind::Int(_)
            | ExprKind::Real(_)
            | ExprKind::Text(_)
            | ExprKind::Type(_)
            | ExprKind::Option(..)
            | ExprKind::Has(_) => (format!("{:?}", expr.kind), Vec::new()),
            ExprKind::Construct(..) | ExprKind::Spread(_) => return None,
            ExprKind::Let(binding, body) => {
                let mut env = env.to_vec();
                self.bind(std::slice::from_ref(binding), &mut env)?;
                return self.expand(body, &env);
            }
            ExprKind::Call(key, args) => {
                let args = self.expand_all(args, env)?;
                return self.expand(&self.registry.function(*key).body, &args);
            }
            ExprKind::Tuple(parts) => {
                let parts = self.expand_all(parts, env)?;
                return Some(self.intern(Expansion::Tuple(parts)));
            }
            ExprKind::Project(tuple, index) => {
                let tuple = self.expand(tuple, env)?;
                return if let Expansion::Tuple(parts) = &self.expansions[tuple] {
                    parts.get(*index).copied()
                } else {
                    None
                };
            }
            ExprKind::Member(modes, name) => {
                let modes = self.expand(modes, env)?;
                return self.mode(modes, name);
            }
            ExprKind::Op(op, settings, args) => {
                return self.build(self.registry.op(*op), settings, args, env);
            }
            ExprKind::Builtin(Builtin::Narrow, args) => return self.expand(&args[0], env),
            ExprKind::Builtin(builtin, args) => {
                let mut parts = self.expand_all(args, env)?;
                self.observed.extend(parts.first().filter(|_| *builtin == Builtin::IsPoison));
                let default_rounding =
                    Expansion::Case(plumb_ir::Rounding::NearestEven.name().into());
                parts.pop_if(|last| self.expansions[*last] == default_rounding);
                (builtin.name().into(), parts)
            }
            ExprKind::Ascribe(pair) => ("ascribe".into(), self.expand_all(&pair[..], env)?),
            ExprKind::Unary(op, inner) => (format!("{op:?}"), vec![self.expand(inner, env)?]),
            ExprKind::Binary(op, pair) => (format!("{op:?}"), self.expand_all(&pair[..], env)?),
            ExprKind::If(parts) => ("if".into(), self.expand_all(&parts[..], env)?),
            ExprKind::Match(subject, arms) => {
                let parts = [&**subject]
                    .into_iter()
                    .chain(arms.iter().map(|(_, arm)| arm))
                    .map(|part| self.expand(part, env));
                (
                    format!("match {:?}", arms.iter().map(|(cases, _)| cases).collect::<Vec<_>>()),
                    parts.collect::<Option<_>>()?,
                )
            }
        };
        Some(self.applied(&expr.kind, label, parts))
    }

    /// The form of an expression with this label and these parts.
    fn applied(&mut self, kind: &ExprKind, label: String, parts: Vec<Id>) -> Id {
        let unknown = self.call(label, parts.clone());
        let arm = |arm: Id| if self.is_typed(arm) { arm } else { unknown };
        let form = match (kind, &parts[..]) {
            (ExprKind::Unary(UnaryOp::Not, _), &[a]) => Form::Not(a),
            (ExprKind::Binary(BinaryOp::And, _), &[a, b]) => Form::And([a, b]),
            (ExprKind::Binary(BinaryOp::Or, _), &[a, b]) => Form::Or([a, b]),
            (ExprKind::If(_), &[condition, a, b]) => Form::If([condition, arm(a), arm(b)]),
            (ExprKind::Match(_, arms), _)
                if let Expansion::Case(name) = &self.expansions[parts[0]] =>
            {
                let taken =
                    arms.iter().position(|(cases, _)| cases.is_empty() || cases.contains(name));
                return taken.map_or(unknown, |taken| arm(parts[taken + 1]));
            }
            _ => return unknown,
        };
        self.form(form)
    }

    /// Whether it surely has a type of its own. A number takes its type from the other branches of a choice,
    /// so the choice is not the same as that number alone.
    fn is_typed(&self, form: Id) -> bool {
        let (label, parts) = match &self.expansions[form] {
            Expansion::Form(Form::Call(label, parts)) => (label, parts),
            Expansion::Form(Form::If([_, a, b])) => {
                let is_unknown = |arm: &Id| matches!(&self.expansions[*arm], Expansion::Form(Form::Call(label, _)) if label == "if");
                return !is_unknown(a) && !is_unknown(b);
            }
            _ => return true,
        };
        let is_static = [Builtin::Bits, Builtin::Precision, Builtin::MaxExponent];
        match parts.first() {
            None => self.operands.contains(&form),
            Some(_) if is_static.iter().any(|builtin| builtin.name() == label) => false,
            Some(_) if label == "if" || label.starts_with("match") => false,
            Some(first) => self.is_typed(*first),
        }
    }

    fn mode(&self, modes: Id, name: &str) -> Option<Id> {
        let Expansion::Modes(fields) = &self.expansions[modes] else { return None };
        fields.iter().find(|(field, _)| field == name).map(|(_, form)| *form)
    }

    fn build(
        &mut self,
        def: &OpDef,
        settings: &[ModeSetting],
        args: &[Expr],
        env: &[Id],
    ) -> Option<Id> {
        let args = self.expand_all(args, env)?;
        (self.built.is_none()
            && args.len() == def.params.len()
            && args.iter().all(|arg| self.operands.contains(arg)))
        .then_some(())?;
        let mut fields: Vec<_> = def.fields.iter().map(|field| self.fixed(field, 0)).collect();
        for setting in settings {
            match setting {
                ModeSetting::Set(index, value) => fields[*index] = self.expand(value, env)?,
                ModeSetting::Copy(sources) => {
                    let [source] = self.expand_all(sources, env)?[..] else { return None };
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
