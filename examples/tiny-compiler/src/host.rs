//! Tells Plumb what each instruction is, and makes the instructions that Plumb asks for.

use crate::{Function, Instruction, Opcode, Register};
use plumb::{Constant, Error, Host, HostOp, Type};

/// The op of the rules that each opcode is.
pub const OPS: [(Opcode, &str); 13] = [
    (Opcode::Add, "arith.addi"),
    (Opcode::Sub, "arith.subi"),
    (Opcode::Mul, "arith.muli"),
    (Opcode::And, "arith.andi"),
    (Opcode::Or, "arith.ori"),
    (Opcode::Xor, "arith.xori"),
    (Opcode::Shl, "arith.shli"),
    (Opcode::Shr, "arith.shrui"),
    (Opcode::Min, "arith.minui"),
    (Opcode::Max, "arith.maxui"),
    (Opcode::Avg, "tiny.avg"),
    (Opcode::Dist, "tiny.dist"),
    (Opcode::Madd, "tiny.madd"),
];

pub fn opcode_of(name: &str) -> Option<Opcode> {
    OPS.iter().find(|(_, known)| *known == name).map(|(opcode, _)| *opcode)
}

impl Host for Function {
    type Value = Register;
    type Op = Instruction;

    fn type_of(&self, _: Register) -> Type {
        Type::integer(32)
    }

    fn describe(&self, op: &Instruction) -> Result<HostOp<'_, Register>, Error> {
        let (operands, results) = (&op.operands[..], &[op.result]);
        Ok(match (op.opcode, OPS.iter().find(|(opcode, _)| *opcode == op.opcode)) {
            (_, Some((_, name))) => HostOp::new(*name, operands, results),
            (Opcode::Const(value), _) => {
                let value = Constant::integer(value.into(), Type::integer(32))?;
                HostOp::new("arith.constant", operands, results).with_constant(value)
            }
            // Printing and calling have effects, so they stay, in their order.
            _ => HostOp::unknown("effect", operands, results),
        })
    }

    fn new_value(&mut self, ty: Type) -> Result<Register, String> {
        if ty == Type::integer(32) {
            Ok(self.new_register())
        } else {
            Err("a register has 32 bits".into())
        }
    }

    // A flag such as `nsw` only promises something, so it is right to drop it.
    fn create(
        &mut self,
        op: &HostOp<'_, Register>,
        origin: &Instruction,
    ) -> Result<Instruction, String> {
        let opcode = match (op.name(), op.constants()) {
            ("arith.constant", [value]) => value.as_integer().map(|it| Opcode::Const(it as u32)),
            (name, _) => opcode_of(name),
        };
        let opcode = opcode.ok_or("there is no such instruction")?;
        Ok(Instruction {
            result: op.results()[0],
            opcode,
            operands: op.operands().to_vec(),
            line: origin.line,
        })
    }

    fn set_operands(&mut self, op: &mut Instruction, operands: &[Register]) {
        op.operands = operands.to_vec();
    }

    fn live_out(&self) -> Vec<Register> {
        vec![self.result]
    }
}
