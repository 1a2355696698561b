#include "lowering/raise/CostModel.h"

#include "lowering/raise/GridLoops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace stencil;

/// A scalar operation with its loads; a division or a function; a loop's turn.
constexpr double kScalarCycles = 3, kSlowCycles = 50, kTurnCycles = 10;
constexpr double kCyclesPerHaloElement = 2;
/// To pass on a value that the fabric cannot combine, as an integer.
constexpr double kScalarRelayCycles = 40;
constexpr int64_t kLibraryBytes = 4096, kBytesPerOp = 40;

/// The elements of an array at one point.
static int64_t columnOf(MemRefType type) {
  int64_t elements = 1;
  for (auto [axis, extent] : llvm::enumerate(type.getShape()))
    if (!llvm::is_contained(gridOf(type).getAxes(), axis))
      elements *= extent;
  return elements;
}

/// Whether `op` costs anything: loads and addresses are part of their users.
static bool isWork(Operation *op) {
  if (op->hasTrait<OpTrait::ConstantLike>() ||
      op->hasTrait<OpTrait::IsTerminator>() ||
      isa<memref::LoadOp, memref::AllocOp, memref::AllocaOp, scf::ForOp>(op))
    return false;
  if (auto store = dyn_cast<memref::StoreOp>(op))
    return !store.getValue().getDefiningOp<arith::AddFOp>();
  return !isa<arith::AddIOp, arith::SubIOp>(op) ||
         !op->getResult(0).getType().isIndex();
}

/// Whether a neighbour's value is only scaled and summed, so that it need not
/// be kept.
static bool isOnlySummed(Value value, SweepOp sweep) {
  if (!value.hasOneUse())
    return false;
  Operation *user = *value.user_begin();
  return isa<arith::AddFOp, arith::SubFOp>(user) ||
         (isa<arith::MulFOp>(user) &&
          llvm::any_of(user->getOperands(), [&](Value factor) {
            auto load = factor.getDefiningOp<memref::LoadOp>();
            return !isDefinedIn(factor, sweep) ||
                   (load && !isDistributed(load.getMemRefType()));
          }));
}

void CostModel::Halo::add(const Halo &other) {
  for (auto [mine, theirs] : llvm::zip(reach, other.reach))
    mine = mine.hull(theirs);
  hasCorners |= other.hasCorners;
  isVariable |= other.isVariable;
}

static double scalarCyclesOf(Operation *op) {
  bool isSlow =
      isa<arith::DivFOp, arith::DivSIOp, arith::RemSIOp>(op) ||
      (isa<math::MathDialect>(op->getDialect()) && !isa<math::AbsFOp>(op));
  return isSlow ? kSlowCycles : kScalarCycles;
}

void CostModel::addWork(Operation *op, SweepOp around, Sweep &sweep) {
  double runs = runsOf(op, around);
  // A minimum or a maximum also has to look for NaNs.
  double passes = isa<arith::MaxNumFOp, arith::MinNumFOp>(op) ? 2 : 1;
  bool isVector =
      vectorises && !op->getParentOfType<scf::IfOp>() &&
      isa<memref::StoreOp, arith::AddFOp, arith::SubFOp, arith::MulFOp,
          arith::NegFOp, math::AbsFOp, arith::MaxNumFOp, arith::MinNumFOp>(op);
  Operation *parent = op->getParentOp();
  if (!isVector) {
    sweep.scalarCycles += runs * scalarCyclesOf(op);
    sweep.scalarTurns = std::max(sweep.scalarTurns, runs);
  } else if (parent->hasAttr(attr::kParallel)) {
    sweep.vectorElements += passes * runs;
    sweep.vectorStarts += passes * runsOf(parent, around);
  } else {
    sweep.tileOps += passes * runs;
  }
}

