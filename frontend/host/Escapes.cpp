#include "frontend/host/Escapes.h"

#include "frontend/host/KnownCalls.h"
#include "frontend/import/ImportContext.h"
#include "frontend/program/WholeProgram.h"
#include "frontend/stdlib/StandardCode.h"

#include "clang/AST/ASTLambda.h"

using namespace clang;

namespace stencil::frontend {

constexpr const Decl *kOutside = nullptr;

/// The definition, if it is the program's own and is in this file.
static const FunctionDecl *ownDefinitionOf(const FunctionDecl *function) {
  const FunctionDecl *definition = nullptr;
  const auto *method = dyn_cast_or_null<CXXMethodDecl>(function);
  return function && function->hasBody(definition) && !definition->isWeak() &&
                 !(method && method->isVirtual()) &&
                 !definition->getASTContext()
                      .getSourceManager()
                      .isInSystemHeader(definition->getLocation())
             ? definition
             : nullptr;
}

static bool isKnown(const FunctionDecl *function) {
  return function &&
         (function->isTrivial() || kindOfCall(function) != CallKind::Unknown);
}

/// Whether it is a place where the library may find or store an address, or
/// points to one.
static bool givesPlaceOfAddress(const Expr *argument) {
  QualType type = bare(argument)->getType();
  if (argument->isGLValue() && bare(argument)->isGLValue() &&
      !type->isArrayType())
    return mayHoldPointers(type) || shapeOf(type) == Shape::Container;
  type = argument->IgnoreParenCasts()->getType();
  if (!type->isPointerType() && !type->isArrayType() && !isIterator(type))
    return false;
  QualType element = elementOf(type);
  return element->isVoidType() || mayHoldPointers(element);
}

static bool isCallable(const Expr *argument) {
  QualType type = bare(argument)->getType();
  const CXXRecordDecl *record = type->getAsCXXRecordDecl();
  return type->isFunctionType() || type->isFunctionPointerType() ||
         (record && record->isLambda());
}

/// Whether it turns a pointer to other data into one to characters, or back.
static bool viewsAsBytes(const Stmt *code) {
  const auto *cast = dyn_cast<CastExpr>(code);
  if (!cast || !cast->getType()->isPointerType())
    return false;
  auto isText = [](const Expr *pointer) {
    return pointer->getType()->isPointerType() &&
           innermostOf(pointer->getType()->getPointeeType())->isCharType();
  };
  const Expr *operand = cast->getSubExpr();
  if (cast->getCastKind() == CK_IntegralToPointer)
    return isText(cast);
  // An allocator's memory has no other type, and `void` is no data.
  const auto *call = dyn_cast<CallExpr>(operand->IgnoreParens());
  return cast->getCastKind() == CK_BitCast && isText(cast) != isText(operand) &&
         !cast->getType()->isVoidPointerType() &&
         !(call && call->getType()->isVoidPointerType() &&
           isKnown(call->getDirectCallee()));
}

/// Whether it gives a pointer some way along an array.
static bool slices(const Stmt *code) {
  if (const auto *binary = dyn_cast<BinaryOperator>(code))
    return binary->getType()->isPointerType() &&
           (binary->isAdditiveOp() || binary->isCompoundAssignmentOp());
  if (const auto *unary = dyn_cast<UnaryOperator>(code))
    return unary->getType()->isPointerType() &&
           (unary->isIncrementDecrementOp() ||
            (unary->getOpcode() == UO_AddrOf &&
             !isa<DeclRefExpr>(bare(unary->getSubExpr()))));
  const auto *cast = dyn_cast<CastExpr>(code);
  return cast && cast->getCastKind() == CK_ArrayToPointerDecay &&
         !isa<DeclRefExpr>(bare(cast->getSubExpr()));
}

namespace {
/// An alias summary of a function in another file. Its result and parameters
/// are grouped by whether they may point into the same memory, and each is
/// given here as its group's representative, or as kOutside if it escapes. An
/// allocator's result is alone in its group, so each call gives fresh memory.
struct Passages {
  const Decl *result = kOutside;
  SmallVector<const Decl *> parameters;
  bool views = false, slices = false;
};

struct OtherFunctions {
  WholeProgram &program;
  std::map<const FunctionDecl *, std::optional<Passages>> known;
};
} // namespace

/// Joins the variables between which an address may pass: in a whole file, or
/// in one function if there is no `region`.
class Escapes::Collector : public DynamicRecursiveASTVisitor {
public:
  Collector(llvm::EquivalenceClasses<const Decl *> &classes, Derived &derived,
            const FunctionDecl *region, OtherFunctions &others)
      : classes(classes), derived(derived), region(region), others(others) {
    ShouldVisitTemplateInstantiations = ShouldVisitImplicitCode = true;
  }

