// Imports as scf.for any loop that steps a counter once in each iteration and
// compares it with a bound that the loop leaves alone.
#include "dialects/stencil/Counters.h"
#include "frontend/import/LoopImporter.h"

#include "dialects/stencil/Stencil.h"
#include "frontend/host/HostView.h"
#include "frontend/host/LaunchChoices.h"
#include "frontend/import/ExpressionImporter.h"
#include "frontend/import/Extents.h"
#include "frontend/import/ImportContext.h"
#include "frontend/import/KernelBuilder.h"
#include "frontend/import/ObjectStorage.h"
#include "frontend/import/ObjectTree.h"
#include "frontend/import/Pointers.h"

using namespace clang;

namespace stencil::frontend {

/// The most iterations that are unrolled to tell objects apart.
constexpr int64_t kMaxUnrolled = 32;

/// The most iterations of a nest that may idle after a `break`.
constexpr int64_t kMaxIdleIterations = 64;

/// Whether the index of some load or store is computed from `counter`.
static bool reachesIndex(Value counter) {
  llvm::SetVector<Value> reached;
  reached.insert(counter);
  for (size_t next = 0; next < reached.size(); ++next)
    for (mlir::OpOperand &use : Value(reached[next]).getUses()) {
      mlir::Operation *user = use.getOwner();
      auto store = dyn_cast<memref::StoreOp>(user);
      if (isa<memref::LoadOp, memref::StoreOp>(user) &&
          use.getOperandNumber() > (store ? 1 : 0))
        return true;
      if (auto inner = dyn_cast<scf::ForOp>(user))
        reached.insert(inner.getInductionVar());
      else if (store && store.getIndices().empty())
        reached.insert(store.getMemRef());
      else if (isa<scf::YieldOp>(user))
        reached.insert_range(user->getParentOp()->getResults());
      else
        reached.insert_range(user->getResults());
    }
  return false;
}

namespace {

class CountedLoop {
public:
  CountedLoop(const ImportParts &parts, const SourceLoop &loop,
              const CounterSyntax &syntax)
      : ast(parts.ast), facts(parts.facts), context(parts.context),
        ir(parts.ir), extents(parts.extents), tree(parts.tree),
        pointers(parts.pointers), storage(parts.storage),
        expressions(parts.expressions), loops(parts.loops),
        choices(parts.choices), host(parts.host), loop(loop), step(syntax.step),
        tests(syntax.tests), type(step.counter->getType()),
        stepsInTest(syntax.stepsInTest) {}

  void import() {
    size_t firstId = storage.now().firstId;
    Address place = expressions.place(step.counter);
    if (place.objects.size() != 1)
      giveUp();
    counter = place.objects[0];
    Moment header = storage.now();
    computeRange();
    SmallVector<Object *> inputs(storage.readsSince(header));
    llvm::erase(inputs, counter);
    for (Object *written : storage.writesSince(header))
      if (written->birth < firstId && !(stepsInTest && written == counter))
        giveUp();

    // A loop that may stop early idles through its other iterations. That suits
    // a search along a column, but not a time loop with a generous limit.
    if (leavesLoop(loop.body) &&
        (context.enclosingLoops.size() == 1 ||
         (contains(loop.body, isLoop) &&
          tripCount().value_or(INT64_MAX) > kMaxIdleIterations)))
      giveUp();
    leftFlag = loops.makeLeftFlag(loop.body);
    Value endsOnCount =
        surelyMeetsBound() ? ir.boolean(true) : testFailsAtEnd();
    std::optional<int64_t> ends = constantOf(endsOnCount);
    if (ends ? *ends == 0 && !leftFlag : isNarrow() && constantOf(stride) != 1)
      giveUp();
    bool needsCheck = ends.value_or(0) == 0;

    if (loop.increment && bare(loop.increment) == step.whole)
      loop.increment = nullptr;
    else if (!stepsInTest)
      stepsInBody = true;
    bool canUnroll = !leftFlag && !stepsInBody && !isPointer() &&
                     constantOf(start.scalar) &&
                     tripCount().value_or(INT64_MAX) <= kMaxUnrolled;
    bool mayBeList = !leftFlag && !stepsInBody && runsOverCounter &&
                     constantOf(lower) && constantOf(stride) == 1;
    auto importAt = [&](Value position) {
      counter->fixed = valueAt(position);
      importBody(inputs);
      counter->fixed.reset();
    };
    if (canUnroll && facts.unrolled.contains(loop.statement)) {
      for (int64_t i = 0; i < *tripCount(); ++i)
        importAt(ir.index(*constantOf(lower) + i * *constantOf(stride)));
    } else if (!mayBeList ||
               !choices.unrollList(loop.statement, lower, upper, importAt)) {
      context.enclosingLoops.back() = {loop.statement,
                                       canUnroll ? counter : nullptr,
                                       mayBeList ? counter : nullptr, upper};
      Value counted;
      ir.emitFor(lower, upper, stride, [&](Value position) {
        counted = position;
        auto importTrip = [&] {
          storage.storeObject(*counter, valueAt(position));
          refreshFollowers(loop.increment);
          importBody(inputs);
        };
        if (mayBeList && !canUnroll)
          choices.importListLoop(loop.statement, counter, position, lower,
                                 upper, importTrip);
        else
          loops.unlessLeft(leftFlag, importTrip);
      });
      // A `while` needs no check, but only a count bounds an index or lets a
      // reduction pass through a loop of a nest.
      bool isOutermost = context.enclosingLoops.size() == 1;
      if ((ends == 0 || (isOutermost && (needsCheck || maySpanTooFar()))) &&
          !reachesIndex(counted))
        giveUp();
    }
    if (needsCheck)
      RequireOp::create(ir,
                        leftFlag ? ir.createOrFold<arith::OrIOp>(
                                       ir.loadSlot(leftFlag), endsOnCount)
                                 : endsOnCount,
                        kMissedBound);
    if (!isDeclaredByLoop(step.counter))
      loops.unlessLeft(leftFlag, [&] {
        storage.storeObject(*counter, valueAt(finalPosition()));
      });
  }

