#include "lowering/raise/Arrays.h"

#include "lowering/analysis/Aliases.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace stencil;

std::string stencil::arrayNameOf(Value buffer) {
  Value root = rootsOf(buffer).front();
  if (auto table = root.getDefiningOp<memref::GetGlobalOp>())
    return table.getName().str();
  StringAttr name;
  if (auto argument = dyn_cast<BlockArgument>(root))
    name =
        cast<func::FuncOp>(argument.getOwner()->getParentOp())
            .getArgAttrOfType<StringAttr>(argument.getArgNumber(), attr::kName);
  else
    name = root.getDefiningOp()->getAttrOfType<StringAttr>(attr::kName);
  return name ? name.str() : "array";
}

int64_t stencil::elementBytesOf(MemRefType type) {
  if (type.getElementType().isF64())
    return sizeof(double);
  return !type.getElementType().isIndex() && type.getElementTypeBitWidth() <= 16
             ? 2
             : 4;
}

bool stencil::isDistributed(MemRefType type) {
  return type.getMemorySpace() != nullptr;
}

MemRefType stencil::typeOnGrid(Type element, ArrayRef<int64_t> shape,
                               ArrayRef<int64_t> axes,
                               ArrayRef<int64_t> origin) {
  Attribute space;
  if (*llvm::max_element(axes) != kReplicated)
    space = GridAttr::get(element.getContext(), axes, origin);
  return MemRefType::get(shape, element, AffineMap(), space);
}

Value stencil::createTemporary(Operation *user, MemRefType type,
                               const Twine &name) {
  auto builder =
      OpBuilder::atBlockBegin(&user->getParentOfType<func::FuncOp>().front());
  auto temporary = memref::AllocOp::create(builder, user->getLoc(), type);
  temporary->setAttr(attr::kName, builder.getStringAttr(name));
  return temporary;
}

bool stencil::isInvariantIn(const LinearForm &form, Operation *scope) {
  return llvm::none_of(form.terms, [&](const LinearForm::Term &term) {
    return isDefinedIn(term.atom, scope);
  });
}

Window::Window(ArrayRef<Access> accesses, Operation *scope) {
  MemRefType type = accesses.front().type();
  for (auto [axis, extent] : llvm::enumerate(type.getShape())) {
    LinearForm first = linearFormOf(accesses.front().indices()[axis]);
    bool isFixed = !first.isConstant() && isInvariantIn(first, scope) &&
                   !llvm::is_contained(gridOf(type).getAxes(), axis) &&
                   llvm::all_of(accesses, [&](Access access) {
                     return linearFormOf(access.indices()[axis]) == first;
                   });
    Interval range = isFixed ? Interval{0, 0} : Interval::empty();
    for (Access access : isFixed ? ArrayRef<Access>() : accesses)
      range = range.hull(rangeOf(access.indices()[axis], access.operation()));
    ranges.push_back(range.intersect({0, extent - 1}));
    // The window is also reached where the accesses themselves do not run.
    if (isFixed && !isWithin(first, {0, extent - 1}, scope)) {
      ranges.back() = {0, extent - 1};
      isFixed = false;
    }
    fixed.push_back(isFixed ? std::optional(first) : std::nullopt);
  }
}

bool Window::isEmpty() const {
  return llvm::any_of(ranges, [](Interval range) { return range.isEmpty(); });
}

SmallVector<Value> Window::indicesAt(OpBuilder &builder, Location loc,
                                     ValueRange position) const {
  SmallVector<Value> indices(position);
  for (auto [index, form] : llvm::zip(indices, fixed))
    if (form)
      index = form->build(builder, loc);
  return indices;
}

void stencil::buildLoops(OpBuilder &builder, Location loc,
                         ArrayRef<Interval> ranges,
                         function_ref<void(ValueRange)> body) {
  OpBuilder::InsertionGuard guard(builder);
  auto number = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, loc, value);
  };
  Value one = number(1);
  SmallVector<Value> position, ends;
  for (Interval range : ranges) {
    position.push_back(number(range.min));
    ends.push_back(number(range.max + 1));
  }
  for (auto [range, index, end] : llvm::zip(ranges, position, ends)) {
    if (range.isConstant())
      continue;
    auto loop = scf::ForOp::create(builder, loc, index, end, one);
    builder.setInsertionPoint(loop.getBody()->getTerminator());
    index = loop.getInductionVar();
  }
  body(position);
}

void stencil::buildCopy(OpBuilder &builder, Location loc, Value from,
                        ValueRange fromIndices, Value to,
                        ValueRange toIndices) {
  Value element = memref::LoadOp::create(builder, loc, from, fromIndices);
  memref::StoreOp::create(builder, loc, element, to, toIndices);
}

Value stencil::buildEqual(OpBuilder &builder, Location loc,
                          const LinearForm &left, const LinearForm &right) {
  Value first = left.build(builder, loc), second = right.build(builder, loc);
  return arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::eq, first,
                               second);
}

void stencil::requireEqual(OpBuilder &builder, Location loc,
                           SmallVectorImpl<Value> &conditions,
                           const LinearForm &left, const LinearForm &right) {
  if (intervalOf(left - right) != Interval{0, 0})
    conditions.push_back(buildEqual(builder, loc, left, right));
}

void stencil::requireAtLeast(OpBuilder &builder, Location loc,
                             SmallVectorImpl<Value> &conditions,
                             const LinearForm &left, const LinearForm &right) {
  if (intervalOf(left - right).min >= 0)
    return;
  Value first = left.build(builder, loc), second = right.build(builder, loc);
  conditions.push_back(arith::CmpIOp::create(
      builder, loc, arith::CmpIPredicate::sge, first, second));
}

Value stencil::buildAll(OpBuilder &builder, Location loc,
                        ValueRange conditions) {
  Value all = conditions.front();
  for (Value condition : conditions.drop_front())
    all = arith::AndIOp::create(builder, loc, all, condition);
  return all;
}

void stencil::enterGuard(OpBuilder &builder, Location loc,
                         ValueRange conditions) {
  if (conditions.empty())
    return;
  auto branch =
      scf::IfOp::create(builder, loc, buildAll(builder, loc, conditions),
                        /*withElseRegion=*/false);
  builder.setInsertionPoint(branch.thenYield());
}
