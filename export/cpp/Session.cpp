#include "Session.h"
#include "Draft.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"

namespace plumb::support {
namespace {

/// How far back known bits are looked for. What is known already is no step.
constexpr unsigned maxDepth = 8;

/// The width that the op's own data layout gives `index`, or zero.
uint64_t getLayoutBits(Operation *op) {
  auto spec = op->getAttrOfType<DataLayoutSpecInterface>("dlti.dl_spec");
  if (!spec)
    return 0;
  for (DataLayoutEntryInterface entry : spec.getEntries()) {
    if (!isa_and_nonnull<IndexType>(dyn_cast<Type>(entry.getKey())))
      continue;
    auto width = dyn_cast<IntegerAttr>(entry.getValue());
    return std::max<uint64_t>(width ? width.getValue().getLimitedValue() : 0,
                              1);
  }
  return 0;
}

} // namespace

Session::Session(std::shared_ptr<const RuleSet> rules, MLIRContext *context)
    : rules(std::move(rules)), host(context) {}

Session::~Session() = default;

Platform &Session::getPlatformInside(Operation *scope) {
  SmallVector<Attribute> attributes(library.targets.size());
  uint64_t layoutBits = 0;
  for (; scope; scope = scope->getParentOp()) {
    for (auto [target, attribute] : llvm::zip(library.targets, attributes))
      if (!attribute && !target.attribute.empty())
        attribute = scope->getAttr(target.attribute);
    layoutBits = layoutBits ? layoutBits : getLayoutBits(scope);
  }
  std::vector<uintptr_t> key = {uintptr_t(layoutBits)};
  for (Attribute attribute : attributes)
    key.push_back(reinterpret_cast<uintptr_t>(attribute.getAsOpaquePointer()));
  return platforms.try_emplace(key, *rules, types, attributes, layoutBits)
      .first->second;
}

bool Session::isSealed(Operation *op) {
  while ((op = op->getParentOp()))
    if (host.isDeclared(op, StructureInfo::Sealed))
      return true;
  return false;
}

const Constant *Session::getConstant(Value value) {
  if (const OpView *view = host.viewDefiningOp(value, Meaning::Constant))
    return view->attributes[0];
  return loweredConstants.lookup(value);
}

Value Session::getCastSource(Value value) {
  const OpView *cast = host.viewDefiningOp(value, Meaning::Cast);
  return cast ? cast->op->getOperand(0) : Value();
}

KnownBits Session::getKnownBits(Value value, unsigned indexBits,
                                unsigned depth) {
  if (auto found = knownBits.find({value, indexBits}); found != knownBits.end())
    return found->second;
  Elem elem = types.get(value.getType())->elem;
  unsigned width = std::max(elem->bits(indexBits), 1u);
  KnownBits known = {
      {APInt(width, 0), APInt(width, 0), APInt::getSignMask(width)},
      elem->isIndex()};
  const Constant *constant = getConstant(value);
  if (constant && !constant->words.empty()) {
    for (APInt &mask : known.masks)
      mask.setAllBits();
    for (const APInt &stored : constant->words) {
      APInt word = stored.trunc(width);
      known.masks[0] &= ~word;
      known.masks[1] &= word;
      known.masks[2] &= word.isNegative() ? word : ~word;
    }
  } else if (depth >= maxDepth) {
    return known;
  } else if (const OpView *view = host.view(value.getDefiningOp())) {
    unsigned result = cast<OpResult>(value).getResultNumber();
    // The op may mean something else under other target attributes.
    Operation *scope = view->op->getParentOp();
    if (!lastPlatform || scope != lastScope)
      lastPlatform = &getPlatformInside(lastScope = scope);
    Platform &platform = *lastPlatform;
    for (const RuleInfo *rule : rules->getTransferFunctions(view->info->id())) {
      if (unsigned(std::max(rule->result, 0)) != result)
        continue;
      Match::search(*this, platform, *rule, *view, [&](Match &match) {
        Draft(match).addKnownBits(known, indexBits, depth + 1);
        return false;
      });
    }
  }
  return knownBits[{value, indexBits}] = known;
}

void Session::noteReplacement(Value from, Value to, bool isExact) {
  // What was derived from a value that may be poison need not hold of its
  // replacement.
  if (knownBits.contains({from, 32}) || knownBits.contains({from, 64}))
    knownBits.clear();
  if (const Constant *constant = isExact ? getConstant(from) : nullptr;
      constant && getCastSource(to))
    loweredConstants.try_emplace(to, constant);
}

void Session::forgetOps() {
  host.forgetOps();
  knownBits.clear();
  loweredConstants.clear();
  lastPlatform = nullptr;
}

} // namespace plumb::support
