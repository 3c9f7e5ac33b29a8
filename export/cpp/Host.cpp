#include "Host.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "llvm/ADT/StringExtras.h"

namespace plumb::support {
namespace {

/// A static number above this makes its op unknown.
constexpr uint64_t maxNumber = 255;

template <typename Entry>
const Entry *findByName(ArrayRef<Entry> entries, StringRef name) {
  const Entry *found = llvm::partition_point(
      entries, [&](const Entry &entry) { return entry.name < name; });
  return found != entries.end() && found->name == name ? found : nullptr;
}

/// An op with no values, on which the host is asked what it can hold.
struct ScratchOp {
  explicit ScratchOp(OperationName name) {
    MLIRContext *context = name.getContext();
    op = createOp({name, {}, DictionaryAttr::get(context)},
                  UnknownLoc::get(context), {}, {});
  }
  ScratchOp(const ScratchOp &) = delete;
  ~ScratchOp() { op->destroy(); }

  DictionaryAttr getProperties() const {
    if (!op->isRegistered() || !op->getPropertiesStorageSize())
      return {};
    return dyn_cast_or_null<DictionaryAttr>(op->getPropertiesAsAttribute());
  }

  Operation *op;
};

LogicalResult setProperties(Operation *op, DictionaryAttr properties) {
  return op->setPropertiesFromAttribute(properties,
                                        [] { return InFlightDiagnostic(); });
}

ArrayRef<FieldInfo> getFields(const OpInfo &op, const ModeInfo &mode) {
  return op.fields.slice(mode.firstField,
                         mode.kind == ModeInfo::Flags ? mode.names.size() : 1);
}

std::optional<unsigned> parseMode(TypeTable &types, const OpInfo &op,
                                  const ModeInfo &mode, Attribute attribute) {
  ArrayRef<FieldInfo> fields = getFields(op, mode);
  std::string written = withoutSpaces(spell(attribute));
  StringRef text = written;
  if (mode.hole == ModeInfo::None) {
    bool isIt = mode.prefix.empty()
                    ? isa<UnitAttr>(attribute)
                    : text == withoutSpaces(mode.prefix) ||
                          (isa<IntegerAttr>(attribute) &&
                           attribute == types.parseAttribute(mode.prefix));
    return isIt ? std::optional(1u << fields[0].offset) : std::nullopt;
  }
  int64_t number = 0;
  auto integer = dyn_cast<IntegerAttr>(attribute);
  if (integer && mode.hole == ModeInfo::Number && mode.prefix.empty()) {
    // The host prints `200 : i8` as `-56 : i8`, and `1` as `1 : i64`.
    auto zero = dyn_cast_or_null<IntegerAttr>(
        types.parseAttribute(("0" + mode.suffix).str()));
    if (!zero || zero.getType() != integer.getType() ||
        !integer.getValue().isIntN(64))
      return std::nullopt;
    number = integer.getValue().getZExtValue();
  } else if (!text.consume_front(withoutSpaces(mode.prefix)) ||
             !text.consume_back(withoutSpaces(mode.suffix)) ||
             (mode.hole == ModeInfo::Number && text.getAsInteger(10, number))) {
    return std::nullopt;
  }
  if (mode.kind == ModeInfo::Enum) {
    for (unsigned at = 0; at < mode.names.size(); ++at)
      if (mode.hole == ModeInfo::Number ? mode.numbers[at] == uint64_t(number)
                                        : mode.names[at] == text)
        return (at + 1) << fields[0].offset;
    return std::nullopt;
  }
  unsigned modes = 0;
  if (mode.hole == ModeInfo::Number) {
    for (auto [field, bit] : llvm::zip(fields, mode.numbers)) {
      modes |= number & bit ? field.mask() : 0;
      number &= ~bit;
    }
    return number == 0 ? std::optional(modes) : std::nullopt;
  }
  SmallVector<StringRef> words;
  llvm::SplitString(text, words, ",|");
  for (StringRef word : words) {
    unsigned named = 0;
    for (auto [field, name] : llvm::zip(fields, mode.names))
      named |= word == name || word == mode.all ? field.mask() : 0;
    if (!named && word != "none")
      return std::nullopt;
    modes |= named;
  }
  return modes;
}

bool readPosition(Attribute attribute, Position &position) {
  if (auto wide = dyn_cast<DenseI64ArrayAttr>(attribute)) {
    llvm::append_range(position, wide.asArrayRef());
  } else if (auto narrow = dyn_cast<DenseI32ArrayAttr>(attribute)) {
    llvm::append_range(position, narrow.asArrayRef());
  } else if (auto list = dyn_cast<ArrayAttr>(attribute)) {
    for (Attribute entry : list) {
      auto number = dyn_cast<IntegerAttr>(entry);
      if (!number || !number.getValue().isSignedIntN(64))
        return false;
      position.push_back(number.getValue().getSExtValue());
    }
  } else {
    return false;
  }
  return true;
}

/// A value for every lane is a scalar, or a tensor of one element if the op
/// takes tensors and no scalars.
const Shape *getSingleShape(TypeTable &types, const OpInfo &op,
                            const ParamInfo &param) {
  bool isTensor = param.attribute.empty() && !types.scalar->isIn(op.shapes) &&
                  types.singleTensor->isIn(op.shapes);
  return isTensor ? types.singleTensor : types.scalar;
}

} // namespace

Operation *createOp(const Spelling &spelling, Location location,
                    TypeRange results, ValueRange operands, unsigned regions) {
  Operation *op = Operation::create(location, spelling.name, results, operands,
                                    spelling.attributes, nullptr, {}, regions);
  if (spelling.properties)
    (void)setProperties(op, spelling.properties);
  return op;
}

const Host::Name &Host::getName(OperationName name) {
  auto [entry, isNew] = names.try_emplace(name);
  if (isNew) {
    entry->second.op = findByName(library.ops, name.getStringRef());
    entry->second.structure =
        findByName(library.structures, name.getStringRef());
    if (entry->second.op)
      entry->second.defaults = ScratchOp(name).getProperties();
  }
  return entry->second;
}

const OpView *Host::view(Operation *op) {
  const OpInfo *info = op ? getDefinition(op) : nullptr;
  if (!info)
    return nullptr;
  auto [entry, isNew] = viewOf.try_emplace(op);
  if (isNew) {
    OpView &made = views.emplace_back();
    made.op = op;
    made.info = info;
    entry->second = read(made) ? &made : nullptr;
  }
  return entry->second;
}

const OpView *Host::viewChecked(Operation *op) {
  const OpView *found = view(op);
  return found && found->isChecked ? found : nullptr;
}

const OpView *Host::viewDefiningOp(Value value, Meaning meaning) {
  Operation *op = value.getDefiningOp();
  const OpInfo *info = op ? getDefinition(op) : nullptr;
  return info && info->meaning == meaning ? viewChecked(op) : nullptr;
}

void Host::forgetOps() {
  viewOf.clear();
  views.clear();
}

std::optional<unsigned> Host::readMode(const OpInfo &op, const ModeInfo &mode,
                                       Attribute attribute) {
  auto [entry, isNew] = modeValues.try_emplace({&op, &mode, attribute});
  if (isNew)
    entry->second = parseMode(types, op, mode, attribute);
  return entry->second;
}

bool Host::read(OpView &view) {
  Operation *op = view.op;
  const OpInfo &info = *view.info;
  if (op->getNumRegions() || op->getNumSuccessors() || info.unpack ||
      op->getNumResults() != info.results.size())
    return false;

  SmallVector<Attribute, 4> held(info.params.size());
  bool hasPosition = false;
  auto readAttribute = [&](NamedAttribute attribute, bool isProperty) {
    StringRef name = attribute.getName();
    for (const ModeInfo &mode : info.modes) {
      if (name != mode.attribute)
        continue;
      std::optional<unsigned> modes =
          readMode(info, mode, attribute.getValue());
      view.modes |= modes.value_or(0);
      view.hasForeignMode |=
          !isProperty && mode.isInherent && op->isRegistered() &&
          !llvm::is_contained(op->getName().getAttributeNames(),
                              attribute.getName());
      return modes.has_value();
    }
    for (auto [param, slot] : llvm::zip(info.params, held))
      if (name == param.attribute)
        return !std::exchange(slot, attribute.getValue());
    if (info.position && name == info.position->attribute)
      return !std::exchange(hasPosition, true) &&
             readPosition(attribute.getValue(), view.position);
    if (!isProperty)
      return name.contains('.');
    DictionaryAttr defaults = getName(op->getName()).defaults;
    return defaults && defaults.get(name) == attribute.getValue();
  };
  if (Attribute all = op->getPropertiesStorageSize()
                          ? op->getPropertiesAsAttribute()
                          : Attribute()) {
    auto properties = dyn_cast<DictionaryAttr>(all);
    if (!properties || !llvm::all_of(properties, [&](NamedAttribute one) {
          return readAttribute(one, true);
        }))
      return false;
  }
  for (NamedAttribute attribute : op->getRawDictionaryAttrs())
    if (!readAttribute(attribute, false))
      return false;
  for (const FieldInfo &field : info.fields)
    if (field.traits & FieldInfo::Required && !field.get(view.modes))
      return false;
  if (info.position && !hasPosition)
    return false;

  unsigned operands = 0;
  for (auto [param, attribute] : llvm::zip(info.params, held)) {
    if (param.attribute.empty()) {
      if (operands < op->getNumOperands())
        view.types.push_back(types.get(op->getOperand(operands++).getType()));
      else if (!info.isChain() || operands == 0)
        return false;
      continue;
    }
    auto typed = dyn_cast_or_null<TypedAttr>(attribute);
    Type type = info.meaning == Meaning::Constant ? op->getResult(0).getType()
                : typed                           ? typed.getType()
                                                  : Type();
    const Constant *constant =
        attribute && type ? types.readConstant(attribute, types.get(type))
                          : nullptr;
    if (!constant)
      return false;
    view.attributes.push_back(constant);
    view.types.push_back(constant->type);
    if (param.numberType.empty())
      continue;
    if (type != types.parseType(param.numberType) ||
        constant->words[0].ugt(maxNumber))
      return false;
    view.types.back() =
        types.getScalar(types.getNumber(constant->words[0].getZExtValue() + 1));
  }
  if (operands < op->getNumOperands() && !info.is(OpInfo::Variadic))
    return false;
  for (Value value : op->getOperands().drop_front(operands))
    view.types.push_back(types.get(value.getType()));
  for (Value value : op->getResults())
    view.types.push_back(types.get(value.getType()));
  view.isChecked = !info.is(OpInfo::HasUntestedClause) ||
                   (op->isRegistered() && !info.is(OpInfo::Partial));
  return fits(info, view.types, view.position, view.broadcasts);
}

Ty Host::getStepType(const OpInfo &op, Ty left, Ty right) {
  if (!left || left->shape != right->shape ||
      !left->elem->isIn(op.params[0].types) ||
      !right->elem->isIn(op.params[1].types))
    return nullptr;
  Ty result = nullptr;
  if (op.is(OpInfo::SumsWidths))
    result = types.get(left->shape, types.getInt(int64_t(left->elem->width) +
                                                 right->elem->width));
  else if (op.is(OpInfo::KeepsType) &&
           (left == right || op.params[0].variable != op.params[1].variable))
    result = left;
  return result && Signature::passes(types, op, {left, right, result})
             ? result
             : nullptr;
}

bool Host::fits(const OpInfo &op, ArrayRef<Ty> all, ArrayRef<int64_t> position,
                bool &broadcasts) {
  size_t firstResult = all.size() - op.results.size();
  if (op.isChain() && firstResult != 2) {
    Ty type = all[0];
    for (Ty next : all.drop_front().drop_back())
      type = getStepType(op, type, next);
    return type == all.back() && type->shape->isIn(op.shapes) &&
           type->elem->isIn(op.params[0].types);
  }
  auto getParam = [&](size_t at) -> const ParamInfo & {
    return at >= firstResult ? op.results[at - firstResult]
                             : op.params[std::min(at, op.params.size() - 1)];
  };
  const Shape *whole = all.back()->shape;
  SmallVector<Elem, 4> variables;
  for (auto [at, type] : llvm::enumerate(all)) {
    const ParamInfo &param = getParam(at);
    const Shape *shape = type->shape;
    if (!type->elem->isIn(param.types))
      return false;
    if (param.variable >= 0) {
      variables.resize(std::max<size_t>(variables.size(), param.variable + 1));
      Elem earlier = std::exchange(variables[param.variable], type->elem);
      if (earlier && earlier != type->elem)
        return false;
    }
    if (param.extent == Extent::Scalar) {
      if (shape != getSingleShape(types, op, param))
        return false;
      continue;
    }
    if (shape->isScalar() &&
        (param.extent == Extent::SameOrScalar || param.extent == Extent::Free))
      continue;
    if (!shape->isIn(op.shapes))
      return false;
    if (param.extent == Extent::Broadcast)
      broadcasts |= shape != whole;
    else if (param.extent != Extent::Free && shape != whole)
      return false;
  }
  if (!Signature::passes(types, op, all))
    return false;
  if (op.meaning == Meaning::Reduce)
    return all[0]->shape->family == Shape::Vector &&
           all[0]->shape->dims.size() == 1 && whole->isScalar();
  return !op.isMove() || isWellTypedMove(types, op, position, all);
}

const OpInfo *Host::findConstantOp(const OpInfo &user, Ty type) {
  for (OpId id : user.constants) {
    const OpInfo &op = getInfo(id);
    if (type->shape->isIn(op.shapes) &&
        type->elem->isIn(op.makes[!type->shape->isScalar()]) &&
        !op.is(OpInfo::HasUntestedClause) &&
        Signature::passes(types, op, {type, type}))
      return &op;
  }
  return nullptr;
}

std::optional<OperationName> Host::findOp(StringRef name) {
  MLIRContext *context = types.context;
  if (auto registered = RegisteredOperationName::lookup(name, context))
    return *registered;
  StringRef prefix = name.split('.').first;
  Dialect *dialect = context->getLoadedDialect(prefix);
  // A name that is made before its dialect is loaded would go stale.
  bool isAllowed =
      dialect ? dialect->allowsUnknownOperations()
              : context->allowsUnregisteredDialects() &&
                    !context->getDialectRegistry().getDialectAllocator(prefix);
  return isAllowed ? std::optional(OperationName(name, context)) : std::nullopt;
}

Attribute Host::spellMode(const OpInfo &op, const ModeInfo &mode,
                          unsigned modes) {
  if (mode.hole == ModeInfo::None)
    return mode.prefix.empty() ? UnitAttr::get(types.context)
                               : types.parseAttribute(mode.prefix);
  ArrayRef<FieldInfo> fields = getFields(op, mode);
  SmallVector<StringRef> words;
  uint64_t number = 0;
  for (unsigned at = 0; at < mode.names.size(); ++at) {
    if (mode.kind == ModeInfo::Enum ? fields[0].get(modes) == at + 1
                                    : fields[at].get(modes) != 0) {
      words.push_back(mode.names[at]);
      number |= mode.numbers[at];
    }
  }
  if (words.empty())
    return {};
  std::string hole = mode.hole == ModeInfo::Number ? std::to_string(number)
                                                   : llvm::join(words, ", ");
  return types.parseAttribute((mode.prefix + hole + mode.suffix).str());
}

std::optional<Spelling> Host::probe(const OpInfo &op, unsigned modes,
                                    bool keepsForeignModes) {
  std::optional<OperationName> name =
      findOp(op.isExtern() ? "llvm.call" : op.name);
  if (!name)
    return std::nullopt;
  MLIRContext *context = types.context;
  SmallVector<std::pair<const ModeInfo *, NamedAttribute>> present;
  NamedAttrList all;
  for (const ModeInfo &mode : op.modes) {
    if (llvm::none_of(getFields(op, mode),
                      [&](const FieldInfo &field) { return field.get(modes); }))
      continue;
    Attribute value = spellMode(op, mode, modes);
    if (!value)
      return std::nullopt;
    present.emplace_back(
        &mode, NamedAttribute(StringAttr::get(context, mode.attribute), value));
    all.push_back(present.back().second);
  }
  if (op.isExtern()) {
    all.set("callee", FlatSymbolRefAttr::get(context, op.name.drop_front()));
    all.set("operandSegmentSizes",
            DenseI32ArrayAttr::get(context, {int32_t(op.params.size()), 0}));
    all.set("op_bundle_sizes", DenseI32ArrayAttr::get(context, {}));
  }
  if (all.empty() || !name->isRegistered())
    return Spelling{*name, {}, all.getDictionary(context)};

  // What the op gives back as a property is one that the host knows.
  ScratchOp scratch(*name);
  bool hasProperties = scratch.op->getPropertiesStorageSize();
  if (hasProperties &&
      failed(setProperties(scratch.op, all.getDictionary(context))))
    return std::nullopt;
  DictionaryAttr properties = scratch.getProperties();
  NamedAttrList others;
  for (auto [mode, attribute] : present) {
    if (properties && properties.contains(attribute.getName()))
      continue;
    if (!mode->isInherent || keepsForeignModes ||
        llvm::is_contained(name->getAttributeNames(), attribute.getName())) {
      others.push_back(attribute);
      continue;
    }
    for (const FieldInfo &field : getFields(op, *mode))
      if (field.get(modes) && !(field.traits & FieldInfo::Droppable))
        return std::nullopt;
  }
  return Spelling{*name, properties, others.getDictionary(context)};
}

std::optional<Spelling> Host::spellOp(const OpInfo &op, unsigned modes,
                                      bool keepsForeignModes) {
  auto [entry, isNew] = spellings.try_emplace({&op, modes, keepsForeignModes});
  if (isNew)
    entry->second = probe(op, modes, keepsForeignModes);
  return entry->second;
}

Attribute Host::spellPosition(const PositionInfo &info,
                              ArrayRef<int64_t> position) {
  // An empty dense array has no colon.
  std::string text =
      (position.empty() ? info.prefix.rtrim(": ") : info.prefix).str();
  llvm::ListSeparator comma;
  for (int64_t index : position)
    text +=
        (StringRef(comma) + info.eachPrefix + Twine(index) + info.eachSuffix)
            .str();
  return types.parseAttribute(text + info.suffix.str());
}

bool Host::accepts(OperationName name, NamedAttribute attribute) {
  auto [entry, isNew] = accepted.try_emplace(
      {name, attribute.getName(), attribute.getValue().getTypeID()});
  if (isNew) {
    ScratchOp scratch(name);
    scratch.op->setAttr(attribute.getName(), attribute.getValue());
    entry->second =
        scratch.op->getAttr(attribute.getName()) == attribute.getValue();
  }
  return entry->second;
}

} // namespace plumb::support
