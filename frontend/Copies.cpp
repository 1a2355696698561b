// Copies, moves and swaps of whole objects, member by member.
#include "frontend/Importer.h"

using namespace clang;

namespace stencil::frontend {

bool Importer::isMemberwise(QualType type) {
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
                            elementOf(part.type).isTriviallyCopyableType(ast)
                      : isMemberwise(part.type);
         });
}

void Importer::forEachElement(ArrayRef<Address> pointers, QualType type,
                              Value count,
                              function_ref<void(ArrayRef<Address>)> body) {
  auto visit = [&](Value position) {
    body(llvm::map_to_vector<2>(pointers, [&](const Address &pointer) {
      return advance(pointer, type, position);
    }));
  };
  std::optional<int64_t> known = constantOf(count);
  if (known &&
      (*known <= 1 || !llvm::all_of(pointers, std::mem_fn(&Address::inBuffer))))
    for (int64_t position = 0; position < *known; ++position)
      visit(index(position));
  else
    emitFor(index(0), count, index(1), visit);
}

/// C++ copies what is const, and a class that has no move of its own, such as
/// one that declares a destructor.
static bool isCopiedWhenMoved(QualType type, Transfer how) {
  const CXXRecordDecl *record = innermostOf(type)->getAsCXXRecordDecl();
  return type.isConstQualified() ||
         (record && record->hasDefinition() &&
          !(how == Transfer::MoveInit ? record->hasMoveConstructor()
                                      : record->hasMoveAssignment()));
}

void Importer::transfer(const Address &to, const Address &from, QualType type,
                        Transfer how) {
  bool isInit = how == Transfer::CopyInit || how == Transfer::MoveInit;
  Transfer copy = isInit ? Transfer::CopyInit : Transfer::CopyAssign;
  auto set = [&](const Address &target, QualType held, const Operand &value) {
    isInit ? initialise(target, held, value) : store(target, held, value);
  };
  bool isOpaque =
      shapeOf(type) == Shape::Opaque ||
      (shapeOf(type) == Shape::Pointer && type->isFunctionPointerType() &&
       !from.objects.empty() && from.objects[0]->host);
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
    return set(to, type, load(from, type));
  case Shape::Array:
    return forEachElement({decay(to), decay(from)}, elementOf(type),
                          lengthOf(type), [&](ArrayRef<Address> each) {
                            transfer(each[0], each[1], elementOf(type), how);
                          });
  case Shape::Container:
    return transferContainer(to, from, type, how);
  case Shape::Record:
    for (const Member &part : membersOf(type)) {
      Address source = member(from, type, part.declaration);
      Address target = memberStorage(to, type, part);
      if (part.type->isReferenceType())
        set(target, part.type, source);
      else
        transfer(target, source, part.type,
                 isCopiedWhenMoved(part.type, how) ? copy : how);
    }
    return;
  case Shape::Opaque:
    refuseType(type);
  }
}

void Importer::exchange(const Address &left, const Address &right,
                        QualType type, bool byCopying) {
  switch (shapeOf(type)) {
  case Shape::Scalar:
  case Shape::Pointer: {
    Operand first = load(left, type);
    store(left, type, load(right, type));
    return store(right, type, first);
  }
  case Shape::Array:
    return forEachElement({decay(left), decay(right)}, elementOf(type),
                          lengthOf(type), [&](ArrayRef<Address> each) {
                            exchange(each[0], each[1], elementOf(type),
                                     byCopying);
                          });
  case Shape::Container:
    return exchangeContainers(left, right, type, byCopying);
  case Shape::Record:
    for (const Member &part : membersOf(type))
      exchange(member(left, type, part.declaration),
               member(right, type, part.declaration), part.type,
               byCopying || isCopiedWhenMoved(type, Transfer::MoveAssign));
    return;
  case Shape::Opaque:
    refuse("a member of type " + quote(type) + " cannot be swapped in a region",
           "swap only the members that hold the data");
  }
}

} // namespace stencil::frontend
