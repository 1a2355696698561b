#include "lowering/vectorise/Lanes.h"

#include "dialects/csl_stencil/CslStencil.h"
#include "lowering/analysis/Interval.h"
#include "lowering/analysis/LinalgTiles.h"
#include "lowering/analysis/VectorOps.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace stencil;

/// On a linalg op: the location of the loop that each dimension was.
constexpr StringLiteral kLoopsAttr = "csl.loops";

SmallVector<Value> stencil::inputsOf(Operation *op) {
  SetVector<Value> inputs(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return inputs.takeVector();
}

int64_t LaneDimension::capacity() const {
  return std::min<int64_t>(intervalOf(formOf(size)).max, INT32_MAX);
}

int64_t stencil::laneCountOf(ArrayRef<LaneDimension> dimensions) {
  int64_t count = 1;
  for (const LaneDimension &dimension : dimensions)
    count = std::min<int64_t>(count * dimension.capacity(), INT32_MAX);
  return count;
}

View stencil::spreadOver(View view, ArrayRef<LaneDimension> dimensions) {
  view.strides.resize(dimensions.size(), 0);
  view.sizes =
      llvm::map_to_vector(dimensions, [](const LaneDimension &dimension) {
        return dimension.size;
      });
  return view;
}

View stencil::allocateLanes(OpBuilder &builder, Location loc,
                            ArrayRef<LaneDimension> dimensions, Type element,
                            ArrayRef<int64_t> shape) {
  SmallVector<int64_t> whole(shape);
  for (const LaneDimension &dimension : dimensions)
    whole.push_back(dimension.capacity());
  View view = View::of(
      memref::AllocOp::create(builder, loc, MemRefType::get(whole, element)));
  std::rotate(view.strides.begin(), view.strides.begin() + shape.size(),
              view.strides.end());
  std::rotate(view.sizes.begin(), view.sizes.begin() + shape.size(),
              view.sizes.end());
  for (auto [size, dimension] : llvm::zip(view.sizes, dimensions))
    size = dimension.size;
  return view;
}

View stencil::allocateTotal(OpBuilder &builder, Location loc, Value value) {
  Value slot = memref::AllocaOp::create(builder, loc,
                                        MemRefType::get({}, value.getType()));
  memref::StoreOp::create(builder, loc, value, slot);
  return View::of(slot);
}

bool stencil::isOneElement(const View &view) {
  return llvm::all_of(view.strides, [](int64_t stride) { return stride == 0; });
}

Value stencil::buildFirstElement(OpBuilder &builder, Location loc,
                                 const View &view) {
  return View{view.base, view.offset}.build(builder, loc);
}

std::optional<LaneOp> LaneOp::of(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (!structured || structured.getNumLoops() == 0 ||
      !structured.hasOnlyProjectedPermutations() ||
      !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>))
    return std::nullopt;
  LaneOp lanes{structured, {}, {}, unsigned(structured.getNumDpsInputs())};
  auto loops = op->getAttrOfType<ArrayAttr>(kLoopsAttr);
  for (auto [dim, size] : llvm::enumerate(sizesOf(structured)))
    lanes.dimensions.push_back(
        {size,
         loops ? Location(cast<LocationAttr>(loops[dim])) : op->getLoc()});
  for (auto [operand, map] :
       llvm::zip_equal(op->getOperands(), structured.getIndexingMapsArray())) {
    View own = View::of(operand);
    View &view = lanes.operands.emplace_back(
        spreadOver({own.base, own.offset}, lanes.dimensions));
    for (auto [axis, stride] : llvm::enumerate(own.strides))
      view.strides[map.getDimPosition(axis)] = stride;
  }
  return lanes;
}

std::vector<LaneOp> stencil::laneOpsIn(Operation *root) {
  std::vector<LaneOp> found;
  root->walk([&](linalg::LinalgOp op) {
    // The buffered exchange writes its own DSD operations.
    auto exchange = op->getParentOfType<csl_stencil::ApplyOp>();
    if (op->hasAttr(kByLaneAttr) ||
        (exchange &&
         exchange.getReceiveChunk().isAncestor(op->getParentRegion())))
      return;
    if (std::optional<LaneOp> lanes = LaneOp::of(op))
      found.push_back(std::move(*lanes));
  });
  return found;
}

bool LaneOp::reducesAlong(unsigned dim) const {
  return llvm::any_of(outputs(),
                      [&](const View &view) { return view.strides[dim] == 0; });
}

bool LaneOp::isPartialReduction() const {
  return llvm::any_of(outputs(), [](const View &view) {
    return llvm::is_contained(view.strides, 0) && !isOneElement(view);
  });
}

static void noteLoops(Operation *op, ArrayRef<LaneDimension> loops) {
  SmallVector<Attribute> locations;
  for (const LaneDimension &loop : loops)
    locations.push_back(LocationAttr(loop.loc));
  op->setAttr(kLoopsAttr, ArrayAttr::get(op->getContext(), locations));
}

void LaneOp::handOver(Operation *other, ArrayRef<LaneDimension> loops) const {
  noteLoops(other, loops);
  if (Attribute room = op->getAttr(kRoomAttr))
    other->setAttr(kRoomAttr, room);
}

