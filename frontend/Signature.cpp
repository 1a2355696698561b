#include "frontend/Signature.h"

#include "dialects/stencil/Stencil.h"

#include "mlir/IR/Iterators.h"

using namespace clang;
using llvm::formatv;

namespace stencil::frontend {

void Signature::complete() {
  // Following an alias may add objects, so positions are used throughout.
  std::deque<Object> &objects = importer.objects;
  SmallVector<Object *> arrays;
  for (Object &object : objects)
    if (object.host && object.shape == Shape::Array &&
        (!object.buffers.empty() || !object.children.empty()))
      arrays.push_back(&object);
  importer.mergeAliases(arrays, /*anyOffset=*/false);
  importer.alignSwappedArrays();

  addReturnedValue();
  for (size_t i = 0; i < objects.size(); ++i) {
    Object &object = objects[i];
    Importer::At at(importer, object.firstUse, SourceRange());
    if (object.emptiedIn && object.host)
      importer.refuse("'" + object.name + "' is left empty by a move",
                      "exchange the two with std::swap");
    if (object.host && object.isWritten && outlivesRegion(object))
      addWriteBack(object);
  }
  // An object is reached through the pointers that came before it.
  std::reverse(captures.writeBack.begin(), captures.writeBack.end());
  addOwnerSwaps();
  describeMovedVectors();

  mlir::func::ReturnOp::create(importer.b, results);
  importer.models.erase();
  removeDeadCode();
  describeArguments();
  describeVariables();
}

bool Signature::outlivesRegion(const Object &object) const {
  if (object.isIndirect || importer.uses.isLiveAfter(object.variable))
    return true;
  // The region may have left one of the host's pointers at it.
  return llvm::any_of(importer.objects, [&](const Object &pointer) {
    return pointer.host &&
           llvm::any_of(pointer.targets.objects, [&](Object *target) {
             return !target->isIndirect && target->variable == object.variable;
           });
  });
}

std::string Signature::save(StringRef address) {
  std::string name = formatv("__stencil_saved{0}", savedCount++);
  captures.setup.push_back(formatv("void *{0} = {1};", name, address));
  return name;
}

std::string Signature::addResult(Value value, Captures::Result result) {
  results.push_back(value);
  captures.results.push_back(std::move(result));
  return formatv("__stencil_result{0}", results.size() - 1);
}

std::string Signature::addPointerResult(const Address &address,
                                        Captures::Result result) {
  std::string name = result.name;
  size_t first = results.size();
  auto isLocal = [](const Object *object) { return !object->host; };
  if (address.isNull() || address.function || address.mayBeNull ||
      !address.rows.empty() || llvm::any_of(address.objects, isLocal) ||
      llvm::any_of(address.arrays, isLocal))
    importer.refuse(
        "the pointer '" + name +
            "' outlives the region, but may be left at something other than "
            "one of the program's arrays",
        "declare it inside the region, or copy the elements instead");

  if (!address.inBuffer()) {
    std::string now;
    result.hostType = "i32";
    std::string id = addResult(importer.selectorOf(address), std::move(result));
    for (const Object *object : address.objects) {
      std::string saved = save(object->host->address());
      now += formatv("{0} == {1} ? {2} : ", id, object->id, saved);
    }
    return captures.results[first].pointer = "(" + now + "(void *)0)";
  }

  QualType element = innermostOf(address.arrays[0]->element);
  SmallVector<Strand> strands = strandsOf(element);
  if (strands.size() != address.buffers.size() && !strands.empty())
    importer.refuse("the pointer '" + name +
                        "' outlives the region, and points into a struct",
                    "declare it inside the region");
  int64_t unit =
      ast.getTypeSizeInChars(strands.empty()       ? ast.VoidPtrTy
                             : strands.size() == 1 ? strands[0].scalar
                                                   : element)
          .getQuantity();
  result.hostType = "buffer";
  std::string buffer =
      addResult(importer.pack(address).front(), std::move(result));
  std::string offset = addResult(address.offset, {name, "offset"});
  return captures.results[first].pointer =
             formatv("(void *)((char *){0} + {1} * {2})", buffer, offset, unit);
}

std::string Signature::addValueResult(const Operand &value, QualType type,
                                      Captures::Result result) {
  if (shapeOf(type) == Shape::Pointer)
    return addPointerResult(value.address, std::move(result));
  result.hostType = hostTypeOf(type, ast);
  return addResult(value.scalar, std::move(result));
}

/// The result that gives one of the host's objects its new value.
static Captures::Result resultFor(const Object &object) {
  Captures::Result result{object.name};
  if (object.isInContainer())
    result.holder = {object.parent->host->getText(),
                     object.link == Object::kSize
                         ? "size"
                         : dataMethodOf(object.parent->type).str()};
  else if (isIterator(object.type))
    result.holder = {object.host->getText(), "base"};
  else if (object.variable && !object.isIndirect &&
           object.variable->getStorageClass() == SC_Register)
    result.registerVariable = object.host->value(object.type);
  else
    result.holder = {object.host->address()};
  return result;
}

void Signature::addReturnedValue() {
  QualType type = importer.instance.function->getReturnType();
  Frame &frame = importer.regionFrame;
  if (importer.region.kind != SourceRegion::Kind::Function ||
      type->isVoidType() || (!frame.returned && !frame.result))
    return;
  if (shapeOf(type) != Shape::Scalar && !type->isPointerType())
    importer.refuse("a kernel cannot return a " + importer.quote(type),
                    "return a number or a pointer, or mark the loop with "
                    "'#pragma stencil' instead");
  // C converts a number or a `void *` by itself.
  std::string cast =
      ast.getLangOpts().CPlusPlus ? "(" + spellType(type, ast) + ")" : "";
  captures.returnValue =
      cast + addValueResult(importer.resultOf(frame), type, {"return"});
}

/// A vector that traded places only with the region's own vectors keeps its
/// memory, and gets the elements that it ends with.
bool Signature::copyBack(Object &container, const Address &data) {
  Object &own =
      importer.pointeeOf(importer.containerPart(container, Object::kData));
  if (containerKindOf(container.type) != ContainerKind::Vector ||
      llvm::all_of(data.arrays, std::mem_fn(&Object::isHosts)) ||
      llvm::any_of(data.arrays,
                   [&](Object *array) { return array->host && array != &own; }))
    return false;
  own.mayMove = true;
  Object &size = importer.containerPart(container, Object::kSize);
  Value count = importer.countOf(importer.addressOf(container), container.type);
  Value before;
  importer.inPrologue([&] {
    before = importer.toIndex(importer.loadObject(size).scalar, size.type);
  });
  importer.require(importer.compare(BO_EQ, count, before, true),
                   "the swapped vectors have the same length");
  importer.copyElements(importer.addressOf(own), own.element, data, own.element,
                        before);
  return true;
}

/// Whether other code, or another thread, could reach it during the region.
bool Signature::isShared(const Object &object) const {
  const VarDecl *variable = object.variable;
  return object.isIndirect || (!importer.uses.isPrivate(variable) &&
                               !importer.uses.isNeverModified(variable) &&
                               variable->getStorageClass() != SC_Register);
}

/// The guard of a store. Another thread may have set a variable that this run
/// left alone.
std::string Signature::ifChanged(const Object &scalar, StringRef result) {
  std::string before = formatv("__stencil_saved{0}", savedCount++);
  // As a volatile read, it is what memory holds even if that was never set.
  captures.setup.push_back(
      formatv("__STENCIL_AUTO {0} = *(volatile __typeof__({1}) *){2};", before,
              scalar.host->value(scalar.type), scalar.host->address()));
  initialValues[&scalar] = before;
  return formatv(scalar.type->isRealFloatingType()
                     ? "if (__stencil_differ((__stencil_real){0}, {1})) "
                     : "if ((long long){0} != (long long){1}) ",
                 before, result);
}

void Signature::addWriteBack(Object &object) {
  const HostPlace &host = *object.host;
  Object *container = object.isInContainer() ? object.parent : nullptr;
  if (container && object.link == Object::kSize)
    return;
  Operand value = importer.loadObject(object);
  if (container && copyBack(*container, value.address))
    return;
  std::string result = addValueResult(value, object.type, resultFor(object));
  if (!container) {
    std::string guard = object.shape == Shape::Scalar && isShared(object)
                            ? ifChanged(object, result)
                            : "";
    captures.writeBack.push_back(guard + host.assign(object.type, result));
  } else if (isOwner(container->type)) {
    owners.emplace_back(container, result);
  } else {
    Object &size = importer.containerPart(*container, Object::kSize);
    std::string count = size.host->getText();
    if (size.isWritten)
      count =
          addValueResult(importer.loadObject(size), size.type, resultFor(size));
    captures.writeBack.push_back(formatv(
        "{{ typedef __typeof__({0}) __stencil_span; {0} = __stencil_span("
        "(__typeof__({0}.data())){1}, {2}); }",
        container->host->getText(), result, count));
  }
}

/// Each container in turn takes its elements from the one that now has them.
void Signature::addOwnerSwaps() {
  SmallVector<std::string> held;
  for (auto &[owner, result] : owners)
    held.push_back(save(startOf(
        importer.pointeeOf(importer.containerPart(*owner, Object::kData)))));
  std::vector<std::string> swaps;
  for (size_t i = 0; i < owners.size(); ++i) {
    swaps.push_back("(void)" + held[i] + ", (void)(" + owners[i].second + ");");
    for (size_t j = i + 1; j < owners.size(); ++j)
      if (ast.hasSameUnqualifiedType(owners[i].first->type,
                                     owners[j].first->type))
        swaps.push_back(
            formatv("if ({0} == {1}) {{ {2}.swap({3}); {0} = {4}; }", held[j],
                    owners[i].second, owners[i].first->host->getText(),
                    owners[j].first->host->getText(), held[i]));
  }
  captures.writeBack.insert(captures.writeBack.begin(), swaps.begin(),
                            swaps.end());
}

/// Where the kernel copies elements, the original code hands over memory. Such
/// a vector is compared by what it holds, not by where that is.
void Signature::describeMovedVectors() {
  auto mayMove = std::mem_fn(&Object::mayMove);
  for (const Object &data : importer.objects) {
    if (!data.host || !data.isInContainer() || !isOwner(data.parent->type) ||
        (llvm::none_of(data.targets.arrays, mayMove) &&
         llvm::none_of(llvm::make_second_range(data.children), mayMove)))
      continue;
    Captures::MovedVector moved{resultFor(data).holder, data.host->start()};
    for (Captures::Result &result : captures.results)
      if (!result.pointer.empty() &&
          result.holder.expression == moved.holder.expression) {
        moved.elements = result.pointer;
        result.holder = {};
      }
    captures.movedVectors.push_back(std::move(moved));
  }
}

/// The alloca that `op` stores to, if it is such a store.
static Value allocationSetBy(mlir::Operation *op) {
  auto store = dyn_cast<memref::StoreOp>(op);
  return store && store.getMemRef().getDefiningOp<memref::AllocaOp>()
             ? store.getMemRef()
             : Value();
}

/// The allocas whose contents are used, other than by copying them to an alloca
/// that is itself not needed.
static llvm::SetVector<Value> neededAllocations(mlir::func::FuncOp kernel) {
  llvm::SetVector<Value> needed;
  llvm::DenseMap<Value, SmallVector<Value>> copiedFrom;
  kernel.walk([&](memref::AllocaOp allocation) {
    for (mlir::OpOperand &use : allocation->getUses()) {
      mlir::Operation *user = use.getOwner();
      if (!isa<memref::LoadOp>(user)) {
        if (!isa<memref::StoreOp>(user) || use.getOperandNumber() == 0)
          needed.insert(allocation);
        continue;
      }
      for (mlir::Operation *consumer : user->getUsers())
        if (Value target = allocationSetBy(consumer))
          copiedFrom[target].push_back(allocation);
        else
          needed.insert(allocation);
    }
  });
  for (size_t i = 0; i < needed.size(); ++i)
    needed.insert_range(copiedFrom.lookup(needed[i]));
  return needed;
}

/// Copying a struct touches all of its members. Those that are not then used
/// must not become arguments.
void Signature::removeDeadCode() {
  for (bool changed = true; std::exchange(changed, false);) {
    llvm::SetVector<Value> needed = neededAllocations(importer.kernel);
    importer.kernel.walk<mlir::WalkOrder::PostOrder, mlir::ReverseIterator>(
        [&](mlir::Operation *op) {
          Value target = allocationSetBy(op);
          // A loop that may never end stays, though it does nothing.
          if (target ? !needed.contains(target)
                     : op->use_empty() && !isa<scf::WhileOp>(op) &&
                           mlir::isOpTriviallyDead(op)) {
            op->erase();
            changed = true;
          }
        });
  }
}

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
    return pointer.parent->host->call("size").getText();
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
      importer.refuse("the number of rows in '" + array.name + "' is not known",
                      "keep the rows in a std::vector");
    tables[&array] = save(start);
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
  if (int64_t origin = importer.facts.origins.lookup(array.key)) {
    importer.addCheck(array.name + " != NULL", argument.expression + " != 0",
                      1);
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

void Signature::describeArguments() {
  mlir::func::FuncOp kernel = importer.kernel;
  mlir::Block &entry = kernel.front();
  llvm::StringSet<> names;
  for (auto [value, origin] :
       llvm::zip(entry.getArguments(), importer.arguments)) {
    if (value.use_empty())
      continue;
    auto [object, strand] = origin;
    Importer::At at(importer, object->firstUse, SourceRange());
    Captures::Argument argument =
        object->shape == Shape::Array
            ? describeBuffer(*object, strand)
            : Captures::Argument{.name = object->name,
                                 .hostType = hostTypeOf(object->type, ast),
                                 .expression =
                                     object->host->value(object->type)};
    if (initialValues.contains(object))
      argument.expression = initialValues[object];
    while (!names.insert(argument.name).second)
      argument.name += "_";
    captures.arguments.push_back(std::move(argument));
  }
  entry.eraseArguments([](Value value) { return value.use_empty(); });

  mlir::Builder &b = importer.b;
  kernel.setType(b.getFunctionType(entry.getArgumentTypes(),
                                   entry.getTerminator()->getOperandTypes()));
  auto attributesOf = [&](const auto &described) {
    return llvm::map_to_vector(described, [&](const auto &one) {
      return b.getDictionaryAttr(
          {b.getNamedAttr(attr::kName, b.getStringAttr(one.name)),
           b.getNamedAttr(attr::kHostType, b.getStringAttr(one.hostType))});
    });
  };
  kernel.setAllArgAttrs(attributesOf(captures.arguments));
  kernel.setAllResultAttrs(attributesOf(captures.results));
}

void Signature::describeVariables() {
  for (const Object &object : importer.objects) {
    if (!object.host || object.shape == Shape::Array)
      continue;
    if (object.assumed && (object.isRead || object.isWritten ||
                           importer.facts.bound.contains(object.key)))
      importer.addCheck(object.name, object.host->value(object.type),
                        *object.assumed);
    if ((!object.isRead && !object.isWritten) || object.isInContainer() ||
        object.type->isReferenceType())
      continue;
    if (isShared(object))
      captures.variables.push_back(
          {object.name, object.host->address(),
           ast.getTypeSizeInChars(object.type).getQuantity(),
           object.isWritten});
  }
}

} // namespace stencil::frontend
