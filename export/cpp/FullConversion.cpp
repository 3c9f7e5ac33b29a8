// Converts signatures, calls, branches and the other ops that are declared to
// only hand their values on.

#include "Driver.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/SymbolTable.h"

namespace plumb::support {
namespace {

/// The attributes of an argument that say nothing of its bits.
constexpr StringRef keptAttributes[] = {"llvm.noundef", "llvm.inreg",
                                        "spirv.interface_var_abi"};

class StructureConverter {
public:
  StructureConverter(Session &session, Operation *scope)
      : session(session), scope(scope), target(session.rules->pass.target) {}

  LogicalResult run();

private:
  Type convert(Type type);
  Type convert(Type type, Carried carried);
  bool keepsBits(Type type);
  bool changes(Operation *op);
  Carried getOperandRole(Operation *op, const StructureInfo &structure,
                         unsigned index);
  bool mayConvert(Operation *op, const StructureInfo &structure);
  void visit(Operation *op, bool isParentConverted, bool areBlocksConverted);
  void convertSignature(Operation *op);
  void retype(Value value, Type type);
  Value createCast(OpBuilder &builder, Value value, Type type);
  InFlightDiagnostic fail(Operation *op);

  Session &session;
  Operation *scope;
  TargetId target;
  /// That of the nearest module, so that a function and its calls agree.
  Platform *platform = nullptr;
  DenseSet<StringAttr> changedFunctions;
  /// The ops that keep a type which the target converts.
  SmallVector<Operation *> kept;
  bool hasFailed = false;
};

InFlightDiagnostic StructureConverter::fail(Operation *op) {
  hasFailed = true;
  return emitError(op->getLoc()) << "'" << op->getName() << "' ";
}

/// Whether a value is held as it is, in its storage, or in parts.
bool StructureConverter::keepsBits(Type type) {
  Elem elem = session.types.get(type)->elem;
  Holder holder = platform->getHolder(target, elem);
  return !holder.container || holder.container == elem->storage() ||
         holder.count > 1;
}

Type StructureConverter::convert(Type type) {
  if (auto function = dyn_cast<FunctionType>(type)) {
    auto convertAll = [&](ArrayRef<Type> types) {
      return llvm::map_to_vector(types, [&](Type one) { return convert(one); });
    };
    return FunctionType::get(type.getContext(),
                             convertAll(function.getInputs()),
                             convertAll(function.getResults()));
  }
  if (auto memref = dyn_cast<BaseMemRefType>(type)) {
    Elem elem = session.types.getElem(memref.getElementType());
    bool isStored =
        platform->getHolder(target, elem).container == elem->storage();
    return isStored
               ? Type(memref.cloneWith(std::nullopt, elem->storage()->type))
               : type;
  }
  Ty converted = platform->convert(target, session.types.get(type));
  return converted ? converted->type : type;
}

Type StructureConverter::convert(Type type, Carried carried) {
  return carried == Carried::Fixed ? type : convert(type);
}

bool StructureConverter::changes(Operation *op) {
  auto differs = [&](Type type) { return convert(type) != type; };
  return llvm::any_of(op->getOperandTypes(), differs) ||
         llvm::any_of(op->getResultTypes(), differs);
}

Carried StructureConverter::getOperandRole(Operation *op,
                                           const StructureInfo &structure,
                                           unsigned index) {
  Carried carried = structure.takes[std::min(index, 2u)];
  if (carried != Carried::IterArgs)
    return carried;
  return index + op->getNumResults() >= op->getNumOperands() ? Carried::Whole
                                                             : Carried::Fixed;
}

bool StructureConverter::mayConvert(Operation *op,
                                    const StructureInfo &structure) {
  // Elements can be moved only in a container that keeps its shape.
  auto fits = [&](Type type, Carried carried) {
    if (carried == Carried::Whole)
      return structure.gives != Carried::Fixed || keepsBits(type);
    auto old = dyn_cast<ShapedType>(type);
    if (carried != Carried::Container || !old)
      return true;
    auto converted = dyn_cast<ShapedType>(convert(type));
    Type element = convert(old.getElementType());
    return converted && converted.getElementType() == element &&
           old.cloneWith(std::nullopt, element) == converted;
  };
  for (OpOperand &operand : op->getOpOperands())
    if (!fits(operand.get().getType(),
              getOperandRole(op, structure, operand.getOperandNumber())))
      return false;
  return llvm::all_of(op->getResultTypes(),
                      [&](Type type) { return fits(type, structure.gives); });
}

Value StructureConverter::createCast(OpBuilder &builder, Value value,
                                     Type type) {
  return builder
      .create(value.getLoc(), builder.getStringAttr(getInfo(library.cast).name),
              value, type)
      ->getResult(0);
}

/// Its users keep the old type, through a cast.
void StructureConverter::retype(Value value, Type type) {
  Type old = value.getType();
  value.setType(type);
  if (old == type || value.use_empty())
    return;
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  Value cast = createCast(builder, value, old);
  value.replaceAllUsesExcept(cast, cast.getDefiningOp());
}

void StructureConverter::convertSignature(Operation *op) {
  auto attribute = op->getAttrOfType<TypeAttr>("function_type");
  auto old =
      attribute ? dyn_cast<FunctionType>(attribute.getValue()) : FunctionType();
  if (!old || convert(old) == old)
    return;
  if (op == scope) {
    fail(op) << "changes its type: run the pass on the module that holds it "
                "and its calls";
    return;
  }
  for (auto [name, types] : {std::pair("arg_attrs", old.getInputs()),
                             std::pair("res_attrs", old.getResults())}) {
    auto lists = op->getAttrOfType<ArrayAttr>(name);
    for (auto [list, type] :
         llvm::zip(lists ? lists.getValue() : ArrayRef<Attribute>(), types)) {
      Elem elem = session.types.get(type)->elem;
      auto entries = dyn_cast<DictionaryAttr>(list);
      if (!entries || convert(type) == type ||
          platform->getHolder(target, elem).container == elem->storage())
        continue;
      for (NamedAttribute entry : entries)
        if (isAmong(entry.getName(), {"llvm", "spirv"}) &&
            !llvm::is_contained(keptAttributes, entry.getName().getValue()))
          fail(op) << "has the attribute " << entry.getName()
                   << " on a value whose bits change";
    }
  }
  op->setAttr("function_type", TypeAttr::get(convert(old)));
  if (auto name =
          op->getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName()))
    changedFunctions.insert(name);
}

void StructureConverter::visit(Operation *op, bool isParentConverted,
                               bool areBlocksConverted) {
  const StructureInfo *structure = session.host.getStructure(op);
  bool isConverted = structure && structure->is(StructureInfo::Converts) &&
                     mayConvert(op, *structure);
  bool exits = !op->getNumSuccessors() &&
               (op->hasTrait<OpTrait::IsTerminator>() ||
                (structure && structure->is(StructureInfo::Exits)));
  if (exits && isParentConverted && !isConverted && changes(op))
    fail(op) << "keeps a type that is converted, and ends a block of an op "
                "that is: declare it with `converts`";
  isConverted &=
      op->getNumSuccessors() ? areBlocksConverted : !exits || isParentConverted;
  if (isConverted && structure->is(StructureInfo::Function))
    convertSignature(op);
  isConverted =
      isConverted && (op != scope || structure->is(StructureInfo::Function));
  if (!isConverted && !session.host.getDefinition(op) && changes(op))
    kept.push_back(op);

  if (isConverted) {
    OpBuilder builder(op);
    bool namesSymbol =
        op->getAttrDictionary()
            .walk([](SymbolRefAttr) { return WalkResult::interrupt(); })
            .wasInterrupted();
    if (namesSymbol && !scope->hasTrait<OpTrait::SymbolTable>() && changes(op))
      fail(op) << "changes its type: run the pass on the module that holds it "
                  "and its callee";
    for (OpOperand &operand : op->getOpOperands()) {
      Type type =
          convert(operand.get().getType(),
                  getOperandRole(op, *structure, operand.getOperandNumber()));
      if (type != operand.get().getType())
        operand.set(createCast(builder, operand.get(), type));
    }
    for (Value result : op->getResults())
      retype(result, convert(result.getType(), structure->gives));
  }

  if (structure && structure->is(StructureInfo::Sealed))
    return;
  Platform *outer = platform;
  if (op->hasTrait<OpTrait::SymbolTable>())
    platform = &session.getPlatformInside(op);
  for (Region &region : op->getRegions()) {
    bool convertsBlocks = llvm::all_of(region, [&](Block &block) {
      return block.empty() || !block.back().getNumSuccessors() ||
             session.host.isDeclared(&block.back(), StructureInfo::Converts);
    });
    for (Block &block : region) {
      SmallVector<Operation *> ops(llvm::make_pointer_range(block));
      Block::BlockArgListType arguments = block.getArguments();
      if (!block.isEntryBlock())
        arguments = convertsBlocks ? arguments : arguments.take_back(0);
      else if (!isConverted || structure->gives == Carried::Container)
        arguments = arguments.take_back(0);
      else if (structure->takes[0] == Carried::IterArgs)
        arguments = arguments.take_back(op->getNumResults());
      for (Value argument : arguments)
        retype(argument, convert(argument.getType()));
      for (Operation *inner : ops)
        visit(inner, isConverted, convertsBlocks);
    }
  }
  platform = outer;
}

LogicalResult StructureConverter::run() {
  platform =
      &session.getPlatformInside(SymbolTable::getNearestSymbolTable(scope));
  visit(scope, false, false);
  bool warns = !session.rules->isIllegal(library.cast) &&
               session.rules->pass.legalTypes.empty();
  for (Operation *op : kept) {
    op->getAttrDictionary().walk([&](SymbolRefAttr symbol) {
      if (changedFunctions.contains(symbol.getLeafReference()))
        fail(op) << "keeps a type that is converted, and names " << symbol
                 << ", whose type changes: declare it with `converts`";
    });
    if (warns)
      emitWarning(op->getLoc())
          << "'" << op->getName() << "' keeps a value that needs a cast";
  }
  return failure(hasFailed);
}

} // namespace

LogicalResult convertStructure(Session &session, Operation *scope) {
  return StructureConverter(session, scope).run();
}

} // namespace plumb::support
