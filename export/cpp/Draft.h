// What the guard and the right side of a rule are written with. That code sees
// one lane at one width of `index`, and only records what it would build.

#ifndef PLUMB_DRAFT_H
#define PLUMB_DRAFT_H

#include "Match.h"
#include "Platform.h"
#include "Primitives.h"

namespace plumb::support {

enum class Fact;
struct KnownBits;

/// A value that is matched, or that a step gives.
struct Val {
  enum Kind : uint8_t { None, Node, Step } kind;
  uint8_t result;
  unsigned index;

  bool operator==(Val other) const {
    return kind == other.kind && result == other.result && index == other.index;
  }
};

struct StepAttribute {
  enum Kind { Matched, Computed, Number } kind;
  /// A node, or an output.
  unsigned index;
  Ty type;

  bool operator==(const StepAttribute &other) const {
    return kind == other.kind && index == other.index && type == other.type;
  }
};

struct Step {
  enum Kind { Op, Element, Spread, Part, Narrow, Splat } kind;
  const OpInfo *op = nullptr;
  unsigned modes = 0;
  /// The number of a part, or else the output that is a position or a lane.
  int index = -1;
  SmallVector<Val, 3> operands = {};
  SmallVector<Ty, 1> results = {};
  SmallVector<StepAttribute, 1> attributes = {};

  bool operator==(const Step &other) const;
};

/// What a rule builds in all lanes.
struct RightSide {
  SmallVector<Step, 24> steps;
  SmallVector<Val, 2> results;
  /// The constants and positions that it computes, lane after lane.
  SmallVector<APInt, 16> outputs;
  /// For each output of a lane, whether it is an `index`.
  SmallVector<bool, 16> isIndex;

  /// One output in each lane, or once if it is the same in all.
  SmallVector<APInt, 1> getColumn(unsigned output) const;
  void clear();
};

inline bool isWithin(int number, int low, int high) {
  return low <= number && number <= high;
}

class Draft : public Primitives {
public:
  // What a clause tests. A node is a node of the rule's pattern.
  bool is(unsigned node, Types set) const;
  bool isParameter(unsigned node, unsigned parameter, Types set) const;
  /// Whether the element type is native, and no builtin integer or float.
  bool isOpaque(unsigned node) const;
  bool sameElem(unsigned node, unsigned other) const;
  bool isScalar(unsigned node) const;
  int width(unsigned node) const;
  bool has(Feature feature) const;
  bool hasIndexBits(unsigned width);
  bool hasShape(Shapes set) const;
  bool hasLength(int64_t length) const;
  bool isUnswapped() const;

  // What a guard or a constant reads. A count has 32 bits.
  Bits bits(unsigned node);
  Bits knownZeros(unsigned node);
  Bits knownOnes(unsigned node);
  Bits signCopies(unsigned node);
  Bits mode(unsigned node, const char *field);
  Bits parameter(unsigned node, unsigned index);
  Bits option(const char *name);
  Bits uses(unsigned node);
  Bits lane();
  Bits lanes(unsigned node);
  Bits position(unsigned node);
  /// The lane that a shuffle or a broadcast has at `place`, or -1.
  Bits entry(unsigned node, Bits place);

  // Element types.
  Elem elem(unsigned node) const;
  Elem typeParameter(unsigned node, unsigned index) const;
  Elem intType(int width, ElemKind kind = ElemKind::Int);
  Elem floatType(FloatKind kind);
  Elem namedType(const char *text);
  Elem numberType(int width);
  Elem declaredType(unsigned index, std::initializer_list<Elem> parameters);

  /// In the shape that the result is built in: the root's, a row or a lane.
  Ty piece(Elem elem);
  Ty scalar(Elem elem);
  Ty singleTensor(Elem elem);
  Ty shapedLike(unsigned node, Elem elem);

  // Steps.
  Val value(unsigned node) const;
  Val create(OpId op, Ty type, Val a = {}, Val b = {}, Val c = {});
  Val constant(OpId op, Ty type, Bits bits);
  /// One operand of a matched op that constructs a vector.
  Val element(Ty type, Val whole, Bits lane);
  /// A chain that may hand its operands to the chain that uses it.
  Val spread(Ty type, Val chain);
  Val part(Ty type, Val whole, unsigned index);
  /// The value that a container holds. Further parts are further operands.
  Val narrow(Ty type, Val container);
  Val splat(Ty type, Val scalar);
  void addOperand(Val step, Val operand);
  Val addResult(Val step, Ty type);
  void addAttribute(Val step, Ty type, Bits bits);
  void copyAttribute(Val step, Ty type, unsigned node);
  void addNumber(Val step, Ty type);
  void setMode(Val step, const char *field, Bits value);
  void setPosition(Val step, Bits position);
  void replaceWith(Val result);

  // What a transfer function gives.
  void setKnownZeros(Bits mask);
  void setKnownOnes(Bits mask);
  void setSignCopies(Bits mask);

  /// Says that the rule depends on the width of `index`, whatever its types.
  void dependOnIndex() { usesIndex = true; }
  /// If so, the rule only says whether its inputs are those it was tested on.
  bool isCheckingRange() const { return trial; }

  explicit Draft(Match &match);
  ~Draft();
  /// Runs the rule on each lane, at each width that `index` may have. Returns
  /// whether it may fire.
  bool run();
  /// Runs a transfer function, and adds what it finds to `known`.
  void addKnownBits(KnownBits &known, unsigned indexBits, unsigned depth);

  /// The type in which a container is used. Any other node has its own.
  Ty getHeldType(unsigned node) const;
  const Constant *getConstant(unsigned node) const;

  Match &match;
  Layout layout;
  RightSide rightSide;

private:
  struct Trial;
  bool admitsShapes();
  bool runLanes(unsigned indexBits, RightSide &all);
  bool runLane();
  bool isApproximationAllowed() const;
  bool isOutOfRange();
  Bits tryBits(unsigned node);
  Bits getFact(unsigned node, Fact fact);
  void setFact(Fact fact, Bits mask);
  Bits count(std::optional<int64_t> number);
  Val addStep(Step::Kind kind, Ty type, Val operand);
  unsigned addOutput(Bits bits, bool isIndex);

  /// What the lane that is being run records into.
  RightSide *current = nullptr;
  int64_t laneIndex = 0, laneCount = 1;
  bool hasFailed = false, usesIndex = false;
  unsigned depth = 0;
  /// What a transfer function has found in all lanes so far.
  std::optional<APInt> facts[3];
  DenseMap<unsigned, SmallVector<int64_t, 2>> flatPositions;
  Trial *trial = nullptr;
};

} // namespace plumb::support

#endif // PLUMB_DRAFT_H
