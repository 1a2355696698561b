#include "frontend/program/SameType.h"

#include "frontend/program/WholeProgram.h"

#include "clang/AST/DeclCXX.h"

using namespace clang;

namespace stencil::frontend {

static std::string nameOf(const TagDecl *tag) {
  const NamedDecl *named = tag;
  if (const TypedefNameDecl *alias = tag->getTypedefNameForAnonDecl())
    named = alias;
  if (!named->getIdentifier())
    return "";
  PrintingPolicy policy{LangOptions()};
  policy.PrintAsCanonical = true;
  std::string name;
  llvm::raw_string_ostream stream(name);
  named->getNameForDiagnostic(stream, policy, /*Qualified=*/false);
  return name;
}

/// Behind a pointer, members are left to be compared when they are reached.
static bool areSame(QualType left, QualType right, bool isPointedAt);

static bool haveSameMembers(QualType left, QualType right) {
  auto bytesOf = [](QualType record) {
    return record->getAsRecordDecl()->getASTContext().getTypeSize(record);
  };
  return bytesOf(left) == bytesOf(right) &&
         llvm::equal(membersOf(left), membersOf(right),
                     [](const Member &one, const Member &other) {
                       return one.byteOffset == other.byteOffset &&
                              areSame(one.type, other.type, false);
                     });
}

static bool areSame(QualType left, QualType right, bool isPointedAt) {
  const Type *one = left.getCanonicalType().getTypePtr(),
             *other = right.getCanonicalType().getTypePtr();
  if (one == other || one->getTypeClass() != other->getTypeClass())
    return one == other;
  if (const auto *builtin = dyn_cast<BuiltinType>(one))
    return builtin->getKind() == cast<BuiltinType>(other)->getKind();
  if (!one->getPointeeType().isNull())
    return areSame(one->getPointeeType(), other->getPointeeType(), true);
  if (isa<ConstantArrayType, IncompleteArrayType, ComplexType>(one))
    return extentOf(left) == extentOf(right) &&
           areSame(elementOf(left), elementOf(right), isPointedAt);
  if (const auto *vector = dyn_cast<VectorType>(one))
    return vector->getNumElements() ==
           cast<VectorType>(other)->getNumElements();
  if (const auto *function = dyn_cast<FunctionType>(one)) {
    const auto *prototype = dyn_cast<FunctionProtoType>(one);
    return areSame(function->getReturnType(),
                   cast<FunctionType>(other)->getReturnType(), true) &&
           (!prototype ||
            llvm::equal(prototype->param_types(),
                        cast<FunctionProtoType>(other)->param_types(),
                        isPassedAlike));
  }
  if (const auto *atomic = dyn_cast<AtomicType>(one))
    return areSame(atomic->getValueType(),
                   cast<AtomicType>(other)->getValueType(), isPointedAt);
  const TagDecl *tag = one->getAsTagDecl(), *twin = other->getAsTagDecl();
  if (!tag || &tag->getASTContext() == &twin->getASTContext() ||
      nameOf(tag) != nameOf(twin))
    return false;
  if (isPointedAt || one->isIncompleteType() || other->isIncompleteType())
    return true;
  return isa<EnumDecl>(tag) ? tag->getASTContext().getTypeSize(one) ==
                                  twin->getASTContext().getTypeSize(other)
                            : haveSameMembers(left, right);
}

bool isSameType(QualType left, QualType right) {
  return areSame(left, right, false);
}

static QualType withoutEnum(QualType type) {
  const EnumDecl *enumeration = type->getAsEnumDecl();
  return enumeration && enumeration->isComplete()
             ? enumeration->getIntegerType()
             : type;
}

bool isPassedAlike(QualType declared, QualType defined) {
  // Rows may have a constant length in one, and a variable length in the other.
  if (declared->isPointerType() && defined->isPointerType())
    return isPassedAlike(innermostOf(elementOf(declared)),
                         innermostOf(elementOf(defined)));
  return isSameType(withoutEnum(declared), withoutEnum(defined));
}

Member counterpartIn(QualType record, const Member &member) {
  if (&record->getAsRecordDecl()->getASTContext() ==
      &member.declaration->getASTContext())
    return member;
  SmallVector<Member> members = membersOf(record);
  if (const auto *field = dyn_cast<FieldDecl>(member.declaration)) {
    auto laterFields = llvm::count_if(
        field->getParent()->fields(), [&](const FieldDecl *other) {
          return other->getFieldIndex() > field->getFieldIndex() &&
                 !other->isUnnamedBitField();
        });
    return members.end()[-1 - laterFields];
  }
  return *llvm::find_if(members, [&](const Member &base) {
    return isSameType(base.type, member.type);
  });
}

const CXXMethodDecl *counterpartIn(QualType record,
                                   const CXXMethodDecl *method) {
  const CXXRecordDecl *own = record->getAsCXXRecordDecl();
  if (own && &own->getASTContext() != &method->getASTContext())
    for (const CXXMethodDecl *candidate : own->methods())
      if (candidate->getNameAsString() == method->getNameAsString() &&
          symbolOf(candidate) == symbolOf(method))
        return candidate;
  return method;
}

} // namespace stencil::frontend
