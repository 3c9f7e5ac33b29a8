//! Affine maps and integer sets, as they are written: nothing is simplified.

use crate::attribute::Attribute;
use crate::cursor::Cursor;
use crate::limits;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AffineExpr {
    Constant(i64),
    Dim(usize),
    Symbol(usize),
    /// As in MLIR, `a - b` is `a + b * -1`.
    Binary(AffineOp, Box<AffineExpr>, Box<AffineExpr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AffineOp {
    Add,
    Mul,
    Mod,
    FloorDiv,
    CeilDiv,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AffineMap {
    pub dims: usize,
    pub symbols: usize,
    pub results: Vec<AffineExpr>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct IntegerSet {
    pub dims: usize,
    pub symbols: usize,
    /// Each expression is zero if its flag is set, and otherwise at least zero.
    pub constraints: Vec<(AffineExpr, bool)>,
}

impl AffineExpr {
    fn binary(self, op: AffineOp, right: AffineExpr) -> AffineExpr {
        AffineExpr::Binary(op, Box::new(self), Box::new(right))
    }

    fn negated(self) -> AffineExpr {
        match self {
            AffineExpr::Constant(number) => AffineExpr::Constant(number.wrapping_neg()),
            other => other.binary(AffineOp::Mul, AffineExpr::Constant(-1)),
        }
    }
}

impl AffineMap {
    /// `None` unless `attribute` is an `affine_map`.
    pub fn of(attribute: &Attribute) -> Option<AffineMap> {
        let mut reader = Expressions::after_head(attribute.text()?, "affine_map", "->")?;
        let results = reader.list(Expressions::sum)?;
        reader.finish().map(|(dims, symbols)| AffineMap { dims, symbols, results })
    }
}

impl IntegerSet {
    /// `None` unless `attribute` is an `affine_set`.
    pub fn of(attribute: &Attribute) -> Option<IntegerSet> {
        let mut reader = Expressions::after_head(attribute.text()?, "affine_set", ":")?;
        let constraints = reader.list(Expressions::constraint)?;
        reader.finish().map(|(dims, symbols)| IntegerSet { dims, symbols, constraints })
    }
}

struct Expressions<'t> {
    cursor: Cursor<'t>,
    dims: Vec<&'t str>,
    symbols: Vec<&'t str>,
    /// How many more operands the current expression may have, which bounds its depth.
    budget: usize,
}

impl<'t> Expressions<'t> {
    /// Reads `name<(dimensions)[symbols]` and `separator`.
    fn after_head(text: &'t str, name: &str, separator: &str) -> Option<Self> {
        let mut cursor = Cursor::new(text);
        (cursor.eat_token(name) && cursor.eat(b'<') && cursor.eat(b'(')).then_some(())?;
        let names = |cursor: &mut Cursor<'t>, closer| {
            let mut names = Vec::new();
            while !cursor.eat(closer) {
                (names.is_empty() || cursor.eat(b',')).then_some(())?;
                names.push(cursor.word()?);
            }
            Some(names)
        };
        let dims = names(&mut cursor, b')')?;
        let symbols = if cursor.eat(b'[') { names(&mut cursor, b']')? } else { Vec::new() };
        cursor.eat_token(separator).then_some(Expressions { cursor, dims, symbols, budget: 0 })
    }

    fn finish(mut self) -> Option<(usize, usize)> {
        (self.cursor.eat(b'>') && self.cursor.peek() == 0)
            .then_some((self.dims.len(), self.symbols.len()))
    }

    fn list<T>(&mut self, part: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        self.cursor.eat(b'(').then_some(())?;
        let mut parts = Vec::new();
        while !self.cursor.eat(b')') {
            (parts.is_empty() || self.cursor.eat(b',')).then_some(())?;
            self.budget = limits::NESTING;
            parts.push(part(self)?);
        }
        Some(parts)
    }

    fn constraint(&mut self) -> Option<(AffineExpr, bool)> {
        let left = self.sum()?;
        let relation = [b'=', b'>', b'<'].into_iter().find(|mark| self.cursor.eat(*mark))?;
        self.cursor.eat(b'=').then_some(())?;
        let right = self.sum()?;
        let (larger, smaller) = if relation == b'<' { (right, left) } else { (left, right) };
        let difference = match smaller {
            AffineExpr::Constant(0) => larger,
            _ => larger.binary(AffineOp::Add, smaller.negated()),
        };
        Some((difference, relation == b'='))
    }

    fn sum(&mut self) -> Option<AffineExpr> {
        let mut sum = self.product()?;
        loop {
            let term = if self.cursor.eat(b'+') {
                self.product()?
            } else if self.cursor.eat(b'-') {
                self.product()?.negated()
            } else {
                return Some(sum);
            };
            sum = sum.binary(AffineOp::Add, term);
        }
    }

    fn product(&mut self) -> Option<AffineExpr> {
        use AffineOp::*;
        let ops = [("*", Mul), ("mod", Mod), ("floordiv", FloorDiv), ("ceildiv", CeilDiv)];
        let mut product = self.operand()?;
        while let Some((_, op)) = ops.iter().find(|(word, _)| self.cursor.eat_token(word)) {
            product = product.binary(*op, self.operand()?);
        }
        Some(product)
    }

    fn operand(&mut self) -> Option<AffineExpr> {
        self.budget = self.budget.checked_sub(1)?;
        if self.cursor.eat(b'-') {
            self.operand().map(AffineExpr::negated)
        } else if self.cursor.eat(b'(') {
            self.sum().filter(|_| self.cursor.eat(b')'))
        } else if let Some(name) = self.cursor.word() {
            let place = |names: &[&str]| names.iter().position(|it| *it == name);
            place(&self.dims).map(AffineExpr::Dim).or(place(&self.symbols).map(AffineExpr::Symbol))
        } else {
            natural(&mut self.cursor).map(AffineExpr::Constant)
        }
    }
}

/// Takes a number with no sign, in decimal or hex.
pub(crate) fn natural(cursor: &mut Cursor) -> Option<i64> {
    let number = cursor.number()?;
    match number.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16).ok(),
        None => number.parse().ok(),
    }
}
