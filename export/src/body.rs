//! One body of a rule, as straight code that computes its guard and records its steps.

use crate::clauses;
use crate::symbols::{Symbols, int_kind};
use crate::text::{Code, quoted};
use itertools::Itertools;
use plumb_codegen::{
    Attr, Body, Elem, Input, Operand, ShapeOf, Step, StepKind, Subject, Ty, Value, ValueId, Width,
};
use plumb_ir::{
    Fact, FloatPrim, LibmFn, OpKey, PatternKind, Prim, Rule, Scalar, Signedness, Word, low_mask,
};
use std::collections::HashMap;

struct Printer<'a> {
    symbols: &'a Symbols<'a>,
    rule: &'a Rule,
    nodes: &'a [String],
    body: &'a Body,
    code: Code,
    /// The variable that holds each expression of a type, a matched value or a body's value.
    declared: HashMap<String, String>,
    values: Vec<Option<String>>,
    /// The variables that a variant sets, each with its type and its value in each variant.
    varying: Vec<(&'static str, String, Vec<String>)>,
    counts: HashMap<&'static str, usize>,
}

/// Prints the body of a function of the `Draft` `d`, and says whether that needs a `variant` too.
pub fn print(
    symbols: &Symbols<'_>,
    rule: &Rule,
    nodes: &[String],
    body: &Body,
    code: Code,
) -> (Code, bool) {
    let (declared, varying, counts) = Default::default();
    let (mut whole, values) = (code.clone(), vec![None; body.values.len()]);
    let mut printer =
        Printer { symbols, rule, nodes, body, code, declared, values, varying, counts };
    printer.statements();

    let variants = printer.varying.iter().map(|(.., entries)| entries.len()).max().unwrap_or(0);
    printer.varying.iter().for_each(|(ty, name, _)| whole.line(format!("{ty} {name};")));
    for variant in 0..variants {
        if variant == 0 {
            whole.line("switch (variant) {");
        }
        whole.line(if variant + 1 < variants {
            format!("case {variant}:")
        } else {
            "default:".into()
        });
        for (_, name, entries) in &printer.varying {
            whole.line(format!("  {name} = {};", entries[variant]));
        }
        whole.line(if variant + 1 < variants { "  break;" } else { "}" });
    }
    whole.append(printer.code);
    (whole, variants > 0)
}

fn integer_primitive(prim: Prim) -> &'static str {
    match prim {
        Prim::Not => "bitNot",
        Prim::And => "bitAnd",
        Prim::Or => "bitOr",
        Prim::Xor => "bitXor",
        Prim::Add => "add",
        Prim::Sub => "sub",
        Prim::Mul => "mul",
        Prim::UDiv => "udiv",
        Prim::SDiv => "sdiv",
        Prim::URem => "urem",
        Prim::SRem => "srem",
        Prim::Shl => "shl",
        Prim::LShr => "lshr",
        Prim::AShr => "ashr",
        Prim::Pow => "pow",
        Prim::Eq => "eq",
        Prim::Ult => "ult",
        Prim::Slt => "slt",
        Prim::UMulOverflows => "umulOverflows",
        Prim::SMulOverflows => "smulOverflows",
        Prim::Ite => "select",
        Prim::Clz => "clz",
        Prim::Ctz => "ctz",
        Prim::Popcount => "popcount",
        Prim::ReverseBits => "reverseBits",
        Prim::ZExt(_) | Prim::SExt(_) | Prim::Trunc(_) | Prim::Float(..) => {
            unreachable!("these are values of their own")
        }
    }
}

fn float_primitive(prim: FloatPrim) -> &'static str {
    match prim {
        FloatPrim::Add => "fadd",
        FloatPrim::Sub => "fsub",
        FloatPrim::Mul => "fmul",
        FloatPrim::Div => "fdiv",
        FloatPrim::Fma => "fma",
        FloatPrim::RoundIntegral => "roundIntegral",
        FloatPrim::Sqrt => "sqrt",
        FloatPrim::Eq => "feq",
        FloatPrim::Lt => "flt",
        FloatPrim::IsNan => "isNan",
        FloatPrim::IsInf => "isInf",
        FloatPrim::Convert(_) => "fconvert",
        FloatPrim::FromSigned => "sitofp",
        FloatPrim::FromUnsigned => "uitofp",
        FloatPrim::ToSigned(_) => "fptosi",
        FloatPrim::ToUnsigned(_) => "fptoui",
        FloatPrim::AnyNan => "anyNan",
        FloatPrim::Libm(LibmFn::Fmod) => "fmod",
        FloatPrim::Libm(_) => "libm",
    }
}

