// The form of the tables that describe ops, types and targets. Tables.cpp has
// their contents, and Tables.h the names of their entries.

#ifndef PLUMB_DEFINITIONS_H
#define PLUMB_DEFINITIONS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include <cstdint>
#include <optional>

namespace plumb::support {
using llvm::ArrayRef;
using llvm::StringRef;

enum class OpId : unsigned;
enum class TargetId : unsigned;
enum class Feature : unsigned;
/// A set of element types.
enum class Types : unsigned;
/// A bit for each `ShapeKind`.
enum class Shapes : unsigned;

class Platform;
class Signature;

enum class ElemKind : uint8_t {
  Int,
  SignedInt,
  UnsignedInt,
  Index,
  Float,
  Declared,
  Opaque,
  /// The type of an attribute that is one static number.
  Number,
};

/// The float types that can be computed with come first.
enum class FloatKind : uint8_t {
  F16,
  BF16,
  F32,
  F64,
  F8E5M2,
  F8E4M3FN,
  F8E8M0FNU,
  F8E4M3,
  F8E5M2FNUZ,
  F8E4M3FNUZ,
  F8E4M3B11FNUZ,
  F8E3M4,
  F6E2M3FN,
  F6E3M2FN,
  F4E2M1FN,
  TF32,
  F80,
  F128,
};

enum class ShapeKind : uint8_t {
  Scalar,
  Vector0d,
  Vector1d,
  /// Of rank 2 or more, and with one lane.
  UnitVectorNd,
  VectorNd,
  Scalable1d,
  /// Of rank 2 or more, and scalable in its last dimension alone.
  ScalableRows,
  ScalableNd,
  /// `tensor<1xT>`, with no encoding.
  SingleTensor,
  UnitTensor,
  EmptyTensor,
  StaticTensor,
  DynamicTensor,
  UnrankedTensor,
  LlvmArray,
  SpirvArray,
};

/// The types of one kind whose `ElemInfo::number` is in a range, or the one
/// that is spelled `text`.
struct TypeClass {
  ElemKind kind;
  unsigned low, high;
  StringRef text = {};
};

struct ShapeSet {
  Shapes kinds;
  /// The lengths of further 1-d vectors.
  ArrayRef<int64_t> lengths = {};
};

/// One piece of the syntax of a declared type.
struct TypePiece {
  enum Kind { Literal, Type, Width, Value, BareValue } kind;
  unsigned index;
  StringRef text = {};
};

/// A type parameter of a declared type, or else the type spelled `text`.
struct TypeSlot {
  int parameter;
  StringRef text = {};
};

struct DeclaredType {
  /// As in `!mod_arith.int` or `complex`.
  StringRef head;
  ArrayRef<TypePiece> syntax;
  ArrayRef<Types> types;
  ArrayRef<TypeSlot> values, storage;
};

/// How the shape of a parameter relates to that of its op.
enum class Extent : uint8_t { Same, Scalar, SameOrScalar, Broadcast, Free };

/// An operand, a result, or an attribute that holds a constant.
struct ParamInfo {
  Types types;
  /// Parameters with one variable have one element type. -1 is no variable.
  int variable;
  Extent extent;
  /// Empty unless it is an attribute.
  StringRef attribute = {};
  /// The type of an attribute that is a static number.
  StringRef numberType = {};
};

/// One flag or enum among the packed modes of an op. An enum holds the position
/// of its case plus one, or zero if it is absent.
struct FieldInfo {
  StringRef name;
  unsigned offset, width;
  enum Trait : unsigned {
    Required = 1,
    /// The op is only more often poison with this flag than without.
    Droppable = 2,
    GrantsAfn = 4,
    ForbidsAfn = 8,
    /// What the op computes or permits depends on it.
    Meaningful = 16,
  };
  unsigned traits;

