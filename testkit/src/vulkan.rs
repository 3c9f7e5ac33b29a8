//! Running functions of the `spirv` dialect on a real Vulkan driver: Mesa's, which uses the CPU.

mod device;
mod shader;

use crate::tool;
use plumb_ir::{Type, Word};
use shader::Shader;

/// The driver's compile time grows faster than a shader does.
const JOBS_IN_A_SHADER: usize = 24;

/// A function and the inputs to run it on.
#[derive(Clone, Debug)]
pub struct Job {
    /// A `func.func` of one block, one op to a line: `spirv` ops, and casts at its boundary.
    pub function: String,
    /// The types that hold its arguments on the device.
    pub arguments: Vec<Type>,
    /// The types that hold its results on the device.
    pub results: Vec<Type>,
    /// For each call, the lanes of all its arguments. Neighbouring jobs with equal rows run faster.
    pub rows: Vec<Vec<Word>>,
}

/// For each job and each of its rows, the lanes of all the results. Every shader must pass `spirv-val`.
pub fn run(jobs: &[Job]) -> Vec<Vec<Vec<Word>>> {
    let shaders: Vec<Shader> = jobs.chunks(JOBS_IN_A_SHADER).map(Shader::new).collect();
    let outputs = shaders.iter().flat_map(|shader| {
        let mut buffer = shader.inputs();
        device::dispatch(&assemble(&shader.text()), shader.groups(), &mut buffer);
        shader.outputs(&buffer)
    });
    outputs.collect()
}

/// Each `func.func` of `module`, as printed by `plumb opt` or `mlir-opt`.
pub fn functions(module: &str) -> Vec<String> {
    module.split("func.func ").skip(1).map(|rest| format!("func.func {rest}")).collect()
}

fn assemble(module: &str) -> Vec<u32> {
    let binary =
        tool::run("mlir-translate-22", &["--no-implicit-module", "--serialize-spirv"], module);
    assert!(binary.status.success(), "{}\n{module}", String::from_utf8_lossy(&binary.stderr));
    let verdict = tool::run("spirv-val", &["--target-env", "vulkan1.2", "-"], &binary.stdout);
    assert!(verdict.status.success(), "{}\n{module}", String::from_utf8_lossy(&verdict.stderr));
    binary.stdout.as_chunks().0.iter().copied().map(u32::from_ne_bytes).collect()
}
