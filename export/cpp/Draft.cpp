#include "Draft.h"
#include "Session.h"

namespace plumb::support {
namespace {

/// More uses are not counted, so that asking takes constant time.
constexpr unsigned maxUses = 1024;
/// How many values of its other operands are tried, to find that a constant is
/// in the range of an approximate rule.
constexpr size_t maxTrials = 1024;

const FieldInfo &getField(const OpInfo &op, StringRef name) {
  return *llvm::find_if(
      op.fields, [&](const FieldInfo &field) { return field.name == name; });
}

/// Whether an op grants `afn`, if it has a flag that says.
std::optional<bool> grantsAfn(const OpView &view) {
  std::optional<bool> grants;
  for (const FieldInfo &field : view.info->fields)
    if (field.traits & (FieldInfo::GrantsAfn | FieldInfo::ForbidsAfn))
      grants = grants == true || bool(field.traits & FieldInfo::GrantsAfn) ==
                                     (field.get(view.modes) == 1);
  return grants;
}

bool agree(const RightSide &wide, const RightSide &narrow) {
  if (wide.steps != narrow.steps || wide.results != narrow.results)
    return false;
  for (size_t at = 0; at < std::max(wide.outputs.size(), narrow.outputs.size());
       ++at) {
    const APInt &one = wide.outputs[at % wide.outputs.size()];
    const APInt &other = narrow.outputs[at % narrow.outputs.size()];
    if (wide.isIndex[at % wide.isIndex.size()]
            ? one.trunc(32) != other.trunc(32)
            : !APInt::isSameValue(one, other))
      return false;
  }
  return true;
}

} // namespace

bool Step::operator==(const Step &other) const {
  return std::tie(kind, op, modes, index, operands, results, attributes) ==
         std::tie(other.kind, other.op, other.modes, other.index,
                  other.operands, other.results, other.attributes);
}

SmallVector<APInt, 1> RightSide::getColumn(unsigned output) const {
  SmallVector<APInt, 1> column;
  for (size_t at = output; at < outputs.size(); at += isIndex.size())
    column.push_back(outputs[at]);
  if (llvm::all_equal(column))
    column.truncate(1);
  return column;
}

void RightSide::clear() {
  steps.clear();
  results.clear();
  outputs.clear();
  isIndex.clear();
}

Draft::Draft(Match &match) : match(match) {}

Draft::~Draft() = default;

//===----------------------------------------------------------------------===//
// Running a rule
//===----------------------------------------------------------------------===//

bool Draft::admitsShapes() {
  const Shape *root = match.nodes[0].type->shape;
  layout =
      match.platform.getLayout(match.rule.target, root, match.rule.isLanewise,
                               match.rootOp.info->meaning == Meaning::Constant);
  if (!layout.piece || (match.rule.movesLanes && layout.piece != root))
    return false;
  for (unsigned at = 0; at < match.nodes.size(); ++at) {
    const MatchedNode &node = match.nodes[at];
    const Shape *shape = node.type->shape;
    usesIndex |= node.type->elem->isIndex();
    if (!match.rule.movesLanes) {
      bool isSingle =
          shape->kind == ShapeKind::SingleTensor && layout.piece == root;
      if (shape != root && !shape->isScalar() && !isSingle)
        return false;
      continue;
    }
    if (shape->lanes.value_or(0) < 1 || shape->lanes > maxMovedLanes)
      return false;
    if (node.attribute && node.attribute->words.size() != 1)
      return false;
    // A fold takes one step at a time, so any number of lanes will do.
    bool reduces = node.op && node.op->info->meaning == Meaning::Reduce &&
                   match.rule.stage != RuleInfo::DefinitionFold;
    if (reduces && node.op->types[0]->shape->lanes > maxReducedLanes)
      return false;
  }
  return true;
}

bool Draft::runLane() {
  clearValues();
  current->clear();
  hasFailed = false;
  return match.rule.choose(*this) && !hasFailed;
}

bool Draft::runLanes(unsigned width, RightSide &all) {
  indexBits = width;
  laneIndex = 0;
  laneCount = 1;
  current = &all;
  if (!runLane())
    return false;
  if (laneCount == 1)
    return true;
  RightSide further;
  current = &further;
  bool isUniform = true;
  while (isUniform && ++laneIndex < laneCount) {
    isUniform = runLane() && further.steps == all.steps &&
                further.results == all.results;
    all.outputs.append(further.outputs);
  }
  current = nullptr;
  return isUniform;
}

bool Draft::run() {
  const Platform &platform = match.platform;
  if (match.rule.isApproximate && !isApproximationAllowed())
    return false;
  if (!admitsShapes() ||
      !runLanes(platform.indexBits ? platform.indexBits : 64, rightSide))
    return false;
  if (usesIndex && platform.hasUnprovedIndex)
    return false;
  if (match.rule.isApproximate && isOutOfRange())
    return false;
  if (!usesIndex || platform.indexBits)
    return true;
  RightSide narrow;
  return runLanes(32, narrow) && agree(rightSide, narrow);
}

void Draft::addKnownBits(KnownBits &known, unsigned width, unsigned waiting) {
  depth = waiting;
  bool applies = admitsShapes() && runLanes(width, rightSide);
  known.usesIndex |= usesIndex;
  for (auto [mask, found] : llvm::zip(known.masks, facts))
    if (applies && found && found->getBitWidth() == mask.getBitWidth())
      mask |= *found;
}

//===----------------------------------------------------------------------===//
// Approximate rules
//===----------------------------------------------------------------------===//

/// One choice of values for the operands that are no constants.
struct Draft::Trial {
  size_t number = 0;
  /// How many choices there are for the operands that have been read.
  size_t count = 1;
  /// The constants that the range reads.
  SmallVector<APInt> constants;
};

bool Draft::isApproximationAllowed() const {
  if (match.session.rules->allowApproximate)
    return true;
  return grantsAfn(match.rootOp) == true &&
         llvm::none_of(match.nodes, [](const MatchedNode &node) {
           return node.op && grantsAfn(*node.op) == false;
         });
}

/// Whether the constants, in some lane, put the match outside the range that
/// the rule was tested on, whichever of some likely values the other operands
/// have.
bool Draft::isOutOfRange() {
  RightSide unused;
  current = &unused;
  bool isOut = false;
  for (laneIndex = 0, laneCount = 1; !isOut && laneIndex < laneCount;
       ++laneIndex) {
    Trial choice;
    trial = &choice;
    // The first run finds the constants, which are likely values too.
    isOut = !runLane() && !choice.constants.empty();
    for (; isOut && choice.number < choice.count; ++choice.number) {
      choice.count = 1;
      isOut = !runLane();
    }
    trial = nullptr;
  }
  current = nullptr;
  return isOut;
}

Bits Draft::tryBits(unsigned node) {
  Session &session = match.session;
  Value value = match.nodes[node].value;
  Elem wanted = elem(node);
  unsigned size = width(node);
  const Constant *constant = getConstant(node);
  // An earlier lowering may have put it behind a cast.
  if (Value source =
          value && !constant ? session.getCastSource(value) : Value())
    constant = session.getConstant(source);
  if (constant && !constant->words.empty()) {
    laneCount = std::max<int64_t>(laneCount, constant->words.size());
    Bits word = push(constant->words[laneIndex % constant->words.size()]);
    Elem own = constant->type->elem;
    bool converts = own != wanted && own->kind == ElemKind::Float &&
                    wanted->kind == ElemKind::Float;
    word = converts ? fconvert(own, wanted, word, literal(3, 0))
                    : zextOrTrunc(word, size);
    auto isIt = [&](const APInt &known) {
      return APInt::isSameValue(known, get(word));
    };
    if (isKnown(word) && llvm::none_of(trial->constants, isIt))
      trial->constants.push_back(get(word));
    return word;
  }
  SmallVector<Bits, 24> likely;
  if (wanted->kind == ElemKind::Float) {
    for (double real : {1.0, -1.0, 0.5, -0.5, 2.0, -2.0, 0.01, -0.01, 10.0,
                        -10.0, 1e3, -1e3, 1e30, -1e30, double(INFINITY)})
      likely.push_back(fconvert(floatType(FloatKind::F64), wanted,
                                push(APInt::doubleToBits(real)),
                                literal(3, 0)));
  }
  for (int number : {1, 0, -1})
    likely.push_back(literal(size, number));
  for (const APInt &word : trial->constants)
    likely.push_back(zextOrTrunc(push(word), size));
  Bits chosen = likely[trial->number / trial->count % likely.size()];
  trial->count = std::min(trial->count * likely.size(), maxTrials);
  return chosen;
}

//===----------------------------------------------------------------------===//
// Clauses
//===----------------------------------------------------------------------===//

bool Draft::is(unsigned node, Types set) const { return elem(node)->isIn(set); }

bool Draft::isParameter(unsigned node, unsigned parameter, Types set) const {
  Elem type = typeParameter(node, parameter);
  return type && type->isIn(set);
}

bool Draft::isOpaque(unsigned node) const {
  Elem type = elem(node);
  return (type->kind == ElemKind::Opaque || type->kind == ElemKind::Declared) &&
         match.platform.getHolder(match.rule.target, type).container == type;
}

bool Draft::sameElem(unsigned node, unsigned other) const {
  return elem(node) == elem(other);
}

bool Draft::isScalar(unsigned node) const {
  return match.nodes[node].type->shape->isScalar();
}

int Draft::width(unsigned node) const { return elem(node)->bits(indexBits); }

bool Draft::has(Feature feature) const { return match.platform.has(feature); }

bool Draft::hasIndexBits(unsigned width) {
  usesIndex = true;
  return indexBits == width;
}

bool Draft::hasShape(Shapes set) const {
  return match.nodes[0].type->shape->isIn(set);
}

bool Draft::hasLength(int64_t length) const {
  const Shape *shape = match.nodes[0].type->shape;
  return shape->kind == ShapeKind::Vector1d && shape->dims[0] == length;
}

bool Draft::isUnswapped() const { return !match.isSwapped; }

//===----------------------------------------------------------------------===//
// Inputs
//===----------------------------------------------------------------------===//

Ty Draft::getHeldType(unsigned node) const {
  const MatchedNode &bound = match.nodes[node];
  bool isHeld =
      bound.isContainer && bound.type->shape == match.nodes[0].type->shape;
  return isHeld ? match.session.types.get(layout.held, bound.type->elem)
                : bound.type;
}

const Constant *Draft::getConstant(unsigned node) const {
  const MatchedNode &bound = match.nodes[node];
  return bound.value ? match.session.getConstant(bound.value) : bound.attribute;
}

Bits Draft::bits(unsigned node) {
  if (trial)
    return tryBits(node);
  const Constant *constant = getConstant(node);
  if (!constant || constant->words.empty() ||
      constant->type->elem != elem(node))
    return unknown();
  if (constant->words.size() > 1) {
    if (match.rule.movesLanes ||
        constant->type->shape != match.nodes[0].type->shape)
      return unknown();
    laneCount = constant->words.size();
  }
  return push(constant->lane(laneIndex).trunc(width(node)));
}

Bits Draft::getFact(unsigned node, Fact fact) {
  Value value = match.nodes[node].value;
  Ty held = getHeldType(node);
  if (value && held && value.getType() != held->type)
    value = match.session.getCastSource(value);
  if (!value || !held || value.getType() != held->type) {
    unsigned size = width(node);
    return push(fact == Fact::SignCopies && size ? APInt::getSignMask(size)
                                                 : APInt::getZero(size));
  }
  KnownBits known = match.session.getKnownBits(value, indexBits, depth);
  usesIndex |= known.usesIndex;
  return push(known.masks[unsigned(fact)]);
}

Bits Draft::knownZeros(unsigned node) { return getFact(node, Fact::Zeros); }

Bits Draft::knownOnes(unsigned node) { return getFact(node, Fact::Ones); }

Bits Draft::signCopies(unsigned node) {
  return getFact(node, Fact::SignCopies);
}

Bits Draft::mode(unsigned node, const char *name) {
  const OpView *view = match.nodes[node].op;
  const FieldInfo &field = getField(*view->info, name);
  return literal(field.width, field.get(view->modes));
}

Bits Draft::parameter(unsigned node, unsigned index) {
  return push(elem(node)->values[index]);
}

Bits Draft::option(const char *name) {
  const llvm::StringMap<APInt> &values = match.session.rules->values;
  auto found = values.find(name);
  return found == values.end() ? unknown() : push(found->second);
}

Bits Draft::count(std::optional<int64_t> number) {
  return number ? literal(32, *number) : unknown();
}

Bits Draft::uses(unsigned node) {
  unsigned uses = 0;
  if (Value value = match.nodes[node].value)
    for (auto use = value.use_begin(); use != value.use_end() && uses < maxUses;
         ++use)
      ++uses;
  return count(std::max(uses, 1u));
}

Bits Draft::lane() {
  std::optional<int64_t> all = match.nodes[0].type->shape->lanes;
  if (!all || *all < 1 || *all > maxMovedLanes)
    return unknown();
  laneCount = *all;
  return count(laneIndex);
}

Bits Draft::lanes(unsigned node) {
  return count(match.nodes[node].type->shape->lanes);
}

Bits Draft::position(unsigned node) { return entry(node, count(0)); }

Bits Draft::entry(unsigned node, Bits place) {
  const OpView &view = *match.nodes[node].op;
  if (!isKnown(place))
    return unknown();
  int64_t lane = get(place).getLimitedValue(INT64_MAX);
  if (view.info->meaning == Meaning::Broadcast) {
    const Shape &to = *view.types.back()->shape;
    return count(lane < to.lanes
                     ? getBroadcastSource(*view.types[0]->shape, to, lane)
                     : -1);
  }
  auto [flat, isNew] = flatPositions.try_emplace(node);
  if (isNew)
    flat->second = getFlatPosition(*view.info, view.position, view.types)
                       .value_or(Position());
  if (flat->second.empty())
    return unknown();
  return count(lane < int64_t(flat->second.size()) ? flat->second[lane] : -1);
}

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

Elem Draft::elem(unsigned node) const { return match.nodes[node].type->elem; }

Elem Draft::typeParameter(unsigned node, unsigned index) const {
  return index < elem(node)->types.size() ? elem(node)->types[index] : nullptr;
}

Elem Draft::intType(int width, ElemKind kind) {
  return match.session.types.getInt(width, kind);
}

Elem Draft::floatType(FloatKind kind) {
  return match.session.types.getFloat(kind);
}

Elem Draft::namedType(const char *text) {
  return match.session.types.getElem(text);
}

Elem Draft::numberType(int width) {
  return match.session.types.getNumber(width);
}

Elem Draft::declaredType(unsigned index,
                         std::initializer_list<Elem> parameters) {
  return match.session.types.getDeclared(library.declaredTypes[index],
                                         parameters);
}

Ty Draft::piece(Elem elem) {
  return match.session.types.get(layout.piece, elem);
}

Ty Draft::scalar(Elem elem) { return match.session.types.getScalar(elem); }

Ty Draft::singleTensor(Elem elem) {
  return match.session.types.get(match.session.types.singleTensor, elem);
}

Ty Draft::shapedLike(unsigned node, Elem elem) {
  return match.session.types.get(match.nodes[node].type->shape, elem);
}

//===----------------------------------------------------------------------===//
// Steps
//===----------------------------------------------------------------------===//

Val Draft::value(unsigned node) const { return {Val::Node, 0, node}; }

Val Draft::addStep(Step::Kind kind, Ty type, Val operand) {
  current->steps.push_back({kind});
  Val step = {Val::Step, 0, unsigned(current->steps.size() - 1)};
  addOperand(step, operand);
  return addResult(step, type);
}

void Draft::addOperand(Val step, Val operand) {
  if (operand.kind != Val::None)
    current->steps[step.index].operands.push_back(operand);
}

Val Draft::addResult(Val step, Ty type) {
  auto &results = current->steps[step.index].results;
  hasFailed |= !type;
  usesIndex |= type && type->elem->isIndex();
  results.push_back(type);
  return {Val::Step, uint8_t(results.size() - 1), step.index};
}

unsigned Draft::addOutput(Bits bits, bool isIndex) {
  hasFailed |= !isKnown(bits);
  // An `index` is stored in 64 bits, whatever its width.
  current->outputs.push_back(isIndex ? get(bits).sextOrTrunc(64) : get(bits));
  current->isIndex.push_back(isIndex);
  return current->outputs.size() - 1;
}

Val Draft::create(OpId op, Ty type, Val a, Val b, Val c) {
  Val step = addStep(Step::Op, type, a);
  addOperand(step, b);
  addOperand(step, c);
  current->steps.back().op = &getInfo(op);
  usesIndex |= getInfo(op).is(OpInfo::NamesIndex);
  return step;
}

Val Draft::constant(OpId op, Ty type, Bits bits) {
  Val step = create(op, type);
  addAttribute(step, type, bits);
  return step;
}

Val Draft::element(Ty type, Val whole, Bits lane) {
  Val step = addStep(Step::Element, type, whole);
  setPosition(step, lane);
  return step;
}

Val Draft::spread(Ty type, Val chain) {
  return addStep(Step::Spread, type, chain);
}

Val Draft::part(Ty type, Val whole, unsigned index) {
  Val step = addStep(Step::Part, type, whole);
  current->steps.back().index = index;
  return step;
}

Val Draft::narrow(Ty type, Val container) {
  return addStep(Step::Narrow, type, container);
}

Val Draft::splat(Ty type, Val scalar) {
  return addStep(Step::Splat, type, scalar);
}

void Draft::addAttribute(Val step, Ty type, Bits bits) {
  hasFailed |= !type;
  bool isIndex = type && type->elem->isIndex();
  usesIndex |= isIndex;
  current->steps[step.index].attributes.push_back(
      {StepAttribute::Computed, addOutput(bits, isIndex), type});
}

void Draft::copyAttribute(Val step, Ty type, unsigned node) {
  hasFailed |= !type;
  current->steps[step.index].attributes.push_back(
      {StepAttribute::Matched, node, type});
}

void Draft::addNumber(Val step, Ty type) {
  hasFailed |= !type;
  current->steps[step.index].attributes.push_back(
      {StepAttribute::Number, 0, type});
}

void Draft::setMode(Val step, const char *name, Bits value) {
  Step &made = current->steps[step.index];
  hasFailed |= !isKnown(value);
  made.modes |= get(value).getZExtValue() << getField(*made.op, name).offset;
}

void Draft::setPosition(Val step, Bits position) {
  current->steps[step.index].index = addOutput(position, false);
}

void Draft::replaceWith(Val result) { current->results.push_back(result); }

void Draft::setFact(Fact fact, Bits mask) {
  std::optional<APInt> &common = facts[unsigned(fact)];
  hasFailed |= !isKnown(mask);
  if (!hasFailed)
    common = common ? *common & get(mask) : get(mask);
}

void Draft::setKnownZeros(Bits mask) { setFact(Fact::Zeros, mask); }

void Draft::setKnownOnes(Bits mask) { setFact(Fact::Ones, mask); }

void Draft::setSignCopies(Bits mask) { setFact(Fact::SignCopies, mask); }

} // namespace plumb::support
