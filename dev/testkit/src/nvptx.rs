//! Compiling the llvm dialect for an NVIDIA GPU, with the real libdevice and `ptxas`.

use crate::{Folder, tool};
use std::path::PathBuf;

const TOOLKIT: &str = "cuda/nvidia/cuda_nvcc";
const GPU: &str = "sm_90";

pub fn libdevice() -> PathBuf {
    tool::installed(&format!("{TOOLKIT}/nvvm/libdevice/libdevice.10.bc"))
}

/// Links a module with libdevice, compiles it and assembles it. Returns the PTX, in which nothing is left
/// undefined. The module's functions and boundary casts are lowered here; all else must be llvm ops.
pub fn assemble(module: &str) -> String {
    let passes = ["--convert-func-to-llvm", "--reconcile-unrealized-casts"];
    let lowered = tool::output_of("mlir-opt-22", &passes, module);
    let translated = tool::output_of("mlir-translate-22", &["--mlir-to-llvmir"], lowered);
    let library = libdevice();
    let library = library.to_str().expect("the path is UTF-8");
    let linked =
        tool::output_of("llvm-link-22", &["-S", "-", "--only-needed", library], translated);
    let ptx = tool::output_of(
        "llc-22",
        &["-mtriple=nvptx64-nvidia-cuda", &format!("-mcpu={GPU}")],
        linked,
    );
    assert!(!ptx.contains(".extern"), "a function is not defined:\n{ptx}");

    let folder = Folder::empty();
    folder.write("module.ptx", &ptx);
    let ptxas = tool::installed(&format!("{TOOLKIT}/bin/ptxas"));
    folder.run(ptxas, &["--compile-only", "-O0", "--gpu-name", GPU, "module.ptx"]).exits(0);
    ptx
}
