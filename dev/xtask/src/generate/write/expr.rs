//! Expressions. One tree can be spelled as an op's meaning, or cut into the ops of either side of a rule.

use super::operators::{Family, Literal, OPERATORS, Operator, SELECT, Sort};
use crate::generate::dice::Dice;

/// How much of a value differs from lane to lane and from run to run, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Varies {
    Never,
    /// One scalar for all the lanes.
    ByRun,
    ByLane,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub name: String,
    pub sort: Sort,
    pub varies: Varies,
}

/// A condition that is known while rewriting.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Test {
    /// On types or features, as it is written.
    Static(String),
    Flag(&'static str),
    /// An enum, and one of its cases.
    Case(&'static str, &'static str),
}

impl Test {
    /// The flag or enum that it reads.
    pub fn field(&self) -> Option<&'static str> {
        match self {
            Test::Static(_) => None,
            Test::Flag(field) | Test::Case(field, _) => Some(field),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expr {
    Variable(Variable),
    Literal(Literal),
    Test(Test),
    Apply(&'static Operator, Vec<Expr>),
}

impl Expr {
    pub fn variable(name: &str, sort: Sort, varies: Varies) -> Expr {
        Expr::Variable(Variable { name: name.to_owned(), sort, varies })
    }

    pub fn sort(&self) -> Sort {
        match self {
            Expr::Variable(variable) => variable.sort,
            Expr::Literal(_) => Sort::Number,
            Expr::Test(_) => Sort::Bool,
            Expr::Apply(operator, _) => operator.result,
        }
    }

    /// Itself and all below it, each before its operands.
    pub fn parts(&self) -> Vec<&Expr> {
        let operands = if let Expr::Apply(_, operands) = self { &operands[..] } else { &[] };
        std::iter::once(self).chain(operands.iter().flat_map(Expr::parts)).collect()
    }

    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        let parts = self.parts().into_iter();
        parts.filter_map(|part| if let Expr::Variable(it) = part { Some(it) } else { None })
    }

    pub fn tests(&self) -> impl Iterator<Item = &Test> {
        let parts = self.parts().into_iter();
        parts.filter_map(|part| if let Expr::Test(it) = part { Some(it) } else { None })
    }

    pub fn varies(&self) -> Varies {
        self.variables().map(|variable| variable.varies).max().unwrap_or(Varies::Never)
    }

    /// Itself, with each outermost part that `replacement` answers for replaced.
    pub fn replace(&self, replacement: &mut impl FnMut(&Expr) -> Option<Expr>) -> Expr {
        replacement(self).unwrap_or_else(|| match self {
            Expr::Apply(operator, operands) => {
                Expr::Apply(operator, operands.iter().map(|it| it.replace(replacement)).collect())
            }
            leaf => leaf.clone(),
        })
    }

    /// What it comes to where `test` has this `answer`.
    pub fn assuming(&self, test: &Test, answer: bool) -> Expr {
        self.replace(&mut |part| match part {
            Expr::Apply(operator, operands)
                if *operator == SELECT && operands[0] == Expr::Test(test.clone()) =>
            {
                Some(operands[if answer { 1 } else { 2 }].assuming(test, answer))
            }
            _ => None,
        })
    }
}

/// Grows random expressions.
pub struct Grower<'a> {
    pub dice: &'a Dice,
    pub family: Family,
    /// At least one is a number.
    pub leaves: Vec<Expr>,
    pub tests: Vec<Test>,
}

impl Grower<'_> {
    pub fn literal(&self) -> Expr {
        Expr::Literal(self.dice.pick(self.family.literals()))
    }

    fn leaf(&self, sort: Sort) -> Option<Expr> {
        self.dice.choose(self.leaves.iter().filter(|leaf| leaf.sort() == sort)).cloned()
    }

    /// An expression with one of the leaves in it, if any is a number.
    pub fn grow(&self, sort: Sort, depth: usize) -> Expr {
        if depth == 0
            && let Some(leaf) =
                self.leaf(sort).or_else(|| (sort == Sort::Number).then(|| self.literal()))
        {
            return leaf;
        }
        let below = || self.dice.below(depth.max(1));
        if sort == Sort::Number && !self.tests.is_empty() && self.dice.chance(30) {
            return self.choice(&self.dice.pick(&self.tests), below);
        }
        let fits = |operator: &&Operator| {
            operator.serves(self.family)
                && operator.result == sort
                && (depth > 1 || sort == Sort::Number || operator.params[0] == Sort::Number)
        };
        let operator = self.dice.choose(OPERATORS.iter().filter(fits));
        self.apply(operator.expect("each family has operators of each sort"), None, below)
    }

    pub fn choice(&self, test: &Test, depth: impl Fn() -> usize) -> Expr {
        self.apply(SELECT, Some(Expr::Test(test.clone())), depth)
    }

    /// One number among the operands is never a literal, so that `T` follows from them.
    fn apply(
        &self,
        operator: &'static Operator,
        first: Option<Expr>,
        depth: impl Fn() -> usize,
    ) -> Expr {
        let params = operator.params.iter().enumerate();
        let numbers = params.clone().filter(|(_, sort)| **sort == Sort::Number);
        let anchor = self.dice.choose(numbers.map(|(at, _)| at));
        let operand = |(at, &sort): (usize, &Sort)| match &first {
            Some(first) if at == 0 => first.clone(),
            _ if sort == Sort::Number && Some(at) != anchor && self.dice.chance(30) => {
                self.literal()
            }
            _ if sort == Sort::Number && Some(at) != anchor && self.dice.chance(50) => {
                self.scalar().unwrap_or_else(|| self.grow(sort, depth()))
            }
            _ => self.grow(sort, depth()),
        };
        Expr::Apply(operator, params.map(operand).collect())
    }

    /// A computation that is the same in every lane, so that a rule may do it once. It often can be undefined.
    fn scalar(&self) -> Option<Expr> {
        self.leaves.iter().find(|leaf| leaf.varies() == Varies::ByRun)?;
        let leaves = self.leaves.iter().filter(|leaf| leaf.varies() < Varies::ByLane);
        let grower = Grower { leaves: leaves.cloned().collect(), tests: Vec::new(), ..*self };
        let is_partial = self.family == Family::Int && self.dice.chance(40);
        let fits = |it: &&Operator| {
            it.serves(self.family)
                && it.params[0] == Sort::Number
                && it.result == Sort::Number
                && it.ub.is_empty() != is_partial
        };
        let operator = self.dice.choose(OPERATORS.iter().filter(fits))?;
        let operand =
            |_| if self.dice.chance(25) { self.literal() } else { grower.grow(Sort::Number, 0) };
        Some(Expr::Apply(operator, operator.params.iter().map(operand).collect()))
            .filter(|it| it.varies() == Varies::ByRun)
    }
}
