// The pass `plumb-expect`, which runs one file of the cases in test/.
//
// A case is a line `// CASE:` and a function. If the function must change, the
// line `// GIVES:` and the new function follow. Each of the other directives
// holds until it is given again:
//
//   // RULE:        what is tested
//   // PASS:        the pipeline that runs
//   // KNOWN-BITS:  in its place, the width of `index` at which each
//                   "plumb.known_bits" becomes its three masks
//   // MODULE:      the attributes of the module around the function

#include "Session.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/MemoryBuffer.h"

namespace plumb::support {
namespace {

struct Case {
  unsigned line = 0;
  StringRef rule, purpose, pipeline, attributes;
  /// Zero unless known bits are tested.
  unsigned indexBits = 0;
  std::string input, output;
};

std::vector<Case> readCases(StringRef text) {
  std::vector<Case> cases;
  Case next;
  std::string *body = nullptr;
  while (!text.empty()) {
    StringRef line;
    std::tie(line, text) = text.split('\n');
    ++next.line;
    if (line.consume_front("// RULE:")) {
      next.rule = line.trim();
    } else if (line.consume_front("// PASS:")) {
      next.pipeline = line.trim();
      next.indexBits = 0;
    } else if (line.consume_front("// KNOWN-BITS:")) {
      next.indexBits = line.trim() == "32" ? 32 : 64;
    } else if (line.consume_front("// MODULE:")) {
      next.attributes = line.trim();
    } else if (line.consume_front("// CASE:")) {
      next.purpose = line.trim();
      body = &cases.emplace_back(next).input;
    } else if (body && line.starts_with("// GIVES:")) {
      body = &cases.back().output;
    } else if (body) {
      body->append(line.begin(), line.end()).push_back('\n');
    }
  }
  return cases;
}

/// Gives equal numbers to ops that are the same expression, wherever they stand
/// and however often.
class Numbering {
public:
  /// A number for each function and declaration, in no order.
  std::vector<uintptr_t> describe(ModuleOp module) {
    std::vector<uintptr_t> numbers;
    for (Operation &op : *module.getBody())
      numbers.push_back(get(&op));
    llvm::sort(numbers);
    return numbers;
  }

private:
  template <typename T> static uintptr_t getAddress(T unique) {
    return reinterpret_cast<uintptr_t>(unique.getAsOpaquePointer());
  }

  /// An op that is not registered may have an attribute in either place.
  static DictionaryAttr getAttributes(Operation *op) {
    // A parser spells out defaults that a builder of a function leaves unset.
    if (op->getNumRegions())
      return Builder(op).getDictionaryAttr(llvm::filter_to_vector(
          op->getAttrDictionary(), [](NamedAttribute attribute) {
            return attribute.getName() == "sym_name" ||
                   attribute.getName() == "function_type";
          }));
    NamedAttrList all(op->getRawDictionaryAttrs());
    if (auto properties =
            dyn_cast_if_present<DictionaryAttr>(op->getPropertiesAsAttribute()))
      for (NamedAttribute property : properties)
        all.set(property.getName(), property.getValue());
    // A tensor with no lanes has one value, in several spellings.
    for (NamedAttribute attribute : all.getDictionary(op->getContext()))
      if (auto lanes = dyn_cast<DenseElementsAttr>(attribute.getValue());
          lanes && lanes.empty())
        all.set(attribute.getName(), TypeAttr::get(lanes.getType()));
    return all.getDictionary(op->getContext());
  }

  static Value skipCancellingCasts(Value value) {
    Value source = value;
    while (auto cast = source.getDefiningOp<UnrealizedConversionCastOp>()) {
      if (cast->getNumOperands() != 1 || cast->getNumResults() != 1)
        break;
      source = cast->getOperand(0);
      if (source.getType() == value.getType())
        value = source;
    }
    return value;
  }

  uintptr_t get(Operation *op) {
    if (uintptr_t known = numberOf.lookup(op))
      return known;
    std::vector<uintptr_t> key = {getAddress(op->getName()),
                                  getAddress(getAttributes(op)),
                                  op->getNumResults(), op->getNumOperands()};
    for (Type type : op->getResultTypes())
      key.push_back(getAddress(type));
    for (Value written : op->getOperands()) {
      Value operand = skipCancellingCasts(written);
      if (auto result = dyn_cast<OpResult>(operand))
        key.insert(key.end(),
                   {get(result.getOwner()), result.getResultNumber()});
      else
        key.insert(key.end(), {0, cast<BlockArgument>(operand).getArgNumber()});
    }
    for (Region &region : op->getRegions())
      for (Block &block : region)
        key.push_back(get(&block.back()));
    return numberOf[op] =
               numbers.try_emplace(key, numbers.size() + 1).first->second;
  }

  std::map<std::vector<uintptr_t>, uintptr_t> numbers;
  DenseMap<Operation *, uintptr_t> numberOf;
};

void replaceProbes(Session &session, ModuleOp module, unsigned indexBits) {
  module.walk([&](Operation *probe) {
    if (probe->getName().getStringRef() != "plumb.known_bits")
      return;
    KnownBits known = session.getKnownBits(probe->getOperand(0), indexBits);
    OpBuilder builder(probe);
    for (auto [result, mask] : llvm::zip(probe->getResults(), known.masks)) {
      auto shaped = dyn_cast<ShapedType>(result.getType());
      Type elem = shaped ? shaped.getElementType() : result.getType();
      Attribute value = IntegerAttr::get(
          elem, elem.isIndex() ? mask.sext(IndexType::kInternalStorageBitWidth)
                               : mask);
      OperationState state(probe->getLoc(), "plumb.mask");
      state.addTypes(result.getType());
      state.addAttribute("value", shaped ? DenseElementsAttr::get(shaped, value)
                                         : value);
      result.replaceAllUsesWith(builder.create(state)->getResult(0));
    }
  });
  session.forgetOps();
}

/// Runs cases in a context of its own, in which any dialect may be loaded.
class Runner {
public:
  enum Verdict { Passed, Failed, Unsupported };

