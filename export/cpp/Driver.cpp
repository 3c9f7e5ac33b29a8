#include "Driver.h"
#include "Match.h"
#include "Plan.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"

namespace plumb::support {
namespace {

/// How many rules may fire on account of one op, or of one of its lanes.
constexpr int64_t maxRewrites = 1000;
/// How many casts in a row are looked through.
constexpr unsigned maxCasts = 16;

/// An affine op takes a constant as a symbol anywhere, but a cast of one only
/// at the top of its scope.
bool isAffineSymbol(Session &session, Operation *op) {
  const OpInfo *info = session.host.getDefinition(op);
  if (!info || info->meaning != Meaning::Constant || op->getNumResults() != 1 ||
      !op->getResult(0).getType().isIndex() ||
      op->getParentOp()->hasTrait<OpTrait::AffineScope>())
    return false;
  return llvm::any_of(op->getUsers(), [&](Operation *user) {
    return session.host.isDeclared(user, StructureInfo::Affine);
  });
}

/// Each block after those that dominate it, and the unreachable ones last.
SmallVector<Block *> getBlocksInOrder(Region &region) {
  if (region.empty() || region.hasOneBlock())
    return SmallVector<Block *>(llvm::make_pointer_range(region));
  llvm::ReversePostOrderTraversal<Block *> reachable(&region.front());
  SetVector<Block *> blocks(reachable.begin(), reachable.end());
  blocks.insert_range(llvm::make_pointer_range(region));
  return SmallVector<Block *>(blocks.getArrayRef());
}

/// Rewrites the inside of one op that is isolated from above. An op that is
/// removed lives as long as the driver, so that no address is used again while
/// the session remembers it.
class Driver {
public:
  Driver(Session &session, bool &hasFailed)
      : session(session), rules(*session.rules), selector(session),
        hasFailed(hasFailed) {}
  Driver(const Driver &) = delete;
  ~Driver();

  void visitRegions(Operation *scope);

private:
  void visitBlock(Block &block, Platform &platform);
  void settle(Operation *op, Platform &platform);
  bool mayCommute(const OpView &view) const;
  bool reconcile(const OpView &view);
  void merge(const OpView &view);
  bool isRemovable(Operation *op);
  void replace(Operation *op, ArrayRef<Value> values, bool isExact);
  void remove(Operation *op, bool isReplaced = false);

