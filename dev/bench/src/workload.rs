//! Seeded programs of mixed integer and float ops, a third of them on vectors. Every op is used.

use std::fmt::Write;

#[derive(Clone, Copy)]
pub struct Workload {
    pub functions: usize,
    pub ops_each: usize,
    /// Whether there are math ops too, and the functions are in a `gpu.module`.
    pub is_gpu: bool,
}

const ELEMS: [&str; 4] = ["i32", "f32", "i8", "i1"];
const INT: usize = 0;
const FLOAT: usize = 1;
const BYTE: usize = 2;
const BOOL: usize = 3;

/// The values of one type: all of them, and those that nothing uses yet.
#[derive(Default)]
struct Pool {
    all: Vec<String>,
    unused: Vec<String>,
}

struct Function<'a> {
    random: &'a mut fastrand::Rng,
    /// By shape, scalar or vector, and then by element type.
    pools: [[Pool; 4]; 2],
    shape: usize,
    body: String,
    ops: usize,
}

impl Workload {
    pub fn text(self) -> String {
        let mut random = fastrand::Rng::with_seed(7);
        let mut text = String::from(match self.is_gpu {
            true => "gpu.module @kernels {\n",
            false => {
                "module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Shader], []>, #spirv.resource_limits<>>} {\n"
            }
        });
        for index in 0..self.functions {
            let function = Function {
                random: &mut random,
                pools: Default::default(),
                shape: 0,
                body: String::new(),
                ops: 0,
            };
            function.write(self, index, &mut text);
        }
        text + "}\n"
    }
}

fn spell(shape: usize, elem: usize) -> String {
    if shape == 0 { ELEMS[elem].to_owned() } else { format!("vector<4x{}>", ELEMS[elem]) }
}

