//! Seeded chains of the ops that one pass rewrites, for the passes that leave the mixed workloads as they are.

use crate::workload::SPIRV_MODULE;
use fastrand::Rng;

/// A step is one op to a line. It makes `$r` from `$a`, which is the last step's result, and `$b`, which is a
/// recent one. `$t` and `$u` are its own, and `$T` is the type of the other three.
#[derive(Clone, Copy)]
pub struct Chain {
    ty: &'static str,
    steps: &'static [&'static str],
}

pub const EXPANDED_ARITH: Chain = Chain {
    ty: "i32",
    steps: &[
        "$t = arith.addi $a, $b : $T\n$r = arith.maxsi $t, $b : $T",
        "$t = arith.muli $a, $b : $T\n$r = arith.minui $t, $b : $T",
        "$t = arith.subi $a, $b : $T\n$r = arith.minsi $t, $b : $T",
        "$t = arith.xori $a, $b : $T\n$r = arith.ceildivui $t, $b : $T",
    ],
};

/// The target has no integers this narrow, so each is held in an `i32`.
pub const fn narrow_integers(ty: &'static str) -> Chain {
    let steps = &[
        "$r = arith.addi $a, $b : $T",
        "$r = arith.muli $a, $b : $T",
        "$r = arith.divsi $a, $b : $T",
        "$r = arith.divui $a, $b : $T",
        "$r = arith.maxsi $a, $b : $T",
        "$r = arith.maxui $a, $b : $T",
    ];
    Chain { ty, steps }
}

pub const WIDE_INTEGERS: Chain = Chain {
    ty: "i64",
    steps: &[
        "$r = arith.addi $a, $b : $T",
        "$r = arith.xori $a, $b : $T",
        "$t = arith.trunci $a : $T to i32\n$u = arith.muli $t, $t : i32\n$r = arith.extui $u : i32 to $T",
    ],
};

pub const INDEX: Chain = Chain {
    ty: "index",
    steps: &[
        "$r = index.add $a, $b",
        "$r = index.mul $a, $b",
        "$r = index.divu $a, $b",
        "$r = index.maxs $a, $b",
        "$t = index.constant 12\n$r = index.sub $a, $t",
        "$t = index.cmp slt($a, $b)\n$r = index.castu $t : i1 to $T",
    ],
};

pub const MATH: Chain = Chain {
    ty: "f32",
    steps: &[
        "$r = math.exp $a : $T",
        "$r = math.sqrt $a : $T",
        "$r = math.sin $a : $T",
        "$r = math.log $a : $T",
        "$r = math.tanh $a : $T",
        "$r = math.absf $a : $T",
        "$r = math.floor $a : $T",
    ],
};

pub const EXPANDED_MATH: Chain = Chain {
    ty: "f32",
    steps: &[
        "$t = arith.addf $a, $b : $T\n$r = math.rsqrt $t : $T",
        "$t = arith.mulf $a, $b : $T\n$r = math.clampf $t to [$a, $b] : $T",
        "$t = arith.subf $a, $b : $T\n$u = arith.mulf $t, $a : $T\n$r = math.ceil $u : $T",
    ],
};

pub const COMPLEX: Chain = Chain {
    ty: "complex<f32>",
    steps: &[
        "$r = complex.add $a, $b : $T",
        "$r = complex.mul $a, $b : $T",
        "$r = complex.neg $a : $T",
        "$t = complex.re $a : $T\n$u = complex.im $b : $T\n$r = complex.create $t, $u : $T",
    ],
};

pub const REPEATS: Chain = Chain {
    ty: "i32",
    steps: &[
        "$t = arith.addi $a, $b : $T\n$u = arith.addi $a, $b : $T\n$r = arith.muli $t, $u : $T",
        "$t = arith.constant 5 : $T\n$r = arith.xori $a, $t : $T",
    ],
};

pub const CASTS: Chain = Chain {
    ty: "i64",
    steps: &["$t = builtin.unrealized_conversion_cast $a : $T to index\n\
        $u = builtin.unrealized_conversion_cast $t : index to $T\n$r = arith.addi $u, $b : $T"],
};

impl Chain {
    /// A function's last step may take it two ops past `ops_each`.
    pub fn text(self, functions: usize, ops_each: usize) -> String {
        let (mut rng, ty) = (Rng::with_seed(7), self.ty);
        let mut text = format!("{SPIRV_MODULE} {{\n");
        for index in 0..functions {
            text += &format!("func.func @f{index}(%r0: {ty}, %r1: {ty}) -> {ty} {{\n");
            let (mut last, mut ops) = (1usize, 0);
            while ops < ops_each {
                let step = self.steps[rng.usize(..self.steps.len())];
                let step = (step.replace("$T", ty).replace("$a", &format!("%r{last}")))
                    .replace("$b", &format!("%r{}", rng.usize(last.saturating_sub(8)..last)));
                (last, ops) = (last + 1, ops + step.lines().count());
                let name =
                    |step: String, it| step.replace(&format!("${it}"), &format!("%{it}{last}"));
                text += &(['r', 't', 'u'].into_iter().fold(step, name) + "\n");
            }
            text += &format!("return %r{last} : {ty}\n}}\n");
        }
        text + "}\n"
    }
}
