#include "frontend/host/Signature.h"

#include "frontend/host/AliasFollower.h"
#include "frontend/host/DeadCode.h"
#include "frontend/host/HostView.h"
#include "frontend/import/Aggregates.h"
#include "frontend/import/CallImporter.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/import/Pointers.h"
#include "frontend/program/SameType.h"
#include "frontend/regions/Uses.h"
#include "frontend/stdlib/StandardLibrary.h"

using namespace clang;
using llvm::formatv;

namespace stencil::frontend {

void Signature::complete() {
  // Following an alias may add objects, so positions are used throughout.
  std::deque<Object> &objects = tree.all();
  SmallVector<Object *> arrays;
  for (Object &object : objects)
    if (object.host && object.shape == Shape::Array &&
        (!object.buffers.empty() || !object.children.empty()))
      arrays.push_back(&object);
  aliases.mergeAliases(arrays, /*anyOffset=*/false);
  aliases.alignSwappedArrays();

  addReturnedValue();
  for (size_t i = 0; i < objects.size(); ++i) {
    Object &object = objects[i];
    At at(ir, object.firstUse, SourceRange());
    if (object.emptiedIn && object.host)
      context.refuse("'" + object.name + "' is left empty by a move",
                     "exchange the two with std::swap");
    if (object.host && object.isWritten && outlivesRegion(object))
      addWriteBack(object);
  }
  // An object is reached through the pointers that came before it.
  std::reverse(captures.writeBack.begin(), captures.writeBack.end());
  addOwnerSwaps();
  describeMovedVectors();

  mlir::func::ReturnOp::create(ir, results);
  ir.dropModels();
  removeDeadCode(ir.getKernel());
  describeArguments();
  describeVariables();
}

bool Signature::outlivesRegion(const Object &object) const {
  if (object.isIndirect || uses.isLiveAfter(object.variable))
    return true;
  // The region may have left one of the host's pointers at it.
  return llvm::any_of(tree.all(), [&](const Object &pointer) {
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
    context.refuse(
        "the pointer '" + name +
            "' outlives the region, but may be left at something other than "
            "one of the program's arrays",
        "declare it inside the region, or copy the elements instead");

  if (!address.inBuffer()) {
    std::string now;
    result.hostType = "i32";
    std::string id = addResult(pointers.selectorOf(address), std::move(result));
    for (const Object *object : address.objects) {
      std::string saved = save(object->ifReachable(object->host->address()));
      now += formatv("{0} == {1} ? {2} : ", id, object->id, saved);
    }
    return captures.results[first].pointer = "(" + now + "(void *)0)";
  }

  QualType element = innermostOf(address.arrays[0]->element);
  SmallVector<Strand> strands = strandsOf(element);
  if (strands.size() != address.buffers.size() && !strands.empty())
    context.refuse("the pointer '" + name +
                       "' outlives the region, and points into a struct",
                   "declare it inside the region");
  int64_t unit =
      ast.getTypeSizeInChars(strands.empty()       ? ast.VoidPtrTy
                             : strands.size() == 1 ? strands[0].scalar
                                                   : element)
          .getQuantity();
  result.hostType = "buffer";
  std::string buffer =
      addResult(pointers.pack(address).front(), std::move(result));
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
  if (object.isInContainer() && !object.parent->host->isNamed())
    result.holder = {object.host->address()};
  else if (object.isInContainer())
    result.holder = {object.parent->host->getText(),
                     object.link == Object::kSize
                         ? "size"
                         : dataMethodOf(object.parent->type).str()};
  else if (isIterator(object.type) && object.host->isNamed())
    result.holder = {object.host->getText(), "base"};
  else if (object.variable && !object.isIndirect &&
           object.variable->getStorageClass() == SC_Register)
    result.registerVariable = object.host->value(object.type);
  else
    result.holder = {object.ifReachable(object.host->address())};
  return result;
}

void Signature::addReturnedValue() {
  QualType type = context.instance.function->getReturnType();
  Frame &frame = context.regionFrame;
  if (context.region.kind != SourceRegion::Kind::Function ||
      type->isVoidType() || (!frame.returned && !frame.result))
    return;
  if (shapeOf(type) != Shape::Scalar && !type->isPointerType())
    context.refuse("a kernel cannot return a " + context.quote(type),
                   "return a number or a pointer, or mark the loop with "
                   "'#pragma stencil' instead");
  // C converts a number or a `void *` by itself.
  std::string cast =
      ast.getLangOpts().CPlusPlus ? "(" + spellType(type, ast) + ")" : "";
  captures.returnValue =
      cast + addValueResult(calls.resultOf(frame), type, {"return"});
}

/// A vector that traded places only with the region's own vectors keeps its
/// memory, and gets the elements that it ends with.
bool Signature::copyBack(Object &container, const Address &data) {
  Object &own = tree.pointeeOf(tree.containerPart(container, Object::kData));
  if (containerKindOf(container.type) != ContainerKind::Vector ||
      llvm::all_of(data.arrays, std::mem_fn(&Object::isHosts)) ||
      llvm::any_of(data.arrays,
                   [&](Object *array) { return array->host && array != &own; }))
    return false;
  own.mayMove = true;
  Object &size = tree.containerPart(container, Object::kSize);
  Value count = library.countOf(tree.addressOf(container), container.type);
  Value before;
  host.inPrologue(
      [&] { before = ir.toIndex(storage.loadObject(size).scalar, size.type); });
  ir.require(ir.compare(BO_EQ, count, before, true),
             "the swapped vectors have the same length");
  aggregates.copyElements(tree.addressOf(own), own.element, data, own.element,
                          before);
  return true;
}

/// Whether other code, or another thread, could reach it during the region.
bool Signature::isShared(const Object &object) const {
  const VarDecl *variable = object.variable;
  return object.isIndirect ||
         (!uses.isPrivate(variable) && !uses.isNeverModified(variable) &&
          variable->getStorageClass() != SC_Register);
}

/// The guard of a store. Another thread may have set a variable that this run
/// left alone.
std::string Signature::ifChanged(const Object &scalar, StringRef result) {
  std::string before = formatv("__stencil_saved{0}", savedCount++);
  std::string value = scalar.host->value(scalar.type);
  // As a volatile read, it is what memory holds even if that was never set.
  captures.setup.push_back(
      formatv("__STENCIL_AUTO {0} = {1};", before,
              scalar.ifReachable(formatv("*(volatile __typeof__({0}) *){1}",
                                         value, scalar.host->address())
                                     .str(),
                                 "(__typeof__(" + value + "))0")));
  initialValues[&scalar] = before;
  return formatv(scalar.type->isRealFloatingType()
                     ? "if (__stencil_differ((__stencil_real){0}, {1})) "
                     : "if ((long long){0} != (long long){1}) ",
                 before, result);
}

void Signature::addWriteBack(Object &object) {
  const HostPlace &place = *object.host;
  Object *container = object.isInContainer() ? object.parent : nullptr;
  if (container && object.link == Object::kSize)
    return;
  Operand value = storage.loadObject(object);
  if (container && copyBack(*container, value.address))
    return;
  std::string result = addValueResult(value, object.type, resultFor(object));
  if (!container) {
    std::string guard = object.shape == Shape::Scalar && isShared(object)
                            ? ifChanged(object, result)
                            : "";
    // The run has changed a scalar only if it reached it.
    if (std::string test = object.reachability();
        guard.empty() && !test.empty())
      guard = "if (" + test + ") ";
    captures.writeBack.push_back(guard + place.assign(object.type, result));
  } else if (isOwner(container->type)) {
    owners.emplace_back(container, result);
  } else {
    Object &size = tree.containerPart(*container, Object::kSize);
    std::string count = size.host->getText();
    if (size.isWritten)
      count =
          addValueResult(storage.loadObject(size), size.type, resultFor(size));
    if (!container->host->isNamed()) {
      captures.writeBack.push_back(place.assign(object.type, result));
      if (size.isWritten)
        captures.writeBack.push_back(size.host->assign(size.type, count));
      return;
    }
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
    held.push_back(save(
        startOf(tree.pointeeOf(tree.containerPart(*owner, Object::kData)))));
  std::vector<std::string> swaps;
  for (size_t i = 0; i < owners.size(); ++i) {
    swaps.push_back("(void)" + held[i] + ", (void)(" + owners[i].second + ");");
    for (size_t j = i + 1; j < owners.size(); ++j)
      if (isSameType(owners[i].first->type, owners[j].first->type))
        swaps.push_back(formatv(
            "if ({0} == {1}) {{ {2} {0} = {3}; }", held[j], owners[i].second,
            owners[i].first->host->swapWith(*owners[j].first->host,
                                            owners[i].first->type),
            held[i]));
  }
  captures.writeBack.insert(captures.writeBack.begin(), swaps.begin(),
                            swaps.end());
}

/// Where the kernel copies elements, the original code hands over memory. Such
/// a vector is compared by what it holds, not by where that is.
void Signature::describeMovedVectors() {
  auto mayMove = std::mem_fn(&Object::mayMove);
  for (const Object &data : tree.all()) {
    if (!data.host || !data.isInContainer() || !isOwner(data.parent->type) ||
        (llvm::none_of(data.targets.arrays, mayMove) &&
         llvm::none_of(llvm::make_second_range(data.children), mayMove)))
      continue;
    if (!data.parent->host->isNamed())
      context.refuse(
          "'" + data.parent->name +
              "' belongs to another file, and trades elements with a "
              "vector that the region makes",
          "declare both vectors outside the region");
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

} // namespace stencil::frontend
