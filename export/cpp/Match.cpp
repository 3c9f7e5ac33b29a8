#include "Match.h"
#include "Session.h"

namespace plumb::support {

bool areObligationsProved(Elem elem) {
  if (elem->kind == ElemKind::Float)
    return FloatKind(elem->number) <= FloatKind::F64;
  if (elem->kind == ElemKind::Declared)
    return llvm::all_of(elem->parts, areObligationsProved);
  return elem->kind != ElemKind::Opaque && elem->width >= 1 &&
         elem->width <= 128;
}

Value MatchedOp::value() const { return view->op->getResult(result); }

Value MatchedOp::operand(unsigned index) const {
  return view->op->getOperand(index);
}

bool MatchedOp::hasModes(unsigned mask, unsigned value) const {
  return (view->modes & mask) == value;
}

void Match::search(Session &session, Platform &platform, const RuleInfo &rule,
                   const OpView &root, function_ref<bool(Match &)> accept) {
  if (root.broadcasts)
    return;
  Match match(session, platform, rule, root);
  match.accept = accept;
  rule.match(match);
}

MatchedOp Match::root() const {
  return {&rootOp, unsigned(std::max(rule.result, 0))};
}

MatchedOp Match::definedBy(Value value, OpId id) const {
  Operation *op = value.getDefiningOp();
  if (!op || session.host.getDefinition(op) != &getInfo(id) ||
      op->getParentRegion() != rootOp.op->getParentRegion())
    return {};
  const OpView *view = session.host.view(op);
  return {view && !view->broadcasts ? view : nullptr,
          cast<OpResult>(value).getResultNumber()};
}

bool Match::isConstant(Value value) const {
  const Constant *constant = session.getConstant(value);
  // A rule that moves lanes is proved for splats alone.
  return constant && (!rule.movesLanes || constant->words.size() == 1);
}

bool Match::isSame(Value one, Value other) const {
  if (one == other)
    return true;
  // MLIR's drivers need not merge equal constants.
  const Constant *constant = session.getConstant(one);
  return constant && constant == session.getConstant(other);
}

MatchedNode &Match::reset(unsigned node) {
  if (node >= nodes.size())
    nodes.resize(node + 1);
  return nodes[node] = {};
}

void Match::bindValue(unsigned node, Value value) {
  MatchedNode &bound = reset(node);
  bound.value = value;
  bound.type = session.types.get(value.getType());
}

void Match::bindOp(unsigned node, MatchedOp op) {
  bindValue(node, op.value());
  nodes[node].op = op.view;
}

void Match::bindAttribute(unsigned node, MatchedOp op, unsigned index) {
  MatchedNode &bound = reset(node);
  bound.attribute = op.view->attributes[index];
  for (auto [param, type] : llvm::zip(op.view->info->params, op.view->types))
    if (!param.attribute.empty() && index-- == 0)
      bound.type = type;
}

void Match::bindContainer(unsigned node, Value value) {
  bindValue(node, value);
  MatchedNode &bound = nodes[node];
  bound.isContainer = true;
  bound.type = session.types.get(
      bound.type->shape,
      platform.getHolder(rule.target, bound.type->elem).container);
}

void Match::bindGroup(unsigned node, const Chain &chain,
                      ArrayRef<Value> group) {
  bindValue(node, group[0]);
  if (group.size() == 1)
    return;
  MatchedNode &bound = nodes[node];
  bound.value = {};
  bound.op = &chain.view;
  bound.group = group;
  for (Value next : group.drop_front())
    bound.type = session.host.getStepType(*chain.view.info, bound.type,
                                          session.types.get(next.getType()));
}

void Match::bindRest(unsigned node, const Chain &chain, unsigned want) {
  bindGroup(node, chain,
            ArrayRef(chain.ordered)
                .take_front(chain.starts[want + 1])
                .drop_front(chain.starts[want]));
}

void Match::bindPrefix(unsigned node, const Chain &chain, unsigned wants) {
  bindGroup(node, chain,
            ArrayRef(chain.ordered).take_front(chain.starts[wants]));
}

void Match::offer(uint64_t newSwaps) {
  if (isDone ||
      llvm::any_of(nodes, [](const MatchedNode &node) { return !node.type; }))
    return;
  swaps = newSwaps;
  isSwapped = swaps || llvm::any_of(chains, [](const Chain *chain) {
                return chain->isRegrouped;
              });
  isDone = accept(*this) || (!chains.empty() && --offers == 0);
}

Chain::Chain(Match &match, MatchedOp op) : match(match), view(*op.view) {
  match.chains.push_back(this);
}

Chain::~Chain() { match.chains.pop_back(); }

void Chain::wantOp(OpId op) { wants.push_back({Want::Form, &getInfo(op)}); }

void Chain::wantConstant() { wants.push_back({Want::Form, nullptr, true}); }

void Chain::wantSame(Value value) {
  wants.push_back({Want::Certain, nullptr, false, value});
}

void Chain::wantSameAsWant(unsigned earlier) {
  wants.push_back({Want::Certain, nullptr, false, {}, int(earlier)});
}

void Chain::wantCertain() { wants.push_back({Want::Certain}); }

void Chain::wantAny() { wants.push_back({Want::Any}); }

void Chain::wantRest() {
  wants.push_back({Want::Rest});
  hasRest = true;
}

bool Chain::start() {
  unsigned count = view.op->getNumOperands();
  if (count != wants.size() &&
      (!hasRest || count < wants.size() || count > maxOperands))
    return false;
  isAnyOrder = view.info->is(OpInfo::Commutative) &&
               (view.info->is(OpInfo::Associative) || count == 2);
  for (Want::Demand demand : {Want::Form, Want::Certain, Want::Any, Want::Rest})
    for (unsigned at = 0; at < wants.size(); ++at)
      if (isAnyOrder && hasRest ? wants[at].demand == demand
                                : demand == Want::Form)
        order.push_back(at);
  llvm::append_range(wants[order[0]].left, view.op->getOperands());
  return true;
}

bool Chain::mayTake(const Want &want, Value value) const {
  if (want.op)
    return bool(match.definedBy(value, want.op->id()));
  if (want.isConstant)
    return match.isConstant(value);
  Value same = want.same;
  if (want.sameWant >= 0 && wants[want.sameWant].demand <= want.demand &&
      wants[want.sameWant].taken.size() == 1)
    same = wants[want.sameWant].taken[0];
  return !same || match.isSame(same, value);
}

/// Makes the next choice of the want at `level`, and gives the one after it
/// what is then left.
bool Chain::advance(unsigned level) {
  Want &want = wants[order[level]];
  unsigned after = wants.size() - level - 1;
  unsigned most =
      want.left.size() - std::min<unsigned>(want.left.size(), after);
  unsigned end = std::min(most, 1u);
  if (want.demand == Want::Rest) {
    end = most;
    if (after == 0 && most > 0)
      want.choice = std::max(want.choice, most - 1);
  } else if (isAnyOrder && (!hasRest || want.demand < Want::Any)) {
    end = want.left.size();
  }
  for (; want.choice < end && match.tries > 0; ++want.choice) {
    --match.tries;
    ArrayRef<Value> left = want.left;
    unsigned first = want.demand == Want::Rest ? 0 : want.choice;
    if (!mayTake(want, left[first]))
      continue;
    ++want.choice;
    want.taken.assign(left.begin() + first, left.begin() + want.choice);
    if (after > 0) {
      Want &following = wants[order[level + 1]];
      following.choice = 0;
      following.left.assign(left.begin(), left.begin() + first);
      llvm::append_range(following.left, left.drop_front(want.choice));
    }
    return true;
  }
  want.taken.clear();
  return false;
}

bool Chain::mayRegroup(ArrayRef<Value> operands) const {
  TypeTable &types = match.session.types;
  Ty type = types.get(operands[0].getType());
  for (Value operand : operands.drop_front()) {
    Ty next = types.get(operand.getType());
    if (!areObligationsProved(type->elem) || !areObligationsProved(next->elem))
      return false;
    type = match.session.host.getStepType(*view.info, type, next);
    if (!type)
      return false;
  }
  return areObligationsProved(type->elem);
}

/// Returns false if the way reorders or regroups where that is not proved.
bool Chain::finish() {
  ordered.clear();
  starts.clear();
  isRegrouped = false;
  for (const Want &want : wants) {
    isRegrouped |= !ordered.empty() && want.taken.size() > 1;
    starts.push_back(ordered.size());
    ordered.append(want.taken);
  }
  starts.push_back(ordered.size());
  if (ordered.size() != view.op->getNumOperands())
    return false;
  isRegrouped |= !llvm::equal(ordered, view.op->getOperands());
  return !isRegrouped ||
         (mayRegroup(ordered) && llvm::all_of(wants, [&](const Want &want) {
            return mayRegroup(want.taken);
          }));
}

bool Chain::next() {
  int last = wants.size() - 1, level = order.empty() ? 0 : last;
  if (match.isDone || (order.empty() && !start()))
    return false;
  while (level >= 0) {
    if (!advance(level))
      --level;
    else if (level < last)
      ++level;
    else if (finish())
      return true;
  }
  return false;
}

} // namespace plumb::support
