#include "Platform.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

namespace plumb::support {
namespace {

bool isInWord(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '.' || !llvm::isASCII(c);
}

/// The text of a target's attribute, without the strings of those inside it.
std::string getFeatureText(Attribute attribute) {
  if (auto string = dyn_cast<StringAttr>(attribute))
    return string.str();
  std::string text = spell(attribute), kept;
  // For each open angle bracket, whether it is that of an attribute.
  SmallVector<bool> brackets;
  bool startsAttribute = false;
  for (size_t at = 0; at < text.size(); ++at) {
    char c = text[at];
    if (c == '"') {
      size_t start = at;
      for (++at; at < text.size() && text[at] != '"'; ++at)
        at += text[at] == '\\';
      if (llvm::count(brackets, true) < 2)
        kept += text.substr(start, at + 1 - start);
      continue;
    }
    if (c == '<')
      brackets.push_back(startsAttribute);
    else if (c == '>' && text[at - 1] != '-' && !brackets.empty())
      brackets.pop_back();
    startsAttribute = c == '#' || (startsAttribute && isInWord(c));
    kept += c;
  }
  return kept;
}

/// Adds the words of `text`, but for those that are turned off, as in `-fma`
/// and `fma = false`.
void addWords(StringRef text, llvm::StringSet<> &words) {
  for (size_t at = 0; at < text.size(); ++at) {
    StringRef word = text.drop_front(at).take_while(isInWord);
    StringRef before = text.take_front(at);
    at += word.size();
    StringRef after = text.drop_front(at).ltrim(" \"");
    bool hasMinus = before.consume_back("-") &&
                    (before.empty() || !isInWord(before.back()));
    bool isFalse = after.consume_front("=") &&
                   after.ltrim(" \"").take_while(isInWord) == "false";
    if (word.empty() || hasMinus || isFalse)
      continue;
    std::string feature = word.str();
    llvm::replace(feature, '.', '_');
    words.insert(feature);
  }
}

void addImplied(const TargetInfo &target, llvm::StringSet<> &words) {
  for (bool hasGrown = true; std::exchange(hasGrown, false);)
    for (const Implication &implication : target.implications)
      if (words.contains(implication.from))
        hasGrown |= words.insert(implication.to).second;
}

} // namespace

Platform::Platform(const RuleSet &rules, TypeTable &types,
                   ArrayRef<Attribute> attributes, uint64_t layoutBits)
    : types(types) {
  const TargetInfo &own = getInfo(rules.pass.target);
  llvm::StringSet<> all;
  for (auto [target, attribute] : llvm::zip(library.targets, attributes)) {
    if (&target != &own && !own.attribute.empty() &&
        target.attribute == own.attribute)
      continue;
    llvm::StringSet<> words;
    if (attribute)
      addWords(getFeatureText(attribute), words);
    else
      words.insert_range(target.defaultFeatures);
    words.insert_range(rules.features);
    addImplied(target, words);
    all.insert_range(words.keys());
  }
  addImplied(own, all);
  for (StringRef feature : library.features)
    features.push_back(all.contains(feature));

  indexBits = rules.indexBits ? rules.indexBits : own.indexBits;
  if (rules.indexBits || !layoutBits || layoutBits == indexBits)
    return;
  bool isChoice = llvm::any_of(own.options, [](const OptionInfo &option) {
    return option.kind == OptionInfo::IndexWidth;
  });
  hasUnprovedIndex =
      (layoutBits != 32 && layoutBits != 64) || (indexBits && !isChoice);
  if (indexBits && !hasUnprovedIndex)
    indexBits = layoutBits;
}

Holder Platform::findHolder(const TargetInfo &target, Elem elem) {
  const TypeLine *line = llvm::find_if(target.types, [&](const TypeLine &it) {
    return elem->isIn(it.types) && (!it.condition || it.condition(*this));
  });
  if (line == target.types.end())
    return {};
  unsigned width = elem->bits(indexBits ? indexBits : 64);
  Elem fixed = line->fixed.empty() ? nullptr : types.getElem(line->fixed);
  switch (line->container) {
  case TypeLine::Itself:
    return {elem};
  case TypeLine::Int:
    return {types.getInt(width)};
  case TypeLine::Fixed:
    return {fixed && width <= fixed->bits(indexBits ? indexBits : 64)
                ? fixed
                : nullptr};
  case TypeLine::Parts: {
    bool isInt = elem->storage()->isInt() || elem->storage()->isIndex();
    return {fixed && isInt && width == line->parts * fixed->width ? fixed
                                                                  : nullptr,
            line->parts};
  }
  case TypeLine::Storage:
    break;
  }
  if (elem->parts.size() < 2)
    return {elem->storage()};
  return {llvm::all_equal(elem->parts) ? elem->parts[0] : nullptr,
          unsigned(elem->parts.size())};
}

Holder Platform::getHolder(TargetId target, Elem elem) {
  auto [entry, isNew] = holders.try_emplace({unsigned(target), elem});
  if (isNew)
    entry->second = findHolder(getInfo(target), elem);
  return entry->second;
}

Layout Platform::findLayout(const TargetInfo &target, const Shape *shape,
                            bool isLanewise, bool isConstant) {
  const ShapeLine *line =
      llvm::find_if(target.shapes, [&](const ShapeLine &it) {
        return shape->isIn(it.shapes) && (!it.condition || it.condition(*this));
      });
  if (line == target.shapes.end())
    return {};
  const Shape *held = shape, *row = nullptr;
  if (line->form == ShapeLine::Native) {
    row = shape;
  } else if (line->form == ShapeLine::Scalar && shape->lanes == 1) {
    held = row = types.scalar;
  } else if (line->form == ShapeLine::Vector1d && shape->lanes == 1) {
    held = row = types.getVector(1);
  } else if (line->form == ShapeLine::SpirvArray && isConstant &&
             shape->lanes > 0) {
    Shape array;
    array.family = Shape::SpirvArray;
    array.dims = {*shape->lanes};
    held = row = types.getShape(array);
  } else if (line->form == ShapeLine::Rows && target.rows &&
             shape->family == Shape::Vector && !shape->dims.empty() &&
             shape->kind != ShapeKind::ScalableNd) {
    Shape array = *shape;
    array.arrayRank = shape->dims.size() - 1;
    array.family = array.arrayRank ? Shape::LlvmArray : Shape::Vector;
    for (held = row = types.getShape(array); row->arrayRank;)
      row = types.getInner(row);
  } else {
    return {};
  }
  if (!isLanewise || row->isScalar())
    return {held, row, row};
  bool splits = row->family == Shape::Vector && row->lanes && target.lanes;
  return splits ? Layout{held, row, types.scalar} : Layout{};
}

Layout Platform::getLayout(TargetId target, const Shape *shape, bool isLanewise,
                           bool isConstant) {
  auto [entry, isNew] = layouts.try_emplace(
      {unsigned(target) * 4 + isLanewise * 2 + isConstant, shape});
  if (isNew)
    entry->second = findLayout(getInfo(target), shape, isLanewise, isConstant);
  return entry->second;
}

Ty Platform::convert(TargetId target, Ty type, bool isConstant) {
  if (hasUnprovedIndex && type->elem->isIndex())
    return nullptr;
  const Shape *held = getLayout(target, type->shape, false, isConstant).held;
  Holder holder = getHolder(target, type->elem);
  if (holder.count > 1)
    held =
        held == type->shape ? types.getWithParts(held, holder.count) : nullptr;
  return types.get(held, holder.container);
}

} // namespace plumb::support
