// The mapper: raises a kernel for each choice of axes, and keeps the best.
#include "lowering/raise/Directions.h"
#include "lowering/raise/RaisePasses.h"
#include "lowering/raise/Series.h"
#include "lowering/raise/Sweeps.h"
#include "lowering/raise/Tiles.h"

#include "mlir/IR/Remarks.h"
#include "mlir/Transforms/RegionUtils.h"

namespace stencil {
#define GEN_PASS_DEF_RAISEPASS
#include "lowering/raise/RaisePasses.h.inc"
} // namespace stencil

using namespace mlir;
using namespace stencil;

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

namespace {
/// The kernel, raised with some directions along x and y.
struct Mapping {
  SmallVector<unsigned, kGridRank> directions;
  OwningOpRef<func::FuncOp> function;
  TileChoice tiling;
  /// Whether the tiling is for the other order of the two directions.
  bool isTurned = false;
};

class Mapper {
public:
  Mapper(func::FuncOp function, const Options &options)
      : function(function), options(options), directions(function) {}

  LogicalResult run();

private:
  using Choice = SmallVector<unsigned, kGridRank>;

  FailureOr<std::vector<Choice>> choices();
  std::optional<Mapping> tryChoice(const Choice &choice, bool mayTurn);
  void tile(Mapping &mapping, bool mayTurn);
  bool isBetter(const Mapping &mapping, const Mapping &other) const;
  std::string describe(const Choice &choice) const;
  void reportObstacle();
  void adopt(Mapping &mapping);

  func::FuncOp function;
  const Options &options;
  Directions directions;
  std::vector<std::pair<Choice, Obstacle>> obstacles;
};
} // namespace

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
      InFlightDiagnostic error = emitError(function.getLoc());
      error << "--distribute cannot use axis " << axis << " of '"
            << arrayNameOf(principal->roots.front()) << "'";
      error.attachNote(function.getLoc())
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

void Mapper::tile(Mapping &mapping, bool mayTurn) {
  std::optional<Extents> forced;
  if (!options.tile.empty())
    forced = {options.tile[0],
              mapping.directions.size() == kGridRank ? options.tile.back() : 1};
  CostModel model(*mapping.function, options);
  Extents fabric = fabricOf(options);
  mapping.tiling = chooseTile(model, fabric, forced, factsOf(options.chip));
  mapping.isTurned = false;
  if (!mayTurn || forced || mapping.directions.size() != kGridRank)
    return;
  TileChoice turned =
      chooseTile(model, {fabric[1], fabric[0]}, forced, factsOf(options.chip));
  if (turned.isBetterThan(mapping.tiling)) {
    mapping.tiling = turned;
    mapping.isTurned = true;
  }
}

std::optional<Mapping> Mapper::tryChoice(const Choice &choice, bool mayTurn) {
  Mapping mapping{choice, function.clone()};
  directions.apply(*mapping.function, choice);
  if (MaybeObstacle obstacle = formSweeps(*mapping.function, choice.size())) {
    obstacles.emplace_back(choice, std::move(*obstacle));
    return std::nullopt;
  }
  IRRewriter rewriter(function.getContext());
  (void)runRegionDCE(rewriter, mapping.function->getBody());
  mapping.function->walk(markParallelLoops);
  tile(mapping, mayTurn);

  // A series stays whole on every PE for as long as there is room.
  Extents grid = CostModel(*mapping.function, options).grid();
  for (int64_t mostBytes : {8192, 512})
    if (mapping.tiling.fit != TileChoice::Fit::Fits &&
        spreadSeries(*mapping.function,
                     ArrayRef(grid).take_front(choice.size()), mostBytes))
      tile(mapping, mayTurn);
  return mapping;
}

bool Mapper::isBetter(const Mapping &mapping, const Mapping &other) const {
  if (options.strictFloats && mapping.tiling.isUsable() &&
      other.tiling.isUsable()) {
    size_t mine = reorderedSumsIn(*mapping.function).size();
    size_t theirs = reorderedSumsIn(*other.function).size();
    if (mine != theirs)
      return mine < theirs;
  }
  return mapping.tiling.isBetterThan(other.tiling);
}

