//! A float term, read as arithmetic.

use super::Residue;
use plumb_ir::{FloatKind, FloatPrim, Prim, Term, Terms, Word};

/// The most parts of one formula. It is a tree, where the term may share its parts.
const MAX_PARTS: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub enum Formula {
    Operand(usize),
    Literal(f64),
    Negation(Box<Formula>),
    /// `Add`, `Sub`, `Mul`, `Div` or `Fma`.
    Rounded(FloatPrim, Vec<Formula>),
}

struct Reader<'a> {
    terms: &'a Terms,
    kind: FloatKind,
    operands: &'a [Term],
    modes: Vec<Term>,
    parts: usize,
}

impl Reader<'_> {
    fn read(&mut self, term: Term) -> Option<Formula> {
        use FloatPrim::{Add, Div, Fma, Mul, Sub};
        let (terms, kind) = (self.terms, self.kind);
        self.parts += 1;
        if self.parts > MAX_PARTS || terms.width(term) != kind.bits() {
            return None;
        }
        if let Some(bits) = terms.as_const(term) {
            return Some(Formula::Literal(kind.to_f64(bits)));
        }
        if let Some(at) = self.operands.iter().position(|operand| *operand == term) {
            return Some(Formula::Operand(at));
        }
        let sign = Word::ONE << (kind.bits() - 1);
        match (terms.prim(term)?, terms.args(term)) {
            (Prim::Xor, &[value, mask]) if terms.as_const(mask) == Some(sign) => {
                Some(Formula::Negation(Box::new(self.read(value)?)))
            }
            (Prim::Float(prim @ (Add | Sub | Mul | Div | Fma), own), [args @ .., mode])
                if own == kind =>
            {
                self.modes.push(*mode);
                let args = args.iter().map(|arg| self.read(*arg));
                Some(Formula::Rounded(prim, args.collect::<Option<_>>()?))
            }
            _ => None,
        }
    }
}

impl Formula {
    /// `root` in terms of `operands`, all of the format `kind`, and the rounding mode of each step.
    pub fn read(
        terms: &Terms,
        root: Term,
        kind: FloatKind,
        operands: &[Term],
    ) -> Option<(Formula, Vec<Term>)> {
        let mut reader = Reader { terms, kind, operands, modes: Vec::new(), parts: 0 };
        Some((kind.has_arithmetic().then(|| reader.read(root))??, reader.modes))
    }

    /// How many of its parts are `counted`.
    pub fn count(&self, counted: &impl Fn(&Formula) -> bool) -> usize {
        let within = match self {
            Formula::Operand(_) | Formula::Literal(_) => 0,
            Formula::Negation(value) => value.count(counted),
            Formula::Rounded(_, args) => args.iter().map(|arg| arg.count(counted)).sum(),
        };
        within + usize::from(counted(self))
    }

    pub fn uses(&self, prim: FloatPrim) -> usize {
        self.count(&|part| matches!(part, Formula::Rounded(own, _) if *own == prim))
    }

    /// How often it would round with nothing fused.
    pub fn roundings(&self) -> usize {
        self.count(&|part| matches!(part, Formula::Rounded(..))) + self.uses(FloatPrim::Fma)
    }

    /// `None` if it divides by zero, or has a literal that is not finite.
    pub fn residue(&self, operands: &[Residue]) -> Option<Residue> {
        match self {
            Formula::Operand(at) => Some(operands[*at]),
            Formula::Literal(value) => Residue::of(*value),
            Formula::Negation(value) => Some(-value.residue(operands)?),
            Formula::Rounded(prim, args) => {
                let arg = |at: usize| args[at].residue(operands);
                Some(match prim {
                    FloatPrim::Add => arg(0)? + arg(1)?,
                    FloatPrim::Sub => arg(0)? + -arg(1)?,
                    FloatPrim::Mul => arg(0)? * arg(1)?,
                    FloatPrim::Div => arg(0)? * arg(1)?.inverse()?,
                    _ => arg(0)? * arg(1)? + arg(2)?,
                })
            }
        }
    }
}
