// Copies, moves and swaps of containers, and what a move leaves behind.
//
// A move empties its source. Mostly the source then dies, or is refilled in the
// same block, and the importer only remembers where that was. If the program
// may see it otherwise, the import starts again with a flag that says whether
// it is empty. Its size stays that of its buffer.
#include "frontend/Importer.h"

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

Value Importer::emptyFlagOf(Object &container) {
  if (facts.emptied.insert(container.key).second)
    retry();
  if (!container.emptyFlag)
    container.emptyFlag = makeFlag(container.home);
  return container.emptyFlag;
}

Value Importer::isEmptied(const Address &container) {
  auto isFlagged = [&](const Object *object) {
    return facts.emptied.contains(object->key);
  };
  if (isModelling || isInPrologue ||
      llvm::none_of(container.objects, [&](const Object *object) {
        return object->emptiedIn || isFlagged(object);
      }))
    return boolean(false);
  return choose(container,
                [&](Object &object) -> Operand {
                  if (!isFlagged(&object) &&
                      (!object.emptiedIn || object.emptiedIn == b.getBlock()))
                    return boolean(object.emptiedIn);
                  return loadSlot(emptyFlagOf(object));
                })
      .scalar;
}

void Importer::requireElements(const Address &container) {
  Value isFull = negate(isEmptied(container));
  if (constantOf(isFull) == 0)
    refuse("'" + container.objects[0]->name +
               "' is used after it is left empty by a move",
           "exchange the two with std::swap");
  require(isFull, "a container is not used after it is left empty by a move");
}

void Importer::markEmptied(Object &container, bool keepsBuffer) {
  if (isModelling && container.host)
    return;
  container.emptiedIn = b.getBlock();
  container.keepsBuffer = keepsBuffer;
  container.isEmptiedInLoop =
      loopAround(container.home) != loopAround(b.getBlock());
  if (facts.emptied.contains(container.key))
    storeSlot(boolean(true), emptyFlagOf(container));
}

void Importer::markRefilled(Object &container) {
  if (container.emptiedIn == b.getBlock())
    container.emptiedIn = nullptr;
  if (container.emptiedIn || facts.emptied.contains(container.key))
    storeSlot(boolean(false), emptyFlagOf(container));
}

void Importer::prepareToOverwrite(const Address &vector, QualType type,
                                  Value count, StringRef expectation) {
  Object *object = onlyObjectOf(vector);
  if (object && object->emptiedIn && !object->keepsBuffer) {
    // With a flag, it keeps its buffer where it can.
    emptyFlagOf(*object);
    refuse("'" + object->name + "' is left empty by a move, and then refilled",
           "exchange the two with std::swap");
  }
  if (object)
    markRefilled(*object);
  else
    requireElements(vector);
  require(compare(BO_EQ, capacityOf(vector, type), count, true), expectation);
}

void Importer::checkMovesInLoops() {
  for (Object &object : objects) {
    if (!object.emptiedIn || !object.isEmptiedInLoop || object.host)
      continue;
    // The next iteration finds it empty.
    if (facts.emptied.insert(object.key).second)
      retry();
    At at(*this, object.firstUse, SourceRange());
    if (!object.keepsBuffer && hasSize(object.type))
      refuse("'" + object.name + "' is left empty by a move",
             "exchange the two with std::swap");
  }
}

void Importer::checkAllocator(const FunctionDecl *library) {
  if (const FunctionDecl *active =
          library && !isModelling ? findActiveAllocator(library) : nullptr)
    refuse("'" + active->getQualifiedNameAsString() +
               "' does more than manage memory, and a kernel does not call it",
           "create the container before the region");
}

/// A move from a vector that the region made is as good as a copy.
bool Importer::movesByCopying(const Address &to, const Address &from,
                              Transfer how) {
  const Object *source = onlyObjectOf(from), *target = onlyObjectOf(to);
  if (!source || source->host)
    return false;
  if (how == Transfer::MoveInit)
    return facts.emptied.contains(source->key) && target &&
           isPlain(elementOf(source->type));
  return !target || target->emptiedIn != b.getBlock() || target->keepsBuffer;
}

