// Loops of every kind; CountedLoops.cpp has those with a counter.
#include "frontend/Importer.h"

using namespace clang;

namespace stencil::frontend {

void Importer::importLoop(const Stmt *statement) {
  if (const auto *loop = dyn_cast<ForStmt>(statement))
    importStatement(loop->getInit());
  // A pointer may get, late in the body, a target that an earlier use of it
  // must allow for. The loop is then imported again.
  for (;;) {
    mlir::Operation *before = index(0).getDefiningOp();
    size_t firstId = objects.size() + 1, known = widened.size(),
           firstRead = reads.size();
    {
      llvm::SaveAndRestore enclosing(loops);
      loops.push_back({statement});
      importLoopOnce(statement);
    }
    // The next iteration reads these again, after all of the body's writes.
    for (const Object *read : llvm::drop_begin(reads, firstRead))
      if (read->birth < firstId)
        checkSnapshot(*read);
    if (llvm::none_of(llvm::drop_begin(widened, known),
                      [&](unsigned birth) { return birth < firstId; }))
      return;
    // What the body itself allocates is new each time, and must not pile up.
    for (const Object &object : objects)
      if (object.birth < firstId)
        for (const Object *array : object.targets.arrays)
          if (array->birth >= firstId)
            refuse("'" + object.name + "' outlives '" + array->name +
                       "', whose elements it is given",
                   "declare '" + array->name + "' before the region");
    for (Object &object : objects)
      object.latestIn = nullptr;
    while (&*std::prev(b.getInsertionPoint()) != before)
      std::prev(b.getInsertionPoint())->erase();
  }
}

void Importer::importLoopOnce(const Stmt *statement) {
  if (const auto *range = dyn_cast<CXXForRangeStmt>(statement))
    return importRangeLoop(range);
  Loop loop{statement};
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
      llvm::SaveAndRestore enclosing(loops);
      loops.pop_back();
      return importLoopBody(loop, makeLeftFlag(loop.body));
    }
  }
  if (tested)
    refuse("a loop's condition cannot declare a variable in a region",
           "declare '" + tested->getName() + "' before the loop");
  if (!importCounted(loop))
    importWhile(loop);
}

Value Importer::makeLeftFlag(const Stmt *body) {
  return leavesLoop(body) ? makeFlag(b.getBlock()) : Value();
}

void Importer::unlessLeft(Value leftFlag, function_ref<void()> body) {
  emitIf(leftFlag ? negate(loadSlot(leftFlag)) : boolean(true), body);
}

void Importer::importLoopBody(const Loop &loop, Value leftFlag) {
  if (loop.variable)
    declare(loop.variable);
  importInScope({JumpScope::Kind::Loop, b.getBlock(), leftFlag},
                [&] { importStatement(loop.body); });
  if (loop.increment)
    unlessLeft(leftFlag, [&] { discard(loop.increment); });
}

void Importer::importWhile(const Loop &loop) {
  Value leftFlag = makeLeftFlag(loop.body);
  auto op = scf::WhileOp::create(b, mlir::TypeRange(), mlir::ValueRange());
  mlir::OpBuilder::InsertionGuard guard(b);

  b.createBlock(&op.getBefore());
  if (!loop.testsFirst)
    importLoopBody(loop, leftFlag);
  auto test = [&] {
    return loop.condition ? condition(loop.condition) : boolean(true);
  };
  Value proceeds = leftFlag ? emitChoice(
                                  loadSlot(leftFlag), b.getI1Type(),
                                  [&] { return boolean(false); }, test)
                            : test();
  scf::ConditionOp::create(b, proceeds, mlir::ValueRange());

  b.createBlock(&op.getAfter());
  if (loop.testsFirst)
    importLoopBody(loop, leftFlag);
  scf::YieldOp::create(b);
  if (constantOf(proceeds).value_or(0) != 0)
    refuse("this loop never ends", "give it a condition, or a 'break'");
}

