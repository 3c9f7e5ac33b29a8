//! The two lowerings to SPIR-V, against the Vulkan driver, `mlir-runner` and `mlir-opt`.

mod execution;
mod floats;
mod targets;
mod upstream;

use plumb_ir::{Scalar, Shape, Type};
use plumb_testkit::programs::Programs;
use plumb_testkit::{Job, functions, numbered, plugin, source_of, tool, values};

const PLUMB: &str = env!("CARGO_BIN_EXE_plumb");
const PASSES: [&str; 2] = ["--convert-math-to-spirv", "--convert-arith-to-spirv"];
const APPROXIMATE: &[&str] = &["--allow-approximate"];

/// What runs the passes.
#[derive(Clone, Copy, Debug)]
enum Host {
    PlumbOpt,
    /// `mlir-opt-22`, with the C++ of `plumb export`.
    Plugin,
}

/// Without the prover, there is no `plumb export`.
const HOSTS: &[Host] =
    if cfg!(feature = "verify") { &[Host::PlumbOpt, Host::Plugin] } else { &[Host::PlumbOpt] };

impl Host {
    /// `options` are flags of `plumb opt`.
    fn lower(self, source: &str, options: &[&str]) -> String {
        if let Host::PlumbOpt = self {
            return tool::output_of(PLUMB, &[&["opt"], &PASSES[..], options].concat(), source);
        }
        let options =
            itertools::join(options.iter().map(|flag| format!("{}=true", &flag[2..])), " ");
        let pipeline = PASSES.map(|flag| format!("plumb-{}{{{options}}}", &flag[2..])).join(",");
        let output = plugin::run(plugin::library(PLUMB), &pipeline, &[], source);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).expect("it writes UTF-8")
    }
}

/// A `spirv.target_env`.
#[derive(Clone, Copy, Debug)]
struct Target {
    version: &'static str,
    capabilities: &'static str,
}

/// Every type narrower than 32 bits is emulated.
const EMULATING: Target = Target { version: "v1.0", capabilities: "Shader" };
/// Only bf16, i2 and i4 are emulated.
const NATIVE: Target =
    Target { version: "v1.4", capabilities: "Shader, Int8, Int16, Int64, Float16, Float64" };
/// The bits of an f16 or an f64 are out of reach.
const NO_INTEGERS: Target = Target { version: "v1.4", capabilities: "Shader, Float16, Float64" };

impl Target {
    fn has(self, capability: &str) -> bool {
        self.capabilities.split(", ").any(|own| own == capability)
    }

    fn attribute(self) -> String {
        let Target { version, capabilities } = self;
        let extensions = if self.has("BFloat16TypeKHR") { "SPV_KHR_bfloat16" } else { "" };
        format!(
            "attributes {{spirv.target_env = #spirv.target_env<\
             #spirv.vce<{version}, [{capabilities}], [{extensions}]>, #spirv.resource_limits<>>}}"
        )
    }

    fn module(self, body: &str) -> String {
        format!("module {} {{\n{body}}}\n", self.attribute())
    }

    /// What holds `elem` on the device, by MLIR's type converter.
    fn container(self, elem: Scalar) -> Scalar {
        let is_native = match (elem.is_int(), elem.bits(32)) {
            _ if elem.to_string() == "bf16" => self.has("BFloat16TypeKHR"),
            (_, 1 | 32) => elem != Scalar::Index,
            (true, bits) => self.has(&format!("Int{bits}")),
            (false, bits) => self.has(&format!("Float{bits}")),
        };
        if is_native { elem } else { scalar(if elem.is_int() { "i32" } else { "f32" }) }
    }

    /// The function of each job, lowered by Plumb. No op may be refused or left over.
    fn lower(self, host: Host, jobs: &[Job], options: &[&str]) -> Vec<String> {
        let lowered = functions(&host.lower(&self.module(&source_of(jobs)), options));
        assert_eq!(lowered.len(), jobs.len());
        for function in &lowered {
            assert!(
                !function.contains("arith.") && !function.contains("math."),
                "{host:?} on {self:?} left\n{function}"
            );
        }
        lowered
    }
}

fn scalar(name: &str) -> Scalar {
    Scalar::from_name(name).expect("a scalar type")
}

/// One function for each of the math ops named, on `ty`.
fn math_ops(names: &str, ty: Type, rows: usize) -> Vec<Job> {
    let job = |name: &str| {
        let operands = match name {
            "clampf" => "%a to [%b, %c]",
            "fma" => "%a, %b, %c",
            "atan2" | "copysign" | "powf" => "%a, %b",
            _ => "%a",
        };
        let result = if name.starts_with("is") { ty.with_elem(Scalar::BOOL) } else { ty };
        let function = format!(
            "func.func @{name}(%a: {ty}, %b: {ty}, %c: {ty}) -> {result} {{\n  \
             %r = math.{name} {operands} : {ty}\n  return %r : {result}\n}}\n"
        );
        let rows = values::rows(&[ty; 3], rows, &mut fastrand::Rng::with_seed(0));
        Job { function, arguments: vec![ty; 3], results: vec![result], rows }
    };
    names.split_whitespace().map(job).collect()
}

const INTEGER_MATH: &str = "absi ctlz cttz ctpop";
const EXACT_FLOAT_MATH: &str =
    "absf copysign isnan isinf isfinite isnormal floor ceil trunc round roundeven clampf";
/// The functions that both GLSL and OpenCL have, or have the parts of.
const FLOAT_FUNCTIONS: &str = "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp expm1 \
    log log2 log10 log1p powf sqrt rsqrt fma";
