#include "frontend/import/LoopImporter.h"

#include "frontend/host/HostSites.h"
#include "frontend/host/LaunchChoices.h"
#include "frontend/import/Aggregates.h"
#include "frontend/import/ExpressionImporter.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/import/Pointers.h"
#include "frontend/import/StatementImporter.h"
#include "frontend/import/VariableImporter.h"
#include "frontend/stdlib/StandardLibrary.h"

using namespace clang;

namespace stencil::frontend {

constexpr size_t kMaxLoopDepth = 256;

void LoopImporter::import(const Stmt *statement) {
  if (context.enclosingLoops.size() == kMaxLoopDepth)
    context.refuse("loops nest more than " + Twine(kMaxLoopDepth) +
                       " deep here, which is the limit",
                   "merge some of them");
  if (const auto *loop = dyn_cast<ForStmt>(statement))
    statements.import(loop->getInit());
  // A pointer may get, late in the body, a target that an earlier use of it
  // must allow for. The loop is then imported again.
  for (;;) {
    mlir::Operation *before = ir.index(0).getDefiningOp();
    Moment start = storage.now();
    {
      llvm::SaveAndRestore enclosing(context.enclosingLoops);
      context.enclosingLoops.push_back({statement});
      importOnce(statement);
    }
    if (storage.holdsForNextIteration(start))
      return;
    while (&*std::prev(ir.getInsertionPoint()) != before)
      std::prev(ir.getInsertionPoint())->erase();
  }
}

void LoopImporter::importOnce(const Stmt *statement) {
  if (const auto *range = dyn_cast<CXXForRangeStmt>(statement))
    return importRangeLoop(range);
  SourceLoop loop{statement};
  const VarDecl *tested = nullptr;
  if (const auto *forLoop = dyn_cast<ForStmt>(statement)) {
    loop = {statement, forLoop->getCond(), forLoop->getInc(),
            forLoop->getBody()};
    tested = forLoop->getConditionVariable();
  } else if (const auto *whileLoop = dyn_cast<WhileStmt>(statement)) {
    loop = {statement, whileLoop->getCond(), nullptr, whileLoop->getBody()};
    tested = whileLoop->getConditionVariable();
  } else {
    const auto *doLoop = cast<DoStmt>(statement);
    loop = {statement, doLoop->getCond(), nullptr, doLoop->getBody(), false};
    // Macros wrap their statements in a loop that runs once.
    if (bool repeats = true;
        loop.condition->EvaluateAsBooleanCondition(repeats, ast) && !repeats) {
      llvm::SaveAndRestore enclosing(context.enclosingLoops);
      context.enclosingLoops.pop_back();
      return importBody(loop, makeLeftFlag(loop.body));
    }
  }
  if (tested)
    context.needHost("a loop's condition cannot declare a variable in a region",
                     "declare '" + tested->getName() + "' before the loop");
  if (!importCounted(loop))
    importWhile(loop);
}

Value LoopImporter::makeLeftFlag(const Stmt *body) {
  return leavesLoop(body) ? ir.makeFlag(ir.getBlock()) : Value();
}

void LoopImporter::unlessLeft(Value leftFlag, function_ref<void()> body) {
  ir.emitIf(leftFlag ? ir.negate(ir.loadSlot(leftFlag)) : ir.boolean(true),
            body);
}

void LoopImporter::importBody(const SourceLoop &loop, Value leftFlag) {
  if (loop.variable)
    variables.declare(loop.variable);
  statements.importInScope({JumpScope::Kind::Loop, ir.getBlock(), leftFlag},
                           [&] { statements.import(loop.body); });
  if (loop.increment)
    unlessLeft(leftFlag, [&] { parts.sites.discard(loop.increment); });
}

/// Whether `condition` is `p`, or compares `p` with something.
static bool testsPointer(const Expr *condition) {
  condition = condition->IgnoreParenImpCasts();
  if (const auto *test = dyn_cast<BinaryOperator>(condition))
    condition = test->getLHS();
  return condition->getType()->isPointerType();
}

void LoopImporter::importWhile(const SourceLoop &loop) {
  Value leftFlag = makeLeftFlag(loop.body);
  auto op = scf::WhileOp::create(ir, mlir::TypeRange(), mlir::ValueRange());
  mlir::OpBuilder::InsertionGuard guard(ir);

  ir.createBlock(&op.getBefore());
  if (!loop.testsFirst)
    importBody(loop, leftFlag);
  auto test = [&] {
    return loop.condition ? parts.sites.condition(loop.condition)
                          : ir.boolean(true);
  };
  Value proceeds = leftFlag ? ir.emitChoice(
                                  ir.loadSlot(leftFlag), ir.getI1Type(),
                                  [&] { return ir.boolean(false); }, test)
                            : test();
  scf::ConditionOp::create(ir, proceeds, mlir::ValueRange());

  ir.createBlock(&op.getAfter());
  if (loop.testsFirst)
    importBody(loop, leftFlag);
  scf::YieldOp::create(ir);
  if (constantOf(proceeds).value_or(0) == 0)
    return;
  if (loop.condition && testsPointer(loop.condition))
    context.needHost("this loop follows pointers until one is null",
                     "keep the elements in an array");
  context.refuse("this loop never ends", "give it a condition, or a 'break'");
}

void LoopImporter::retryUncounted(const SourceLoop &loop) {
  // Stale values may be what misled this attempt.
  if (!context.isStale)
    facts.uncounted.insert(loop.statement);
  context.retry();
}

/// The comparison that a condition is, or is the negation of.
static std::pair<arith::CmpIOp, arith::CmpIPredicate> comparisonIn(Value test) {
  auto negation = test.getDefiningOp<arith::XOrIOp>();
  bool isNegated = negation && constantOf(negation.getRhs());
  auto comparison =
      (isNegated ? negation.getLhs() : test).getDefiningOp<arith::CmpIOp>();
  if (!comparison)
    return {};
  return {comparison, isNegated
                          ? arith::invertPredicate(comparison.getPredicate())
                          : comparison.getPredicate()};
}

/// A range such as std::views::iota hides a counter in its iterator. Its
/// operators are inlined, and the loop is counted if they compare and add 1.
bool LoopImporter::importCountingIterator(const SourceLoop &loop) {
  if (facts.uncounted.contains(loop.statement) || leavesLoop(loop.body))
    return false;
  Moment start = storage.now();
  auto [comparison, predicate] =
      comparisonIn(expressions.condition(loop.condition));
  SmallVector<Object *> inputs(storage.readsSince(start));
  auto first = comparison ? comparison.getLhs().getDefiningOp<memref::LoadOp>()
                          : memref::LoadOp();
  auto counter = llvm::find_if(inputs, [&](Object *object) {
    return first && llvm::is_contained(object->slots, first.getMemRef());
  });
  if (counter == inputs.end() ||
      !llvm::is_contained({arith::CmpIPredicate::ne, arith::CmpIPredicate::slt,
                           arith::CmpIPredicate::ult},
                          predicate)) {
    // The first attempt assumes that the counter is constant. Importing the
    // increment records that it changes.
    expressions.discard(loop.increment);
    retryUncounted(loop);
  }

  QualType type = (*counter)->type;
  ir.emitFor(
      ir.toIndex(first, type), ir.toIndex(comparison.getRhs(), type),
      ir.index(1), [&](Value position) {
        ir.storeSlot(ir.fromIndex(position, type), first.getMemRef());
        importBody(loop, Value());
        memref::StoreOp last;
        for (memref::StoreOp store : ir.getBlock()->getOps<memref::StoreOp>())
          if (store.getMemRef() == first.getMemRef())
            last = store;
        auto sum = last.getValue().getDefiningOp<arith::AddIOp>();
        auto old = sum ? sum.getLhs().getDefiningOp<memref::LoadOp>()
                       : memref::LoadOp();
        if (!old || old.getMemRef() != first.getMemRef() ||
            constantOf(sum.getRhs()) != 1 ||
            llvm::count_if(storage.writesSince(start), [&](Object *written) {
              return llvm::is_contained(inputs, written);
            }) != 1)
          retryUncounted(loop);
      });
  return true;
}

void LoopImporter::importRangeLoop(const CXXForRangeStmt *statement) {
  statements.import(statement->getInit());
  statements.import(statement->getRangeStmt());
  const auto *range = cast<VarDecl>(statement->getRangeStmt()->getSingleDecl());
  QualType type = range->getType().getNonReferenceType();
  SourceLoop loop{statement,
                  statement->getCond(),
                  statement->getInc(),
                  statement->getBody(),
                  true,
                  statement->getLoopVariable()};
  if (shapeOf(type) != Shape::Array && !hasSize(type)) {
    statements.import(statement->getBeginStmt());
    statements.import(statement->getEndStmt());
    if (!importCounted(loop) && !importCountingIterator(loop))
      importWhile(loop);
    return;
  }

  const auto *cursor =
      cast<VarDecl>(statement->getBeginStmt()->getSingleDecl());
  Address whole = variables.lookUp(range), first = library.beginOf(whole, type);
  // Numbers are visited by a loop; a list in braces is unrolled.
  if (isPlain(elementOf(type)) && containerKindOf(type) != ContainerKind::List)
    tree.inBuffer(first);
  Value leftFlag = makeLeftFlag(loop.body);
  loop.increment = nullptr;
  auto visit = [&](ArrayRef<Address> each) {
    unlessLeft(leftFlag, [&] {
      context.frame->variables[cursor] =
          storage.temporary(cursor->getType(), cursor, each[0]);
      importBody(loop, leftFlag);
    });
  };
  Value count = library.countOf(whole, type);
  auto visitAt = [&](Value at) {
    visit(parts.pointers.advance(first, elementOf(type), at));
  };
  LaunchChoices &choices = parts.choices;
  if (first.objects.size() == 1 && first.objects[0]->isElement()) {
    if (!leftFlag &&
        choices.mayTakeEntries(statement, count, *first.objects[0]))
      return ir.emitFor(ir.index(0), count, ir.index(1), [&](Value at) {
        choices.importListLoop(statement, nullptr, at, ir.index(0), count,
                               [&] { visitAt(at); });
      });
    choices.needList(statement, count, *first.objects[0]->parent);
  }
  if (!choices.unrollList(statement, ir.index(0), count, visitAt))
    aggregates.forEachElement(first, elementOf(type), count, visit);
}

} // namespace stencil::frontend
