//! A compiler for a small language of 32-bit unsigned integers. It has an IR of its own, which Plumb
//! optimises and lowers in place.

mod compile;
mod host;
mod interpret;
mod ir;
mod parse;

pub use compile::{Compiler, Machine};
pub use interpret::Run;
pub use ir::{Function, Instruction, Opcode, Program, Register};
