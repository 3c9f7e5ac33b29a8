#include "TypeTable.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MathExtras.h"
#include <deque>
#include <map>

namespace plumb::support {
namespace {

/// In the order of `FloatKind`.
constexpr StringRef floatNames[] = {
    "f16",           "bf16",      "f32",      "f64",        "f8E5M2",
    "f8E4M3FN",      "f8E8M0FNU", "f8E4M3",   "f8E5M2FNUZ", "f8E4M3FNUZ",
    "f8E4M3B11FNUZ", "f8E3M4",    "f6E2M3FN", "f6E3M2FN",   "f4E2M1FN",
    "tf32",          "f80",       "f128"};

/// A wider constant is handed on, but not computed with.
constexpr unsigned maxConstantWidth = 256;

ShapeKind classify(const Shape &shape) {
  bool isUnit = shape.lanes == 1;
  switch (shape.family) {
  case Shape::Scalar:
    return ShapeKind::Scalar;
  case Shape::Unranked:
    return ShapeKind::UnrankedTensor;
  case Shape::LlvmArray:
    return ShapeKind::LlvmArray;
  case Shape::SpirvArray:
    return ShapeKind::SpirvArray;
  case Shape::Tensor:
    if (ShapedType::isDynamicShape(shape.dims))
      return ShapeKind::DynamicTensor;
    if (isUnit && shape.dims.size() == 1 && !shape.encoding)
      return ShapeKind::SingleTensor;
    if (isUnit)
      return ShapeKind::UnitTensor;
    return llvm::is_contained(shape.dims, 0) ? ShapeKind::EmptyTensor
                                             : ShapeKind::StaticTensor;
  case Shape::Vector:
    break;
  }
  if (shape.dims.empty())
    return ShapeKind::Vector0d;
  if (shape.dims.size() == 1)
    return shape.scalable[0] ? ShapeKind::Scalable1d : ShapeKind::Vector1d;
  if (llvm::is_contained(ArrayRef(shape.scalable).drop_back(), true))
    return ShapeKind::ScalableNd;
  if (shape.scalable.back())
    return ShapeKind::ScalableRows;
  return isUnit ? ShapeKind::UnitVectorNd : ShapeKind::VectorNd;
}

std::optional<int64_t> countLanes(const Shape &shape) {
  if (shape.family == Shape::Unranked ||
      llvm::is_contained(shape.scalable, true))
    return std::nullopt;
  int64_t lanes = 1;
  for (int64_t size : shape.dims)
    if (size < 0 || llvm::MulOverflow(lanes, size, lanes))
      return std::nullopt;
  return lanes;
}

StringRef takeWord(StringRef &text) {
  text = text.ltrim();
  StringRef word =
      text.take_while([](char c) { return llvm::isAlnum(c) || c == '-'; });
  text = text.drop_front(word.size());
  return word;
}

bool isBuiltinScalar(StringRef word) {
  if (word == "index" || llvm::is_contained(floatNames, word))
    return true;
  unsigned width;
  return (word.consume_front("si") || word.consume_front("ui") ||
          word.consume_front("i")) &&
         !word.getAsInteger(10, width) && width <= IntegerType::kMaxWidth;
}

std::optional<APInt> readInteger(StringRef word, unsigned width) {
  if (word == "true" || word == "false")
    return width == 1 ? std::optional(APInt(1, word == "true")) : std::nullopt;
  bool isNegative = word.consume_front("-");
  APInt size;
  if (word.getAsInteger(word.consume_front("0x") ? 16 : 10, size) ||
      size.getActiveBits() > width)
    return std::nullopt;
  size = size.zextOrTrunc(width);
  if (isNegative && size.isNegative() && !size.isMinSignedValue())
    return std::nullopt;
  return isNegative ? -size : size;
}

APFloat toFloat(Elem elem, const APInt &bits) {
  return APFloat(cast<FloatType>(elem->type).getFloatSemantics(), bits);
}

std::optional<APInt> readScalar(Attribute attribute, Elem elem) {
  if (auto integer = dyn_cast<IntegerAttr>(attribute);
      integer && integer.getType() == elem->type)
    return integer.getValue();
  if (auto real = dyn_cast<FloatAttr>(attribute);
      real && real.getType() == elem->type)
    return real.getValue().bitcastToAPInt();
  auto parts = dyn_cast<ArrayAttr>(attribute);
  if (!parts || parts.size() < 2 || parts.size() != elem->parts.size())
    return std::nullopt;
  APInt whole = APInt::getZeroWidth();
  for (auto [written, part] : llvm::zip(parts, elem->parts)) {
    std::optional<APInt> bits = readScalar(written, part);
    if (!bits)
      return std::nullopt;
    whole = bits->concat(whole);
  }
  return whole;
}

Attribute makeScalar(Elem elem, const APInt &bits) {
  if (elem->kind == ElemKind::Float)
    return FloatAttr::get(elem->type, toFloat(elem, bits));
  if (elem->parts.empty())
    return IntegerAttr::get(elem->type, bits);
  SmallVector<Attribute> parts;
  unsigned offset = 0;
  for (Elem part : elem->parts) {
    parts.push_back(makeScalar(part, bits.extractBits(part->width, offset)));
    offset += part->width;
  }
  return ArrayAttr::get(elem->type.getContext(), parts);
}

bool isComplexFloat(Elem elem) {
  return isa<ComplexType>(elem->type) && elem->parts.size() == 2;
}

} // namespace

std::string spell(Type type) {
  std::string text;
  llvm::raw_string_ostream(text) << type;
  return text;
}

std::string spell(Attribute attribute) {
  std::string text;
  llvm::raw_string_ostream(text) << attribute;
  return text;
}

std::string withoutSpaces(StringRef text) {
  std::string kept = text.str();
  llvm::erase_if(kept, llvm::isSpace);
  return kept;
}

bool ElemInfo::isIn(Types set) const {
  for (const TypeClass &entry : library.typeSets[unsigned(set)]) {
    if (!entry.text.empty()) {
      if (withoutSpaces(entry.text) == withoutSpaces(text))
        return true;
    } else if (entry.kind == kind ? entry.low <= number && number <= entry.high
                                  : entry.kind == ElemKind::Opaque &&
                                        kind == ElemKind::Declared) {
      return true;
    }
  }
  return false;
}

bool Shape::isIn(const ShapeSet &set) const {
  return isIn(set.kinds) || (kind == ShapeKind::Vector1d &&
                             llvm::is_contained(set.lengths, dims[0]));
}

struct TypeTable::Storage {
  std::deque<ElemInfo> elems;
  std::deque<TypeInfo> types;
  std::deque<Constant> constants;
  std::map<std::vector<int64_t>, Shape> shapes;
  DenseMap<Type, Elem> elemOfType;
  DenseMap<std::pair<unsigned, unsigned>, Elem> elemOfNumber;
  DenseMap<Type, Ty> tyOfType;
  DenseMap<std::pair<const Shape *, Elem>, Ty> tyOfParts;
  DenseMap<std::pair<Attribute, Ty>, const Constant *> constantOf;
  llvm::StringMap<Type> parsedTypes;
  llvm::StringMap<Attribute> parsedAttributes;
};

TypeTable::TypeTable(MLIRContext *context)
    : context(context), storage(std::make_unique<Storage>()) {
  Shape single;
  scalar = getShape(single);
  single.family = Shape::Tensor;
  single.dims = {1};
  singleTensor = getShape(single);
}

TypeTable::~TypeTable() = default;

Type TypeTable::parseType(StringRef text) {
  auto [entry, isNew] = storage->parsedTypes.try_emplace(text);
  if (isNew)
    entry->second = mlir::parseType(text, context);
  return entry->second;
}

Attribute TypeTable::parseAttribute(StringRef text) {
  auto [entry, isNew] = storage->parsedAttributes.try_emplace(text);
  if (isNew)
    entry->second = mlir::parseAttribute(text, context);
  return entry->second;
}

const Shape *TypeTable::getShape(Shape shape) {
  shape.scalable.resize(shape.dims.size());
  std::vector<int64_t> key = {
      shape.family, shape.arrayRank,
      reinterpret_cast<intptr_t>(shape.encoding.getAsOpaquePointer())};
  llvm::append_range(key, shape.dims);
  llvm::append_range(key, shape.scalable);
  shape.lanes = countLanes(shape);
  shape.kind = classify(shape);
  return &storage->shapes.try_emplace(key, std::move(shape)).first->second;
}

const Shape *TypeTable::getVector(ArrayRef<int64_t> dims) {
  Shape shape;
  shape.family = Shape::Vector;
  shape.dims.assign(dims.begin(), dims.end());
  return getShape(shape);
}

const Shape *TypeTable::getInner(const Shape *shape) {
  if (!shape || shape->dims.empty() || shape->family == Shape::Tensor)
    return nullptr;
  if (shape->dims.size() == 1)
    return scalar;
  if (shape->scalable[0])
    return nullptr;
  Shape inner = *shape;
  inner.dims.erase(inner.dims.begin());
  inner.scalable.erase(inner.scalable.begin());
  if (inner.arrayRank == 1)
    inner.family = Shape::Vector;
  if (inner.arrayRank)
    --inner.arrayRank;
  return getShape(inner);
}

const Shape *TypeTable::getWithParts(const Shape *shape, unsigned count) {
  if (!shape->lanes || shape->family > Shape::Vector)
    return nullptr;
  SmallVector<int64_t, 2> dims = shape->dims;
  dims.push_back(count);
  return getVector(dims);
}

/// The arrays of LLVM and SPIR-V are known by their text, so that neither
/// dialect need be linked.
bool TypeTable::readArray(Type type, Shape &shape, Type &element) {
  StringRef name = type.getAbstractType().getName();
  if (name != "llvm.array" && name != "spirv.array")
    return false;
  std::string text = spell(type);
  auto [size, inner] = StringRef(text).split('<').second.split(" x ");
  int64_t count;
  if (size.getAsInteger(10, count))
    return false;
  if (name == "spirv.array") {
    if (!inner.consume_back(">") || !isBuiltinScalar(inner))
      return false;
    shape.family = Shape::SpirvArray;
    shape.dims = {count};
    element = parseType(inner);
    return true;
  }
  Type part;
  type.walkImmediateSubElements([](Attribute) {},
                                [&](Type sub) { part = sub; });
  if (!part)
    return false;
  Ty known = get(part);
  if (!known->shape->isScalar() && known->shape->family != Shape::LlvmArray &&
      known->shape->dims.size() != 1)
    return false;
  shape = *known->shape;
  shape.family = Shape::LlvmArray;
  shape.dims.insert(shape.dims.begin(), count);
  shape.scalable.insert(shape.scalable.begin(), false);
  ++shape.arrayRank;
  element = known->elem->type;
  return true;
}

Ty TypeTable::get(Type type) {
  if (Ty known = storage->tyOfType.lookup(type); known || !type)
    return known;
  Shape shape;
  Type element = type;
  if (auto vector = dyn_cast<VectorType>(type)) {
    shape.family = Shape::Vector;
    llvm::append_range(shape.dims, vector.getShape());
    llvm::append_range(shape.scalable, vector.getScalableDims());
    element = vector.getElementType();
  } else if (auto tensor = dyn_cast<RankedTensorType>(type)) {
    shape.family = Shape::Tensor;
    llvm::append_range(shape.dims, tensor.getShape());
    shape.encoding = tensor.getEncoding();
    element = tensor.getElementType();
  } else if (auto unranked = dyn_cast<UnrankedTensorType>(type)) {
    shape.family = Shape::Unranked;
    element = unranked.getElementType();
  } else {
    readArray(type, shape, element);
  }
  TypeInfo info = {type, getShape(shape), getElem(element)};
  return storage->tyOfType[type] = &storage->types.emplace_back(info);
}

Type TypeTable::makeType(const Shape &shape, Type element) {
  if (shape.isScalar() || !element)
    return element;
  if (shape.family == Shape::Vector)
    return VectorType::isValidElementType(element)
               ? VectorType::get(shape.dims, element, shape.scalable)
               : Type();
  if (shape.family == Shape::Tensor || shape.family == Shape::Unranked) {
    if (!TensorType::isValidElementType(element))
      return {};
    if (shape.family == Shape::Unranked)
      return UnrankedTensorType::get(element);
    return RankedTensorType::get(shape.dims, element, shape.encoding);
  }
  Type inner = makeType(*getInner(&shape), element);
  if (!inner)
    return {};
  std::string head = shape.family == Shape::LlvmArray ? "!llvm" : "!spirv";
  return parseType(head + ".array<" + std::to_string(shape.dims[0]) + " x " +
                   spell(inner) + ">");
}

Ty TypeTable::get(const Shape *shape, Elem elem) {
  if (!shape || !elem)
    return nullptr;
  auto known = storage->tyOfParts.find({shape, elem});
  if (known != storage->tyOfParts.end())
    return known->second;
  Ty made = elem->kind == ElemKind::Number
                ? &storage->types.emplace_back(TypeInfo{Type(), shape, elem})
                : get(makeType(*shape, elem->type));
  return storage->tyOfParts[{shape, elem}] = made;
}

bool TypeTable::readDeclared(ElemInfo &elem, const DeclaredType &declared) {
  StringRef text = elem.text;
  if (!text.consume_front(declared.head))
    return false;
  SmallVector<Elem, 2> types(declared.types.size());
  SmallVector<StringRef> values(declared.values.size());
  auto bind = [&](unsigned parameter, StringRef name) {
    if (!isBuiltinScalar(name))
      return false;
    Elem type = getElem(name);
    Elem earlier = std::exchange(types[parameter], type);
    return (!earlier || earlier == type) &&
           type->isIn(declared.types[parameter]);
  };
  for (const TypePiece &piece : declared.syntax) {
    text = text.ltrim();
    if (piece.kind == TypePiece::Literal) {
      if (!text.consume_front(piece.text.trim()))
        return false;
      continue;
    }
    StringRef word = takeWord(text);
    if (piece.kind == TypePiece::Type) {
      if (!bind(piece.index, word))
        return false;
      continue;
    }
    if (piece.kind == TypePiece::Width) {
      auto fits = [&](StringRef prefix) {
        std::string name = (prefix + word).str();
        return isBuiltinScalar(name) &&
               getElem(name)->isIn(declared.types[piece.index]) &&
               bind(piece.index, name);
      };
      if (!fits("i") && !fits("si") && !fits("ui"))
        return false;
      continue;
    }
    if (!values[piece.index].empty() && values[piece.index] != word)
      return false;
    values[piece.index] = word;
    if (piece.kind == TypePiece::BareValue)
      continue;
    StringRef name = word == "true" || word == "false" ? "i1" : "i64";
    if (text = text.ltrim(); text.consume_front(":"))
      name = takeWord(text);
    const TypeSlot &slot = declared.values[piece.index];
    if (slot.parameter < 0 ? slot.text != name : !bind(slot.parameter, name))
      return false;
  }
  if (!text.empty() || llvm::is_contained(types, nullptr))
    return false;
  auto resolve = [&](const TypeSlot &slot) {
    return slot.parameter < 0 ? getElem(slot.text) : types[slot.parameter];
  };
  SmallVector<APInt, 1> words;
  for (auto [slot, word] : llvm::zip(declared.values, values)) {
    std::optional<APInt> bits = readInteger(word, resolve(slot)->width);
    if (!bits)
      return false;
    words.push_back(*bits);
  }
  elem.kind = ElemKind::Declared;
  elem.number = &declared - library.declaredTypes.data();
  elem.width = 0;
  for (const TypeSlot &slot : declared.storage)
    elem.width += elem.parts.emplace_back(resolve(slot))->width;
  elem.types = types;
  elem.values = words;
  return true;
}

Elem TypeTable::getElem(Type type) {
  if (Elem known = storage->elemOfType.lookup(type); known || !type)
    return known;
  ElemInfo &elem = storage->elems.emplace_back();
  elem.type = type;
  elem.text = spell(type);
  const StringRef *name = llvm::find(floatNames, elem.text);
  if (auto integer = dyn_cast<IntegerType>(type)) {
    elem.kind = integer.isSignless() ? ElemKind::Int
                : integer.isSigned() ? ElemKind::SignedInt
                                     : ElemKind::UnsignedInt;
    elem.number = elem.width = integer.getWidth();
  } else if (isa<IndexType>(type)) {
    elem.kind = ElemKind::Index;
  } else if (name != std::end(floatNames)) {
    elem.kind = ElemKind::Float;
    elem.number = name - floatNames;
    elem.width =
        APFloat::getSizeInBits(cast<FloatType>(type).getFloatSemantics());
  } else {
    for (const DeclaredType &declared : library.declaredTypes)
      if (readDeclared(elem, declared))
        break;
  }
  return storage->elemOfType[type] = &elem;
}

Elem TypeTable::getElem(StringRef text) { return getElem(parseType(text)); }

Elem TypeTable::getInt(int64_t width, ElemKind kind) {
  if (width < 0 || width > IntegerType::kMaxWidth)
    return nullptr;
  Elem &known = storage->elemOfNumber[{unsigned(kind), unsigned(width)}];
  if (!known) {
    auto sign = kind == ElemKind::Int         ? IntegerType::Signless
                : kind == ElemKind::SignedInt ? IntegerType::Signed
                                              : IntegerType::Unsigned;
    known = getElem(IntegerType::get(context, width, sign));
  }
  return known;
}

Elem TypeTable::getFloat(FloatKind kind) {
  Elem &known =
      storage->elemOfNumber[{unsigned(ElemKind::Float), unsigned(kind)}];
  return known ? known : known = getElem(floatNames[unsigned(kind)]);
}

Elem TypeTable::getNumber(int64_t width) {
  if (width < 1 || width > 256)
    return nullptr;
  Elem &known =
      storage->elemOfNumber[{unsigned(ElemKind::Number), unsigned(width)}];
  if (!known) {
    ElemInfo &elem = storage->elems.emplace_back();
    elem.kind = ElemKind::Number;
    elem.number = elem.width = width;
    known = &elem;
  }
  return known;
}

Elem TypeTable::getDeclared(const DeclaredType &declared,
                            ArrayRef<Elem> types) {
  if (llvm::is_contained(types, nullptr))
    return nullptr;
  std::string text = declared.head.str();
  for (const TypePiece &piece : declared.syntax) {
    if (piece.kind == TypePiece::Literal)
      text += piece.text;
    else if (piece.kind == TypePiece::Type)
      text += types[piece.index]->text;
    else
      text += std::to_string(types[piece.index]->width);
  }
  Elem elem = getElem(text);
  return elem && elem->kind == ElemKind::Declared ? elem : nullptr;
}

Ty TypeTable::getLiteralType(Ty type) {
  const Shape *shape = type->shape;
  if (shape->family >= Shape::LlvmArray) {
    Shape flat = *shape;
    flat.family =
        shape->family == Shape::LlvmArray ? Shape::Vector : Shape::Tensor;
    flat.arrayRank = 0;
    if (llvm::is_contained(flat.dims, 0))
      return nullptr;
    shape = getShape(flat);
  }
  return get(shape, type->elem->storage());
}

/// Returns whether the attribute is a value of the constant's type.
bool TypeTable::readWords(Constant &constant) {
  Ty literal = getLiteralType(constant.type);
  if (!literal)
    return false;
  Elem elem = literal->elem;
  if (literal->shape->isScalar()) {
    if (std::optional<APInt> bits = readScalar(constant.attribute, elem))
      constant.words.push_back(*bits);
    constant.isReadable = elem->width <= maxConstantWidth;
    return !constant.words.empty();
  }
  auto typed = dyn_cast<TypedAttr>(constant.attribute);
  if (!typed || typed.getType() != literal->type)
    return false;
  auto dense = dyn_cast<DenseIntOrFPElementsAttr>(typed);
  if (!dense || elem->width > maxConstantWidth)
    return true;
  int64_t count = dense.empty() ? 0 : dense.isSplat() ? 1 : dense.size();
  if (count > maxLanes)
    return true;
  for (int64_t lane = 0; lane < count; ++lane) {
    if (elem->isInt() || elem->isIndex()) {
      constant.words.push_back(dense.getValues<APInt>()[lane]);
    } else if (elem->kind == ElemKind::Float) {
      constant.words.push_back(
          dense.getValues<APFloat>()[lane].bitcastToAPInt());
    } else if (isComplexFloat(elem)) {
      std::complex<APFloat> pair =
          dense.getValues<std::complex<APFloat>>()[lane];
      constant.words.push_back(
          pair.imag().bitcastToAPInt().concat(pair.real().bitcastToAPInt()));
    } else {
      return true;
    }
  }
  constant.isReadable = true;
  return true;
}

const Constant *TypeTable::readConstant(Attribute attribute, Ty type) {
  auto [entry, isNew] = storage->constantOf.try_emplace({attribute, type});
  if (!isNew)
    return entry->second;
  Constant &constant = storage->constants.emplace_back();
  constant.attribute = attribute;
  constant.type = type;
  bool fits = readWords(constant);
  if (!constant.isReadable || type->elem->width == 0)
    constant.words.clear();
  return entry->second = fits ? &constant : nullptr;
}

Attribute TypeTable::makeConstant(Ty type, ArrayRef<APInt> words) {
  Ty literal = getLiteralType(type);
  if (!literal || !literal->shape->hasConstants() || words.empty())
    return {};
  Elem elem = literal->elem;
  if (elem->kind == ElemKind::Opaque || words[0].getBitWidth() != elem->width)
    return {};
  if (llvm::all_equal(words))
    words = words.take_front();
  if (words.size() > 1 && literal->shape->lanes != int64_t(words.size()))
    return {};
  if (literal->shape->isScalar())
    return makeScalar(elem, words[0]);
  auto shaped = cast<ShapedType>(literal->type);
  if (literal->shape->lanes == 0)
    return DenseElementsAttr::getFromRawBuffer(shaped, {});
  if (elem->isInt() || elem->isIndex())
    return DenseElementsAttr::get(shaped, words);
  if (elem->kind == ElemKind::Float) {
    SmallVector<APFloat> reals;
    for (const APInt &word : words)
      reals.push_back(toFloat(elem, word));
    return DenseElementsAttr::get(shaped, reals);
  }
  if (!isComplexFloat(elem))
    return {};
  Elem part = elem->parts[0];
  std::vector<std::complex<APFloat>> pairs;
  for (const APInt &word : words)
    pairs.emplace_back(
        toFloat(part, word.trunc(part->width)),
        toFloat(part, word.extractBits(part->width, part->width)));
  return DenseElementsAttr::get(shaped, ArrayRef(pairs));
}

} // namespace plumb::support
