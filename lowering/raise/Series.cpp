#include "lowering/raise/Series.h"

#include "dialects/stencil/Lists.h"
#include "dialects/stencil/Pairs.h"
#include "lowering/analysis/PointLists.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace stencil;

namespace {
/// Reads the leading axes of an array as one line, and cuts that into pieces.
class Spreader {
public:
  Spreader(const ArrayGroup &group, func::FuncOp function);

  bool isPossible();
  void run(ArrayRef<int64_t> extents);

private:
  LinearForm positionOf(Access access) const;
  bool mayMissStore(Access load) const;
  void rewrite(Access access, ArrayRef<int64_t> shape);
  void rewriteHost(ArrayRef<int64_t> shape);

  const ArrayGroup &group;
  func::FuncOp function;
  MemRefType type;
  BlockArgument argument;
  DictionaryAttr host;
  ArrayRef<int64_t> hostStrides;
  /// The extents of the axes that form the line.
  ArrayRef<int64_t> leading;
};
} // namespace

Spreader::Spreader(const ArrayGroup &group, func::FuncOp function)
    : group(group), function(function), type(group.type()),
      argument(dyn_cast<BlockArgument>(group.roots.front())) {
  if (argument)
    host = function.getArgAttrOfType<DictionaryAttr>(argument.getArgNumber(),
                                                     attr::kHost);
  if (host)
    hostStrides = host.getAs<DenseI64ArrayAttr>("strides").asArrayRef();

  auto joinsLine = [&](int64_t axis) {
    if (host && (hostStrides[axis] <= 0 ||
                 (axis > 0 && hostStrides[axis - 1] !=
                                  hostStrides[axis] * type.getDimSize(axis))))
      return false;
    return llvm::all_of(group.accesses, [&](Access access) {
      auto sweep = access->getParentOfType<SweepOp>();
      return !sweep ||
             isInvariantIn(linearFormOf(access.indices()[axis]), sweep);
    });
  };
  int64_t count = 0;
  while (count < type.getRank() && joinsLine(count))
    ++count;
  leading = type.getShape().take_front(count);
}

bool Spreader::isPossible() {
  return group.values.size() == 1 && !(host && host.contains("levels")) &&
         !group.isTable() && !leading.empty() &&
         (!type.getElementType().isF64() || function->hasAttr(attr::kPairs)) &&
         !(argument &&
           function.getArgAttr(argument.getArgNumber(), attr::kList)) &&
         !(argument &&
           function.getArgAttr(argument.getArgNumber(), attr::kHostReads)) &&
         !(argument &&
           function.getArgAttr(argument.getArgNumber(), attr::kGhosts)) &&
         llvm::none_of(group.accesses, [&](Access access) {
           auto sweep = access->getParentOfType<SweepOp>();
           // Each PE runs a list's loop for its own points, so nothing can be
           // fetched from another PE inside it.
           if (listAround(access.operation()) || mayMissStore(access))
             return true;
           return sweep && access.isStore() &&
                  !(sweep.isEverywhere(0) && sweep.isEverywhere(1) &&
                    llvm::count_if(accessesIn(sweep), [](Access other) {
                      return other.isStore();
                    }) == 1);
         });
}

LinearForm Spreader::positionOf(Access access) const {
  LinearForm position;
  for (auto [index, extent] : llvm::zip(access.indices(), leading))
    position = position * extent + linearFormOf(index);
  return position;
}

/// Whether `load` may need what its own sweep stores, from a piece that would
/// be fetched ahead of that sweep.
bool Spreader::mayMissStore(Access load) const {
  auto sweep = load->getParentOfType<SweepOp>();
  auto isElsewhere = [&](Access store) {
    return store.isStore() && sweep->isAncestor(store.operation()) &&
           positionOf(store) != positionOf(load);
  };
  return sweep && !load.isStore() &&
         llvm::any_of(group.accesses, isElsewhere) &&
         mayReadOwnStore(load, sweep);
}