  Session &session;
  const RuleSet &rules;
  Selector selector;
  bool &hasFailed;
  bool hasGivenUp = false;
  SmallVector<Operation *, 0> removed;
  /// The last settled op with each hash.
  DenseMap<size_t, const OpView *> settled;
  /// The settled constants, so that none is made only to be merged.
  ConstantPool constants;
};

Driver::~Driver() {
  session.forgetOps();
  for (Operation *op : removed)
    op->destroy();
}

void Driver::visitRegions(Operation *scope) {
  Platform &platform = session.getPlatformInside(scope);
  for (Region &region : scope->getRegions())
    for (Block *block : getBlocksInOrder(region))
      visitBlock(*block, platform);
}

void Driver::visitBlock(Block &block, Platform &platform) {
  SmallVector<Operation *, 0> ops(llvm::make_pointer_range(block));
  for (Operation *op : ops) {
    if (!op->getNumRegions()) {
      settle(op, platform);
    } else if (session.host.isDeclared(op, StructureInfo::Sealed)) {
      continue;
    } else if (op->hasTrait<OpTrait::IsIsolatedFromAbove>()) {
      settled.clear();
      Driver(session, hasFailed).visitRegions(op);
    } else {
      visitRegions(op);
    }
  }
  if (!rules.does(PassInfo::Cleanup) && !rules.does(PassInfo::Reconcile) &&
      !rules.does(PassInfo::ConvertsFully))
    return;
  ops.assign(llvm::pointer_iterator(block.begin()),
             llvm::pointer_iterator(block.end()));
  // In a graph region, a cast may come before the one that it undoes.
  for (Operation *op : ops)
    if (op->getBlock() && op->getNumResults() == 1 &&
        session.getCastSource(op->getResult(0)))
      reconcile(*session.host.view(op));
  for (Operation *op : llvm::reverse(ops))
    if (isRemovable(op) && (rules.does(PassInfo::Cleanup) ||
                            session.getCastSource(op->getResult(0))))
      remove(op);
}

void Driver::settle(Operation *first, Platform &platform) {
  SmallVector<Operation *, 16> pending = {first}, created;
  // An optional rule may match its own result for ever.
  int64_t fuel = rules.forceOptional ? 1 : maxRewrites;
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val();
    const OpView *view = op->getBlock() ? session.host.view(op) : nullptr;
    if (!view || reconcile(*view))
      continue;
    if (rules.does(PassInfo::Cleanup) && mayCommute(*view) &&
        session.getConstant(op->getOperand(0)) &&
        !session.getConstant(op->getOperand(1)) &&
        isAmong(view->info->name, rules.pass.folded))
      op->setOperands({op->getOperand(1), op->getOperand(0)});

    Plan *plan =
        selector.select(*view, platform, rules.getRules(view->info->id()));
    if (!plan && !selector.refusal.empty()) {
      emitError(op->getLoc(), selector.refusal);
      hasFailed = true;
    } else if (plan && plan->endsInCast() && isAffineSymbol(session, op)) {
      emitWarning(op->getLoc(), "this constant is not lowered, since an affine "
                                "op takes it as a symbol");
      plan = nullptr;
    } else if (plan && fuel-- <= 0) {
      if (!rules.forceOptional && !std::exchange(hasGivenUp, true))
        emitWarning(
            op->getLoc(),
            "the rules do not settle: rewriting stopped at its limit, with `")
            << plan->rule->name << "` still to fire";
      plan = nullptr;
    }
    if (!plan) {
      if (view->isChecked && (op != first || rules.does(PassInfo::Cleanup)))
        merge(*view);
      continue;
    }

    if (op == first || plan->rule->stage != RuleInfo::SplitChain)
      fuel += (plan->pieces - 1) * maxRewrites;
    OpBuilder builder(op);
    created.clear();
    replace(op, plan->commit(builder, nullptr, &created, &constants),
            !plan->rule->isApproximate);
    // Its other results may have rules of their own.
    pending.push_back(op);
    pending.append(created.rbegin(), created.rend());
  }
}

bool Driver::mayCommute(const OpView &view) const {
  return view.isChecked && view.info->is(OpInfo::Commutative) &&
         view.op->getNumOperands() == 2 && view.types[0] == view.types[1] &&
         llvm::all_of(view.types,
                      [](Ty type) { return areObligationsProved(type->elem); });
}

/// What a narrower type loses is unknown on the way back, so the original is
/// one thing that it could be.
bool Driver::reconcile(const OpView &view) {
  if (view.info->meaning != Meaning::Cast || !view.isChecked ||
      !(rules.does(PassInfo::Reconcile) || rules.does(PassInfo::ConvertsFully)))
    return false;
  Value source = view.op->getOperand(0), result = view.op->getResult(0);
  for (unsigned count = 0; source && source != result && count < maxCasts;
       ++count, source = session.getCastSource(source)) {
    if (source.getType() == result.getType()) {
      replace(view.op, source, true);
      return true;
    }
  }
  return false;
}

/// Replaces an op by an equal one above it in its block, if there is one.
void Driver::merge(const OpView &view) {
  Operation *op = view.op;
  bool commutes = mayCommute(view);
  size_t operands = 0;
  for (Value operand : op->getOperands())
    operands = operands * (commutes ? 1 : 31) + hash_value(operand);
  size_t hash = llvm::hash_combine(
      op->getBlock(), view.info, view.modes, operands, view.types.back(),
      op->getRawDictionaryAttrs(), llvm::hash_combine_range(view.attributes),
      llvm::hash_combine_range(view.position));
  // The two greatest keys are reserved.
  const OpView *&earlier = settled[hash >> 1];
  if (earlier && earlier->op != op &&
      earlier->op->getBlock() == op->getBlock() && earlier->info == view.info &&
      earlier->modes == view.modes && earlier->types == view.types &&
      earlier->attributes == view.attributes &&
      earlier->position == view.position &&
      earlier->op->getRawDictionaryAttrs() == op->getRawDictionaryAttrs() &&
      (llvm::equal(earlier->op->getOperands(), op->getOperands()) ||
       (commutes && llvm::equal(llvm::reverse(earlier->op->getOperands()),
                                op->getOperands())))) {
    replace(op, SmallVector<Value, 2>(earlier->op->getResults()), true);
    return;
  }
  earlier = &view;
  if (view.info->meaning == Meaning::Constant && !view.modes &&
      op->getRawDictionaryAttrs().empty())
    constants[{view.info, view.attributes[0]->attribute, view.types.back()}] =
        op;
}

bool Driver::isRemovable(Operation *op) {
  if (!op || !op->getBlock() || !op->getNumResults() || op->getNumRegions() ||
      !op->use_empty())
    return false;
  return session.host.viewChecked(op) ||
         (rules.does(PassInfo::Cleanup) &&
          session.host.isDeclared(op, StructureInfo::Pure));
}

void Driver::replace(Operation *op, ArrayRef<Value> values, bool isExact) {
  bool wasUsed = !op->use_empty();
  for (auto [result, value] : llvm::zip(op->getResults(), values)) {
    if (value && !result.use_empty()) {
      session.noteReplacement(result, value, isExact);
      result.replaceAllUsesWith(value);
    }
  }
  if (op->use_empty())
    remove(op, /*isReplaced=*/true);
  // What stands for an unused op stays, but not what only one result needed.
  for (Value value : values)
    if (value && wasUsed)
      remove(value.getDefiningOp());
}

/// Removes an unused op, and those that only it used.
void Driver::remove(Operation *first, bool isReplaced) {
  SmallVector<Operation *, 8> pending = {first};
  while (!pending.empty()) {
    Operation *op = pending.pop_back_val();
    if (!std::exchange(isReplaced, false) && !isRemovable(op))
      continue;
    for (Value operand : op->getOperands())
      pending.push_back(operand.getDefiningOp());
    op->dropAllReferences();
    op->remove();
    removed.push_back(op);
  }
}

/// The first type of an op that lets it remain, although it is illegal.
Type findLegalType(const PassInfo &pass, Operation *op) {
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  for (Type type : types) {
    auto shaped = dyn_cast<ShapedType>(type);
    for (Type part : {shaped ? shaped.getElementType() : type, type})
      if (isAmong(StringRef(spell(part)).split('<').first.ltrim('!'),
                  pass.legalTypes))
        return part;
  }
  return {};
}

} // namespace

