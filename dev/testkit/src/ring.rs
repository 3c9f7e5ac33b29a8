//! Small integer expressions, hidden by the laws of a ring.

use fastrand::Rng;
use std::fmt::{self, Display, Write};

/// Each law as a name and two s-expressions. An expression is hidden by using one in either direction.
pub const LAWS: [(&str, &str, &str); 12] = [
    ("add_commutes", "(+ ?x ?y)", "(+ ?y ?x)"),
    ("mul_commutes", "(* ?x ?y)", "(* ?y ?x)"),
    ("add_associates", "(+ (+ ?x ?y) ?z)", "(+ ?x (+ ?y ?z))"),
    ("mul_associates", "(* (* ?x ?y) ?z)", "(* ?x (* ?y ?z))"),
    ("distributes", "(* ?x (+ ?y ?z))", "(+ (* ?x ?y) (* ?x ?z))"),
    ("distributes_over_sub", "(* ?x (- ?y ?z))", "(- (* ?x ?y) (* ?x ?z))"),
    ("sub_associates", "(- (+ ?x ?y) ?z)", "(+ ?x (- ?y ?z))"),
    ("add_zero", "(+ ?x 0)", "?x"),
    ("mul_one", "(* ?x 1)", "?x"),
    ("mul_zero", "(* ?x 0)", "0"),
    ("sub_self", "(- ?x ?x)", "0"),
    ("or_as_sum", "(| ?x ?y)", "(- (+ ?x ?y) (& ?x ?y))"),
];

/// What follows from those in two steps, and hides more than most of them do in one.
const COROLLARIES: [(&str, &str); 3] = [
    ("?x", "(- (+ ?x ?y) ?y)"),
    ("?x", "(+ ?x (- ?y ?y))"),
    ("(+ ?x ?y)", "(+ (| ?x ?y) (& ?x ?y))"),
];

