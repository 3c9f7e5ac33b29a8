//! Which of the types in an op's text belongs to which of the values that it hands on.

use super::text::{ForeignText, Token, Tokens, Written};
use plumb_ir::{Carried, ForeignOp, Piece, Type, Value};
use std::collections::BTreeMap;

/// What an op hands on.
#[derive(Default)]
pub(super) struct Slots {
    /// The type of each such operand and argument, by its piece.
    pub values: BTreeMap<usize, Type>,
    /// Empty if its results are fixed.
    pub results: Vec<Type>,
    /// Where those types are written.
    pub written: Vec<Written>,
    pub containers: Vec<Type>,
}

/// Reads the slots of one op.
struct Assigner<'o> {
    op: &'o ForeignOp,
    tokens: &'o [Token],
    /// The pieces that are operands.
    operands: Vec<usize>,
    slots: Slots,
}

impl ForeignText<'_> {
    /// The values of `op` whose types its text shows: all in generic form, and otherwise those that it hands on.
    pub fn value_types(&mut self, op: &ForeignOp) -> Vec<(Value, Type)> {
        let (tokens, results) = (self.tokens(op), op.results.iter().copied());
        let value_at = |piece: usize| match op.pieces[piece] {
            Piece::Use(value) | Piece::Argument(value) => Some(value),
            _ => None,
        };
        if tokens.is_generic {
            let Some(Token::Function(_, inputs, outputs)) = tokens.list.last() else {
                return Vec::new();
            };
            let operands = (0..op.pieces.len()).filter_map(value_at);
            let values = operands.zip(inputs).chain(results.zip(outputs));
            return values.map(|(value, written)| (value, written.ty)).collect();
        }
        let slots = op.structure.converts.then(|| self.slots(op, &tokens));
        let slots = slots.flatten().unwrap_or_default();
        let operands = slots.values.into_iter().filter_map(|(at, ty)| Some((value_at(at)?, ty)));
        operands.chain(results.zip(slots.results)).collect()
    }

    /// `None` if the op's text does not show them.
    pub(super) fn slots(&mut self, op: &ForeignOp, tokens: &Tokens) -> Option<Slots> {
        let operands = (0..op.pieces.len()).filter(|at| matches!(op.pieces[*at], Piece::Use(_)));
        let (operands, slots) = (operands.collect(), Slots::default());
        let mut assigner = Assigner { op, tokens: &tokens.list, operands, slots };
        let mut kinds = op.structure.takes.iter().chain([&op.structure.gives]);
        if op.structure.function {
            assigner.slots.written.extend(tokens.written());
            assigner.annotated();
        } else if let Some(Token::Function(whole, inputs, results)) = assigner.own_type(tokens) {
            assigner.functional(whole.ty, inputs, results)?;
        } else if kinds.any(|kind| *kind == Carried::Container) {
            let written: Vec<_> = tokens.written().collect();
            assigner.in_order(&written, self.element_of(written.first()?.ty)?);
        } else {
            assigner.listed()?;
        }
        assigner.bind_arguments();
        let (slots, count) = (assigner.slots, op.results.len());
        let has_results = [0, slots.results.len()].contains(&count);
        (has_results || op.structure.gives == Carried::Fixed).then_some(slots)
    }
}

impl<'o> Assigner<'o> {
    /// What the op does with its operand number `at`, if it has so many `results`.
    fn kind(&self, at: usize, results: usize) -> Carried {
        match self.op.structure.takes[at.min(self.op.structure.takes.len() - 1)] {
            Carried::IterArgs if at + results < self.operands.len() => Carried::Fixed,
            kind => kind,
        }
    }

