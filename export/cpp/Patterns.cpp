#include "Patterns.h"
#include "Plan.h"
#include <mutex>

namespace plumb::support {

/// Threads share a frozen pattern set, so each borrows a session of its own.
class SessionPool {
public:
  SessionPool(std::shared_ptr<const RuleSet> rules, MLIRContext *context)
      : rules(std::move(rules)), context(context) {}

  /// Plans `rule` on `op`, and if it fires has `apply` change the IR.
  LogicalResult rewrite(const RuleInfo &rule, Operation *op,
                        Plan::Converter converter,
                        function_ref<void(Plan &)> apply) {
    std::unique_ptr<Session> session = borrow();
    Selector selector(*session, converter);
    const OpView *view =
        session->isSealed(op) ? nullptr : session->host.view(op);
    Plan *plan =
        view ? selector.select(
                   *view, session->getPlatformInside(op->getParentOp()), &rule)
             : nullptr;
    if (plan)
      apply(*plan);
    // The driver may change any op before the next call.
    session->forgetOps();
    session->declared.clear();
    std::lock_guard<std::mutex> lock(mutex);
    idle.push_back(std::move(session));
    return success(plan);
  }

private:
  std::unique_ptr<Session> borrow() {
    std::lock_guard<std::mutex> lock(mutex);
    return idle.empty() ? std::make_unique<Session>(rules, context)
                        : idle.pop_back_val();
  }

  std::shared_ptr<const RuleSet> rules;
  MLIRContext *context;
  std::mutex mutex;
  SmallVector<std::unique_ptr<Session>> idle;
};

namespace {

/// An earlier stage comes first, and then the cheaper result. MLIR's drivers
/// keep the order of patterns whose benefits are equal.
PatternBenefit getBenefit(const RuleInfo &rule) {
  constexpr unsigned perStage = 1000;
  return (RuleInfo::SplitChain - rule.stage + 1) * perStage -
         std::min(rule.cost, perStage - 1);
}

Value createCast(OpBuilder &builder, Type type, ValueRange inputs,
                 Location location) {
  return builder
      .create(location, builder.getStringAttr(getInfo(library.cast).name),
              inputs, type)
      ->getResult(0);
}

} // namespace

RewriteRule::RewriteRule(const PatternSetup &setup)
    : RewritePattern(getInfo(setup.rule.root).name, setup.benefit,
                     setup.context),
      rule(setup.rule), sessions(setup.sessions) {}

RewriteRule::~RewriteRule() = default;

LogicalResult RewriteRule::matchAndRewrite(Operation *op,
                                           PatternRewriter &rewriter) const {
  return sessions->rewrite(rule, op, nullptr, [&](Plan &plan) {
    SmallVector<Value, 2> values = plan.commit(rewriter, nullptr, nullptr);
    if (op->use_empty())
      rewriter.eraseOp(op);
    else if (rule.result < 0)
      rewriter.replaceOp(op, values);
    else
      rewriter.replaceAllUsesWith(op->getResult(rule.result),
                                  values[rule.result]);
  });
}

ConversionRule::ConversionRule(const PatternSetup &setup)
    : ConversionPattern(*setup.converter, getInfo(setup.rule.root).name,
                        setup.benefit, setup.context),
      rule(setup.rule), sessions(setup.sessions) {}

ConversionRule::~ConversionRule() = default;

LogicalResult
ConversionRule::matchAndRewrite(Operation *op, ArrayRef<ValueRange>,
                                ConversionPatternRewriter &rewriter) const {
  auto convert = [&](Value value) {
    return getTypeConverter()->convertType(value);
  };
  auto remap = [&](Value value) { return rewriter.getRemappedValue(value); };
  return sessions->rewrite(rule, op, convert, [&](Plan &plan) {
    rewriter.replaceOp(op, plan.commit(rewriter, remap, nullptr));
  });
}

void populatePatterns(const PassInfo &pass, const Settings &settings,
                      const TypeConverter *converter,
                      RewritePatternSet &patterns) {
  MLIRContext *context = patterns.getContext();
  std::shared_ptr<const RuleSet> rules =
      RuleSet::create(context, pass, settings);
  if (!rules)
    return;
  auto sessions = std::make_shared<SessionPool>(rules, context);
  bool isAfterConversion = pass.target != library.builtin && !converter;
  for (const OpInfo &op : library.ops) {
    // There is no op of a dialect that the host has, and has not loaded.
    StringRef dialect = op.name.split('.').first;
    if (rules->getRules(op.id()).empty() ||
        (!context->getLoadedDialect(dialect) &&
         context->getDialectRegistry().getDialectAllocator(dialect)))
      continue;
    for (const RuleInfo *rule : rules->getRules(op.id())) {
      if (rule->runsAfterConversion != isAfterConversion)
        continue;
      PatternSetup setup = {*rule, getBenefit(*rule), context, converter,
                            sessions};
      std::unique_ptr<RewritePattern> pattern(rule->createPattern
                                                  ? rule->createPattern(setup)
                                                  : new RewriteRule(setup));
      pattern->setDebugName(rule->name);
      patterns.add(std::move(pattern));
    }
  }
}

std::unique_ptr<TypeConverter> createTypeConverter(const PassInfo &pass,
                                                   const Settings &settings,
                                                   Operation *scope) {
  std::shared_ptr<const RuleSet> rules =
      RuleSet::create(scope->getContext(), pass, settings);
  if (!rules)
    return nullptr;
  auto session = std::make_shared<Session>(rules, scope->getContext());
  auto mutex = std::make_shared<std::mutex>();
  Platform *platform = &session->getPlatformInside(scope);
  auto converter = std::make_unique<TypeConverter>();
  converter->addConversion([=](Type type) -> Type {
    std::lock_guard<std::mutex> lock(*mutex);
    Ty converted =
        platform->convert(session->rules->pass.target, session->types.get(type),
                          /*isConstant=*/true);
    return converted ? converted->type : type;
  });
  converter->addSourceMaterialization(createCast);
  converter->addTargetMaterialization(createCast);
  return converter;
}

} // namespace plumb::support
