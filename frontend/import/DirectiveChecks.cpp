#include "frontend/import/DirectiveChecks.h"

#include "frontend/Syntax.h"
#include "frontend/regions/Liveness.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace clang;
using namespace llvm::omp;

namespace stencil::frontend {

// clang-format off
/// One thread runs these in the order of their text, which OpenMP allows; a
/// target's device may be the host. The loop transformations are imported as
/// Clang rewrites them.
constexpr Directive kModelledDirectives[] = {
    OMPD_assume, OMPD_atomic, OMPD_barrier, OMPD_critical, OMPD_depobj,
    OMPD_distribute, OMPD_flush, OMPD_for, OMPD_fuse, OMPD_interchange,
    OMPD_loop, OMPD_masked, OMPD_master, OMPD_ordered, OMPD_parallel,
    OMPD_reverse, OMPD_scan, OMPD_scope, OMPD_section, OMPD_sections,
    OMPD_simd, OMPD_single, OMPD_stripe, OMPD_target, OMPD_target_data,
    OMPD_target_enter_data, OMPD_target_exit_data, OMPD_target_update,
    OMPD_task, OMPD_taskgroup, OMPD_taskloop, OMPD_taskwait, OMPD_taskyield,
    OMPD_teams, OMPD_tile, OMPD_unroll};

/// These say who does the work, when, or in which memory. OpenMP does not
/// promise that their expressions are evaluated.
constexpr Clause kHarmlessClauses[] = {
    OMPC_absent, OMPC_acq_rel, OMPC_acquire, OMPC_affinity, OMPC_aligned,
    OMPC_allocate, OMPC_bind, OMPC_capture, OMPC_collapse, OMPC_compare,
    OMPC_contains, OMPC_copyin, OMPC_copyprivate, OMPC_depend, OMPC_depobj,
    OMPC_destroy, OMPC_device, OMPC_dist_schedule, OMPC_doacross,
    OMPC_exclusive, OMPC_fail, OMPC_final, OMPC_flush, OMPC_from, OMPC_full,
    OMPC_grainsize, OMPC_has_device_addr, OMPC_hint, OMPC_holds, OMPC_if,
    OMPC_inclusive, OMPC_is_device_ptr, OMPC_looprange, OMPC_map,
    OMPC_mergeable, OMPC_no_openmp, OMPC_no_openmp_constructs,
    OMPC_no_openmp_routines, OMPC_no_parallelism, OMPC_nogroup,
    OMPC_nontemporal, OMPC_nowait, OMPC_num_tasks, OMPC_num_teams,
    OMPC_num_threads, OMPC_order, OMPC_ordered, OMPC_partial,
    OMPC_permutation, OMPC_priority, OMPC_proc_bind, OMPC_read, OMPC_relaxed,
    OMPC_release, OMPC_safelen, OMPC_schedule, OMPC_seq_cst, OMPC_shared,
    OMPC_simd, OMPC_simdlen, OMPC_sizes, OMPC_thread_limit, OMPC_threads,
    OMPC_threadset, OMPC_to, OMPC_untied, OMPC_update, OMPC_use_device_addr,
    OMPC_use_device_ptr, OMPC_weak, OMPC_write};

/// Clang spells out what the defaults imply as more of the others. With one
/// thread, a plain `lastprivate` copy ends as the variable itself would.
constexpr Clause kModelledClauses[] = {
    OMPC_default, OMPC_defaultmap, OMPC_firstprivate, OMPC_private,
    OMPC_lastprivate, OMPC_reduction, OMPC_task_reduction, OMPC_in_reduction};
// clang-format on

/// Whether the loop itself adds `step` to a `linear` variable in each
/// iteration.
static bool isLinear(const VarDecl *variable, const Expr *step,
                     const OMPLoopDirective *loop, const ASTContext &ast) {
  if (llvm::is_contained(llvm::map_range(loop->counters(), variableIn),
                         variable))
    return true;
  SmallVector<const Stmt *> changes;
  contains(loop->getRawStmt(), [&](const Stmt *part) {
    if (targetOf(part) && isa<DeclRefExpr>(bare(targetOf(part))) &&
        variableIn(targetOf(part)) == variable)
      changes.push_back(part);
    return false;
  });
  if (changes.size() != 1 || continuesLoop(loop->getBody()))
    return false;
  auto isUnconditional = [](const Stmt *enclosing) {
    const auto *binary = dyn_cast<BinaryOperator>(enclosing);
    return isa<CompoundStmt, DeclStmt, Expr>(enclosing) &&
           !isa<AbstractConditionalOperator, LambdaExpr>(enclosing) &&
           !(binary && binary->isLogicalOp());
  };
  SmallVector<const Stmt *> path = pathTo(changes[0], loop->getBody());
  if (path.empty() || !llvm::all_of(path, isUnconditional))
    return false;
  const auto *change = cast<Expr>(changes[0]);
  std::optional<int64_t> wanted = step ? integerIn(step, ast) : 1;
  if (std::optional<IncrementForm> increment = asIncrement(change))
    return wanted == increment->amount;
  auto [kind, target, amount] = *asBinary(change);
  std::optional<int64_t> given = integerIn(amount, ast);
  if (wanted && given)
    return (kind == BO_AddAssign && *given == *wanted) ||
           (kind == BO_SubAssign && *given == -*wanted);
  return step && kind == BO_AddAssign &&
         Expr::isSameComparisonOperand(amount, step);
}

std::optional<Refusal> findUnmodelled(const OMPExecutableDirective *directive,
                                      const ASTContext &ast) {
  OpenMPDirectiveKind kind = directive->getDirectiveKind();
  for (Directive leaf : getLeafConstructsOrSelf(kind))
    if (!llvm::is_contained(kModelledDirectives, leaf))
      return Refusal{directive->getBeginLoc(),
                     ("'#pragma omp " +
                      getOpenMPDirectiveName(leaf, ast.getLangOpts().OpenMP) +
                      "' is not supported in a region")
                         .str(),
                     "remove it"};
  for (const OMPClause *clause : directive->clauses()) {
    const auto *filter = dyn_cast<OMPFilterClause>(clause);
    if (const auto *linear = dyn_cast<OMPLinearClause>(clause)) {
      for (const Expr *item : linear->varlist())
        if (!isLinear(variableIn(item), linear->getStep(),
                      cast<OMPLoopDirective>(directive), ast))
          return Refusal{item->getExprLoc(),
                         "the loop does not plainly add the step of this "
                         "'linear' variable once in each iteration",
                         "compute the variable from the loop's counter"};
    } else if (filter ? integerIn(filter->getThreadID(), ast) != 0
                      : !llvm::is_contained(kHarmlessClauses,
                                            clause->getClauseKind()) &&
                            !llvm::is_contained(kModelledClauses,
                                                clause->getClauseKind())) {
      return Refusal{clause->getBeginLoc(),
                     ("this '" + getOpenMPClauseName(clause->getClauseKind()) +
                      "' clause is not supported in a region")
                         .str(),
                     "remove it"};
    }
  }
  return std::nullopt;
}

namespace {

/// Looks among the sums and products that every thread is sure to make. Work
/// that is shared out is left alone.
class RepeatedUpdateFinder {
public:
  explicit RepeatedUpdateFinder(const OMPExecutableDirective *directive)
      : directive(directive), body(directive->getRawStmt()) {}