void CostModel::addReads(SweepOp op, double runs) {
  llvm::MapVector<Value, Halo> halos;
  std::set<std::tuple<const void *, int64_t, int64_t>> kept;
  DenseSet<std::tuple<Value, Value, Value>> lines;
  int64_t keptBytes = 0, streamedBytes = 0;

  for (Access load : accessesIn(op)) {
    if (load.isStore() || !isDistributed(load.type()))
      continue;
    Halo halo;
    std::array<Value, kGridRank> line;
    auto reach = load->getAttrOfType<DenseI64ArrayAttr>(attr::kReach);
    for (auto [dim, axis] : llvm::enumerate(gridOf(load.type()).getAxes())) {
      if (axis == kReplicated)
        continue;
      LinearForm coordinate = *coordinateOf(load, dim);
      if (isInvariantIn(coordinate, op))
        line[dim] = load.indices()[axis];
      else if (reach)
        halo.reach[dim] = {reach[2 * dim], reach[2 * dim + 1]};
      else
        halo.reach[dim] = {coordinate.constant, coordinate.constant};
    }
    int64_t column = columnOf(load.type());
    int64_t bytes = column * elementBytesOf(load.type());
    if ((line[0] || line[1]) &&
        lines.insert({load.buffer(), line[0], line[1]}).second) {
      collectives.push_back({{bool(line[0]), bool(line[1])},
                             column,
                             runs,
                             double(facts.relayCycles)});
      keptBytes += bytes;
    }

    constexpr Interval own{0, 0};
    if (halo.reach[0] == own && halo.reach[1] == own)
      continue;
    halo.hasCorners = halo.reach[0] != own && halo.reach[1] != own;
    halo.isVariable = bool(reach);
    halos[load.buffer()].add(halo);
    if (streams && !halo.hasCorners && isOnlySummed(load->getResult(0), op))
      streamedBytes = std::max(streamedBytes, bytes);
    else if (kept.insert({load.buffer().getAsOpaquePointer(), halo.reach[0].min,
                          halo.reach[1].min})
                 .second)
      keptBytes += bytes;
  }
  neighbourBytes = std::max(neighbourBytes, keptBytes + streamedBytes);

  for (auto &[buffer, halo] : halos) {
    Array &array = arrays[arrayOf[buffer]];
    array.halo.add(halo);
    exchanges.push_back(
        {halo, columnOf(array.type), array.isWritten ? runs : 1});
  }
}

void CostModel::addSweep(SweepOp op) {
  Sweep &sweep = sweeps.emplace_back();
  sweep.runs = runsOf(op);
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    sweep.box[dim] =
        std::max<int64_t>(op.getUpper()[dim] - op.getLower()[dim], 1);
    extents[dim] = std::max(extents[dim], op.getUpper()[dim]);
  }
  int64_t bytes = 0;
  op.getBody()->walk([&](Operation *inner) {
    if (auto array = dyn_cast<memref::AllocaOp>(inner))
      bytes +=
          array.getType().getNumElements() * elementBytesOf(array.getType());
    if (!isWork(inner))
      return;
    ++opCount;
    addWork(inner, op, sweep);
  });
  privateBytes = std::max(privateBytes, bytes);
  addReads(op, sweep.runs);
  if (op.getNumResults() == 0)
    return;
  // The values meet in the middle, so each crosses half of the PEs.
  bool inFabric = llvm::all_of(op.getResultTypes(), llvm::IsaPred<Float32Type>);
  collectives.push_back(
      {{true, true},
       op.getNumResults(),
       sweep.runs,
       (inFabric ? double(facts.relayCycles) : kScalarRelayCycles) / 2});
}

CostModel::CostModel(func::FuncOp function, const Options &options)
    : facts(factsOf(options.chip)), vectorises(options.optimise),
      streams(options.optimise && !options.strictFloats) {
  for (const ArrayGroup &group : arrayGroupsOf(function)) {
    if (group.accesses.empty() || isa<SweepOp>(group.scope()) ||
        group.scope()->getParentOfType<SweepOp>())
      continue;
    for (Value value : group.values)
      arrayOf[value] = arrays.size();
    arrays.push_back({group.roots, group.type(), group.isWritten()});
    GridAttr grid = gridOf(group.type());
    for (auto [extent, axis, origin] :
         llvm::zip(extents, grid.getAxes(), grid.getOrigin()))
      if (axis != kReplicated)
        extent = std::max(extent, origin + group.type().getDimSize(axis));
  }

  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto sweep = dyn_cast<SweepOp>(op)) {
      addSweep(sweep);
      return WalkResult::skip();
    }
    if (Access load{op}; load && isDistributed(load.type()))
      collectives.push_back(
          {{true, true}, 1, runsOf(op), double(facts.relayCycles)});
    if (isWork(op)) {
      ++opCount;
      controlOps += runsOf(op);
    }
    return WalkResult::advance();
  });
}

