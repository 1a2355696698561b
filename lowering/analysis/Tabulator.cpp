#include "lowering/analysis/Tabulator.h"

#include "dialects/stencil/Stencil.h"
#include "lowering/analysis/Aliases.h"
#include "lowering/analysis/Dependence.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace stencil;
using Column = Tabulator::Column;

/// The most trips of a `while` that are followed.
constexpr int kMostRounds = 16;

static unsigned widthOf(Value value) {
  return value.getType().isIndex() ? 64
                                   : value.getType().getIntOrFloatBitWidth();
}

static int64_t entryOf(const APInt &bits) {
  return bits.getBitWidth() == 1 ? bits.isOne() : bits.getSExtValue();
}

/// Takes the first and the last operand. Gives nothing where C is undefined.
using Arithmetic = std::function<std::optional<APInt>(APInt, APInt)>;

static Arithmetic arithmeticOf(Operation *op) {
  using Bits = const APInt &;
  // The first of a loop's results may be a pointer, which has no width.
  if (op->getNumResults() != 1)
    return nullptr;
  unsigned width = widthOf(op->getResult(0));
  auto dividing = [](APInt (APInt::*divide)(Bits) const) {
    return [divide](Bits a, Bits b) {
      return b.isZero() ? std::nullopt : std::optional((a.*divide)(b));
    };
  };
  auto shifting = [width](APInt (APInt::*shift)(Bits) const) {
    return [=](Bits a, Bits b) {
      return b.uge(width) ? std::nullopt : std::optional((a.*shift)(b));
    };
  };
  if (auto test = dyn_cast<arith::CmpIOp>(op))
    return [predicate = test.getPredicate()](Bits a, Bits b) {
      return APInt(1, arith::applyCmpPredicate(predicate, a, b));
    };
  if (isa<arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp, SubscriptOp>(op))
    return [width](Bits a, Bits) { return a.sextOrTrunc(width); };
  if (isa<arith::ExtUIOp, arith::IndexCastUIOp>(op))
    return [width](Bits a, Bits) { return a.zextOrTrunc(width); };
  if (isa<math::AbsIOp>(op))
    return [](Bits a, Bits) { return a.abs(); };
  return llvm::TypeSwitch<Operation *, Arithmetic>(op)
      .Case([](arith::AddIOp) { return std::plus<APInt>(); })
      .Case([](arith::SubIOp) { return std::minus<APInt>(); })
      .Case([](arith::MulIOp) { return std::multiplies<APInt>(); })
      .Case([](arith::AndIOp) { return std::bit_and<APInt>(); })
      .Case([](arith::OrIOp) { return std::bit_or<APInt>(); })
      .Case([](arith::XOrIOp) { return std::bit_xor<APInt>(); })
      .Case([](arith::MinSIOp) { return &llvm::APIntOps::smin; })
      .Case([](arith::MaxSIOp) { return &llvm::APIntOps::smax; })
      .Case([](arith::MinUIOp) { return &llvm::APIntOps::umin; })
      .Case([](arith::MaxUIOp) { return &llvm::APIntOps::umax; })
      .Case([&](arith::DivSIOp) { return dividing(&APInt::sdiv); })
      .Case([&](arith::DivUIOp) { return dividing(&APInt::udiv); })
      .Case([&](arith::RemSIOp) { return dividing(&APInt::srem); })
      .Case([&](arith::RemUIOp) { return dividing(&APInt::urem); })
      .Case([&](arith::ShLIOp) { return shifting(&APInt::shl); })
      .Case([&](arith::ShRSIOp) { return shifting(&APInt::ashr); })
      .Case([&](arith::ShRUIOp) { return shifting(&APInt::lshr); })
      .Default([](Operation *) { return nullptr; });
}

Tabulator::Tabulator(Value counter, int64_t first, int64_t step, int64_t count)
    : count(count) {
  auto values = std::make_unique<Column>(count);
  for (auto [trip, value] : llvm::enumerate(*values))
    value = first + int64_t(trip) * step;
  columns[counter] = std::move(values);
}

std::optional<Column> Tabulator::choose(Value condition, Value ifTrue,
                                        Value ifFalse) {
  const Column *truths = columnOf(condition);
  const Column *first = truths ? columnOf(ifTrue) : nullptr;
  const Column *second = first ? columnOf(ifFalse) : nullptr;
  if (!second)
    return std::nullopt;
  Column chosen(count);
  for (size_t at = 0; at < count; ++at)
    chosen[at] = (*truths)[at] ? (*first)[at] : (*second)[at];
  return chosen;
}

