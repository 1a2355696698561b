#include "frontend/import/OpenMpImporter.h"

#include "frontend/host/HostSites.h"
#include "frontend/host/HostView.h"
#include "frontend/import/Aggregates.h"
#include "frontend/import/DirectiveChecks.h"
#include "frontend/import/ExpressionImporter.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/import/StatementImporter.h"
#include "frontend/import/VariableImporter.h"
#include "frontend/regions/DirectiveSyntax.h"
#include "frontend/regions/FirstThread.h"
#include "frontend/regions/Liveness.h"
#include "frontend/regions/Uses.h"

using namespace clang;
using namespace llvm::omp;

namespace stencil::frontend {

static const VarDecl *declarationOf(const Expr *name) {
  return cast<VarDecl>(cast<DeclRefExpr>(name)->getDecl());
}

/// The `declare reduction` that a clause's combining expression calls.
static const OMPDeclareReductionDecl *declaredReductionIn(const Expr *combine) {
  const auto *call = dyn_cast<CallExpr>(combine);
  const auto *callee =
      call ? dyn_cast<OpaqueValueExpr>(call->getCallee()) : nullptr;
  return callee
             ? cast<OMPDeclareReductionDecl>(
                   cast<DeclRefExpr>(bare(callee->getSourceExpr()))->getDecl())
             : nullptr;
}

namespace {

/// The copies that a directive's code works on in place of some variables.
class DataSharing {
public:
  DataSharing(const ImportParts &parts, const OMPExecutableDirective *directive)
      : ast(parts.context.frame->function->getASTContext()), uses(parts.uses),
        context(parts.context), ir(parts.ir), tree(parts.tree),
        aggregates(parts.aggregates), variables(parts.variables),
        expressions(parts.expressions), statements(parts.statements),
        meanings(context.frame->variables), directive(directive),
        body(directive->getRawStmt()) {}

  void import() {
    llvm::SaveAndRestore outside(meanings);
    for (const auto *clause : directive->getClausesOfKind<OMPPrivateClause>())
      for (auto [item, copy] :
           llvm::zip(clause->varlist(), clause->private_copies()))
        if (mentions(body, variableIn(item)))
          meanings.insert_or_assign(variableIn(item),
                                    make(declarationOf(copy)));
    // Under -fopenmp-simd, only the clauses of `simd` itself count.
    if (ast.getLangOpts().OpenMPSimd == 0)
      for (const auto *clause :
           directive->getClausesOfKind<OMPFirstprivateClause>())
        for (auto [item, copy, source] : llvm::zip(
                 clause->varlist(), clause->private_copies(), clause->inits()))
          copyIn(item, declarationOf(copy), declarationOf(source));
    for (const VarDecl *counter : privateCountersOf(directive))
      if (!declares(body, counter))
        meanings[counter] = makeBlank(counter, directive);
    openLastCopies();
    openReductions<OMPReductionClause>();
    openReductions<OMPTaskReductionClause>();
    openReductions<OMPInReductionClause>();

    statements.import(body);
    for (const Reduction &reduction : reductions) {
      meanings[reduction.total] = reduction.original;
      meanings[reduction.part] = reduction.copy;
      expressions.discard(reduction.combine);
    }
  }

private:
  struct Reduction {
    Address original, copy;
    /// The names that `combine` has for the two.
    const VarDecl *total, *part;
    const Expr *combine;
  };

  Address make(const VarDecl *copy) {
    variables.bind(*context.frame, copy, copy->getInit());
    return meanings[copy];
  }

  Address makeBlank(const VarDecl *variable, const void *origin) {
    return tree.addressOf(
        tree.makeLocal(variable->getType().getNonReferenceType(), origin,
                       variable->getName()));
  }

