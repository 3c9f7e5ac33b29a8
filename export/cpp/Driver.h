// What the passes do to the IR.

#ifndef PLUMB_DRIVER_H
#define PLUMB_DRIVER_H

#include "Session.h"

namespace plumb::support {

/// Rewrites each op in `scope` once, in order, and then in turn the ops that
/// its rule builds. Unlike MLIR's drivers it takes the cheapest result of all
/// the rules that fire, and it never runs one of MLIR's own folders.
LogicalResult applyRules(Session &session, Operation *scope);

/// Gives each op in `scope` that only hands values on the converted types, with
/// a cast for each value.
LogicalResult convertStructure(Session &session, Operation *scope);

/// Reports each illegal op in `scope`.
LogicalResult checkLegality(Session &session, Operation *scope);

} // namespace plumb::support

#endif // PLUMB_DRIVER_H