/// Runs the loop for all entries in step. One that has ended keeps its state.
std::optional<Column> Tabulator::iterate(scf::WhileOp loop, unsigned number) {
  std::vector<Column> state;
  for (Value first : loop.getInits()) {
    const Column *column = columnOf(first);
    if (!column)
      return std::nullopt;
    state.push_back(*column);
  }
  scf::ConditionOp test = loop.getConditionOp();
  auto forget = [&] {
    loop->walk([&](Block *block) {
      for (Value argument : block->getArguments())
        columns.erase(argument);
      for (Operation &op : *block)
        for (Value result : op.getResults())
          columns.erase(result);
    });
  };
  std::optional<Column> last;
  bool isKnown = true;
  for (int round = 0; round < kMostRounds && isKnown && !last; ++round) {
    forget();
    for (auto [argument, column] : llvm::zip(loop.getBeforeArguments(), state))
      columns[argument] = std::make_unique<Column>(column);
    const Column *goesOn = columnOf(test.getCondition());
    const Column *result = columnOf(test.getArgs()[number]);
    if (!goesOn || !result)
      break;
    if (!llvm::is_contained(*goesOn, 1))
      last = *result;
    for (auto [next, column] :
         llvm::zip(loop.getYieldOp().getOperands(), state)) {
      const Column *stepped = columnOf(next);
      isKnown &= stepped != nullptr;
      for (size_t at = 0; stepped && at < count; ++at)
        if ((*goesOn)[at])
          column[at] = (*stepped)[at];
    }
  }
  forget();
  return last;
}

std::optional<Column> Tabulator::lookUp(Operation *op) {
  Access load(op);
  SmallVector<Value> roots = rootsOf(load.buffer());
  auto reference = roots.front().getDefiningOp<memref::GetGlobalOp>();
  if (!reference || roots.size() != 1 || load.indices().size() != 1)
    return std::nullopt;
  ElementsAttr table = SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
                           op, reference.getNameAttr())
                           .getConstantInitValue();
  const Column *indices = columnOf(load.indices()[0]);
  if (!table || !indices)
    return std::nullopt;
  auto elements = table.getValues<APInt>();
  Column found;
  for (int64_t index : *indices) {
    if (index < 0 || index >= table.size())
      return std::nullopt;
    found.push_back(entryOf(elements[index]));
  }
  return found;
}

std::optional<Column> Tabulator::compute(OpResult result) {
  Operation *op = result.getOwner();
  if (APInt number; matchPattern(Value(result), m_ConstantInt(&number)))
    return Column(count, entryOf(number));
  if (isa<arith::SelectOp, scf::IfOp>(op))
    return choose(op->getOperand(0), sourcesOf(result)[0],
                  sourcesOf(result)[1]);
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return iterate(loop, result.getResultNumber());
  if (isa<memref::LoadOp>(op))
    return lookUp(op);

  Arithmetic arithmetic = arithmeticOf(op);
  if (!arithmetic)
    return std::nullopt;
  Value first = op->getOperand(0), last = op->getOperands().back();
  const Column *left = columnOf(first);
  const Column *right = left ? columnOf(last) : nullptr;
  if (!right)
    return std::nullopt;
  unsigned leftWidth = widthOf(first), rightWidth = widthOf(last);
  Column values(count);
  for (size_t at = 0; at < count; ++at) {
    std::optional<APInt> value =
        arithmetic(APInt(64, (*left)[at]).trunc(leftWidth),
                   APInt(64, (*right)[at]).trunc(rightWidth));
    if (!value)
      return std::nullopt;
    values[at] = entryOf(*value);
  }
  return values;
}

const Column *Tabulator::columnOf(Value value) {
  if (auto known = columns.find(value); known != columns.end())
    return known->second.get();
  if (!value.getType().isIntOrIndex() || widthOf(value) > 64)
    return nullptr;
  std::optional<Column> column;
  if (auto result = dyn_cast<OpResult>(value))
    column = compute(result);
  else if (SmallVector<Value, 2> sources = sourcesOf(value);
           sources.size() == 1)
    return columnOf(sources[0]);
  std::unique_ptr<Column> &kept = columns[value];
  if (column)
    kept = std::make_unique<Column>(std::move(*column));
  return kept.get();
}