  /// `isGuarded` says that the statement is atomic or critical.
  const Expr *search(const Stmt *statement, bool isGuarded = false) {
    if (const auto *expression = dyn_cast<Expr>(statement))
      return tellsCount(bare(expression), isGuarded) ? bare(expression)
                                                     : nullptr;
    if (const auto *loop = dyn_cast<ForStmt>(statement))
      return searchLoop(loop, isGuarded);
    // Under a guard, a test may let only the first thread through.
    if (const auto *branch = dyn_cast<IfStmt>(statement))
      return isGuarded || isa<OMPLoopDirective>(directive) ? nullptr
                                                           : searchIf(branch);
    bool guards = isa<OMPAtomicDirective, OMPCriticalDirective>(statement);
    if (guards || isa<CompoundStmt>(statement))
      for (const Stmt *part : partsOf(statement))
        if (const Expr *found = search(part, isGuarded || guards))
          return found;
    return nullptr;
  }

private:
  const Expr *searchIf(const IfStmt *branch) {
    if (!branch->getCond() || differs(branch->getCond()))
      return nullptr;
    for (const Stmt *arm : {branch->getThen(), branch->getElse()})
      if (const Expr *found = arm ? search(arm) : nullptr)
        return found;
    return nullptr;
  }

  const Expr *searchLoop(const ForStmt *loop, bool isGuarded) {
    const Expr *step =
        loop->getInc() ? targetOf(bare(loop->getInc())) : nullptr;
    if (!step || !loop->getInit() || !loop->getCond() ||
        leavesLoop(loop->getBody()))
      return nullptr;
    llvm::SaveAndRestore outer(counters);
    counters.push_back(variableIn(step));
    if (!isa<OMPLoopDirective>(directive) &&
        (differs(loop->getInit()) || differs(loop->getCond()) ||
         differs(loop->getInc())))
      return nullptr;
    return search(loop->getBody(), isGuarded);
  }

