//! What expressions are made of: operators, each with its meaning and its `arith` op, and literals.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    /// The type `T`.
    Number,
    Bool,
}

/// What `T` ranges over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Int,
    Float,
}

/// What must fill the upper bits of an operand's container.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    Anything,
    Zeros,
    Signs,
}

/// In each text, `$0` stands for the first operand. An empty text is a clause or an op that it lacks.
#[derive(Debug, PartialEq, Eq)]
pub struct Operator {
    pub name: &'static str,
    /// `None` if it serves both.
    pub family: Option<Family>,
    pub params: &'static [Sort],
    pub result: Sort,
    pub value: &'static str,
    pub ub: &'static str,
    pub poison: &'static str,
    pub arith: &'static str,
    pub predicate: &'static str,
    pub flags: &'static [&'static str],
    pub commutes: bool,
    pub fill: Fill,
}

use Sort::{Bool, Number};

pub const FAST_MATH: &[&str] = &["reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"];
const OVERFLOW: &[&str] = &["nsw", "nuw"];

const fn int(name: &'static str, value: &'static str, arith: &'static str, fill: Fill) -> Operator {
    Operator {
        name,
        family: Some(Family::Int),
        params: &[Number, Number],
        result: Number,
        value,
        ub: "",
        poison: "",
        arith,
        predicate: "",
        flags: &[],
        commutes: false,
        fill,
    }
}

const fn float(name: &'static str, value: &'static str, arith: &'static str) -> Operator {
    let flags = if arith.is_empty() { &[] } else { FAST_MATH };
    Operator { family: Some(Family::Float), flags, ..int(name, value, arith, Fill::Anything) }
}

const fn logic(name: &'static str, value: &'static str, arith: &'static str) -> Operator {
    let plain = int(name, value, arith, Fill::Anything).commutative();
    Operator { family: None, params: &[Bool, Bool], result: Bool, ..plain }
}

impl Operator {
    const fn commutative(self) -> Operator {
        Operator { commutes: true, ..self }
    }

    const fn unary(self) -> Operator {
        Operator { params: &[Number], ..self }
    }

    const fn overflowing(self) -> Operator {
        Operator { flags: OVERFLOW, ..self }
    }

    const fn dividing(self) -> Operator {
        Operator { ub: "($1: T) == 0", ..self }
    }

    const fn shifting(self) -> Operator {
        Operator { poison: "uge(($1: T), wrap(bits(T)))", ..self }
    }

    const fn comparing(self, predicate: &'static str) -> Operator {
        Operator { result: Bool, predicate, ..self }
    }

    pub fn serves(&self, family: Family) -> bool {
        self.family.is_none_or(|own| own == family)
    }

    pub fn named(name: &str) -> Option<&'static Operator> {
        OPERATORS.iter().find(|operator| operator.name == name)
    }
}

pub static SELECT: &Operator = &OPERATORS[0];

pub static OPERATORS: [Operator; 31] = [
    Operator {
        family: None,
        params: &[Bool, Number, Number],
        ..int("select", "(if $0 { $1 } else { $2 })", "arith.select", Fill::Anything)
    },
    logic("both", "($0 & $1)", "arith.andi"),
    logic("differ", "($0 != $1)", "arith.xori"),
    int("add", "($0 + $1)", "arith.addi", Fill::Anything).commutative().overflowing(),
    int("sub", "($0 - $1)", "arith.subi", Fill::Anything).overflowing(),
    int("mul", "($0 * $1)", "arith.muli", Fill::Anything).commutative().overflowing(),
    int("and", "($0 & $1)", "arith.andi", Fill::Anything).commutative(),
    int("or", "($0 | $1)", "arith.ori", Fill::Anything).commutative(),
    int("xor", "($0 ^ $1)", "arith.xori", Fill::Anything).commutative(),
    int("umin", "umin($0, $1)", "arith.minui", Fill::Zeros).commutative(),
    int("smax", "smax($0, $1)", "arith.maxsi", Fill::Signs).commutative(),
    int("udiv", "udiv($0, $1)", "arith.divui", Fill::Zeros).dividing(),
    int("urem", "urem($0, $1)", "arith.remui", Fill::Zeros).dividing(),
    int("shl", "shl($0, $1)", "arith.shli", Fill::Zeros).shifting().overflowing(),
    int("lshr", "lshr($0, $1)", "arith.shrui", Fill::Zeros).shifting(),
    int("ashr", "ashr($0, $1)", "arith.shrsi", Fill::Signs).shifting(),
    int("not", "(~$0)", "", Fill::Anything).unary(),
    int("popcount", "popcount($0)", "", Fill::Zeros).unary(),
    int("as_index", "resize_signed(resize_signed($0, index), T)", "", Fill::Signs).unary(),
    int("eq", "($0 == $1)", "arith.cmpi", Fill::Zeros).comparing("eq").commutative(),
    int("ne", "($0 != $1)", "arith.cmpi", Fill::Signs).comparing("ne").commutative(),
    int("ult", "ult($0, $1)", "arith.cmpi", Fill::Zeros).comparing("ult"),
    int("slt", "slt($0, $1)", "arith.cmpi", Fill::Signs).comparing("slt"),
    float("fadd", "fadd($0, $1)", "arith.addf").commutative(),
    float("fsub", "fsub($0, $1)", "arith.subf"),
    float("fmul", "fmul($0, $1)", "arith.mulf").commutative(),
    float("fmin", "fminimum(($0: T), ($1: T))", "arith.minimumf").commutative(),
    float("fneg", "fneg(($0: T))", "arith.negf").unary(),
    float("fabs", "fabs(($0: T))", "").unary(),
    float("flt", "flt($0, $1)", "arith.cmpf").comparing("olt"),
    float("feq", "feq($0, $1)", "arith.cmpf").comparing("oeq").commutative(),
];

/// A value of `T`, in each way to write it. They differ as static numbers, and agree once they have a type.
pub type Literal = &'static [&'static str];

const INTEGERS: &[Literal] = &[
    &["0"],
    &["1"],
    &["-1", "low_bits(bits(T))"],
    &["-pow2(bits(T) / 2)", "pow2(bits(T)) - pow2(bits(T) / 2)"],
    &["-pow2(bits(T) - 1)", "pow2(bits(T) - 1)"],
    &["wrap(3)"],
    &["wrap(bits(index) / 8)"],
];
const FLOATS: &[Literal] = &[&["0.0"], &["-0.0"], &["1.0"], &["-1.0"], &["2.0"], &["65000.0"]];

impl Family {
    pub fn literals(self) -> &'static [Literal] {
        match self {
            Family::Int => INTEGERS,
            Family::Float => FLOATS,
        }
    }
}
