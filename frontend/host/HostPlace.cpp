#include "frontend/host/HostPlace.h"

#include "clang/AST/QualTypeNames.h"

using namespace clang;
using llvm::formatv;

namespace stencil::frontend {

static PrintingPolicy policyOf(const ASTContext &ast) {
  PrintingPolicy policy(ast.getLangOpts());
  policy.SuppressUnwrittenScope = true;
  return policy;
}

std::string spellType(QualType type, const ASTContext &ast) {
  return TypeName::getFullyQualifiedName(
      type.getCanonicalType(), ast, policyOf(ast),
      /*WithGlobalNsPrefix=*/ast.getLangOpts().CPlusPlus);
}

StringRef dataMethodOf(QualType container) {
  if (containerKindOf(container) == ContainerKind::List)
    return "begin";
  return hasSize(container) ? "data" : "get";
}

HostPlace HostPlace::of(const ValueDecl *variable) {
  const ASTContext &ast = variable->getASTContext();
  if (!ast.getLangOpts().CPlusPlus || variable->getParentFunctionOrMethod())
    return named(variable->getNameAsString(), ast);
  std::string name = "::";
  llvm::raw_string_ostream stream(name);
  variable->getNameForDiagnostic(stream, policyOf(ast), /*Qualified=*/true);
  return named(name, ast);
}

HostPlace HostPlace::at(StringRef address, QualType type,
                        const ASTContext &ast) {
  return HostPlace(address.str(), false, ast).atOffset(0, type);
}

std::string HostPlace::address() const {
  if (!hasName)
    return "(void *)" + text;
  return ast->getLangOpts().CPlusPlus
             ? "(void *)__builtin_addressof(" + text + ")"
             : "(void *)&" + text;
}

std::string HostPlace::start() const { return "(void *)" + text; }

/// False for a type that only another file knows, or that a class hides.
static bool canBeSpelt(QualType type, const ASTContext &ast) {
  const TagDecl *tag = type->getAsTagDecl();
  if (tag && (&tag->getASTContext() != &ast || tag->getAccess() == AS_private ||
              tag->getAccess() == AS_protected))
    return false;
  return !llvm::is_contained({Shape::Pointer, Shape::Array, Shape::Container},
                             shapeOf(type)) ||
         type->isNullPtrType() || canBeSpelt(elementOf(type), ast);
}

HostPlace HostPlace::atOffset(int64_t bytes, QualType type) const {
  HostPlace place(
      formatv("((char *){0} + {1})", hasName ? address() : text, bytes), false,
      *ast);
  // The library's classes are used through their own functions, if possible.
  if ((shapeOf(type) == Shape::Container || isIterator(type)) &&
      canBeSpelt(type, *ast))
    return named(formatv("(*({0} *){1})", spellType(type, *ast), place.text),
                 *ast);
  return place;
}

HostPlace HostPlace::member(const Member &member,
                            const FunctionDecl *user) const {
  const auto *field = dyn_cast<FieldDecl>(member.declaration);
  bool isAccessible =
      field && field->getIdentifier() &&
      (field->getAccess() == AS_public || field->getAccess() == AS_none ||
       field->getParent()->Encloses(user));
  if (!hasName || !isAccessible)
    return atOffset(member.byteOffset, member.type);
  return named(formatv("{0}.{1}", text, field->getName()), *ast);
}

HostPlace HostPlace::element(int64_t position, QualType type) const {
  if (hasName)
    return named(formatv("{0}[{1}]", text, position), *ast);
  return atOffset(
      position ? position * ast->getTypeSizeInChars(type).getQuantity() : 0,
      type);
}

HostPlace HostPlace::pointee(QualType pointer) const {
  if (!hasName)
    return {"(*(char **)" + text + ")", false, *ast};
  std::string start =
      pointer->isReferenceType() ? "__builtin_addressof(" + text + ")" : text;
  if (QualType target = pointer->getPointeeType();
      !target.isNull() && !target->isArrayType() &&
      (target->isIncompleteType() || target->isFunctionType()))
    return {"((char *)" + start + ")", false, *ast};
  if (pointer->isReferenceType())
    return named(start, *ast);
  return isIterator(pointer) ? call("base") : *this;
}

HostPlace HostPlace::call(StringRef method) const {
  return named(formatv("{0}.{1}()", text, method), *ast);
}

// Both libstdc++ and libc++ start each container with its pointer. A vector
// goes on with its end, and a view with its length.
bool HostPlace::hasUsualLayout(QualType container) {
  const ASTContext &home = container->getAsRecordDecl()->getASTContext();
  ContainerKind kind = containerKindOf(container);
  uint64_t words =
      kind == ContainerKind::Vector                                   ? 3
      : kind == ContainerKind::UniquePtr || staticLengthOf(container) ? 1
                                                                      : 2;
  return home.getTypeSize(container) ==
         words * home.getTypeSize(home.VoidPtrTy);
}

HostPlace HostPlace::dataOf(QualType container) const {
  return hasName ? call(dataMethodOf(container)) : *this;
}

HostPlace HostPlace::sizeOf(QualType container) const {
  if (hasName)
    return call("size");
  if (std::optional<uint64_t> length = staticLengthOf(container))
    return named(std::to_string(*length), *ast);
  if (containerKindOf(container) != ContainerKind::Vector)
    return named(formatv("((__SIZE_TYPE__ *){0})[1]", text), *ast);
  const ASTContext &home = container->getAsRecordDecl()->getASTContext();
  return named(
      formatv("((((char **){0})[1] - ((char **){0})[0]) / {1})", text,
              home.getTypeSizeInChars(elementOf(container)).getQuantity()),
      *ast);
}

std::string HostPlace::swapWith(const HostPlace &other, QualType owner) const {
  if (hasName && other.hasName)
    return formatv("{0}.swap({1});", text, other.text);
  const ASTContext &home = owner->getAsRecordDecl()->getASTContext();
  return formatv("{{ char __stencil_held[{2}]; "
                 "__builtin_memcpy(__stencil_held, {0}, {2}); "
                 "__builtin_memcpy({0}, {1}, {2}); "
                 "__builtin_memcpy({1}, __stencil_held, {2}); }",
                 address(), other.address(),
                 home.getTypeSizeInChars(owner).getQuantity());
}

std::string HostPlace::value(QualType type) const {
  if (hasName)
    return text;
  if (shapeOf(type) == Shape::Pointer)
    return "(*(void **)" + text + ")";
  if (const EnumDecl *enumeration = type->getAsEnumDecl())
    type = enumeration->getIntegerType();
  return formatv("(*({0} *){1})", spellType(type.getUnqualifiedType(), *ast),
                 text);
}

std::string HostPlace::assign(QualType type, StringRef from) const {
  if (hasName && isIterator(type))
    return formatv("{0} += (__typeof__({0}.operator->()))({1}) - {0}.base();",
                   text, from);
  if (hasName && ast->getLangOpts().CPlusPlus &&
      (type->isPointerType() || type->isEnumeralType()))
    return formatv("{0} = (__typeof__({1}{0}))({2});", text,
                   type->isPointerType() ? "+" : "", from);
  return formatv("{0} = {1};", value(type), from);
}

} // namespace stencil::frontend
