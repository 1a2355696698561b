#include "frontend/import/Aggregates.h"

#include "frontend/import/Extents.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/import/Pointers.h"
#include "frontend/stdlib/StandardLibrary.h"

using namespace clang;

namespace stencil::frontend {

bool isMemberwise(QualType type) {
  type = innermostOf(type);
  if (shapeOf(type) == Shape::Container)
    return containerKindOf(type) != ContainerKind::Vector ||
           isMemberwise(elementOf(type));
  const CXXRecordDecl *record = type->getAsCXXRecordDecl();
  if (shapeOf(type) != Shape::Record || !record)
    return true;
  auto copiesInItsOwnWay = [](const CXXMethodDecl *method) {
    const auto *constructor = dyn_cast<CXXConstructorDecl>(method);
    return method->isUserProvided() &&
           (constructor ? constructor->isCopyOrMoveConstructor()
                        : method->isCopyAssignmentOperator() ||
                              method->isMoveAssignmentOperator());
  };
  // A vector of the class itself would make this circular.
  return llvm::none_of(record->methods(), copiesInItsOwnWay) &&
         llvm::all_of(membersOf(type), [&](const Member &part) {
           return shapeOf(part.type) == Shape::Container
                      ? shapeOf(elementOf(part.type)) != Shape::Record ||
                            containerKindOf(part.type) !=
                                ContainerKind::Vector ||
                            elementOf(part.type).isTriviallyCopyableType(
                                record->getASTContext())
                      : isMemberwise(part.type);
         });
}

void Aggregates::forEachElement(ArrayRef<Address> starts, QualType type,
                                Value count,
                                function_ref<void(ArrayRef<Address>)> body) {
  auto visit = [&](Value position) {
    body(llvm::map_to_vector<2>(starts, [&](const Address &pointer) {
      return pointers.advance(pointer, type, position);
    }));
  };
  std::optional<int64_t> known = constantOf(count);
  if (known &&
      (*known <= 1 || !llvm::all_of(starts, std::mem_fn(&Address::inBuffer))))
    for (int64_t position = 0; position < *known; ++position)
      visit(ir.index(position));
  else
    ir.emitFor(ir.index(0), count, ir.index(1), visit);
}

/// C++ copies what is const, and a class that has no move of its own, such as
/// one that declares a destructor.
static bool isCopiedWhenMoved(QualType type, CopyKind how) {
  const CXXRecordDecl *record = innermostOf(type)->getAsCXXRecordDecl();
  return type.isConstQualified() ||
         (record && record->hasDefinition() &&
          !(how == CopyKind::MoveInit ? record->hasMoveConstructor()
                                      : record->hasMoveAssignment()));
}

void Aggregates::transfer(const Address &to, const Address &from, QualType type,
                          CopyKind how) {
  bool isInit = how == CopyKind::CopyInit || how == CopyKind::MoveInit;
  CopyKind copy = isInit ? CopyKind::CopyInit : CopyKind::CopyAssign;
  auto set = [&](const Address &target, QualType held, const Operand &value) {
    isInit ? storage.initialise(target, held, value)
           : storage.store(target, held, value);
  };
  bool isOpaque = shapeOf(type) == Shape::Opaque;
  // A local copy may lack a member that the region cannot use anyway.
  if (isOpaque && !to.objects.empty() && to.objects[0]->parent &&
      llvm::none_of(to.objects, std::mem_fn(&Object::isHosts)))
    return;

  switch (shapeOf(type)) {
  case Shape::Scalar:
  case Shape::Pointer:
    // An unset pointer stays so; using the copy is then an error.
    if (Object *source = from.objects.size() == 1 ? from.objects[0] : nullptr;
        source && source->shape == Shape::Pointer && !source->host &&
        !source->fixed && source->slots.empty() && isInit)
      return;
    return set(to, type, storage.load(from, type));
  case Shape::Array:
    return forEachElement({pointers.decay(to), pointers.decay(from)},
                          elementOf(type), extents.lengthOf(type),
                          [&](ArrayRef<Address> each) {
                            transfer(each[0], each[1], elementOf(type), how);
                          });
  case Shape::Container:
    return library.transferContainer(to, from, type, how);
  case Shape::Record:
    for (const Member &part : membersOf(type)) {
      Address source = storage.member(from, type, part.declaration);
      Address target = storage.memberStorage(to, type, part);
      if (part.type->isReferenceType())
        set(target, part.type, source);
      else
        transfer(target, source, part.type,
                 isCopiedWhenMoved(part.type, how) ? copy : how);
    }
    return;
  case Shape::Opaque:
    context.refuseType(type);
  }
}

void Aggregates::exchange(const Address &left, const Address &right,
                          QualType type, bool byCopying) {
  switch (shapeOf(type)) {
  case Shape::Scalar:
  case Shape::Pointer: {
    Operand first = storage.load(left, type);
    storage.store(left, type, storage.load(right, type));
    return storage.store(right, type, first);
  }
  case Shape::Array:
    return forEachElement(
        {pointers.decay(left), pointers.decay(right)}, elementOf(type),
        extents.lengthOf(type), [&](ArrayRef<Address> each) {
          exchange(each[0], each[1], elementOf(type), byCopying);
        });
  case Shape::Container:
    return library.exchangeContainers(left, right, type, byCopying);
  case Shape::Record:
    for (const Member &part : membersOf(type))
      exchange(storage.member(left, type, part.declaration),
               storage.member(right, type, part.declaration), part.type,
               byCopying || isCopiedWhenMoved(type, CopyKind::MoveAssign));
    return;
  case Shape::Opaque:
    context.refuse("a member of type " + context.quote(type) +
                       " cannot be swapped in a region",
                   "swap only the members that hold the data");
  }
}

void Aggregates::zero(const Address &target, QualType type) {
  switch (shapeOf(type)) {
  case Shape::Scalar:
    return storage.initialise(target, type, ir.zeroOf(type));
  case Shape::Pointer:
    return storage.initialise(target, type, Address());
  case Shape::Array:
    return forEachElement(
        pointers.decay(target), elementOf(type), extents.lengthOf(type),
        [&](ArrayRef<Address> each) { zero(each[0], elementOf(type)); });
  case Shape::Container:
    return library.setContainer(target, type, Address(), ir.index(0));
  case Shape::Record:
    for (const Member &part : membersOf(type))
      zero(storage.memberStorage(target, type, part), part.type);
    return;
  case Shape::Opaque:
    return;
  }
}

void Aggregates::fillWithZeros(const Address &first, QualType element,
                               Value count) {
  forEachElement(first, element, count,
                 [&](ArrayRef<Address> each) { zero(each[0], element); });
}

bool isConvertible(QualType value, QualType element) {
  return ASTContext::hasSameUnqualifiedType(value, element) ||
         (shapeOf(value) == Shape::Scalar && shapeOf(element) == Shape::Scalar);
}

void Aggregates::copyElements(const Address &to, QualType toType,
                              const Address &from, QualType fromType,
                              Value count) {
  if (!isConvertible(fromType, toType))
    context.refuse("elements of type " + context.quote(fromType) +
                       " cannot be copied at once",
                   "write the copy as a loop");
  forEachElement({to, from}, toType, count, [&](ArrayRef<Address> each) {
    if (shapeOf(toType) == Shape::Scalar)
      storage.store(
          each[0], toType,
          ir.convert(storage.load(each[1], fromType).scalar, fromType, toType));
    else
      transfer(each[0], each[1], toType, CopyKind::CopyAssign);
  });
}

void Aggregates::moveElements(const Address &to, const Address &from,
                              QualType type, Value count) {
  auto forwards = [&] { copyElements(to, type, from, type, count); };
  auto backwards = [&] {
    ir.emitFor(ir.index(0), count, ir.index(1), [&](Value step) {
      Value position = ir.subtract(ir.subtract(count, ir.index(1)), step);
      transfer(pointers.advance(to, type, position),
               pointers.advance(from, type, position), type,
               CopyKind::CopyAssign);
    });
  };
  ir.emitIf(ir.compare(BO_LE, tree.inBuffer(to).offset,
                       tree.inBuffer(from).offset, true),
            forwards, backwards);
}

} // namespace stencil::frontend
