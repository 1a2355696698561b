#include "frontend/host/PointerStarts.h"

#include "frontend/Syntax.h"
#include "frontend/Types.h"
#include "frontend/stdlib/StandardCode.h"

#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace stencil::frontend {

using Place = PointerStarts::Place;

static const ValueDecl *namedBy(const Expr *place) {
  place = place->IgnoreParens();
  if (const auto *name = dyn_cast<DeclRefExpr>(place))
    return name->getDecl();
  const auto *access = dyn_cast<MemberExpr>(place);
  return access ? access->getMemberDecl() : nullptr;
}

/// An expression is visited before its parts, so it can account for the names
/// in it. A name that nothing accounts for may be set to anything.
class PointerStarts::Collector : public DynamicRecursiveASTVisitor {
public:
  explicit Collector(PointerStarts &starts) : starts(starts) {
    ShouldVisitTemplateInstantiations = ShouldVisitImplicitCode = true;
  }

  bool TraverseDecl(Decl *declaration) override {
    if (!declaration)
      return true;
    const auto *own = dyn_cast<FunctionDecl>(declaration);
    if ((own && own->isDependentContext()) ||
        declaration->getASTContext().getSourceManager().isInSystemHeader(
            declaration->getLocation()))
      return true;
    llvm::SaveAndRestore inside(function, own ? own : function);
    if (const auto *constructor = dyn_cast<CXXConstructorDecl>(declaration))
      for (const CXXCtorInitializer *init : constructor->inits())
        give(init->getAnyMember(), init->getInit());
    return DynamicRecursiveASTVisitor::TraverseDecl(declaration);
  }

  bool VisitVarDecl(VarDecl *variable) override {
    if (variable->getInit())
      give(variable, variable->getInit());
    return true;
  }

  bool VisitInitListExpr(InitListExpr *list) override {
    const RecordDecl *record =
        list->getType().isNull() ? nullptr : list->getType()->getAsRecordDecl();
    if (!record || !list->isSemanticForm() || list->isTransparent())
      return true;
    for (auto [member, value] :
         llvm::zip(membersOf(list->getType()), list->inits()))
      give(member.declaration, value);
    return true;
  }

  bool VisitReturnStmt(ReturnStmt *exit) override {
    give(function, exit->getRetValue());
    return true;
  }

  bool VisitBinaryOperator(BinaryOperator *binary) override {
    if (binary->getOpcode() == BO_Assign)
      assign(binary->getLHS(), binary->getRHS());
    else if (binary->isCompoundAssignmentOp())
      assign(binary->getLHS(), binary);
    return true;
  }

  bool VisitImplicitCastExpr(ImplicitCastExpr *cast) override {
    if (cast->getCastKind() == CK_LValueToRValue)
      accounted.insert(cast->getSubExpr()->IgnoreParens());
    return true;
  }

  bool VisitCallExpr(CallExpr *call) override {
    accounted.insert(call->getCallee()->IgnoreParenImpCasts());
    const FunctionDecl *callee = call->getDirectCallee();
    ArrayRef<const Expr *> arguments(call->getArgs(), call->getNumArgs());
    if (libraryName(callee) == "swap" && arguments.size() == 2) {
      assign(arguments[0], arguments[1]);
      assign(arguments[1], arguments[0]);
    } else if (callee) {
      pass(callee, arguments.drop_front(isa<CXXOperatorCallExpr>(call) &&
                                        isa<CXXMethodDecl>(callee)));
    }
    return true;
  }

  bool VisitCXXConstructExpr(CXXConstructExpr *construction) override {
    pass(construction->getConstructor(),
         {construction->getArgs(), construction->getNumArgs()});
    return true;
  }

  bool VisitExpr(Expr *place) override {
    const ValueDecl *named = isa<ParenExpr>(place) ? nullptr : namedBy(place);
    if (!named || accounted.contains(place))
      return true;
    if (const auto *callee = dyn_cast<FunctionDecl>(named))
      pass(callee, SmallVector<const Expr *>(callee->getNumParams()));
    else
      give(named, nullptr);
    return true;
  }

private:
  void give(const Decl *pointer, const Expr *value) {
    if (pointer &&
        !(value && isa<IntegerLiteral, CXXNullPtrLiteralExpr, GNUNullExpr,
                       ImplicitValueInitExpr>(value->IgnoreParenCasts())))
      starts.values[pointer->getCanonicalDecl()].push_back(value);
  }

  void assign(const Expr *place, const Expr *value) {
    accounted.insert(place->IgnoreParens());
    give(namedBy(place), value);
  }

  void pass(const FunctionDecl *callee, ArrayRef<const Expr *> arguments) {
    if (const FunctionDecl *definition = callee->getDefinition())
      for (auto [parameter, argument] :
           llvm::zip(definition->parameters(), arguments))
        give(parameter, argument);
  }

  PointerStarts &starts;
  const FunctionDecl *function = nullptr;
  llvm::DenseSet<const Expr *> accounted;
};

Place PointerStarts::placeOf(const Decl *pointer) {
  if (collected.insert(&pointer->getASTContext()).second)
    Collector(*this).TraverseAST(pointer->getASTContext());
  Seen seen;
  return placeOf(pointer, seen);
}

Place PointerStarts::placeOf(const Decl *pointer, Seen &seen) const {
  auto given = values.find(pointer->getCanonicalDecl());
  if (given == values.end())
    return Place::Unknown;
  Place place = Place::AtStart;
  if (seen.insert(given->first).second)
    for (const Expr *value : given->second)
      place = std::max(place, value ? placeOf(value, seen) : Place::Unknown);
  return place;
}

Place PointerStarts::placeOf(const Expr *value, Seen &seen) const {
  auto atStartIf = [](bool isKnown) {
    return isKnown ? Place::AtStart : Place::Unknown;
  };
  value = value->IgnoreParenCasts();
  if (isa<BinaryOperator, ArraySubscriptExpr, UnaryOperator>(value) &&
      (value->isPRValue() || value->getType()->isArrayType() ||
       isa<CompoundAssignOperator>(value)))
    return Place::Inside;
  if (const ValueDecl *named = namedBy(value))
    return named->getType()->isArrayType() ? atStartIf(isa<VarDecl>(named))
                                           : placeOf(named, seen);
  if (const auto *allocation = dyn_cast<CXXNewExpr>(value))
    return atStartIf(allocation->getNumPlacementArgs() == 0);
  const auto *call = dyn_cast<CallExpr>(value);
  const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
  if (!callee)
    return Place::Unknown;
  if (const auto *member = dyn_cast<CXXMemberCallExpr>(call);
      member && isStandard(callee))
    return atStartIf(call->isPRValue() && isOwner(member->getObjectType()));
  return llvm::is_contained<StringRef>({"malloc", "calloc", "aligned_alloc"},
                                       libraryName(callee))
             ? Place::AtStart
             : placeOf(callee, seen);
}

} // namespace stencil::frontend