  bool hasBegunBody = false;

private:
  bool isPointer() const { return shapeOf(type) == Shape::Pointer; }

  bool isNarrow() const { return !isPointer() && ast.getIntWidth(type) < 32; }

  [[noreturn]] void giveUp() { loops.retryUncounted(loop); }

  const DeclStmt *declarations() const {
    const auto *forLoop = dyn_cast<ForStmt>(loop.statement);
    return forLoop ? dyn_cast_or_null<DeclStmt>(forLoop->getInit()) : nullptr;
  }

  bool isDeclaredByLoop(const Expr *variable) const {
    const auto *name = dyn_cast<DeclRefExpr>(bare(variable));
    return name && declarations() &&
           !name->getDecl()->getType()->isReferenceType() &&
           llvm::is_contained(declarations()->decls(), name->getDecl());
  }

  /// Sets afresh each variable that the header keeps at one function of the
  /// counter, as in `for (int t = 0, old = t % 2; ...; t++, old = t % 2)`.
  /// Returns whether `increment` includes the step.
  bool refreshFollowers(const Expr *increment, bool hasStepped = false) {
    if (!increment || bare(increment) == step.whole)
      return increment;
    std::optional<BinaryForm> binary = asBinary(bare(increment));
    if (binary && binary->kind == BO_Comma)
      return refreshFollowers(binary->right,
                              refreshFollowers(binary->left, hasStepped));
    if (!hasStepped || !binary || binary->kind != BO_Assign ||
        !isDeclaredByLoop(binary->left) || !isDeclaredByLoop(step.counter))
      return hasStepped;
    const Expr *init =
        cast<VarDecl>(cast<DeclRefExpr>(bare(binary->left))->getDecl())
            ->getInit();
    auto profileOf = [&](const Expr *value) {
      llvm::FoldingSetNodeID profile;
      value->Profile(profile, ast, /*Canonical=*/true);
      return profile;
    };
    if (init && profileOf(init) == profileOf(binary->right) &&
        !init->HasSideEffects(ast) && !contains(init, [&](const Stmt *part) {
          return isa<DeclRefExpr, CXXThisExpr>(part) &&
                 !isSameVariable(cast<Expr>(part), step.counter) &&
                 !cast<Expr>(part)->isIntegerConstantExpr(ast);
        }))
      expressions.discard(increment);
    return true;
  }

  /// The counter, as the constant that it was just given if there is one.
  Operand currentValue() {
    Operand value = storage.loadObject(*counter);
    auto read = value.scalar ? value.scalar.getDefiningOp<memref::LoadOp>()
                             : memref::LoadOp();
    for (mlir::Operation *op = read; op; op = op->getPrevNode()) {
      auto write = dyn_cast<memref::StoreOp>(op);
      if (write && write.getMemRef() == read.getMemRef())
        return write.getValue();
      if (op->getNumRegions())
        break;
    }
    return value;
  }

  /// Evaluates something that may read the counter only so many times.
  template <class Evaluate> auto reading(int64_t times, Evaluate evaluate) {
    Moment first = storage.now();
    auto result = evaluate();
    if (llvm::count(storage.readsSince(first), counter) > times)
      giveUp();
    return result;
  }

