#include "dialects/csl/library/Exchanges.h"
#include "dialects/csl/library/Transfers.h"
#include "dialects/stencil/FarReads.h"
#include "dialects/stencil/Levels.h"
#include "dialects/stencil/SourceNames.h"
#include "lowering/analysis/BufferNames.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/View.h"
#include "lowering/lower/LibraryCalls.h"
#include "lowering/lower/LowerPasses.h"
#include "lowering/lower/Memory.h"
#include "lowering/lower/RoundWriter.h"
#include "lowering/model/RoundCosts.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

namespace stencil {
#define GEN_PASS_DEF_LOWEREXCHANGESPASS
#include "lowering/lower/LowerPasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;
using namespace csl_stencil;
using namespace csl::library;
using Route = TransferOp::Route;

static View withoutUnitAxes(View view) {
  for (unsigned axis = view.rank(); axis-- > 0;)
    if (view.size(axis) == 1)
      view = view.at(axis, 0);
  return view;
}

namespace {
struct Moved {
  StringRef parameter;
  View view;
  /// What its DSD adds to the name of the array.
  std::string suffix;
};
} // namespace

/// Calls a routine that moves elements between `views` of one shape, adding
/// them and their `bits` and `count` to its `arguments`.
static void transfer(LibraryBuilder &builder, const csl::Routine &routine,
                     SmallVector<NamedArgument> arguments,
                     SmallVector<Moved, 2> views) {
  auto all =
      llvm::map_range(views, [](Moved &moved) -> View & { return moved.view; });
  for (View &view : all)
    view = withoutUnitAxes(view);
  const View &first = views[0].view;
  OpBuilder::InsertionGuard guard(builder);
  while (llvm::any_of(all, [](const View &view) {
    return view.collapsed().rank() > csl::DsdOp::kMaxRank;
  })) {
    auto loop =
        scf::ForOp::create(builder, builder.index(0),
                           builder.index(first.size(0)), builder.index(1));
    builder.setInsertionPointToStart(loop.getBody());
    for (View &view : all)
      view = view.at(0, LinearForm::atom(loop.getInductionVar()));
  }
  arguments.emplace_back("bits",
                         csl::widthOf(storageTypeOf(first.elementType())));
  arguments.emplace_back("count", first.count());
  Location loc = builder.getLoc();
  for (auto &[parameter, view, suffix] : views)
    arguments.emplace_back(
        parameter,
        view.collapsed().build(builder, withName(loc, nameIn(loc) + suffix)));
  builder.call(routine, arguments);
}

/// The PEs in each row of a folded line, or 0.
static int64_t foldAround(Operation *op) {
  auto row = op->getParentOfType<func::FuncOp>()->getAttrOfType<IntegerAttr>(
      attr::kFold);
  return row ? row.getInt() : 0;
}

/// The heading that goes forwards along `dim`. The next goes back.
static unsigned headingAlong(unsigned dim, Operation *op) {
  return dim == 0 && foldAround(op) ? kAlongFold : 2 * dim;
}

static unsigned headingOf(Neighbour source, Operation *op) {
  unsigned dim = lastHopOf(source);
  return headingAlong(dim, op) + (source[dim] > 0);
}

namespace {
/// Data that moves on from the station at `source`.
struct Shift {
  Neighbour source;
  SmallVector<Moved, 2> views;
  /// It needs only what the shifts of earlier rounds bring.
  int64_t round = 0;
};
} // namespace

/// Whether each channel can hold all that `round` sends on it.
static bool fitsQueues(ArrayRef<Shift> round, int64_t queued) {
  std::array<int64_t, std::size(csl::kHeadingNames)> wavelets{};
  return llvm::all_of(round, [&](const Shift &shift) {
    return (wavelets[headingFrom(shift.source)] +=
            shift.views[0].view.count()) <= queued;
  });
}

/// Between stations, a channel may be left holding `queued` wavelets.
static void shiftAll(LibraryBuilder &builder, Operation *op, Extents pitch,
                     int64_t queued, MutableArrayRef<Shift> shifts) {
  bool onlyOddSend = op->hasAttr(attr::kEvenReceivers);
  if (pitch == kFinest && !foldAround(op) && !onlyOddSend) {
    for (const Shift &shift : shifts)
      transfer(builder, kShift, {{"heading", headingOf(shift.source, op)}},
               shift.views);
    return;
  }
  auto roleAlong = [&](unsigned dim, bool atOnce) {
    return builder
        .call(kRole, {{"heading", headingAlong(dim, op)},
                      {"pitch", pitch[dim]},
                      {"across", onlyOddSend ? 0 : pitch[1 - dim]},
                      {"at_once", atOnce}})
        .getResult();
  };
  // Stations are far apart, so the shifts of a round share their waits.
  std::ranges::stable_sort(shifts, {}, &Shift::round);
  while (!shifts.empty()) {
    ArrayRef<Shift> round = shifts.take_while(
        [&](const Shift &shift) { return shift.round == shifts[0].round; });
    bool atOnce = !onlyOddSend && fitsQueues(round, queued);
    for (int turn : llvm::seq<int>(onlyOddSend, 2))
      for (const Shift &shift : round)
        transfer(builder, kHop,
                 {{"heading", headingOf(shift.source, op)},
                  {"own_role", roleAlong(lastHopOf(shift.source), atOnce)},
                  {"turn", turn}},
                 shift.views);
    shifts = shifts.drop_front(round.size());
  }
}

/// A shift that may only send, or only receive.
static void lowerShift(LibraryBuilder &builder, TransferOp op,
                       SmallVector<Moved, 2> views) {
  Shift shift{{op.getBy()[0], op.getBy()[1]}, std::move(views)};
  if (shift.views.size() == 2)
    return shiftAll(builder, op, op.getPitches(), /*queued=*/0, shift);
  unsigned heading = headingOf(shift.source, op);
  int64_t pitch = op.getPitches()[lastHopOf(shift.source)];
  if (pitch == 1 && heading < kAlongFold)
    return transfer(builder, op.getFrom() ? kSend : kReceive,
                    {{"heading", heading}}, shift.views);
  transfer(builder, op.getFrom() ? kFarSend : kFarReceive,
           {{"heading", heading}, {"pitch", pitch}}, shift.views);
}

static void fillHalo(TransferOp op, int64_t queued) {
  LibraryBuilder builder(op);
  TileAttr tile = tileOf(op.getFrom().getType());
  ArrayRef<int64_t> axes = tile.getGrid().getAxes(), depths = op.getBy();
  std::vector<Shift> shifts;
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    // Corners travel along x first, and then along y as part of the x halo.
    View window = View::of(op.getFrom());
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
        Neighbour side{}, opposite{};
        side[dim] = after ? 1 : -1;
        opposite[dim] = -side[dim];
        shifts.push_back(
            {side,
             {{"from", window.slice(axes[dim], into - side[dim] * size, lines),
               suffixOf(opposite) + "_edge"},
              {"into", window.slice(axes[dim], into, lines),
               suffixOf(side) + "_halo"}},
             done / size + (wide ? depths[0] + depths[1] : 0)});
      }
  }
  shiftAll(builder, op, op.getPitches(), queued, shifts);
}

