#include "lowering/lower/Memory.h"

#include "dialects/csl/Csl.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace stencil;
using csl::widthOf;

Value stencil::resize(OpBuilder &builder, Location loc, Value value,
                      Type type) {
  Type from = value.getType();
  if (from == type)
    return value;
  if (from.isIndex() || type.isIndex())
    return builder.createOrFold<arith::IndexCastOp>(loc, type, value);
  if (widthOf(from) > widthOf(type))
    return builder.createOrFold<arith::TruncIOp>(loc, type, value);
  if (from.isInteger(1))
    return builder.createOrFold<arith::ExtUIOp>(loc, type, value);
  return builder.createOrFold<arith::ExtSIOp>(loc, type, value);
}

memref::GlobalOp stencil::addGlobal(Operation *at, const Twine &name,
                                    MemRefType type,
                                    ArrayRef<Attribute> values) {
  auto module =
      isa<ModuleOp>(at) ? cast<ModuleOp>(at) : at->getParentOfType<ModuleOp>();
  std::string unique = name.str();
  for (unsigned n = 1; module.lookupSymbol(unique); ++n)
    unique = (name + "_" + Twine(n)).str();
  OpBuilder builder(*module.getOps<func::FuncOp>().begin());
  Attribute initial = builder.getUnitAttr();
  if (!values.empty())
    initial = DenseElementsAttr::get(
        RankedTensorType::get(type.getShape(), type.getElementType()), values);
  return memref::GlobalOp::create(builder, at->getLoc(), unique,
                                  builder.getStringAttr("private"), type,
                                  initial, /*constant=*/false, IntegerAttr());
}

Value stencil::addressOf(OpBuilder &builder, Location loc,
                         memref::GlobalOp global) {
  return memref::GetGlobalOp::create(builder, loc, global.getType(),
                                     global.getSymName());
}

Value stencil::buildTable(OpBuilder &builder, Location loc, const Twine &name,
                          ValueRange values) {
  Type element = values[0].getType();
  SmallVector<Attribute> initial(values.size(), builder.getZeroAttr(element));
  SmallVector<unsigned> variable;
  for (auto [i, value] : llvm::enumerate(values))
    if (!matchPattern(value, m_Constant(&initial[i])))
      variable.push_back(i);
  memref::GlobalOp global =
      addGlobal(builder.getInsertionBlock()->getParentOp(), name,
                MemRefType::get({std::ssize(initial)}, element), initial);
  global->setAttr(kTableAttr, builder.getUnitAttr());

  for (unsigned i : variable) {
    // Once, where the value is made, rather than at every step.
    OpBuilder early(builder.getContext());
    early.setInsertionPointAfterValue(values[i]);
    Value index = arith::ConstantIndexOp::create(early, loc, i);
    memref::StoreOp::create(early, loc, values[i],
                            addressOf(early, loc, global), index);
  }
  return addressOf(builder, loc, global);
}
