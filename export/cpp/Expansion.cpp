// Turns a draft into a plan. Values are taken apart into rows, lanes and parts,
// and put together again, with the ops of the rule's target.

#include "Draft.h"
#include "Plan.h"
#include "mlir/IR/BuiltinAttributes.h"

namespace plumb::support {
namespace {

/// A value, or some operands of a chain that are not yet an op of their own.
struct Operand {
  Ref value;
  const OpInfo *chain = nullptr;
  unsigned modes = 0;
  SmallVector<Ref, 0> group = {};
};

class Expansion {
public:
  Expansion(const Draft &draft, Plan &plan)
      : draft(draft), match(draft.match), layout(draft.layout), plan(plan),
        types(plan.session.types), target(getInfo(match.rule.target)),
        isWhole(layout.piece == match.nodes[0].type->shape) {}

  bool run();

private:
  bool buildPiece();
  bool buildStep(const Step &step);
  Ref buildOp(const Step &step, ArrayRef<Ref> operands);
  Ref buildMove(const Step &step, ArrayRef<Ref> operands);
  Operand buildChainStep(const Step &step);
  Attribute makeAttribute(const StepAttribute &attribute,
                          const ParamInfo &param);
  Operand getOperand(Val value);
  Ref realise(const Operand &operand);
  Ty getChainType(const OpInfo &op, ArrayRef<Ref> operands, bool mustBeProved);

  Ty withShape(Ty type, const Shape *shape) {
    return type ? types.get(shape, type->elem) : nullptr;
  }
  void takeApart(Ref whole, const Shape *shape, std::optional<MoveOps> ops,
                 SmallVectorImpl<Ref> &parts);
  Ref putTogether(ArrayRef<Ref> parts, const Shape *shape,
                  std::optional<MoveOps> ops);
  Ref assemble(SmallVectorImpl<Ref> &pieces, Ty root);
  Ref getElement(const Step &step);
  Ref splat(Ref scalar, Ty type);
  Ref reshape(Ref value, const Shape *shape);
  Ref getPart(Ref value, Ty part, unsigned index);
  Ref joinParts(ArrayRef<Ref> parts, Ty type);

