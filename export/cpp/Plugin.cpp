// The entry point for `mlir-opt --load-pass-plugin`. Leave this file out where
// the passes are linked into a tool.

#include "mlir/Tools/Plugins/PassPlugin.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/Compiler.h"

namespace plumb {
// Hidden, so that those of a plugin that was loaded earlier are not called.
LLVM_LIBRARY_VISIBILITY void registerPasses();
LLVM_LIBRARY_VISIBILITY void registerExpectPass();
} // namespace plumb

static void registerAll() {
  using namespace plumb;
  registerPasses();
  registerExpectPass();
}

extern "C" LLVM_ATTRIBUTE_WEAK ::mlir::PassPluginLibraryInfo
mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Plumb", LLVM_VERSION_STRING, registerAll};
}
