// Imports an OpenMP directive as a team of one thread would run it. That is
// what any team computes, unless the program depends on the team's size or
// belongs to a team that was started outside; both are looked for here.
#include "frontend/Importer.h"

#include "frontend/Directives.h"
#include "frontend/Liveness.h"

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

/// The copies that a directive's code works on in place of some variables.
class DataSharing {
public:
  DataSharing(Importer &importer, const OMPExecutableDirective *directive)
      : importer(importer), variables(importer.frame->variables),
        directive(directive), body(directive->getRawStmt()) {}

  void import() {
    llvm::SaveAndRestore outside(variables);
    for (const auto *clause : directive->getClausesOfKind<OMPPrivateClause>())
      for (auto [item, copy] :
           llvm::zip(clause->varlist(), clause->private_copies()))
        if (mentions(body, variableIn(item)))
          variables[variableIn(item)] = make(declarationOf(copy));
    // Under -fopenmp-simd, only the clauses of `simd` itself count.
    if (importer.ast.getLangOpts().OpenMPSimd == 0)
      for (const auto *clause :
           directive->getClausesOfKind<OMPFirstprivateClause>())
        for (const Expr *item : clause->varlist())
          copyIn(item);
    for (const VarDecl *counter : privateCountersOf(directive))
      if (!declares(body, counter))
        variables[counter] = makeBlank(counter, directive);
    openReductions<OMPReductionClause>();
    openReductions<OMPTaskReductionClause>();
    openReductions<OMPInReductionClause>();

    importer.importStatement(body);
    for (const Reduction &reduction : reductions) {
      variables[reduction.total] = reduction.original;
      variables[reduction.part] = reduction.copy;
      importer.discard(reduction.combine);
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
    importer.bind(*importer.frame, copy, copy->getInit());
    return variables[copy];
  }

  Address makeBlank(const VarDecl *variable, const void *origin) {
    return importer.addressOf(
        importer.makeLocal(variable->getType().getNonReferenceType(), origin,
                           variable->getName()));
  }

  void copyIn(const Expr *item) {
    const VarDecl *variable = variableIn(item);
    QualType type = item->getType();
    bool isSmall =
        shapeOf(type) == Shape::Scalar || shapeOf(type) == Shape::Pointer;
    if (!hasCopyIn(directive, variable) ||
        !(isSmall || importer.uses.mayModify(body, variable)))
      return;
    Importer::At at(importer, item);
    if (!importer.isMemberwise(type))
      importer.refuseType(type);
    importer.checkDestructor(type);
    Address copy = makeBlank(variable, item);
    if (firstAccess(body, variable) == FirstAccess::MayRead)
      importer.transfer(copy, importer.place(item), type, Transfer::CopyInit);
    variables[variable] = copy;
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
    Importer::At at(importer, item);
    if (!isa<DeclRefExpr>(item) || item->getType()->isArrayType())
      importer.refuse("this array is used for more than its reduction",
                      "update its elements only with the clause's operator");
    reduction.original = importer.place(item);
    if (const OMPDeclareReductionDecl *declared =
            declaredReductionIn(reduction.combine)) {
      reduction.copy = initialiseAsDeclared(declared, copy, reduction.original);
      reduction.total = declarationOf(declared->getCombinerOut());
      reduction.part = declarationOf(declared->getCombinerIn());
      reduction.combine = declared->getCombiner();
    } else {
      reduction.copy = make(copy);
    }
    variables[variableIn(item)] = reduction.copy;
    reductions.push_back(std::move(reduction));
  }

  Address initialiseAsDeclared(const OMPDeclareReductionDecl *declared,
                               const VarDecl *copy, const Address &original) {
    if (!declared->getInitializer()) {
      Address address = make(copy);
      if (copy->getType().isTrivialType(importer.ast))
        importer.zero(address, copy->getType());
      return address;
    }
    variables[declarationOf(declared->getInitOrig())] = original;
    Address address = make(declarationOf(declared->getInitPriv()));
    if (declared->getInitializerKind() == OMPDeclareReductionInitKind::Call)
      importer.discard(declared->getInitializer());
    return address;
  }

  Importer &importer;
  llvm::DenseMap<const Decl *, Address> &variables;
  const OMPExecutableDirective *directive;
  const Stmt *body;
  SmallVector<Reduction, 1> reductions;
};

/// Each thread of a team that was started outside would launch all the work,
/// and would not wait for the others.
void Importer::checkOrphan(const OMPExecutableDirective *directive) {
  OpenMPDirectiveKind kind = directive->getDirectiveKind();
  if (isOpenMPWorksharingDirective(kind) || isOpenMPDistributeDirective(kind) ||
      isa<OMPMasterDirective, OMPMaskedDirective>(directive))
    refuse("this shares work among threads that the region did not start",
           "put '#pragma stencil' before '#pragma omp parallel'");
  if (llvm::is_contained({OMPD_atomic, OMPD_barrier, OMPD_critical, OMPD_loop,
                          OMPD_ordered, OMPD_scope},
                         kind) ||
      llvm::is_contained({OMPD_master, OMPD_masked},
                         getLeafConstructsOrSelf(kind).front()))
    addCheck("the size of the team",
             "({ extern int __stencil_team_size(void) "
             "__asm__(\"omp_get_num_threads\"); __stencil_team_size(); })",
             1,
             "the region works with other threads of a team that it did not "
             "start; put '#pragma stencil' before '#pragma omp parallel'");
}

/// Only the first thread's copy of a variable is the one that the launch sees.
void Importer::checkThreadLocals(const OMPExecutableDirective *directive,
                                 size_t firstRead, size_t firstWrite) {
  for (const Object *read : llvm::drop_begin(reads, firstRead)) {
    const VarDecl *variable = read->variable;
    if (variable &&
        (variable->getTLSKind() != VarDecl::TLS_None ||
         variable->hasAttr<OMPThreadPrivateDeclAttr>()) &&
        uses.isSeenModified(variable) &&
        !isListedBy(directive, {OMPC_copyin}, variable) &&
        llvm::none_of(llvm::drop_begin(writes, firstWrite),
                      [&](const Object *written) {
                        return written->variable == variable;
                      }))
      refuse("each thread has its own '" + variable->getName() +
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

void Importer::importOpenMp(const OMPExecutableDirective *directive) {
  OpenMPDirectiveKind kind = directive->getDirectiveKind();
  if (SmallVector<const Stmt *> loop = transformedLoopOf(directive);
      !loop.empty()) {
    importSequence(loop);
    return;
  }
  bool hasThreads = ast.getLangOpts().OpenMPSimd == 0;
  if (!hasThreads && !isOpenMPSimdDirective(kind)) {
    refuseIf(findAmbiguity(directive, frame->function->getBody()));
    importSequence(partsOf(directive));
    return;
  }
  refuseIf(findUnmodelled(directive, ast));

  llvm::SaveAndRestore enclosing(team);
  bool startsTeam = hasThreads && (isOpenMPParallelDirective(kind) ||
                                   isOpenMPTeamsDirective(kind));
  if (startsTeam)
    team = startsOneThread(directive, ast) ? Team::One : Team::Many;
  else if (hasThreads && team == Team::Outside)
    checkOrphan(directive);
  // Tasks need to agree only with each other.
  if (team == Team::Outside && isOpenMPTaskingDirective(kind))
    team = Team::One;
  if (directive->isStandaloneDirective())
    return;
  if (team == Team::Many)
    refuseIf(findCountOfThreads(directive, uses));

  size_t firstRead = reads.size(), firstWrite = writes.size();
  DataSharing(*this, directive).import();
  if (startsTeam && team == Team::Many)
    checkThreadLocals(directive, firstRead, firstWrite);
}

} // namespace stencil::frontend
