//! Runs the IR, before or after it is compiled.

use crate::{Function, Opcode, Program};

/// What a call of a function did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub result: u32,
    pub printed: Vec<u32>,
    /// The value of each of the function's variables, unless it is optimised out.
    pub variables: Vec<Option<u32>>,
}

impl Program {
    /// Calls one of this program's functions, with one argument for each parameter.
    pub fn run(&self, function: &Function, arguments: &[u32]) -> Run {
        let mut registers =
            Vec::from_iter((0..function.registers).map(|at| arguments.get(at).copied()));
        let mut printed = Vec::new();
        for instruction in &function.body {
            let operands =
                instruction.operands.iter().map(|it| registers[it.0].expect("it is defined above"));
            registers[instruction.result.0] =
                Some(match (instruction.opcode, &Vec::from_iter(operands)[..]) {
                    (Opcode::Const(value), []) => value,
                    (Opcode::Add, [a, b]) => a.wrapping_add(*b),
                    (Opcode::Sub, [a, b]) => a.wrapping_sub(*b),
                    (Opcode::Mul, [a, b]) => a.wrapping_mul(*b),
                    (Opcode::And, [a, b]) => a & b,
                    (Opcode::Or, [a, b]) => a | b,
                    (Opcode::Xor, [a, b]) => a ^ b,
                    (Opcode::Avg, [a, b]) => a.midpoint(*b),
                    (Opcode::Dist, [a, b]) => a.abs_diff(*b),
                    (Opcode::Shl, [a, b]) => a << b,
                    (Opcode::Shr, [a, b]) => a >> b,
                    (Opcode::Min, [a, b]) => *a.min(b),
                    (Opcode::Max, [a, b]) => *a.max(b),
                    (Opcode::Madd, [a, b, c]) => a.wrapping_mul(*b).wrapping_add(*c),
                    (Opcode::Print, [value]) => {
                        printed.push(*value);
                        *value
                    }
                    (Opcode::Call(callee), arguments) => {
                        let run = self.run(&self.functions[callee], arguments);
                        printed.extend(run.printed);
                        run.result
                    }
                    _ => panic!("{instruction:?} has the wrong number of operands"),
                });
        }
        let read = |register: crate::Register| registers[register.0].expect("it is defined");
        let variables = function.variables.iter().map(|(_, register)| register.map(read)).collect();
        Run { result: read(function.result), printed, variables }
    }
}
