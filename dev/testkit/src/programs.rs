//! Seeded random programs of arith ops.
//!
//! Each has one right answer on every input, but for which NaN it gives: divisors, shift amounts and
//! conversions are guarded by further ops, and no op has a flag that could make it poison.

use crate::job::Job;
use crate::values::{self, INDEX_BITS};
use fastrand::Rng;
use plumb_ir::{FloatKind, Rounding, Scalar, Shape, Type, Word};
use std::fmt::Write;

const INT_OPS: &[&str] = &[
    "addi",
    "subi",
    "muli",
    "andi",
    "ori",
    "xori",
    "minsi",
    "maxsi",
    "minui",
    "maxui",
    "shli",
    "shrui",
    "shrsi",
    "divui",
    "remui",
    "ceildivui",
    "divsi",
    "remsi",
    "ceildivsi",
    "floordivsi",
    "addui_extended",
    "mului_extended",
    "mulsi_extended",
    "cmpi",
    "select",
    "extui",
    "extsi",
    "trunci",
    "index_cast",
    "index_castui",
    "uitofp",
    "sitofp",
    "bitcast",
];
const FLOAT_OPS: &[&str] = &[
    "addf", "subf", "mulf", "divf", "remf", "negf", "minimumf", "maximumf", "minnumf", "maxnumf",
    "cmpf", "select", "extf", "truncf", "fptoui", "fptosi", "bitcast",
];
pub const INT_PREDICATES: &[&str] =
    &["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
pub const FLOAT_PREDICATES: &[&str] = &[
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule",
    "une", "uno", "true",
];

/// What programs are made of.
#[derive(Clone, Debug)]
pub struct Generator {
    /// Comparisons give `i1`, whether or not it is here.
    pub elems: Vec<Scalar>,
    /// All the values of one program have one of these shapes.
    pub shapes: Vec<Shape>,
    /// Ops to leave out, such as `"remf"`. Guards still use comparisons, selects, `andi`, `ori`,
    /// `remui` and `addf`.
    pub excluded: Vec<&'static str>,
    /// The number of ops, not counting constants and guards.
    pub length: usize,
}

impl Generator {
    /// A generator of scalar programs over the types named, such as `"i8 index f32"`.
    pub fn new(elems: &str) -> Generator {
        let elems = values::scalars(elems);
        Generator { elems, shapes: vec![Shape::Scalar], excluded: Vec::new(), length: 10 }
    }

    /// The function `@program{seed}`, with `rows` rows of inputs. It returns every value that it does
    /// not use.
    pub fn job(&self, seed: u64, rows: usize) -> Job {
        let mut rng = Rng::with_seed(seed);
        let shape = rng.choice(&self.shapes).expect("there is a shape");
        let mut builder = Builder::new(self, shape, rng);
        (0..2).for_each(|_| drop(builder.fresh_argument(None)));
        for _ in 0..self.length {
            while builder.step().is_none() {}
        }
        builder.finish(&format!("program{seed}"), rows)
    }

    /// The programs of the first `count` seeds, or of as many as `PLUMB_PROGRAMS` says.
    pub fn jobs(&self, count: u64, rows: usize) -> Vec<Job> {
        let asked = std::env::var("PLUMB_PROGRAMS").map(|count| count.parse().expect("a number"));
        (0..asked.unwrap_or(count)).map(|seed| self.job(seed, rows)).collect()
    }

    /// One function for each op on each type, with each predicate and each result type.
    pub fn single_ops(&self, shape: &Shape, rows: usize) -> Vec<Job> {
        self.elems.iter().flat_map(|elem| self.single_ops_on(*elem, shape, rows)).collect()
    }

    fn single_ops_on(&self, elem: Scalar, shape: &Shape, rows: usize) -> Vec<Job> {
        let mut jobs = Vec::new();
        for op in self.ops_on(elem) {
            for variant in self.variants(op, elem) {
                let mut builder = Builder::new(self, shape, Rng::with_seed(jobs.len() as u64));
                let (a, b) =
                    (builder.fresh_argument(Some(elem)), builder.fresh_argument(Some(elem)));
                let condition = builder.fresh_argument(Some(Scalar::BOOL));
                builder.apply(op, variant, &a, &b, &condition);
                jobs.push(builder.finish(&format!("{op}_{elem}_{}", jobs.len()), rows));
            }
        }
        jobs
    }

    fn ops_on(&self, elem: Scalar) -> Vec<&'static str> {
        let ops = if elem.is_int() { INT_OPS } else { FLOAT_OPS };
        ops.iter().copied().filter(|op| !self.excluded.contains(op)).collect()
    }

    /// The ways to apply `op` to an operand of type `from`.
    fn variants(&self, op: &str, from: Scalar) -> Vec<Variant> {
        let bits = |elem: Scalar| elem.bits(INDEX_BITS);
        let fixed = |elem| matches!(elem, Scalar::Int(..));
        let casts = |admits: &dyn Fn(Scalar) -> bool| {
            self.elems.iter().copied().filter(|to| admits(*to)).map(Variant::Cast).collect()
        };
        match op {
            "cmpi" => INT_PREDICATES.iter().copied().map(Variant::Compare).collect(),
            "cmpf" => FLOAT_PREDICATES.iter().copied().map(Variant::Compare).collect(),
            "extui" | "extsi" => casts(&|to| fixed(from) && fixed(to) && bits(from) < bits(to)),
            "trunci" => casts(&|to| fixed(from) && fixed(to) && bits(from) > bits(to)),
            "index_cast" | "index_castui" => casts(&|to| to.is_int() && fixed(from) != fixed(to)),
            "uitofp" | "sitofp" => casts(&|to| fixed(from) && !to.is_int()),
            "fptoui" | "fptosi" => casts(&fixed),
            "extf" => casts(&|to| !to.is_int() && bits(from) < bits(to)),
            "truncf" => casts(&|to| !to.is_int() && bits(from) > bits(to)),
            "bitcast" => {
                casts(&|to| ![from, to].contains(&Scalar::Index) && bits(from) == bits(to))
            }
            // No signed division of `i1` has a divisor that is always safe.
            "divsi" | "remsi" | "ceildivsi" | "floordivsi" if from == Scalar::BOOL => Vec::new(),
            // MLIR 22 cannot lower these, so there is nothing to compare with.
            _ if op.ends_with("_extended") && from == Scalar::Index => Vec::new(),
            _ => vec![Variant::Plain],
        }
    }
}

