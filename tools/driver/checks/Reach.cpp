#include "tools/driver/checks/Reach.h"

#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace stencil {
namespace {

class ReachFinder : public ConstDynamicRecursiveASTVisitor {
public:
  ReachFinder(ASTContext &ast, const FunctionDecl *home,
              const Captures &captures);

  void addRange(SourceRange range);
  /// Follows the declarations that have been met.
  Reach finish();

private:
  bool VisitStmt(const Stmt *statement) override;
  bool VisitTypedefType(const TypedefType *type) override {
    return meet(type->getDecl()), true;
  }
  bool VisitTagType(const TagType *type) override {
    return meet(type->getDecl()->getDefinitionOrSelf()), true;
  }

  void meet(const Decl *declaration);
  void addLayout(QualType type);
  void addFields(const RecordDecl *record);
  void follow(const Decl *declaration);
  void followVariable(const VarDecl *variable);

  const SourceManager &sources;
  const FunctionDecl *home;
  /// The names by which the launch fetches its arguments.
  llvm::StringSet<> fetched;
  llvm::SetVector<const Decl *> declarations;
  Reach reach;
};

} // namespace

ReachFinder::ReachFinder(ASTContext &ast, const FunctionDecl *home,
                         const Captures &captures)
    : sources(ast.getSourceManager()), home(home) {
  ShouldVisitImplicitCode = true;
  for (const Captures::Argument &argument : captures.arguments)
    for (StringRef rest : {argument.name, argument.expression})
      while (!rest.empty()) {
        StringRef word = rest.take_while(
            [](char c) { return isAsciiIdentifierContinue(c) || !isASCII(c); });
        fetched.insert(word);
        rest = rest.substr(word.size() + 1);
      }
}

void ReachFinder::addRange(SourceRange range) {
  range = sources.getExpansionRange(range).getAsRange();
  if (range.isInvalid() || sources.isInSystemHeader(range.getBegin()))
    return;
  if (!sources.isWrittenInSameFile(range.getBegin(), range.getEnd()))
    range.setEnd(range.getBegin());
  reach.ranges.push_back(range);
}

void ReachFinder::meet(const Decl *declaration) {
  const auto *named = dyn_cast_or_null<NamedDecl>(declaration);
  if (named && home->getASTContext().getLangOpts().CPlusPlus &&
      isa<FunctionDecl, ClassTemplateSpecializationDecl,
          VarTemplateSpecializationDecl>(named)) {
    if (named->getIdentifier())
      reach.overloadable.insert(named->getName());
    else if (named->getDeclName().getNameKind() ==
                 DeclarationName::CXXOperatorName &&
             !sources.isInSystemHeader(named->getLocation()))
      reach.overloadable.insert("operator");
  }
  // A member may come from a specialisation that nothing else names.
  if (declaration)
    meet(dyn_cast<ClassTemplateSpecializationDecl>(
        declaration->getDeclContext()));
  if (declaration && !sources.isInSystemHeader(declaration->getLocation()))
    declarations.insert(declaration);
}

/// Adds all of the record's text except its member functions, since an `#if`
/// anywhere else could add a field.
void ReachFinder::addFields(const RecordDecl *record) {
  SourceLocation from = record->getBeginLoc();
  for (const Decl *member : record->decls()) {
    const FunctionDecl *method = member->getAsFunction();
    if (!method || method->isImplicit())
      continue;
    if (const FunctionDecl *pattern = method->getTemplateInstantiationPattern(
            /*ForDefinition=*/false))
      method = pattern;
    addRange({from, method->getBeginLoc()});
    from = method->getEndLoc();
  }
  addRange({from, record->getEndLoc()});
}

void ReachFinder::addLayout(QualType type) {
  if (type->isDependentType() || !reach.layouts.insert(type))
    return;
  if (const ArrayType *array = type->getAsArrayTypeUnsafe())
    return addLayout(array->getElementType());
  const RecordDecl *record = type->getAsRecordDecl();
  if (!record || !record->isCompleteDefinition())
    return;
  addFields(record);
  for (const FieldDecl *field : record->fields()) {
    meet(field);
    addLayout(field->getType());
  }
  if (const auto *derived = dyn_cast<CXXRecordDecl>(record))
    for (const CXXBaseSpecifier &base : derived->bases())
      addLayout(base.getType());
}

