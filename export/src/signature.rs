//! An op's `where` clauses and computed types, as a C++ test of a `Signature`.

use crate::text::quoted;
use plumb_ir::{
    BinaryOp, Builtin, Elem, Expr, ExprKind, OpDef, Param, Registry, Scalar, TypeClass, UnaryOp,
};

/// These bound what helpers may expand to.
const MAX_DEPTH: usize = 64;
const MAX_TEXT: usize = 4096;

/// No width is above 2 to this power.
const WIDTH_BITS: u32 = 25;

pub struct SignatureTest {
    /// A function, or `nullptr`.
    pub function: String,
    /// Whether it leaves no clause out.
    pub is_complete: bool,
}

#[derive(Clone, PartialEq)]
enum Kind {
    Truth,
    /// Its magnitude is at most 2 to this power.
    Number(u32),
    Type,
    /// An operand or result. Its text is the element type that clauses see, and this is its shape.
    Param(String),
}

/// A C++ expression that needs no brackets as an operand.
#[derive(Clone)]
struct Term(Kind, String);

pub fn test(registry: &Registry, def: &OpDef) -> SignatureTest {
    let params = (0..def.params.len()).map(|at| format!("s.param({at})"));
    let results = (0..def.results.len()).map(|at| format!("s.result({at})"));
    let entries = Vec::from_iter(def.signature().zip(params.chain(results)));
    let vars = (0..def.type_vars.len()).map(|var| {
        let (_, ty) = entries.iter().find(|(param, _)| param.elem == Elem::Var(var))?;
        Some(Term(Kind::Type, format!("{ty}->elem")))
    });
    let slots = Vec::from_iter(vars.chain(entries.iter().map(|(it, ty)| param(def, it, ty))));

    let computed = def.type_vars.iter().zip(&slots).filter_map(|(var, slot)| {
        let wanted = term(registry, var.computed.as_ref()?, &slots, 0);
        Some(slot.clone().zip(wanted).and_then(|(a, b)| binary(BinaryOp::Equal, a, b)))
    });
    let clauses = def.conditions.iter().map(|(clause, _)| term(registry, clause, &slots, 0));
    let tests = computed.chain(clauses).map(|test| Some(test.filter(|it| it.0 == Kind::Truth)?.1));
    let tests = Vec::from_iter(tests);
    let all = Vec::from_iter(tests.iter().flatten().map(String::as_str)).join(" && ");
    let function = match &all[..] {
        "" => "nullptr".into(),
        _ => format!("[]([[maybe_unused]] Signature &s) {{ return {all}; }}"),
    };
    SignatureTest { function, is_complete: tests.iter().all(Option::is_some) }
}

fn param(def: &OpDef, param: &Param, ty: &str) -> Option<Term> {
    if param.number.is_some() {
        return Some(Term(Kind::Number(WIDTH_BITS), format!("(int64_t({ty}->elem->number) - 1)")));
    }
    // A clause sees the storage of a declared type, unless the op takes that type only as an opaque one.
    let classes = if let Elem::Var(var) = param.elem { &def.type_vars[var].set.0[..] } else { &[] };
    let names_declared = classes.iter().any(|it| matches!(it, TypeClass::Declared(_)));
    let elem = match (classes.contains(&TypeClass::Opaque), names_declared) {
        (true, true) => return None,
        (true, false) => format!("{ty}->elem"),
        (false, _) => format!("{ty}->elem->storage()"),
    };
    Some(Term(Kind::Param(format!("{ty}->shape")), elem))
}

/// Nothing if the expression has a part that is not printed.
fn term(registry: &Registry, expr: &Expr, slots: &[Option<Term>], depth: usize) -> Option<Term> {
    (depth < MAX_DEPTH).then_some(())?;
    let of = |expr: &Expr| term(registry, expr, slots, depth + 1);
    // A value that is bound must be defined, even if it is not used.
    let bound = |outer: &[Option<Term>], values: Vec<Term>, body: &Expr| {
        let first = String::from_iter(values.iter().map(|it| format!("(void){}, ", it.1)));
        let slots = Vec::from_iter(outer.iter().cloned().chain(values.into_iter().map(Some)));
        let Term(kind, text) = term(registry, body, &slots, depth + 1)?;
        Some(Term(kind, format!("({first}{text})")))
    };
    let made = match &expr.kind {
        ExprKind::Int(value) => {
            let value = i32::try_from(*value).ok()?;
            let bits = u32::BITS - value.unsigned_abs().leading_zeros();
            Term(Kind::Number(bits), format!("int64_t({value})"))
        }
        ExprKind::Bool(value) => Term(Kind::Truth, value.to_string()),
        ExprKind::Type(scalar @ (Scalar::Int(..) | Scalar::Index | Scalar::Float(_))) => {
            Term(Kind::Type, format!("s.named({})", quoted(&scalar.to_string())))
        }
        ExprKind::Local(slot) => slots.get(*slot)?.clone()?,
        ExprKind::Unary(op, inner) => match (op, of(inner)?) {
            (UnaryOp::Not, Term(Kind::Truth, text)) => Term(Kind::Truth, format!("(!{text})")),
            (UnaryOp::Negate, Term(kind @ Kind::Number(_), text)) => {
                Term(kind, format!("(-{text})"))
            }
            _ => return None,
        },
        ExprKind::Binary(op, sides) => binary(*op, of(&sides[0])?, of(&sides[1])?)?,
        ExprKind::If(parts) => {
            let [test, one, other] = [of(&parts[0])?, of(&parts[1])?, of(&parts[2])?];
            let kind = match (test.0, one.0, other.0) {
                (Kind::Truth, Kind::Number(a), Kind::Number(b)) => Kind::Number(a.max(b)),
                (Kind::Truth, a @ (Kind::Truth | Kind::Type), b) if a == b => a,
                _ => return None,
            };
            Term(kind, format!("({} ? {} : {})", test.1, one.1, other.1))
        }
        ExprKind::Let(binding, body) if binding.parts.is_none() => {
            bound(slots, vec![of(&binding.value)?], body)?
        }
        ExprKind::Call(key, args) => {
            bound(&[], args.iter().map(of).collect::<Option<_>>()?, &registry.function(*key).body)?
        }
        ExprKind::Member(subject, name) => type_parameter(registry, of(subject)?, name)?,
        ExprKind::Builtin(name, args) => {
            builtin(*name, &args.iter().map(of).collect::<Option<Vec<_>>>()?)?
        }
        _ => return None,
    };
    (made.1.len() <= MAX_TEXT).then_some(made)
}