Extents CostModel::pesFor(Extents tile) const {
  return {llvm::divideCeilSigned(extents[0], tile[0]),
          llvm::divideCeilSigned(extents[1], tile[1])};
}

double CostModel::cyclesOf(const Exchange &exchange, Extents tile) const {
  const Halo &halo = exchange.halo;
  Extents pes = pesFor(tile);
  double total = 0;
  for (unsigned dim = 0; dim < kGridRank; ++dim) {
    if (pes[dim] == 1)
      continue;
    int64_t width =
        tile[1 - dim] + (dim == 1 && halo.hasCorners ? halo.depth(0) : 0);
    total += kCyclesPerHaloElement * halo.depth(dim) * width * exchange.column;
    for (int64_t depth : {-halo.reach[dim].min, halo.reach[dim].max})
      total += llvm::divideCeilSigned(depth, tile[dim]) *
               (facts.startCycles + facts.relayCycles);
  }
  return total * exchange.runs;
}

double CostModel::cycles(Extents tile) const {
  Extents pes = pesFor(tile);
  double total = controlOps * kScalarCycles;
  for (const Sweep &sweep : sweeps) {
    double points = double(std::min(tile[0], sweep.box[0])) *
                    double(std::min(tile[1], sweep.box[1]));
    total +=
        sweep.runs * (points * (sweep.vectorElements + sweep.scalarCycles +
                                sweep.scalarTurns * kTurnCycles) +
                      sweep.vectorStarts * facts.startCycles +
                      sweep.tileOps * std::min(points * kScalarCycles,
                                               points + facts.startCycles));
  }
  for (const Exchange &exchange : exchanges)
    total += cyclesOf(exchange, tile);
  for (const Collective &collective : collectives) {
    double hops = 0, elements = collective.elements;
    for (unsigned dim = 0; dim < kGridRank; ++dim)
      if (collective.along[dim])
        hops += pes[dim] - 1;
      else
        elements *= tile[dim];
    total += collective.runs *
             (hops * collective.hopCycles + kCyclesPerHaloElement * elements +
              2 * facts.startCycles);
  }
  return total;
}

std::vector<CostModel::Item> CostModel::dataItems(Extents tile,
                                                  double columnScale) const {
  auto scaled = [&](double bytes) {
    return int64_t(std::ceil(std::min(bytes * columnScale, 0x1p56)));
  };
  bool isOneColumn = vectorises && tile == Extents{1, 1};
  std::vector<Item> items;
  for (const Array &array : arrays) {
    double points = 1;
    bool isPadded = !isOneColumn || array.halo.isVariable;
    for (auto [dim, axis] : llvm::enumerate(gridOf(array.type).getAxes()))
      if (axis != kReplicated)
        points *= tile[dim] + (isPadded ? array.halo.depth(dim) : 0);
    for (Value root : array.roots)
      items.push_back(
          {"'" + arrayNameOf(root) + "'",
           scaled(points * columnOf(array.type) * elementBytesOf(array.type))});
  }
  if (isOneColumn && neighbourBytes != 0)
    items.push_back({"values from other PEs", scaled(neighbourBytes)});
  if (privateBytes != 0)
    items.push_back({"arrays declared in the loops", scaled(privateBytes)});
  return items;
}

int64_t CostModel::dataBytes(Extents tile, double columnScale) const {
  int64_t total = 0;
  for (const Item &item : dataItems(tile, columnScale))
    total = std::min(total + item.bytes, Interval::kInfinity);
  return total;
}

int64_t CostModel::codeBytes() const {
  return kLibraryBytes + kBytesPerOp * opCount;
}
