//! An expression as the right side of a rule.

use super::dialect::Place;
use super::expr::{Expr, Test, Varies};
use super::operators::{Family, Fill, SELECT, Sort};
use super::piece::Piece;
use super::rule::{Mistake, RuleWriter};

impl RuleWriter<'_, '_> {
    /// What replaces a root that `varies` so.
    pub fn results(&mut self, expr: &Expr, varies: Varies) -> String {
        let mut results = vec![expr.clone()];
        if let Some((position, other)) = self.second.take() {
            results.insert(1 - position, other);
        }
        let result = |expr: &Expr| {
            let text = self.build(expr);
            let text = if expr.varies() < varies { format!("splat({text})") } else { text };
            match (self.narrows && expr.sort() == Sort::Number, expr.varies()) {
                (true, Varies::Never) => format!("(narrow(arith.constant({text})): T)"),
                (true, _) => format!("(narrow({text}): T)"),
                (false, _) => text,
            }
        };
        format!("({})", results.iter().map(result).collect::<Vec<_>>().join(", "))
    }

    fn build(&mut self, expr: &Expr) -> String {
        if expr.varies() == Varies::Never {
            return self.constant(expr);
        }
        let matched = self.named.iter().find(|(part, _)| part == expr);
        match (expr, matched) {
            (Expr::Variable(variable), _) => variable.name.clone(),
            (_, Some((_, name))) if !self.narrows && self.dice.chance(30) => name.clone(),
            (Expr::Apply(operator, operands), _)
                if *operator == SELECT
                    && operands[1].varies() == operands[2].varies()
                    && let Expr::Test(Test::Static(test)) = &operands[0]
                    && self.dice.chance(60) =>
            {
                let [then, otherwise] = [1, 2].map(|at| self.build(&operands[at]));
                format!("(if {test} {{ {then} }} else {{ {otherwise} }})")
            }
            _ => {
                let op = self.op(expr);
                self.perhaps_named(op)
            }
        }
    }

    fn constant(&mut self, expr: &Expr) -> String {
        let value = self.speller().typed(expr);
        self.perhaps_named(
            match (self.narrows && expr.sort() == Sort::Number, self.dialect.family) {
                (false, _) => value,
                (true, Family::Int) => format!("resize_unsigned({value}, container(T))"),
                (true, Family::Float) => {
                    format!(
                        "(if is_native(T) {{ {value} }} else {{ fconvert({value}, container(T)) }})"
                    )
                }
            },
        )
    }

    fn perhaps_named(&mut self, text: String) -> String {
        if self.dice.chance(85) {
            return text;
        }
        let name = self.fresh("t");
        self.clauses.push(format!("let {name} = {text}"));
        name
    }

    fn op(&mut self, expr: &Expr) -> String {
        let dice = self.dice;
        let is_plain = self.narrows || dice.chance(50);
        let piece = if is_plain { Piece::root_of(expr) } else { Piece::random(dice, expr) };
        let fill = piece.operator().map_or(Fill::Anything, |operator| operator.fill);
        let mut operands: Vec<_> = piece.operands.iter().map(|it| self.filled(it, fill)).collect();
        let has_single = piece.operands.iter().any(|operand| piece.is_single(operand));
        let is_signless = self.dialect.is_signless || self.narrows;
        let arith = piece.operator().filter(|operator| is_signless && !operator.arith.is_empty());
        let (mut modes, mut result) = (Vec::new(), String::new());
        let (name, flags) = match (arith, self.types) {
            (_, &[ty])
                if self.lanewise
                    && !self.narrows
                    && is_signless
                    && ty != "index"
                    && piece.value.tests().all(|test| test.field().is_none()) =>
            {
                (self.dialect.declare_extern(&piece, ty), Vec::new())
            }
            (Some(operator), _) if dice.chance(if has_single { 30 } else { 75 }) => {
                for (text, operand) in operands.iter_mut().zip(&piece.operands) {
                    if piece.is_single(operand) {
                        *text = format!("splat({text})");
                    }
                }
                modes.extend(Some(operator.predicate.to_owned()).filter(|it| !it.is_empty()));
                (operator.arith.to_owned(), operator.flags.to_vec())
            }
            _ => {
                let (name, op) = self.dialect.declare(&piece, Place::Built);
                let copy = |field: &&str| format!("{field} = {}", self.speller().field(field));
                modes.extend(op.fields.iter().map(copy));
                self.guards.extend(op.conditions);
                result.extend(op.second.map(|(position, _)| format!(".{position}")));
                (name, op.flags)
            }
        };
        modes.splice(..0, self.flags(&flags));
        let modes =
            if modes.is_empty() { String::new() } else { format!("[{}]", modes.join(", ")) };
        format!("{name}{modes}({}){result}", operands.join(", "))
    }

    /// What a built op is given of `flags`. Copying them is right only now and then.
    fn flags(&self, flags: &[&str]) -> Option<String> {
        let flag = self.dice.choose(flags)?;
        let [one, other] = [(); 2].map(|()| self.dice.pick(&self.modes));
        match self.dice.below(if self.dialect.family == Family::Float { 4 } else { 16 }) {
            _ if self.mistake == Some(Mistake::SetAFlag) || *flag == "strict" => {
                Some((*flag).into())
            }
            0 => Some(format!("..{one}")),
            1 => Some(format!("..{one} & {other}")),
            _ => None,
        }
    }

    /// An operand, with the upper bits of its container as its user needs them.
    fn filled(&mut self, expr: &Expr, fill: Fill) -> String {
        let text = self.build(expr);
        let is_trusted = self.mistake == Some(Mistake::TrustUpperBits) && self.dice.chance(50);
        if !self.narrows || is_trusted {
            return text;
        }
        let spare = "bits(container(T)) - bits(T)";
        match (fill, expr.varies()) {
            (Fill::Anything, _) | (Fill::Zeros, Varies::Never) => text,
            (Fill::Zeros, _) => format!("arith.andi({text}, low_bits(bits(T)))"),
            (Fill::Signs, Varies::Never) => format!("ashr(shl({text}, {spare}), {spare})"),
            (Fill::Signs, _) => format!("arith.shrsi(arith.shli({text}, {spare}), {spare})"),
        }
    }
}
