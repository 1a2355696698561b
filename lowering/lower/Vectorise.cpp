#include "lowering/lower/Banks.h"
#include "lowering/lower/LowerPasses.h"
#include "lowering/lower/Memory.h"
#include "lowering/lower/VectorCode.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/Utils/Utils.h"
#include "mlir/IR/PatternMatch.h"

namespace stencil {
#define GEN_PASS_DEF_VECTORISEPASS
#include "lowering/lower/LowerPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

namespace {
/// The vector form of a loop, placed before it until one of them is chosen.
struct Candidate {
  scf::ExecuteRegionOp code;
  double cycles = std::numeric_limits<double>::infinity();
};

struct Vectorise : stencil::impl::VectorisePassBase<Vectorise> {
  using VectorisePassBase::VectorisePassBase;

  void runOnOperation() override {
    freeBytes = freeBytesOf(getOperation(), factsOf(chip));
    improve(getOperation());
    unrollShortLoops();
  }

private:
  Candidate build(const Band &band, int64_t width);
  Candidate buildToFit(scf::ForOp loop);
  double improve(Operation *op);
  void unrollShortLoops();

  int64_t freeBytes = 0;
};
} // namespace

/// Runs the band in strips of `width` iterations, and then the remainder.
Candidate Vectorise::build(const Band &band, int64_t width) {
  scf::ForOp loop = band.loop();
  Location loc = loop.getLoc();
  OpBuilder builder(loop);
  Candidate candidate{
      scf::ExecuteRegionOp::create(builder, loc, loop.getResultTypes()), 0};
  builder.createBlock(&candidate.code.getRegion());

  int64_t step = *getConstantIntValue(loop.getStep());
  Strip rest{linearFormOf(loop.getLowerBound()),
             buildCount(builder, loc, loop.getLowerBound(),
                        loop.getUpperBound(), step),
             width};
  SmallVector<Value> accumulators(loop.getInitArgs());
  auto index = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, loc, value);
  };
  if (width < capacityOf(loop)) {
    Value strips =
        builder.createOrFold<arith::DivSIOp>(loc, rest.count, index(width));
    accumulators =
        scf::ForOp::create(
            builder, loc, index(0), strips, index(1), accumulators,
            [&](OpBuilder &body, Location, Value strip, ValueRange carried) {
              VectorCode code = buildVectorCode(
                  body, band,
                  {rest.first + LinearForm::atom(strip) * (width * step),
                   index(width), width},
                  carried, factsOf(chip), strict);
              candidate.cycles = (code.cycles + kBackEdgeCycles) *
                                 double(capacityOf(loop)) / double(width);
              scf::YieldOp::create(body, loc, code.accumulators);
            })
            .getResults();
    rest.first += linearFormOf(strips) * (width * step);
    rest.count =
        builder.createOrFold<arith::RemSIOp>(loc, rest.count, index(width));
  }
  VectorCode code =
      buildVectorCode(builder, band, rest, accumulators, factsOf(chip), strict);
  candidate.cycles = std::max(candidate.cycles, code.cycles);
  scf::YieldOp::create(builder, loc, code.accumulators);
  return candidate;
}

/// Nearly equal strips of at most `most`, which all start in the same bank.
static int64_t stripWidthOf(int64_t count, int64_t most) {
  int64_t unit = most < kBankWords ? 1 : kBankWords;
  int64_t strips = llvm::divideCeil(count, llvm::alignDown(most, unit));
  return llvm::alignTo(llvm::divideCeil(count, strips), unit);
}

Candidate Vectorise::buildToFit(scf::ForOp loop) {
  std::unique_ptr<Band> band = Band::analyse(loop, strict);
  for (int64_t width = band ? capacityOf(loop) : 0; width > 1;) {
    Candidate candidate = build(*band, width);
    int64_t bytes = planScratch(candidate.code).bytes();
    int64_t room = freeBytes - codeBytesOf(candidate.code);
    if (bytes == 0 || bytes <= room)
      return candidate;
    candidate.code.erase();
    int64_t most = std::min(width - 1, width * room / bytes);
    width = most < 2 ? 0 : stripWidthOf(capacityOf(loop), most);
  }
  return {};
}

/// Vectorises what pays in `op`, and gives its modelled time.
double Vectorise::improve(Operation *op) {
  if (op->getNumRegions() == 0 || isa<linalg::GenericOp>(op))
    return scalarCyclesOf(op);
  auto loop = dyn_cast<scf::ForOp>(op);
  Candidate candidate = loop ? buildToFit(loop) : Candidate();

  double cycles = kBackEdgeCycles;
  for (Region &region : op->getRegions())
    for (Operation *inner :
         llvm::to_vector(llvm::make_pointer_range(region.getOps())))
      cycles += improve(inner);
  cycles *= loop ? std::max<int64_t>(capacityOf(loop), 1) : 1;

  if (cycles <= candidate.cycles) {
    if (candidate.code)
      candidate.code.erase();
    return cycles;
  }
  freeBytes -=
      std::max<int64_t>(0, codeBytesOf(candidate.code) - codeBytesOf(op));
  IRRewriter rewriter(op);
  Block &code = candidate.code.getRegion().front();
  Operation *yield = code.getTerminator();
  rewriter.inlineBlockBefore(&code, op);
  rewriter.replaceOp(op, yield->getOperands());
  yield->erase();
  candidate.code.erase();
  return candidate.cycles;
}

/// Unrolled, a loop's descriptors are constants that need no updating.
void Vectorise::unrollShortLoops() {
  int64_t spareBytes = freeBytesOf(getOperation(), factsOf(chip)) / 2;
  getOperation().walk([&](scf::ForOp loop) {
    constexpr int64_t kMostBytes = 8192;
    if (!loop->removeAttr(kUnrollAttr) || !loop.getStaticTripCount() ||
        !loop.getOps<scf::ForOp>().empty())
      return;
    int64_t bytes = codeBytesOf(loop) * capacityOf(loop);
    if (bytes <= std::min(kMostBytes, spareBytes) &&
        succeeded(loopUnrollFull(loop)))
      spareBytes -= bytes;
  });
}
