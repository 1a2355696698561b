#include "dialects/csl_stencil/CslStencil.h"

#include "dialects/stencil/Combiners.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/TypeSwitch.h"

#include <set>

using namespace mlir;
using namespace csl_stencil;
using stencil::kGridRank;

#include "dialects/csl_stencil/CslStencilDialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/csl_stencil/CslStencilAttrs.cpp.inc"
#define GET_OP_CLASSES
#include "dialects/csl_stencil/CslStencilOps.cpp.inc"

void CslStencilDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "dialects/csl_stencil/CslStencilAttrs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "dialects/csl_stencil/CslStencilOps.cpp.inc"
      >();
}

LogicalResult
CslStencilDialect::verifyOperationAttribute(Operation *op,
                                            NamedAttribute attribute) {
  if (attribute.getName() != kFabricAttr)
    return op->emitOpError("has the unknown attribute ") << attribute.getName();
  auto fabric = dyn_cast<DenseI64ArrayAttr>(attribute.getValue());
  if (!fabric || fabric.size() != kGridRank || fabric[0] < 1 || fabric[1] < 1)
    return op->emitOpError("needs a positive width and height in ")
           << kFabricAttr;
  return success();
}

SmallVector<Neighbour> csl_stencil::neighboursOf(ArrayAttr swaps) {
  return llvm::map_to_vector(
      swaps.getAsRange<ExchangeAttr>(), [](ExchangeAttr swap) {
        return Neighbour{swap.getNeighbour()[0], swap.getNeighbour()[1]};
      });
}

ArrayAttr csl_stencil::swapsOf(MLIRContext *context,
                               ArrayRef<Neighbour> neighbours) {
  SmallVector<Attribute> swaps;
  for (const Neighbour &neighbour : neighbours)
    swaps.push_back(ExchangeAttr::get(context, neighbour));
  return ArrayAttr::get(context, swaps);
}

Neighbour csl_stencil::relayOf(Neighbour neighbour) {
  int64_t &offset = neighbour[lastHopOf(neighbour)];
  offset += offset < 0 ? 1 : -1;
  return neighbour;
}

SmallVector<Neighbour> csl_stencil::withRelays(ArrayRef<Neighbour> neighbours) {
  SmallVector<Neighbour> all;
  for (Neighbour neighbour : neighbours)
    for (; neighbour != Neighbour{}; neighbour = relayOf(neighbour))
      all.push_back(neighbour);
  auto key = [](Neighbour n) {
    return std::tuple(std::abs(n[0]) + std::abs(n[1]), std::abs(n[1]), n);
  };
  llvm::sort(all, [&](Neighbour a, Neighbour b) { return key(a) < key(b); });
  all.erase(llvm::unique(all), all.end());
  return all;
}

LogicalResult csl_stencil::verifyDistinct(Operation *op,
                                          ArrayRef<Neighbour> neighbours) {
  if (std::set(neighbours.begin(), neighbours.end()).size() < neighbours.size())
    return op->emitOpError("lists a neighbour twice");
  return success();
}

LogicalResult TileAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                               stencil::GridAttr grid, ArrayRef<int64_t> shape,
                               ArrayRef<int64_t> size,
                               ArrayRef<int64_t> before) {
  if (size.size() != kGridRank || before.size() != kGridRank ||
      *llvm::min_element(size) < 1 || *llvm::min_element(before) < 0)
    return emitError() << "expected a positive size and a halo for x and for y";
  if (*llvm::max_element(grid.getAxes()) >= std::ssize(shape))
    return emitError() << "the grid names an axis that the shape lacks";
  return success();
}

LogicalResult ExchangeAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                   ArrayRef<int64_t> neighbour) {
  if (neighbour.size() < kGridRank || (!neighbour[0] && !neighbour[1]))
    return emitError() << "expected the x and y offsets of another PE";
  return success();
}

LogicalResult CoeffAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                stencil::IndexAttr offset, FloatAttr coeff) {
  if (offset.getValues().size() < kGridRank)
    return emitError() << "expected the x and y offsets of a PE";
  return success();
}

LogicalResult PrefetchOp::verify() {
  ShapedType type = getResult().getType();
  if (!type.hasStaticShape() || type.getRank() == 0 ||
      type.getDimSize(0) != std::ssize(getSwaps()))
    return emitOpError("must give one row for each neighbour");
  if (auto input = dyn_cast<MemRefType>(getInput().getType());
      input &&
      (!input.hasStaticShape() ||
       input.getElementType() != type.getElementType() ||
       input.getNumElements() * type.getDimSize(0) != type.getNumElements()))
    return emitOpError("must give rows that each hold its input");
  SmallVector<Neighbour> seen{Neighbour{}};
  for (Neighbour neighbour : neighboursOf(getSwaps())) {
    // xDSL's tensor form leaves the relays to its library.
    if (isa<MemRefType>(getInput().getType()) &&
        !llvm::is_contained(seen, relayOf(neighbour)))
      return emitOpError("lists a neighbour before the PE that relays it");
    seen.push_back(neighbour);
  }
  return verifyDistinct(*this, seen);
}

LogicalResult AllReduceOp::verify() {
  if (getValues().empty() || getCombiners().size() != getValues().size())
    return emitOpError("needs one combiner for each value");
  for (auto [value, combiner] : llvm::zip_equal(
           getValues(), getCombiners().getAsRange<stencil::CombinerAttr>()))
    if (!ruleOf(combiner.getValue(), value.getType()))
      return emitOpError("cannot combine ")
             << value.getType() << " by " << combiner;
  return success();
}

template <typename Op> static LogicalResult verifyStream(Op op) {
  if (!op.getSum().getType().hasStaticShape() ||
      op.getField().getType().getShape() != op.getSum().getType().getShape())
    return op.emitOpError("needs a field and a sum of one static size");
  if (op.getSwaps().empty() || op.getWeights().size() != op.getSwaps().size())
    return op.emitOpError("needs one weight for each neighbour");
  SmallVector<Neighbour> swaps = neighboursOf(op.getSwaps());
  for (Neighbour neighbour : swaps) {
    if (neighbour[0] && neighbour[1])
      return op.emitOpError("cannot stream from a diagonal neighbour");
    if (neighbour[0] + neighbour[1] > kLongestArm ||
        neighbour[0] + neighbour[1] < -kLongestArm)
      return op.emitOpError("cannot stream over more than ")
             << kLongestArm << " hops";
  }
  if (op.getField() == op.getSum())
    return op.emitOpError("cannot sum into the field that it sends");
  return verifyDistinct(op, swaps);
}

LogicalResult StreamOp::verify() { return verifyStream(*this); }

LogicalResult StreamBundleOp::verify() {
  if (failed(verifyStream(*this)))
    return failure();
  ArrayRef<int64_t> shape = getSum().getType().getShape();
  for (Neighbour neighbour : neighboursOf(getSwaps())) {
    unsigned dim = lastHopOf(neighbour);
    int64_t distance = std::abs(neighbour[dim]);
    std::array needed{int64_t(1 + (distance > shape[dim])), shape[1 - dim],
                      shape[2]};
    if (shape[dim] > 1 && distance > 1 &&
        (!getSpare() || !llvm::equal(getSpare().getType().getShape(), needed,
                                     std::greater_equal())))
      return emitOpError("needs more spare lines for its partial sums");
  }
  return success();
}
