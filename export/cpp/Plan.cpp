#include "Plan.h"
#include "Draft.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/SymbolTable.h"
#include "llvm/ADT/StringExtras.h"

namespace plumb::support {
namespace {

/// What an op that the pass forbids costs.
constexpr uint64_t illegalCost = uint64_t(1) << 32;
/// How many older ops in a row a cost looks at, and how many in all.
constexpr unsigned maxOlder = 4, maxCounted = 256;

/// The op around `op` that is directly in a symbol table, or null.
Operation *getSymbolAround(Operation *op) {
  for (; op->getParentOp(); op = op->getParentOp())
    if (op->getParentOp()->hasTrait<OpTrait::SymbolTable>())
      return op;
  return nullptr;
}

std::string spellAll(ArrayRef<Ty> types) {
  return llvm::join(
      llvm::map_range(types, [](Ty type) { return spell(type->type); }), ", ");
}

} // namespace

void Plan::start(const RuleInfo &newRule, const OpView &newRoot) {
  rule = &newRule;
  root = &newRoot;
  swaps = 0;
  keepsForeignModes = root->hasForeignMode;
  pieces = 1;
  refusal.clear();
  ops.clear();
}

Ref Plan::add(const OpInfo &op, ArrayRef<Ref> operands, ArrayRef<Ty> types,
              unsigned modes, ArrayRef<Attribute> attributes,
              ArrayRef<int64_t> position) {
  Host &host = session.host;
  if (llvm::any_of(operands, [](Ref operand) { return !operand; }) ||
      llvm::is_contained(types, nullptr))
    return {};
  std::optional<Spelling> spelling = host.spellOp(op, modes, keepsForeignModes);
  if (!spelling)
    return {};
  PlannedOp made = {&op,
                    *spelling,
                    modes,
                    SmallVector<Ref, 3>(operands),
                    SmallVector<Ty, 1>(types),
                    {},
                    false};
  auto hold = [&](StringRef name, Attribute value) {
    return value &&
           host.accepts(spelling->name,
                        made.attributes.emplace_back(
                            StringAttr::get(value.getContext(), name), value));
  };
  for (const ParamInfo &param : op.params)
    if (!param.attribute.empty() &&
        !hold(param.attribute, attributes.consume_front()))
      return {};
  if (op.position &&
      !hold(op.position->attribute, host.spellPosition(*op.position, position)))
    return {};
  if (op.unpack) {
    std::string head = op.is(OpInfo::PackedForLlvm) ? "!llvm" : "!spirv";
    made.results = {session.types.get(
        session.types.parseType(head + ".struct<(" + spellAll(types) + ")>"))};
  }
  if (!made.results[0] || (op.isExtern() && !mayCall(made)))
    return {};
  ops.push_back(std::move(made));
  return {ops.back().results[0], {}, unsigned(ops.size() - 1)};
}

Ref Plan::addMove(const OpInfo &op, ArrayRef<Ref> given,
                  ArrayRef<int64_t> position, Ty type, unsigned modes) {
  SmallVector<Ref, 4> operands(given);
  if (takesLane(op))
    operands.push_back(
        addConstant(op, session.types.getScalar(session.types.getInt(64)),
                    APInt(64, position.empty() ? 0 : position[0])));
  SmallVector<Ty, 4> types;
  for (Ref operand : operands)
    types.push_back(operand.type);
  types.push_back(type);
  bool broadcasts = false;
  if (llvm::is_contained(types, nullptr) ||
      !session.host.fits(op, types, position, broadcasts))
    return {};
  return add(op, operands, type, modes, {}, position);
}

Ref Plan::addConstant(const OpInfo &user, Ty type, ArrayRef<APInt> words) {
  const OpInfo *op = session.host.findConstantOp(user, type);
  return op ? add(*op, {}, type, 0, session.types.makeConstant(type, words))
            : Ref();
}

Ref Plan::addCast(Ref value, Ty type) {
  return value.type == type ? value : add(getInfo(library.cast), value, type);
}

Ref Plan::castTo(Ref value, Ty type) {
  if (!value || !type || value.type == type)
    return type ? value : Ref();
  if (!value.value) {
    const PlannedOp &op = ops[value.op];
    bool isUndone =
        op.info->meaning == Meaning::Cast && op.operands[0].type == type;
    return isUndone ? op.operands[0] : addCast(value, type);
  }
  if (Value source = session.getCastSource(value.value);
      source && source.getType() == type->type)
    return use(source);
  // The conversion driver has the converted value.
  if (converter)
    return {type, value.value};
  return addCast(value, type);
}

const OpView *Plan::viewDefiningOp(Ref value, OpId op) {
  if (!value.value || value.value.getType() != value.type->type)
    return nullptr;
  const OpView *view =
      session.host.viewDefiningOp(value.value, getInfo(op).meaning);
  return view && view->info->id() == op ? view : nullptr;
}

Type Plan::getFunctionType(const PlannedOp &call) {
  SmallVector<Ty> arguments;
  for (Ref operand : call.operands)
    arguments.push_back(operand.type);
  return session.types.parseType("!llvm.func<" + spellAll(call.results) + " (" +
                                 spellAll(arguments) + ")>");
}

bool Plan::mayCall(const PlannedOp &call) {
  Operation *symbol = getSymbolAround(root->op);
  Operation *table = symbol ? symbol->getParentOp() : nullptr;
  if (session.declared.contains({table, call.info}))
    return true;
  Type type = getFunctionType(call);
  if (!table || !type || !session.host.findOp("llvm.func"))
    return false;
  Operation *found =
      SymbolTable::lookupSymbolIn(table, call.info->name.drop_front());
  if (!found) {
    if (!session.anchor || session.anchor->isAncestor(table))
      return true;
    refusal = ("this op needs a declaration of '" + call.info->name +
               "': run the pass on the module that holds it")
                  .str();
    return false;
  }
  if (found->getName().getStringRef() == "llvm.func" &&
      found->getAttr("function_type") == TypeAttr::get(type) &&
      found->getRegion(0).empty()) {
    session.declared.insert({table, call.info});
    return true;
  }
  refusal = ("this op needs the library function '" + call.info->name +
             "', but that name is taken")
                .str();
  return false;
}

void Plan::declare(OpBuilder &builder, const PlannedOp &call) {
  Operation *symbol = getSymbolAround(root->op);
  if (!session.declared.insert({symbol->getParentOp(), call.info}).second)
    return;
  Spelling function = {
      *session.host.findOp("llvm.func"), {}, builder.getDictionaryAttr({})};
  Operation *op = createOp(function, root->op->getLoc(), {}, {}, /*regions=*/1);
  op->setAttr("sym_name", builder.getStringAttr(call.info->name.drop_front()));
  op->setAttr("function_type", TypeAttr::get(getFunctionType(call)));
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(symbol);
  builder.insert(op);
}

/// Whether a planned op is the root again, so that rewriting would never end.
bool Plan::isRoot(const PlannedOp &op) {
  if (op.info != root->info || op.modes != root->modes ||
      op.operands.size() != root->op->getNumOperands() ||
      op.results.back() != root->types.back())
    return false;
  for (auto [planned, operand] :
       llvm::zip(op.operands, root->op->getOperands())) {
    if (planned.value == operand && planned.type->type == operand.getType())
      continue;
    const Constant *old = session.getConstant(operand);
    if (!old || old->type != planned.type)
      return false;
    if (planned.value
            ? session.getConstant(planned.value) != old
            : ops[planned.op].info->meaning != Meaning::Constant ||
                  ops[planned.op].attributes[0].getValue() != old->attribute)
      return false;
  }
  return llvm::all_of(op.attributes, [&](NamedAttribute attribute) {
    return root->op->getAttr(attribute.getName()) == attribute.getValue();
  });
}

bool Plan::finish(ArrayRef<Ref> given) {
  Operation *op = root->op;
  ResultRange replaced = rule->result < 0
                             ? op->getResults()
                             : op->getResults().slice(rule->result, 1);
  if (given.size() != replaced.size())
    return false;
  if (rule->result >= 0) {
    // The conversion driver replaces an op whole.
    for (Value other : op->getResults())
      if (other != replaced[0] && !other.use_empty() &&
          (converter || replaced[0].use_empty()))
        return false;
  }
  results.assign(given.begin(), given.end());
  for (auto [result, old] : llvm::zip(results, replaced)) {
    if (!result || result.type->type != old.getType() ||
        (result.value && result.value.getDefiningOp() == op))
      return false;
    bool isAsMatched = result.value && result.value.getType() == old.getType();
    // The conversion driver makes its own casts, and an unused value needs
    // none.
    if (!result.value && ops[result.op].info->meaning == Meaning::Cast &&
        (converter || old.use_empty()))
      result = ops[result.op].operands[0];
    if (converter &&
        ((!isAsMatched && converter(old) != result.type->type) ||
         (result.value && converter(result.value) != converter(old))))
      return false;
    if (!result.value)
      ops[result.op].isLive = true;
  }
  for (const PlannedOp &planned : llvm::reverse(ops)) {
    if (!planned.isLive)
      continue;
    if (isRoot(planned))
      return false;
    for (Ref operand : planned.operands) {
      if (!operand.value)
        ops[operand.op].isLive = true;
      else if (converter && converter(operand.value) != operand.type->type)
        return false;
    }
  }
  return true;
}

bool Plan::buildsNothing() const {
  return llvm::none_of(ops, [](const PlannedOp &op) { return op.isLive; });
}

bool Plan::endsInCast() const {
  return !results[0].value && ops[results[0].op].info->meaning == Meaning::Cast;
}

uint64_t Plan::getOwnCost(const OpInfo &op) const {
  return op.cost + (session.rules->isIllegal(op.id()) ? illegalCost : 0);
}

uint64_t Plan::getOlderCost(Value value, unsigned depth,
                            SmallVectorImpl<Operation *> &seen) {
  Operation *op = value.getDefiningOp();
  if (!op || depth > maxOlder || !value.hasOneUse() ||
      seen.size() >= maxCounted || llvm::is_contained(seen, op))
    return 0;
  const OpInfo *info = session.host.getDefinition(op);
  if (!info || op->getParentRegion() != root->op->getParentRegion())
    return 0;
  seen.push_back(op);
  uint64_t cost = getOwnCost(*info);
  for (Value operand : op->getOperands())
    cost += getOlderCost(operand, depth + 1, seen);
  return cost;
}

uint64_t Plan::getCost() {
  SmallVector<Operation *, 16> seen;
  uint64_t cost = 0;
  auto addOlder = [&](ArrayRef<Ref> values) {
    for (Ref value : values)
      cost += value.value ? getOlderCost(value.value, 1, seen) : 0;
  };
  addOlder(results);
  for (const PlannedOp &op : ops) {
    if (op.isLive) {
      cost += getOwnCost(*op.info);
      addOlder(op.operands);
    }
  }
  return cost;
}

uint64_t Plan::getCostOfRoot() {
  // An op that stays for another of its results is cheaper than any new one.
  auto isUsed = [](Value result) { return !result.use_empty(); };
  if (rule->result >= 0 && !results[0].value &&
      ops[results[0].op].info->meaning != Meaning::Constant &&
      llvm::count_if(root->op->getResults(), isUsed) > 1)
    return 0;
  SmallVector<Operation *, 16> seen;
  uint64_t cost = getOwnCost(*root->info);
  for (Value operand : root->op->getOperands())
    cost += getOlderCost(operand, 1, seen);
  return cost;
}

SmallVector<Value, 2> Plan::commit(OpBuilder &builder,
                                   function_ref<Value(Value)> remap,
                                   SmallVectorImpl<Operation *> *created,
                                   const ConstantPool *constants) {
  SmallVector<Operation *, 32> made(ops.size());
  auto getValue = [&](Ref ref) -> Value {
    if (!ref.value)
      return made[ref.op]->getResult(ref.result);
    return remap ? remap(ref.value) : ref.value;
  };
  for (auto [planned, op] : llvm::zip(ops, made)) {
    if (!planned.isLive)
      continue;
    if (constants && planned.info->meaning == Meaning::Constant &&
        !planned.modes) {
      op = constants->lookup(
          {planned.info, planned.attributes[0].getValue(), planned.results[0]});
      if (op && op->getBlock() == root->op->getBlock())
        continue;
    }
    if (planned.info->isExtern())
      declare(builder, planned);
    SmallVector<Value, 4> operands;
    for (Ref operand : planned.operands)
      operands.push_back(getValue(operand));
    SmallVector<Type, 2> types;
    for (Ty type : planned.results)
      types.push_back(type->type);
    op = createOp(planned.spelling, root->op->getLoc(), types, operands);
    for (NamedAttribute attribute : planned.attributes)
      op->setAttr(attribute.getName(), attribute.getValue());
    builder.insert(op);
    if (created)
      created->push_back(op);
  }
  SmallVector<Value, 2> values(root->op->getNumResults());
  for (auto [at, result] : llvm::enumerate(results))
    values[std::max(rule->result, 0) + at] = getValue(result);
  return values;
}

Plan &Selector::startPlan(const RuleInfo &rule, const OpView &root) {
  Plan &plan = plans[best == &plans[0]];
  plan.start(rule, root);
  return plan;
}

void Selector::consider(Plan &plan, bool isMade) {
  if (!plan.refusal.empty())
    refusal = plan.refusal;
  bool winsTie = best && best->rule == plan.rule && plan.swaps < best->swaps;
  if (isMade &&
      (best ? plan.getCost() < best->getCost() + winsTie
            : !plan.rule->isOptional || session.rules->forceOptional ||
                  plan.getCost() < plan.getCostOfRoot()))
    best = &plan;
}

Plan *Selector::select(const OpView &root, Platform &platform,
                       ArrayRef<const RuleInfo *> rules) {
  best = nullptr;
  refusal.clear();
  if (platform.hasUnprovedIndex &&
      (root.info->is(OpInfo::NamesIndex) ||
       llvm::any_of(root.types, [](Ty type) { return type->elem->isIndex(); })))
    return nullptr;
  bool isFinal = false;
  for (const RuleInfo *rule : rules) {
    if (isFinal || (best && best->rule->stage != rule->stage))
      break;
    if (rule->stage == RuleInfo::DefinitionFold ||
        rule->stage == RuleInfo::SplitChain) {
      Plan &plan = startPlan(*rule, root);
      consider(plan, rule->stage == RuleInfo::SplitChain
                         ? splitChain(plan)
                         : foldByMeaning(platform, plan));
      if (best || !rule->match || root.info->meaning == Meaning::Reduce)
        continue;
    }
    Match::search(session, platform, *rule, root, [&](Match &match) {
      Draft draft(match);
      if (!draft.run())
        return false;
      Plan &plan = startPlan(*rule, root);
      plan.swaps = match.swaps;
      consider(plan, expand(draft, plan));
      // A chain matches in many ways, which all lead on to the same few
      // results.
      bool hasRest = llvm::any_of(match.nodes, [](const MatchedNode &node) {
        return !node.group.empty();
      });
      if (best != &plan)
        return false;
      isFinal = hasRest || plan.buildsNothing();
      return isFinal && (hasRest || !plan.swaps);
    });
  }
  return best;
}

} // namespace plumb::support
