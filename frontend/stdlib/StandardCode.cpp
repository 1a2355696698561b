#include "frontend/stdlib/StandardCode.h"

#include "frontend/Syntax.h"
#include "frontend/Types.h"

#include "clang/AST/Attr.h"
#include "llvm/ADT/SetVector.h"

using namespace clang;

namespace stencil::frontend {

static bool isFromSystem(const Decl *declaration) {
  return declaration->getASTContext().getSourceManager().isInSystemHeader(
      declaration->getLocation());
}

bool isStandard(const FunctionDecl *function) {
  const FunctionDecl *definition = nullptr;
  if ((function->hasBody(definition) && !isFromSystem(definition)) ||
      llvm::any_of(function->redecls(), [](const FunctionDecl *declaration) {
        return declaration->getTemplateSpecializationKind() ==
                   TSK_ExplicitSpecialization &&
               !isFromSystem(declaration);
      }))
    return false;
  if (function->getBuiltinID() || function->isReservedGlobalPlacementOperator())
    return true;
  if (!isFromSystem(function->getFirstDecl()))
    return false;
  const NamespaceDecl *outermost = nullptr;
  for (const DeclContext *scope = function; scope; scope = scope->getParent())
    if (const auto *space = dyn_cast<NamespaceDecl>(scope))
      outermost = space;
  if (outermost && !function->isExternC())
    return outermost->getName() == "std" ||
           outermost->getName().starts_with("__");
  // The C library's headers define only wrappers, for inlining.
  return !isa<CXXMethodDecl>(function) &&
         (!definition || definition->hasAttr<GNUInlineAttr>());
}

namespace {

using Functions = llvm::SetVector<const FunctionDecl *>;

void addDestructor(QualType type, Functions &found) {
  const CXXRecordDecl *record =
      type.isNull() ? nullptr
                    : type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (record && record->hasDefinition() && record->getDestructor())
    found.insert(record->getDestructor());
}

void addCallees(const Stmt *code, Functions &found) {
  if (!code || isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr>(code))
    return;
  const Decl *callee = nullptr;
  if (const auto *name = dyn_cast<DeclRefExpr>(code)) {
    callee = name->getDecl();
  } else if (const auto *access = dyn_cast<MemberExpr>(code)) {
    callee = access->getMemberDecl();
  } else if (const auto *construction = dyn_cast<CXXConstructExpr>(code)) {
    callee = construction->getConstructor();
  } else if (const auto *allocation = dyn_cast<CXXNewExpr>(code)) {
    callee = allocation->getOperatorNew();
  } else if (const auto *deletion = dyn_cast<CXXDeleteExpr>(code)) {
    callee = deletion->getOperatorDelete();
  } else if (const auto *temporary = dyn_cast<CXXBindTemporaryExpr>(code)) {
    callee = temporary->getTemporary()->getDestructor();
  } else if (const auto *group = dyn_cast<DeclStmt>(code)) {
    for (const Decl *declaration : group->decls())
      if (const auto *variable = dyn_cast<VarDecl>(declaration))
        addDestructor(variable->getType(), found);
  }
  // C++ lets a compiler leave out calls of the global `new` and `delete`.
  if (const auto *function = dyn_cast_or_null<FunctionDecl>(callee);
      function && !function->isReplaceableGlobalAllocationFunction())
    found.insert(function);
  for (const Stmt *part : code->children())
    addCallees(part, found);
}

/// Whether a function belongs to an allocator or a deleter of the program's, or
/// is a class's own `new` or `delete`. `caller` is the function that names it.
bool managesMemory(const FunctionDecl *function, const FunctionDecl *caller) {
  const auto *method = dyn_cast<CXXMethodDecl>(function);
  if (!method || isStandard(method))
    return false;
  if (method->getDeclName().isAnyOperatorNewOrDelete())
    return true;
  if (method->getOverloadedOperator() == OO_Call)
    return isa<CXXDestructorDecl>(caller) && isStandard(caller);
  auto allocates = [&](const CXXRecordDecl *record) {
    return !record->lookup(&method->getASTContext().Idents.get("allocate"))
                .empty();
  };
  const CXXRecordDecl *record = method->getParent();
  return isStandard(caller) &&
         (allocates(record) || !record->forallBases(std::not_fn(allocates)));
}

/// The functions that one leads to, nearest first.
struct CalledCode {
  explicit CalledCode(const FunctionDecl *start) {
    functions.insert(start);
    for (size_t i = 0; i < functions.size(); ++i)
      if (!allocators.contains(functions[i]))
        expand(functions[i]);
  }

  void expand(const FunctionDecl *function) {
    size_t known = functions.size();
    const FunctionDecl *definition = nullptr;
    addCallees(function->getBody(definition), functions);
    if (const auto *constructor =
            dyn_cast_or_null<CXXConstructorDecl>(definition))
      for (const CXXCtorInitializer *init : constructor->inits())
        addCallees(init->getInit(), functions);
    if (const auto *destructor = dyn_cast<CXXDestructorDecl>(function))
      for (const Member &part :
           membersOf(destructor->getFunctionObjectParameterType()))
        addDestructor(part.type, functions);
    for (const FunctionDecl *callee : llvm::drop_begin(functions, known))
      if (managesMemory(callee, function))
        allocators.insert(callee);
  }

