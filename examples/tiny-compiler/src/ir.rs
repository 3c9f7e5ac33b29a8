//! The compiler's IR: each function is one list of instructions in SSA form. It knows nothing of Plumb.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    Const(u32),
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    /// These two are in the language, and not in the machine.
    Avg,
    Dist,
    /// These five are in the machine, and not in the language.
    Shl,
    Shr,
    Min,
    Max,
    Madd,
    /// Writes its operand out, and gives it back.
    Print,
    /// Calls an earlier function, by its position.
    Call(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub result: Register,
    pub opcode: Opcode,
    pub operands: Vec<Register>,
    /// The line of the source that it comes from.
    pub line: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    pub name: String,
    /// The first registers hold the parameters.
    pub parameters: usize,
    pub registers: usize,
    pub body: Vec<Instruction>,
    pub result: Register,
    /// Where a debugger finds each `let`; `None` once it is optimised out.
    pub variables: Vec<(String, Option<Register>)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Program {
    pub functions: Vec<Function>,
}

impl Function {
    pub fn new_register(&mut self) -> Register {
        self.registers += 1;
        Register(self.registers - 1)
    }
}

fn listed(registers: impl Iterator<Item = Register>) -> String {
    Vec::from_iter(registers.map(|register| format!("r{}", register.0))).join(", ")
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for function in &self.functions {
            writeln!(f, "{}({}):", function.name, listed((0..function.parameters).map(Register)))?;
            for Instruction { result, opcode, operands, line } in &function.body {
                let operands = listed(operands.iter().copied());
                let text = match opcode {
                    Opcode::Const(value) => value.to_string(),
                    Opcode::Call(callee) => {
                        format!("call {}({operands})", self.functions[*callee].name)
                    }
                    _ => format!("{opcode:?} {operands}").to_lowercase(),
                };
                writeln!(f, "  {:<28} # line {line}", format!("r{} = {text}", result.0))?;
            }
            writeln!(f, "  return r{}", function.result.0)?;
        }
        Ok(())
    }
}
