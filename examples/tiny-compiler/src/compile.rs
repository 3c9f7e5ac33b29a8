//! The pipeline: simplify by equality saturation, then lower, both by the machine's costs.

use crate::host::opcode_of;
use crate::{Opcode, Program};
use plumb::{Error, Pass, Plumb};

/// A machine that runs every opcode but `Avg` and `Dist`.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    pub multiply_cycles: u32,
}

impl Machine {
    pub fn cycles(self, opcode: Opcode) -> u32 {
        match opcode {
            Opcode::Const(_) => 0,
            Opcode::Mul | Opcode::Madd => self.multiply_cycles,
            // These cost what they are lowered to.
            Opcode::Avg => 4,
            Opcode::Dist => 3,
            _ => 1,
        }
    }
}

pub struct Compiler {
    plumb: Plumb,
    passes: [Pass; 2],
}

impl Compiler {
    pub fn new(machine: Machine) -> Result<Compiler, Error> {
        // Plumb's own costs are about ten for an op and one for a constant, which keeps those.
        let cost = move |op: &str, _: &[_]| Some(10 * machine.cycles(opcode_of(op)?));
        Ok(Compiler {
            plumb: Plumb::new().with_rules(plumb::rules!("rules"))?,
            passes: ["saturate-arith", "lower-tiny"].map(|name| Pass::new(name).cost_fn(cost)),
        })
    }

    pub fn compile(&self, program: &mut Program) -> Result<(), Error> {
        for function in &mut program.functions {
            let mut blocks = [std::mem::take(&mut function.body)];
            let rewritten = self.plumb.rewrite(function, &mut blocks, &self.passes);
            [function.body] = blocks;
            let rewritten = rewritten?;
            function.result = rewritten.replacement(function.result).expect("it is live out");
            for (_, register) in &mut function.variables {
                *register = register.and_then(|old| rewritten.replacement(old));
            }
        }
        Ok(())
    }
}