  void computeStride() {
    stride = step.amount
                 ? reading(0, [&] { return expressions.indexOf(step.amount); })
                 : ir.index(1);
    goesUp = step.sign > 0;
    if (constantOf(stride).value_or(1) < 0) {
      stride = ir.subtract(ir.index(0), stride);
      goesUp = !goesUp;
    }
    for (const CounterTest &test : tests) {
      bool bounds = test.kind == BO_NE
                        ? constantOf(stride) && !isNarrow()
                        : goesUp == (test.kind == BO_LT || test.kind == BO_LE);
      if (!bounds || constantOf(stride) == 0)
        giveUp();
    }
    if (isPointer())
      stride = ir.multiply(stride, extents.strideOf(elementOf(type)));
  }

  /// How far the counter may move before a test fails.
  Value roomOf(const CounterTest &test, bool isPlain) {
    Value room;
    if (isPointer()) {
      Address side = reading(1, [&] { return expressions.pointer(test.side); });
      room = pointers.distance(
          side, reading(0, [&] { return expressions.pointer(test.bound); }));
    } else {
      // Counting down to an unsigned -1 is counting down past 0.
      QualType compared =
          test.kind == BO_NE && !goesUp ? ast.LongLongTy : test.side->getType();
      auto evaluate = [&](const Expr *operand) {
        return ir.toIndex(expressions.scalar(operand), compared);
      };
      Value side = isPlain ? ir.index(0)
                   : isSameVariable(test.side, step.counter)
                       ? ir.toIndex(start.scalar, type)
                       : reading(1, [&] { return evaluate(test.side); });
      // As an unsigned number, a negative start is above every bound.
      if (goesUp && test.kind != BO_NE && !isSigned(compared) &&
          (isSigned(type) || ast.getIntWidth(compared) == 64))
        startsAbove =
            ir.compare(BO_LT, isPlain ? ir.toIndex(start.scalar, type) : side,
                       ir.index(0), true);
      room = ir.subtract(test.bound
                             ? reading(0, [&] { return evaluate(test.bound); })
                             : ir.index(0),
                         side);
    }
    if (!goesUp)
      room = ir.subtract(ir.index(0), room);
    return test.kind == BO_LE || test.kind == BO_GE ? ir.add(room, ir.index(1))
                                                    : room;
  }

  void computeRange() {
    computeStride();
    start = currentValue();
    if (isPointer())
      tree.inBuffer(start.address);
    runsOverCounter = goesUp && loop.testsFirst && !isPointer() &&
                      llvm::all_of(tests, [&](const CounterTest &test) {
                        return isSameVariable(test.side, step.counter);
                      });
    for (const CounterTest &test : tests) {
      Value room = roomOf(test, runsOverCounter);
      upper = upper ? ir.createOrFold<arith::MinSIOp>(upper, room) : room;
    }
    if (stepsInTest && loop.testsFirst)
      start = currentValue();
    lower = runsOverCounter ? ir.toIndex(start.scalar, type) : ir.index(0);
    if (startsAbove)
      upper = ir.select(startsAbove, lower, upper);
    // The body of a `do` loop runs once before the first test.
    if (!loop.testsFirst)
      upper =
          stepsInTest
              ? ir.add(ir.createOrFold<arith::MaxSIOp>(upper, lower), stride)
              : ir.createOrFold<arith::MaxSIOp>(upper, stride);
  }

  std::optional<int64_t> tripCount() const {
    std::optional<int64_t> from = constantOf(lower), to = constantOf(upper),
                           by = constantOf(stride);
    if (!from || !to || !by)
      return std::nullopt;
    return *to > *from ? llvm::divideCeilSigned(*to - *from, *by) : 0;
  }

  Value finalPosition() {
    Value end = ir.createOrFold<arith::MaxSIOp>(upper, lower);
    if (constantOf(stride) == 1)
      return end;
    // A loop that never starts may have any step.
    Value one = ir.index(1);
    Value divisor = ir.createOrFold<arith::MaxSIOp>(stride, one);
    Value padded = ir.add(ir.subtract(end, lower), ir.subtract(divisor, one));
    return ir.add(
        lower,
        ir.multiply(ir.createOrFold<arith::DivUIOp>(padded, divisor), stride));
  }

  /// Whether the program may let a value of this type wrap round.
  bool wraps(QualType number) const {
    return number->isIntegerType() &&
           (!isSigned(number) || ast.getIntWidth(number) < 32 ||
            ast.getLangOpts().isSignedOverflowDefined());
  }