LogicalResult applyRules(Session &session, Operation *scope) {
  bool hasFailed = false;
  if (!session.isSealed(scope) &&
      !session.host.isDeclared(scope, StructureInfo::Sealed))
    Driver(session, hasFailed).visitRegions(scope);
  return failure(hasFailed);
}

LogicalResult checkLegality(Session &session, Operation *scope) {
  constexpr unsigned maxErrors = 100;
  const PassInfo &pass = session.rules->pass;
  if (session.rules->isRestricted || pass.illegal.empty())
    return success();
  DenseMap<OperationName, bool> illegal;
  unsigned errors = 0;
  scope->walk<WalkOrder::PreOrder>([&](Operation *op) {
    StringRef name = op->getName().getStringRef();
    auto [entry, isNew] = illegal.try_emplace(op->getName());
    if (isNew)
      entry->second = pass.isIllegal(name);
    if (op != scope && entry->second && !isAffineSymbol(session, op)) {
      if (Type type = findLegalType(pass, op)) {
        emitWarning(op->getLoc())
            << "'" << name << "' is left as it is, since the type " << type
            << " is legal";
      } else {
        op->emitError() << "failed to legalize operation '" << name
                        << "' that was explicitly marked illegal";
        ++errors;
      }
    }
    if (errors == maxErrors)
      return WalkResult::interrupt();
    return session.host.isDeclared(op, StructureInfo::Sealed)
               ? WalkResult::skip()
               : WalkResult::advance();
  });
  return failure(errors > 0);
}

} // namespace plumb::support
