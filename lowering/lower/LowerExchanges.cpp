#include "dialects/stencil/Combiners.h"
#include "lowering/analysis/View.h"
#include "lowering/lower/LibraryCalls.h"
#include "lowering/lower/LowerPasses.h"
#include "lowering/lower/Memory.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

namespace stencil {
#define GEN_PASS_DEF_LOWEREXCHANGESPASS
#include "lowering/lower/LowerPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;
using namespace csl_stencil;

static View withoutUnitAxes(View view) {
  for (unsigned axis = view.rank(); axis-- > 0;)
    if (view.size(axis) == 1)
      view = view.at(axis, 0);
  return view;
}

/// Calls a routine that moves `from` to `into`, whose arguments are `leading`,
/// the width and number of the elements, `trailing`, and the two descriptors.
static void transfer(LibraryBuilder &builder, const Twine &routine,
                     ValueRange leading, ValueRange trailing, View from,
                     View into) {
  from = withoutUnitAxes(from);
  into = withoutUnitAxes(into);
  OpBuilder::InsertionGuard guard(builder);
  while (std::max(from.collapsed().rank(), into.collapsed().rank()) >
         csl::DsdOp::kMaxRank) {
    auto loop =
        scf::ForOp::create(builder, builder.index(0),
                           builder.index(from.size(0)), builder.index(1));
    builder.setInsertionPointToStart(loop.getBody());
    from = from.at(0, LinearForm::atom(loop.getInductionVar()));
    into = into.at(0, LinearForm::atom(loop.getInductionVar()));
  }
  SmallVector<Value> arguments(leading);
  arguments.push_back(
      builder.index(8 * bytesOf(storageTypeOf(from.elementType()), 1)));
  arguments.push_back(builder.index(from.count()));
  llvm::append_range(arguments, trailing);
  for (const View &view : {from, into})
    arguments.push_back(view.collapsed().build(builder, builder.getLoc()));
  builder.call(routine, arguments);
}

static void shift(LibraryBuilder &builder, unsigned heading, const View &from,
                  const View &into) {
  transfer(builder, kHeadings[heading] + ".shift", {}, {}, from, into);
}

static void lower(HaloOp op) {
  LibraryBuilder builder(op);
  TileAttr tile = tileOf(op.getWindow().getType());
  ArrayRef<int64_t> axes = tile.getGrid().getAxes(), depths = op.getDepths();
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    // Corners travel along x first, and then along y as part of the x halo.
    View window = View::of(op.getWindow());
    unsigned across = 1 - dim;
    bool wide = dim == 1 && op.getCorners();
    if (axes[across] != kReplicated)
      window = window.slice(
          axes[across], tile.getBefore()[across] - (wide ? depths[0] : 0),
          tile.getSize()[across] + (wide ? depths[0] + depths[1] : 0));

    // A halo deeper than the tile takes several hops, each passing on the last.
    int64_t size = tile.getSize()[dim], first = tile.getBefore()[dim];
    for (unsigned after : {0, 1})
      for (int64_t done = 0; done < depths[2 * dim + after]; done += size) {
        int64_t lines = std::min(size, depths[2 * dim + after] - done);
        int64_t into = after ? first + size + done : first - done - lines;
        shift(builder, 2 * dim + after,
              window.slice(axes[dim], after ? into - size : into + size, lines),
              window.slice(axes[dim], into, lines));
      }
  }
}

static View replaceByBuffer(LibraryBuilder &builder, Value result) {
  Value buffer =
      memref::AllocOp::create(builder, cast<MemRefType>(result.getType()));
  result.replaceAllUsesWith(buffer);
  return View::of(buffer);
}

static void lower(PrefetchOp op) {
  LibraryBuilder builder(op);
  View rows = replaceByBuffer(builder, op);
  SmallVector<Neighbour> swaps = neighboursOf(op.getSwaps());
  for (auto [row, neighbour] : llvm::enumerate(swaps)) {
    const Neighbour *relay = llvm::find(swaps, relayOf(neighbour));
    shift(builder, headingFrom(neighbour),
          relay == swaps.end() ? View::of(op.getInput())
                               : rows.at(0, relay - swaps.begin()),
          rows.at(0, row));
  }
}

static void lower(BroadcastOp op) {
  LibraryBuilder builder(op);
  transfer(builder, "broadcast", builder.index(op.getDim()),
           {resize(builder, op.getLoc(), op.getOwner(), builder.getI16Type()),
            builder.index(op.getFirst()), builder.index(op.getLast())},
           View::of(op.getInput()), replaceByBuffer(builder, op));
}

static void lower(StreamOp op) {
  enum Start { FromSum, FromNothing, FromCentre };
  LibraryBuilder builder(op);
  Start start = op.getCentre() ? FromCentre : FromNothing;
  for (auto [heading, channel] : llvm::enumerate(kHeadings)) {
    SmallVector<Value> weights;
    int64_t terms = 0;
    for (auto [neighbour, weight] :
         llvm::zip_equal(neighboursOf(op.getSwaps()), op.getWeights())) {
      if (headingFrom(neighbour) != heading)
        continue;
      size_t hops = std::abs(neighbour[0] + neighbour[1]);
      weights.resize(std::max(weights.size(), hops), builder.f32(0));
      weights[hops - 1] = weight;
      terms |= 1 << (hops - 1);
    }
    if (weights.empty())
      continue;
    View sum = View::of(op.getSum());
    builder.call(
        channel + ".stream",
        {builder.index(weights.size()), builder.index(terms),
         builder.index(start), builder.index(sum.count()), op.getField(),
         op.getSum(),
         buildTable(builder, op.getLoc(), channel + "_weights", weights),
         start == FromCentre ? op.getCentre() : builder.f32(0)});
    start = FromSum;
  }
}

