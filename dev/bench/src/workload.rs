//! Seeded programs of mixed integer and float ops, a third of them on vectors. Every op is used.

use fastrand::Rng;
use plumb_generator::{Builder, Form, Odds, Use, modes};
use plumb_ir::{Constant, Modes, Registry, Rounding, Scalar, Shape, Type, Word, low_mask};
use std::collections::HashMap;

const ARGUMENTS: [&str; 6] = ["i32", "i32", "f32", "f32", "i8", "i1"];

/// The op mix. A row has a weight, the ops that share it (a predicate follows `:`), and their type
/// variables (`|` parts two choices).
const ARITH: [(u32, &str, &str); 10] = [
    (28, "addi addi subi muli andi ori xori", "i32"),
    (4, "shli shrui shrsi", "i32"),
    (26, "addf subf mulf divf", "f32"),
    (5, "cmpi:eq cmpi:slt cmpi:ugt cmpi:sge", "i32"),
    (5, "cmpf:olt cmpf:oge cmpf:une", "f32"),
    (14, "select", "i32|f32"),
    (6, "trunci", "i32,i8"),
    (5, "extui extsi", "i8,i32"),
    (4, "uitofp sitofp", "i8,f32"),
    (3, "sitofp", "i32,f32"),
];
const MATH: [(u32, &str, &str); 2] =
    [(17, "exp sqrt sin log tanh absf", "f32"), (3, "isinf isnan", "f32")];

const INTEGERS: [f64; 8] = [1.0, 2.0, 3.0, 7.0, 16.0, 255.0, -5.0, 1000.0];
const FLOATS: [f64; 5] = [1.0, 0.5, 2.0, -3.25, 10.0];
const SHIFTS: [f64; 3] = [1.0, 3.0, 8.0];

pub const SPIRV_MODULE: &str = "module attributes {spirv.target_env = \
    #spirv.target_env<#spirv.vce<v1.0, [Shader], []>, #spirv.resource_limits<>>}";

#[derive(Clone, Copy)]
pub struct Workload {
    pub functions: usize,
    pub ops_each: usize,
    /// Whether there are math ops too, and the functions are in a `gpu.module`.
    pub is_gpu: bool,
}

/// Ops that share a weight, in one shape.
struct Row<'r> {
    /// The sum of its weight and those of the rows before.
    end: u32,
    ops: Vec<(Form<'r>, Modes)>,
    /// Whether the last operand is always a constant.
    is_shift: bool,
}

fn scalar(name: &str) -> Scalar {
    Scalar::from_name(name).expect("a scalar type")
}

impl Workload {
    pub fn file_name(self) -> String {
        format!(
            "{}-{}x{}.mlir",
            if self.is_gpu { "gpu" } else { "arith" },
            self.functions,
            self.ops_each
        )
    }

    pub fn text(self, registry: &Registry) -> String {
        let (mut rng, shapes) = (Rng::with_seed(7), [Shape::Scalar, Shape::vector(&[4])]);
        let mixes = shapes.each_ref().map(|shape| self.mix(registry, shape));
        let module = if self.is_gpu { "gpu.module @kernels" } else { SPIRV_MODULE };
        let mut text = format!("{module} {{\n");
        for index in 0..self.functions {
            let mut builder = Builder::new(registry, &mut rng, Odds::default());
            for shape in &shapes {
                _ = ARGUMENTS.map(|elem| builder.argument(Type::new(shape.clone(), scalar(elem))));
            }
            let end = builder.program.nodes.len() + self.ops_each;
            let mut unused = HashMap::new();
            while let room @ 1.. = end - builder.program.nodes.len() {
                let mix = &mixes[usize::from(builder.rng.u32(..3) == 0)];
                add_op(&mut builder, &mut unused, mix, room > 1);
            }
            let returned = builder.program.unused(registry);
            let function = builder.program.text(registry, &format!("f{index}"), &returned);
            text.extend(function.lines().flat_map(|line| ["  ", line, "\n"]));
        }
        text + "}\n"
    }

    fn mix<'r>(self, registry: &'r Registry, shape: &Shape) -> Vec<Row<'r>> {
        let math = MATH.map(|row| ("math", row)).into_iter().filter(|_| self.is_gpu);
        let mut end = 0;
        let row = |(dialect, (weight, names, types)): (_, (_, &str, &str))| {
            let op = |name: &str, vars: &str| {
                let (name, predicate) = name.split_once(':').unwrap_or((name, ""));
                let def = registry.find_op(&format!("{dialect}.{name}")).expect("it is built in");
                let vars: Vec<_> = vars.split(',').map(scalar).collect();
                (Form::uniform(def, &vars, shape), modes::with_case(def, predicate))
            };
            let ops = names.split(' ').flat_map(|name| types.split('|').map(|vars| op(name, vars)));
            end += weight;
            Row { end, ops: ops.collect(), is_shift: names.starts_with("sh") }
        };
        ARITH.map(|row| ("arith", row)).into_iter().chain(math).map(row).collect()
    }
}

/// An operand is a value that nothing uses yet, or else a recent one. The last of several is often a
/// constant, if there is room for two ops.
fn add_op(
    builder: &mut Builder,
    unused: &mut HashMap<Type, Vec<Use>>,
    mix: &[Row],
    has_room: bool,
) {
    let roll = builder.rng.u32(..mix[mix.len() - 1].end);
    let row = mix.iter().find(|row| roll < row.end && (has_room || !row.is_shift));
    let row = row.expect("the last row is no shift");
    let (form, modes) = &row.ops[builder.rng.usize(..row.ops.len())];
    let amount = if row.is_shift { builder.rng.choice(SHIFTS) } else { None };
    let last = form.operands().count() - 1;
    let operand = |(at, ty): (usize, Type)| {
        let number = match amount {
            _ if at == 0 || at < last || !has_room => None,
            Some(amount) => Some(amount),
            None if builder.rng.u32(..3) > 0 => None,
            None if ty.elem().is_int() => builder.rng.choice(INTEGERS),
            None => builder.rng.choice(FLOATS),
        };
        match number {
            Some(number) => builder.literal(form.def, ty, Some(splat(ty, number))),
            None => (unused.entry(ty).or_default().pop().or_else(|| builder.recent(ty)))
                .expect("each type has an argument"),
        }
    };
    let operands = form.operands().enumerate().map(operand).collect();
    unused.entry(form.result()).or_default().push(builder.add(form, *modes, operands));
}

fn splat(ty: Type, number: f64) -> Constant {
    let word = match ty.elem().float() {
        Some(kind) => kind.round_f64(number, Rounding::NearestEven),
        None => Word::from(number as i64 as u64) & low_mask(ty.elem().bits(64)),
    };
    Constant::splat(ty, word)
}
