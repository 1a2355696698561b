#include "dialects/stencil/StencilVerifiers.h"

#include "dialects/stencil/Combiners.h"
#include "dialects/stencil/FarReads.h"
#include "dialects/stencil/Formulas.h"
#include "dialects/stencil/Levels.h"
#include "dialects/stencil/Pairs.h"
#include "dialects/stencil/SweepOrder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace stencil;

static StringRef nameOfDim(unsigned dim) { return dim ? "y" : "x"; }

/// How far `index` lies from `coordinate`, if constants alone separate them.
static std::optional<int64_t> distanceFrom(Value coordinate, Value index) {
  int64_t distance = 0;
  while (index != coordinate) {
    Operation *op = index.getDefiningOp();
    APInt constant;
    if (!isa_and_nonnull<arith::AddIOp, arith::SubIOp>(op) ||
        !matchPattern(op->getOperand(1), m_ConstantInt(&constant)) ||
        !constant.isSignedIntN(32))
      return std::nullopt;
    distance += constant.getSExtValue() * (isa<arith::AddIOp>(op) ? 1 : -1);
    index = op->getOperand(0);
  }
  return distance;
}

static LogicalResult verifyAxes(Operation *op, MemRefType array) {
  if (llvm::max_element(gridOf(array).getAxes())[0] >= array.getRank())
    return op->emitOpError("has an array that lacks a distributed axis: ")
           << array;
  return success();
}

static LogicalResult verifyOwnership(SweepOp sweep, memref::StoreOp store) {
  MemRefType array = store.getMemRefType();
  if (failed(verifyAxes(store, array)))
    return failure();
  GridAttr grid = gridOf(array);
  bool isPrivate =
      sweep.getRegion().isAncestor(store.getMemRef().getParentRegion()) &&
      !array.getMemorySpace();
  for (auto [dim, axis] : llvm::enumerate(grid.getAxes())) {
    if (axis == kReplicated && !isPrivate && !sweep.isEverywhere(dim))
      return store.emitOpError("changes an array that every PE along ")
             << nameOfDim(dim) << " has a copy of, in a sweep that does not "
             << "run on them all";
    if (axis != kReplicated &&
        distanceFrom(sweep.getCoordinate(dim), store.getIndices()[axis]) !=
            -grid.getOrigin()[dim])
      return store.emitOpError("must be to the sweep's own point along ")
             << nameOfDim(dim);
    if (axis != kReplicated && scaleOf(array)[dim] != scaleOf(sweep)[dim])
      return store.emitOpError("must be to the sweep's own level along ")
             << nameOfDim(dim);
  }
  return success();
}

/// Each PE starts an accumulator from the identity, so nothing may look at it.
static LogicalResult verifyAccumulator(SweepOp sweep, unsigned number) {
  Combiner combiner = sweep.getCombiner(number);
  SetVector<Value> partials;
  partials.insert(sweep.getAccumulators()[number]);
  for (size_t next = 0; next < partials.size(); ++next)
    for (OpOperand &use : Value(partials[next]).getUses()) {
      Operation *user = use.getOwner(), *parent = user->getParentOp();
      unsigned position = use.getOperandNumber();
      auto loop = dyn_cast<scf::ForOp>(user);
      if (loop && loop.getTiedLoopResult(&use)) {
        partials.insert(loop.getTiedLoopRegionIterArg(&use));
        partials.insert(loop.getTiedLoopResult(&use));
      } else if (isa<scf::YieldOp>(user) &&
                 isa<scf::ForOp, scf::IfOp>(parent)) {
        partials.insert(parent->getResult(position));
      } else if (isa<arith::SelectOp>(user) || combinerOf(user) == combiner) {
        partials.insert(user->getResult(0));
      } else if (!isa<YieldOp>(user) || position != number) {
        return user->emitOpError("may not use the accumulator of a sweep's ")
               << stringifyCombiner(combiner);
      }
    }
  Operation *yield = sweep.getBody()->getTerminator();
  if (!partials.contains(yield->getOperand(number)))
    return yield->emitOpError("must pass on each accumulator");
  return success();
}