  /// `copy` is initialised from the name `source`.
  void copyIn(const Expr *item, const VarDecl *copy, const VarDecl *source) {
    const VarDecl *variable = variableIn(item);
    QualType type = item->getType();
    if (!hasCopyIn(directive, variable))
      return;
    At at(ir, item);
    if (!isMemberwise(type)) {
      if (type->isArrayType())
        context.refuseType(type);
      meanings[source] = expressions.place(item);
      Address address = make(copy);
      meanings[variable] = address;
      return;
    }
    bool isSmall =
        shapeOf(type) == Shape::Scalar || shapeOf(type) == Shape::Pointer;
    if (!isSmall && !uses.mayModify(body, variable))
      return;
    variables.checkDestructor(type);
    Address address = makeBlank(variable, item);
    if (firstAccess(body, variable) == FirstAccess::MayRead)
      aggregates.transfer(address, expressions.place(item), type,
                          CopyKind::CopyInit);
    meanings[variable] = address;
  }

  /// Where a class's own code would run, a `lastprivate` copy is really made,
  /// and is assigned back as a reduction is combined.
  void openLastCopies() {
    for (const auto *clause :
         directive->getClausesOfKind<OMPLastprivateClause>())
      for (auto [item, copy, from, to, assign] :
           llvm::zip(clause->varlist(), clause->private_copies(),
                     clause->source_exprs(), clause->destination_exprs(),
                     clause->assignment_ops())) {
        QualType type = item->getType();
        const VarDecl *variable = variableIn(item);
        bool isAlsoFirst = isListedBy(directive, {OMPC_firstprivate}, variable);
        if (shapeOf(innermostOf(type)) != Shape::Record ||
            (isMemberwise(type) &&
             (isAlsoFirst || innermostOf(type).isTrivialType(ast))))
          continue;
        At at(ir, item);
        if (isAlsoFirst || !copy || type->isArrayType())
          context.refuseType(type);
        Address original = expressions.place(item),
                own = make(declarationOf(copy));
        meanings[variable] = own;
        reductions.push_back(
            {original, own, declarationOf(to), declarationOf(from), assign});
      }
  }

  template <class Clause> void openReductions() {
    for (const Clause *clause : directive->getClausesOfKind<Clause>()) {
      // A scan reads the total so far, which is what the variable holds.
      if constexpr (std::is_same_v<Clause, OMPReductionClause>)
        if (clause->getModifier() == OMPC_REDUCTION_inscan)
          continue;
      std::string name = clause->getNameInfo().getAsString();
      StringRef combiner = name;
      combiner.consume_front("operator");
      for (auto [item, copy, total, part, combine] :
           llvm::zip(clause->varlist(), clause->privates(), clause->lhs_exprs(),
                     clause->rhs_exprs(), clause->reduction_ops()))
        if (declaredReductionIn(combine) ||
            !onlyAccumulates(body, variableIn(item), combiner))
          openReduction(item, declarationOf(copy),
                        {.total = declarationOf(total),
                         .part = declarationOf(part),
                         .combine = combine});
    }
  }

  void openReduction(const Expr *item, const VarDecl *copy,
                     Reduction reduction) {
    At at(ir, item);
    if (!isa<DeclRefExpr>(item) || item->getType()->isArrayType())
      context.refuse("this array is used for more than its reduction",
                     "update its elements only with the clause's operator");
    reduction.original = expressions.place(item);
    if (const OMPDeclareReductionDecl *declared =
            declaredReductionIn(reduction.combine)) {
      reduction.copy = initialiseAsDeclared(declared, copy, reduction.original);
      reduction.total = declarationOf(declared->getCombinerOut());
      reduction.part = declarationOf(declared->getCombinerIn());
      reduction.combine = declared->getCombiner();
    } else {
      reduction.copy = make(copy);
    }
    meanings[variableIn(item)] = reduction.copy;
    reductions.push_back(std::move(reduction));
  }

  Address initialiseAsDeclared(const OMPDeclareReductionDecl *declared,
                               const VarDecl *copy, const Address &original) {
    if (!declared->getInitializer()) {
      Address address = make(copy);
      if (copy->getType().isTrivialType(ast))
        aggregates.zero(address, copy->getType());
      return address;
    }
    meanings[declarationOf(declared->getInitOrig())] = original;
    Address address = make(declarationOf(declared->getInitPriv()));
    if (declared->getInitializerKind() == OMPDeclareReductionInitKind::Call)
      expressions.discard(declared->getInitializer());
    return address;
  }

