//! Further ops that keep a scalar arith program from poison, undefined behaviour and a choice of results.

use crate::dialects;
use crate::values::INDEX_BITS;
use plumb_generator::{Instruction, Node, Program, Use, modes};
use plumb_ir::{Constant, OpDef, Rounding, Scalar, Type, Word, low_mask};

pub const SIGNED_DIVISIONS: [&str; 4] = ["divsi", "remsi", "ceildivsi", "floordivsi"];

/// An op's name without its dialect.
pub fn name(def: &OpDef) -> &str {
    &def.name[def.dialect().len() + 1..]
}

pub fn guarded(program: &Program) -> Program {
    let (mut guarded, mut places) = (Guarded(Program::default()), Vec::new());
    for node in &program.nodes {
        let (place, _) = match node.clone() {
            Node::Op(mut op) if !op.operands.is_empty() => {
                op.operands.iter_mut().for_each(|(node, _)| *node = places[*node]);
                guarded.add(op)
            }
            node => guarded.0.push(node),
        };
        places.push(place);
    }
    guarded.0
}

struct Guarded(Program);

impl Guarded {
    fn add(&mut self, mut op: Instruction) -> Use {
        let (name, ty, a) = (name(dialects().op(op.op)), op.types[0], op.operands[0]);
        match name {
            "shli" | "shrui" | "shrsi" => {
                // An `index` has 32 bits on some targets.
                let width = self.constant(ty, ty.elem().bits(32).into());
                op.operands[1] = self.binary("remui", op.operands[1], width);
            }
            "divui" | "remui" | "ceildivui" => {
                op.operands[1] = self.divisor(a, op.operands[1], false);
            }
            _ if SIGNED_DIVISIONS.contains(&name) => {
                op.operands[1] = self.divisor(a, op.operands[1], true);
            }
            "bitcast" | "fptoui" | "fptosi" => {
                op.operands[0] = self.convertible(name, a, op.types[1].elem());
            }
            // These may give either zero, and adding +0 makes it +0.
            "minnumf" | "maxnumf" => {
                let (chosen, zero) = (self.0.push(Node::Op(op)), self.constant(ty, Word::ZERO));
                return self.binary("addf", chosen, zero);
            }
            _ => {}
        }
        self.0.push(Node::Op(op))
    }

    /// `b`, or 1 where dividing `a` by it is undefined.
    fn divisor(&mut self, a: Use, b: Use, is_signed: bool) -> Use {
        let ty = self.type_of(b);
        let [zero, one] = [Word::ZERO, Word::ONE].map(|word| self.constant(ty, word));
        let mut undefined = self.compare("eq", b, zero);
        if is_signed {
            // Only the least integer and zero are their own negations, at any width of `index`.
            let negated = self.binary("subi", zero, a);
            let minus_one = self.constant(ty, low_mask(ty.elem().bits(INDEX_BITS)));
            let (least, negates) =
                (self.compare("eq", a, negated), self.compare("eq", b, minus_one));
            let overflows = self.binary("andi", least, negates);
            undefined = self.binary("ori", undefined, overflows);
        }
        self.op("select", "", vec![undefined, one, b], ty)
    }

    /// `a`, or zero where casting it to `to` would be poison or would show a NaN's bits.
    fn convertible(&mut self, cast: &str, a: Use, to: Scalar) -> Use {
        let (ty, limit) = (self.type_of(a), 2f64.powi(to.bits(INDEX_BITS) as i32));
        let Some(kind) = ty.elem().float() else { return a };
        let safe = if cast == "bitcast" {
            self.compare("ord", a, a)
        } else {
            let (low, high) =
                if cast == "fptoui" { (-1.0, limit) } else { (-limit / 2.0 - 1.0, limit / 2.0) };
            let low = self.constant(ty, kind.round_f64(low, Rounding::Downward));
            let high = self.constant(ty, kind.round_f64(high, Rounding::Upward));
            let (above, below) = (self.compare("ogt", a, low), self.compare("olt", a, high));
            self.binary("andi", above, below)
        };
        let zero = self.constant(ty, Word::ZERO);
        self.op("select", "", vec![safe, a, zero], ty)
    }

    fn type_of(&self, value: Use) -> Type {
        self.0.type_of(dialects(), value)
    }

    fn op(&mut self, name: &str, predicate: &str, operands: Vec<Use>, result: Type) -> Use {
        let def = arith(name);
        let modes = modes::with_case(def, predicate);
        let types = operands.iter().map(|value| self.type_of(*value)).chain([result]).collect();
        self.0.push(Node::Op(Instruction::new(def, modes, types, operands)))
    }

    fn constant(&mut self, ty: Type, word: Word) -> Use {
        let mut op = Instruction::new(arith("constant"), 0, vec![ty; 2], Vec::new());
        op.attributes.constants.push(Constant::splat(ty, word));
        self.0.push(Node::Op(op))
    }

    fn binary(&mut self, name: &str, a: Use, b: Use) -> Use {
        self.op(name, "", vec![a, b], self.type_of(a))
    }

    fn compare(&mut self, predicate: &str, a: Use, b: Use) -> Use {
        let name = if self.type_of(a).elem().is_int() { "cmpi" } else { "cmpf" };
        self.op(name, predicate, vec![a, b], Type::scalar(Scalar::BOOL))
    }
}

fn arith(name: &str) -> &'static OpDef {
    dialects().find_op(&format!("arith.{name}")).expect("an arith op")
}
