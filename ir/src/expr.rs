//! Expressions of the rule language, with every name resolved.
//!
//! They carry no types: each is checked when it is elaborated at concrete types.

use crate::{Intern, Scalar, Span, TypeDef};
use serde::{Deserialize, Serialize};

/// An op's identity: the hash of its name, so that separately compiled matchers agree on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct OpKey(#[serde(with = "crate::library::hash")] pub u64);

impl OpKey {
    /// FNV-1a. An extern's name starts with `@`.
    pub const fn of(name: &str) -> OpKey {
        let (bytes, mut hash, mut at) = (name.as_bytes(), 0xcbf2_9ce4_8422_2325u64, 0);
        while at < bytes.len() {
            hash = (hash ^ bytes[at] as u64).wrapping_mul(0x0100_0000_01b3);
            at += 1;
        }
        OpKey(hash)
    }
}

/// A helper's identity: the hash of its definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FnKey(#[serde(with = "crate::library::hash")] pub u64);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FnDef {
    pub name: String,
    pub arity: usize,
    pub body: Expr,
    pub assumes: Vec<String>,
    /// A lemma's body is a tuple: its statement, then its calls of other lemmas.
    pub is_lemma: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ExprKind {
    Int(ethnum::I256),
    /// A decimal literal, as written, so that it is rounded once.
    Real(String),
    Bool(bool),
    Text(String),
    Type(Scalar),
    /// A case of some enum.
    Case(String),
    /// A slot of the enclosing definition's environment, counted from its start.
    Local(usize),
    Has(String),
    /// A pass option that may be any value of this type.
    Option(String, Scalar),
    /// A declared type, from its type parameters and then its values.
    Construct(Intern<TypeDef>, Vec<Expr>),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<[Expr; 2]>),
    If(Box<[Expr; 3]>),
    /// An arm with no cases matches all the rest.
    Match(Box<Expr>, Vec<(Vec<String>, Expr)>),
    Let(Box<Binding>, Box<Expr>),
    Tuple(Vec<Expr>),
    Project(Box<Expr>, usize),
    /// One mode of a matched op, as in `f.nsw`, one parameter of a type, or one part of a value.
    Member(Box<Expr>, String),
    /// A value and its stated type.
    Ascribe(Box<[Expr; 2]>),
    Builtin(Builtin, Vec<Expr>),
    Call(FnKey, Vec<Expr>),
    /// The position of a lane move follows its operands.
    Op(OpKey, Vec<ModeSetting>, Vec<Expr>),
    /// `..rest`, among the operands of a chain.
    Spread(Box<Expr>),
}

/// Adds one slot to the environment, or one for each part of a tuple.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Binding {
    pub parts: Option<usize>,
    pub value: Expr,
}

