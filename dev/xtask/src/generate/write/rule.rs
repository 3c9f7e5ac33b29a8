//! One rule: a law, each side of it cut into ops in its own way, and perhaps one mistake.

use super::dialect::{Dialect, MODE_TESTS, Place};
use super::expr::{Expr, Grower, Test, Varies};
use super::laws::{Law, TRANSFERS};
use super::operators::{Family, Operator, Sort};
use super::piece::{Piece, param_name};
use super::spell::Speller;
use crate::generate::dice::Dice;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mistake {
    InTheResult,
    DropAGuard,
    NegateAGuard,
    SetAFlag,
    TrustUpperBits,
}

pub struct RuleWriter<'w, 'a> {
    pub dice: &'a Dice,
    pub dialect: &'w mut Dialect<'a>,
    /// What `T` ranges over.
    pub types: &'w [&'static str],
    pub mistake: Option<Mistake>,
    /// Whether numbers are taken and given in their containers.
    pub narrows: bool,
    pub lanewise: bool,
    /// The tests whose answers the right side relies on, until the pattern or a guard asks for them.
    pub assumed: Vec<(Test, bool)>,
    pub guards: Vec<String>,
    /// Other clauses: `for` and `let`.
    pub clauses: Vec<String>,
    /// The name of each part of the left side that has one.
    pub named: Vec<(Expr, String)>,
    /// The name of the modes that hold each flag and enum.
    pub owners: Vec<(&'static str, String)>,
    /// The names of all the matched ops' modes.
    pub modes: Vec<String>,
    /// The root's other result, where the rule replaces both, and the position of the law's own.
    pub second: Option<(usize, Expr)>,
    names: usize,
}

