// What is known of the machine at one place in the program: its features, the
// width of `index`, and so what holds each type and shape.

#ifndef PLUMB_PLATFORM_H
#define PLUMB_PLATFORM_H

#include "RuleSet.h"

namespace plumb::support {

/// The type that holds a value, and how many of it.
struct Holder {
  Elem container = nullptr;
  unsigned count = 1;
};

/// How a rule's result is applied to values of the root's shape.
struct Layout {
  /// The shape that values are cast to first.
  const Shape *held = nullptr;
  /// Its innermost vector if it is an LLVM array, and otherwise itself.
  const Shape *row = nullptr;
  /// The shape that the result is built in. Null if the target has none.
  const Shape *piece = nullptr;
};

class Platform {
public:
  /// `attributes` has the attribute in force for each of the library's targets,
  /// or null. `layoutBits` is zero unless a data layout has `index`.
  Platform(const RuleSet &rules, TypeTable &types,
           ArrayRef<Attribute> attributes, uint64_t layoutBits);

  bool has(Feature feature) const { return features[unsigned(feature)]; }

  Holder getHolder(TargetId target, Elem elem);
  Layout getLayout(TargetId target, const Shape *shape, bool isLanewise,
                   bool isConstant);
  /// The type that holds a value of `type`; null if the target has none.
  Ty convert(TargetId target, Ty type, bool isConstant = false);

  /// Zero if rewrites must hold at both 32 and 64 bits.
  unsigned indexBits;
  /// Whether the data layout gives `index` a width that the pass lacks.
  bool hasUnprovedIndex = false;

private:
  Holder findHolder(const TargetInfo &target, Elem elem);
  Layout findLayout(const TargetInfo &target, const Shape *shape,
                    bool isLanewise, bool isConstant);

  TypeTable &types;
  std::vector<bool> features;
  DenseMap<std::pair<unsigned, Elem>, Holder> holders;
  DenseMap<std::pair<unsigned, const Shape *>, Layout> layouts;
};

} // namespace plumb::support

#endif // PLUMB_PLATFORM_H