impl Printer<'_> {
    fn statements(&mut self) {
        let body = self.body;
        if let Some(range) = body.range {
            let outside = (self.declared.clone(), self.values.clone());
            self.code.open("if (d.isCheckingRange())");
            let range = self.value(range);
            self.code.line(format!("return d.holds({range});"));
            self.code.close("");
            (self.declared, self.values) = outside;
        }
        if body.names_index {
            self.code.line("d.dependOnIndex();");
        }
        for guard in &body.guards {
            let guard = self.value(*guard);
            self.code.when(&format!("!d.holds({guard})"), "return false;");
        }
        body.steps.iter().enumerate().for_each(|(at, step)| self.step(at, step));
        for result in &body.results {
            let result = self.operand(*result);
            self.code.line(format!("d.replaceWith({result});"));
        }
        for (fact, mask) in &body.facts {
            let method = ["setKnownZeros", "setKnownOnes", "setSignCopies"][*fact as usize];
            let mask = self.value(*mask);
            self.code.line(format!("d.{method}({mask});"));
        }
        self.code.line("return true;");
    }

    fn fresh(&mut self, prefix: &'static str) -> String {
        let count = self.counts.entry(prefix).or_default();
        *count += 1;
        format!("{prefix}{}", *count - 1)
    }

    /// A variable for one expression, or for one in each variant.
    fn declare(&mut self, ty: &'static str, prefix: &'static str, entries: Vec<String>) -> String {
        if !entries.iter().all_equal() {
            let known = self.varying.iter().find(|known| (known.0, &known.2) == (ty, &entries));
            return known.map(|(_, name, _)| name.clone()).unwrap_or_else(|| {
                let name = self.fresh(prefix);
                self.varying.push((ty, name.clone(), entries));
                name
            });
        }
        self.declared.get(&entries[0]).cloned().unwrap_or_else(|| {
            let name = self.fresh(prefix);
            self.code.line(format!("{ty} {name} = {};", entries[0]));
            self.declared.insert(entries[0].clone(), name.clone());
            name
        })
    }

    fn literal(&self, word: Word, width: &Width) -> String {
        let word =
            if width.factors.is_empty() { word & low_mask(width.offset as u32) } else { word };
        let width = clauses::width(width, self.nodes);
        match i64::try_from(word.as_i256()) {
            Ok(small @ ..1024) if small != i64::MIN => format!("d.literal({width}, {small})"),
            Ok(large @ 0..) => format!("d.literal({width}, {large:#x})"),
            _ => format!("d.hexadecimal({width}, \"{word:x}\")"),
        }
    }

    /// The variable of a value, which is declared where it is first needed.
    fn value(&mut self, id: ValueId) -> String {
        let (body, mut pending) = (self.body, vec![id]);
        while let Some(&next) = pending.last() {
            match body.values[next].operands().iter().find(|it| self.values[**it].is_none()) {
                Some(operand) => pending.push(*operand),
                None => {
                    if self.values[next].is_none() {
                        let entries = self.expressions(&body.values[next]);
                        self.values[next] = Some(self.declare("Bits", "v", entries));
                    }
                    pending.pop();
                }
            }
        }
        self.values[id].clone().unwrap_or_default()
    }

    fn expressions(&mut self, value: &Value) -> Vec<String> {
        let operands =
            value.operands().iter().filter_map(|it| self.values[*it].as_ref()).join(", ");
        vec![match value {
            Value::Literal(words, widths) => {
                let variants = words.iter().cycle().zip(widths.iter().cycle());
                let variants = variants.take(words.len().max(widths.len()));
                return variants.map(|(word, width)| self.literal(*word, width)).collect();
            }
            Value::Input(input) => self.input(input, &operands),
            Value::Apply(prim, _) => format!("d.{}({operands})", integer_primitive(*prim)),
            Value::Resize { is_signed, width, .. } => {
                let widths = Vec::from_iter(width.iter().map(|it| clauses::width(it, self.nodes)));
                let width = match &widths[..] {
                    [only] => only.clone(),
                    _ => self.declare("int", "w", widths),
                };
                format!("d.{}extOrTrunc({operands}, {width})", if *is_signed { 's' } else { 'z' })
            }
            Value::Float { prim, format, to, .. } => {
                let mut types = self.elem(format);
                match (prim, to) {
                    (FloatPrim::Libm(function), _) if !function.is_exact() => {
                        types = format!("{types}, {}", quoted(function.name()))
                    }
                    (_, Some(to)) => types = format!("{types}, {}", self.elem(to)),
                    _ => {}
                }
                format!("d.{}({types}, {operands})", float_primitive(*prim))
            }
        }]
    }

    fn input(&self, input: &Input, operands: &str) -> String {
        let nodes = self.nodes;
        match input {
            Input::Bits(node) => format!("d.bits({})", nodes[*node]),
            Input::Fact(node, Fact::Zeros) => format!("d.knownZeros({})", nodes[*node]),
            Input::Fact(node, Fact::Ones) => format!("d.knownOnes({})", nodes[*node]),
            Input::Fact(node, Fact::SignCopies) => format!("d.signCopies({})", nodes[*node]),
            Input::Mode(node, field) => {
                let PatternKind::Op(op) = &self.rule.pattern[*node].kind else {
                    unreachable!("only an op has modes")
                };
                format!("d.mode({}, {})", nodes[*node], self.field(op.op, *field))
            }
            Input::Parameter(node, index) => format!("d.parameter({}, {index})", nodes[*node]),
            Input::Option(name, _) => format!("d.option({})", quoted(name)),
            Input::Uses(node) => format!("d.uses({})", nodes[*node]),
            Input::Lane => "d.lane()".into(),
            Input::Lanes(node) => format!("d.lanes({})", nodes[*node]),
            Input::Position(node) => format!("d.position({})", nodes[*node]),
            Input::Entry(node, _) => format!("d.entry({}, {operands})", nodes[*node]),
        }
    }

    fn field(&self, op: OpKey, field: usize) -> String {
        quoted(&self.symbols.registry.op(op).fields[field].name)
    }

    fn spell_elem(&self, elem: &Elem) -> String {
        let int = |width: String, sign| match sign {
            Signedness::Signless => format!("d.intType({width})"),
            _ => format!("d.intType({width}, {})", int_kind(sign)),
        };
        match elem {
            Elem::Fixed(Scalar::Int(width, sign)) => int(width.to_string(), *sign),
            Elem::Fixed(Scalar::Float(kind)) => format!("d.floatType(FloatKind::{kind:?})"),
            Elem::Fixed(Scalar::Number(width)) => format!("d.numberType({width})"),
            Elem::Fixed(other) => format!("d.namedType({})", quoted(&other.to_string())),
            Elem::Of(Subject::Node(node)) => format!("d.elem({})", self.nodes[*node]),
            Elem::Of(Subject::TypeParameter(node, index)) => {
                format!("d.typeParameter({}, {index})", self.nodes[*node])
            }
            Elem::Int(width, sign) => int(clauses::width(width, self.nodes), *sign),
            Elem::Number(width) => format!("d.numberType({})", clauses::width(width, self.nodes)),
            Elem::Declared(def, types) => {
                let types = types.iter().map(|it| self.spell_elem(it)).join(", ");
                format!("d.declaredType({}, {{{types}}})", self.symbols.declared_index(*def))
            }
        }
    }

    fn elem(&mut self, elem: &[Elem]) -> String {
        self.declare("Elem", "e", elem.iter().map(|it| self.spell_elem(it)).collect())
    }

    fn ty(&mut self, ty: &Ty) -> String {
        let elem = self.elem(&ty.elem);
        let expression = match ty.shape {
            ShapeOf::Piece => format!("d.piece({elem})"),
            ShapeOf::Scalar => format!("d.scalar({elem})"),
            ShapeOf::SingleTensor => format!("d.singleTensor({elem})"),
            ShapeOf::Node(node) => format!("d.shapedLike({}, {elem})", self.nodes[node]),
        };
        self.declare("Ty", "t", vec![expression])
    }

    fn operand(&mut self, operand: Operand) -> String {
        match operand {
            Operand::Step(step, 0) => format!("s{step}"),
            Operand::Step(step, result) => format!("s{step}r{result}"),
            Operand::Matched(node) => {
                let name = format!("in{}", &self.nodes[node][1..]);
                if self.declared.insert(name.clone(), name.clone()).is_none() {
                    self.code.line(format!("Val {name} = d.value({});", self.nodes[node]));
                }
                name
            }
        }
    }

    fn is_used(&self, operand: Operand) -> bool {
        let operands = self.body.steps.iter().flat_map(|step| &step.operands);
        operands.chain(&self.body.results).contains(&operand)
    }

    fn step(&mut self, at: usize, step: &Step) {
        let (name, ty) = (format!("s{at}"), self.ty(&step.results[0]));
        let operands = Vec::from_iter(step.operands.iter().map(|it| self.operand(*it)));
        let first = operands.first().map_or("", String::as_str);
        let (mut given, mut further) = (1, Vec::new());
        let call = match &step.kind {
            StepKind::Element(lane) => format!("element({ty}, {first}, {})", self.value(*lane)),
            StepKind::Spread => format!("spread({ty}, {first})"),
            StepKind::Part(index) => format!("part({ty}, {first}, {index})"),
            StepKind::Narrow => format!("narrow({ty}, {first})"),
            StepKind::Splat => format!("splat({ty}, {first})"),
            StepKind::Op { op, modes, attrs }
                if let ([], [], [(Attr::Computed(bits), own)]) =
                    (&operands[..], &modes[..], &attrs[..])
                    && *own == step.results[0] =>
            {
                format!("constant({}, {ty}, {})", self.symbols.op(*op), self.value(*bits))
            }
            StepKind::Op { op, .. } | StepKind::Move { op, .. } => {
                further = self.settings(&name, &step.kind);
                let call = |count: usize| {
                    let arguments = [&ty].into_iter().chain(&operands[..count]).join(", ");
                    format!("create({}, {arguments})", self.symbols.op(*op))
                };
                let fits =
                    |count: &usize| self.code.fits(&format!("Val {name} = d.{};", call(*count)));
                given = (0..=operands.len().min(3)).rev().find(fits).unwrap_or(0);
                call(given)
            }
        };
        let rest = operands.iter().skip(given).map(|it| format!("d.addOperand({name}, {it});"));
        further.splice(..0, rest);
        for (result, ty) in step.results.iter().enumerate().skip(1) {
            let call = format!("d.addResult({name}, {});", self.ty(ty));
            let is_used = self.is_used(Operand::Step(at, result));
            further.push(if is_used { format!("Val {name}r{result} = {call}") } else { call });
        }
        let is_used = !further.is_empty() || self.is_used(Operand::Step(at, 0));
        self.code.line(if is_used {
            format!("Val {name} = d.{call};")
        } else {
            format!("d.{call};")
        });
        further.iter().for_each(|line| self.code.line(line));
    }

    /// The statements that give the step `name` its modes, and its attributes or its position.
    fn settings(&mut self, name: &str, kind: &StepKind) -> Vec<String> {
        let (op, modes, attrs, position) = match kind {
            StepKind::Op { op, modes, attrs } => (*op, modes, &attrs[..], None),
            StepKind::Move { op, modes, position } => (*op, modes, &[][..], *position),
            _ => return Vec::new(),
        };
        let mut lines = Vec::new();
        for (field, mode) in modes.iter().enumerate() {
            if !matches!(&self.body.values[*mode], Value::Literal(words, _) if words[..] == [0]) {
                let value = self.value(*mode);
                lines.push(format!("d.setMode({name}, {}, {value});", self.field(op, field)));
            }
        }
        for (attr, ty) in attrs {
            let ty = self.ty(ty);
            lines.push(match attr {
                Attr::Matched(node) => {
                    format!("d.copyAttribute({name}, {ty}, {});", self.nodes[*node])
                }
                Attr::Computed(bits) => {
                    format!("d.addAttribute({name}, {ty}, {});", self.value(*bits))
                }
                Attr::Number => format!("d.addNumber({name}, {ty});"),
            });
        }
        lines.extend(position.map(|it| format!("d.setPosition({name}, {});", self.value(it))));
        lines
    }
}
