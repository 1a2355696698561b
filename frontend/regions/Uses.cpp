#include "frontend/regions/Uses.h"

#include "frontend/Syntax.h"
#include "frontend/Types.h"
#include "frontend/regions/Liveness.h"

using namespace clang;

namespace stencil::frontend {

static bool modifies(const Uses::Use &use) {
  return use.kind > Uses::Kind::Borrow;
}

Uses::Uses(ASTContext &ast, const SourceRegion &region,
           const Instance &instance)
    : ast(ast), sources(ast.getSourceManager()), region(region),
      instance(instance) {
  collect(ast);
  const Stmt *body = instance.function->getBody();
  if (!instance.statements.empty())
    path = pathTo(instance.statements.front(), body);
  hasHiddenJumps = contains(body, llvm::IsaPred<LabelStmt, CXXTryStmt>);
}

ArrayRef<Uses::Use> Uses::usesOf(const ValueDecl *declaration) const {
  auto found = uses.find(declaration->getCanonicalDecl());
  return found == uses.end() ? ArrayRef<Use>() : found->second;
}

bool Uses::isBeforeRegion(SourceLocation location) const {
  return sources.isBeforeInTranslationUnit(sources.getExpansionLoc(location),
                                           region.body.getBegin());
}

bool Uses::isInRegion(SourceLocation location) const {
  return !isBeforeRegion(location) &&
         sources.isBeforeInTranslationUnit(sources.getExpansionLoc(location),
                                           region.body.getEnd());
}

bool Uses::isOwnLocal(const VarDecl *variable) const {
  return variable->hasLocalStorage() && !variable->isInitCapture() &&
         declaresSameEntity(cast<Decl>(variable->getDeclContext()),
                            instance.function);
}

bool Uses::repeatsFor(const VarDecl *variable) const {
  return hasHiddenJumps ||
         llvm::any_of(ArrayRef(path).drop_back(!path.empty()),
                      [&](const Stmt *enclosing) {
                        return isLoop(enclosing) &&
                               sources.isBeforeInTranslationUnit(
                                   variable->getLocation(),
                                   partsOf(enclosing).back()->getBeginLoc());
                      }) ||
         llvm::any_of(ArrayRef(path).drop_back(!path.empty()),
                      llvm::IsaPred<DoStmt>);
}

bool Uses::seemsUnmodified(const VarDecl *variable) const {
  QualType type = variable->getType();
  if (type.isVolatileQualified() || type->isReferenceType())
    return false;
  if (const CXXRecordDecl *record = innermostOf(type)->getAsCXXRecordDecl();
      record && record->hasDefinition() && record->hasMutableFields())
    return false;
  if (type.isConstant(variable->getASTContext()))
    return true;
  return !sources.isInSystemHeader(variable->getLocation()) &&
         (variable->isLocalVarDeclOrParm()
              ? !variable->hasExternalStorage()
              : !variable->isExternallyVisible()) &&
         llvm::none_of(usesOf(variable), modifies);
}

bool Uses::isLent(const VarDecl *variable) const {
  return !variable->getType().isConstant(variable->getASTContext()) &&
         llvm::any_of(usesOf(variable),
                      [](const Use &use) { return use.kind == Kind::Borrow; });
}

bool Uses::isNeverModified(const VarDecl *variable) const {
  return seemsUnmodified(variable) && !(castsAwayConst && isLent(variable));
}

bool Uses::isSeenModified(const VarDecl *variable) const {
  return llvm::any_of(usesOf(variable), modifies);
}

bool Uses::mayModify(const Stmt *code, const VarDecl *variable) const {
  return contains(code, [&](const Stmt *part) {
    const auto *name = dyn_cast<DeclRefExpr>(part);
    return name && name->getDecl() == variable &&
           (castsAwayConst || !readOnly.contains(name));
  });
}

bool Uses::isUnchangedAtEntry(const VarDecl *variable) const {
  if (isNeverModified(variable))
    return true;
  return isPrivate(variable) && !repeatsFor(variable) &&
         llvm::none_of(usesOf(variable), [&](const Use &use) {
           return modifies(use) && isBeforeRegion(use.location);
         });
}

bool Uses::isReplaced(const ValueDecl *declaration) const {
  bool isAggregate = shapeOf(declaration->getType()) == Shape::Record ||
                     shapeOf(declaration->getType()) == Shape::Container;
  return llvm::any_of(usesOf(declaration), [&](const Use &use) {
    if (use.kind == Kind::Resize && isInRegion(use.location))
      return false;
    if (use.kind == Kind::Write)
      return !use.inConstructor && !(isAggregate && use.isPartial);
    if (use.kind == Kind::Resize)
      return !use.inConstructor && !use.isPartial;
    return use.kind == Kind::Escape && !isAggregate;
  });
}

bool Uses::isPrivate(const VarDecl *variable) const {
  return isOwnLocal(variable) && !variable->getType()->isReferenceType() &&
         !variable->hasAttr<CleanupAttr>() &&
         llvm::all_of(usesOf(variable), [&](const Use &use) {
           return isInRegion(use.location) ||
                  (!use.inLambda && use.kind != Kind::Escape &&
                   use.kind != Kind::Borrow);
         });
}

bool Uses::isOnlyNamed(const VarDecl *variable) const {
  return variable->hasLocalStorage() &&
         !variable->getType()->isReferenceType() &&
         llvm::all_of(usesOf(variable), [](const Use &use) {
           return !use.inLambda &&
                  (use.kind == Kind::Read || use.kind == Kind::Write);
         });
}

bool Uses::isNamedOnlyInRegion(const VarDecl *variable) const {
  return variable->hasGlobalStorage() && !variable->isExternallyVisible() &&
         !variable->hasAttrs() && variable->getType()->isArrayType() &&
         variable->getASTContext()
             .getBaseElementType(variable->getType())
             ->isArithmeticType() &&
         !variable->getType().isVolatileQualified() &&
         !usesOf(variable).empty() &&
         llvm::all_of(usesOf(variable),
                      [&](const Use &use) { return isInRegion(use.location); });
}

bool Uses::isLiveAfter(const VarDecl *variable) const {
  if (!isPrivate(variable) || variable->getType().isDestructedType())
    return true;
  if (region.kind == SourceRegion::Kind::Function)
    return false;
  return hasHiddenJumps ||
         isReadAfter(path, instance.statements.back(), variable);
}

bool Uses::isLiveAtEntry(const VarDecl *variable) const {
  if (!isPrivate(variable))
    return true;
  if (!variable->hasInit() && !isa<ParmVarDecl>(variable) &&
      isUnchangedAtEntry(variable))
    return false;
  FirstAccess access = firstAccess(instance.statements, variable);
  return access == FirstAccess::MayRead ||
         (access == FirstAccess::None && isLiveAfter(variable));
}

bool Uses::isStablePlace(const Expr *place) const {
  place = place->IgnoreParenImpCasts();
  if (isa<DeclRefExpr>(place)) {
    if (const auto *part =
            dyn_cast<BindingDecl>(cast<DeclRefExpr>(place)->getDecl()))
      return part->getDeclContext() == instance.function;
    const VarDecl *variable = asVariable(place);
    return variable && isVisible(variable) &&
           (variable->hasGlobalStorage() ||
            variable->getDeclContext() == instance.function);
  }
  auto isStablePointer = [&](const Expr *pointer) {
    pointer = pointer->IgnoreParenImpCasts();
    const VarDecl *variable = asVariable(pointer);
    return isa<CXXThisExpr>(pointer) ||
           (isStablePlace(pointer) &&
            (pointer->getType()->isArrayType() ||
             (variable && isUnchangedAtEntry(variable))));
  };
  if (const auto *access = dyn_cast<MemberExpr>(place))
    return isa<FieldDecl>(access->getMemberDecl()) &&
           (access->isArrow() ? isStablePointer(access->getBase())
                              : isStablePlace(access->getBase()));
  if (const auto *unary = dyn_cast<UnaryOperator>(place))
    return unary->getOpcode() == UO_Deref &&
           isStablePointer(unary->getSubExpr());
  const auto *access = dyn_cast<ArraySubscriptExpr>(place);
  return access && access->getIdx()->isEvaluatable(ast) &&
         isStablePointer(access->getBase());
}

bool Uses::isStableInteger(const Expr *value) const {
  return value->isEvaluatable(ast) ||
         (!value->HasSideEffects(ast) &&
          !contains(value, [&](const Stmt *part) {
            if (!isa<DeclRefExpr>(part))
              return isa<MemberExpr, CallExpr>(part);
            const VarDecl *read = asVariable(cast<Expr>(part));
            return read && !(read->getType()->isIntegerType() &&
                             isUnchangedAtEntry(read));
          }));
}

bool Uses::isVisible(const VarDecl *variable) const {
  if (&variable->getASTContext() != &ast)
    return false;
  if (!isBeforeRegion(variable->getFirstDecl()->getLocation()) &&
      !variable->isStaticDataMember())
    return false;
  // C++ reaches a global by its qualified name.
  if (!variable->isLocalVarDeclOrParm() &&
      variable->getASTContext().getLangOpts().CPlusPlus)
    return variable->getAccess() == AS_none ||
           variable->getAccess() == AS_public ||
           variable->getDeclContext()->Encloses(instance.function);

  const Decl *meaning = nullptr;
  auto consider = [&](const Decl *candidate) {
    const auto *named = dyn_cast<NamedDecl>(candidate);
    if (named && named->getDeclName() == variable->getDeclName())
      meaning = named;
  };
  auto considerAll = [&](const Decl *declaration) {
    consider(declaration);
    if (const auto *whole = dyn_cast<DecompositionDecl>(declaration))
      llvm::for_each(whole->bindings(), consider);
    if (const auto *enumeration = dyn_cast<EnumDecl>(declaration);
        enumeration && !enumeration->isScoped())
      llvm::for_each(enumeration->enumerators(), consider);
  };
  llvm::for_each(instance.function->parameters(), consider);
  for (size_t depth = 0; depth + 1 < path.size(); ++depth)
    for (const Stmt *part : partsOf(path[depth])) {
      if (part == path[depth + 1])
        break;
      if (const auto *group = dyn_cast<DeclStmt>(withoutLabels(part)))
        llvm::for_each(group->decls(), considerAll);
    }
  if (meaning)
    return declaresSameEntity(meaning, variable);
  const DeclContext *owner = variable->getDeclContext();
  return !variable->isLocalVarDeclOrParm() ||
         (!isOwnLocal(variable) && owner->Encloses(instance.function));
}

} // namespace stencil::frontend
