// The ops of the program that hosts these patterns. They are known by name, and
// their attributes by their generic form, so no dialect need be linked.

#ifndef PLUMB_HOST_H
#define PLUMB_HOST_H

#include "Moves.h"
#include "mlir/IR/Operation.h"
#include <deque>

namespace plumb::support {

/// An op that fits its definition.
struct OpView {
  Operation *op = nullptr;
  const OpInfo *info = nullptr;
  unsigned modes = 0;
  /// Whether an operand has another shape than the op, by broadcasting.
  bool broadcasts = false;
  /// Whether it has a mode that the host's own definition of it lacks.
  bool hasForeignMode = false;
  /// False if it may break a clause of its definition. Then only a compiled
  /// rule, which tests the types itself, may rely on what it means.
  bool isChecked = true;
  /// The types of its operands and attributes as declared, then of its results.
  SmallVector<Ty, 4> types;
  SmallVector<const Constant *, 1> attributes;
  Position position;
};

/// The types of an op, as `OpInfo::test` reads them. What has no value, such as
/// a quotient by zero, fails the test.
class Signature {
public:
  static bool passes(TypeTable &types, const OpInfo &op, ArrayRef<Ty> all) {
    Signature signature(types, all, op.results.size());
    return !op.test || (op.test(signature) && signature.isDefined);
  }

  Ty param(unsigned index) const { return all[index]; }
  Ty result(unsigned index) const { return all.take_back(results)[index]; }
  Elem named(StringRef text) { return require(types.getElem(text)); }
  Elem integer(int64_t width) { return require(types.getInt(width)); }
  Elem storage(Elem elem) {
    return require(elem->storage() == elem ? nullptr : elem->storage());
  }
  /// `places` gives its place in each of `Library::declaredTypes` that has it.
  Elem parameter(Elem elem,
                 std::initializer_list<std::pair<unsigned, unsigned>> places) {
    for (auto [declared, index] : places)
      if (elem->kind == ElemKind::Declared && elem->number == declared)
        return elem->types[index];
    return require(nullptr);
  }
  int64_t bits(Elem elem) {
    isDefined &= elem->kind != ElemKind::Opaque;
    return elem->width;
  }
  int64_t divisor(int64_t number) {
    isDefined &= number != 0;
    return number ? number : 1;
  }

private:
  Signature(TypeTable &types, ArrayRef<Ty> all, size_t results)
      : types(types), all(all), results(results) {}

  Elem require(Elem elem) {
    isDefined &= elem != nullptr;
    return elem ? elem : types.getInt(1);
  }

  TypeTable &types;
  ArrayRef<Ty> all;
  size_t results;
  bool isDefined = true;
};

/// What an op is created with, apart from its values.
struct Spelling {
  OperationName name;
  /// Null if it has none.
  DictionaryAttr properties;
  DictionaryAttr attributes;
};

class Host {
public:
  explicit Host(MLIRContext *context) : types(context) {}

  const OpInfo *getDefinition(Operation *op) {
    return getName(op->getName()).op;
  }
  const StructureInfo *getStructure(Operation *op) {
    return getName(op->getName()).structure;
  }
  bool isDeclared(Operation *op, StructureInfo::Trait trait) {
    const StructureInfo *structure = getStructure(op);
    return structure && structure->is(trait);
  }

  /// Null unless the op has a definition, and fits it. The view lasts until
  /// `forgetOps`.
  const OpView *view(Operation *op);
  /// The same, and null unless it `isChecked`.
  const OpView *viewChecked(Operation *op);
  const OpView *viewDefiningOp(Value value, Meaning meaning);
  void forgetOps();

  /// Whether an op of these `OpView::types` fits its signature.
  bool fits(const OpInfo &op, ArrayRef<Ty> types, ArrayRef<int64_t> position,
            bool &broadcasts);
  /// The type of one step of a chain, if its definition tells.
  Ty getStepType(const OpInfo &op, Ty left, Ty right);
  /// The first of the constant ops of `user` that makes a value of `type`.
  const OpInfo *findConstantOp(const OpInfo &user, Ty type);

  /// Nothing if the host has no op of this name.
  std::optional<OperationName> findOp(StringRef name);
  /// Nothing if the host lacks the op, or a mode that cannot be left out. With
  /// `keepsForeignModes`, such a mode becomes a discardable attribute.
  std::optional<Spelling> spellOp(const OpInfo &op, unsigned modes,
                                  bool keepsForeignModes);
  Attribute spellPosition(const PositionInfo &info, ArrayRef<int64_t> position);
  /// Whether an op of this name can hold the attribute.
  bool accepts(OperationName name, NamedAttribute attribute);

  TypeTable types;

private:
  struct Name {
    const OpInfo *op = nullptr;
    const StructureInfo *structure = nullptr;
    /// The properties that the op has if it is given none.
    DictionaryAttr defaults;
  };
  const Name &getName(OperationName name);
  bool read(OpView &view);
  std::optional<unsigned> readMode(const OpInfo &op, const ModeInfo &mode,
                                   Attribute attribute);
  Attribute spellMode(const OpInfo &op, const ModeInfo &mode, unsigned modes);
  std::optional<Spelling> probe(const OpInfo &op, unsigned modes,
                                bool keepsForeignModes);

  DenseMap<OperationName, Name> names;
  DenseMap<Operation *, const OpView *> viewOf;
  std::deque<OpView> views;
  DenseMap<std::tuple<const OpInfo *, const ModeInfo *, Attribute>,
           std::optional<unsigned>>
      modeValues;
  DenseMap<std::tuple<const OpInfo *, unsigned, unsigned>,
           std::optional<Spelling>>
      spellings;
  DenseMap<std::tuple<OperationName, StringAttr, TypeID>, bool> accepted;
};

/// Creates an op that is in no block.
Operation *createOp(const Spelling &spelling, Location location,
                    TypeRange results, ValueRange operands,
                    unsigned regions = 0);

} // namespace plumb::support

#endif // PLUMB_HOST_H
