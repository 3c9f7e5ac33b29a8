//! Runs the body of a function: its blocks, the ops that pass control, and those that have no meaning.

mod branches;
mod calls;
mod closure;
mod counting;
mod cycles;
mod dispatch;
mod dominance;
mod rearrange;
mod regions;
mod retyped;
mod syntax;
mod unknown;

pub(crate) use closure::Closure;
pub(crate) use unknown::computes_floats;

use crate::execute::{Executor, Exit, Stop};
use crate::functions::Function;
use plumb_ir::{Text, Value};

/// What holds in the function that is being executed.
#[derive(Default)]
pub(crate) struct Frame<'a> {
    /// The one that is validated, on this side and in the original.
    pub functions: Option<[&'a Function<'a>; 2]>,
    /// An attribute around it that may set a floating-point mode.
    pub mode: Option<String>,
    pub is_little_endian: bool,
    /// Whether what it is given may be poison.
    pub may_be_poison: bool,
    /// Whether the buffers of one element type that it is given lie apart.
    pub has_distinct_buffers: bool,
    /// The functions that are being executed, outermost first.
    calls: Vec<Text>,
    returns: Vec<Return>,
}

/// A function returns.
pub(crate) struct Return {
    pub exit: Exit,
    pub values: Vec<Value>,
    pub origin: Text,
}

/// Executes the body of a function, whose arguments have values. `None` if it never returns.
pub(crate) fn run<'a>(
    executor: &mut Executor<'a, '_>,
    function: &Function<'a>,
) -> Result<Option<Return>, Stop> {
    let outer = std::mem::take(&mut executor.frame.returns);
    executor.frame.calls.push(function.op.origin);
    let yields = executor.region(function.op, function.region);
    executor.frame.calls.pop();
    let mut returns = std::mem::replace(&mut executor.frame.returns, outer);
    if !yields?.is_empty() {
        return Err(Stop::invalid("a block of its body does not end in a return or a branch"));
    }
    let exit = executor.merge(returns.iter().map(|it| it.exit.clone()).collect())?;
    Ok(returns.pop().zip(exit).map(|(last, exit)| Return { exit, ..last }))
}