void Spreader::rewrite(Access access, ArrayRef<int64_t> shape) {
  auto sweep = access->getParentOfType<SweepOp>();
  OpBuilder builder(sweep ? sweep : access.operation());
  Location loc = access->getLoc();
  auto number = [&](int64_t value) {
    return LinearForm(value).build(builder, loc);
  };
  Value rest = arith::MinUIOp::create(builder, loc,
                                      positionOf(access).build(builder, loc),
                                      number(computeProduct(leading) - 1));
  SmallVector<Value> indices(shape.size());
  for (auto [index, extent] : llvm::reverse(llvm::zip(indices, shape))) {
    index = arith::RemUIOp::create(builder, loc, rest, number(extent));
    rest = arith::DivUIOp::create(builder, loc, rest, number(extent));
  }

  // A store now runs only at the point that holds its piece.
  if (access.isStore()) {
    SmallVector<int64_t> lower(kGridRank, SweepOp::kEverywhere), upper(lower);
    for (auto [dim, extent] : llvm::enumerate(shape.drop_back())) {
      lower[dim] = 0;
      upper[dim] = extent;
    }
    auto owner = SweepOp::create(builder, loc, lower, upper);
    builder.setInsertionPointToStart(owner.getBody());
    SmallVector<Value> conditions;
    for (auto [dim, index] :
         llvm::enumerate(MutableArrayRef(indices).drop_back())) {
      conditions.push_back(
          buildEqual(builder, loc, LinearForm::atom(owner.getCoordinate(dim)),
                     LinearForm::atom(index)));
      index = owner.getCoordinate(dim);
    }
    enterGuard(builder, loc, conditions);
    Operation *end = &*builder.getInsertionPoint();
    if (sweep) {
      sweep.getBody()->getTerminator()->erase();
      end->getBlock()->getOperations().splice(end->getIterator(),
                                              sweep.getBody()->getOperations());
      sweep.erase();
    } else {
      access->moveBefore(end);
    }
  }
  access->setOperands(access.indices().getBeginOperandIndex(), leading.size(),
                      indices);
}

/// The last pieces may lie past the host's array, which `end` keeps safe.
void Spreader::rewriteHost(ArrayRef<int64_t> shape) {
  Builder builder(function);
  SmallVector<int64_t> strides = computeSuffixProduct(shape);
  for (int64_t &stride : strides)
    stride *= hostStrides[leading.size() - 1];
  llvm::append_range(strides, hostStrides.drop_front(leading.size()));
  auto end = host.getAs<IntegerAttr>("end");
  NamedAttrList fields(host);
  fields.set("strides", builder.getDenseI64ArrayAttr(strides));
  fields.set("end", builder.getIntegerAttr(
                        end.getType(),
                        std::min(end.getInt(),
                                 host.getAs<IntegerAttr>("offset").getInt() +
                                     leading[0] * hostStrides[0])));
  function.setArgAttr(argument.getArgNumber(), attr::kHost,
                      fields.getDictionary(builder.getContext()));
}

void Spreader::run(ArrayRef<int64_t> extents) {
  SmallVector<int64_t> shape, axes(kGridRank, kReplicated);
  int64_t piece = computeProduct(leading);
  for (auto [dim, extent] : llvm::enumerate(extents)) {
    int64_t share = llvm::divideCeilSigned(piece, extent);
    shape.push_back(llvm::divideCeilSigned(piece, share));
    piece = share;
    axes[dim] = dim;
  }
  shape.push_back(piece);
  for (Access access : group.accesses)
    rewrite(access, shape);
  if (host)
    rewriteHost(shape);
  llvm::append_range(shape, type.getShape().drop_front(leading.size()));
  group.setType(typeOnGrid(type.getElementType(), shape, axes, {0, 0}));
}

bool stencil::spreadSeries(func::FuncOp function, ArrayRef<int64_t> extents,
                           int64_t mostBytes) {
  bool found = false;
  for (const ArrayGroup &group : arrayGroupsOf(function)) {
    MemRefType type = group.type();
    if (extents.empty() || isDistributed(type) || group.accesses.empty() ||
        type.getNumElements() * elementBytesOf(type) <= mostBytes ||
        !isa<func::FuncOp>(group.scope()))
      continue;
    if (Spreader spreader(group, function); spreader.isPossible()) {
      spreader.run(extents);
      found = true;
    }
  }
  return found;
}
