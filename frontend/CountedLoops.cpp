// Imports as scf.for any loop that steps a counter once in each iteration and
// compares it with a bound that the loop leaves alone.
#include "dialects/stencil/Stencil.h"
#include "frontend/Importer.h"

using namespace clang;

namespace stencil::frontend {
namespace {

/// The most iterations that are unrolled to tell objects apart.
constexpr int64_t kMaxUnrolled = 32;
/// The most iterations of a nest that may idle after a `break`.
constexpr int64_t kMaxIdleIterations = 64;
/// With longer steps, a loop of ordinary length may span more than INT_MAX.
constexpr int64_t kMaxOrdinaryStride = 1024;

/// An expression that adds `sign * amount` to a variable.
struct Step {
  const Expr *whole;
  const Expr *counter;
  /// Null for 1.
  const Expr *amount;
  int64_t sign;
};

/// `side kind bound`, where `side` is the counter plus a constant offset.
struct Test {
  const Expr *side;
  BinaryOperatorKind kind;
  /// Null for 0.
  const Expr *bound;
};

bool isSameVariable(const Expr *left, const Expr *right) {
  left = bare(left);
  right = bare(right);
  if (isa<DeclRefExpr>(left) && isa<DeclRefExpr>(right))
    return cast<DeclRefExpr>(left)->getDecl() ==
           cast<DeclRefExpr>(right)->getDecl();
  return isa<MemberExpr>(left) && Expr::isSameComparisonOperand(left, right);
}

std::optional<Step> asStep(const Expr *expression) {
  if (std::optional<IncrementForm> increment = asIncrement(expression))
    return Step{expression, increment->operand, nullptr, increment->amount};
  std::optional<BinaryForm> binary = asBinary(expression);
  if (!binary)
    return std::nullopt;
  if (binary->kind == BO_AddAssign || binary->kind == BO_SubAssign)
    return Step{expression, binary->left, binary->right,
                binary->kind == BO_AddAssign ? 1 : -1};
  std::optional<BinaryForm> sum =
      binary->kind == BO_Assign ? asBinary(bare(binary->right)) : std::nullopt;
  if (!sum || !BinaryOperator::isAdditiveOp(sum->kind))
    return std::nullopt;
  if (isSameVariable(sum->left, binary->left))
    return Step{expression, binary->left, sum->right,
                sum->kind == BO_Add ? 1 : -1};
  if (sum->kind == BO_Add && isSameVariable(sum->right, binary->left))
    return Step{expression, binary->left, sum->left, 1};
  return std::nullopt;
}

/// Finds the steps that run whenever `statement` runs to its end.
void collectSteps(const Stmt *statement, SmallVectorImpl<Step> &steps) {
  if (!isa_and_nonnull<Expr, CompoundStmt, DeclStmt>(statement) ||
      isa<AbstractConditionalOperator, LambdaExpr, UnaryExprOrTypeTraitExpr>(
          statement))
    return;
  if (const auto *binary = dyn_cast<BinaryOperator>(statement);
      binary && binary->isLogicalOp())
    return collectSteps(binary->getLHS(), steps);
  if (const auto *expression = dyn_cast<Expr>(statement))
    if (std::optional<Step> step = asStep(expression))
      steps.push_back(*step);
  for (const Stmt *part : statement->children())
    collectSteps(part, steps);
}

/// Whether `side` moves exactly as the counter does.
bool follows(const Expr *side, const Step &step) {
  side = bare(side);
  if (side == step.whole || isSameVariable(side, step.counter))
    return true;
  if (const auto *cast = dyn_cast<ExplicitCastExpr>(side))
    return cast->getType()->isIntegerType() && !cast->getType()->isCharType() &&
           !cast->getType()->isBooleanType() &&
           !cast->getType()->isSpecificBuiltinType(BuiltinType::Short) &&
           !cast->getType()->isSpecificBuiltinType(BuiltinType::UShort) &&
           follows(cast->getSubExpr(), step);
  std::optional<BinaryForm> sum = asBinary(side);
  return sum && BinaryOperator::isAdditiveOp(sum->kind) &&
         shapeOf(sum->right->getType()) == Shape::Scalar &&
         (follows(sum->left, step) ||
          (sum->kind == BO_Add && follows(sum->right, step)));
}

/// Splits a condition into tests of one counter; fails if it has other parts.
bool collectTests(const Expr *condition, const Step &step,
                  SmallVectorImpl<Test> &tests) {
  condition = bare(condition);
  std::optional<BinaryForm> binary = asBinary(condition);
  if (binary && binary->kind == BO_LAnd)
    return collectTests(binary->left, step, tests) &&
           collectTests(binary->right, step, tests);
  if (!binary || !(BinaryOperator::isRelationalOp(binary->kind) ||
                   binary->kind == BO_NE)) {
    tests.push_back({condition, BO_NE, nullptr});
    return condition->getType()->isIntegerType() && follows(condition, step);
  }
  if (follows(binary->left, step))
    tests.push_back({binary->left, binary->kind, binary->right});
  else if (follows(binary->right, step))
    tests.push_back({binary->right,
                     BinaryOperator::reverseComparisonOp(binary->kind),
                     binary->left});
  else
    return false;
  return !binary->left->getType()->isFloatingType();
}

/// Whether the index of some load or store is computed from `counter`.
bool reachesIndex(Value counter) {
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

} // namespace

class CountedLoop {
public:
  CountedLoop(Importer &importer, const Loop &loop)
      : importer(importer), b(importer.b), loop(loop) {}

