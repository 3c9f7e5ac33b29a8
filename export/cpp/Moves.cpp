#include "Moves.h"

namespace plumb::support {
namespace {

const Shape *getPartShape(TypeTable &table, const Shape *shape,
                          ArrayRef<int64_t> position) {
  if (position.empty() && shape->kind == ShapeKind::Vector0d)
    return table.scalar;
  for (int64_t index : position) {
    if (!shape || shape->dims.empty() || index < 0 || index >= shape->dims[0])
      return nullptr;
    shape = table.getInner(shape);
  }
  return shape;
}

int64_t countRows(const Shape &shape) {
  return shape.dims.empty() ? 1 : shape.dims[0];
}

bool isShuffleOf(const Shape &source, const Shape &result) {
  if (source.family != Shape::Vector || !source.lanes)
    return false;
  return ArrayRef(source.dims).drop_front(!source.dims.empty()) ==
         ArrayRef(result.dims).drop_front();
}

bool stretches(const Shape &source, const Shape &result) {
  if (source.family == Shape::Unranked || result.family == Shape::Unranked ||
      source.dims.size() > result.dims.size())
    return false;
  size_t added = result.dims.size() - source.dims.size();
  for (size_t axis = 0; axis < source.dims.size(); ++axis) {
    bool isSame = source.dims[axis] == result.dims[added + axis] &&
                  source.scalable[axis] == result.scalable[added + axis];
    if (!isSame && (source.dims[axis] != 1 || source.scalable[axis]))
      return false;
  }
  return true;
}

/// The shapes of the whole and of the part in an extract or an insert.
std::pair<const Shape *, const Shape *> getWholeAndPart(const OpInfo &op,
                                                        ArrayRef<Ty> types) {
  if (op.meaning == Meaning::Extract)
    return {types[0]->shape, types.back()->shape};
  bool isSecond = op.is(OpInfo::PartIsSecond);
  return {types[!isSecond]->shape, types[isSecond]->shape};
}

} // namespace

bool takesLane(const OpInfo &op) {
  return op.params.size() == (op.meaning == Meaning::Extract  ? 2
                              : op.meaning == Meaning::Insert ? 3
                                                              : size_t(-1));
}

bool isWellTypedMove(TypeTable &table, const OpInfo &op,
                     ArrayRef<int64_t> position, ArrayRef<Ty> types) {
  const Shape &result = *types.back()->shape;
  switch (op.meaning) {
  case Meaning::Extract:
  case Meaning::Insert: {
    static constexpr int64_t firstLane = 0;
    auto [whole, part] = getWholeAndPart(op, types);
    if (whole->isScalar() ||
        (op.meaning == Meaning::Insert && whole != &result))
      return false;
    return getPartShape(table, whole,
                        takesLane(op) ? ArrayRef(firstLane) : position) == part;
  }
  case Meaning::Broadcast:
    return !result.isScalar() && stretches(*types[0]->shape, result);
  case Meaning::Shuffle: {
    const Shape &first = *types[0]->shape, &second = *types[1]->shape;
    if (result.family != Shape::Vector || !result.lanes ||
        result.dims.empty() || result.dims[0] != int64_t(position.size()) ||
        !isShuffleOf(first, result) || !isShuffleOf(second, result) ||
        first.dims.size() != second.dims.size())
      return false;
    return llvm::all_of(position, [&](int64_t row) {
      return row >= -1 && row - countRows(first) < countRows(second);
    });
  }
  default: {
    int64_t lanes = 0;
    for (Ty part : types.drop_back()) {
      if (!part->shape->lanes || *part->shape->lanes > maxMovedLanes ||
          (op.meaning == Meaning::Reshape && part->shape->isScalar()))
        return false;
      lanes += *part->shape->lanes;
    }
    return !result.isScalar() && result.lanes == lanes;
  }
  }
}

std::optional<Position> getFlatPosition(const OpInfo &op,
                                        ArrayRef<int64_t> position,
                                        ArrayRef<Ty> types) {
  for (Ty type : types)
    if (!type->shape->lanes || *type->shape->lanes > maxMovedLanes)
      return std::nullopt;
  Position flat;
  if (op.meaning == Meaning::Shuffle) {
    int64_t row = *types.back()->shape->lanes / position.size();
    for (int64_t source : position)
      for (int64_t lane = 0; lane < row; ++lane)
        flat.push_back(source < 0 ? -1 : source * row + lane);
  } else if (op.meaning == Meaning::Extract || op.meaning == Meaning::Insert) {
    const Shape *whole = getWholeAndPart(op, types).first;
    int64_t offset = 0;
    for (auto [axis, size] : llvm::enumerate(whole->dims)) {
      int64_t index = axis < position.size() ? position[axis] : 0;
      if (index < 0 || index >= size)
        return std::nullopt;
      offset = offset * size + index;
    }
    flat.push_back(offset);
  }
  return flat;
}

Position getPositionOfPart(const Shape &whole, size_t rank, int64_t index) {
  Position position(rank);
  for (size_t axis = rank; axis-- > 0; index /= whole.dims[axis])
    position[axis] = index % whole.dims[axis];
  return position;
}

std::optional<Position> getWrittenPosition(TypeTable &table, const OpInfo &op,
                                           ArrayRef<int64_t> flat,
                                           ArrayRef<Ty> types) {
  for (Ty type : types)
    if (type->shape->lanes.value_or(0) < 1)
      return std::nullopt;
  Position position;
  if (op.meaning == Meaning::Shuffle) {
    const Shape &result = *types.back()->shape;
    int64_t row = *result.lanes / countRows(result);
    for (size_t lane = 0; lane < flat.size(); lane += row)
      position.push_back(flat[lane] < 0 ? -1 : flat[lane] / row);
  } else if (op.meaning == Meaning::Extract || op.meaning == Meaning::Insert) {
    auto [whole, part] = getWholeAndPart(op, types);
    if (whole->dims.size() < part->dims.size() || flat[0] < 0)
      return std::nullopt;
    position = getPositionOfPart(*whole, whole->dims.size() - part->dims.size(),
                                 flat[0] / *part->lanes);
  }
  if (!isWellTypedMove(table, op, position, types))
    return std::nullopt;
  std::optional<Position> back = getFlatPosition(op, position, types);
  return back && ArrayRef(*back) == flat ? std::optional(position)
                                         : std::nullopt;
}

int64_t getBroadcastSource(const Shape &from, const Shape &to, int64_t lane) {
  int64_t source = 0, stride = 1;
  for (auto [small, large] :
       llvm::zip(llvm::reverse(from.dims), llvm::reverse(to.dims))) {
    source += lane % large % small * stride;
    lane /= large;
    stride *= small;
  }
  return source;
}

} // namespace plumb::support