static View replaceByBuffer(LibraryBuilder &builder, Value result) {
  Value buffer =
      memref::AllocOp::create(builder, cast<MemRefType>(result.getType()));
  result.replaceAllUsesWith(buffer);
  return View::of(buffer);
}

static void lower(PrefetchOp op, bool hasRounds, int64_t queued) {
  LibraryBuilder builder(op);
  View rows = replaceByBuffer(builder, op);
  SmallVector<Neighbour> swaps = neighboursOf(op.getSwaps());
  auto column = [&](StringRef parameter, Neighbour neighbour) -> Moved {
    return {parameter,
            neighbour == Neighbour{}
                ? View::of(op.getInput())
                : rows.at(0, llvm::find(swaps, neighbour) - swaps.begin()),
            suffixOf(neighbour)};
  };
  Extents pitch = kFinest;
  if (auto given = op->getAttrOfType<DenseI64ArrayAttr>(attr::kPitch))
    llvm::copy(given.asArrayRef().take_front(kGridRank), pitch.begin());
  bool multicasts =
      pitch == kFinest && !op->hasAttr(attr::kEvenReceivers) &&
      canMulticast(op, swaps) &&
      !(hasRounds && View::of(op.getInput()).count() <= model::kShortColumn);
  if (multicasts)
    transfer(builder, kGatherCross, {},
             {column("from", {}), column("west", kCross[0]),
              column("east", kCross[1]), column("north", kCross[2]),
              column("south", kCross[3])});
  std::vector<Shift> shifts;
  for (Neighbour neighbour : swaps)
    if (!multicasts || relayOf(neighbour) != Neighbour{})
      shifts.push_back(
          {neighbour,
           {column("from", relayOf(neighbour)), column("into", neighbour)},
           std::abs(neighbour[0]) + std::abs(neighbour[1])});
  shiftAll(builder, op, pitch, queued, shifts);
}

