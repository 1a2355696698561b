#include "frontend/stdlib/Ownership.h"

#include "frontend/import/Aggregates.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/import/Pointers.h"
#include "frontend/stdlib/Algorithms.h"
#include "frontend/stdlib/Containers.h"
#include "frontend/stdlib/Heap.h"
#include "frontend/stdlib/StandardCode.h"

using namespace clang;

namespace stencil::frontend {

static Object *onlyObjectOf(const Address &address) {
  return address.objects.size() == 1 ? address.objects[0] : nullptr;
}

static mlir::Operation *loopAround(mlir::Block *block) {
  mlir::Operation *op = block->getParentOp();
  while (op && !isa<scf::ForOp, scf::WhileOp>(op))
    op = op->getParentOp();
  return op;
}

static bool isNestedIn(mlir::Block *inner, const mlir::Block *outer) {
  while ((inner = inner->getParentOp()->getBlock()))
    if (inner == outer)
      return true;
  return false;
}

Value Ownership::emptyFlagOf(Object &container) {
  if (facts.emptied.insert(container.key).second)
    context.retry();
  if (!container.emptyFlag)
    container.emptyFlag = ir.makeFlag(container.home);
  return container.emptyFlag;
}

Value Ownership::isEmptied(const Address &container) {
  auto isFlagged = [&](const Object *object) {
    return facts.emptied.contains(object->key);
  };
  if (context.isModelling || context.isInPrologue ||
      llvm::none_of(container.objects, [&](const Object *object) {
        return object->emptiedIn || isFlagged(object);
      }))
    return ir.boolean(false);
  return pointers
      .choose(container,
              [&](Object &object) -> Operand {
                if (!isFlagged(&object) &&
                    (!object.emptiedIn || object.emptiedIn == ir.getBlock()))
                  return ir.boolean(object.emptiedIn);
                return ir.loadSlot(emptyFlagOf(object));
              })
      .scalar;
}

void Ownership::requireElements(const Address &container) {
  Value isFull = ir.negate(isEmptied(container));
  if (constantOf(isFull) == 0)
    context.refuse("'" + container.objects[0]->name +
                       "' is used after it is left empty by a move",
                   "exchange the two with std::swap");
  ir.require(isFull,
             "a container is not used after it is left empty by a move");
}

void Ownership::markEmptied(Object &container, bool keepsBuffer) {
  if (context.isModelling && container.host)
    return;
  container.emptiedIn = ir.getBlock();
  container.keepsBuffer = keepsBuffer;
  container.isEmptiedInLoop =
      loopAround(container.home) != loopAround(ir.getBlock());
  if (facts.emptied.contains(container.key))
    ir.storeSlot(ir.boolean(true), emptyFlagOf(container));
}

void Ownership::markRefilled(Object &container) {
  if (container.emptiedIn == ir.getBlock())
    container.emptiedIn = nullptr;
  if (container.emptiedIn || facts.emptied.contains(container.key))
    ir.storeSlot(ir.boolean(false), emptyFlagOf(container));
}

void Ownership::prepareToOverwrite(const Address &vector, QualType type,
                                   Value count, StringRef expectation) {
  Object *object = onlyObjectOf(vector);
  if (object && object->emptiedIn && !object->keepsBuffer) {
    // The first request for the flag restarts the import, which then lets the
    // vector keep its buffer through the move if it can. If it cannot, refuse.
    emptyFlagOf(*object);
    context.refuse("'" + object->name +
                       "' is left empty by a move, and then refilled",
                   "exchange the two with std::swap");
  }
  if (object)
    markRefilled(*object);
  else
    requireElements(vector);
  ir.require(
      ir.compare(BO_EQ, containers.capacityOf(vector, type), count, true),
      expectation);
}

void Ownership::checkMovesInLoops() {
  for (Object &object : tree.all()) {
    if (!object.emptiedIn || !object.isEmptiedInLoop || object.host)
      continue;
    // The next iteration finds it empty.
    if (facts.emptied.insert(object.key).second)
      context.retry();
    At at(ir, object.firstUse, SourceRange());
    if (!object.keepsBuffer && hasSize(object.type))
      context.refuse("'" + object.name + "' is left empty by a move",
                     "exchange the two with std::swap");
  }
}

/// A move from a vector that the region made is as good as a copy.
bool Ownership::movesByCopying(const Address &to, const Address &from,
                               CopyKind how) {
  const Object *source = onlyObjectOf(from), *target = onlyObjectOf(to);
  if (!source || source->host)
    return false;
  if (how == CopyKind::MoveInit)
    return facts.emptied.contains(source->key) && target &&
           isPlain(elementOf(source->type));
  return !target || target->emptiedIn != ir.getBlock() || target->keepsBuffer;
}

void Ownership::copyVector(const Address &to, const Address &from,
                           QualType type, CopyKind how,
                           const FunctionDecl *library) {
  bool isInit = how == CopyKind::CopyInit || how == CopyKind::MoveInit;
  bool isMove = how == CopyKind::MoveInit || how == CopyKind::MoveAssign;
  QualType element = elementOf(type);
  requireElements(from);
  Value count = containers.capacityOf(from, type);
  if (isInit && context.isModelling)
    return containers.setContainer(to, type, Address(), count);
  if (isInit)
    containers.setContainer(
        to, type, heap.allocateElements(element, count, to.objects[0]->name),
        count);
  else
    prepareToOverwrite(to, type, count, "the two vectors have the same length");
  Address target = containers.beginOf(to, type),
          source = containers.beginOf(from, type);
  if (isMove || !library) {
    aggregates.copyElements(target, element, source, element, count);
  } else {
    // A vector that is assigned to itself leaves its elements alone.
    bool maySkip = !isInit && runsOwnCode(library);
    ir.emitIf(maySkip ? pointers.compare(BO_NE, to, from) : ir.boolean(true),
              [&] {
                algorithms.applyToElements(library,
                                           isInit ? ElementOperation::Construct
                                                  : ElementOperation::Assign,
                                           {target, source}, element, count);
              });
  }
  if (!isMove || context.isModelling)
    return;
  if (onlyObjectOf(to))
    outdatePointersInto(to, from, type);
  markEmptied(*from.objects[0], /*keepsBuffer=*/true);
}

void Ownership::transferContainer(const Address &to, const Address &from,
                                  QualType type, CopyKind how,
                                  const FunctionDecl *library) {
  bool isInit = how == CopyKind::CopyInit || how == CopyKind::MoveInit;
  bool isMove = how == CopyKind::MoveInit || how == CopyKind::MoveAssign;
  Object *source = onlyObjectOf(from), *target = onlyObjectOf(to);
  if (context.isModelling && isInit && source && !source->host) {
    to.objects[0]->children = source->children;
    return;
  }
  if (containerKindOf(type) == ContainerKind::Vector &&
      (!isMove || movesByCopying(to, from, how))) {
    if (!isMove && !library && !context.isModelling && !isMemberwise(type))
      context.refuse("elements of type " + context.quote(elementOf(type)) +
                         " cannot be copied at once",
                     "write the copy as a loop");
    return copyVector(to, from, type, how, library);
  }

  bool refills =
      target && target->emptiedIn == ir.getBlock() && !target->keepsBuffer;
  if (isOwner(type) && (isMove ? !source || (!isInit && !refills) : !isInit))
    context.refuse("this assignment would free the elements of a " +
                       context.quote(type),
                   "exchange the two with std::swap");
  requireElements(from);
  for (intptr_t part : {Object::kData, Object::kSize})
    if (part == Object::kData || hasSize(type))
      aggregates.transfer(
          containers.partOf(to, part), containers.partOf(from, part),
          part == Object::kData ? ast.VoidPtrTy : ast.getSizeType(), how);
  if (isOwner(type) && isMove) {
    markEmptied(*source, /*keepsBuffer=*/false);
    if (!isInit)
      markRefilled(*target);
  }
}

/// Where two vectors stand in for each other by copying, a pointer into either
/// does not follow its elements as it would in C++.
void Ownership::outdatePointersInto(const Address &left, const Address &right,
                                    QualType type) {
  Address first = tree.inBuffer(containers.beginOf(left, type)),
          second = tree.inBuffer(containers.beginOf(right, type));
  for (Object *array : llvm::concat<Object *>(first.arrays, second.arrays))
    array->mayMove = true;
  unsigned youngest = std::max(left.objects[0]->birth, right.objects[0]->birth);
  for (Object &other : tree.all()) {
    const Address &held = other.fixed ? other.fixed->address : other.targets;
    if ((other.isInContainer() && isOwner(other.parent->type)) ||
        llvm::none_of(held.arrays, [&](Object *array) {
          return llvm::is_contained(first.arrays, array) ||
                 llvm::is_contained(second.arrays, array);
        }))
      continue;
    other.isOutdated = true;
    // One from outside the loop would be read again in the next iteration.
    if (other.birth < youngest && other.isRead &&
        isNestedIn(ir.getBlock(), other.home))
      storage.loadObject(other);
  }
}

void Ownership::exchangeContainers(const Address &left, const Address &right,
                                   QualType type, bool byCopying) {
  Object *first = onlyObjectOf(left), *second = onlyObjectOf(right);
  bool areVectors =
      first && second && containerKindOf(type) == ContainerKind::Vector;
  // A vector that a loop makes afresh has one buffer for all iterations, so it
  // cannot give that to a longer-lived one. They exchange elements instead.
  bool oneIsTemporary =
      areVectors && loopAround(first->home) != loopAround(second->home);
  // So do vectors of one length that C++ copies, since they keep their memory.
  if (oneIsTemporary || (areVectors && byCopying && isPlain(elementOf(type)))) {
    Value count = containers.countOf(left, type),
          other = containers.countOf(right, type);
    if (oneIsTemporary ||
        (constantOf(count) && constantOf(count) == constantOf(other))) {
      ir.require(ir.compare(BO_EQ, count, other, true),
                 "the swapped vectors have the same length");
      aggregates.forEachElement(
          {tree.inBuffer(containers.beginOf(left, type)),
           tree.inBuffer(containers.beginOf(right, type))},
          elementOf(type), count, [&](ArrayRef<Address> each) {
            aggregates.exchange(each[0], each[1], elementOf(type));
          });
      if (!byCopying)
        outdatePointersInto(left, right, type);
      return;
    }
  }

  if (first && second && constantOf(isEmptied(left)) &&
      constantOf(isEmptied(right))) {
    std::swap(first->emptiedIn, second->emptiedIn);
    std::swap(first->keepsBuffer, second->keepsBuffer);
    for (Object *object : {first, second})
      if (object->emptiedIn)
        markEmptied(*object, object->keepsBuffer);
  } else {
    requireElements(left);
    requireElements(right);
  }
  aggregates.exchange(containers.partOf(left, Object::kData),
                      containers.partOf(right, Object::kData), ast.VoidPtrTy);
  if (hasSize(type))
    aggregates.exchange(containers.partOf(left, Object::kSize),
                        containers.partOf(right, Object::kSize),
                        ast.getSizeType());
}

} // namespace stencil::frontend