impl<'w, 'a> RuleWriter<'w, 'a> {
    pub fn new(dialect: &'w mut Dialect<'a>, types: &'w [&'static str], narrows: bool) -> Self {
        use Mistake::*;
        let dice = dialect.dice;
        let mistakes = [InTheResult, InTheResult, DropAGuard, DropAGuard, NegateAGuard, SetAFlag];
        let mistake = match narrows && dice.chance(30) {
            true => TrustUpperBits,
            false => dice.pick(&mistakes),
        };
        RuleWriter {
            dice,
            dialect,
            types,
            mistake: dice.chance(40).then_some(mistake),
            narrows,
            lanewise: dice.chance(12),
            assumed: Vec::new(),
            guards: Vec::new(),
            clauses: Vec::new(),
            named: Vec::new(),
            owners: Vec::new(),
            modes: Vec::new(),
            second: None,
            names: 0,
        }
    }

    pub fn speller(&self) -> Speller<'_> {
        Speller { dice: self.dice, owners: &self.owners }
    }

    pub fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn grower(&self, leaves: Vec<Expr>, tests: Vec<Test>) -> Grower<'a> {
        Grower { dice: self.dice, family: self.dialect.family, leaves, tests }
    }

    fn law(&self) -> Law {
        let number = |name, varies| Expr::variable(name, Sort::Number, varies);
        let extras = [
            (number("y", Varies::ByLane), 70),
            (number("s", Varies::ByRun), 35),
            (number("c", Varies::Never), 50),
            (Expr::variable("b", Sort::Bool, Varies::ByLane), 50),
        ];
        let extras = extras.into_iter().filter(|(_, odds)| self.dice.chance(*odds));
        let leaves = extras.map(|(leaf, _)| leaf).chain([number("x", Varies::ByLane)]).collect();
        let features = self.dialect.features.iter().map(|feature| format!("has({feature})"));
        let widths = ["bits(index) == 64", "bits(index) < 64", "bits(T) > 4"].map(String::from);
        let tests = features.chain(widths).map(Test::Static).chain(MODE_TESTS).collect();
        self.grower(leaves, tests).law()
    }

    /// The rule, and whether it asks for known bits.
    pub fn rule(mut self, name: &str, is_lowering: bool) -> (String, bool) {
        let dice = self.dice;
        let Law { left, mut right, guards } = self.law();
        self.guards = guards;
        let odds = if self.mistake == Some(Mistake::DropAGuard) { 90 } else { 50 };
        while let Some(test) = dice.choose(right.tests().cloned()).filter(|_| dice.chance(odds)) {
            let answer = dice.chance(50);
            right = right.assuming(&test, answer);
            self.assumed.push((test, answer));
        }
        let pattern = self.pattern(&left, Place::Root);
        for (test, answer) in std::mem::take(&mut self.assumed) {
            let test = self.speller().test(&test);
            self.guards.push(if answer { test } else { format!("!{test}") });
        }
        let right = self.varied(&left, right);
        let result = self.results(&right, left.varies());
        if !self.guards.is_empty() {
            let at = dice.below(self.guards.len());
            match self.mistake {
                Some(Mistake::DropAGuard) => drop(self.guards.remove(at)),
                Some(Mistake::NegateAGuard) => self.guards[at] = format!("!({})", self.guards[at]),
                _ => {}
            }
        }
        if dice.chance(10) {
            self.clauses
                .push(format!("on {}", dice.pick(&["scalar | vector1d", "vector", "tensor"])));
        }
        if is_lowering && !self.narrows && dice.chance(30) {
            self.clauses.push("target builtin".into());
        }
        let reads_facts =
            self.guards.iter().any(|it| it.contains("known_") || it.contains("sign_"));
        let optional = if dice.chance(20) { "optional " } else { "" };
        let lanewise = if self.lanewise { "lanewise " } else { "" };
        let head = format!("{optional}rule {name}");
        (self.finish(&head, &format!("{pattern}\n      => {lanewise}{result}")), reads_facts)
    }

    /// The law's right side, perhaps in disguise, perhaps with a mistake.
    fn varied(&self, left: &Expr, mut right: Expr) -> Expr {
        let variables: Vec<_> = left.variables().cloned().map(Expr::Variable).collect();
        let is_matched = |test: &Test| self.owners.iter().any(|(it, _)| Some(*it) == test.field());
        let tests: Vec<_> =
            MODE_TESTS.into_iter().chain([Test::Flag("checked")]).filter(is_matched).collect();
        let grower = self.grower(variables.clone(), Vec::new());
        let is_integer = self.dialect.family == Family::Int && right.sort() == Sort::Number;
        if is_integer && self.dice.chance(if tests.is_empty() { 5 } else { 50 }) {
            let constants = variables.into_iter().filter(|it| it.varies() == Varies::Never);
            right =
                self.grower(constants.chain([grower.literal()]).collect(), tests).disguise(right);
        }
        if self.mistake == Some(Mistake::InTheResult) { grower.mutate(&right) } else { right }
    }

    /// A rule with no `for`, between ops whose definitions differ at most where nothing is proved.
    pub fn between_twins(self, name: &str) -> String {
        let piece = Piece::random(self.dice, &self.law().left);
        let slip = self.dice.pick(&["poison bits(T) == 77", "ub bits(T) == 77"]);
        let extra = self.dice.pick(&[["", ""], [slip, ""], ["", slip]]);
        let ([from, to], op) = self.dialect.declare_twins(&piece, extra);
        let operands = Vec::from_iter((0..piece.operands.len()).map(param_name)).join(", ");
        let features = op.conditions.iter().filter(|it| it.starts_with("has"));
        let guards: String = features.map(|it| format!("  if {it}")).collect();
        format!("  rule {name} {{ {from}[..m]({operands}) => {to}[..m]({operands}){guards} }}\n")
    }

    /// A transfer function, for an op of its own.
    pub fn transfer(mut self, name: &str) -> String {
        let [operator, masks] = self.dice.pick(TRANSFERS);
        let operands = ["x", "y"].map(|name| Expr::variable(name, Sort::Number, Varies::ByLane));
        let operator = Operator::named(operator).expect("a transfer function names an operator");
        let piece = Piece::root_of(&Expr::Apply(operator, operands.into()));
        let (op_name, op) = self.dialect.declare(&piece, Place::Matched);
        let result = op.second.map_or(String::new(), |(position, _)| format!(".{position}"));
        let slips = [(" & ", " | "), (" | ", " & "), ("known_ones", "known_zeros"), ("(y)", "(x)")];
        let (right, wrong) = self.mistake.map_or(("", ""), |_| self.dice.pick(&slips));
        let sides = format!("{op_name}(x: T, y){result} => {}", masks.replacen(right, wrong, 1));
        self.guards.clear();
        self.finish(&format!("known {name}"), &sides)
    }

    /// Adds the clauses. Some rules become a table with a row for each type.
    fn finish(&self, head: &str, sides: &str) -> String {
        let guards = self.guards.iter().map(|guard| format!("if {guard}"));
        let clauses: String =
            self.clauses.iter().cloned().chain(guards).map(|it| format!("    {it}\n")).collect();
        let rule =
            |types: &str| format!("  {head} {{\n    {sides}\n    for T: {types}\n{clauses}  }}\n");
        match self.dice.below(10) {
            0 => {
                format!("  for (ROW) in [({})] {{\n{}  }}\n", self.types.join("), ("), rule("ROW"))
            }
            1 | 2 => rule(self.dice.pick(self.types)),
            _ => rule(&self.types.join(" | ")),
        }
    }
}
