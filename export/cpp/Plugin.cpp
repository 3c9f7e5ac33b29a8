// The entry point for `mlir-opt --load-pass-plugin`. Leave this file out where
// the passes are linked into a tool.

#include "Passes.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "llvm/Config/llvm-config.h"

namespace plumb {
void registerExpectPass();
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