static void broadcast(LibraryBuilder &builder, unsigned dim, Value owner,
                      Interval receivers, SmallVector<Moved, 2> views) {
  transfer(builder, kBroadcast,
           {{"dim", dim},
            {"owner",
             resize(builder, builder.getLoc(), owner, builder.getI16Type())},
            {"first", receivers.min},
            {"last", receivers.max}},
           std::move(views));
}

static View allocateLikeSource(LibraryBuilder &builder, TransferOp op) {
  auto type = cast<MemRefType>(op.getFrom().getType());
  return View::of(memref::AllocOp::create(
      builder, MemRefType::get(type.getShape(), type.getElementType())));
}

/// Cuts across the rows of a folded line: along x, and then along y.
static void broadcastFolded(LibraryBuilder &builder, TransferOp op,
                            ArrayRef<Moved> views) {
  int64_t width = foldAround(op), first = op.getBy()[1], last = op.getBy()[2];
  Value row =
      builder.createOrFold<arith::DivSIOp>(op.getOwner(), builder.index(width));
  LinearForm within = linearFormOf(op.getOwner()) - linearFormOf(row) * width;
  Value isOdd = builder.createOrFold<arith::CmpIOp>(
      arith::CmpIPredicate::ne,
      builder.createOrFold<arith::AndIOp>(row, builder.index(1)),
      builder.index(0));
  Value backwards = (within * -1 + (width - 1)).build(builder, op.getLoc());
  Value column = builder.createOrFold<arith::SelectOp>(
      isOdd, backwards, within.build(builder, op.getLoc()));

  Interval rows{first / width, last / width}, columns{0, width - 1};
  if (rows.isConstant())
    columns = rows.min % 2 ? Interval{width - 1 - last % width,
                                      width - 1 - first % width}
                           : Interval{first % width, last % width};
  View halfway = allocateLikeSource(builder, op);
  broadcast(builder, 0, column, columns, {views[0], {"into", halfway, "_row"}});
  broadcast(builder, 1, row, rows, {{"from", halfway, "_row"}, views[1]});
}

/// The PEs that a route along the fold may cut across, if it may.
static std::optional<Extents> foldedRectangleOf(TransferOp op) {
  auto fabric =
      op->getParentOfType<func::FuncOp>()->getAttrOfType<DenseI64ArrayAttr>(
          kFabricAttr);
  if (headingAlong(op.getBy()[0], op) != kAlongFold || !fabric ||
      op.getPitches() != kFinest)
    return std::nullopt;
  return Extents{fabric[0], fabric[1]};
}