LogicalResult stencil::verifyPoints(SweepOp sweep) {
  for (unsigned number : llvm::seq(sweep.getNumResults()))
    if (failed(verifyAccumulator(sweep, number)))
      return failure();
  WalkResult walk = sweep.walk([&](Operation *op) -> WalkResult {
    if (isa<RequireOp, HostOp>(op))
      return op->emitOpError("must be in control code");
    auto store = dyn_cast<memref::StoreOp>(op);
    return store ? verifyOwnership(sweep, store) : success();
  });
  return failure(walk.wasInterrupted());
}

static LogicalResult verifyMapping(func::FuncOp kernel, Attribute value) {
  auto tile = dyn_cast<DenseI64ArrayAttr>(value);
  if (!tile || tile.size() != kGridRank || tile[0] < 1 || tile[1] < 1)
    return kernel.emitOpError("needs a positive ")
           << attr::kTile << " for x and y";
  auto verifyArrays = [](Operation *op, TypeRange types) {
    for (Type type : types) {
      auto array = dyn_cast<MemRefType>(type);
      if (array && !array.hasStaticShape())
        return LogicalResult(op->emitOpError("has an array of unknown size"));
      if (array && failed(verifyAxes(op, array)))
        return failure();
    }
    return success();
  };
  if (failed(verifyArrays(kernel, kernel.getArgumentTypes())))
    return failure();
  WalkResult walk =
      kernel.walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
        // This may run before the ops have been verified.
        auto array = isa<memref::StoreOp>(op) && op->getNumOperands() > 1
                         ? dyn_cast<MemRefType>(op->getOperand(1).getType())
                         : MemRefType();
        if (array && llvm::count(gridOf(array).getAxes(), kReplicated) != 2)
          return op->emitOpError("to a distributed array must be in a sweep");
        return isa<SweepOp>(op) ? WalkResult::skip()
                                : verifyArrays(op, op->getResultTypes());
      });
  return failure(walk.wasInterrupted());
}

static bool isReach(Operation *op, Attribute value) {
  auto reach = dyn_cast<DenseI64ArrayAttr>(value);
  return isa<memref::LoadOp>(op) && reach && reach.size() == 2 * kGridRank &&
         reach[0] <= reach[1] && reach[2] <= reach[3];
}

static bool isHostType(Attribute value) {
  auto name = dyn_cast<StringAttr>(value);
  return name && llvm::is_contained<StringRef>({"bool", "i8", "i16", "i32",
                                                "i64", "u8", "u16", "u32",
                                                "u64", "f16", "f32", "f64"},
                                               name.getValue());
}

static bool isHostLayout(MemRefType array, Attribute value) {
  auto host = dyn_cast<DictionaryAttr>(value);
  if (!host || !array)
    return false;
  auto strides = host.getAs<DenseI64ArrayAttr>("strides");
  auto rows = host.getAs<DenseI64ArrayAttr>("rows");
  return strides && strides.size() == array.getRank() &&
         (rows ? rows.size() <= array.getRank() : !host.contains("rows")) &&
         llvm::all_of(std::array{"offset", "first", "end"}, [&](StringRef key) {
           return bool(host.getAs<IntegerAttr>(key));
         });
}

static bool isGhosts(MemRefType array, Attribute value) {
  auto ghosts = dyn_cast<DenseI64ArrayAttr>(value);
  if (!ghosts || !array || ghosts.size() != 2 * array.getRank())
    return false;
  // Once an array is cut into tiles, its type no longer shows the whole.
  bool isWhole = !array.getMemorySpace() ||
                 isa<GridAttr, DictionaryAttr>(array.getMemorySpace());
  return llvm::all_of(llvm::seq(array.getRank()), [&](int64_t axis) {
    int64_t before = ghosts[2 * axis], after = ghosts[2 * axis + 1];
    return before >= 0 && after >= 0 &&
           (!isWhole || before < array.getDimSize(axis) - after);
  });
}