  /// Whether a defined program ends the loop by the count, whatever its values.
  bool surelyMeetsBound() const {
    return llvm::all_of(tests, [&](const CounterTest &test) {
      bool isOrdered = test.kind != BO_NE && constantOf(stride);
      bool sideWraps = contains(test.side, [&](const Stmt *part) {
        return isa<Expr>(part) && wraps(cast<Expr>(part)->getType());
      });
      // The counter could miss its bound only by overflowing, which is
      // undefined, unless a jump leaves the loop first.
      if (!sideWraps)
        return isOrdered || !leftFlag;
      bool isPlain = bare(test.side) == step.whole ||
                     isSameVariable(test.side, step.counter);
      if (leftFlag || !isOrdered || !isPlain || isNarrow() || isPointer())
        return false;
      // Bounds are kept below 2^31, which leaves an unsigned counter room.
      if (goesUp && !(isSigned(type) && wraps(type)) && !maySpanTooFar())
        return true;
      return (test.kind == BO_LT || test.kind == BO_GT) &&
             constantOf(stride) == 1 && (loop.testsFirst || stepsInTest) &&
             isSigned(type) == isSigned(test.side->getType());
    });
  }

  /// Whether the source's own test fails once the count has run out. That holds
  /// just if the counter has neither passed its bound nor wrapped round.
  Value testFailsAtEnd() {
    if (stepsInTest) {
      storage.storeObject(*counter,
                          valueAt(ir.subtract(finalPosition(), stride)));
      return ir.negate(expressions.condition(loop.condition));
    }
    llvm::SaveAndRestore atEnd(counter->fixed,
                               std::optional(valueAt(finalPosition())));
    return ir.negate(expressions.condition(loop.condition));
  }

  /// Whether the count may need more than the 32 bits of the device's indices.
  bool maySpanTooFar() const {
    auto isLarge = [](Value bound) {
      return !llvm::isInt<32>(constantOf(bound).value_or(0));
    };
    return isLarge(lower) || isLarge(upper) || isLarge(stride) ||
           (!tripCount() &&
            constantOf(stride).value_or(INT64_MAX) > kLongestOrdinaryStep);
  }

  Value asCounter(Value index) {
    // MLIR folds a cast from `index` and back, even through a narrow type.
    QualType whole = isNarrow() ? ast.IntTy : type;
    return ir.convert(ir.fromIndex(index, whole), whole, type);
  }

  Operand valueAt(Value position) {
    if (runsOverCounter)
      return asCounter(position);
    auto moved = [&](Value from) {
      return goesUp ? ir.add(from, position) : ir.subtract(from, position);
    };
    if (!isPointer())
      return asCounter(moved(ir.toIndex(start.scalar, type)));
    Address address = start.address;
    address.offset = moved(address.offset);
    return address;
  }

  void importBody(ArrayRef<Object *> inputs) {
    Moment first = storage.now();
    hasBegunBody = true;
    loops.importBody(loop, leftFlag);
    auto written = storage.writesSince(first);
    if (llvm::count(written, counter) != stepsInBody ||
        llvm::any_of(written, [&](Object *object) {
          return llvm::is_contained(inputs, object);
        }))
      giveUp();
    for (const Object *input : inputs)
      for (const Object *object : written)
        host.assumeDistinct(*input, *object);
  }

  clang::ASTContext &ast;
  Facts &facts;
  ImportContext &context;
  KernelBuilder &ir;
  Extents &extents;
  ObjectTree &tree;
  Pointers &pointers;
  ObjectStorage &storage;
  ExpressionImporter &expressions;
  LoopImporter &loops;
  LaunchChoices &choices;
  HostView &host;
  SourceLoop loop;

  CounterStep step;
  SmallVector<CounterTest> tests;
  QualType type;
  bool stepsInTest, stepsInBody = false;

  Object *counter = nullptr;
  /// The counter when the body first starts.
  Operand start;
  bool goesUp = true;
  /// Whether positions are the counter's values, or distances from `start`.
  bool runsOverCounter = false;
  Value lower, upper, stride, leftFlag, startsAbove;
};

} // namespace

bool LoopImporter::importCounted(const SourceLoop &loop) {
  if (!loop.condition || facts.uncounted.contains(loop.statement))
    return false;
  std::optional<CounterSyntax> syntax = findCounter(loop);
  if (!syntax)
    return false;
  CountedLoop counted(parts, loop, *syntax);
  try {
    counted.import();
  } catch (const HostNeed &) {
    // If the bound needs the host, import the loop as a `while`: the host can
    // evaluate its test each time, but cannot give a count in advance.
    if (counted.hasBegunBody || context.probe || context.isModelling)
      throw;
    retryUncounted(loop);
  }
  return true;
}

} // namespace stencil::frontend