const VARIABLES: [&str; 4] = ["a", "b", "c", "d"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expr {
    /// A variable, a number, or in a law `?x`.
    Atom(&'static str),
    Op(&'static str, Box<[Expr; 2]>),
}

impl Expr {
    fn parse(text: &'static str) -> Expr {
        fn next(words: &mut impl Iterator<Item = &'static str>) -> Expr {
            match words.next().expect("a law is well formed") {
                op @ ("+" | "-" | "*" | "|" | "&") => {
                    Expr::Op(op, [next(words), next(words)].into())
                }
                atom => Expr::Atom(atom),
            }
        }
        next(&mut text.split(['(', ')', ' ']).filter(|word| !word.is_empty()))
    }

    fn random(rng: &mut Rng, ops: usize) -> Expr {
        let Some(below) = ops.checked_sub(1) else { return Expr::Atom(VARIABLES[rng.usize(..4)]) };
        let (left, op) = (rng.usize(..=below), ["+", "*", "+", "*", "-"][rng.usize(..5)]);
        Expr::Op(op, [Expr::random(rng, left), Expr::random(rng, below - left)].into())
    }

    /// An expression of up to four sums and products, and the same after up to three uses of a law.
    pub fn hidden(seed: u64) -> [Expr; 2] {
        let rng = &mut Rng::with_seed(seed);
        let (ops, uses) = (rng.usize(1..=4), rng.usize(1..=3));
        let plain = Expr::random(rng, ops);
        let both_ways = LAWS.iter().flat_map(|(_, left, right)| [(*left, *right), (*right, *left)]);
        let laws = Vec::from_iter(
            both_ways.chain(COROLLARIES).map(|(from, to)| [from, to].map(Expr::parse)),
        );
        let mut hidden = plain.clone();
        for _ in 0..uses {
            // A law is chosen first, since some fit anywhere.
            while let [from, to] = &laws[rng.usize(..laws.len())]
                && hidden.rewrite(from, to, rng).is_none()
            {}
        }
        [plain, hidden]
    }

    fn parts(&self) -> Vec<&Expr> {
        let Expr::Op(_, operands) = self else { return vec![self] };
        [self].into_iter().chain(operands.iter().flat_map(Expr::parts)).collect()
    }

    fn rewrite(&mut self, from: &Expr, to: &Expr, rng: &mut Rng) -> Option<()> {
        let parts = self.parts();
        let place = rng.choice(Vec::from_iter(
            (0..parts.len()).filter(|at| from.bind(parts[*at], &mut Vec::new())),
        ))?;
        let mut bound = Vec::new();
        from.bind(parts[place], &mut bound);
        *self.part_mut(place) = to.filled(&mut bound, rng);
        Some(())
    }

    fn part_mut(&mut self, place: usize) -> &mut Expr {
        match (place.checked_sub(1), self) {
            (Some(place), Expr::Op(_, operands)) => {
                match place.checked_sub(operands[0].parts().len()) {
                    Some(place) => operands[1].part_mut(place),
                    None => operands[0].part_mut(place),
                }
            }
            (_, whole) => whole,
        }
    }

    fn bind(&self, expr: &Expr, bound: &mut Vec<(&'static str, Expr)>) -> bool {
        match (self, expr) {
            (Expr::Atom(name), _) if name.starts_with('?') => {
                bound.push((name, expr.clone()));
                bound.iter().all(|(other, known)| other != name || known == expr)
            }
            (Expr::Op(op, own), Expr::Op(other, theirs)) => {
                op == other && own[0].bind(&theirs[0], bound) && own[1].bind(&theirs[1], bound)
            }
            _ => self == expr,
        }
    }

    fn filled(&self, bound: &mut Vec<(&'static str, Expr)>, rng: &mut Rng) -> Expr {
        match self {
            Expr::Op(op, operands) => {
                Expr::Op(op, operands.each_ref().map(|it| it.filled(bound, rng)).into())
            }
            Expr::Atom(name) if name.starts_with('?') => {
                let ops = rng.usize(..2);
                bound.push((name, Expr::random(rng, ops)));
                bound
                    .iter()
                    .find(|(other, _)| other == name)
                    .map_or(self, |(_, known)| known)
                    .clone()
            }
            Expr::Atom(_) => self.clone(),
        }
    }

    /// How many ops it has, with equal ones counted once. A number is one too.
    pub fn size(&self) -> usize {
        self.function("f", "i32").matches(" = ").count()
    }

    /// A function of the four variables, which have the type `ty`.
    pub fn function(&self, name: &str, ty: &str) -> String {
        let (mut body, arguments) =
            (Vec::new(), VARIABLES.map(|it| format!("%{it}: {ty}")).join(", "));
        let result = self.value(ty, &mut body);
        let mut text = format!("func.func @{name}({arguments}) -> {ty} {{\n");
        body.iter().enumerate().for_each(|(at, op)| _ = writeln!(text, "  %{at} = {op}"));
        text + &format!("  return %{result} : {ty}\n}}\n")
    }

    fn value(&self, ty: &str, body: &mut Vec<String>) -> String {
        let op = match self {
            Expr::Atom(name) if VARIABLES.contains(name) => return (*name).to_owned(),
            Expr::Atom(number) => format!("arith.constant {number} : {ty}"),
            Expr::Op(op, operands) => {
                let [left, right] = operands.each_ref().map(|it| it.value(ty, body));
                format!("{} %{left}, %{right} : {ty}", arith_name(op))
            }
        };
        let at = body.iter().position(|known| *known == op).unwrap_or(body.len());
        body.extend((at == body.len()).then_some(op));
        at.to_string()
    }

    fn pattern(&self) -> String {
        match self {
            Expr::Atom(name) => name.trim_start_matches('?').to_owned(),
            Expr::Op(op, it) => {
                format!("{}({}, {})", arith_name(op), it[0].pattern(), it[1].pattern())
            }
        }
    }
}

fn arith_name(op: &str) -> &'static str {
    ["arith.addi", "arith.subi", "arith.muli", "arith.ori", "arith.andi"]
        ["+-*|&".find(op).unwrap_or(0)]
}

/// Whether a law is of use from right to left too.
pub fn goes_both_ways((name, _, right): (&str, &str, &str)) -> bool {
    right.starts_with('(') && !name.ends_with("commutes")
}

/// The laws as the pass `ring`, on the type `ty`.
pub fn rules(ty: &str) -> String {
    let rules = LAWS.map(|law @ (name, left, right)| {
        let ([left, right], arrow) = (
            [left, right].map(|it| Expr::parse(it).pattern()),
            if goes_both_ways(law) { "<=>" } else { "=>" },
        );
        format!("  rule {name} {{ {left}: T {arrow} {right}: T  for T: {ty} }}\n")
    });
    format!("pass ring {{\n  saturate\n{}}}\n", rules.concat())
}

impl Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Expr::Atom(name) => f.write_str(name),
            Expr::Op(op, operands) => write!(f, "({op} {} {})", operands[0], operands[1]),
        }
    }
}