  void run(ASTContext &ast) {
    TraverseAST(ast);
    findLibrarysCallbacks();
    // The region itself is running, and is not entered again.
    callbacks.remove(region);
    for (size_t i = 0; i < callbacks.size(); ++i) {
      classes.unionSets(kOutside, callbacks[i]->getCanonicalDecl());
      for (const ValueDecl *named : mentioned.lookup(callbacks[i]))
        if (const auto *callee = dyn_cast<FunctionDecl>(named);
            callee && callee != region)
          callbacks.insert(callee);
        else if (!callee)
          classes.unionSets(kOutside, named->getCanonicalDecl());
    }
    llvm::SetVector<const FunctionDecl *> callers;
    callers.insert(region);
    for (size_t i = 0; i < callers.size(); ++i) {
      if (!callers[i]->isMain() &&
          (callers[i]->isExternallyVisible() || valued.contains(callers[i]))) {
        for (const ParmVarDecl *parameter : callers[i]->parameters())
          if (mayLead(parameter->getType()))
            classes.unionSets(kOutside, parameter);
        if (const auto *method = dyn_cast<CXXMethodDecl>(callers[i]);
            method && method->isInstance() && method->isOutOfLine())
          classes.unionSets(kOutside, method->getParent()->getCanonicalDecl());
      }
      for (const auto &[caller, names] : mentioned)
        if (llvm::is_contained(names, callers[i]))
          callers.insert(caller);
    }
  }

  bool TraverseDecl(Decl *declaration) override {
    if (!declaration ||
        declaration->getASTContext().getSourceManager().isInSystemHeader(
            declaration->getLocation()))
      return true;
    const auto *own = dyn_cast<FunctionDecl>(declaration);
    if (own && own->isDependentContext())
      return true;
    llvm::SaveAndRestore inside(function, own ? own : function);
    const auto *method = dyn_cast_or_null<CXXMethodDecl>(own);
    if (own && own->doesThisDeclarationHaveABody() &&
        ((own->isExternallyVisible() && !own->isMain() && !own->isInlined() &&
          !own->isTemplateInstantiation()) ||
         (method &&
          (method->isVirtual() || isLambdaCallOperator(method) ||
           (isa<CXXDestructorDecl>(method) && method->isUserProvided())))))
      callbacks.insert(own);
    if (const auto *constructor = dyn_cast_or_null<CXXConstructorDecl>(own))
      for (const CXXCtorInitializer *init : constructor->inits())
        join(constructor->getParent(), init->getInit());
    return DynamicRecursiveASTVisitor::TraverseDecl(declaration);
  }

  bool VisitVarDecl(VarDecl *variable) override {
    if ((variable->hasGlobalStorage() && variable->isExternallyVisible()) ||
        variable->hasAttr<AliasAttr>() || variable->hasAttr<AsmLabelAttr>() ||
        variable->hasAttr<CleanupAttr>())
      classes.unionSets(kOutside, variable->getCanonicalDecl());
    if (mayLead(variable->getType()))
      join(variable, variable->getInit());
    return true;
  }

  bool VisitDeclRefExpr(DeclRefExpr *name) override {
    const auto *variable = dyn_cast<VarDecl>(name->getDecl());
    const FunctionDecl *own =
        ownDefinitionOf(dyn_cast<FunctionDecl>(name->getDecl()));
    if (!region && variable && variable->hasGlobalStorage())
      classes.unionSets(kOutside, variable->getCanonicalDecl());
    if (own && !called.contains(name))
      callbacks.insert(own), valued.insert(own);
    if (function && (own || (variable && variable->hasGlobalStorage())))
      mentioned[function].push_back(own ? own : name->getDecl());
    return true;
  }