  explicit Runner(const DialectRegistry &registry)
      : context(registry, MLIRContext::Threading::DISABLED),
        handler(&context, [this](Diagnostic &diagnostic) {
          log += diagnostic.str() + "\n";
        }) {
    context.allowUnregisteredDialects();
    context.printOpOnDiagnostic(false);
  }

  /// Unless the case passes, `log` says why not.
  Verdict run(const Case &test) {
    log.clear();
    OwningOpRef<ModuleOp> module = parse(test, test.input);
    OwningOpRef<ModuleOp> expected =
        parse(test, test.output.empty() ? test.input : test.output);
    // Only an op or a flag that the host lacks excuses the output of an input
    // that it takes.
    if (!module || failed(verifyContents(*module)) || !expected)
      return Unsupported;
    if (failed(rewrite(test, *module)))
      return Failed;
    Numbering numbering;
    if (succeeded(verifyContents(*expected)) &&
        succeeded(verifyContents(*module)) &&
        numbering.describe(*module) == numbering.describe(*expected))
      return Passed;
    llvm::raw_string_ostream out(log);
    out << "the input is\n"
        << StringRef(test.input).trim() << "\nand should give\n"
        << (test.output.empty() ? "no change" : StringRef(test.output).trim())
        << "\nbut it gives\n"
        << *module << "\n";
    return Failed;
  }

  std::string log;

private:
  /// The module's own attributes have only the words of the real ones.
  static LogicalResult verifyContents(ModuleOp module) {
    return success(llvm::all_of(*module.getBody(), [](Operation &op) {
      return succeeded(verify(&op));
    }));
  }

  OwningOpRef<ModuleOp> parse(const Case &test, StringRef text) {
    return parseSourceString<ModuleOp>(
        ("module attributes {" + test.attributes + "} {\n" + text + "}").str(),
        ParserConfig(&context, /*verifyAfterParse=*/false));
  }

  LogicalResult rewrite(const Case &test, ModuleOp module) {
    if (test.indexBits) {
      static const PassInfo noRules = {
          "", "", library.builtin, [](RuleList &) {}, {}, {}, {}, {}, {},
          {}, 0};
      if (!session)
        session.emplace(RuleSet::create(&context, noRules, {}), &context);
      replaceProbes(*session, module, test.indexBits);
      return success();
    }
    if (!passes || pipeline != test.pipeline) {
      pipeline = test.pipeline;
      passes.emplace(&context);
      passes->enableVerifier(false);
      llvm::raw_string_ostream out(log);
      if (failed(parsePassPipeline(pipeline, *passes, out))) {
        passes.reset();
        return failure();
      }
    }
    return passes->run(module);
  }

  MLIRContext context;
  ScopedDiagnosticHandler handler;
  StringRef pipeline;
  std::optional<PassManager> passes;
  std::optional<Session> session;
};

class ExpectPass : public PassWrapper<ExpectPass, OperationPass<>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ExpectPass)

  ExpectPass() = default;
  ExpectPass(const ExpectPass &other) : PassWrapper(other) {}

  StringRef getArgument() const override { return "plumb-expect"; }
  StringRef getDescription() const override {
    return "Run a file of the cases that `plumb export` wrote";
  }

private:
  void runOnOperation() override {
    auto buffer = llvm::MemoryBuffer::getFile(path);
    if (!buffer) {
      llvm::errs() << "error: cannot read '" << path
                   << "': " << buffer.getError().message() << "\n";
      return signalPassFailure();
    }
    Runner runner(getContext().getDialectRegistry());
    unsigned counts[3] = {};
    // For each rule that must fire somewhere, whether it was seen to.
    llvm::MapVector<StringRef, bool> hasFired;
    for (const Case &test : readCases((*buffer)->getBuffer())) {
      Runner::Verdict verdict = runner.run(test);
      ++counts[verdict];
      if (!test.output.empty())
        hasFired[test.rule] |= verdict != Runner::Unsupported;
      if (verdict == Runner::Passed)
        continue;
      bool isError = verdict == Runner::Failed;
      llvm::errs() << path << ":" << test.line
                   << (isError ? ": error: " : ": unsupported: ") << test.rule
                   << ": " << test.purpose << ": ";
      if (isError)
        llvm::errs() << test.pipeline << " {" << test.attributes << "}\n"
                     << runner.log;
      else
        llvm::errs() << StringRef(runner.log).split('\n').first << "\n";
    }
    for (auto [rule, isTested] : hasFired)
      if (!isTested)
        llvm::errs() << "warning: this host supports no case that fires: "
                     << rule << "\n";
    llvm::errs() << counts[Runner::Passed] << " passed, "
                 << counts[Runner::Failed] << " failed, "
                 << counts[Runner::Unsupported] << " unsupported\n";
    if (counts[Runner::Failed] || !counts[Runner::Passed])
      signalPassFailure();
  }

  Option<std::string> path{*this, "cases", llvm::cl::desc("The file to run")};
};

} // namespace
} // namespace plumb::support

namespace plumb {

void registerExpectPass() {
  // The plugin of another export may have one already.
  if (!mlir::PassInfo::lookup("plumb-expect"))
    mlir::PassRegistration<support::ExpectPass>();
}

} // namespace plumb
