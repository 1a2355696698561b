#include "lowering/raise/Mapper.h"

#include "lowering/analysis/PointLists.h"
#include "lowering/analysis/Slices.h"
#include "lowering/raise/Reads.h"
#include "lowering/raise/Series.h"
#include "lowering/raise/Sweeps.h"

#include "mlir/IR/Remarks.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace stencil;

/// A series stays whole on every PE while there is room. Then those past each
/// of these sizes are cut up in turn.
constexpr std::array<int64_t, 2> kSeriesBytes{8192, 512};

static void markParallelLoops(SweepOp sweep) {
  sweep.walk([](scf::ForOp loop) {
    SmallVector<Access> accesses = accessesIn(loop);
    for (Access store : accesses)
      for (Access other : accesses)
        if (store.isStore() && store.type() == other.type() &&
            mayOverlap(store, other, loop, Iteration::Different))
          return;
    loop->setAttr(attr::kParallel, UnitAttr::get(loop.getContext()));
  });
}

/// The sweep of each float sum that spans PEs, and so loses the source's order.
static SmallVector<SweepOp> reorderedSumsIn(func::FuncOp function) {
  SmallVector<SweepOp> sums;
  function.walk([&](SweepOp sweep) {
    for (auto [i, type] : llvm::enumerate(sweep.getResultTypes()))
      if (isa<FloatType>(type) && sweep.getCombiner(i) == Combiner::Add)
        sums.push_back(sweep);
  });
  return sums;
}

FailureOr<std::vector<Mapper::Choice>> Mapper::choices() {
  std::vector<Choice> found;
  const ArrayGroup *principal = directions.principal();
  if (!principal)
    return std::vector<Choice>{{}};

  if (!options.distribute.empty()) {
    Choice &choice = found.emplace_back();
    SmallVector<unsigned> numbering = directions.numbering(options.distribute);
    int64_t rank = std::ssize(numbering);
    for (int64_t axis : options.distribute) {
      if (axis >= 0 && axis < rank && choice.size() < kGridRank &&
          !llvm::is_contained(choice, numbering[axis])) {
        choice.push_back(numbering[axis]);
        continue;
      }
      InFlightDiagnostic error = emitError(kernel.getLoc());
      error << "--distribute cannot use axis " << axis << " of '"
            << arrayNameOf(principal->roots.front()) << "'";
      error.attachNote(kernel.getLoc())
          << "name one or two different axes from 0 to " << rank - 1;
      return failure();
    }
    return found;
  }

  SmallVector<unsigned> candidates = directions.candidates();
  for (auto [number, first] : llvm::enumerate(candidates))
    for (unsigned second : llvm::drop_begin(candidates, number + 1))
      found.push_back({first, second});
  for (unsigned direction : candidates)
    found.push_back({direction});
  return found;
}

void Mapper::finish(Raising &raising) const {
  raising.estimate =
      std::make_unique<model::Estimate>(*raising.function, options);
  if (options.strictFloats)
    raising.reorderedSums = reorderedSumsIn(*raising.function).size();
}

std::shared_ptr<Raising> Mapper::raise(const Choice &choice) {
  auto raising = std::make_shared<Raising>(Raising{choice, 0, kernel.clone()});
  func::FuncOp function = *raising->function;
  directions.apply(function, choice);
  if (MaybeObstacle obstacle = formSweeps(function, choice.size())) {
    obstacles.emplace_back(choice, std::move(*obstacle));
    return nullptr;
  }
  IRRewriter rewriter(kernel.getContext());
  (void)runRegionDCE(rewriter, function.getBody());
  function.walk(markParallelLoops);
  finish(*raising);
  return raising;
}

/// Null if no further series is cut.
std::shared_ptr<Raising> Mapper::cutSeries(const Raising &whole,
                                           size_t cuts) const {
  auto raising = std::make_shared<Raising>(
      Raising{whole.directions, cuts, whole.function.get().clone()});
  Extents grid = whole.estimate->grid();
  if (!spreadSeries(*raising->function,
                    ArrayRef(grid).take_front(whole.directions.size()),
                    kSeriesBytes[cuts - 1]))
    return nullptr;
  finish(*raising);
  return raising;
}