  bool VisitBinaryOperator(BinaryOperator *binary) override {
    if (binary->getOpcode() == BO_Assign && mayLead(binary->getType()))
      joinAll({binary->getLHS(), binary->getRHS()});
    if (binary->isCompoundAssignmentOp())
      noteDerived(binary->getLHS(), false, slices(binary));
    return true;
  }

  bool VisitUnaryOperator(UnaryOperator *unary) override {
    if (unary->isIncrementDecrementOp())
      noteDerived(unary->getSubExpr(), false, slices(unary));
    return true;
  }

  bool VisitReturnStmt(ReturnStmt *exit) override {
    if (function && mayLead(function->getReturnType()))
      join(function, exit->getRetValue());
    return true;
  }

  bool VisitCastExpr(CastExpr *cast) override {
    if (cast->getCastKind() == CK_PointerToIntegral)
      join(kOutside, cast->getSubExpr());
    return true;
  }

  bool VisitAtomicExpr(AtomicExpr *atomic) override {
    joinAll({atomic->getSubExprs(), atomic->getNumSubExprs()});
    return true;
  }

  bool VisitCallExpr(CallExpr *call) override {
    called.insert(bare(call->getCallee()));
    ArrayRef<const Expr *> arguments(call->getArgs(), call->getNumArgs());
    const Expr *object = nullptr;
    if (const auto *member = dyn_cast<CXXMemberCallExpr>(call))
      object = member->getImplicitObjectArgument();
    else if (isa<CXXOperatorCallExpr>(call) &&
             isa_and_nonnull<CXXMethodDecl>(call->getDirectCallee()))
      object = arguments.consume_front();
    pass(call->getDirectCallee(), object, arguments);
    return true;
  }

  bool VisitCXXConstructExpr(CXXConstructExpr *construction) override {
    pass(construction->getConstructor(), nullptr,
         {construction->getArgs(), construction->getNumArgs()});
    return true;
  }

private:
  static bool mayLead(QualType type) {
    return type->isReferenceType() ||
           shapeOf(innermostOf(type)) != Shape::Scalar;
  }

  /// A template of the library calls comparators, constructors and operators,
  /// whose addresses the program never takes.
  void findLibrarysCallbacks() {
    auto note = [&](const Stmt *part) {
      const Decl *named = nullptr;
      if (const auto *name = dyn_cast<DeclRefExpr>(part))
        named = name->getDecl();
      else if (const auto *access = dyn_cast<MemberExpr>(part))
        named = access->getMemberDecl();
      else if (const auto *construction = dyn_cast<CXXConstructExpr>(part))
        named = construction->getConstructor();
      const auto *callee = dyn_cast_or_null<FunctionDecl>(named);
      if (const FunctionDecl *own = ownDefinitionOf(callee))
        callbacks.insert(own);
      else if (callee)
        libraryCode.insert(callee);
      return false;
    };
    for (size_t i = 0; i < libraryCode.size(); ++i) {
      const FunctionDecl *definition = nullptr;
      if (!libraryCode[i]->hasBody(definition) ||
          !definition->isTemplateInstantiation())
        continue;
      contains(definition->getBody(), note);
      if (const auto *constructor = dyn_cast<CXXConstructorDecl>(definition))
        for (const CXXCtorInitializer *init : constructor->inits())
          contains(init->getInit(), note);
    }
  }

  /// The definition, if this traversal covers it.
  const FunctionDecl *traversed(const FunctionDecl *callee) const {
    return region ? ownDefinitionOf(callee) : nullptr;
  }

  /// Null unless the program has one definition, of a plain function.
  const Passages *passagesOf(const FunctionDecl *callee) {
    if (!callee || isa<CXXMethodDecl>(callee) || isKnown(callee))
      return nullptr;
    const FunctionDecl *definition = ownDefinitionOf(callee);
    if (SmallVector<const ValueDecl *> found;
        !definition && callee->isExternallyVisible() &&
        (found = others.program.declarationsOf(callee)).size() == 1)
      definition = ownDefinitionOf(dyn_cast<FunctionDecl>(found[0]));
    if (!definition || definition->param_size() != callee->param_size())
      return nullptr;
    // A recursive call finds nothing yet, and so counts as unknown.
    auto [entry, isNew] = others.known.try_emplace(definition);
    if (isNew) {
      llvm::EquivalenceClasses<const Decl *> own;
      Derived made;
      Collector(own, made, nullptr, others)
          .TraverseDecl(const_cast<FunctionDecl *>(definition));
      auto leaderOf = [&](const Decl *one) {
        return own.isEquivalent(kOutside, one)
                   ? kOutside
                   : own.getOrInsertLeaderValue(one);
      };
      entry->second = {leaderOf(definition->getCanonicalDecl()),
                       llvm::map_to_vector(definition->parameters(), leaderOf),
                       !made.viewed.empty(), !made.sliced.empty()};
    }
    return entry->second ? &*entry->second : nullptr;
  }