bool ReachFinder::VisitStmt(const Stmt *statement) {
  reach.statements.push_back(statement);
  const auto *expression = dyn_cast<Expr>(statement);
  if (!expression || expression->getType().isNull())
    return true;
  QualType type = expression->getType();
  if (const auto *name = dyn_cast<DeclRefExpr>(expression)) {
    meet(name->getDecl());
  } else if (const auto *member = dyn_cast<MemberExpr>(expression)) {
    meet(member->getMemberDecl());
    // The launch reaches a member that it cannot name by its offset.
    const auto *field = dyn_cast<FieldDecl>(member->getMemberDecl());
    if (field && field->getAccess() != AS_public &&
        field->getAccess() != AS_none && !field->getParent()->Encloses(home))
      addLayout(home->getASTContext().getCanonicalTagType(field->getParent()));
  } else if (const auto *construction =
                 dyn_cast<CXXConstructExpr>(expression)) {
    meet(construction->getConstructor());
  } else if (const auto *size =
                 dyn_cast<UnaryExprOrTypeTraitExpr>(expression)) {
    addLayout(size->getTypeOfArgument());
  } else if (isa<ArraySubscriptExpr, CallExpr>(expression) &&
             expression->isGLValue()) {
    addLayout(type);
  } else if (isa<BinaryOperator>(expression) || targetOf(expression)) {
    if (type->isPointerType())
      addLayout(type->getPointeeType());
  }
  return true;
}

/// A variable that the launch passes to the kernel needs no check: it has
/// whatever value this compile gives it.
void ReachFinder::followVariable(const VarDecl *variable) {
  if (const VarDecl *definition = variable->getDefinition())
    variable = definition;
  bool isFetched =
      variable->getIdentifier() && fetched.contains(variable->getName());
  QualType type = variable->getType();
  if (variable->getIdentifier() &&
      !type.isConstant(variable->getASTContext()) &&
      !reach.covers(sources.getExpansionLoc(variable->getLocation()))) {
    // The kernel may take a pointer to be the array that it starts at.
    const Expr *start = variable->getInit();
    if (type->isPointerType()
            ? start && !isa<CallExpr, CXXNewExpr>(start->IgnoreParenCasts()) &&
                  !start->isNullPointerConstant(variable->getASTContext(),
                                                Expr::NPC_ValueDependentIsNull)
            : !isFetched && start)
      (type->isScalarType() ? reach.heldScalars : reach.heldAggregates)
          .insert(variable->getName());
  }
  if (!isFetched) {
    addRange(variable->getSourceRange());
    TraverseDecl(variable);
    return;
  }
  const TypeSourceInfo *written = variable->getTypeSourceInfo();
  if (!written || variable->getType()->isArithmeticType())
    return;
  addRange(written->getTypeLoc().getSourceRange());
  TraverseTypeLoc(written->getTypeLoc());
}

void ReachFinder::follow(const Decl *declaration) {
  if (const auto *variable = dyn_cast<VarDecl>(declaration))
    return followVariable(variable);
  if (isa<RecordDecl>(declaration))
    return addRange(declaration->getLocation());
  // An enumerator counts on from those before it.
  if (isa<EnumConstantDecl>(declaration))
    return meet(cast<EnumDecl>(declaration->getDeclContext()));
  if (const auto *function = dyn_cast<FunctionDecl>(declaration))
    if (const FunctionDecl *definition = function->getDefinition())
      declaration = definition;
  addRange(declaration->getSourceRange());
  TraverseDecl(declaration);
}

Reach ReachFinder::finish() {
  for (size_t next = 0; next < declarations.size(); ++next)
    follow(declarations[next]);
  return std::move(reach);
}

Reach Reach::of(ASTContext &ast, const SourceRegion &region,
                const Instance &instance, const Captures &captures) {
  ReachFinder finder(ast, instance.function, captures);
  finder.addRange({region.location, region.body.getEnd()});
  for (const Stmt *statement : instance.statements)
    finder.TraverseStmt(statement);
  return finder.finish();
}

bool Reach::covers(SourceLocation place) const {
  return llvm::any_of(
      ranges, [&](SourceRange range) { return isWithin(place, range); });
}

const Expr *targetOf(const Stmt *statement) {
  if (const auto *binary = dyn_cast<BinaryOperator>(statement);
      binary && binary->isAssignmentOp())
    return binary->getLHS()->IgnoreParens();
  if (const auto *unary = dyn_cast<UnaryOperator>(statement);
      unary && unary->isIncrementDecrementOp())
    return unary->getSubExpr()->IgnoreParens();
  return nullptr;
}

void forEachPart(const Stmt *root,
                 llvm::function_ref<void(const Stmt *)> visit) {
  struct Walker : ConstDynamicRecursiveASTVisitor {
    llvm::function_ref<void(const Stmt *)> visit;
    bool VisitStmt(const Stmt *part) override { return visit(part), true; }
  } walker;
  walker.visit = visit;
  walker.TraverseStmt(root);
}

} // namespace stencil
