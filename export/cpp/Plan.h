// The ops that are to replace one op. All that can fail happens while a plan is
// made, which changes no IR.

#ifndef PLUMB_PLAN_H
#define PLUMB_PLAN_H

#include "Session.h"

namespace mlir {
class OpBuilder;
} // namespace mlir

namespace plumb::support {

class Draft;

/// A value that exists, or a result of a planned op. One with no type stands
/// for a failure, and whatever is given one fails too.
struct Ref {
  Ty type = nullptr;
  Value value = {};
  unsigned op = 0, result = 0;

  explicit operator bool() const { return type; }
};

/// Constants that a plan may use in place of new ones, by their op, value and
/// type. One counts only while it is in the block of the plan's root.
using ConstantPool =
    DenseMap<std::tuple<const OpInfo *, Attribute, Ty>, Operation *>;

class Plan {
public:
  /// Under MLIR's conversion driver, the type that a value is converted to.
  using Converter = function_ref<Type(Value)>;

  Plan(Session &session, Converter converter)
      : session(session), converter(converter) {}

  void start(const RuleInfo &rule, const OpView &root);

  Ref use(Value value) { return {session.types.get(value.getType()), value}; }
  /// Returns the first result. `attributes` has a value for each that the op
  /// declares.
  Ref add(const OpInfo &op, ArrayRef<Ref> operands, ArrayRef<Ty> results,
          unsigned modes = 0, ArrayRef<Attribute> attributes = {},
          ArrayRef<int64_t> position = {});
  /// Adds a lane move, if its op takes these types.
  Ref addMove(const OpInfo &op, ArrayRef<Ref> operands,
              ArrayRef<int64_t> position, Ty type, unsigned modes = 0);
  /// Adds a constant of the dialect of `user`.
  Ref addConstant(const OpInfo &user, Ty type, ArrayRef<APInt> words);
  Ref addCast(Ref value, Ty type);
  /// Looks through a cast, or else adds one.
  Ref castTo(Ref value, Ty type);
  Ref getResult(Ref first, unsigned result) const {
    return {ops[first.op].results[result], {}, first.op, result};
  }
  /// The op that defines a value, if it exists and is of this kind.
  const OpView *viewDefiningOp(Ref value, OpId op);

  /// Says what replaces the root, and returns whether the plan can be used.
  bool finish(ArrayRef<Ref> results);

  /// The cost of its ops, with that of the older ones that only it would use.
  uint64_t getCost();
  uint64_t getCostOfRoot();
  bool buildsNothing() const;
  bool isForConversionDriver() const { return bool(converter); }
  bool endsInCast() const;

  /// Creates the ops, and returns what replaces each result of the root. That
  /// is null for one that the rule leaves.
  SmallVector<Value, 2> commit(OpBuilder &builder,
                               function_ref<Value(Value)> remap,
                               SmallVectorImpl<Operation *> *created,
                               const ConstantPool *constants = nullptr);

  Session &session;
  const RuleInfo *rule = nullptr;
  const OpView *root = nullptr;
  /// See `Match::offer`.
  uint64_t swaps = 0;
  bool keepsForeignModes = false;
  /// How many rows or lanes the rule is applied to.
  int64_t pieces = 1;
  /// Why a rule that matched could not be used, if the user should know.
  std::string refusal;

private:
  struct PlannedOp {
    const OpInfo *info;
    Spelling spelling;
    unsigned modes;
    SmallVector<Ref, 3> operands;
    SmallVector<Ty, 1> results;
    SmallVector<NamedAttribute, 1> attributes;
    bool isLive;
  };
  Type getFunctionType(const PlannedOp &call);
  bool mayCall(const PlannedOp &call);
  void declare(OpBuilder &builder, const PlannedOp &call);
  bool isRoot(const PlannedOp &op);
  uint64_t getOwnCost(const OpInfo &op) const;
  uint64_t getOlderCost(Value value, unsigned depth,
                        SmallVectorImpl<Operation *> &seen);

  Converter converter;
  SmallVector<PlannedOp, 4> ops;
  SmallVector<Ref, 2> results;
};

/// Plans what a rule has drafted, on each row or lane of its root.
bool expand(const Draft &draft, Plan &plan);
/// Plans a fold that is no compiled rule: of poison, a lane move, a reduction
/// or a long chain.
bool foldByMeaning(Platform &platform, Plan &plan);
/// Plans a chain as its steps.
bool splitChain(Plan &plan);

/// Finds the rewrite of one op.
class Selector {
public:
  explicit Selector(Session &session, Plan::Converter converter = nullptr)
      : session(session), plans{{session, converter}, {session, converter}} {}

  /// The cheapest result of the first stage that has one, or on a tie that of
  /// the first rule, with the least `swaps`. It lasts until the next call.
  Plan *select(const OpView &root, Platform &platform,
               ArrayRef<const RuleInfo *> rules);

  /// See `Plan::refusal`.
  std::string refusal;

private:
  Plan &startPlan(const RuleInfo &rule, const OpView &root);
  void consider(Plan &plan, bool isMade);

  Session &session;
  Plan plans[2];
  Plan *best = nullptr;
};

} // namespace plumb::support

#endif // PLUMB_PLAN_H