  /// The arguments that may lead to the memory of `leader`.
  static SmallVector<const Expr *>
  argumentsAt(const Decl *leader, const Passages &passages,
              ArrayRef<const Expr *> arguments) {
    SmallVector<const Expr *> found;
    for (auto [position, argument] : llvm::enumerate(arguments))
      if (leader == (position < passages.parameters.size()
                         ? passages.parameters[position]
                         : kOutside))
        found.push_back(argument);
    return found;
  }

  void pass(const FunctionDecl *callee, const Expr *object,
            ArrayRef<const Expr *> arguments) {
    SmallVector<const Expr *> all(arguments);
    if (object)
      all.push_back(object);
    if (callee && !ownDefinitionOf(callee))
      libraryCode.insert(callee);
    if (const FunctionDecl *own = traversed(callee)) {
      if (function)
        mentioned[function].push_back(own);
      if (object)
        join(cast<CXXMethodDecl>(own)->getParent(), object);
      for (auto [position, argument] : llvm::enumerate(arguments))
        join(position < own->param_size() ? own->getParamDecl(position)
                                          : kOutside,
             argument);
    } else if (const Passages *passages = passagesOf(callee)) {
      for (const Expr *argument : arguments)
        noteDerived(argument, passages->views, passages->slices);
      for (const Decl *leader : passages->parameters)
        joinAll(argumentsAt(leader, *passages, arguments));
      for (const Expr *argument : argumentsAt(kOutside, *passages, arguments))
        join(kOutside, argument);
    } else if (!isKnown(callee) ||
               // A summary follows neither callbacks nor MPI's requests.
               (!region && (llvm::any_of(all, isCallable) ||
                            kindOfCall(callee) == CallKind::Message))) {
      for (const Expr *argument : all)
        join(kOutside, argument);
    } else if (llvm::any_of(all, givesPlaceOfAddress)) {
      joinAll(all);
    }
  }

  void joinAll(ArrayRef<const Expr *> expressions) {
    SmallVector<const Decl *> all;
    for (const Expr *expression : expressions)
      addSources(expression, all);
    for (const Decl *one : all)
      classes.unionSets(all.front(), one);
  }

  void join(const Decl *target, const Expr *value) {
    SmallVector<const Decl *> sources;
    addSources(value, sources);
    for (const Decl *source : sources)
      classes.unionSets(target ? target->getCanonicalDecl() : target, source);
  }

  void noteDerived(const Expr *origin, bool isViewed, bool isSliced) {
    SmallVector<const Decl *> sources;
    if (isViewed || isSliced)
      addSources(origin, sources);
    if (isViewed)
      derived.viewed.insert_range(sources);
    if (isSliced)
      derived.sliced.insert_range(sources);
  }

  /// Where the addresses in a value may come from.
  void addSources(const Stmt *code, SmallVector<const Decl *> &sources) {
    const auto *value = dyn_cast_or_null<Expr>(code);
    if (!code || (value && value->isPRValue() && !value->getType().isNull() &&
                  !mayLead(value->getType())))
      return;
    size_t first = sources.size();
    addOwnSources(code, sources);
    if (viewsAsBytes(code))
      derived.viewed.insert_range(llvm::drop_begin(sources, first));
    if (slices(code))
      derived.sliced.insert_range(llvm::drop_begin(sources, first));
  }

