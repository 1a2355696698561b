// The rates are the published ones that docs/internals/simulator-evidence.md
// lists.
#include "lowering/model/Costs.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace mlir;
using namespace stencil;
using namespace stencil::model;
using csl::Builtin;

constexpr int64_t kBankRowBytes = 16;

double Work::totalCycles() const {
  return std::accumulate(cycles.begin(), cycles.end(), 0.0);
}

void Work::add(const Work &other, double times) {
  for (auto [own, added] : llvm::zip_equal(cycles, other.cycles))
    own += times * added;
  operations += times * other.operations;
  waveletsIn += times * other.waveletsIn;
  waveletsOut += times * other.waveletsOut;
}

static double cyclesToLoadRegisters(Chip chip) {
  return chip == Chip::Wse2 ? 5 : 6;
}

static bool advances(const DsdOperand &operand) {
  return operand.kind == DsdOperand::Memory && operand.stride != 0;
}

/// Whether two sources in memory halve the rate. A multiply has a port to
/// spare unless both are in one bank; SIMD lanes use both ports already.
static bool halvesRate(const DsdOperand &a, const DsdOperand &b, bool isSimd,
                       Chip chip) {
  std::optional<int64_t> apart;
  if (a.address && b.address && a.stride == b.stride)
    apart = std::abs(*a.address - *b.address) % kBankRowBytes;
  if (!isSimd)
    return apart == 0;
  return chip == Chip::Wse3 || apart != kBankRowBytes / 2;
}

static double cyclesForStrides(ArrayRef<DsdOperand> operands) {
  double wide = 0, narrow = 0;
  for (const DsdOperand &operand : operands) {
    int64_t stride = std::abs(operand.stride), residue = stride % 8;
    if (operand.kind != DsdOperand::Memory || stride < 2)
      continue;
    if (operand.elementBytes == 4)
      wide += (1 + (stride % 4 == 0) + (residue == 0)) / 3.0;
    else if (llvm::is_contained({0, 1, 4, 7}, residue))
      narrow = std::max(narrow, residue ? 0.5 : 1);
  }
  return std::max(wide, narrow);
}

Work model::workOfBuiltin(Builtin kind, ArrayRef<DsdOperand> operands,
                          Chip chip) {
  const DsdOperand &destination = operands.front();
  bool isMaximum = kind == Builtin::fmaxs || kind == Builtin::fmaxh;
  bool isSimd = kind != Builtin::fmuls && kind != Builtin::fmacs &&
                !(isMaximum && chip == Chip::Wse2);
  double elements = 0, sending = 0, receiving = 0;
  for (const DsdOperand &operand : operands) {
    if (operand.kind != DsdOperand::Value)
      elements = std::max(elements, operand.elements);
    if (operand.kind == DsdOperand::Fabric)
      (&operand == &destination ? sending : receiving) = 1;
  }

  // The rate that the operation has at best.
  double bytesPerCycle = 4.0 * double(factsOf(chip).movesPerCycle);
  double best = isSimd ? double(operands[1].kind == DsdOperand::Memory
                                    ? operands[1].elementBytes
                                    : destination.elementBytes) /
                             bytesPerCycle
                       : 1;
  if (llvm::is_contained(
          {Builtin::sll16, Builtin::slr16, Builtin::sar16, Builtin::xp162fs},
          kind))
    best = chip == Chip::Wse2 ? 1 : 0.25;
  double actual = best;
  if (operands.size() > 2 && advances(operands[1]) && advances(operands[2]) &&
      halvesRate(operands[1], operands[2], isSimd, chip)) {
    actual *= 2;
    best = isSimd && chip == Chip::Wse3 ? actual : best;
  }
  if (sending + receiving > 0 || !advances(destination))
    best = std::max(best, 1.0);
  actual = std::max({actual, best, cyclesForStrides(operands)});
  for (const DsdOperand &source : operands.drop_front())
    if (source.isMem4d && source.stride == 0)
      actual = std::max(actual, chip == Chip::Wse2 ? 1.35 : 1.6);

  Work work{.operations = elements,
            .waveletsIn = receiving * elements,
            .waveletsOut = sending * elements};
  work.cycles[Vector] = std::ceil(best * elements);
  work.cycles[Clashes] = std::ceil(actual * elements) - work.cycles[Vector];
  work.cycles[SetUp] = cyclesToLoadRegisters(chip);
  // WSE-3 is slow to start a wide 16-bit operation that is not in place.
  auto sources = llvm::make_filter_range(operands.drop_front(), advances);
  if (chip == Chip::Wse3 && destination.elementBytes == 2 && actual < 1 &&
      llvm::none_of(
          sources,
          [&](const DsdOperand &source) {
            return source.address == destination.address;
          }))
    work.cycles[SetUp] += 18.0 * double(llvm::range_size(sources));
  return work;
}

Work model::workOfMapping(size_t vectors, double elements, Chip chip) {
  Work work;
  work.cycles[SetUp] = double(vectors) * cyclesToLoadRegisters(chip);
  work.cycles[Scalar] = double(vectors) * elements;
  return work;
}

static double cyclesOfDivision(Operation *op) {
  APInt divisor;
  return matchPattern(op->getOperands().back(), m_ConstantInt(&divisor)) &&
                 divisor.isPowerOf2()
             ? 1
             : kDivideCycles;
}

/// Whether float arithmetic needs the result of the instruction before it.
static bool stalls(Operation *op) {
  // An operand with one use is printed in place, so the last such comes last.
  for (Value operand : llvm::reverse(op->getOperands()))
    if (Operation *source = operand.getDefiningOp();
        source && source->getBlock() == op->getBlock() && operand.hasOneUse())
      return isa<arith::AddFOp, arith::SubFOp, arith::MulFOp>(source);
  return false;
}

static bool isIndexed(ValueRange indices) {
  return !llvm::all_of(indices, csl::isComptime);
}

Work model::workOfScalar(Operation *op) {
  using namespace arith;
  Work work;
  work.cycles[Scalar] =
      TypeSwitch<Operation *, double>(op)
          .Case<DivFOp, DivSIOp, DivUIOp, RemSIOp, RemUIOp, math::SqrtOp,
                math::RsqrtOp>(cyclesOfDivision)
          .Case<math::ExpOp, math::LogOp, math::PowFOp, math::SinOp,
                math::CosOp, math::TanhOp>([](auto) { return 150; })
          .Case<AddFOp, SubFOp, MulFOp>(
              [](Operation *op) { return 1 + stalls(op); })
          .Case([](memref::LoadOp load) {
            return isIndexed(load.getIndices()) ? 4 : 1;
          })
          .Case([](memref::StoreOp store) {
            return isIndexed(store.getIndices()) ? 2 : 1;
          })
          .Case<math::CeilOp, math::FloorOp>([](auto) { return 8; })
          .Case<MinSIOp, MaxSIOp, MinUIOp, MaxUIOp>([](auto) { return 2; })
          .Case<IndexCastOp, IndexCastUIOp, BitcastOp, ExtSIOp,
                memref::GetGlobalOp>([](auto) { return 0; })
          .Default(1.0);
  work.operations =
      isa<math::MathDialect>(op->getDialect()) ||
      isa<AddFOp, SubFOp, MulFOp, DivFOp, NegFOp, AddIOp, SubIOp, MulIOp,
          DivSIOp, DivUIOp, RemSIOp, RemUIOp, AndIOp, OrIOp, XOrIOp>(op);
  return work;
}
