#include "lowering/model/CodeCost.h"

#include "dialects/csl/Halves.h"
#include "dialects/csl/Routine.h"
#include "dialects/csl_stencil/CslStencil.h"
#include "lowering/analysis/Dependence.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/Trips.h"
#include "lowering/analysis/View.h"
#include "lowering/model/MemoryUse.h"
#include "lowering/model/VectorForms.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace stencil;
using namespace stencil::model;
using csl::Builtin;

/// Only the rate matters here, which is one of these three.
static Builtin builtinWithRateOf(VectorKind kind, int64_t elementBytes) {
  if (kind == VectorKind::Maximum)
    return Builtin::fmaxs;
  bool multiplies =
      kind == VectorKind::Multiply || kind == VectorKind::MultiplyAdd;
  return multiplies && elementBytes == 4 ? Builtin::fmuls : Builtin::fadds;
}

double model::cyclesOfVector(VectorKind kind, ArrayRef<DsdOperand> operands,
                             Chip chip) {
  return workOfBuiltin(builtinWithRateOf(kind, operands[0].elementBytes),
                       operands, chip)
      .totalCycles();
}

static double mostOf(const LinearForm &count) {
  int64_t most = intervalOf(count).max;
  return Interval{0, most}.isBounded() ? double(std::max<int64_t>(most, 0))
                                       : kNominalTrips;
}

static DsdOperand operandOf(Value value) {
  if (!isa<MemRefType>(value.getType()))
    return {};
  View view = View::of(value);
  DsdOperand operand{.kind = DsdOperand::Memory,
                     .elementBytes =
                         bytesOf(storageTypeOf(view.elementType()), 1)};
  for (auto [size, stride] : llvm::zip_equal(view.sizes, view.strides)) {
    double count = mostOf(formOf(size));
    operand.elements *= count;
    // The axis with the smallest stride will go innermost.
    if (count > 1 && stride &&
        (!operand.stride || std::abs(stride) < std::abs(operand.stride)))
      operand.stride = stride;
  }
  return operand;
}

namespace {
class CodePricer {
public:
  CodePricer(Chip chip, KnownCycles known) : chip(chip), known(known) {}
  double cyclesOf(Operation *op);
  double cyclesAsMap(linalg::LinalgOp op);
  double cyclesAsLoops(linalg::LinalgOp op);

private:
  double cyclesOf(Region &region);
  double cyclesOf(const VectorOp &vector);
  double cyclesOf(csl::BuiltinOp builtin);
  double cyclesToDescribe(ValueRange values);

  Chip chip;
  KnownCycles known;
  /// The views whose descriptors have been paid for.
  SmallVector<View> described;
};
} // namespace

double CodePricer::cyclesOf(Region &region) {
  size_t outside = described.size();
  double cycles = 0;
  for (Operation &op : region.getOps())
    cycles += cyclesOf(&op);
  described.truncate(outside);
  return cycles;
}

double CodePricer::cyclesOf(const VectorOp &vector) {
  SmallVector<Value> values{vector.destination};
  llvm::append_range(values, vector.operands);
  return cyclesOfVector(vector.kind, llvm::map_to_vector(values, operandOf),
                        chip) +
         cyclesToDescribe(values);
}

double CodePricer::cyclesOf(csl::BuiltinOp builtin) {
  SmallVector<DsdOperand> operands;
  OpOperand &result = builtin->getOpOperand(0);
  for (OpOperand &use : builtin->getOpOperands()) {
    DsdOperand &operand = operands.emplace_back(operandOf(use.get()));
    if (operand.kind == DsdOperand::Value)
      continue;
    csl::Half half = csl::halfOf(use);
    if (half != csl::Half::None)
      operand.elementBytes = 2;
    if (half == csl::Half::Both)
      operand.elements *= 2;
    else if (half != csl::Half::None)
      operand.stride *= 2;
    // Skews will keep different operands in different banks.
    bool isInPlace = half == csl::halfOf(result) &&
                     View::of(use.get()) == View::of(result.get());
    operand.address = isInPlace ? 0 : 4 * use.getOperandNumber();
  }
  return workOfBuiltin(builtin.getKind(), operands, chip).totalCycles() +
         cyclesToDescribe(builtin.getArguments());
}

double CodePricer::cyclesAsMap(linalg::LinalgOp op) {
  SmallVector<Value> vectors;
  double perElement = cyclesOf(op->getRegion(0)) + double(op.getNumDpsInits());
  for (OpOperand &operand : op->getOpOperands()) {
    if (!op.payloadUsesValueFromOperand(&operand))
      continue;
    if (View::of(operand.get()).rank() == 0)
      ++perElement;
    else
      vectors.push_back(operand.get());
  }
  double elements = operandOf(vectors.front()).elements;
  // Each total is set before and read afterwards.
  return workOfMapping(vectors.size(), elements, chip).totalCycles() +
         elements * perElement + cyclesToDescribe(vectors) +
         2 * double(op.getNumDpsInits());
}

