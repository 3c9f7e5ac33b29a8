//! Types, widths and values as expressions.

use super::Code;
use super::names::snake;
use crate::{Body, Elem, Input, Subject, Value, ValueId, Width};
use plumb_ir::{FloatPrim, PatternKind, Prim, Registry, Rule, Scalar, Word};

pub(super) fn scalar(scalar: Scalar) -> String {
    match scalar {
        Scalar::Float(kind) => format!("Scalar::Float(FloatKind::{kind:?})"),
        _ => format!("Scalar::{scalar:?}"),
    }
}

pub(super) fn subject(subject: Subject) -> String {
    match subject {
        Subject::Node(node) => format!("t.elem({node})"),
        Subject::TypeParameter(node, index) => format!("t.type_parameter({node}, {index})"),
    }
}

/// As an `i64`.
pub(super) fn sum(width: &Width) -> String {
    let terms = width.factors.iter().map(|(node, factor)| match factor {
        1 => format!("i64::from(t.bits({node}))"),
        _ => format!("{factor} * i64::from(t.bits({node}))"),
    });
    let offset = (width.offset != 0 || width.factors.is_empty()).then(|| width.offset.to_string());
    Vec::from_iter(terms.chain(offset)).join(" + ").replace("+ -", "- ")
}

/// As a `u32`.
pub(super) fn width(width: &Width) -> String {
    match width.as_var() {
        Some(node) => format!("t.bits({node})"),
        None if width.factors.is_empty() => width.offset.to_string(),
        None => format!("({}) as u32", sum(width)),
    }
}

pub(super) fn elem(ty: &Elem) -> String {
    match ty {
        Elem::Fixed(fixed) => scalar(*fixed),
        Elem::Of(of) => subject(*of),
        Elem::Int(bits, sign) => format!("Scalar::Int({}, {sign:?})", width(bits)),
        Elem::Number(bits) => format!("Scalar::Number({})", width(bits)),
        Elem::Declared(def, types) => {
            format!(
                "r.declared({:?}, &[{}])?",
                def.name,
                Vec::from_iter(types.iter().map(elem)).join(", ")
            )
        }
    }
}

/// Only the entry that is chosen is evaluated, since another may ask for a type that is not there.
pub(super) fn varying<T>(entries: &[T], print: impl Fn(&T) -> String) -> String {
    let (last, others) = entries.split_last().expect("it has an entry for each variant");
    let last = print(last);
    let arms = others.iter().map(print).enumerate().filter(|(_, it)| *it != last);
    let arms = String::from_iter(arms.map(|(variant, it)| format!("{variant} => {it}, ")));
    if arms.is_empty() { last } else { format!("match variant {{ {arms}_ => {last} }}") }
}

/// `word` as a signed number that has the same low bits, if there is one.
pub(super) fn number(word: Word) -> Option<String> {
    Some(match i128::try_from(word.as_i256()).ok()? {
        small @ -256..256 => small.to_string(),
        negative @ ..0 => format!("-{:#x}", negative.unsigned_abs()),
        large => format!("{large:#x}"),
    })
}

/// An expression of one use stands in its user, if it is no longer than this.
const MAX_INLINED: usize = 48;

/// `expression` as an operand of any operator.
pub(super) fn enclosed(expression: &str) -> String {
    let mut depth = 0;
    let has_operator = expression.chars().any(|it| {
        depth += i32::from(it == '(') - i32::from(it == ')');
        depth == 0 && matches!(it, ' ' | '!')
    });
    if has_operator { format!("({expression})") } else { expression.to_owned() }
}

/// Prints the values of one function, each before its first use.
pub(super) struct ValuePrinter<'a> {
    pub registry: &'a Registry,
    pub rule: &'a Rule,
    pub nodes: &'a [String],
    pub body: &'a Body,
    pub uses: &'a [usize],
    /// The name of each value that has been printed, or else its expression.
    pub names: Vec<Option<String>>,
}

