// Which statements go to the host.
#include "frontend/host/HostSites.h"

#include "frontend/host/EffectFinder.h"
#include "frontend/import/ExpressionImporter.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/LoopSyntax.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/import/OpenMpImporter.h"
#include "frontend/regions/Markers.h"

using namespace clang;

namespace stencil::frontend {

std::string keyOf(const Decl *variable) {
  return llvm::formatv("{0}",
                       static_cast<const void *>(variable->getCanonicalDecl()));
}

bool HostSites::isActive() const {
  return !context.probe && !context.isModelling && !context.isInPrologue;
}

bool HostSites::canEnterHere() const {
  for (const Frame *frame = context.frame; frame->caller; frame = frame->caller)
    if (!frame->isSteered)
      return false;
  return parts.openMp.isOneThread();
}

/// Whether a `break`, a `continue` or a label belongs to something outside.
static bool isEntangled(const Stmt *code, bool inLoop, bool inSwitch) {
  if (isa<LabelStmt, GotoStmt, IndirectGotoStmt>(code) ||
      (isa<BreakStmt>(code) && !inLoop && !inSwitch) ||
      (isa<ContinueStmt>(code) && !inLoop) ||
      (isa<SwitchCase>(code) && !inSwitch))
    return true;
  return llvm::any_of(partsOf(code), [&](const Stmt *part) {
    return isEntangled(part, inLoop || isLoop(code),
                       inSwitch || isa<SwitchStmt>(code));
  });
}

static bool returns(const Stmt *code) {
  return isa<ReturnStmt>(code) ||
         (!isa<LambdaExpr>(code) && llvm::any_of(partsOf(code), returns));
}

/// Whether `code` declares a static variable that can change. The host runs a
/// copy of the text, which would declare a second variable.
static bool declaresState(const Stmt *code) {
  const auto *group = dyn_cast<DeclStmt>(code);
  return group && llvm::any_of(group->decls(), [](const Decl *declaration) {
           const auto *variable = dyn_cast<VarDecl>(declaration);
           return variable && variable->isStaticLocal() &&
                  !variable->getType().isConstant(variable->getASTContext());
         });
}

/// Whether `code` declares a static variable that its first run initialises.
/// Each call of its function, and the original, would have a first run.
static bool declaresOnce(const Stmt *code) {
  const auto *group = dyn_cast<DeclStmt>(code);
  return group && llvm::any_of(group->decls(), [](const Decl *declaration) {
           const auto *variable = dyn_cast<VarDecl>(declaration);
           return variable && variable->isStaticLocal() &&
                  !variable->hasConstantInitialization();
         });
}

bool HostSites::canRun(const Stmt *statement) const {
  const auto *group = dyn_cast<DeclStmt>(statement);
  bool mayReturn = !context.frame->caller &&
                   context.region.kind != SourceRegion::Kind::Function;
  bool isWholeRegion =
      context.region.kind == SourceRegion::Kind::Pragma &&
      withoutDirectives(statement) ==
          withoutDirectives(context.instance.statements.front());
  return canEnterHere() && !isWholeRegion &&
         statement->getBeginLoc().isValid() &&
         !(group && (*group->decl_begin())->isImplicit()) &&
         !isEntangled(statement, false, false) &&
         (mayReturn || !returns(statement)) &&
         !contains(statement, declaresState) &&
         !(context.frame->caller && contains(statement, declaresOnce));
}

HostSites::Mark HostSites::mark() {
  // Mark the place with a new op. The start of the block would not do, since
  // storage is allocated there later.
  return {sites.size(), path.size(), storage.now(), ir.getBlock(),
          ir.index(0).getDefiningOp()};
}

bool HostSites::isHosts(const Stmt *statement) const {
  return statement && isActive() &&
         (facts.hostStatements.contains(statement) || asHostPragma(statement));
}

void HostSites::learn(ArrayRef<const Stmt *> statements,
                      const HostNeed &reason) {
  if (!context.isStale)
    for (const Stmt *statement : statements)
      facts.hostStatements.try_emplace(statement, reason);
  context.retry();
}

void HostSites::startAfresh() {
  facts.hostStatements.clear();
  facts.heldByHost.clear();
  facts.hostWrites.clear();
  context.retry();
}

/// Whether a loop inside the outermost seems to run over elements.
static bool isInNest(ArrayRef<ActiveLoop> loops) {
  return llvm::any_of(
      loops.drop_front(!loops.empty()), [](const ActiveLoop &active) {
        const auto *loop = dyn_cast<ForStmt>(active.statement);
        if (!loop || !loop->getCond())
          return true;
        std::optional<CounterSyntax> syntax = findCounter(
            {loop, loop->getCond(), loop->getInc(), loop->getBody()});
        const VarDecl *counter =
            syntax ? asVariable(syntax->step.counter) : nullptr;
        return !counter || mentions(loop->getBody(), counter);
      });
}

bool HostSites::attempt(const Stmt *statement, function_ref<bool()> onDevice) {
  if (!isActive())
    return onDevice();
  Mark start = mark();
  bool jumps = false;
  try {
    jumps = onDevice();
    if (!isa<DeclStmt>(statement))
      closeScope(start);
  } catch (const HostNeed &need) {
    if (!parts.openMp.isOneThread() && !isInNest(context.enclosingLoops))
      context.needHost("each thread of a team would run this host statement",
                       "put '#pragma omp single' before it");
    if (!canRun(statement))
      throw;
    learn(statement, need);
  }
  if (sites.size() > start.sites)
    reconsider(statement, start);
  return jumps;
}

static auto opsSince(const HostSites::Mark &start, KernelBuilder &ir) {
  return llvm::make_range(start.before->getIterator(), ir.getInsertionPoint());
}

static bool isAccess(mlir::Operation *op) {
  return (isa<memref::LoadOp>(op) && op->getNumOperands() > 1) ||
         (isa<memref::StoreOp>(op) && op->getNumOperands() > 2);
}

/// Whether this is a loop over elements that does without the host.
static bool isSweep(mlir::Operation *op) {
  bool accesses = false, needsHost = false;
  if (isa<scf::ForOp, scf::WhileOp>(op))
    op->walk([&](mlir::Operation *inner) {
      accesses |= isAccess(inner);
      needsHost |= isa<scf::ExecuteRegionOp>(inner);
    });
  return accesses && !needsHost;
}

static bool holdsSweep(mlir::Operation *op) {
  return op
      ->walk([](mlir::Operation *inner) {
        return isSweep(inner) ? mlir::WalkResult::interrupt()
                              : mlir::WalkResult::advance();
      })
      .wasInterrupted();
}

bool HostSites::holdsSweep(const Mark &start) const {
  return llvm::any_of(opsSince(start, ir), [](mlir::Operation &op) {
    return frontend::holdsSweep(&op);
  });
}

bool HostSites::hasSweep() const {
  return llvm::any_of(ir.getKernel().front(), [](mlir::Operation &op) {
    return !isa<scf::ExecuteRegionOp>(op) && frontend::holdsSweep(&op);
  });
}

/// The host cannot tell the device where a pointer has gone.
bool HostSites::movesPointers(const Mark &start) const {
  return llvm::any_of(storage.writesSince(start.moment), [&](Object *written) {
    return written->shape == Shape::Pointer &&
           written->birth < start.moment.firstId;
  });
}

/// A print of single elements may yet be logged, once the device is told to
/// look them up. Its neighbours must not be joined to it before that is known.
bool HostSite::surelyStops() const {
  return !effects.isQuiet || result ||
         llvm::any_of(effects.slices,
                      [](const HostSlice &slice) {
                        return slice.access != HostAccess::Read ||
                               !slice.bytes || !slice.repeats.empty();
                      }) ||
         (!effects.slices.empty() && (pragma || effects.elements.empty()));
}

const HostSite *HostSites::certainStopSince(const Mark &start) const {
  for (mlir::Operation &op : opsSince(start, ir))
    if (isa<scf::ExecuteRegionOp>(op))
      for (const HostSite &site : llvm::reverse(sites))
        if (site.marker == &op) {
          if (site.surelyStops())
            return &site;
          break;
        }
  return nullptr;
}

/// Whether a loop's counter moves along an axis of a nest.
static bool runsOverGrid(scf::ForOp loop) {
  bool isInnermost = !holdsSweep(loop);
  llvm::SetVector<Value> reached;
  reached.insert(loop.getInductionVar());
  for (size_t next = 0; next < reached.size(); ++next)
    for (mlir::OpOperand &use : Value(reached[next]).getUses()) {
      mlir::Operation *user = use.getOwner();
      auto store = dyn_cast<memref::StoreOp>(user);
      if (isAccess(user) && use.getOperandNumber() > (store ? 1 : 0)) {
        if (isInnermost || user->getParentOfType<scf::ForOp>() != loop)
          return true;
      } else if (store && !isAccess(store)) {
        reached.insert(store.getMemRef());
      } else if (auto inner = dyn_cast<scf::ForOp>(user)) {
        reached.insert(inner.getInductionVar());
      } else if (!isAccess(user) && !isa<arith::RemSIOp, arith::RemUIOp,
                                         arith::AndIOp, arith::CmpIOp>(user)) {
        reached.insert_range(user->getResults());
      }
    }
  return false;
}

/// Macros wrap their statements in a loop that runs once.
static bool repeats(const Stmt *statement, const ASTContext &ast) {
  const auto *once = dyn_cast<DoStmt>(statement);
  bool again = true;
  if (once)
    once->getCond()->EvaluateAsBooleanCondition(again, ast);
  return isLoop(statement) && again;
}

static bool declaresOnlyNumbers(const Stmt *statement) {
  const auto *group = dyn_cast<DeclStmt>(statement);
  return !group || llvm::all_of(group->decls(), [](const Decl *declaration) {
    const auto *variable = dyn_cast<VarDecl>(declaration);
    return variable && shapeOf(variable->getType()) == Shape::Scalar;
  });
}

void HostSites::reconsider(const Stmt *statement, const Mark &start) {
  auto inside = llvm::drop_begin(sites, start.sites);
  const auto work = llvm::find_if(
      inside, [](const HostSite &site) { return !site.reason.isAssertion; });
  if (repeats(statement, ast)) {
    bool asserts = llvm::any_of(
        inside, [](const HostSite &site) { return site.reason.isAssertion; });
    for (mlir::Operation &op : opsSince(start, ir))
      if (auto loop = dyn_cast<scf::ForOp>(op);
          loop && asserts && runsOverGrid(loop) &&
          facts.uncheckedCode.insert(statement).second)
        context.retry();
    if (work != inside.end() && !holdsSweep(start) && canRun(statement) &&
        !movesPointers(start))
      learn(statement, work->reason);
    return;
  }
  const HostSite *stop = certainStopSince(start);
  if (stop && !isa<CompoundStmt>(statement) && !holdsSweep(start) &&
      !movesPointers(start) && declaresOnlyNumbers(statement) &&
      !returns(statement) && canRun(statement))
    learn(statement, stop->reason);
}

void HostSites::bridge(Gap &gap, const Stmt *statement, const Mark &start) {
  if (!isActive() || !statement || (!gap.stop && sites.size() == start.sites))
    return;
  bool isRun = isHosts(statement);
  bool mayJoin = gap.stop && !holdsSweep(start) && !movesPointers(start) &&
                 (isRun || (declaresOnlyNumbers(statement) &&
                            !returns(statement) && canRun(statement)));
  bool stops = llvm::any_of(llvm::drop_begin(sites, start.sites),
                            std::mem_fn(&HostSite::surelyStops));
  if (mayJoin && !isRun)
    gap.statements.push_back(statement);
  if (mayJoin && stops && !gap.statements.empty() && !asHostPragma(statement))
    learn(gap.statements, gap.stop->reason);

  // Keep integer assignments on the device, whose analyses must see how an
  // index is computed.
  bool setsInteger =
      llvm::any_of(storage.writesSince(start.moment),
                   [](const Object *written) {
                     return written->shape == Shape::Scalar &&
                            !written->type->isRealFloatingType();
                   }) ||
      contains(statement, [](const Stmt *part) {
        const auto *group = dyn_cast<DeclStmt>(part);
        return group && llvm::any_of(group->decls(), [](const Decl *declared) {
                 const auto *variable = dyn_cast<VarDecl>(declared);
                 return !variable || !variable->getType()->isRealFloatingType();
               });
      });
  if (isRun && stops && !sites.back().pragma)
    gap = {&sites.back()};
  else if (!mayJoin || (setsInteger && !isRun))
    gap = {};
}

Value HostSites::attemptValue(const Expr *expression, QualType type,
                              function_ref<Value()> onDevice) {
  if (!isActive())
    return onDevice();
  auto known = facts.hostStatements.find(expression);
  if (known == facts.hostStatements.end()) {
    try {
      return onDevice();
    } catch (const HostNeed &need) {
      if (!canRun(expression))
        throw;
      learn(expression, need);
    }
  }
  HostSite &site = open(HostSite::Kind::Value, expression, known->second);
  supply(site, expression);
  Object &result = tree.makeLocal(type, &facts, "reply");
  site.result = &result;
  site.overwritten.insert(&result);
  complete(site, [&](EffectFinder &finder) { finder.value(expression); });
  site.effects.objects.push_back({&result, HostAccess::Write, false});
  return storage.loadObject(result).scalar;
}

Value HostSites::condition(const Expr *test) {
  // The host is asked only if the device's part leaves the answer open.
  const auto *logical = dyn_cast<BinaryOperator>(test->IgnoreParenImpCasts());
  if (!logical || !logical->isLogicalOp() || !isActive() ||
      !contains(test, [&](const Stmt *part) {
        return facts.hostStatements.contains(part);
      }))
    return attemptValue(test, ast.BoolTy,
                        [&] { return expressions.condition(test); });
  At at(ir, logical);
  bool isOr = logical->getOpcode() == BO_LOr;
  auto second = [&] { return condition(logical->getRHS()); };
  auto settled = [&] { return ir.boolean(isOr); };
  Value first = condition(logical->getLHS());
  return isOr ? ir.emitChoice(first, ir.getI1Type(), settled, second)
              : ir.emitChoice(first, ir.getI1Type(), second, settled);
}

Value HostSites::number(const Expr *expression) {
  return attemptValue(expression, expression->getType().getUnqualifiedType(),
                      [&] { return expressions.scalar(expression); });
}

void HostSites::discard(const Expr *expression) {
  ArrayRef<const Stmt *> run;
  const Stmt *statement = expression;
  if (isHosts(expression))
    importRun(run = statement);
  else
    attempt(expression, [&] { return expressions.discard(expression), false; });
}

bool HostSites::importAssertion(const Expr *test, const Stmt *onFailure) {
  const auto *call = dyn_cast_or_null<CallExpr>(onFailure);
  if (!call || !libraryName(call->getDirectCallee()).starts_with("__assert"))
    return false;
  if (!isActive() || !canEnterHere() || facts.uncheckedCode.contains(test) ||
      isInNest(context.enclosingLoops) ||
      llvm::any_of(context.enclosingLoops, [&](const ActiveLoop &loop) {
        return facts.uncheckedCode.contains(loop.statement);
      }))
    return expressions.dropAssertion(test), true;

  Value holds;
  try {
    holds = expressions.condition(test);
  } catch (const HostNeed &) {
    throw;
  } catch (const Refusal &) {
    facts.uncheckedCode.insert(test);
    context.retry();
  }
  HostNeed reason{{context.point}};
  reason.isAssertion = true;
  ir.emitIf(ir.negate(holds), [&] {
    complete(open(HostSite::Kind::Statements, call, reason),
             [&](EffectFinder &finder) { finder.statement(call); });
  });
  return true;
}

const Object *HostSites::heldPartOf(const Object &object) const {
  if (facts.heldByHost.empty())
    return nullptr;
  for (const Object *part = &object; part && part->host; part = part->parent)
    if (facts.heldByHost.contains(part->key))
      return part;
  return nullptr;
}

static HostNeed heldNeed(ImportContext &context, StringRef name, StringRef key,
                         QualType type) {
  HostNeed need = context.describeNeed(
      "'" + name + "' is kept on the host, since a host statement " +
          (type->isPointerType() || isOwner(type) ? "sets or uses it"
                                                  : "uses it"),
      "give the sweeps and the host statement separate variables, or declare "
      "an array before the region and change only its elements inside");
  if (shapeOf(type) == Shape::Scalar)
    need.number = key;
  return need;
}

void HostSites::checkOwner(const ValueDecl *variable) {
  if (context.isModelling)
    return;
  if ((context.probe && context.probe->hidden.contains(variable)) ||
      (!facts.heldByHost.empty() && facts.heldByHost.contains(keyOf(variable))))
    throw heldNeed(context, variable->getNameAsString(), keyOf(variable),
                   variable->getType());
}

void HostSites::checkOwner(const Object &object) {
  if (const Object *held = heldPartOf(object))
    throw heldNeed(context, held->name, held->key,
                   held->type.isNull() ? ast.VoidPtrTy : held->type);
}

static bool leadsTo(const Address &address, const Object &wanted,
                    llvm::SmallPtrSetImpl<const Object *> &seen) {
  auto leads = [&](auto &recurse, const Object *object) -> bool {
    if (object == &wanted)
      return true;
    return !object->host && seen.insert(object).second &&
           (leadsTo(object->fixed ? object->fixed->address : object->targets,
                    wanted, seen) ||
            llvm::any_of(object->children, [&](const auto &child) {
              return recurse(recurse, child.second);
            }));
  };
  return llvm::any_of(
      llvm::concat<Object *const>(address.objects, address.arrays),
      [&](const Object *object) { return leads(leads, object); });
}

void HostSites::handOver(const VarDecl *variable) {
  facts.heldByHost.insert(keyOf(variable));
  context.retry();
}

void HostSites::handOver(const Object &object) {
  bool isNew = object.host && facts.heldByHost.insert(object.key).second;
  for (const Frame *frame = context.probe ? context.probe->frame
                                          : context.frame;
       frame && !object.host; frame = frame->caller)
    for (const auto &[variable, address] : frame->variables)
      if (llvm::SmallPtrSet<const Object *, 8> seen;
          leadsTo(address, object, seen))
        isNew |= facts.heldByHost.insert(keyOf(variable)).second;
  if (isNew)
    context.retry();
  context.refuse("a host statement uses a temporary object of the device's",
                 "declare the object before the region");
}

} // namespace stencil::frontend