static void mirror(LibraryBuilder &builder, TransferOp op, int64_t sum,
                   SmallVector<Moved, 2> views) {
  unsigned dim = op.getBy()[0];
  std::optional<Extents> rectangle = foldedRectangleOf(op);
  if (!rectangle || !mirrorCutsAcross(sum, *rectangle))
    return transfer(builder, kMirror,
                    {{"heading", headingAlong(dim, op)},
                     {"pitch", op.getPitches()[dim]},
                     {"sum", sum}},
                    views);
  views.push_back({"spare", allocateLikeSource(builder, op), "_spare"});
  transfer(builder, kFoldedMirror, {{"sum", sum}}, views);
}

static void slide(LibraryBuilder &builder, TransferOp op,
                  SmallVector<Moved, 2> views) {
  ArrayRef<int64_t> by = op.getBy();
  int64_t dim = by[0], offset = by[1], first = by[2], last = by[3];
  std::optional<Extents> rectangle = foldedRectangleOf(op);
  if (!rectangle || !slideCutsAcross(offset, *rectangle))
    return transfer(builder, kSlide,
                    {{"heading", headingAlong(dim, op) + (offset > 0)},
                     {"pitch", op.getPitches()[dim]},
                     {"distance", std::abs(offset)},
                     {"first", first + offset},
                     {"last", last + offset}},
                    views);
  View halfway = allocateLikeSource(builder, op);
  mirror(builder, op, first + last + offset,
         {views[0], {"into", halfway, "_reversed"}});
  mirror(builder, op, first + last, {{"from", halfway, "_reversed"}, views[1]});
}

static void lower(TransferOp op, int64_t queued) {
  LibraryBuilder builder(op);
  SmallVector<Moved, 2> views;
  if (op.getFrom())
    views.push_back({"from", View::of(op.getFrom()), "_line"});
  if (op.getInto() || op.getCopy())
    views.push_back({"into",
                     op.getInto() ? View::of(op.getInto())
                                  : replaceByBuffer(builder, op.getCopy()),
                     "_copy"});
  ArrayRef<int64_t> by = op.getBy();
  switch (op.getKind()) {
  case Route::Shift:
    return lowerShift(builder, op, views);
  case Route::Halo:
    return fillHalo(op, queued);
  case Route::Broadcast:
    if (headingAlong(by[0], op) == kAlongFold)
      return broadcastFolded(builder, op, views);
    return broadcast(builder, by[0], op.getOwner(), {by[1], by[2]}, views);
  case Route::Spread:
  case Route::SpreadBack:
    return transfer(builder,
                    op.getKind() == Route::Spread ? kSpread : kSpreadBack,
                    {{"heading", headingAlong(by[0], op)},
                     {"pitch", op.getPitches()[by[0]]},
                     {"step", by[1]}},
                    views);
  case Route::Slide:
    return slide(builder, op, views);
  case Route::Mirror:
    return mirror(builder, op, by[1], views);
  case Route::Transpose:
    return transfer(builder, kTranspose,
                    {{"pitch_x", op.getPitches()[0]},
                     {"pitch_y", op.getPitches()[1]},
                     {"tile_x", by[2]},
                     {"tile_y", by[3]},
                     {"first", by[0]},
                     {"last", by[1]}},
                    views);
  }
}

static void streamCross(StreamOp op, ArrayRef<Neighbour> swaps) {
  LibraryBuilder builder(op);
  auto weightOf = [&](Neighbour neighbour) -> Value {
    return op.getWeights()[llvm::find(swaps, neighbour) - swaps.begin()];
  };
  Value centre = op.getCentre();
  builder.call(kStreamCross, {{"has_centre", bool(centre)},
                              {"count", View::of(op.getSum()).count()},
                              {"field", op.getField()},
                              {"sum", op.getSum()},
                              {"west", weightOf(kCross[0])},
                              {"east", weightOf(kCross[1])},
                              {"north", weightOf(kCross[2])},
                              {"south", weightOf(kCross[3])},
                              {"centre", centre ? centre : builder.f32(0)}});
}