  unsigned mask() const { return ((1u << width) - 1) << offset; }
  unsigned get(unsigned modes) const { return (modes & mask()) >> offset; }
};

/// An attribute that holds flags or the case of an enum. In generic form it is
/// `prefix`, then names or a number, then `suffix`.
struct ModeInfo {
  StringRef attribute;
  enum Kind { Flag, Flags, Enum } kind;
  enum Hole { None, Names, Number } hole;
  StringRef prefix, suffix;
  unsigned firstField;
  /// The flags or cases, and their bits or numbers.
  ArrayRef<StringRef> names;
  ArrayRef<uint64_t> numbers;
  /// The word for all the flags together.
  StringRef all;
  /// Whether the op's own syntax has it, so that the host must know it.
  bool isInherent;
};

/// The attribute that holds the position of a lane move.
struct PositionInfo {
  StringRef attribute, prefix, suffix, eachPrefix, eachSuffix;
};

enum class Meaning : uint8_t {
  Lanewise,
  Constant,
  Poison,
  Undef,
  Cast,
  Reduce,
  Extract,
  Insert,
  Broadcast,
  Construct,
  Shuffle,
  Reshape,
};

struct OpInfo {
  /// As in `arith.addi`, or `@__nv_isinff` for a library function.
  StringRef name;
  Meaning meaning;
  enum Trait : unsigned {
    Variadic = 1 << 0,
    Commutative = 1 << 1,
    Associative = 1 << 2,
    ObservesPoison = 1 << 3,
    NamesIndex = 1 << 4,
    /// An insert whose second operand is the part that it inserts.
    PartIsSecond = 1 << 5,
    /// A chain whose result has the type of its first operand.
    KeepsType = 1 << 6,
    /// A chain whose result is as wide as its operands together.
    SumsWidths = 1 << 7,
    PackedForLlvm = 1 << 8,
    PackedForSpirv = 1 << 9,
    /// `test` leaves a clause out.
    HasUntestedClause = 1 << 10,
    /// The host's verifier may accept an op that breaks that clause.
    Partial = 1 << 11,
  };
  unsigned traits;
  unsigned cost;
  ArrayRef<ParamInfo> params, results;
  ShapeSet shapes;
  ArrayRef<ModeInfo> modes;
  ArrayRef<FieldInfo> fields;
  const PositionInfo *position;
  /// The ops that make its constants, in order of preference.
  ArrayRef<OpId> constants;
  /// Its `where` clauses and computed types, if it has any.
  bool (*test)(Signature &);
  /// The op that takes the results of a packed op out of their struct.
  std::optional<OpId> unpack = {};
  /// The types of the scalars and of the other values that a constant op makes.
  ArrayRef<Types> makes = {};

  bool is(unsigned trait) const { return traits & trait; }
  bool isChain() const { return is(Variadic) && meaning == Meaning::Lanewise; }
  bool isMove() const { return meaning >= Meaning::Extract; }
  bool isExtern() const { return name.starts_with("@"); }
  OpId id() const;
};

struct OptionInfo {
  StringRef name;
  enum Kind { Flag, OneOf, List, Value, IndexWidth } kind;
  StringRef initial;
  ArrayRef<StringRef> cases = {};
  /// The width of a `Value`.
  unsigned width = 0;
};

using Condition = bool (*)(const Platform &);

struct TypeLine {
  Types types;
  enum Container { Itself, Fixed, Int, Storage, Parts } container;
  StringRef fixed;
  unsigned parts;
  Condition condition;
};

struct ShapeLine {
  ShapeSet shapes;
  enum Form { Native, Scalar, Vector1d, Rows, SpirvArray } form;
  Condition condition;
};

struct Implication {
  StringRef from, to;
};

/// The ops that take a value apart and put one together.
struct MoveOps {
  OpId extract, insert, start;
};

/// The ops that take the parts out of a container, and put them into one.
struct PartOps {
  OpId extract, construct, shuffle, reshape;
};

struct TargetInfo {
  /// The attribute of an enclosing op whose words are the features.
  StringRef attribute;
  ArrayRef<StringRef> defaultFeatures;
  ArrayRef<Implication> implications;
  ArrayRef<OptionInfo> options;
  /// Zero if rules must hold at both 32 and 64 bits.
  unsigned indexBits;
  ArrayRef<TypeLine> types;
  ArrayRef<ShapeLine> shapes;
  std::optional<MoveOps> lanes, rows;
  std::optional<OpId> splat;
  std::optional<PartOps> parts;
};

/// What an op that only hands values on does with one of them.
enum class Carried : uint8_t {
  Whole,
  Container,
  Element,
  Callee,
  Fixed,
  IterArgs
};

/// What is declared of an op that has no definition.
struct StructureInfo {
  StringRef name;
  enum Trait : unsigned {
    Function = 1,
    Pure = 2,
    Sealed = 4,
    Affine = 8,
    Converts = 16,
    /// It returns or yields its operands.
    Exits = 32,
  };
  unsigned traits;
  /// The last entry holds for all further operands.
  Carried takes[3], gives;

  bool is(unsigned trait) const { return traits & trait; }
};

struct Library {
  /// Both are sorted by name.
  ArrayRef<OpInfo> ops;
  ArrayRef<StructureInfo> structures;
  ArrayRef<ArrayRef<TypeClass>> typeSets;
  ArrayRef<DeclaredType> declaredTypes;
  ArrayRef<TargetInfo> targets;
  ArrayRef<StringRef> features;
  OpId cast;
  /// The target of a pass that names none.
  TargetId builtin;
};

extern const Library library;

inline const OpInfo &getInfo(OpId op) { return library.ops[unsigned(op)]; }

inline const TargetInfo &getInfo(TargetId target) {
  return library.targets[unsigned(target)];
}

inline OpId OpInfo::id() const { return OpId(this - library.ops.data()); }

} // namespace plumb::support

#endif // PLUMB_DEFINITIONS_H
