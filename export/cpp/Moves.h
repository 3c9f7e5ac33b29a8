// The types and positions of the ops that move lanes. A value is one row of
// lanes, in row-major order. Each list of types has the operands, then the
// result.

#ifndef PLUMB_MOVES_H
#define PLUMB_MOVES_H

#include "TypeTable.h"

namespace plumb::support {

using Position = SmallVector<int64_t, 2>;

/// The most lanes that a rule which moves them is proved for.
constexpr int64_t maxMovedLanes = 1 << 20;
constexpr int64_t maxReducedLanes = 16;

/// Whether the last operand of an extract or an insert gives its lane.
bool takesLane(const OpInfo &op);

bool isWellTypedMove(TypeTable &table, const OpInfo &op,
                     ArrayRef<int64_t> position, ArrayRef<Ty> types);

/// The first lane that an extract or an insert moves, or for a shuffle the lane
/// of its operands that each lane of its result has, with -1 for none.
std::optional<Position> getFlatPosition(const OpInfo &op,
                                        ArrayRef<int64_t> position,
                                        ArrayRef<Ty> types);

/// The position whose flat position is `flat`, if these types have one.
std::optional<Position> getWrittenPosition(TypeTable &table, const OpInfo &op,
                                           ArrayRef<int64_t> flat,
                                           ArrayRef<Ty> types);

/// The lane of `from` that its broadcast to `to` has at `lane`.
int64_t getBroadcastSource(const Shape &from, const Shape &to, int64_t lane);

/// The position of the part at `index` among those of the first `rank`
/// dimensions.
Position getPositionOfPart(const Shape &whole, size_t rank, int64_t index);

} // namespace plumb::support

#endif // PLUMB_MOVES_H