#[derive(Clone, Copy)]
enum Variant {
    Plain,
    Compare(&'static str),
    Cast(Scalar),
}

#[derive(Clone)]
struct Value {
    name: String,
    ty: Type,
}

struct Builder<'a> {
    generator: &'a Generator,
    shape: &'a Shape,
    rng: Rng,
    body: String,
    ops: usize,
    arguments: Vec<Value>,
    /// The results of ops other than constants and guards.
    computed: Vec<Value>,
    used: Vec<String>,
}

impl<'a> Builder<'a> {
    fn new(generator: &'a Generator, shape: &'a Shape, rng: Rng) -> Self {
        Builder {
            generator,
            shape,
            rng,
            body: String::new(),
            ops: 0,
            arguments: Vec::new(),
            computed: Vec::new(),
            used: Vec::new(),
        }
    }

    fn ty(&self, elem: Scalar) -> Type {
        Type::new(self.shape.clone(), elem)
    }

    fn fresh_argument(&mut self, elem: Option<Scalar>) -> Value {
        let elem = elem.or_else(|| self.rng.choice(&self.generator.elems).copied());
        let ty = self.ty(elem.expect("there is a type"));
        self.arguments.push(Value { name: format!("%arg{}", self.arguments.len()), ty });
        self.arguments[self.arguments.len() - 1].clone()
    }