  const Draft &draft;
  const Match &match;
  const Layout &layout;
  Plan &plan;
  TypeTable &types;
  const TargetInfo &target;
  const bool isWhole;
  int64_t pieceIndex = 0;
  /// The pieces of each node's value, once a step has asked for them.
  SmallVector<SmallVector<Ref, 1>, 8> piecesOf;
  /// The results of each step, for this piece.
  SmallVector<SmallVector<Operand, 1>, 24> built;
};

/// How many parts of the shape `part` a value of the shape `whole` has.
int64_t countParts(const Shape &whole, const Shape &part) {
  int64_t count = 1;
  for (int64_t size : ArrayRef(whole.dims).drop_back(part.dims.size()))
    count = std::min(count * std::min(size, maxLanes + 1), maxLanes + 1);
  return count;
}

bool Expansion::run() {
  for (const MatchedNode &node : match.nodes)
    plan.keepsForeignModes |= node.op && node.op->hasForeignMode;
  if (!isWhole)
    plan.pieces = countParts(*layout.held, *layout.piece);
  if (plan.pieces > maxLanes)
    plan.refusal = "cannot unroll " + spell(match.nodes[0].type->type) +
                   " into more than " + std::to_string(maxLanes) +
                   " lanes or rows";
  if (plan.pieces < 1 || plan.pieces > maxLanes)
    return false;
  piecesOf.resize(match.nodes.size());
  ArrayRef<Val> wanted = draft.rightSide.results;
  SmallVector<SmallVector<Ref, 1>, 2> pieces(wanted.size());
  for (pieceIndex = 0; pieceIndex < plan.pieces; ++pieceIndex) {
    if (!buildPiece())
      return false;
    for (auto [all, result] : llvm::zip(pieces, wanted))
      if (!all.emplace_back(realise(getOperand(result))))
        return false;
  }
  SmallVector<Ref, 2> results;
  for (auto [at, all] : llvm::enumerate(pieces)) {
    Value old = match.rootOp.op->getResult(std::max(match.rule.result, 0) + at);
    results.push_back(isWhole ? all[0]
                              : assemble(all, types.get(old.getType())));
  }
  return plan.finish(results);
}

bool Expansion::buildPiece() {
  built.clear();
  return llvm::all_of(draft.rightSide.steps,
                      [&](const Step &step) { return buildStep(step); });
}

Operand Expansion::getOperand(Val value) {
  if (value.kind == Val::Step)
    return built[value.index][value.result];
  const MatchedNode &node = match.nodes[value.index];
  Operand whole = {{node.type}};
  if (!node.group.empty()) {
    whole.chain = node.op->info;
    whole.modes = node.op->modes;
    for (Value operand : node.group)
      whole.group.push_back(plan.use(operand));
    if (isWhole)
      return whole;
  } else if (!node.value) {
    return {};
  }
  SmallVectorImpl<Ref> &pieces = piecesOf[value.index];
  bool splits = !isWhole && !node.type->shape->isScalar();
  if (pieces.empty()) {
    Ty held = splits ? withShape(node.type, layout.held)
                     : draft.getHeldType(value.index);
    Ref cast =
        plan.castTo(node.value ? plan.use(node.value) : realise(whole), held);
    if (!cast || !splits)
      return {pieces.emplace_back(cast)};
    SmallVector<Ref> rows;
    takeApart(cast, layout.row, target.rows, rows);
    for (Ref row : rows)
      takeApart(row, layout.piece, target.lanes, pieces);
  }
  if (!splits)
    return {pieces[0]};
  return {int64_t(pieces.size()) == plan.pieces ? pieces[pieceIndex] : Ref()};
}

Ref Expansion::realise(const Operand &operand) {
  return operand.chain ? plan.add(*operand.chain, operand.group,
                                  operand.value.type, operand.modes)
                       : operand.value;
}

bool Expansion::buildStep(const Step &step) {
  if (step.kind == Step::Spread || (step.op && step.op->isChain())) {
    Operand result =
        step.op ? buildChainStep(step) : getOperand(step.operands[0]);
    built.push_back({result});
    return bool(result.value);
  }
  SmallVector<Ref, 4> operands;
  for (Val operand : step.operands)
    if (step.kind != Step::Element &&
        !operands.emplace_back(realise(getOperand(operand))))
      return false;
  Ty type = step.results[0];
  Ref first;
  if (step.kind == Step::Op)
    first = step.op->meaning >= Meaning::Reduce ? buildMove(step, operands)
                                                : buildOp(step, operands);
  else if (step.kind == Step::Element)
    first = getElement(step);
  else if (step.kind == Step::Part)
    first = getPart(operands[0], type, step.index);
  else if (step.kind == Step::Splat)
    first = splat(operands[0], type);
  else
    first = operands.size() > 1 ? joinParts(operands, type)
                                : plan.addCast(operands[0], type);
  if (!first)
    return false;
  SmallVectorImpl<Operand> &results = built.emplace_back();
  for (int64_t at = 0; at < int64_t(step.results.size()); ++at) {
    if (step.op && step.op->unpack)
      results.push_back({plan.add(getInfo(*step.op->unpack), first,
                                  step.results[at], 0, {}, at)});
    else
      results.push_back({at == 0 ? first : plan.getResult(first, at)});
  }
  return true;
}

Attribute Expansion::makeAttribute(const StepAttribute &attribute,
                                   const ParamInfo &param) {
  Ty type = attribute.type;
  if (attribute.kind == StepAttribute::Number)
    return IntegerAttr::get(types.parseType(param.numberType),
                            type->elem->number - 1);
  SmallVector<APInt, 1> column;
  ArrayRef<APInt> words;
  if (attribute.kind == StepAttribute::Computed) {
    words = column = draft.rightSide.getColumn(attribute.index);
  } else {
    const Constant *constant = draft.getConstant(attribute.index);
    if (!constant || (match.rule.movesLanes && constant->words.size() != 1))
      return {};
    if (types.getLiteralType(constant->type) == types.getLiteralType(type) &&
        (constant->isReadable || match.rule.isForAnyValue))
      return constant->attribute;
    if (constant->words.size() > 1 &&
        constant->type->shape != match.nodes[0].type->shape)
      return {};
    words = constant->words;
  }
  if (words.size() <= 1)
    return types.makeConstant(type, words);
  int64_t share = words.size() / plan.pieces;
  if (type->shape != layout.piece || type->shape->lanes != share)
    return {};
  return types.makeConstant(type, words.slice(pieceIndex * share, share));
}

Ref Expansion::buildOp(const Step &step, ArrayRef<Ref> operands) {
  SmallVector<Attribute, 1> attributes;
  SmallVector<Ty, 4> all;
  for (const ParamInfo &param : step.op->params) {
    if (param.attribute.empty()) {
      all.push_back(operands[all.size() - attributes.size()].type);
    } else {
      const StepAttribute &attribute = step.attributes[attributes.size()];
      all.push_back(attribute.type);
      attributes.push_back(makeAttribute(attribute, param));
    }
  }
  // The shapes of any other rule's steps were checked when it was compiled.
  if (match.rule.movesLanes) {
    all.append(step.results);
    bool broadcasts = false;
    if (!plan.session.host.fits(*step.op, all, {}, broadcasts) || broadcasts)
      return {};
    for (auto [param, type] : llvm::zip(step.op->params, all))
      if (param.extent != Extent::Scalar && type->shape != all.back()->shape)
        return {};
  }
  return plan.add(*step.op, operands, step.results, step.modes, attributes);
}

Ref Expansion::buildMove(const Step &step, ArrayRef<Ref> operands) {
  const OpInfo &op = *step.op;
  SmallVector<Ty, 4> all;
  for (Ref operand : operands)
    all.push_back(operand.type);
  all.push_back(step.results[0]);
  if (op.meaning == Meaning::Reduce && all[0]->shape->lanes > maxReducedLanes)
    return {};
  std::optional<Position> written = Position();
  if (step.index >= 0) {
    SmallVector<APInt, 1> column = draft.rightSide.getColumn(step.index);
    size_t lanes = op.meaning == Meaning::Shuffle
                       ? all.back()->shape->lanes.value_or(0)
                       : 1;
    if (column.size() != 1 && column.size() != lanes)
      return {};
    Position flat;
    for (size_t lane = 0; lane < lanes; ++lane)
      flat.push_back(column[lane % column.size()].getSExtValue());
    written = getWrittenPosition(types, op, flat, all);
  }
  return written ? plan.addMove(op, operands, *written, all.back(), step.modes)
                 : Ref();
}

Ty Expansion::getChainType(const OpInfo &op, ArrayRef<Ref> operands,
                           bool mustBeProved) {
  Ty type = operands[0].type;
  for (Ref next : operands.drop_front()) {
    Ty step = plan.session.host.getStepType(op, type, next.type);
    if (!step || (mustBeProved && !areObligationsProved(step->elem)))
      return nullptr;
    type = step;
  }
  return type;
}

/// An operand that is spread hands on its own operands where that is proved to
/// change nothing, and is otherwise an op of its own.
Operand Expansion::buildChainStep(const Step &step) {
  const OpInfo &op = *step.op;
  unsigned meaningful = 0;
  for (const FieldInfo &field : op.fields)
    meaningful |= field.traits & FieldInfo::Meaningful ? field.mask() : 0;
  Operand result = {{step.results[0]}, &op, step.modes};
  for (Val value : step.operands) {
    Operand operand = getOperand(value);
    SmallVector<Ref, 0> all = result.group;
    all.append(operand.group);
    bool isSpread = value.kind == Val::Step &&
                    draft.rightSide.steps[value.index].kind == Step::Spread;
    if (isSpread && operand.chain == &op &&
        !((operand.modes ^ step.modes) & meaningful) &&
        (result.group.empty() ||
         (op.is(OpInfo::Associative) && getChainType(op, operand.group, true) &&
          getChainType(op, all, true))))
      result.group = all;
    else if (!result.group.emplace_back(realise(operand)))
      return {};
  }
  return result.group.size() <= maxOperands ? result : Operand();
}

void Expansion::takeApart(Ref whole, const Shape *shape,
                          std::optional<MoveOps> ops,
                          SmallVectorImpl<Ref> &parts) {
  if (!whole || whole.type->shape == shape || !ops)
    return parts.push_back(whole && whole.type->shape == shape ? whole : Ref());
  const Shape &outer = *whole.type->shape;
  size_t first = parts.size(), rank = outer.dims.size() - shape->dims.size();
  int64_t count = countParts(outer, *shape);
  Ty part = withShape(whole.type, shape);
  parts.resize(first + count);

  // What an earlier rewrite put together, last part first, is at hand.
  Ref rest = whole;
  for (int64_t index = count; index-- > 0;) {
    const OpView *insert = plan.viewDefiningOp(rest, ops->insert);
    if (!insert)
      break;
    Position position = insert->position;
    if (takesLane(*insert->info)) {
      const Constant *lane =
          plan.session.getConstant(insert->op->getOperand(2));
      if (!lane || lane->words.size() != 1 || lane->words[0].isNegative())
        break;
      position = {int64_t(lane->words[0].getLimitedValue(INT64_MAX))};
    }
    bool isSecond = insert->info->is(OpInfo::PartIsSecond);
    if (position != getPositionOfPart(outer, rank, index) ||
        insert->types[isSecond] != part)
      break;
    parts[first + index] = plan.use(insert->op->getOperand(isSecond));
    rest = plan.use(insert->op->getOperand(!isSecond));
  }
  for (int64_t index = 0; index < count; ++index)
    if (!parts[first + index])
      parts[first + index] =
          plan.addMove(getInfo(ops->extract), whole,
                       getPositionOfPart(outer, rank, index), part);
}

Ref Expansion::putTogether(ArrayRef<Ref> parts, const Shape *shape,
                           std::optional<MoveOps> ops) {
  if (!parts[0] || parts[0].type->shape == shape)
    return parts[0];
  if (!ops)
    return {};
  Ty type = withShape(parts[0].type, shape);
  const OpInfo &insert = getInfo(ops->insert);
  size_t rank = shape->dims.size() - parts[0].type->shape->dims.size();
  Ref whole = plan.add(getInfo(ops->start), {}, type);
  for (auto [index, part] : llvm::enumerate(parts)) {
    Ref operands[] = {part, whole};
    if (insert.is(OpInfo::PartIsSecond))
      std::swap(operands[0], operands[1]);
    whole = plan.addMove(insert, operands,
                         getPositionOfPart(*shape, rank, index), type);
  }
  return whole;
}

/// Containers are joined, and then cast once.
Ref Expansion::assemble(SmallVectorImpl<Ref> &pieces, Ty root) {
  Ty held = types.get(
      layout.piece,
      match.platform.getHolder(match.rule.target, root->elem).container);
  for (Ref &piece : pieces)
    piece = plan.castTo(piece, held);
  size_t inRow = layout.row == layout.piece ? 1 : *layout.row->lanes;
  SmallVector<Ref> rows;
  for (size_t at = 0; at < pieces.size(); at += inRow)
    rows.push_back(putTogether(ArrayRef(pieces).slice(at, inRow), layout.row,
                               target.lanes));
  Ref whole = putTogether(rows, layout.held, target.rows);
  return plan.isForConversionDriver() ? plan.addCast(whole, root)
                                      : plan.castTo(whole, root);
}

Ref Expansion::getElement(const Step &step) {
  SmallVector<APInt, 1> lane = draft.rightSide.getColumn(step.index);
  const OpView *whole = step.operands[0].kind == Val::Node
                            ? match.nodes[step.operands[0].index].op
                            : nullptr;
  if (!whole || whole->info->meaning != Meaning::Construct ||
      lane.size() != 1 || lane[0].uge(whole->op->getNumOperands()))
    return {};
  if (!llvm::all_of(ArrayRef(whole->types).drop_back(),
                    [](Ty type) { return type->shape->isScalar(); }))
    return {};
  return plan.use(whole->op->getOperand(lane[0].getZExtValue()));
}

Ref Expansion::splat(Ref scalar, Ty type) {
  if (!target.splat)
    return {};
  const OpInfo &op = getInfo(*target.splat);
  int64_t copies =
      op.is(OpInfo::Variadic) ? type->shape->lanes.value_or(maxLanes + 1) : 1;
  return copies <= maxLanes
             ? plan.addMove(op, SmallVector<Ref>(copies, scalar), {}, type)
             : Ref();
}

Ref Expansion::reshape(Ref value, const Shape *shape) {
  if (!value || value.type->shape == shape)
    return value;
  if (const OpView *earlier = plan.viewDefiningOp(value, target.parts->reshape);
      earlier && earlier->types[0]->shape == shape)
    return plan.use(earlier->op->getOperand(0));
  return plan.addMove(getInfo(target.parts->reshape), value, {},
                      withShape(value.type, shape));
}

Ref Expansion::getPart(Ref value, Ty part, unsigned index) {
  int64_t count =
      match.platform.getHolder(match.rule.target, value.type->elem).count;
  const Shape *held = types.getWithParts(part->shape, count);
  if (!target.parts || !held || held->lanes.value_or(maxLanes + 1) > maxLanes ||
      index >= count)
    return {};
  Ref container = plan.castTo(value, withShape(part, held));
  if (!container)
    return {};
  if (part->shape->isScalar()) {
    const OpView *joined =
        plan.viewDefiningOp(container, target.parts->construct);
    if (joined && joined->op->getNumOperands() == count &&
        joined->types[index] == part)
      return plan.use(joined->op->getOperand(index));
    return plan.addMove(getInfo(target.parts->extract), container,
                        int64_t(index), part);
  }
  Ref row = reshape(container, types.getVector(*held->lanes));
  Position mask;
  for (int64_t lane = index; lane < *held->lanes; lane += count)
    mask.push_back(lane);
  Ty lanes = withShape(part, types.getVector(*part->shape->lanes));
  // What an earlier rewrite joined is at hand.
  if (const OpView *joined = plan.viewDefiningOp(row, target.parts->shuffle)) {
    for (unsigned side : {0, 1}) {
      int64_t next = side ? joined->types[0]->shape->lanes.value_or(0) : 0;
      if (joined->types[side] == lanes && llvm::all_of(mask, [&](int64_t lane) {
            return joined->position[lane] == next++;
          }))
        return reshape(plan.use(joined->op->getOperand(side)), part->shape);
    }
  }
  return reshape(
      plan.addMove(getInfo(target.parts->shuffle), {row, row}, mask, lanes),
      part->shape);
}

Ref Expansion::joinParts(ArrayRef<Ref> parts, Ty type) {
  Ty part = parts[0].type;
  const Shape *held = types.getWithParts(part->shape, parts.size());
  if (!target.parts || !held || held->lanes.value_or(maxLanes + 1) > maxLanes)
    return {};
  if (part->shape->isScalar())
    return plan.addCast(plan.addMove(getInfo(target.parts->construct), parts,
                                     {}, withShape(part, held)),
                        type);
  int64_t lanes = *part->shape->lanes;
  Ref row = reshape(parts[0], types.getVector(lanes));
  for (int64_t count = 1; count < int64_t(parts.size()); ++count) {
    Position mask;
    for (int64_t lane = 0; lane < lanes; ++lane) {
      llvm::append_range(mask, llvm::seq(lane * count, (lane + 1) * count));
      mask.push_back(lanes * count + lane);
    }
    Ref next = reshape(parts[count], types.getVector(lanes));
    row = plan.addMove(getInfo(target.parts->shuffle), {row, next}, mask,
                       withShape(part, types.getVector(lanes * (count + 1))));
  }
  return plan.addCast(reshape(row, held), type);
}

} // namespace

bool expand(const Draft &draft, Plan &plan) {
  return Expansion(draft, plan).run();
}

} // namespace plumb::support