/// One entry of the brackets on an op that is being built. Later entries override earlier ones.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ModeSetting {
    /// The modes that all these matched ops share.
    Copy(Vec<Expr>),
    /// One of the op's [`Field`](crate::Field)s, by position.
    Set(usize, Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum UnaryOp {
    Not,
    Complement,
    Negate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BinaryOp {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    BitOr,
    BitXor,
    BitAnd,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

macro_rules! builtins {
    ($($variant:ident $name:literal $arity:expr,)*) => {
        /// The functions that the language provides itself.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Builtin { $($variant,)* }

        impl Builtin {
            pub const ALL: &[Builtin] = &[$(Builtin::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Builtin::$variant => $name,)* }
            }

            pub fn arity(self) -> std::ops::RangeInclusive<usize> {
                match self { $(Builtin::$variant => $arity,)* }
            }
        }
    };
}

builtins! {
    Bits "bits" 1..=1, TypeOf "type_of" 1..=1, IntType "int" 1..=1, Pow2 "pow2" 1..=1,
    IsInt "is_int" 1..=1, IsFloat "is_float" 1..=1, IsIndex "is_index" 1..=1,
    IsUnsigned "is_unsigned" 1..=1, IsSigned "is_signed" 1..=1,
    Precision "precision" 1..=1, MaxExponent "max_exponent" 1..=1,
    Container "container" 1..=1, IsNative "is_native" 1..=1,
    IsScalar "is_scalar" 1..=1, SameShape "same_shape" 2..=2, IsPoison "is_poison" 1..=1,
    KnownZeros "known_zeros" 1..=1, KnownOnes "known_ones" 1..=1, SignCopies "sign_copies" 1..=1,
    UDiv "udiv" 2..=2, SDiv "sdiv" 2..=2, URem "urem" 2..=2, SRem "srem" 2..=2, Pow "pow" 2..=2,
    Shl "shl" 2..=2, LShr "lshr" 2..=2, AShr "ashr" 2..=2, Ult "ult" 2..=2, Slt "slt" 2..=2,
    UMulOverflows "umul_overflows" 2..=2, SMulOverflows "smul_overflows" 2..=2,
    Clz "clz" 1..=1, Ctz "ctz" 1..=1, Popcount "popcount" 1..=1, ReverseBits "reverse_bits" 1..=1,
    Wrap "wrap" 1..=1,
    ZExt "zext" 1..=2, SExt "sext" 1..=2, Trunc "trunc" 1..=2, Bitcast "bitcast" 1..=2,
    FConvert "fconvert" 1..=3, SIToFP "sitofp" 1..=3, UIToFP "uitofp" 1..=3,
    FPToSI "fptosi" 1..=2, FPToUI "fptoui" 1..=2,
    FAdd "fadd" 2..=3, FSub "fsub" 2..=3, FMul "fmul" 2..=3, FDiv "fdiv" 2..=3, Fma "fma" 3..=4,
    RoundIntegral "round_integral" 1..=2, Sqrt "sqrt" 1..=1,
    FEq "feq" 2..=2, FLt "flt" 2..=2, IsNan "is_nan" 1..=1, IsInf "is_inf" 1..=1,
    Libm "libm" 2..=3,
    Narrow "narrow" 1..=1, Splat "splat" 1..=1, Storage "storage" 1..=1, Uses "uses" 1..=1,
    Lane "lane" 0..=0, Lanes "lanes" 0..=1, Element "element" 2..=2,
}

impl Expr {
    /// Visits each part of this expression, and of each helper that it calls, which `helper` looks up.
    pub fn walk_with_helpers<'a>(
        &'a self,
        helper: impl Fn(FnKey) -> &'a FnDef,
        visit: &mut impl FnMut(&'a Expr),
    ) {
        let (mut pending, mut seen) = (vec![self], rustc_hash::FxHashSet::default());
        while let Some(expr) = pending.pop() {
            expr.walk(&mut |part| {
                visit(part);
                if let ExprKind::Call(key, _) = part.kind
                    && seen.insert(key)
                {
                    pending.push(&helper(key).body);
                }
            });
        }
    }

    /// Visits this expression and all inside it, but not the bodies of the helpers that it calls.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        match &self.kind {
            ExprKind::Unary(_, inner)
            | ExprKind::Spread(inner)
            | ExprKind::Project(inner, _)
            | ExprKind::Member(inner, _) => inner.walk(visit),
            ExprKind::Binary(_, pair) | ExprKind::Ascribe(pair) => {
                pair.iter().for_each(|part| part.walk(visit))
            }
            ExprKind::If(parts) => parts.iter().for_each(|part| part.walk(visit)),
            ExprKind::Match(subject, arms) => {
                subject.walk(visit);
                arms.iter().for_each(|(_, arm)| arm.walk(visit));
            }
            ExprKind::Let(binding, body) => {
                binding.value.walk(visit);
                body.walk(visit);
            }
            ExprKind::Tuple(args)
            | ExprKind::Construct(_, args)
            | ExprKind::Builtin(_, args)
            | ExprKind::Call(_, args) => {
                args.iter().for_each(|arg| arg.walk(visit));
            }
            ExprKind::Op(_, settings, args) => {
                for setting in settings {
                    match setting {
                        ModeSetting::Copy(sources) => {
                            sources.iter().for_each(|source| source.walk(visit))
                        }
                        ModeSetting::Set(_, value) => value.walk(visit),
                    }
                }
                args.iter().for_each(|arg| arg.walk(visit));
            }
            _ => {}
        }
    }
}

impl BinaryOp {
    /// The primitive that it is on bits, if signs make no difference to it.
    pub fn prim(self) -> Option<crate::Prim> {
        use crate::Prim;
        Some(match self {
            BinaryOp::BitOr => Prim::Or,
            BinaryOp::BitXor => Prim::Xor,
            BinaryOp::BitAnd => Prim::And,
            BinaryOp::Add => Prim::Add,
            BinaryOp::Subtract => Prim::Sub,
            BinaryOp::Multiply => Prim::Mul,
            _ => return None,
        })
    }
}