  bool isThreadsOwn(const VarDecl *variable) const {
    return declares(body, variable) || hasCopyIn(directive, variable) ||
           variable->getTLSKind() != VarDecl::TLS_None ||
           variable->hasAttr<OMPThreadPrivateDeclAttr>();
  }

  /// A thread's share of the work reaches code through a call or its own
  /// variable.
  bool differs(const Stmt *code, const VarDecl *sum = nullptr) const {
    return contains(code, [&](const Stmt *part) {
      const auto *name = dyn_cast<DeclRefExpr>(part);
      const auto *read = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
      return isa<CallExpr>(part) ||
             (read && read != sum && !llvm::is_contained(counters, read) &&
              (isThreadsOwn(read) || isReducedBy(directive, read)));
    });
  }

  bool tellsCount(const Expr *update, bool isGuarded) const {
    const Expr *target = targetOf(update);
    const VarDecl *sum = target ? variableIn(target) : nullptr;
    if (!sum || !(isFold(update, sum, "+") || isFold(update, sum, "*")))
      return false;
    if (isa<OMPLoopDirective>(directive))
      return isListedBy(directive, {OMPC_firstprivate}, sum) &&
             isa<DeclRefExpr>(bare(target)) &&
             firstAccess(body, sum) == FirstAccess::MayRead;
    return isa<OMPParallelDirective, OMPTeamsDirective,
               OMPTargetParallelDirective, OMPTargetTeamsDirective>(
               directive) &&
           (isGuarded ? !isThreadsOwn(sum) : isReducedBy(directive, sum)) &&
           !differs(update, sum);
  }

