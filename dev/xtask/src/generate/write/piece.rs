//! The top of an expression, cut off to be the meaning of one op.

use super::expr::{Expr, Varies};
use super::operators::Operator;
use crate::generate::dice::Dice;

pub struct Piece {
    /// Its variables are the op's params: `a0`, `a1` and so on.
    pub value: Expr,
    /// What was cut away for each param.
    pub operands: Vec<Expr>,
}

pub fn param_name(index: usize) -> String {
    format!("a{index}")
}

impl Piece {
    /// The root of `expr` alone.
    pub fn root_of(expr: &Expr) -> Piece {
        Piece::cut(expr, &|_| false, false)
    }

    /// The root of `expr`, and some of what is below it. That includes each part that no pattern
    /// could match: a test, or a computation on literals.
    pub fn random(dice: &Dice, expr: &Expr) -> Piece {
        let greed = dice.pick(&[0, 0, 50, 90]);
        let keeps = |part: &Expr| match part {
            Expr::Variable(_) => false,
            Expr::Literal(_) => dice.chance(greed),
            _ => part.variables().next().is_none() || dice.chance(greed),
        };
        Piece::cut(expr, &keeps, dice.chance(greed))
    }

    fn cut(expr: &Expr, keeps: &dyn Fn(&Expr) -> bool, shares: bool) -> Piece {
        let mut operands: Vec<Expr> = Vec::new();
        let value = expr.replace(&mut |part| {
            if std::ptr::eq(part, expr) || keeps(part) {
                return None;
            }
            let known = operands.iter().position(|operand| shares && operand == part);
            let index = known.unwrap_or_else(|| {
                operands.push(part.clone());
                operands.len() - 1
            });
            Some(Expr::variable(&param_name(index), part.sort(), Varies::ByLane))
        });
        Piece { value, operands }
    }

    pub fn params(&self) -> Vec<Expr> {
        let param = |(index, operand): (usize, &Expr)| {
            Expr::variable(&param_name(index), operand.sort(), Varies::ByLane)
        };
        self.operands.iter().enumerate().map(param).collect()
    }

    /// Its operator, if it only applies one to its params in order.
    pub fn operator(&self) -> Option<&'static Operator> {
        match &self.value {
            Expr::Apply(operator, operands) if *operands == self.params() => Some(operator),
            _ => None,
        }
    }

    pub fn varies(&self) -> Varies {
        self.operands.iter().map(Expr::varies).max().unwrap_or(Varies::Never)
    }

    /// Whether `operand` is a scalar beside operands that have lanes.
    pub fn is_single(&self, operand: &Expr) -> bool {
        operand.varies() == Varies::ByRun && self.varies() == Varies::ByLane
    }

    /// `expr`, which is over the params, with the operands in their place.
    pub fn applied(&self, expr: &Expr) -> Expr {
        let params = self.params();
        expr.replace(&mut |part| {
            params.iter().position(|param| param == part).map(|at| self.operands[at].clone())
        })
    }
}
