// MLIR's types as an element type in a shape, and constants as their bits.

#ifndef PLUMB_TYPETABLE_H
#define PLUMB_TYPETABLE_H

#include "Definitions.h"
#include "mlir/IR/Attributes.h"
#include "mlir/IR/Types.h"
#include "llvm/ADT/APInt.h"
#include "llvm/ADT/DenseMap.h"
#include <memory>
#include <string>

namespace plumb::support {
using namespace mlir;

/// The most lanes that a constant is read with, or an op is unrolled into.
constexpr int64_t maxLanes = 1 << 16;

struct ElemInfo;
/// The type of one lane. Equal types have one address.
using Elem = const ElemInfo *;

struct ElemInfo {
  /// Null for a static number.
  Type type;
  ElemKind kind = ElemKind::Opaque;
  /// An integer's width, a `FloatKind`, a place in `Library::declaredTypes`, or
  /// one more than a static number.
  unsigned number = 0;
  /// An opaque value counts as 64 bits, and so does an `index` here.
  unsigned width = 64;
  /// The parameters and the storage of a declared type.
  SmallVector<Elem, 2> types, parts;
  SmallVector<APInt, 1> values;
  std::string text;

  bool isIndex() const { return kind == ElemKind::Index; }
  bool isInt() const { return kind <= ElemKind::UnsignedInt; }
  unsigned bits(unsigned indexBits) const {
    return isIndex() ? indexBits : width;
  }
  /// The one type that stores a declared type. Any other type stays.
  Elem storage() const { return parts.size() == 1 ? parts[0] : this; }
  bool isIn(Types set) const;
};

/// Equal shapes have one address.
struct Shape {
  enum Family { Scalar, Vector, Tensor, Unranked, LlvmArray, SpirvArray };
  Family family = Scalar;
  SmallVector<int64_t, 2> dims;
  SmallVector<bool, 2> scalable;
  Attribute encoding;
  /// How many of `dims` are those of LLVM arrays, around a vector or a scalar.
  unsigned arrayRank = 0;
  /// These two follow from the above.
  ShapeKind kind = ShapeKind::Scalar;
  std::optional<int64_t> lanes;

  bool isScalar() const { return family == Scalar; }
  bool hasConstants() const {
    return kind != ShapeKind::DynamicTensor && family != Unranked;
  }
  bool isIn(Shapes set) const { return unsigned(set) >> unsigned(kind) & 1; }
  bool isIn(const ShapeSet &set) const;
};

struct TypeInfo {
  Type type;
  const Shape *shape;
  Elem elem;
};
/// Equal types have one address.
using Ty = const TypeInfo *;

struct Constant {
  Attribute attribute;
  Ty type = nullptr;
  /// False for a value that is not computed with, such as a `dense_resource`.
  bool isReadable = false;
  /// One word for a scalar or a splat, and otherwise one for each lane.
  SmallVector<APInt, 1> words;

  const APInt &lane(size_t index) const {
    return words[words.size() == 1 ? 0 : index];
  }
};

/// Reads and makes types and constants. What makes one returns null if MLIR has
/// no such thing, or if an argument is null.
class TypeTable {
public:
  explicit TypeTable(MLIRContext *context);
  ~TypeTable();

  Ty get(Type type);
  Ty get(const Shape *shape, Elem elem);
  Ty getScalar(Elem elem) { return get(scalar, elem); }

  Elem getElem(Type type);
  Elem getElem(StringRef text);
  Elem getInt(int64_t width, ElemKind kind = ElemKind::Int);
  Elem getFloat(FloatKind kind);
  Elem getNumber(int64_t width);
  Elem getDeclared(const DeclaredType &declared, ArrayRef<Elem> types);

  const Shape *getShape(Shape shape);
  const Shape *getVector(ArrayRef<int64_t> dims);
  /// The shape of what is at one index of the first dimension.
  const Shape *getInner(const Shape *shape);
  /// The vector that holds `count` parts for each lane.
  const Shape *getWithParts(const Shape *shape, unsigned count);

  Type parseType(StringRef text);
  Attribute parseAttribute(StringRef text);

  /// Null if `attribute` is no value of `type`.
  const Constant *readConstant(Attribute attribute, Ty type);
  Attribute makeConstant(Ty type, ArrayRef<APInt> words);
  /// The type of the attribute that gives a value of `type`.
  Ty getLiteralType(Ty type);

  MLIRContext *const context;
  const Shape *scalar, *singleTensor;

private:
  bool readArray(Type type, Shape &shape, Type &element);
  bool readDeclared(ElemInfo &elem, const DeclaredType &declared);
  Type makeType(const Shape &shape, Type element);
  bool readWords(Constant &constant);

  struct Storage;
  std::unique_ptr<Storage> storage;
};

std::string spell(Type type);
std::string spell(Attribute attribute);
std::string withoutSpaces(StringRef text);

} // namespace plumb::support

#endif // PLUMB_TYPETABLE_H