    /// The op's `: (inputs) -> results`, unless that is the type of one of its values.
    fn own_type(&self, tokens: &Tokens) -> Option<&'o Token> {
        let mut depth = 0;
        let at = self.tokens.iter().rposition(|token| {
            depth +=
                i32::from(*token == Token::Mark(b')')) - i32::from(*token == Token::Mark(b'('));
            depth == 0 && matches!(token, Token::Function(..))
        })?;
        let is_own = match &self.tokens[..at] {
            _ if tokens.is_generic => true,
            _ if self.op.structure.gives == Carried::Callee => false,
            [.., Token::Value(_), Token::Mark(b':')] => !self.op.results.is_empty(),
            before => before.last() == Some(&Token::Mark(b':')),
        };
        is_own.then_some(&self.tokens[at])
    }

    /// Notes that a written type is converted, unless it is of a fixed value.
    fn carry(&mut self, kind: Carried, written: Written) -> Option<Type> {
        (kind != Carried::Fixed).then_some(())?;
        self.slots.containers.extend((kind == Carried::Container).then_some(written.ty));
        self.slots.written.push(written);
        Some(written.ty)
    }

    fn give(&mut self, results: &[Written]) {
        for written in results {
            let ty = self.carry(self.op.structure.gives, *written);
            self.slots.results.extend(ty);
        }
    }

    fn functional(&mut self, whole: Type, inputs: &[Written], results: &[Written]) -> Option<()> {
        let unlisted = self.operands.len().checked_sub(inputs.len())?;
        for at in 0..self.operands.len() {
            let ty = match (self.kind(at, results.len()), at.checked_sub(unlisted)) {
                (kind, Some(input)) => self.carry(kind, inputs[input]),
                (Carried::Callee, None) => Some(whole),
                (Carried::Fixed, None) => None,
                _ => return None,
            };
            self.slots.values.extend(ty.map(|ty| (self.operands[at], ty)));
        }
        self.give(results);
        Some(())
    }

    /// Each container has the next of the `written` types, or else the last.
    fn in_order(&mut self, written: &[Written], element: Type) {
        let (count, gives) = (self.operands.len(), self.op.structure.gives);
        let mut containers = (0..).map(|at: usize| written[at.min(written.len() - 1)]);
        for at in 0..count + self.op.results.len().max(1) {
            let ty = match if at < count { self.kind(at, 0) } else { gives } {
                Carried::Element => Some(element),
                Carried::Container => {
                    containers.next().and_then(|it| self.carry(Carried::Container, it))
                }
                _ => None,
            };
            match self.operands.get(at) {
                Some(piece) => self.slots.values.extend(ty.map(|ty| (*piece, ty))),
                None => self.slots.results.extend(ty),
            }
        }
    }

    /// The types with commas between them from the token `at` on.
    fn types_from(&self, at: usize) -> Vec<Written> {
        let mut types = Vec::new();
        for pair in self.tokens[at..].chunks(2) {
            let Some(written) = pair[0].written() else { break };
            types.push(written);
            if pair.get(1) != Some(&Token::Mark(b',')) {
                break;
            }
        }
        types
    }

    /// Each value's type where the op says `%a, %b : A, B` or `%a, %b : A`.
    fn annotations(&self) -> BTreeMap<usize, Written> {
        let mut found = BTreeMap::new();
        for at in (0..self.tokens.len()).filter(|at| self.tokens[*at] == Token::Mark(b':')) {
            let (types, mut values) = (self.types_from(at + 1), Vec::new());
            for pair in self.tokens[..at].rchunks(2) {
                let Some(Token::Value(piece)) = pair.last() else { break };
                values.push(*piece);
                if pair[0] != Token::Mark(b',') {
                    break;
                }
            }
            match types[..] {
                [only] => found.extend(values.into_iter().map(|piece| (piece, only))),
                _ => found.extend(values.into_iter().zip(types.into_iter().rev())),
            }
        }
        found
    }

    /// The arguments that are written with their types.
    fn annotated(&mut self) {
        for (piece, written) in self.annotations() {
            if matches!(self.op.pieces[piece], Piece::Argument(_)) {
                self.slots.written.push(written);
                self.slots.values.insert(piece, written.ty);
            }
        }
    }

    /// An op whose operands are followed by their types, and whose results' types follow an arrow.
    fn listed(&mut self) -> Option<()> {
        let annotations = self.annotations();
        let results = match self.tokens.iter().rposition(|token| *token == Token::Mark(b'-')) {
            Some(at) if self.tokens.get(at + 1) == Some(&Token::Mark(b'(')) => {
                self.types_from(at + 2)
            }
            Some(at) => self.types_from(at + 1),
            None if self.op.results.is_empty() && self.op.structure.gives != Carried::Callee => {
                Vec::new()
            }
            None => {
                let all: Vec<_> = self.tokens.iter().filter_map(Token::written).collect();
                let is_free = |it: &Written| !annotations.values().any(|taken| taken == it);
                let free: Vec<_> = all.iter().copied().filter(is_free).collect();
                if free.is_empty() { all } else { free }
            }
        };
        self.give(&results);
        for at in 0..self.operands.len() {
            let (piece, kind) = (self.operands[at], self.kind(at, results.len()));
            let written = match kind {
                Carried::Fixed => continue,
                Carried::IterArgs => results[at + results.len() - self.operands.len()],
                _ => *annotations.get(&piece)?,
            };
            let ty = self.carry(kind, written)?;
            self.slots.values.insert(piece, ty);
        }
        self.annotated();
        // Each initial value must be bound to an argument, or a bound was taken for one.
        let is_iterated = self.op.structure.takes[0] == Carried::IterArgs;
        (!is_iterated || self.bindings().count() == results.len()).then_some(())
    }

    /// The piece of the argument in each `%argument = %operand` whose operand is handed on, and their type.
    fn bindings(&self) -> impl Iterator<Item = (usize, Type)> {
        self.tokens.windows(3).filter_map(|tokens| match tokens {
            [Token::Value(argument), Token::Mark(b'='), Token::Value(operand)]
                if matches!(self.op.pieces[*argument], Piece::Argument(_)) =>
            {
                Some((*argument, *self.slots.values.get(operand)?))
            }
            _ => None,
        })
    }

    fn bind_arguments(&mut self) {
        let bound: Vec<_> = self.bindings().collect();
        self.slots.values.extend(bound);
    }
}