  /// Looks only at the syntax.
  bool recognise() {
    SmallVector<Step> steps;
    collectSteps(loop.condition, steps);
    size_t inCondition = steps.size();
    collectSteps(loop.increment, steps);
    if (!continuesLoop(loop.body))
      collectSteps(loop.body, steps);
    for (auto [position, candidate] : llvm::enumerate(steps)) {
      step = candidate;
      type = step.counter->getType();
      stepsInTest = position < inCondition;
      tests.clear();
      if ((type->isIntegerType() || shapeOf(type) == Shape::Pointer) &&
          isa<DeclRefExpr, MemberExpr>(bare(step.counter)) &&
          (!step.amount || step.amount->getType()->isIntegerType()) &&
          collectTests(loop.condition, step, tests) &&
          (!stepsInTest || tests.size() == 1))
        return true;
    }
    return false;
  }

  void import() {
    firstId = importer.objects.size() + 1;
    Address place = importer.place(step.counter);
    if (place.objects.size() != 1)
      giveUp();
    counter = place.objects[0];
    size_t firstRead = importer.reads.size(),
           firstWrite = importer.writes.size();
    computeRange();
    SmallVector<Object *> inputs(llvm::drop_begin(importer.reads, firstRead));
    llvm::erase(inputs, counter);
    for (Object *written : llvm::drop_begin(importer.writes, firstWrite))
      if (written->birth < firstId && !(stepsInTest && written == counter))
        giveUp();

    // A loop that may stop early idles through its other iterations. That suits
    // a search along a column, but not a time loop with a generous limit.
    if (leavesLoop(loop.body) &&
        (importer.loops.size() == 1 ||
         (contains(loop.body, isLoop) &&
          tripCount().value_or(INT64_MAX) > kMaxIdleIterations)))
      giveUp();
    leftFlag = importer.makeLeftFlag(loop.body);
    Value endsOnCount =
        surelyMeetsBound() ? importer.boolean(true) : testFailsAtEnd();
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
    if (canUnroll && importer.facts.unrolled.contains(loop.statement)) {
      for (int64_t i = 0; i < *tripCount(); ++i) {
        counter->fixed = valueAt(
            importer.index(*constantOf(lower) + i * *constantOf(stride)));
        importBody(inputs);
        counter->fixed.reset();
      }
    } else {
      importer.loops.back().counter = canUnroll ? counter : nullptr;
      Value counted;
      importer.emitFor(lower, upper, stride, [&](Value position) {
        counted = position;
        importer.unlessLeft(leftFlag, [&] {
          importer.storeObject(*counter, valueAt(position));
          refreshFollowers(loop.increment);
          importBody(inputs);
        });
      });
      // A `while` needs no check, but only a count bounds an index or lets a
      // reduction pass through a loop of a nest.
      bool isOutermost = importer.loops.size() == 1;
      if ((ends == 0 || (isOutermost && (needsCheck || maySpanTooFar()))) &&
          !reachesIndex(counted))
        giveUp();
    }
    if (needsCheck)
      RequireOp::create(
          b,
          leftFlag ? b.createOrFold<arith::OrIOp>(importer.loadSlot(leftFlag),
                                                  endsOnCount)
                   : endsOnCount,
          "the counter of this loop steps past its bound, or wraps round; "
          "count with an 'int' that stops at the bound");
    if (!isDeclaredByLoop(step.counter))
      importer.unlessLeft(leftFlag, [&] {
        importer.storeObject(*counter, valueAt(finalPosition()));
      });
  }

private:
  bool isPointer() const { return shapeOf(type) == Shape::Pointer; }