/// At the start of the kernel, where CSE leaves one for all streams alike.
static Value buildSchedule(Operation *stream, unsigned heading, size_t radius) {
  LibraryBuilder builder(stream);
  if (radius == 1)
    return arith::ConstantIntOp::create(builder, 0, 32);
  auto kernel = stream->getParentOfType<func::FuncOp>();
  builder.setInsertionPointToStart(&kernel.getBody().front());
  builder.setLoc(
      withName(kernel.getLoc(), csl::kHeadingNames[heading] + "_plan"));
  return builder.call(kSchedule, {{"heading", heading}, {"radius", radius}})
      .getResult();
}

static void lower(StreamOp op) {
  SmallVector<Neighbour> swaps = neighboursOf(op.getSwaps());
  if (swaps.size() == std::size(kCross) && canMulticast(op, swaps))
    return streamCross(op, swaps);

  LibraryBuilder builder(op);
  ArmStart start = op.getCentre() ? FromCentre : FromNothing;
  for (auto [heading, channel] : llvm::enumerate(csl::kHeadingNames)) {
    SmallVector<Value> weights;
    int64_t terms = 0;
    for (auto [neighbour, weight] : llvm::zip_equal(swaps, op.getWeights())) {
      if (headingFrom(neighbour) != heading)
        continue;
      size_t hops = std::abs(neighbour[0] + neighbour[1]);
      weights.resize(std::max(weights.size(), hops), builder.f32(0));
      weights[hops - 1] = weight;
      terms |= 1 << (hops - 1);
    }
    if (weights.empty())
      continue;
    Value plan = buildSchedule(op, unsigned(heading), weights.size());
    builder.call(
        kStreamArm,
        {{"heading", heading},
         {"radius", weights.size()},
         {"terms", terms},
         {"start", start},
         {"count", View::of(op.getSum()).count()},
         {"field", op.getField()},
         {"sum", op.getSum()},
         {"weights",
          buildTable(builder, op.getLoc(), channel + "_weights", weights)},
         {"centre", start == FromCentre ? op.getCentre() : builder.f32(0)},
         {"plan", plan}});
    start = FromSum;
  }
}

/// The PEs of a pipeline lag behind each other, which rounds do not suit.
static bool hasPipeline(func::FuncOp kernel) {
  return kernel
      .walk([](TransferOp op) {
        return WalkResult(success(op.getKind() != Route::Shift));
      })
      .wasInterrupted();
}

namespace {
struct LowerExchanges : stencil::impl::LowerExchangesPassBase<LowerExchanges> {
  using LowerExchangesPassBase::LowerExchangesPassBase;

  void runOnOperation() override {
    bool hasRounds = rounds && !hasPipeline(getOperation());
    int64_t queued = rounds ? model::queuedWaveletsOf(chip) : 0;
    SmallVector<Operation *> exchanges;
    getOperation().walk([&](Operation *op) {
      if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>)) {
        op->emitOpError("must work on buffers");
        return signalPassFailure();
      }
      if (isa<TransferOp, PrefetchOp, StreamOp, AllReduceOp>(op))
        exchanges.push_back(op);
    });
    for (Operation *op : exchanges) {
      TypeSwitch<Operation *>(op)
          .Case([&](TransferOp transfer) { lower(transfer, queued); })
          .Case([&](PrefetchOp fetch) { lower(fetch, hasRounds, queued); })
          .Case([&](StreamOp sum) {
            if (!hasRounds || !writeAsRound(sum, chip))
              lower(sum);
          })
          .Case([](AllReduceOp reduce) { lowerAllReduce(reduce); });
      op->erase();
    }
    if (hasRounds)
      gatherIntoRounds(getOperation(), chip);
  }
};
} // namespace
