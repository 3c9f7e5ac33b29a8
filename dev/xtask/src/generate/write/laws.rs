//! Pairs of expressions that are equal, and small mistakes that make them differ.

use super::expr::{Expr, Grower, Varies};
use super::operators::{Family, OPERATORS, Operator, SELECT, Sort};

/// The right side refines the left where the guard holds.
pub struct Law {
    pub left: Expr,
    pub right: Expr,
    pub guards: Vec<String>,
}

/// Each is a left side, a right side and a guard. Operators come before their operands. `c` is a
/// constant, and `b` a boolean.
const INT_LAWS: &[[&str; 3]] = &[
    ["sub add x y y", "x", ""],
    ["xor xor x y y", "x", ""],
    ["and x or x y", "x", ""],
    ["sub x x", "0", ""],
    ["mul x 0", "0", ""],
    ["or x -1", "-1", ""],
    ["udiv x 1", "x", ""],
    ["urem x x", "0", ""],
    ["add x y", "add y x", ""],
    ["add add x y z", "add x add y z", ""],
    ["add add x c y", "add add y c x", ""],
    ["sub x c", "add x sub 0 c", ""],
    ["not x", "xor x -1", ""],
    ["not and x y", "or not x not y", ""],
    ["urem x y", "sub x mul udiv x y y", ""],
    ["umin x y", "select ult x y x y", ""],
    ["select b x x", "x", ""],
    ["select eq x y x y", "y", ""],
    ["eq sub x y 0", "eq x y", ""],
    ["urem x c", "and x sub c 1", "is_pow2(c)"],
    ["umin x c", "x", "c == -1"],
    ["and x c", "x", "(known_zeros(x) | c) == -1"],
    ["or x c", "x", "(known_ones(x) & c) == c"],
    ["add x y", "or x y", "(known_zeros(x) | known_zeros(y)) == -1"],
    ["smax x 0", "x", "is_negative(known_zeros(x))"],
    ["slt x 0", "ne and x 1 0", "is_odd(sign_copies(x))"],
];

const FLOAT_LAWS: &[[&str; 3]] = &[
    ["fneg fneg x", "x", ""],
    ["fabs fneg x", "fabs x", ""],
    ["fadd x -0.0", "x", ""],
    ["fmul x 1.0", "x", ""],
    ["fadd x y", "fadd y x", ""],
    ["fsub x y", "fadd x fneg y", ""],
    ["fmin x x", "x", ""],
    ["flt fneg x fneg y", "flt y x", ""],
    ["select b x x", "x", ""],
    ["fmul x c", "x", "feq(c, 1.0)"],
];

/// An operator, and the masks that are true of its result on `x` and `y`.
pub const TRANSFERS: &[[&str; 2]] = &[
    ["and", "zeros known_zeros(x) | known_zeros(y)  ones known_ones(x) & known_ones(y)"],
    ["or", "ones known_ones(x) | known_ones(y)  signs sign_copies(x) & sign_copies(y)"],
    ["and", "zeros known_zeros(x) | known_zeros(y)  signs sign_copies(x) & sign_copies(y)"],
    ["xor", "zeros (known_zeros(x) & known_zeros(y)) | (known_ones(x) & known_ones(y))"],
];

impl Grower<'_> {
    /// A law whose left side is an operator's result. Half of them are an expression and itself.
    pub fn law(&self) -> Law {
        let sort = if self.dice.chance(15) { Sort::Bool } else { Sort::Number };
        let law = if self.dice.chance(50) {
            let left = self.grow(sort, 2 + self.dice.below(2));
            Law { right: left.clone(), left, guards: Vec::new() }
        } else {
            self.listed_law()
        };
        let is_usable = law.left.varies() != Varies::ByRun
            && law.left.parts().len() <= 14
            && law.left.variables().any(|variable| variable.sort == Sort::Number);
        if is_usable { law } else { self.law() }
    }

    fn listed_law(&self) -> Law {
        let laws = if self.family == Family::Int { INT_LAWS } else { FLOAT_LAWS };
        let [left, right, guard] = self.dice.pick(laws);
        let mut sides = [left, right].map(|side| self.read(&mut side.split(' ')));
        // A guard names the variables, so only a law without one can have expressions in their place.
        if guard.is_empty() {
            let values = ["x", "y", "z"].map(|name| {
                let variable = Expr::variable(name, Sort::Number, Varies::ByLane);
                self.dice
                    .chance(35)
                    .then(|| (variable, self.grow(Sort::Number, self.dice.below(2))))
            });
            let mut value_of = |part: &Expr| {
                values.iter().flatten().find(|(name, _)| name == part).map(|(_, it)| it.clone())
            };
            sides = sides.map(|side| side.replace(&mut value_of));
        }
        let [left, right] = sides;
        Law { left, right, guards: Vec::from_iter((!guard.is_empty()).then(|| guard.to_owned())) }
    }

    fn read<'t>(&self, words: &mut impl Iterator<Item = &'t str>) -> Expr {
        let word = words.next().expect("each operator in a law has its operands");
        if let Some(operator) = Operator::named(word) {
            return Expr::Apply(
                operator,
                operator.params.iter().map(|_| self.read(words)).collect(),
            );
        }
        match (self.family.literals().iter().find(|literal| literal[0] == word), word) {
            (Some(literal), _) => Expr::Literal(literal),
            (None, "b") => Expr::variable(word, Sort::Bool, Varies::ByLane),
            (None, "c") => Expr::variable(word, Sort::Number, Varies::Never),
            (None, _) => Expr::variable(word, Sort::Number, Varies::ByLane),
        }
    }

    /// An equal expression: one that takes `expr` if some constant equals itself.
    pub fn disguise(&self, expr: Expr) -> Expr {
        let constant = match self.dice.choose(&self.tests) {
            Some(test) if self.dice.chance(70) => self.choice(test, || 0),
            _ => self.grow(Sort::Number, 1),
        };
        let equals = Operator::named("eq").expect("integers can be compared");
        let condition = Expr::Apply(equals, vec![constant.clone(), constant]);
        Expr::Apply(SELECT, vec![condition, expr, self.literal()])
    }

    /// `expr` with a mistake in one part.
    pub fn mutate(&self, expr: &Expr) -> Expr {
        let parts = expr.parts();
        let wrong = self.dice.pick(&parts);
        let mistake = match wrong {
            Expr::Apply(operator, operands) if operands.len() > 1 && self.dice.chance(40) => {
                let (mut operands, last) = (operands.clone(), operands.len() - 1);
                operands.swap(last - 1, last);
                Expr::Apply(operator, operands)
            }
            Expr::Apply(operator, operands) => {
                let alike = OPERATORS.iter().filter(|other| {
                    (other.params, other.result) == (operator.params, operator.result)
                        && other.serves(self.family)
                });
                Expr::Apply(self.dice.choose(alike).unwrap_or(operator), operands.clone())
            }
            leaf if leaf.sort() == Sort::Bool => self.grow(Sort::Bool, 1),
            _ if self.dice.chance(50) => self.literal(),
            _ => self.grow(Sort::Number, 0),
        };
        expr.replace(&mut |part| std::ptr::eq(part, wrong).then(|| mistake.clone()))
    }
}
