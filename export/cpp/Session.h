// What one thread remembers while it rewrites.

#ifndef PLUMB_SESSION_H
#define PLUMB_SESSION_H

#include "Host.h"
#include "Platform.h"
#include "llvm/ADT/DenseSet.h"
#include <map>

namespace plumb::support {

/// The masks of bits that are known of an integer, unless it is poison.
enum class Fact { Zeros, Ones, SignCopies };

struct KnownBits {
  /// One for each `Fact`.
  APInt masks[3];
  /// Whether they may differ at another width of `index`.
  bool usesIndex = false;
};

class Session {
public:
  Session(std::shared_ptr<const RuleSet> rules, MLIRContext *context);
  ~Session();

  /// The platform of the ops in the regions of `scope`, which may be null.
  Platform &getPlatformInside(Operation *scope);
  /// Whether the op is in a region that must not be rewritten.
  bool isSealed(Operation *op);

  const Constant *getConstant(Value value);
  /// The value that `value` is a boundary cast of, or null.
  Value getCastSource(Value value);
  /// What is true of every lane. `depth` counts the transfer functions that are
  /// waiting for the answer.
  KnownBits getKnownBits(Value value, unsigned indexBits, unsigned depth = 0);

  /// Call this before `to` takes the place of `from`.
  void noteReplacement(Value from, Value to, bool isExact);
  /// Call this once an op that was looked at may have changed or been erased.
  void forgetOps();

  const std::shared_ptr<const RuleSet> rules;
  Host host;
  TypeTable &types = host.types;
  /// If it is set, nothing outside this op may be changed.
  Operation *anchor = nullptr;
  /// The library functions that each symbol table is known to declare.
  DenseSet<std::pair<Operation *, const OpInfo *>> declared;

private:
  std::map<std::vector<uintptr_t>, Platform> platforms;
  Operation *lastScope = nullptr;
  Platform *lastPlatform = nullptr;
  DenseMap<std::pair<Value, unsigned>, KnownBits> knownBits;
  /// A constant that has been lowered is still one, behind its cast.
  DenseMap<Value, const Constant *> loweredConstants;
};

} // namespace plumb::support

#endif // PLUMB_SESSION_H