  bool isNarrow() const {
    return !isPointer() && importer.ast.getIntWidth(type) < 32;
  }

  [[noreturn]] void giveUp() { importer.retryUncounted(loop); }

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
      value->Profile(profile, importer.ast, /*Canonical=*/true);
      return profile;
    };
    if (init && profileOf(init) == profileOf(binary->right) &&
        !init->HasSideEffects(importer.ast) &&
        !contains(init, [&](const Stmt *part) {
          return isa<DeclRefExpr, CXXThisExpr>(part) &&
                 !isSameVariable(cast<Expr>(part), step.counter) &&
                 !cast<Expr>(part)->isIntegerConstantExpr(importer.ast);
        }))
      importer.discard(increment);
    return true;
  }

  /// The counter, as the constant that it was just given if there is one.
  Operand currentValue() {
    Operand value = importer.loadObject(*counter);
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
    size_t first = importer.reads.size();
    auto result = evaluate();
    if (llvm::count(llvm::drop_begin(importer.reads, first), counter) > times)
      giveUp();
    return result;
  }

  void computeStride() {
    stride = step.amount
                 ? reading(0, [&] { return importer.indexOf(step.amount); })
                 : importer.index(1);
    goesUp = step.sign > 0;
    if (constantOf(stride).value_or(1) < 0) {
      stride = importer.subtract(importer.index(0), stride);
      goesUp = !goesUp;
    }
    for (const Test &test : tests) {
      bool bounds = test.kind == BO_NE
                        ? constantOf(stride) && !isNarrow()
                        : goesUp == (test.kind == BO_LT || test.kind == BO_LE);
      if (!bounds || constantOf(stride) == 0)
        giveUp();
    }
    if (isPointer())
      stride = importer.multiply(stride, importer.strideOf(elementOf(type)));
  }

  /// How far the counter may move before a test fails.
  Value roomOf(const Test &test, bool isPlain) {
    Value room;
    if (isPointer()) {
      Address side = reading(1, [&] { return importer.pointer(test.side); });
      room = importer.distance(
          side, reading(0, [&] { return importer.pointer(test.bound); }));
    } else {
      // Counting down to an unsigned -1 is counting down past 0.
      QualType compared = test.kind == BO_NE && !goesUp
                              ? importer.ast.LongLongTy
                              : test.side->getType();
      auto evaluate = [&](const Expr *operand) {
        return importer.toIndex(importer.scalar(operand), compared);
      };
      Value side = isPlain ? importer.index(0)
                   : isSameVariable(test.side, step.counter)
                       ? importer.toIndex(start.scalar, type)
                       : reading(1, [&] { return evaluate(test.side); });
      // As an unsigned number, a negative start is above every bound.
      if (goesUp && test.kind != BO_NE && !isSigned(compared) &&
          (isSigned(type) || importer.ast.getIntWidth(compared) == 64))
        startsAbove = importer.compare(
            BO_LT, isPlain ? importer.toIndex(start.scalar, type) : side,
            importer.index(0), true);
      room = importer.subtract(
          test.bound ? reading(0, [&] { return evaluate(test.bound); })
                     : importer.index(0),
          side);
    }
    if (!goesUp)
      room = importer.subtract(importer.index(0), room);
    return test.kind == BO_LE || test.kind == BO_GE
               ? importer.add(room, importer.index(1))
               : room;
  }

  void computeRange() {
    computeStride();
    start = currentValue();
    if (isPointer())
      importer.inBuffer(start.address);
    runsOverCounter = goesUp && loop.testsFirst && !isPointer() &&
                      llvm::all_of(tests, [&](const Test &test) {
                        return isSameVariable(test.side, step.counter);
                      });
    for (const Test &test : tests) {
      Value room = roomOf(test, runsOverCounter);
      upper = upper ? b.createOrFold<arith::MinSIOp>(upper, room) : room;
    }
    if (stepsInTest && loop.testsFirst)
      start = currentValue();
    lower = runsOverCounter ? importer.toIndex(start.scalar, type)
                            : importer.index(0);
    if (startsAbove)
      upper = importer.select(startsAbove, lower, upper).scalar;
    // The body of a `do` loop runs once before the first test.
    if (!loop.testsFirst)
      upper = stepsInTest
                  ? importer.add(b.createOrFold<arith::MaxSIOp>(upper, lower),
                                 stride)
                  : b.createOrFold<arith::MaxSIOp>(upper, stride);
  }

