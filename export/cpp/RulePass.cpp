#include "RulePass.h"
#include "Driver.h"
#include "mlir/Pass/PassRegistry.h"

namespace plumb::support {
namespace {

class RulePass : public Pass {
public:
  RulePass(const PassInfo &info, const Settings &settings)
      : Pass(TypeID::getFromOpaquePointer(&info)), info(info) {
    if (settings.allowApproximate)
      allowApproximate = true;
    if (settings.forceOptional)
      forceOptional = true;
    if (!settings.enablePatterns.empty())
      enablePatterns = settings.enablePatterns;
    if (!settings.disablePatterns.empty())
      disablePatterns = settings.disablePatterns;
    for (const OptionInfo &option : info.options) {
      auto given = settings.given.find(option.name);
      std::string text =
          given == settings.given.end() ? option.initial.str() : given->second;
      llvm::cl::desc description("An option of the rules");
      if (option.kind == OptionInfo::Flag)
        flags.emplace_back(*this, option.name, description,
                           llvm::cl::init(text == "true"));
      else
        words.emplace_back(*this, option.name, description,
                           llvm::cl::init(text));
    }
  }

  StringRef getName() const override { return info.name; }
  StringRef getArgument() const override { return info.name; }
  StringRef getDescription() const override { return info.summary; }
  void getDependentDialects(DialectRegistry &registry) const override {
    addDependentDialects(info, registry);
  }

private:
  Settings getSettings() const {
    Settings settings;
    settings.allowApproximate = allowApproximate;
    settings.forceOptional = forceOptional;
    llvm::append_range(settings.enablePatterns, enablePatterns);
    llvm::append_range(settings.disablePatterns, disablePatterns);
    for (const Option<bool> &flag : flags)
      settings.setFlag(flag.ArgStr, flag);
    for (const Option<std::string> &word : words)
      settings.set(word.ArgStr, word.getValue());
    return settings;
  }

  bool canScheduleOn(RegisteredOperationName) const override { return true; }

  std::unique_ptr<Pass> clonePass() const override {
    auto clone = std::make_unique<RulePass>(info, getSettings());
    clone->rules = rules;
    return clone;
  }

  LogicalResult initialize(MLIRContext *context) override {
    rules = RuleSet::create(context, info, getSettings());
    session.reset();
    return success(rules != nullptr);
  }

  void runOnOperation() override {
    if (!session)
      session = std::make_unique<Session>(rules, &getContext());
    Operation *scope = session->anchor = getOperation();
    session->declared.clear();
    if ((rules->does(PassInfo::ConvertsFully) &&
         failed(convertStructure(*session, scope))) ||
        failed(applyRules(*session, scope)) ||
        failed(checkLegality(*session, scope)))
      signalPassFailure();
  }

  const PassInfo &info;
  Option<bool> allowApproximate{
      *this, "allow-approximate",
      llvm::cl::desc("Let approximate rules fire on ops without afn")};
  Option<bool> forceOptional{
      *this, "force-optional",
      llvm::cl::desc("For tests: fire optional rules that do not pay")};
  ListOption<std::string> enablePatterns{
      *this, "enable-patterns",
      llvm::cl::desc("Run these rules, and nothing else")};
  ListOption<std::string> disablePatterns{
      *this, "disable-patterns", llvm::cl::desc("Do not run these rules")};
  std::deque<Option<bool>> flags;
  std::deque<Option<std::string>> words;
  std::shared_ptr<const RuleSet> rules;
  /// Each thread has a pass of its own.
  std::unique_ptr<Session> session;
};

} // namespace

std::unique_ptr<Pass> createPass(const PassInfo &info,
                                 const Settings &settings) {
  return std::make_unique<RulePass>(info, settings);
}

void registerPass(const PassInfo &info) {
  mlir::registerPass([&info] { return createPass(info, {}); });
}

void addDependentDialects(const PassInfo &info, DialectRegistry &registry) {
  // A registry takes a dialect by its class, which is not linked here. So each
  // entry has a name of its own, and only asks for the dialect by name.
  for (StringRef dialect : info.builtDialects) {
    registry.insert(TypeID::get<void>(), ("plumb-loads-" + dialect).str(),
                    [dialect](MLIRContext *context) -> Dialect * {
                      context->getOrLoadDialect(dialect);
                      return nullptr;
                    });
  }
}

} // namespace plumb::support