    /// Adds one op, unless the one drawn fits no type.
    fn step(&mut self) -> Option<()> {
        let recent = self.computed.last().filter(|_| self.rng.bool());
        let any =
            || self.rng.choice(self.arguments.iter().chain(&self.computed).collect::<Vec<_>>());
        let a = recent.or_else(any)?.clone();
        let op = self.rng.choice(self.generator.ops_on(a.ty.elem()))?;
        let variant = self.rng.choice(self.generator.variants(op, a.ty.elem()))?;
        let unary = matches!(variant, Variant::Cast(_)) || op == "negf";
        let b = if unary { a.clone() } else { self.operand(a.ty.elem()) };
        let condition = if op == "select" { self.operand(Scalar::BOOL) } else { a.clone() };
        self.used.extend([&a, &b, &condition].map(|value| value.name.clone()));
        let (a, b) = if self.rng.u8(..4) == 0 { (b, a) } else { (a, b) };
        self.apply(op, variant, &a, &b, &condition);
        Some(())
    }

    fn operand(&mut self, elem: Scalar) -> Value {
        let known =
            self.arguments.iter().chain(&self.computed).filter(|value| value.ty.elem() == elem);
        match (self.rng.u8(..6), self.rng.choice(known.collect::<Vec<_>>())) {
            (0 | 1, _) => {
                // `index` constants fit 32 bits, so that they mean the same on every target.
                let word = match elem {
                    Scalar::Index => Word::from(self.rng.u8(..)),
                    _ => values::mixed(elem, &mut self.rng),
                };
                self.constant(elem, word)
            }
            (3.., Some(value)) => value.clone(),
            _ => self.fresh_argument(Some(elem)),
        }
    }

    fn apply(&mut self, op: &str, variant: Variant, a: &Value, b: &Value, condition: &Value) {
        let (ty, elem) = (a.ty, a.ty.elem());
        let result = match (op, variant) {
            (_, Variant::Compare(predicate)) => self.compare(predicate, a, b),
            (_, Variant::Cast(to)) => {
                let (safe, to) = (self.convertible(op, a, to), self.ty(to));
                self.emit(format!("{op} {} : {ty} to {to}", safe.name), to)
            }
            ("select", _) => self.select(condition, a, b),
            ("negf", _) => self.emit(format!("negf {} : {ty}", a.name), ty),
            ("shli" | "shrui" | "shrsi", _) => {
                let width = if elem == Scalar::Index { 32 } else { elem.bits(INDEX_BITS) };
                let width = self.constant(elem, width.into());
                let amount = self.binary("remui", b, &width);
                self.binary(op, a, &amount)
            }
            (
                "divui" | "remui" | "ceildivui" | "divsi" | "remsi" | "ceildivsi" | "floordivsi",
                _,
            ) => {
                let divisor = self.divisor(a, b, op.ends_with("si"));
                self.binary(op, a, &divisor)
            }
            // These may give either zero, and adding +0 makes it +0.
            ("minnumf" | "maxnumf", _) => {
                let (chosen, zero) = (self.binary(op, a, b), self.constant(elem, Word::ZERO));
                self.binary("addf", &chosen, &zero)
            }
            ("addui_extended" | "mului_extended" | "mulsi_extended", _) => {
                let (second, types) = match (op, self.ty(Scalar::BOOL)) {
                    ("addui_extended", carry) => (carry, format!("{ty}, {carry}")),
                    _ => (ty, ty.to_string()),
                };
                self.ops += 1;
                let name = format!("%v{}", self.ops);
                let _ =
                    writeln!(self.body, "  {name}:2 = arith.{op} {}, {} : {types}", a.name, b.name);
                self.computed.push(Value { name: format!("{name}#0"), ty });
                Value { name: format!("{name}#1"), ty: second }
            }
            _ => self.binary(op, a, b),
        };
        self.computed.push(result);
    }

