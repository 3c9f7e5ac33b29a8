//! Rewriting another compiler's IR in place, with no MLIR text.

mod load;
mod op;
mod store;

pub use op::HostOp;

use crate::value::Replacements;
use crate::{Diagnostic, Error, Outcome, Pass, Plumb, Type};
use plumb_engine::Message;
use plumb_ir::Text;
use rustc_hash::FxHashMap;
use std::fmt::Debug;
use std::hash::Hash;

/// What [`Plumb::rewrite`] needs to know of a compiler's own IR, which must be in SSA form.
pub trait Host {
    /// The host's name for an SSA value.
    type Value: Copy + Eq + Hash + Debug;
    /// One of the host's ops, or a handle on one.
    type Op;

    /// The type of a value. It is asked once for each.
    fn type_of(&self, value: Self::Value) -> Type;

    /// Says what `op` is in the terms of the rules, or that it is unknown to them.
    fn describe<'a>(&'a self, op: &'a Self::Op) -> Result<HostOp<'a, Self::Value>, Error>;

    /// Makes a value that a new op will define. The error says why the host has no such type.
    fn new_value(&mut self, ty: Type) -> Result<Self::Value, String>;

    /// Makes the op that `op` describes, which comes of rewriting `origin`. Its results are new values, or
    /// those of an op that it replaces. The error says why the host has no such op.
    fn create(
        &mut self,
        op: &HostOp<'_, Self::Value>,
        origin: &Self::Op,
    ) -> Result<Self::Op, String>;

    /// Gives an op that stays other operands, in the order that [`Host::describe`] listed them.
    fn set_operands(&mut self, op: &mut Self::Op, operands: &[Self::Value]);

    /// The regions of an unknown op, each as its blocks. They are rewritten too, and may use the values around them.
    fn regions(_op: &mut Self::Op) -> Vec<&mut [Vec<Self::Op>]> {
        Vec::new()
    }

    /// The values that are needed although none of the ops uses them, as the results of an expression are.
    /// [`Rewritten::replacement`] says what each has become.
    fn live_out(&self) -> Vec<Self::Value> {
        Vec::new()
    }
}

/// What [`Plumb::rewrite`] did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rewritten<V> {
    /// That of all the passes together.
    pub outcome: Outcome,
    replaced: FxHashMap<V, Option<V>>,
}

impl<V: Copy + Eq + Hash> Rewritten<V> {
    /// What `value` has become: itself, or the value that replaced it or was merged with it. After a conversion
    /// that may be of the type that holds the old one. `None` if nothing computes it any more.
    pub fn replacement(&self, value: V) -> Option<V> {
        self.replaced.get(&value).copied().unwrap_or(Some(value))
    }
}

/// A host's ops have no text, so an op's origin is its number.
fn origin_of(number: usize) -> Text {
    Text { start: number as u32, end: number as u32 + 1 }
}

fn number_of(origin: Text) -> Option<usize> {
    (!origin.is_empty()).then_some(origin.start as usize)
}

fn fault(number: usize, message: String) -> Error {
    Error::Host(Diagnostic { message, op: Some(number), ..Diagnostic::default() })
}

impl Plumb {
    /// Runs `passes` in order on the blocks of one of the host's regions, such as a function's body.
    ///
    /// The first block is the entry. A value that no op defines is an argument, of whichever block. An op that
    /// stays is handed back as it is, unknown ops keep their order, and no op moves to another block.
    ///
    /// # Errors
    ///
    /// [`Error::Host`] if an op does not fit its definition, or the host refuses a new one. [`Error::Pass`] and
    /// [`Error::Rewrite`] as for [`Module::run`](crate::Module::run). After any error, `blocks` is as it was.
    pub fn rewrite<H: Host>(
        &self,
        host: &mut H,
        blocks: &mut [Vec<H::Op>],
        passes: &[Pass],
    ) -> Result<Rewritten<H::Value>, Error> {
        let passes =
            passes.iter().map(|pass| pass.find(&self.engine)).collect::<Result<Vec<_>, _>>()?;
        let mut loaded = load::load(self.engine.registry(), host, blocks)?;
        let (mut outcome, mut replacements) = (Outcome::default(), Replacements::default());
        let locate = |Message { origin, text, notes }| Diagnostic {
            message: text,
            op: number_of(origin),
            notes,
            ..Diagnostic::default()
        };
        for pass in passes {
            let report = pass.run(&mut loaded.body, None);
            if !report.errors.is_empty() {
                return Err(Error::Rewrite(report.errors.into_iter().map(locate).collect()));
            }
            replacements.note(&report);
            outcome.warnings.extend(report.warnings.into_iter().map(locate));
            report
                .fired
                .into_iter()
                .for_each(|(rule, count)| *outcome.fired.entry(rule).or_default() += count);
        }
        let replaced = store::store(self.engine.registry(), host, blocks, &loaded, &replacements)?;
        Ok(Rewritten { outcome, replaced })
    }
}