impl ValuePrinter<'_> {
    /// What an input is called.
    pub fn input_name(&self, input: &Input) -> String {
        let (node, what) = match input {
            Input::Bits(node) => (node, "bits".into()),
            Input::Fact(node, fact) => (node, format!("{fact:?}").to_lowercase()),
            Input::Mode(node, field) => {
                (node, format!("{}{field}", snake(&self.field(*node, *field).name)))
            }
            Input::Parameter(node, index) => (node, format!("parameter{index}")),
            Input::Uses(node) => (node, "uses".into()),
            Input::Lanes(node) => (node, "lanes".into()),
            Input::Position(node) | Input::Entry(node, _) => (node, "position".into()),
            Input::Lane | Input::Option(..) => return "lane".into(),
        };
        format!("{}__{what}", self.nodes[*node])
    }

    fn field(&self, node: usize, field: usize) -> &plumb_ir::Field {
        let PatternKind::Op(op) = &self.rule.pattern[node].kind else {
            unreachable!("only an op has modes")
        };
        &self.registry.op(op.op).fields[field]
    }

    /// An expression for the value `root`, once the lines that it needs are in `code`.
    pub fn print(&mut self, code: &mut Code, root: ValueId) -> String {
        let (values, names) = (&self.body.values, &self.names);
        let unnamed =
            |id: ValueId| values[id].operands().iter().copied().filter(|it| names[*it].is_none());
        for id in
            plumb_ir::post_order([root].into_iter().filter(|it| names[*it].is_none()), unnamed)
        {
            let expression = self.expression(&values[id]);
            let name = match &values[id] {
                Value::Literal(words, widths) if words.len() + widths.len() == 2 => {
                    self.names[id] = Some(expression);
                    continue;
                }
                Value::Input(input @ (Input::Mode(..) | Input::Parameter(..))) => {
                    self.input_name(input)
                }
                _ if self.uses[id] == 1 && expression.len() <= MAX_INLINED => {
                    self.names[id] = Some(expression);
                    continue;
                }
                _ => format!("v{id}"),
            };
            code.line(format!("let {name} = {expression};"));
            self.names[id] = Some(name);
        }
        self.names[root].clone().unwrap_or_default()
    }

    fn expression(&self, value: &Value) -> String {
        let args =
            Vec::from_iter(value.operands().iter().flat_map(|it| self.names[*it].as_deref()));
        match value {
            Value::Literal(words, widths) => {
                let bits = varying(widths, width);
                if words.iter().all(|word| number(*word).is_some()) {
                    return format!(
                        "int({}, {bits})",
                        varying(words, |it| number(*it).unwrap_or_default())
                    );
                }
                let halves = |word: &Word| format!("[{:#x}, {:#x}]", word.high(), word.low());
                format!("wide_int({}, {bits})", varying(words, halves))
            }
            Value::Input(Input::Mode(node, field)) => {
                let field = self.field(*node, *field);
                format!("t.mode({node}, {}, {})", field.offset, field.width())
            }
            Value::Input(Input::Parameter(node, index)) => format!("t.parameter({node}, {index})"),
            Value::Input(Input::Option(name, bits)) => format!("t.option({name:?}, {bits})?"),
            Value::Input(Input::Entry(node, _)) => format!("l.entry({node}, {})?", args[0]),
            Value::Input(input) => self.input_name(input),
            Value::Apply(prim, _) => applied(*prim, &args),
            Value::Resize { is_signed, width: bits, .. } => {
                format!(
                    "{}.{}({})",
                    enclosed(args[0]),
                    if *is_signed { "sext" } else { "zext" },
                    varying(bits, width)
                )
            }
            Value::Float { prim, format, to, .. } => {
                let prim = match prim {
                    FloatPrim::Convert(kind) => format!("Convert(FloatKind::{kind:?})"),
                    FloatPrim::Libm(function) => format!("Libm(LibmFn::{function:?})"),
                    _ => format!("{prim:?}"),
                };
                let to =
                    to.as_ref().map_or("None".into(), |to| format!("Some({})", varying(to, elem)));
                format!(
                    "Int::float(FloatPrim::{prim}, {}, {to}, &[{}])",
                    varying(format, elem),
                    args.join(", ")
                )
            }
        }
    }
}

fn applied(prim: Prim, args: &[&str]) -> String {
    let joined = |operator| Vec::from_iter(args.iter().map(|arg| enclosed(arg))).join(operator);
    let method = match prim {
        Prim::Not => return format!("!{}", enclosed(args[0])),
        Prim::And => return joined(" & "),
        Prim::Or => return joined(" | "),
        Prim::Xor => return joined(" ^ "),
        Prim::Add => return joined(" + "),
        Prim::Sub => return joined(" - "),
        Prim::Mul => return joined(" * "),
        Prim::Shl => return joined(" << "),
        Prim::Eq => "equals".into(),
        Prim::Ite => "select".into(),
        Prim::UMulOverflows => "umul_overflows".into(),
        Prim::SMulOverflows => "smul_overflows".into(),
        Prim::ReverseBits => "reverse_bits".into(),
        _ => format!("{prim:?}").to_lowercase(),
    };
    format!("{}.{method}({})", enclosed(args[0]), args[1..].join(", "))
}