std::string Mapper::describe(const Choice &choice) const {
  return llvm::join(llvm::map_range(choice,
                                    [&](unsigned direction) {
                                      return directions.describe(direction);
                                    }),
                    " and ");
}

/// Blames a choice of one axis if there is one, since that asks the least.
void Mapper::reportObstacle() {
  auto &[choice, obstacle] = *std::ranges::min_element(
      obstacles, {}, [](const auto &entry) { return entry.first.size(); });
  InFlightDiagnostic error = emitError(obstacle.loc, obstacle.message);
  if (options.distribute.empty())
    error << ", so no axis can be distributed";
  else
    error << ", with the axes that --distribute names";
  error.attachNote(obstacle.loc) << obstacle.remedy;
}

void Mapper::adopt(Mapping &mapping) {
  const TileChoice &tiling = mapping.tiling;
  function.getBody().takeBody(mapping.function->getBody());
  function->setAttrs(mapping.function.get()->getAttrDictionary());
  function.setType(mapping.function->getFunctionType());
  function.setArgAttrsAttr(mapping.function->getArgAttrsAttr());
  function->setAttr(attr::kTile,
                    DenseI64ArrayAttr::get(function.getContext(), tiling.tile));

  function.walk([](SweepOp sweep) {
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
}

LogicalResult Mapper::run() {
  FailureOr<std::vector<Choice>> all = choices();
  if (failed(all))
    return failure();
  std::optional<Mapping> best;
  for (const Choice &choice : *all) {
    // A tile of two sizes asks for two axes, if any two will do.
    if (best && options.tile.size() == kGridRank && choice.size() < kGridRank &&
        best->directions.size() == kGridRank)
      break;
    if (options.tile.size() == 1 && choice.size() == kGridRank &&
        options.distribute.empty())
      continue;
    std::optional<Mapping> mapping =
        tryChoice(choice, /*mayTurn=*/options.distribute.empty());
    if (mapping && (!best || isBetter(*mapping, *best)))
      best = std::move(mapping);
  }
  if (best && best->isTurned)
    if (auto turned = tryChoice({best->directions[1], best->directions[0]},
                                /*mayTurn=*/false))
      best = std::move(turned);
  if (!best) {
    reportObstacle();
    return failure();
  }

  for (auto &[choice, obstacle] : obstacles)
    remark::missed(obstacle.loc, remark::RemarkOpts::name("axes"))
        << describe(choice) + " cannot be distributed: " + obstacle.message;
  const TileChoice &tiling = best->tiling;
  if (!tiling.isUsable()) {
    reportMisfit(function.getLoc(), CostModel(*best->function, options), tiling,
                 best->directions.size(), options);
    return failure();
  }
  remark::passed(function.getLoc(), remark::RemarkOpts::name("mapping"))
      << llvm::formatv(
             "distributing {0} over {1}x{2} PEs, in tiles of {3}x{4}",
             best->directions.empty() ? "no axis" : describe(best->directions),
             tiling.pes[0], tiling.pes[1], tiling.tile[0], tiling.tile[1])
             .str();
  if (options.strictFloats)
    for (SweepOp sweep : reorderedSumsIn(*best->function))
      emitRemark(sweep.getLoc(), "a sum here spans PEs, so --fp=strict cannot "
                                 "keep its order");
  adopt(*best);
  return success();
}

namespace {
struct RaisePass : stencil::impl::RaisePassBase<RaisePass> {
  using RaisePassBase::RaisePassBase;

  void runOnOperation() override {
    if (getOperation()->hasAttr(attr::kTile))
      return;
    Options choices{.chip = wse2 ? Chip::Wse2 : Chip::Wse3,
                    .fabric = {fabric.begin(), fabric.end()},
                    .distribute = {distribute.begin(), distribute.end()},
                    .tile = {tile.begin(), tile.end()},
                    .strictFloats = strictFloats,
                    .optimise = optimise};
    if (failed(Mapper(getOperation(), choices).run()))
      signalPassFailure();
  }
};
} // namespace
