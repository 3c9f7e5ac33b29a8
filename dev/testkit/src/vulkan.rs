//! Running functions of the `spirv` dialect on a real Vulkan driver: Mesa's, which uses the CPU.

mod device;
mod shader;

use crate::{Job, tool};
use plumb_ir::Word;
use shader::Shader;

/// The driver's compile time grows faster than a shader does.
const JOBS_IN_A_SHADER: usize = 24;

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

fn assemble(module: &str) -> Vec<u32> {
    let binary =
        tool::run("mlir-translate-22", &["--no-implicit-module", "--serialize-spirv"], module);
    assert!(binary.status.success(), "{}\n{module}", String::from_utf8_lossy(&binary.stderr));
    let verdict = tool::run("spirv-val", &["--target-env", "vulkan1.2", "-"], &binary.stdout);
    assert!(verdict.status.success(), "{}\n{module}", String::from_utf8_lossy(&verdict.stderr));
    binary.stdout.as_chunks().0.iter().copied().map(u32::from_ne_bytes).collect()
}