  Functions functions;
  /// Those that manage memory. What they call is left out.
  Functions allocators;
};

/// Whether this names a variable of the program's that may change, or changes
/// anything but a local variable.
bool touchesState(const Stmt *part) {
  if (const auto *name = dyn_cast<DeclRefExpr>(part)) {
    const auto *variable = dyn_cast<VarDecl>(name->getDecl());
    return variable && variable->hasGlobalStorage() &&
           !variable->getType().isConstQualified() && !isFromSystem(variable);
  }
  const auto *expression = dyn_cast<Expr>(part);
  if (!expression)
    return false;
  const Expr *target = nullptr;
  if (std::optional<IncrementForm> increment = asIncrement(expression))
    target = increment->operand;
  else if (std::optional<BinaryForm> binary = asBinary(expression);
           binary && BinaryOperator::isAssignmentOp(binary->kind))
    target = binary->left;
  const auto *name = target ? dyn_cast<DeclRefExpr>(bare(target)) : nullptr;
  return target && (!name || name->getDecl()->getType()->isReferenceType());
}

/// Whether this prints, other than in a branch, where it reports a failure.
bool prints(const Stmt *code) {
  const auto *call = dyn_cast<CallExpr>(code);
  if (const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
      callee && isStandard(callee) &&
      (callee->getOverloadedOperator() == OO_LessLess ||
       libraryName(callee).contains("print") ||
       libraryName(callee).contains("put")))
    return true;
  return !isa<IfStmt>(code) && llvm::any_of(partsOf(code), prints);
}

/// Whether this is a value that `construct` did not get as an argument.
bool makesValue(const Stmt *part) {
  const auto *call = dyn_cast<CallExpr>(part);
  return isa<IntegerLiteral, FloatingLiteral, BinaryOperator>(part) ||
         (call && call->getType()->isArithmeticType() && call->isPRValue());
}

bool isActive(const FunctionDecl *allocator) {
  if (isa<CXXConstructorDecl>(allocator) || allocator->isDefaulted())
    return false;
  if (allocator->getNameAsString() == "construct" &&
      contains(allocator->getBody(), makesValue))
    return true;
  return llvm::any_of(CalledCode(allocator).functions,
                      [](const auto *function) {
                        const Stmt *body = function->getBody();
                        return body && !isFromSystem(function) &&
                               !isa<CXXConstructorDecl>(function) &&
                               (contains(body, touchesState) || prints(body));
                      });
}

bool isOwnCode(const FunctionDecl *function) {
  const FunctionDecl *definition = nullptr;
  const auto *body =
      dyn_cast_or_null<CompoundStmt>(function->getBody(definition));
  if (function->isDefaulted() || (definition && definition->isDefaulted()) ||
      (isa<CXXDestructorDecl>(function) && body && body->body_empty()))
    return false;
  return !isStandard(function);
}

} // namespace

bool runsOwnCode(const FunctionDecl *function) {
  if (function->isTrivial())
    return false;
  CalledCode reach(function);
  return llvm::any_of(reach.functions, [&](const FunctionDecl *reached) {
    return reach.allocators.contains(reached) ? isActive(reached)
                                              : isOwnCode(reached);
  });
}

const FunctionDecl *findActiveAllocator(const FunctionDecl *function) {
  if (managesMemory(function, function) && isActive(function))
    return function;
  CalledCode reach(function);
  const auto *found = llvm::find_if(reach.allocators, isActive);
  return found == reach.allocators.end() ? nullptr : *found;
}

const FunctionDecl *findOperation(const FunctionDecl *library,
                                  ElementOperation operation,
                                  QualType element) {
  auto isElement = [&](QualType type) {
    return ASTContext::hasSameUnqualifiedType(type.getNonReferenceType(),
                                              element);
  };
  auto takes = [&](const FunctionDecl *function, unsigned count) {
    return function->getNumParams() >= count &&
           function->getMinRequiredArguments() <= count &&
           llvm::all_of(function->parameters().take_front(count),
                        [&](const ParmVarDecl *parameter) {
                          return isElement(parameter->getType());
                        });
  };
  for (const FunctionDecl *function : CalledCode(library).functions) {
    const auto *method = dyn_cast<CXXMethodDecl>(function);
    bool isMember = method && method->isInstance() &&
                    isElement(method->getFunctionObjectParameterType());
    bool matches = false;
    switch (operation) {
    case ElementOperation::DefaultConstruct:
    case ElementOperation::Construct:
      matches = isMember && isa<CXXConstructorDecl>(method) &&
                takes(method, operation == ElementOperation::Construct);
      break;
    case ElementOperation::Assign:
      matches = isMember && method->getOverloadedOperator() == OO_Equal &&
                takes(method, 1);
      break;
    case ElementOperation::Swap:
      matches = !method && function->getNameAsString() == "swap" &&
                takes(function, 2);
      break;
    }
    if (matches)
      return function;
  }
  return nullptr;
}

} // namespace stencil::frontend