    /// `b`, or 1 where dividing `a` by it is undefined.
    fn divisor(&mut self, a: &Value, b: &Value, signed: bool) -> Value {
        let elem = b.ty.elem();
        let [zero, one] = [Word::ZERO, Word::ONE].map(|word| self.constant(elem, word));
        let mut undefined = self.compare("eq", b, &zero);
        if signed {
            // Only the least integer and zero are their own negations, at any width of `index`.
            let negated = self.binary("subi", &zero, a);
            let minus_one = self.constant(elem, plumb_ir::low_mask(elem.bits(INDEX_BITS)));
            let (least, negates) =
                (self.compare("eq", a, &negated), self.compare("eq", b, &minus_one));
            let overflows = self.binary("andi", &least, &negates);
            undefined = self.binary("ori", &undefined, &overflows);
        }
        self.select(&undefined, &one, b)
    }

    /// `a`, or zero where casting it to `to` would be poison or would show a NaN's bits.
    fn convertible(&mut self, op: &str, a: &Value, to: Scalar) -> Value {
        let Some(kind) = a.ty.elem().float() else { return a.clone() };
        let limit = 2f64.powi(to.bits(INDEX_BITS) as i32);
        let safe = match op {
            "bitcast" => self.compare("ord", a, a),
            "fptoui" => self.between(a, kind, -1.0, limit),
            "fptosi" => self.between(a, kind, -limit / 2.0 - 1.0, limit / 2.0),
            _ => return a.clone(),
        };
        let zero = self.constant(a.ty.elem(), Word::ZERO);
        self.select(&safe, a, &zero)
    }

    fn between(&mut self, a: &Value, kind: FloatKind, low: f64, high: f64) -> Value {
        let low = self.constant(a.ty.elem(), kind.round_f64(low, Rounding::Downward));
        let high = self.constant(a.ty.elem(), kind.round_f64(high, Rounding::Upward));
        let (above, below) = (self.compare("ogt", a, &low), self.compare("olt", a, &high));
        self.binary("andi", &above, &below)
    }

    fn emit(&mut self, op: String, ty: Type) -> Value {
        self.ops += 1;
        let _ = writeln!(self.body, "  %v{} = arith.{op}", self.ops);
        Value { name: format!("%v{}", self.ops), ty }
    }

    fn constant(&mut self, elem: Scalar, word: Word) -> Value {
        let ty = self.ty(elem);
        self.emit(format!("constant {}", values::splat(ty, word)), ty)
    }

    fn binary(&mut self, op: &str, a: &Value, b: &Value) -> Value {
        self.emit(format!("{op} {}, {} : {}", a.name, b.name, a.ty), a.ty)
    }

    fn compare(&mut self, predicate: &str, a: &Value, b: &Value) -> Value {
        let op = if a.ty.elem().is_int() { "cmpi" } else { "cmpf" };
        self.emit(
            format!("{op} {predicate}, {}, {} : {}", a.name, b.name, a.ty),
            self.ty(Scalar::BOOL),
        )
    }

    fn select(&mut self, condition: &Value, a: &Value, b: &Value) -> Value {
        let types =
            if a.ty.is_scalar() { a.ty.to_string() } else { format!("{}, {}", condition.ty, a.ty) };
        self.emit(format!("select {}, {}, {} : {types}", condition.name, a.name, b.name), a.ty)
    }

    fn finish(mut self, name: &str, rows: usize) -> Job {
        self.computed.retain(|value| !self.used.contains(&value.name));
        let list = |values: &[Value], spell: fn(&Value) -> String| {
            values.iter().map(spell).collect::<Vec<_>>().join(", ")
        };
        let parameters = list(&self.arguments, |value| format!("{}: {}", value.name, value.ty));
        let returned = list(&self.computed, |value| value.name.clone());
        let types = list(&self.computed, |value| value.ty.to_string());
        let function = format!(
            "func.func @{name}({parameters}) -> ({types}) {{\n{}  return {returned} : {types}\n}}\n",
            self.body
        );
        let arguments: Vec<Type> = self.arguments.iter().map(|value| value.ty).collect();
        let rows = values::rows(&arguments, rows, &mut self.rng);
        Job {
            function,
            arguments,
            results: self.computed.iter().map(|value| value.ty).collect(),
            rows,
        }
    }
}