  void addOwnSources(const Stmt *code, SmallVector<const Decl *> &sources) {
    if (const auto *name = dyn_cast<DeclRefExpr>(code)) {
      const ValueDecl *named = name->getDecl();
      if (const auto *part = dyn_cast<BindingDecl>(named))
        named = part->getDecomposedDecl();
      if (!isa_and_nonnull<VarDecl>(named))
        return;
      if (!named->getASTContext().getSourceManager().isInSystemHeader(
              named->getLocation()))
        sources.push_back(named->getCanonicalDecl());
      else if (mayHoldPointers(named->getType()))
        sources.push_back(kOutside);
    } else if (const auto *member = dyn_cast<MemberExpr>(code);
               isa<VAArgExpr>(code) ||
               (member && isa<VarDecl>(member->getMemberDecl()))) {
      sources.push_back(kOutside);
    } else if (const auto *implied = dyn_cast<CXXDefaultArgExpr>(code)) {
      addSources(implied->getExpr(), sources);
    } else if (const auto *initial = dyn_cast<CXXDefaultInitExpr>(code)) {
      addSources(initial->getExpr(), sources);
    } else if (const auto *self = dyn_cast<CXXThisExpr>(code)) {
      sources.push_back(
          self->getType()->getPointeeCXXRecordDecl()->getCanonicalDecl());
    } else if (const auto *call = dyn_cast<CallExpr>(code)) {
      if (const FunctionDecl *own = traversed(call->getDirectCallee()))
        return sources.push_back(own->getCanonicalDecl());
      if (const Passages *passages = passagesOf(call->getDirectCallee())) {
        if (passages->result == kOutside)
          sources.push_back(kOutside);
        for (const Expr *argument :
             argumentsAt(passages->result, *passages,
                         {call->getArgs(), call->getNumArgs()}))
          addSources(argument, sources);
        return;
      }
      if (!isKnown(call->getDirectCallee()))
        sources.push_back(kOutside);
    } else if (const auto *construction = dyn_cast<CXXConstructExpr>(code)) {
      const CXXConstructorDecl *constructor = construction->getConstructor();
      if (!isKnown(constructor))
        sources.push_back(traversed(constructor)
                              ? constructor->getParent()->getCanonicalDecl()
                              : kOutside);
    } else if (const auto *cast = dyn_cast<CastExpr>(code);
               cast && cast->getCastKind() == CK_IntegralToPointer &&
               contains(cast, llvm::IsaPred<DeclRefExpr>)) {
      sources.push_back(kOutside);
    }
    for (const Stmt *part : code->children())
      addSources(part, sources);
  }

  llvm::EquivalenceClasses<const Decl *> &classes;
  Derived &derived;
  const FunctionDecl *region, *function = nullptr;
  OtherFunctions &others;
  /// The functions and the globals that each function names.
  llvm::DenseMap<const FunctionDecl *, SmallVector<const ValueDecl *>>
      mentioned;
  llvm::SetVector<const FunctionDecl *> callbacks, valued, libraryCode;
  llvm::DenseSet<const Expr *> called;
};

void Escapes::collect(ASTContext &file) {
  if (!collected.insert(&file).second)
    return;
  OtherFunctions others{*context.options.program};
  Collector(classes, derived, context.instance.function, others).run(file);
}

const Decl *Escapes::nodeOf(const VarDecl *variable) {
  collect(variable->getASTContext());
  return variable->hasGlobalStorage() && variable->isExternallyVisible()
             ? kOutside
             : variable->getCanonicalDecl();
}

bool Escapes::mayShare(const VarDecl *one, const VarDecl *other) {
  // The classes leave out `this`, and the locals of other files.
  if (!one || !other ||
      (one->hasLocalStorage() &&
       &one->getASTContext() != &other->getASTContext() &&
       one->getDeclContext() != context.instance.function))
    return true;
  const Decl *first = nodeOf(one);
  return classes.isEquivalent(first, nodeOf(other));
}

bool Escapes::isAmong(const VarDecl *variable,
                      const llvm::SmallPtrSetImpl<const Decl *> &sources) {
  if (!variable) {
    collect(context.instance.function->getASTContext());
    return !sources.empty();
  }
  const Decl *node = nodeOf(variable);
  return llvm::any_of(sources, [&](const Decl *source) {
    return classes.isEquivalent(node, source);
  });
}

bool Escapes::covers(const Object &object, ArrayRef<const VarDecl *> untraced) {
  return !object.variable ||
         classes.isEquivalent(kOutside, nodeOf(object.variable)) ||
         llvm::any_of(untraced, [&](const VarDecl *start) {
           return mayShare(start, object.variable);
         });
}

} // namespace stencil::frontend
