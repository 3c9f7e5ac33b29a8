// The bases that make a rule a pattern of MLIR's, and the type converter of a
// target.

#ifndef PLUMB_PATTERNS_H
#define PLUMB_PATTERNS_H

#include "Draft.h"
#include "mlir/Transforms/DialectConversion.h"

namespace plumb::support {

class SessionPool;

struct PatternSetup {
  const RuleInfo &rule;
  PatternBenefit benefit;
  MLIRContext *context;
  const TypeConverter *converter;
  std::shared_ptr<SessionPool> sessions;
};

/// A rule that converts no type.
class RewriteRule : public RewritePattern {
public:
  explicit RewriteRule(const PatternSetup &setup);
  ~RewriteRule() override;
  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const final;

private:
  const RuleInfo &rule;
  std::shared_ptr<SessionPool> sessions;
};

/// A rule of a pass that has a target. It fires only where the type converter
/// gives the types that the target does.
class ConversionRule : public ConversionPattern {
public:
  explicit ConversionRule(const PatternSetup &setup);
  ~ConversionRule() override;
  using ConversionPattern::matchAndRewrite;
  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<ValueRange> operands,
                  ConversionPatternRewriter &rewriter) const final;

private:
  const RuleInfo &rule;
  std::shared_ptr<SessionPool> sessions;
};

/// Adds the patterns of a pass. For one that has a target, those are with a
/// `converter` the patterns of the conversion, and without one those that run
/// after it.
void populatePatterns(const PassInfo &pass, const Settings &settings,
                      const TypeConverter *converter,
                      RewritePatternSet &patterns);

/// Converts types as the target of the pass does inside `scope`. Null if an
/// option is wrong.
std::unique_ptr<TypeConverter> createTypeConverter(const PassInfo &pass,
                                                   const Settings &settings,
                                                   Operation *scope);

} // namespace plumb::support

#endif // PLUMB_PATTERNS_H