std::vector<Mapping>
Mapper::mappingsOf(const std::shared_ptr<const Raising> &raising) const {
  const model::Estimate &estimate = *raising->estimate;
  Extents fabric = fabricOf(options);
  bool hasTwoAxes = raising->directions.size() == kGridRank;
  SmallVector<TileChoice, 5> tilings;
  bool isTurned = false;
  if (!options.tile.empty()) {
    tilings = {judgeTile(
        estimate, {options.tile[0], hasTwoAxes ? options.tile.back() : 1},
        fabric, options)};
  } else {
    tilings = chooseTiles(estimate, fabric, options);
    int64_t side = std::min(fabric[0], fabric[1]);
    if (hasTwoAxes && options.distribute.empty() && fabric[0] != fabric[1] &&
        *llvm::max_element(estimate.grid()) > side) {
      auto turned = chooseTiles(estimate, {fabric[1], fabric[0]}, options);
      isTurned = turned.front().isUsable() &&
                 turned.front().isBetterThan(tilings.front());
      tilings = isTurned ? turned : tilings;
    }
  }

  std::vector<Mapping> mappings;
  for (TileChoice tiling : tilings) {
    mappings.push_back({raising, tiling, isTurned});
    if (options.exchange != Exchange::Auto || options.chunks ||
        !estimate.tilingOf(tiling.tile).columns)
      continue;
    double buffered = estimate.cycles(tiling.tile, Exchange::Buffered);
    if (buffered < std::exchange(tiling.cycles, buffered))
      mappings.push_back({raising, tiling, isTurned, /*isBuffered=*/true});
  }
  return mappings;
}

FailureOr<std::vector<Mapping>> Mapper::rank() {
  FailureOr<std::vector<Choice>> all = choices();
  if (failed(all))
    return failure();
  std::vector<Mapping> ranked;
  for (const Choice &choice : *all) {
    // A tile of two sizes asks for two axes, if any two will do.
    if (!ranked.empty() && options.tile.size() == kGridRank &&
        choice.size() < ranked.front().raising->directions.size())
      break;
    if (options.tile.size() == 1 && choice.size() == kGridRank &&
        options.distribute.empty())
      continue;
    std::shared_ptr<Raising> raising = raise(choice);
    if (!raising)
      continue;
    std::vector<Mapping> found = mappingsOf(raising);
    for (size_t cuts = 1; cuts <= kSeriesBytes.size(); ++cuts) {
      if (found.front().tiling.dataBytes + 2 * raising->estimate->codeBytes() <=
          usableBytesOf(options))
        break;
      if (std::shared_ptr<Raising> cut = cutSeries(*raising, cuts))
        llvm::append_range(ranked,
                           std::exchange(found, mappingsOf(raising = cut)));
    }
    llvm::append_range(ranked, found);
  }
  if (ranked.empty()) {
    reportObstacle();
    return failure();
  }
  for (auto &[choice, obstacle] : obstacles)
    remark::missed(obstacle.loc, remark::RemarkOpts::name("axes"))
        << describe(choice) + " cannot be distributed: " + obstacle.message;
  llvm::stable_sort(ranked, [](const Mapping &left, const Mapping &right) {
    return left.tier() != right.tier() ? left.tier() < right.tier()
                                       : left.tiling.isBetterThan(right.tiling);
  });
  return ranked;
}

std::string Mapper::describe(const Choice &choice) const {
  return llvm::join(llvm::map_range(choice,
                                    [&](unsigned direction) {
                                      return directions.describe(direction);
                                    }),
                    " and ");
}

static Extents oriented(Extents extents, const Mapping &mapping) {
  return mapping.isTurned ? Extents{extents[1], extents[0]} : extents;
}

std::string Mapper::describe(const Mapping &mapping) const {
  Choice choice = mapping.raising->directions;
  if (mapping.isTurned)
    std::swap(choice[0], choice[1]);
  Extents pes = oriented(mapping.tiling.pes, mapping),
          tile = oriented(mapping.tiling.tile, mapping);
  return llvm::formatv("{0} over {1}x{2} PEs, in tiles of {3}x{4}{5}",
                       choice.empty() ? "no axis" : describe(choice), pes[0],
                       pes[1], tile[0], tile[1],
                       mapping.isBuffered ? ", with buffered sums" : "");
}

/// Reports the obstacle that blocks the most choices of axes. A tie goes to one
/// that blocks a single axis, since that is the easiest mapping to allow.
InFlightDiagnostic Mapper::blame(const Twine &consequence) const {
  auto &[choice, obstacle] =
      *std::ranges::min_element(obstacles, {}, [&](const auto &entry) {
        return std::pair(-llvm::count_if(obstacles,
                                         [&](const auto &other) {
                                           return other.second.loc ==
                                                  entry.second.loc;
                                         }),
                         entry.first.size());
      });
  InFlightDiagnostic error =
      emitError(obstacle.loc, obstacle.message + consequence);
  if (obstacle.store)
    error.attachNote(obstacle.store) << "this is the store";
  error.attachNote(obstacle.loc) << obstacle.remedy;
  for (const auto &[axes, other] : obstacles)
    if (axes.size() == 1 && other.message != obstacle.message)
      error.attachNote(other.loc)
          << "along " << describe(axes) << ", " << other.message;
  return error;
}