  std::optional<int64_t> tripCount() const {
    std::optional<int64_t> from = constantOf(lower), to = constantOf(upper),
                           by = constantOf(stride);
    if (!from || !to || !by)
      return std::nullopt;
    return *to > *from ? llvm::divideCeilSigned(*to - *from, *by) : 0;
  }

  Value finalPosition() {
    Value end = b.createOrFold<arith::MaxSIOp>(upper, lower);
    if (constantOf(stride) == 1)
      return end;
    // A loop that never starts may have any step.
    Value one = importer.index(1);
    Value divisor = b.createOrFold<arith::MaxSIOp>(stride, one);
    Value padded = importer.add(importer.subtract(end, lower),
                                importer.subtract(divisor, one));
    return importer.add(
        lower, importer.multiply(
                   b.createOrFold<arith::DivUIOp>(padded, divisor), stride));
  }

  /// Whether the program may let a value of this type wrap round.
  bool wraps(QualType number) const {
    return number->isIntegerType() &&
           (!isSigned(number) || importer.ast.getIntWidth(number) < 32 ||
            importer.ast.getLangOpts().isSignedOverflowDefined());
  }

  /// Whether a defined program ends the loop by the count, whatever its values.
  bool surelyMeetsBound() const {
    return llvm::all_of(tests, [&](const Test &test) {
      bool isOrdered = test.kind != BO_NE && constantOf(stride);
      bool sideWraps = contains(test.side, [&](const Stmt *part) {
        return isa<Expr>(part) && wraps(cast<Expr>(part)->getType());
      });
      // To miss the bound is then to overflow, unless a jump comes first.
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
      importer.storeObject(*counter,
                           valueAt(importer.subtract(finalPosition(), stride)));
      return importer.negate(importer.condition(loop.condition));
    }
    llvm::SaveAndRestore atEnd(counter->fixed,
                               std::optional(valueAt(finalPosition())));
    return importer.negate(importer.condition(loop.condition));
  }

  /// Whether the count may need more than the 32 bits of the device's indices.
  bool maySpanTooFar() const {
    auto isLarge = [](Value bound) {
      return !llvm::isInt<32>(constantOf(bound).value_or(0));
    };
    return isLarge(lower) || isLarge(upper) || isLarge(stride) ||
           (!tripCount() &&
            constantOf(stride).value_or(INT64_MAX) > kMaxOrdinaryStride);
  }

  Value asCounter(Value index) {
    // MLIR folds a cast from `index` and back, even through a narrow type.
    QualType whole = isNarrow() ? importer.ast.IntTy : type;
    return importer.convert(importer.fromIndex(index, whole), whole, type);
  }

  Operand valueAt(Value position) {
    if (runsOverCounter)
      return asCounter(position);
    auto moved = [&](Value from) {
      return goesUp ? importer.add(from, position)
                    : importer.subtract(from, position);
    };
    if (!isPointer())
      return asCounter(moved(importer.toIndex(start.scalar, type)));
    Address address = start.address;
    address.offset = moved(address.offset);
    return address;
  }

  void importBody(ArrayRef<Object *> inputs) {
    size_t first = importer.writes.size();
    importer.importLoopBody(loop, leftFlag);
    auto written = llvm::drop_begin(importer.writes, first);
    if (llvm::count(written, counter) != stepsInBody ||
        llvm::any_of(written, [&](Object *object) {
          return llvm::is_contained(inputs, object);
        }))
      giveUp();
  }

  Importer &importer;
  mlir::ImplicitLocOpBuilder &b;
  Loop loop;

  Step step{};
  SmallVector<Test> tests;
  QualType type;
  bool stepsInTest = false, stepsInBody = false;

  size_t firstId = 0;
  Object *counter = nullptr;
  /// The counter when the body first starts.
  Operand start;
  bool goesUp = true;
  /// Whether positions are the counter's values, or distances from `start`.
  bool runsOverCounter = false;
  Value lower, upper, stride, leftFlag, startsAbove;
};

bool Importer::importCounted(const Loop &loop) {
  CountedLoop counted(*this, loop);
  if (!loop.condition || facts.uncounted.contains(loop.statement) ||
      !counted.recognise())
    return false;
  counted.import();
  return true;
}

} // namespace stencil::frontend