void Importer::retryUncounted(const Loop &loop) {
  // Stale values may be what misled this attempt.
  if (!isStale)
    facts.uncounted.insert(loop.statement);
  retry();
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
bool Importer::importCountingIterator(const Loop &loop) {
  if (facts.uncounted.contains(loop.statement) || leavesLoop(loop.body))
    return false;
  size_t firstRead = reads.size(), firstWrite = writes.size();
  auto [comparison, predicate] = comparisonIn(condition(loop.condition));
  SmallVector<Object *> inputs(llvm::drop_begin(reads, firstRead));
  auto first = comparison ? comparison.getLhs().getDefiningOp<memref::LoadOp>()
                          : memref::LoadOp();
  auto counter = llvm::find_if(inputs, [&](Object *object) {
    return first && llvm::is_contained(object->slots, first.getMemRef());
  });
  if (counter == inputs.end() ||
      !llvm::is_contained({arith::CmpIPredicate::ne, arith::CmpIPredicate::slt,
                           arith::CmpIPredicate::ult},
                          predicate)) {
    // The first attempt takes the counter for a constant; this tells it better.
    discard(loop.increment);
    retryUncounted(loop);
  }

  QualType type = (*counter)->type;
  emitFor(toIndex(first, type), toIndex(comparison.getRhs(), type), index(1),
          [&](Value position) {
            storeSlot(fromIndex(position, type), first.getMemRef());
            importLoopBody(loop, Value());
            memref::StoreOp last;
            for (memref::StoreOp store :
                 b.getBlock()->getOps<memref::StoreOp>())
              if (store.getMemRef() == first.getMemRef())
                last = store;
            auto sum = last.getValue().getDefiningOp<arith::AddIOp>();
            auto old = sum ? sum.getLhs().getDefiningOp<memref::LoadOp>()
                           : memref::LoadOp();
            if (!old || old.getMemRef() != first.getMemRef() ||
                constantOf(sum.getRhs()) != 1 ||
                llvm::count_if(llvm::drop_begin(writes, firstWrite),
                               [&](Object *written) {
                                 return llvm::is_contained(inputs, written);
                               }) != 1)
              retryUncounted(loop);
          });
  return true;
}

void Importer::importRangeLoop(const CXXForRangeStmt *statement) {
  importStatement(statement->getInit());
  importStatement(statement->getRangeStmt());
  const auto *range = cast<VarDecl>(statement->getRangeStmt()->getSingleDecl());
  QualType type = range->getType().getNonReferenceType();
  Loop loop{statement,
            statement->getCond(),
            statement->getInc(),
            statement->getBody(),
            true,
            statement->getLoopVariable()};
  if (shapeOf(type) != Shape::Array && !hasSize(type)) {
    importStatement(statement->getBeginStmt());
    importStatement(statement->getEndStmt());
    if (!importCounted(loop) && !importCountingIterator(loop))
      importWhile(loop);
    return;
  }

  const auto *cursor =
      cast<VarDecl>(statement->getBeginStmt()->getSingleDecl());
  Address whole = variable(range), first = beginOf(whole, type);
  // Numbers are visited by a loop; a list in braces is unrolled.
  if (isPlain(elementOf(type)) && containerKindOf(type) != ContainerKind::List)
    inBuffer(first);
  Value leftFlag = makeLeftFlag(loop.body);
  loop.increment = nullptr;
  forEachElement(first, elementOf(type), countOf(whole, type),
                 [&](ArrayRef<Address> each) {
                   unlessLeft(leftFlag, [&] {
                     frame->variables[cursor] =
                         temporary(cursor->getType(), cursor, each[0]);
                     importLoopBody(loop, leftFlag);
                   });
                 });
}

void Importer::unrollLoopOf(Value position) {
  // Looks through casts, and sums with a constant.
  while (mlir::Operation *op = position.getDefiningOp()) {
    if (!isa<mlir::CastOpInterface>(op) &&
        !(isa<arith::AddIOp, arith::SubIOp>(op) &&
          constantOf(op->getOperand(1))))
      break;
    position = op->getOperand(0);
  }
  auto read = position.getDefiningOp<memref::LoadOp>();
  for (const ActiveLoop &loop : loops)
    if (read && loop.counter &&
        llvm::is_contained(loop.counter->slots, read.getMemRef()) &&
        facts.unrolled.insert(loop.statement).second)
      retry();
}

} // namespace stencil::frontend
