//! An op as a host and Plumb tell each other of it.

use crate::Constant;
use std::borrow::Cow;

/// An op in the terms of the rules, on the values `V` of a [`Host`](crate::Host).
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct HostOp<'a, V> {
    pub(super) name: Cow<'a, str>,
    pub(super) kind: Kind,
    pub(super) modes: Vec<&'a str>,
    pub(super) constants: Vec<Constant>,
    pub(super) position: Vec<i64>,
    pub(super) operands: Vec<V>,
    pub(super) results: Vec<V>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Known,
    Unknown { is_pure: bool },
}

impl<'a, V: Copy> HostOp<'a, V> {
    /// An op that the rules define, such as `arith.addi`. It is verified against its definition, and must mean what that says.
    pub fn new(name: impl Into<Cow<'a, str>>, operands: &[V], results: &[V]) -> Self {
        let (modes, constants, position) = Default::default();
        let (operands, results) = (operands.to_vec(), results.to_vec());
        HostOp {
            name: name.into(),
            kind: Kind::Known,
            modes,
            constants,
            position,
            operands,
            results,
        }
    }

    /// An op that Plumb leaves alone, such as a call, a store or a branch. It may have any effect.
    pub fn unknown(name: impl Into<Cow<'a, str>>, operands: &[V], results: &[V]) -> Self {
        HostOp { kind: Kind::Unknown { is_pure: false }, ..HostOp::new(name, operands, results) }
    }

    /// The same, for an op with no effect, which a pass that cleans up removes if its results are unused.
    pub fn pure(name: impl Into<Cow<'a, str>>, operands: &[V], results: &[V]) -> Self {
        HostOp { kind: Kind::Unknown { is_pure: true }, ..HostOp::new(name, operands, results) }
    }

    /// Sets a flag or chooses a case, such as `nsw` or `slt`.
    pub fn with_mode(mut self, mode: &'a str) -> Self {
        self.modes.push(mode);
        self
    }

    /// Gives the next `attr` of the definition, such as the value of an `arith.constant`.
    pub fn with_constant(mut self, constant: Constant) -> Self {
        self.constants.push(constant);
        self
    }

    /// Gives the static position of an op that moves lanes, such as `vector.extract`.
    pub fn with_position(mut self, position: &[i64]) -> Self {
        self.position = position.to_vec();
        self
    }

    /// Its full name. That of a call to an extern is `@` and the symbol.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The flags that are set and the cases that are chosen.
    pub fn modes(&self) -> &[&'a str] {
        &self.modes
    }

    /// One for each `attr` of the definition.
    pub fn constants(&self) -> &[Constant] {
        &self.constants
    }

    /// The static position of an op that moves lanes.
    pub fn position(&self) -> &[i64] {
        &self.position
    }

    /// The values that it uses.
    pub fn operands(&self) -> &[V] {
        &self.operands
    }

    /// The values that it defines.
    pub fn results(&self) -> &[V] {
        &self.results
    }
}
