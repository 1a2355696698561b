// Describes the kernel's arguments, and the variables that must not overlap
// them.
#include "frontend/host/Signature.h"

#include "dialects/stencil/Stencil.h"
#include "dialects/stencil/Unobserved.h"
#include "frontend/host/HostView.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/regions/Uses.h"

using namespace clang;
using llvm::formatv;

namespace stencil::frontend {

/// An expression that makes a table of pointers to `count` rows.
static std::string tableOf(StringRef rows, StringRef count,
                           ArrayRef<QualType> levels) {
  std::string position = formatv("__stencil_row{0}", levels.size());
  std::string row = formatv("{0}[{1}]", rows, position);
  std::string start = shapeOf(levels[0]) == Shape::Container
                          ? formatv("{0}.{1}()", row, dataMethodOf(levels[0]))
                          : row;
  std::string bytes = "-1";
  if (levels.size() > 1)
    start = hasSize(levels[0])
                ? tableOf(start, row + ".size()", levels.drop_front())
                : "";
  else if (hasSize(levels[0]))
    bytes = formatv("(long long)({0}.size() * sizeof(*{1}))", row, start);
  if (count.empty() || start.empty())
    return {};
  return formatv(
      "[&] {{ void *__stencil_table{4} = __stencil_make_table(__stencil_call, "
      "{5}, "
      "(long long){1}); for (long long {0} = 0; {0} < (long long){1}; ++{0}) "
      "__stencil_set_row(__stencil_call, __stencil_table{4}, {0}, {2}, {3}); "
      "return __stencil_table{4}; }()",
      position, count, start, bytes, levels.size(), rows);
}

/// How many elements the host's array has, if it can tell.
static std::string lengthOf(const Object &array) {
  if (array.extent)
    return std::to_string(*array.extent);
  if (!array.type.isNull())
    return array.type->isVariableArrayType()
               ? formatv("(sizeof({0}) / sizeof({0}[0]))",
                         array.host->getText())
               : std::string();
  const Object &pointer = *array.parent;
  if (pointer.isInContainer() && hasSize(pointer.parent->type))
    return pointer.parent->host->sizeOf(pointer.parent->type).getText();
  return {};
}

std::string Signature::startOf(const Object &array) {
  std::optional<TableShape> table = tableShapeOf(array.element);
  auto isBarePointer = [](QualType level) {
    return level->isPointerType() ||
           containerKindOf(level) == ContainerKind::UniquePtr;
  };
  if (!table || llvm::all_of(table->levels, isBarePointer))
    return array.type.isNull() || array.type->isArrayType()
               ? array.host->start()
               : array.host->address();

  // Rows that are vectors get a table of pointers for the launch.
  if (!tables.contains(&array)) {
    std::string rows = array.host->getText();
    if (!array.type.isNull() && !array.type->isArrayType())
      rows += ".data()";
    std::string start = tableOf(rows, lengthOf(array), table->levels);
    if (start.empty() || !array.host->isNamed())
      context.refuse("the number of rows in '" + array.name + "' is not known",
                     "keep the rows in a std::vector");
    tables[&array] = save(array.ifReachable(start));
  }
  return tables[&array];
}

Captures::Argument Signature::describeBuffer(const Object &array,
                                             unsigned strand) {
  TableShape table = *tableShapeOf(array.element);
  SmallVector<Strand> strands = strandsOf(table.data);
  const Strand &own = strands[strand];
  Captures::Argument argument{.name = array.name + own.suffix,
                              .hostType = hostTypeOf(own.scalar, ast),
                              .isBuffer = true,
                              .expression = startOf(array),
                              .count = lengthOf(array),
                              .tableLevels =
                                  static_cast<unsigned>(table.levels.size())};
  QualType unit = own.scalar;
  if (int64_t origin = facts.origins.lookup(array.key)) {
    host.addCheck(array.name + " != NULL", argument.expression + " != 0", 1);
    argument.expression =
        formatv("(void *)((char *){0} + {1})", argument.expression,
                origin * ast.getTypeSizeInChars(unit).getQuantity());
  }
  if (strands.size() > 1) {
    unit = innermostOf(table.data);
    argument.recordBytes = ast.getTypeSizeInChars(unit).getQuantity();
    argument.run = own.run;
    argument.expression = formatv("(void *)((char *){0} + {1})",
                                  argument.expression, own.byteOffset);
  }
  if (!table.levels.empty() || argument.count.empty())
    return argument;
  if (array.element->isVariablyModifiedType())
    argument.count +=
        formatv(" * sizeof({0}[0]) / {1} * {2}", array.host->getText(),
                ast.getTypeSizeInChars(unit).getQuantity(), own.run);
  else if (uint64_t each =
               ast.getTypeSize(array.element) / ast.getTypeSize(unit) * own.run;
           each != 1)
    argument.count += formatv(" * {0}ULL", each);
  return argument;
}

/// A scoped enum cannot share a `?:` with a number.
static std::string asNumber(const Object &object, const std::string &value) {
  return object.shape == Shape::Scalar && object.type->isEnumeralType()
             ? "(long long)" + value
             : value;
}

/// An array that is declared before the region, but used only in it, is as good
/// as declared there.
bool Signature::makeLocal(mlir::Value buffer, const Object &array) {
  auto type = dyn_cast<mlir::MemRefType>(buffer.getType());
  if (!type || !type.hasStaticShape() || outlivesRegion(array) ||
      uses.isLiveAtEntry(array.variable))
    return false;
  // A host statement would look for it in the host's memory.
  if (!llvm::all_of(
          buffer.getUsers(),
          llvm::IsaPred<mlir::memref::LoadOp, mlir::memref::StoreOp>) &&
      ir.getKernel()
          .walk([](HostOp) { return mlir::WalkResult::interrupt(); })
          .wasInterrupted())
    return false;
  auto builder = mlir::OpBuilder::atBlockBegin(buffer.getParentBlock());
  auto local = mlir::memref::AllocaOp::create(builder, ir.getLoc(), type);
  local->setAttr(attr::kName, builder.getStringAttr(array.name));
  buffer.replaceAllUsesWith(local);
  return true;
}

static bool isOnlySubscripted(mlir::Value buffer) {
  return isa<mlir::MemRefType>(buffer.getType()) &&
         llvm::all_of(buffer.getUses(), [](mlir::OpOperand &use) {
           return isa<mlir::memref::LoadOp>(use.getOwner()) ||
                  (isa<mlir::memref::StoreOp>(use.getOwner()) &&
                   use.getOperandNumber() == 1);
         });
}

void Signature::describeArguments() {
  mlir::func::FuncOp kernel = ir.getKernel();
  mlir::Block &entry = kernel.front();
  llvm::StringSet<> names;
  SmallVector<unsigned> unobserved;
  // Another form of the kernel, or the host, might read what this one leaves.
  bool isSoleReader =
      !context.options.bindAtLaunch && context.instance.condition.empty() &&
      !kernel.walk([](HostOp) { return mlir::WalkResult::interrupt(); })
           .wasInterrupted();
  for (auto [value, origin] : llvm::zip(entry.getArguments(), arguments)) {
    if (value.use_empty())
      continue;
    auto [object, strand] = origin;
    At at(ir, object->firstUse, SourceRange());
    if (makeLocal(value, *object))
      continue;
    if (isSoleReader && !object->isIndirect && object->variable &&
        uses.isNamedOnlyInRegion(object->variable) && isOnlySubscripted(value))
      unobserved.push_back(captures.arguments.size());
    Captures::Argument argument =
        object->shape == Shape::Array
            ? describeBuffer(*object, strand)
            : Captures::Argument{.name = object->name,
                                 .hostType = hostTypeOf(object->type, ast),
                                 .expression =
                                     object->host->value(object->type)};
    argument.count = object->ifReachable(argument.count);
    if (!tables.contains(object))
      argument.expression =
          object->ifReachable(asNumber(*object, argument.expression));
    if (initialValues.contains(object))
      argument.expression = initialValues[object];
    while (!names.insert(argument.name).second)
      argument.name += "_";
    captures.arguments.push_back(std::move(argument));
  }
  entry.eraseArguments([](Value value) { return value.use_empty(); });

  kernel.setType(ir.getFunctionType(entry.getArgumentTypes(),
                                    entry.getTerminator()->getOperandTypes()));
  auto attributesOf = [&](const auto &described) {
    return llvm::map_to_vector(described, [&](const auto &one) {
      return ir.getDictionaryAttr(
          {ir.getNamedAttr(attr::kName, ir.getStringAttr(one.name)),
           ir.getNamedAttr(attr::kHostType, ir.getStringAttr(one.hostType))});
    });
  };
  kernel.setAllArgAttrs(attributesOf(captures.arguments));
  for (unsigned number : unobserved)
    kernel.setArgAttr(number, attr::kUnobserved, ir.getUnitAttr());
  kernel.setAllResultAttrs(attributesOf(captures.results));
}

void Signature::describeVariables() {
  for (const Object &object : tree.all()) {
    if (!object.host || object.shape == Shape::Array)
      continue;
    if (object.assumed &&
        (object.isRead || object.isWritten || facts.bound.contains(object.key)))
      host.addCheck(
          object.name,
          object.ifReachable(asNumber(object, object.host->value(object.type)),
                             std::to_string(*object.assumed)),
          *object.assumed);
    if ((!object.isRead && !object.isWritten) || object.isInContainer() ||
        object.type->isReferenceType())
      continue;
    if (isShared(object))
      captures.variables.push_back(
          {object.name, object.ifReachable(object.host->address()),
           ast.getTypeSizeInChars(object.type).getQuantity(),
           object.isWritten});
  }
}

} // namespace stencil::frontend