impl Function<'_> {
    fn write(mut self, workload: Workload, index: usize, out: &mut String) {
        let mut arguments = Vec::new();
        for (shape, elem) in [0, 1]
            .into_iter()
            .flat_map(|shape| [INT, INT, FLOAT, FLOAT, BYTE, BOOL].map(|elem| (shape, elem)))
        {
            let name = format!("%arg{}", arguments.len());
            arguments.push(format!("{name}: {}", spell(shape, elem)));
            self.pools[shape][elem].all.push(name);
        }
        while self.ops < workload.ops_each {
            self.shape = usize::from(self.random.u32(0..3) == 0);
            self.op(workload.is_gpu, workload.ops_each - self.ops > 1);
        }
        let unused = (0..2).flat_map(|shape| (0..4).map(move |elem| (shape, elem)));
        let unused = unused.flat_map(|(shape, elem)| {
            self.pools[shape][elem]
                .unused
                .iter()
                .map(move |name| (name.clone(), spell(shape, elem)))
        });
        let (names, types): (Vec<_>, Vec<_>) = unused.unzip();
        let (names, types, arguments) = (names.join(", "), types.join(", "), arguments.join(", "));
        let _ = writeln!(
            out,
            "  func.func @f{index}({arguments}) -> ({types}) {{\n{}    return {names} : {types}\n  }}",
            self.body
        );
    }

    fn pick<'t>(&mut self, options: &[&'t str]) -> &'t str {
        options[self.random.usize(..options.len())]
    }

    fn define(&mut self, text: &str) -> String {
        let name = format!("%{}", self.ops);
        let _ = writeln!(self.body, "    {name} = {text}");
        self.ops += 1;
        name
    }

    /// A value that nothing uses yet, or else a recent one.
    fn value(&mut self, elem: usize) -> String {
        let pool = &mut self.pools[self.shape][elem];
        pool.unused.pop().unwrap_or_else(|| {
            pool.all[self.random.usize(pool.all.len().saturating_sub(12)..pool.all.len())].clone()
        })
    }

    fn constant(&mut self, elem: usize, literal: &str) -> String {
        let literal =
            if self.shape == 0 { literal.to_owned() } else { format!("dense<{literal}>") };
        self.define(&format!("arith.constant {literal} : {}", spell(self.shape, elem)))
    }

    /// Two operands, the second often a constant if there is room for one more op.
    fn pair(&mut self, elem: usize, has_room: bool) -> String {
        let first = self.value(elem);
        let second = match elem {
            _ if !has_room || self.random.u32(0..3) > 0 => self.value(elem),
            INT => {
                let literal = self.pick(&["1", "2", "3", "7", "16", "255", "-5", "1000"]);
                self.constant(elem, literal)
            }
            _ => {
                let literal = self.pick(&["1.0", "0.5", "2.0", "-3.25", "10.0"]);
                self.constant(elem, literal)
            }
        };
        format!("{first}, {second}")
    }

    fn op(&mut self, with_math: bool, has_room: bool) {
        let shape = self.shape;
        let ty = |elem| spell(shape, elem);
        let cast = |this: &mut Self, names: &[&str], from, to| {
            (
                to,
                format!(
                    "arith.{} {} : {} to {}",
                    this.pick(names),
                    this.value(from),
                    ty(from),
                    ty(to)
                ),
            )
        };
        let (elem, text) = match self.random.u32(0..if with_math { 120 } else { 100 }) {
            0..28 => {
                let name = self.pick(&["addi", "addi", "subi", "muli", "andi", "ori", "xori"]);
                (INT, format!("arith.{name} {} : {}", self.pair(INT, has_room), ty(INT)))
            }
            28..32 if has_room => {
                let (name, amount) =
                    (self.pick(&["shli", "shrui", "shrsi"]), self.pick(&["1", "3", "8"]));
                (
                    INT,
                    format!(
                        "arith.{name} {}, {} : {}",
                        self.value(INT),
                        self.constant(INT, amount),
                        ty(INT)
                    ),
                )
            }
            28..58 => (
                FLOAT,
                format!(
                    "arith.{} {} : {}",
                    self.pick(&["addf", "subf", "mulf", "divf"]),
                    self.pair(FLOAT, has_room),
                    ty(FLOAT)
                ),
            ),
            58..63 => (
                BOOL,
                format!(
                    "arith.cmpi {}, {} : {}",
                    self.pick(&["eq", "slt", "ugt", "sge"]),
                    self.pair(INT, has_room),
                    ty(INT)
                ),
            ),
            63..68 => (
                BOOL,
                format!(
                    "arith.cmpf {}, {} : {}",
                    self.pick(&["olt", "oge", "une"]),
                    self.pair(FLOAT, has_room),
                    ty(FLOAT)
                ),
            ),
            68..82 => {
                let elem = self.random.usize(INT..=FLOAT);
                let types =
                    if shape == 0 { ty(elem) } else { format!("{}, {}", ty(BOOL), ty(elem)) };
                (
                    elem,
                    format!(
                        "arith.select {}, {} : {types}",
                        self.value(BOOL),
                        self.pair(elem, has_room)
                    ),
                )
            }
            82..88 => cast(self, &["trunci"], INT, BYTE),
            88..93 => cast(self, &["extui", "extsi"], BYTE, INT),
            93..97 => cast(self, &["uitofp", "sitofp"], BYTE, FLOAT),
            97..100 => cast(self, &["sitofp"], INT, FLOAT),
            100..117 => (
                FLOAT,
                format!(
                    "math.{} {} : {}",
                    self.pick(&["exp", "sqrt", "sin", "log", "tanh", "absf"]),
                    self.value(FLOAT),
                    ty(FLOAT)
                ),
            ),
            _ => (
                BOOL,
                format!(
                    "math.{} {} : {}",
                    self.pick(&["isinf", "isnan"]),
                    self.value(FLOAT),
                    ty(FLOAT)
                ),
            ),
        };
        let name = self.define(&text);
        let pool = &mut self.pools[shape][elem];
        pool.all.push(name.clone());
        pool.unused.push(name);
    }
}