  const OMPExecutableDirective *directive;
  const Stmt *body;
  /// Those of the enclosing loops, which every thread runs in full.
  SmallVector<const VarDecl *> counters;
};

} // namespace

std::optional<Refusal>
findCountOfThreads(const OMPExecutableDirective *directive) {
  const Expr *found =
      RepeatedUpdateFinder(directive).search(directive->getRawStmt());
  if (!found)
    return std::nullopt;
  return Refusal{found->getExprLoc(),
                 "what this leaves in '" +
                     variableIn(targetOf(found))->getNameAsString() +
                     "' depends on the number of threads",
                 "a region runs as one thread: compute the value from the "
                 "loop's counter, or add num_threads(1)",
                 found->getSourceRange()};
}

std::optional<Refusal> findAmbiguity(const OMPExecutableDirective *directive,
                                     const Stmt *functionBody) {
  for (const auto *clause : directive->getClausesOfKind<OMPPrivateClause>())
    for (const Expr *item : clause->varlist())
      if (mentions(directive, variableIn(item)) &&
          isReadAfter(pathTo(directive, functionBody), directive,
                      variableIn(item)))
        return Refusal{
            item->getExprLoc(),
            "under -fopenmp-simd, compilers disagree about what this "
            "variable holds after the directive",
            "declare a variable inside the directive instead"};
  return std::nullopt;
}

/// Whether a clause of any directive in `code` puts the variable on the device,
/// where it is then shared.
static bool isOnDevice(const VarDecl *variable, const Stmt *code) {
  return contains(code, [&](const Stmt *part) {
    const auto *directive = dyn_cast<OpenACCConstructStmt>(part);
    return directive &&
           llvm::any_of(directive->clauses(), [&](const OpenACCClause *clause) {
             return isa<OpenACCClauseWithVarList>(clause) &&
                    !isa<OpenACCPrivateClause, OpenACCFirstPrivateClause>(
                        clause) &&
                    lists(clause->children(), variable);
           });
  });
}

std::optional<Refusal> findAmbiguity(const OpenACCConstructStmt *directive,
                                     const Stmt *functionBody) {
  SmallVector<const Stmt *> body = partsOf(directive);
  if (body.empty())
    return std::nullopt;
  llvm::SetVector<const VarDecl *> copies;
  for (const OpenACCClause *clause : directive->clauses()) {
    const auto *list = dyn_cast<OpenACCClauseWithVarList>(clause);
    const auto *reduction = dyn_cast<OpenACCReductionClause>(clause);
    std::string combiner;
    if (reduction)
      llvm::raw_string_ostream(combiner) << reduction->getReductionOp();
    for (const Expr *item : list ? list->getVarList() : ArrayRef<Expr *>())
      if (isa<OpenACCPrivateClause, OpenACCFirstPrivateClause>(clause))
        copies.insert(variableIn(item));
      else if (reduction && combiner != "&&" && combiner != "||" &&
               !onlyAccumulates(body[0], variableIn(item), combiner))
        return Refusal{item->getExprLoc(),
                       "this variable is used for more than its reduction",
                       "update it only with '" + combiner + "'"};
  }

  // Scalars are copied into these constructs, and so is a loop's counter.
  using enum OpenACCDirectiveKind;
  bool copiesScalars =
      llvm::is_contained({Parallel, Serial, ParallelLoop, SerialLoop},
                         directive->getDirectiveKind());
  const auto *loop =
      isa<OpenACCLoopConstruct, OpenACCCombinedConstruct>(directive)
          ? dyn_cast<ForStmt>(body[0])
          : nullptr;
  SmallVector<const Stmt *> path = pathTo(directive, functionBody);
  const Expr *found = nullptr;
  contains(body[0], [&](const Stmt *part) {
    const Expr *target = targetOf(part);
    const VarDecl *variable = target ? variableIn(target) : nullptr;
    if (!variable)
      return false;
    bool isWhole = isa<DeclRefExpr>(bare(target));
    bool isCopy =
        (copies.contains(variable) &&
         (isWhole || !variable->getType()->isPointerType())) ||
        (isWhole && loop && part == loop->getInit()) ||
        (isWhole && copiesScalars && !isOnDevice(variable, functionBody));
    // One that is declared inside does not outlive the directive.
    if (isCopy && !declares(body[0], variable) &&
        isReadAfter(path, directive, variable))
      found = target;
    return found != nullptr;
  });
  if (!found)
    return std::nullopt;
  return Refusal{found->getExprLoc(),
                 "OpenACC changes only a copy of '" +
                     variableIn(found)->getNameAsString() +
                     "' here, and Clang the variable, which is read later",
                 "declare a variable inside the directive, or name this one in "
                 "a 'copy' or 'reduction' clause"};
}

} // namespace stencil::frontend
