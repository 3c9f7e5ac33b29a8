//! A dialect that gains an op for each piece of an expression.

use super::expr::{Expr, Grower, Test, Varies};
use super::operators::{FAST_MATH, Family, Sort};
use super::piece::{Piece, param_name};
use super::spell::Speller;
use super::syntax::syntax;
use crate::generate::dice::Dice;
use std::fmt::Write;

/// The modes and ops that every dialect has.
const COMMON: &str = r##"  flag p { custom "p" }
  flags hints(q, r) { custom "hints<$>" }
  flag checked { property isChecked  custom "checked" }
  flag strict { custom "strict"  forbids contract, reassoc }
  enum kind(k0, k1, k2 = 7) { custom "$"  generic "# : i32" }
  optional enum way(w0, w1) { custom "way<$>" }
  position position { custom "[#]"  generic "array<i64: #>" }
  op constant(attr value: T) -> T  for T: int | sint | uint | index | float { is constant }
  op poison() -> T  for T: any { is poison }
  op field(whole: T) [position] -> T  for T: any { syntax "$whole$position : $whole.type"  is extract }
  op put(part: T, whole: T) [position] -> T  for T: any { is insert }
  op repeat(a: T) -> T  for T: any { is broadcast }
  op gather(parts: T...) -> T  for T: any { is construct }
"##;

pub const MODE_TESTS: [Test; 6] = [
    Test::Flag("p"),
    Test::Flag("q"),
    Test::Flag("r"),
    Test::Case("kind", "k1"),
    Test::Case("kind", "k2"),
    Test::Case("way", "w0"),
];

/// Where an op will stand. A rule stays true if the op that it matches is less defined, and if the
/// one at its root has more freedom.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Root,
    Matched,
    Built,
}

pub struct Op {
    /// The flags and enums that its value depends on.
    pub fields: Vec<&'static str>,
    /// Its other flags.
    pub flags: Vec<&'static str>,
    pub is_attr: Vec<bool>,
    /// Which result is the piece's value, and the value of the other one.
    pub second: Option<(usize, Expr)>,
    /// What its `requires` and `where` clauses ask of features and types.
    pub conditions: Vec<String>,
}

pub struct Dialect<'a> {
    pub dice: &'a Dice,
    pub name: String,
    pub family: Family,
    pub features: Vec<String>,
    /// Whether most of its ops broadcast their operands.
    pub broadcasts: bool,
    /// The type set that its ops take.
    pub types: String,
    /// Whether `arith` takes all of those types.
    pub is_signless: bool,
    /// The text of the ops, and of the helpers and externs, that were declared for the rule in hand.
    pub ops: String,
    pub functions: String,
    names: usize,
}

impl<'a> Dialect<'a> {
    pub fn new(
        dice: &'a Dice,
        name: &str,
        family: Family,
        features: &[String],
        types: &[&str],
    ) -> Self {
        Dialect {
            dice,
            name: name.to_owned(),
            family,
            features: features.to_vec(),
            broadcasts: dice.chance(25),
            types: types.join(" | "),
            is_signless: !types.iter().any(|ty| ty.starts_with("si") || ty.starts_with("ui")),
            ops: String::new(),
            functions: String::new(),
            names: 0,
        }
    }

    /// The file, up to the ops that are declared for rules.
    pub fn opening(&self) -> String {
        let name = &self.name;
        let maker = if self.is_signless && self.dice.chance(65) { "arith" } else { name };
        format!("import llvm\ndialect {name} {{\n  constants {maker}.constant\n{COMMON}")
    }

    pub fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn fresh_function(&mut self) -> String {
        self.fresh(&format!("{}_f", self.name))
    }