void Importer::copyVector(const Address &to, const Address &from, QualType type,
                          Transfer how, const FunctionDecl *library) {
  bool isInit = how == Transfer::CopyInit || how == Transfer::MoveInit;
  bool isMove = how == Transfer::MoveInit || how == Transfer::MoveAssign;
  QualType element = elementOf(type);
  requireElements(from);
  Value count = capacityOf(from, type);
  if (isInit && isModelling)
    return setContainer(to, type, Address(), count);
  if (isInit)
    setContainer(to, type,
                 allocateElements(element, count, to.objects[0]->name), count);
  else
    prepareToOverwrite(to, type, count, "the two vectors have the same length");
  Address target = beginOf(to, type), source = beginOf(from, type);
  if (isMove || !library) {
    copyElements(target, element, source, element, count);
  } else {
    // A vector that is assigned to itself leaves its elements alone.
    bool maySkip = !isInit && runsOwnCode(library);
    emitIf(maySkip ? comparePointers(BO_NE, to, from) : boolean(true), [&] {
      applyToElements(library,
                      isInit ? ElementOperation::Construct
                             : ElementOperation::Assign,
                      {target, source}, element, count);
    });
  }
  if (!isMove || isModelling)
    return;
  if (onlyObjectOf(to))
    outdatePointersInto(to, from, type);
  markEmptied(*from.objects[0], /*keepsBuffer=*/true);
}

void Importer::transferContainer(const Address &to, const Address &from,
                                 QualType type, Transfer how,
                                 const FunctionDecl *library) {
  bool isInit = how == Transfer::CopyInit || how == Transfer::MoveInit;
  bool isMove = how == Transfer::MoveInit || how == Transfer::MoveAssign;
  Object *source = onlyObjectOf(from), *target = onlyObjectOf(to);
  if (isModelling && isInit && source && !source->host) {
    to.objects[0]->children = source->children;
    return;
  }
  if (containerKindOf(type) == ContainerKind::Vector &&
      (!isMove || movesByCopying(to, from, how))) {
    if (!isMove && !library && !isModelling && !isMemberwise(type))
      refuse("elements of type " + quote(elementOf(type)) +
                 " cannot be copied at once",
             "write the copy as a loop");
    return copyVector(to, from, type, how, library);
  }

  bool refills =
      target && target->emptiedIn == b.getBlock() && !target->keepsBuffer;
  if (isOwner(type) && (isMove ? !source || (!isInit && !refills) : !isInit))
    refuse("this assignment would free the elements of a " + quote(type),
           "exchange the two with std::swap");
  requireElements(from);
  for (intptr_t part : {Object::kData, Object::kSize})
    if (part == Object::kData || hasSize(type))
      transfer(partOf(to, part), partOf(from, part),
               part == Object::kData ? ast.VoidPtrTy : ast.getSizeType(), how);
  if (isOwner(type) && isMove) {
    markEmptied(*source, /*keepsBuffer=*/false);
    if (!isInit)
      markRefilled(*target);
  }
}

/// Where two vectors stand in for each other by copying, a pointer into either
/// does not follow its elements as it would in C++.
void Importer::outdatePointersInto(const Address &left, const Address &right,
                                   QualType type) {
  Address first = inBuffer(beginOf(left, type)),
          second = inBuffer(beginOf(right, type));
  for (Object *array : llvm::concat<Object *>(first.arrays, second.arrays))
    array->mayMove = true;
  unsigned youngest = std::max(left.objects[0]->birth, right.objects[0]->birth);
  for (Object &other : objects) {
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
        isNestedIn(b.getBlock(), other.home))
      loadObject(other);
  }
}

void Importer::exchangeContainers(const Address &left, const Address &right,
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
    Value count = countOf(left, type), other = countOf(right, type);
    if (oneIsTemporary ||
        (constantOf(count) && constantOf(count) == constantOf(other))) {
      require(compare(BO_EQ, count, other, true),
              "the swapped vectors have the same length");
      forEachElement(
          {inBuffer(beginOf(left, type)), inBuffer(beginOf(right, type))},
          elementOf(type), count, [&](ArrayRef<Address> each) {
            exchange(each[0], each[1], elementOf(type));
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
  exchange(partOf(left, Object::kData), partOf(right, Object::kData),
           ast.VoidPtrTy);
  if (hasSize(type))
    exchange(partOf(left, Object::kSize), partOf(right, Object::kSize),
             ast.getSizeType());
}

} // namespace stencil::frontend