void Mapper::reportObstacle() {
  blame(options.distribute.empty() ? ", so no axis can be distributed"
                                   : ", with the axes that --distribute names");
}

/// An access whose indices from data alone range over more than `bytes`.
static Access findGather(func::FuncOp kernel, int64_t bytes) {
  for (Access access : accessesIn(kernel)) {
    int64_t reached = elementBytesOf(access.type());
    for (auto [index, extent] :
         llvm::zip(access.indices(), access.type().getShape()))
      if (countersOf(index, Through::Sums).empty() &&
          !countersOf(index, Through::Everything).empty() &&
          llvm::any_of(sliceOf(index, Through::Sums), [](Value value) {
            return bool(Access(value.getDefiningOp()));
          }))
        reached *= extent;
    if (reached > bytes && LoopRoles(kernel).nestAround(access.operation()))
      return access;
  }
  return Access();
}

void Mapper::reportMisfit(const Mapping &mapping) const {
  // Every PE would hold all of such a list.
  warnOfUnservedLists(*mapping.raising->function);
  if (Access gather = findGather(kernel, usableBytesOf(options))) {
    InFlightDiagnostic error =
        emitError(gather->getLoc())
        << "this index of '" << arrayNameOf(gather.buffer())
        << "' is data-dependent, and may point to more than a PE can hold";
    error.attachNote(gather->getLoc()) << kBoundTheDistance;
    return;
  }
  // Memory is not the cause if it is short only for want of a second axis.
  const Choice &left = mapping.raising->directions;
  if (left.size() == 1 && !obstacles.empty()) {
    blame(", so at most " + describe(left) +
          " can be distributed, and a PE has no room for the other axes");
    return;
  }
  stencil::reportMisfit(kernel->getLoc(), *mapping.raising->estimate,
                        mapping.tiling, left.size(), options);
}

LogicalResult Mapper::apply(const Mapping &mapping, func::FuncOp target) {
  std::shared_ptr<const Raising> raising = mapping.raising;
  if (mapping.isTurned) {
    raising = raise({raising->directions[1], raising->directions[0]});
    if (!raising) {
      reportObstacle();
      return failure();
    }
    for (size_t cuts = 1; cuts <= mapping.raising->seriesCuts; ++cuts)
      if (std::shared_ptr<Raising> cut = cutSeries(*raising, cuts))
        raising = cut;
  }
  remark::passed(target.getLoc(), remark::RemarkOpts::name("mapping"))
      << "distributing " + describe(mapping);
  if (!options.forcesExchange() && !mapping.isBuffered) {
    double buffered = mapping.raising->estimate->cycles(mapping.tiling.tile,
                                                        Exchange::Buffered);
    if (buffered > mapping.tiling.cycles)
      remark::missed(target.getLoc(), remark::RemarkOpts::name("exchange"))
          << llvm::formatv("sums over neighbours are not buffered, since that "
                           "is estimated to take {0:f2} times as long",
                           buffered / mapping.tiling.cycles)
                 .str();
  }
  OwningOpRef<func::FuncOp> raised = raising->function.get().clone();
  target.getBody().takeBody(raised->getBody());
  target->setAttrs(raised.get()->getAttrDictionary());
  target.setType(raised->getFunctionType());
  target.setArgAttrsAttr(raised->getArgAttrsAttr());
  target->setAttr(attr::kTile, DenseI64ArrayAttr::get(
                                   target.getContext(),
                                   oriented(mapping.tiling.tile, mapping)));
  if (int64_t row =
          mapping.raising->estimate->tilingOf(mapping.tiling.tile).fold)
    target->setAttr(attr::kFold, Builder(target).getI64IntegerAttr(row));

  if (options.strictFloats)
    for (SweepOp sweep : reorderedSumsIn(target))
      emitRemark(sweep.getLoc(), "a sum here spans PEs, so --fp=strict cannot "
                                 "keep its order");
  target.walk([](SweepOp sweep) {
    auto points = [&](unsigned dim) {
      return sweep.isEverywhere(dim) ? "every PE"
                                     : std::to_string(sweep.getUpper()[dim] -
                                                      sweep.getLower()[dim]);
    };
    remark::passed(sweep.getLoc(), remark::RemarkOpts::name("sweep"))
        << llvm::formatv("a sweep over {0} by {1} points, with {2} reductions",
                         points(0), points(1), sweep.getNumResults())
               .str();
  });
  return success();
}
