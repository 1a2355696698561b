#include "frontend/host/SliceBuilder.h"

#include "dialects/stencil/Stencil.h"
#include "frontend/import/KernelBuilder.h"

namespace stencil::frontend {

Value SliceBuilder::unknown(mlir::Type type) {
  return mlir::UnrealizedConversionCastOp::create(ir, type, mlir::ValueRange())
      .getResult(0);
}

Value SliceBuilder::counter(mlir::Type type, Value first, Value end,
                            int64_t step) {
  Value value = unknown(type);
  counters[value] = {first, end, step};
  return value;
}

/// Whether it holds any index, so that a cast to or from it changes nothing.
static bool isWide(mlir::Type type) {
  return type.isIndex() ||
         (type.isInteger() && type.getIntOrFloatBitWidth() >= 32);
}

std::optional<SliceBuilder::Form> SliceBuilder::formOf(Value value) {
  if (!isWide(value.getType()))
    return std::nullopt;
  if (std::optional<int64_t> known = constantOf(value))
    return Form{ir.index(*known)};
  if (auto found = counters.find(value); found != counters.end()) {
    Form form{invariant(found->second.first)};
    form.factors[value] = ir.index(found->second.step);
    return form.start ? std::optional(form) : std::nullopt;
  }
  if (scratch->isAncestor(value.getParentBlock()->getParentOp()))
    return value.getDefiningOp() ? formOf(value.getDefiningOp()) : std::nullopt;
  return Form{value.getType().isIndex() ? value
                                        : ir.toIndex(value, ast.LongTy)};
}

std::optional<SliceBuilder::Form> SliceBuilder::formOf(mlir::Operation *op) {
  if (isa<SubscriptOp, arith::IndexCastOp, arith::IndexCastUIOp, arith::ExtSIOp,
          arith::ExtUIOp, arith::TruncIOp>(op))
    return formOf(op->getOperand(0));
  if (auto load = dyn_cast<memref::LoadOp>(op)) {
    Value slot = load.getMemRef();
    if (!load.getIndices().empty() || changing.contains(slot) ||
        scratch->isAncestor(slot.getParentBlock()->getParentOp()))
      return std::nullopt;
    return formOf(ir.loadSlot(slot));
  }
  // A guard in the statement may be what keeps a divisor from being 0.
  bool divides = isa<arith::RemSIOp, arith::RemUIOp, arith::DivSIOp,
                     arith::DivUIOp, arith::AndIOp>(op) &&
                 constantOf(op->getOperand(1)).value_or(0) > 0;
  if (!divides && !isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op))
    return std::nullopt;
  std::optional<Form> left = formOf(op->getOperand(0)),
                      right = formOf(op->getOperand(1));
  if (!left || !right)
    return std::nullopt;
  if (divides) {
    if (!left->factors.empty())
      return std::nullopt;
    return Form{ir.create(ir.getLoc(), op->getName().getIdentifier(),
                          {left->start, right->start}, ir.getIndexType())
                    ->getResult(0)};
  }
  if (isa<arith::MulIOp>(op)) {
    if (!right->factors.empty())
      std::swap(left, right);
    if (!right->factors.empty())
      return std::nullopt;
    left->start = ir.multiply(left->start, right->start);
    for (auto &[counter, factor] : left->factors)
      factor = ir.multiply(factor, right->start);
    return left;
  }
  auto combine = [&](Value one, Value other) {
    one = one ? one : ir.index(0);
    return isa<arith::AddIOp>(op) ? ir.add(one, other)
                                  : ir.subtract(one, other);
  };
  left->start = combine(left->start, right->start);
  for (auto [counter, factor] : right->factors) {
    Value sum = combine(left->factors.lookup(counter), factor);
    left->factors[counter] = sum;
  }
  return left;
}

Value SliceBuilder::invariant(Value value) {
  std::optional<Form> form = formOf(value);
  return form && form->factors.empty() ? form->start : Value();
}

Value SliceBuilder::countOf(const Counter &counter) {
  Value first = invariant(counter.first), end = invariant(counter.end);
  if (!first || !end)
    return {};
  int64_t step = std::abs(counter.step);
  Value room =
      counter.step > 0 ? ir.subtract(end, first) : ir.subtract(first, end);
  return ir.createOrFold<arith::DivSIOp>(ir.add(room, ir.index(step - 1)),
                                         ir.index(step));
}

void SliceBuilder::settle(HostSlice &slice) {
  mlir::OpBuilder::InsertionGuard guard(ir);
  ir.setInsertionPoint(scratch);
  Address &address = slice.address;
  Value bytes = std::exchange(slice.bytes, {});
  std::optional<Form> form = formOf(std::exchange(address.offset, {}));
  auto rows = llvm::map_to_vector(std::exchange(address.rows, {}),
                                  [&](Value row) { return formOf(row); });
  // A choice of buffer that the statement makes may be any of them.
  auto isChosenInside = [&](Value buffer) {
    auto load = buffer.getDefiningOp<memref::LoadOp>();
    return scratch->isAncestor(buffer.getParentBlock()->getParentOp()) &&
           (!load || !load.getIndices().empty() ||
            scratch->isAncestor(load.getMemRef().getDefiningOp()));
  };
  if (llvm::any_of(address.buffers, isChosenInside)) {
    address.buffers.clear();
    return;
  }
  for (Value &buffer : address.buffers)
    if (scratch->isAncestor(buffer.getParentBlock()->getParentOp()))
      buffer = ir.loadSlot(buffer.getDefiningOp<memref::LoadOp>().getMemRef());

  auto type = cast<mlir::MemRefType>(address.buffers[0].getType());
  if (!bytes || !form || type.getRank() != std::ssize(rows) + 1 ||
      llvm::is_contained(rows, std::nullopt) ||
      strandsOf(tableShapeOf(address.arrays[0]->element)->data).size() != 1)
    return;
  Value unit = ir.index(llvm::divideCeil(type.getElementTypeBitWidth(), 8));
  llvm::SetVector<Value> moving;
  for (const std::optional<Form> &row : rows)
    moving.insert_range(llvm::make_first_range(row->factors));
  size_t acrossRows = moving.size();
  moving.insert_range(llvm::make_first_range(form->factors));
  SmallVector<HostSlice::Repeat, 2> repeats;
  for (Value counter : moving) {
    auto factorIn = [&](const std::optional<Form> &index) {
      Value factor = index->factors.lookup(counter);
      return factor ? factor : ir.index(0);
    };
    repeats.push_back(
        {countOf(counters[counter]), ir.multiply(factorIn(form), unit)});
    if (!repeats.back().count)
      return;
    if (repeats.size() <= acrossRows)
      llvm::append_range(repeats.back().rowSteps,
                         llvm::map_range(rows, factorIn));
  }
  if ((slice.bytes = invariant(bytes))) {
    address.offset = form->start;
    for (const std::optional<Form> &row : rows)
      address.rows.push_back(row->start);
    slice.repeats = std::move(repeats);
  }
}

} // namespace stencil::frontend