static bool areChecks(Attribute value) {
  auto checks = dyn_cast<ArrayAttr>(value);
  return checks && llvm::all_of(checks, [](Attribute each) {
           auto check = dyn_cast<DictionaryAttr>(each);
           return check && check.getAs<IntegerAttr>("formula") &&
                  check.getAs<StringAttr>("message") &&
                  check.getAs<LocationAttr>("at");
         });
}

static LogicalResult expect(bool holds, Operation *op, NamedAttribute attribute,
                            StringRef what) {
  if (holds)
    return success();
  return op->emitOpError("needs ")
         << what << " for " << attribute.getName().getValue();
}

LogicalResult
StencilDialect::verifyOperationAttribute(Operation *op,
                                         NamedAttribute attribute) {
  auto [name, value] = std::pair(attribute.getName(), attribute.getValue());
  if (name == attr::kName)
    return expect(isa<StringAttr>(value), op, attribute, "a string");
  if (name == attr::kParallel)
    return expect(isa<scf::ForOp>(op) && isa<UnitAttr>(value), op, attribute,
                  "to be an scf.for");
  if (name == attr::kReach)
    return expect(isReach(op, value), op, attribute,
                  "a load with a range along x and along y");
  if (llvm::is_contained(attr::kFar, name.getValue()))
    return expect(isa<memref::LoadOp>(op) && isa<UnitAttr>(value), op,
                  attribute, "to be a load");
  if (name == attr::kOrder || name == attr::kFresh)
    return verifyOrder(op, attribute);
  if (name == attr::kChecks)
    return expect(areChecks(value), op, attribute,
                  "a formula, a message and a location in each entry");
  if (auto sweep = dyn_cast<SweepOp>(op); name == attr::kScale)
    return expect(sweep && scaleOf(sweep) != kFinest, op, attribute,
                  "a sweep that is coarser along x or y");
  if (auto row = dyn_cast<IntegerAttr>(value); name == attr::kFold)
    return expect(row && row.getValue().isStrictlyPositive(), op, attribute,
                  "a positive number of PEs");
  if (name != attr::kTile)
    return success();
  auto kernel = dyn_cast<func::FuncOp>(op);
  return kernel ? verifyMapping(kernel, value)
                : expect(false, op, attribute, "to be a function");
}

LogicalResult StencilDialect::verifyRegionArgAttribute(
    Operation *op, unsigned, unsigned argument, NamedAttribute attribute) {
  auto kernel = dyn_cast<func::FuncOp>(op);
  if (!kernel)
    return success();
  auto [name, value] = std::pair(attribute.getName(), attribute.getValue());
  Type type = kernel.getArgumentTypes()[argument];
  auto array = dyn_cast<MemRefType>(type);
  if (name == attr::kPairs)
    return expect(array && array.getRank() > 0 && array.getDimSize(0) == 2, op,
                  attribute, "an array of two planes");
  // The other attributes describe the host's array, which lacks the axis that
  // picks a pair's word.
  if (array && array.getRank() > 0 && kernel.getArgAttr(argument, attr::kPairs))
    array =
        MemRefType::get(array.getShape().drop_front(), array.getElementType(),
                        AffineMap(), array.getMemorySpace());
  if (name == attr::kName)
    return expect(isa<StringAttr>(value), op, attribute, "a string");
  if (name == attr::kHostType)
    return expect(isHostType(value), op, attribute,
                  "the name of a number type");
  // A field keeps this only as a sign that it came from a user's pointer.
  if (name == attr::kHost && !isa<FieldType>(type))
    return expect(isHostLayout(array, value), op, attribute,
                  "an offset, a first and an end position, and a stride for "
                  "each axis");
  if (name == attr::kGhosts)
    return expect(isGhosts(array, value), op, attribute,
                  "a count at each end of each axis, with lines left between");
  if (auto part = dyn_cast<DenseI64ArrayAttr>(value); name == attr::kPart)
    return expect(array && part && part.size() == 2 && part[0] >= 0 &&
                      part[0] < argument,
                  op, attribute, "an earlier argument and a position");
  if (name == attr::kReadOnly)
    return expect(array && isa<UnitAttr>(value), op, attribute, "an array");
  return success();
}
