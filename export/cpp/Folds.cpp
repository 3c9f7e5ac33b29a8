// The rewrites that follow from the kind of an op, and are no compiled rule.

#include "Draft.h"
#include "Plan.h"

namespace plumb::support {
namespace {

bool foldPoison(Plan &plan) {
  const OpView &root = *plan.root;
  auto isPoison = [&](Value value) {
    return plan.session.host.viewDefiningOp(value, Meaning::Poison) != nullptr;
  };
  OperandRange operands = root.op->getOperands();
  bool spreads = root.info->isMove()
                     ? llvm::all_of(operands, isPoison)
                     : root.info->meaning == Meaning::Lanewise &&
                           !root.info->is(OpInfo::ObservesPoison) &&
                           llvm::any_of(operands, isPoison);
  std::optional<MoveOps> ops = getInfo(library.builtin).lanes;
  // Poison has no sizes, so it cannot stand for a tensor that does.
  if (!spreads || !ops || !root.types.back()->shape->hasConstants())
    return false;
  SmallVector<Ref, 2> results;
  for (Ty type : ArrayRef(root.types).take_back(root.op->getNumResults()))
    results.push_back(plan.add(getInfo(ops->start), {}, type));
  return plan.finish(results);
}

/// The lanes of a move of constants, or nothing. A poison lane may be anything.
SmallVector<APInt, 1> moveLanes(const OpView &root,
                                ArrayRef<const Constant *> sources) {
  const OpInfo &op = *root.info;
  Position position = root.position;
  if (takesLane(op)) {
    position = {int64_t(sources.back()->words[0].getLimitedValue(INT64_MAX))};
    sources = sources.drop_back();
  }
  if (llvm::all_of(sources, [&](const Constant *source) {
        return source->words.size() == 1 && source->words == sources[0]->words;
      }))
    return sources[0]->words;
  const Shape &result = *root.types.back()->shape;
  std::optional<Position> flat = getFlatPosition(op, position, root.types);
  if (!flat || *result.lanes > maxLanes)
    return {};
  auto countLanes = [&](unsigned source) {
    return *sources[source]->type->shape->lanes;
  };
  SmallVector<APInt, 1> words;
  if (op.meaning == Meaning::Construct || op.meaning == Meaning::Reshape) {
    for (unsigned source = 0; source < sources.size(); ++source)
      for (int64_t lane = 0; lane < countLanes(source); ++lane)
        words.push_back(sources[source]->lane(lane));
    return words;
  }
  for (int64_t lane = 0; lane < *result.lanes; ++lane) {
    unsigned source = 0;
    int64_t at;
    if (op.meaning == Meaning::Extract) {
      at = flat->front() + lane;
    } else if (op.meaning == Meaning::Broadcast) {
      at = getBroadcastSource(*root.types[0]->shape, result, lane);
    } else if (op.meaning == Meaning::Shuffle) {
      source = (*flat)[lane] >= countLanes(0);
      at = (*flat)[lane] - source * countLanes(0);
    } else {
      unsigned part = op.is(OpInfo::PartIsSecond);
      bool isInside =
          lane >= flat->front() && lane < flat->front() + countLanes(part);
      source = isInside ? part : !part;
      at = isInside ? lane - flat->front() : lane;
    }
    words.push_back(at < 0 ? APInt::getZero(sources[0]->words[0].getBitWidth())
                           : sources[source]->lane(at));
  }
  return words;
}

/// Runs the compiled fold of an op on `nodes`, and gives the lanes of its
/// result.
SmallVector<APInt, 1> foldStep(Platform &platform, Plan &plan,
                               ArrayRef<MatchedNode> nodes) {
  Match match(plan.session, platform, *plan.rule, *plan.root);
  match.nodes.assign(nodes.begin(), nodes.end());
  match.nodes[0].op = plan.root;
  Draft draft(match);
  if (!draft.run() || draft.rightSide.results[0].kind != Val::Step)
    return {};
  ArrayRef<StepAttribute> made =
      draft.rightSide.steps[draft.rightSide.results[0].index].attributes;
  if (made.size() != 1)
    return {};
  if (made[0].kind == StepAttribute::Matched)
    return draft.getConstant(made[0].index)->words;
  return draft.rightSide.getColumn(made[0].index);
}

MatchedNode makeNode(Ty type, const Constant *constant) {
  MatchedNode node;
  node.type = type;
  node.attribute = constant;
  return node;
}

/// The fold of a reduction reads the result so far at its root, and the next
/// lane at its operand.
SmallVector<APInt, 1> reduceLanes(Platform &platform, Plan &plan,
                                  const Constant &vector) {
  Ty type = plan.root->types.back();
  int64_t lanes = vector.type->shape->lanes.value_or(maxLanes + 1);
  if (lanes > maxLanes)
    return {};
  Constant soFar = {{}, type, true, {vector.lane(0)}}, next = soFar;
  for (int64_t lane = 1; lane < lanes && !soFar.words.empty(); ++lane) {
    next.words = {vector.lane(lane)};
    soFar.words = foldStep(
        platform, plan, {makeNode(type, &soFar), makeNode(vector.type, &next)});
  }
  return soFar.words;
}

SmallVector<APInt, 1> foldChain(Platform &platform, Plan &plan,
                                ArrayRef<const Constant *> operands) {
  Constant soFar = *operands[0];
  for (const Constant *next : operands.drop_front()) {
    Ty type =
        plan.session.host.getStepType(*plan.root->info, soFar.type, next->type);
    if (!type || soFar.words.empty())
      return {};
    soFar.words =
        foldStep(platform, plan,
                 {makeNode(type, nullptr), makeNode(soFar.type, &soFar),
                  makeNode(next->type, next)});
    soFar.type = type;
  }
  return soFar.words;
}

} // namespace

bool foldByMeaning(Platform &platform, Plan &plan) {
  const OpView &root = *plan.root;
  const OpInfo &op = *root.info;
  if (root.op->getNumOperands() == 0 || !root.isChecked)
    return false;
  if (op.isChain() && root.op->getNumOperands() == 1)
    return splitChain(plan);
  if (foldPoison(plan))
    return true;
  bool isLongChain = op.isChain() && root.op->getNumOperands() > 2;
  if (!op.isMove() &&
      !(plan.rule->choose && (isLongChain || op.meaning == Meaning::Reduce)))
    return false;
  SmallVector<const Constant *> operands;
  for (Value operand : root.op->getOperands())
    if (!operands.emplace_back(plan.session.getConstant(operand)) ||
        operands.back()->words.empty())
      return false;
  SmallVector<APInt, 1> words = op.isMove() ? moveLanes(root, operands)
                                : isLongChain
                                    ? foldChain(platform, plan, operands)
                                    : reduceLanes(platform, plan, *operands[0]);
  return !words.empty() &&
         plan.finish(plan.addConstant(op, root.types.back(), words));
}

bool splitChain(Plan &plan) {
  const OpView &root = *plan.root;
  if (root.op->getNumOperands() == 2 || !root.isChecked)
    return false;
  plan.pieces = root.op->getNumOperands();
  Ref soFar = plan.use(root.op->getOperand(0));
  for (Value operand : root.op->getOperands().drop_front()) {
    Ref next = plan.use(operand);
    soFar = plan.add(
        *root.info, {soFar, next},
        plan.session.host.getStepType(*root.info, soFar.type, next.type),
        root.modes);
  }
  return plan.finish(soFar);
}

} // namespace plumb::support
