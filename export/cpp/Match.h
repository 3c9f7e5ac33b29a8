// What the matcher of a rule is written with.

#ifndef PLUMB_MATCH_H
#define PLUMB_MATCH_H

#include "RuleSet.h"
#include "mlir/IR/Value.h"

namespace plumb::support {

class Chain;
class Session;
struct OpView;

/// A pattern matches no op with more operands than this, and no rule makes one.
constexpr unsigned maxOperands = 256;

/// One result of an op that fits its definition, or nothing.
struct MatchedOp {
  const OpView *view = nullptr;
  unsigned result = 0;

  explicit operator bool() const { return view; }
  Value value() const;
  Value operand(unsigned index) const;
  /// Whether the bits `mask` of its packed flags and enums are `value`.
  bool hasModes(unsigned mask, unsigned value) const;
};

/// What one node of a pattern stands for.
struct MatchedNode {
  /// Null for an attribute, and for several operands of a chain.
  Value value;
  Ty type = nullptr;
  /// The op at this node, or the chain whose operands `group` has.
  const OpView *op = nullptr;
  ArrayRef<Value> group;
  const Constant *attribute = nullptr;
  /// Whether it stands for the container that holds `value`.
  bool isContainer = false;
};

class Match {
public:
  /// Shows `accept` each way in which a rule matches, until it returns true.
  static void search(Session &session, Platform &platform, const RuleInfo &rule,
                     const OpView &root, function_ref<bool(Match &)> accept);

  MatchedOp root() const;
  /// No op is seen from another region.
  MatchedOp definedBy(Value value, OpId op) const;
  bool isConstant(Value value) const;
  bool isSame(Value one, Value other) const;

  void bindOp(unsigned node, MatchedOp op);
  void bindAttribute(unsigned node, MatchedOp op, unsigned index);
  void bindValue(unsigned node, Value value);
  void bindContainer(unsigned node, Value value);
  /// Binds the operands that one want of a chain has taken.
  void bindRest(unsigned node, const Chain &chain, unsigned want);
  /// Binds those that its first wants have taken.
  void bindPrefix(unsigned node, const Chain &chain, unsigned wants);
  /// Says that every node is bound. `swaps` has a bit for each node whose first
  /// two operands are swapped.
  void offer(uint64_t swaps);

  Match(Session &session, Platform &platform, const RuleInfo &rule,
        const OpView &root)
      : session(session), platform(platform), rule(rule), rootOp(root) {}

  Session &session;
  Platform &platform;
  const RuleInfo &rule;
  const OpView &rootOp;
  SmallVector<MatchedNode, 8> nodes;
  uint64_t swaps = 0;
  /// Whether operands were swapped or regrouped.
  bool isSwapped = false;

private:
  friend class Chain;
  MatchedNode &reset(unsigned node);
  void bindGroup(unsigned node, const Chain &chain, ArrayRef<Value> group);

  function_ref<bool(Match &)> accept;
  bool isDone = false;
  /// The chains that are being handed out.
  SmallVector<const Chain *, 2> chains;
  /// How many more operands of chains may be tried, and matches offered.
  unsigned tries = 200000, offers = 256;
};

/// Hands out all the operands of a chain to its wants, in each way. A rest
/// takes one or more, and any other want takes one.
class Chain {
public:
  Chain(Match &match, MatchedOp op);
  Chain(const Chain &) = delete;
  ~Chain();

  void wantOp(OpId op);
  void wantConstant();
  void wantSame(Value value);
  void wantSameAsWant(unsigned earlier);
  /// Something else depends on which operand it is.
  void wantCertain();
  void wantAny();
  void wantRest();

  /// Goes on to the next way, if there is one.
  bool next();
  Value operand(unsigned want) const { return ordered[starts[want]]; }

private:
  friend class Match;
  struct Want {
    /// Those that ask most choose first.
    enum Demand { Form, Certain, Any, Rest } demand;
    const OpInfo *op = nullptr;
    bool isConstant = false;
    Value same = {};
    int sameWant = -1;
    /// What is left for it, its next choice, and what it has taken.
    SmallVector<Value, 4> left = {}, taken = {};
    unsigned choice = 0;
  };
  bool start();
  bool advance(unsigned level);
  bool mayTake(const Want &want, Value value) const;
  bool finish();
  bool mayRegroup(ArrayRef<Value> operands) const;

  Match &match;
  const OpView &view;
  SmallVector<Want, 4> wants;
  SmallVector<unsigned, 4> order;
  bool isAnyOrder = false, hasRest = false, isRegrouped = false;
  /// The operands in the order of the wants, and where each want's begin.
  SmallVector<Value, 8> ordered;
  SmallVector<unsigned, 4> starts;
};

/// Whether an op is proved to commute, or to associate, on values of a type.
bool areObligationsProved(Elem elem);

} // namespace plumb::support

#endif // PLUMB_MATCH_H