double CodePricer::cyclesToDescribe(ValueRange values) {
  double cycles = 0;
  for (Value value : values) {
    if (!isa<MemRefType>(value.getType()))
      continue;
    View view = View::of(value);
    if ((isFixedOnPe(view.offset) &&
         llvm::all_of(llvm::map_range(view.sizes, formOf), isFixedOnPe)) ||
        llvm::is_contained(described, view))
      continue;
    described.push_back(view);
    cycles += kDescriptorCycles;
  }
  return cycles;
}

double CodePricer::cyclesAsLoops(linalg::LinalgOp op) {
  double perTurn = kBackEdgeCycles + cyclesOf(op->getRegion(0));
  SmallVector<double> trips(op.getNumLoops(), 1);
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    View view = View::of(operand.get());
    // A slot becomes a variable.
    bool isSlot = view.rank() == 0 && view.base == operand.get();
    if (!isSlot)
      perTurn += kAccessCycles * (op.payloadUsesValueFromOperand(&operand) +
                                  op.isDpsInit(&operand));
    for (auto [size, index] : llvm::zip_equal(
             view.sizes, op.getMatchingIndexingMap(&operand).getResults()))
      if (auto loop = dyn_cast<AffineDimExpr>(index))
        trips[loop.getPosition()] = mostOf(formOf(size));
  }
  double cycles = perTurn;
  for (auto [depth, count] : llvm::enumerate(llvm::reverse(trips)))
    cycles = count * (cycles + (depth ? kBackEdgeCycles : 0));
  return cycles;
}

double CodePricer::cyclesOf(Operation *op) {
  if (std::optional<double> cycles = known ? known(op) : std::nullopt)
    return *cycles;
  if (std::optional<VectorOp> vector = VectorOp::match(op))
    return cyclesOf(*vector);
  if (auto builtin = dyn_cast<csl::BuiltinOp>(op))
    return cyclesOf(builtin);
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return isQuickerAsMap(op, chip) ? cyclesAsMap(structured)
                                    : cyclesAsLoops(structured);
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    double span = mostOf(linearFormOf(loop.getUpperBound()) -
                         linearFormOf(loop.getLowerBound()));
    double step = double(getConstantIntValue(loop.getStep()).value_or(1));
    return std::ceil(span / step) *
           (kBackEdgeCycles + cyclesOf(loop.getRegion()));
  }
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    Value condition = branch.getCondition();
    return !isFixedOnPe(LinearForm::atom(condition)) +
           std::max(isRare(condition) ? 0 : cyclesOf(branch.getThenRegion()),
                    cyclesOf(branch.getElseRegion()));
  }
  if (op->getNumRegions() == 0)
    return cyclesOfScalar(op);
  double cycles = isa<scf::WhileOp>(op) ? kBackEdgeCycles : 0;
  for (Region &region : op->getRegions())
    cycles += cyclesOf(region);
  return cycles;
}

double model::cyclesOf(Operation *op, Chip chip, KnownCycles known) {
  return CodePricer(chip, known).cyclesOf(op);
}

bool model::isQuickerAsMap(Operation *op, Chip chip) {
  auto reduction = dyn_cast<linalg::LinalgOp>(op);
  return isMappableReduction(op) &&
         CodePricer(chip, nullptr).cyclesAsMap(reduction) <
             CodePricer(chip, nullptr).cyclesAsLoops(reduction);
}

double model::cyclesOfScalar(Operation *op) {
  if (Access access{op})
    return llvm::all_of(access.indices(),
                        [](Value index) {
                          return getConstantIntValue(index).has_value();
                        })
               ? 1
               : kAccessCycles;
  // Sums of indices end up in the addresses of their users.
  if (op->hasTrait<OpTrait::ConstantLike>() ||
      op->hasTrait<OpTrait::IsTerminator>() || isa<csl_stencil::ClipOp>(op) ||
      llvm::any_of(op->getResultTypes(), llvm::IsaPred<MemRefType>) ||
      isa<linalg::IndexOp>(op) ||
      (isa<arith::AddIOp, arith::SubIOp>(op) &&
       op->getResult(0).getType().isIndex()))
    return 0;
  if (auto call = dyn_cast<csl::CallOp>(op))
    return call.getRoutine().cycles;
  // A double is computed by routines of the library.
  auto isDouble = llvm::IsaPred<Float64Type>;
  if (isa<arith::DivFOp, math::SqrtOp>(op) && isDouble(op->getResultTypes()[0]))
    return 280;
  if (isa<arith::ArithDialect>(op->getDialect()) &&
      (llvm::any_of(op->getOperandTypes(), isDouble) ||
       llvm::any_of(op->getResultTypes(), isDouble)))
    return isa<arith::AddFOp, arith::SubFOp, arith::MulFOp>(op) ? 100 : 30;
  return workOfScalar(op).totalCycles();
}
