// Passes that run the exported patterns in MLIR's own drivers, as a user's
// would.

#include "Passes.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace {

using Run = LogicalResult (*)(Operation *);

LogicalResult applyGreedily(Operation *op,
                            const FrozenRewritePatternSet &patterns) {
  return applyPatternsGreedily(op, patterns,
                               GreedyRewriteConfig().enableFolding(false));
}

LogicalResult convert(Operation *op, RewritePatternSet patterns) {
  ConversionTarget target(*op->getContext());
  target.addLegalDialect("llvm", "spirv");
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  return applyPartialConversion(op, target, std::move(patterns), config);
}

LogicalResult toLlvm(Operation *op) {
  auto converter = plumb::createConvertArithToLlvmTypeConverter(op);
  RewritePatternSet patterns(op->getContext());
  plumb::populateConvertArithToLlvmPatterns(*converter, patterns);
  plumb::populateConvertMathToNvvmPatterns(*converter, patterns);
  return convert(op, std::move(patterns));
}

/// With a converter that holds an `index` in 16 bits.
LogicalResult toNarrowLlvm(Operation *op) {
  auto converter = plumb::createConvertArithToLlvmTypeConverter(op);
  converter->addConversion(
      [](IndexType type) { return IntegerType::get(type.getContext(), 16); });
  RewritePatternSet patterns(op->getContext());
  plumb::populateConvertArithToLlvmPatterns(*converter, patterns);
  return convert(op, std::move(patterns));
}

LogicalResult toSpirv(Operation *op) {
  auto converter = plumb::createConvertArithToSpirvTypeConverter(op);
  RewritePatternSet patterns(op->getContext()), later(op->getContext());
  plumb::populateConvertArithToSpirvPatterns(*converter, patterns);
  plumb::populateConvertArithToSpirvPostConversionPatterns(later);
  if (failed(convert(op, std::move(patterns))))
    return failure();
  return applyGreedily(op, std::move(later));
}

struct Lowering : PassWrapper<Lowering, OperationPass<>> {
  Lowering(StringRef name, Run lower) : name(name), lower(lower) {}
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Lowering)

  StringRef getArgument() const override { return name; }
  void getDependentDialects(DialectRegistry &registry) const override {
    plumb::getConvertArithToLlvmDependentDialects(registry);
    plumb::getConvertArithToSpirvDependentDialects(registry);
  }
  void runOnOperation() override {
    if (failed(lower(getOperation())))
      signalPassFailure();
  }

  StringRef name;
  Run lower;
};

/// Its threads share one frozen set.
struct Greedy : PassWrapper<Greedy, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Greedy)

  StringRef getArgument() const override { return "greedy"; }
  void getDependentDialects(DialectRegistry &registry) const override {
    plumb::getCanonicalizeDependentDialects(registry);
  }
  LogicalResult initialize(MLIRContext *context) override {
    RewritePatternSet all(context);
    plumb::populateCanonicalizePatterns(all);
    patterns = std::move(all);
    return success();
  }
  void runOnOperation() override {
    if (failed(applyGreedily(getOperation(), patterns)))
      signalPassFailure();
  }

  FrozenRewritePatternSet patterns;
};

void registerAll() {
  PassRegistration<Greedy>();
  registerPass([] { return std::make_unique<Lowering>("to-llvm", toLlvm); });
  registerPass([] {
    return std::make_unique<Lowering>("to-narrow-llvm", toNarrowLlvm);
  });
  registerPass([] { return std::make_unique<Lowering>("to-spirv", toSpirv); });
}

} // namespace

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Drivers", "1", registerAll};
}