/// `C.F`, in each declared type that has such a parameter.
fn type_parameter(registry: &Registry, subject: Term, name: &str) -> Option<Term> {
    let Term(Kind::Type, elem) = subject else { return None };
    let mut places = Vec::new();
    for (index, def) in registry.types().enumerate() {
        def.values.iter().chain(&def.storage).all(|(other, _)| other != name).then_some(())?;
        let at = def.types.iter().position(|(other, _)| other == name);
        places.extend(at.map(|at| format!("{{{index}, {at}}}")));
    }
    Some(Term(Kind::Type, format!("s.parameter({elem}, {{{}}})", places.join(", "))))
}

fn binary(op: BinaryOp, Term(left, a): Term, Term(right, b): Term) -> Option<Term> {
    use BinaryOp::*;
    let infix = |kind, sign: &str| Term(kind, format!("({a} {sign} {b})"));
    let made = match (op, &left, &right) {
        (Or, Kind::Truth, Kind::Truth) => infix(Kind::Truth, "||"),
        (And, Kind::Truth, Kind::Truth) => infix(Kind::Truth, "&&"),
        (Equal | NotEqual, Kind::Truth, Kind::Truth)
        | (Equal | NotEqual, Kind::Type, Kind::Type)
        | (Equal | NotEqual, Kind::Number(_), Kind::Number(_)) => {
            infix(Kind::Truth, if op == Equal { "==" } else { "!=" })
        }
        (_, &Kind::Number(x), &Kind::Number(y)) => match op {
            Less => infix(Kind::Truth, "<"),
            LessEqual => infix(Kind::Truth, "<="),
            Greater => infix(Kind::Truth, ">"),
            GreaterEqual => infix(Kind::Truth, ">="),
            Add => infix(Kind::Number(x.max(y) + 1), "+"),
            Subtract => infix(Kind::Number(x.max(y) + 1), "-"),
            BitAnd => infix(Kind::Number(x.max(y) + 1), "&"),
            Multiply => infix(Kind::Number(x + y), "*"),
            Divide => Term(left, format!("({a} / s.divisor({b}))")),
            Remainder => Term(left, format!("({a} % s.divisor({b}))")),
            _ => return None,
        },
        _ => return None,
    };
    (!matches!(made.0, Kind::Number(63..))).then_some(made)
}

fn builtin(name: Builtin, args: &[Term]) -> Option<Term> {
    let truth = |text| Term(Kind::Truth, text);
    Some(match (name, args) {
        (Builtin::IsScalar, [Term(Kind::Param(shape), _)]) => truth(format!("{shape}->isScalar()")),
        (Builtin::SameShape, [Term(Kind::Param(one), _), Term(Kind::Param(other), _)]) => {
            truth(format!("({one} == {other})"))
        }
        (Builtin::IntType, [Term(Kind::Number(_), width)]) => {
            Term(Kind::Type, format!("s.integer({width})"))
        }
        (_, [Term(Kind::Type | Kind::Param(_), elem)]) => {
            let is = |kind: &str| truth(format!("({elem}->kind == ElemKind::{kind})"));
            match name {
                Builtin::Bits => Term(Kind::Number(WIDTH_BITS), format!("s.bits({elem})")),
                Builtin::TypeOf => Term(Kind::Type, elem.clone()),
                Builtin::Storage => Term(Kind::Type, format!("s.storage({elem})")),
                Builtin::IsInt => truth(format!("({elem}->kind <= ElemKind::Index)")),
                Builtin::IsFloat => is("Float"),
                Builtin::IsIndex => is("Index"),
                Builtin::IsSigned => is("SignedInt"),
                Builtin::IsUnsigned => is("UnsignedInt"),
                _ => return None,
            }
        }
        _ => return None,
    })
}
