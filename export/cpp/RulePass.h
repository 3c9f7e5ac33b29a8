// The one class behind every pass.

#ifndef PLUMB_RULEPASS_H
#define PLUMB_RULEPASS_H

#include "RuleSet.h"
#include "mlir/Pass/Pass.h"

namespace plumb::support {

std::unique_ptr<Pass> createPass(const PassInfo &info,
                                 const Settings &settings);

void registerPass(const PassInfo &info);

/// Has the pass manager load the dialects that a pass builds, if the host has
/// them.
void addDependentDialects(const PassInfo &info, DialectRegistry &registry);

} // namespace plumb::support

#endif // PLUMB_RULEPASS_H