    pub fn speller(&self) -> Speller<'a> {
        Speller { dice: self.dice, owners: &[] }
    }

    fn add_op(&mut self, rest: &str) -> String {
        let name = self.fresh("o");
        _ = writeln!(self.ops, "  op {name}{rest}");
        format!("{}.{name}", self.name)
    }

    /// An op from one integer type to another.
    pub fn declare_resize(&mut self, through: &str) -> String {
        let (resize, types) = (self.dice.pick(&["resize_signed", "resize_unsigned"]), &self.types);
        let bounds = format!("for S: {types} | {through}, T: {types} | {through}");
        self.add_op(&format!("(a: S) -> T  {bounds} {{ value {resize}(a, T) }}"))
    }

    /// A function on scalars of the one type `ty`.
    pub fn declare_extern(&mut self, piece: &Piece, ty: &str) -> String {
        let name = self.fresh_function();
        let type_of = |expr: &Expr| if expr.sort() == Sort::Bool { "i1" } else { ty };
        let params = piece.operands.iter().enumerate();
        let params: Vec<_> = params
            .map(|(at, operand)| format!("{}: {}", param_name(at), type_of(operand)))
            .collect();
        let (params, result) = (params.join(", "), type_of(&piece.value));
        let (limits, value) = (self.limits(piece), self.speller().typed(&piece.value));
        let body = format!("let T = {ty}{limits}  value {value}");
        _ = writeln!(self.functions, "extern {name}({params}) -> {result} {{ {body} }}");
        format!("call {name}")
    }

    /// Two ops on every integer type, with one definition but for the `extra` clauses of each.
    pub fn declare_twins(&mut self, piece: &Piece, extra: [&str; 2]) -> ([String; 2], Op) {
        let types = std::mem::replace(&mut self.types, "int".into());
        let (op, text) = self.define(piece, Place::Built);
        self.types = types;
        (extra.map(|extra| self.add_op(&format!("{text}  {extra} }}"))), op)
    }

    pub fn declare(&mut self, piece: &Piece, place: Place) -> (String, Op) {
        let (op, text) = self.define(piece, place);
        (self.add_op(&format!("{text} }}")), op)
    }

    /// An op, and its text from after its name up to its closing brace.
    fn define(&mut self, piece: &Piece, place: Place) -> (Op, String) {
        let dice = self.dice;
        let has_number = piece.operands.iter().any(|operand| operand.sort() == Sort::Number);
        let grower =
            Grower { dice, family: self.family, leaves: piece.params(), tests: Vec::new() };
        let params = self.params(piece, has_number);
        let is_attr = params.iter().map(|param| param.starts_with("attr")).collect();
        let mut fields: Vec<_> = piece.value.tests().filter_map(Test::field).collect();
        fields.sort_unstable();
        fields.dedup();
        let mut modes: Vec<_> =
            fields.iter().map(|it| if ["q", "r"].contains(it) { "hints" } else { it }).collect();
        modes.sort_unstable();
        modes.dedup();

        let mut body = self.limits(piece);
        let mut flags = Vec::new();
        if has_number && place != Place::Built && dice.chance(35) {
            let condition = self.speller().typed(&grower.grow(Sort::Bool, 1));
            _ = write!(body, "  {} checked && {condition}", dice.pick(&["poison", "poison", "ub"]));
            modes.push("checked");
            flags.push("checked");
        }
        if self.family == Family::Float && dice.chance(40) {
            let (mode, own) = dice.pick(&[("arith.fastmath", FAST_MATH), ("strict", &["strict"])]);
            modes.push(mode);
            flags.extend(own);
        }
        let second = (has_number && dice.chance(12))
            .then(|| (dice.below(2), grower.grow(dice.pick(&[Sort::Number, Sort::Bool]), 1)));
        let value = self.value(piece, &fields, has_number);
        let own = type_name(piece.value.sort(), has_number);
        let results = match &second {
            None => {
                body += &self.single_result(piece, &value, &grower, place);
                own.to_owned()
            }
            Some((position, other)) => {
                let mut both =
                    [(own, value), (type_name(other.sort(), true), self.speller().typed(other))];
                both.swap(0, *position);
                let [(first_type, first), (second_type, second)] = both;
                _ = write!(body, "  value {first}, {second}");
                format!("(first: {first_type}, second: {second_type})")
            }
        };
        body += &self.claims(piece, &params, place);
        let conditions = self.conditions(&mut body, has_number);
        let is_packed = second.is_some() && dice.chance(40);
        if is_packed {
            let kind = dice.pick(&["llvm_struct", "spirv_struct"]);
            _ = write!(body, "  packed {kind} by {}.field", self.name);
        }
        if dice.chance(40) {
            let is_one = second.is_none() || is_packed;
            let results: &[_] = if is_one { &["result"] } else { &["first", "second"] };
            body += &syntax(dice, &params, &modes, results);
        }

        let modes =
            if modes.is_empty() { String::new() } else { format!(" [{}]", modes.join(", ")) };
        let types = if has_number { &self.types } else { "i1" };
        let params = params.join(", ");
        let text = format!("({params}){modes} -> {results}  for T: {types} {{{body}");
        (Op { fields, flags, is_attr, second, conditions }, text)
    }

    /// Each param as it is declared. One of them always gives the op its shape.
    fn params(&self, piece: &Piece, has_number: bool) -> Vec<String> {
        let leader = piece.operands.iter().position(|operand| operand.varies() == piece.varies());
        let broadcasts = self.broadcasts && self.dice.chance(85);
        let param = |(at, operand): (usize, &Expr)| {
            let (name, ty) = (param_name(at), type_name(operand.sort(), has_number));
            let is_fixed = operand.varies() == Varies::Never && Some(at) != leader;
            let is_leaf = matches!(operand, Expr::Variable(_) | Expr::Literal(_));
            match operand.sort() {
                Sort::Number if is_fixed && is_leaf && self.dice.chance(35) => {
                    format!("attr {name}: T")
                }
                _ if piece.is_single(operand) || is_fixed && self.dice.chance(15) => {
                    format!("single {name}: {ty}")
                }
                _ if broadcasts => format!("broadcast {name}: {ty}"),
                Sort::Bool if has_number && Some(at) != leader && self.dice.chance(50) => {
                    format!("{name}: {ty} | i1")
                }
                _ => format!("{name}: {ty}"),
            }
        };
        piece.operands.iter().enumerate().map(param).collect()
    }
}

/// An op on booleans alone has `i1` as its `T`.
fn type_name(sort: Sort, has_number: bool) -> &'static str {
    if sort == Sort::Bool && has_number { "bool_like(T)" } else { "T" }
}