static constexpr Neighbour kCross[] = {{-1, 0}, {1, 0}, {0, -1}, {0, 1}};

/// The multicast takes the queues of the four channels, so it serves only a
/// kernel that exchanges nothing else.
static bool onlySumsCrosses(func::FuncOp function) {
  return !function
              .walk([](Operation *op) {
                auto stream = dyn_cast<StreamOp>(op);
                bool fits = !isa<HaloOp, PrefetchOp, BroadcastOp, AllReduceOp,
                                 ApplyOp, csl::CallOp>(op);
                if (stream) {
                  SmallVector<Neighbour> swaps =
                      neighboursOf(stream.getSwaps());
                  fits = std::ranges::is_permutation(swaps, kCross);
                }
                return fits ? WalkResult::advance() : WalkResult::interrupt();
              })
              .wasInterrupted();
}

static void lowerToMulticast(StreamOp op) {
  LibraryBuilder builder(op);
  SmallVector<Neighbour> swaps = neighboursOf(op.getSwaps());
  SmallVector<Value> arguments{builder.boolean(bool(op.getCentre())),
                               builder.index(View::of(op.getSum()).count()),
                               op.getField(), op.getSum()};
  for (Neighbour neighbour : kCross)
    arguments.push_back(
        op.getWeights()[llvm::find(swaps, neighbour) - swaps.begin()]);
  arguments.push_back(op.getCentre() ? op.getCentre() : builder.f32(0));
  builder.call("cross.stream", arguments);
  op.erase();
}

static void lower(AllReduceOp op) {
  LibraryBuilder builder(op);
  auto combiners = llvm::map_to_vector(
      op.getCombiners().getAsRange<CombinerAttr>(),
      [](CombinerAttr combiner) { return combiner.getValue(); });
  // The fabric can add floats or take their maximum as they pass. No partial
  // result is a NaN, so a minimum is the negated maximum of the negations.
  auto isExtreme = [](Combiner combiner) {
    return combiner == Combiner::MinFloat || combiner == Combiner::MaxFloat;
  };
  bool extremes = isExtreme(combiners[0]);
  bool inFabric =
      llvm::all_of(op.getResultTypes(), llvm::IsaPred<Float32Type>) &&
      llvm::all_equal(llvm::map_range(combiners, isExtreme));
  Type word = inFabric ? Type(builder.getF32Type()) : builder.getI32Type();
  auto convert = [&](unsigned i, Value value, Type type) -> Value {
    if (inFabric && combiners[i] == Combiner::MinFloat)
      return arith::NegFOp::create(builder, value);
    return builder.createOrFold<arith::BitcastOp>(type, value);
  };
  auto put = [&](Value buffer, unsigned i, Value value) {
    memref::StoreOp::create(builder, convert(i, value, word), buffer,
                            builder.index(i));
  };
  auto get = [&](Value buffer, unsigned i) {
    return convert(i, memref::LoadOp::create(builder, buffer, builder.index(i)),
                   op.getType(i));
  };

  auto type = MemRefType::get({std::ssize(combiners)}, word);
  Value values = memref::AllocOp::create(builder, type);
  Value count = builder.index(combiners.size());
  for (auto [i, value] : llvm::enumerate(op.getValues()))
    put(values, i, value);
  if (inFabric) {
    builder.call("all_reduce", {builder.boolean(extremes), count, values});
  } else {
    Value others = memref::AllocOp::create(builder, type);
    csl::CallOp call = builder.call("all_reduce_with", {count, values, others});
    OpBuilder::InsertionGuard guard(builder);
    builder.createBlock(&call.getCallback());
    for (auto [i, combiner] : llvm::enumerate(combiners)) {
      Value own = get(values, i), other = get(others, i);
      put(values, i,
          buildCombination(builder, op.getLoc(), combiner, own, other));
    }
  }
  for (OpResult result : op.getResults())
    result.replaceAllUsesWith(get(values, result.getResultNumber()));
}

namespace {
struct LowerExchanges : stencil::impl::LowerExchangesPassBase<LowerExchanges> {
  void runOnOperation() override {
    auto fabric = getOperation()->getAttrOfType<DenseI64ArrayAttr>(kFabricAttr);
    if (fabric && *llvm::min_element(fabric.asArrayRef()) > 2 &&
        onlySumsCrosses(getOperation()))
      getOperation().walk(lowerToMulticast);
    getOperation().walk([&](Operation *op) {
      if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>)) {
        op->emitOpError("must work on buffers");
        return signalPassFailure();
      }
      TypeSwitch<Operation *>(op)
          .Case<HaloOp, PrefetchOp, BroadcastOp, StreamOp, AllReduceOp>(
              [](auto exchange) {
                lower(exchange);
                exchange.erase();
              });
    });
  }
};
} // namespace
