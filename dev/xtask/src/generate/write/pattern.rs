//! An expression as the left side of a rule.

use super::dialect::Place;
use super::expr::{Expr, Test, Variable, Varies};
use super::operators::{Family, SELECT, Sort};
use super::piece::Piece;
use super::rule::RuleWriter;

/// The types that a matched value may pass through on its way back to `T`.
const DETOURS: &str = "i2 | i8 | index";

impl RuleWriter<'_, '_> {
    pub fn pattern(&mut self, expr: &Expr, place: Place) -> String {
        let piece = Piece::random(self.dice, expr);
        let is_plain = |operand: &Expr| !piece.is_single(operand);
        let arith = piece.operator().filter(|operator| {
            let operands = &piece.operands[usize::from(*operator == SELECT)..];
            self.dialect.is_signless && !operator.arith.is_empty() && operands.iter().all(is_plain)
        });
        let owner = self.fresh("m");
        let mut modes = vec![format!("..{owner}")];
        let (name, flags, is_attr, mut result) = match arith {
            Some(operator) if self.dice.chance(if self.dialect.broadcasts { 10 } else { 50 }) => {
                modes.extend(Some(operator.predicate.to_owned()).filter(|it| !it.is_empty()));
                (operator.arith.to_owned(), operator.flags.to_vec(), Vec::new(), String::new())
            }
            _ => {
                let (name, op) = self.dialect.declare(&piece, place);
                op.fields.iter().for_each(|field| modes.extend(self.match_field(field, &owner)));
                if op.flags.contains(&"checked") {
                    self.owners.push(("checked", owner.clone()));
                }
                let mut result = String::new();
                if let Some((position, other)) = op.second {
                    result = format!(".{position}");
                    if place == Place::Root && self.dice.chance(60) {
                        self.second = Some((position, piece.applied(&other)));
                        result.clear();
                    }
                }
                (name, op.flags, op.is_attr, result)
            }
        };
        if let Some(flag) = self.dice.choose(flags).filter(|_| self.dice.chance(30)) {
            modes.push(format!("{}{flag}", self.dice.pick(&["", "!"])));
        }
        self.modes.push(owner);
        let operands = piece.operands.iter().enumerate();
        let operands: Vec<_> =
            operands.map(|(at, it)| self.operand(it, is_attr.get(at) == Some(&true))).collect();
        result.insert_str(0, &format!("{name}[{}]({})", modes.join(", "), operands.join(", ")));
        result
    }

    /// Ties a flag or an enum of the op `owner` to the others of its name. Gives what the pattern asks of it.
    fn match_field(&mut self, field: &'static str, owner: &str) -> Option<String> {
        if self.owners.iter().any(|(known, _)| *known == field) {
            self.guards.push(format!("{owner}.{field} == {}", self.speller().field(field)));
            return None;
        }
        self.owners.push((field, owner.to_owned()));
        let at = self.assumed.iter().position(|(test, _)| test.field() == Some(field))?;
        let asked = match &self.assumed[at] {
            _ if self.dice.chance(50) => return None,
            (Test::Flag(flag), answer) => format!("{}{flag}", if *answer { "" } else { "!" }),
            (Test::Case(_, case), true) => (*case).to_owned(),
            _ => return None,
        };
        self.assumed.remove(at);
        Some(asked)
    }

    fn operand(&mut self, expr: &Expr, is_attr: bool) -> String {
        let known = self.named.iter().find(|(part, _)| part == expr).map(|(_, name)| name.clone());
        match (expr, known) {
            (Expr::Literal(spellings), _) => format!("({})", self.dice.pick(spellings)),
            (Expr::Variable(variable), known) => {
                self.named.push((expr.clone(), variable.name.clone()));
                self.variable(variable, known.is_some(), is_attr)
            }
            (_, Some(name)) if expr.varies() != Varies::Never => name,
            _ => {
                let (pattern, name) = (self.pattern(expr, Place::Matched), self.fresh("v"));
                self.named.push((expr.clone(), name.clone()));
                self.with_detour(expr.sort(), format!("{name} @ {pattern}"))
            }
        }
    }

    fn variable(&mut self, variable: &Variable, is_repeat: bool, is_attr: bool) -> String {
        let mut name = variable.name.clone();
        match (variable.sort, variable.varies) {
            (Sort::Bool, _) => name,
            (_, Varies::Never) => {
                // Its places may differ in shape, so each has a name of its own.
                if is_repeat {
                    name = self.fresh("c");
                    self.guards.push(format!("{name} == {}", variable.name));
                }
                format!("{}{name}: T", if is_attr { "" } else { "const " })
            }
            _ if self.narrows => format!("narrow({name}): T"),
            _ => self.with_detour(Sort::Number, format!("{name}: T")),
        }
    }

    /// `pattern`, or now and then a round trip from it through a second type variable.
    fn with_detour(&mut self, sort: Sort, pattern: String) -> String {
        if sort == Sort::Bool || self.dialect.family == Family::Float || self.dice.chance(97) {
            return pattern;
        }
        let (resize, through) = (self.dialect.declare_resize(DETOURS), self.fresh("U"));
        self.clauses.push(format!("for {through}: {DETOURS}"));
        self.guards.push(format!("bits({through}) >= bits(T)"));
        let typed = if pattern.ends_with(": T") { pattern } else { pattern + ": T" };
        format!("{resize}({resize}({typed}): {through}): T")
    }
}