linalg::LinalgOp LaneOp::peel(unsigned dim) const {
  OpBuilder builder(op);
  Location loc = dimensions[dim].loc;
  Value zero = arith::ConstantIndexOp::create(builder, loc, 0);
  Value one = arith::ConstantIndexOp::create(builder, loc, 1);
  Value end =
      getValueOrCreateConstantIndexOp(builder, loc, dimensions[dim].size);
  auto loop = scf::ForOp::create(builder, loc, zero, end, one);
  builder.setInsertionPointToStart(loop.getBody());
  LinearForm counter = LinearForm::atom(loop.getInductionVar());

  SmallVector<LaneDimension> rest(dimensions);
  rest.erase(rest.begin() + dim);
  GenericBuilder generic(op->getContext(), rest);
  IRMapping mapping;
  for (auto [element, view] :
       llvm::zip_equal(payload().getArguments(), operands)) {
    if (element.getArgNumber() >= inputCount)
      mapping.map(element,
                  generic.update(view.at(dim, counter), element.getLoc()));
    else if (!element.use_empty())
      mapping.map(element,
                  generic.read(view.at(dim, counter), element.getLoc()));
  }
  payload().walk([&](linalg::IndexOp index) {
    unsigned own = index.getDim();
    index->replaceAllUsesWith(
        ValueRange(own == dim ? loop.getInductionVar()
                              : generic.index(own - (own > dim))));
    index.erase();
  });
  for (Operation &inner : payload().without_terminator())
    generic.payload().clone(inner, mapping);
  for (auto [view, value] :
       llvm::zip_equal(outputs(), payload().getTerminator()->getOperands()))
    generic.write(view.at(dim, counter), mapping.lookupOrDefault(value), loc);

  linalg::GenericOp slice = generic.finish(builder, op->getLoc());
  handOver(slice, rest);
  op->erase();
  return slice;
}

GenericBuilder::GenericBuilder(MLIRContext *context,
                               ArrayRef<LaneDimension> dimensions)
    : dimensions(dimensions), inside(context) {
  inside.setInsertionPointToEnd(block.get());
}

Value GenericBuilder::index(unsigned dim) {
  return linalg::IndexOp::create(inside, dimensions[dim].loc, dim);
}

Value GenericBuilder::read(const View &view, Location loc) {
  View lanes = spreadOver(view, dimensions);
  unsigned number = llvm::find(inputs, lanes) - inputs.begin();
  if (number == inputs.size()) {
    inputs.push_back(lanes);
    block->insertArgument(number, lanes.elementType(), loc);
  }
  return block->getArgument(number);
}

Value GenericBuilder::update(const View &view, Location loc) {
  View lanes = spreadOver(view, dimensions);
  unsigned number = llvm::find(outputs, lanes) - outputs.begin();
  if (number == outputs.size()) {
    outputs.push_back(lanes);
    results.push_back(block->addArgument(lanes.elementType(), loc));
  }
  return block->getArgument(inputs.size() + number);
}

void GenericBuilder::write(const View &view, Value value, Location loc) {
  results[cast<BlockArgument>(update(view, loc)).getArgNumber() -
          inputs.size()] = value;
}

linalg::GenericOp GenericBuilder::finish(OpBuilder &builder, Location loc) {
  unsigned rank = dimensions.size();
  SmallVector<utils::IteratorType> iterators(rank,
                                             utils::IteratorType::parallel);
  SmallVector<Value> operands;
  SmallVector<AffineMap> maps;
  llvm::SmallBitVector isIndexed(rank);
  for (const View &view : llvm::concat<View>(inputs, outputs)) {
    View own{view.base, view.offset};
    SmallVector<AffineExpr> axes;
    for (auto [dim, stride] : llvm::enumerate(view.strides)) {
      if (stride == 0 && operands.size() >= inputs.size())
        iterators[dim] = utils::IteratorType::reduction;
      if (stride == 0)
        continue;
      isIndexed.set(dim);
      axes.push_back(builder.getAffineDimExpr(dim));
      own.sizes.push_back(view.sizes[dim]);
      own.strides.push_back(stride);
    }
    operands.push_back(own.build(builder, loc));
    maps.push_back(AffineMap::get(rank, 0, axes, builder.getContext()));
  }
  // Linalg takes sizes from operands alone, so one that is never read may have
  // to supply them.
  if (!isIndexed.all()) {
    Type type = builder.getI32Type();
    Value unread =
        memref::AllocaOp::create(builder, loc, MemRefType::get({}, type));
    operands.insert(operands.begin(),
                    spreadOver({unread}, dimensions).build(builder, loc));
    maps.insert(maps.begin(), builder.getMultiDimIdentityMap(rank));
    block->insertArgument(0U, type, loc);
  }

  linalg::YieldOp::create(inside, loc, results);
  auto generic = linalg::GenericOp::create(
      builder, loc, ValueRange(operands).drop_back(outputs.size()),
      ValueRange(operands).take_back(outputs.size()), maps, iterators);
  generic.getRegion().push_back(block.release());
  noteLoops(generic, dimensions);
  return generic;
}