  clang::ASTContext &ast;
  const Uses &uses;
  ImportContext &context;
  KernelBuilder &ir;
  ObjectTree &tree;
  Aggregates &aggregates;
  VariableImporter &variables;
  ExpressionImporter &expressions;
  StatementImporter &statements;
  llvm::DenseMap<const Decl *, Address> &meanings;
  const OMPExecutableDirective *directive;
  const Stmt *body;
  SmallVector<Reduction, 1> reductions;
};

} // namespace

/// All threads of a team must reach a directive that shares work, so they can
/// meet at the region's start. Any other directive gives no such promise.
void OpenMpImporter::checkOrphan(const OMPExecutableDirective *directive) {
  OpenMPDirectiveKind kind = directive->getDirectiveKind();
  Refusal stray{context.point,
                "this shares work among threads that the region did not start",
                "put '#pragma stencil' before '#pragma omp parallel'"};
  if (isOpenMPDistributeDirective(kind))
    context.refuseIf(stray);
  if (isOpenMPWorksharingDirective(kind)) {
    // The launch stands in a directive, which no jump may leave.
    if (context.region.kind == SourceRegion::Kind::Function)
      stray.remedy = "mark the function's loop with '#pragma stencil' instead";
    if (context.region.kind == SourceRegion::Kind::Function ||
        llvm::any_of(context.instance.statements, leavesLoop))
      context.refuseIf(stray);
    facts.joinsTeam = true;
    parts.sites.startAfresh();
  }
  if (isa<OMPMasterDirective, OMPMaskedDirective>(directive) && !strayMaster)
    strayMaster = stray;
  if (llvm::is_contained({OMPD_atomic, OMPD_barrier, OMPD_critical, OMPD_loop,
                          OMPD_ordered, OMPD_scope},
                         kind) ||
      llvm::is_contained({OMPD_master, OMPD_masked},
                         getLeafConstructsOrSelf(kind).front()))
    host.addCheck(
        "the size of the team",
        "({ extern int __stencil_team_size(void) "
        "__asm__(\"omp_get_num_threads\"); __stencil_team_size(); })",
        1,
        "the region works with other threads of a team that it did not "
        "start; put '#pragma stencil' before '#pragma omp parallel'");
}

/// Only the first thread's copy of a variable is the one that the launch sees.
void OpenMpImporter::checkThreadLocals(const OMPExecutableDirective *directive,
                                       Moment start) {
  for (const Object *read : storage.readsSince(start)) {
    const VarDecl *variable = read->variable;
    if (variable &&
        (variable->getTLSKind() != VarDecl::TLS_None ||
         variable->hasAttr<OMPThreadPrivateDeclAttr>()) &&
        uses.isSeenModified(variable) &&
        !isListedBy(directive, {OMPC_copyin}, variable) &&
        llvm::none_of(storage.writesSince(start), [&](const Object *written) {
          return written->variable == variable;
        }))
      context.refuse("each thread has its own '" + variable->getName() +
                         "', and the region can read only one of them",
                     "add copyin(" + variable->getName() + ")");
  }
}

/// What Clang makes of `tile`, `reverse` and the like; empty for any other.
static SmallVector<const Stmt *>
transformedLoopOf(const OMPExecutableDirective *directive) {
  return llvm::TypeSwitch<const Stmt *, SmallVector<const Stmt *>>(directive)
      .Case<OMPTileDirective, OMPStripeDirective, OMPReverseDirective,
            OMPInterchangeDirective, OMPFuseDirective>([](auto *loop) {
        return SmallVector<const Stmt *>{loop->getPreInits(),
                                         loop->getTransformedStmt()};
      })
      .Default({});
}

void OpenMpImporter::import(const OMPExecutableDirective *directive) {
  OpenMPDirectiveKind kind = directive->getDirectiveKind();
  if (SmallVector<const Stmt *> loop = transformedLoopOf(directive);
      !loop.empty()) {
    statements.importSequence(loop);
    return;
  }
  const ASTContext &ast = context.frame->function->getASTContext();
  bool hasThreads = ast.getLangOpts().OpenMPSimd == 0;
  if (!hasThreads && !isOpenMPSimdDirective(kind)) {
    context.refuseIf(
        findAmbiguity(directive, context.frame->function->getBody()));
    statements.importSequence(partsOf(directive));
    return;
  }
  context.refuseIf(findUnmodelled(directive, ast));

  llvm::SaveAndRestore enclosing(team);
  bool startsTeam = hasThreads && (isOpenMPParallelDirective(kind) ||
                                   isOpenMPTeamsDirective(kind));
  bool isOrphan = hasThreads && !startsTeam && team == Team::Joined;
  bool picksOne = llvm::any_of(getLeafConstructsOrSelf(kind), [](auto leaf) {
    return llvm::is_contained(
        {OMPD_master, OMPD_masked, OMPD_single, OMPD_sections}, leaf);
  });
  bool sharesOut =
      isOrphan && !isSharedOut &&
      (picksOne || isOpenMPWorksharingDirective(kind) || kind == OMPD_loop);
  bool isGuard = isOrphan && !isSharedOut &&
                 isa<OMPAtomicDirective, OMPCriticalDirective>(directive);
  bool isAlone = isOneThread();
  llvm::SaveAndRestore single(
      isInSingle,
      !isOpenMPTaskLoopDirective(kind) &&
          (startsTeam ? picksOne && isAlone : picksOne || isInSingle));
  llvm::SaveAndRestore shared(isSharedOut, isSharedOut || sharesOut);
  llvm::SaveAndRestore forAll(isForAll, kind == OMPD_parallel);
  if (startsTeam)
    team = isAlone && startsOneThread(directive, ast) ? Team::One : Team::Many;
  else if (hasThreads && team == Team::Outside)
    checkOrphan(directive);
  // Tasks need to agree only with each other.
  if (team == Team::Outside && isOpenMPTaskingDirective(kind))
    team = Team::One;
  if (directive->isStandaloneDirective())
    return;
  if (team == Team::Many || team == Team::Joined)
    context.refuseIf(findCountOfThreads(directive));
  if (isOrphan && kind == OMPD_scope &&
      directive->hasClausesOfKind<OMPReductionClause>())
    context.refuse("what this reduces may depend on the number of threads",
                   "put the reduction on '#pragma omp for'");

  Moment start = storage.now();
  DataSharing(parts, directive).import();
  if (startsTeam && team == Team::Many)
    checkThreadLocals(directive, start);
  if (sharesOut)
    joined.noteSharedOut(directive, start);
  if (isGuard)
    joined.checkGuarded(start);
}

bool OpenMpImporter::importIfFirstThread(const IfStmt *branch) {
  if (isOneThread() || !isForAll)
    return false;
  std::optional<SmallVector<const Expr *>> others =
      testsBesideFirstThread(branch, context.frame->function);
  if (!others)
    return false;
  llvm::SaveAndRestore single(isInSingle, true);
  llvm::SaveAndRestore shared(isSharedOut, team == Team::Joined);
  Moment start = storage.now();
  auto importUnder = [&](auto &self, ArrayRef<const Expr *> tests) -> void {
    if (tests.empty())
      statements.importSequence({branch->getThen()});
    else
      parts.ir.emitIf(parts.sites.condition(tests.front()),
                      [&] { self(self, tests.drop_front()); });
  };
  importUnder(importUnder, *others);
  if (isSharedOut)
    joined.noteSharedOut(nullptr, start);
  return true;
}

std::optional<std::vector<ImportedKernel::TeamVariable>>
OpenMpImporter::finish() {
  context.refuseIf(strayMaster);
  return facts.joinsTeam ? std::optional(joined.describe()) : std::nullopt;
}

} // namespace stencil::frontend
